//! PNG and APNG. With the option [`AS_ASKED`], pixels are stored in just the format that they come in.

use super::{Facts, ImageRules, Tuning, named, untuned};
use crate::decide::containers::Timing;
use crate::metadata::ImageKind;

pub const AS_ASKED: &str = "as-asked";

pub const RULES: ImageRules = ImageRules {
    serves,
    keeps_parts: true,
    tune: |facts, encoding, warnings| {
        let options = facts.options.pix_fmt.iter().map(|format| (AS_ASKED.to_owned(), format.name())).collect();
        Ok(Tuning { options, ..untuned(facts, &encoding.name, &[], warnings) })
    },
    ..ImageRules::exact(ImageKind::Png, |_| named("rgb24 rgba rgb48be rgba64be pal8 gray ya8 gray16be ya16be monob"))
};

/// FFmpeg knows a video's side data, and makes the animations that have no APNG to follow.
fn serves(facts: Facts<'_>) -> bool {
    let Facts { origin, container, options } = facts;
    let is_ours = if container.rules.timing == Timing::Still { origin.source.is_image() } else { container.like_input };
    is_ours && options.encoder_options.is_empty()
}
