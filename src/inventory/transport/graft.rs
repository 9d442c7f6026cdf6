//! Puts the source's tables and descriptors in the place of those that FFmpeg writes, as they pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::section::{Assembler, Map, PACKET_BYTES, SYNC, Section, pid};
use super::{Multiplex, OF_CODEC, OF_MULTIPLEX, PAT, PMT_TABLE, SDT, SDT_TABLE, SIT, is_metadata};
use crate::inventory::{Fate, Track};
use crate::io::{Output, Side};

/// The packets of a Blu-ray's aligned unit.
const UNIT: u64 = 32;
const REGISTRATION: u8 = 5;
/// The descriptors that only synchronous metadata has.
const OF_METADATA: &[u8] = &[0x26, 0x27];
const AAC_TYPE: u8 = 0x0f;

/// What an output's tables are to get.
#[derive(Clone)]
pub struct Graft {
    pub multiplex: Arc<Multiplex>,
    /// Each has its PID as its number, and the source's as its place.
    pub tracks: Vec<Track>,
    /// Whether the output is an M2TS.
    pub is_stamped: bool,
    /// Whether the muxer's table of services is to stay if the source's is not known. It makes a name up if it has none.
    pub has_names: bool,
    /// The PIDs of copied AAC. In an M2TS the muxer calls that private data, which other readers pass over.
    pub aac: Vec<u32>,
}

impl Graft {
    /// What takes the place of each piece of the muxer's output.
    pub fn filter(self) -> impl FnMut(&[u8]) -> Vec<u8> {
        let stamp = if self.is_stamped { 4 } else { 0 };
        let mut assemblers = BTreeMap::from([PAT, SDT].map(|pid| (pid, Assembler::default())));
        let (mut counters, mut round, mut waiting) = (BTreeMap::new(), 0, Vec::new());
        move |bytes| {
            waiting.extend_from_slice(bytes);
            let mut mended = Vec::with_capacity(waiting.len());
            for whole in waiting.chunks_exact(stamp + PACKET_BYTES) {
                let (stamp, packet) = whole.split_at(stamp);
                let on = pid(packet, 1);
                let Some(assembler) = assemblers.get_mut(&on) else {
                    mended.extend_from_slice(whole);
                    continue;
                };
                for own in assembler.push(packet) {
                    let maps = own.body.chunks_exact(4).filter(|_| on == PAT);
                    maps.for_each(|entry| _ = assemblers.entry(pid(entry, 2)).or_default());
                    for (pid, section) in self.replace(on, own, round) {
                        let packets = section.packets(pid, counters.entry(pid).or_default());
                        mended.extend(packets.iter().flat_map(|packet| [stamp, packet].concat()));
                    }
                    round += usize::from(on == PAT);
                }
            }
            waiting.drain(..waiting.len() - waiting.len() % (stamp + PACKET_BYTES));
            mended
        }
    }

    /// Fills the last aligned unit of an M2TS again.
    pub fn finish_file(&self, output: &mut Output) -> Result<()> {
        let (length, step) = (output.length().writing()?, 4 + PACKET_BYTES as u64);
        if !self.is_stamped || length < step {
            return Ok(());
        }
        let mut null = output.read_back().and_then(|written| written.read_at(length - step, 4)).writing()?;
        null.extend([SYNC, 0x1f, 0xff, 0x10]);
        null.resize(step as usize, 0xff);
        output.write_at(length, &null.repeat(((length / step).wrapping_neg() % UNIT) as usize)).writing()
    }

    /// The sections that take the place of the muxer's `own` on `pid`, with their PIDs. Each PAT ends a `round`.
    fn replace(&self, pid: u16, mut own: Section, round: usize) -> Vec<(u16, Section)> {
        let source = &*self.multiplex;
        if own.table() == PMT_TABLE {
            let mut map = Map::read(&own.body);
            let of_aac = map.entries.iter_mut().filter(|entry| self.aac.contains(&entry.pid.into()));
            of_aac.for_each(|entry| entry.stream_type = AAC_TYPE);
            own.body = source.map(own.subject()).into_iter().fold(map, |map, old| self.merged(map, old)).bytes();
            return vec![(pid, own)];
        }
        // The stream's own number.
        source.on(PAT).take(1).for_each(|list| own.header[3..5].copy_from_slice(&list.header[3..5]));
        let (services, others): (Vec<_>, Vec<_>) = source.services().partition(|it| it.1.table() == SDT_TABLE);
        if pid == SDT {
            let keeps_own = services.is_empty() && self.has_names;
            return if keeps_own { vec![(pid, own)] } else { services.into_iter().cloned().collect() };
        }
        let network = source.programs().find(|&(number, pid)| number == 0 && others.iter().any(|it| it.0 == pid));
        own.body.splice(..0, network.into_iter().flat_map(|(_, pid)| (0xe000 | u32::from(pid)).to_be_bytes()));
        // There are ten rounds a second. A recording's table is due each second, and the rest within ten.
        let is_due = |(pid, _): &&(u16, Section)| round.is_multiple_of(if *pid == SIT { 8 } else { 64 });
        [(pid, own)].into_iter().chain(others.into_iter().filter(is_due).cloned()).collect()
    }

    /// The muxer's `own` map, with the descriptors of the `source`'s that are still true.
    fn merged<'a>(&self, mut own: Map<'a>, source: Map<'a>) -> Map<'a> {
        // Blu-ray's registration gives the types of streams other meanings.
        let is_alike = self.is_stamped == self.multiplex.is_stamped;
        let is_blu_ray = source.descriptors.iter().any(|it| it[0] == REGISTRATION && it[2..].starts_with(b"HDMV"));
        let keeps_types = is_alike && is_blu_ray == self.is_stamped;
        carry(&mut own.descriptors, &source.descriptors, if keeps_types { &[] } else { &[REGISTRATION] });
        for entry in &mut own.entries {
            let Some(track) = self.tracks.iter().find(|track| track.id == u32::from(entry.pid)) else { continue };
            let Some(old) = source.entries.iter().find(|old| track.source == Some(old.pid.into())) else { continue };
            let is_copy = track.fate == Fate::Copied && keeps_types;
            // DVB has AC-3 and E-AC-3 as private data with a descriptor, and the muxer gives them ATSC's types.
            if is_copy && matches!((entry.stream_type, old.stream_type), (0x81 | 0x87, 6)) {
                (entry.stream_type, entry.descriptors) = (old.stream_type, Vec::new());
            }
            // In an M2TS, the muxer calls ID3 private data.
            if is_metadata(old, b"ID3 ") {
                entry.stream_type = old.stream_type;
            }
            let is_same = is_copy && entry.stream_type == old.stream_type;
            let is_recast = is_metadata(old, b"KLVA") && !is_same;
            let stale = [if is_same { &[] } else { OF_CODEC }, if is_recast { OF_METADATA } else { &[] }].concat();
            carry(&mut entry.descriptors, &old.descriptors, &stale);
        }
        own
    }
}

/// Puts the descriptors of `source` that are not `stale` in the place of the muxer's `own` with the same tags.
fn carry<'a>(own: &mut Vec<&'a [u8]>, source: &[&'a [u8]], stale: &[u8]) {
    let kept = source.iter().filter(|it| !OF_MULTIPLEX.contains(&it[0]) && !stale.contains(&it[0]));
    own.retain(|own| kept.clone().all(|it| it[0] != own[0]));
    own.extend(kept);
}
