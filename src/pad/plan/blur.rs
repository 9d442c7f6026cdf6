//! Tables for the blurred backdrop: a Gaussian taken at a few nodes, and a B-spline drawn through them.

use super::scale::origin;
use super::taps::Sparse;
use super::{CHUNK, Kernel, Sample, Scene, Taps, Weights};
use crate::pad::color::ColorSpace;
use crate::pad::layout::{Layout, Model};

/// Nodes to a sigma. With two, what the Gaussian leaves above the nodes' Nyquist rate is far below one code value.
const NODES_PER_SIGMA: f64 = 2.0;

/// Takes a component's code values towards black: each is multiplied by `gain`, and `lift` is added.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shade {
    pub gain: f64,
    pub lift: f64,
}

impl Shade {
    /// One for each component but alpha, for an `amount` from 0 to 1.
    pub fn all(layout: &Layout, space: ColorSpace, amount: f64) -> Vec<Shade> {
        let shade = |index: usize| {
            let (scale, zero) = space.quantizer(layout, index);
            let is_black_ink = layout.model == Model::Cmyk && index == 3;
            Shade { gain: 1.0 - amount, lift: amount * if is_black_ink { zero + scale } else { zero } }
        };
        (0..layout.colors()).map(shade).collect()
    }

    /// The same for signals, whose code values have this scale and offset.
    pub fn of_signals(self, (scale, zero): (f64, f64)) -> Shade {
        Shade { lift: (self.lift - (1.0 - self.gain) * zero) / scale, ..self }
    }
}

/// Four filters in turn. The first three make one row of canvas width for each row of nodes; the last runs in the border alone.
#[derive(Debug)]
pub struct Blur {
    pub sample: Sample,
    pub shrink_down: Taps,
    pub shrink_across: Taps,
    /// One output for each sample of a canvas row, in whole chunks.
    pub grow_across: Taps,
    /// What is added to each of those outputs, if the blur is darkened.
    pub lift: Option<Weights>,
    /// One output for each row of the canvas.
    pub grow_down: Taps,
}

impl Blur {
    pub(super) fn new(scene: &Scene, plane: usize, sample: Sample) -> Blur {
        let (canvas, picture, source) = (scene.geometry.canvas, scene.geometry.picture.size, scene.source);
        let cover = (canvas.width as f64 / picture.width as f64).max(canvas.height as f64 / picture.height as f64);
        let line = |canvas, picture: usize, source, block, siting| {
            BlurAxis { canvas, source, block, siting, zoom: cover * picture as f64 / source as f64, sigma: scene.sigma }
                .filters()
        };
        let block = scene.layout.planes[plane].block;
        let (shrink_down, grow_down) =
            line(canvas.height, picture.height, source.height, block.height, scene.space.siting.1);

        let (from, to) = (scene.layout.extents(source)[plane], scene.layout.extents(canvas)[plane]);
        let mut shrink_across = Vec::new();
        let mut grow_across = vec![Sparse::new(); to.row_bytes.next_multiple_of(CHUNK) / sample.bytes];
        // Each component's nodes follow the last one's in the row.
        let mut lift = vec![0.0; grow_across.len()];
        for (number, c) in scene.layout.components.iter().enumerate().filter(|(_, c)| c.plane == plane) {
            let shade = scene.shades.get(number).copied().unwrap_or(Shade { gain: 1.0, lift: 0.0 });
            let (shrink, grow) = line(canvas.width, picture.width, source.width, c.block.width, scene.space.siting.0);
            for (index, weights) in grow.into_iter().enumerate() {
                grow_across[sample.place(c, index)] =
                    weights.into_iter().map(|(node, w)| (shrink_across.len() + node, w * shade.gain)).collect();
                lift[sample.place(c, index)] = shade.lift;
            }
            let spread =
                |weights: Sparse| weights.into_iter().map(|(index, w)| (sample.place(c, index), w)).collect::<Sparse>();
            shrink_across.extend(shrink.into_iter().map(spread));
        }
        let float = sample.is_float();
        let half_filtered = |code: &f64| (code * f64::from(1 << (Taps::BITS - sample.depth))).round() as i16;
        Blur {
            sample,
            lift: lift.iter().any(|lift| *lift != 0.0).then(|| match float {
                true => Weights::Float(lift.iter().map(|&lift| lift as f32).collect()),
                false => Weights::Fixed(lift.iter().map(half_filtered).collect()),
            }),
            grow_across: Taps::across(&grow_across, shrink_across.len(), float),
            grow_down: Taps::down(&grow_down, shrink_down.len(), float),
            shrink_down: Taps::down(&shrink_down, from.rows, float),
            shrink_across: Taps::across(&shrink_across, from.row_bytes / sample.bytes, float),
        }
    }
}

/// One direction of one component. Lengths are in pixels.
struct BlurAxis {
    canvas: usize,
    source: usize,
    block: usize,
    siting: f64,
    /// Canvas pixels to a source pixel.
    zoom: f64,
    sigma: f64,
}

impl BlurAxis {
    /// Source samples to nodes, and nodes to canvas samples.
    fn filters(&self) -> (Vec<Sparse>, Vec<Sparse>) {
        let (block, origin) = (self.block as f64, origin(self.block, self.siting));
        let step = (self.sigma / NODES_PER_SIGMA).max(block);
        // The spline blurs too, with a variance of a third of a step squared.
        let sigma = (self.sigma.powi(2) - step * step / 3.0).max(step * step / 4.0).sqrt();
        // Below 0.6 source samples a Gaussian no longer hides the source's own grid.
        let width = (sigma / self.zoom / block).max(0.6);
        // One node lies before the canvas and two after it, so the spline has all four of its own everywhere.
        let nodes = (self.canvas as f64 / step).ceil() as usize + 4;
        let shrink = |node: usize| {
            let place = ((node as f64 - 1.0) * step - self.canvas as f64 / 2.0) / self.zoom + self.source as f64 / 2.0;
            Kernel::Gaussian.weights((place - origin) / block, width, self.source.div_ceil(self.block))
        };
        let grow = |index: usize| Kernel::BSpline.weights((index as f64 * block + origin) / step + 1.0, 1.0, nodes);
        ((0..nodes).map(shrink).collect(), (0..self.canvas.div_ceil(self.block)).map(grow).collect())
    }
}
