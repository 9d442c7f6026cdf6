//! Decodes a directory into its pictures.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::chunks;
use super::form::unsupported;
use super::samples::Slot;
use super::structure::{Contents, Image};
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::formats::still::PictureDecoder;
use crate::imaging::tiff::compression::JPEG;
use crate::imaging::tiff::{Chunk, Decoder, Fault};
use crate::pad::avutil::PixFmt;
use crate::pad::frame::{Canvas, Frame, Pool};
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;
use crate::pixels::Traits;
use crate::source::Shrink;

pub struct TiffDecoder {
    file: Vec<u8>,
    contents: Arc<Contents>,
    /// The pictures of the last directory that have not been asked for yet, by their streams.
    ready: BTreeMap<usize, Picture>,
}

impl TiffDecoder {
    pub fn new(file: Vec<u8>, contents: Arc<Contents>) -> TiffDecoder {
        TiffDecoder { file, contents, ready: BTreeMap::new() }
    }
}

impl PictureDecoder for TiffDecoder {
    fn decode(&mut self, stream: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        if !self.ready.contains_key(&stream) {
            let image = &self.contents.images[self.contents.image_of(stream)];
            self.ready.clear();
            self.ready.extend((image.stream..).zip(pictures(&self.file, image, warnings)?));
        }
        self.ready.remove(&stream).context("the file has no such picture")
    }
}

/// The colours, and then each band.
fn pictures(file: &[u8], image: &Image, warnings: &mut Warnings) -> Result<Vec<Picture>> {
    let (form, size) = (&image.form, image.coding.size);
    let is_bitmap = Layout::of(image.format).is_none();
    let is_expanded = image.table.is_some() && Traits::of(image.format).model == Model::Rgb;
    let first = if is_bitmap || is_expanded { form.format(false, false) } else { image.format };
    let formats: Vec<_> = [first].into_iter().chain(form.bands().map(|_| form.band_format())).collect();
    let canvases = formats.iter().map(|&format| Pool::new(&Picture::extents(format, size), 1).take());
    let mut canvases = canvases.collect::<Result<Vec<_>>>()?;
    fill(file, image, &form.slots(first)?, &formats, &mut canvases, warnings)?;

    let picture =
        |(canvas, format)| Picture { frame: Frame::new(canvas), format, size, tags: image.tags, palette: None };
    let mut pictures: Vec<_> = canvases.into_iter().zip(formats).map(picture).collect();
    match &image.table {
        Some(table) if image.format.descriptor().palette => pictures[0].palette = Some(table.palette()),
        Some(table) => {
            let used = table.census(&pictures[0])?;
            image.used.get_or_init(|| used);
            if is_expanded {
                pictures[0] = table.expand(&pictures[0], form)?;
            }
        }
        None if is_bitmap => pictures[0] = bitmap(&pictures[0], image.format)?,
        None => {}
    }
    Ok(pictures)
}

fn fill(
    file: &[u8],
    image: &Image,
    slots: &[Slot],
    formats: &[PixFmt],
    canvases: &mut [Canvas],
    warnings: &mut Warnings,
) -> Result<()> {
    let (mut decoder, coding) = (Decoder::open(file, image.at)?, &image.coding);
    let (mut packed, mut damage, mut has_pixels) = (Vec::new(), None, false);
    for chunk in coding.chunks() {
        packed.clear();
        packed.resize(chunk.bytes, 0);
        let result = decoder.decode(&chunk, &mut packed);
        chunks::unpack(coding, &chunk, slots, &packed, canvases);
        match result {
            Ok(()) => has_pixels = true,
            // libtiff makes a list of offsets that is too short up with zeros.
            Err(Fault::Absent) if chunk.index < image.chunks => {
                has_pixels = true;
                mark_empty(image, &chunk, slots, formats, canvases);
            }
            Err(Fault::Absent) => _ = damage.get_or_insert("some strips or tiles are missing".to_owned()),
            Err(Fault::Damaged(cause)) => {
                has_pixels |= packed.iter().any(|&byte| byte != 0);
                damage.get_or_insert(cause);
            }
        }
    }
    match damage {
        Some(_) if !has_pixels && coding.compression == JPEG && coding.bits == 12 => {
            return Err(unsupported("JPEG compression of 12 bits"));
        }
        Some(cause) if !has_pixels && image.stream == 0 => bail!(cause),
        Some(cause) => warnings.note_damage(&cause),
        None => {}
    }
    Ok(())
}

/// Fills a chunk that the file leaves out with the nodata value, as GDAL does.
fn mark_empty(image: &Image, chunk: &Chunk, slots: &[Slot], formats: &[PixFmt], canvases: &mut [Canvas]) {
    let Some(value) = image.no_data.filter(|_| image.coding.unit() == Size::ONE) else { return };
    for (sample, slot) in slots.iter().enumerate().skip(chunk.sample).take(image.coding.chunk_samples()) {
        let (Some(code), Some(layout)) = (image.form.code(sample, value), Layout::of(formats[slot.picture])) else {
            continue;
        };
        for row in canvases[slot.picture].plane_mut(slot.component.plane).rows().skip(chunk.y).take(chunk.size.height) {
            (chunk.x..chunk.x + chunk.size.width).for_each(|x| layout.write(&slot.component, row, x, code));
        }
    }
}

/// Black and white bytes as the bits of `format`.
fn bitmap(grey: &Picture, format: PixFmt) -> Result<Picture> {
    let frame = Frame::build(&Picture::extents(format, grey.size), 1, |_, y, row| {
        for (byte, pixels) in row.iter_mut().zip(grey.frame.plane(0).row(y).chunks(8)) {
            *byte = pixels.iter().enumerate().fold(0, |byte, (bit, pixel)| byte | pixel & 0x80 >> bit);
        }
    })?;
    Ok(Picture { frame, format, ..grey.clone() })
}
