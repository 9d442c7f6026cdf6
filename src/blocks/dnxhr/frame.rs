//! A frame: a header with an index of the rows of macroblocks, the rows, filling, and a signature.

use super::profile::{MACROBLOCK, Profile};
use super::{Refusal, damaged, unfit};
use crate::pad::units::Size;

// Where the header's fields are.
const VERSION: usize = 0x04;
const CONTROL_A: usize = 0x05;
const LINES: usize = 0x18;
const SAMPLES: usize = 0x1a;
const ACTIVE_LINES: usize = 0x1d;
const DEPTH: usize = 0x21;
const CID: usize = 0x28;
const CONTROL_B: usize = 0x2c;
const INDEX_BYTES: usize = 0x16a;
const ROWS: usize = 0x16c;
const INDEX: usize = 0x170;
const SHORTEST_HEADER: usize = 0x280;

// The flags in the three bytes of coding control A.
const VARIABLE_RATE: usize = 0x10_0000;
const FIELDS: usize = 0x02_0000;
const FIELD_MACROBLOCKS: usize = 0x2000;
const CRC: usize = 0x1000;
const ALPHA: usize = 0x01;

const SIGNATURE: [u8; 4] = [0x60, 0x0d, 0xc0, 0xde];

/// What the components are, as FFmpeg gives them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Components {
    YCbCr,
    Gbr,
    /// Y, Cb and Cr in the macroblocks with the adaptive colour flag.
    Adaptive,
}

/// All that the coded border depends on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Format {
    pub profile: Profile,
    pub size: Size,
    pub depth: u32,
    pub components: Components,
}

impl Format {
    pub fn read(packet: &[u8]) -> Result<Format, Refusal> {
        if packet.len() < SHORTEST_HEADER || packet[..2] != [0, 0] {
            return Err(damaged("a frame has no header"));
        }
        let cid = number(packet, CID, 4);
        let profile = match Profile::ALL.into_iter().find(|profile| profile.cid() == cid) {
            Some(profile) if packet[VERSION] == 3 => profile,
            Some(_) => return Err(unfit("a frame's header is of an unknown version")),
            None if (1235..=1260).contains(&cid) => return Err(unfit("DNxHD stores only a few fixed sizes")),
            None => return Err(damaged("a frame has an unknown compression ID")),
        };
        let size = Size::new(number(packet, SAMPLES, 2), number(packet, LINES, 2));
        let depth = 6 + 2 * u32::from(packet[DEPTH] >> 5);
        if size.width == 0 || size.height == 0 || !(8..=12).contains(&depth) {
            return Err(damaged("a frame has no size or no depth"));
        }
        for (flags, clause) in [
            (ALPHA, "the DNxHR has alpha"),
            (FIELDS | FIELD_MACROBLOCKS, "the DNxHR is coded in fields"),
            (VARIABLE_RATE, "the DNxHR has a variable bit rate"),
        ] {
            if number(packet, CONTROL_A, 3) & flags != 0 {
                return Err(unfit(clause));
            }
        }
        let control = packet[CONTROL_B];
        let (sampling, volume, adaptive) = (control >> 5 & 3, control >> 1 & 3, control & 1 == 1);
        let components = match (profile == Profile::FullChroma, sampling, adaptive) {
            (false, 0, false) => Components::YCbCr,
            (true, 2, false) => Components::Gbr,
            // A colour volume that is given out of band has no transform.
            (true, 2, true) if volume != 3 => Components::Adaptive,
            _ => return Err(unfit("the DNxHR has a colour format that is unusual for its profile")),
        };
        if profile.is_deep() != (depth > 8) {
            return Err(unfit("the DNxHR has a depth that is unusual for its profile"));
        }
        Ok(Format { profile, size, depth, components })
    }

    pub fn macroblocks(&self) -> Size {
        self.size.in_blocks(MACROBLOCK)
    }

    fn header_bytes(&self) -> usize {
        SHORTEST_HEADER.max(INDEX + 4 * self.macroblocks().height)
    }

    /// The bytes that a frame has for its rows.
    pub fn payload_bytes(&self) -> usize {
        self.profile.frame_bytes(self.size).saturating_sub(self.header_bytes() + SIGNATURE.len())
    }

    /// The rows of a packet of this format. The last has the filling after it.
    pub fn rows<'a>(&self, packet: &'a [u8]) -> Result<Vec<&'a [u8]>, Refusal> {
        let (frame_bytes, count) = (self.profile.frame_bytes(self.size), self.macroblocks().height);
        if packet.len() < frame_bytes && !packet.ends_with(&SIGNATURE) {
            return Err(damaged("a frame is cut short"));
        }
        if packet.len() != frame_bytes {
            return Err(unfit("a frame has not the number of bytes that its profile gives it"));
        }
        let broken = || damaged("a frame's index of rows is wrong");
        let payload = packet.get(self.header_bytes()..frame_bytes - SIGNATURE.len()).ok_or_else(broken)?;
        if number(packet, ROWS, 2) != count {
            return Err(broken());
        }
        let start = |row: usize| if row < count { number(packet, INDEX + 4 * row, 4) } else { payload.len() };
        let row = |row: usize| payload.get(start(row)..start(row + 1)).filter(|bytes| !bytes.is_empty());
        (0..count).map(|at| row(at).ok_or_else(broken)).collect()
    }

    /// A frame of these rows, which must fit. The rest of its header, such as the time code, is that of `source`.
    pub fn write(&self, source: &[u8], rows: &[&[u8]]) -> Vec<u8> {
        let (frame_bytes, header_bytes) = (self.profile.frame_bytes(self.size), self.header_bytes());
        let mut frame = Vec::with_capacity(frame_bytes);
        frame.extend_from_slice(&source[..INDEX]);
        frame.resize(header_bytes, 0);
        set_number(&mut frame, 0, 4, header_bytes);
        // The signature takes the place of a CRC.
        set_number(&mut frame, CONTROL_A, 3, number(source, CONTROL_A, 3) & !CRC);
        set_number(&mut frame, LINES, 2, self.size.height);
        set_number(&mut frame, ACTIVE_LINES, 2, self.size.height);
        set_number(&mut frame, INDEX_BYTES, 2, 4 * rows.len() + 4);
        set_number(&mut frame, ROWS, 2, rows.len());
        for (at, row) in rows.iter().enumerate() {
            let start = frame.len() - header_bytes;
            set_number(&mut frame, INDEX + 4 * at, 4, start);
            frame.extend_from_slice(row);
            frame.resize(frame.len().next_multiple_of(4), 0);
        }
        frame.resize(frame_bytes - SIGNATURE.len(), 0);
        frame.extend(SIGNATURE);
        frame
    }
}

/// What these rows take of a payload: each starts on a multiple of 4.
pub fn bytes_of(rows: &[&[u8]]) -> usize {
    rows.iter().map(|row| row.len().next_multiple_of(4)).sum()
}

fn number(header: &[u8], at: usize, bytes: usize) -> usize {
    header[at..at + bytes].iter().fold(0, |value, &byte| value << 8 | usize::from(byte))
}

fn set_number(header: &mut [u8], at: usize, bytes: usize, value: usize) {
    header[at..at + bytes].copy_from_slice(&(value as u32).to_be_bytes()[4 - bytes..]);
}
