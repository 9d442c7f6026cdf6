//! The outputs that take nothing from the items: none at all, and a copy of the input's bytes.

use anyhow::{Context, Result};

use super::Writer;
use crate::decide::Decision;
use crate::diagnostics::Warnings;
use crate::io::{Destination, Input, Output};
use crate::source::Item;

pub struct Nothing;

impl Writer for Nothing {
    fn write(&mut self, _: Item, _: &mut Warnings) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Warnings) -> Result<()> {
        Ok(())
    }
}

/// An image or a texture that needs no change.
pub struct Verbatim {
    /// A rehearsal learns nothing from copying.
    input: Option<Input>,
    output: Output,
}

impl Verbatim {
    pub fn create(file: Option<&Input>, decision: &Decision, to: Destination<'_>) -> Result<Verbatim> {
        let input = file.and_then(Input::reopen).context("only a file can be copied whole")?;
        Ok(Verbatim { input: (!decision.is_rehearsal).then_some(input), output: to.open()? })
    }
}

impl Writer for Verbatim {
    fn write(&mut self, _: Item, _: &mut Warnings) -> Result<()> {
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &mut Warnings) -> Result<()> {
        self.input.map_or(Ok(()), |input| input.copy_to(&mut self.output))
    }
}
