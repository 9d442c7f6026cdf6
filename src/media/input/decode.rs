//! Packets of one video stream to frames with sound timestamps.

use std::collections::VecDeque;

use anyhow::Result;
use ffmpeg_next::{Packet, Rescale};

use super::clock::{FrameClock, MICROSECONDS};
use super::damage::Damage;
use crate::error::Warnings;
use crate::ffmpeg::{AvFrame, CodecInfo, Decoder, Stream};
use crate::media::codecs::Codec;

/// The start of a first packet, in which an encoder may have signed with its settings.
const SIGNATURE_BYTES: usize = 8192;

/// A decoder, and the frames that it has ready.
pub struct Decoding {
    decoder: Decoder,
    clock: FrameClock,
    stream: Stream,
    pub ready: VecDeque<AvFrame>,
    pub lossless: bool,
    /// Why the last packet that failed did so.
    pub fault: Option<anyhow::Error>,
    /// Whether the end of the stream came before its first frame.
    pub drained: bool,
    started: bool,
}

impl Decoding {
    pub fn open(stream: &Stream, threads: usize) -> Result<Decoding> {
        let has_alpha = stream.tags.get("alpha_mode").is_some_and(|mode| mode == "1");
        Ok(Decoding {
            decoder: Decoder::open(stream, Codec::find(&stream.codec).alpha_decoder.filter(|_| has_alpha), threads)?,
            clock: FrameClock::new(stream),
            stream: stream.clone(),
            ready: VecDeque::new(),
            lossless: CodecInfo::find(&stream.codec).is_some_and(CodecInfo::is_always_lossless),
            fault: None,
            drained: false,
            started: false,
        })
    }

    /// Decodes `packet`, or with `None` all that is left. What fails is damage, and decoding goes on.
    pub fn feed(&mut self, packet: Option<&Packet>, damage: &mut Damage, warnings: &mut Warnings) {
        // An empty packet repeats a frame, and a decoder would take it for the end.
        if packet.is_some_and(|packet| packet.size() == 0) {
            return;
        }
        if let (false, Some(packet)) = (std::mem::replace(&mut self.started, true), packet) {
            damage.excused |= !packet.is_key();
            let start = packet.data().map_or(&[][..], |data| &data[..data.len().min(SIGNATURE_BYTES)]);
            let signed = |mark: &str| {
                [start, &self.stream.extradata]
                    .iter()
                    .any(|bytes| bytes.windows(mark.len()).any(|part| part == mark.as_bytes()))
            };
            self.lossless |= Codec::find(&self.stream.codec).lossless_mark.is_some_and(signed);
        }
        let mut outcome = self.decoder.send(packet);
        // Each of a decoder's threads may have a failure to hand over, and more frames behind it.
        for _ in 0..64 {
            if let Err(fault) = outcome {
                damage.note(format_args!("a frame cannot be decoded ({fault})"), None);
                self.fault = Some(fault);
            }
            outcome = self.collect(damage, warnings);
            if outcome.is_ok() {
                break;
            }
        }
    }

    fn collect(&mut self, damage: &mut Damage, warnings: &mut Warnings) -> Result<()> {
        while let Some(mut frame) = self.decoder.receive()? {
            self.clock.stamp(&mut frame, warnings);
            if frame.is_damaged() {
                damage
                    .note("a frame is partly missing", Some(frame.time().rescale(self.stream.time_base, MICROSECONDS)));
            } else {
                damage.excused = false;
            }
            self.lossless |= self.decoder.saw_lossless(&mut frame);
            self.ready.push_back(frame);
        }
        Ok(())
    }
}
