//! HEIC and AVIF stills. Both are HEIF: items in boxes, whose pictures FFmpeg's codecs read and write.

mod boxes;
mod catalog;
mod coding;
mod properties;
mod read;
mod sequence;
mod write;

use anyhow::Result;
pub use write::encoder;

use super::{Decoding, InputFormat, Probed, still, video};
use crate::diagnostics::Warnings;
use crate::inventory::mp4::atom::children;
use crate::io::Input;

/// The major brands of files whose main content is a still, and of those that are an image sequence.
const STILL_BRANDS: [&[u8]; 13] = [
    b"heic", b"heix", b"heim", b"heis", b"avif", b"mif1", b"mif2", b"mif3", b"miaf", b"avci", b"vvic", b"jpeg", b"j2ki",
];
const SEQUENCE_BRANDS: [&[u8]; 4] = [b"avis", b"msf1", b"hevc", b"hevx"];

pub struct Heif;

impl InputFormat for Heif {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        let is_ours = |major: &[u8; 4]| STILL_BRANDS.iter().chain(&SEQUENCE_BRANDS).any(|brand| brand == major);
        brands(head).first().is_some_and(is_ours)
    }

    fn probe(&self, input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        let (file, bytes) = still::load(input)?;
        let brands = brands(&bytes);
        if brands.contains(b"avis") || brands.first().is_some_and(|major| SEQUENCE_BRANDS.contains(&&major[..])) {
            return sequence::probe(file, bytes, decoding, warnings);
        }
        match boxes::read(bytes)? {
            Some(found) => read::probe(found, file, decoding.threads),
            None => video::Ffmpeg.probe(file, decoding, warnings),
        }
    }
}

/// The major brand, its version, and the compatible brands.
fn brands(head: &[u8]) -> &[[u8; 4]] {
    let first = children(head).next().filter(|first| &first.kind == b"ftyp");
    first.map_or(&[], |first| head[first.body].as_chunks().0)
}
