//! Notices that an input is cut short or damaged, which FFmpeg often passes over in silence.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::Result;

use super::demuxers::{DemuxerRules, Ending};
use super::ending;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{self, Demuxer, Faults, MICROSECONDS, Packet, Rescale, Stream, StreamKind};
use crate::io::{Input, Side};

const INCOMPLETE: &str = "a packet is incomplete";
/// More than the packets on either side of a join.
const JOIN_BYTES: i64 = 1 << 20;

/// The first damage that was seen, and how far reading has come.
#[derive(Default)]
pub struct Damage {
    first: Option<String>,
    /// A fault that showed before reading came to it. It is told of at the end.
    ahead: Option<String>,
    /// While set, the container's faults are those of a capture that starts between key frames.
    pub is_tuning_in: bool,
    /// The earliest start and the latest end of any packet, in microseconds.
    span: Option<(i64, i64)>,
    /// The longest step from one packet's time to the next, in microseconds.
    longest_step: i64,
    /// The byte at which the first packet starts, and the one after the last.
    first_position: Option<i64>,
    position: i64,
    /// Where reading was when `first` was noted.
    noted_at: i64,
    /// What `first` tells of.
    cause: String,
    is_last_packet_shrunk: bool,
    /// The file's length, and the least that its header or its index says it has.
    length: Option<u64>,
    stated_length: u64,
    /// For each video stream, the packets and the bytes that the index lists and that have not been read.
    unread: BTreeMap<usize, (i64, i64)>,
}

/// The first line of `faults`, unless they are for want of memory.
pub fn first_fault(faults: Faults) -> Result<Option<String>> {
    if faults.out_of_memory {
        return Err(ffmpeg::out_of_memory());
    }
    let line = faults.lines.into_iter().next();
    Ok(line.map(|line| if line.starts_with("Packet corrupt") { INCOMPLETE.to_owned() } else { line }))
}

impl Damage {
    /// Takes what the container declares, from its header and from `file`, which starts with `head`.
    pub fn new(
        demuxer: &Demuxer,
        streams: &[Stream],
        rules: DemuxerRules,
        head: &[u8],
        file: Option<&Input>,
    ) -> Result<Damage> {
        let stated_length = ending::stated_length(rules.ending, head).unwrap_or(0);
        let mut damage = Damage {
            ahead: first_fault(demuxer.faults())?,
            length: file.and_then(Input::length),
            stated_length,
            ..Damage::default()
        };
        for stream in streams.iter().filter(|_| rules.indexes_all) {
            let mut listed = (0, 0);
            for (position, size) in demuxer.index(stream.index).filter(|(_, size)| *size > 0) {
                listed = (listed.0 + 1, listed.1 + size as i64);
                damage.stated_length = damage.stated_length.max(position.max(0) as u64 + size as u64);
            }
            if stream.kind == StreamKind::Video {
                damage.unread.insert(stream.index, listed);
            }
        }
        if let Some(file) = file
            && let Some(cause) = ending::bad_end(rules.ending, file).reading()?
        {
            damage.note_ahead(cause);
        }
        // An AVI that was never finished has neither a length nor an index.
        let is_indexed = stated_length > 0;
        if let Some(file) = file.filter(|_| rules.ending == Ending::RiffLength && !is_indexed)
            && ending::has_broken_chain(file).reading()?
        {
            damage.note_ahead("its chunks do not follow one another");
        }
        if rules.ending != Ending::OggPages {
            demuxer.take_tail();
        }
        Ok(damage)
    }

    pub fn note_ahead(&mut self, cause: &str) {
        self.ahead = Some(cause.to_owned());
    }

    pub fn is_seen(&self) -> bool {
        self.first.is_some()
    }

    pub fn cause(&self) -> Option<&str> {
        self.is_seen().then_some(&self.cause)
    }

    /// Two whole recordings that are joined look like lost packets, until the clock jumps just after.
    pub fn see_splice(&mut self) {
        if self.cause == INCOMPLETE && self.position - self.noted_at < JOIN_BYTES {
            self.first = None;
        }
        self.ahead.take_if(|sign| sign == INCOMPLETE);
    }

    /// Notes a fault at `time` in microseconds, or else where reading is.
    pub fn note(&mut self, cause: impl Display, time: Option<i64>) {
        if self.first.is_none() {
            self.noted_at = self.position;
            self.cause = cause.to_string();
            let (start, end) = self.span.unwrap_or_default();
            let seconds = time.unwrap_or(end).saturating_sub(start).max(0) as f64 / 1e6;
            self.first = Some(format!(
                "the input is cut short or damaged at {seconds:.2} s, near byte {}: {cause}; all that could be \
                 read is used",
                self.position
            ));
        }
    }

    /// Notes a fault of the container's.
    pub fn note_container(&mut self, cause: impl Display) {
        if !self.is_tuning_in {
            self.note(cause, None);
        }
    }

    /// Looks at a packet that has just been read.
    pub fn see(&mut self, packet: &Packet, stream: &Stream) {
        self.first_position = self.first_position.or(Some(packet.position() as i64).filter(|byte| *byte >= 0));
        self.position = self.position.max(packet.position() as i64 + packet.size() as i64);
        self.is_last_packet_shrunk = ffmpeg::is_shrunk(packet);
        if packet.is_corrupt() {
            self.note_container(INCOMPLETE);
        }
        if let Some((packets, bytes)) = self.unread.get_mut(&stream.index) {
            *packets -= i64::from(packet.size() > 0);
            *bytes -= packet.size() as i64;
        }
        if let Some(time) = packet.pts().or(packet.dts()) {
            let [start, end] =
                [time, time.saturating_add(packet.duration())].map(|time| time.rescale(stream.time_base, MICROSECONDS));
            self.longest_step = self.longest_step.max(self.span.map_or(0, |span| start.saturating_sub(span.1)));
            self.span = Some(self.span.map_or((start, end), |span| (span.0.min(start), span.1.max(end))));
        }
    }

    /// Compares what was read with what the file declares.
    pub fn see_end(&mut self, demuxer: &Demuxer, rules: DemuxerRules, file: Option<&Input>) -> Result<()> {
        self.length = self.length.or(demuxer.length_read());
        let end = self.length.map_or_else(|| demuxer.position(), |length| length as i64);
        let is_cut_inside = match rules.ending {
            Ending::Frame => demuxer.position() > self.position,
            Ending::Packet => self.is_last_packet_shrunk && self.position >= end,
            Ending::TransportPackets => ![188, 192, 204].iter().any(|packet| self.ends_on_packet(end, *packet)),
            _ => false,
        };
        if is_cut_inside {
            self.note("the last packet is incomplete", None);
        }
        if let Some(cause) = demuxer.take_tail().and_then(|tail| ending::last_page(&tail)) {
            self.note(cause, None);
        }
        self.see_the_rest();
        if let Some(file) = file.filter(|_| rules.ending == Ending::MxfFooter)
            && ending::has_broken_klv(file).reading()?
        {
            self.note("its packets do not follow one another", None);
        }
        // A parser may join packets or drop filler, but does not do both.
        if let Some((missing, _)) = self.unread.values().find(|(packets, bytes)| *packets > 0 && *bytes > 0) {
            self.note(format!("{missing} of the frames in its index are missing"), None);
        }
        let (start, end) = self.span.unwrap_or_default();
        let reached = end.saturating_sub(start.min(0)).saturating_add(self.longest_step) as f64 / 1e6;
        if let (true, Some((stated, true))) = (rules.states_duration, demuxer.duration())
            && reached < stated * 0.95 - 1.0
        {
            self.note(format!("it should last {stated:.2} s"), None);
        }
        Ok(())
    }

    /// Notes what is known to be wrong without reading any further.
    pub fn see_the_rest(&mut self) {
        if let Some(cause) = self.ahead.take() {
            self.note(cause, None);
        }
        if let Some(length) = self.length.filter(|length| *length < self.stated_length) {
            self.note(format!("it has {length} bytes, and should have {} or more", self.stated_length), None);
        }
    }

    /// A capture may begin inside a transport packet, so this counts from the first that was found.
    fn ends_on_packet(&self, end: i64, packet: i64) -> bool {
        [0, self.first_position.unwrap_or(0)].iter().any(|start| (end - start) % packet == 0)
    }

    pub fn report(self, warnings: &mut Warnings) {
        if let Some(text) = self.first {
            warnings.add(WarningCode::DamagedInput, text);
        }
    }
}
