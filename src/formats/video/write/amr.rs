//! AMR sound. A 3GP may hold several frames in a sample, and FFmpeg's muxer takes only one.

use crate::ffmpeg::{Packet, Rational, Rescale};

/// The bytes of a frame with its header, by its type (3GPP TS 26.101).
const LENGTHS: [usize; 16] = [13, 14, 16, 18, 20, 21, 27, 32, 6, 1, 1, 1, 1, 1, 1, 1];
const FRAME: Rational = Rational(1, 50);

/// A packet for each frame of `packet`.
pub fn split(packet: &Packet, time_base: Rational) -> Vec<Packet> {
    let (mut rest, mut frames) = (packet.data().unwrap_or_default(), Vec::new());
    while let Some(first) = rest.first() {
        let (bytes, after) = rest.split_at(LENGTHS[usize::from(first >> 3 & 15)].min(rest.len()));
        let [start, end] = [0, 1].map(|step| (frames.len() as i64 + step).rescale(FRAME, time_base));
        let mut frame = Packet::copy(bytes);
        frame.set_flags(packet.flags());
        frame.set_pts(packet.pts().map(|pts| pts + start));
        frame.set_dts(frame.pts());
        frame.set_duration(end - start);
        frames.push(frame);
        rest = after;
    }
    frames
}
