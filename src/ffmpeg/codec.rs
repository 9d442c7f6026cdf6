//! Video decoders and encoders, and what FFmpeg knows about codecs.

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result};
use ffmpeg_next::codec::Context;
use ffmpeg_next::{Codec, Error, Packet, Rational, decoder, encoder, ffi};

use super::side_data::SideKind;
use super::{
    AvFrame, Stream, StreamKind, allocated, array, check, fault, rational, set_int, set_option, take_complaints,
    write_color,
};
use crate::error::usage;
use crate::pad::avutil::{PixFmt, string};
use crate::pad::color::ColorTags;
use crate::pad::limits;
use crate::pad::units::{Ratio, Size};

unsafe extern "C" {
    // Declared again with an integer in place of the enum.
    safe fn avcodec_pix_fmt_to_codec_tag(format: c_int) -> u32;
}

/// A codec, whichever library implements it.
#[derive(Clone, Copy)]
pub struct CodecInfo(&'static ffi::AVCodecDescriptor);

impl CodecInfo {
    pub fn find(name: &str) -> Option<CodecInfo> {
        let name = CString::new(name).ok()?;
        // SAFETY: descriptors are static.
        unsafe { ffi::avcodec_descriptor_get_by_name(name.as_ptr()).as_ref().map(CodecInfo) }
    }

    pub(super) fn id(self) -> ffi::AVCodecID {
        self.0.id
    }

    pub fn is_always_lossless(self) -> bool {
        self.0.props & (ffi::AV_CODEC_PROP_LOSSLESS | ffi::AV_CODEC_PROP_LOSSY) == ffi::AV_CODEC_PROP_LOSSLESS
    }

    pub fn is_intra_only(self) -> bool {
        self.0.props & ffi::AV_CODEC_PROP_INTRA_ONLY != 0
    }

    pub fn is_text(self) -> bool {
        self.0.props & ffi::AV_CODEC_PROP_TEXT_SUB != 0
    }
}

/// An encoder that this FFmpeg has.
#[derive(Clone, Copy)]
pub struct EncoderInfo(pub(super) Codec);

impl EncoderInfo {
    pub fn find(name: &str) -> Option<EncoderInfo> {
        // The crate panics on a NUL.
        (!name.contains('\0')).then(|| encoder::find_by_name(name)).flatten().map(EncoderInfo)
    }

    /// The encoders for video or audio that need no special hardware and are not experimental, FFmpeg's favourites first.
    pub fn all(kind: StreamKind) -> impl Iterator<Item = EncoderInfo> {
        let mut state = null_mut();
        // SAFETY: the codecs are static, and the list ends in null.
        let codecs = std::iter::from_fn(move || unsafe {
            ffi::av_codec_iterate(&mut state).as_ref().map(|raw| (Codec::wrap(raw), raw.capabilities as u32))
        });
        let unusual = ffi::AV_CODEC_CAP_HARDWARE | ffi::AV_CODEC_CAP_HYBRID | ffi::AV_CODEC_CAP_EXPERIMENTAL;
        codecs
            .filter(move |(codec, abilities)| {
                codec.is_encoder() && abilities & unusual == 0 && !codec.name().ends_with("_omx")
            })
            .map(|(codec, _)| EncoderInfo(codec))
            .filter(move |encoder| encoder.kind() == kind)
    }

    pub fn kind(self) -> StreamKind {
        match (self.0.is_video(), self.0.is_audio()) {
            (true, _) => StreamKind::Video,
            (_, true) => StreamKind::Audio,
            _ => StreamKind::Subtitle,
        }
    }

    pub fn name(self) -> String {
        self.0.name().to_owned()
    }

    pub fn codec(self) -> String {
        // SAFETY: a static codec and a static name.
        unsafe { string(ffi::avcodec_get_name((*self.0.as_ptr()).id)) }
    }

    /// The pixel formats that it takes; `None` for any.
    pub fn formats(self) -> Option<Vec<PixFmt>> {
        // SAFETY: the list is static, and is null or ends in -1.
        unsafe {
            #[cfg(ffmpeg_7_1)]
            let list = {
                let mut list = null();
                ffi::avcodec_get_supported_config(
                    null(),
                    self.0.as_ptr(),
                    ffi::AVCodecConfig::AV_CODEC_CONFIG_PIX_FORMAT,
                    0,
                    &mut list,
                    null_mut(),
                );
                list.cast::<c_int>()
            };
            #[cfg(not(ffmpeg_7_1))]
            let list = (*self.0.as_ptr()).pix_fmts.cast::<c_int>();
            (!list.is_null()).then(|| (0..).map_while(|index| PixFmt::from_raw(*list.add(index))).collect())
        }
    }

    /// Whether the encoder has an option of its own by this name.
    pub fn has_option(self, name: &str) -> bool {
        let Ok(name) = CString::new(name) else { return false };
        // SAFETY: a pointer to a class serves as a fake object.
        unsafe {
            let mut class = (*self.0.as_ptr()).priv_class;
            !class.is_null()
                && !ffi::av_opt_find((&raw mut class).cast(), name.as_ptr(), null(), 0, ffi::AV_OPT_SEARCH_FAKE_OBJ)
                    .is_null()
        }
    }

    /// Whether containers have a name for raw video in `format`.
    pub fn has_raw_tag(format: PixFmt) -> bool {
        avcodec_pix_fmt_to_codec_tag(format.raw()) != 0
    }
}

/// An open decoder, of any kind of stream.
pub struct Decoder(pub(super) decoder::Opened);

impl Decoder {
    /// Opens the decoder called `preferred` if there is one, else the usual one. Zero `threads` is one for each core.
    pub fn open(stream: &Stream, preferred: Option<&str>, threads: usize) -> Result<Decoder> {
        let usual = || CodecInfo::find(&stream.codec).and_then(|codec| decoder::find(codec.id().into()));
        let codec = preferred.and_then(decoder::find_by_name).or_else(usual);
        let codec = codec.with_context(|| format!("this FFmpeg has no decoder for {}", stream.codec))?;
        let mut context = Context::new_with_codec(codec);
        // SAFETY: a new context, checked first, and live parameters.
        unsafe {
            let raw = allocated(context.as_mut_ptr())?;
            check(ffi::avcodec_parameters_to_context(raw, stream.parameters.as_ptr()))?;
            ((*raw).pkt_timebase, (*raw).thread_count) = (stream.time_base.into(), threads as c_int);
            (*raw).max_pixels = limits::PIXELS as i64;
        }
        context.decoder().open_as(codec).map(Decoder).map_err(fault)
    }

    /// `None` asks for the frames that are left.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<()> {
        match packet {
            Some(packet) => self.0.send_packet(packet),
            None => self.0.send_eof(),
        }
        .map_err(fault)
    }

    /// The next frame, if one is ready.
    pub fn receive(&mut self) -> Result<Option<AvFrame>> {
        let mut frame = AvFrame::new()?;
        Ok(ready(self.0.receive_frame(&mut frame.0))?.then_some(frame))
    }

    /// Whether the decoder has found the stream, of which `frame` is a part, to be lossless.
    pub fn saw_lossless(&self, frame: &mut AvFrame) -> bool {
        let (_context, _frame) = (&self.0, frame.raw_mut());
        // SAFETY: a live context and frame.
        unsafe {
            #[cfg(ffmpeg_8_0)]
            return (*_frame).flags & ffi::AV_FRAME_FLAG_LOSSLESS != 0;
            #[cfg(not(ffmpeg_8_0))]
            return (*_context.as_ptr()).properties & ffi::FF_CODEC_PROPERTY_LOSSLESS as u32 != 0;
        }
    }
}

fn ready(outcome: Result<(), Error>) -> Result<bool> {
    match outcome {
        Ok(()) => Ok(true),
        Err(Error::Eof | Error::Other { errno: libc::EAGAIN }) => Ok(false),
        Err(error) => Err(fault(error)),
    }
}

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
    pub side_data: Vec<(SideKind, &'a [u8])>,
    /// Set in order. One that the encoder does not know is a usage error.
    pub options: Vec<(String, String)>,
}

/// An open encoder, of any kind of stream.
pub struct Encoder(pub(super) encoder::Encoder);

impl Encoder {
    /// An encoder that is not open yet, and its raw context.
    pub(super) fn prepare(info: EncoderInfo, time_base: Rational) -> Result<(Encoder, *mut ffi::AVCodecContext)> {
        take_complaints();
        let mut context = Context::new_with_codec(info.0);
        // SAFETY: the address is checked before it is used.
        let raw = allocated(unsafe { context.as_mut_ptr() })?;
        context.set_time_base(time_base);
        Ok((Encoder(context.encoder()), raw))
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
            if ffi::av_image_check_size(width as u32, height as u32, 0, null_mut()) < 0 {
                return Err(usage!(
                    "a canvas of {} is more than FFmpeg's encoders take; ask for a smaller one",
                    settings.size
                ));
            }
            ((*raw).width, (*raw).height) = (width, height);
            ((*raw).sample_aspect_ratio, (*raw).framerate) = (rational(settings.sar), rational(Some(settings.rate)));
            set_int(&raw mut (*raw).pix_fmt, settings.format.raw());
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
            for (key, value) in &settings.options {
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
        let encoder = encoder.open()?;
        match take_complaints().into_iter().find(|line| line.contains(" option")) {
            Some(line) => Err(usage!("{} does not take a parameter: {line}; check --encoder-option", info.name())),
            None => Ok(encoder),
        }
    }

    /// Encodes `frame`, as a key frame if `key`, or with `None` finishes. Gives the packets that are ready.
    pub fn encode(&mut self, frame: Option<AvFrame>, key: bool) -> Result<Vec<Packet>> {
        let sent = match frame {
            Some(mut frame) => {
                // SAFETY: a live frame and context. The decoder's picture type would be taken as an order.
                unsafe {
                    set_int(&raw mut (*frame.raw_mut()).pict_type, key.into());
                    (*frame.raw_mut()).quality = (*self.0.as_ptr()).global_quality;
                }
                self.0.send_frame(&frame.0)
            }
            None => self.0.send_eof(),
        };
        sent.map_err(fault)?;
        let mut packets = Vec::new();
        loop {
            let mut packet = Packet::empty();
            if !ready(self.0.receive_packet(&mut packet))? {
                return Ok(packets);
            }
            packets.push(packet);
        }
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
