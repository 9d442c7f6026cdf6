//! WebP, still and animated. [`Tuning::quality`] is libwebp's, which for a lossless file is the effort.

use anyhow::Result;

use super::{Exactness, Facts, ImageRules, Tuning, named, untuned};
use crate::decide::containers::Timing;
use crate::decide::encoding::Encoding;
use crate::diagnostics::Warnings;
use crate::metadata::ImageKind;

/// The options that are libwebp's `method` and its `WebPPreset`, as numbers. They have FFmpeg's names.
pub const METHOD: &str = "compression_level";
pub const PRESET: &str = "preset";

const PRESETS: [&str; 6] = ["default", "picture", "photo", "drawing", "icon", "text"];
const LOSSY_QUALITY: f64 = 92.0;
const LOSSLESS_EFFORT: f64 = 75.0;

pub const RULES: ImageRules = ImageRules {
    serves: |facts| Asked::by(facts).is_some(),
    exactness: Exactness::Optional,
    tune,
    ..ImageRules::exact(ImageKind::Webp, |_| named("bgra yuv420p yuva420p"))
};

/// What the flags and the encoder's options ask for.
struct Asked {
    quality: Option<f64>,
    method: usize,
    preset: usize,
}

impl Asked {
    /// `None` if there is an option or a value that only FFmpeg's encoder can judge.
    fn by(Facts { options, .. }: Facts<'_>) -> Option<Asked> {
        let mut asked = Asked { quality: options.quality.map(f64::from), method: 4, preset: 0 };
        let flag = options.preset.iter().map(|name| (PRESET, name));
        for (key, value) in flag.chain(options.encoder_options.iter().map(|(key, value)| (&**key, value))) {
            match key {
                "quality" => asked.quality = Some(value.parse().ok().filter(|it| (0.0..=100.0).contains(it))?),
                METHOD => asked.method = value.parse().ok().filter(|method| *method <= 6)?,
                PRESET => asked.preset = PRESETS.iter().position(|name| name == value)?,
                _ => return None,
            }
        }
        Some(asked)
    }
}

fn tune(facts: Facts<'_>, encoding: &Encoding, warnings: &mut Warnings) -> Result<Tuning> {
    let name = if facts.container.rules.timing == Timing::Animation { "libwebp_anim" } else { "libwebp" };
    let untuned = untuned(facts, name, &["--quality", "--preset"], warnings);
    let Some(Asked { quality, method, preset }) = Asked::by(facts) else { return Ok(untuned) };
    Ok(Tuning {
        quality: quality.or(Some(if encoding.lossless { LOSSLESS_EFFORT } else { LOSSY_QUALITY })),
        options: vec![(METHOD.into(), method.to_string()), (PRESET.into(), preset.to_string())],
        ..untuned
    })
}
