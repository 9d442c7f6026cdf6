//! What every codec's padder is given, and what it gives.

use std::fmt;

use crate::pad::units::{Rect, Size};

/// Where the picture goes, and what surrounds it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    pub canvas: Size,
    /// Its corner is on the codec's grid.
    pub picture: Rect,
    /// The border's Y, Cb, Cr and alpha, or red, green, blue and alpha, as the decoder is to give them. A grey picture
    /// has only the first.
    pub color: [f64; 4],
    /// The bits of those code values.
    pub depth: u32,
}

/// Why a packet's blocks cannot be kept. Each holds a clause that is for people.
#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    /// It breaks the codec's rules.
    Damaged(String),
    /// It is sound, but does not go on this canvas as it is.
    Unfit(String),
}

pub fn damaged(clause: impl Into<String>) -> Refusal {
    Refusal::Damaged(clause.into())
}

pub fn unfit(clause: impl Into<String>) -> Refusal {
    Refusal::Unfit(clause.into())
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Refusal::Damaged(cause) | Refusal::Unfit(cause)) = self;
        formatter.write_str(cause)
    }
}

/// Pads the packets of one stream, with a border that it has coded once.
pub trait BlockPadder: Send + Sync {
    fn pad(&self, packet: &[u8]) -> Result<Vec<u8>, Refusal>;

    /// Makes a padded packet name its matrix, by H.273's code, if the codec has a place for that.
    fn state_matrix(&self, _packet: &mut [u8], _matrix: u8) {}
}

type Open = fn(&[u8], &Placement) -> Result<Box<dyn BlockPadder>, Refusal>;

/// A codec whose blocks stand alone. Both calls take a stream's first packet.
#[derive(Clone, Copy)]
pub struct BlockCodec {
    /// What the picture's offset must be a multiple of.
    pub grid: fn(&[u8]) -> Result<Size, Refusal>,
    pub open: Open,
}
