//! Our own pixels, in one of FFmpeg's formats.

use std::ffi::c_int;
use std::sync::Arc;

use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::layout::{Extent, Layout};
use crate::pad::units::Size;

unsafe extern "C" {
    // Declared again with an integer in place of the enum.
    safe fn av_image_get_linesize(format: c_int, width: c_int, plane: c_int) -> c_int;
}

/// 256 colours as 0xAARRGGBB.
pub type Palette = [u32; 256];

/// Pixels, with what it takes to read them.
#[derive(Clone)]
pub struct Picture {
    pub frame: Frame,
    pub format: PixFmt,
    pub size: Size,
    pub tags: ColorTags,
    pub palette: Option<Arc<Palette>>,
}

impl Picture {
    /// The planes of any format, with or without whole texels.
    pub fn extents(format: PixFmt, size: Size) -> Vec<Extent> {
        if let Some(layout) = format.samples().and_then(|_| Layout::of(format)) {
            return layout.extents(size);
        }
        let descriptor = format.descriptor();
        let extent = |plane: usize| Extent {
            row_bytes: av_image_get_linesize(format.raw(), size.width as c_int, plane as c_int).max(0) as usize,
            rows: size.height.div_ceil(if matches!(plane, 1 | 2) { 1 << descriptor.log2_chroma.1 } else { 1 }),
        };
        (0..=descriptor.components.iter().map(|c| c.plane).max().unwrap_or(0)).map(extent).collect()
    }

    /// The planes as FFmpeg takes them. They are to be read only.
    pub(super) fn pointers(&self) -> ([*mut u8; 8], [c_int; 8]) {
        let (mut data, mut pitches) = ([std::ptr::null_mut(); 8], [0; 8]);
        for (index, plane) in self.frame.planes().enumerate() {
            (data[index], pitches[index]) = (plane.data.as_ptr().cast_mut(), plane.pitch as c_int);
        }
        if let Some(palette) = &self.palette {
            (data[1], pitches[1]) = (palette.as_ptr().cast_mut().cast(), 4);
        }
        (data, pitches)
    }
}
