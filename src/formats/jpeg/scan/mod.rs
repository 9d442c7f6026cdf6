//! Finds damage in a JPEG's scan that decoders pass over, by following its Huffman codes.
//!
//! A bad sector or a broken download leaves zeros. They are valid codes, so a decoder turns them into senseless blocks,
//! and too many or too few. Other changes often give a code that makes no sense, which libjpeg-turbo takes for a zero.

mod sequential;

/// What encoders leave after their last block, or short of it, in bytes.
const TOLERANCE: usize = 8;

/// Whether a scan of `file` has a long run of zeros, and is not as long as its blocks.
/// A kind of JPEG that this cannot follow passes.
pub fn has_broken_scan(file: &[u8]) -> bool {
    let has_zeros = |(.., coded): Segment<'_>| coded.as_chunks().0.contains(&[0; 16]);
    segments(file).any(has_zeros) && CodedPicture::default().fits(file) == Some(false)
}

/// Whether a sequential scan of `file` has a code that makes no sense.
pub fn has_senseless_code(file: &[u8]) -> bool {
    CodedPicture { checks_only_codes: true, ..CodedPicture::default() }.fits(file) == Some(false)
}

/// A marker, its contents, and the coded data that follows it.
type Segment<'a> = (u8, &'a [u8], &'a [u8]);

/// The segments of the first picture.
fn segments(file: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let mut rest = file.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let start = rest.iter().position(|&byte| byte != 0xff).filter(|fill| *fill > 0)?;
        let &[marker, high, low] = rest[start..].first_chunk().filter(|head| head[0] != 0xd9)?;
        let (contents, after) = rest[start + 1..].split_at_checked(u16::from_be_bytes([high, low]).into())?;
        let is_marker = |at: &usize| !matches!(after.get(at + 1), Some(0 | 0xd0..=0xd7 | 0xff));
        let coded;
        (coded, rest) = after.split_at(memchr::memchr_iter(0xff, after).find(is_marker).unwrap_or(after.len()));
        Some((marker, contents.get(2..)?, coded))
    })
}

#[derive(Default)]
struct CodedPicture<'a> {
    checks_only_codes: bool,
    is_progressive: bool,
    width: usize,
    height: usize,
    components: Vec<ScanComponent>,
    /// Four for DC, then four for AC: the count of codes of each length, and then their symbols.
    tables: [&'a [u8]; 8],
    restart_interval: usize,
}

struct ScanComponent {
    id: u8,
    across: usize,
    down: usize,
    /// For each block, a bit for each coefficient that an earlier scan has made other than zero.
    known: Vec<u64>,
}

impl<'a> CodedPicture<'a> {
    fn fits(&mut self, file: &'a [u8]) -> Option<bool> {
        let number = |bytes: &[u8], at: usize| Some(usize::from(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?)));
        for (marker, mut contents, coded) in segments(file) {
            match marker {
                0xc0..=0xc2 => {
                    self.is_progressive = marker == 0xc2;
                    (self.height, self.width) = (number(contents, 1)?, number(contents, 3)?);
                    let component = |&[id, sampling, _]: &[u8; 3]| {
                        let [across, down] = [sampling >> 4, sampling & 15].map(|count| usize::from(count.max(1)));
                        ScanComponent { id, across, down, known: Vec::new() }
                    };
                    self.components = contents.get(6..)?.as_chunks().0.iter().map(component).collect();
                }
                0xc4 => {
                    while let Some(&kind) = contents.split_off_first() {
                        let symbols: usize = contents.get(..16)?.iter().copied().map(usize::from).sum();
                        self.tables[usize::from((kind >> 2) & 4 | kind & 3)] = contents.split_off(..16 + symbols)?;
                    }
                }
                0xdd => self.restart_interval = number(contents, 0)?,
                0xda if self.checks_only_codes && self.is_progressive => return None,
                0xda if !self.scan_fits(contents, coded)? => return Some(false),
                _ => {}
            }
        }
        Some(true)
    }

    fn scan_fits(&mut self, header: &[u8], coded: &[u8]) -> Option<bool> {
        let (selectors, &[first, last, approximation]) = header.get(1..)?.split_last_chunk()?;
        let band = if self.is_progressive { (first.into(), last.min(63).into()) } else { (0, 63) };
        let is_refining = self.is_progressive && approximation >> 4 != 0;
        let is_interleaved = selectors.len() > 2;
        let across = self.components.iter().map(|component| component.across).max()?;
        let down = self.components.iter().map(|component| component.down).max()?;
        // Each block of a unit, with its component and its two tables.
        let mut blocks = Vec::new();
        let mut units = self.width.div_ceil(8 * across) * self.height.div_ceil(8 * down);
        for &[id, tables] in selectors.as_chunks().0 {
            let index = self.components.iter().position(|component| component.id == id)?;
            let component = &mut self.components[index];
            let tables = [self.tables[usize::from((tables >> 4) & 3)], self.tables[usize::from(4 | tables & 3)]];
            if (band.0 == 0 && !is_refining && tables[0].is_empty()) || (band.1 > 0 && tables[1].is_empty()) {
                return None;
            }
            if is_interleaved {
                blocks.extend(std::iter::repeat_n((index, tables), component.across * component.down));
            } else {
                units = (self.width * component.across).div_ceil(8 * across)
                    * (self.height * component.down).div_ceil(8 * down);
                component.known.resize(if self.is_progressive { units } else { 0 }, 0);
                blocks.push((index, tables));
            }
        }
        let interval = if self.restart_interval == 0 { units } else { self.restart_interval };
        let mut intervals = unstuffed(coded).into_iter();
        if self.checks_only_codes {
            let tables: Vec<_> = blocks.iter().map(|&(_, tables)| tables).collect();
            return Some(sequential::makes_sense(&tables, units, interval, intervals));
        }
        for start in (0..units).step_by(interval.max(1)) {
            let mut bits = Bits { bytes: intervals.next().unwrap_or_default(), at: 0, empty_blocks: 0 };
            for unit in start..units.min(start + interval) {
                for &(index, tables) in &blocks {
                    let mut unused = 0;
                    let known = self.components[index].known.get_mut(unit).unwrap_or(&mut unused);
                    if bits.block(tables, band, is_refining, known).is_none() {
                        return Some(false);
                    }
                }
            }
            let rest = bits.bytes.get(bits.at.div_ceil(8)..).unwrap_or_default();
            if rest.iter().filter(|byte| !matches!(byte, 0 | 0xff)).count() > TOLERANCE {
                return Some(false);
            }
        }
        Some(true)
    }
}

fn is_long_run_of_zeros(bytes: &[u8]) -> bool {
    bytes.len() > TOLERANCE && bytes.iter().all(|&byte| byte == 0)
}

/// The bytes of each restart interval.
fn unstuffed(coded: &[u8]) -> Vec<Vec<u8>> {
    let mut start = 0;
    let mut pieces = memchr::memchr_iter(0xff, coded)
        .chain([coded.len()])
        .map(|end| &coded[std::mem::replace(&mut start, end + 1)..end]);
    let mut intervals = Vec::new();
    let mut bytes = Vec::with_capacity(coded.len());
    bytes.extend_from_slice(pieces.next().unwrap_or_default());
    for (&code, rest) in pieces.filter_map(<[u8]>::split_first) {
        if code == 0 {
            bytes.push(0xff);
        } else {
            intervals.push(std::mem::take(&mut bytes));
        }
        bytes.extend_from_slice(rest);
    }
    intervals.push(bytes);
    intervals
}

/// Steps over the codes of one restart interval, as ITU-T T.81 describes them in annexes F and G.
struct Bits {
    bytes: Vec<u8>,
    at: usize,
    /// How many more blocks have no new coefficient in this band.
    empty_blocks: usize,
}

impl Bits {
    fn peek(&self) -> usize {
        let byte = |offset: usize| usize::from(self.bytes.get(self.at / 8 + offset).copied().unwrap_or(0));
        ((byte(0) << 16 | byte(1) << 8 | byte(2)) >> (8 - self.at % 8)) & 0xffff
    }

    fn symbol(&mut self, table: &[u8]) -> Option<usize> {
        let next = self.peek();
        let mut first_code = 0;
        let mut first_symbol = 16;
        for (length, &count) in (1..=16).zip(table) {
            let rank = (next >> (16 - length)).wrapping_sub(first_code);
            if rank < count.into() {
                self.at += length;
                return Some(table[first_symbol + rank].into());
            }
            first_code = (first_code + usize::from(count)) << 1;
            first_symbol += usize::from(count);
        }
        None
    }

    /// Steps over the coefficients `first..=last` of a block. `None` if they make no sense or the data has run out.
    fn block(
        &mut self,
        [dc, ac]: [&[u8]; 2],
        (first, last): (usize, usize),
        is_refining: bool,
        known: &mut u64,
    ) -> Option<()> {
        let start = self.at.div_ceil(8);
        if first == 0 {
            let length = if is_refining { 1 } else { self.symbol(dc)? };
            self.at += length;
        }
        let mut index = first.max(1);
        while index <= last && self.empty_blocks == 0 {
            let symbol = self.symbol(ac)?;
            let (mut zeros, length) = (symbol >> 4, symbol & 15);
            if length == 0 && zeros < 15 {
                self.empty_blocks = (1 << zeros) + (self.peek() >> (16 - zeros));
                self.at += zeros;
                break;
            }
            self.at += length;
            // A coefficient that is known already has one more bit, and does not count among the zeros.
            while index <= last {
                if is_refining && (*known >> index) & 1 != 0 {
                    self.at += 1;
                } else if zeros == 0 {
                    break;
                } else {
                    zeros -= 1;
                }
                index += 1;
            }
            if length > 0 {
                *known |= 1 << (index <= last).then_some(index)?;
            }
            index += 1;
        }
        if self.empty_blocks > 0 {
            self.empty_blocks -= 1;
            self.at += (index..=last).filter(|index| is_refining && (*known >> index) & 1 != 0).count();
        }
        // Zeros throughout are a block whose every coefficient has one negative value, which no picture has.
        let is_wiped = !is_refining && self.bytes.get(start..self.at / 8).is_some_and(is_long_run_of_zeros);
        (!is_wiped && self.at / 8 <= self.bytes.len() + TOLERANCE).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

    use super::*;

    /// Noise above a flat area, which with optimised tables is a true run of zeros.
    fn photo(rng: &mut fastrand::Rng, is_progressive: bool) -> Vec<u8> {
        let (width, height) = (rng.u16(150..200), rng.u16(300..400));
        let pixels: Vec<u8> = (0..usize::from(width) * usize::from(height) * 3)
            .map(|at| if at < 60_000 { rng.u8(..) } else { 9 })
            .collect();
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, 80);
        encoder.set_progressive(is_progressive);
        if rng.bool() {
            encoder.set_optimized_huffman_tables(true);
        } else {
            encoder.set_restart_interval(40);
        }
        encoder.set_sampling_factor(if rng.bool() { SamplingFactor::F_2_2 } else { SamplingFactor::F_1_1 });
        encoder.encode(&pixels, width, height, ColorType::Rgb).unwrap();
        file
    }

    #[test]
    fn whole_scans_fit_and_zeroed_ones_do_not() {
        let mut rng = fastrand::Rng::with_seed(3);
        for round in 0..20 {
            let mut file = photo(&mut rng, round % 2 == 0);
            assert_eq!(CodedPicture::default().fits(&file), Some(true), "round {round}");
            assert!(!has_senseless_code(&file), "round {round}");
            let (.., longest) = segments(&file).max_by_key(|(.., coded)| coded.len()).unwrap();
            let at = longest.as_ptr().addr() - file.as_ptr().addr() + rng.usize(..longest.len() / 2);
            file[at..at + 512].fill(0);
            assert!(has_broken_scan(&file), "round {round}");
        }
    }

    #[test]
    fn any_bytes_give_an_answer() {
        let mut rng = fastrand::Rng::with_seed(4);
        let whole = [photo(&mut rng, false), photo(&mut rng, true)];
        let answers: Vec<_> = (0..600)
            .map(|round| {
                let mut file = whole[round % 2].clone();
                (0..3).for_each(|_| file[rng.usize(..500)] = rng.u8(..));
                has_senseless_code(&file);
                CodedPicture::default().fits(&file)
            })
            .collect();
        assert!([None, Some(false), Some(true)].iter().all(|answer| answers.contains(answer)));
    }
}
