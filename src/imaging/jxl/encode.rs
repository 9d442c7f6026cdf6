//! Encodes frames and boxes into a file.

use std::ffi::CString;
use std::ptr::{NonNull, null};

use anyhow::{Result, anyhow};

use super::{Color, ExtraChannel, FrameHeader, Header, Pixels, ffi, mute, runner};
use crate::ffmpeg::out_of_memory;

/// How frames are compressed. Extra channels are always lossless.
#[derive(Clone, Copy)]
pub struct Settings {
    /// 0 is lossless, which XYB cannot be.
    pub distance: f32,
    /// From 1 to 9.
    pub effort: u8,
    pub modular: bool,
    /// With 0, it takes all there are.
    pub threads: usize,
}

pub struct Encoder {
    raw: NonNull<ffi::JxlEncoder>,
    /// The encoder owns them.
    settings: *mut ffi::JxlEncoderFrameSettings,
    extras: Vec<ExtraChannel>,
    file: Vec<u8>,
}

impl Encoder {
    /// Starts a file that is upright and has no preview. It takes boxes only if it `has_boxes`.
    pub fn new(header: &Header, settings: Settings, has_boxes: bool) -> Result<Encoder> {
        mute();
        // SAFETY: the encoder is checked, and copies all that it is given.
        unsafe {
            let raw = NonNull::new(ffi::JxlEncoderCreate(null())).ok_or_else(out_of_memory)?;
            let frames = ffi::JxlEncoderFrameSettingsCreate(raw.as_ptr(), null());
            let encoder = Encoder { raw, settings: frames, extras: header.extras.clone(), file: Vec::new() };
            NonNull::new(frames).ok_or_else(out_of_memory)?;
            if let Some((runner, argument)) = runner::for_threads(settings.threads) {
                encoder.check(ffi::JxlEncoderSetParallelRunner(raw.as_ptr(), runner, argument), "its threads")?;
            }
            if has_boxes {
                encoder.check(ffi::JxlEncoderUseBoxes(raw.as_ptr()), "boxes")?;
            }
            encoder.describe(header)?;
            encoder.tune(settings)?;
            Ok(encoder)
        }
    }

    fn describe(&self, header: &Header) -> Result<()> {
        let (raw, mut info) = (self.raw.as_ptr(), ffi::JxlBasicInfo::default());
        // SAFETY: it only fills the struct in.
        unsafe { ffi::JxlEncoderInitBasicInfo(&mut info) };
        (info.xsize, info.ysize) = (header.size.width as u32, header.size.height as u32);
        if let Some(size) = header.intrinsic_size {
            (info.intrinsic_xsize, info.intrinsic_ysize) = (size.width as u32, size.height as u32);
        }
        (info.bits_per_sample, info.exponent_bits_per_sample) = (header.depth.bits, header.depth.exponent);
        info.num_color_channels = if header.is_grey { 1 } else { 3 };
        info.num_extra_channels = header.extras.len() as u32;
        info.uses_original_profile = (!header.is_xyb).into();
        (info.intensity_target, info.min_nits) = (header.tone.intensity_target, header.tone.min_nits);
        info.relative_to_max_display = header.tone.relative_to_max_display.into();
        info.linear_below = header.tone.linear_below;
        if let Some(animation) = header.animation {
            info.have_animation = 1;
            (info.animation.tps_numerator, info.animation.tps_denominator) = animation.ticks;
            (info.animation.num_loops, info.animation.have_timecodes) =
                (animation.plays, animation.has_timecodes.into());
        }
        // SAFETY: a live encoder, which copies all that it is given.
        unsafe {
            self.check(ffi::JxlEncoderSetBasicInfo(raw, &info), "the picture's size or depth")?;
            self.describe_extras(true)?;
            let status = match &header.color {
                Color::Encoded(encoding, _) => ffi::JxlEncoderSetColorEncoding(raw, &encoding.for_grey(header.is_grey)),
                Color::Profile(profile) => ffi::JxlEncoderSetICCProfile(raw, profile.as_ptr(), profile.len()),
            };
            self.check(status, "the colour space")
        }
    }

    /// With `is_truthful` false, no alpha is said to be premultiplied.
    fn describe_extras(&self, is_truthful: bool) -> Result<()> {
        for (index, extra) in self.extras.iter().enumerate() {
            let (raw, mut info, name) = (self.raw.as_ptr(), extra.raw(), &extra.name);
            info.alpha_premultiplied = (extra.is_premultiplied && is_truthful).into();
            // SAFETY: a live encoder, which copies all that it is given.
            unsafe {
                self.check(ffi::JxlEncoderSetExtraChannelInfo(raw, index, &info), "an extra channel")?;
                let status = ffi::JxlEncoderSetExtraChannelName(raw, index, name.as_ptr().cast(), name.len());
                self.check(status, "a channel's name")?;
            }
        }
        Ok(())
    }

    fn tune(&self, Settings { distance, effort, modular, .. }: Settings) -> Result<()> {
        let is_lossless = distance == 0.0;
        let options = [
            Some((ffi::JXL_ENC_FRAME_SETTING_EFFORT, effort)),
            Some((ffi::JXL_ENC_FRAME_SETTING_KEEP_INVISIBLE, 1)),
            modular.then_some((ffi::JXL_ENC_FRAME_SETTING_MODULAR, 1)),
            // This is all that keeps libjxl 0.7 from making extra channels as lossy as the colours.
            (cfg!(not(jxl_0_9)) && !modular).then_some((ffi::JXL_ENC_FRAME_SETTING_RESPONSIVE, 0)),
        ];
        // SAFETY: live settings.
        unsafe {
            for (option, value) in options.into_iter().flatten() {
                self.check(ffi::JxlEncoderFrameSettingsSetOption(self.settings, option, value.into()), "an option")?;
            }
            #[cfg(jxl_0_9)]
            for index in 0..self.extras.len() {
                self.check(ffi::JxlEncoderSetExtraChannelDistance(self.settings, index, 0.0), "the quality")?;
            }
            self.check(ffi::JxlEncoderSetFrameDistance(self.settings, distance), "the quality")?;
            self.check(ffi::JxlEncoderSetFrameLossless(self.settings, is_lossless.into()), "the quality")
        }
    }

    pub fn add_box(&mut self, kind: [u8; 4], contents: &[u8]) -> Result<()> {
        let (raw, kind) = (self.raw.as_ptr(), kind.as_ptr().cast());
        // SAFETY: a live encoder, which copies the four bytes and the contents.
        self.check(unsafe { ffi::JxlEncoderAddBox(raw, kind, contents.as_ptr(), contents.len(), 0) }, "a box")
    }

    /// Encodes a frame. Nothing can be added after the last.
    pub fn add_frame(&mut self, frame: &FrameHeader, Pixels { color, extras }: Pixels) -> Result<()> {
        let (settings, mut header) = (self.settings, ffi::JxlFrameHeader::default());
        let name = CString::new(frame.name.clone()).unwrap_or_default();
        // SAFETY: a live encoder, which checks each buffer's length and copies it.
        unsafe {
            ffi::JxlEncoderInitFrameHeader(&mut header);
            (header.duration, header.timecode) = (frame.duration, frame.timecode);
            self.check(ffi::JxlEncoderSetFrameHeader(settings, &header), "a frame's duration")?;
            self.check(ffi::JxlEncoderSetFrameName(settings, name.as_ptr()), "a frame's name")?;
            // libjxl 0.7 aborts if it takes pixels while their alpha is premultiplied, though it writes them rightly.
            self.describe_extras(cfg!(jxl_0_9))?;
            let (format, bytes) = (color.format(), color.bytes);
            self.check(ffi::JxlEncoderAddImageFrame(settings, &format, bytes.as_ptr().cast(), bytes.len()), "a frame")?;
            drop(bytes);
            for (index, extra) in (0..).zip(extras) {
                let (format, start, length) = (extra.format(), extra.bytes.as_ptr().cast(), extra.bytes.len());
                self.check(ffi::JxlEncoderSetExtraChannelBuffer(settings, &format, start, length, index), "a channel")?;
            }
            self.describe_extras(true)?;
            if frame.is_last {
                ffi::JxlEncoderCloseInput(self.raw.as_ptr());
            }
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        let mut buffer = vec![0; 1 << 18];
        loop {
            let (mut next, mut room) = (buffer.as_mut_ptr(), buffer.len());
            // SAFETY: a live encoder, and a buffer with that much room.
            let status = unsafe { ffi::JxlEncoderProcessOutput(self.raw.as_ptr(), &mut next, &mut room) };
            self.file.extend_from_slice(&buffer[..buffer.len() - room]);
            if status != ffi::JXL_ENC_NEED_MORE_OUTPUT {
                return self.check(status, "the picture");
            }
        }
    }

    /// The file, once its last frame has been added.
    pub fn finish(mut self) -> Vec<u8> {
        std::mem::take(&mut self.file)
    }

    fn check(&self, status: ffi::JxlEncoderStatus, what: &str) -> Result<()> {
        // SAFETY: a live encoder.
        match (status, unsafe { ffi::JxlEncoderGetError(self.raw.as_ptr()) }) {
            (ffi::JXL_ENC_SUCCESS, _) => Ok(()),
            (_, ffi::JXL_ENC_ERR_OOM) => Err(out_of_memory()),
            _ => Err(anyhow!("libjxl refuses {what}; try another --pix-fmt or format")),
        }
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // SAFETY: ours, and destroyed once.
        unsafe { ffi::JxlEncoderDestroy(self.raw.as_ptr()) };
    }
}
