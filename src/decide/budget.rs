//! How many bytes a padded video is to take, as multiples of its input's.

use crate::pad::geometry::Geometry;
use crate::pad::request::{Address, Fill, Request};
use crate::pad::units::{Rect, Size};
use crate::pixels::FrameFormat;

/// The side of the largest transform that every codec has.
const GRID: Size = Size::new(8, 8);
/// A multiple of the blocks of any plane.
const EVERY_GRID: usize = 64;
/// The least and the most. Off the grid, the input's own artefacts are detail that has to be coded.
const ON_GRID: (f64, f64) = (1.0, 1.25);
const OFF_GRID: (f64, f64) = (1.15, 1.65);
/// Bytes grow more slowly than pixels when a picture is scaled.
const SCALING_POWER: f64 = 0.75;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    pub least: f64,
    pub most: f64,
    /// What scaling alone does to the picture's bytes.
    pub picture: f64,
    /// The most that the detail in the border does to them.
    pub detail: f64,
    /// Where the input's blocks count from on the canvas, unless the picture is scaled.
    corner: Option<Size>,
    /// The bytes that a frame's border takes however plain it is, and a key frame's.
    pub border: (f64, f64),
}

impl Budget {
    pub fn new(input: &FrameFormat, crop: Rect, geometry: &Geometry, request: &Request) -> Budget {
        let area = |size: Size| size.width as f64 * size.height as f64;
        let (canvas, rect) = (geometry.canvas, geometry.picture);
        // The blocks of a picture that is flipped count from its far edge.
        let corner = |start: usize, cut: usize, length: usize, is_flipped: bool| {
            start + cut.next_multiple_of(EVERY_GRID) - cut + if is_flipped { length } else { 0 }
        };
        let (x, y) = (
            corner(rect.x, crop.x, input.size.width, input.orientation.flip_x),
            corner(rect.y, crop.y, input.size.height, input.orientation.flip_y),
        );
        let corner = (rect.size == crop.size && geometry.cells.is_none()).then_some(Size::new(x, y));
        let is_on_grid = corner.is_some_and(|corner| corner.is_multiple_of(GRID));
        let picture = (area(rect.size) / area(crop.size)).powf(SCALING_POWER);
        // What a pixel of the border costs against one of the picture, at least and at most.
        let detail = |mode: Address| match mode {
            Address::Color => (0.0, 0.0),
            Address::Edge => (0.0, 0.4),
            Address::Mirror | Address::Wrap => (0.8, 1.2),
        };
        let [across, down] = match request.fill() {
            _ if request.background.is_some() => [(0.0, 1.0); 2],
            Fill::Blur => [(0.0, 0.3); 2],
            Fill::Address([x, y, _]) => [detail(x), detail(y)],
        };
        let beside = canvas.width as f64 / rect.size.width as f64 - 1.0;
        let above = (canvas.height as f64 / rect.size.height as f64 - 1.0) * (1.0 + beside);
        let (least, most) = if is_on_grid { ON_GRID } else { OFF_GRID };
        let macroblocks = (area(canvas) - area(rect.size)) / 256.0;
        let detail = 1.0 + beside * across.1 + above * down.1;
        Budget {
            // What is cropped may have taken none of the bytes, or its share.
            least: least * area(crop.size) / area(input.size) * picture * (1.0 + beside * across.0 + above * down.0),
            most: most * picture * detail,
            detail,
            picture,
            corner,
            border: (macroblocks * 0.01, macroblocks * 0.2),
        }
    }

    /// Whether a plane's blocks lie where the input's did, if its samples each stand for `subsampling` pixels.
    pub fn is_on_grid(&self, subsampling: Size) -> bool {
        let grid = Size::new(GRID.width * subsampling.width, GRID.height * subsampling.height);
        self.corner.is_some_and(|corner| corner.is_multiple_of(grid))
    }
}
