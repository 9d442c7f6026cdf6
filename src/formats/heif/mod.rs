//! HEIC and AVIF stills. Both are HEIF: items in boxes, whose pictures FFmpeg's codecs read and write.

mod boxes;
mod catalog;
mod coding;
mod properties;
mod read;
mod write;

use anyhow::Result;
pub use write::encoder;

use super::{InputFormat, Probed, still, video};
use crate::diagnostics::Warnings;
use crate::io::Input;

/// The major brands of files whose main content is a still. An image sequence has another, and is a movie to FFmpeg.
const STILL_BRANDS: [&[u8]; 13] = [
    b"heic", b"heix", b"heim", b"heis", b"avif", b"mif1", b"mif2", b"mif3", b"miaf", b"avci", b"vvic", b"jpeg", b"j2ki",
];

pub struct Heif;

impl InputFormat for Heif {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        let Some(first) = boxes::children(head).next().filter(|first| &first.kind == b"ftyp") else { return false };
        let brands = head[first.body].as_chunks::<4>().0;
        brands.first().is_some_and(|major| STILL_BRANDS.contains(&&major[..])) && !brands.contains(b"avis")
    }

    fn probe(&self, input: Input, threads: usize, warnings: &mut Warnings) -> Result<Probed> {
        let (file, bytes) = still::load(input)?;
        match boxes::read(bytes)? {
            Some(found) => read::probe(found, file, threads),
            None => video::Ffmpeg.probe(file, threads, warnings),
        }
    }
}
