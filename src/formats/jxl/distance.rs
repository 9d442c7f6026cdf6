//! Finds the distance at which a picture looks unchanged.
//!
//! A distance bounds what the eye sees in one encoding, and not how far the values move: saturated colours move ten times
//! as far as a portrait's. So a sample of the picture is encoded and compared.

use anyhow::Result;

use crate::imaging::jxl::{self, Encoder, FrameHeader, Frames, Header, Pixels, Raster, Settings, Word};
use crate::pad::units::{Rect, Size};

/// From the largest down. The first is half of what libjxl calls visually lossless, as errors add up over generations.
const DISTANCES: [f32; 5] = [0.5, 0.3, 0.2, 0.1, 0.05];
/// In decibels.
const LEAST_PSNR: f64 = 42.0;
/// The sample has this many strips across and down, of this many pixels.
const STRIPS: usize = 4;
const STRIP: usize = 128;
const BLOCK: usize = 8;

/// The largest distance that keeps `picture` of the canvas `color` near enough, or 0 if only a lossless file does.
pub fn find(header: &Header, color: &Raster, picture: Rect, settings: Settings) -> Result<f32> {
    let (across, down) = (picture.x..picture.x + picture.size.width, picture.y..picture.y + picture.size.height);
    let (columns, rows) = (strips(&across, header.size.width), strips(&down, header.size.height));
    let places = || rows.iter().flat_map(|&y| columns.iter().map(move |&x| (x, y)));
    let pixel_bytes = color.channels * color.word.bytes();
    let pixel = |(x, y)| &color.bytes[(y * header.size.width + x) * pixel_bytes..][..pixel_bytes];
    let sample = || Raster { bytes: places().flat_map(pixel).copied().collect(), ..*color };
    let size = Size::new(columns.len(), rows.len());
    let header = Header { size, is_xyb: true, extras: Vec::new(), animation: None, ..header.clone() };
    for distance in DISTANCES {
        let mut encoder = Encoder::new(&header, Settings { distance, ..settings }, false)?;
        let frame = FrameHeader { is_last: true, ..FrameHeader::default() };
        encoder.add_frame(&frame, Pixels { color: sample(), extras: Vec::new() })?;
        let file = encoder.finish().into();
        let mut frames = Frames::open(&file, &jxl::header(&file)?, false, settings.threads)?;
        let (before, after) = (sample(), frames.next_frame(Word::F32, &[])?.0.color);
        let inside = places().map(|(x, y)| across.contains(&x) && down.contains(&y));
        let inside = inside.flat_map(|is_inside| std::iter::repeat_n(is_inside, color.channels));
        let pairs = before.values().zip(after.values()).zip(inside).filter(|(_, is_inside)| *is_inside);
        let squares = pairs.map(|((old, new), _)| f64::from(old.clamp(0.0, 1.0) - new.clamp(0.0, 1.0)).powi(2));
        let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
        if sum <= count * 10f64.powf(-LEAST_PSNR / 10.0) {
            return Ok(distance);
        }
    }
    Ok(0.0)
}

/// The columns or rows to sample: whole blocks from all over `picture`, with a little of the border at each end.
fn strips(picture: &std::ops::Range<usize>, side: usize) -> Vec<usize> {
    let (start, end) = (picture.start.saturating_sub(1) / BLOCK * BLOCK, (picture.end + BLOCK).min(side));
    let Some(room) = (end - start).checked_sub(STRIP).filter(|room| *room > (STRIPS - 1) * STRIP) else {
        return (start..end).collect();
    };
    let first = |strip: usize| start + room * strip / (STRIPS - 1) / BLOCK * BLOCK;
    (0..STRIPS).flat_map(|strip| first(strip)..first(strip) + STRIP).collect()
}
