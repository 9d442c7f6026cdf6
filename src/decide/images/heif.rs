//! HEIC and AVIF. A [`Tuning`] names one of FFmpeg's encoders, and has all its options. Its quality is the quantizer.

use anyhow::Result;

use super::{Exactness, Facts, ImageRules, Tuning, untuned};
use crate::decide::candidate::encoders_named;
use crate::decide::codecs::{Quality, Recipe};
use crate::decide::encoding::Encoding;
use crate::decide::options::OutputOptions;
use crate::diagnostics::{Warnings, coded, usage};
use crate::ffmpeg::{self, EncoderInfo};
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pad::limits;
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Size;
use crate::pixels::Traits;

pub const RULES: ImageRules = ImageRules {
    // FFmpeg's encoders code the pictures in any case, and take their own options.
    serves: |_| true,
    exactness: Exactness::Optional,
    keeps_parts: true,
    states_tags: true,
    tune,
    ..ImageRules::exact(ImageKind::Heif, formats)
};

const X265: &str = "libx265";
const AOM: &str = "libaom-av1";
const SVT: &str = "libsvtav1";

/// SVT-AV1 takes over 100 bytes a pixel, so a picture with more than these goes to libaom, which is as quick there.
const MOST_SVT_PIXELS: usize = 4096 * 2176;
/// At this `--quality`, even pure noise keeps 40 dB.
const DEFAULT_QUALITY: u8 = 80;

/// The planar format of these samples: FFmpeg's, if it has one. RGB is in the order G, B, R, as it is coded.
pub fn pix_fmt(samples: Samples) -> PixFmt {
    let alpha = if samples.alpha { "a" } else { "" };
    let family = match (samples.model, samples.chroma.width, samples.chroma.height) {
        (Model::Rgb, ..) => format!("gbr{alpha}p"),
        (Model::Yuv, 2, 2) => format!("yuv{alpha}420p"),
        (Model::Yuv, 2, 1) => format!("yuv{alpha}422p"),
        (Model::Yuv, 1, 1) => format!("yuv{alpha}444p"),
        (Model::Grey, ..) if !samples.alpha => "gray".to_owned(),
        _ => return samples.into(),
    };
    let depth = if samples.bits == 8 { String::new() } else { format!("{}le", samples.bits) };
    PixFmt::from_name(&format!("{family}{depth}")).unwrap_or(samples.into())
}

/// The samples of a planar format of whole numbers.
pub fn samples(format: PixFmt) -> Samples {
    let Traits { model, alpha, depths, chroma, .. } = Traits::of(format);
    Samples { model, alpha, number: Number::Unsigned, bits: depths.1, chroma }
}

/// Every format that both codings store.
pub fn storable() -> Vec<PixFmt> {
    let kinds = [(Model::Yuv, 2, 2), (Model::Yuv, 2, 1), (Model::Yuv, 1, 1), (Model::Rgb, 1, 1), (Model::Grey, 1, 1)];
    let mut formats = Vec::new();
    for (alpha, bits) in [false, true].into_iter().flat_map(|alpha| [8, 10, 12].map(|bits| (alpha, bits))) {
        formats.extend(kinds.map(|(model, across, down)| {
            pix_fmt(Samples { model, alpha, number: Number::Unsigned, bits, chroma: Size::new(across, down) })
        }));
    }
    formats
}

/// A picture of another coding gets the plainest of these, so those that would lose what it has are left out.
fn formats(facts: Facts<'_>) -> Vec<PixFmt> {
    let Facts { origin, container, options } = facts;
    let mut formats = storable();
    if container.like_input || options.lossless || options.pix_fmt.is_some() {
        return formats;
    }
    let own = Traits::of(origin.format);
    let is_heif = origin.source.metadata.format == Some(ImageKind::Heif);
    let stays_grey = own.model == Model::Grey && (is_heif || origin.source.profile(origin.video).is_some());
    let least_bits = match own.depths.1 {
        ..=8 => 8,
        11 | 12 => 12,
        _ => 10,
    };
    formats.retain(|format| {
        let traits = Traits::of(*format);
        traits.depths.1 >= least_bits
            && (!stays_grey || traits.model == Model::Grey)
            && (!is_heif || traits.chroma.fits_in(own.chroma))
    });
    formats
}

fn tune(facts: Facts<'_>, encoding: &Encoding, warnings: &mut Warnings) -> Result<Tuning> {
    let options = facts.options;
    if let Some(excess) = ffmpeg::excess(encoding.size).filter(|_| encoding.name == "av1") {
        return Err(limits::canvas_too_large(&excess));
    }
    let encoder = choose(encoding, options)?;
    let recipe = encoding.codec.recipe(&encoder.name());
    if options.lossless && recipe.lossless.is_none() {
        return Err(usage!("{} has no lossless mode; leave out --lossless or --codec", encoder.name()));
    }
    let has_quantizer = matches!(recipe.quality, Quality::Crf(..));
    let flags = [
        ("--bitrate", true),
        ("--crf", has_quantizer),
        ("--quality", has_quantizer),
        ("--preset", recipe.speed.is_some() || encoder.has_option("preset")),
    ];
    let used: Vec<_> = flags.into_iter().filter_map(|(flag, is_used)| is_used.then_some(flag)).collect();
    untuned(facts, &encoder.name(), &used, warnings);
    tuning(encoder, encoding, options, encoding.lossless && recipe.lossless.is_some())
}

/// The tuning of an alpha plane, a companion or a thumbnail, whatever its format and size, beside a picture's `main`.
pub fn auxiliary(encoding: &Encoding, main: &Tuning, lossless: bool) -> Result<Tuning> {
    let general = [AOM, X265].into_iter().filter_map(EncoderInfo::find).find(|info| info.codec() == encoding.name);
    let encoder = general.ok_or_else(|| {
        coded!(EncoderRefused, "this FFmpeg has no {} encoder for alpha or maps; write another format", encoding.name)
    })?;
    let crf = main.quality.filter(|_| main.name == encoder.name());
    tuning(encoder, encoding, &OutputOptions { crf, ..OutputOptions::default() }, lossless)
}

/// The first of the codec's encoders that can do the job.
fn choose(encoding: &Encoding, options: &OutputOptions) -> Result<EncoderInfo> {
    let (size, colors) = (encoding.size, pix_fmt(Samples { alpha: false, ..samples(encoding.stored) }));
    let is_tuned = options.crf.is_some() || options.preset.is_some() || !options.encoder_options.is_empty();
    let prefers_aom = options.quality.is_some() || (!is_tuned && size.width * size.height > MOST_SVT_PIXELS);
    let lacks_format = |encoder: &EncoderInfo| encoder.formats().is_some_and(|formats| !formats.contains(&colors));
    let shortfall = |encoder: &EncoderInfo| {
        let recipe = encoding.codec.recipe(&encoder.name());
        (
            lacks_format(encoder),
            encoding.lossless && recipe.lossless.is_none(),
            !recipe.takes_size(size),
            prefers_aom && recipe.name != AOM,
        )
    };
    let name = options.codec.as_deref().unwrap_or(&encoding.name);
    let best = encoders_named(name)?.into_iter().min_by_key(shortfall);
    best.filter(|encoder| !lacks_format(encoder))
        .ok_or_else(|| usage!("{name} cannot store {colors}; give another --pix-fmt or --codec"))
}

fn tuning(encoder: EncoderInfo, encoding: &Encoding, options: &OutputOptions, lossless: bool) -> Result<Tuning> {
    let recipe = encoding.codec.recipe(&encoder.name());
    let mut list = Vec::new();
    let mut set = |key: &str, value: &dyn ToString| list.push((key.to_owned(), value.to_string()));
    set("threads", &encoding.threads);
    if let (Some(params), 1..) = (recipe.params, encoding.threads) {
        params.threads.iter().for_each(|key| set(params.option, &format!("{key}={}", encoding.threads)));
    }
    // One picture needs no look ahead, and x265's tuning for the eye swells a picture that was compressed before.
    let for_stills: &[_] = match recipe.name {
        X265 => &[("tune", "psnr"), ("x265-params", "info=0:frame-threads=1")],
        AOM => &[("usage", "allintra"), ("still-picture", "1")],
        _ => &[],
    };
    recipe.options.iter().chain(for_stills).for_each(|(key, value)| set(key, value));

    let mut quality = None;
    match options.bitrate {
        _ if lossless => recipe.lossless.unwrap_or_default().iter().for_each(|(key, value)| set(key, value)),
        Some(bits) => set("b", &bits),
        None if options.sets_rate_by_option() && options.crf.is_none() && options.quality.is_none() => {}
        None => {
            recipe.constant_quality.iter().for_each(|(key, value)| set(key, value));
            quality = quantizer(&recipe, options)?;
            // x265's rate factor goes by a frame rate, which a still lacks.
            quality.iter().for_each(|value| set(if recipe.name == X265 { "qp" } else { "crf" }, &value.round()));
        }
    }
    if let Some((key, value)) = speed(&recipe, encoder, options.preset.as_deref())? {
        set(key, &value);
    }
    options.encoder_options.iter().for_each(|(key, value)| set(key, value));

    // A library's own parameters are one option.
    if let Some(params) = recipe.params {
        let own: Vec<_> = list.extract_if(.., |(key, _)| key == params.option).map(|(_, value)| value).collect();
        list.extend((!own.is_empty()).then(|| (params.option.to_owned(), own.join(":"))));
    }
    Ok(Tuning { name: encoder.name(), quality, options: list, choice: None })
}

/// `--crf`, or `--quality` on the encoder's scale.
fn quantizer(recipe: &Recipe, options: &OutputOptions) -> Result<Option<f64>> {
    let Quality::Crf(usual, largest) = recipe.quality else { return Ok(None) };
    recipe.check_crf(options.crf)?;
    // libaom's scale is libavif's, and the other two are fitted to give the same fidelity.
    let coarseness = f64::from(100 - options.quality.unwrap_or(DEFAULT_QUALITY).min(100)) / 100.0;
    Ok(Some(match (options.crf, recipe.name) {
        (Some(crf), _) => crf,
        (None, X265) => 4.0 + (largest - 4.0) * coarseness.powf(0.53),
        (None, SVT) if options.quality.is_none() => usual,
        (None, SVT) => (largest * coarseness.powf(0.65)).max(1.0),
        (None, _) => largest * coarseness,
    }))
}

/// The option behind `--preset`. Slower defaults than these gain little on a still, and take many times as long.
fn speed(recipe: &Recipe, encoder: EncoderInfo, preset: Option<&str>) -> Result<Option<(&'static str, String)>> {
    let Some((key, _)) = recipe.speed else {
        return Ok(preset.filter(|_| encoder.has_option("preset")).map(|preset| ("preset", preset.to_owned())));
    };
    let preset = preset.unwrap_or(match recipe.name {
        X265 => "superfast",
        AOM => "fast",
        _ => "medium",
    });
    recipe.check_preset(preset)?;
    Ok(Some((key, recipe.preset_value(preset).to_owned())))
}
