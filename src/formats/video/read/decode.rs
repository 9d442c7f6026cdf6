//! Packets of one video stream to frames with sound timestamps.

use std::collections::VecDeque;

use anyhow::Result;

use super::bitstream;
use super::clock::FrameClock;
use super::coded::Pending;
use super::damage::{Damage, first_fault};
use super::hardware::OnHardware;
use crate::decide::Codec;
use crate::diagnostics::{ErrorCode, Warnings};
use crate::ffmpeg::{
    Api, AvFrame, CodecInfo, Decoder, HardwareFault, MICROSECONDS, Packet, Rescale, Stream, is_hidden, share,
};
use crate::formats::Decoding;
use crate::formats::jpeg::scan::{has_broken_scan, has_senseless_code};
use crate::metadata::ImageKind;
use crate::pad::frame::Allocator;

/// A decoder, and the frames that it has ready.
pub struct VideoDecoder {
    decoder: Decoder,
    pub hardware: Option<OnHardware>,
    /// How many of the coming frames are ready already.
    known: usize,
    clock: FrameClock,
    stream: Stream,
    pub ready: VecDeque<AvFrame>,
    pub lossless: bool,
    /// Why the last packet that failed did so.
    pub fault: Option<anyhow::Error>,
    /// Whether the end of the stream came before its first frame.
    pub drained: bool,
    is_jpeg: bool,
    /// Whether its frames only stand for their packets.
    pub keeps_packets: bool,
    pending: Pending,
    packets: usize,
    key_packets: u64,
    first_key_pts: Option<i64>,
    /// Whether the stream starts between key frames, and has given no good frame yet.
    is_tuning_in: bool,
}

/// The decoder that gives all of a stream's picture, its alpha too.
pub fn open_decoder(stream: &Stream, threads: usize) -> Result<Decoder> {
    let has_alpha = stream.tags.get("alpha_mode").is_some_and(|mode| mode == "1");
    Decoder::open(stream, Codec::find(&stream.codec).alpha_decoder.filter(|_| has_alpha), threads)
}

impl VideoDecoder {
    pub fn open(stream: &Stream, Decoding { threads, steers }: Decoding) -> Result<VideoDecoder> {
        let mut decoder = open_decoder(stream, threads)?;
        if Codec::find(&stream.codec).tells_quantizers {
            if steers && decoder.has_racing_quantizers() {
                decoder = open_decoder(stream, 1)?;
            }
            decoder.tell_quantizers();
        }
        Ok(VideoDecoder::new(decoder, stream))
    }

    fn new(decoder: Decoder, stream: &Stream) -> VideoDecoder {
        VideoDecoder {
            decoder,
            hardware: None,
            known: 0,
            clock: FrameClock::new(stream),
            stream: stream.clone(),
            ready: VecDeque::new(),
            lossless: CodecInfo::find(&stream.codec).is_some_and(CodecInfo::is_always_lossless),
            fault: None,
            drained: false,
            is_jpeg: Codec::find(&stream.codec).image == Some(ImageKind::Jpeg),
            keeps_packets: false,
            pending: Pending::default(),
            packets: 0,
            key_packets: 0,
            first_key_pts: None,
            is_tuning_in: false,
        }
    }

    /// Starts again on `api`, if that decodes the stream's first `packets` as software has. It is to be fed them again.
    pub fn move_to<'a>(&mut self, api: Api, packets: impl Iterator<Item = &'a Packet>) -> Result<()> {
        let Some(first) = self.ready.front() else { return Ok(()) };
        let (decoder, hardware) = OnHardware::try_out(api, &self.stream, packets, first, self.lossless)?;
        // The probe has given the first frame more than a decoder would.
        let ready = self.ready.drain(..1).collect();
        *self = VideoDecoder { hardware: Some(hardware), known: 1, ready, ..VideoDecoder::new(decoder, &self.stream) };
        Ok(())
    }

    pub fn write_to(&mut self, allocate: Allocator) {
        self.decoder.write_to(allocate);
    }

    pub fn name(&self) -> String {
        let name = self.decoder.name();
        self.hardware.as_ref().map_or(name.clone(), |hardware| format!("{name}_{}", hardware.api.for_decoding()))
    }

    pub fn is_tuning_in(&self) -> bool {
        self.is_tuning_in
    }

    /// Starts again, and decodes nothing from now on.
    pub fn keep_packets(&mut self) {
        (self.keeps_packets, self.drained, self.clock) = (true, false, FrameClock::new(&self.stream));
        self.ready.clear();
    }

    pub fn reordering(&self) -> usize {
        self.decoder.reordering()
    }

    /// Decodes `packet`, or with `None` all that is left. What fails is damage, and decoding goes on.
    pub fn feed(&mut self, packet: Option<&Packet>, damage: &mut Damage, warnings: &mut Warnings) -> Result<()> {
        let Some(api) = self.hardware.as_ref().map(|it| it.api) else { return self.decode(packet, damage, warnings) };
        // On hardware nobody can tell the input's faults from the device's.
        let mut faults = Damage::default();
        self.decode(packet, &mut faults, warnings)?;
        let Some(cause) = faults.cause() else { return Ok(()) };
        Err(HardwareFault::error(format_args!(
            "on {api}, {cause}; --hwaccel none shows whether the input is damaged, and reads all that it can"
        )))
    }

    fn decode(&mut self, packet: Option<&Packet>, damage: &mut Damage, warnings: &mut Warnings) -> Result<()> {
        if let Some(packet) = packet {
            // An empty packet repeats a frame, and a decoder would take it for the end.
            if packet.size() == 0 {
                return Ok(());
            }
            self.see(packet);
            if self.is_jpeg && has_broken_scan(packet.data().unwrap_or_default()) {
                damage.note("a stretch of a JPEG scan is wiped", None);
            }
        }
        if self.keeps_packets {
            // An edit list hides a packet, and a decoder would give no frame for it.
            if let Some(packet) = packet.filter(|packet| !is_hidden(packet)) {
                if self.is_jpeg && has_senseless_code(packet.data().unwrap_or_default()) {
                    damage.note("a JPEG scan holds codes that make no sense", None);
                }
                let mut frame = AvFrame::undecoded(share(packet)?)?;
                self.clock.stamp(&mut frame, warnings);
                self.ready.push_back(frame);
            }
            return Ok(());
        }
        let mut outcome = match packet {
            Some(packet) => self.decoder.send_numbered(packet, self.packets),
            None => self.decoder.send(None),
        };
        // Each of a decoder's threads may have a failure to hand over, and more frames behind it.
        for _ in 0..64 {
            if let Err(fault) = outcome {
                if ErrorCode::of(&fault) == ErrorCode::OutOfMemory {
                    return Err(fault);
                }
                if !self.is_tuning_in {
                    damage.note(format_args!("a frame cannot be decoded ({fault})"), None);
                }
                self.fault = Some(fault);
            }
            outcome = self.collect(damage, warnings);
            if outcome.is_ok() {
                break;
            }
        }
        if let Some(line) = first_fault(self.decoder.faults())? {
            damage.note(format_args!("a frame is broken ({line})"), None);
        }
        Ok(())
    }

    /// Follows the start of the stream, where frames may refer to others that a clean cut has taken away.
    fn see(&mut self, packet: &Packet) {
        if self.packets == 0 {
            self.is_tuning_in = !packet.is_key();
            let signatures = [packet.data().unwrap_or_default(), &self.stream.extradata].map(bitstream::signature);
            let is_signed = |mark: &str| signatures.iter().flatten().any(|signature| signature.contains(mark));
            self.lossless |= Codec::find(&self.stream.codec).lossless_mark.is_some_and(is_signed);
        }
        self.packets += 1;
        self.pending.add(self.packets, packet);
        self.key_packets += u64::from(packet.is_key());
        if self.key_packets == 1 && packet.is_key() {
            self.first_key_pts = packet.pts();
        }
        // An open GOP's leading pictures are shown before its key frame, and rest on the GOP before.
        let is_leading = self.key_packets == 1 && packet.pts().is_some() && packet.pts() < self.first_key_pts;
        self.decoder.heed(!is_leading && (!self.is_tuning_in || self.key_packets > 1));
    }

    fn collect(&mut self, damage: &mut Damage, warnings: &mut Warnings) -> Result<()> {
        while let Some(mut frame) = self.decoder.receive()? {
            self.clock.stamp(&mut frame, warnings);
            if !frame.is_damaged() {
                self.is_tuning_in = false;
            } else if !self.is_tuning_in {
                let time = frame.pts().rescale(self.stream.time_base, MICROSECONDS);
                damage.note("a frame is partly missing", Some(time));
            }
            self.lossless |= self.decoder.saw_lossless(&mut frame);
            let coded = self.pending.claim(&mut frame);
            frame.set_coded(coded);
            match self.known.checked_sub(1) {
                Some(left) => self.known = left,
                None => self.ready.push_back(frame),
            }
        }
        Ok(())
    }
}
