//! A mipmap level from the one above it, a band of rows at a time.

use std::ops::Range;

use anyhow::Result;

use crate::pad::color::{Curve, Transfer};
use crate::texture::{Alpha, Header, Level, Pixel};

/// What a transparent pixel's colour counts for: nothing beside a visible one, and enough where there is none.
const FAINT: f32 = 1e-6;

/// Level `level` of `header`. Each pixel is the mean of the area above it, in linear light for an sRGB format.
pub fn shrink(header: &Header, above: &Level, level: usize) -> Result<Level> {
    let (format, size, slices) = (&header.format, header.level_size(level), header.slices(level));
    let across = shares(above.size.width, size.width);
    let (down, deep) = (shares(above.size.height, size.height), shares(above.slices, slices));
    if format.is_integer() {
        // The mean of two indices or masks is neither.
        return Level::build(format, size, slices, |slice, row, texels| {
            for (texel, columns) in texels.chunks_exact_mut(format.texel.bytes).zip(&across) {
                texel.copy_from_slice(above.texel(format, deep[slice][0].0, columns[0].0, down[row][0].0));
            }
            Ok(())
        });
    }
    let curve = Curve::new(if format.srgb { Transfer::Srgb } else { Transfer::Linear });
    let weight = |alpha: f32| if format.alpha == Alpha::Straight { alpha.clamp(0.0, 1.0).max(FAINT) } else { 1.0 };
    Level::draw(format, size, slices, |slice, rows: Range<usize>| {
        let (top, last) = (down[rows.start][0].0, &down[rows.end - 1]);
        // Weighted red, green and blue, then alpha, then the weight.
        let mut sums = vec![[0.0; 5]; rows.len() * size.width];
        for &(z, z_share) in &deep[slice] {
            let band = above.pixels(format, z, top..last[0].0 + last.len())?;
            for (sums, rows) in sums.chunks_exact_mut(size.width).zip(&down[rows.clone()]) {
                for &(y, y_share) in rows {
                    let row = &band[(y - top) * above.size.width..];
                    for (sum, columns) in sums.iter_mut().zip(&across) {
                        for &(x, x_share) in columns {
                            let ([r, g, b, alpha], share) = (row[x], x_share * y_share * z_share);
                            let weight = share * weight(alpha);
                            let [r, g, b] = [r, g, b].map(|value| curve.decode(value) * weight);
                            sum.iter_mut().zip([r, g, b, alpha * share, weight]).for_each(|(sum, term)| *sum += term);
                        }
                    }
                }
            }
        }
        let mean = |[r, g, b, alpha, weight]: [f32; 5]| -> Pixel {
            [curve.encode(r / weight), curve.encode(g / weight), curve.encode(b / weight), alpha]
        };
        Ok(sums.into_iter().map(mean).collect())
    })
}

/// For each of `to` cells, the ones that it overlaps among `from` cells of the same total length, and by how much.
fn shares(from: usize, to: usize) -> Vec<Vec<(usize, f32)>> {
    let cell = |index: usize| {
        let (start, end) = (index * from, (index + 1) * from);
        let overlap = |other: usize| end.min((other + 1) * to) - start.max(other * to);
        (start / to..end.div_ceil(to)).map(|other| (other, overlap(other) as f32 / from as f32)).collect()
    };
    (0..to).map(cell).collect()
}
