//! Decodes the tiles of a picture side by side, and joins them with their alpha.

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::image::{Image, Mosaic};
use crate::decide::images::heif::pix_fmt;
use crate::diagnostics::{ErrorCode, Warnings, coded};
use crate::ffmpeg::{self, Decoder, Picture};
use crate::formats::heif::coding::{Coded, Coding, coded_samples};
use crate::formats::still::PictureDecoder;
use crate::pad::frame::{Canvas, Frame, Plane, Pool};
use crate::pad::samples::Samples;
use crate::pad::units::{Rect, Size};
use crate::source::Shrink;

/// A coded picture may be larger than its item by less than a block.
const BLOCK: usize = 64;

/// The pictures of a file, by stream.
pub struct Pictures {
    pub images: Vec<Image>,
    pub threads: usize,
}

impl PictureDecoder for Pictures {
    fn decode(&mut self, stream: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        let image = &self.images[stream];
        let mut planes = |mosaic: &Mosaic, is_vital: bool| {
            let (frame, damage) = assemble(mosaic, self.threads, is_vital)?;
            damage.iter().for_each(|cause| warnings.note_damage(cause));
            anyhow::Ok(frame)
        };
        let mut frame = planes(&image.colors, stream == 0)?;
        let crop = image.colors.view.crop;
        if image.alpha.is_some() || crop.size != image.colors.size {
            let alpha = image.alpha.as_ref().map(|alpha| planes(alpha, stream == 0)).transpose()?;
            frame = compose(image, &frame, alpha.as_ref())?;
        }
        Ok(Picture { frame, format: image.pix_fmt(), size: crop.size, tags: image.tags(), palette: None })
    }
}

/// The pixels that share a sample of this plane.
fn block(samples: Samples, plane: usize) -> Size {
    if matches!(plane, 1 | 2) { samples.chroma } else { Size::ONE }
}

/// All of `mosaic`, and a sign of damage if there was one. Unless it `is_vital`, not even one tile has to be whole.
fn assemble(mosaic: &Mosaic, threads: usize, is_vital: bool) -> Result<(Frame, Option<String>)> {
    let is_alone = mosaic.tiles.len() == 1;
    let place =
        |index: usize| (index % mosaic.columns * mosaic.tile.width, index / mosaic.columns * mosaic.tile.height);
    let shown = |index: &usize| place(*index).0 < mosaic.size.width && place(*index).1 < mosaic.size.height;
    let extents = Picture::extents(pix_fmt(mosaic.samples), mosaic.size);
    let canvas = Mutex::new(Pool::new(&extents, 1).take()?);
    let outcomes: Vec<_> = (0..mosaic.tiles.len())
        .into_par_iter()
        .filter(shown)
        .map_init(Worker::default, |worker, index| {
            let decoded = worker.decode(mosaic, index, if is_alone { threads } else { 1 });
            if let Ok((picture, damage)) = &decoded
                && is_alone
                && picture.size == mosaic.size
            {
                return Ok((Some(picture.frame.clone()), damage.clone()));
            }
            let tile = decoded.as_ref().ok().map(|(picture, _)| &picture.frame);
            paste(&mut canvas.lock().unwrap_or_else(PoisonError::into_inner), mosaic, place(index), tile);
            decoded.map(|(_, damage)| (None, damage))
        })
        .collect();

    let is_lost = is_vital && outcomes.iter().all(Result::is_err);
    let (mut whole, mut damage) = (None, None);
    for outcome in outcomes {
        match outcome {
            Ok((frame, fault)) => (whole, damage) = (frame, damage.or(fault)),
            Err(cause) if is_lost || ErrorCode::find(&cause).is_some() => return Err(cause),
            Err(cause) => damage = damage.or(Some(format!("a part of a picture cannot be decoded: {cause:#}"))),
        }
    }
    Ok((whole.unwrap_or_else(|| Frame::new(canvas.into_inner().unwrap_or_else(PoisonError::into_inner))), damage))
}

/// One thread's decoder, and a tile that it was opened for.
#[derive(Default)]
struct Worker(Option<(Coded, Decoder)>);

impl Worker {
    fn decode(&mut self, mosaic: &Mosaic, index: usize, threads: usize) -> Result<(Picture, Option<String>)> {
        let tile = &mosaic.tiles[index];
        let (first, mut decoder) = match self.0.take() {
            Some(open) if open.0.coding == tile.coding && open.0.config == tile.config => open,
            _ => (tile.clone(), tile.decoder(threads)?),
        };
        let frame = tile.decode(&mut decoder)?;
        let faults = decoder.faults();
        if faults.out_of_memory {
            return Err(ffmpeg::out_of_memory());
        }
        self.0 = Some((first, decoder));
        let damage = faults.lines.into_iter().next().or(frame.is_damaged().then(|| "a picture has errors".into()));
        let (size, stated) = (frame.size(), mosaic.tile);
        ensure!(coded_samples(frame.format()?) == mosaic.samples, "its parts differ in their pixel formats");
        let is_as_stated =
            stated.fits_in(size) && size.width - stated.width < BLOCK && size.height - stated.height < BLOCK;
        if !is_as_stated && tile.coding == Coding::Av1 && mosaic.tiles.len() == 1 && damage.is_none() {
            return Err(coded!(
                Unsupported,
                "AVIF that is coded at {size} and scaled to {stated} cannot be read; save it at one size"
            ));
        }
        ensure!(is_as_stated, "it is coded at {size}, where {stated} is stated");
        Ok((frame.into_picture(mosaic.tags)?, damage))
    }
}

/// Copies what shows of a tile to `(x, y)`. One that is missing is black.
fn paste(canvas: &mut Canvas, mosaic: &Mosaic, (x, y): (usize, usize), tile: Option<&Frame>) {
    let (samples, bytes) = (mosaic.samples, mosaic.samples.bytes());
    for index in 0..samples.components() {
        let block = block(samples, index);
        let size = mosaic.tile.in_blocks(block);
        let black = (u16::from(index > 0) << (samples.bits - 1)).to_le_bytes();
        for (line, row) in canvas.plane_mut(index).rows().skip(y / block.height).take(size.height).enumerate() {
            let row = &mut row[x / block.width * bytes..];
            let length = row.len().min(size.width * bytes);
            match tile {
                Some(tile) => row[..length].copy_from_slice(&tile.plane(index).row(line)[..length]),
                None => row[..length].chunks_mut(bytes).for_each(|sample| sample.copy_from_slice(&black[..bytes])),
            }
        }
    }
}

/// The cropped colours, and the alpha as a last plane of their size and depth.
fn compose(image: &Image, colors: &Frame, alpha: Option<&Frame>) -> Result<Frame> {
    let (crop, coded, samples) = (image.colors.view.crop, image.colors.samples, image.samples());
    let alpha =
        image.alpha.as_ref().zip(alpha).map(|(mosaic, frame)| (mosaic, frame.plane(0), levels(mosaic, samples)));
    let bytes = samples.bytes();
    Frame::build(&Picture::extents(image.pix_fmt(), crop.size), 1, |index, y, row| {
        if let Some((mosaic, plane, levels)) = alpha.as_ref().filter(|_| index == coded.components()) {
            return alpha_row(mosaic, *plane, levels, crop.size, y, row);
        }
        let (from, to) = (block(coded, index), block(samples, index));
        let source = colors.plane(index).row((crop.y + y * to.height) / from.height);
        if from == to {
            return row.copy_from_slice(&source[crop.x / from.width * bytes..][..row.len()]);
        }
        for (x, sample) in row.chunks_exact_mut(bytes).enumerate() {
            sample.copy_from_slice(&source[(crop.x + x) / from.width * bytes..][..bytes]);
        }
    })
}

/// Each code of `alpha` at the full range and the depth of `samples`. HEVC's alpha is full, whatever it states.
fn levels(alpha: &Mosaic, samples: Samples) -> Vec<u16> {
    let bits = alpha.samples.bits;
    let is_limited = alpha.tiles[0].coding == Coding::Av1 && alpha.tags.full_range == Some(false);
    let (least, span) = if is_limited { (16 << (bits - 8), 219 << (bits - 8)) } else { (0, (1u32 << bits) - 1) };
    let peak = (1u32 << samples.bits) - 1;
    (0..1u32 << bits).map(|code| ((code.saturating_sub(least).min(span) * peak + span / 2) / span) as u16).collect()
}

/// Row `y` of the alpha, stretched to `size`.
fn alpha_row(alpha: &Mosaic, plane: Plane<'_>, levels: &[u16], size: Size, y: usize, row: &mut [u8]) {
    let Rect { x: left, y: top, size: own } = alpha.view.crop;
    let (source, bytes) = (plane.row(top + y * own.height / size.height), row.len() / size.width);
    for (x, sample) in row.chunks_exact_mut(bytes).enumerate() {
        let x = left + if own.width == size.width { x } else { x * own.width / size.width };
        let code = match alpha.samples.bytes() {
            1 => source[x].into(),
            _ => u16::from_le_bytes([source[2 * x], source[2 * x + 1]]),
        };
        sample.copy_from_slice(&levels[usize::from(code).min(levels.len() - 1)].to_le_bytes()[..bytes]);
    }
}
