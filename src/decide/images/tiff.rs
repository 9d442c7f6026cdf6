//! TIFF.
//!
//! Its tuning's `quality` is for the pages that the source stores as JPEG. Its `options` are [`COMPRESSION`], by its
//! code in the file, and [`DPI`].

use anyhow::Result;

use super::{Facts, ImageRules, Tuning, named, own_formats, untuned};
use crate::decide::Encoding;
use crate::decide::codecs::Sizes;
use crate::diagnostics::Warnings;
use crate::imaging::tiff::compression::{DEFLATE, LZMA, LZW, NONE, OLD_DEFLATE, PACKBITS, ZSTD};
use crate::imaging::tiff::has_codec;
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pixels::Traits;

/// The options have the names that FFmpeg's encoder gives them.
pub const COMPRESSION: &str = "compression_algo";
pub const DPI: &str = "dpi";

const COMPRESSIONS: [(&str, u16); 7] = [
    ("raw", NONE),
    ("lzw", LZW),
    ("packbits", PACKBITS),
    ("deflate", DEFLATE),
    ("deflate", OLD_DEFLATE),
    ("lzma", LZMA),
    ("zstd", ZSTD),
];

/// What nearly every program reads. Rarer formats are written only for a source that has them, or on request.
const COMMON: &str = "rgb24 rgb48le pal8 rgba rgba64le gray ya8 gray16le ya16le monob monow \
                      yuv420p yuv422p yuv440p yuv444p yuv410p yuv411p";
const FLOATS: &str = "grayf32le gbrpf32le gbrapf32le";

pub const RULES: ImageRules = ImageRules {
    serves: |facts| facts.options.encoder_options.iter().all(|option| number(option).is_some()),
    sizes: Sizes::Chroma,
    keeps_parts: true,
    tune,
    ..ImageRules::exact(ImageKind::Tiff, formats)
};

fn formats(Facts { origin, container, options }: Facts<'_>) -> Vec<PixFmt> {
    let (mut formats, is_float) = (named(COMMON), Traits::of(origin.format).float);
    formats.extend(named(FLOATS).into_iter().filter(|&format| is_float || options.pix_fmt == Some(format)));
    if container.like_input || Traits::of(origin.format).is_print() {
        // Few programs read YCbCr with alpha, so a clear border makes it RGBA.
        let count = if Traits::of(origin.format).model == Model::Yuv { 1 } else { 2 };
        formats.extend(own_formats(origin).into_iter().take(count));
        formats.extend(named("gray12le").into_iter().filter(|&format| format == origin.format));
    }
    formats
}

/// The value of an option that the writer has.
fn number((key, value): &(String, String)) -> Option<u32> {
    match &**key {
        COMPRESSION => {
            let known = COMPRESSIONS.iter().find(|(name, code)| name == value || value.parse() == Ok(*code));
            known.filter(|(_, code)| has_codec(*code)).map(|(_, code)| u32::from(*code))
        }
        DPI => value.parse().ok().filter(|dpi| (1..=65536).contains(dpi)),
        _ => None,
    }
}

fn tune(facts: Facts<'_>, encoding: &Encoding, warnings: &mut Warnings) -> Result<Tuning> {
    let given = facts.options.encoder_options.iter();
    let options: Vec<_> = given.filter_map(|option| Some((option.0.clone(), number(option)?.to_string()))).collect();
    let is_jpeg = facts.container.like_input
        && facts.origin.source.videos.iter().any(|video| !video.lossless)
        && options.iter().all(|(key, _)| key != COMPRESSION);
    let quality = facts.options.quality.filter(|_| is_jpeg).map(f64::from);
    let used: &[&str] = if is_jpeg { &["--quality"] } else { &[] };
    Ok(Tuning { quality, options, ..untuned(facts, &encoding.name, used, warnings) })
}
