//! Filters a format that back ends cannot read, by way of the working form.

use anyhow::{Context, Result};

use super::{Backend, BackendKind, Stage};
use crate::pad::frame::{Frame, Pool};
use crate::pad::geometry::Geometry;
use crate::pad::plan::{Plan, Scene};
use crate::pad::request::Fill;
use crate::pad::working::{Banded, Channel, Runner, Signals, Working, corner, crop};

/// A source or canvas of more pixels than this is never whole in floats. It leaves room above 1080p and 2K.
const MOST_WHOLE_PIXELS: usize = 2_500_000;
/// The pixels in a band.
const BAND_PIXELS: usize = 1 << 19;
/// Neighbouring bands read some of the same rows, so very thin ones would repeat most of their work.
const FEWEST_BAND_ROWS: usize = 16;

/// Filters in the working form. It makes the whole canvas if that is blurred, and otherwise the picture alone.
///
/// Floats are up to eight times a frame's size, so it keeps none in flight, and takes a large frame in bands.
pub struct ThroughFloats {
    scene: Scene,
    working: Working,
    method: Coverage,
    outputs: Pool,
}

enum Coverage {
    Whole {
        filter: Runner,
        inputs: Pool,
        /// The part of the background that lies behind the picture.
        under: Option<Vec<Channel>>,
    },
    Banded(Box<Banded>),
}

impl ThroughFloats {
    pub fn new(backend: &Backend, scene: &Scene, background: Option<&Frame>) -> Result<(ThroughFloats, BackendKind)> {
        ThroughFloats::with_bands(backend, scene, background, band_rows(scene))
    }

    /// Works in bands of about `band_rows` rows, or on whole frames if that is `None`.
    pub(super) fn with_bands(
        backend: &Backend,
        scene: &Scene,
        background: Option<&Frame>,
        band_rows: Option<usize>,
    ) -> Result<(ThroughFloats, BackendKind)> {
        let signals = Signals { layout: scene.layout.clone(), space: scene.space, interlaced: scene.interlaced };
        let working = Working::new(signals, scene.linear_light && scene.is_filtered());
        let picture = scene.geometry.picture;
        let shades = scene.shades.iter().enumerate();
        let floats = Scene {
            shades: shades
                .map(|(index, shade)| shade.of_signals(scene.space.quantizer(&scene.layout, index)))
                .collect(),
            layout: working.layout().clone(),
            texels: working.layout().texels(&[]),
            geometry: if scene.is_blurred() { scene.geometry } else { Geometry::whole(picture.size) },
            fill: if scene.is_blurred() { Fill::Blur } else { Fill::COLOR },
            ..scene.clone()
        };
        let plan = Plan::new(&floats, false).context("back ends can filter floats")?;
        let under = background.map(|frame| crop(frame, &scene.layout, picture));
        let mut kind = backend.kind();
        let mut start = |plan: Plan| runner(backend, plan, &mut kind);
        let method = match band_rows {
            Some(rows) => Coverage::Banded(Box::new(Banded::new(&working, &floats, plan, under, rows, &mut start)?)),
            None => Coverage::Whole {
                filter: start(plan)?,
                inputs: Pool::new(&floats.layout.extents(scene.source), 1),
                under: under.map(|frame| working.unpack(&frame, picture.size)),
            },
        };
        let outputs = Pool::new(&scene.layout.extents(floats.geometry.canvas), 1);
        Ok((ThroughFloats { scene: scene.clone(), working, method, outputs }, kind))
    }
}

impl Stage for ThroughFloats {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        let mut canvas = match &mut self.method {
            Coverage::Whole { filter, inputs, under } => {
                let floats = self.working.unpack_to_frame(&frame, self.scene.source, inputs)?;
                let mut channels = Working::from_frame(&filter(floats)?);
                if let Some(under) = under {
                    self.working.lay_over(&mut channels, under);
                }
                self.working.pack(channels, &self.outputs)?
            }
            Coverage::Banded(banded) => {
                let mut canvas = self.outputs.take()?;
                banded.draw(&self.working, &frame, &mut canvas)?;
                canvas
            }
        };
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

/// The rows in a band, if the scene is large enough to need bands.
fn band_rows(scene: &Scene) -> Option<usize> {
    let drawn = if scene.is_blurred() { scene.geometry.canvas } else { scene.geometry.picture.size };
    if [scene.source, drawn].iter().all(|size| size.width * size.height <= MOST_WHOLE_PIXELS) {
        return None;
    }
    Some((BAND_PIXELS / scene.source.width.max(drawn.width)).max(FEWEST_BAND_ROWS))
}

/// Sets `backend` up to run `plan` on one frame at a time, and notes in `kind` if it has to be another kind.
fn runner(backend: &Backend, plan: Plan, kind: &mut BackendKind) -> Result<Runner> {
    let (mut stage, found) = backend.start_plan(plan, None)?;
    if found != backend.kind() {
        *kind = found;
    }
    Ok(Box::new(move |frame| {
        let mut done = Vec::new();
        stage.push(frame, &mut done)?;
        stage.drain(&mut done)?;
        done.pop().context("the back end gave no frame back")
    }))
}
