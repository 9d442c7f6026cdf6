//! What the crate's `Packet` lacks: ways to make one without a copy of its bytes, to move it, and to ask about it.

use std::ffi::c_void;

use anyhow::Result;
use ffmpeg_next::packet::{Mut, Ref};
use ffmpeg_next::{Packet, ffi};

use super::{allocated, check, too_large};

/// Another reference to the same bytes. The crate's `clone` copies them.
pub fn share(packet: &Packet) -> Result<Packet> {
    let mut other = Packet::empty();
    // SAFETY: two live packets, of which one is blank.
    check(unsafe { ffi::av_packet_ref(other.as_mut_ptr(), packet.as_ptr()) }).map(|_| other)
}

/// A packet that owns `bytes`.
pub fn packet_of(mut bytes: Vec<u8>) -> Result<Packet> {
    unsafe extern "C" fn free(owner: *mut c_void, _: *mut u8) {
        // SAFETY: FFmpeg passes back the box that it was given, once.
        drop(unsafe { Box::from_raw(owner.cast::<Vec<u8>>()) });
    }
    let size = i32::try_from(bytes.len()).map_err(|_| too_large("a frame of over 2 GB"))?;
    let padding = [0; ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize];
    bytes.reserve_exact(padding.len());
    bytes.extend(padding);
    let (mut packet, data, length) = (Packet::empty(), bytes.as_mut_ptr(), bytes.len());
    let owner = Box::into_raw(Box::new(bytes)).cast();
    // SAFETY: a blank packet. The buffer keeps the bytes until it frees them, and if there is none, they are freed here.
    unsafe {
        let buffer = allocated(ffi::av_buffer_create(data, length, Some(free), owner, 0));
        let raw = packet.as_mut_ptr();
        ((*raw).buf, (*raw).data, (*raw).size) = (buffer.inspect_err(|_| free(owner, data))?, data, size);
    }
    Ok(packet)
}

/// Moves a packet later by `ticks` of its time base.
pub fn delay(packet: &mut Packet, ticks: i64) {
    packet.set_pts(packet.pts().map(|time| time.saturating_add(ticks)));
    packet.set_dts(packet.dts().map(|time| time.saturating_add(ticks)));
}

/// Whether an edit list hides `packet`, which is there only so that its neighbours can be decoded.
pub fn is_hidden(packet: &Packet) -> bool {
    // SAFETY: a live packet. The crate leaves this flag out.
    unsafe { (*packet.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
}

/// Whether the demuxer made room for more of `packet` than it could read.
pub fn is_shrunk(packet: &Packet) -> bool {
    // SAFETY: a live packet, whose buffer is null or live.
    let room = unsafe { (*packet.as_ptr()).buf.as_ref().map_or(0, |buffer| buffer.size) };
    room > packet.size() + ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize
}
