//! What each compression ID fixes.

use std::sync::LazyLock;

use super::codes::Codes;
use super::tables::{DEEP_LENGTHS, FULL_CHROMA_WEIGHTS, HQ_LENGTHS, HQ_WEIGHTS, SQ_LENGTHS, SQ_WEIGHTS, Weights};
use crate::pad::units::Size;

pub const MACROBLOCK: Size = Size::new(16, 16);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Profile {
    FullChroma,
    Hqx,
    Hq,
    Sq,
    Lb,
}

impl Profile {
    pub const ALL: [Profile; 5] = [Profile::FullChroma, Profile::Hqx, Profile::Hq, Profile::Sq, Profile::Lb];

    pub fn cid(self) -> usize {
        1270 + self as usize
    }

    /// Whether it has 10 or 12 bits, not 8.
    pub fn is_deep(self) -> bool {
        matches!(self, Profile::FullChroma | Profile::Hqx)
    }

    /// The bytes of every frame of this size.
    pub fn frame_bytes(self, size: Size) -> usize {
        let per_255_macroblocks = match self {
            Profile::FullChroma => 57344,
            Profile::Hqx | Profile::Hq => 28672,
            Profile::Sq => 18944,
            Profile::Lb => 5888,
        };
        let Size { width, height } = size.in_blocks(MACROBLOCK);
        let bytes = ((width * height) as u64 * per_255_macroblocks / 255) as usize;
        ((bytes + 2048) / 4096 * 4096).max(8192)
    }

    /// The component of each block of a macroblock: those of its upper 8 lines, and then the same for the lower.
    pub fn components(self) -> &'static [usize] {
        match self {
            Profile::FullChroma => &[0, 0, 1, 1, 2, 2, 0, 0, 1, 1, 2, 2],
            _ => &[0, 0, 1, 2, 0, 0, 1, 2],
        }
    }

    pub fn codes(self) -> &'static Codes {
        static DEEP: LazyLock<Codes> = LazyLock::new(|| Codes::new(&DEEP_LENGTHS, 6));
        static HQ: LazyLock<Codes> = LazyLock::new(|| Codes::new(&HQ_LENGTHS, 4));
        static SQ: LazyLock<Codes> = LazyLock::new(|| Codes::new(&SQ_LENGTHS, 4));
        match self {
            Profile::FullChroma | Profile::Hqx => &DEEP,
            Profile::Hq => &HQ,
            Profile::Sq | Profile::Lb => &SQ,
        }
    }

    /// Decoders disagree on those of HQX, so no new edge in one of its blocks would be clean in them all.
    pub fn weights(self) -> Option<&'static Weights> {
        match self {
            Profile::FullChroma => Some(&FULL_CHROMA_WEIGHTS),
            Profile::Hqx => None,
            Profile::Hq => Some(&HQ_WEIGHTS),
            Profile::Sq | Profile::Lb => Some(&SQ_WEIGHTS),
        }
    }
}
