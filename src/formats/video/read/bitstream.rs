//! What the packets of H.264, HEVC and MPEG-2 hold that FFmpeg's decoders do not show.

use crate::ffmpeg::{Stream, timecode_after};
use crate::metadata::bytes::be;
use crate::pad::units::Ratio;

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

/// The type and the payload of each SEI message in `packet`.
fn messages(stream: &Stream, packet: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let header = |unit: &[u8]| match &*stream.codec {
        "h264" => (unit[0] & 31 == 6).then_some(1),
        _ => matches!(unit[0] >> 1, 39 | 40).then_some(2),
    };
    let mut found = Vec::new();
    for (unit, header) in units(stream, packet).into_iter().filter_map(|unit| Some((unit, header(unit)?))) {
        let is_escape = |at: usize| at >= 3 && unit[at - 2..=at] == [0, 0, 3];
        let bytes: Vec<u8> = (header..unit.len()).filter(|&at| !is_escape(at)).map(|at| unit[at]).collect();
        let mut rest = &bytes[..];
        while let (Some(kind), Some(length)) = (number(&mut rest), number(&mut rest))
            && let Some(payload) = rest.split_off(..length)
        {
            found.push((kind, payload.to_vec()));
        }
    }
    found
}

/// The unregistered user data in the SEI of an H.264 `packet`.
pub fn user_data(stream: &Stream, packet: &[u8]) -> Vec<Vec<u8>> {
    let is_wanted = |(kind, payload): &(usize, Vec<u8>)| stream.codec == "h264" && *kind == 5 && payload.len() >= 16;
    messages(stream, packet).into_iter().filter(is_wanted).map(|(_, payload)| payload).collect()
}

/// The name and the settings that x264 or x265 has put at the start of a first packet, or in the extradata.
pub fn signature(bytes: &[u8]) -> Option<String> {
    let bytes = &bytes[..bytes.len().min(8192)];
    let start = ["x264 - core", "x265 (build"].iter().find_map(|name| memchr::memmem::find(bytes, name.as_bytes()))?;
    Some(String::from_utf8_lossy(bytes[start..].split(|byte| !(b' '..=b'~').contains(byte)).next()?).into_owned())
}

/// What follows each start code of MPEG-1 or MPEG-2 in `packet`, up to its first slice.
fn headers<'a>(stream: &Stream, packet: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let packet = if matches!(&*stream.codec, "mpeg1video" | "mpeg2video") { packet } else { &[] };
    let units = memchr::memmem::find_iter(packet, &[0, 0, 1]).map(|start| &packet[start + 3..]);
    units.take_while(|unit| !matches!(unit.first(), Some(1..=0xaf)))
}

/// The timecode of the first frame that can be decoded, if `packet` starts a GOP. A decoder gives that of a later one.
pub fn gop_timecode(stream: &Stream, packet: &[u8], rate: Ratio) -> Option<String> {
    let mut headers = headers(stream, packet);
    let gop = be(headers.find_map(|unit| unit.strip_prefix(&[0xb8]))?, 0, 4)? as u32;
    let place = be(headers.find_map(|unit| unit.strip_prefix(&[0]))?, 0, 2)? as i32 >> 6;
    // The frames that are shown before an open GOP's key frame rest on the GOP before.
    let is_closed = gop & 0x40 != 0;
    // Only NTSC's rates drop frame numbers.
    let mark = if gop >> 31 == 1 && rate.den == 1001 && matches!(rate.num, 30_000 | 60_000) { ';' } else { ':' };
    let [hours, minutes, seconds, frames] = [gop >> 26 & 31, gop >> 20 & 63, gop >> 13 & 63, gop >> 7 & 63];
    timecode_after(&format!("{hours}:{minutes}:{seconds}{mark}{frames}"), rate, if is_closed { 0 } else { place })
}

/// Names the user data in `packet` that no decoder passes on.
pub fn unread_user_data(stream: &Stream, packet: &[u8]) -> Vec<&'static str> {
    const REGISTERED: usize = 4;
    // ATSC's captions and the active format, SCTE's and DVD's captions, the stereo layout, and encoders' signatures.
    const OF_MPEG: [&[u8]; 9] =
        [b"GA94\x03", b"DTG1", b"\x03", b"CC\x01\xf8", b"JP3D", b"Lavc", b"encoded by", b"Created with", b"TMPGEXS"];
    // By T.35's country and provider: those first two again, Dolby Vision, HDR10+ and HDR Vivid.
    const OF_SEI: [&[u8]; 5] = [b"\xb5\0\x31GA94\x03", b"\xb5\0\x31DTG1", b"\xb5\0\x3b", b"\xb5\0\x3c", b"\x26\0\x04"];
    let name = |data: &[u8], read: &[&[u8]]| match data.strip_prefix(b"\xb5\0\x31").unwrap_or(data) {
        _ if read.iter().any(|start| data.starts_with(start)) => None,
        [b'G', b'A', b'9', b'4', 6, ..] => Some("ATSC's bar data"),
        _ => Some("user data of an unknown kind"),
    };
    let of_mpeg = headers(stream, packet).filter_map(|unit| name(unit.strip_prefix(&[0xb2])?, &OF_MPEG));
    let registered = messages(stream, packet).into_iter().filter(|(kind, _)| *kind == REGISTERED);
    of_mpeg.chain(registered.filter_map(|(_, payload)| name(&payload, &OF_SEI))).collect()
}

/// Takes an SEI's type or length, which is the sum of its bytes up to the first that is not 255.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().position(|&byte| byte != 0xff)?;
    Some(bytes.split_off(..=last)?.iter().copied().map(usize::from).sum())
}
