//! The boxes of a HEIF file, as items with their properties, their links and their data.

mod read;
mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use mp4_atom::{FourCC, ItemInfoEntry};
pub use read::{Found, read};
pub use write::write;

pub use crate::inventory::mp4::atom::Kind;

/// All that the `meta` box describes.
#[derive(Clone, Default)]
pub struct Meta {
    pub primary: u32,
    pub items: BTreeMap<u32, Item>,
    pub groups: Vec<Group>,
}

/// A picture, a tile or a piece of metadata.
#[derive(Clone)]
pub struct Item {
    pub info: ItemInfoEntry,
    /// In the order in which they apply.
    pub properties: Vec<Property>,
    /// The items that it refers to, by the kind of reference.
    pub links: Vec<(Kind, Vec<u32>)>,
    pub data: Data,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Property {
    pub kind: Kind,
    pub body: Arc<[u8]>,
    /// Whether a reader that does not know it must leave the item alone.
    pub essential: bool,
}

/// Items that belong together: alternatives, a stereo pair, a burst.
#[derive(Clone)]
pub struct Group {
    pub kind: Kind,
    pub id: u32,
    pub members: Vec<u32>,
    /// The box's version and flags, and what follows the members.
    pub head: [u8; 4],
    pub tail: Vec<u8>,
    pub properties: Vec<Property>,
}

/// An item's bytes, which may lie in several places.
#[derive(Clone, Default)]
pub struct Data {
    file: Arc<Vec<u8>>,
    extents: Vec<Range<usize>>,
    /// Whether some lie beyond the end of the file.
    pub is_cut: bool,
}

impl Data {
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match &self.extents[..] {
            [only] => Cow::Borrowed(&self.file[only.clone()]),
            several => several.iter().flat_map(|extent| &self.file[extent.clone()]).copied().collect(),
        }
    }

    pub fn length(&self) -> usize {
        self.extents.iter().map(Range::len).sum()
    }
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Data {
        Data { extents: std::iter::once(0..bytes.len()).collect(), file: Arc::new(bytes), is_cut: false }
    }
}

impl Property {
    pub fn new(kind: &Kind, body: &[u8]) -> Property {
        Property { kind: *kind, body: body.into(), essential: false }
    }

    pub fn essential(self) -> Property {
        Property { essential: true, ..self }
    }
}

impl Item {
    /// An item that is not shown by itself.
    pub fn hidden(id: u32, kind: &Kind) -> Item {
        let info = ItemInfoEntry {
            item_id: id,
            item_protection_index: 0,
            item_type: Some(FourCC::new(kind)),
            item_name: String::new(),
            content_type: None,
            content_encoding: None,
            item_uri_type: None,
            item_not_in_presentation: true,
        };
        Item { info, properties: Vec::new(), links: Vec::new(), data: Data::default() }
    }

    pub fn shown(id: u32, kind: &Kind) -> Item {
        let mut item = Item::hidden(id, kind);
        item.info.item_not_in_presentation = false;
        item
    }

    pub fn id(&self) -> u32 {
        self.info.item_id
    }

    pub fn kind(&self) -> Kind {
        self.info.item_type.map_or(*b"mime", Kind::from)
    }

    /// The body of its first property of this kind.
    pub fn property(&self, kind: &Kind) -> Option<&Arc<[u8]>> {
        self.properties.iter().find(|property| &property.kind == kind).map(|property| &property.body)
    }

    pub fn targets(&self, kind: &Kind) -> impl Iterator<Item = u32> {
        self.links.iter().filter(move |(known, _)| known == kind).flat_map(|(_, targets)| targets).copied()
    }
}

/// A kind as messages show it.
pub fn name(kind: &Kind) -> String {
    format!("'{}'", kind.escape_ascii())
}
