//! A scene as a chain of plans on one back end.

use anyhow::{Context, Result};

use super::floats::ThroughFloats;
use super::opacity::ByOpacity;
use super::{Backend, BackendKind, Stage};
use crate::pad::frame::Frame;
use crate::pad::plan::{Sample, Scene};

/// Pads the frames of one scene.
pub struct Padder {
    stages: Vec<Box<dyn Stage>>,
    kind: BackendKind,
}

impl Padder {
    /// `background` is a frame of the canvas's size and layout, which takes the colour's place.
    pub fn new(backend: &Backend, scene: &Scene, background: Option<Frame>) -> Result<Padder> {
        match ByOpacity::new(backend, scene, background.as_ref())? {
            Some((stage, kind)) => Ok(Padder { stages: vec![Box::new(stage)], kind }),
            None => Padder::for_any_frame(backend, scene, background),
        }
    }

    /// A chain that takes no short cut for opaque frames.
    pub(super) fn for_any_frame(backend: &Backend, scene: &Scene, background: Option<Frame>) -> Result<Padder> {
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
        let (stage, kind) = backend.start(&scene, background)?;
        padder.add(stage, kind);
        Ok(padder)
    }

    fn add(&mut self, stage: Box<dyn Stage>, kind: BackendKind) {
        self.stages.push(stage);
        self.kind = kind;
    }

    pub fn kind(&self) -> BackendKind {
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
