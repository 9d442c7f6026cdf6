//! The options that an encoder is opened with: the table's defaults, what the input had, and then the user's.

use anyhow::Result;

use super::codecs::{KeyValues, Params, Quality, Recipe, VariantFacts};
use super::containers::Container;
use super::encoding::Encoding;
use super::following::Following;
use super::options::OutputOptions;
use super::origin::Origin;
use super::storage::Storage;
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::ffmpeg::{EncoderInfo, side_data};
use crate::pixels::Traits;

/// FFmpeg's `FF_QP2LAMBDA`.
pub const QUANTIZER_UNIT: f64 = 118.0;

/// Options in the order in which they are set.
struct OptionList {
    recipe: Recipe,
    pairs: Vec<(String, String)>,
}

impl OptionList {
    /// A library's own parameters join those that are there already.
    fn set(&mut self, key: &str, value: impl ToString) {
        let joins = self.recipe.params.is_some_and(|params| params.option == key);
        match self.pairs.iter_mut().find(|(known, _)| joins && known == key) {
            Some((_, joined)) => *joined = format!("{joined}:{}", value.to_string()),
            None => self.pairs.push((key.to_owned(), value.to_string())),
        }
    }

    fn set_all(&mut self, options: KeyValues) {
        options.iter().for_each(|(key, value)| self.set(key, value));
    }

    /// Sets one of the library's own parameters.
    fn set_param(&mut self, params: Params, key: &str, value: impl std::fmt::Display) {
        self.set(params.option, format!("{key}={value}"));
    }
}

/// The decision so far.
#[derive(Clone, Copy)]
pub struct Settled<'a> {
    pub origin: &'a Origin<'a>,
    pub storage: &'a Storage,
    pub container: &'a Container,
    pub options: &'a OutputOptions,
    pub threads: usize,
}

pub fn list(
    encoding: &Encoding,
    encoder: EncoderInfo,
    Settled { origin, storage, container, options, threads }: Settled<'_>,
    followed: &Following,
    warnings: &mut Warnings,
) -> Result<Vec<(String, String)>> {
    let recipe = encoding.codec.recipe(&encoder.name());
    let mut list = OptionList { recipe, pairs: Vec::new() };
    list.set("threads", threads);
    if let (Some(params @ Params { threads: Some(key), .. }), 1..) = (recipe.params, threads) {
        list.set_param(params, key, threads);
    }
    if container.format.wants_global_header() {
        list.set("flags", "+global_header");
    }
    if encoding.top_field_first.is_some() && encoding.codec.codes_fields {
        list.set("flags", "+ildct+ilme");
    }
    if encoder.has_option("a53cc") {
        list.set("a53cc", 1);
    }
    if encoder.has_option("udu_sei") {
        list.set("udu_sei", 1);
    }
    if let Some(timecode) = origin.video.gop_timecode.as_ref().filter(|_| encoder.has_option("gop_timecode")) {
        list.set("gop_timecode", timecode);
    }
    list.set_all(recipe.options);
    let chosen = OutputOptions {
        crf: options.crf.or(followed.crf),
        bitrate: options.bitrate.or(followed.bitrate),
        preset: options.preset.clone().or(followed.preset.map(str::to_owned)),
        ..options.clone()
    };
    quality(&mut list, storage, &chosen, encoder, warnings)?;
    followed.settings.iter().for_each(|(key, value)| list.set(key, value));
    if options.web && encoding.name == "h264" {
        list.set("profile", "high");
        // Without this transform, the quickest preset would make the stream Baseline.
        if encoder.has_option("8x8dct") {
            list.set("8x8dct", 1);
        }
    }
    if let Some(variant) = encoding.codec.variant.filter(|_| encoding.hardware.is_none()) {
        let is_same_codec = encoding.name == origin.codec;
        let stream = &origin.video.stream;
        let facts = VariantFacts {
            profile: (is_same_codec && stream.profile >= 0).then_some(stream.profile),
            metadata: (is_same_codec && origin.source.is_image()).then_some(&origin.source.metadata),
            codec_tag: stream.codec_tag,
            uses_alpha: origin.video.see_through || storage.border.has_alpha(),
            input: Traits::of(origin.format),
            stored: Traits::of(encoding.stored),
            size: encoding.size,
        };
        variant(&facts, warnings).into_iter().for_each(|(key, value)| list.set(key, value));
    }
    if let Some(params) = recipe.params.filter(|_| cfg!(not(ffmpeg_7_0))) {
        hdr(&mut list, params, encoding);
    }
    let has_dolby = encoder.has_option("dolbyvision") && encoding.side_data(side_data::DOLBY).is_some();
    if recipe.dolby_needs_ceiling && has_dolby && followed.settings.iter().all(|(key, _)| *key != "maxrate") {
        // Far above what the default quality takes, and within HEVC's level 5.1.
        let pixels = (encoding.size.width * encoding.size.height) as f64;
        let ceiling = (pixels * encoding.rate.value() * 0.6).clamp(10e6, 160e6).round();
        list.set("maxrate", ceiling);
        list.set("bufsize", ceiling);
    }
    options.encoder_options.iter().for_each(|(key, value)| list.set(key, value));
    Ok(list.pairs)
}

/// Warns of the quality flags that were given to an encoder that has no use for them.
pub fn warn_of_unused(name: &str, flags: &[(&str, bool)], warnings: &mut Warnings) {
    for (flag, _) in flags.iter().filter(|(_, unused)| *unused) {
        warnings.add(WarningCode::OptionIgnored, format!("{flag} has no effect on {name}; see --encoder-option"));
    }
}

fn quality(
    list: &mut OptionList,
    storage: &Storage,
    options: &OutputOptions,
    encoder: EncoderInfo,
    warnings: &mut Warnings,
) -> Result<()> {
    let recipe = list.recipe;
    // The user's own way of setting the rate must not meet a default of ours that would override it.
    let own_rate = options.sets_rate_by_option();
    let mut uses_crf = true;
    match (options.bitrate, recipe.quality) {
        _ if storage.lossless => list.set_all(recipe.lossless.unwrap_or_default()),
        (Some(bits), _) => list.set("b", bits),
        _ if own_rate && options.crf.is_none() => {}
        (None, quality) => {
            recipe.check_crf(options.crf)?;
            list.set_all(recipe.constant_quality);
            match (quality, options.crf) {
                (Quality::Crf(default, _), crf) => list.set("crf", crf.unwrap_or(default)),
                (Quality::Level { option, default, .. }, crf) => list.set(option, crf.unwrap_or(default)),
                (Quality::Quantizer(default), crf) => {
                    list.set("flags", "+qscale");
                    list.set("qmin", 1);
                    list.set("global_quality", (quantizer(crf)?.unwrap_or(default) * QUANTIZER_UNIT).round());
                }
                (Quality::Fixed, Some(crf)) if encoder.has_option("crf") => list.set("crf", crf),
                (Quality::Fixed, _) => uses_crf = false,
            }
        }
    }
    let speed =
        recipe.speed.or(Some(("preset", None)).filter(|_| options.preset.is_some() && encoder.has_option("preset")));
    // A device has a default of its own, and its encoder has names of its own too.
    let is_software = encoder.api().is_none();
    if let Some((key, _)) = speed.filter(|_| is_software || options.preset.is_some()) {
        let preset = options.preset.as_deref().unwrap_or("medium");
        if is_software && recipe.speed.is_some() {
            recipe.check_preset(preset)?;
        }
        list.set(key, recipe.preset_value(preset));
    }
    let unused = [
        ("--bitrate", options.bitrate.is_some() && storage.has_no_rate_control()),
        ("--crf", options.crf.is_some() && !uses_crf),
        ("--preset", options.preset.is_some() && speed.is_none()),
        ("--quality", options.quality.is_some()),
    ];
    warn_of_unused(&encoder.name(), &unused, warnings);
    Ok(())
}

/// `--crf` for a codec that has FFmpeg's quantizer scale in its place.
pub fn quantizer(crf: Option<f64>) -> Result<Option<f64>> {
    match crf {
        Some(value) if !(1.0..=31.0).contains(&value) => {
            Err(usage!("--crf {value} is out of range: this codec takes 1 (best) to 31"))
        }
        _ => Ok(crf),
    }
}

/// HDR10's static data, for versions of FFmpeg whose encoders do not take it as side data.
fn hdr(list: &mut OptionList, params: Params, encoding: &Encoding) {
    if let Some(values) = encoding.side_data(side_data::MASTERING).and_then(side_data::mastering) {
        let number = |index: usize| match params.mastering_units {
            Some((chromaticity, nits)) => (values[index] * if index < 8 { chromaticity } else { nits }).round(),
            None => values[index],
        };
        let pair =
            |(name, first, second): (&str, usize, usize)| format!("{name}({},{})", number(first), number(second));
        let text = [("G", 2, 3), ("B", 4, 5), ("R", 0, 1), ("WP", 6, 7), ("L", 9, 8)].map(pair).concat();
        list.set_param(params, params.mastering, text);
    }
    if let Some([brightest, average]) = encoding.side_data(side_data::LIGHT_LEVEL).and_then(side_data::light_level) {
        list.set_param(params, params.light_level, format_args!("{brightest},{average}"));
    }
}
