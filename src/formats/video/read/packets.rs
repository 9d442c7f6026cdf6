//! A demuxer's packets, on a clock that runs on, with a watch for damage.

use anyhow::{Context, Result};

use super::clock::{self, Splicer};
use super::damage::{Damage, first_fault};
use super::demuxers::{Content, DemuxerRules};
use super::describe;
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings, coded};
use crate::ffmpeg::{self, Demuxer, Packet, Recognized, Stream, StreamKind};
use crate::formats::HEAD_BYTES;
use crate::inventory::{Inventory, Late};
use crate::io::Input;
use crate::pad::limits;

/// After this many failed reads in a row, the rest of the file is given up.
const RETRIES: usize = 100;

/// An input whose header has been read.
pub struct Packets {
    pub demuxer: Demuxer,
    pub rules: DemuxerRules,
    pub streams: Vec<Stream>,
    pub inventory: Inventory,
    pub late: Option<Late>,
    /// The input's bytes, unless it is a pipe.
    pub file: Option<Input>,
    pub damage: Damage,
    pub warnings: Warnings,
    splicer: Option<Splicer>,
    /// Packets that were read to see what a pipe holds, the first one last.
    unread: Vec<Packet>,
    at_end: bool,
}

/// What opening an input leads to.
pub enum Opened {
    Packets(Box<Packets>),
    /// A pipe has been read into this file, which may have a reader other than FFmpeg.
    Spooled(Input),
}

impl Packets {
    /// If the input `is_ours`, a header that describes its streams is taken at its word.
    pub fn open(mut input: Input, is_ours: bool) -> Result<Opened> {
        let head = input.peek(HEAD_BYTES)?;
        let file = input.reopen();
        let extension = input.extension();
        let (inventory, late) = Inventory::read(&mut input, &head)?;
        let recognized = unrecognized(Recognized::new(input))?;
        let rules = DemuxerRules::of(&recognized.format, &extension);
        if rules.content == Content::Text {
            return unrecognized(Err(coded!(NotMedia, "it is text")));
        }
        if rules.needs_file && file.is_none() {
            return recognized.spool().map(Opened::Spooled);
        }
        // Unparsed, a photo is one frame even when it has a preview or a gain map after it.
        let is_still = rules.content == Content::Images && file.is_some();
        let mut demuxer = unrecognized(recognized.open(is_still))?;
        if let Some(excess) = demuxer.streams()?.iter().find_map(|stream| limits::excess(stream.size)) {
            return Err(ffmpeg::too_large(&excess));
        }
        // This decodes a frame, which for those would only be done twice.
        if !(is_still || rules.describes_all || (is_ours && rules.describes_ours)) {
            unrecognized(demuxer.find_stream_info())?;
        }
        let mut streams = demuxer.streams()?;
        for index in 0..streams.len() {
            if let Some(track) = inventory.track(&streams[index], &streams) {
                let display = inventory.display(track, streams[index].size);
                describe::complete(&mut streams[index], display);
                // In a pipe, FFmpeg takes a track of chapters for subtitles.
                if inventory.is_chapters(track) {
                    streams[index].kind = StreamKind::Data;
                }
            }
        }
        let mut packets = Packets {
            damage: Damage::new(&demuxer, &streams, rules, &head, file.as_ref())?,
            splicer: (demuxer.may_jump() && !rules.has_steady_clock).then(Splicer::default),
            demuxer,
            rules,
            streams,
            inventory,
            late,
            file,
            warnings: Warnings::default(),
            unread: Vec::new(),
            at_end: false,
        };
        if rules.content == Content::Images && !is_still {
            match (packets.read()?, packets.read()?) {
                // One image in a pipe is the same still as in a file.
                (Some(only), None) => return Input::spool(only.data().unwrap_or_default()).map(Opened::Spooled),
                (first, second) => packets.unread.extend(second.into_iter().chain(first)),
            }
        }
        Ok(Opened::Packets(Box::new(packets)))
    }

    /// Whether the clock starts anywhere and may jump, as a broadcast's does.
    pub fn has_transport_clock(&self) -> bool {
        self.splicer.is_some()
    }

    /// The next packet, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Packet>> {
        if let Some(packet) = self.unread.pop() {
            return Ok(Some(packet));
        }
        let (mut failures, was_at_end) = (0, self.at_end);
        while !self.at_end {
            let outcome = self.demuxer.read()?;
            if let Some(line) = first_fault(self.demuxer.faults())? {
                self.damage.note_container(line);
            }
            match outcome {
                Ok(Some(mut packet)) if packet.stream() < self.streams.len() => {
                    self.see(&mut packet);
                    return Ok(Some(packet));
                }
                Ok(Some(packet)) => {
                    let text =
                        format!("stream {} is dropped: it only begins midway through the input", packet.stream());
                    self.warnings.add(WarningCode::StreamDropped, text);
                }
                Ok(None) => self.at_end = true,
                Err(fault) => {
                    self.damage.note_container(fault);
                    failures += 1;
                    self.at_end = failures == RETRIES;
                }
            }
        }
        if !was_at_end {
            self.damage.see_end(&self.demuxer, self.rules, self.file.as_ref())?;
            if self.late.is_some() && self.file.is_none() {
                self.demuxer.drain()?;
            }
        }
        Ok(None)
    }

    fn see(&mut self, packet: &mut Packet) {
        let stream = &self.streams[packet.stream()];
        let is_spliced = self.splicer.as_mut().is_some_and(|splicer| splicer.adjust(packet, stream));
        if self.rules.overstates_last_sound {
            clock::end_with_stream(packet, stream);
        }
        self.damage.see(packet, stream);
        if is_spliced {
            self.warnings.add(
                WarningCode::TimestampsMoved,
                "the input's clock jumps; the timestamps after each jump are moved to run on from those before",
            );
            self.damage.see_splice();
        }
    }
}

/// Explains a failure to read the header, unless its cause is known to be another.
fn unrecognized<T>(outcome: Result<T>) -> Result<T> {
    match outcome.or_code(ErrorCode::NotMedia) {
        Err(cause) if ErrorCode::of(&cause) == ErrorCode::NotMedia => {
            Err(coded!(NotMedia, "{cause:#}; check that it is one, whole and readable"))
                .context("cannot read the input as a video or an image")
        }
        outcome => outcome,
    }
}
