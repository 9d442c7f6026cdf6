//! The formats that hold little or nothing besides their pixels, and those whose metadata is not read.

mod jpeg2000;
mod pnm;

pub use pnm::MAXVAL;

use std::ops::Range;

use super::bytes::{le, put};
use super::{Density, Metadata, Native, Unit};

/// The byte of a QOI header that is 1 for linear light.
const QOI_SPACE: Range<usize> = 13..14;
const SGI_NAME: Range<usize> = 24..104;
const PCX_DENSITY: usize = 12;

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    match file {
        [b'q', b'o', b'i', b'f', ..] => {
            keep_field(file, QOI_SPACE, "mark of linear light", found)?;
            let end = memchr::memmem::rfind(file, &1u64.to_be_bytes())?;
            // Pixels may look like the end too, so only padding can be told from a cut.
            return file[end + 8..].iter().all(|&byte| byte == 0).then_some(());
        }
        [b'P', b'1'..=b'7', gap, ..] if gap.is_ascii_whitespace() || *gap == b'#' => return pnm::read(file, found),
        [0x01, 0xda, ..] => keep_field(file, SGI_NAME, "image name", found)?,
        [0x0a, 0..=5, 0 | 1, ..] => {
            let [x, y] = [PCX_DENSITY, PCX_DENSITY + 2].map(|at| le(file, at, 2).unwrap_or(0));
            found.density = Density::new(x as f64, y as f64, Unit::Inch).filter(|_| x > 1 && y > 1);
        }
        [0, 0, 0, 12, b'j', b'P', b' ', b' ', ..] => return jpeg2000::read_boxes(file, found),
        [0xff, 0x4f, 0xff, 0x51, ..] => return jpeg2000::read_codestream(file, found),
        [b'#', b'?', ..] => read_radiance(file, found),
        // Float maps, PGX and Sun's rasters have no room for any.
        [b'P', b'F' | b'f' | b'H' | b'h' | b'G', ..] | [0x59, 0xa6, 0x6a, 0x95, ..] => {}
        _ if file.starts_with(b"#define") => {
            if memchr::memmem::find(file, b"_x_hot").is_some() {
                found.lose("hot spot");
            }
        }
        _ => found.is_unread = true,
    }
    Some(())
}

/// Keeps a field of the header, unless it is empty, for a file that starts with the same two bytes.
fn keep_field(file: &[u8], place: Range<usize>, name: &'static str, found: &mut Metadata) -> Option<()> {
    let field = file.get(place)?;
    if field[0] != 0 {
        found.native.push(Native::new((!field.starts_with(b"no name")).then_some(name), &file[..2], field));
    }
    Some(())
}

/// Names the lines of the header that say more than which program wrote it.
fn read_radiance(file: &[u8], found: &mut Metadata) {
    for line in file.split(|&byte| byte == b'\n').take_while(|line| !line.is_empty()) {
        let (key, value) = line.split_at(line.iter().position(|&byte| byte == b'=').unwrap_or(line.len()));
        let number = str::from_utf8(value).ok().and_then(|value| value.get(1..)?.trim().parse::<f64>().ok());
        match key {
            [b'#', b'?', ..] | b"FORMAT" | b"SOFTWARE" => {}
            b"EXPOSURE" | b"GAMMA" | b"PIXASPECT" if number == Some(1.0) => {}
            b"EXPOSURE" | b"GAMMA" | b"PIXASPECT" | b"PRIMARIES" | b"COLORCORR" | b"VIEW" => {
                found.lose(format!("Radiance {}", key.escape_ascii()));
            }
            _ => found.lose("Radiance header lines"),
        }
    }
}

/// Names the bytes that follow a file's end, unless they only fill it up.
pub fn note_trailing(rest: &[u8], found: &mut Metadata) {
    if rest.iter().any(|byte| !matches!(byte, 0 | 0x1a | 0xff) && !byte.is_ascii_whitespace()) {
        found.lose("data after the end of the picture");
    }
}

pub fn write(mut file: Vec<u8>, from: &mut Metadata) -> Option<Vec<u8>> {
    let place = match file[..] {
        [b'q', b'o', b'i', b'f', ..] => QOI_SPACE,
        [0x01, 0xda, ..] => SGI_NAME,
        [b'P', b'1'..=b'7', b'\n', ..] => return Some(pnm::write(file, from)),
        [0x0a, 5, 1, ..] => {
            if let Some(density) = from.density.take_if(|density| density.unit != Unit::None) {
                let dots = density.per_metre().map(|dots| ((f64::from(dots) * 0.0254).round() as u16).to_le_bytes());
                put(&mut file, PCX_DENSITY, dots.as_flattened())?;
            }
            return Some(file);
        }
        _ => return Some(file),
    };
    if let Some(index) = from.native.iter().position(|field| from.format.is_none() && field.id == file[..2]) {
        put(&mut file, place.start, &from.native.remove(index).data)?;
    }
    Some(file)
}
