//! Chooses how a canvas is stored, as nearly like its source as its values allow, and encodes it.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::chunks;
use super::form::Form;
use super::palette::{self, ColorTable};
use super::samples::Mapping;
use super::structure::{Image, Part};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::imaging::tiff::compression::{
    DEFLATE, FAX_3, FAX_4, FAX_RLE, JPEG, LZMA, LZW, NONE, OLD_DEFLATE, OLD_JPEG, PACKBITS, ZSTD,
};
use crate::imaging::tiff::photometric::{CIE_LAB, INKS, MIN_IS_BLACK, MIN_IS_WHITE, PALETTE, RGB, YCBCR};
use crate::imaging::tiff::{self, Coding};
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Size;
use crate::pixels::{Traits, convert};

/// About how much a strip holds, where no source says.
const STRIP_BYTES: usize = 256 << 10;
/// JPEG's strips are whole blocks high.
const JPEG_ROWS: usize = 16;
/// The options of group 3 that libtiff's encoder has: two dimensions, and lines that start on a byte.
const FAX_OPTIONS: u32 = 0b101;

/// The pictures of one directory, in the form in which they are stored.
#[derive(Clone)]
pub struct Raster {
    /// The colours and the alpha, and then each band.
    pub pictures: Vec<Picture>,
    pub form: Form,
    pub table: Option<ColorTable>,
    /// Whether a stored value means what it did in the source.
    pub has_same_values: bool,
}

/// What the user asked of the codec.
#[derive(Clone, Copy)]
pub struct Wishes {
    pub compression: Option<u16>,
    pub quality: Option<u8>,
}

/// What a picture of `format` holds.
fn samples(format: PixFmt) -> Samples {
    let Traits { model, depths, chroma, alpha, float, signed } = Traits::of(format);
    let number = match (float, signed) {
        (true, _) => Number::Float,
        (_, true) => Number::Signed,
        _ => Number::Unsigned,
    };
    Samples { model, alpha: alpha && model != Model::Palette, number, bits: depths.1, chroma }
}

/// The plainest way to store `shown` with the bands of `source`, which keep their places.
fn plain_form(shown: Samples, source: Option<&Image>) -> Form {
    let photometric = match shown.model {
        Model::Rgb => RGB,
        Model::Palette => PALETTE,
        Model::Cmyk => INKS,
        Model::Yuv => YCBCR,
        Model::Lab => CIE_LAB,
        _ => MIN_IS_BLACK,
    };
    let count = shown.components() + source.map_or(0, |image| image.form.bands().count());
    let old_alpha = source.and_then(|image| Some(image.form.count - image.form.alpha?));
    let alpha = shown.alpha.then(|| count - old_alpha.unwrap_or(1));
    Form { shown, bits: shown.bits, photometric, alpha, count }
}

impl Raster {
    /// Stores `pictures`, which are the canvases of `source` if that is a TIFF's. With `may_index`, colours that its
    /// palette stood for become indices again.
    pub fn new(
        mut pictures: Vec<Picture>,
        source: Option<&Image>,
        may_index: bool,
        warnings: &mut Warnings,
    ) -> Result<Raster> {
        let given = pictures[0].format;
        let is_bitmap = given.descriptor().bitstream;
        if is_bitmap {
            pictures[0] = convert(&pictures[0], PixFmt::known("gray"))?;
        }
        let mut form = plain_form(samples(pictures[0].format), source);
        let mut table = source.and_then(|image| image.table.clone());
        if let Some(palette) = pictures[0].palette.clone() {
            table = Some(table.unwrap_or_default().with_palette(&palette));
            let highest = pictures[0].frame.plane(0).rows().filter_map(|row| row.iter().max()).max();
            let least = source.filter(|image| image.table.is_some()).map_or(8, |image| image.form.bits.min(8));
            let holds = |bits: &u32| *bits >= least && u32::from(*highest.unwrap_or(&0)) < 1 << bits;
            form.bits = [least, 4].into_iter().find(holds).unwrap_or(8);
            form.shown.bits = form.bits;
        } else {
            let source = source.filter(|_| may_index);
            let indexed = source.map(|image| indexed(&pictures[0], image, warnings)).transpose()?.flatten();
            table = indexed.map(|(picture, new_form, table)| {
                (pictures[0], form) = (picture, new_form);
                table
            });
        }

        let is_indexed = |image: &Image| may_index && image.table.is_some() && table.is_some();
        let mut has_same_values = source.is_some_and(is_indexed);
        if !has_same_values {
            for band in &mut pictures[1..] {
                *band = convert(band, form.band_format())?;
            }
        }
        if let Some(image) = source.filter(|image| image.form.is_like(form.shown)) {
            let old = Form { bits: image.form.bits, photometric: image.form.photometric, ..form };
            if matches!(image.part, Part::Mask(_)) || fits(&pictures, old.mapping(0)) {
                (form, has_same_values) = (old, true);
            }
        }
        if is_bitmap && form.count == 1 && (form.bits > 1 || given.name() == "monow") {
            let photometric = if given.name() == "monow" { MIN_IS_WHITE } else { MIN_IS_BLACK };
            (form, has_same_values) = (Form { bits: 1, photometric, ..form }, false);
        }
        Ok(Raster { pictures, form, table, has_same_values })
    }

    pub fn coding(&self, source: Option<&Image>, wishes: Wishes, warnings: &mut Warnings) -> Coding {
        let (Form { shown, bits, count, photometric, .. }, size) = (self.form, self.pictures[0].size);
        let old = source.map(|image| image.coding);
        let is_subsampled = shown.chroma != Size::ONE;
        let is_planar = old.is_some_and(|old| old.is_planar) && count > 1 && !is_subsampled;
        let was = old.map_or(DEFLATE, |old| old.compression);
        let wants_jpeg = wishes.quality.is_some() && matches!(was, JPEG | OLD_JPEG);
        let suits_jpeg = (bits, shown.number) == (8, Number::Unsigned)
            && !matches!(shown.model, Model::Palette | Model::Yuv)
            && (count <= 4 || is_planar);
        if wishes.quality.is_some()
            && matches!(was, JPEG | OLD_JPEG | tiff::compression::WEBP)
            && !(wants_jpeg && suits_jpeg)
        {
            let text = "--quality has no effect on this TIFF, which is stored with no loss";
            warnings.add(WarningCode::OptionIgnored, text);
        }
        let compression = wishes.compression.unwrap_or(match was {
            _ if wants_jpeg && suits_jpeg => JPEG,
            NONE | LZW | DEFLATE | OLD_DEFLATE | PACKBITS | LZMA | ZSTD => was,
            FAX_RLE | FAX_3 | FAX_4 if bits == 1 && count == 1 => was,
            _ => DEFLATE,
        });
        let kept = old.filter(|old| old.compression == compression);
        let predictor = match kept.map_or(0, |old| old.predictor) {
            _ if is_subsampled || ![LZW, DEFLATE, OLD_DEFLATE, LZMA, ZSTD].contains(&compression) => 1,
            3 if shown.number == Number::Float => 3,
            2 | 3 if matches!(bits, 8 | 16 | 32 | 64) => 2,
            0 if matches!(bits, 8 | 16) && !matches!(shown.model, Model::Palette | Model::Yuv) => 2,
            _ => 1,
        };
        let ycbcr = old.filter(|old| compression == JPEG && old.hides_ycbcr() && (photometric, count) == (RGB, 3));
        let mut coding = Coding {
            size,
            chunk: old.filter(|old| old.is_tiled).map_or(size, |old| old.chunk),
            is_tiled: old.is_some_and(|old| old.is_tiled),
            is_planar,
            samples: count,
            bits,
            sample_format: match (old, shown.number) {
                (Some(old), _) if self.has_same_values => old.sample_format,
                (_, Number::Unsigned) => 1,
                (_, Number::Signed) => 2,
                (_, Number::Float) => 3,
            },
            photometric: if ycbcr.is_some() { YCBCR } else { photometric },
            subsampling: ycbcr.map_or(shown.chroma, |old| old.subsampling),
            compression,
            predictor,
            fill_order: kept.filter(|old| old.bits == bits).map_or(1, |old| old.fill_order),
            fax_options: kept.map_or(0, |old| old.fax_options & FAX_OPTIONS),
        };
        let unit = coding.unit();
        if coding.is_tiled {
            coding.chunk = Size::new(
                coding.chunk.width.next_multiple_of(unit.width),
                coding.chunk.height.next_multiple_of(unit.height),
            );
        } else {
            let rows = match source {
                // Readers of faxes expect a page to be one strip.
                Some(image) if kept.is_some() && image.rows_per_strip >= image.coding.size.height => size.height,
                Some(image) if kept.is_some() => image.rows_per_strip,
                _ => STRIP_BYTES.div_ceil(coding.row_bytes()),
            };
            coding.chunk.height =
                rows.next_multiple_of(if compression == JPEG { JPEG_ROWS } else { unit.height }).min(size.height);
        }
        coding
    }

    /// The bytes of each strip or tile.
    pub fn encode(&self, coding: &Coding, big_endian: bool, quality: Option<u8>) -> Result<Vec<Vec<u8>>> {
        let slots = self.form.slots(self.pictures[0].format)?;
        let encode = |chunk: tiff::Chunk| {
            let mut rows = chunks::pack(coding, &chunk, &slots, &self.pictures);
            match coding.compression {
                NONE if coding.fill_order == 1 && (!big_endian || coding.bits <= 8) => return Ok(rows),
                JPEG => chunks::extend(coding, &chunk, &mut rows),
                _ => {}
            }
            tiff::encode(coding, &chunk, &mut rows, big_endian, quality.unwrap_or(100))
        };
        let chunks: Vec<_> = coding.chunks().collect();
        chunks.into_par_iter().map(encode).collect::<Result<_>>().context("the TIFF cannot be encoded")
    }
}

/// The indices for the canvas of a source whose palette was expanded, if the palette still serves.
fn indexed(canvas: &Picture, source: &Image, warnings: &mut Warnings) -> Result<Option<(Picture, Form, ColorTable)>> {
    let (Some(table), Some(used), shown) = (&source.table, source.used.get(), samples(canvas.format)) else {
        return Ok(None);
    };
    if !palette::expanded(&source.form).is_like(shown) || (shown.alpha && source.form.bits != shown.bits) {
        return Ok(None);
    }
    let form = plain_form(Samples { alpha: shown.alpha, ..source.form.shown }, Some(source));
    let no_data = source.no_data.and_then(|value| source.form.code(0, value)).map(|index| index as usize);
    let wanted: Vec<_> = no_data.into_iter().chain((0..used.len()).filter(|&index| used[index])).collect();
    let indexed = table.clone().index(canvas, &form, &wanted)?;
    if indexed.is_some() && table.has_twins(&wanted, shown.bits) {
        let text = "entries of the palette that have the same colour are merged, so some pixels get another index";
        warnings.add(WarningCode::ColorsReduced, text);
    }
    if let Some(entry) = indexed.as_ref().and_then(|(_, new)| table.replaced_in(new)) {
        warnings.note_replaced_entry(entry);
    }
    Ok(indexed.map(|(indices, table)| (indices, form, table)))
}

/// Whether `mapping` stores every value of the pictures exactly, where it stores fewer bits than a byte has.
fn fits(pictures: &[Picture], mapping: Mapping) -> bool {
    let Mapping::Stretch { .. } = mapping else { return true };
    let is_exact: [bool; 256] =
        std::array::from_fn(|value| mapping.shown(mapping.stored(value as u64)) == value as u64);
    let mut rows = pictures.iter().flat_map(|picture| picture.frame.planes()).flat_map(|plane| plane.rows());
    rows.all(|row| row.iter().all(|&value| is_exact[usize::from(value)]))
}
