//! Tasks that read or write a DDS texture.

use anyhow::{Result, bail};

use super::{Outcome, Task};
use crate::error::Warnings;

/// Whether the task's input or output is a texture.
pub fn is_involved(task: &Task<'_>) -> bool {
    false
}

pub fn run(task: &Task<'_>, warnings: &mut Warnings) -> Result<Outcome> {
    bail!("not written yet")
}
