//! JPEG's quantisation tables.

use crate::metadata::bytes::be;

/// Quantisation steps, row by row.
pub type Steps = [u16; 64];

/// The smaller step for each coefficient.
pub fn finer(a: &Steps, b: &Steps) -> Steps {
    std::array::from_fn(|index| a[index].min(b[index]))
}

/// MPEG-1's intra matrix, which FFmpeg's `-q:v` multiplies in eighths.
#[rustfmt::skip]
pub const MPEG_INTRA: Steps = [
    8, 16, 19, 22, 26, 27, 29, 34,  16, 16, 22, 24, 27, 29, 34, 37,
    19, 22, 26, 27, 29, 34, 34, 38, 22, 22, 26, 27, 29, 34, 37, 40,
    22, 26, 27, 29, 32, 35, 40, 48, 26, 27, 29, 32, 35, 40, 48, 58,
    26, 27, 29, 34, 38, 46, 56, 69, 27, 29, 35, 38, 46, 56, 69, 83,
];

/// The `-q:v` that is nearest to `steps` in the low frequencies, which hold most of a picture.
pub fn scale_of(steps: &Steps) -> f64 {
    let sum = |steps: &Steps| (1..64).filter(|at| at % 8 + at / 8 < 6).map(|at| f64::from(steps[at])).sum::<f64>();
    8.0 * sum(steps) / sum(&MPEG_INTRA)
}

/// Reads the tables of a DQT segment into their places.
pub fn read_tables(mut data: &[u8], tables: &mut [Option<Steps>; 4]) {
    // The file has them along the diagonals, back and forth.
    let mut zigzag: [usize; 64] = std::array::from_fn(|index| index);
    zigzag.sort_by_key(|index| {
        let (x, y) = (index % 8, index / 8);
        (x + y, if (x + y) % 2 == 0 { x } else { y })
    });
    while let Some((&head, rest)) = data.split_first() {
        let size = if head < 16 { 1 } else { 2 };
        let Some((values, rest)) = rest.split_at_checked(64 * size) else { return };
        let steps = tables[usize::from(head & 3)].insert([1; 64]);
        for (index, &place) in zigzag.iter().enumerate() {
            steps[place] = be(values, index * size, size).unwrap_or(1) as u16;
        }
        data = rest;
    }
}
