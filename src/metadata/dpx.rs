//! DPX's header, with its film and television parts and its user data. The offsets are those of SMPTE 268M.

use std::ops::Range;

use super::bytes::{be, le, put};
use super::values::is_encoder_signature;
use super::{ImageKind, Metadata, Native, Recipient};
use crate::pad::units::Orientation;

pub const DATA_OFFSET: usize = 4;
pub const FILE_SIZE: usize = 16;
pub const CREATOR: usize = 160;
const ORIENTATION: usize = 768;
pub const ELEMENTS: usize = 770;
pub const WIDTH: usize = 772;
pub const HEIGHT: usize = 776;
const CENTER: usize = 1416;
pub const INPUT_DEVICE: usize = 1556;
pub const ASPECT: usize = 1628;
/// The end of the part that every file has, and that of the film and television parts.
const GENERIC: usize = 1664;
const INDUSTRY: usize = 2048;
/// The television part's black and white, as code values.
const LEVELS: [usize; 2] = [1952, 1964];

pub const MOST_ELEMENTS: usize = 8;
/// The fields of an element, from where [`element`] says that it starts.
pub const LOW_CODE: usize = 4;
pub const HIGH_CODE: usize = 12;
pub const DESCRIPTOR: usize = 20;
pub const TRANSFER: usize = 21;
pub const COLORIMETRIC: usize = 22;
pub const BITS: usize = 23;
pub const PACKING: usize = 24;
pub const ENCODING: usize = 26;
pub const OFFSET: usize = 28;
pub const LINE_PADDING: usize = 32;
const DESCRIPTION: usize = 40;

/// What a warning calls the fields that someone could miss.
const NAMES: [(Range<usize>, &str); 12] = [
    (260..460, "DPX project"),
    (460..660, "DPX copyright"),
    (1920..1928, "DPX timecode"),
    (1712..1716, "DPX frame position"),
    (1724..1728, "DPX frame rate"),
    (36..CREATOR, "DPX file name and date"),
    (1408..ASPECT, "DPX source information"),
    (GENERIC..1712, "DPX film header"),
    (1716..1724, "DPX film header"),
    (1728..1864, "DPX film header"),
    (1928..1972, "DPX television header"),
    (INDUSTRY..usize::MAX, "DPX user data"),
];

/// Where the description of element `index` starts.
pub const fn element(index: usize) -> usize {
    780 + 72 * index
}

/// All that comes before a file's pixels.
#[derive(Clone)]
pub struct Header(Vec<u8>);

impl Header {
    pub fn of(file: &[u8]) -> Option<Header> {
        let length = Header(file.get(..GENERIC)?.to_vec()).number(DATA_OFFSET, 4);
        Some(Header(file.get(..length).filter(|header| header.len() >= GENERIC)?.to_vec()))
    }

    /// One for an upright picture, in which little else is defined.
    pub fn new(is_big_endian: bool) -> Header {
        let mut header = Header(vec![0; INDUSTRY]);
        numbers().for_each(|(at, length)| header.0[at..at + length].fill(0xff));
        header.0[1928..1931].fill(0xff);
        header.0[..4].copy_from_slice(if is_big_endian { b"SDPX" } else { b"XPDS" });
        header.0[8..12].copy_from_slice(b"V2.0");
        for (at, number) in [(DATA_OFFSET, INDUSTRY), (20, 1), (24, GENERIC), (28, INDUSTRY - GENERIC), (32, 0)] {
            header.set(at, 4, number);
        }
        header.set(ORIENTATION, 2, 0);
        header
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_big_endian(&self) -> bool {
        self.0[0] == b'S'
    }

    /// A number of `length` bytes. Beyond the header's end it is 0.
    pub fn number(&self, at: usize, length: usize) -> usize {
        if self.is_big_endian() { be(&self.0, at, length) } else { le(&self.0, at, length) }.unwrap_or(0)
    }

    /// A number of four bytes, unless it is all ones, which stands for none.
    pub fn defined(&self, at: usize) -> Option<usize> {
        Some(self.number(at, 4)).filter(|&number| number != u32::MAX as usize)
    }

    /// A float that is defined and not zero.
    pub fn float(&self, at: usize) -> Option<f64> {
        Some(f32::from_bits(self.number(at, 4) as u32)).filter(|float| float.is_normal()).map(f64::from)
    }

    /// Sets a field, if the header is long enough to have it.
    pub fn set(&mut self, at: usize, length: usize, number: usize) {
        let mut bytes = number.to_le_bytes()[..length].to_vec();
        if self.is_big_endian() {
            bytes.reverse();
        }
        put(&mut self.0, at, &bytes);
    }

    fn set_float(&mut self, at: usize, value: f64) {
        self.set(at, 4, (value as f32).to_bits() as usize);
    }

    /// How many elements there are. Some writers leave that undefined.
    pub fn elements(&self) -> usize {
        Some(self.number(ELEMENTS, 2)).filter(|count| (1..=MOST_ELEMENTS).contains(count)).unwrap_or(1)
    }

    fn swap_byte_order(&mut self) {
        numbers().for_each(|(at, length)| self.0.get_mut(at..at + length).unwrap_or_default().reverse());
    }

    fn says_anything_in(&self, range: Range<usize>) -> bool {
        self.0.iter().take(range.end).skip(range.start).any(|byte| !matches!(byte, 0 | 0xff))
    }
}

/// The place and the length of every number that has a byte order.
fn numbers() -> impl Iterator<Item = (usize, usize)> {
    let fixed = [(0..8, 4), (16..36, 4), (660..664, 4), (ORIENTATION..WIDTH, 2), (WIDTH..element(0), 4)];
    let later =
        [(1408..1432, 4), (1620..ASPECT, 2), (ASPECT..1644, 4), (1712..1732, 4), (1920..1928, 4), (1932..1972, 4)];
    let elements = (0..MOST_ELEMENTS)
        .map(element)
        .flat_map(|at| [(at..at + DESCRIPTOR, 4), (at + PACKING..at + OFFSET, 2), (at + OFFSET..at + DESCRIPTION, 4)]);
    let runs = fixed.into_iter().chain(elements).chain(later);
    runs.flat_map(|(run, length)| run.step_by(length).map(move |at| (at, length)))
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let header = Header::of(file)?;
    let exif = [1, 2, 4, 3, 5, 6, 8, 7].get(header.number(ORIENTATION, 2));
    found.orientation = exif.map(|&value| Orientation::from_exif(value));
    found.native.push(Native::new(None, b"header", header.bytes()));
    // Undefined, linear and video's curves are what any image is taken for, or go on as colour tags.
    let is_special = |field| !matches!(header.number(element(0) + field, 1), 0 | 2 | 4..=10 | 0xff);
    let stated = [
        (is_special(TRANSFER), "DPX transfer characteristic"),
        (is_special(COLORIMETRIC), "DPX colorimetric specification"),
        (header.says_anything_in(element(0) + DESCRIPTION..element(1)), "DPX description"),
        (header.says_anything_in(CREATOR..260) && !is_encoder_signature(&header.0[CREATOR..]), "DPX creator"),
    ];
    let names = stated.into_iter().chain(NAMES.map(|(range, name)| (header.says_anything_in(range), name)));
    found.native.extend(names.filter(|(is_there, _)| *is_there).map(|(_, name)| Native::new(Some(name), b"", b"")));
    Some(())
}

/// Empties the names, dates and notes in a `header`.
pub fn blank_descriptions(header: &mut [u8]) {
    let of_elements = (0..MOST_ELEMENTS).map(|index| element(index) + DESCRIPTION..element(index + 1));
    for text in of_elements.chain([36..660, 1432..1620, GENERIC..1712, 1732..1864]) {
        header.get_mut(text).unwrap_or_default().fill(0);
    }
    blank_user_data(header, |_| true);
}

/// Empties the user data in a `header`, if that is `unwanted`.
pub fn blank_user_data(header: &mut [u8], unwanted: fn(&[u8]) -> bool) {
    header.get_mut(INDUSTRY..).filter(|data| unwanted(data)).unwrap_or_default().fill(0);
}

/// Gives `file` the source's header, but for what says how the pixels are stored.
pub fn write(file: Vec<u8>, from: &mut Metadata, to: &Recipient<'_>) -> Option<Vec<u8>> {
    let Some(source) = from.take_native(ImageKind::Dpx).into_iter().next() else { return Some(file) };
    let (own, mut old) = (Header::of(&file)?, Header(source.data));
    if old.is_big_endian() != own.is_big_endian() {
        old.swap_byte_order();
    }
    let (mut new, pixels) = (old.clone(), &file[own.0.len()..]);
    new.0[ORIENTATION..element(0)].copy_from_slice(&own.0[ORIENTATION..element(0)]);
    new.set(FILE_SIZE, 4, u32::try_from(old.0.len() + pixels.len()).ok()? as usize);
    if new.0[8..].starts_with(b"V2.0HDR") {
        // This points to metadata after the pixels.
        new.set(664, 4, usize::MAX);
    }
    new.0[element(0)..element(old.elements())].fill(0xff);
    let mut olds: Vec<_> = (0..old.elements()).map(element).collect();
    for at in (0..own.elements()).map(element) {
        let alike = olds.iter().position(|old_at| old.0[old_at + DESCRIPTOR] == own.0[at + DESCRIPTOR]);
        let old_at = alike.map_or(element(0), |index| olds.remove(index));
        put(&mut new.0, at, &old.0[old_at..old_at + element(1) - element(0)])?;
        restate(&mut new, &own, at)?;
        new.set(at + OFFSET, 4, own.number(at + OFFSET, 4).checked_sub(own.0.len())? + old.0.len());
    }
    follow_picture(&mut new, from, to);
    Some([&new.0, pixels].concat())
}

/// Makes the element at `at` say how it is stored in `own`, with its code values on that scale.
fn restate(header: &mut Header, own: &Header, at: usize) -> Option<()> {
    let [before, after] = [&*header, own].map(|header| header.number(at + BITS, 1));
    let [was_yuv, is_yuv] = [&*header, own].map(|header| header.number(at + DESCRIPTOR, 1) >= 100);
    let mut copy = |fields: Range<usize>| put(&mut header.0, at + fields.start, &own.0[at..][fields]);
    copy(DESCRIPTOR..TRANSFER)?;
    copy(BITS..DESCRIPTION)?;
    if (before > 16) != (after > 16) {
        // Floats are linear light.
        return copy(0..COLORIMETRIC);
    } else if was_yuv != is_yuv {
        return copy(0..DESCRIPTOR);
    } else if before == after || before > 16 {
        return Some(());
    }
    let scaled = |code: f64| match code + 1.0 == f64::from(1 << before) {
        true => f64::from(1 << after) - 1.0,
        false => code * f64::from(1 << after) / f64::from(1 << before),
    };
    for field in [at + LOW_CODE, at + HIGH_CODE] {
        header.defined(field).into_iter().for_each(|code| header.set(field, 4, scaled(code as f64).round() as usize));
    }
    for field in LEVELS.into_iter().filter(|_| at == element(0)) {
        header.float(field).into_iter().for_each(|code| header.set_float(field, scaled(code)));
    }
    Some(())
}

/// Moves the picture's centre to where that is on the canvas, and turns the shape of its pixels with it.
fn follow_picture(header: &mut Header, from: &Metadata, to: &Recipient<'_>) {
    let turn = from.orientation.unwrap_or_default();
    if turn.transpose {
        header.0[CENTER..CENTER + 8].rotate_left(4);
        header.0[ASPECT..ASPECT + 8].rotate_left(4);
    }
    let axes = [
        (to.picture.columns(), to.crop.columns(), to.source.width, turn.flip_x),
        (to.picture.rows(), to.crop.rows(), to.source.height, turn.flip_y),
    ];
    for (at, (new, old, whole, is_flipped)) in [CENTER, CENTER + 4].into_iter().zip(axes) {
        if let Some(center) = header.float(at) {
            let center = if is_flipped { whole as f64 - center } else { center } - old.start as f64;
            header.set_float(at, new.start as f64 + center * new.len() as f64 / old.len() as f64);
        }
    }
}
