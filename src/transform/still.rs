//! Pads the one picture of a stream. A file may have thousands of pages, so each holds its memory only while it is padded.

use anyhow::Result;

use super::pixels::PixelTransform;
use super::{Transform, Workshop};
use crate::backend::{Backend, BackendKind};
use crate::decide::PixelPlan;
use crate::diagnostics::Warnings;
use crate::source::Payload;

pub struct StillTransform<'a> {
    workshop: Workshop<'a>,
    plan: &'a PixelPlan,
    backend: Backend,
    ready: Option<PixelTransform<'a>>,
}

impl<'a> StillTransform<'a> {
    /// The main picture's starts at once, so that a back end's refusal comes before any output.
    pub fn new(workshop: Workshop<'a>, plan: &'a PixelPlan, backend: Backend, is_main: bool) -> Result<Self> {
        let ready = is_main.then(|| PixelTransform::new(workshop, plan, backend.clone())).transpose()?;
        Ok(StillTransform { workshop, plan, backend, ready })
    }
}

impl Transform for StillTransform<'_> {
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let start = || PixelTransform::new(self.workshop, self.plan, self.backend.clone());
        let mut transform = self.ready.take().map_or_else(start, Ok)?;
        let mut done = transform.push(payload, warnings)?;
        done.extend(transform.drain(warnings)?);
        Ok(done)
    }

    fn drain(&mut self, _: &mut Warnings) -> Result<Vec<Payload>> {
        Ok(Vec::new())
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        self.ready.as_ref().map_or((self.backend.kind(), self.backend.device_name()), Transform::backend)
    }
}
