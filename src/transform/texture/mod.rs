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
use crate::pad::units::{Rect, Size};
use crate::source::Payload;
use crate::texture::Level;

pub struct TextureTransform<'a> {
    chain: Chain<'a>,
    kind: BackendKind,
    progress: &'a (dyn Fn(f64) + Sync),
    is_rehearsal: bool,
    has_begun: bool,
}

impl<'a> TextureTransform<'a> {
    pub fn new(workshop: Workshop<'a>, plan: &'a TexturePlan, backend: Backend, decision: &Decision) -> Result<Self> {
        let chain = Chain::new(&plan.request, workshop.background, backend, plan)?;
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
        let levels = match plan.crop {
            Some(crop) => cropped(&levels, crop, plan)?,
            None => levels,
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

/// `crop` of each level in which that starts on a whole texel. The rest are made anew.
fn cropped(levels: &[Level], crop: Rect, plan: &TexturePlan) -> Result<Vec<Level>> {
    let format = &plan.source.format;
    let (block, bytes) = (format.texel.block, format.texel.bytes);
    let has_crop = |(number, level): &(usize, &Level)| {
        let size = plan.source.level_size(*number);
        crop.starts_on(Size::new(block.width << number, block.height << number))
            && Size::new((crop.x >> number) + size.width, (crop.y >> number) + size.height).fits_in(level.size)
    };
    let part = |(number, level): (usize, &Level)| {
        let (left, top) = ((crop.x >> number) / block.width * bytes, (crop.y >> number) / block.height);
        Level::build(format, plan.source.level_size(number), level.slices, |slice, row, texels| {
            texels.copy_from_slice(&level.row(slice, top + row)[left..][..texels.len()]);
            Ok(())
        })
    };
    levels.iter().enumerate().take_while(has_crop).map(part).collect()
}
