//! Dpx.

use anyhow::{Result, bail};

use super::image::{Commission, ImageEncoder};
use super::{InputFormat, Probed};
use crate::diagnostics::Warnings;
use crate::io::Input;

pub struct Dpx;

impl InputFormat for Dpx {
    fn recognizes(&self, _: &[u8], _: &str) -> bool {
        false
    }

    fn probe(&self, _: Input, _: usize, _: &mut Warnings) -> Result<Probed> {
        bail!("not written yet")
    }
}

pub fn encoder(_: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    bail!("not written yet")
}
