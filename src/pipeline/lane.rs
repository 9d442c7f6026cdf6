//! Pads the frames of one video stream, and places them again whenever their size or format changes.

use std::collections::VecDeque;

use anyhow::{Context, Result};

use super::track::{Track, subject};
use super::{Task, background};
use crate::backend::{Backend, BackendKind, Padder};
use crate::error::Warnings;
use crate::media::{Adapter, AvFrame, FrameFormat, Padded, Picture};
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::Request;
use crate::pad::units::Rect;

/// One stream between its decoder and its encoder.
pub struct Lane<'a> {
    track: &'a Track<'a>,
    request: &'a Request,
    backend: Backend,
    tags: ColorTags,
    background: Option<Frame>,
    /// How the frames that are coming now are padded.
    look: FrameFormat,
    picture: Rect,
    adapter: Adapter,
    padder: Padder,
    /// The properties of the frames that are in the padder.
    waiting: VecDeque<AvFrame>,
}

fn scene(track: &Track<'_>, request: &Request, look: &FrameFormat, geometry: Geometry) -> Result<Scene> {
    let layout = Layout::of(track.target.work)
        .with_context(|| format!("{} cannot be padded; give --pix-fmt", track.target.work))?;
    let space = track.work_tags().resolve(&layout, geometry.canvas);
    Ok(Scene { interlaced: look.top_field_first.is_some(), ..Scene::new(request, layout, space, look.size, geometry) })
}

impl<'a> Lane<'a> {
    pub fn new(task: &Task<'a>, track: &'a Track<'a>, backend: Backend, warnings: &mut Warnings) -> Result<Lane<'a>> {
        let (request, look, tags) = (task.request, track.video.look, track.work_tags());
        let scene = scene(track, request, &look, track.geometry)?;
        let render = |path| background::render(path, &scene, warnings);
        let background = request.background.as_deref().map(render).transpose()?;
        Ok(Lane {
            adapter: Adapter::new(&look, track.target.work, tags, request.color())?,
            padder: Padder::new(&backend, &scene, background.clone())?,
            picture: track.geometry.picture,
            track,
            request,
            backend,
            tags,
            background,
            look,
            waiting: VecDeque::new(),
        })
    }

    pub fn backend(&self) -> (BackendKind, Option<String>) {
        (self.padder.kind(), self.backend.device_name())
    }

    /// Starts on `frame`, and gives the earlier frames that have become ready.
    pub fn push(&mut self, frame: AvFrame, warnings: &mut Warnings) -> Result<Vec<Padded>> {
        let (look, mut done) = (self.track.video.look_of(&frame, warnings)?, Vec::new());
        if look != self.look {
            done = self.drain()?;
            self.follow(look, warnings)?;
        }
        let mut properties = frame.properties()?;
        look.restate(&mut properties, self.picture, self.track.geometry.canvas)?;
        self.waiting.push_back(properties);
        let padded = self.padder.push(self.adapter.run(frame, warnings)?.frame)?;
        done.extend(self.pair(padded));
        Ok(done)
    }

    /// Gives every frame that is still on its way.
    pub fn drain(&mut self) -> Result<Vec<Padded>> {
        self.padder.drain().map(|frames| self.pair(frames))
    }

    fn pair(&mut self, frames: Vec<Frame>) -> Vec<Padded> {
        let (format, size, tags) = (self.track.target.work, self.track.geometry.canvas, self.tags);
        let properties = self.waiting.drain(..frames.len());
        let padded =
            |(frame, properties)| Padded { picture: Picture { frame, format, size, tags, palette: None }, properties };
        frames.into_iter().zip(properties).map(padded).collect()
    }

    fn follow(&mut self, look: FrameFormat, warnings: &mut Warnings) -> Result<()> {
        let (track, first) = (self.track, &self.track.video.look);
        if look.format != self.look.format && look.format != first.format {
            warnings.add(format!(
                "the pixel format changes midway to {}; those frames are converted to {}",
                look.format, track.target.work
            ));
        }
        let now = subject(&look, track.subject.offset_grid, track.subject.size_grid);
        let same_shape = (now.size, now.sar) == (track.subject.size, track.subject.sar);
        let geometry = if same_shape { track.geometry } else { track.geometry.place_again(self.request, &now)? };
        if !same_shape {
            let fate = match geometry.picture.size {
                size if size == look.size => "placed again".to_owned(),
                size => format!("scaled in proportion to {size}"),
            };
            warnings.add(format!(
                "the picture changes size midway to {}; the canvas stays {}, and those frames are {fate}",
                look.size, geometry.canvas
            ));
        }
        self.adapter = Adapter::new(&look, track.target.work, self.tags, self.request.color())?;
        self.padder =
            Padder::new(&self.backend, &scene(track, self.request, &look, geometry)?, self.background.clone())?;
        (self.look, self.picture) = (look, geometry.picture);
        Ok(())
    }
}
