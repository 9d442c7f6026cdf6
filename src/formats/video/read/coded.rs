//! Matches a decoder's frames with the packets that they came from, to tell how each was coded.

use std::collections::BTreeMap;

use crate::ffmpeg::{AvFrame, Coded, FrameType, Packet};

/// More packets than any decoder holds.
const REMEMBERED: usize = 1024;

/// How a container marks a packet.
#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    None,
    /// As a key frame, like the one before. Some files mark every packet.
    Again,
    Key,
}

/// The packets that have given no frame yet.
#[derive(Default)]
pub struct Pending {
    /// The size and the mark of each, by its number.
    packets: BTreeMap<usize, (usize, Mark)>,
    was_marked: bool,
}

impl Pending {
    pub fn add(&mut self, number: usize, packet: &Packet) {
        let mark = match (std::mem::replace(&mut self.was_marked, packet.is_key()), packet.is_key()) {
            (_, false) => Mark::None,
            (true, true) => Mark::Again,
            (false, true) => Mark::Key,
        };
        self.packets.insert(number, (packet.size(), mark));
        if self.packets.len() > REMEMBERED {
            self.packets.pop_first();
        }
    }

    /// Takes frames in the order in which they are shown.
    pub fn claim(&mut self, frame: &mut AvFrame) -> Coded {
        let (number, (slice, is_key)) = (frame.packet_number(), frame.slice_type());
        let (mut bytes, mark) = self.packets.remove(&number).unwrap_or_default();
        let kind = match slice {
            Some(FrameType::I) if is_key || mark != Mark::None => Some(FrameType::Key),
            // A stream that refreshes its picture by parts has no I-frames, and players start where it is marked.
            Some(FrameType::P) | None if mark == Mark::Key => Some(FrameType::Key),
            // B-slices that look only backwards are a P-frame's in all but name.
            Some(FrameType::B) if self.packets.range(..number).next().is_none() => Some(FrameType::P),
            slice => slice,
        };
        if kind != Some(FrameType::B) {
            // What was decoded before this, and is still not shown, was a second field or a hidden frame.
            let later = self.packets.split_off(&number);
            bytes += std::mem::replace(&mut self.packets, later).values().map(|(bytes, _)| bytes).sum::<usize>();
        }
        Coded { kind: kind.filter(|_| !frame.is_damaged()), bytes, quantizer: frame.take_quantizer() }
    }
}
