//! Unsupported.

use anyhow::{Result, bail};

use super::{InputFormat, Probed};
use crate::diagnostics::Warnings;
use crate::io::Input;

pub struct Unsupported;

impl InputFormat for Unsupported {
    fn recognizes(&self, _: &[u8], _: &str) -> bool {
        false
    }

    fn probe(&self, _: Input, _: usize, _: &mut Warnings) -> Result<Probed> {
        bail!("not written yet")
    }
}
