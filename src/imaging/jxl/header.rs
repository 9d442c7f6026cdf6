//! What a codestream's headers say, as plain values.

use super::{ColorEncoding, Word, ffi};
use crate::pad::units::Size;

/// All that holds for a whole image.
#[derive(Clone)]
pub struct Header {
    /// As it is stored, before it is turned.
    pub size: Size,
    /// The size at which it is to be shown, if that is another.
    pub intrinsic_size: Option<Size>,
    /// As EXIF numbers it.
    pub orientation: u32,
    pub is_grey: bool,
    pub depth: Depth,
    /// Whether it is stored in libjxl's own colour space, which only lossy files are.
    pub is_xyb: bool,
    pub color: Color,
    pub tone: Tone,
    pub extras: Vec<ExtraChannel>,
    pub has_preview: bool,
    pub animation: Option<Animation>,
}

/// The bits of a sample, and those of them that are a float's exponent.
#[derive(Clone, Copy, PartialEq)]
pub struct Depth {
    pub bits: u32,
    pub exponent: u32,
}

impl Depth {
    pub const HALF: Depth = Depth { bits: 16, exponent: 5 };
    pub const SINGLE: Depth = Depth { bits: 32, exponent: 8 };

    pub fn integer(bits: u32) -> Depth {
        Depth { bits, exponent: 0 }
    }

    /// The smallest word that holds every value.
    pub fn word(self) -> Word {
        match self {
            Depth { bits: ..=8, exponent: 0 } => Word::U8,
            Depth { bits: ..=16, exponent: 0 } => Word::U16,
            _ => Word::F32,
        }
    }
}

#[derive(Clone)]
pub enum Color {
    /// With the profile that libjxl makes of it, if it was read from a file.
    Encoded(ColorEncoding, Vec<u8>),
    Profile(Vec<u8>),
}

/// How bright the picture is meant to be. An intensity target of 0 leaves it to the transfer curve.
#[derive(Clone, Copy, Default)]
pub struct Tone {
    pub intensity_target: f32,
    pub min_nits: f32,
    pub relative_to_max_display: bool,
    pub linear_below: f32,
}

#[derive(Clone, Copy)]
pub struct Animation {
    /// The ticks in a second, as a fraction.
    pub ticks: (u32, u32),
    /// With 0 for ever.
    pub plays: u32,
    pub has_timecodes: bool,
}

/// What an extra channel holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Alpha,
    Depth,
    SpotColor,
    SelectionMask,
    Black,
    ColorFilterArray,
    Thermal,
    Other,
}

#[derive(Clone)]
pub struct ExtraChannel {
    pub purpose: Purpose,
    pub depth: Depth,
    pub is_premultiplied: bool,
    /// UTF-8; it may be empty.
    pub name: Vec<u8>,
    pub(super) spot_color: [f32; 4],
    pub(super) cfa_channel: u32,
}

impl ExtraChannel {
    pub fn new(purpose: Purpose, depth: Depth) -> ExtraChannel {
        ExtraChannel { purpose, depth, is_premultiplied: false, name: Vec::new(), spot_color: [0.0; 4], cfa_channel: 1 }
    }

    pub(super) fn from_raw(raw: &ffi::JxlExtraChannelInfo, name: Vec<u8>) -> ExtraChannel {
        use Purpose::*;
        let known = [Alpha, Depth, SpotColor, SelectionMask, Black, ColorFilterArray, Thermal];
        ExtraChannel {
            purpose: known.get(raw.type_ as usize).copied().unwrap_or(Other),
            depth: self::Depth { bits: raw.bits_per_sample, exponent: raw.exponent_bits_per_sample },
            is_premultiplied: raw.alpha_premultiplied != 0,
            name,
            spot_color: raw.spot_color,
            cfa_channel: raw.cfa_channel,
        }
    }

    pub(super) fn raw(&self) -> ffi::JxlExtraChannelInfo {
        ffi::JxlExtraChannelInfo {
            type_: if self.purpose == Purpose::Other { ffi::JXL_CHANNEL_OPTIONAL } else { self.purpose as _ },
            bits_per_sample: self.depth.bits,
            exponent_bits_per_sample: self.depth.exponent,
            alpha_premultiplied: self.is_premultiplied.into(),
            spot_color: self.spot_color,
            cfa_channel: self.cfa_channel,
            ..Default::default()
        }
    }
}

/// A frame, or a layer of one.
#[derive(Clone, Default)]
pub struct FrameHeader {
    /// In ticks. A layer that has none is drawn together with the next.
    pub duration: u32,
    pub timecode: u32,
    /// UTF-8; it may be empty.
    pub name: Vec<u8>,
    pub is_last: bool,
}
