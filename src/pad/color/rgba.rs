//! The colour that a user writes.

use std::fmt;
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

/// As `#rrggbb`, or `#rrggbbaa` if it is not opaque.
impl fmt::Display for Rgba {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.to_bytes();
        f.write_str("#")?;
        bytes[..if bytes[3] == 255 { 3 } else { 4 }].iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl FromStr for Rgba {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Rgba> {
        let lower = text.trim().to_ascii_lowercase();
        let (base, alpha) = lower.split_once('@').map_or((&*lower, None), |(base, alpha)| (base, Some(alpha)));
        let mut bytes = named(base).or_else(|| hexadecimal(base)).or_else(|| functional(base)).ok_or_else(|| {
            usage!(
                "unknown colour '{}'; give a name such as white (see `ffmpeg -colors`), #RRGGBB[AA], #RGB[A], \
                 0xRRGGBB[AA], rgb(R,G,B), NAME@0.5, transparent, auto or value:N",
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

/// CSS's `rgb()` and `rgba()`, with commas or with spaces and a slash. Each part may be a percentage.
fn functional(text: &str) -> Option<[u8; 4]> {
    let list = text.strip_prefix("rgba(").or_else(|| text.strip_prefix("rgb("))?.strip_suffix(')')?;
    let byte = |(index, part): (usize, &str)| {
        let (number, most) =
            part.strip_suffix('%').map_or((part, if index < 3 { 255.0 } else { 1.0 }), |it| (it, 100.0));
        let value = number.parse::<f64>().ok().filter(|value| (0.0..=most).contains(value))?;
        Some((value / most * 255.0).round() as u8)
    };
    let parts = list.split([',', ' ', '/']).filter(|part| !part.is_empty());
    match parts.enumerate().map(byte).collect::<Option<Vec<_>>>()?[..] {
        [red, green, blue] => Some([red, green, blue, 255]),
        [red, green, blue, alpha] => Some([red, green, blue, alpha]),
        _ => None,
    }
}

/// Truncates as FFmpeg does: `@0.5` is 127.
fn opacity(text: &str) -> Option<u8> {
    match text.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => text.parse::<f64>().ok().filter(|value| (0.0..=1.0).contains(value)).map(|value| (value * 255.0) as u8),
    }
}
