//! TIFFs with no compression, written and read byte by byte.

use std::collections::BTreeMap;

use crate::support::Dir;

pub const SIZE: (usize, usize) = (21, 10);
/// The width of the border that [`pad`] asks for.
pub const MARGIN: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Shorts(Vec<u16>),
    Longs(Vec<u32>),
    Rationals(Vec<f64>),
    Doubles(Vec<f64>),
    Text(String),
    Bytes(Vec<u8>),
}

/// One directory, with all its strips in one run.
#[derive(Clone)]
pub struct Page {
    pub tags: BTreeMap<u16, Field>,
    pub data: Vec<u8>,
}

impl Page {
    /// `count` samples of `bits` in each pixel, which `sample(x, y, index)` gives.
    pub fn new(
        size: (usize, usize),
        (photometric, count, bits): (u16, usize, usize),
        mut sample: impl FnMut(usize, usize, usize) -> u64,
    ) -> Page {
        let pitch = (size.0 * count * bits).div_ceil(8);
        let mut data = vec![0; pitch * size.1];
        for (y, index) in (0..size.1).flat_map(|y| (0..size.0 * count).map(move |index| (y, index))) {
            let value = sample(index / count, y, index % count);
            for bit in 0..bits {
                let (byte, shift) = place(index, bits, bit);
                data[y * pitch + byte] |= (value >> bit & 1) as u8 * (1 << shift);
            }
        }
        let page = Page { tags: BTreeMap::new(), data };
        let page = page.shorts(256, &[size.0 as u16]).shorts(257, &[size.1 as u16]).shorts(259, &[1]);
        page.shorts(258, &vec![bits as u16; count]).shorts(262, &[photometric]).shorts(277, &[count as u16])
    }

    /// The same with every bit by chance.
    pub fn noise(size: (usize, usize), kind: (u16, usize, usize)) -> Page {
        let mut random = fastrand::Rng::with_seed(7);
        Page::new(size, kind, |_, _, _| random.u64(..))
    }

    pub fn with(mut self, tag: u16, field: Field) -> Page {
        self.tags.insert(tag, field);
        self
    }

    pub fn shorts(self, tag: u16, numbers: &[u16]) -> Page {
        self.with(tag, Field::Shorts(numbers.to_vec()))
    }

    pub fn doubles(self, tag: u16, numbers: &[f64]) -> Page {
        self.with(tag, Field::Doubles(numbers.to_vec()))
    }

    pub fn text(self, tag: u16, text: &str) -> Page {
        self.with(tag, Field::Text(text.to_owned()))
    }

    /// The numbers of a tag, or none.
    pub fn numbers(&self, tag: u16) -> Vec<f64> {
        match self.tags.get(&tag) {
            Some(Field::Shorts(numbers)) => numbers.iter().map(|&number| number.into()).collect(),
            Some(Field::Longs(numbers)) => numbers.iter().map(|&number| number.into()).collect(),
            Some(Field::Rationals(numbers) | Field::Doubles(numbers)) => numbers.clone(),
            _ => Vec::new(),
        }
    }

    #[track_caller]
    pub fn number(&self, tag: u16) -> usize {
        self.numbers(tag)[0] as usize
    }

    pub fn size(&self) -> (usize, usize) {
        (self.number(256), self.number(257))
    }

    pub fn at(&self, x: usize, y: usize) -> Vec<u64> {
        let (count, bits) = (self.number(277), self.number(258));
        let row = &self.data[y * (self.size().0 * count * bits).div_ceil(8)..];
        let bit = |index, bit| {
            let (byte, shift) = place(index, bits, bit);
            u64::from(row[byte] >> shift & 1) << bit
        };
        (x * count..(x + 1) * count).map(|index| (0..bits).map(|number| bit(index, number)).sum()).collect()
    }

    /// Asserts that `source` lies in the middle, with the same values that mean the same.
    #[track_caller]
    pub fn assert_holds(&self, source: &Page, margin: usize) {
        let (width, height) = source.size();
        assert_eq!(self.size(), (width + 2 * margin, height + 2 * margin));
        for tag in [258, 259, 262, 277, 338, 339] {
            assert_eq!(self.numbers(tag), source.numbers(tag), "tag {tag}");
        }
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            assert_eq!(self.at(x + margin, y + margin), source.at(x, y), "pixel {x},{y} of {:?}", source.tags);
        }
    }
}

/// The byte of a row, and the bit in that, for a bit of a sample.
fn place(index: usize, bits: usize, bit: usize) -> (usize, usize) {
    if matches!(bits, 8 | 16 | 24 | 32 | 64) {
        return (index * bits / 8 + bit / 8, bit % 8);
    }
    let from_start = (index + 1) * bits - 1 - bit;
    (from_start / 8, 7 - from_start % 8)
}

/// A little-endian file, in which each directory comes before its pixels. Tag 513 gets the place of those.
pub fn write(pages: &[Page]) -> Vec<u8> {
    let (mut file, mut link) = (b"II*\0\0\0\0\0".to_vec(), 4);
    for page in pages {
        let (start, mut tags) = (file.len(), page.tags.clone());
        file[link..link + 4].copy_from_slice(&(start as u32).to_le_bytes());
        tags.entry(273).or_insert(Field::Longs(vec![1]));
        tags.entry(279).or_insert(Field::Longs(vec![page.data.len() as u32]));
        link = start + 2 + 12 * tags.len();
        file.extend((tags.len() as u16).to_le_bytes());
        file.resize(link + 4, 0);
        let mut offsets = Vec::new();
        for (at, (tag, field)) in (start + 2..).step_by(12).zip(tags) {
            let ratio = |number: &f64| [(number * 1000.0).round() as u32, 1000].map(u32::to_le_bytes).concat();
            let (kind, size, mut bytes): (u16, _, Vec<u8>) = match &field {
                Field::Shorts(numbers) => (3, 2, numbers.iter().flat_map(|it| it.to_le_bytes()).collect()),
                Field::Longs(numbers) => (4, 4, numbers.iter().flat_map(|it| it.to_le_bytes()).collect()),
                Field::Rationals(numbers) => (5, 8, numbers.iter().flat_map(ratio).collect()),
                Field::Doubles(numbers) => (12, 8, numbers.iter().flat_map(|it| it.to_le_bytes()).collect()),
                Field::Text(text) => (2, 1, format!("{text}\0").into()),
                Field::Bytes(bytes) => (7, 1, bytes.clone()),
            };
            let count = (bytes.len() / size) as u32;
            if bytes.len() > 4 {
                let offset = (file.len() as u32).to_le_bytes().to_vec();
                file.extend(std::mem::replace(&mut bytes, offset));
                file.resize(file.len().next_multiple_of(2), 0);
            }
            let entry = [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &bytes].concat();
            file[at..at + entry.len()].copy_from_slice(&entry);
            offsets.extend((matches!(tag, 273 | 513) && field == Field::Longs(vec![1])).then_some(at + 8));
        }
        let data = (file.len() as u32).to_le_bytes();
        offsets.into_iter().for_each(|at| file[at..at + 4].copy_from_slice(&data));
        file.extend(&page.data);
        file.resize(file.len().next_multiple_of(2), 0);
    }
    file
}

/// The main chain of a little-endian file.
pub fn read(file: &[u8]) -> Vec<Page> {
    assert_eq!(&file[..4], b"II*\0");
    let word =
        |at: usize, size: usize| file[at..at + size].iter().rfold(0, |word, &byte| word << 8 | usize::from(byte));
    let (mut pages, mut start) = (Vec::new(), word(4, 4));
    while start != 0 {
        let link = start + 2 + 12 * word(start, 2);
        let entry = |at: usize| {
            let (kind, count) = (word(at + 2, 2), word(at + 4, 4));
            let size = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8][kind];
            let first = if size * count > 4 { word(at + 8, 4) } else { at + 8 };
            let (places, bytes) = ((first..).step_by(size).take(count), &file[first..first + size * count]);
            let field = match kind {
                2 => Field::Text(String::from_utf8_lossy(&bytes[..count - 1]).into()),
                3 => Field::Shorts(places.map(|at| word(at, 2) as u16).collect()),
                4 => Field::Longs(places.map(|at| word(at, 4) as u32).collect()),
                5 => Field::Rationals(places.map(|at| word(at, 4) as f64 / word(at + 4, 4) as f64).collect()),
                12 => Field::Doubles(places.map(|at| f64::from_bits(word(at, 8) as u64)).collect()),
                _ => Field::Bytes(bytes.to_vec()),
            };
            (word(at, 2) as u16, field)
        };
        let mut page = Page { tags: (start + 2..link).step_by(12).map(entry).collect(), data: Vec::new() };
        let strips = page.numbers(273).into_iter().zip(page.numbers(279));
        page.data = strips.flat_map(|(at, length)| &file[at as usize..][..length as usize]).copied().collect();
        pages.push(page);
        start = word(link, 4);
    }
    pages
}

/// Pads `pages` with no warning, by [`MARGIN`] unless `options` say how.
#[track_caller]
pub fn pad(pages: &[Page], options: &str) -> Vec<Page> {
    let dir = Dir::new();
    dir.write("in.tif", write(pages));
    let margin = if options.contains("--fit") { String::new() } else { format!("--margin {MARGIN}") };
    dir.gpupad(&format!("-i in.tif {margin} {options} -o out.tif")).clean();
    read(&dir.read("out.tif"))
}
