//! The attributes in an OpenEXR header.

use super::bytes::{le, le32, span, split_at_nul};
use super::values::is_encoder_signature;
use super::{Density, ImageKind, Metadata, Native, Text, Unit};

const HEADER: usize = 8;
const TILED: u8 = 0x02;
const LONG_NAMES: u8 = 0x04;
const MULTIPART: u8 = 0x10;
const HALF: usize = 1;
/// Attributes that say how the pixels are stored, which is the encoder's business.
const STRUCTURAL: [&[u8]; 14] = [
    b"channels",
    b"chunkCount",
    b"compression",
    b"dataWindow",
    b"displayWindow",
    b"dwaCompressionLevel",
    b"lineOrder",
    b"maxSamplesPerPixel",
    b"name",
    b"pixelAspectRatio",
    b"tiles",
    b"type",
    b"version",
    b"zipCompressionLevel",
];

struct Attribute<'a> {
    name: &'a [u8],
    value: &'a [u8],
    whole: &'a [u8],
}

/// The attributes of the first part, and what follows them.
fn attributes(file: &[u8]) -> Option<(Vec<Attribute<'_>>, &[u8])> {
    let (mut rest, mut attributes) = (file.get(HEADER..)?, Vec::new());
    loop {
        let (name, after) = split_at_nul(rest)?;
        if name.is_empty() {
            return Some((attributes, after));
        }
        let (_type, after) = split_at_nul(after)?;
        let value = span(after, 4, le(after, 0, 4)?)?;
        let whole = rest.split_off(..rest.len() - after.len() + 4 + value.len())?;
        attributes.push(Attribute { name, value, whole });
    }
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let (attributes, body) = attributes(file)?;
    for &Attribute { name, value, whole } in &attributes {
        let mut keep = |label| found.native.push(Native::new(label, name, whole));
        match name {
            b"channels" => read_channels(value, found),
            b"compression" => {
                found.compression = ["none", "rle", "zip1", "zip16"].get(le(value, 0, 1)?.min(3)).copied();
            }
            b"tiles" if le(value, 8, 1)? & 15 != 0 => found.lose("EXR mip levels"),
            b"preview" => found.lose("EXR preview"),
            b"comments" => found.texts.push(Text::comment(value)),
            _ if STRUCTURAL.contains(&name) => {}
            b"writer" if is_encoder_signature(value) => {}
            b"screenWindowCenter" | b"screenWindowWidth" | b"framesPerSecond" | b"gamma" => keep(None),
            _ => keep(Some("EXR attributes")),
        }
    }
    let window = |name: &[u8]| {
        let value = attributes.iter().find(|attribute| attribute.name == name)?.value;
        <[[u8; 4]; 4]>::try_from(value.as_chunks().0).ok().map(|edges| edges.map(i32::from_le_bytes))
    };
    let (data, display) = (window(b"dataWindow")?, window(b"displayWindow")?);
    if (0..2).any(|axis| data[axis] < display[axis] || data[axis + 2] > display[axis + 2]) {
        found.lose("pixels outside the EXR display window");
    }
    if file[5] & MULTIPART != 0 {
        found.lose("further EXR parts");
        return Some(());
    }
    // FFmpeg fills a block that is missing with black. A writer that never came back to its table left it zero.
    // The table ends where the earliest block starts, which is not its first if the lines run upwards.
    let (mut at, mut earliest, mut last) = (file.len() - body.len(), usize::MAX, 0);
    while at < earliest {
        let offset = le(file, at, 8)?;
        (at, earliest, last) = (at + 8, earliest.min(offset), last.max(offset));
    }
    if last == 0 {
        return Some(());
    }
    let (block, place) = (file.get(last..)?, if file[5] & TILED != 0 { 16 } else { 4 });
    span(block, place + 4, le(block, place, 4)?).map(drop)
}

fn read_channels(mut list: &[u8], found: &mut Metadata) {
    let mut types = Vec::new();
    while let Some((name, rest)) = split_at_nul(list)
        && let Some((fields, rest)) = rest.split_at_checked(16)
    {
        match name {
            [letter] if b"RGBAY".contains(&letter.to_ascii_uppercase()) => types.push(le(fields, 0, 4)),
            _ => found.lose("EXR layers and channels other than RGBA"),
        }
        list = rest;
    }
    found.half_float = !types.is_empty() && types.iter().all(|&kind| kind == Some(HALF));
}

pub fn write(file: &[u8], from: &mut Metadata) -> Option<Vec<u8>> {
    let (own, body) = attributes(file)?;
    let mut ours = from.take_native(ImageKind::Exr);
    let mut add = |name: &str, kind: &str, value: &[u8]| {
        let whole = [name.as_bytes(), &[0], kind.as_bytes(), &[0], &le32(value.len())?, value].concat();
        ours.push(Native::new(None, name.as_bytes(), &whole));
        Some(())
    };
    if !from.texts.is_empty() {
        add("comments", "string", &from.texts.drain(..).map(|text| text.line()).collect::<Vec<_>>().join(&b'\n'))?;
    }
    if let Some(Density { x, unit, .. }) = from.density.take_if(|density| density.is_deliberate()) {
        add("xDensity", "float", &((if unit == Unit::Inch { x } else { x * 2.54 }) as f32).to_le_bytes())?;
    }
    let mut out = file[..HEADER].to_vec();
    // The limit of 31 bytes holds for the names of types too.
    if ours.iter().flat_map(|item| item.data.split(|&byte| byte == 0).take(2)).any(|name| name.len() > 31) {
        out[5] |= LONG_NAMES;
    }
    let kept = own.iter().filter(|attribute| ours.iter().all(|item| item.id != attribute.name));
    kept.for_each(|attribute| out.extend_from_slice(attribute.whole));
    ours.iter().for_each(|item| out.extend_from_slice(&item.data));
    out.push(0);
    // A table of where each block of lines starts comes next, and ends where the first block does start.
    let (old_start, new_start) = (file.len() - body.len(), out.len());
    let (table, blocks) = body.split_at_checked(le(body, 0, 8)?.checked_sub(old_start)?)?;
    for &offset in table.as_chunks().0 {
        let within = u64::from_le_bytes(offset).checked_sub(old_start as u64)?;
        out.extend(within.checked_add(new_start as u64)?.to_le_bytes());
    }
    out.extend_from_slice(blocks);
    Some(out)
}
