//! Hardware codecs: their devices, and the frames that lie on them.

use std::ffi::{CString, c_char, c_int};
use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use anyhow::{Error, Result};
use ffmpeg_next::{Codec, ffi};
use serde::{Deserialize, Serialize};

use super::{AvFrame, CodecInfo, allocated, check, int, set_int, take_complaints};
use crate::diagnostics::{ErrorCode, coded};
use crate::pad::avutil::PixFmt;
use crate::pad::units::Size;

// Declared again with integers in place of enums.
unsafe extern "C" {
    fn av_hwdevice_find_type_by_name(name: *const c_char) -> c_int;
    safe fn av_hwdevice_iterate_types(previous: c_int) -> c_int;
    fn av_hwdevice_ctx_create(
        device: *mut *mut ffi::AVBufferRef,
        kind: c_int,
        name: *const c_char,
        options: *mut ffi::AVDictionary,
        flags: c_int,
    ) -> c_int;
}

/// A way to reach hardware codecs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Api {
    Cuda,
    Vaapi,
    Qsv,
    Vulkan,
}

/// An open device, which lasts as long as the process.
pub struct HardwareDevice(*mut ffi::AVBufferRef);

// SAFETY: FFmpeg shares a device among threads, and its reference counts are atomic.
unsafe impl Send for HardwareDevice {}
// SAFETY: as above.
unsafe impl Sync for HardwareDevice {}

/// The cause of a stop that the software codecs might not have met.
#[derive(Debug)]
pub struct HardwareFault(String);

impl HardwareFault {
    pub fn error(words: impl fmt::Display) -> Error {
        ErrorCode::DeviceFailed.wrap(Error::new(HardwareFault(words.to_string())).context("the hardware codec failed"))
    }
}

impl fmt::Display for HardwareFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for HardwareFault {}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["cuda", "vaapi", "qsv", "vulkan"][*self as usize])
    }
}

impl Api {
    /// In the order in which `auto` tries them.
    pub const ALL: [Api; 4] = [Api::Cuda, Api::Vaapi, Api::Qsv, Api::Vulkan];

    /// The one that an encoder of this name runs on.
    pub fn of_encoder(name: &str) -> Option<Api> {
        let suffix = name.rsplit_once('_')?.1;
        Api::ALL.into_iter().find(|api| suffix == if *api == Api::Cuda { "nvenc".into() } else { api.to_string() })
    }

    /// Quick Sync's own decoders drop captions and other side data. VA-API drives the same hardware, and keeps them.
    pub fn for_decoding(self) -> Api {
        if self == Api::Qsv { Api::Vaapi } else { self }
    }

    /// Its `AVHWDeviceType`, if this FFmpeg was built with it.
    fn kind(self) -> Option<c_int> {
        let name = CString::new(self.to_string()).ok()?;
        // SAFETY: a C string.
        let kind = unsafe { av_hwdevice_find_type_by_name(name.as_ptr()) };
        let next = |previous: &c_int| Some(av_hwdevice_iterate_types(*previous)).filter(|kind| *kind != 0);
        std::iter::successors(next(&0), next).find(|built| *built == kind)
    }

    fn needs(self) -> &'static str {
        match self {
            Api::Cuda => "an NVIDIA GPU and its driver",
            Api::Vaapi => "a GPU in /dev/dri that you may open, and its VA-API driver",
            Api::Qsv => "an Intel GPU in /dev/dri that you may open, its media driver and its VPL runtime",
            Api::Vulkan => "a GPU and its Vulkan driver",
        }
    }

    /// Opens its default device, once.
    pub fn device(self) -> Result<&'static HardwareDevice> {
        static DEVICES: [OnceLock<Result<HardwareDevice, String>>; 4] = [const { OnceLock::new() }; 4];
        let open = || {
            let kind = self.kind().ok_or_else(|| format!("this FFmpeg was built without {self}"))?;
            let mut device = null_mut();
            take_complaints();
            // SAFETY: a place for the device, which has no name and no options.
            if unsafe { av_hwdevice_ctx_create(&mut device, kind, null(), null_mut(), 0) } >= 0 {
                return Ok(HardwareDevice(device));
            }
            // The code says nothing: it is "Operation not permitted" for a driver that is not installed.
            let said: String = take_complaints().first().map(|words| format!(" ({words})")).unwrap_or_default();
            Err(format!("no {self} device opens{said}: that takes {}", self.needs()))
        };
        DEVICES[self as usize].get_or_init(open).as_ref().map_err(|cause| coded!(DeviceFailed, "{cause}"))
    }

    /// FFmpeg's own decoder for `codec`, if that can hand its work to this hardware.
    pub(super) fn decoder(self, codec: &str) -> Option<Codec> {
        let (id, kind, mut state) = (CodecInfo::find(codec)?.id(), self.for_decoding().kind()?, null_mut());
        // SAFETY: codecs and their configurations are static, and each list ends in null.
        unsafe {
            let takes_device = |codec: &ffi::AVCodec| {
                let configurations = (0..).map(|index| ffi::avcodec_get_hw_config(codec, index));
                configurations.take_while(|it| !it.is_null()).any(|it| {
                    int(&raw const (*it).device_type) == kind
                        && (*it).methods & ffi::AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX as c_int != 0
                })
            };
            std::iter::from_fn(|| ffi::av_codec_iterate(&mut state).as_ref())
                .filter(|codec| int(&raw const codec.id) == id as c_int && codec.wrapper_name.is_null())
                .find(|codec| ffi::av_codec_is_decoder(*codec) != 0 && takes_device(codec))
                .map(|codec| Codec::wrap(codec))
        }
    }

    /// Whether FFmpeg knows how to decode `codec` on it. A device may still refuse.
    pub fn may_decode(self, codec: &str) -> bool {
        self.decoder(codec).is_some()
    }
}

impl HardwareDevice {
    /// A new reference, for a codec's context to own.
    pub(super) fn reference(&self) -> Result<*mut ffi::AVBufferRef> {
        // SAFETY: a live reference.
        allocated(unsafe { ffi::av_buffer_ref(self.0) })
    }

    /// Gives an encoder a pool of frames on this device, of the `opaque` format, that hold `format`.
    ///
    /// # Safety
    /// `encoder` is live, and not open yet.
    pub(super) unsafe fn give_frames(
        &self,
        encoder: *mut ffi::AVCodecContext,
        (opaque, format): (PixFmt, PixFmt),
        size: Size,
    ) -> Result<()> {
        // SAFETY: the caller's promise. The context owns the pool from the first line on.
        unsafe {
            (*encoder).hw_frames_ctx = allocated(ffi::av_hwframe_ctx_alloc(self.0))?;
            let pool = (*(*encoder).hw_frames_ctx).data.cast::<ffi::AVHWFramesContext>();
            ((*pool).width, (*pool).height) = (size.width as c_int, size.height as c_int);
            set_int(&raw mut (*pool).format, opaque.raw());
            set_int(&raw mut (*pool).sw_format, format.raw());
            set_int(&raw mut (*encoder).pix_fmt, opaque.raw());
            set_int(&raw mut (*encoder).sw_pix_fmt, format.raw());
            check(ffi::av_hwframe_ctx_init((*encoder).hw_frames_ctx)).map(drop)
        }
    }
}

impl AvFrame {
    pub(super) fn is_on_device(&mut self) -> bool {
        // SAFETY: a live frame.
        unsafe { !(*self.raw_mut()).hw_frames_ctx.is_null() }
    }

    /// A copy in a frame of `pool`, or with null in host memory.
    ///
    /// # Safety
    /// `pool` is null or live.
    pub(super) unsafe fn transferred(mut self, pool: *mut ffi::AVBufferRef) -> Result<AvFrame> {
        let mut copy = AvFrame::new()?;
        // SAFETY: two live frames, the first empty, and the caller's promise.
        unsafe {
            let (to, from) = (copy.raw_mut(), self.raw_mut());
            if !pool.is_null() {
                check(ffi::av_hwframe_get_buffer(pool, to, 0))?;
            }
            check(ffi::av_hwframe_transfer_data(to, from, 0))?;
            check(ffi::av_frame_copy_props(to, from))?;
            // A decoder cannot crop the top or the left of a frame on a device.
            check(ffi::av_frame_apply_cropping(to, ffi::AV_FRAME_CROP_UNALIGNED as c_int))?;
        }
        Ok(copy)
    }
}
