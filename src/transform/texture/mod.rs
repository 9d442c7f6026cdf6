//! Pads a texture, or an image that becomes one.

mod chain;
mod import;
mod mend;
mod mipmap;
mod redraw;
#[cfg(test)]
mod tests;

use anyhow::Result;
use chain::Chain;

use super::{Transform, Workshop};
use crate::backend::{Backend, BackendKind};
use crate::decide::{Decision, TexturePlan};
use crate::diagnostics::{Warnings, coded};
use crate::source::Payload;

pub struct TextureTransform<'a> {
    chain: Chain<'a>,
    kind: BackendKind,
    progress: &'a (dyn Fn(f64) + Sync),
    is_rehearsal: bool,
    has_begun: bool,
}

impl<'a> TextureTransform<'a> {
    pub fn new(workshop: Workshop<'a>, plan: &'a TexturePlan, backend: Backend, decision: &Decision) -> Result<Self> {
        let chain = Chain::new(workshop.request, workshop.background, backend, plan)?;
        let Workshop { progress, .. } = workshop;
        Ok(TextureTransform {
            kind: chain.kind()?,
            chain,
            progress,
            is_rehearsal: decision.is_rehearsal,
            has_begun: false,
        })
    }
}

impl Transform for TextureTransform<'_> {
    fn push(&mut self, payload: Payload, _: &mut Warnings) -> Result<Vec<Payload>> {
        if std::mem::replace(&mut self.has_begun, true) {
            return Err(coded!(
                SeveralFrames,
                "a texture takes one picture, and this input has more; add --frames 1 to take the first"
            ));
        }
        let plan = self.chain.plan;
        let levels = match (payload, plan.import) {
            // What a texture loses is known from its header.
            _ if self.is_rehearsal => return Ok(Vec::new()),
            (Payload::Levels(levels), _) => levels,
            (Payload::Decoded(input, frame), Some(format)) => {
                vec![import::level(&input, frame.picture, format, plan)?]
            }
            _ => return Ok(Vec::new()),
        };
        Ok(vec![Payload::Levels(self.chain.run(levels, self.progress)?)])
    }

    fn drain(&mut self, _: &mut Warnings) -> Result<Vec<Payload>> {
        Ok(Vec::new())
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        (self.kind, self.chain.backend.device_name())
    }
}
