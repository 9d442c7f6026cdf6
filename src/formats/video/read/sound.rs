//! Decodes sound only to learn whether it is whole. Few containers have a checksum that would tell.

use anyhow::Result;

use super::damage::{Damage, first_fault};
use crate::diagnostics::ErrorCode;
use crate::ffmpeg::{Decoder, Packet, Stream};

pub struct SoundCheck {
    decoder: Decoder,
    label: String,
    /// A stream that was cut out of another may begin inside a frame.
    has_begun: bool,
    /// The fault of the latest packet.
    pending: Option<String>,
}

impl SoundCheck {
    /// `None` if this FFmpeg cannot decode the stream, which can still be copied.
    pub fn new(stream: &Stream) -> Option<SoundCheck> {
        let decoder = Decoder::open(stream, None, 1).ok()?;
        Some(SoundCheck { decoder, label: stream.label(), has_begun: false, pending: None })
    }

    pub fn feed(&mut self, packet: &Packet, damage: &mut Damage) -> Result<()> {
        if packet.size() == 0 || self.decoder.lacks_feature {
            return Ok(());
        }
        self.finish(damage);
        let is_heeded = self.has_begun;
        self.decoder.heed(is_heeded);
        let outcome = self.decode(packet);
        let logged = first_fault(self.decoder.faults())?;
        self.pending = match outcome {
            Err(fault) if ErrorCode::of(&fault) == ErrorCode::OutOfMemory => return Err(fault),
            _ if !is_heeded || self.decoder.lacks_feature => None,
            Err(fault) => Some(fault.to_string()),
            Ok(()) => logged,
        };
        Ok(())
    }

    fn decode(&mut self, packet: &Packet) -> Result<()> {
        self.decoder.send(Some(packet))?;
        while self.decoder.receive()?.is_some() {
            self.has_begun = true;
        }
        Ok(())
    }

    /// Notes a fault of the latest packet. A capture may end inside a frame, so its last packet is not asked.
    pub fn finish(&mut self, damage: &mut Damage) {
        if let Some(cause) = self.pending.take() {
            damage.note(format_args!("a part of {} cannot be decoded ({cause})", self.label), None);
        }
    }
}
