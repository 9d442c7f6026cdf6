//! What the NAL units of H.264 and HEVC hold that FFmpeg's decoders do not show.

use crate::ffmpeg::Stream;
use crate::metadata::bytes::be;

/// The NAL units in `packet`, each with at least its header. There are none in any other codec.
fn units<'a>(stream: &Stream, packet: &'a [u8]) -> Vec<&'a [u8]> {
    // Where the configuration record says how long a unit's length is.
    let place = match &*stream.codec {
        "h264" => 4,
        "hevc" => 21,
        _ => return Vec::new(),
    };
    let mut units = Vec::new();
    match stream.extradata.get(place).filter(|_| stream.extradata[0] == 1).map(|it| usize::from(it & 3) + 1) {
        Some(width) => {
            let mut rest = packet;
            while let Some((unit, after)) = be(rest, 0, width).and_then(|length| rest[width..].split_at_checked(length))
            {
                units.push(unit);
                rest = after;
            }
        }
        None => {
            let starts: Vec<_> = memchr::memmem::find_iter(packet, &[0, 0, 1]).chain([packet.len()]).collect();
            units.extend(starts.windows(2).map(|pair| &packet[pair[0] + 3..pair[1]]));
        }
    }
    units.retain(|unit| unit.len() >= 2);
    units
}

/// Whether `packet` has a slice of any layer but the base, such as a second view.
pub fn has_further_layer(stream: &Stream, packet: &[u8]) -> bool {
    units(stream, packet).iter().any(|unit| match &*stream.codec {
        "h264" => matches!(unit[0] & 31, 20 | 21),
        _ => unit[0] >> 1 < 32 && (unit[0] & 1, unit[1] >> 3) != (0, 0),
    })
}

/// The unregistered user data in the SEI of an H.264 `packet`.
pub fn user_data(stream: &Stream, packet: &[u8]) -> Vec<Vec<u8>> {
    const SEI: u8 = 6;
    const UNREGISTERED: usize = 5;
    let mut found = Vec::new();
    for unit in units(stream, packet).into_iter().filter(|unit| stream.codec == "h264" && unit[0] & 31 == SEI) {
        let is_escape = |at: usize| at >= 3 && unit[at - 2..=at] == [0, 0, 3];
        let bytes: Vec<u8> = (1..unit.len()).filter(|&at| !is_escape(at)).map(|at| unit[at]).collect();
        let mut rest = &bytes[..];
        while let (Some(kind), Some(length)) = (number(&mut rest), number(&mut rest))
            && let Some(payload) = rest.split_off(..length)
        {
            found.extend((kind == UNREGISTERED && length >= 16).then(|| payload.to_vec()));
        }
    }
    found
}

/// Takes an SEI's type or length, which is the sum of its bytes up to the first that is not 255.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().position(|&byte| byte != 0xff)?;
    Some(bytes.split_off(..=last)?.iter().copied().map(usize::from).sum())
}
