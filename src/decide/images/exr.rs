//! OpenEXR. The options [`COMPRESSION`] and [`FORMAT`] are those of FFmpeg's encoder.

use anyhow::Result;

use super::{Facts, ImageRules, Tuning, named, own_formats, untuned};
use crate::decide::encoding::Encoding;
use crate::diagnostics::Warnings;
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;
use crate::pixels::Traits;

pub const COMPRESSION: &str = "compression";
/// The values of that option, in the order of their codes in a file.
pub const COMPRESSIONS: [&str; 5] = ["none", "rle", "zip1", "zip16", "piz"];
pub const FORMAT: &str = "format";
pub const HALF: &str = "half";
const FLOAT: &str = "float";

pub const RULES: ImageRules =
    ImageRules { serves, keeps_parts: true, tune, ..ImageRules::exact(ImageKind::Exr, formats) };

fn serves(facts: Facts<'_>) -> bool {
    facts.options.encoder_options.iter().all(|(key, value)| match &key[..] {
        COMPRESSION => COMPRESSIONS.contains(&&value[..]),
        FORMAT => value == HALF || value == FLOAT,
        _ => false,
    })
}

/// Halves are padded as floats, which hold every one of them.
fn formats(facts: Facts<'_>) -> Vec<PixFmt> {
    let mut formats = named("grayf32le gbrpf32le gbrapf32le");
    if facts.container.like_input {
        formats.extend(own_formats(facts.origin));
    }
    formats
}

fn tune(facts: Facts<'_>, encoding: &Encoding, warnings: &mut Warnings) -> Result<Tuning> {
    let Traits { depths: (_, bits), float, .. } = Traits::of(facts.origin.format);
    let fits_half = !facts.container.like_input && (bits <= 10 || (bits == 16 && float));
    let usual = fits_half.then(|| (FORMAT.to_owned(), HALF.to_owned()));
    Ok(Tuning {
        options: usual.into_iter().chain(facts.options.encoder_options.iter().cloned()).collect(),
        ..untuned(facts, &encoding.name, &[], warnings)
    })
}
