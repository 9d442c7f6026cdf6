//! A scene as a chain of plans on one back end.

use std::collections::VecDeque;

use anyhow::{Context, Result};

use super::{Backend, Kind, Stage};
use crate::frame::{Frame, Pool};
use crate::geometry::Geometry;
use crate::layout::Layout;
use crate::plan::{Plan, Sample, Scene};
use crate::request::Fill;
use crate::units::Rect;
use crate::working::{Channel, Signals, Working};

/// Pads the frames of one scene.
pub struct Padder {
    stages: Vec<Box<dyn Stage>>,
    kind: Kind,
}

impl Padder {
    /// `background` is a frame of the canvas's size and layout, which takes the colour's place.
    pub fn new(backend: &Backend, scene: &Scene, background: Option<Frame>) -> Result<Padder> {
        let mut padder = Padder { stages: Vec::new(), kind: backend.kind() };
        let mut scene = scene.clone();
        let unreadable = Sample::of(&scene.layout).is_none() || scene.layout.float;
        let see_through = background.as_ref().filter(|_| scene.layout.alpha);
        if (scene.is_filtered() && (unreadable || scene.linear_light)) || see_through.is_some() {
            let (stage, kind) = ThroughFloats::new(backend, &scene, see_through)?;
            padder.add(Box::new(stage), kind);
            if scene.is_blurred() {
                return Ok(padder);
            }
            // The picture is ready, and its border is a plain copy, with exact values.
            scene.source = scene.geometry.picture.size;
        }
        let (stage, kind) = start(backend, &scene, background)?;
        padder.add(stage, kind);
        Ok(padder)
    }

    fn add(&mut self, stage: Box<dyn Stage>, kind: Kind) {
        self.stages.push(stage);
        self.kind = kind;
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Starts on `frame`, and gives back the earlier frames that have become ready.
    pub fn push(&mut self, frame: Frame) -> Result<Vec<Frame>> {
        self.run(vec![frame], false)
    }

    /// Gives back every frame that is still on its way.
    pub fn drain(&mut self) -> Result<Vec<Frame>> {
        self.run(Vec::new(), true)
    }

    /// Pads one frame and waits for it.
    pub fn pad(&mut self, frame: Frame) -> Result<Frame> {
        self.run(vec![frame], true)?.pop().context("the back end gave no frame back")
    }

    fn run(&mut self, mut frames: Vec<Frame>, drain: bool) -> Result<Vec<Frame>> {
        for stage in &mut self.stages {
            for frame in std::mem::take(&mut frames) {
                stage.push(frame, &mut frames)?;
            }
            if drain {
                stage.drain(&mut frames)?;
            }
        }
        Ok(frames)
    }
}

fn start(backend: &Backend, scene: &Scene, background: Option<Frame>) -> Result<(Box<dyn Stage>, Kind)> {
    let plan = Plan::new(scene, background.is_some())
        .context("this pixel format cannot be filtered; choose another --pix-fmt")?;
    backend.start(plan, background)
}

/// Filters in the working form. It makes the whole canvas if that is blurred, and otherwise the picture alone.
struct ThroughFloats {
    scene: Scene,
    working: Working,
    filter: Box<dyn Stage>,
    inputs: Pool,
    outputs: Pool,
    /// The part of the background that lies behind the picture.
    under: Option<Vec<Channel>>,
    /// Frames on their way that are not scaled, and so are put back to the bit amid their blur.
    originals: VecDeque<Frame>,
}

impl ThroughFloats {
    fn new(backend: &Backend, scene: &Scene, background: Option<&Frame>) -> Result<(ThroughFloats, Kind)> {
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
        let (filter, kind) = start(backend, &floats, None)?;
        let under = background.map(|frame| crop(frame, &scene.layout, picture)).transpose()?;
        let stage = ThroughFloats {
            under: under.map(|frame| working.unpack(&frame, picture.size)),
            inputs: Pool::new(&floats.layout.extents(scene.source), 1),
            outputs: Pool::new(&scene.layout.extents(floats.geometry.canvas), 1),
            scene: scene.clone(),
            working,
            filter,
            originals: VecDeque::new(),
        };
        Ok((stage, kind))
    }

    fn finish(&mut self, filtered: Vec<Frame>, done: &mut Vec<Frame>) -> Result<()> {
        for frame in filtered {
            let mut channels = Working::from_frame(&frame);
            if let Some(under) = &self.under {
                self.working.lay_over(&mut channels, under);
            }
            let mut canvas = self.working.pack(channels, &self.outputs)?;
            if let Some(original) = self.originals.pop_front() {
                for (index, plane) in original.planes().enumerate() {
                    let (left, top) = corner(&self.scene.layout, index, self.scene.geometry.picture);
                    let rows = canvas.plane_mut(index).rows().skip(top).zip(plane.rows());
                    rows.for_each(|(to, from)| to[left..][..from.len()].copy_from_slice(from));
                }
            }
            done.push(Frame::new(canvas));
        }
        Ok(())
    }
}

impl Stage for ThroughFloats {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        let floats = Working::to_frame(&self.working.unpack(&frame, self.scene.source), &self.inputs)?;
        if self.scene.is_blurred() && !self.scene.is_scaled() {
            self.originals.push_back(frame);
        }
        let mut filtered = Vec::new();
        self.filter.push(floats, &mut filtered)?;
        self.finish(filtered, done)
    }

    fn drain(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        let mut filtered = Vec::new();
        self.filter.drain(&mut filtered)?;
        self.finish(filtered, done)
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
