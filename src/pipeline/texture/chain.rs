//! Pads every level of a texture: from its source level where the texels line up, and otherwise from the level above.

use anyhow::{Context, Result};

use super::mend::Patches;
use super::{mipmap, redraw};
use crate::backend::{Backend, BackendKind, Padder};
use crate::error::Warnings;
use crate::pad::color::ColorTags;
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::{Fill, Request};
use crate::pad::units::{Rect, Size};
use crate::texture::{Header, Level, TextureKind};

/// The padding of one texture.
pub struct Chain<'a> {
    pub request: &'a Request,
    pub backend: &'a Backend,
    pub source: &'a Header,
    pub canvas: Header,
    /// That of the top level.
    pub geometry: Geometry,
    /// The colour as one texel.
    solid: Vec<u8>,
}

impl<'a> Chain<'a> {
    pub fn new(request: &'a Request, backend: &'a Backend, source: &'a Header, geometry: Geometry) -> Result<Self> {
        let (canvas, solid) = (source.resized(geometry.canvas, geometry.depth), source.format.solid(request.color())?);
        Ok(Chain { request, backend, source, canvas, geometry, solid })
    }

    pub fn is_scaled(&self) -> bool {
        self.geometry.picture.size != self.source.size
    }

    pub fn is_blurred(&self) -> bool {
        self.request.fill() == Fill::Blur && self.geometry.picture.size != self.geometry.canvas
    }

    /// Where the source's `level` goes on the canvas's, if there is one and its offset falls on whole texels.
    pub fn place(&self, level: usize) -> Option<Geometry> {
        if level == 0 {
            return Some(self.geometry);
        }
        let (Geometry { picture, z, .. }, block) = (self.geometry, self.source.format.texel.block);
        let (size, canvas) = (self.source.level_size(level), self.canvas.level_size(level));
        let depth = self.canvas.level_depth(level);
        let along = |offset: usize, step: usize, length: usize, room: usize| {
            Some(offset >> level).filter(|start| offset.is_multiple_of(step << level) && start + length <= room)
        };
        let x = along(picture.x, block.width, size.width, canvas.width)?;
        let y = along(picture.y, block.height, size.height, canvas.height)?;
        let z = along(z, 1, self.source.level_depth(level), depth)?;
        let geometry = Geometry { canvas, picture: Rect { x, y, size }, depth, z, ..self.geometry };
        (level < self.source.levels && !self.is_scaled()).then_some(geometry)
    }

    /// The padded levels, and the back end that padded the top one. Each source level is freed once it is used.
    pub fn run(
        &self,
        sources: Vec<Level>,
        progress: &dyn Fn(f64),
        warnings: &mut Warnings,
    ) -> Result<(Vec<Level>, BackendKind)> {
        let mut sources = sources.into_iter();
        let top = sources.next().context("the texture has no levels")?;
        let (top, kind) = self.pad(top, 0, self.geometry, warnings)?;
        let mut levels = vec![top];
        for level in 1..self.canvas.levels {
            // Each level is a quarter of the one above.
            progress(1.0 - 0.25f64.powi(level as i32));
            levels.push(match sources.next().zip(self.place(level)) {
                Some((source, geometry)) => self.pad(source, level, geometry, warnings)?.0,
                None => mipmap::shrink(&self.canvas, &levels[level - 1], level)?,
            });
        }
        Ok((levels, kind))
    }

    /// A flat scene for `level`, with no colour yet.
    pub fn scene(&self, layout: Layout, source: Size, level: usize, geometry: Geometry) -> Scene {
        let space = ColorTags::NONE.resolve(&layout, source);
        let scene = Scene::new(self.request, layout, space, source, self.geometry);
        Scene { geometry: Geometry { depth: 1, z: 0, ..geometry }, sigma: scene.sigma / f64::from(1 << level), ..scene }
    }

    fn pad(
        &self,
        source: Level,
        level: usize,
        geometry: Geometry,
        warnings: &mut Warnings,
    ) -> Result<(Level, BackendKind)> {
        if !(self.is_scaled() || self.is_blurred() || self.request.background.is_some()) {
            return self.copy(source, level, geometry);
        }
        let (drawn, kind) = redraw::level(self, &source, level, geometry, warnings)?;
        if drawn.slices == self.canvas.slices(level) {
            return Ok((drawn, kind));
        }
        self.copy(drawn, level, Geometry { picture: Rect::whole(geometry.canvas), ..geometry })
    }

    /// Moves the texels of all slices as one stack, then mends the blocks that are no copy of any.
    fn copy(&self, source: Level, level: usize, geometry: Geometry) -> Result<(Level, BackendKind)> {
        let format = &self.source.format;
        let slices = if self.source.kind == TextureKind::Volume { geometry.depth } else { source.slices };
        let scene = Scene {
            depth: source.slices,
            geometry: Geometry { depth: slices, ..geometry },
            fill: Fill::Address(self.request.fill().modes()),
            texels: vec![self.solid.clone()],
            ..self.scene(format.layout(), source.size, level, geometry)
        };
        let patches = Patches::new(format, &source, &scene)?;
        let mut padder = Padder::new(self.backend, &scene, None)?;
        let (padded, kind) = (Level { size: geometry.canvas, slices, frame: padder.pad(source.frame)? }, padder.kind());
        drop(padder);
        Ok((patches.map_or(Ok(padded.clone()), |patches| patches.apply(format, &padded))?, kind))
    }
}
