//! Matrix coefficients: R'G'B' to luma and two colour differences, by H.273 section 8.3.

use super::Transfer;
use super::primaries::{self, Matrix3, Vector, apply};

/// A matrix of H.273, by its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Matrix(pub u32);

impl Matrix {
    pub const IDENTITY: Matrix = Matrix(0);
    pub const BT709: Matrix = Matrix(1);
    /// BT.601 under the name that JPEG and PAL use.
    pub const BT470: Matrix = Matrix(5);
    pub const BT601: Matrix = Matrix(6);
    pub const BT2020: Matrix = Matrix(9);

    pub fn is_known(self) -> bool {
        matches!(self.0, 0 | 1 | 4..=17)
    }

    /// Whether the two codes stand for the same arithmetic.
    pub fn equals(self, other: Matrix) -> bool {
        self == other || matches!((self.0, other.0), (5, 6) | (6, 5))
    }

    /// Whether it is nothing but a pair of fixed luma weights, which is all that swscale can do.
    pub fn is_plain(self) -> bool {
        matches!(self.0, 1 | 4..=7 | 9)
    }

    /// The extra bits that the reversible forms of YCgCo take over their RGB.
    pub(super) fn extra_bits(self) -> u32 {
        match self.0 {
            16 => 2,
            17 => 1,
            _ => 0,
        }
    }

    /// The weights of red, green and blue in luma.
    pub(super) fn weights(self, primaries: u32) -> Vector {
        let (red, blue) = match self.0 {
            4 => (0.30, 0.11),
            5 | 6 => (0.299, 0.114),
            7 => (0.212, 0.087),
            9 | 10 | 14 | 15 => (0.2627, 0.0593),
            12 | 13 => return primaries::to_xyz(primaries)[1],
            _ => (0.2126, 0.0722),
        };
        [red, 1.0 - red - blue, blue]
    }

    /// The matrix itself. For those that work through linear light, it is the nearest plain one.
    pub(super) fn rows(self, primaries: u32) -> Matrix3 {
        match self.0 {
            0 => [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]],
            8 => [[0.25, 0.5, 0.25], [-0.25, 0.5, -0.25], [0.5, 0.0, -0.5]],
            11 => [[0.0, 1.0, 0.0], [0.0, -0.5, 0.986_566 / 2.0], [0.5, -0.991_902 / 2.0, 0.0]],
            16 | 17 => [[0.25, 0.5, 0.25], [-0.5, 1.0, -0.5], [1.0, 0.0, -1.0]],
            _ => {
                let [r, g, b] = self.weights(primaries);
                let (cb, cr) = (2.0 * (1.0 - b), 2.0 * (1.0 - r));
                [[r, g, b], [-r / cb, -g / cb, 0.5], [0.5, -g / cr, -b / cr]]
            }
        }
    }

    /// R'G'B' to the three coded signals.
    pub fn encode(self, rgb: Vector, primaries: u32, transfer: Transfer) -> Vector {
        let light = || rgb.map(|value| transfer.decode(value));
        let through_lms = |to_lms: Matrix3, to_signals: Matrix3, divisor: f64| {
            let lms = apply(&to_lms, light()).map(|value| transfer.encode(value / 4096.0));
            apply(&to_signals, lms).map(|value| value / divisor)
        };
        match self.0 {
            10 | 13 => {
                let weights = self.weights(primaries);
                let luma = transfer.encode(apply(&[weights; 3], light())[0]);
                let difference = |signal: f64, weight: f64| {
                    let reach =
                        if signal <= luma { transfer.encode(1.0 - weight) } else { 1.0 - transfer.encode(weight) };
                    (signal - luma) / (2.0 * reach)
                };
                [luma, difference(rgb[2], weights[2]), difference(rgb[0], weights[0])]
            }
            14 => {
                let to_ictcp = if transfer == Transfer::Hlg {
                    [[2048.0, 2048.0, 0.0], [3625.0, -7465.0, 3840.0], [9500.0, -9212.0, -288.0]]
                } else {
                    [[2048.0, 2048.0, 0.0], [6610.0, -13613.0, 7003.0], [17933.0, -17390.0, -543.0]]
                };
                through_lms([[1688.0, 2146.0, 262.0], [683.0, 2951.0, 462.0], [99.0, 309.0, 3688.0]], to_ictcp, 4096.0)
            }
            15 => through_lms(
                [[1747.0, 2169.0, 180.0], [673.0, 3029.0, 394.0], [50.0, 207.0, 3839.0]],
                [[1638.0, 1638.0, 820.0], [18248.0, -19870.0, 1622.0], [3300.0, 1463.0, -4763.0]],
                4096.0,
            ),
            _ => apply(&self.rows(primaries), rgb),
        }
    }
}
