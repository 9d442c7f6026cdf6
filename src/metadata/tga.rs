//! TGA's header and image ID, and the extension and developer areas that its footer points to.

use super::bytes::{le, le32, put, span};
use super::{Density, ImageKind, Metadata, Native, Text, Unit, plain};
use crate::pad::units::Size;

pub const HEADER_BYTES: usize = 18;
/// The kinds of picture, and the bit that is added for run-length packets.
pub const MAPPED: u8 = 1;
pub const TRUE_COLOR: u8 = 2;
pub const GREY: u8 = 3;
pub const RUNS: u8 = 8;
/// Bits of the descriptor.
const RIGHT_TO_LEFT: u8 = 0x10;
pub const TOP_DOWN: u8 = 0x20;
/// The types of attribute that are alpha.
pub const STRAIGHT: u8 = 3;
pub const PREMULTIPLIED: u8 = 4;

const SIGNATURE: &[u8] = b"TRUEVISION-XFILE.\0";
const FOOTER_BYTES: usize = 26;
/// Places in the extension area.
const SOFTWARE: usize = 426;
const KEY_COLOR: usize = 470;
const ASPECT: usize = 474;
const CORRECTION: usize = 482;
const STAMP: usize = 486;
const SCAN_LINES: usize = 490;
const ATTRIBUTES: usize = 494;
const EXTENSION_BYTES: usize = 495;
const CORRECTION_BYTES: usize = 2048;
/// The ids of what is kept. That of a developer's field is its tag, of two bytes.
const EXTENSION_ID: &[u8] = b"extension";
const CORRECTION_ID: &[u8] = b"correction";

#[derive(Clone, Copy)]
pub struct Header {
    pub kind: u8,
    /// The colour map's first index, its length, and the bits of an entry.
    pub first: usize,
    pub entries: usize,
    pub entry_bits: usize,
    /// The picture's place on a screen.
    pub origin: [usize; 2],
    pub size: Size,
    pub bits: usize,
    pub descriptor: u8,
}

impl Default for Header {
    fn default() -> Header {
        Header { kind: 0, first: 0, entries: 0, entry_bits: 0, origin: [0; 2], size: Size::ONE, bits: 0, descriptor: 0 }
    }
}

impl Header {
    pub fn read(file: &[u8]) -> Option<Header> {
        let &[_, has_map @ (0 | 1), kind, .., bits, descriptor] = file.first_chunk::<HEADER_BYTES>()? else {
            return None;
        };
        let [first, entries, x, y, width, height] = [3, 5, 8, 10, 12, 14].map(|at| le(file, at, 2).unwrap_or(0));
        let (entries, entry_bits) = (entries * usize::from(has_map), file[7].into());
        let size = Size::new(width, height);
        Some(Header { kind, first, entries, entry_bits, origin: [x, y], size, bits: bits.into(), descriptor })
    }

    /// With no image ID.
    pub fn bytes(&self) -> Vec<u8> {
        let words = |numbers: &[usize]| numbers.iter().flat_map(|&n| (n as u16).to_le_bytes()).collect::<Vec<_>>();
        let place = words(&[self.origin[0], self.origin[1], self.size.width, self.size.height]);
        let (start, map) = ([0, u8::from(self.entries > 0), self.kind], words(&[self.first, self.entries]));
        [&start[..], &map, &[self.entry_bits as u8], &place, &[self.bits as u8, self.descriptor]].concat()
    }

    pub fn has_runs(&self) -> bool {
        self.kind & RUNS != 0
    }

    pub fn attribute_bits(&self) -> u8 {
        self.descriptor & 0xf
    }

    pub fn map_bytes(&self) -> usize {
        self.entries * self.entry_bits.div_ceil(8)
    }

    /// Which of the stored lines row `y` is. The first TGAs could interleave them two or four ways.
    pub fn line_of(&self, y: usize) -> usize {
        let (height, ways) = (self.size.height, [1, 2, 4, 1][usize::from(self.descriptor >> 6)]);
        let y = if self.descriptor & TOP_DOWN == 0 { height - 1 - y } else { y };
        (0..y % ways).map(|field| (height - field).div_ceil(ways)).sum::<usize>() + y / ways
    }

    /// Turns a stored line into a row, or back.
    pub fn mirror(&self, line: &mut [u8], width: usize) {
        if self.descriptor & RIGHT_TO_LEFT == 0 {
            return;
        }
        if self.bits == 1 {
            let old = line.to_vec();
            line.fill(0);
            (0..width).rev().enumerate().for_each(|(to, x)| line[to / 8] |= (old[x / 8] << (x % 8) & 0x80) >> (to % 8));
        } else {
            line.reverse();
            line.chunks_exact_mut(self.bits.div_ceil(8)).for_each(<[u8]>::reverse);
        }
    }
}

/// Where the footer starts, or else the end of the file.
pub fn pixels_limit(file: &[u8]) -> usize {
    if file.ends_with(SIGNATURE) { file.len().saturating_sub(FOOTER_BYTES) } else { file.len() }
}

/// The metadata of a file whose pixels stop at `end`, and its type of attribute if it states one.
pub fn read(file: &[u8], end: usize) -> (Metadata, Option<u8>) {
    let mut found = Metadata { format: Some(ImageKind::Tga), ..Metadata::default() };
    let id = le(file, 0, 1).and_then(|length| span(file, HEADER_BYTES, length)).unwrap_or_default();
    found.texts.extend(id.iter().any(|&byte| byte != 0).then(|| Text::comment(id)));
    let limit = pixels_limit(file);
    let [extension, directory] = [0, 4].map(|at| le(file, limit + at, 4).filter(|&offset| offset != 0));
    if extension.is_none() && directory.is_none() {
        plain::note_trailing(file.get(end..limit).unwrap_or_default(), &mut found);
    }
    if extension.is_some_and(|at| read_extension(file, at, &mut found).is_none()) {
        found.lose("damaged TGA extension area");
    }
    if directory.is_some_and(|at| read_developer(file, at, &mut found).is_none()) {
        found.lose("damaged TGA developer area");
    }
    let attributes = found.native.iter().find(|item| item.id == EXTENSION_ID).map(|item| item.data[ATTRIBUTES]);
    (found, attributes)
}

fn read_extension(file: &[u8], at: usize, found: &mut Metadata) -> Option<()> {
    let area = span(file, at, EXTENSION_BYTES).filter(|area| le(area, 0, 2) >= Some(EXTENSION_BYTES - 1))?;
    // The program's name and a table of where the lines start mean nothing to a user.
    let says_more = area[2..SOFTWARE].iter().chain(&area[KEY_COLOR..CORRECTION]).any(|byte| !matches!(byte, 0 | b' '));
    found.native.push(Native::new(says_more.then_some("TGA extension area"), EXTENSION_ID, area));
    found.density = Density::new(le(area, ASPECT, 2)? as f64, le(area, ASPECT + 2, 2)? as f64, Unit::None);
    if let Some(table) = le(area, CORRECTION, 4).filter(|&offset| offset != 0) {
        let table = span(file, table, CORRECTION_BYTES)?;
        found.native.push(Native::new(Some("colour correction table"), CORRECTION_ID, table));
    }
    Some(())
}

fn read_developer(file: &[u8], at: usize, found: &mut Metadata) -> Option<()> {
    // Fields that overlap could add up to far more than the file.
    let mut room = file.len();
    for entry in span(file, at + 2, 10 * le(file, at, 2)?)?.chunks_exact(10) {
        let field = span(file, le(entry, 2, 4)?, le(entry, 6, 4)?)?;
        room = room.checked_sub(field.len())?;
        found.native.push(Native::new(Some("TGA developer area"), &entry[..2], field));
    }
    Some(())
}

/// Leaves of an item only what says how the pixels show, and says whether that is anything.
pub fn blank_descriptions(item: &mut Native) -> bool {
    if item.id == EXTENSION_ID {
        item.data[2..KEY_COLOR].fill(0);
        item.name = None;
    }
    [EXTENSION_ID, CORRECTION_ID].contains(&&item.id[..])
}

/// Adds to a file of FFmpeg's.
pub fn write(mut file: Vec<u8>, from: &mut Metadata) -> Option<Vec<u8>> {
    let attributes = if Header::read(&file)?.attribute_bits() > 0 { STRAIGHT } else { 0 };
    file.truncate(pixels_limit(&file));
    assemble(file, from, Some(attributes), || None)
}

/// Adds to a `file` that ends with its pixels. `attributes` is their new type, and `stamp` makes a postage stamp.
pub fn assemble(
    mut file: Vec<u8>,
    from: &mut Metadata,
    attributes: Option<u8>,
    stamp: impl FnOnce() -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    if let Some(place) = from.texts.iter().position(|text| text.line().len() <= 255) {
        let id = from.texts.remove(place).line();
        *file.first_mut()? = id.len() as u8;
        file.splice(HEADER_BYTES..HEADER_BYTES, id);
    }
    let mut append = |data: &[u8]| {
        let offset = le32(file.len());
        file.extend_from_slice(data);
        offset
    };
    let (mut extension, mut correction, mut directory) = (None, [0; 4], Vec::new());
    for Native { id, data, .. } in from.take_native(ImageKind::Tga) {
        match &id[..] {
            EXTENSION_ID => extension = Some(data),
            CORRECTION_ID => correction = append(&data)?,
            tag => directory.extend([tag, &append(&data)?, &le32(data.len())?].concat()),
        }
    }
    let mut offsets = [[0; 4]; 2];
    if !directory.is_empty() {
        offsets[1] = append(&[&((directory.len() / 10) as u16).to_le_bytes()[..], &directory].concat())?;
    }
    if let Some(mut area) = extension {
        let had_stamp = le(&area, STAMP, 4)? != 0;
        let stamp = had_stamp.then(stamp).flatten();
        if had_stamp && stamp.is_none() {
            from.lose("TGA postage stamp");
        }
        put(&mut area, 0, &(EXTENSION_BYTES as u16).to_le_bytes())?;
        put(&mut area, CORRECTION, &correction)?;
        put(&mut area, STAMP, &stamp.map_or(Some([0; 4]), |stamp| append(&stamp))?)?;
        put(&mut area, SCAN_LINES, &[0; 4])?;
        area[ATTRIBUTES] = attributes.unwrap_or(area[ATTRIBUTES]);
        offsets[0] = append(&area)?;
    }
    file.extend([offsets.as_flattened(), SIGNATURE].concat());
    Some(file)
}
