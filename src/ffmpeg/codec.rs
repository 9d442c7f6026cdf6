//! What FFmpeg knows about codecs and their encoders.

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use anyhow::Result;
use ffmpeg_next::{Codec, Error, encoder, ffi};

use super::{Api, StreamKind, fault};
use crate::pad::avutil::{PixFmt, string};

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

    /// The hardware that it runs on, if that is one of those that `--hwaccel` names.
    pub fn api(self) -> Option<Api> {
        Api::of_encoder(self.0.name())
    }

    /// Whether it needs any special hardware.
    pub fn needs_hardware(self) -> bool {
        // SAFETY: a static codec.
        let abilities = unsafe { (*self.0.as_ptr()).capabilities } as u32;
        abilities & (ffi::AV_CODEC_CAP_HARDWARE | ffi::AV_CODEC_CAP_HYBRID) != 0
    }

    pub fn is_always_lossless(self) -> bool {
        CodecInfo::find(&self.codec()).is_some_and(CodecInfo::is_always_lossless)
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

    /// Whether it has such an option, with `value` in its range.
    #[cfg(test)]
    pub fn takes(self, key: &str, value: &str) -> bool {
        let mut context = ffmpeg_next::codec::Context::new_with_codec(self.0);
        // SAFETY: a new context.
        unsafe { super::set_option(context.as_mut_ptr(), key, value) >= 0 }
    }

    /// Whether containers have a name for raw video in `format`.
    pub fn has_raw_tag(format: PixFmt) -> bool {
        avcodec_pix_fmt_to_codec_tag(format.raw()) != 0
    }
}

/// Whether a codec has given a frame or a packet.
pub(super) fn ready(outcome: Result<(), Error>) -> Result<bool> {
    match outcome {
        Ok(()) => Ok(true),
        Err(Error::Eof | Error::Other { errno: libc::EAGAIN }) => Ok(false),
        Err(error) => Err(fault(error)),
    }
}
