//! Video whose packets come padded already, but for any frame that had to be decoded.

use anyhow::Result;

use crate::decide::{Container, Encoding};
use crate::diagnostics::Warnings;
use crate::ffmpeg::{Packet, PacketFlags};
use crate::formats::encode::VideoEncoder;
use crate::source::VideoFrame;

pub struct KeptBlocks {
    container: Container,
    /// A frame lasts until the next begins.
    held: Option<Packet>,
}

impl KeptBlocks {
    pub fn new(container: &Container) -> KeptBlocks {
        KeptBlocks { container: container.clone(), held: None }
    }

    /// Takes a packet, or with `None` the end, and gives the one before.
    pub fn swap(&mut self, next: Option<Packet>) -> Option<Packet> {
        let mut before = std::mem::replace(&mut self.held, next)?;
        if let Some((next, own)) = self.held.as_ref().and_then(Packet::pts).zip(before.pts()) {
            before.set_duration(next.saturating_sub(own));
        }
        before.set_dts(before.pts());
        before.set_flags(PacketFlags::KEY);
        Some(before)
    }

    /// An encoder holds frames back, so each gets one of its own to stay in its turn.
    pub fn encode(&self, frame: VideoFrame, encoding: &Encoding, warnings: &mut Warnings) -> Result<Vec<Packet>> {
        let mut encoder = VideoEncoder::open(encoding, &self.container)?;
        let mut packets = encoder.push(Some(frame), warnings)?;
        packets.extend(encoder.push(None, warnings)?);
        Ok(packets)
    }
}
