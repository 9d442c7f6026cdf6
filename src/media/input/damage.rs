//! Notices that an input is cut short or damaged, which FFmpeg often passes over in silence.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use ffmpeg_next::{Packet, Rescale};

use super::clock::MICROSECONDS;
use crate::ffmpeg::{Demuxer, Stream, take_complaints};

/// What demuxers log when they skip over bad data or meet an early end, and then carry on as if all were well.
const SIGNS: &[&str] = &[
    "File ended prematurely",
    "partial file",
    "first byte of an EBML number",
    "exceeds containing master element",
    "exceeds max length",
    "Read error",
    "Packet mismatch",
    "Packet corrupt",
    "must have been damaged",
    "checksum mismatch",
    "CRC mismatch",
    "Invalid stream id",
    "Failed to open segment",
    "ff asf bad header",
];

const INCOMPLETE: &str = "a packet is incomplete";
/// More than the packets on either side of a join.
const JOIN_BYTES: i64 = 1 << 20;

/// The first damage that was seen, and how far reading has come.
#[derive(Default)]
pub struct Damage {
    pub first: Option<String>,
    /// While set, faults are those of a capture that starts between key frames.
    pub excused: bool,
    /// The earliest start and the latest end of any packet, in microseconds.
    span: Option<(i64, i64)>,
    /// The byte at which the first packet starts, and the one after the last.
    first_position: Option<i64>,
    position: i64,
    /// A fault that showed before reading came to it. It is told of at the end.
    early_sign: Option<String>,
    /// The longest step from one packet's time to the next, in microseconds.
    longest_step: i64,
    /// Where reading was when `first` was noted.
    noted_at: i64,
}

impl Damage {
    /// To be made straight after the demuxer.
    pub fn new() -> Damage {
        Damage { early_sign: logged_sign(), ..Damage::default() }
    }

    pub fn foresee(&mut self, cause: &str) {
        self.early_sign = Some(cause.to_owned());
    }

    /// Two whole recordings that are joined look like lost packets, until the clock jumps just after.
    pub fn see_splice(&mut self) {
        self.first.take_if(|first| first.contains(INCOMPLETE) && self.position - self.noted_at < JOIN_BYTES);
        self.early_sign.take_if(|sign| sign == INCOMPLETE);
    }

    /// Notes a fault at `time` in microseconds, or else where reading is.
    pub fn note(&mut self, cause: impl std::fmt::Display, time: Option<i64>) {
        if self.first.is_none() && !self.excused {
            self.noted_at = self.position;
            let (start, end) = self.span.unwrap_or_default();
            let seconds = time.unwrap_or(end).saturating_sub(start).max(0) as f64 / 1e6;
            self.first = Some(format!(
                "the input is cut short or damaged at {seconds:.2} s, near byte {}: {cause}; all that could be read is used",
                self.position
            ));
        }
    }

    /// Looks at a packet that has just been read.
    pub fn see(&mut self, packet: &Packet, stream: &Stream) {
        if let Some(sign) = logged_sign() {
            self.note(sign, None);
        }
        self.first_position = self.first_position.or(Some(packet.position() as i64).filter(|byte| *byte >= 0));
        self.position = self.position.max(packet.position() as i64 + packet.size() as i64);
        if packet.is_corrupt() {
            self.note(INCOMPLETE, None);
        }
        if let Some(time) = packet.pts().or(packet.dts()) {
            let [start, end] =
                [time, time.saturating_add(packet.duration())].map(|time| time.rescale(stream.time_base, MICROSECONDS));
            self.longest_step = self.longest_step.max(self.span.map_or(0, |span| start.saturating_sub(span.1)));
            self.span = Some(self.span.map_or((start, end), |span| (span.0.min(start), span.1.max(end))));
        }
    }

    /// Compares the end that was reached with the one that the file promises.
    pub fn see_end(&mut self, demuxer: &Demuxer) {
        self.excused = false;
        let size = demuxer.size().unwrap_or_else(|| demuxer.position());
        let reached = self.span.map_or(0.0, |(start, end)| {
            end.saturating_sub(start.min(0)).saturating_add(self.longest_step) as f64 / 1e6
        });
        let stated = demuxer.duration().filter(|(_, stated)| *stated).map_or(0.0, |(seconds, _)| seconds);
        let cause = match &*demuxer.format {
            "yuv4mpegpipe" if demuxer.position() > self.position => Some("the last frame is incomplete".to_owned()),
            "mpegts" if ![188, 192, 204].iter().any(|packet| self.ends_on_packet(size, *packet)) => {
                Some("the last transport packet is incomplete".to_owned())
            }
            "nut" if self.position >= size => Some("the index at its end is missing".to_owned()),
            "mov" | "avi" if demuxer.indexed_end() > size => Some("its index runs past the end of the file".to_owned()),
            // The others show a cut in surer ways, and whole files of theirs state wrong durations.
            "flv" | "mxf" | "asf" if reached < stated * 0.95 - 1.0 => Some(format!("it should last {stated:.2} s")),
            _ => None,
        };
        if let Some(cause) = logged_sign().or(self.early_sign.take()).or(cause) {
            self.note(cause, None);
        }
    }

    /// A capture may begin inside a transport packet, so this counts from the first that was found.
    fn ends_on_packet(&self, end: i64, packet: i64) -> bool {
        [0, self.first_position.unwrap_or(0)].iter().any(|start| (end - start) % packet == 0)
    }
}

fn logged_sign() -> Option<String> {
    let line = take_complaints().into_iter().find(|line| SIGNS.iter().any(|sign| line.contains(sign)))?;
    Some(if line.contains("Packet corrupt") { INCOMPLETE.to_owned() } else { line })
}

/// Whether a fragmented MP4 stops inside a fragment's index or straight after it, where FFmpeg sees a plain end.
pub fn ends_within_fragment(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else { return false };
    let (mut at, mut head, mut last) = (0, [0; 8], [0; 4]);
    while file.read_exact_at(&mut head, at).is_ok() {
        let [a, b, c, d, kind @ ..] = head;
        // Lengths under 8 stand for a box that is huge or runs to the end, which only media data is.
        let length @ 8.. = u32::from_be_bytes([a, b, c, d]) else { return false };
        (at, last) = (at + u64::from(length), kind);
    }
    &last == b"moof"
}
