//! TIFF's image file directories, which EXIF also uses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::bytes::{be, le, put, span};

pub const ASCII: u16 = 2;
pub const SHORT: u16 = 3;
pub const LONG: u16 = 4;
pub const RATIONAL: u16 = 5;
pub const UNDEFINED: u16 = 7;

pub const ORIENTATION: u16 = 274;
pub const X_RESOLUTION: u16 = 282;
pub const Y_RESOLUTION: u16 = 283;
pub const RESOLUTION_UNIT: u16 = 296;
pub const EXIF: u16 = 0x8769;
const GPS: u16 = 0x8825;
const INTEROPERABILITY: u16 = 0xa005;

/// The bytes in one value of a type, and in each of the numbers that it is made of.
fn sizes(kind: u16) -> Option<(usize, usize)> {
    match kind {
        1 | 2 | 6 | 7 | 129 => Some((1, 1)),
        3 | 8 => Some((2, 2)),
        4 | 9 | 11 | 13 => Some((4, 4)),
        5 | 10 => Some((8, 4)),
        12 => Some((8, 8)),
        _ => None,
    }
}

/// The byte order of a TIFF structure.
#[derive(Clone, Copy)]
pub struct Order {
    big: bool,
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
        match file {
            [b'I', b'I', 42, 0, ..] => Some(Order { big: false }),
            [b'M', b'M', 0, 42, ..] => Some(Order { big: true }),
            _ => None,
        }
    }

    pub fn number(self, file: &[u8], at: usize, length: usize) -> Option<usize> {
        if self.big { be(file, at, length) } else { le(file, at, length) }
    }

    /// `None` if the number or its place does not fit.
    pub fn set(self, file: &mut [u8], at: usize, length: usize, number: usize) -> Option<()> {
        let bytes = u32::try_from(number).ok()?.to_le_bytes();
        bytes[length..].iter().all(|&byte| byte == 0).then_some(())?;
        put(file, at, &self.swapped(&bytes[..length], length))
    }

    /// The sound entries of the directory at `at`, and where its link to the next one is.
    pub fn entries(self, file: &[u8], at: usize) -> Option<(Vec<IfdEntry>, usize)> {
        let link = at + 2 + 12 * self.number(file, at, 2)?;
        let entry = |at: usize| {
            let kind = self.number(file, at + 2, 2)? as u16;
            let length = sizes(kind)?.0.checked_mul(self.number(file, at + 4, 4)?)?;
            let offset = self.number(file, at + 8, 4)?;
            let start = if length <= 4 { at + 8 } else { offset };
            span(file, start, length)?;
            Some(IfdEntry { at, tag: self.number(file, at, 2)? as u16, kind, value: start..start + length })
        };
        Some(((at + 2..link).step_by(12).filter_map(entry).collect(), link))
    }

    /// The same for the first directory.
    pub fn first(self, file: &[u8]) -> Option<(Vec<IfdEntry>, usize)> {
        self.entries(file, self.number(file, 4, 4)?)
    }

    /// The first value of the entry with this tag, if it is a whole number.
    pub fn find(self, file: &[u8], entries: &[IfdEntry], tag: u16) -> Option<usize> {
        let entry = entries.iter().find(|entry| entry.tag == tag && matches!(entry.kind, 1 | SHORT | LONG | 13))?;
        self.number(&file[entry.value.clone()], 0, sizes(entry.kind)?.0)
    }

    /// Numbers of `unit` bytes, from this order to little-endian or back.
    fn swapped(self, bytes: &[u8], unit: usize) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        if self.big {
            bytes.chunks_mut(unit).for_each(<[u8]>::reverse);
        }
        bytes
    }
}

/// The value of a tag, apart from any file.
pub enum Value {
    /// A type, and little-endian numbers of that type.
    Plain(u16, Vec<u8>),
    Nested(Directory),
}

impl Value {
    pub fn short(number: u16) -> Value {
        Value::Plain(SHORT, number.to_le_bytes().into())
    }

    pub fn rational(number: f64) -> Value {
        let scale = if number.fract() == 0.0 || number > 1e5 { 1.0 } else { 1e4 };
        Value::Plain(RATIONAL, [number * scale, scale].map(|term| (term.round() as u32).to_le_bytes()).concat())
    }

    pub fn as_rational(&self) -> Option<f64> {
        let Value::Plain(RATIONAL, bytes) = self else { return None };
        Some(le(bytes, 0, 4)? as f64 / le(bytes, 4, 4)? as f64)
    }
}

/// Values by tag.
pub type Directory = BTreeMap<u16, Value>;

/// The first directory of `file`, with EXIF's directories nested in it.
pub fn parse(file: &[u8]) -> Option<Directory> {
    // Entries can share their bytes, so a small file could otherwise fill the memory.
    let (order, mut budget) = (Order::of(file)?, 2 * file.len());
    parse_at(file, order, order.number(file, 4, 4)?, &[EXIF, GPS], &mut budget)
}

fn parse_at(file: &[u8], order: Order, at: usize, nested: &[u16], budget: &mut usize) -> Option<Directory> {
    let entries = order.entries(file, at)?.0;
    let mut directory = Directory::new();
    for entry in entries.iter().filter(|entry| entry.kind != 13 && ![EXIF, GPS, INTEROPERABILITY].contains(&entry.tag))
    {
        *budget = budget.checked_sub(entry.value.len())?;
        let bytes = order.swapped(&file[entry.value.clone()], sizes(entry.kind)?.1);
        directory.insert(entry.tag, Value::Plain(entry.kind, bytes));
    }
    for &tag in nested {
        let deeper: &[u16] = if tag == EXIF { &[INTEROPERABILITY] } else { &[] };
        let inner = order.find(file, &entries, tag).and_then(|at| parse_at(file, order, at, deeper, budget));
        directory.extend(inner.map(|inner| (tag, Value::Nested(inner))));
    }
    Some(directory)
}

/// Writes `directory` at the end of `file`, and its place at `link`.
pub fn append(file: &mut Vec<u8>, link: usize, directory: &Directory) -> Option<()> {
    let order = Order::of(file)?;
    let start = file.len().next_multiple_of(2);
    file.resize(start + 2 + 12 * directory.len() + 4, 0);
    order.set(file, link, 4, start)?;
    order.set(file, start, 2, directory.len())?;
    for (at, (&tag, value)) in (start + 2..).step_by(12).zip(directory) {
        let (kind, count) = match value {
            Value::Nested(inner) => append(file, at + 8, inner).map(|()| (LONG, 1))?,
            Value::Plain(kind, bytes) => {
                let (size, unit) = sizes(*kind)?;
                if bytes.len() <= 4 {
                    put(file, at + 8, &order.swapped(bytes, unit))?;
                } else {
                    let offset = file.len().next_multiple_of(2);
                    file.resize(offset, 0);
                    file.extend(order.swapped(bytes, unit));
                    order.set(file, at + 8, 4, offset)?;
                }
                (*kind, bytes.len() / size)
            }
        };
        order.set(file, at, 2, tag.into())?;
        order.set(file, at + 2, 2, kind.into())?;
        order.set(file, at + 4, 4, count)?;
    }
    Some(())
}
