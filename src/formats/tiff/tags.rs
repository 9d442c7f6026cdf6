//! Writes the tags that say how pixels are stored and what their values mean.

use super::colors::{COSITED, FULL_RANGE, LIMITED_RANGE};
use super::encode::Raster;
use super::entries::Entries;
use super::structure::Image;
use crate::diagnostics::{WarningCode, Warnings};
use crate::imaging::tiff::Coding;
use crate::imaging::tiff::compression::FAX_3;
use crate::imaging::tiff::photometric::YCBCR;
use crate::metadata::ifd::{COMPRESSION, HEIGHT, Value, WIDTH};
use crate::metadata::tiff::{
    BITS, COLOR_MAP, EXTRA_SAMPLES, FAX_OPTIONS, FILL_ORDER, NO_DATA, PHOTOMETRIC, PLANAR_CONFIGURATION, PREDICTOR,
    ROWS_PER_STRIP, SAMPLE_FORMAT, SAMPLES, TILE_HEIGHT, TILE_WIDTH, YCBCR_RANGE, YCBCR_SITING, YCBCR_SUBSAMPLING,
    YCBCR_WEIGHTS,
};
use crate::pad::layout::{Layout, Model};

/// The tags that are about stored values: their extremes, curves, colour map, inks, dot range and YCbCr.
const OF_VALUES: [u16; 16] =
    [280, 281, 290, 291, 320, 321, 332, 333, 334, 336, 340, 341, 342, YCBCR_WEIGHTS, YCBCR_SITING, YCBCR_RANGE];
/// Those of them that have an entry for each sample.
const OF_EACH_SAMPLE: [u16; 4] = [280, 281, 340, 341];

/// Makes `entries` state how `raster` is stored, but for where its chunks are.
pub fn state(entries: &mut Entries, raster: &Raster, coding: &Coding, source: Option<&Image>, warnings: &mut Warnings) {
    let (form, canvas) = (&raster.form, &raster.pictures[0]);
    let is_same_ycbcr = |image: &Image| {
        image.form.shown.model == Model::Yuv
            && (image.tags.matrix, image.tags.full_range) == (canvas.tags.matrix, canvas.tags.full_range)
    };
    if !raster.has_same_values && source.is_some() {
        entries.remove(&OF_VALUES);
        if entries.get(NO_DATA).is_some() {
            let text = "the nodata value is dropped, as the pixels are no longer stored as the same numbers";
            warnings.add(WarningCode::MetadataLost, text);
            entries.remove(&[NO_DATA]);
        }
    } else if source.is_some_and(|image| image.form.count != form.count) {
        entries.remove(&OF_EACH_SAMPLE);
    }
    if source
        .is_some_and(|image| image.coding.photometric == YCBCR && !(raster.has_same_values && is_same_ycbcr(image)))
    {
        entries.remove(&[YCBCR_WEIGHTS, YCBCR_SITING, YCBCR_RANGE]);
    }
    if coding.hides_ycbcr() {
        entries.set(YCBCR_RANGE, Value::rationals(&FULL_RANGE));
    } else if let Some(layout) = Layout::of(canvas.format).filter(|layout| layout.model == Model::Yuv)
        && !(raster.has_same_values && source.is_some_and(is_same_ycbcr))
    {
        let space = canvas.tags.resolve(&layout, canvas.size);
        entries.set(YCBCR_WEIGHTS, Value::rationals(&space.yuv_matrices().0[0]));
        entries.set(YCBCR_RANGE, Value::rationals(if space.full_range { &FULL_RANGE } else { &LIMITED_RANGE }));
        entries.set(YCBCR_SITING, Value::short(if canvas.tags.chroma_location == COSITED { 2 } else { 1 }));
    }

    let (long, each) = (|number: usize| Value::longs(&[number]), |code: u16| Value::shorts(vec![code; form.count]));
    let alpha = if canvas.tags.premultiplied { 1 } else { 2 };
    let extras = (form.colors()..form.count).map(|sample| if form.alpha == Some(sample) { alpha } else { 0 });
    let subsampling = [coding.subsampling.width as u16, coding.subsampling.height as u16];
    let tags = [
        (WIDTH, true, long(coding.size.width)),
        (HEIGHT, true, long(coding.size.height)),
        (BITS, true, each(coding.bits as u16)),
        (COMPRESSION, true, Value::short(coding.compression)),
        (PHOTOMETRIC, true, Value::short(coding.photometric)),
        (FILL_ORDER, coding.fill_order != 1, Value::short(coding.fill_order)),
        (SAMPLES, true, Value::short(form.count as u16)),
        (ROWS_PER_STRIP, !coding.is_tiled, long(coding.chunk.height)),
        (PLANAR_CONFIGURATION, true, Value::short(if coding.is_planar { 2 } else { 1 })),
        (FAX_OPTIONS, coding.compression == FAX_3, long(coding.fax_options as usize)),
        (PREDICTOR, coding.predictor != 1, Value::short(coding.predictor)),
        (TILE_WIDTH, coding.is_tiled, long(coding.chunk.width)),
        (TILE_HEIGHT, coding.is_tiled, long(coding.chunk.height)),
        (EXTRA_SAMPLES, form.count > form.colors(), Value::shorts(extras)),
        (SAMPLE_FORMAT, coding.sample_format != 1, each(coding.sample_format)),
        (YCBCR_SUBSAMPLING, coding.photometric == YCBCR, Value::shorts(subsampling)),
    ];
    tags.into_iter().filter(|(_, applies, _)| *applies).for_each(|(tag, _, value)| entries.set(tag, value));
    if let Some(table) = &raster.table {
        entries.set(COLOR_MAP, table.value(form.bits));
    }
}
