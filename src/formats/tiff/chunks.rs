//! Moves the pixels of one strip or tile between its packed rows and the pictures that they belong to.

use super::samples::{Run, Slot};
use crate::ffmpeg::Picture;
use crate::imaging::tiff::{Chunk, Coding};
use crate::pad::frame::Canvas;
use crate::pad::units::Size;

/// One row of one sample: where it is in a picture, and in a chunk.
struct Piece {
    slot: Slot,
    y: usize,
    /// Bytes from the start of the picture's row, and of the chunk.
    start: usize,
    packed_start: usize,
    run: Run,
}

/// Calls `visit` for each piece of the chunk. One that holds whole pixels, byte for byte, comes as a run of bytes.
fn for_each_piece(coding: &Coding, chunk: &Chunk, slots: &[Slot], mut visit: impl FnMut(Piece)) {
    let (bits, unit, row_bytes) = (coding.bits as usize, coding.unit(), coding.row_bytes());
    let slots = &slots[chunk.sample..][..coding.chunk_samples()];
    let pixel_bytes = slots.len() * bits / 8;
    let is_in_place = |(index, slot): (usize, &Slot)| {
        let place = (slot.picture, slot.component.plane, slot.component.offset, slot.component.step);
        slot.is_verbatim(bits) && place == (slots[0].picture, slots[0].component.plane, index * bits / 8, pixel_bytes)
    };
    let is_copy = slots.iter().enumerate().all(is_in_place);
    for row in 0..chunk.size.height {
        let packed_start = row / unit.height * row_bytes;
        let mut piece = |slot: Slot, y, start, first, step, count| {
            visit(Piece { slot, y, start, packed_start, run: Run { bits, first, step, count } });
        };
        let (y, width) = (chunk.y + row, chunk.size.width);
        if is_copy {
            let mut slot = slots[0];
            slot.component.step = slot.component.bytes;
            piece(slot, y, chunk.x * pixel_bytes, 0, 1, width * slots.len());
        } else if unit == Size::ONE {
            for (index, &slot) in slots.iter().enumerate() {
                piece(slot, y, chunk.x * slot.component.step, index, slots.len(), width);
            }
        } else {
            let (lumas, bytes) = (unit.width * unit.height, slots[0].component.step);
            for column in 0..unit.width.min(width) {
                let mut slot = slots[0];
                slot.component.step *= unit.width;
                let (first, count) = (row % unit.height * unit.width + column, (width - column).div_ceil(unit.width));
                piece(slot, y, (chunk.x + column) * bytes, first, lumas + 2, count);
            }
            for index in [1, 2].into_iter().filter(|_| row % unit.height == 0) {
                let (start, count) = (chunk.x / unit.width * bytes, width.div_ceil(unit.width));
                piece(slots[index], y / unit.height, start, lumas + index - 1, lumas + 2, count);
            }
        }
    }
}

/// Copies a decoded chunk to its place.
pub fn unpack(coding: &Coding, chunk: &Chunk, slots: &[Slot], packed: &[u8], canvases: &mut [Canvas]) {
    for_each_piece(coding, chunk, slots, |Piece { slot, y, start, packed_start, run }| {
        let plane = canvases[slot.picture].plane_mut(slot.component.plane);
        slot.unpack(&packed[packed_start..], run, &mut plane.data[y * plane.pitch + start..]);
    });
}

/// A chunk as an encoder takes it, with zeros beyond the picture.
pub fn pack(coding: &Coding, chunk: &Chunk, slots: &[Slot], pictures: &[Picture]) -> Vec<u8> {
    let mut packed = vec![0; chunk.bytes];
    for_each_piece(coding, chunk, slots, |Piece { slot, y, start, packed_start, run }| {
        let row = pictures[slot.picture].frame.plane(slot.component.plane).row(y);
        slot.pack(&row[start..], run, &mut packed[packed_start..]);
    });
    packed
}

/// Repeats the last column and row of a tile of bytes to its edges, as JPEG would ring at a step down to zero.
pub fn extend(coding: &Coding, chunk: &Chunk, packed: &mut [u8]) {
    let (pixel, pitch) = (coding.chunk_samples(), coding.row_bytes());
    for row in packed.chunks_mut(pitch).take(chunk.size.height) {
        (chunk.size.width * pixel..pitch).for_each(|at| row[at] = row[at - pixel]);
    }
    (chunk.size.height..chunk.rows).for_each(|y| packed.copy_within((y - 1) * pitch..y * pitch, y * pitch));
}
