//! What a header says of colours, as H.273's codes.

use crate::metadata::dpx::{self, Header};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::units::Size;
use crate::pixels::Traits;

/// DPX's codes, each with H.273's. Logarithms and densities have none there.
const TRANSFERS: [(usize, u32); 7] = [(2, 8), (6, 1), (5, 1), (8, 6), (7, 6), (9, 6), (10, 5)];
const PRIMARIES: [(usize, u32); 6] = [(6, 1), (5, 1), (7, 5), (10, 5), (8, 6), (9, 6)];
const USER_DEFINED: usize = 0;
const LINEAR: usize = 2;

/// The codes of black and white.
fn range(bits: u32, is_full: bool) -> [usize; 2] {
    if is_full { [0, (1 << bits) - 1] } else { [16 << (bits - 8), 235 << (bits - 8)] }
}

/// The tags of a picture in `format`, and whether their matrix is a guess.
pub fn read(header: &Header, format: PixFmt, size: Size) -> (ColorTags, bool) {
    let (at, traits) = (dpx::element(0), Traits::of(format));
    let look_up = |table: &[(usize, u32)], field| {
        table.iter().find(|(code, _)| *code == header.number(at + field, 1)).map_or(UNSPECIFIED, |(_, tag)| *tag)
    };
    let primaries = look_up(&PRIMARIES, dpx::COLORIMETRIC);
    let stated = [dpx::LOW_CODE, dpx::HIGH_CODE].map(|field| header.number(at + field, 4));
    let is_guess = traits.model == Model::Yuv && primaries == UNSPECIFIED;
    let tags = ColorTags {
        matrix: match traits.model {
            _ if is_guess => ColorTags::guess_matrix(size),
            // For these few, the two codes are the same.
            Model::Yuv => Matrix(primaries),
            _ => Matrix(UNSPECIFIED),
        },
        primaries,
        transfer: look_up(&TRANSFERS, dpx::TRANSFER),
        full_range: [true, false].into_iter().find(|&is_full| stated == range(traits.depths.1, is_full)),
        ..ColorTags::NONE
    };
    (tags, is_guess)
}

/// States the `tags` of a picture in `format` for the element at `at`.
pub fn write(header: &mut Header, at: usize, format: PixFmt, tags: ColorTags) {
    let traits = Traits::of(format);
    let look_up = |table: &[(usize, u32)], tag| table.iter().find(|(_, known)| *known == tag).map(|(code, _)| *code);
    let transfer = look_up(&TRANSFERS, tags.transfer).unwrap_or(if traits.float { LINEAR } else { USER_DEFINED });
    let is_yuv = traits.model == Model::Yuv;
    header.set(at + dpx::TRANSFER, 1, transfer);
    let primaries = look_up(&PRIMARIES, if is_yuv { tags.matrix.0 } else { tags.primaries });
    header.set(at + dpx::COLORIMETRIC, 1, primaries.unwrap_or(USER_DEFINED));
    if !traits.float {
        let [black, white] = range(traits.depths.1, tags.full_range.unwrap_or(!is_yuv));
        header.set(at + dpx::LOW_CODE, 4, black);
        header.set(at + dpx::HIGH_CODE, 4, white);
    }
}
