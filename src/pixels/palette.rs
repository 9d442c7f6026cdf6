//! Fits pictures into 256 colours: exactly where that is possible, and otherwise with the least harm.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use color_quant::NeuQuant;
use rustc_hash::FxHashMap;

use crate::ffmpeg::{Palette, Picture};
use crate::pad::avutil::PixFmt;
use crate::pad::frame::Frame;

/// Colours are 0xAARRGGBB. This one stands for every fully transparent colour.
pub const CLEAR: u32 = 0;
pub const OPAQUE: u32 = 0xff00_0000;
pub const ENTRIES: usize = 256;
/// Up to this many colours, merging the closest ones does less harm than choosing new ones.
const MERGEABLE: usize = ENTRIES + 64;
/// How many pixels the quantiser learns from.
const SAMPLES: usize = 1 << 15;

/// What it took to fit the colours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Exact,
    Merged,
    Quantized,
}

/// Pixels as indices into at most 256 colours.
pub struct Indexed {
    pub colors: Vec<u32>,
    pub indices: Vec<u8>,
    pub fit: Reduction,
}

/// A `bgra` picture as `pal8`, or `None` if it has over 256 colours.
///
/// The entries of `preferred` keep their indices. New colours take its spare entries, then those that no pixel uses.
pub fn index_colors(picture: &Picture, preferred: Option<&Palette>) -> Result<Option<Picture>> {
    let pixels = pixels(picture)?;
    let Some(census) = census(pixels.iter().copied(), ENTRIES) else { return Ok(None) };
    let mut palette = preferred.copied().unwrap_or([OPAQUE; ENTRIES]);
    let first = |color: u32| preferred?.iter().position(|&entry| entry == color);
    let mut index: FxHashMap<u32, u8> =
        census.iter().filter_map(|&(color, _)| Some((color, first(color)? as u8))).collect();
    let (spare, distinct): (Vec<_>, Vec<_>) = (0..ENTRIES).partition(|&slot| first(palette[slot]) != Some(slot));
    let unused: Vec<_> = distinct.into_iter().rev().filter(|&slot| !index.contains_key(&palette[slot])).collect();
    let new = census.iter().map(|&(color, _)| color).filter(|&color| first(color).is_none());
    for (color, slot) in new.zip(spare.into_iter().chain(unused)) {
        palette[slot] = color;
        index.insert(color, slot as u8);
    }
    with_palette(picture, &look_up(&pixels, |color| index[&color]), palette).map(Some)
}

/// A `bgra` picture as `pal8`, whatever it costs. The border's colour and full transparency stay exact.
pub fn quantize(picture: &Picture) -> Result<Picture> {
    if let Some(exact) = index_colors(picture, None)? {
        return Ok(exact);
    }
    let mut pixels = pixels(picture)?;
    pixels.iter_mut().filter(|color| **color & OPAQUE == 0).for_each(|color| *color = CLEAR);
    let mut keep = corners(&pixels, picture.size.width).to_vec();
    keep.extend(pixels.contains(&CLEAR).then_some(CLEAR));
    let Indexed { colors, indices, .. } = reduce(&pixels, &keep);
    with_palette(picture, &indices, std::array::from_fn(|index| colors.get(index).copied().unwrap_or(OPAQUE)))
}

/// The colours of a `bgra` picture, row by row.
pub fn pixels(picture: &Picture) -> Result<Vec<u32>> {
    ensure!(picture.format == PixFmt::known("bgra"), "cannot make a palette from {}", picture.format);
    let mut pixels = Vec::with_capacity(picture.size.width * picture.size.height);
    for row in picture.frame.plane(0).rows() {
        pixels.extend(row.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    }
    Ok(pixels)
}

/// A border on any side covers two of these pixels.
pub fn corners(pixels: &[u32], width: usize) -> [u32; 4] {
    [0, width - 1, pixels.len() - width, pixels.len() - 1].map(|index| pixels[index])
}

/// Each colour with its number of pixels, the commonest first, or `None` if there are more than `limit`.
pub fn census(pixels: impl IntoIterator<Item = u32>, limit: usize) -> Option<Vec<(u32, usize)>> {
    let mut counts = FxHashMap::default();
    for color in pixels {
        *counts.entry(color).or_insert(0) += 1;
        if counts.len() > limit {
            return None;
        }
    }
    let mut census: Vec<_> = counts.into_iter().collect();
    census.sort_unstable_by_key(|&(color, count)| (Reverse(count), color));
    Some(census)
}

/// Indexes `pixels`. The few colours in `keep` are in the result unchanged, whether or not a pixel has them.
pub fn reduce(pixels: &[u32], keep: &[u32]) -> Indexed {
    match census(pixels.iter().chain(keep).copied(), MERGEABLE) {
        Some(census) => merge(pixels, census.into_iter().map(|(color, _)| color).collect(), keep),
        None => learn(pixels, keep),
    }
}

/// Merges the closest pair of `colors` until they fit. The rarer of the two, which is the later, gives way.
fn merge(pixels: &[u32], mut colors: Vec<u32>, keep: &[u32]) -> Indexed {
    colors.sort_by_key(|color| !keep.contains(color));
    let kept = colors.iter().filter(|color| keep.contains(color)).count();
    let all = colors.clone();
    while colors.len() > ENTRIES {
        let gap = |later: usize| colors[..later].iter().map(|&color| distance(color, colors[later])).min();
        let closest = (kept.max(1)..colors.len()).min_by_key(|&later| gap(later));
        colors.remove(closest.expect("only a few colours are kept"));
    }
    let nearest = |color: u32| (0..colors.len()).min_by_key(|&index| distance(colors[index], color)).unwrap_or(0);
    let index: FxHashMap<u32, u8> = all.iter().map(|&color| (color, nearest(color) as u8)).collect();
    let fit = if colors.len() == all.len() { Reduction::Exact } else { Reduction::Merged };
    Indexed { indices: look_up(pixels, |color| index[&color]), colors, fit }
}

fn learn(pixels: &[u32], keep: &[u32]) -> Indexed {
    let mut kept = keep.to_vec();
    kept.sort_unstable();
    kept.dedup();
    let free: Vec<u32> = pixels.iter().copied().filter(|color| !kept.contains(color)).collect();
    // Steps of the golden ratio spread evenly without falling into columns. A small picture is gone over many times.
    let place = |step: usize| (u64::from((step as u32).wrapping_mul(0x9e37_79b9)) * free.len() as u64) >> 32;
    let samples: Vec<u8> = (0..SAMPLES).flat_map(|step| free[place(step) as usize].to_le_bytes()).collect();
    let network = NeuQuant::new(1, ENTRIES - kept.len(), &samples);
    // The network starts with some translucent entries, which an opaque picture must not get.
    let alpha = if free.iter().all(|color| color & OPAQUE == OPAQUE) { OPAQUE } else { 0 };
    let learnt = network.color_map_rgba();
    let learnt = learnt.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes) | alpha);
    let indices = look_up(pixels, |color| {
        let exact = kept.iter().position(|&entry| entry == color);
        exact.unwrap_or_else(|| kept.len() + network.index_of(&color.to_le_bytes())) as u8
    });
    Indexed { colors: kept.iter().copied().chain(learnt).collect(), indices, fit: Reduction::Quantized }
}

fn distance(a: u32, b: u32) -> u32 {
    a.to_le_bytes().into_iter().zip(b.to_le_bytes()).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// `index` of each pixel, through a cache of recent colours.
fn look_up(pixels: &[u32], index: impl Fn(u32) -> u8) -> Vec<u8> {
    let Some(&first) = pixels.first() else { return Vec::new() };
    let mut cache = vec![(first, index(first)); 1 << 14];
    let cached = |&color: &u32| {
        let entry = &mut cache[(color.wrapping_mul(0x9e37_79b9) >> 18) as usize];
        if entry.0 != color {
            *entry = (color, index(color));
        }
        entry.1
    };
    pixels.iter().map(cached).collect()
}

fn with_palette(picture: &Picture, indices: &[u8], palette: Palette) -> Result<Picture> {
    let (format, size) = (PixFmt::known("pal8"), picture.size);
    let frame = Frame::build(&Picture::extents(format, size), 1, |_, y, row| {
        row.copy_from_slice(&indices[y * size.width..][..size.width])
    })?;
    Ok(Picture { frame, format, size, tags: picture.tags, palette: Some(Arc::new(palette)) })
}
