//! Reads an input to its end: frames of the streams that are padded, and packets of the rest.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result};
use ffmpeg_next::Packet;

use super::Video;
use super::clock::{self, Splicer};
use super::damage::Damage;
use super::decode::Decoding;
use super::preview::Preview;
use crate::error::Warnings;
use crate::ffmpeg::{AvFrame, CodecInfo, Demuxer, Stream, describe};
use crate::pad::units::Size;

/// The most packet bytes that are held while waiting for every video stream's first frame.
const PRIMING_BYTES: usize = 256 << 20;
/// After this many failed reads in a row, the rest of the file is given up.
const RETRIES: usize = 100;

/// What comes out of an input, with its stream's index.
pub enum Item {
    Frame(usize, AvFrame),
    Packet(Packet),
}

/// A stream that was being copied has frames of another size than its first.
#[derive(Debug)]
pub struct Resized;

impl std::fmt::Display for Resized {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the picture changes size midway, after its packets were copied to a pipe or from one; give --codec to encode it again")
    }
}

impl std::error::Error for Resized {}

/// The reading half of an input.
pub struct Reader {
    pub(super) demuxer: Demuxer,
    streams: Vec<Stream>,
    pub(super) decoders: BTreeMap<usize, Decoding>,
    /// The streams whose packets are copied, with the size that their key frames must have.
    copied: BTreeMap<usize, Size>,
    /// Packets that were read ahead, and whether a decoder has had them.
    pub(super) ahead: VecDeque<(Packet, bool)>,
    passed: VecDeque<Item>,
    splicer: Option<Splicer>,
    preview: Option<Preview>,
    pub(super) damage: Damage,
    warnings: Warnings,
    at_end: bool,
    is_cut_off: bool,
    done: bool,
}

impl Reader {
    pub(super) fn new(demuxer: Demuxer, damage: Damage, decoders: BTreeMap<usize, Decoding>) -> Reader {
        Reader {
            streams: demuxer.streams(),
            splicer: demuxer.has_transport_clock().then(Splicer::default),
            demuxer,
            decoders,
            copied: BTreeMap::new(),
            ahead: VecDeque::new(),
            passed: VecDeque::new(),
            preview: None,
            damage,
            warnings: Warnings::default(),
            at_end: false,
            is_cut_off: false,
            done: false,
        }
    }

    /// Reads ahead until each decoder has a frame, or is not going to.
    pub(super) fn prime(&mut self) -> Result<()> {
        let mut bytes = 0;
        while bytes < PRIMING_BYTES && self.decoders.values().any(|decoding| decoding.ready.is_empty()) {
            let Some(packet) = self.read()? else {
                for decoding in self.decoders.values_mut().filter(|decoding| decoding.ready.is_empty()) {
                    decoding.feed(None, &mut self.damage, &mut self.warnings);
                    decoding.drained = true;
                }
                break;
            };
            let waiting = self.decoders.get_mut(&packet.stream()).filter(|decoding| decoding.ready.is_empty());
            let fed =
                waiting.map(|decoding| decoding.feed(Some(&packet), &mut self.damage, &mut self.warnings)).is_some();
            // A decoder's threads hold several large packets before they give a frame.
            bytes += if fed { packet.size().min(PRIMING_BYTES / 64) } else { packet.size() } + size_of::<Packet>();
            self.ahead.push_back((packet, fed));
        }
        Ok(())
    }

    /// The first frame of `video`, before reading has begun.
    pub fn first_frame(&self, video: &Video) -> Result<AvFrame> {
        let first = self.decoders.get(&video.stream.index).and_then(|decoding| decoding.ready.front());
        first.context("the first frame has gone")?.share()
    }

    /// Gives the packets of video stream `index` in place of its frames.
    pub fn copy(&mut self, index: usize) {
        let first = self.decoders.get(&index).and_then(|decoding| decoding.ready.front());
        self.copied.extend(first.map(|frame| (index, frame.size())));
        // Checking these would be decoding them whole.
        if CodecInfo::find(&self.streams[index].codec).is_some_and(CodecInfo::is_intra_only) {
            self.decoders.remove(&index);
        }
    }

    /// Stops after `frames` frames of each stream that is decoded, or if none is, after what has been read.
    pub fn limit(&mut self, frames: u64) {
        let decoded: Vec<usize> =
            self.decoders.keys().copied().filter(|index| !self.copied.contains_key(index)).collect();
        self.preview = (!decoded.is_empty()).then(|| Preview::new(frames, decoded.into_iter(), &self.streams));
        self.is_cut_off = self.preview.is_none();
    }

    /// Whether a read may wait for another process.
    pub fn can_stall(&self) -> bool {
        self.demuxer.size().is_none()
    }

    /// The next frame or packet, or `None` at the end.
    pub fn next_item(&mut self) -> Result<Option<Item>> {
        while self.passed.is_empty() && !self.done {
            self.pass_frames(false)?;
            if self.preview.as_ref().is_some_and(Preview::is_over) {
                self.done = true;
            } else if self.passed.is_empty() {
                self.advance()?;
            }
        }
        Ok(self.passed.pop_front())
    }

    fn advance(&mut self) -> Result<()> {
        let next = match self.ahead.pop_front() {
            Some(entry) => Some(entry),
            None if self.is_cut_off => None,
            None => self.read()?.map(|packet| (packet, false)),
        };
        let Some((packet, fed)) = next else {
            for (index, decoding) in self.decoders.iter_mut().filter(|(_, decoding)| !decoding.drained) {
                let mut unheard = (Damage::default(), Warnings::default());
                let (damage, warnings) = if self.copied.contains_key(index) {
                    (&mut unheard.0, &mut unheard.1)
                } else {
                    (&mut self.damage, &mut self.warnings)
                };
                decoding.feed(None, damage, warnings);
            }
            self.hold_last_frames();
            self.pass_frames(true)?;
            if let Some(preview) = &mut self.preview {
                preview.finish(&mut self.passed);
            }
            self.done = true;
            return Ok(());
        };
        let index = packet.stream();
        let wanted = !fed && self.preview.as_ref().is_none_or(|preview| preview.wants_frames(index));
        match (self.decoders.get_mut(&index), self.copied.contains_key(&index)) {
            (Some(decoding), false) if wanted => decoding.feed(Some(&packet), &mut self.damage, &mut self.warnings),
            (Some(_), false) => {}
            (decoding, _) => {
                if let Some(decoding) = decoding.filter(|_| !fed && packet.is_key()) {
                    // With the frames between them left out, faults and timestamps mean nothing.
                    decoding.feed(Some(&packet), &mut Damage::default(), &mut Warnings::default());
                }
                self.pass(Item::Packet(packet));
            }
        }
        Ok(())
    }

    /// Makes each stream's last frame last until the end that the file states for it, if the file is whole.
    fn hold_last_frames(&mut self) {
        let seconds = self
            .demuxer
            .duration()
            .filter(|_| self.damage.first.is_none() && !self.is_cut_off)
            .map(|(seconds, _)| seconds);
        for (&index, decoding) in &mut self.decoders {
            let stream = &self.streams[index];
            let end = clock::tagged_end(stream).filter(|&end| {
                seconds.is_some_and(|seconds| end as f64 * f64::from(stream.time_base) < seconds + 0.001)
            });
            if let Some((frame, end)) = decoding.ready.back_mut().zip(end) {
                frame.set_time(frame.time(), frame.duration().max(end.saturating_sub(frame.time())));
            }
        }
    }

    /// A frame that may turn out to be the last of a stream with a stated end waits for the next, unless `all`.
    fn pass_frames(&mut self, all: bool) -> Result<()> {
        let frames = self.decoders.iter_mut().flat_map(|(&index, decoding)| {
            let waiting = usize::from(!all && self.streams[index].tags.get("duration").is_some());
            decoding.ready.drain(..decoding.ready.len().saturating_sub(waiting)).map(move |frame| (index, frame))
        });
        for (index, frame) in frames.collect::<Vec<_>>() {
            match self.copied.get(&index) {
                Some(size) if *size != frame.size() => return Err(Resized.into()),
                Some(_) => {}
                None => self.pass(Item::Frame(index, frame)),
            }
        }
        Ok(())
    }

    fn pass(&mut self, item: Item) {
        match &mut self.preview {
            Some(preview) => preview.offer(item, &self.streams, &mut self.passed),
            None => self.passed.push_back(item),
        }
    }

    fn read(&mut self) -> Result<Option<Packet>> {
        let mut failures = 0;
        while !self.at_end {
            match self.demuxer.read() {
                Ok(Some(mut packet)) => {
                    let Some(stream) = self.streams.get(packet.stream()) else {
                        self.warnings.add(format!(
                            "stream {} is dropped: it only begins midway through the input",
                            packet.stream()
                        ));
                        continue;
                    };
                    let spliced = self.splicer.as_mut().is_some_and(|splicer| splicer.adjust(&mut packet, stream));
                    if self.demuxer.format == "mov" {
                        clock::trim(&mut packet, stream);
                    }
                    self.damage.see(&packet, stream);
                    if spliced {
                        self.warnings.add("the input's clock jumps; the timestamps after each jump are moved to run on from those before");
                        self.damage.see_splice();
                    }
                    return Ok(Some(packet));
                }
                Ok(None) => self.at_end = true,
                Err(fault) => {
                    self.demuxer.io_error().map_or(Ok(()), Err).context("cannot read the input")?;
                    self.damage.note(describe(fault.into()), None);
                    failures += 1;
                    self.at_end = failures == RETRIES;
                }
            }
        }
        self.damage.see_end(&self.demuxer);
        Ok(None)
    }

    /// Adds what was noticed while reading to `warnings`, and says whether the input is damaged.
    pub fn finish(self, warnings: &mut Warnings) -> bool {
        warnings.merge(self.warnings);
        self.damage.first.map(|damage| warnings.add(damage)).is_some()
    }
}
