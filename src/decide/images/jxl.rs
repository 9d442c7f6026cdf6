//! JPEG XL. [`Tuning::quality`] is libjxl's distance, where 0 is lossless. With none, the writer finds one.

use anyhow::Result;

use super::{Exactness, Facts, ImageRules, Tuning, named, untuned};
use crate::decide::containers::Timing;
use crate::decide::encoding::Encoding;
use crate::diagnostics::{Warnings, usage};
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};
use crate::pixels::Traits;

/// The options for libjxl's effort, from 1 to 9, and for its modular mode, 0 or 1. They have FFmpeg's names.
pub const EFFORT: &str = "effort";
pub const MODULAR: &str = "modular";
const DISTANCE: &str = "distance";

pub const RULES: ImageRules = ImageRules {
    // FFmpeg's encoder writes no animation.
    serves: |facts| {
        facts.container.rules.timing == Timing::Animation || facts.options.encoder_options.iter().all(is_known)
    },
    exactness: Exactness::Optional,
    keeps_parts: true,
    states_tags: true,
    tune,
    ..ImageRules::exact(ImageKind::Jxl, formats)
};

fn formats(Facts { origin, container, options }: Facts<'_>) -> Vec<PixFmt> {
    let mut formats = named("rgb24 rgba rgb48le rgba64le gray ya8 gray16le ya16le");
    let with_and_without_alpha = |samples: Samples| [samples, Samples { alpha: true, ..samples }].map(PixFmt::from);
    let own = Traits::of(origin.format);
    if own.float || options.pix_fmt.is_some() {
        formats.extend(named("grayf32le gbrpf32le gbrapf32le"));
        formats.push(Samples { alpha: true, ..Samples::new(Model::Grey, Number::Float, 32) }.into());
        let halves = [Model::Grey, Model::Rgb].map(|model| Samples::new(model, Number::Float, 16));
        formats.extend(halves.into_iter().flat_map(with_and_without_alpha));
    }
    // Few viewers show inks, so only a file that has them already gets them.
    if own.model == Model::Cmyk && container.like_input {
        formats.extend(origin.format.samples().into_iter().flat_map(with_and_without_alpha));
    }
    formats
}

fn is_known((key, value): &(String, String)) -> bool {
    match &**key {
        EFFORT => value.parse().is_ok_and(|effort: u8| (1..=9).contains(&effort)),
        MODULAR => value == "0" || value == "1",
        DISTANCE => value.parse().is_ok_and(|distance: f64| (0.0..=15.0).contains(&distance)),
        _ => false,
    }
}

fn tune(facts: Facts<'_>, encoding: &Encoding, warnings: &mut Warnings) -> Result<Tuning> {
    let given = &facts.options.encoder_options;
    if let Some((key, value)) = given.iter().find(|option| !is_known(option)) {
        return Err(usage!(
            "an animated JPEG XL takes no option {key}={value}; give effort (1 to 9), distance (0 to 15) or modular"
        ));
    }
    let by_option = given.iter().rfind(|(key, _)| key == DISTANCE).and_then(|(_, value)| value.parse().ok());
    // `--crf` and `--bitrate` have no effect, and so do not end losslessness.
    let exact = (encoding.lossless || facts.origin.video.lossless).then_some(0.0);
    Ok(Tuning {
        quality: by_option.or(facts.options.quality.map(distance)).or(exact),
        options: given.iter().filter(|(key, _)| key != DISTANCE).cloned().collect(),
        ..untuned(facts, "libjxl", &["--quality"], warnings)
    })
}

/// The distance that `cjxl -q` gives.
fn distance(quality: u8) -> f64 {
    match f64::from(quality) {
        100.0.. => 0.0,
        quality @ 30.0.. => 0.1 + (100.0 - quality) * 0.09,
        quality => 53.0 / 3000.0 * quality * quality - 23.0 / 20.0 * quality + 25.0,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quality_maps_to_the_distances_of_cjxl() {
        for (quality, distance) in [(100, 0.0), (90, 1.0), (30, 6.4), (1, 23.868)] {
            assert!((super::distance(quality) - distance).abs() < 1e-3, "{quality}");
        }
    }
}
