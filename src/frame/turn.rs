//! Turns and mirrors a frame by moving whole texels, so nothing is lost.

use anyhow::{Result, bail};

use super::{Frame, Plane, PlaneMut, Pool};
use crate::layout::Layout;
use crate::units::Orientation;

/// `frame` turned upright, in a canvas from `pool`, which has the upright shape.
///
/// The layout has simple texels. A transposition also transposes the subsampling: 4:2:2 comes out as 4:4:0.
pub fn turn(frame: &Frame, layout: &Layout, orientation: Orientation, pool: &Pool) -> Result<Frame> {
    let mut canvas = pool.take()?;
    for (index, texel) in layout.planes.iter().enumerate() {
        let turn_plane = match texel.bytes {
            1 => turn_plane::<1>,
            2 => turn_plane::<2>,
            3 => turn_plane::<3>,
            4 => turn_plane::<4>,
            6 => turn_plane::<6>,
            8 => turn_plane::<8>,
            12 => turn_plane::<12>,
            16 => turn_plane::<16>,
            bytes => bail!("cannot turn texels of {bytes} bytes; choose another --pix-fmt"),
        };
        turn_plane(frame.plane(index), canvas.plane_mut(index), orientation);
    }
    Ok(Frame::new(canvas))
}

fn turn_plane<const N: usize>(source: Plane<'_>, target: PlaneMut<'_>, orientation: Orientation) {
    let width = target.extent.row_bytes / N;
    let mut rows: Vec<&mut [u8]> = target.rows().collect();
    if orientation.flip_y {
        rows.reverse();
    }
    if orientation.transpose {
        let columns: Vec<&[u8]> =
            (0..width).map(|x| source.row(if orientation.flip_x { width - 1 - x } else { x })).collect();
        // Strips keep the source rows that are in use within the cache.
        for (strip, columns) in columns.chunks(STRIP).enumerate() {
            transpose::<N>(columns, &mut rows, strip * STRIP);
        }
        return;
    }
    for (to, from) in rows.into_iter().zip(source.rows()) {
        if orientation.flip_x {
            to.as_chunks_mut::<N>()
                .0
                .iter_mut()
                .zip(from.as_chunks::<N>().0.iter().rev())
                .for_each(|(to, from)| *to = *from);
        } else {
            to.copy_from_slice(from);
        }
    }
}

const STRIP: usize = 64;

/// Writes `columns[x]` down column `first + x` of `rows`.
fn transpose<const N: usize>(columns: &[&[u8]], rows: &mut [&mut [u8]], first: usize) {
    // Small texels go in square tiles of one 64-bit word a row.
    let side = if 8 % N == 0 { 8 / N } else { 1 };
    let (tiled_x, tiled_y) = if side > 1 { (columns.len() / side * side, rows.len() / side * side) } else { (0, 0) };
    for (down, rows) in rows[..tiled_y].chunks_exact_mut(side).enumerate() {
        for (across, columns) in columns[..tiled_x].chunks_exact(side).enumerate() {
            let mut words = [0; 8];
            for (word, column) in words.iter_mut().zip(columns) {
                *word = u64::from_le_bytes(column.as_chunks::<8>().0[down]);
            }
            transpose_tile::<N>(&mut words);
            for (word, row) in words.iter().zip(rows.iter_mut()) {
                row[first * N + across * 8..][..8].copy_from_slice(&word.to_le_bytes());
            }
        }
    }
    for (y, row) in rows.iter_mut().enumerate() {
        let row = &mut row.as_chunks_mut::<N>().0[first..];
        for x in if y < tiled_y { tiled_x } else { 0 }..columns.len() {
            row[x] = columns[x].as_chunks::<N>().0[y];
        }
    }
}

/// Swaps ever smaller blocks across the diagonal.
#[inline(always)]
fn transpose_tile<const N: usize>(words: &mut [u64; 8]) {
    for (bytes, mask) in [(4, 0x0000_0000_ffff_ffff_u64), (2, 0x0000_ffff_0000_ffff), (1, 0x00ff_00ff_00ff_00ff)] {
        let distance = bytes / N;
        for upper in 0..8 / N {
            if distance > 0 && upper & distance == 0 {
                let swapped = ((words[upper] >> (8 * bytes)) ^ words[upper + distance]) & mask;
                words[upper] ^= swapped << (8 * bytes);
                words[upper + distance] ^= swapped;
            }
        }
    }
}
