//! Pads the frames of one video stream, and places them again whenever their size or format changes.

use std::collections::VecDeque;

use anyhow::{Context, Result};

use super::{Transform, Workshop, background};
use crate::backend::{Backend, BackendKind, Padder};
use crate::decide::{PixelPlan, subject};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{AvFrame, Picture};
use crate::pad::frame::Frame;
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::Request;
use crate::pixels::{Adapter, FrameFormat};
use crate::source::{Payload, VideoFrame};

/// One stream between its decoder and its encoder.
pub struct PixelTransform<'a> {
    plan: &'a PixelPlan,
    request: &'a Request,
    backend: Backend,
    background: Option<Frame>,
    /// How the frames that are coming now are padded.
    input: FrameFormat,
    scene: Scene,
    adapter: Adapter,
    padder: Padder,
    /// The properties of the frames that are in the padder.
    waiting: VecDeque<AvFrame>,
}

fn scene(plan: &PixelPlan, request: &Request, input: &FrameFormat, geometry: Geometry) -> Result<Scene> {
    let layout = Layout::of(plan.work).with_context(|| format!("{} cannot be padded; give --pix-fmt", plan.work))?;
    let space = plan.work_tags.resolve(&layout, geometry.canvas);
    let scene = Scene::new(request, layout, space, plan.thinned.unwrap_or(input.size), geometry);
    Ok(Scene { interlaced: input.top_field_first.is_some(), ..scene })
}

impl Transform for PixelTransform<'_> {
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let Payload::Decoded(input, VideoFrame { picture, mut properties }) = payload else { return Ok(Vec::new()) };
        let mut done = Vec::new();
        if input != self.input {
            done = self.drain()?;
            self.follow(input, warnings)?;
        }
        input.restate(&mut properties, self.scene.geometry.picture, self.scene.geometry.canvas)?;
        self.waiting.push_back(properties);
        let mut frame = self.adapter.run(picture, warnings)?.frame;
        if self.scene.source != input.size {
            frame = thin(&frame, &self.scene)?;
        }
        let padded = self.padder.push(frame)?;
        done.extend(self.pair(padded));
        Ok(done)
    }

    fn drain(&mut self) -> Result<Vec<Payload>> {
        self.padder.drain().map(|frames| self.pair(frames))
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        (self.padder.kind(), self.backend.device_name())
    }
}

impl<'a> PixelTransform<'a> {
    pub fn new(workshop: Workshop<'a>, plan: &'a PixelPlan, backend: Backend) -> Result<PixelTransform<'a>> {
        let request = workshop.request;
        let scene = scene(plan, request, &plan.input, plan.geometry)?;
        let background = workshop.background.map(|picture| background::render(picture, &scene)).transpose()?;
        Ok(PixelTransform {
            adapter: Adapter::new(&plan.input, plan.work, plan.work_tags, request.color())?,
            padder: Padder::new(&backend, &scene, background.clone())?,
            plan,
            request,
            backend,
            background,
            input: plan.input,
            scene,
            waiting: VecDeque::new(),
        })
    }

    fn pair(&mut self, frames: Vec<Frame>) -> Vec<Payload> {
        let PixelPlan { work, work_tags, geometry, .. } = self.plan;
        let properties = self.waiting.drain(..frames.len());
        let padded = |(frame, properties)| {
            let picture = Picture { frame, format: *work, size: geometry.canvas, tags: *work_tags, palette: None };
            Payload::Padded(VideoFrame { picture, properties })
        };
        frames.into_iter().zip(properties).map(padded).collect()
    }

    /// Sets up again for frames of the format `input`.
    fn follow(&mut self, input: FrameFormat, warnings: &mut Warnings) -> Result<()> {
        let plan = self.plan;
        if input.pix_fmt != self.input.pix_fmt && input.pix_fmt != plan.input.pix_fmt {
            let (new, work) = (input.pix_fmt, plan.work);
            let text = format!("the pixel format changes midway to {new}; those frames are converted to {work}");
            warnings.add(WarningCode::FormatChanges, text);
        }
        if !input.tags.shows_like(&plan.input.tags) {
            warnings.add(
                WarningCode::ColorChanges,
                "the transfer curve or the primaries change midway, and the output keeps the first frame's tags, so \
                 players will show the later frames in the wrong colours; split the input there, and pad each part",
            );
        }
        let now = subject(&input, plan.subject.offset_grid, plan.subject.size_grid);
        let mut geometry = plan.geometry;
        if (now.size, now.sar) != (plan.subject.size, plan.subject.sar) {
            geometry = plan.geometry.place_again(self.request, &now)?;
            let fate = match geometry.picture.size {
                size if size == input.size => "placed again".to_owned(),
                size => format!("scaled in proportion to {size}"),
            };
            let (size, canvas) = (input.size, geometry.canvas);
            let text = format!(
                "the picture changes size midway to {size}; the canvas stays {canvas}, and those frames are {fate}"
            );
            warnings.add(WarningCode::SizeChanges, text);
        }
        self.scene = scene(plan, self.request, &input, geometry)?;
        self.adapter = Adapter::new(&input, plan.work, plan.work_tags, self.request.color())?;
        self.padder = Padder::new(&self.backend, &self.scene, self.background.clone())?;
        self.input = input;
        Ok(())
    }
}

/// Texels from all over `frame`, as many as the scene's source has.
fn thin(frame: &Frame, scene: &Scene) -> Result<Frame> {
    let extents = scene.layout.extents(scene.source);
    Frame::build(&extents, 1, |index, y, row| {
        let plane = frame.plane(index);
        let bytes = scene.layout.planes[index].bytes;
        let from = plane.row(y * plane.extent.rows / extents[index].rows);
        let (had, has) = (from.len() / bytes, row.len() / bytes);
        for (x, texel) in row.chunks_exact_mut(bytes).enumerate() {
            texel.copy_from_slice(&from[x * had / has * bytes..][..bytes]);
        }
    })
}
