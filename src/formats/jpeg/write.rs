//! Encodes JPEG from planes as they are, with quantisation tables that follow the source's.

use anyhow::{Context, Result};

use crate::decide::images::Tuning;
use crate::decide::images::jpeg::{GROWTH, QSCALE, SHARES};
use crate::ffmpeg::Picture;
use crate::imaging::jpeg::{Color, Header, Settings, write_planes, write_rows};
use crate::metadata::jpeg::{APP0, MPEG_INTRA};
use crate::metadata::{Metadata, Steps, finer};
use crate::pad::frame::Frame;
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;

/// ITU-T T.81, annex K: luma and chroma at quality 50.
#[rustfmt::skip]
const STANDARD: [Steps; 2] = [
    [
        16, 11, 10, 16, 24, 40, 51, 61,     12, 12, 14, 19, 26, 58, 60, 55,
        14, 13, 16, 24, 40, 57, 69, 56,     14, 17, 22, 29, 51, 87, 80, 62,
        18, 22, 37, 56, 68, 109, 103, 77,   24, 35, 55, 64, 81, 104, 113, 92,
        49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
    ],
    [
        17, 18, 24, 47, 99, 99, 99, 99,     18, 21, 26, 66, 99, 99, 99, 99,
        24, 26, 56, 99, 99, 99, 99, 99,     47, 66, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,     99, 99, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,     99, 99, 99, 99, 99, 99, 99, 99,
    ],
];

/// The quality of a picture that has none to follow, on libjpeg's scale.
const QUALITY: u8 = 92;
/// With this step a border is within two levels of its colour.
const COARSEST_DC: u16 = 32;
const THUMBNAIL_QUALITY: u8 = 80;
const THUMBNAIL_SIDE: usize = 160;

/// How finely a picture is coded.
#[derive(Clone, Copy)]
pub enum Quality {
    /// As finely as the source, and no worse than [`QUALITY`].
    High,
    /// With these shares of the source's steps for luma and chroma, but no finer than [`Quality::High`]. Steps that
    /// are finer than the source's may take so many times its bytes.
    Follow([f64; 2], Option<f64>),
    /// On libjpeg's scale of 1 to 100.
    Percent(u8),
    /// On FFmpeg's scale of 1 to 31.
    Scale(f64),
}

impl Quality {
    pub fn of(tuning: &Tuning) -> Quality {
        let option = |name: &str| tuning.options.iter().find(|(key, _)| key == name)?.1.parse().ok();
        match (tuning.quality, option(QSCALE), SHARES.map(option)) {
            (Some(quality), ..) => Quality::Percent(quality as u8),
            (_, Some(scale), _) => Quality::Scale(scale),
            (_, _, [Some(luma), Some(chroma)]) => Quality::Follow([luma, chroma], option(GROWTH)),
            _ => Quality::High,
        }
    }

    /// The quality to try next, if this one has taken `growth` times the source's bytes and that is too many.
    pub fn coarser(self, growth: f64) -> Option<Quality> {
        let Quality::Follow(shares, Some(most)) = self else { return None };
        // Bytes go by about the root of the steps, and steps are whole numbers.
        let coarser = shares.map(|share| (share * 1.05 * (growth / most).powi(2)).min(1.0));
        (growth > most && shares != [1.0; 2]).then_some(Quality::Follow(coarser, Some(most)))
    }

    /// The steps for luma and chroma of a picture that came with `source`.
    pub fn steps(self, source: &Metadata) -> [Steps; 2] {
        match (self, source.jpeg_steps()) {
            (Quality::Percent(quality), _) => at_quality(quality),
            (Quality::Scale(scale), _) => {
                let mut steps = MPEG_INTRA.map(|step| (f64::from(step) * scale / 8.0).clamp(1.0, 255.0) as u16);
                steps[0] = MPEG_INTRA[0];
                [steps; 2]
            }
            (Quality::High, Some(old)) => [0, 1].map(|index| finer(&at_quality(QUALITY)[index], &old[index])),
            (Quality::Follow(shares, _), Some(old)) => {
                let finest = Quality::High.steps(source);
                let step = |table: usize, at: usize| (f64::from(old[table][at]) * shares[table]).round() as u16;
                let coarsest = |at: usize| if at == 0 { COARSEST_DC } else { 255 };
                [0, 1].map(|table| std::array::from_fn(|at| step(table, at).max(finest[table][at]).min(coarsest(at))))
            }
            (Quality::High | Quality::Follow(..), None) => at_quality(QUALITY),
        }
    }
}

/// A small JPEG of `picture`, if that is as a JPEG stores it.
pub fn thumbnail(picture: &Picture) -> Result<Option<Vec<u8>>> {
    if Layout::of(picture.format).is_none_or(|layout| color_of(&layout, None).is_none()) {
        return Ok(None);
    }
    let Size { width, height } = picture.size;
    let shrink = |side: usize| (side * THUMBNAIL_SIDE / width.max(height)).clamp(1, side);
    let size = Size::new(shrink(width), shrink(height));
    let extents = Picture::extents(picture.format, size);
    // A few samples from each cell are enough at this size, and the cost does not grow with the picture.
    let samples = |cell: usize, cells: usize, length: usize| {
        [1, 3, 5, 7].map(|eighth| (cell * 8 + eighth) * length / (cells * 8))
    };
    let frame = Frame::build(&extents, 1, |index, y, row| {
        let plane = picture.frame.plane(index);
        let lines = samples(y, extents[index].rows, plane.extent.rows).map(|y| plane.row(y));
        for (x, sample) in row.iter_mut().enumerate() {
            let columns = samples(x, extents[index].row_bytes, plane.extent.row_bytes);
            let sum: u32 = lines.iter().flat_map(|line| columns.map(|x| u32::from(line[x]))).sum();
            *sample = ((sum + 8) / 16) as u8;
        }
    })?;
    let mut file = encode(&Picture { frame, size, ..picture.clone() }, at_quality(THUMBNAIL_QUALITY), None)?;
    // EXIF allows no JFIF segment in a thumbnail.
    if file[3] == APP0 {
        file.drain(2..4 + usize::from(u16::from_be_bytes([file[4], file[5]])));
    }
    Ok(Some(file))
}

/// libjpeg's tables for a quality.
fn at_quality(quality: u8) -> [Steps; 2] {
    let percent = if quality < 50 { 5000 / u32::from(quality.max(1)) } else { 200 - 2 * u32::from(quality) };
    STANDARD.map(|steps| steps.map(|step| ((u32::from(step) * percent + 50) / 100).clamp(1, 255) as u16))
}

/// What planes of bytes are stored as. `source` is what they were read from.
fn color_of(layout: &Layout, source: Option<Color>) -> Option<Color> {
    let is_planar = layout.components.iter().all(|c| (c.step, c.depth) == (1, 8)) && !layout.alpha && !layout.signed;
    match layout.model {
        _ if !is_planar => None,
        Model::Grey => Some(Color::Grey),
        Model::Yuv => Some(Color::YCbCr),
        Model::Rgb => Some(Color::Rgb),
        Model::Cmyk if source == Some(Color::Ycck) => source,
        Model::Cmyk => Some(Color::Cmyk),
        _ => None,
    }
}

/// `picture` as a JPEG file with no metadata, in the mode of the one that it is `like`. YUV is full-range BT.601.
pub fn encode(picture: &Picture, mut steps: [Steps; 2], like: Option<&Header>) -> Result<Vec<u8>> {
    let stored = |layout: Layout| Some((color_of(&layout, like.map(|header| header.color))?, layout));
    let (color, layout) = Layout::of(picture.format)
        .and_then(stored)
        .with_context(|| format!("JPEG cannot store {}; choose another --pix-fmt", picture.format))?;
    if matches!(color, Color::Rgb | Color::Cmyk | Color::Ycck) {
        steps[0] = finer(&steps[0], &steps[1]);
    }
    let is_progressive = like.is_some_and(|header| header.is_progressive);
    let settings = Settings { size: picture.size, color, chroma: layout.grid(), steps, is_progressive };
    let mask = if layout.model == Model::Cmyk { 0xff } else { 0 };
    let interleave = |y: usize, row: &mut [u8]| {
        for (index, c) in layout.components.iter().enumerate() {
            let pixels = row.chunks_exact_mut(layout.components.len()).zip(picture.frame.plane(c.plane).row(y));
            pixels.for_each(|(pixel, sample)| pixel[index] = sample ^ mask);
        }
    };
    match color {
        Color::Grey | Color::YCbCr => write_planes(&settings, &picture.frame),
        _ => write_rows(&settings, interleave),
    }
    .context("cannot encode JPEG")
}
