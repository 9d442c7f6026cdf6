//! The options that an encoder is opened with: the table's defaults, what the input had, and then the user's.

use anyhow::Result;

use super::encode::Spec;
use crate::error::{Warnings, usage};
use crate::ffmpeg::{EncoderInfo, side_data};
use crate::media::codecs::{Options, PRESETS, Quality, Recipe};
use crate::media::pixels::Traits;
use crate::pad::units::Size;

/// FFmpeg's `FF_QP2LAMBDA`.
const QUANTIZER_UNIT: f64 = 118.0;

/// Options in the order in which they are set.
struct Settings {
    recipe: Recipe,
    list: Vec<(String, String)>,
}

impl Settings {
    /// A library's own parameters join those that are there already.
    fn set(&mut self, key: &str, value: impl ToString) {
        let joins = self.recipe.params.is_some_and(|(params, _)| params == key);
        match self.list.iter_mut().find(|(known, _)| joins && known == key) {
            Some((_, joined)) => *joined = format!("{joined}:{}", value.to_string()),
            None => self.list.push((key.to_owned(), value.to_string())),
        }
    }

    fn set_all(&mut self, options: Options) {
        options.iter().for_each(|(key, value)| self.set(key, value));
    }

    /// Sets the library's parameter number `which` of the recipe, if it has that.
    fn set_param(&mut self, which: usize, value: impl std::fmt::Display) {
        if let Some((option, keys)) = self.recipe.params.filter(|(_, keys)| !keys[which].is_empty()) {
            self.set(option, format!("{}={value}", keys[which]));
        }
    }
}

pub fn options(spec: &Spec<'_>, encoder: EncoderInfo, warnings: &mut Warnings) -> Result<Vec<(String, String)>> {
    let recipe = spec.target.codec().1.recipe(&encoder.name());
    let mut settings = Settings { recipe, list: Vec::new() };
    settings.set("threads", spec.threads);
    if spec.threads > 0 {
        settings.set_param(0, spec.threads);
    }
    if spec.container.format.wants_global_header() {
        settings.set("flags", "+global_header");
    }
    if spec.top_field_first.is_some() && spec.target.codec().1.codes_fields {
        settings.set("flags", "+ildct+ilme");
    }
    if encoder.has_option("a53cc") {
        settings.set("a53cc", 1);
    }
    settings.set_all(recipe.options);
    quality(&mut settings, spec, encoder, warnings)?;
    from_input(&mut settings, spec, warnings);
    if cfg!(not(ffmpeg_7_0)) {
        hdr(&mut settings, spec);
    }
    if recipe.dolby_needs_ceiling && encoder.has_option("dolbyvision") && spec.side_data(side_data::DOLBY).is_some() {
        // Far above what the default quality takes, and within HEVC's level 5.1.
        let ceiling =
            ((spec.size.width * spec.size.height) as f64 * spec.rate.value() * 0.6).clamp(10e6, 160e6).round();
        settings.set("maxrate", ceiling);
        settings.set("bufsize", ceiling);
    }
    spec.options.encoder_options.iter().for_each(|(key, value)| settings.set(key, value));
    Ok(settings.list)
}

/// Warns of the quality flags that were given to an encoder that has no use for them.
pub fn warn_of_unused(name: &str, flags: &[(&str, bool)], warnings: &mut Warnings) {
    for (flag, _) in flags.iter().filter(|(_, unused)| *unused) {
        warnings.add(format!("{flag} has no effect on {name}; see --encoder-option"));
    }
}

fn quality(settings: &mut Settings, spec: &Spec<'_>, encoder: EncoderInfo, warnings: &mut Warnings) -> Result<()> {
    let (recipe, options) = (settings.recipe, spec.options);
    // The user's own way of setting the rate must not meet a default of ours that would override it.
    let own_rate = options.sets_rate_by_option();
    let mut uses_crf = true;
    match (options.bitrate, recipe.quality) {
        _ if spec.target.lossless => settings.set_all(recipe.lossless.unwrap_or_default()),
        (Some(bits), _) => settings.set("b", bits),
        _ if own_rate && options.crf.is_none() => {}
        (None, quality) => {
            settings.set_all(recipe.constant_quality);
            match (quality, options.crf) {
                (Quality::Crf(_, largest), Some(crf)) if crf > largest => {
                    return Err(usage!("--crf {crf} is out of range: {} takes 0 (best) to {largest}", recipe.name));
                }
                (Quality::Crf(default, _), crf) => settings.set("crf", crf.unwrap_or(default)),
                (Quality::Quantizer(default), crf) => {
                    settings.set("flags", "+qscale");
                    settings.set("qmin", 1);
                    settings.set("global_quality", (quantizer(crf)?.unwrap_or(default) * QUANTIZER_UNIT).round());
                }
                (Quality::Fixed, Some(crf)) if encoder.has_option("crf") => settings.set("crf", crf),
                (Quality::Fixed, _) => uses_crf = false,
            }
        }
    }
    let speed =
        recipe.speed.or(Some(("preset", None)).filter(|_| options.preset.is_some() && encoder.has_option("preset")));
    if let Some((key, numbers)) = speed {
        let preset = options.preset.as_deref().unwrap_or("medium");
        match (PRESETS.iter().position(|name| *name == preset), numbers) {
            (Some(index), Some(numbers)) => settings.set(key, numbers[index]),
            (None, _) if recipe.speed.is_some() && preset.parse::<i8>().is_err() => {
                return Err(usage!(
                    "'{}' is no preset of {}; give a number or one of {}",
                    preset.escape_debug(),
                    recipe.name,
                    PRESETS.join(", ")
                ));
            }
            _ => settings.set(key, preset),
        }
    }
    let unused = [
        ("--bitrate", options.bitrate.is_some() && spec.target.has_no_rate_control()),
        ("--crf", options.crf.is_some() && !uses_crf),
        ("--preset", options.preset.is_some() && speed.is_none()),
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

/// The variant of a codec that the input has, or the one that the stored format calls for.
fn from_input(settings: &mut Settings, spec: &Spec<'_>, warnings: &mut Warnings) {
    let ((codec, _), origin, stored) = (spec.target.codec(), spec.origin, Traits::of(spec.target.stored));
    let profile = Some(origin.profile).filter(|profile| codec == origin.codec && *profile >= 0);
    let image = spec.image.filter(|_| codec == origin.codec);
    let full_chroma = stored.chroma == Size::ONE;
    match codec {
        "prores" => settings.set(
            "profile",
            profile.filter(|profile| (*profile >= 4) == full_chroma).unwrap_or(if full_chroma { 4 } else { 3 }),
        ),
        "dnxhd" => {
            if profile == Some(0) {
                warnings.add("the video's codec changes from DNxHD to DNxHR: DNxHD stores only a few fixed sizes");
            }
            let by_format = if full_chroma {
                5
            } else if stored.depths.1 > 8 {
                4
            } else {
                3
            };
            settings.set(
                "profile",
                profile.filter(|profile| by_format == 3 && (1..3).contains(profile)).unwrap_or(by_format),
            );
        }
        "hap" => {
            let alpha = &origin.codec_tag == b"Hap5"
                || origin.see_through
                || spec.border.color.is_some_and(|color| !color.is_opaque());
            settings.set(
                "format",
                if alpha {
                    "hap_alpha"
                } else if &origin.codec_tag == b"Hap1" {
                    "hap"
                } else {
                    "hap_q"
                },
            );
        }
        // Slices run in parallel, but FFmpeg 5.1 loses chroma samples of those that do not divide evenly.
        "ffv1"
            if !stored.float
                && spec.size.is_multiple_of(stored.chroma)
                && spec.size.width.min(spec.size.height) >= 64 =>
        {
            settings.set("level", 3);
        }
        "ffv1" if !stored.float => settings.set("level", 1),
        "tiff" => image
            .and_then(|image| image.compression())
            .into_iter()
            .for_each(|name| settings.set("compression_algo", name)),
        "exr" => {
            image.and_then(|image| image.compression()).into_iter().for_each(|name| settings.set("compression", name));
            let half = image.map_or(
                Traits::of(origin.format).depths.1 <= 10
                    || (Traits::of(origin.format).depths.1 == 16 && Traits::of(origin.format).float),
                |image| image.is_half_float(),
            );
            settings.set("format", if half { "half" } else { "float" });
        }
        _ => {}
    }
}

/// HDR10's static data, for versions of FFmpeg whose encoders do not take it as side data.
fn hdr(settings: &mut Settings, spec: &Spec<'_>) {
    if let Some(values) = spec.side_data(side_data::MASTERING).and_then(side_data::mastering) {
        // SVT-AV1 takes the values themselves; x264 and x265 take them in the units of the bitstream.
        let plain = settings.recipe.least_even_side.is_some();
        let number = |index: usize| {
            if plain { values[index] } else { (values[index] * if index < 8 { 50_000.0 } else { 10_000.0 }).round() }
        };
        let pair =
            |(name, first, second): (&str, usize, usize)| format!("{name}({},{})", number(first), number(second));
        settings.set_param(1, [("G", 2, 3), ("B", 4, 5), ("R", 0, 1), ("WP", 6, 7), ("L", 9, 8)].map(pair).concat());
    }
    if let Some([brightest, average]) = spec.side_data(side_data::LIGHT_LEVEL).and_then(side_data::light_level) {
        settings.set_param(2, format_args!("{brightest},{average}"));
    }
}
