//! The sections that tables come in, and the packets that carry those (ISO/IEC 13818-1).

use crate::metadata::bytes::be;

pub const PACKET_BYTES: usize = 188;
pub const SYNC: u8 = 0x47;

/// The 13 bits of a PID at `at`.
pub fn pid(bytes: &[u8], at: usize) -> u16 {
    be(bytes, at, 2).unwrap_or(0) as u16 & 0x1fff
}

/// Takes a length of 12 bits, and so many bytes.
pub fn counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = be(bytes.split_off(..2)?, 0, 2)? & 0xfff;
    bytes.split_off(..length)
}

fn checksum(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_MPEG_2);
    CRC.checksum(bytes)
}

/// A section in the long form, which has a header of eight bytes and a checksum.
#[derive(Clone)]
pub struct Section {
    pub header: [u8; 8],
    pub body: Vec<u8>,
}

impl Section {
    pub fn table(&self) -> u8 {
        self.header[0]
    }

    /// The number of the programme, the stream or the network that it describes.
    pub fn subject(&self) -> u16 {
        u16::from_be_bytes([self.header[3], self.header[4]])
    }

    /// What it shares with its repeats and its later versions.
    pub fn key(&self) -> (u8, u16, u8) {
        (self.table(), self.subject(), self.header[6])
    }

    /// Its packets on `pid`, which go on from the continuity `counter`.
    pub fn packets(&self, pid: u16, counter: &mut u8) -> Vec<Vec<u8>> {
        let mut bytes = [&[0][..], &self.header, &self.body].concat();
        let length = u16::from(bytes[2] & 0xf0) << 8 | (self.body.len() as u16 + 9);
        bytes[2..4].copy_from_slice(&length.to_be_bytes());
        bytes.extend(checksum(&bytes[1..]).to_be_bytes());
        let packet = |(index, part): (usize, &[u8])| {
            let start = if index == 0 { 0x4000 } else { 0 };
            let mut packet = [&[SYNC][..], &(start | pid).to_be_bytes(), &[0x10 | *counter], part].concat();
            packet.resize(PACKET_BYTES, 0xff);
            *counter = (*counter + 1) % 16;
            packet
        };
        bytes.chunks(PACKET_BYTES - 4).enumerate().map(packet).collect()
    }
}

/// Puts the sections of one PID together.
#[derive(Default)]
pub struct Assembler(Vec<u8>);

impl Assembler {
    /// The whole and sound sections that end in `packet`.
    pub fn push(&mut self, packet: &[u8]) -> Vec<Section> {
        let adaptation = if packet[3] & 0x20 == 0 { 0 } else { 1 + usize::from(packet[4]) };
        let mut payload = packet.get(4 + adaptation..).unwrap_or_default();
        let is_start = packet[1] & 0x40 != 0;
        let pointer = if is_start { payload.split_off_first().map(|&it| it.into()) } else { Some(payload.len()) };
        let Some((end, start)) = pointer.and_then(|pointer| payload.split_at_checked(pointer)) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        if !self.0.is_empty() {
            self.take(end, &mut found);
        }
        if is_start {
            self.0.clear();
            self.take(start, &mut found);
        }
        found
    }

    fn take(&mut self, bytes: &[u8], found: &mut Vec<Section>) {
        self.0.extend(bytes);
        while let Some(length) = be(&self.0, 1, 2).map(|it| 3 + (it & 0xfff)).filter(|it| *it <= self.0.len()) {
            let bytes: Vec<u8> = self.0.drain(..length).collect();
            if let Some((&header, [body @ .., _, _, _, _])) = bytes.split_first_chunk()
                && checksum(&bytes) == 0
            {
                found.push(Section { header, body: body.to_vec() });
            }
        }
        // Stuffing fills the rest of a packet.
        if self.0.first() == Some(&0xff) {
            self.0.clear();
        }
    }
}

/// A programme's map (PMT). Each descriptor has its tag and its length.
#[derive(Clone)]
pub struct Map<'a> {
    /// The PID of its clock.
    clock: &'a [u8],
    pub descriptors: Vec<&'a [u8]>,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone)]
pub struct Entry<'a> {
    pub stream_type: u8,
    pub pid: u16,
    pub descriptors: Vec<&'a [u8]>,
}

impl<'a> Map<'a> {
    /// As much of it as makes sense.
    pub fn read(mut body: &'a [u8]) -> Map<'a> {
        let descriptors = |mut bytes: &'a [u8]| -> Vec<_> {
            std::iter::from_fn(|| bytes.split_off(..2 + usize::from(*bytes.get(1)?))).collect()
        };
        let (clock, own) = (body.split_off(..2).unwrap_or_default(), counted(&mut body).unwrap_or_default());
        let entry = || {
            let head = body.split_off(..3)?;
            Some(Entry { stream_type: head[0], pid: pid(head, 1), descriptors: descriptors(counted(&mut body)?) })
        };
        Map { clock, descriptors: descriptors(own), entries: std::iter::from_fn(entry).collect() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let counted = |bytes: Vec<u8>| [&(0xf000 | bytes.len() as u16).to_be_bytes(), &bytes[..]].concat();
        let entry = |entry: &Entry<'_>| {
            [&[entry.stream_type][..], &(0xe000 | entry.pid).to_be_bytes(), &counted(entry.descriptors.concat())]
                .concat()
        };
        let entries: Vec<u8> = self.entries.iter().flat_map(entry).collect();
        [self.clock, &counted(self.descriptors.concat()), &entries].concat()
    }
}
