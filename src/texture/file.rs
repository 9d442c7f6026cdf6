//! The order of a DDS file: each layer with all its levels, and each level of a volume with all its slices.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;

use anyhow::{Context, Result};

use super::{Header, Level};
use crate::pad::frame::{Frame, Pool};

/// Gathers short rows into long reads and writes, and still fits in a core's cache.
const BUFFER: usize = 256 << 10;

/// Each run of the file in turn: a level, and the rows of its plane.
fn runs(header: &Header) -> impl Iterator<Item = (usize, Range<usize>)> {
    (0..header.layers).flat_map(move |layer| {
        (0..header.levels).map(move |level| {
            let rows = header.extent(level).rows * header.level_depth(level);
            (level, layer * rows..(layer + 1) * rows)
        })
    })
}

/// Reads what follows the header.
pub fn read_levels(header: &Header, reader: impl Read) -> Result<Vec<Level>> {
    let mut reader = BufReader::with_capacity(BUFFER, reader);
    let canvas = |level: usize| Pool::new(&[header.extent(level)], header.slices(level)).take();
    let mut canvases = (0..header.levels).map(canvas).collect::<Result<Vec<_>>>()?;
    for (level, rows) in runs(header) {
        let plane = canvases[level].plane_mut(0);
        let (used, data) = (plane.extent.row_bytes, &mut plane.data[rows.start * plane.pitch..rows.end * plane.pitch]);
        let read = match plane.pitch {
            pitch if pitch == used => reader.read_exact(data),
            pitch => data.chunks_exact_mut(pitch).try_for_each(|row| reader.read_exact(&mut row[..used])),
        };
        read.context("cannot read the texels")?;
    }
    let level = |(level, canvas)| Level {
        size: header.level_size(level),
        slices: header.slices(level),
        frame: Frame::new(canvas),
    };
    Ok(canvases.into_iter().enumerate().map(level).collect())
}

/// Writes a whole file.
pub fn write(header: &Header, levels: &[Level], writer: impl Write) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(BUFFER, writer);
    header.write(&mut writer)?;
    for (level, mut rows) in runs(header) {
        let plane = levels[level].frame.plane(0);
        if plane.pitch == plane.extent.row_bytes {
            writer.write_all(&plane.data[rows.start * plane.pitch..rows.end * plane.pitch])?;
        } else {
            rows.try_for_each(|row| writer.write_all(plane.row(row)))?;
        }
    }
    writer.flush()
}
