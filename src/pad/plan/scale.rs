//! Tables that scale a plane straight into its place on the canvas.

use super::taps::Sparse;
use super::{Axis, Kernel, Scene, Taps, Window, span};
use crate::pad::layout::{Component, Layout, Model};

/// A kind of sample that back ends can filter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    /// 1 or 2 for an unsigned integer, 4 for a float.
    pub bytes: usize,
    pub depth: u32,
    pub shift: u32,
}

impl Sample {
    /// Opaque unsigned integers of 8 to 12 bits in words of their own, or 32-bit floats, in the host's byte order.
    /// Any other layout is filtered as floats: see the `working` module.
    pub fn of(layout: &Layout) -> Option<Sample> {
        let &Component { bytes, depth, shift, .. } = layout.components.first()?;
        let alike =
            |c: &Component| (c.bytes, c.depth, c.shift) == (bytes, depth, shift) && c.offset.is_multiple_of(bytes);
        let readable =
            if layout.float { bytes == 4 } else { (8..=12).contains(&depth) && bytes <= 2 && !layout.signed };
        let native = bytes == 1 || layout.big_endian == cfg!(target_endian = "big");
        (readable && native && !layout.alpha && layout.model != Model::Palette && layout.components.iter().all(alike))
            .then_some(Sample { bytes, depth, shift })
    }

    pub fn is_float(self) -> bool {
        self.bytes == 4
    }

    /// The bytes of a half-filtered sample: a 14-bit `short`, or a `float`.
    pub fn mid_bytes(self) -> usize {
        self.bytes.max(2)
    }

    /// The place of sample `index` of `component` among all the samples of its row.
    pub(super) fn place(self, component: &Component, index: usize) -> usize {
        (index * component.step + component.offset) / self.bytes
    }
}

/// A scaled picture: each row of the window is a sum of source rows, and each of its samples a sum along that.
#[derive(Debug)]
pub struct Scale {
    pub sample: Sample,
    /// One output for each row of the window.
    pub down: Taps,
    /// One output for each sample of the window.
    pub across: Taps,
    /// The canvas sample that takes the first of those.
    pub start: usize,
}

/// Where sample 0 lies, in pixels from the picture's edge, when `block` pixels share it.
pub(super) fn origin(block: usize, siting: f64) -> f64 {
    0.5 + (block - 1) as f64 * siting
}

impl Scale {
    pub(super) fn new(scene: &Scene, plane: usize, sample: Sample) -> (Window, Scale) {
        let (kernel, siting) = (Kernel::from(scene.filter), scene.space.siting);
        let (source, canvas) =
            (scene.layout.extents(scene.source)[plane], scene.layout.extents(scene.geometry.canvas)[plane]);
        let rows = along(
            &scene.down(scene.layout.planes[plane].block.height),
            (scene.source.height, scene.filled.1),
            siting.1,
            kernel,
        );

        let mut samples: Vec<Option<Sparse>> = vec![None; canvas.row_bytes / sample.bytes];
        for c in scene.layout.components.iter().filter(|c| c.plane == plane) {
            for (index, weights) in
                along(&scene.across(c.block.width), (scene.source.width, scene.filled.0), siting.0, kernel)
                    .into_iter()
                    .enumerate()
            {
                let spread = |weights: Sparse| {
                    weights.into_iter().map(|(index, weight)| (sample.place(c, index), weight)).collect()
                };
                samples[sample.place(c, index)] = weights.map(spread);
            }
        }
        let used = span(&samples);
        let bytes = used.start * sample.bytes..used.end * sample.bytes;
        let window = Window::new(span(&rows), bytes.clone(), bytes.end);
        let samples: Vec<Sparse> = samples.drain(used.clone()).map(Option::unwrap_or_default).collect();
        let rows: Vec<Sparse> = rows.into_iter().flatten().collect();
        let scale = Scale {
            sample,
            down: Taps::down(&rows, source.rows, sample.is_float()),
            across: Taps::across(&samples, source.row_bytes / sample.bytes, sample.is_float()),
            start: used.start,
        };
        (window, scale)
    }
}

/// The weights for each canvas sample along `axis`, from a source `length` pixels long, of which a share is `filled`.
///
/// A sample's place is taken as a share of the whole picture, so planes of any subsampling and siting line up.
fn along(axis: &Axis, (length, filled): (usize, f64), siting: f64, kernel: Kernel) -> Vec<Option<Sparse>> {
    let ratio = length as f64 * filled / axis.length as f64;
    let (block, origin) = (axis.block as f64, origin(axis.block, siting));
    let weights = |index: usize| {
        let center = ((index as f64 * block + origin) * ratio - origin) / block;
        kernel.field_weights(center, ratio.max(1.0), length.div_ceil(axis.block), axis.fields.then_some(index % 2))
    };
    axis.map().into_iter().map(|index| index.map(weights)).collect()
}
