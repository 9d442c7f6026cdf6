//! What happens to a stream between its reader and its writer. Nothing here reads or writes a file.

mod background;
mod blocks;
mod grade;
mod pixels;
mod still;
mod subtitles;
mod texture;

use anyhow::Result;
pub use pixels::PictureInBars;

use crate::backend::{BackendKind, Engine, Fallback, Workload};
use crate::decide::{Action, Decision};
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::pad::frame::Allocator;
use crate::source::{Payload, Source};

/// Changes the items of one stream, and keeps their order.
pub trait Transform: Send {
    /// Starts on `payload`, and gives the earlier ones that have become ready.
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>>;

    /// Gives all that is still on its way.
    fn drain(&mut self, warnings: &mut Warnings) -> Result<Vec<Payload>>;

    /// The back end that runs it, and its device.
    fn backend(&self) -> (BackendKind, Option<String>);

    /// The memory that its frames are best decoded into, if it is not the ordinary kind.
    fn source_memory(&self) -> Option<Allocator> {
        None
    }
}

/// What the transforms of one job share.
#[derive(Clone, Copy)]
pub struct Workshop<'a> {
    /// The picture of `--background`.
    pub background: Option<&'a Picture>,
    pub engine: &'a Engine,
    pub fallback: &'a Fallback,
    /// Hears the reason for a choice of back end.
    pub explain: &'a (dyn Fn(String) + Sync),
    /// Hears what share is done of a stream that is one large item.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl<'a> Workshop<'a> {
    /// The transform that `decision` has for `stream`, if it has one. This starts the back end and builds its kernels.
    pub fn create(
        self,
        source: &Source,
        decision: &'a Decision,
        stream: usize,
    ) -> Result<Option<Box<dyn Transform + 'a>>> {
        let backend = |workload| {
            let (backend, reason) = self.engine.backend(workload, self.fallback)?;
            reason.into_iter().for_each(self.explain);
            anyhow::Ok(if source.is_file { backend } else { backend.live() })
        };
        let mut transform: Box<dyn Transform + 'a> = match decision.action(stream) {
            Action::PadPixels(plan) if let Some(kept) = &plan.blocks => {
                Box::new(blocks::BlockTransform::new(self, plan, kept, source.streams[stream].clone()))
            }
            Action::PadPixels(plan) if plan.is_still => {
                let is_main = stream == decision.main;
                let backend = if is_main {
                    backend(plan.workload)?
                } else {
                    self.engine.backend(plan.workload, self.fallback)?.0
                };
                Box::new(still::StillTransform::new(self, plan, backend, is_main)?)
            }
            Action::PadPixels(plan) => Box::new(pixels::PixelTransform::new(self, plan, backend(plan.workload)?)?),
            Action::PadTexture(plan) => {
                let backend = backend(Workload::Light)?;
                Box::new(texture::TextureTransform::new(self, plan, backend, decision)?)
            }
            _ => return Ok(None),
        };
        let Some(plan) = decision.pixel_plan(stream) else { return Ok(Some(transform)) };
        if let Some(grade) = &plan.grade {
            transform = Box::new(grade::GradeTransform::new(grade, plan.decoded(), transform)?);
        }
        if let Some(script) = source.script.as_ref().filter(|_| stream == decision.main) {
            transform = Box::new(subtitles::SubtitleTransform::new(transform, plan, script, source.start)?);
        }
        Ok(Some(transform))
    }
}
