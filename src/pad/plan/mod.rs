//! The `Plan`: everything about a padding job, settled on the host as tables for each plane.
//!
//! Back ends follow the tables. They know no pixel format, colour space, address mode or filter.

mod blur;
mod copy;
mod scale;
mod split;
mod taps;

use std::ops::Range;

pub use blur::{Blur, Shade};
pub use copy::{Piece, RowCopy};
pub use scale::{Sample, Scale};
pub use split::Filters;
pub use taps::{Kernel, Taps, Weights};

use crate::pad::color::ColorSpace;
use crate::pad::geometry::Geometry;
use crate::pad::layout::{Extent, Layout};
use crate::pad::request::{Address, Fill, Filter, Request};
use crate::pad::units::Size;

/// Back ends move rows in chunks of this many bytes: the widest texel that an OpenCL image has.
pub const CHUNK: usize = 16;

/// What a plan is made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Scene {
    pub layout: Layout,
    pub space: ColorSpace,
    pub source: Size,
    /// The shares of its width and height that the picture fills. Its last pixels may stand for only a part of one.
    pub filled: (f64, f64),
    /// The source's slices.
    pub depth: usize,
    pub interlaced: bool,
    pub geometry: Geometry,
    pub fill: Fill,
    /// The colour, as one texel for each plane.
    pub texels: Vec<Vec<u8>>,
    pub filter: Filter,
    /// Whether a picture of another size is made by picking texels, which keeps every bit of any format.
    pub picks_texels: bool,
    pub linear_light: bool,
    /// The blur's sigma in canvas pixels.
    pub sigma: f64,
    /// How each component of the blur is darkened. One that has no entry is not.
    pub shades: Vec<Shade>,
}

impl Scene {
    /// A flat, progressive picture, treated as `request` asks.
    pub fn new(request: &Request, layout: Layout, space: ColorSpace, source: Size, geometry: Geometry) -> Scene {
        Scene {
            texels: space.fill_texels(&layout, request.color()),
            shades: request.dim.map_or(Vec::new(), |amount| Shade::all(&layout, space, amount)),
            layout,
            space,
            source,
            filled: (1.0, 1.0),
            depth: 1,
            interlaced: false,
            geometry,
            fill: request.fill(),
            filter: request.filter,
            picks_texels: request.mask,
            linear_light: request.linear_light,
            sigma: request.blur.unwrap_or(geometry.canvas.width.max(geometry.canvas.height) as f64 / 64.0),
        }
    }

    pub fn is_scaled(&self) -> bool {
        self.geometry.picture.size != self.source && !self.picks_texels
    }

    pub fn is_blurred(&self) -> bool {
        self.fill == Fill::Blur && self.geometry.picture.size != self.geometry.canvas
    }

    /// Whether any sample is computed, as opposed to copied.
    pub fn is_filtered(&self) -> bool {
        self.is_scaled() || self.is_blurred()
    }

    fn across(&self, block: usize) -> Axis {
        self.axis(|size| size.width, self.geometry.picture.x, self.fill.modes()[0], block)
    }

    fn down(&self, block: usize) -> Axis {
        let axis = self.axis(|size| size.height, self.geometry.picture.y, self.fill.modes()[1], block);
        Axis { fields: self.interlaced && axis.length > block && self.source.height > block, ..axis }
    }

    fn axis(&self, side: fn(Size) -> usize, offset: usize, mode: Address, block: usize) -> Axis {
        let Geometry { canvas, picture, cells, .. } = self.geometry;
        let length = side(self.geometry.first_cell().size);
        Axis {
            mode,
            canvas: side(canvas),
            offset,
            length,
            cells: side(picture.size) / length,
            pitch: side(cells.map_or(canvas, |cells| cells.pitch)),
            picked_from: (self.picks_texels && cells.is_none()).then_some(side(self.source)),
            block,
            fields: false,
        }
    }
}

/// One direction of one plane or component. Lengths are in pixels, and `block` pixels share a sample.
struct Axis {
    mode: Address,
    canvas: usize,
    /// Those of the first cell. A picture that is no sheet is one cell.
    offset: usize,
    length: usize,
    cells: usize,
    pitch: usize,
    /// The length of a source whose nearest samples stand for the picture's.
    picked_from: Option<usize>,
    block: usize,
    fields: bool,
}

impl Axis {
    /// For each sample of the canvas, the sample of the picture that it shows.
    fn map(&self) -> Vec<Option<usize>> {
        let samples = self.length.div_ceil(self.block);
        let source = self.picked_from.map_or(samples, |length| length.div_ceil(self.block));
        let nearest = |index: usize, old: usize, new: usize| (2 * index + 1) * old / (2 * new);
        let in_cell = |index: isize| {
            if self.fields {
                // Each field is a picture of its own, so a border row comes from the same instant as its neighbours.
                let field = index.rem_euclid(2) as usize;
                let (old, new) = ((source + 1 - field) / 2, (samples + 1 - field) / 2);
                self.mode.resolve(index.div_euclid(2), new).map(|row| nearest(row, old, new) * 2 + field)
            } else {
                // Going by the block's first pixel keeps chroma with its luma however often an odd length repeats.
                let pixel = self.mode.resolve(index * self.block as isize, self.length);
                pixel.map(|pixel| nearest(pixel / self.block, source, samples))
            }
        };
        let one = |index: usize| {
            let cell = (index * self.block / self.pitch).min(self.cells - 1);
            let start = (cell * self.pitch + self.offset) / self.block;
            in_cell(index as isize - start as isize).map(|sample| cell * samples + sample)
        };
        (0..self.canvas.div_ceil(self.block)).map(one).collect()
    }
}

/// The span from the first entry that is set to the last.
fn span<T>(map: &[Option<T>]) -> Range<usize> {
    map.iter().position(Option::is_some).unwrap_or(0)..map.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
}

/// The work for one frame.
#[derive(Debug)]
pub struct Plan {
    pub planes: Vec<PlanePlan>,
    /// For each slice of the canvas, the source slice that it shows.
    pub slices: Vec<Option<usize>>,
    pub source_slices: usize,
}

/// The work for one plane.
#[derive(Debug)]
pub struct PlanePlan {
    pub source: Extent,
    pub canvas: Extent,
    pub window: Window,
    pub picture: Sampling,
    pub backdrop: Backdrop,
}

/// The part of a plane that comes from the picture, its repeats included.
#[derive(Debug, Clone)]
pub struct Window {
    pub rows: Range<usize>,
    /// The chunks that the picture touches.
    pub chunks: Range<usize>,
    /// The chunks that it covers, so that no backdrop shows.
    pub solid: Range<usize>,
}

impl Window {
    /// `covered` runs from the first byte to the first that is not the picture's; `end` is past its last.
    fn new(rows: Range<usize>, covered: Range<usize>, end: usize) -> Window {
        let first_solid = covered.start.div_ceil(CHUNK);
        Window {
            rows,
            chunks: covered.start / CHUNK..end.div_ceil(CHUNK),
            solid: first_solid..first_solid.max(covered.end / CHUNK),
        }
    }
}

/// How the window is filled.
#[derive(Debug)]
pub enum Sampling {
    Copied(RowCopy),
    Scaled(Scale),
}

/// What lies around the window.
#[derive(Debug)]
pub enum Backdrop {
    /// One row of the fill texel, in whole chunks.
    Color(Vec<u8>),
    /// The same plane of a frame that is given to the back end.
    Image,
    Blur(Box<Blur>),
}

impl PlanePlan {
    /// The chunks in a row of the canvas.
    pub fn row_chunks(&self) -> usize {
        self.canvas.row_bytes.div_ceil(CHUNK)
    }

    /// Whether the backdrop is the same on every frame, and so needs painting only once on a pooled canvas.
    pub fn has_fixed_backdrop(&self) -> bool {
        !matches!(self.backdrop, Backdrop::Blur(_))
    }
}

impl Plan {
    /// `None` if the scene filters samples of a kind that back ends cannot read: see [`Sample::of`].
    pub fn new(scene: &Scene, background: bool) -> Option<Plan> {
        let sample = Sample::of(&scene.layout);
        let (sources, canvases) = (scene.layout.extents(scene.source), scene.layout.extents(scene.geometry.canvas));
        let mut planes = Vec::new();
        for (plane, (source, canvas)) in sources.into_iter().zip(canvases).enumerate() {
            let (window, picture) = if scene.is_scaled() {
                let (window, scale) = Scale::new(scene, plane, sample?);
                (window, Sampling::Scaled(scale))
            } else {
                let (window, copy) = RowCopy::new(scene, plane);
                (window, Sampling::Copied(copy))
            };
            let backdrop = if scene.is_blurred() {
                Backdrop::Blur(Box::new(Blur::new(scene, plane, sample?)))
            } else if background {
                Backdrop::Image
            } else {
                let row = scene.texels[plane].iter().cycle().take(canvas.row_bytes.next_multiple_of(CHUNK));
                Backdrop::Color(row.copied().collect())
            };
            planes.push(PlanePlan { source, canvas, window, picture, backdrop });
        }
        let slice = |z: usize| scene.fill.modes()[2].resolve(z as isize - scene.geometry.z as isize, scene.depth);
        Some(Plan { planes, slices: (0..scene.geometry.depth).map(slice).collect(), source_slices: scene.depth })
    }

    pub fn sources(&self) -> Vec<Extent> {
        self.planes.iter().map(|plane| plane.source).collect()
    }

    pub fn canvases(&self) -> Vec<Extent> {
        self.planes.iter().map(|plane| plane.canvas).collect()
    }

    /// The bytes in one slice of the canvas.
    pub fn canvas_bytes(&self) -> usize {
        self.planes.iter().map(|plane| plane.canvas.row_bytes * plane.canvas.rows).sum()
    }
}
