//! Finds the layers of H.264 and HEVC that FFmpeg's decoders pass over without a word.

use crate::ffmpeg::Stream;
use crate::metadata::bytes::be;

/// Whether `packet` has a slice of any layer but the base, such as a second view.
pub fn has_further_layer(stream: &Stream, packet: &[u8]) -> bool {
    // Where the configuration record says how long a NAL unit's length is, and the test of a unit's header.
    let (place, is_further): (usize, fn(&[u8]) -> bool) = match &*stream.codec {
        "h264" => (4, |unit| matches!(unit, [first, ..] if matches!(first & 31, 20 | 21))),
        "hevc" => {
            (21, |unit| matches!(unit, [first, second, ..] if first >> 1 < 32 && (first & 1, second >> 3) != (0, 0)))
        }
        _ => return false,
    };
    let Some(record) = stream.extradata.get(place).filter(|_| stream.extradata[0] == 1) else {
        return memchr::memmem::find_iter(packet, &[0, 0, 1]).any(|at| is_further(&packet[at + 3..]));
    };
    let width = usize::from(record & 3) + 1;
    let starts = std::iter::successors(Some(0), |&at| Some(at + width + be(packet, at, width)?));
    starts.filter_map(|at| packet.get(at + width..)).any(is_further)
}
