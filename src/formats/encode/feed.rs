//! Hands frames to an encoder with their numbers, types and quality, and gives its packets their times back.

use anyhow::Result;

use super::orders::Pattern;
use super::steering::Steerer;
use super::timeline::Timeline;
use crate::decide::{Guide, Knob, QUANTIZER_UNIT};
use crate::ffmpeg::{AvFrame, Encoder, EncoderInfo, FrameType, Packet};

/// The option that makes an I-frame one that nothing after it looks past.
const CLOSES_GOP: &str = "forced-idr";

pub struct Feed {
    /// `None` for an encoder that writes the times into its own bitstream.
    timeline: Option<Timeline>,
    pattern: Option<Pattern>,
    steerer: Option<Steerer>,
    can_close_gop: bool,
    /// A B-frame waits for the next frame, in case that is the last.
    held: Option<AvFrame>,
}

impl Feed {
    pub fn new(timeline: Option<Timeline>, guide: &Guide, encoder: EncoderInfo) -> Feed {
        Feed {
            timeline,
            pattern: guide.orders.map(Pattern::new),
            steerer: guide.steering.map(Steerer::new),
            can_close_gop: guide.orders.is_some() && encoder.has_option(CLOSES_GOP),
            held: None,
        }
    }

    /// Gives the packets that are ready.
    pub fn send(&mut self, encoder: &mut Encoder, mut frame: AvFrame, is_last: bool) -> Result<Vec<Packet>> {
        self.timeline.iter_mut().for_each(|timeline| timeline.number(&mut frame));
        let ends_stream = is_last && self.timeline.as_mut().is_some_and(Timeline::close);
        let mut order =
            self.pattern.as_mut().and_then(|pattern| pattern.next(frame.coded().and_then(|coded| coded.kind)));
        let mut packets = Vec::new();
        if let Some(held) = self.held.take() {
            packets = self.encode(encoder, held, Some(if ends_stream { FrameType::P } else { FrameType::B }))?;
        }
        match order {
            None if ends_stream => order = Some(FrameType::Key),
            Some(FrameType::B) if is_last => order = Some(FrameType::P),
            Some(FrameType::B) => {
                self.held = Some(frame);
                return Ok(packets);
            }
            _ => {}
        }
        packets.extend(self.encode(encoder, frame, order)?);
        Ok(packets)
    }

    /// Gives the packets that are left.
    pub fn finish(&mut self, encoder: &mut Encoder) -> Result<Vec<Packet>> {
        encoder.encode(None, None).map(|packets| self.restore(packets))
    }

    fn encode(&mut self, encoder: &mut Encoder, mut frame: AvFrame, order: Option<FrameType>) -> Result<Vec<Packet>> {
        if self.can_close_gop && matches!(order, Some(FrameType::Key | FrameType::I)) {
            encoder.retune(CLOSES_GOP, f64::from(order == Some(FrameType::Key)))?;
        }
        if let (Some(steerer), Some(coded)) = (&mut self.steerer, frame.coded()) {
            let value = steerer.send(frame.pts(), coded);
            match steerer.knob() {
                Knob::Crf => encoder.retune("crf", value)?,
                Knob::Offset(_) => frame.offset_quantizer(value)?,
                Knob::Quantizer => encoder.retune("global_quality", value * QUANTIZER_UNIT)?,
            }
        }
        encoder.encode(Some(frame), order).map(|packets| self.restore(packets))
    }

    fn restore(&mut self, mut packets: Vec<Packet>) -> Vec<Packet> {
        for packet in &mut packets {
            if let (Some(steerer), Some(number)) = (&mut self.steerer, packet.pts()) {
                steerer.receive(number, packet.size());
            }
            self.timeline.iter_mut().for_each(|timeline| timeline.restore(packet));
        }
        packets
    }
}
