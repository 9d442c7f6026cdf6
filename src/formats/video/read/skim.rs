//! Key frames from evenly spaced places in a file.

use anyhow::Result;

use super::describe::Presentation;
use crate::diagnostics::{ErrorCode, Warnings};
use crate::ffmpeg::{AvFrame, Decoder, Demuxer, Packet};
use crate::formats::Viewer;
use crate::source::Video;

/// How many pixels are decoded in all, within the fewest and the most samples.
const PIXELS: usize = 50_000_000;
const SAMPLES: (usize, usize) = (10, 48);
/// How many of a stream's packets are read for a key frame to come, and then for its picture.
const PATIENCE: (usize, usize) = (600, 20);

/// Says how many of them told `see` anything, or gives `None` for a file in which there is no seeking.
pub fn key_frames(
    demuxer: &mut Demuxer,
    video: &Video,
    presentation: &Presentation,
    see: Viewer<'_>,
) -> Result<Option<usize>> {
    let Some((seconds, _)) = demuxer.duration() else { return Ok(None) };
    let (index, size, start) = (video.stream.index, video.format.size, demuxer.start());
    let count = (PIXELS / (size.width * size.height)).clamp(SAMPLES.0, SAMPLES.1);
    let mut decoder = super::decode::open_decoder(&video.stream, 1)?;
    let (mut telling, mut last) = (0, None);
    for number in 0..count {
        if !demuxer.seek(start.saturating_add((seconds * 1e6 * (number as f64 + 0.5) / count as f64) as i64))? {
            return Ok(None);
        }
        let mut packets = std::iter::from_fn(|| demuxer.read().map(Result::unwrap_or_default).transpose())
            .filter(|packet| !matches!(packet, Ok(packet) if packet.stream() != index || packet.size() == 0));
        let is_key = |packet: &Result<Packet>| !matches!(packet, Ok(packet) if !packet.is_key());
        let Some(key) = packets.by_ref().take(PATIENCE.0).find(is_key).transpose()? else { continue };
        let place = Some((key.position(), key.pts()));
        if std::mem::replace(&mut last, place) == place {
            continue;
        }
        // The second field of a frame may be a packet of its own.
        let further = packets.take(if video.format.top_field_first.is_some() { PATIENCE.1 } else { 0 });
        if let Some(frame) = first_frame(&mut decoder, [Ok(key)].into_iter().chain(further))? {
            let (format, frame) = presentation.present(frame, &mut Warnings::default())?;
            telling += usize::from(see(&format, frame.picture)?);
        }
    }
    Ok(Some(telling))
}

/// The first frame that `packets` give, if it is whole. The decoder is then ready to start again.
fn first_frame(decoder: &mut Decoder, packets: impl Iterator<Item = Result<Packet>>) -> Result<Option<AvFrame>> {
    let mut frame = None;
    for packet in packets.map(Some).chain([None]) {
        match decoder.send(packet.transpose()?.as_ref()).and_then(|()| decoder.receive()) {
            Ok(None) => continue,
            Ok(found) => frame = found,
            Err(cause) if ErrorCode::of(&cause) == ErrorCode::OutOfMemory => return Err(cause),
            Err(_) => {}
        }
        break;
    }
    decoder.reset();
    Ok(frame.filter(|frame| !frame.is_damaged()))
}
