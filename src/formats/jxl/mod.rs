//! JPEG XL, still and animated, on libjxl.

mod boxes;
mod channels;
mod color;
mod distance;
mod read;
mod write;

use anyhow::Result;
pub use write::encoder;

use super::{Decoding, InputFormat, Probed};
use crate::diagnostics::Warnings;
use crate::imaging::jxl::{FrameHeader, Header};
use crate::io::Input;
use crate::metadata::Metadata;

const CODESTREAM: &[u8] = b"\xff\x0a";
const CONTAINER: &[u8] = b"\0\0\0\x0cJXL \r\n\x87\n";

/// What the writer keeps of a source's headers.
struct Original {
    header: Header,
    /// Each frame that is shown.
    frames: Vec<FrameHeader>,
    /// What each extra channel has become.
    uses: Vec<ChannelUse>,
}

#[derive(Clone, Copy, PartialEq)]
enum ChannelUse {
    Alpha,
    /// The fourth ink.
    Black,
    /// A companion, with this stream's index.
    Stream(usize),
    Lost,
}

pub struct Jxl;

impl InputFormat for Jxl {
    fn recognizes(&self, head: &[u8], extension: &str) -> bool {
        // FFmpeg 5.1 would go by the name too, and its decoder never returns from a file with a broken signature.
        let is_named = extension == "jxl" && Metadata::read(head).format.is_none();
        head.starts_with(CODESTREAM) || head.starts_with(CONTAINER) || is_named
    }

    fn probe(&self, input: Input, decoding: Decoding, _: &mut Warnings) -> Result<Probed> {
        read::probe(input, decoding.threads)
    }
}
