//! The times of frames on their way through an encoder.
//!
//! Encoders are given frame numbers, which suit their rate control and every codec's clock. The packets get the real times back.

use std::collections::VecDeque;

use crate::ffmpeg::{AvFrame, Packet};
use crate::source::VideoFrame;

/// More frames than any encoder holds.
const REMEMBERED: usize = 2048;
const MOST_REORDERED: i64 = 16;

/// Holds one frame back, since a frame lasts until the next begins.
#[derive(Default)]
pub struct Lookahead(Option<VideoFrame>);

impl Lookahead {
    /// Takes a frame, or with `None` the end, and gives the frame before with its true duration.
    pub fn swap(&mut self, next: Option<VideoFrame>) -> Option<VideoFrame> {
        let mut before = std::mem::replace(&mut self.0, next)?;
        if let Some(next) = &self.0 {
            let time = before.properties.pts();
            before.properties.set_pts_and_duration(time, next.properties.pts().saturating_sub(time));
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
    /// How far the first packet is decoded before it is shown, and when the latest is decoded.
    lead: Option<i64>,
    decoded: Option<i64>,
    /// The number of a last frame that is decoded last too.
    closing: Option<i64>,
}

impl Timeline {
    pub fn new(step: i64) -> Timeline {
        Timeline { frames: VecDeque::new(), first: 0, step, lead: None, decoded: None, closing: None }
    }

    /// Notes the frame's time and duration, and puts its number in their place.
    pub fn number(&mut self, frame: &mut AvFrame) {
        if self.frames.len() == REMEMBERED {
            self.frames.pop_front();
            self.first += 1;
        }
        self.frames.push_back((frame.pts(), frame.duration()));
        frame.set_pts_and_duration(self.first + self.frames.len() as i64 - 1, 1);
    }

    /// Notes that the latest frame is the last, and says whether it must be decoded last.
    ///
    /// Containers take the end of a stream from its last packet. Where durations differ, that must be the last frame's.
    pub fn close(&mut self) -> bool {
        let mut recent = self.frames.iter().rev().take(16).chain(self.frames.front());
        let uneven = self.frames.len() > 1 && recent.any(|(_, duration)| duration.abs_diff(self.step) > 1);
        self.closing = uneven.then_some(self.first + self.frames.len() as i64 - 1);
        uneven
    }

    /// Turns the numbers on a packet into times.
    pub fn restore(&mut self, packet: &mut Packet) {
        let find = |number: i64| {
            let number = number.saturating_sub(self.first);
            let nearest = number.clamp(0, (self.frames.len() as i64 - 1).max(0));
            let (time, duration) = self.frames.get(nearest as usize).copied().unwrap_or((0, self.step));
            (time.saturating_add((number - nearest).saturating_mul(self.step.min(duration))), duration)
        };
        let shown = packet.pts().map(find);
        // x265 leaves the decoding time unset in memory when it gets fewer frames than it may reorder.
        let plausible =
            |number: &i64| (self.first - MOST_REORDERED..=packet.pts().unwrap_or(i64::MAX)).contains(number);
        let mut decoded = packet.dts().filter(plausible).or(packet.pts()).map(|number| find(number).0);
        if let (Some((shown, _)), Some(decoded)) = (shown, &mut decoded) {
            let lead = *self.lead.get_or_insert(shown.saturating_sub(*decoded));
            // MP4 adds up the steps between decoding times, so the last must lead by as much as the first.
            if packet.pts() == self.closing {
                *decoded =
                    shown.saturating_sub(lead).max(self.decoded.map_or(i64::MIN, |before| before.saturating_add(1)));
            }
        }
        self.decoded = decoded;
        packet.set_dts(decoded);
        packet.set_pts(shown.map(|(time, _)| time));
        packet.set_duration(shown.map_or(0, |(_, duration)| duration));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wild_decoding_time_gives_way_to_the_presentation_time() {
        for (number, expected) in [(-2, 420), (0, 500), (1, 500), (i64::MIN + 1, 500), (i64::MAX, 500)] {
            let (mut timeline, mut frame, mut packet) = (Timeline::new(40), AvFrame::new().unwrap(), Packet::empty());
            frame.set_pts_and_duration(500, 40);
            timeline.number(&mut frame);
            packet.set_pts(Some(frame.pts()));
            packet.set_dts(Some(number));
            timeline.restore(&mut packet);
            assert_eq!((packet.pts(), packet.dts(), packet.duration()), (Some(500), Some(expected), 40));
        }
    }
}
