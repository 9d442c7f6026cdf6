//! The image file directories of TIFF and BigTIFF, which EXIF also uses.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use super::bytes::{be, le, put, span};

pub const BYTE: u16 = 1;
pub const ASCII: u16 = 2;
pub const SHORT: u16 = 3;
pub const LONG: u16 = 4;
pub const RATIONAL: u16 = 5;
pub const UNDEFINED: u16 = 7;
const FLOAT: u16 = 11;
const DOUBLE: u16 = 12;
const POINTER: u16 = 13;
const LONG8: u16 = 16;
const POINTER8: u16 = 18;

pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const COMPRESSION: u16 = 259;
pub const ORIENTATION: u16 = 274;
pub const X_RESOLUTION: u16 = 282;
pub const Y_RESOLUTION: u16 = 283;
pub const RESOLUTION_UNIT: u16 = 296;
pub const SUB_DIRECTORIES: u16 = 330;
pub const THUMBNAIL_START: u16 = 513;
pub const THUMBNAIL_LENGTH: u16 = 514;
pub const XMP: u16 = 700;
pub const IPTC: u16 = 33723;
pub const PHOTOSHOP: u16 = 34377;
pub const ICC: u16 = 34675;
pub const EXIF: u16 = 0x8769;
pub const MAKER_NOTE: u16 = 0x927c;
pub const GPS: u16 = 0x8825;
pub const INTEROPERABILITY: u16 = 0xa005;

/// The bytes in one value of a type, and in each of the numbers that it is made of.
fn sizes(kind: u16) -> Option<(usize, usize)> {
    match kind {
        1 | 2 | 6 | 7 | 129 => Some((1, 1)),
        3 | 8 => Some((2, 2)),
        4 | 9 | 11 | 13 => Some((4, 4)),
        5 | 10 => Some((8, 4)),
        12 | 16..=18 => Some((8, 8)),
        _ => None,
    }
}

fn is_whole_number(kind: u16) -> bool {
    matches!(kind, BYTE | SHORT | LONG | POINTER | LONG8 | POINTER8)
}

/// The byte order of a TIFF structure, and the width of its offsets.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub big_endian: bool,
    pub is_big_tiff: bool,
}

/// One entry of a directory, by its place in the file.
pub struct IfdEntry {
    pub at: usize,
    pub tag: u16,
    pub kind: u16,
    pub value: Range<usize>,
}

impl Order {
    pub fn of(file: &[u8]) -> Option<Order> {
        match *file {
            [b'I', b'I', version @ (42 | 43), 0, ..] | [b'M', b'M', 0, version @ (42 | 43), ..] => {
                Some(Order { big_endian: file[0] == b'M', is_big_tiff: version == 43 })
            }
            _ => None,
        }
    }

    /// The start of a file with no directory yet.
    pub fn header(self) -> Vec<u8> {
        let words: &[u16] = if self.is_big_tiff { &[43, 8, 0, 0, 0, 0, 0] } else { &[42, 0, 0] };
        let words: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        [if self.big_endian { b"MM" } else { b"II" }, &self.swapped(&words, 2)[..]].concat()
    }

    /// The bytes of an offset. It is also the place of the link to the first directory.
    pub fn word(self) -> usize {
        if self.is_big_tiff { 8 } else { 4 }
    }

    /// The bytes of a directory's count, and of each of its entries.
    fn table(self) -> (usize, usize) {
        if self.is_big_tiff { (8, 20) } else { (2, 12) }
    }

    pub fn number(self, file: &[u8], at: usize, length: usize) -> Option<usize> {
        if self.big_endian { be(file, at, length) } else { le(file, at, length) }
    }

    /// `None` if the number or its place does not fit.
    pub fn set(self, file: &mut [u8], at: usize, length: usize, number: usize) -> Option<()> {
        let bytes = (number as u64).to_le_bytes();
        bytes[length..].iter().all(|&byte| byte == 0).then_some(())?;
        put(file, at, &self.swapped(&bytes[..length], length))
    }

    /// The sound entries of the directory at `at`, and where its link to the next one is.
    pub fn entries(self, file: &[u8], at: usize) -> Option<(Vec<IfdEntry>, usize)> {
        let (places, link) = self.places(file, at)?;
        Some((places.filter_map(|at| self.entry(file, at)).collect(), link))
    }

    fn places(self, file: &[u8], at: usize) -> Option<(impl Iterator<Item = usize>, usize)> {
        let (head, step) = self.table();
        let count = self.number(file, at, head).filter(|&count| count <= 0xffff)?;
        let link = at + head + step * count;
        Some(((at + head..link.min(file.len())).step_by(step), link))
    }

    /// Where the first entry with this tag is in the directory at `at`, even if its value is not in `file`.
    pub fn place_of(self, file: &[u8], at: usize, tag: u16) -> Option<usize> {
        let (mut places, _) = self.places(file, at)?;
        places.find(|&at| self.number(file, at, 2) == Some(tag.into()))
    }

    fn entry(self, file: &[u8], at: usize) -> Option<IfdEntry> {
        let (word, kind) = (self.word(), self.number(file, at + 2, 2)? as u16);
        let length = sizes(kind)?.0.checked_mul(self.number(file, at + 4, word)?)?;
        let offset = self.number(file, at + 4 + word, word)?;
        let start = if length <= word { at + 4 + word } else { offset };
        span(file, start, length)?;
        Some(IfdEntry { at, tag: self.number(file, at, 2)? as u16, kind, value: start..start + length })
    }

    /// Where the first directory is.
    pub fn root(self, file: &[u8]) -> Option<usize> {
        self.number(file, self.word(), self.word())
    }

    /// The [`entries`](Order::entries) of the first directory.
    pub fn first(self, file: &[u8]) -> Option<(Vec<IfdEntry>, usize)> {
        self.entries(file, self.root(file)?)
    }

    /// The first value of the entry with this tag, if it is a whole number.
    pub fn find(self, file: &[u8], entries: &[IfdEntry], tag: u16) -> Option<usize> {
        let entry = entries.iter().find(|entry| entry.tag == tag && is_whole_number(entry.kind))?;
        self.number(&file[entry.value.clone()], 0, sizes(entry.kind)?.0)
    }

    /// Where the camera maker's note lies, if the first directory's EXIF has one.
    pub fn maker_note(self, file: &[u8]) -> Option<Range<usize>> {
        let inner = self.entries(file, self.find(file, &self.first(file)?.0, EXIF)?)?.0;
        inner.into_iter().find(|entry| entry.tag == MAKER_NOTE).map(|entry| entry.value)
    }

    /// Numbers of `unit` bytes, from this order to little-endian or back.
    fn swapped(self, bytes: &[u8], unit: usize) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        if self.big_endian {
            bytes.chunks_mut(unit).for_each(<[u8]>::reverse);
        }
        bytes
    }
}

/// The value of a tag, apart from any file.
#[derive(Clone)]
pub enum Value {
    /// A type, and little-endian numbers of that type.
    Plain(u16, Vec<u8>),
    Nested(Directory),
    /// Bytes that are in the file already.
    Placed(Range<usize>),
}

impl Value {
    pub fn short(number: u16) -> Value {
        Value::shorts([number])
    }

    pub fn shorts(numbers: impl IntoIterator<Item = u16>) -> Value {
        Value::Plain(SHORT, numbers.into_iter().flat_map(u16::to_le_bytes).collect())
    }

    /// As LONGs, or as BigTIFF's LONG8s if one needs that.
    pub fn longs(numbers: &[usize]) -> Value {
        let (kind, size) = if numbers.iter().all(|&it| u32::try_from(it).is_ok()) { (LONG, 4) } else { (LONG8, 8) };
        Value::Plain(kind, numbers.iter().flat_map(|&it| (it as u64).to_le_bytes().into_iter().take(size)).collect())
    }

    pub fn rational(number: f64) -> Value {
        Value::rationals(&[number])
    }

    pub fn rationals(numbers: &[f64]) -> Value {
        let terms = |&number: &f64| {
            let scale = if number.fract() == 0.0 || number > 1e5 { 1.0 } else { 1e4 };
            [number * scale, scale]
        };
        let terms = numbers.iter().flat_map(terms);
        Value::Plain(RATIONAL, terms.flat_map(|term| (term.round() as u32).to_le_bytes()).collect())
    }

    pub fn doubles(numbers: &[f64]) -> Value {
        Value::Plain(DOUBLE, numbers.iter().flat_map(|number| number.to_le_bytes()).collect())
    }

    pub fn text(text: &[u8]) -> Value {
        Value::Plain(ASCII, [text, &[0]].concat())
    }

    pub fn bytes(&self) -> &[u8] {
        if let Value::Plain(_, bytes) = self { bytes } else { &[] }
    }

    /// Its text without the zeros at the end, if that is UTF-8.
    pub fn as_text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()).ok().map(|text| text.trim_end_matches('\0'))
    }

    /// Its numbers, if they are whole and unsigned.
    pub fn as_integers(&self) -> Vec<usize> {
        match (self, self.size()) {
            (Value::Plain(kind, bytes), Some(size)) if is_whole_number(*kind) => {
                bytes.chunks(size).filter_map(|number| le(number, 0, size)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Its numbers, if they are unsigned or floats.
    pub fn as_reals(&self) -> Vec<f64> {
        let ratio = |bytes: &[u8]| Some(le(bytes, 0, 4)? as f64 / le(bytes, 4, 4)? as f64);
        match self {
            Value::Plain(RATIONAL, bytes) => bytes.chunks(8).filter_map(ratio).collect(),
            Value::Plain(FLOAT, bytes) => bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it).into()).collect(),
            Value::Plain(DOUBLE, bytes) => bytes.as_chunks().0.iter().map(|it| f64::from_le_bytes(*it)).collect(),
            _ => self.as_integers().into_iter().map(|number| number as f64).collect(),
        }
    }

    fn size(&self) -> Option<usize> {
        if let Value::Plain(kind, _) = self { Some(sizes(*kind)?.0) } else { None }
    }
}

/// Values by tag.
pub type Directory = BTreeMap<u16, Value>;

/// All that one directory holds.
#[derive(Default)]
pub struct Listing {
    /// With EXIF's directories nested in it.
    pub tags: Directory,
    /// The later values of tags that come more than once.
    pub repeats: Vec<(u16, Value)>,
    /// The tags that have an unknown type, or lead to a directory that is unknown or cannot be read.
    pub unread: Vec<u16>,
    /// Where the next directory is, or 0.
    pub next: usize,
    /// Whether some of it lies beyond the end of the file.
    pub is_cut: bool,
}

impl Listing {
    /// Reads the directory at `at`. Entries can share their bytes, so these are taken out of a `budget`.
    pub fn read(file: &[u8], at: usize, budget: &mut usize) -> Option<Listing> {
        Listing::read_with(file, Order::of(file)?, at, &[EXIF, GPS], budget)
    }

    fn read_with(file: &[u8], order: Order, at: usize, nested: &[u16], budget: &mut usize) -> Option<Listing> {
        let (places, link) = order.places(file, at)?;
        let next = order.number(file, link, order.word());
        let mut found = Listing { next: next.unwrap_or(0), is_cut: next.is_none(), ..Listing::default() };
        for at in places {
            *budget = budget.checked_sub(1)?;
            let Some(entry) = order.entry(file, at) else {
                let is_known = order.number(file, at + 2, 2).is_some_and(|kind| sizes(kind as u16).is_some());
                found.is_cut |= is_known;
                found.unread.extend(order.number(file, at, 2).map(|tag| tag as u16));
                continue;
            };
            let (tag, bytes) = (entry.tag, &file[entry.value.clone()]);
            *budget = budget.checked_sub(bytes.len())?;
            let value = match entry.kind {
                _ if nested.contains(&tag) && !found.tags.contains_key(&tag) => {
                    let deeper: &[u16] = if tag == EXIF { &[INTEROPERABILITY] } else { &[] };
                    let at = order.find(file, &[entry], tag).filter(|&at| at != 0);
                    at.and_then(|at| Listing::read_with(file, order, at, deeper, budget)).map(|inner| {
                        found.unread.extend(inner.unread);
                        Value::Nested(inner.tags)
                    })
                }
                _ if [EXIF, GPS, INTEROPERABILITY].contains(&tag) => None,
                POINTER | POINTER8 if tag != SUB_DIRECTORIES => None,
                // These are bytes, whatever type they claim.
                _ if [XMP, IPTC, PHOTOSHOP, ICC].contains(&tag) => Some(Value::Plain(UNDEFINED, bytes.to_vec())),
                kind => Some(Value::Plain(kind, order.swapped(bytes, sizes(kind)?.1))),
            };
            match (value, found.tags.entry(tag)) {
                (None, _) => found.unread.push(tag),
                (Some(value), Entry::Vacant(place)) => _ = place.insert(value),
                (Some(value), Entry::Occupied(_)) => found.repeats.push((tag, value)),
            }
        }
        Some(found)
    }

    /// The numbers of a tag, if they are whole.
    pub fn integers(&self, tag: u16) -> Vec<usize> {
        self.tags.get(&tag).map(Value::as_integers).unwrap_or_default()
    }

    pub fn integer(&self, tag: u16) -> Option<usize> {
        self.integers(tag).first().copied()
    }
}

/// The first directory of `file`, with EXIF's directories nested in it.
pub fn parse(file: &[u8]) -> Option<Directory> {
    Listing::read(file, Order::of(file)?.root(file)?, &mut (2 * file.len())).map(|listing| listing.tags)
}

/// Writes `directory` at the end of `file`, and its place at `link`.
pub fn append(file: &mut Vec<u8>, link: usize, directory: &Directory) -> Option<()> {
    append_entries(file, link, &directory.iter().map(|(&tag, value)| (tag, value)).collect::<Vec<_>>()).map(drop)
}

/// The same for entries in the order of their tags. Gives the directory's place, and that of its link to the next.
pub fn append_entries(file: &mut Vec<u8>, link: usize, entries: &[(u16, &Value)]) -> Option<(usize, usize)> {
    let order = Order::of(file)?;
    let (word, (head, step), start) = (order.word(), order.table(), file.len().next_multiple_of(2));
    let end = start + head + step * entries.len();
    file.resize(end + word, 0);
    order.set(file, link, word, start)?;
    order.set(file, start, head, entries.len())?;
    for (at, &(tag, value)) in (start + head..).step_by(step).zip(entries) {
        let field = at + 4 + word;
        let (kind, count) = match value {
            Value::Nested(inner) => {
                append(file, field, inner).map(|()| (if order.is_big_tiff { POINTER8 } else { LONG }, 1))?
            }
            Value::Placed(place) => order.set(file, field, word, place.start).map(|()| (UNDEFINED, place.len()))?,
            Value::Plain(kind, bytes) => {
                let (size, unit) = sizes(*kind)?;
                if bytes.len() <= word {
                    put(file, field, &order.swapped(bytes, unit))?;
                } else {
                    let offset = file.len().next_multiple_of(2);
                    file.resize(offset, 0);
                    file.extend(order.swapped(bytes, unit));
                    order.set(file, field, word, offset)?;
                }
                (*kind, bytes.len() / size)
            }
        };
        order.set(file, at, 2, tag.into())?;
        order.set(file, at + 2, 2, kind.into())?;
        order.set(file, at + 4, word, count)?;
    }
    Some((start, end))
}
