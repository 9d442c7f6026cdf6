//! TIFF, BigTIFF and GeoTIFF.
//!
//! Each directory is an [`Image`](structure::Image). Its colours and alpha are one stream, and each further band of
//! its pixels is a companion of that.

mod assemble;
mod chunks;
mod colors;
mod companions;
mod decode;
mod description;
mod encode;
mod entries;
mod form;
mod geo;
mod palette;
mod samples;
mod structure;
mod tags;
mod write;

use std::sync::Arc;

use anyhow::Result;
use structure::Contents;
pub use write::encoder;

use super::{Decoding, InputFormat, Probed, still};
use crate::diagnostics::Warnings;
use crate::io::Input;
use crate::metadata::ifd::Order;
use crate::source::Source;

pub struct Tiff;

impl InputFormat for Tiff {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        Order::of(head).is_some()
    }

    fn probe(&self, input: Input, _: Decoding, _: &mut Warnings) -> Result<Probed> {
        let (input, file) = still::load(input)?;
        let (contents, videos) = Contents::read(&file)?;
        let source = Source::of_still("tiff_pipe", videos, contents.images[0].metadata.clone());
        let contents = Arc::new(contents);
        let decoder = decode::TiffDecoder::new(file, contents.clone());
        let mut probed = still::probed(source, decoder, input, Some(contents.clone()))?;
        // A table for fewer than 8 bits is whole, even if it ends in black.
        for image in contents.images.iter().filter(|image| image.form.bits < 8) {
            let palette = probed.source.videos[image.stream].palette.iter_mut();
            palette.for_each(|palette| palette.added = Some(1 << image.form.bits));
        }
        Ok(probed)
    }
}
