//! Finds how a video stream was coded from its first packets, without decoding them.

mod headers;

use anyhow::Result;
use headers::Headers;

use crate::ffmpeg::{Packet, Recognized, Stream};
use crate::io::Input;
use crate::source::{Order, Survey};

/// How much is looked at. A pipe's packets are held meanwhile, and its output waits.
const FILE_FRAMES: usize = 600;
pub const PIPE_FRAMES: usize = 32;
const BYTES: usize = 32 << 20;

/// No standard lets a decoder hold more frames.
const MOST_REORDERED: usize = 16;

/// Takes one stream's packets in turn.
pub struct Surveyor<'a> {
    headers: Headers<'a>,
    /// The PTS of each packet, and whether it is a key frame.
    packets: Vec<(Option<i64>, bool)>,
    bytes: usize,
    largest_packet: usize,
}

impl<'a> Surveyor<'a> {
    pub fn new(stream: &'a Stream) -> Surveyor<'a> {
        Surveyor { headers: Headers::new(stream), packets: Vec::new(), bytes: 0, largest_packet: 0 }
    }

    fn frames(&self) -> usize {
        self.packets.len()
    }

    /// Reads the start of a file with a demuxer of its own, and says whether that was all of it.
    pub fn read(&mut self, file: Input) -> Result<bool> {
        let mut demuxer = Recognized::new(file)?.open(false)?;
        // Damage is for the run to tell of.
        self.take(FILE_FRAMES, || Ok(demuxer.read()?.unwrap_or_default()))
    }

    /// Takes packets of any stream from `next` until it has seen `frames`, and says whether they ended first.
    pub fn take(&mut self, frames: usize, mut next: impl FnMut() -> Result<Option<Packet>>) -> Result<bool> {
        let mut bytes = 0;
        while self.frames() < frames && (bytes < BYTES || (self.frames() < 2 && bytes < 8 * BYTES)) {
            let Some(packet) = next()? else { return Ok(true) };
            bytes += packet.size() + size_of::<Packet>();
            self.see(&packet);
        }
        Ok(false)
    }

    pub fn see(&mut self, packet: &Packet) {
        let stream = self.headers.stream;
        if let Some(bytes) = packet.data().filter(|bytes| packet.stream() == stream.index && !bytes.is_empty()) {
            self.headers.see(bytes, packet.is_key());
            self.packets.push((packet.pts(), headers::is_key(stream, packet)));
            self.bytes += bytes.len();
            self.largest_packet = self.largest_packet.max(bytes.len());
        }
    }

    /// `reordering` is what the decoder expects, and `quantizer` that of its first frame.
    pub fn finish(mut self, is_whole: bool, reordering: usize, quantizer: Option<f64>) -> Survey {
        if self.headers.parts_fields {
            self.packets = self.packets.chunks(2).map(|pair| (pair[0].0, pair.iter().any(|field| field.1))).collect();
        }
        let keys: Vec<_> = (0..self.frames()).filter(|&index| self.packets[index].1).collect();
        let ends = keys.iter().copied().skip(1).chain([self.frames()]);
        let timed: Option<Vec<_>> = self.packets.iter().map(|&(time, is_key)| Some((time?, is_key))).collect();
        let seen = timed.as_deref().map(order);
        Survey {
            frames: self.frames(),
            bytes: self.bytes,
            largest_packet: self.largest_packet,
            is_whole,
            key_frames: keys.len(),
            longest_gop: keys.iter().zip(ends).map(|(start, end)| end - start).max().unwrap_or(0),
            // A container that knows no better stamps packets in the order in which they are stored.
            order: seen.map(|(order, _)| order).filter(|order| order.b_frames > 0 || reordering == 0),
            reordering: reordering.max(seen.map_or(0, |(_, depth)| depth)),
            quantizer: self.headers.quantizer().or(quantizer),
            buffer: self.headers.buffer(),
            tools: self.headers.tools(),
        }
    }
}

/// The order of packets with these PTS and key flags, and the most that are decoded before one and shown after it.
fn order(packets: &[(i64, bool)]) -> (Order, usize) {
    let (mut order, mut depth, mut run) = (Order::default(), 0, 0);
    let mut key = None;
    for (index, &(time, is_key)) in packets.iter().enumerate() {
        let recent = &packets[index.saturating_sub(2 * MOST_REORDERED)..index];
        let later = recent.iter().filter(|(other, _)| *other > time).count();
        // More than that is a clock that has jumped back.
        let later = if later > MOST_REORDERED { 0 } else { later };
        run = if later > 0 { run + 1 } else { 0 };
        key = if is_key { Some(time) } else { key };
        order.has_open_gop |= later > 0 && key.is_some_and(|key| time < key);
        order.b_frames = order.b_frames.max(run);
        depth = depth.max(later);
    }
    (order, depth)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_decoding_shows_runs_pyramids_and_open_gops() {
        let cases: [(&[i64], &[i64], _); 4] = [
            (&[0, 1, 2, 3], &[0, 2], (0, false, 0)),
            (&[0, 3, 1, 2, 4], &[0, 4], (2, false, 1)),
            (&[0, 4, 2, 1, 3, 5], &[0], (3, false, 2)),
            (&[0, 3, 1, 2, 6, 4, 5], &[0, 6], (2, true, 1)),
        ];
        for (times, keys, expected) in cases {
            let (order, depth) = order(&times.iter().map(|time| (*time, keys.contains(time))).collect::<Vec<_>>());
            assert_eq!((order.b_frames, order.has_open_gop, depth), expected, "{times:?}");
        }
    }
}
