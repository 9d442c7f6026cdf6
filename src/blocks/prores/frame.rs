//! A frame's header.

use super::{Refusal, damaged, unfit};
use crate::pad::units::Size;

/// The side of a macroblock.
pub const MACROBLOCK: usize = 16;

/// The frame's size and its identifier come before the header.
const PREFIX: usize = 8;
const FIXED_PART: usize = 20;
/// The byte of a packet that names the matrix of its colours.
pub const MATRIX: usize = PREFIX + 16;
const DEFAULT_MATRIX: &[u8; 64] = &[4; 64];

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Whole,
    Top,
    Bottom,
}

impl Field {
    /// How many of a frame's first `lines` it has.
    pub fn share(self, lines: usize) -> usize {
        match self {
            Field::Whole => lines,
            Field::Top => lines.div_ceil(2),
            Field::Bottom => lines / 2,
        }
    }
}

pub struct Header<'a> {
    /// From the start of the packet.
    pub bytes: &'a [u8],
    pub size: Size,
    /// The frame's pictures, in the order in which they are stored.
    pub fields: &'static [Field],
    pub full_chroma: bool,
    pub alpha_depth: Option<u32>,
    /// For Y, Cb and Cr, line by line.
    pub matrices: [&'a [u8; 64]; 3],
}

impl<'a> Header<'a> {
    pub fn parse(packet: &'a [u8]) -> Result<Self, Refusal> {
        let short = || damaged("a ProRes frame's header is cut short");
        let fixed = packet.get(PREFIX..PREFIX + FIXED_PART).ok_or_else(short)?;
        if &packet[4..PREFIX] != b"icpf" {
            return Err(damaged("a packet is not a ProRes frame"));
        }
        if number(&fixed[2..4]) > 1 {
            return Err(unfit("its ProRes is of a later version"));
        }
        let bytes = packet.get(..PREFIX + number(&fixed[..2])).ok_or_else(short)?;
        let size = Size::new(number(&fixed[8..10]), number(&fixed[10..12]));
        if size.width == 0 || size.height == 0 {
            return Err(damaged("a ProRes frame has no size"));
        }
        let reserved = |what: &str| unfit(format!("its ProRes has a reserved {what}"));
        let full_chroma = match fixed[12] >> 6 {
            2 => false,
            3 => true,
            _ => return Err(reserved("chroma format")),
        };
        let fields: &[Field] = match fixed[12] >> 2 & 3 {
            0 => &[Field::Whole],
            1 => &[Field::Top, Field::Bottom],
            2 => &[Field::Bottom, Field::Top],
            _ => return Err(reserved("interlace mode")),
        };
        let alpha_depth = match fixed[17] & 15 {
            0 => None,
            1 => Some(8),
            2 => Some(16),
            _ => return Err(reserved("type of alpha")),
        };
        let mut rest = bytes.get(PREFIX + FIXED_PART..).ok_or_else(short)?;
        let mut matrix = |flag: u8, default: &'a [u8; 64]| {
            if fixed[19] & flag == 0 {
                return Ok(default);
            }
            let matrix;
            (matrix, rest) = rest.split_first_chunk().ok_or_else(short)?;
            if matrix.contains(&0) { Err(damaged("a ProRes matrix has a weight of 0")) } else { Ok(matrix) }
        };
        let luma = matrix(2, DEFAULT_MATRIX)?;
        let chroma = matrix(1, luma)?;
        Ok(Header { bytes, size, fields, full_chroma, alpha_depth, matrices: [luma, chroma, chroma] })
    }

    pub fn is_interlaced(&self) -> bool {
        self.fields.len() == 2
    }

    pub fn grid(&self) -> Size {
        Size::new(MACROBLOCK, MACROBLOCK * self.fields.len())
    }

    pub fn components(&self) -> usize {
        3 + usize::from(self.alpha_depth.is_some())
    }

    /// The blocks of a component in one macroblock.
    pub fn blocks(&self, component: usize) -> usize {
        if component == 0 || self.full_chroma { 4 } else { 2 }
    }

    /// Starts a packet of `length` bytes, for a frame that is like this one but for its size.
    pub fn start_packet(&self, canvas: Size, length: u32) -> Vec<u8> {
        let mut packet = Vec::with_capacity(length as usize);
        packet.extend(self.bytes);
        packet[..4].copy_from_slice(&length.to_be_bytes());
        let fixed = &mut packet[PREFIX..];
        fixed[8..10].copy_from_slice(&(canvas.width as u16).to_be_bytes());
        fixed[10..12].copy_from_slice(&(canvas.height as u16).to_be_bytes());
        // Codes 2 and 3 give the whole frame's shape, 4:3 or 16:9, and 0 says nothing.
        let reshaped = canvas.width * self.size.height != canvas.height * self.size.width;
        if reshaped && matches!(fixed[13] >> 4, 2 | 3) {
            fixed[13] &= 15;
        }
        packet
    }
}

/// A big-endian field.
pub fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}
