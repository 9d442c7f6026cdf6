//! Most frames that have alpha are opaque throughout. Those need no premultiplying, and so no floats.

use anyhow::Result;

use super::{Backend, BackendKind, Padder, Stage};
use crate::pad::frame::Frame;
use crate::pad::layout::Layout;
use crate::pad::plan::{Sample, Scene};
use crate::pad::simd::vectorized;

/// Sends each frame down one of two chains.
pub struct ByOpacity {
    opaque: Padder,
    /// Started by the first frame that needs it.
    translucent: Option<Padder>,
    backend: Backend,
    scene: Scene,
    background: Option<Frame>,
    /// The plane that has alpha, and a row of it in which only alpha's bits are set.
    plane: usize,
    mask: Vec<u8>,
}

impl ByOpacity {
    /// `None` unless alpha is all that would send this scene through floats.
    pub fn new(
        backend: &Backend,
        scene: &Scene,
        background: Option<&Frame>,
    ) -> Result<Option<(ByOpacity, BackendKind)>> {
        let (layout, solid) = (&scene.layout, Layout { alpha: false, ..scene.layout.clone() });
        let readable = !layout.float && Sample::of(&solid).is_some();
        let mixes = if scene.is_filtered() { !scene.linear_light } else { background.is_some() };
        let Some(alpha) = layout.components.last().filter(|_| layout.alpha && readable && mixes) else {
            return Ok(None);
        };
        let mut codes = vec![0.0; layout.components.len() - 1];
        codes.push(layout.white(alpha));
        // Weights sum to exactly one, so alpha that is filtered like a colour stays at its peak.
        let opaque = Padder::for_any_frame(backend, &Scene { layout: solid, ..scene.clone() }, background.cloned())?;
        let kind = opaque.kind();
        let stage = ByOpacity {
            opaque,
            translucent: None,
            backend: backend.clone(),
            scene: scene.clone(),
            background: background.cloned(),
            plane: alpha.plane,
            mask: layout.texels(&codes)[alpha.plane].repeat(scene.source.width),
        };
        Ok(Some((stage, kind)))
    }

    fn is_opaque(&self, frame: &Frame) -> bool {
        let plane = frame.plane(self.plane);
        (0..plane.extent.rows * self.scene.depth).all(|y| {
            vectorized(
                #[inline(always)]
                || plane.row(y).iter().zip(&self.mask).fold(0, |missing, (byte, mask)| missing | (mask & !byte)) == 0,
            )
        })
    }
}

impl Stage for ByOpacity {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        // Draining the other chain first keeps the frames in order.
        if self.is_opaque(&frame) {
            done.extend(self.translucent.as_mut().map_or(Ok(Vec::new()), Padder::drain)?);
            done.extend(self.opaque.push(frame)?);
            return Ok(());
        }
        done.extend(self.opaque.drain()?);
        let translucent = match &mut self.translucent {
            Some(padder) => padder,
            none => none.insert(Padder::for_any_frame(&self.backend, &self.scene, self.background.clone())?),
        };
        done.extend(translucent.push(frame)?);
        Ok(())
    }

    fn drain(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        for padder in self.translucent.iter_mut().chain([&mut self.opaque]) {
            done.extend(padder.drain()?);
        }
        Ok(())
    }
}
