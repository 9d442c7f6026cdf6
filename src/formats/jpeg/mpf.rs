//! CIPA's Multi-Picture Format: the index, in the first picture's header, of the pictures that follow it.

use crate::metadata::bytes::put;
use crate::metadata::ifd::Order;
use crate::metadata::jpeg::{APP2, MPF, segments};

const COUNT_TAG: u16 = 0xb001;
const ENTRIES_TAG: u16 = 0xb002;
const ENTRY_BYTES: usize = 16;

/// One picture, as the index has it.
#[derive(Clone, Copy)]
pub struct Listed {
    /// Its MP type code.
    pub kind: usize,
    /// Its place in the file.
    pub start: usize,
}

/// An index, by its places in a file.
pub struct Index {
    /// Where its TIFF structure starts, which offsets count from.
    base: usize,
    order: Order,
    /// The fields that give the number of pictures and the list of them.
    count_field: usize,
    list_field: usize,
    list: usize,
    pub pictures: Vec<Listed>,
}

impl Index {
    pub fn find(file: &[u8]) -> Option<Index> {
        let (_, data) = segments(file).find(|(marker, data)| *marker == APP2 && data.starts_with(MPF))?;
        let tiff = &data[MPF.len()..];
        let order = Order { big_endian: tiff.starts_with(b"MM"), is_big_tiff: false };
        let number = |at: usize, length: usize| order.number(tiff, at, length);
        let directory = order.root(tiff)?;
        let field = |tag| order.place_of(tiff, directory, tag);
        let (count_field, list_field) = (field(COUNT_TAG)?, field(ENTRIES_TAG)?);
        let (base, list) = (tiff.as_ptr().addr() - file.as_ptr().addr(), number(list_field + 8, 4)?);
        let listed = |n: usize| {
            let at = list + n * ENTRY_BYTES;
            number(at + 12, 4)?;
            Some(Listed { kind: number(at, 4)? & 0xff_ffff, start: base + number(at + 8, 4)? })
        };
        let pictures = (0..number(list_field + 4, 4)? / ENTRY_BYTES).map(listed).collect::<Option<_>>()?;
        Some(Index { base, order, count_field, list_field, list, pictures })
    }

    /// Makes the index in `file` list just these pictures: each by its old number, its start and its length.
    pub fn rewrite(&self, file: &mut [u8], pictures: &[(usize, usize, usize)]) -> Option<()> {
        let tiff = &mut file[self.base..];
        let set = |tiff: &mut [u8], at: usize, number: usize| self.order.set(tiff, at, 4, number);
        let old = tiff.get(self.list..self.list + self.pictures.len() * ENTRY_BYTES)?.to_vec();
        set(tiff, self.count_field + 8, pictures.len())?;
        set(tiff, self.list_field + 4, pictures.len() * ENTRY_BYTES)?;
        for (at, &(number, start, length)) in (self.list..).step_by(ENTRY_BYTES).zip(pictures) {
            put(tiff, at, old.chunks(ENTRY_BYTES).nth(number)?)?;
            set(tiff, at + 4, length)?;
            set(tiff, at + 8, start.saturating_sub(self.base))?;
            if pictures.len() != self.pictures.len() {
                // The numbers of its dependent pictures.
                set(tiff, at + 12, 0)?;
            }
        }
        Some(())
    }
}
