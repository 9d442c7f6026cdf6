//! TIFF's tags. Those that describe the picture, and that no format has another place for, travel as EXIF.

use super::bytes::{le, span};
use super::ifd::{
    self, BYTE, COMPRESSION, Directory, ICC, IPTC, Listing, ORIENTATION, Order, PHOTOSHOP, RESOLUTION_UNIT, UNDEFINED,
    Value, X_RESOLUTION, XMP, Y_RESOLUTION,
};
use super::values::is_encoder_signature;
use super::{Density, ImageKind, Metadata, Native, Text, Unit, photoshop};
use crate::pad::units::Orientation;

pub const SUBFILE_TYPE: u16 = 254;
pub const OLD_SUBFILE_TYPE: u16 = 255;
pub const BITS: u16 = 258;
pub const PHOTOMETRIC: u16 = 262;
pub const FILL_ORDER: u16 = 266;
pub const DESCRIPTION: u16 = 270;
pub const MAKE: u16 = 271;
pub const STRIP_OFFSETS: u16 = 273;
pub const SAMPLES: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
pub const STRIP_LENGTHS: u16 = 279;
pub const PLANAR_CONFIGURATION: u16 = 284;
pub const FAX_OPTIONS: u16 = 292;
pub const PAGE_NUMBER: u16 = 297;
const SOFTWARE: u16 = 305;
pub const PREDICTOR: u16 = 317;
pub const COLOR_MAP: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const TILE_OFFSETS: u16 = 324;
pub const TILE_LENGTHS: u16 = 325;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
pub const YCBCR_WEIGHTS: u16 = 529;
pub const YCBCR_SUBSAMPLING: u16 = 530;
pub const YCBCR_SITING: u16 = 531;
pub const YCBCR_RANGE: u16 = 532;
pub const PIXEL_SCALE: u16 = 33550;
pub const OLD_TRANSFORM: u16 = 33920;
pub const TIE_POINTS: u16 = 33922;
pub const TRANSFORM: u16 = 34264;
pub const GEO_KEYS: u16 = 34735;
pub const GDAL_METADATA: u16 = 42112;
pub const NO_DATA: u16 = 42113;
pub const DNG_VERSION: u16 = 50706;
pub const IMAGEJ_METADATA: u16 = 50839;
pub const RPC: u16 = 50844;
const DNG: std::ops::RangeInclusive<u16> = DNG_VERSION..=51200;

/// The tags for PNG's keywords.
const TEXTS: [(&str, u16); 8] = [
    ("Title", 269),
    ("Description", DESCRIPTION),
    (Text::COMMENT, DESCRIPTION),
    ("Source", 272),
    ("Software", SOFTWARE),
    ("Author", 315),
    ("Artist", 315),
    ("Copyright", 33432),
];

/// What becomes of a tag.
#[derive(PartialEq)]
enum Fate {
    /// It says how the pixels are stored, which every writer says afresh.
    Storage,
    /// [`Metadata`] has a field for it.
    Field,
    /// Only a TIFF keeps it. It has a name if someone could miss it elsewhere.
    Native(Option<&'static str>),
    /// It holds offsets or pixels that we cannot follow.
    Lost(&'static str),
    Exif,
}

/// Whether a tag places the picture on the earth.
pub fn is_geographic(tag: u16) -> bool {
    matches!(tag, PIXEL_SCALE | OLD_TRANSFORM | TIE_POINTS | TRANSFORM | GEO_KEYS..=34737 | RPC)
}

/// Whether a tag that someone could miss says what the samples mean.
pub fn is_of_samples(tag: u16) -> bool {
    matches!(tag, 333 | NO_DATA)
}

fn fate(tag: u16) -> Fate {
    match tag {
        256..=259 | 262 | 266 | 273 | 277..=279 | 284 | 288 | 289 | 292 | 293 | 317 | 322..=328 | 330 => Fate::Storage,
        338 | 339 | 347 | 512..=521 | 530 | 32995..=32998 | 50674 => Fate::Storage,
        ORIENTATION | XMP | IPTC | PHOTOSHOP | ICC => Fate::Field,
        254 | 255 | 263..=265 | 280..=283 | 290 | 291 | 296 | 297 | 320 | 321 | 332 | 334 | 336 => Fate::Native(None),
        340..=342 | 346 | 529 | 531 | 532 => Fate::Native(None),
        333 | 337 => Fate::Native(Some("names of inks and printer")),
        _ if is_geographic(tag) => Fate::Native(Some("GeoTIFF georeferencing")),
        GDAL_METADATA => Fate::Native(Some("GDAL metadata")),
        NO_DATA => Fate::Native(Some("nodata value")),
        50838 | IMAGEJ_METADATA => Fate::Native(Some("ImageJ metadata")),
        343..=345 => Fate::Lost("clipping path"),
        400 => Fate::Lost("TIFF-FX parameters"),
        33628..=33631 => Fate::Lost("MetaMorph tags"),
        34412 => Fate::Lost("Zeiss LSM information"),
        37724 => Fate::Lost("Photoshop layers"),
        50784 => Fate::Lost("SketchBook layers"),
        _ if DNG.contains(&tag) => Fate::Native(Some("private TIFF tags")),
        _ => Fate::Exif,
    }
}

/// The programs that describe a file's arrays in its description.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Tifffile,
    ImageJ,
    Ome,
}

impl Dialect {
    pub fn of(description: &str) -> Option<Dialect> {
        match description {
            text if text.starts_with('{') && text.contains("\"shape\":") => Some(Dialect::Tifffile),
            text if text.starts_with("shape=(") => Some(Dialect::Tifffile),
            text if text.starts_with("ImageJ=") || text.starts_with("SCIFIO=") => Some(Dialect::ImageJ),
            text if text.trim_end().ends_with("OME>") => Some(Dialect::Ome),
            _ => None,
        }
    }
}

/// Whether a description by tifffile states the array's shape and nothing else.
pub fn is_bare_shape(description: &str) -> bool {
    Dialect::of(description) == Some(Dialect::Tifffile) && description.matches('"').count() <= 2
}

/// Reads the first directory of a file whose pixels FFmpeg decodes.
pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let listing = Listing::read(file, Order::of(file)?.root(file)?, &mut (2 * file.len()))?;
    *found = describe(&listing);
    if listing.next != 0 {
        found.lose("further TIFF pages");
    }
    let last = |tag| listing.integers(tag).pop().unwrap_or(0);
    span(file, last(STRIP_OFFSETS), last(STRIP_LENGTHS)).filter(|_| !listing.is_cut).map(drop)
}

/// What one directory says besides its pixels. It is not yet [`settled`](Metadata::settled).
pub fn describe(listing: &Listing) -> Metadata {
    let mut found = Metadata { format: Some(ImageKind::Tiff), ..Metadata::default() };
    found.orientation = listing.integer(ORIENTATION).map(|value| Orientation::from_exif(value as u32));
    found.premultiplied = listing.integer(EXTRA_SAMPLES) == Some(1);
    found.compression = Some(match listing.integer(COMPRESSION) {
        None | Some(1) => "raw",
        Some(5) => "lzw",
        Some(32773) => "packbits",
        Some(_) => "deflate",
    });
    let resolution = |tag: u16| listing.tags.get(&tag)?.as_reals().first().copied();
    let unit = Unit::from_code(listing.integer(RESOLUTION_UNIT).unwrap_or(2).wrapping_sub(1));
    found.density = unit.and_then(|unit| Density::new(resolution(X_RESOLUTION)?, resolution(Y_RESOLUTION)?, unit));

    let bytes = |tag: u16| listing.tags.get(&tag).map(Value::bytes).filter(|bytes| !bytes.is_empty());
    photoshop::read(bytes(PHOTOSHOP).unwrap_or_default(), &mut found);
    found.icc = bytes(ICC).map(Vec::from);
    found.xmp = bytes(XMP).map(Vec::from);
    found.iptc = bytes(IPTC).map(Vec::from).or(found.iptc.take());

    let mut exif = Directory::new();
    let firsts = listing.tags.iter().map(|(tag, value)| (*tag, value, false));
    for (tag, value, is_repeat) in firsts.chain(listing.repeats.iter().map(|(tag, value)| (*tag, value, true))) {
        let fate = match (fate(tag), value.as_text()) {
            _ if tag == SOFTWARE && is_encoder_signature(value.bytes()) => Fate::Storage,
            (_, Some(text)) if tag == DESCRIPTION && Dialect::of(text).is_some() => {
                Fate::Native((!is_bare_shape(text)).then_some("description of its arrays"))
            }
            (Fate::Exif | Fate::Field, _) if is_repeat => Fate::Native(Some("repeated TIFF tags")),
            (fate, _) => fate,
        };
        match (fate, value) {
            (Fate::Native(name), Value::Plain(kind, bytes)) => {
                found.native.push(Native::new(name, [tag, *kind].map(u16::to_le_bytes).as_flattened(), bytes));
            }
            (Fate::Lost(name), _) => found.lose(name),
            (Fate::Exif, _) => _ = exif.insert(tag, value.clone()),
            _ => {}
        }
    }
    if let Some(tag) = listing.unread.iter().find(|&&tag| fate(tag) != Fate::Storage) {
        found.lose(format!("TIFF tags that cannot be read, such as {tag}"));
    }
    if !exif.is_empty() {
        let mut bytes = Order::default().header();
        found.exif = ifd::append(&mut bytes, 4, &exif).map(|()| bytes);
    }
    found
}

/// Takes out the tags that only a TIFF keeps, as they were.
pub fn take_native(from: &mut Metadata) -> Vec<(u16, Value)> {
    let entry = |Native { id, data, .. }| Some((le(&id, 0, 2)? as u16, Value::Plain(le(&id, 2, 2)? as u16, data)));
    from.take_native(ImageKind::Tiff).into_iter().filter_map(entry).collect()
}

/// Takes out all else that a TIFF holds, as tags.
pub fn take_tags(from: &mut Metadata) -> Directory {
    let mut tags = Directory::new();
    if let Some(exif) = from.exif.as_deref().and_then(ifd::parse) {
        let describes = |tag: u16| match fate(tag) {
            Fate::Exif | Fate::Field => true,
            Fate::Native(Some(_)) => !DNG.contains(&tag),
            _ => [X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT].contains(&tag),
        };
        // libtiff refuses a file over a value that says nothing.
        let says_anything = |tag: u16, value: &Value| match value {
            Value::Plain(_, bytes) if tag == RESOLUTION_UNIT => matches!(le(bytes, 0, 2), Some(1..=3)),
            Value::Plain(_, bytes) => !bytes.is_empty(),
            _ => true,
        };
        tags.extend(exif.into_iter().filter(|(tag, value)| describes(*tag) && says_anything(*tag, value)));
        from.exif = None;
    }
    from.texts.retain(|text| {
        let free = TEXTS.iter().find(|(keyword, tag)| *keyword == text.keyword && !tags.contains_key(tag));
        free.map(|&(_, tag)| tags.insert(tag, Value::text(&text.value))).is_none()
    });
    if let Some(Density { x, y, unit }) = from.density.take() {
        tags.extend([(X_RESOLUTION, Value::rational(x)), (Y_RESOLUTION, Value::rational(y))]);
        tags.insert(RESOLUTION_UNIT, Value::short(unit as u16 + 1));
    }
    let resources = Some(std::mem::take(&mut from.photoshop)).filter(|resources| !resources.is_empty());
    let blocks = [
        (XMP, BYTE, from.xmp.take()),
        (IPTC, UNDEFINED, from.iptc.take()),
        (PHOTOSHOP, BYTE, resources),
        (ICC, UNDEFINED, from.icc.take()),
    ];
    tags.extend(
        blocks
            .into_iter()
            .filter_map(|(tag, kind, bytes)| Some((tag, Value::Plain(kind, bytes.filter(|it| !it.is_empty())?)))),
    );
    tags
}

/// Gives a `file` by FFmpeg's encoder a new directory at its end. The pixels stay where they are.
pub fn write(mut file: Vec<u8>, from: &mut Metadata, alpha: bool) -> Option<Vec<u8>> {
    let (order, mut tags, mut ours) = (Order::of(&file)?, ifd::parse(&file)?, take_tags(from));
    // FFmpeg does not say that the last sample is alpha, so other readers have to guess.
    let entries = order.first(&file)?.0;
    let colors = if order.find(&file, &entries, PHOTOMETRIC)? < 2 { 1 } else { 3 };
    if alpha && order.find(&file, &entries, SAMPLES) == Some(colors + 1) {
        ours.insert(EXTRA_SAMPLES, Value::short(if from.premultiplied { 1 } else { 2 }));
    }
    if !ours.is_empty() {
        tags.extend(ours);
        ifd::append(&mut file, 4, &tags)?;
    }
    Some(file)
}
