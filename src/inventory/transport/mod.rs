//! The tables of an MPEG transport stream.

mod graft;
mod section;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
pub use graft::Graft;
use section::{Assembler, Entry, Map, PACKET_BYTES, SYNC, Section, pid};

use super::{MOST_ITEMS, Track, Window};
use crate::metadata::strip::Strip;

/// How far the tables are looked for.
const SEARCHED_BYTES: u64 = 4 << 20;
/// A pipe may be live, so it is waited on for only so many repeats of its PAT, which are a few seconds.
const SEARCHED_ROUNDS: usize = 25;

/// The PIDs of the programmes' list (PAT), the network (NIT), the services (SDT), and a recording's own table (SIT).
const PAT: u16 = 0;
const NIT: u16 = 0x10;
const SDT: u16 = 0x11;
const SIT: u16 = 0x1f;
/// The table IDs of a programme's map, and of this stream's services.
const PMT_TABLE: u8 = 2;
const SDT_TABLE: u8 = 0x42;

/// Descriptors of the scrambling, the rate and the buffers, which a new multiplex has its own of.
const OF_MULTIPLEX: &[u8] = &[0x09, 0x0b, 0x0c, 0x0e, 0x10, 0x11, 0x65];
/// Descriptors of a stream's codec and its picture, which are true only of a copy.
const OF_CODEC: &[u8] = &[
    0x02, 0x03, 0x05, 0x06, 0x07, 0x08, 0x1b, 0x1c, 0x28, 0x2a, 0x2b, 0x30, 0x31, 0x38, 0x3f, 0x6a, 0x7a, 0x7b, 0x7c,
    0x7f, 0x80, 0x81, 0xb0, 0xc8, 0xcc,
];
/// Those that FFmpeg shows or the packets repeat, and those that mean something only in a transport stream.
const SHOWN: &[u8] = &[0x0a, 0x0f, 0x25, 0x26, 0x27, 0x45, 0x52, 0x56, 0x59, 0x5f, 0x86, 0x88];

/// The first version of each table that the start of a stream has.
#[derive(Clone, Default)]
pub struct Multiplex {
    /// Whether each packet follows a timestamp of four bytes, as in M2TS.
    is_stamped: bool,
    /// With their PIDs.
    sections: Vec<(u16, Section)>,
}

/// Where the first of the packets in `bytes` starts, and how far apart they are, if `bytes` are all packets.
pub(super) fn framing(bytes: &[u8]) -> Option<(usize, usize)> {
    let candidates = [PACKET_BYTES, 192, 204].into_iter().flat_map(|step| (0..step).map(move |start| (start, step)));
    let mut long_enough = candidates.filter(|(start, step)| bytes.len() > start + 3 * step);
    // Each has a payload or an adaptation field.
    let is_packet = |packet: &[u8]| packet[0] == SYNC && packet[3] & 0x30 != 0;
    long_enough.find(|&(start, step)| bytes[start..].chunks_exact(step).all(is_packet))
}

/// The PIDs on which something starts in `bytes`, which may be any part of a stream.
pub(super) fn pids(bytes: &[u8]) -> impl Iterator<Item = u16> {
    let packets = framing(bytes).into_iter().flat_map(|(start, step)| bytes[start..].chunks_exact(step));
    packets.filter(|packet| packet[1] & 0xc0 == 0x40).map(|packet| pid(packet, 1))
}

/// Whether `entry` is synchronous metadata in this `format`.
fn is_metadata(entry: &Entry<'_>, format: &[u8]) -> bool {
    entry.stream_type == 0x15 && entry.descriptors.iter().any(|it| memchr::memmem::find(it, format).is_some())
}

impl Multiplex {
    /// The names of the network and its services are all that its tables describe.
    pub(super) fn strip(&mut self, strip: Strip) {
        self.sections.retain(|(pid, _)| strip == Strip::Location || ![NIT, SDT, SIT].contains(pid));
    }

    pub(super) fn read(window: &mut Window<'_>, (start, step): (usize, usize)) -> Result<Multiplex> {
        let mut multiplex = Multiplex { is_stamped: step == 192, ..Multiplex::default() };
        let mut assemblers = BTreeMap::from([PAT, NIT, SDT, SIT].map(|pid| (pid, Assembler::default())));
        let mut rounds = 0;
        let piece = if window.is_pipe() { step } else { step << 9 };
        for at in (start as u64..SEARCHED_BYTES).step_by(piece) {
            let bytes = window.read(at, piece as u64)?;
            for packet in bytes.chunks(step).filter_map(|it| it.get(..PACKET_BYTES)).filter(|it| it[0] == SYNC) {
                let pid = pid(packet, 1);
                for section in assemblers.get_mut(&pid).map(|it| it.push(packet)).unwrap_or_default() {
                    rounds += usize::from(pid == PAT);
                    let is_new = multiplex.on(pid).all(|known| known.key() != section.key());
                    if is_new && multiplex.sections.len() < MOST_ITEMS {
                        multiplex.sections.push((pid, section));
                        multiplex.programs().for_each(|(_, pid)| _ = assemblers.entry(pid).or_default());
                    }
                }
            }
            let has = |pid| multiplex.on(pid).next().is_some();
            let is_whole = || has(PAT) && has(SDT) && multiplex.programs().all(|(_, pid)| has(pid));
            if bytes.len() < piece || (window.is_pipe() && (rounds >= SEARCHED_ROUNDS || is_whole())) {
                break;
            }
        }
        Ok(multiplex)
    }

    fn on(&self, pid: u16) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |(own, _)| *own == pid).map(|(_, section)| section)
    }

    /// Each programme's number, and the PID of its map. Number 0 stands for the network.
    fn programs(&self) -> impl Iterator<Item = (u16, u16)> {
        let entries = self.on(PAT).take(1).flat_map(|section| section.body.as_chunks::<4>().0);
        entries.map(|entry| (u16::from_be_bytes([entry[0], entry[1]]), pid(entry, 2)))
    }

    fn maps(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().map(|(_, section)| section).filter(|section| section.table() == PMT_TABLE)
    }

    fn map(&self, number: u16) -> Option<Map<'_>> {
        self.maps().find(|section| section.subject() == number).map(|section| Map::read(&section.body))
    }

    /// The sections that are carried over as they are.
    fn services(&self) -> impl Iterator<Item = &(u16, Section)> {
        self.sections.iter().filter(|(pid, _)| matches!(*pid, NIT | SDT | SIT))
    }

    /// Names what is on the `seen` PIDs, unless it is a table that was read or one of FFmpeg's `streams`.
    pub(super) fn strays(&self, seen: &BTreeSet<u16>, streams: &[i32]) -> Vec<String> {
        let is_table = |pid| self.on(pid).next().is_some() || self.programs().any(|it| it.0 > 0 && it.1 == pid);
        let is_listed = |pid| self.maps().any(|it| Map::read(&it.body).entries.iter().any(|entry| entry.pid == pid));
        let name = |&pid: &u16| match pid {
            _ if is_table(pid) || is_listed(pid) || streams.contains(&pid.into()) => None,
            // The scrambling, the guide, of which FFmpeg makes a stream, a mark of a gap, and stuffing.
            PAT | 1 | 0x12 | 0x1e | 0x1fff => None,
            NIT => Some("the network's table (NIT)".to_owned()),
            SDT => Some("the services' table (SDT)".to_owned()),
            0x14 => Some("the time of the broadcast (TDT)".to_owned()),
            0x1ffb => Some("ATSC's tables (PSIP)".to_owned()),
            _ => Some(format!("the packets on PID 0x{pid:X}")),
        };
        seen.iter().filter_map(name).collect()
    }

    pub(super) fn losses(&self, tracks: &[Track], is_grafted: bool) -> Vec<String> {
        let is_kept = |pid: u16| tracks.iter().any(|track| track.source == Some(pid.into()));
        if is_grafted {
            let mut entries = self.maps().flat_map(|section| Map::read(&section.body).entries);
            let has_cells = entries.any(|entry| is_kept(entry.pid) && is_metadata(&entry, b"KLVA"));
            return Vec::from_iter(has_cells.then(|| "the cell headers of synchronous KLV".to_owned()));
        }
        let descriptors = self.maps().map(|section| Map::read(&section.body)).flat_map(|map| {
            let of_streams = map.entries.into_iter().filter(|it| is_kept(it.pid)).flat_map(|it| it.descriptors);
            map.descriptors.into_iter().chain(of_streams)
        });
        let is_known = |tag: &u8| [OF_MULTIPLEX, OF_CODEC, SHOWN].iter().any(|list| list.contains(tag));
        let unknown = descriptors.map(|it| it[0]).filter(|tag| !is_known(tag));
        let network = self.on(NIT).next().map(|_| "the network's table (NIT)".to_owned());
        unknown.map(|tag| format!("the descriptor 0x{tag:02X}")).chain(network).collect()
    }
}
