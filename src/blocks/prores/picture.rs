//! A picture, which is a frame or a field: a header, the sizes of its slices, and the slices.

use std::ops::Range;

use super::frame::number;
use super::slice::{self, Slice};
use super::{Refusal, damaged, unfit};
use crate::pad::units::Size;

const HEADER: usize = 8;

pub struct Picture<'a> {
    /// The macroblocks of a whole slice.
    pub slice_width: usize,
    /// The macroblocks of each slice in a row.
    pub spans: Vec<Range<usize>>,
    slices: Vec<Slice<'a>>,
}

impl<'a> Picture<'a> {
    /// Takes a picture of so many `macroblocks` from the start of `rest`.
    pub fn take(rest: &mut &'a [u8], macroblocks: Size) -> Result<Self, Refusal> {
        let short = || damaged("a ProRes picture is cut short");
        let header = rest.get(..HEADER).ok_or_else(short)?;
        let header_size = usize::from(header[0] >> 3);
        if header_size < HEADER {
            return Err(damaged("a ProRes picture's header is too small"));
        }
        if header[7] & !0x30 != 0 {
            return Err(unfit("its ProRes has slices of a reserved size"));
        }
        let slice_width = 1 << (header[7] >> 4);
        let spans: Vec<_> = slice::spans(macroblocks.width, slice_width).collect();
        let body = rest.get(header_size..).ok_or_else(short)?;
        let (sizes, mut data) = body.split_at_checked(2 * spans.len() * macroblocks.height).ok_or_else(short)?;
        let mut slices = Vec::with_capacity((sizes.len() / 2).min(data.len() / 6));
        for size in sizes.chunks_exact(2) {
            slices.push(Slice::parse(data.split_off(..number(size)).ok_or_else(short)?)?);
        }
        *rest = rest.get(number(&header[1..5])..).ok_or_else(short)?;
        Ok(Picture { slice_width, spans, slices })
    }

    pub fn rows(&self) -> usize {
        self.slices.len() / self.spans.len()
    }

    pub fn row(&self, row: usize) -> &[Slice<'a>] {
        &self.slices[row * self.spans.len()..][..self.spans.len()]
    }
}

/// The bytes that `write` will add.
pub fn length(slices: &[&[u8]]) -> usize {
    HEADER + slices.iter().map(|slice| 2 + slice.len()).sum::<usize>()
}

pub fn write(slices: &[&[u8]], slice_width: usize, packet: &mut Vec<u8>) {
    packet.push((HEADER as u8) << 3);
    packet.extend((length(slices) as u32).to_be_bytes());
    // Decoders work the count out for themselves.
    packet.extend(u16::try_from(slices.len()).unwrap_or(0).to_be_bytes());
    packet.push((slice_width.ilog2() as u8) << 4);
    packet.extend(slices.iter().flat_map(|slice| (slice.len() as u16).to_be_bytes()));
    for slice in slices {
        packet.extend_from_slice(slice);
    }
}
