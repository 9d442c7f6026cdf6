//! The variant of a codec that the input has, or the one that the stored format calls for.

use crate::diagnostics::{WarningCode, Warnings};
use crate::metadata::Metadata;
use crate::pad::color::ColorTags;
use crate::pad::units::Size;
use crate::pixels::Traits;

/// What a variant is chosen by.
pub struct VariantFacts<'a> {
    /// The input's profile and metadata, if it has this same codec.
    pub profile: Option<i32>,
    pub metadata: Option<&'a Metadata>,
    pub codec_tag: [u8; 4],
    /// Whether the picture or its border can be seen through.
    pub uses_alpha: bool,
    pub input: Traits,
    pub stored: Traits,
    pub size: Size,
}

/// An encoder's options for the variant.
pub type Variant = fn(&VariantFacts<'_>, &mut Warnings) -> Vec<(&'static str, String)>;

pub fn prores(facts: &VariantFacts<'_>, _: &mut Warnings) -> Vec<(&'static str, String)> {
    let is_444 = facts.stored.chroma == Size::ONE;
    let profile = match facts.profile {
        Some(profile) if (profile >= 4) == is_444 => profile,
        _ if is_444 => 4,
        _ => 3,
    };
    vec![("profile", profile.to_string())]
}

/// That encoder never makes alpha quite opaque, and leaves any other colour tags out of its frames.
pub fn suits_prores_aw(stored: Traits, tags: ColorTags) -> bool {
    !stored.alpha
        && matches!(tags.primaries, 1 | 2 | 5 | 6 | 9 | 11 | 12)
        && matches!(tags.transfer, 1 | 2 | 16 | 18)
        && matches!(tags.matrix.0, 1 | 2 | 6 | 9)
}

pub fn dnxhd(facts: &VariantFacts<'_>, warnings: &mut Warnings) -> Vec<(&'static str, String)> {
    if facts.profile == Some(0) {
        let text = "the video's codec changes from DNxHD to DNxHR: DNxHD stores only a few fixed sizes";
        warnings.add(WarningCode::CodecChanged, text);
    }
    let profile = match facts.profile {
        _ if facts.stored.chroma == Size::ONE => 5,
        _ if facts.stored.depths.1 > 8 => 4,
        Some(profile @ 1..3) => profile,
        _ => 3,
    };
    vec![("profile", profile.to_string())]
}

pub fn hap(facts: &VariantFacts<'_>, _: &mut Warnings) -> Vec<(&'static str, String)> {
    let format = match &facts.codec_tag {
        b"Hap5" => "hap_alpha",
        _ if facts.uses_alpha => "hap_alpha",
        b"Hap1" => "hap",
        _ => "hap_q",
    };
    vec![("format", format.to_owned())]
}

pub fn ffv1(facts: &VariantFacts<'_>, _: &mut Warnings) -> Vec<(&'static str, String)> {
    let VariantFacts { stored, size, .. } = facts;
    // Slices run in parallel, but FFmpeg 5.1 loses chroma samples of those that do not divide evenly.
    let can_slice = size.is_multiple_of(stored.chroma) && size.width.min(size.height) >= 64;
    if stored.float { Vec::new() } else { vec![("level", if can_slice { "3" } else { "1" }.to_owned())] }
}

pub fn tiff(facts: &VariantFacts<'_>, _: &mut Warnings) -> Vec<(&'static str, String)> {
    facts
        .metadata
        .and_then(Metadata::compression)
        .map(|name| ("compression_algo", name.to_owned()))
        .into_iter()
        .collect()
}

pub fn exr(facts: &VariantFacts<'_>, _: &mut Warnings) -> Vec<(&'static str, String)> {
    let is_half = match facts.metadata {
        Some(metadata) => metadata.is_half_float(),
        None => facts.input.depths.1 <= 10 || (facts.input.depths.1 == 16 && facts.input.float),
    };
    let mut options = vec![("format", if is_half { "half" } else { "float" }.to_owned())];
    options.extend(facts.metadata.and_then(Metadata::compression).map(|name| ("compression", name.to_owned())));
    options
}
