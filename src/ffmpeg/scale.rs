//! swscale, with the matrix and range that the crate's wrapper leaves unset.

use std::ffi::c_int;
use std::ptr::null_mut;

use anyhow::{Context, Result};
use ffmpeg_next::ffi;

use super::{Picture, allocated, check, set_option, take_complaints};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorSpace;
use crate::pad::frame::{Frame, Pool};
use crate::pad::units::Size;

// Declared again with integers in place of enums.
unsafe extern "C" {
    safe fn sws_isSupportedInput(format: c_int) -> c_int;
    safe fn sws_isSupportedOutput(format: c_int) -> c_int;
}

/// Converts pictures of one size and format to another format.
pub struct Scaler {
    context: *mut ffi::SwsContext,
    from: (PixFmt, Size),
    pool: Pool,
}

// SAFETY: the context belongs to this value alone.
unsafe impl Send for Scaler {}

impl Scaler {
    pub fn supports(from: PixFmt, to: PixFmt) -> bool {
        from.samples().or(to.samples()).is_none()
            && sws_isSupportedInput(from.raw()) != 0
            && sws_isSupportedOutput(to.raw()) != 0
    }

    pub fn new(
        size: Size,
        (from, from_space): (PixFmt, ColorSpace),
        (to, to_space): (PixFmt, ColorSpace),
    ) -> Result<Scaler> {
        take_complaints();
        let numbers = [
            ("srcw", size.width as c_int),
            ("srch", size.height as c_int),
            ("dstw", size.width as c_int),
            ("dsth", size.height as c_int),
            ("src_format", from.raw()),
            ("dst_format", to.raw()),
            // A change of range must be known before the context picks its shortcuts.
            ("src_range", from_space.full_range.into()),
            ("dst_range", to_space.full_range.into()),
        ];
        // SAFETY: the context is checked before use, and `scaler` frees it. The coefficient tables are static.
        unsafe {
            let context = allocated(ffi::sws_alloc_context())?;
            let scaler = Scaler { context, from: (from, size), pool: Pool::new(&Picture::extents(to, size), 1) };
            for (key, value) in numbers {
                check(set_option(context, key, &value.to_string()))?;
            }
            check(set_option(context, "sws_flags", "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"))?;
            check(ffi::sws_init_context(context, null_mut(), null_mut()))
                .with_context(|| format!("cannot convert {from} to {to}; choose another --pix-fmt"))?;
            let table = |space: ColorSpace| ffi::sws_getCoefficients(space.matrix.0 as c_int);
            // FFmpeg 5.1 answers -1 for YUV to YUV even when it has done all that was asked.
            ffi::sws_setColorspaceDetails(
                context,
                table(from_space),
                from_space.full_range.into(),
                table(to_space),
                to_space.full_range.into(),
                0,
                1 << 16,
                1 << 16,
            );
            Ok(scaler)
        }
    }

    pub fn run(&mut self, picture: &Picture) -> Result<Frame> {
        assert!((picture.format.without_implied_range(), picture.size) == self.from);
        let ((from, from_pitches), mut canvas) = (picture.pointers(), self.pool.take()?);
        let (mut to, mut to_pitches) = ([null_mut(); 4], [0; 4]);
        for index in 0..crate::pad::frame::Pixels::planes(&canvas) {
            let plane = canvas.plane_mut(index);
            (to[index], to_pitches[index]) = (plane.data.as_mut_ptr(), plane.pitch as c_int);
        }
        // SAFETY: both pictures have the size and format that the context was made for, and slack after their rows.
        check(unsafe {
            ffi::sws_scale(
                self.context,
                from.as_ptr().cast(),
                from_pitches.as_ptr(),
                0,
                picture.size.height as c_int,
                to.as_ptr(),
                to_pitches.as_ptr(),
            )
        })?;
        Ok(Frame::new(canvas))
    }
}

impl Drop for Scaler {
    fn drop(&mut self) {
        // SAFETY: ours, and freed once.
        unsafe { ffi::sws_freeContext(self.context) };
    }
}
