//! Turns and mirrors a frame by moving whole texels, so nothing is lost.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::transpose::transpose;
use super::{Frame, Plane, PlaneMut, Pool};
use crate::pad::layout::Layout;
use crate::pad::simd::vectorized;
use crate::pad::units::Orientation;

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

/// The rows of the target in one task.
const BAND: usize = 128;

fn turn_plane<const N: usize>(source: Plane<'_>, target: PlaneMut<'_>, orientation: Orientation) {
    let width = target.extent.row_bytes / N;
    let mut rows: Vec<&mut [u8]> = target.rows().collect();
    if orientation.flip_y {
        rows.reverse();
    }
    rows.par_chunks_mut(BAND).enumerate().for_each(|(band, rows)| {
        if orientation.transpose {
            let row = |x| if orientation.flip_x { width - 1 - x } else { x };
            let column = |x| &source.data[row(x) * source.pitch + band * BAND * N..];
            return transpose::<N>(&(0..width).map(column).collect::<Vec<_>>(), rows);
        }
        for (y, to) in (band * BAND..).zip(rows) {
            if orientation.flip_x { mirror::<N>(source.row(y), to) } else { to.copy_from_slice(source.row(y)) }
        }
    });
}

fn mirror<const N: usize>(from: &[u8], to: &mut [u8]) {
    vectorized(
        #[inline(always)]
        || to.as_chunks_mut::<N>().0.iter_mut().zip(from.as_chunks().0.iter().rev()).for_each(|(to, from)| *to = *from),
    );
}
