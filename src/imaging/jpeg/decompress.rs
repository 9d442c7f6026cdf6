//! JPEG to planes as they are stored, or to rows of whole pixels.

use std::ffi::{c_int, c_ulong};
use std::marker::PhantomData;

use anyhow::{Context, Result, ensure};

use super::{BLOCK, Color, Complaints, Errors, ffi, guarded};
use crate::pad::frame::Canvas;
use crate::pad::units::Size;

/// What a file says of its picture.
#[derive(Debug, Clone)]
pub struct Header {
    pub size: Size,
    pub color: Color,
    /// For each component, its blocks across and down in one MCU.
    pub sampling: Vec<Size>,
    pub is_progressive: bool,
}

impl Header {
    /// The most blocks that any component has in an MCU.
    pub fn mcu(&self) -> Size {
        self.sampling.iter().fold(Size::ONE, |most, blocks| most.max(*blocks))
    }
}

/// A file whose header has been read.
pub struct Decompressor<'a> {
    raw: Raw,
    pub header: Header,
    file: PhantomData<&'a [u8]>,
}

/// Both are leaked boxes, as libjpeg's own memory points at them.
struct Raw(*mut ffi::jpeg_decompress_struct, *mut Errors);

impl Drop for Raw {
    fn drop(&mut self) {
        // SAFETY: ours, and freed once. Destroying never fails, even on a struct of zeros.
        unsafe {
            ffi::jpeg_destroy_decompress(self.0);
            drop((Box::from_raw(self.0), Box::from_raw(self.1)));
        }
    }
}

impl<'a> Decompressor<'a> {
    pub fn new(file: &'a [u8]) -> Result<Decompressor<'a>> {
        let raw = Raw(Box::into_raw(Box::default()), Errors::leak());
        let info = raw.0;
        // SAFETY: a new object, whose source outlives it. The header gives it `num_components` components.
        let (size, space, sampling, is_progressive, precision) = guarded(|| unsafe {
            (*info).err = raw.1.cast();
            ffi::jpeg_CreateDecompress(info, ffi::JPEG_LIB_VERSION as c_int, size_of::<ffi::jpeg_decompress_struct>());
            ffi::jpeg_mem_src(info, file.as_ptr(), file.len() as c_ulong);
            ffi::jpeg_read_header(info, 1);
            (*raw.1).complaints.has_surplus = false;
            let components = std::slice::from_raw_parts((*info).comp_info, (*info).num_components as usize);
            // libjpeg lets a JFIF segment, which some writers add for the density, overrule all that says RGB.
            let is_untransformed = (*info).saw_Adobe_marker != 0 && (*info).Adobe_transform == 0;
            if is_untransformed && components.iter().map(|c| c.component_id as u8).eq(*b"RGB") {
                (*info).jpeg_color_space = ffi::JCS_RGB;
            }
            let sampling = components.iter().map(|c| Size::new(c.h_samp_factor as usize, c.v_samp_factor as usize));
            let size = Size::new((*info).image_width as usize, (*info).image_height as usize);
            (
                size,
                (*info).jpeg_color_space,
                sampling.collect::<Vec<_>>(),
                (*info).progressive_mode != 0,
                (*info).data_precision,
            )
        })?;
        ensure!(precision == 8, "its samples have {precision} bits");
        let colors = [Color::Grey, Color::YCbCr, Color::Rgb, Color::Cmyk, Color::Ycck];
        let color =
            colors.into_iter().find(|color| color.spaces().0 == space).context("its colour space is unknown")?;
        Ok(Decompressor { raw, header: Header { size, color, sampling, is_progressive }, file: PhantomData })
    }

    /// The bytes after those that it has read.
    pub fn unread(&self) -> usize {
        // SAFETY: a live object, which has a source.
        unsafe { (*(*self.raw.0).src).bytes_in_buffer }
    }

    pub(super) fn parts(&self) -> (ffi::j_decompress_ptr, *mut Errors) {
        (self.raw.0, self.raw.1)
    }

    /// Decodes each component into a plane of `canvas`, which has that component's size.
    pub fn read_planes(self, canvas: &mut Canvas) -> Result<Complaints> {
        let (info, Header { size, sampling, .. }, mcu) = (self.raw.0, &self.header, self.header.mcu());
        let bands = size.height.div_ceil(mcu.height * BLOCK);
        // Whole blocks are written, so the rows past a plane's end need somewhere to go.
        let mut spare = vec![0; size.width.next_multiple_of(BLOCK)];
        let mut rows: Vec<Vec<*mut u8>> = Vec::new();
        for (index, blocks) in sampling.iter().enumerate() {
            let plane = canvas.plane_mut(index);
            let width = (size.width * blocks.width).div_ceil(mcu.width).next_multiple_of(BLOCK);
            ensure!(plane.pitch >= width, "a plane is too narrow for its component");
            rows.push(plane.data.chunks_exact_mut(plane.pitch).map(<[u8]>::as_mut_ptr).collect());
            rows[index].resize(bands * blocks.height * BLOCK, spare.as_mut_ptr());
        }
        // SAFETY: each band gets its count of rows for each component, and each row holds that component's blocks.
        let outcome = guarded(|| unsafe {
            (*info).raw_data_out = 1;
            (*info).out_color_space = (*info).jpeg_color_space;
            ffi::jpeg_start_decompress(info);
            for band in 0..bands {
                let start =
                    |(rows, blocks): (&mut Vec<*mut u8>, &Size)| rows[band * blocks.height * BLOCK..].as_mut_ptr();
                let mut planes: Vec<_> = rows.iter_mut().zip(sampling.iter()).map(start).collect();
                ffi::jpeg_read_raw_data(info, planes.as_mut_ptr(), (mcu.height * BLOCK) as u32);
            }
        });
        self.finish(outcome)
    }

    /// Gives `take` each row of interleaved samples, with the sides divided by `shrink`: 1, 2, 4 or 8.
    /// With `as_rgb`, YCbCr comes as RGB.
    pub fn read_rows(self, shrink: usize, as_rgb: bool, mut take: impl FnMut(usize, &[u8])) -> Result<Complaints> {
        let info = self.raw.0;
        let color = if as_rgb && self.header.color == Color::YCbCr { Color::Rgb } else { self.header.color };
        // SAFETY: the row is as long as libjpeg says that its rows are.
        let outcome = guarded(|| unsafe {
            ((*info).scale_num, (*info).scale_denom) = (1, shrink as u32);
            (*info).out_color_space = color.spaces().1;
            ffi::jpeg_start_decompress(info);
            let mut row = vec![0; (*info).output_width as usize * (*info).output_components as usize];
            for y in 0..(*info).output_height as usize {
                ffi::jpeg_read_scanlines(info, &mut row.as_mut_ptr(), 1);
                take(y, &row);
            }
        });
        self.finish(outcome)
    }

    /// An error that comes after some rows is only damage.
    fn finish(self, outcome: Result<()>) -> Result<Complaints> {
        let Raw(info, errors) = self.raw;
        // SAFETY: a live object, which is finished only if it has given all its rows.
        unsafe {
            match outcome.and_then(|()| guarded(|| ffi::jpeg_finish_decompress(info))) {
                Err(cause) if (*info).output_scanline == 0 => return Err(cause),
                Err(cause) => drop((*errors).complaints.damage.get_or_insert(cause.to_string())),
                Ok(_) => {}
            }
            Ok((*errors).complaints.clone())
        }
    }
}
