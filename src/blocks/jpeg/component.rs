//! One component of a JPEG on its canvas: turned, moved by whole blocks, and with a border.

use std::array::from_fn;
use std::ops::Range;

use crate::blocks::{Placement, dct};
use crate::imaging::jpeg::{BLOCK, Block};
use crate::pad::units::{Orientation, Size};

/// The largest coefficients that 8-bit JPEG codes: ITU-T T.81, tables F.1 and F.2.
const LARGEST: f32 = 1023.0;

/// The DC that is nearest to `level` in this `step`, and how far from that it decodes.
pub fn nearest_dc(level: f64, step: u16) -> (i16, f64) {
    let (exact, each) = ((level - 128.0) * 8.0 / f64::from(step), f64::from(step) / 8.0);
    // A decoder clamps, so black and white can be overshot.
    let error = |dc: f64| ((dc * each + 128.0).clamp(0.0, 255.0) - level).abs();
    let dc = if error(exact.floor()) <= error(exact.ceil()) { exact.floor() } else { exact.ceil() };
    (dc as i16, error(dc))
}

/// Brings every coefficient to one that can be coded.
pub fn clamp(blocks: &mut [Block]) {
    blocks.as_flattened_mut().iter_mut().for_each(|value| *value = (*value).clamp(-LARGEST as i16, LARGEST as i16));
}

/// Where the picture lies along one side of the canvas.
struct Axis {
    /// The blocks of the canvas, and those that show any of the picture.
    count: usize,
    blocks: Range<usize>,
    /// The samples that are the picture's, or that nobody sees.
    kept: Range<usize>,
    is_flipped: bool,
}

impl Axis {
    /// `share` is the component's blocks in an MCU, and the most that any has.
    fn new(pixels: Range<usize>, canvas: usize, (own, most): (usize, usize), is_flipped: bool) -> Axis {
        let samples = |pixels: usize| (pixels * own).div_ceil(most);
        let start = if is_flipped { samples(pixels.end) - samples(pixels.len()) } else { samples(pixels.start) };
        let end = start + samples(pixels.len());
        Axis {
            count: samples(canvas).div_ceil(BLOCK),
            blocks: start / BLOCK..end.div_ceil(BLOCK),
            kept: start..if end >= samples(canvas) { usize::MAX } else { end },
            is_flipped,
        }
    }

    /// The picture's block that a block of the canvas shows.
    fn source(&self, block: usize) -> usize {
        if self.is_flipped { self.blocks.end - 1 - block } else { block - self.blocks.start }
    }

    fn is_whole(&self, block: usize) -> bool {
        self.kept.start <= block * BLOCK && (block + 1) * BLOCK <= self.kept.end
    }
}

pub struct Component<'a> {
    source: Vec<&'a [Block]>,
    pub steps: [u16; 64],
    /// What the source's DCs are multiplied by.
    dc_factor: i16,
    border: Block,
    across: Axis,
    down: Axis,
    is_transposed: bool,
    /// What turns each coefficient's sign, unless the picture is upright.
    signs: Option<Block>,
}

impl<'a> Component<'a> {
    /// `dc_step` takes the place of the first of the source's `steps`, which it divides.
    pub fn new(
        source: Vec<&'a [Block]>,
        steps: [u16; 64],
        dc_step: u16,
        level: f64,
        (sampling, mcu): (Size, Size),
        placement: &Placement,
        turn: Orientation,
    ) -> Component<'a> {
        let Placement { canvas, picture, .. } = *placement;
        let (columns, rows) = (picture.x..picture.x + picture.size.width, picture.y..picture.y + picture.size.height);
        // A mirror turns the odd frequencies over.
        let is_negated = |at: usize| (turn.flip_x && at % 2 == 1) != (turn.flip_y && at / BLOCK % 2 == 1);
        Component {
            source,
            dc_factor: (steps[0] / dc_step) as i16,
            steps: from_fn(
                |at| if at == 0 { dc_step } else { steps[if turn.transpose { transposed(at) } else { at }] },
            ),
            border: from_fn(|at| if at == 0 { nearest_dc(level, dc_step).0 } else { 0 }),
            across: Axis::new(columns, canvas.width, (sampling.width, mcu.width), turn.flip_x),
            down: Axis::new(rows, canvas.height, (sampling.height, mcu.height), turn.flip_y),
            is_transposed: turn.transpose,
            signs: (turn != Orientation::UPRIGHT).then(|| from_fn(|at| if is_negated(at) { -1 } else { 1 })),
        }
    }

    /// Writes row `y` of the canvas's blocks.
    pub fn fill(&self, y: usize, row: &mut [Block]) {
        if !self.down.blocks.contains(&y) {
            return row.fill(self.border);
        }
        let (Range { start, end }, line) = (self.across.blocks.clone(), self.down.source(y));
        row[..start].fill(self.border);
        row[end..].fill(self.border);
        match &self.signs {
            None => row[start..end].copy_from_slice(self.source[line]),
            Some(signs) => {
                for (x, block) in (start..).zip(&mut row[start..end]) {
                    let column = self.across.source(x);
                    *block = match self.is_transposed {
                        true => from_fn(|at| self.source[column][line][transposed(at)]),
                        false => self.source[line][column],
                    };
                    block.iter_mut().zip(signs).for_each(|(value, sign)| *value = value.wrapping_mul(*sign));
                }
            }
        }
        for (x, block) in (start..).zip(&mut row[start..end]) {
            block[0] = block[0].saturating_mul(self.dc_factor);
            if !self.across.is_whole(x) || !self.down.is_whole(y) {
                self.mend(x, y, block);
            }
        }
    }

    /// Makes border of what was hidden in a block at the picture's edge.
    fn mend(&self, x: usize, y: usize, block: &mut Block) {
        let (old, border) = (self.decode(block), f32::from(self.border[0]) * f32::from(self.steps[0]) / 8.0);
        let is_kept = |at: usize| {
            self.across.kept.contains(&(x * BLOCK + at % BLOCK)) && self.down.kept.contains(&(y * BLOCK + at / BLOCK))
        };
        let new = dct::forward(&from_fn(|at| if is_kept(at) { old[at] } else { border }.clamp(-128.0, 127.0)));
        *block = from_fn(|at| (new[at] / f32::from(self.steps[at])).round().clamp(-LARGEST, LARGEST) as i16);
    }

    /// Its samples, about zero.
    fn decode(&self, block: &Block) -> [f32; 64] {
        dct::inverse(&from_fn(|at| f32::from(block[at]) * f32::from(self.steps[at])))
    }

    /// The canvas's samples and how many a row has, or with `only_means` one for each block.
    pub fn samples(&self, only_means: bool) -> (usize, Vec<u8>) {
        let side = if only_means { 1 } else { BLOCK };
        let (width, mut row) = (self.across.count * side, vec![self.border; self.across.count]);
        let mut samples = vec![0; width * self.down.count * side];
        for (y, band) in samples.chunks_exact_mut(width * side).enumerate() {
            self.fill(y, &mut row);
            for (x, block) in row.iter().enumerate() {
                let mut put =
                    |at: usize, value: f32| band[at / side * width + x * side + at % side] = (value + 128.5) as u8;
                match only_means {
                    true => put(0, f32::from(block[0]) * f32::from(self.steps[0]) / 8.0),
                    false => self.decode(block).into_iter().enumerate().for_each(|(at, value)| put(at, value)),
                }
            }
        }
        (width, samples)
    }
}

fn transposed(at: usize) -> usize {
    at % BLOCK * BLOCK + at / BLOCK
}
