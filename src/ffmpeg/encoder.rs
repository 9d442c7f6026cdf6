//! Encoders.

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use ffmpeg_next::codec::Context;
use ffmpeg_next::{Codec, Packet, Rational, encoder, ffi};

use super::codec::ready;
use super::side_data::SideKind;
use super::{
    Api, AvFrame, EncoderInfo, FrameType, Stream, StreamKind, allocated, array, check, fault, rational, set_int,
    set_option, take_complaints, write_color,
};
use crate::diagnostics::usage;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::units::{Ratio, Size};

/// What a video encoder is opened with.
pub struct VideoSettings<'a> {
    pub size: Size,
    pub format: PixFmt,
    pub color: ColorTags,
    pub sar: Option<Ratio>,
    pub rate: Ratio,
    pub time_base: Rational,
    pub top_field_first: Option<bool>,
    /// Side data that describes the whole stream.
    pub side_data: Vec<&'a (SideKind, Vec<u8>)>,
    /// Set in order. One that the encoder does not know is a usage error.
    pub options: &'a [(String, String)],
}

/// An open encoder, of any kind of stream.
pub struct Encoder(pub(super) ManuallyDrop<encoder::Encoder>, Svt);

/// SVT-AV1 needs care that no other encoder does.
#[derive(Clone, Copy, PartialEq)]
enum Svt {
    /// It is another encoder, or is not open.
    No,
    /// It would wait for ever for a packet if it were closed now.
    Idle,
    Fed,
}

/// SVT-AV1 changes globals as it opens and closes.
fn svt_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Encoder {
    fn drop(&mut self) {
        if self.1 == Svt::Idle && self.feed_blank().is_err() {
            return;
        }
        let _lock = (self.1 != Svt::No).then(svt_lock);
        // SAFETY: it is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) };
    }
}

impl Encoder {
    /// An encoder that is not open yet, and its raw context.
    pub(super) fn prepare(info: EncoderInfo, time_base: Rational) -> Result<(Encoder, *mut ffi::AVCodecContext)> {
        take_complaints();
        let mut context = Context::new_with_codec(info.0);
        // SAFETY: the address is checked before it is used.
        let raw = allocated(unsafe { context.as_mut_ptr() })?;
        context.set_time_base(time_base);
        Ok((Encoder(ManuallyDrop::new(context.encoder()), Svt::No), raw))
    }

    pub(super) fn open(mut self) -> Result<Encoder> {
        // SAFETY: a prepared context, which has its codec.
        check(unsafe { ffi::avcodec_open2(self.0.as_mut_ptr(), null(), null_mut()) }).map(|_| self)
    }

    pub fn open_video(info: EncoderInfo, settings: &VideoSettings<'_>) -> Result<Encoder> {
        let (encoder, raw) = Encoder::prepare(info, settings.time_base)?;
        let (width, height) = (settings.size.width as c_int, settings.size.height as c_int);
        // SAFETY: a context that is not open yet, and that `encoder` keeps alive.
        unsafe {
            ((*raw).width, (*raw).height) = (width, height);
            ((*raw).sample_aspect_ratio, (*raw).framerate) = (rational(settings.sar), rational(Some(settings.rate)));
            set_int(&raw mut (*raw).pix_fmt, settings.format.raw());
            if let Some(device) = info.api().map(Api::device).transpose()? {
                let formats = info.formats().unwrap_or_default();
                let opaque = formats.iter().find(|format| format.descriptor().hardware);
                // NVENC and Quick Sync upload frames themselves.
                if let Some(&opaque) = opaque.filter(|_| !formats.contains(&settings.format)) {
                    device.give_frames(raw, (opaque, settings.format), settings.size)?;
                }
            }
            set_int(&raw mut (*raw).field_order, settings.top_field_first.map_or(1, |top| if top { 2 } else { 3 }));
            write_color!(raw, chroma_sample_location, settings.color);
            #[cfg(ffmpeg_7_0)]
            for (kind, bytes) in &settings.side_data {
                let entry = av_frame_side_data_new(
                    &raw mut (*raw).decoded_side_data,
                    &raw mut (*raw).nb_decoded_side_data,
                    kind.frame,
                    bytes.len(),
                    0,
                );
                (*allocated(entry)?).data.copy_from(bytes.as_ptr(), bytes.len());
            }
            for (key, value) in settings.options {
                match set_option(raw, key, value) {
                    ffi::AVERROR_OPTION_NOT_FOUND => {
                        return Err(usage!(
                            "{0} has no option '{key}'; `ffmpeg -h encoder={0}` lists its own",
                            info.name()
                        ));
                    }
                    code => {
                        check(code).map_err(|cause| usage!("{} does not take {key}={value}: {cause}", info.name()))?
                    }
                };
            }
        }
        let lock = (info.name() == "libsvtav1").then(svt_lock);
        let mut encoder = encoder.open()?;
        encoder.1 = lock.map_or(Svt::No, |_| Svt::Idle);
        match take_complaints().into_iter().find(|line| line.contains(" option")) {
            Some(line) => Err(usage!("{} does not take a parameter: {line}; check --encoder-option", info.name())),
            None => Ok(encoder),
        }
    }

    /// Changes an option that the encoder looks at with each frame.
    pub fn retune(&mut self, key: &str, value: f64) -> Result<()> {
        // SAFETY: a live context.
        check(unsafe { set_option(self.0.as_mut_ptr(), key, &value.to_string()) }).map(drop)
    }

    /// Encodes `frame`, as a `kind` if that is given, or with `None` finishes. Gives the packets that are ready.
    pub fn encode(&mut self, frame: Option<AvFrame>, kind: Option<FrameType>) -> Result<Vec<Packet>> {
        let sent = match frame {
            Some(mut frame) => {
                // SAFETY: a live frame and context. The decoder's picture type would be taken as an order.
                unsafe {
                    let pool = (*self.0.as_ptr()).hw_frames_ctx;
                    if !pool.is_null() {
                        frame = frame.transferred(pool)?;
                    }
                    set_int(&raw mut (*frame.raw_mut()).pict_type, FrameType::code(kind));
                    (*frame.raw_mut()).quality = (*self.0.as_ptr()).global_quality;
                }
                self.0.send_frame(&frame.0)
            }
            None => self.0.send_eof(),
        };
        sent.map_err(fault)?;
        if self.1 == Svt::Idle {
            self.1 = Svt::Fed;
        }
        let mut packets = Vec::new();
        loop {
            let mut packet = Packet::empty();
            if !ready(self.0.receive_packet(&mut packet))? {
                return Ok(packets);
            }
            packets.push(packet);
        }
    }

    /// Encodes one frame of zeros to its end.
    fn feed_blank(&mut self) -> Result<()> {
        let mut frame = AvFrame::new()?;
        // SAFETY: a live frame and context. Each buffer that the frame gets has its own size.
        unsafe {
            let (raw, context) = (frame.raw_mut(), self.0.as_ptr());
            ((*raw).width, (*raw).height, (*raw).pts) = ((*context).width, (*context).height, 0);
            (*raw).format = super::int(&raw const (*context).pix_fmt);
            check(ffi::av_frame_get_buffer(raw, 0))?;
            (*raw).buf.iter().filter_map(|buffer| buffer.as_ref()).for_each(|it| it.data.write_bytes(0, it.size));
        }
        self.encode(Some(frame), Some(FrameType::Key)).and_then(|_| self.encode(None, None)).map(drop)
    }

    /// What a decoder needs to know of the video that it makes.
    pub fn stream(&self) -> Result<Stream> {
        // SAFETY: an open context, which has its codec and owns that many bytes of extradata.
        let (info, size, extradata) = unsafe {
            let raw = self.0.as_ptr();
            let size = Size::new((*raw).width as usize, (*raw).height as usize);
            (EncoderInfo(Codec::wrap((*raw).codec)), size, array((*raw).extradata, (*raw).extradata_size))
        };
        Stream::new(0, StreamKind::Video, &info.codec(), size)?.with_extradata(extradata)
    }

    /// The side data of `kind` that the encoder has made for its stream.
    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        // SAFETY: the context owns these entries.
        unsafe {
            let entries = array((*self.0.as_ptr()).coded_side_data, (*self.0.as_ptr()).nb_coded_side_data);
            entries
                .iter()
                .find(|entry| super::int(&raw const entry.type_) == kind.packet)
                .map(|entry| array(entry.data, entry.size))
        }
    }
}

#[cfg(ffmpeg_7_0)]
unsafe extern "C" {
    // Declared again with an integer in place of the enum.
    fn av_frame_side_data_new(
        list: *mut *mut *mut ffi::AVFrameSideData,
        count: *mut c_int,
        kind: c_int,
        size: usize,
        flags: u32,
    ) -> *mut ffi::AVFrameSideData;
}
