//! Parts and small copies of a planar canvas.

use std::ops::Range;

use anyhow::{Context, Result};

use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::frame::Frame;
use crate::pad::layout::{Layout, Texel};
use crate::pad::units::{Rect, Size};

fn texels(canvas: &Picture) -> Result<Vec<Texel>> {
    Layout::of(canvas.format).map(|layout| layout.planes).context("the canvas has no planes")
}

/// `rect` of these `planes`, as a frame in `format`. Beyond the canvas its last row and column go on.
pub fn window(canvas: &Picture, planes: Range<usize>, format: PixFmt, rect: Rect) -> Result<Frame> {
    if format == canvas.format && rect == Rect::whole(canvas.size) {
        return Ok(canvas.frame.clone());
    }
    let texels = texels(canvas)?;
    Frame::build(&Picture::extents(format, rect.size), 1, |index, y, row| {
        let (plane, Texel { bytes, block }) = (canvas.frame.plane(planes.start + index), texels[planes.start + index]);
        let source = plane.row((rect.y / block.height + y).min(plane.extent.rows - 1));
        let inside = source.get(rect.x / block.width * bytes..).unwrap_or_default();
        let (copied, beyond) = row.split_at_mut(inside.len().min(row.len()));
        copied.copy_from_slice(&inside[..copied.len()]);
        beyond.chunks_exact_mut(bytes).for_each(|sample| sample.copy_from_slice(&source[source.len() - bytes..]));
    })
}

/// `canvas` with `longest` pixels on its longer side, each the mean of those that it covers. `None` if it has no more.
pub fn thumbnail(canvas: &Picture, longest: usize) -> Result<Option<Picture>> {
    let whole = canvas.size.width.max(canvas.size.height);
    if whole <= longest {
        return Ok(None);
    }
    let side = |side: usize| ((side * longest + whole) / (2 * whole)).max(1) * 2;
    let size = Size::new(side(canvas.size.width), side(canvas.size.height));
    let (texels, extents) = (texels(canvas)?, Picture::extents(canvas.format, size));
    let covered = |at: usize, new: usize, old: usize| at * old / new..((at + 1) * old / new).max(at * old / new + 1);
    let frame = Frame::build(&extents, 1, |index, y, row| {
        let (plane, bytes) = (canvas.frame.plane(index), texels[index].bytes);
        let lines = covered(y, extents[index].rows, plane.extent.rows);
        let mut sums = vec![0u32; plane.extent.row_bytes];
        for line in lines.clone() {
            sums.iter_mut().zip(plane.row(line)).for_each(|(sum, &byte)| *sum += u32::from(byte));
        }
        let width = row.len() / bytes;
        for (x, sample) in row.chunks_exact_mut(bytes).enumerate() {
            let columns = covered(x, width, sums.len() / bytes);
            let own = sums[columns.start * bytes..columns.end * bytes].iter().enumerate();
            let sum: u64 = own.map(|(at, &sum)| u64::from(sum) << (at % bytes * 8)).sum();
            let count = (columns.len() * lines.len()) as u64;
            sample.copy_from_slice(&((sum + count / 2) / count).to_le_bytes()[..bytes]);
        }
    })?;
    Ok(Some(Picture { frame, size, ..canvas.clone() }))
}
