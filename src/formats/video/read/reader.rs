//! Reads an input to its end: frames of the streams that are padded, and packets of the rest.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;

use super::damage::Damage;
use super::decode::VideoDecoder;
use super::describe::Presentation;
use super::packets::Packets;
use super::preview::{FrameOrPacket, Preview};
use super::sound::SoundCheck;
use super::survey::{PIPE_FRAMES, Surveyor};
use super::{bitstream, clock, skim};
use crate::decide::{Action, Decision, OutputPlan, items};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::{Api, CodecInfo, Packet, StreamKind};
use crate::formats::{Reader, Viewer};
use crate::io::Input;
use crate::pad::frame::Allocator;
use crate::pad::units::Size;
use crate::source::{Item, Payload, Survey, Video};

/// The most packet bytes that are held while waiting for every video stream's first frame.
const PRIMING_BYTES: usize = 256 << 20;

pub struct StreamReader {
    pub packets: Packets,
    pub decoders: BTreeMap<usize, VideoDecoder>,
    pub presentations: BTreeMap<usize, Presentation>,
    /// Packets that were read ahead, and whether a decoder has had them.
    pub ahead: VecDeque<(Packet, bool)>,
    /// The video streams whose packets are copied, with the size that their key frames must have.
    copied: BTreeMap<usize, Size>,
    sounds: BTreeMap<usize, SoundCheck>,
    passed: VecDeque<FrameOrPacket>,
    preview: Option<Preview>,
    /// Whether the few frames of a dry run stand for a run that reads them all.
    stands_for_all: bool,
    /// Whether to stop after the packets that were read ahead.
    is_cut_off: bool,
    is_done: bool,
    /// Whether the output is a container of streams, and so is expected to keep what the input's has.
    is_for_movie: bool,
}

impl Reader for StreamReader {
    fn survey(&mut self, video: &Video, frames: Option<u64>) -> Result<Option<Survey>> {
        let (index, mut surveyor) = (video.stream.index, Surveyor::new(&video.stream));
        let is_whole = match self.packets.file.as_ref().and_then(Input::reopen) {
            Some(file) => surveyor.read(file)?,
            None => {
                let frames = frames.map_or(PIPE_FRAMES, |frames| PIPE_FRAMES.min(frames as usize));
                let ahead = self.ahead.iter().map(|(packet, _)| packet);
                ahead.for_each(|packet| surveyor.see(packet));
                surveyor.take(frames, || {
                    let packet = self.packets.read()?;
                    self.ahead.extend(packet.clone().map(|packet| (packet, false)));
                    Ok(packet)
                })?
            }
        };
        let Some(decoder) = self.decoders.get(&index) else { return Ok(None) };
        let quantizer = decoder.ready.front().and_then(|frame| frame.coded()?.quantizer);
        Ok(Some(surveyor.finish(is_whole, decoder.reordering(), quantizer)))
    }

    fn key_frames(mut self: Box<Self>, video: &Video, see: Viewer<'_>) -> Result<Option<usize>> {
        skim::key_frames(&mut self.packets.demuxer, video, &self.presentations[&video.stream.index], see)
    }

    fn decode_on(&mut self, stream: usize, api: Api) -> Result<()> {
        let packets = self.ahead.iter().map(|(packet, _)| packet).filter(|packet| packet.stream() == stream);
        self.decoders.get_mut(&stream).map_or(Ok(()), |decoder| decoder.move_to(api, packets))
    }

    fn decode_into(&mut self, stream: usize, allocate: Allocator) {
        if let Some(decoder) = self.decoders.get_mut(&stream) {
            decoder.write_to(allocate);
        }
    }

    fn decoder(&self, stream: usize) -> Option<String> {
        self.decoders.get(&stream).map(VideoDecoder::name)
    }

    fn start(&mut self, decision: &Decision) -> Result<()> {
        for stream in &self.packets.streams {
            let (index, action) = (stream.index, decision.action(stream.index));
            let is_checked = matches!(action, Action::ConvertAudio(_)) || (action.is_kept() && decision.pads());
            if stream.kind == StreamKind::Audio && is_checked {
                self.sounds.extend(SoundCheck::new(stream).map(|check| (index, check)));
            }
            if let Some(decoder) = self.decoders.get_mut(&index).filter(|_| decision.keeps_blocks(index)) {
                decoder.keep_packets();
            }
            let Some(first) = self.decoders.get(&index).and_then(|decoder| decoder.ready.front()) else { continue };
            if matches!(action, Action::Copy) {
                self.copied.insert(index, first.size());
            }
            // To check the key frames of an intra-only copy would be to decode it whole.
            let is_intra_only = CodecInfo::find(&stream.codec).is_some_and(CodecInfo::is_intra_only);
            if !action.is_kept() || (matches!(action, Action::Copy) && is_intra_only) {
                self.decoders.remove(&index);
            }
        }
        if let Some(frames) = decision.frames_to_read() {
            let decoded = self.decoders.keys().copied().filter(|index| !self.copied.contains_key(index));
            self.preview = decision.pads().then(|| Preview::new(frames, decoded, &self.packets.streams));
            self.is_cut_off = self.preview.is_none();
        }
        self.stands_for_all = decision.is_rehearsal && decision.frame_limit.is_none();
        self.is_for_movie = matches!(decision.output, OutputPlan::Movie(_));
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        while self.passed.is_empty() && !self.is_done {
            self.pass_frames(false)?;
            if self.preview.as_ref().is_some_and(Preview::is_over) {
                self.is_done = true;
            } else if self.passed.is_empty() {
                self.advance()?;
            }
        }
        Ok(match self.passed.pop_front() {
            Some(FrameOrPacket::Frame(stream, mut frame)) => {
                if let Some(packet) = frame.take_packet() {
                    return Ok(Some(Item { stream, payload: Payload::Coded(packet, None) }));
                }
                let (mut format, mut frame) = self.presentations[&stream].present(frame, &mut self.packets.warnings)?;
                if let Some(hardware) = self.decoders.get_mut(&stream).and_then(|decoder| decoder.hardware.as_mut()) {
                    frame.picture = hardware.repack(frame.picture)?;
                    format.pix_fmt = frame.picture.format;
                }
                Some(Item { stream, payload: Payload::Decoded(format, frame) })
            }
            Some(FrameOrPacket::Packet(packet)) => {
                Some(Item { stream: packet.stream(), payload: Payload::Packet(packet) })
            }
            None => None,
        })
    }

    fn finish(self: Box<Self>) -> Warnings {
        let Packets { mut damage, mut warnings, late, streams, .. } = self.packets;
        if let Some(late) = late.filter(|_| self.is_for_movie) {
            let ids: Vec<_> = streams.iter().map(|stream| stream.id).collect();
            items::warn_of(late.names(&ids), items::NOT_CARRIED, &mut warnings);
        }
        // A preview is whole if its own frames are, but a still has no more to it than the preview.
        if self.stands_for_all || self.packets.rules.content == super::Content::Images {
            damage.see_the_rest();
        }
        damage.report(&mut warnings);
        warnings
    }
}

impl StreamReader {
    pub fn new(packets: Packets) -> StreamReader {
        StreamReader {
            packets,
            decoders: BTreeMap::new(),
            presentations: BTreeMap::new(),
            ahead: VecDeque::new(),
            copied: BTreeMap::new(),
            sounds: BTreeMap::new(),
            passed: VecDeque::new(),
            preview: None,
            stands_for_all: false,
            is_cut_off: false,
            is_done: false,
            is_for_movie: false,
        }
    }

    /// Reads ahead until each decoder has a frame, or is not going to.
    pub fn prime(&mut self) -> Result<()> {
        let mut bytes = 0;
        while bytes < PRIMING_BYTES && self.decoders.values().any(|decoder| decoder.ready.is_empty()) {
            let Some(packet) = self.packets.read()? else {
                for decoder in self.decoders.values_mut().filter(|decoder| decoder.ready.is_empty()) {
                    decoder.feed(None, &mut self.packets.damage, &mut self.packets.warnings)?;
                    decoder.drained = true;
                }
                break;
            };
            let waiting = self.decoders.get_mut(&packet.stream()).filter(|decoder| decoder.ready.is_empty());
            let is_fed = waiting.is_some();
            if let Some(decoder) = waiting {
                decoder.feed(Some(&packet), &mut self.packets.damage, &mut self.packets.warnings)?;
                self.packets.damage.is_tuning_in = decoder.is_tuning_in() && self.packets.has_transport_clock();
            }
            // A decoder's threads hold several large packets before they give a frame.
            bytes += if is_fed { packet.size().min(PRIMING_BYTES / 64) } else { packet.size() } + size_of::<Packet>();
            self.ahead.push_back((packet, is_fed));
        }
        self.packets.damage.is_tuning_in = false;
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        let next = match self.ahead.pop_front() {
            Some(entry) => Some(entry),
            None if self.is_cut_off => None,
            None => self.packets.read()?.map(|packet| (packet, false)),
        };
        let Some((packet, is_fed)) = next else { return self.end() };
        let index = packet.stream();
        let Packets { damage, warnings, streams, .. } = &mut self.packets;
        if let Some(sound) = self.sounds.get_mut(&index) {
            sound.feed(&packet, damage)?;
        }
        match self.decoders.get_mut(&index) {
            Some(decoder) if !self.copied.contains_key(&index) => {
                let bytes = packet.data().filter(|_| self.is_for_movie).unwrap_or_default();
                for name in bitstream::unread_user_data(&streams[index], bytes) {
                    let text = format!("{} loses {name}: FFmpeg does not pass that on", streams[index].label());
                    warnings.add(WarningCode::TagsLost, text);
                }
                let is_wanted = (!is_fed || decoder.keeps_packets || decoder.hardware.is_some())
                    && self.preview.as_ref().is_none_or(|preview| preview.wants_frames(index));
                return if is_wanted { decoder.feed(Some(&packet), damage, warnings) } else { Ok(()) };
            }
            // With the frames between them left out, faults and timestamps mean nothing.
            Some(decoder) if !is_fed && packet.is_key() => {
                decoder.feed(Some(&packet), &mut Damage::default(), &mut Warnings::default())?;
            }
            _ => {}
        }
        self.pass(FrameOrPacket::Packet(packet));
        Ok(())
    }

    /// Takes what the decoders still hold.
    fn end(&mut self) -> Result<()> {
        for (index, decoder) in self.decoders.iter_mut().filter(|(_, decoder)| !decoder.drained) {
            if self.copied.contains_key(index) {
                decoder.feed(None, &mut Damage::default(), &mut Warnings::default())?;
            } else {
                decoder.feed(None, &mut self.packets.damage, &mut self.packets.warnings)?;
            }
        }
        if !self.packets.has_transport_clock() {
            self.sounds.values_mut().for_each(|sound| sound.finish(&mut self.packets.damage));
        }
        if !self.packets.damage.is_seen() && !self.is_cut_off {
            self.hold_last_frames();
        }
        self.pass_frames(true)?;
        if let Some(preview) = &mut self.preview {
            preview.finish(&mut self.passed);
        }
        self.is_done = true;
        Ok(())
    }

    /// Makes each stream's last frame last until the end that the file states for it.
    fn hold_last_frames(&mut self) {
        let Some((seconds, _)) = self.packets.demuxer.duration() else { return };
        for (&index, decoder) in &mut self.decoders {
            let stream = &self.packets.streams[index];
            if let (Some(frame), Some(end)) = (decoder.ready.back_mut(), clock::tagged_end(stream))
                && end as f64 * f64::from(stream.time_base) < seconds + 0.001
            {
                frame.set_pts_and_duration(frame.pts(), frame.duration().max(end.saturating_sub(frame.pts())));
            }
        }
    }

    /// A frame that may turn out to be the last of a stream with a stated end waits for the next, unless `all`.
    fn pass_frames(&mut self, all: bool) -> Result<()> {
        let frames = self.decoders.iter_mut().flat_map(|(&index, decoder)| {
            let waiting = usize::from(!all && self.packets.streams[index].tags.get("duration").is_some());
            decoder.ready.drain(..decoder.ready.len().saturating_sub(waiting)).map(move |frame| (index, frame))
        });
        for (index, frame) in frames.collect::<Vec<_>>() {
            match self.copied.get(&index) {
                Some(size) if *size != frame.size() => {
                    return Err(coded!(
                        CopyResized,
                        "the picture changes size midway, after its packets were copied to a pipe or from one; give \
                         --codec to encode it again"
                    ));
                }
                Some(_) => {}
                None => self.pass(FrameOrPacket::Frame(index, frame)),
            }
        }
        Ok(())
    }

    fn pass(&mut self, piece: FrameOrPacket) {
        match &mut self.preview {
            Some(preview) => preview.offer(piece, &self.packets.streams, &mut self.passed),
            None => self.passed.push_back(piece),
        }
    }
}
