//! The attributes in an OpenEXR header, as bytes, so that those of any type are written back as they came.

use super::bytes::{le, le32, span, split_at_nul};
use super::values::is_encoder_signature;
use super::{Density, ImageKind, Metadata, Native, Text, Unit};

/// The bytes of the magic number, the version and the flags.
pub const START: usize = 8;
/// The flags, which lie in this byte.
pub const FLAGS: usize = 5;
pub const TILED: u8 = 0x02;
pub const LONG_NAMES: u8 = 0x04;
pub const DEEP: u8 = 0x08;
pub const MULTIPART: u8 = 0x10;
/// The longest name in a file without [`LONG_NAMES`].
pub const SHORT_NAME: usize = 31;
const HALF: usize = 1;
/// Attributes that say how the pixels are stored, which is the encoder's business.
pub const STRUCTURAL: [&[u8]; 14] = [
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

#[derive(Clone)]
pub struct Attribute {
    pub name: Vec<u8>,
    pub kind: Vec<u8>,
    pub value: Vec<u8>,
}

impl Attribute {
    pub fn new(name: &str, kind: &str, value: &[u8]) -> Attribute {
        Attribute { name: name.into(), kind: kind.into(), value: value.into() }
    }

    /// Takes one from the front of `bytes`.
    pub fn take(bytes: &mut &[u8]) -> Option<Attribute> {
        let (name, rest) = split_at_nul(bytes)?;
        let (kind, rest) = split_at_nul(rest)?;
        let value = span(rest, 4, le(rest, 0, 4)?)?;
        *bytes = &rest[4 + value.len()..];
        Some(Attribute { name: name.into(), kind: kind.into(), value: value.into() })
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        Some([&self.name[..], &[0], &self.kind, &[0], &le32(self.value.len())?, &self.value].concat())
    }

    pub fn has_long_name(&self) -> bool {
        self.name.len().max(self.kind.len()) > SHORT_NAME
    }
}

/// The value of the attribute called `name`.
pub fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a [u8]> {
    attributes.iter().find(|attribute| attribute.name == name.as_bytes()).map(|attribute| &attribute.value[..])
}

/// The attributes of each part, and what follows them.
pub fn headers(file: &[u8]) -> Option<(Vec<Vec<Attribute>>, &[u8])> {
    let (mut rest, mut parts) = (file.get(START..)?, Vec::new());
    loop {
        let mut attributes = Vec::new();
        while *rest.first()? != 0 {
            attributes.push(Attribute::take(&mut rest)?);
        }
        rest = &rest[1..];
        if attributes.is_empty() {
            return Some((parts, rest));
        }
        parts.push(attributes);
        if file[FLAGS] & MULTIPART == 0 {
            return Some((parts, rest));
        }
    }
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    read_part(headers(file)?.0.first()?, found)
}

pub fn read_part(attributes: &[Attribute], found: &mut Metadata) -> Option<()> {
    for attribute in attributes {
        let (name, value) = (&attribute.name[..], &attribute.value[..]);
        let label = match name {
            b"comments" if attribute.kind == b"string" => {
                found.texts.push(Text::comment(value));
                continue;
            }
            b"preview" => {
                found.lose("EXR preview");
                continue;
            }
            b"writer" if is_encoder_signature(value) => continue,
            b"tiles" if le(value, 8, 1)? & 15 != 0 => Some("EXR mip levels"),
            b"chromaticities" => Some("EXR chromaticities"),
            b"screenWindowCenter" | b"screenWindowWidth" | b"framesPerSecond" | b"gamma" => None,
            _ if STRUCTURAL.contains(&name) => None,
            _ => Some("EXR attributes"),
        };
        found.native.push(Native::new(label, name, &attribute.bytes()?));
    }
    let compression = le(find(attributes, "compression")?, 0, 1)?;
    found.compression = Some(["none", "rle", "zip1", "zip16"][compression.min(3)]);
    found.half_float = is_half(find(attributes, "channels")?);
    Some(())
}

/// Whether the colours in a list of channels are all halves.
fn is_half(mut list: &[u8]) -> bool {
    let mut types = Vec::new();
    while let Some((name, rest)) = split_at_nul(list)
        && let Some((fields, rest)) = rest.split_at_checked(16)
    {
        if matches!(name.to_ascii_uppercase()[..], [letter] | [.., b'.', letter] if b"RGBAY".contains(&letter)) {
            types.push(le(fields, 0, 4));
        }
        list = rest;
    }
    !types.is_empty() && types.iter().all(|&kind| kind == Some(HALF))
}

/// Takes out of `from` what an EXR holds of the metadata that formats share.
pub fn take_shared(from: &mut Metadata) -> Vec<Attribute> {
    let mut attributes = Vec::new();
    if !from.texts.is_empty() {
        let lines: Vec<_> = from.texts.drain(..).map(|text| text.line()).collect();
        attributes.push(Attribute::new("comments", "string", &lines.join(&b'\n')));
    }
    if let Some(Density { x, unit, .. }) = from.density.take_if(|density| density.is_deliberate()) {
        let per_inch = if unit == Unit::Inch { x } else { x * 2.54 };
        attributes.push(Attribute::new("xDensity", "float", &(per_inch as f32).to_le_bytes()));
    }
    attributes
}

/// Adds to a file from FFmpeg's encoder, which has one part of scan lines at the origin.
pub fn write(file: &[u8], from: &mut Metadata) -> Option<Vec<u8>> {
    let (parts, body) = headers(file)?;
    let mut ours = Vec::new();
    for item in from.take_native(ImageKind::Exr) {
        let attribute = Attribute::take(&mut &item.data[..])?;
        match &item.id[..] {
            b"displayWindow" if le(&attribute.value, 0, 8) != Some(0) => from.lose("EXR windows' origin"),
            b"tiles" => from.lose(item.name.unwrap_or("EXR tiles")),
            name if STRUCTURAL.contains(&name) => {}
            _ => ours.push(attribute),
        }
    }
    ours.extend(take_shared(from));
    let mut out = file[..START].to_vec();
    if ours.iter().any(Attribute::has_long_name) {
        out[FLAGS] |= LONG_NAMES;
    }
    let kept = parts.first()?.iter().filter(|attribute| ours.iter().all(|other| other.name != attribute.name));
    for attribute in kept.chain(&ours) {
        out.extend(attribute.bytes()?);
    }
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
