//! Decoders.

use std::ffi::c_int;
use std::ptr::null_mut;

use anyhow::{Context as _, Result};
use ffmpeg_next::codec::Context;
use ffmpeg_next::{Codec, Error, Packet, decoder, ffi};

use super::codec::ready;
use super::log::{FaultLog, Faults};
use super::memory::Supplier;
use super::{
    Api, AvFrame, CodecInfo, HardwareDevice, Stream, StreamKind, allocated, check, coded, fault, int, read_color,
    take_complaints,
};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Allocator;
use crate::pad::limits;
use crate::pad::units::Size;

/// An open decoder, of any kind of stream.
pub struct Decoder {
    pub(super) context: decoder::Opened,
    log: FaultLog,
    supplier: Option<Supplier>,
    /// Whether its latest frame came from a device.
    is_on_hardware: bool,
    /// Whether the stream has used a feature that this decoder lacks.
    pub lacks_feature: bool,
}

fn usual(stream: &Stream) -> Result<Codec> {
    let codec = CodecInfo::find(&stream.codec).and_then(|codec| decoder::find(codec.id().into()));
    codec.with_context(|| format!("this FFmpeg has no decoder for {}", stream.codec))
}

impl Decoder {
    /// Opens the decoder called `preferred` if there is one, else the usual one. Zero `threads` is one for each core.
    pub fn open(stream: &Stream, preferred: Option<&str>, threads: usize) -> Result<Decoder> {
        let codec = preferred.and_then(decoder::find_by_name).map_or_else(|| usual(stream), Ok)?;
        Decoder::open_with(stream, codec, (threads, ffi::FF_THREAD_FRAME | ffi::FF_THREAD_SLICE), None)
    }

    /// Opens a decoder that hands its work to `api`. It goes on in software with whatever the device refuses.
    pub fn open_on(api: Api, stream: &Stream) -> Result<Decoder> {
        let codec = api.decoder(&stream.codec).with_context(|| format!("{api} has no decoder for {}", stream.codec))?;
        Decoder::open_with(stream, codec, (1, 0), Some(api.for_decoding().device()?))
    }

    /// Opens a decoder for [`Decoder::picture`]. Its `threads` share the work of each picture.
    pub fn for_pictures(codec: &str, extradata: &[u8], threads: usize) -> Result<Decoder> {
        let stream = Stream::new(0, StreamKind::Video, codec, Size::new(0, 0))?.with_extradata(extradata)?;
        let mut decoder = Decoder::open_with(&stream, usual(&stream)?, (threads, ffi::FF_THREAD_SLICE), None)?;
        decoder.heed(true);
        Ok(decoder)
    }

    fn open_with(
        stream: &Stream,
        codec: Codec,
        (threads, threading): (usize, c_int),
        device: Option<&HardwareDevice>,
    ) -> Result<Decoder> {
        let log = FaultLog::new();
        let mut context = Context::new_with_codec(codec);
        // SAFETY: a new context, checked first, and live parameters.
        unsafe {
            let raw = allocated(context.as_mut_ptr())?;
            check(ffi::avcodec_parameters_to_context(raw, stream.parameters.raw()))?;
            (*raw).pkt_timebase = stream.time_base.into();
            ((*raw).thread_count, (*raw).thread_type) = (threads as c_int, threading);
            (*raw).hw_device_ctx = device.map_or(Ok(null_mut()), HardwareDevice::reference)?;
            (*raw).max_pixels = limits::PIXELS as i64;
            #[cfg(ffmpeg_6_0)]
            {
                (*raw).flags |= ffi::AV_CODEC_FLAG_COPY_OPAQUE as c_int;
            }
        }
        let context = context.decoder().open_as(codec).map_err(fault)?;
        Ok(Decoder { context, log, supplier: None, is_on_hardware: false, lacks_feature: false })
    }

    pub fn name(&self) -> String {
        self.context.codec().map(|codec| codec.name().to_owned()).unwrap_or_default()
    }

    pub fn is_on_hardware(&self) -> bool {
        self.is_on_hardware
    }

    /// Has the frames of later packets written to memory from `allocate`, if the decoder lets anyone choose.
    pub fn write_to(&mut self, allocate: Allocator) {
        self.supplier = None;
        // SAFETY: an open context, and its own log.
        self.supplier = Some(unsafe { Supplier::new(self.context.as_mut_ptr(), self.log.0, allocate) });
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

    /// Asks for each frame's quantizers, which some decoders can tell.
    pub fn tell_quantizers(&mut self) {
        // SAFETY: a live context. Its threads take this field with each packet.
        unsafe { (*self.context.as_mut_ptr()).export_side_data |= ffi::AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS };
    }

    /// Whether the quantizers that it tells would differ from run to run. FFmpeg reads them as it picks a frame to show,
    /// and where frames are reordered, another thread may still be decoding that one.
    pub fn has_racing_quantizers(&self) -> bool {
        // SAFETY: a live context.
        let threading = unsafe { (*self.context.as_ptr()).active_thread_type };
        threading & ffi::FF_THREAD_FRAME != 0 && self.reordering() > 0
    }

    /// The most frames that the stream decodes before one and shows after it, as far as the decoder knows.
    pub fn reordering(&self) -> usize {
        // SAFETY: a live context.
        unsafe { (*self.context.as_ptr()).has_b_frames.max(0) as usize }
    }

    /// Sends a packet whose frame is to have `number` as its [`AvFrame::packet_number`].
    pub fn send_numbered(&mut self, packet: &Packet, number: usize) -> Result<()> {
        let mut numbered = super::packet::share(packet)?;
        // SAFETY: a live context.
        unsafe { coded::number(self.context.as_mut_ptr(), &mut numbered, number) };
        self.send(Some(&numbered))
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
        if !ready(received)? {
            return Ok(None);
        }
        self.is_on_hardware = frame.is_on_device();
        // SAFETY: there is no pool.
        if self.is_on_hardware { unsafe { frame.transferred(null_mut()) }.map(Some) } else { Ok(Some(frame)) }
    }

    /// Decodes a picture that stands alone. Of several layers, the last is the best.
    pub fn picture(&mut self, bytes: &[u8]) -> Result<AvFrame> {
        let mut last = None;
        // An empty packet would be taken for the end.
        let packet = (!bytes.is_empty()).then(|| Packet::copy(bytes));
        let outcome = packet.iter().map(Some).chain([None]).try_for_each(|packet| {
            self.send(packet)?;
            while let Some(frame) = self.receive()? {
                last = Some(frame);
            }
            anyhow::Ok(())
        });
        self.reset();
        outcome?;
        last.context("its data holds no picture")
    }

    /// Forgets the frames so far, and that the stream has ended.
    pub fn reset(&mut self) {
        self.context.flush();
    }

    /// What the parameter sets in the extradata say of the pictures, if the decoder has read any.
    pub fn stated(&self) -> Option<(PixFmt, Size, ColorTags)> {
        // SAFETY: a live context.
        unsafe {
            let raw = self.context.as_ptr();
            let size = Size::new(usize::try_from((*raw).width).ok()?, usize::try_from((*raw).height).ok()?);
            let format = PixFmt::from_raw(int(&raw const (*raw).pix_fmt))?;
            Some((format, size, read_color!(raw, colorspace, chroma_sample_location)))
        }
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
