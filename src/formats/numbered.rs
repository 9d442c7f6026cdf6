//! A file for each frame.

use anyhow::Result;
use rayon::prelude::*;

use super::still::Structure;
use super::{Basis, Writer, create};
use crate::decide::Decision;
use crate::diagnostics::Warnings;
use crate::io::{Destination, Series};
use crate::source::{Item, Source};

/// The most frames that are encoded side by side.
const MOST_AT_ONCE: usize = 8;

pub struct NumberedWriter<'a> {
    source: Source,
    structure: Option<Structure>,
    decision: &'a Decision,
    /// A dry run has none.
    series: Option<&'a dyn Series>,
    /// The items of each file that is still to be written: a frame, and any further pictures of a still.
    waiting: Vec<Vec<Item>>,
    written: u64,
}

impl<'a> NumberedWriter<'a> {
    pub fn new(basis: Basis<'_>, decision: &'a Decision, series: Option<&'a dyn Series>) -> NumberedWriter<'a> {
        let (source, structure) = (basis.source.clone(), basis.structure.cloned());
        NumberedWriter { source, structure, decision, series, waiting: Vec::new(), written: 0 }
    }

    fn flush(&mut self, warnings: &mut Warnings) -> Result<()> {
        let files = std::mem::take(&mut self.waiting);
        let basis = Basis { source: &self.source, file: None, structure: self.structure.as_ref() };
        let (decision, series, before) = (self.decision, self.series, self.written);
        self.written += files.len() as u64;
        let write = |(index, mut items): (usize, Vec<Item>)| {
            let mut heard = Warnings::default();
            let mut fill = |to: Destination<'_>| {
                let mut writer = create(basis, decision, to)?;
                items.drain(..).try_for_each(|item| writer.write(item, &mut heard))?;
                writer.finish(&mut heard)
            };
            match series {
                Some(series) => series.write(before + index as u64 + 1, &mut fill)?,
                None => fill(Destination::Scratch { is_file: true })?,
            }
            Ok(heard)
        };
        let heard: Vec<_> = files.into_par_iter().enumerate().map(write).collect::<Result<_>>()?;
        heard.into_iter().for_each(|heard| warnings.merge(heard));
        Ok(())
    }
}

impl Writer for NumberedWriter<'_> {
    fn write(&mut self, item: Item, warnings: &mut Warnings) -> Result<()> {
        if item.stream == self.decision.main {
            if self.waiting.len() >= rayon::current_num_threads().min(MOST_AT_ONCE) {
                self.flush(warnings)?;
            }
            self.waiting.push(Vec::new());
        }
        if let Some(file) = self.waiting.last_mut().filter(|_| self.decision.action(item.stream).is_kept()) {
            file.push(item);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, warnings: &mut Warnings) -> Result<()> {
        self.flush(warnings)
    }
}
