//! Ends every stream where the video ends, when only its first frames are wanted.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::ffmpeg::{AvFrame, MICROSECONDS, Packet, Rescale, Stream, StreamKind};

/// No container stores one stream further behind another than this, in microseconds.
const INTERLEAVING: i64 = 10_000_000;

/// A decoder's frame with its stream's index, or a packet.
pub enum FrameOrPacket {
    Frame(usize, AvFrame),
    Packet(Packet),
}

/// Counts frames, and holds packets back until the video has passed them.
pub struct Preview {
    /// The frames that each video stream still owes.
    owed: HashMap<usize, u64>,
    /// The end of the latest frame, in microseconds.
    end: i64,
    held: VecDeque<(i64, Packet)>,
    /// The audio streams that may have more before the end.
    open: HashSet<usize>,
}

impl Preview {
    pub fn new(frames: u64, videos: impl Iterator<Item = usize>, streams: &[Stream]) -> Preview {
        let open =
            streams.iter().filter(|stream| stream.kind == StreamKind::Audio).map(|stream| stream.index).collect();
        Preview { owed: videos.map(|index| (index, frames)).collect(), end: i64::MIN, held: VecDeque::new(), open }
    }

    pub fn wants_frames(&self, stream: usize) -> bool {
        self.owed.get(&stream).is_some_and(|owed| *owed > 0)
    }

    fn has_all_frames(&self) -> bool {
        self.owed.values().all(|owed| *owed == 0)
    }

    pub fn is_over(&self) -> bool {
        self.has_all_frames() && self.open.is_empty()
    }

    /// Moves `piece`, and the packets that it clears, to `passed` if they come before the end.
    pub fn offer(&mut self, piece: FrameOrPacket, streams: &[Stream], passed: &mut VecDeque<FrameOrPacket>) {
        match piece {
            FrameOrPacket::Frame(index, frame) if self.wants_frames(index) => {
                self.owed.entry(index).and_modify(|owed| *owed -= 1);
                let end = frame.pts().saturating_add(frame.duration());
                self.end = self.end.max(end.rescale(streams[index].time_base, MICROSECONDS));
                passed.push_back(FrameOrPacket::Frame(index, frame));
            }
            FrameOrPacket::Frame(..) => {}
            FrameOrPacket::Packet(packet) => {
                let time = packet
                    .pts()
                    .or(packet.dts())
                    .map(|time| time.rescale(streams[packet.stream()].time_base, MICROSECONDS));
                self.held.push_back((time.unwrap_or(i64::MIN), packet));
            }
        }
        for (time, packet) in std::mem::take(&mut self.held) {
            if time < self.end {
                passed.push_back(FrameOrPacket::Packet(packet));
            } else if !self.has_all_frames() {
                self.held.push_back((time, packet));
            } else if time.saturating_sub(self.end) > INTERLEAVING {
                self.open.clear();
            } else {
                self.open.remove(&packet.stream());
            }
        }
    }

    /// The input has ended. If that came first, nothing is cut.
    pub fn finish(&mut self, passed: &mut VecDeque<FrameOrPacket>) {
        passed.extend(self.held.drain(..).map(|(_, packet)| FrameOrPacket::Packet(packet)));
    }
}
