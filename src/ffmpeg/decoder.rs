//! Decoders.

use std::ffi::c_int;

use anyhow::{Context as _, Result};
use ffmpeg_next::codec::Context;
use ffmpeg_next::{Error, Packet, decoder, ffi};

use super::codec::ready;
use super::log::{FaultLog, Faults};
use super::{AvFrame, CodecInfo, Stream, allocated, check, fault, take_complaints};
use crate::pad::limits;

/// An open decoder, of any kind of stream.
pub struct Decoder {
    pub(super) context: decoder::Opened,
    log: FaultLog,
    /// Whether the stream has used a feature that this decoder lacks.
    pub lacks_feature: bool,
}

impl Decoder {
    /// Opens the decoder called `preferred` if there is one, else the usual one. Zero `threads` is one for each core.
    pub fn open(stream: &Stream, preferred: Option<&str>, threads: usize) -> Result<Decoder> {
        let log = FaultLog::new();
        let usual = || CodecInfo::find(&stream.codec).and_then(|codec| decoder::find(codec.id().into()));
        let codec = preferred.and_then(decoder::find_by_name).or_else(usual);
        let codec = codec.with_context(|| format!("this FFmpeg has no decoder for {}", stream.codec))?;
        let mut context = Context::new_with_codec(codec);
        // SAFETY: a new context, checked first, and live parameters.
        unsafe {
            let raw = allocated(context.as_mut_ptr())?;
            check(ffi::avcodec_parameters_to_context(raw, stream.parameters.raw()))?;
            (*raw).pkt_timebase = stream.time_base.into();
            (*raw).thread_count = threads as c_int;
            (*raw).max_pixels = limits::PIXELS as i64;
        }
        let context = context.decoder().open_as(codec).map_err(fault)?;
        Ok(Decoder { context, log, lacks_feature: false })
    }

    /// Says whether [`Decoder::faults`] is to tell of the packets that are sent from now on. At first it is not.
    pub fn heed(&mut self, is_heeded: bool) {
        // SAFETY: a live context.
        unsafe { self.log.follow(self.context.as_mut_ptr(), is_heeded) };
    }

    /// The damage that the decoder has logged since the call before. It often goes on as if all were well.
    pub fn faults(&self) -> Faults {
        self.log.take()
    }

    /// `None` asks for the frames that are left.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<()> {
        take_complaints();
        let sent = match packet {
            Some(packet) => self.context.send_packet(packet),
            None => self.context.send_eof(),
        };
        self.lacks_feature |= sent == Err(Error::PatchWelcome);
        sent.map_err(fault)
    }

    /// The next frame, if one is ready.
    pub fn receive(&mut self) -> Result<Option<AvFrame>> {
        let mut frame = AvFrame::new()?;
        let received = self.context.receive_frame(&mut frame.0);
        self.lacks_feature |= received == Err(Error::PatchWelcome);
        Ok(ready(received)?.then_some(frame))
    }

    /// Whether the decoder has found the stream, of which `frame` is a part, to be lossless.
    pub fn saw_lossless(&self, frame: &mut AvFrame) -> bool {
        let (_context, _frame) = (&self.context, frame.raw_mut());
        // SAFETY: a live context and frame.
        unsafe {
            #[cfg(ffmpeg_8_0)]
            return (*_frame).flags & ffi::AV_FRAME_FLAG_LOSSLESS != 0;
            #[cfg(not(ffmpeg_8_0))]
            return (*_context.as_ptr()).properties & ffi::FF_CODEC_PROPERTY_LOSSLESS as u32 != 0;
        }
    }
}
