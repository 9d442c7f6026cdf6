//! TGA. One that is made from another keeps its depth, its colour map, its compression and its origin.

mod read;
mod write;

use std::sync::Arc;

use anyhow::Result;

use super::image::{Commission, ImageEncoder, OnePicture};
use super::packed::Fields;
use super::{Decoding, InputFormat, Probed, still};
use crate::diagnostics::Warnings;
use crate::io::Input;
use crate::metadata::tga::{Header, MAPPED};

const EXTENSIONS: [&str; 5] = ["tga", "tpic", "icb", "vda", "vst"];

pub struct Tga;

/// What the writer keeps of a TGA.
struct Original {
    header: Header,
    /// The colour map as it is stored.
    map: Vec<u8>,
    /// How pixels or the map's entries were read, unless they are grey.
    fields: Option<Fields>,
    /// Whether attribute bits that are no alpha are set anywhere.
    has_idle_bits: bool,
}

impl InputFormat for Tga {
    /// It has no signature, so it is known by its name and a header that makes sense.
    fn recognizes(&self, head: &[u8], extension: &str) -> bool {
        let is_sensible = |header: Header| {
            matches!(header.kind, 1..=3 | 9..=11 | 32 | 33) && (header.kind & 3 != MAPPED || header.entries > 0)
        };
        EXTENSIONS.contains(&extension) && Header::read(head).is_some_and(is_sensible)
    }

    fn probe(&self, input: Input, _: Decoding, _: &mut Warnings) -> Result<Probed> {
        let (file, bytes) = still::load(input)?;
        let (decoded, original, metadata) = read::decode(&bytes)?;
        decoded.probed(["tga", "targa"], metadata, file, Arc::new(original))
    }
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let original = commission.structure::<Original>();
    Ok(OnePicture::boxed(move |to, rest, _| write::encode(to, original.as_deref(), rest)))
}
