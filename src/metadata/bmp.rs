//! BMP's header. Places count from the start of the file.

use super::bytes::{le, le32, put, span};
use super::{Density, Metadata, Unit};

const FILE_SIZE: usize = 2;
const PIXELS_START: usize = 10;
/// The header begins with its own size, and the place of a profile counts from here.
const HEADER: usize = 14;
const BITS: usize = 28;
const COMPRESSION: usize = 30;
const DENSITY: usize = 38;
const MASKS: usize = 54;
const COLOR_SPACE: usize = 70;
const INTENT: usize = 122;
const PROFILE: usize = 126;

const BASIC_HEADER_BYTES: usize = 40;
const V5_HEADER_BYTES: usize = 124;
const BIT_FIELDS: usize = 3;

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let header = le(file, HEADER, 4)?;
    if header >= BASIC_HEADER_BYTES {
        found.density = Density::from_metres(le(file, DENSITY, 4)?, le(file, DENSITY + 4, 4)?);
    }
    if header >= V5_HEADER_BYTES {
        match span(file, COLOR_SPACE, 4)? {
            b"DEBM" => found.icc = Some(span(file, HEADER + le(file, PROFILE, 4)?, le(file, PROFILE + 4, 4)?)?.into()),
            b"KNIL" => found.lose("link to an ICC profile"),
            _ => {}
        }
    }
    Some(())
}

pub fn write(mut file: Vec<u8>, from: &mut Metadata) -> Option<Vec<u8>> {
    if let Some(density) = from.density.take_if(|density| density.unit != Unit::None) {
        put(&mut file, DENSITY, density.per_metre().map(u32::to_le_bytes).as_flattened())?;
    }
    // Only version 5 of the header has a profile, and without its mask most readers ignore alpha.
    let alpha = le(&file, BITS, 2)? == 32;
    if le(&file, HEADER, 4)? != BASIC_HEADER_BYTES || !(alpha || from.icc.is_some()) {
        return Some(file);
    }
    let old_end = MASKS + if le(&file, COMPRESSION, 4)? == BIT_FIELDS { 12 } else { 0 };
    let mut out = file.get(..old_end)?.to_vec();
    out.resize(HEADER + V5_HEADER_BYTES, 0);
    let pixels_start = le(&file, PIXELS_START, 4)? + out.len() - old_end;
    out.extend_from_slice(&file[old_end..]);
    put(&mut out, COLOR_SPACE, b"BGRs")?;
    // Perceptual.
    let mut numbers = vec![(HEADER, V5_HEADER_BYTES), (PIXELS_START, pixels_start), (INTENT, 4)];
    if alpha {
        numbers.push((COMPRESSION, BIT_FIELDS));
        numbers.extend((MASKS..).step_by(4).zip([0xff_0000, 0xff00, 0xff, 0xff00_0000]));
    }
    if let Some(profile) = from.icc.take() {
        put(&mut out, COLOR_SPACE, b"DEBM")?;
        numbers.extend([(PROFILE, out.len() - HEADER), (PROFILE + 4, profile.len())]);
        out.extend(profile);
    }
    numbers.push((FILE_SIZE, out.len()));
    numbers.into_iter().try_for_each(|(at, number)| put(&mut out, at, &le32(number)?))?;
    Some(out)
}
