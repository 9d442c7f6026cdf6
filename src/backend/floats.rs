//! Filters a format that back ends cannot read, by way of the working form.

use anyhow::{Context, Result};

use super::{Backend, BackendKind, Stage};
use crate::pad::frame::{Frame, Pool};
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::Fill;
use crate::pad::units::Rect;
use crate::pad::working::{Channel, Signals, Working};

/// Filters in the working form. It makes the whole canvas if that is blurred, and otherwise the picture alone.
///
/// Floats are up to four times a frame's size, so it keeps none in flight.
pub struct ThroughFloats {
    scene: Scene,
    working: Working,
    filter: Box<dyn Stage>,
    inputs: Pool,
    outputs: Pool,
    /// The part of the background that lies behind the picture.
    under: Option<Vec<Channel>>,
}

impl ThroughFloats {
    pub fn new(backend: &Backend, scene: &Scene, background: Option<&Frame>) -> Result<(ThroughFloats, BackendKind)> {
        let signals = Signals { layout: scene.layout.clone(), space: scene.space, interlaced: scene.interlaced };
        let working = Working::new(signals, scene.linear_light && scene.is_filtered());
        let picture = scene.geometry.picture;
        let floats = Scene {
            layout: working.layout().clone(),
            texels: working.layout().texels(&[]),
            geometry: if scene.is_blurred() { scene.geometry } else { Geometry::whole(picture.size) },
            fill: if scene.is_blurred() { Fill::Blur } else { Fill::COLOR },
            ..scene.clone()
        };
        let (filter, kind) = backend.start(&floats, None)?;
        let under = background.map(|frame| crop(frame, &scene.layout, picture)).transpose()?;
        let stage = ThroughFloats {
            under: under.map(|frame| working.unpack(&frame, picture.size)),
            inputs: Pool::new(&floats.layout.extents(scene.source), 1),
            outputs: Pool::new(&scene.layout.extents(floats.geometry.canvas), 1),
            scene: scene.clone(),
            working,
            filter,
        };
        Ok((stage, kind))
    }
}

impl Stage for ThroughFloats {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        let mut filtered = Vec::new();
        self.filter.push(self.working.unpack_to_frame(&frame, self.scene.source, &self.inputs)?, &mut filtered)?;
        self.filter.drain(&mut filtered)?;
        let mut channels = Working::from_frame(&filtered.pop().context("the back end gave no frame back")?);
        if let Some(under) = &self.under {
            self.working.lay_over(&mut channels, under);
        }
        let mut canvas = self.working.pack(channels, &self.outputs)?;
        // A picture that is not scaled is put back to the bit amid its blur.
        if self.scene.is_blurred() && !self.scene.is_scaled() {
            for (index, plane) in frame.planes().enumerate() {
                let (left, top) = corner(&self.scene.layout, index, self.scene.geometry.picture);
                let rows = canvas.plane_mut(index).rows().skip(top).zip(plane.rows());
                rows.for_each(|(to, from)| to[left..][..from.len()].copy_from_slice(from));
            }
        }
        done.push(Frame::new(canvas));
        Ok(())
    }
}

/// The byte and the row of `plane` at which `rect` starts.
fn corner(layout: &Layout, plane: usize, rect: Rect) -> (usize, usize) {
    let texel = layout.planes[plane];
    (rect.x / texel.block.width * texel.bytes, rect.y / texel.block.height)
}

fn crop(frame: &Frame, layout: &Layout, rect: Rect) -> Result<Frame> {
    Frame::build(&layout.extents(rect.size), 1, |plane, y, row| {
        let (left, top) = corner(layout, plane, rect);
        row.copy_from_slice(&frame.plane(plane).row(top + y)[left..][..row.len()]);
    })
}
