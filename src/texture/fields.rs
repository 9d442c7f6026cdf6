//! Uncompressed texels as fields of bits, described by a DXGI name or by a legacy header's masks.

use dds::header::{MaskPixelFormat, PixelFormatFlags};
use half::f16;

use super::Pixel;

/// BT.709's weights, as the primaries of sRGB call for.
const LUMA: [f64; 3] = [0.2126, 0.7152, 0.0722];

/// How the bits of a field stand for a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Unorm,
    /// From -1 for black to 1 for white, as viewers show it.
    Snorm,
    Uint,
    /// From 0 for black to the largest value for white.
    Sint,
    Float,
}

const SUFFIXES: [(&str, Number); 6] = [
    ("unorm", Number::Unorm),
    ("unorm_srgb", Number::Unorm),
    ("snorm", Number::Snorm),
    ("uint", Number::Uint),
    ("sint", Number::Sint),
    ("float", Number::Float),
];

/// The fields of one texel, from its lowest bit up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fields {
    pub number: Number,
    /// Each is one of `r`, `g`, `b`, `a`, `l` for luminance and `x` for unused, with its width.
    fields: Vec<(char, u32)>,
}

impl Fields {
    /// From a name such as `b8g8r8x8_unorm`.
    pub fn from_name(name: &str) -> Option<Fields> {
        let (channels, suffix) = name.split_once('_')?;
        let widths = channels.split(char::is_alphabetic).skip(1).map(|digits| digits.parse().ok());
        let fields = channels.chars().filter(|c| c.is_alphabetic()).zip(widths);
        let fields: Vec<(char, u32)> = fields.map(|(channel, bits)| Some((channel, bits?))).collect::<Option<_>>()?;
        let number = match suffix {
            "typeless" if fields.first()?.1 == 32 => Number::Float,
            "typeless" => Number::Unorm,
            _ => SUFFIXES.iter().find(|(known, _)| *known == suffix)?.1,
        };
        let readable = |&(channel, bits): &(char, u32)| {
            "rgbax".contains(channel) && (number != Number::Float || matches!(bits, 16 | 32))
        };
        let fields = Fields { number, fields };
        (fields.fields.iter().all(readable) && fields.bits().is_multiple_of(8)).then_some(fields)
    }

    pub fn from_masks(masks: &MaskPixelFormat) -> Option<Fields> {
        type Flags = PixelFormatFlags;
        let (flags, bits) = (masks.flags, u32::from(masks.rgb_bit_count));
        let has_alpha = flags.intersects(Flags::ALPHAPIXELS | Flags::ALPHA | Flags::BUMP_DUDV);
        let alpha = ('a', if has_alpha { masks.a_bit_mask } else { 0 });
        let number = if flags.contains(Flags::BUMP_DUDV) { Number::Snorm } else { Number::Unorm };
        let mut channels = if flags.intersects(Flags::PAL8 | Flags::YUV | Flags::BUMP_LUMINANCE) {
            return None;
        } else if !flags.contains(Flags::LUMINANCE) {
            vec![('r', masks.r_bit_mask), ('g', masks.g_bit_mask), ('b', masks.b_bit_mask), alpha]
        } else if u64::from(masks.r_bit_mask | alpha.1) >> bits == 0 {
            vec![('l', masks.r_bit_mask), alpha]
        } else {
            // Some writers put the masks of 8-bit luminance outside the texel.
            vec![('l', 0xff), ('a', if has_alpha { 0xff00 } else { 0 })]
        };
        channels.retain(|(_, mask)| *mask != 0);
        channels.sort_by_key(|(_, mask)| *mask);
        let (mut fields, mut next) = (Vec::new(), 0);
        for (channel, mask) in channels {
            let (start, width) = (mask.trailing_zeros(), mask.count_ones());
            if (mask >> start).trailing_ones() != width || (number == Number::Snorm && width == 1) {
                return None;
            }
            fields.extend([('x', start.checked_sub(next)?), (channel, width)]);
            next = start + width;
        }
        fields.push(('x', bits.checked_sub(next)?));
        fields.retain(|(_, width)| *width != 0);
        (next != 0).then_some(Fields { number, fields })
    }

    /// The name in DXGI's manner.
    pub fn name(&self) -> String {
        let suffix = SUFFIXES.iter().find(|(_, number)| *number == self.number).map_or("", |(suffix, _)| suffix);
        let channels: Vec<_> = self.fields.iter().map(|(channel, bits)| format!("{channel}{bits}")).collect();
        format!("{}_{suffix}", channels.concat())
    }

    pub fn bits(&self) -> u32 {
        self.fields.iter().map(|(_, bits)| bits).sum()
    }

    /// The bits of `channel`; 0 if there is none.
    pub fn width(&self, channel: char) -> u32 {
        self.fields.iter().find(|(name, _)| *name == channel).map_or(0, |(_, bits)| *bits)
    }

    /// Whether one channel stands for all three colours.
    pub fn is_grey(&self) -> bool {
        self.width('g') + self.width('b') == 0
    }

    pub fn decode(&self, texels: &[u8], pixels: &mut [Pixel]) {
        let (grey, absent) = (self.is_grey(), if self.number == Number::Snorm { 0.5 } else { 0.0 });
        for (texel, pixel) in texels.chunks_exact(self.bits() as usize / 8).zip(pixels) {
            let mut word = texel.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
            *pixel = [absent, absent, absent, 1.0];
            for &(channel, bits) in &self.fields {
                let value = self.value(word as u32 & peak(bits), bits);
                word >>= bits;
                match channel {
                    'r' | 'l' if grey => pixel[..3].fill(value),
                    'r' => pixel[0] = value,
                    'g' => pixel[1] = value,
                    'b' => pixel[2] = value,
                    'a' => pixel[3] = value,
                    _ => {}
                }
            }
        }
    }

    pub fn encode(&self, [r, g, b, a]: [f64; 4], texel: &mut [u8]) {
        let word = self.fields.iter().rev().fold(0, |word: u128, &(channel, bits)| {
            let value = match channel {
                'r' => r,
                'g' => g,
                'b' => b,
                'a' => a,
                'l' => r * LUMA[0] + g * LUMA[1] + b * LUMA[2],
                // Readers that take the unused bits for alpha then see an opaque border.
                _ => 1.0,
            };
            word << bits | u128::from(self.code(value, bits))
        });
        texel.copy_from_slice(&word.to_le_bytes()[..texel.len()]);
    }

    fn value(&self, code: u32, bits: u32) -> f32 {
        let signed = || (((code << (32 - bits)) as i32 >> (32 - bits)) as f32 / (peak(bits) >> 1) as f32).max(-1.0);
        match self.number {
            Number::Unorm | Number::Uint => code as f32 / peak(bits) as f32,
            Number::Snorm => signed() * 0.5 + 0.5,
            Number::Sint => signed(),
            Number::Float if bits == 16 => f16::from_bits(code as u16).to_f32(),
            Number::Float => f32::from_bits(code),
        }
    }

    fn code(&self, value: f64, bits: u32) -> u32 {
        let signed = |value: f64| {
            let scaled = value.clamp(-1.0, 1.0) * f64::from(peak(bits) >> 1);
            (scaled + 0.5f64.copysign(scaled)) as i32 as u32 & peak(bits)
        };
        match self.number {
            Number::Unorm | Number::Uint => (value.clamp(0.0, 1.0) * f64::from(peak(bits)) + 0.5) as u32,
            Number::Snorm => signed(value * 2.0 - 1.0),
            Number::Sint => signed(value),
            // A filter's overshoot must not turn the brightest value into an infinity.
            Number::Float if bits == 16 => {
                f16::from_f64(value.clamp(f16::MIN.into(), f16::MAX.into())).to_bits().into()
            }
            Number::Float => (value as f32).to_bits(),
        }
    }
}

fn peak(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}
