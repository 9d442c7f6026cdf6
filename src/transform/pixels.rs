//! Pads the frames of one video stream, and places them again whenever their size or format changes.

use std::collections::VecDeque;
use std::fmt;

use anyhow::{Context, Error, Result};

use super::{Transform, Workshop, background};
use crate::backend::{Backend, BackendKind, Padder};
use crate::decide::{PixelPlan, subject};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{AvFrame, Picture};
use crate::pad::avutil::PixFmt;
use crate::pad::frame::{Allocator, Frame};
use crate::pad::geometry::{Geometry, crop};
use crate::pad::layout::{Layout, Model};
use crate::pad::plan::Scene;
use crate::pad::units::{Orientation, Rect};
use crate::pixels::{Adapter, BarWatch, FrameFormat, color_texels};
use crate::source::{Payload, VideoFrame};

/// One stream between its decoder and its encoder.
pub struct PixelTransform<'a> {
    plan: &'a PixelPlan,
    backend: Backend,
    background: Option<Frame>,
    /// How the frames that are coming now are padded.
    input: FrameFormat,
    scene: Scene,
    /// The part of them that is padded.
    crop: Rect,
    watch: Option<BarWatch>,
    adapter: Adapter,
    padder: Padder,
    /// The properties of the frames that are in the padder.
    waiting: VecDeque<AvFrame>,
}

/// The cause of a stop at a frame that has picture where the samples had bars.
#[derive(Debug)]
pub struct PictureInBars;

impl fmt::Display for PictureInBars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a frame has picture in the bars")
    }
}

impl std::error::Error for PictureInBars {}

/// The part of the reader's first frames that is padded. One that the decoder shrinks is never cropped.
fn first_crop(plan: &PixelPlan) -> Rect {
    if plan.is_cropped() { plan.crop } else { Rect::whole(plan.input.size) }
}

fn scene(plan: &PixelPlan, input: &FrameFormat, crop: Rect, geometry: Geometry) -> Result<Scene> {
    let layout = Layout::of(plan.work).with_context(|| format!("{} cannot be padded; give --pix-fmt", plan.work))?;
    let space = plan.work_tags.resolve(&layout, geometry.canvas);
    let texels = match &plan.codes {
        Some(codes) => layout.texels(codes),
        None => color_texels(&layout, space, plan.request.color(), plan.profile.as_deref()),
    };
    let scene = Scene::new(&plan.request, layout, space, plan.thinned.unwrap_or(crop.size), geometry);
    let share = |whole: usize| whole as f64 / whole.next_multiple_of(plan.shrink.factor) as f64;
    let filled = (share(plan.subject.size.width), share(plan.subject.size.height));
    Ok(Scene { interlaced: input.top_field_first.is_some(), filled, texels, ..scene })
}

/// The format in which indices are moved about, if the plan pads those and not their colours.
fn index_format(plan: &PixelPlan) -> Option<PixFmt> {
    Layout::of(plan.work).is_some_and(|layout| layout.model == Model::Palette).then(|| PixFmt::known("gray"))
}

fn adapter(plan: &PixelPlan, input: &FrameFormat, crop: Rect) -> Result<Adapter> {
    let (matte, profile) = (plan.request.color(), plan.profile.clone());
    let adapter = match index_format(plan) {
        Some(pix_fmt) => Adapter::new(&FrameFormat { pix_fmt, ..*input }, pix_fmt, input.tags, matte, None),
        None => Adapter::new(input, plan.work, plan.work_tags, matte, profile),
    };
    Ok(adapter?.cropping(crop))
}

impl Transform for PixelTransform<'_> {
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let Payload::Decoded(input, VideoFrame { mut picture, mut properties }) = payload else {
            return Ok(Vec::new());
        };
        let mut done = Vec::new();
        if input != self.input {
            done = self.drain(warnings)?;
            self.follow(input, warnings)?;
        }
        input.restate(&mut properties, self.crop, self.scene.geometry.picture, self.scene.geometry.canvas)?;
        self.waiting.push_back(properties);
        if let Some(format) = index_format(self.plan) {
            picture = Picture { format, palette: None, ..picture };
        }
        let upright = self.adapter.turn(picture)?;
        self.watch_bars(&upright, warnings)?;
        let mut frame = self.adapter.convert(upright, warnings)?.frame;
        if self.scene.source != self.crop.size {
            frame = thin(&frame, &self.scene)?;
        }
        let padded = self.padder.push(frame)?;
        done.extend(self.pair(padded));
        Ok(done)
    }

    fn drain(&mut self, _: &mut Warnings) -> Result<Vec<Payload>> {
        self.padder.drain().map(|frames| self.pair(frames))
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        (self.padder.kind(), self.backend.device_name())
    }

    fn source_memory(&self) -> Option<Allocator> {
        let is_padded_as_decoded =
            self.input.pix_fmt == self.plan.work && self.input.orientation == Orientation::UPRIGHT;
        (is_padded_as_decoded && self.padder.kind() != BackendKind::Cpu).then(|| self.backend.source_memory())?
    }
}

impl<'a> PixelTransform<'a> {
    pub fn new(workshop: Workshop<'a>, plan: &'a PixelPlan, backend: Backend) -> Result<PixelTransform<'a>> {
        let crop = first_crop(plan);
        let scene = scene(plan, &plan.input, crop, plan.geometry)?;
        let background = workshop.background.filter(|_| plan.request.background.is_some());
        let background =
            background.map(|picture| background::render(picture, &scene, plan.profile.as_deref())).transpose()?;
        Ok(PixelTransform {
            crop,
            watch: plan.watch.map(|watch| BarWatch::new(&plan.request, watch.bars)),
            adapter: adapter(plan, &plan.input, crop)?,
            padder: Padder::new(&backend, &scene, background.clone())?,
            plan,
            backend,
            background,
            input: plan.input,
            scene,
            waiting: VecDeque::new(),
        })
    }

    fn watch_bars(&mut self, upright: &Picture, warnings: &mut Warnings) -> Result<()> {
        let Some(watch) = self.watch.as_mut().filter(|_| upright.size == self.plan.whole) else { return Ok(()) };
        if !watch.finds_picture(upright)? {
            return Ok(());
        }
        if self.plan.watch.is_some_and(|watch| watch.can_start_again) {
            return Err(Error::new(PictureInBars).context("--trim has taken too much"));
        }
        self.watch = None;
        let text = "a frame has picture in the bars, which --trim's samples missed, and it is cut off; write to a file, \
                    where the job can start again";
        warnings.add(WarningCode::PictureTrimmed, text);
        Ok(())
    }

    fn pair(&mut self, frames: Vec<Frame>) -> Vec<Payload> {
        let PixelPlan { work, work_tags, geometry, encoding, .. } = self.plan;
        let palette = encoding.palette.as_ref().filter(|_| index_format(self.plan).is_some());
        let properties = self.waiting.drain(..frames.len());
        let padded = |(frame, properties)| {
            let picture =
                Picture { frame, format: *work, size: geometry.canvas, tags: *work_tags, palette: palette.cloned() };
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
        let mut now = subject(&input, plan.subject.offset_grid, plan.subject.size_grid);
        let mut geometry = plan.geometry;
        self.crop = first_crop(plan);
        if input.size != plan.whole {
            // Nobody has looked for bars in frames of this size, so they keep any that they have.
            self.crop = crop::resolve(&plan.request, &now, None, &mut Warnings::default())?;
        }
        now.size = self.crop.size;
        if input.size != plan.whole || now.sar != plan.subject.sar {
            geometry = plan.geometry.place_again(&plan.request, &now)?;
            let fate = match geometry.picture.size {
                size if size == now.size => "placed again".to_owned(),
                size => format!("scaled in proportion to {size}"),
            };
            let (size, canvas) = (input.size, geometry.canvas);
            let text = format!(
                "the picture changes size midway to {size}; the canvas stays {canvas}, and those frames are {fate}"
            );
            warnings.add(WarningCode::SizeChanges, text);
        }
        self.scene = scene(plan, &input, self.crop, geometry)?;
        self.adapter = adapter(plan, &input, self.crop)?;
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
