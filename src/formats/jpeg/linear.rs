//! Shrinks a JPEG in linear light as its rows arrive. libjpeg's own shrinking averages coded values.

use crate::pad::color::{ColorSpace, Curve};
use crate::pad::layout::Model;
use crate::pad::units::Size;

/// Averages the light in square cells of grey or RGB pixels.
pub struct Cells {
    side: usize,
    whole: Size,
    channels: usize,
    to_light: [f32; 256],
    curve: Curve,
    /// From R'G'B', if the result is YCbCr.
    matrix: Option<[[f64; 3]; 3]>,
    /// The light in each column, over the rows of the present cells.
    columns: Vec<f32>,
}

impl Cells {
    /// For a picture of `whole` pixels, whose result is in `model` and `space`.
    pub fn new(side: usize, whole: Size, model: Model, space: ColorSpace) -> Cells {
        let (curve, channels) = (Curve::new(space.transfer), if model == Model::Grey { 1 } else { 3 });
        Cells {
            side,
            whole,
            channels,
            to_light: std::array::from_fn(|code| curve.decode(code as f32 / 255.0)),
            curve,
            matrix: (model == Model::Yuv).then(|| space.yuv_matrices().0),
            columns: vec![0.0; whole.width * channels],
        }
    }

    /// Takes row `y`. The last row of its cells gives a row of the result.
    pub fn add(&mut self, y: usize, row: &[u8]) -> Option<Vec<u8>> {
        self.columns.iter_mut().zip(row).for_each(|(sum, &code)| *sum += self.to_light[usize::from(code)]);
        let rows = y % self.side + 1;
        if rows < self.side && y + 1 < self.whole.height {
            return None;
        }
        let mut result = Vec::with_capacity(self.columns.len().div_ceil(self.side) + self.channels);
        for cell in self.columns.chunks(self.side * self.channels) {
            let count = (cell.len() / self.channels * rows) as f32;
            let mean = |channel: usize| cell.iter().skip(channel).step_by(self.channels).sum::<f32>() / count;
            let mut signals = [0, 1, 2].map(|channel| f64::from(self.curve.encode(mean(channel))) * 255.0);
            if let Some(matrix) = self.matrix {
                let [luma, blue, red] = matrix.map(|row| row.iter().zip(signals).map(|(a, b)| a * b).sum::<f64>());
                signals = [luma, blue + 128.0, red + 128.0];
            }
            result.extend(signals[..self.channels].iter().map(|signal| (signal + 0.5) as u8));
        }
        self.columns.fill(0.0);
        Some(result)
    }
}
