//! Colour maps. One that `pal8` cannot hold, as it is too long or its pixels have alpha, is padded as RGB.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::form::Form;
use super::samples::{Mapping, Slot};
use crate::ffmpeg::{Palette, Picture};
use crate::metadata::ifd::{Listing, Value};
use crate::metadata::tiff::COLOR_MAP;
use crate::pad::avutil::PixFmt;
use crate::pad::frame::Frame;
use crate::pad::layout::{Layout, Model};
use crate::pad::samples::{Number, Samples};

type Color = [u16; 3];

/// The entries of a colour map, as the file has them.
#[derive(Clone, Default)]
pub struct ColorTable {
    entries: Vec<Color>,
    /// Whether they are of 8 bits, as some old programs write them.
    is_narrow: bool,
}

/// A way to each component of `format`.
fn slots(format: PixFmt) -> Result<Vec<Slot>> {
    let Layout { components, big_endian, .. } = Layout::of(format).context("a palette's colours have no layout")?;
    Ok(components
        .into_iter()
        .map(|component| Slot { picture: 0, component, big_endian, mapping: Mapping::SAME })
        .collect())
}

/// The form of the colours that the indices of `form` stand for.
pub fn expanded(form: &Form) -> Form {
    let bits = if form.bits > 8 { 16 } else { 8 };
    Form { shown: Samples { alpha: form.shown.alpha, ..Samples::new(Model::Rgb, Number::Unsigned, bits) }, ..*form }
}

impl ColorTable {
    pub fn read(listing: &Listing, bits: u32) -> Option<ColorTable> {
        let values = listing.integers(COLOR_MAP);
        let length = values.len() / 3;
        (bits <= 16 && length >= 1 << bits).then(|| ColorTable {
            entries: (0..1 << bits).map(|index| [0, 1, 2].map(|part| values[part * length + index] as u16)).collect(),
            is_narrow: matches!(values.iter().max(), Some(1..256)),
        })
    }

    /// The tag's value for indices of `bits`.
    pub fn value(&self, bits: u32) -> Value {
        let entry = |index: usize| self.entries.get(index).copied().unwrap_or_default();
        Value::shorts((0..3).flat_map(|part| (0..1 << bits).map(move |index| entry(index)[part])))
    }

    /// An entry's colour in 8 or 16 bits. One that is not there is black.
    pub fn color(&self, index: usize, bits: u32) -> Color {
        let entry = self.entries.get(index).copied().unwrap_or_default();
        entry.map(|value| (if self.is_narrow { value * 257 } else { value }) >> (16 - bits))
    }

    fn set(&mut self, index: usize, color: Color, bits: u32) {
        self.entries.resize(self.entries.len().max(index + 1), Color::default());
        let wide = color.map(|value| if bits == 8 { value * 257 } else { value });
        self.entries[index] = wide.map(|value| if self.is_narrow { value >> 8 } else { value });
    }

    pub fn palette(&self) -> Arc<Palette> {
        let entry = |index| self.color(index, 8).iter().fold(0xff, |word, &value| word << 8 | u32::from(value));
        Arc::new(std::array::from_fn(entry))
    }

    /// The table for `palette`. The entries that have not changed keep all their bits.
    pub fn with_palette(mut self, palette: &Palette) -> ColorTable {
        for (index, word) in palette.iter().enumerate() {
            let color = [16, 8, 0].map(|shift| (word >> shift & 0xff) as u16);
            if color != self.color(index, 8) {
                self.set(index, color, 8);
            }
        }
        self
    }

    /// Which entries `indices` have.
    pub fn census(&self, indices: &Picture) -> Result<Vec<bool>> {
        let (slot, mut used) = (slots(indices.format)?[0], vec![false; self.entries.len()]);
        for row in indices.frame.plane(0).rows() {
            (0..indices.size.width).for_each(|x| used[slot.get(row, x) as usize] = true);
        }
        Ok(used)
    }

    /// The colours of `indices`, which are of `form`.
    pub fn expand(&self, indices: &Picture, form: &Form) -> Result<Picture> {
        let (format, bits) = (expanded(form).format(false, false), expanded(form).shown.bits);
        let (from, to) = (slots(indices.format)?, slots(format)?);
        let frame = Frame::build(&Picture::extents(format, indices.size), 1, |_, y, row| {
            let source = indices.frame.plane(0).row(y);
            for x in 0..indices.size.width {
                let index = from[0].get(source, x) as usize;
                to.iter().zip(self.color(index, bits)).for_each(|(slot, value)| slot.put(row, x, value.into()));
                to[3..].iter().for_each(|slot| slot.put(row, x, from[1].get(source, x)));
            }
        })?;
        Ok(Picture { frame, format, ..indices.clone() })
    }

    /// Whether two of the `wanted` entries have one colour, so that [`index`](ColorTable::index) merges them.
    pub fn has_twins(&self, wanted: &[usize], bits: u32) -> bool {
        let mut seen = FxHashMap::default();
        wanted.iter().any(|&index| *seen.entry(self.color(index, bits)).or_insert(index) != index)
    }

    /// The entry that has another colour in `new`, unless it was only filling.
    pub fn replaced_in(&self, new: &ColorTable) -> Option<usize> {
        let changed = self.entries.iter().zip(&new.entries).position(|(old, new)| old != new)?;
        (changed == 0 || self.entries[changed - 1] != self.entries[changed]).then_some(changed)
    }

    /// The indices of `form` for an RGB picture, with a table that has them, if at most one colour is new.
    ///
    /// A colour gets the first of the `wanted` entries that has it, and none of those is given away.
    pub fn index(mut self, picture: &Picture, form: &Form, wanted: &[usize]) -> Result<Option<(Picture, ColorTable)>> {
        let (format, from) = (form.format(false, false), slots(picture.format)?);
        let (to, bits, length) = (slots(format)?, from[0].component.depth, 1 << form.shown.bits);
        let mut known = FxHashMap::default();
        for index in wanted.iter().copied().chain(0..length) {
            known.entry(self.color(index, bits)).or_insert(index);
        }
        let mut is_taken = vec![false; length];
        wanted.iter().filter(|&&index| index < length).for_each(|&index| is_taken[index] = true);
        let (mut has_grown, mut fits) = (false, true);
        let frame = Frame::build(&Picture::extents(format, picture.size), 1, |plane, y, row| {
            let get = |slot: &Slot, x| slot.get(picture.frame.plane(slot.component.plane).row(y), x);
            for x in 0..if fits { picture.size.width } else { 0 } {
                if let Some(alpha) = to.get(1).filter(|alpha| alpha.component.plane == plane) {
                    alpha.put(row, x, get(&from[3], x));
                }
                let color = [0, 1, 2].map(|part| get(&from[part], x) as u16);
                if !known.contains_key(&color) {
                    let Some(spare) = is_taken.iter().rposition(|taken| !taken).filter(|_| !has_grown) else {
                        return fits = false;
                    };
                    known.retain(|_, index| *index != spare);
                    known.insert(color, spare);
                    self.set(spare, color, bits);
                    has_grown = true;
                }
                is_taken[known[&color]] = true;
                if plane == 0 {
                    to[0].put(row, x, known[&color] as u64);
                }
            }
        })?;
        Ok(fits.then(|| (Picture { frame, format, ..picture.clone() }, self)))
    }
}
