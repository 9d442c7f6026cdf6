//! Files to frames and back, through FFmpeg. Nothing here pads.

mod ffi;
mod options;
mod still;

use std::path::Path;

use anyhow::{Result, bail};
pub use ffi::{Picture, forward_log, tune_process, versions};
pub use options::{Destination, OutputOptions};

use crate::avutil::PixFmt;
use crate::error::Warnings;

/// Whether files with this extension, in lower case, hold pictures.
pub fn is_media_extension(extension: &str) -> bool {
    true
}

/// The first frame of `path`, upright, in a format that has a `Layout` and no palette, and whether more frames follow.
pub fn read_still(path: Option<&Path>, warnings: &mut Warnings) -> Result<(Picture, bool)> {
    bail!("not written yet")
}

/// `picture` in another pixel format.
pub fn convert(picture: &Picture, to: PixFmt) -> Result<Picture> {
    bail!("not written yet")
}

/// Writes one picture as the options and the extension ask. Gives the encoder's name and the format stored.
pub fn write_still(
    picture: Picture,
    to: Destination<'_>,
    options: &OutputOptions,
    warnings: &mut Warnings,
) -> Result<(String, PixFmt)> {
    bail!("not written yet")
}
