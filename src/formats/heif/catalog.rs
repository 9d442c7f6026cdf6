//! What the reader leaves for the writer: every item but the pixels, under the numbers by which they refer to each other.

use super::boxes::{Group, Item};
use crate::metadata::bytes::be;
use crate::metadata::exif;
use crate::pad::units::Size;

pub const XMP_TYPE: &str = "application/rdf+xml";
/// The most that a compressed XMP packet is inflated to.
const MOST_XMP_BYTES: usize = 64 << 20;

pub struct Catalog {
    pub primary: u32,
    /// One for each stream.
    pub parts: Vec<Part>,
    /// The items that are no pictures, but for the next two.
    pub extras: Vec<Item>,
    /// The items behind the main picture's metadata.
    pub exif: Option<Item>,
    pub xmp: Option<Item>,
    pub groups: Vec<Group>,
}

/// A picture that is padded.
pub struct Part {
    /// With only those properties and links that still hold for the canvas.
    pub item: Item,
    pub alpha: Option<u32>,
    /// Each one's number and size.
    pub thumbnails: Vec<(u32, Size)>,
}

impl Catalog {
    /// For a source of another format.
    pub fn of_one_picture() -> Catalog {
        let part = Part { item: Item::shown(1, b"grid"), alpha: None, thumbnails: Vec::new() };
        Catalog { primary: 1, parts: vec![part], extras: Vec::new(), exif: None, xmp: None, groups: Vec::new() }
    }

    /// Every number that is in use.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        let of_parts = self.parts.iter().flat_map(Part::ids);
        let items = self.extras.iter().chain(&self.exif).chain(&self.xmp);
        of_parts.chain(items.map(Item::id)).chain(self.groups.iter().map(|group| group.id))
    }
}

impl Part {
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.thumbnails.iter().map(|(id, _)| *id).chain(self.alpha).chain([self.item.id()])
    }
}

/// The TIFF structure in an `Exif` item. The item starts with its offset, which some programs get wrong or leave out.
pub fn exif_of(item: &Item) -> Option<Vec<u8>> {
    let bytes = (&item.kind() == b"Exif").then(|| item.data.bytes())?;
    let is_tiff = |at: &usize| matches!(bytes.get(*at..), Some([b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..]));
    let start = be(&bytes, 0, 4).map(|offset| offset + 4).into_iter().chain(0..32).find(is_tiff)?;
    Some(bytes[start..].to_vec())
}

/// Phones look for the prefix that JPEG has.
pub fn set_exif(item: &mut Item, tiff: &[u8]) {
    item.data = [&(exif::PREFIX.len() as u32).to_be_bytes(), exif::PREFIX, tiff].concat().into();
}

pub fn xmp_of(item: &Item) -> Option<Vec<u8>> {
    let bytes = (item.info.content_type.as_deref() == Some(XMP_TYPE)).then(|| item.data.bytes())?;
    match item.info.content_encoding.as_deref().unwrap_or_default() {
        "" => Some(bytes.into_owned()),
        _ => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&bytes, MOST_XMP_BYTES)
            .or_else(|_| miniz_oxide::inflate::decompress_to_vec_with_limit(&bytes, MOST_XMP_BYTES))
            .ok(),
    }
}

pub fn set_xmp(item: &mut Item, packet: Vec<u8>) {
    (item.info.content_type, item.info.content_encoding) = (Some(XMP_TYPE.into()), None);
    item.data = packet.into();
}
