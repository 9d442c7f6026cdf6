//! Timestamps are kept as they are wherever they make sense, and mended where they do not.

use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{AvFrame, MICROSECONDS, Packet, Rescale, Stream, StreamKind, delay, time_base_of};
use crate::pad::avutil::nearest_ratio;
use crate::pad::units::Ratio;

/// A broadcast clock that moves further than this between packets, in microseconds, has been reset.
const LEAP: std::ops::Range<i64> = -100_000..10_000_000;

/// Gives the frames of one stream rising times.
pub struct FrameClock {
    /// The nominal duration of a frame.
    step: i64,
    first: Option<i64>,
    /// The time and duration of the frame before.
    last: Option<(i64, i64)>,
}

impl FrameClock {
    pub fn new(stream: &Stream) -> FrameClock {
        let rate = nominal_rate(stream);
        FrameClock { step: 1.rescale(time_base_of(rate), stream.time_base).max(1), first: None, last: None }
    }

    pub fn stamp(&mut self, frame: &mut AvFrame, warnings: &mut Warnings) {
        let stated = frame.best_effort_pts();
        let time = match (stated, self.last) {
            (_, None) => stated.unwrap_or(0),
            (Some(time), Some((last, _))) if time > last => time,
            (None, Some((last, duration))) => last.saturating_add(duration),
            (Some(_), Some((last, duration))) => {
                warnings.add(
                    WarningCode::TimestampsMoved,
                    "some frames are not stamped later than the frame before; each is moved to follow it",
                );
                // A clock that never started gets the nominal rate. A stray frame moves as little as it can.
                last.saturating_add(if stated == self.first { duration } else { 1 })
            }
        };
        let duration = Some(frame.duration()).filter(|duration| *duration > 0).unwrap_or(self.step);
        self.first = self.first.or(stated);
        self.last = Some((time, duration));
        frame.set_pts_and_duration(time, duration);
    }
}

/// Joins the pieces of a broadcast whose clock is reset midway. All streams move together.
#[derive(Default)]
pub struct Splicer {
    /// In microseconds.
    offset: i64,
    /// When each stream's next packet is due.
    due: std::collections::HashMap<usize, i64>,
}

impl Splicer {
    /// Moves `packet` to follow those before, and says whether the clock jumps at it.
    pub fn adjust(&mut self, packet: &mut Packet, stream: &Stream) -> bool {
        let before = self.offset;
        let micro = |time: i64| time.rescale(stream.time_base, MICROSECONDS);
        if let (Some(time), StreamKind::Video | StreamKind::Audio) = (packet.dts().map(micro), stream.kind) {
            let leap = self.due.get(&stream.index).map_or(0, |due| time + self.offset - due);
            if !LEAP.contains(&leap) {
                self.offset -= leap;
            }
            self.due.insert(stream.index, time + self.offset + micro(packet.duration()));
        }
        delay(packet, self.offset.rescale(MICROSECONDS, stream.time_base));
        self.offset != before
    }
}

/// Ends an audio packet where its stream ends. FFmpeg gives QuickTime's last one a whole frame's duration if the stream starts late.
pub fn end_with_stream(packet: &mut Packet, stream: &Stream) {
    let left = stream.end.zip(packet.pts()).map(|(end, time)| end.saturating_sub(time));
    if let Some(left) = left.filter(|left| stream.kind == StreamKind::Audio && (1..packet.duration()).contains(left)) {
        packet.set_duration(left);
    }
}

/// The end of a Matroska stream, in its time base. A last frame that is held has its duration nowhere else.
pub fn tagged_end(stream: &Stream) -> Option<i64> {
    let text = stream.tags.get("duration")?;
    let seconds = text.split(':').try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?))?;
    Some(((seconds * 1e6).round() as i64).rescale(MICROSECONDS, stream.time_base))
}

/// The rate that the timestamps are on, unless that is only a fine clock. Its terms fit MPEG-4's 16 bits.
pub fn nominal_rate(stream: &Stream) -> Ratio {
    let sane = |rate: &Ratio| rate.value() < 1000.0;
    let rate = match (stream.rate.filter(sane), stream.average_rate.filter(sane)) {
        (Some(rate), Some(average)) if rate.value() > 1.5 * average.value() => Some(average),
        (rate, average) => rate.or(average),
    };
    rate.and_then(|rate| nearest_ratio(rate.value(), 0xffff)).unwrap_or(Ratio { num: 25, den: 1 })
}
