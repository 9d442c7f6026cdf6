//! Planes, or rows of whole pixels, to JPEG.

use std::ffi::{c_int, c_uint};

use anyhow::Result;

use super::{BLOCK, Color, Errors, ffi, guarded};
use crate::pad::frame::Frame;
use crate::pad::units::Size;

/// How a picture is coded.
pub struct Settings {
    pub size: Size,
    pub color: Color,
    /// The pixels that share a sample of Cb and Cr.
    pub chroma: Size,
    /// The quantisation steps, row by row: for Cb and Cr the second, and for every other component the first.
    pub steps: [[u16; 64]; 2],
    pub is_progressive: bool,
}

/// libjpeg's destination manager, which its callbacks take for the whole of this.
#[repr(C)]
struct Sink {
    manager: ffi::jpeg_destination_mgr,
    bytes: Vec<u8>,
}

/// Lends libjpeg more room, after all that it has had so far.
unsafe extern "C-unwind" fn grow(info: ffi::j_compress_ptr) -> ffi::boolean {
    const STEP: usize = 256 << 10;
    // SAFETY: libjpeg passes its live object, whose destination is the start of a `Sink`.
    let sink = unsafe { &mut *(*info).dest.cast::<Sink>() };
    let used = sink.bytes.len();
    sink.bytes.resize(used + STEP, 0);
    (sink.manager.next_output_byte, sink.manager.free_in_buffer) = (sink.bytes[used..].as_mut_ptr(), STEP);
    1
}

unsafe extern "C-unwind" fn begin(info: ffi::j_compress_ptr) {
    // SAFETY: libjpeg passes its live object.
    unsafe { grow(info) };
}

unsafe extern "C-unwind" fn end(info: ffi::j_compress_ptr) {
    // SAFETY: as in `grow`.
    let sink = unsafe { &mut *(*info).dest.cast::<Sink>() };
    sink.bytes.truncate(sink.bytes.len() - sink.manager.free_in_buffer);
}

/// All are leaked boxes, as libjpeg's own memory points at them.
struct Compressor(*mut ffi::jpeg_compress_struct, *mut Errors, *mut Sink);

impl Drop for Compressor {
    fn drop(&mut self) {
        // SAFETY: ours, and freed once. Destroying never fails, even on a struct of zeros.
        unsafe {
            ffi::jpeg_destroy_compress(self.0);
            drop((Box::from_raw(self.0), Box::from_raw(self.1), Box::from_raw(self.2)));
        }
    }
}

/// Lets `feed` set a new object up and give it the picture, and ends the file.
pub(super) fn compress(feed: impl FnOnce(ffi::j_compress_ptr)) -> Result<Vec<u8>> {
    let manager = ffi::jpeg_destination_mgr {
        init_destination: Some(begin),
        empty_output_buffer: Some(grow),
        term_destination: Some(end),
        ..Default::default()
    };
    let sink = Box::into_raw(Box::new(Sink { manager, bytes: Vec::new() }));
    let compressor = Compressor(Box::into_raw(Box::default()), Errors::leak(), sink);
    let info = compressor.0;
    // SAFETY: a new object.
    guarded(|| unsafe {
        (*info).err = compressor.1.cast();
        ffi::jpeg_CreateCompress(info, ffi::JPEG_LIB_VERSION as c_int, size_of::<ffi::jpeg_compress_struct>());
        (*info).dest = sink.cast();
        feed(info);
        ffi::jpeg_finish_compress(info);
        std::mem::take(&mut (*sink).bytes)
    })
}

/// Starts a file of samples, and lets `feed` give it those.
fn compress_samples(settings: &Settings, is_raw: bool, feed: impl FnOnce(ffi::j_compress_ptr)) -> Result<Vec<u8>> {
    let (stored, given) = settings.color.spaces();
    // SAFETY: a new object. Setting the colour space gives it `num_components` components.
    compress(|info| unsafe {
        ((*info).image_width, (*info).image_height) = (settings.size.width as u32, settings.size.height as u32);
        ((*info).input_components, (*info).in_color_space) = (settings.color.components() as c_int, given);
        ffi::jpeg_set_defaults(info);
        ffi::jpeg_set_colorspace(info, stored);
        for (index, steps) in settings.steps.iter().enumerate() {
            ffi::jpeg_add_quant_table(info, index as c_int, steps.map(c_uint::from).as_ptr(), 100, 1);
        }
        let components = std::slice::from_raw_parts_mut((*info).comp_info, (*info).num_components as usize);
        for (index, component) in components.iter_mut().enumerate() {
            let blocks = if index == 0 { settings.chroma } else { Size::ONE };
            (component.h_samp_factor, component.v_samp_factor) = (blocks.width as c_int, blocks.height as c_int);
        }
        ((*info).raw_data_in, (*info).optimize_coding) = (is_raw.into(), 1);
        if settings.is_progressive {
            ffi::jpeg_simple_progression(info);
        }
        ffi::jpeg_start_compress(info, 1);
        feed(info);
    })
}

/// Codes grey or YCbCr from planes that are subsampled already.
pub fn write_planes(settings: &Settings, frame: &Frame) -> Result<Vec<u8>> {
    let (height, width) = (settings.chroma.height * BLOCK, settings.size.width.next_multiple_of(BLOCK));
    let mut bands = vec![vec![0; width * height]; settings.color.components()];
    compress_samples(settings, true, |info| {
        for band in 0..settings.size.height.div_ceil(height) {
            let mut rows: Vec<Vec<*mut u8>> = Vec::new();
            for (index, samples) in bands.iter_mut().enumerate() {
                let (plane, count) = (frame.plane(index), if index == 0 { height } else { BLOCK });
                // Blocks that reach past an edge repeat it, which costs the fewest bits.
                for (y, row) in (band * count..).zip(samples.chunks_exact_mut(width).take(count)) {
                    let from = plane.row(y.min(plane.extent.rows - 1));
                    row[..from.len()].copy_from_slice(from);
                    row[from.len()..from.len().next_multiple_of(BLOCK)].fill(from[from.len() - 1]);
                }
                rows.push(samples.chunks_exact_mut(width).map(<[u8]>::as_mut_ptr).collect());
            }
            let mut planes: Vec<_> = rows.iter_mut().map(|rows| rows.as_mut_ptr()).collect();
            // SAFETY: each component has a whole band of rows, each as wide as the widest component's blocks.
            unsafe { ffi::jpeg_write_raw_data(info, planes.as_mut_ptr(), height as u32) };
        }
    })
}

/// Codes the rows of interleaved samples that `fill` writes.
pub fn write_rows(settings: &Settings, mut fill: impl FnMut(usize, &mut [u8])) -> Result<Vec<u8>> {
    let mut row = vec![0; settings.size.width * settings.color.components()];
    compress_samples(settings, false, |info| {
        for y in 0..settings.size.height {
            fill(y, &mut row);
            // SAFETY: one row of the stated width.
            unsafe { ffi::jpeg_write_scanlines(info, &mut row.as_mut_ptr(), 1) };
        }
    })
}
