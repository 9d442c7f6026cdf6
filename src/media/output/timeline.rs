//! The times of frames on their way through an encoder.
//!
//! Encoders are given frame numbers, which suit their rate control and every codec's clock. The packets get the real times back.

use std::collections::VecDeque;

use ffmpeg_next::Packet;

use crate::media::ffi::{AvFrame, Picture};

/// More frames than any encoder holds.
const REMEMBERED: usize = 2048;

/// A padded picture with the time, flags and side data of its frame.
pub struct Padded {
    pub picture: Picture,
    pub properties: AvFrame,
}

/// Holds one frame back, since a frame lasts until the next begins.
#[derive(Default)]
pub struct Lookahead(Option<Padded>);

impl Lookahead {
    /// Takes a frame, or with `None` the end, and gives the frame before with its true duration.
    pub fn swap(&mut self, next: Option<Padded>) -> Option<Padded> {
        let mut before = std::mem::replace(&mut self.0, next)?;
        if let Some(next) = &self.0 {
            let time = before.properties.time();
            before.properties.set_time(time, next.properties.time().saturating_sub(time));
        }
        Some(before)
    }
}

/// The time and duration of each recent frame, by number.
pub struct Timeline {
    frames: VecDeque<(i64, i64)>,
    first: i64,
    /// The nominal duration of a frame.
    step: i64,
}

impl Timeline {
    pub fn new(step: i64) -> Timeline {
        Timeline { frames: VecDeque::new(), first: 0, step }
    }

    /// Notes the frame's time and duration, and puts its number in their place.
    pub fn number(&mut self, frame: &mut AvFrame) {
        if self.frames.len() == REMEMBERED {
            self.frames.pop_front();
            self.first += 1;
        }
        self.frames.push_back((frame.time(), frame.duration()));
        frame.set_time(self.first + self.frames.len() as i64 - 1, 1);
    }

    /// Whether a frame of `duration` differs from one of those just before it, which reordering may put after it.
    pub fn is_unusual(&self, duration: i64) -> bool {
        self.frames.iter().rev().take(16).any(|(_, other)| other.abs_diff(duration) > 1)
    }

    /// Turns the numbers on a packet into times.
    pub fn restore(&self, packet: &mut Packet) {
        let find = |number: i64| {
            let nearest = (number - self.first).clamp(0, (self.frames.len() as i64 - 1).max(0));
            let (time, duration) = self.frames.get(nearest as usize).copied().unwrap_or((0, self.step));
            (time.saturating_add((number - self.first - nearest) * self.step.min(duration)), duration)
        };
        let shown = packet.pts().map(find);
        packet.set_dts(packet.dts().map(|number| find(number).0));
        packet.set_pts(shown.map(|(time, _)| time));
        packet.set_duration(shown.map_or(0, |(_, duration)| duration));
    }
}
