//! The colour that a user writes.

use std::str::FromStr;

use anyhow::Result;

use crate::diagnostics::usage;
use crate::pad::avutil;

/// Red, green, blue and straight alpha in sRGB, each from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rgba(pub [f64; 4]);

impl Rgba {
    pub const BLACK: Rgba = Rgba([0.0, 0.0, 0.0, 1.0]);

    pub fn from_bytes(bytes: [u8; 4]) -> Rgba {
        Rgba(bytes.map(|byte| f64::from(byte) / 255.0))
    }

    pub fn to_bytes(self) -> [u8; 4] {
        self.0.map(|value| (value * 255.0).round() as u8)
    }

    pub fn is_opaque(self) -> bool {
        self.0[3] == 1.0
    }

    pub fn is_grey(self) -> bool {
        self.0[0] == self.0[1] && self.0[1] == self.0[2]
    }
}

impl FromStr for Rgba {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Rgba> {
        let lower = text.trim().to_ascii_lowercase();
        let (base, alpha) = lower.split_once('@').map_or((&*lower, None), |(base, alpha)| (base, Some(alpha)));
        let mut bytes = named(base).or_else(|| hexadecimal(base)).ok_or_else(|| {
            usage!(
                "unknown colour '{}'; give a name such as white (see `ffmpeg -colors`), #RRGGBB[AA], #RGB[A], \
                 0xRRGGBB[AA], NAME@0.5 or transparent",
                text.escape_debug()
            )
        })?;
        if let Some(alpha) = alpha {
            bytes[3] = opacity(alpha).ok_or_else(|| {
                usage!("bad opacity in '{}'; after @ give 0 to 1, or 0x00 to 0xff", text.escape_debug())
            })?;
        }
        Ok(Rgba::from_bytes(bytes))
    }
}

fn named(name: &str) -> Option<[u8; 4]> {
    if name == "transparent" {
        return Some([0; 4]);
    }
    // FFmpeg spells one grey with an e and the others with an a; take both for all.
    let spelling = |name: &str| name.to_ascii_lowercase().replace("grey", "gray");
    let name = spelling(name);
    avutil::named_colors().find(|(known, _)| spelling(known) == name).map(|(_, [r, g, b])| [r, g, b, 255])
}

fn hexadecimal(text: &str) -> Option<[u8; 4]> {
    let digits = text.strip_prefix('#').or_else(|| text.strip_prefix("0x")).unwrap_or(text);
    let digits: Vec<u8> = digits.chars().map(|c| c.to_digit(16).map(|digit| digit as u8)).collect::<Option<_>>()?;
    let values: Vec<u8> = match digits.len() {
        3 | 4 if text.starts_with('#') => digits.iter().map(|digit| digit * 17).collect(),
        6 | 8 => digits.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
        _ => return None,
    };
    Some([values[0], values[1], values[2], values.get(3).copied().unwrap_or(255)])
}

/// Truncates as FFmpeg does: `@0.5` is 127.
fn opacity(text: &str) -> Option<u8> {
    match text.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => text.parse::<f64>().ok().filter(|value| (0.0..=1.0).contains(value)).map(|value| (value * 255.0) as u8),
    }
}
