//! Pads every level of a texture: from its source level where the texels line up, and otherwise from the level above.

use anyhow::{Context, Result};

use super::mend::Patches;
use super::{mipmap, redraw};
use crate::backend::{Backend, BackendKind, Padder};
use crate::decide::TexturePlan;
use crate::ffmpeg::Picture;
use crate::pad::color::ColorTags;
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::{Fill, Request};
use crate::pad::units::{Rect, Size};
use crate::texture::{Level, TextureKind};

/// The padding of one texture.
pub struct Chain<'a> {
    pub request: &'a Request,
    pub background: Option<&'a Picture>,
    pub backend: Backend,
    pub plan: &'a TexturePlan,
    /// The colour as one texel.
    solid: Vec<u8>,
}

impl<'a> Chain<'a> {
    pub fn new(
        request: &'a Request,
        background: Option<&'a Picture>,
        backend: Backend,
        plan: &'a TexturePlan,
    ) -> Result<Self> {
        Ok(Chain { request, background, backend, plan, solid: plan.source.format.solid(request.color())? })
    }

    /// The back end that pads the top level. One that is too large for an OpenCL image goes in a buffer.
    pub fn kind(&self) -> Result<BackendKind> {
        let TexturePlan { source, geometry, .. } = self.plan;
        let scene = if self.is_redrawn() {
            redraw::scene(self, source.size, 0, *geometry)?.0
        } else {
            self.copy_scene(source.size, source.slices(0), 0, *geometry)
        };
        Ok(Padder::new(&self.backend, &scene, None)?.kind())
    }

    /// The padded levels. Each source level is freed once it is used.
    pub fn run(&self, sources: Vec<Level>, progress: &dyn Fn(f64)) -> Result<Vec<Level>> {
        let mut sources = sources.into_iter();
        let top = sources.next().context("the texture has no levels")?;
        let mut levels = vec![self.pad(top, 0, self.plan.geometry)?];
        for level in 1..self.plan.canvas.levels {
            // Each level is a quarter of the one above.
            progress(1.0 - 0.25f64.powi(level as i32));
            levels.push(match sources.next().zip(self.plan.place(level)) {
                Some((source, geometry)) => self.pad(source, level, geometry)?,
                None => mipmap::shrink(&self.plan.canvas, &levels[level - 1], level)?,
            });
        }
        Ok(levels)
    }

    /// A flat scene for `level`, with no colour yet.
    pub fn scene(&self, layout: Layout, source: Size, level: usize, geometry: Geometry) -> Scene {
        let space = ColorTags::NONE.resolve(&layout, source);
        let scene = Scene::new(self.request, layout, space, source, self.plan.geometry);
        Scene { geometry: Geometry { depth: 1, z: 0, ..geometry }, sigma: scene.sigma / f64::from(1 << level), ..scene }
    }

    /// Whether its pixels have to be decoded.
    fn is_redrawn(&self) -> bool {
        self.plan.is_scaled() || self.plan.is_blurred(self.request) || self.background.is_some()
    }

    fn pad(&self, source: Level, level: usize, geometry: Geometry) -> Result<Level> {
        if !self.is_redrawn() {
            return self.copy(source, level, geometry);
        }
        let drawn = redraw::level(self, &source, level, geometry)?;
        if drawn.slices == self.plan.canvas.slices(level) {
            return Ok(drawn);
        }
        self.copy(drawn, level, Geometry { picture: Rect::whole(geometry.canvas), ..geometry })
    }

    /// The scene that moves the texels of all `slices` as one stack.
    fn copy_scene(&self, size: Size, slices: usize, level: usize, geometry: Geometry) -> Scene {
        let source = &self.plan.source;
        Scene {
            depth: slices,
            geometry: Geometry {
                depth: if source.kind == TextureKind::Volume { geometry.depth } else { slices },
                ..geometry
            },
            fill: Fill::Address(self.request.fill().modes()),
            texels: vec![self.solid.clone()],
            ..self.scene(source.format.layout(), size, level, geometry)
        }
    }

    /// Moves the texels, then mends the blocks that are no copy of any.
    fn copy(&self, source: Level, level: usize, geometry: Geometry) -> Result<Level> {
        let format = &self.plan.source.format;
        let scene = self.copy_scene(source.size, source.slices, level, geometry);
        let patches = Patches::new(format, &source, &scene)?;
        let frame = Padder::new(&self.backend, &scene, None)?.pad(source.frame)?;
        let padded = Level { size: geometry.canvas, slices: scene.geometry.depth, frame };
        match patches {
            Some(patches) => patches.apply(format, &padded),
            None => Ok(padded),
        }
    }
}
