//! Moves samples between libjxl's rasters and our pictures.

use anyhow::{Context, Result};

use crate::ffmpeg::Picture;
use crate::imaging::jxl::{Depth, Raster, Word};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::{Layout, Model};
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Size;

/// The format that holds channels of these depths. Integers are scaled to the whole of 8 or 16 bits.
pub fn format(model: Model, alpha: bool, depths: &[Depth]) -> PixFmt {
    let word = depths.iter().map(|depth| depth.word()).max().unwrap_or(Word::U8);
    let own = |number, bits| PixFmt::from(Samples { alpha, ..Samples::new(model, number, bits) });
    let names = match (model, word) {
        _ if depths.iter().all(|depth| *depth == Depth::HALF) => return own(Number::Float, 16),
        (Model::Grey, Word::U8) => ["gray", "ya8"],
        (Model::Grey, Word::U16) => ["gray16le", "ya16le"],
        (Model::Grey, Word::F32) if !alpha => ["grayf32le"; 2],
        (Model::Rgb, Word::U8) => ["rgb24", "rgba"],
        (Model::Rgb, Word::U16) => ["rgb48le", "rgba64le"],
        (Model::Rgb, Word::F32) => ["gbrpf32le", "gbrapf32le"],
        (_, Word::F32) => return own(Number::Float, 32),
        _ => return own(Number::Unsigned, word.bytes() as u32 * 8),
    };
    PixFmt::known(names[usize::from(alpha)])
}

/// The depth of a format's samples.
pub fn depth(layout: &Layout) -> Depth {
    match (layout.float, layout.depth()) {
        (true, 16) => Depth::HALF,
        (true, _) => Depth::SINGLE,
        (false, bits) => Depth::integer(bits),
    }
}

/// JPEG XL counts the light that an ink leaves, so that 0 is all of it.
fn is_inverted(layout: &Layout, component: usize) -> bool {
    layout.model == Model::Cmyk && component < 4
}

/// Whether a component's bytes are those of a raster of `word`.
fn is_verbatim(layout: &Layout, component: usize, word: Word) -> bool {
    depth(layout).word() == word
        && layout.components[component].bytes == word.bytes()
        && !is_inverted(layout, component)
}

/// Copies every sample of one channel. Each side has the bytes from its first sample on, and its step.
fn copy(word: Word, (to, to_step): (&mut [u8], usize), (from, from_step): (&[u8], usize)) {
    let pairs = to.chunks_mut(to_step).zip(from.chunks(from_step));
    match word {
        Word::U8 => pairs.for_each(|(to, from)| to[0] = from[0]),
        Word::U16 => pairs.for_each(|(to, from)| to[..2].copy_from_slice(&from[..2])),
        Word::F32 => pairs.for_each(|(to, from)| to[..4].copy_from_slice(&from[..4])),
    }
}

/// A picture whose components are the channels of `rasters`, in order.
pub fn picture(format: PixFmt, size: Size, rasters: &[&Raster]) -> Result<Picture> {
    let layout = Layout::of(format).context("the format has no layout")?;
    let mut canvas = Pool::new(&layout.extents(size), 1).take()?;
    let channels = rasters.iter().flat_map(|&raster| (0..raster.channels).map(move |channel| (raster, channel)));
    for (index, (component, (raster, channel))) in layout.components.iter().zip(channels).enumerate() {
        let (row_samples, bytes) = (size.width * raster.channels, raster.word.bytes());
        for (y, row) in canvas.plane_mut(component.plane).rows().enumerate() {
            if is_verbatim(&layout, index, raster.word) {
                let from = &raster.bytes[(y * row_samples + channel) * bytes..(y + 1) * row_samples * bytes];
                copy(raster.word, (&mut row[component.offset..], component.step), (from, raster.channels * bytes));
                continue;
            }
            for x in 0..size.width {
                let value = f64::from(raster.get(y * row_samples + x * raster.channels + channel));
                let value = if is_inverted(&layout, index) { 1.0 - value } else { value };
                layout.write(component, row, x, value * layout.white(component));
            }
        }
    }
    Ok(Picture { frame: Frame::new(canvas), format, size, tags: ColorTags::NONE, palette: None })
}

/// These `components` of `picture`, interleaved.
pub fn raster(picture: &Picture, components: std::ops::Range<usize>) -> Result<Raster> {
    let layout = Layout::of(picture.format).context("the format has no layout")?;
    let (Size { width, height }, word, channels) = (picture.size, depth(&layout).word(), components.len());
    let (mut raster, row_samples, bytes) =
        (Raster::new(word, channels, width * height), width * channels, word.bytes());
    for (channel, index) in components.enumerate() {
        let component = &layout.components[index];
        for (y, row) in picture.frame.plane(component.plane).rows().enumerate() {
            if is_verbatim(&layout, index, word) {
                let to = &mut raster.bytes[(y * row_samples + channel) * bytes..(y + 1) * row_samples * bytes];
                copy(word, (to, channels * bytes), (&row[component.offset..], component.step));
                continue;
            }
            for x in 0..width {
                let value = layout.read(component, row, x) / layout.white(component) as f32;
                let value = if is_inverted(&layout, index) { 1.0 - value } else { value };
                raster.set(y * row_samples + x * channels + channel, value);
            }
        }
    }
    Ok(raster)
}

/// The depth at which to store `raster`, whose format has the depth `held`, if the source had `original`.
///
/// Fewer than 8 bits stay only while they hold every value, which is not known of an animation's later frames.
pub fn stored_depth(raster: &Raster, held: Depth, original: Option<Depth>, is_animated: bool) -> Depth {
    let holds = |bits: u32| {
        let peak = ((1u32 << bits) - 1) as f32;
        raster.values().all(|value| ((value * peak).round() / peak - value).abs() <= 0.51 / 255.0)
    };
    match original {
        Some(Depth { exponent: 1.., .. }) | None => held,
        // libjxl takes no wider integers.
        Some(Depth { bits, .. }) if bits > held.bits.min(24) => held,
        Some(depth @ Depth { bits: 8.., .. }) => depth,
        Some(depth) if !is_animated && holds(depth.bits) => depth,
        Some(_) => Depth::integer(8),
    }
}
