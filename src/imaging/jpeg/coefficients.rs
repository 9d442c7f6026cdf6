//! A JPEG's quantized coefficients, read and written with no DCT.

use std::ffi::c_int;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};

use super::compress::compress;
use super::{BLOCK, Complaints, Decompressor, Header, ffi, guarded};
use crate::pad::units::Size;

/// Row by row.
pub type Block = [i16; 64];

/// A file whose scans have been read.
pub struct Coefficients<'a> {
    decompressor: Decompressor<'a>,
    /// For each component, its rows of blocks, which are the decompressor's memory.
    rows: Vec<Vec<(*const Block, usize)>>,
    /// For each component, the number of its table and the steps in it.
    pub steps: Vec<(usize, [u16; 64])>,
    pub complaints: Complaints,
}

/// How coefficients are written. All else is as they were read.
pub struct Rewrite {
    pub size: Size,
    /// These two are for each component.
    pub sampling: Vec<Size>,
    pub steps: Vec<(usize, [u16; 64])>,
}

impl<'a> Coefficients<'a> {
    /// An error that comes after some blocks is only damage, and the rest are zero.
    pub fn read(decompressor: Decompressor<'a>) -> Result<Coefficients<'a>> {
        let (info, errors) = decompressor.parts();
        // A second frame header in a damaged file overwrites libjpeg's count before it is refused.
        let count = decompressor.header.sampling.len();
        // SAFETY: a live object whose header has been read. In buffered mode it lends its arrays before it fills them.
        let arrays = guarded(|| unsafe {
            ((*info).buffered_image, (*info).raw_data_out, (*info).out_color_space) = (1, 1, (*info).jpeg_color_space);
            ffi::jpeg_start_decompress(info);
            ffi::jpeg_read_coefficients(info)
        })?;
        // SAFETY: as above. A source in memory never suspends, as it makes up an end.
        let outcome = guarded(|| unsafe { while ffi::jpeg_consume_input(info) != ffi::JPEG_REACHED_EOI as c_int {} });
        // SAFETY: there is an array for each component, with at least its blocks. All of it is in memory, and so a row
        // stays where it is.
        let (rows, steps, mut complaints) = guarded(|| unsafe {
            let components = std::slice::from_raw_parts((*info).comp_info, count);
            let access = (*(*info).mem).access_virt_barray.expect("libjpeg has a memory manager");
            let rows = components.iter().enumerate().map(|(index, component)| {
                let row = |y| (*access(info.cast(), *arrays.add(index), y, 1, 1)).cast_const();
                (0..component.height_in_blocks).map(|y| (row(y), component.width_in_blocks as usize)).collect()
            });
            let steps = components.iter().map(|component| {
                let table = component.quant_table.as_ref().map(|table| table.quantval.map(|step| step.max(1)));
                (component.quant_tbl_no as usize % 4, table.unwrap_or([1; 64]))
            });
            (rows.collect(), steps.collect::<Vec<_>>(), (*errors).complaints.clone())
        })?;
        if let Err(cause) = outcome {
            // SAFETY: a live object.
            ensure!(unsafe { (*info).input_iMCU_row > 0 || (*info).input_scan_number > 1 }, cause);
            complaints.damage.get_or_insert(cause.to_string());
        }
        // A table can be defined again between scans.
        let is_shared = |(number, own): &(usize, _)| steps.iter().all(|other| other.0 != *number || other.1 == *own);
        let steps = match steps.iter().all(is_shared) {
            true => steps,
            false => steps.into_iter().map(|(_, steps)| steps).enumerate().collect(),
        };
        Ok(Coefficients { decompressor, rows, steps, complaints })
    }

    pub fn header(&self) -> &Header {
        &self.decompressor.header
    }

    /// A component's rows of blocks.
    pub fn rows(&self, component: usize) -> Vec<&[Block]> {
        // SAFETY: each has so many blocks, and lives as long as the decompressor.
        self.rows[component]
            .iter()
            .map(|&(start, length)| unsafe { std::slice::from_raw_parts(start, length) })
            .collect()
    }

    /// A file in the same mode, but always with Huffman codes, whose rows of blocks `fill` writes, given their component and number.
    pub fn write(&self, rewrite: &Rewrite, fill: &dyn Fn(usize, usize, &mut [Block])) -> Result<Vec<u8>> {
        let (source, _) = self.decompressor.parts();
        let mcu = rewrite.sampling.iter().fold(Size::ONE, |most, blocks| most.max(*blocks));
        let across = rewrite.size.width.div_ceil(mcu.width * BLOCK);
        let band = |(component, blocks): (usize, &Size)| {
            let width = across * blocks.width;
            Band { component, width, blocks: vec![[0; 64]; width * blocks.height], rows: Vec::new(), fill }
        };
        let mut bands: Vec<_> = rewrite.sampling.iter().enumerate().map(band).collect();
        let mut arrays: Vec<ffi::jvirt_barray_ptr> = bands.iter_mut().map(|band| (&raw mut *band).cast()).collect();
        // SAFETY: two live objects with the same components. The new one reads its arrays only through `lend`, and has
        // none of its own.
        compress(|info| unsafe {
            (*info).input_components = self.rows.len() as c_int;
            (*info).in_color_space = (*source).jpeg_color_space;
            ffi::jpeg_set_defaults(info);
            ffi::jpeg_set_colorspace(info, (*source).jpeg_color_space);
            ((*info).image_width, (*info).image_height) = (rewrite.size.width as u32, rewrite.size.height as u32);
            #[cfg(jpeg_7)]
            {
                ((*info).jpeg_width, (*info).jpeg_height) = ((*info).image_width, (*info).image_height);
                ((*info).min_DCT_h_scaled_size, (*info).min_DCT_v_scaled_size) = (BLOCK as c_int, BLOCK as c_int);
            }
            let count = (*info).num_components as usize;
            let old = std::slice::from_raw_parts((*source).comp_info, count);
            for (index, new) in std::slice::from_raw_parts_mut((*info).comp_info, count).iter_mut().enumerate() {
                let (Size { width, height }, (number, steps)) = (rewrite.sampling[index], rewrite.steps[index]);
                (new.component_id, new.quant_tbl_no) = (old[index].component_id, number as c_int);
                (new.h_samp_factor, new.v_samp_factor) = (width as c_int, height as c_int);
                ffi::jpeg_add_quant_table(info, number as c_int, steps.map(Into::into).as_ptr(), 100, 0);
            }
            // Whoever took the trouble to fit codes to the picture gets that again, at the cost of a second pass.
            let lengths = |table: *mut ffi::JHUFF_TBL| table.as_ref().map(|table| table.bits);
            let is_usual = lengths((*source).ac_huff_tbl_ptrs[0]) == lengths((*info).ac_huff_tbl_ptrs[0]);
            (*info).optimize_coding = (!is_usual).into();
            // An interval of whole rows stays so.
            let (interval, row) =
                ((*source).restart_interval, self.header().size.width.div_ceil(self.header().mcu().width * BLOCK));
            match (interval as usize).is_multiple_of(row) {
                true => (*info).restart_in_rows = (interval as usize / row) as c_int,
                false => (*info).restart_interval = interval,
            }
            if self.header().is_progressive {
                ffi::jpeg_simple_progression(info);
            }
            (*(*info).mem).access_virt_barray = Some(lend);
            ffi::jpeg_write_coefficients(info, arrays.as_mut_ptr());
        })
        .context("libjpeg cannot write its blocks")
    }
}

/// What stands in for one of libjpeg's virtual arrays, so that the canvas is never in memory whole.
struct Band<'a> {
    component: usize,
    width: usize,
    blocks: Vec<Block>,
    rows: Vec<*mut Block>,
    fill: &'a dyn Fn(usize, usize, &mut [Block]),
}

/// Gives libjpeg a row of MCUs.
unsafe extern "C-unwind" fn lend(
    _: ffi::j_common_ptr,
    array: ffi::jvirt_barray_ptr,
    start: ffi::JDIMENSION,
    count: ffi::JDIMENSION,
    _: ffi::boolean,
) -> ffi::JBLOCKARRAY {
    // SAFETY: libjpeg passes back what `write` gave it.
    let band = unsafe { &mut *array.cast::<Band<'_>>() };
    band.rows.clear();
    for (y, row) in (start as usize..).zip(band.blocks.chunks_exact_mut(band.width)) {
        (band.fill)(band.component, y, row);
        band.rows.push(row.as_mut_ptr());
    }
    if band.rows.len() < count as usize { null_mut() } else { band.rows.as_mut_ptr() }
}
