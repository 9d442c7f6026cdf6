//! WebP, still and animated, on libwebp.

mod read;
mod write;

use anyhow::Result;
pub use write::encoder;

use super::{Decoding, InputFormat, Probed};
use crate::diagnostics::Warnings;
use crate::ffmpeg::Rational;
use crate::io::Input;

const MILLISECONDS: Rational = Rational(1, 1000);

/// An animation's delays as they are stored. A timeline has no place for one of 0.
struct Delays(Vec<u32>);

pub struct Webp;

impl InputFormat for Webp {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        matches!(head, [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..])
    }

    fn probe(&self, input: Input, _: Decoding, _: &mut Warnings) -> Result<Probed> {
        read::probe(input)
    }
}
