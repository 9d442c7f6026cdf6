//! The image behind the picture.

use std::path::Path;

use anyhow::{Result, bail};

use crate::avutil::PixFmt;
use crate::error::Warnings;
use crate::frame::Frame;
use crate::plan::Scene;

/// The still at `path`, scaled to cover the scene's canvas, in `format`, which has the scene's layout.
pub fn render(path: &Path, scene: &Scene, format: PixFmt, warnings: &mut Warnings) -> Result<Frame> {
    bail!("not written yet")
}
