//! Changes a picture's pixel format, with the right matrix and range, and exactly wherever that can be done.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{ColorMap, Icc, Traits, readable};
use crate::ffmpeg::{Picture, Scaler};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorSpace, ColorTags, Curve, Matrix, Transfer, UNSPECIFIED};
use crate::pad::frame::{Frame, Pool};
use crate::pad::layout::{Component, Layout, Model};
use crate::pad::units::Size;
use crate::pad::working::{Channel, Signals};

/// The tags that a picture with `tags` has once it is converted. A matrix that is new is the one for `size`.
pub fn stored_tags(mut tags: ColorTags, from: PixFmt, to: PixFmt, size: Size) -> ColorTags {
    let (old, new) = (Traits::of(from), Traits::of(to));
    if old.float != new.float {
        let linear = old.float && Transfer::from_code(tags.transfer) == Some(Transfer::Linear);
        tags.transfer = if new.float || linear { UNSPECIFIED } else { tags.transfer };
    }
    if old.model != new.model {
        (tags.matrix, tags.full_range) = match new.model {
            Model::Yuv if tags.is_hdr() => (Matrix::BT2020, Some(false)),
            // Grey keeps its values, and so its range.
            Model::Yuv if old.model == Model::Grey => (ColorTags::guess_matrix(size), tags.full_range.or(Some(true))),
            Model::Yuv => (ColorTags::guess_matrix(size), Some(false)),
            Model::Grey if old.model == Model::Yuv => (tags.matrix, Some(true)),
            Model::Grey => (Matrix(UNSPECIFIED), Some(true)),
            _ => (Matrix::IDENTITY, Some(true)),
        };
    }
    if new.chroma == Size::ONE && old.chroma != Size::ONE {
        tags.chroma_location = 0;
    }
    if to.implies_full_range() {
        tags.full_range = Some(true);
    }
    tags
}

/// Whether no pixel of a picture that has a layout can be seen through.
pub fn is_opaque(picture: &Picture) -> bool {
    let Some(layout) = Layout::of(picture.format).filter(|layout| layout.alpha) else { return true };
    let alpha = &layout.components[layout.components.len() - 1];
    let full = layout.white(alpha) as f32;
    let mut rows = picture.frame.plane(alpha.plane).rows();
    rows.all(|row| (0..picture.size.width).all(|x| layout.read(alpha, row, x) >= full))
}

/// Whether two pictures hold the same samples, however each lays them out.
pub fn same_samples(a: &Picture, b: &Picture) -> bool {
    let (Some(first), Some(second)) = (Layout::of(a.format), Layout::of(b.format)) else { return false };
    let is_same = |(c, d): (&Component, &Component)| {
        let mut rows = a.frame.plane(c.plane).rows().zip(b.frame.plane(d.plane).rows());
        let samples = 0..a.size.width.div_ceil(c.block.width);
        rows.all(|(left, right)| samples.clone().all(|x| first.read(c, left, x) == second.read(d, right, x)))
    };
    a.size == b.size
        && Traits::of(a.format) == Traits::of(b.format)
        && first.components.iter().zip(&second.components).all(is_same)
}

/// `picture` in another pixel format, with straight alpha.
pub fn convert(picture: &Picture, to: PixFmt) -> Result<Picture> {
    let tags = ColorTags { premultiplied: false, ..stored_tags(picture.tags, picture.format, to, picture.size) };
    Converter::new(to, tags, false).run(picture.clone())
}

/// Converts pictures to one format. It sets itself up again whenever they change.
pub struct Converter {
    to: PixFmt,
    tags: ColorTags,
    interlaced: bool,
    /// What the inks mean, on the side that has any.
    profile: Option<Icc>,
    /// Whether other colours become sRGB by that too.
    applies_profile: bool,
    route: Option<((PixFmt, Size, ColorTags), Vec<Conversion>)>,
}

/// A method, and the format and tags that it leads to.
type Conversion = (Method, PixFmt, ColorTags);

enum Method {
    Lookup(Pool),
    /// Between formats of the same samples. swscale takes some of these through YUV, and floats would round others.
    Shuffle(Layout, Layout, Pool),
    Swscale(Scaler),
    Floats(Box<[Signals; 2]>, Recoloring, Pool),
}

/// What is done to colours between R'G'B' and R'G'B'.
struct Recoloring {
    curves: Option<[Curve; 2]>,
    /// From inks or Lab values to sRGB, and from sRGB to those.
    maps: [Option<ColorMap>; 2],
}

impl Converter {
    pub fn new(to: PixFmt, tags: ColorTags, interlaced: bool) -> Converter {
        Converter { to, tags, interlaced, profile: None, applies_profile: false, route: None }
    }

    pub fn tags(&self) -> ColorTags {
        self.tags
    }

    pub fn with_profile(self, profile: Option<Icc>) -> Converter {
        Converter { profile, ..self }
    }

    pub fn through_profile(self) -> Converter {
        Converter { applies_profile: self.profile.is_some(), ..self }
    }

    pub fn run(&mut self, mut picture: Picture) -> Result<Picture> {
        let key = (picture.format, picture.size, picture.tags);
        let mut steps = match self.route.take() {
            Some((known, steps)) if known == key => steps,
            _ => self.steps(&picture)?,
        };
        for (method, format, tags) in &mut steps {
            picture = Picture { frame: method.run(&picture)?, format: *format, tags: *tags, palette: None, ..picture };
        }
        self.route = Some((key, steps));
        Ok(Picture { format: self.to, tags: self.tags, ..picture })
    }

    /// Formats that have no layout are left and reached through their readable neighbours.
    fn steps(&self, picture: &Picture) -> Result<Vec<Conversion>> {
        let (size, tags, first, last) = (picture.size, picture.tags, readable(picture.format), readable(self.to));
        let signals = |format: PixFmt, tags: ColorTags| {
            let layout = Layout::of(format).context("a readable format has a layout")?;
            anyhow::Ok(Signals { space: tags.resolve(&layout, size), layout, interlaced: self.interlaced })
        };
        let (from, to) = (signals(first, tags)?, signals(last, self.tags)?);
        let swscale = |from: (PixFmt, ColorSpace), to: (PixFmt, ColorSpace)| {
            let [from, to] = [from, to].map(|(format, space)| (format.without_implied_range(), space));
            ensure!(
                Scaler::supports(from.0, to.0),
                "this FFmpeg cannot convert {} to {}; choose another --pix-fmt",
                from.0,
                to.0
            );
            Scaler::new(size, from, to).map(Method::Swscale)
        };
        let mut steps = Vec::new();
        if picture.palette.is_some() {
            steps.push((Method::Lookup(Pool::new(&from.layout.extents(size), 1)), first, tags));
        } else if first != picture.format {
            steps.push((swscale((picture.format, from.space), (first, from.space))?, first, tags));
        }

        let (old, new, to_space) = (Traits::of(first), Traits::of(last), to.space);
        let same_matrix =
            old.model != Model::Yuv || new.model != Model::Yuv || from.space.matrix.equals(to.space.matrix);
        let same_alpha = !old.alpha || from.space.premultiplied == to.space.premultiplied;
        let same_range = from.space.full_range == to.space.full_range;
        let same_values = old.model == new.model && same_matrix && same_alpha && same_range && !self.applies_profile;
        let plain = |side: &Signals| match side.layout.model {
            Model::Yuv => old.model == new.model || side.space.matrix.is_plain(),
            model => model == Model::Rgb && !side.layout.float && side.space.full_range && old.model != new.model,
        };
        let word = |side: &Signals| {
            let Layout { components, float, signed, big_endian, .. } = &side.layout;
            let (depth, bytes) = (components[0].depth, components[0].bytes);
            let is_alone = |c: &Component| (c.depth, c.bytes, c.shift) == (depth, bytes, 0) && c.step >= bytes;
            components.iter().all(is_alone).then_some((depth, *float, *signed, *big_endian && bytes > 1))
        };
        let same_samples = word(&from).is_some() && word(&from) == word(&to);
        let keeps_fields = !self.interlaced || old.chroma.height == new.chroma.height;
        let pool = || Pool::new(&to.layout.extents(size), 1);
        if !same_values || from.layout != to.layout {
            let method = if same_values && old.model != Model::Yuv && same_samples {
                Method::Shuffle(from.layout.clone(), to.layout.clone(), pool())
            } else if (old.model == Model::Xyz) != (new.model == Model::Xyz)
                || (plain(&from)
                    && plain(&to)
                    && same_matrix
                    && same_alpha
                    && keeps_fields
                    && !self.applies_profile
                    && Scaler::supports(first, last))
            {
                swscale((first, from.space), (last, to.space))?
            } else {
                let transfers = [from.space.transfer, to.space.transfer];
                let curves =
                    (old.float != new.float && transfers[0] != transfers[1]).then(|| transfers.map(Curve::new));
                let pool = pool();
                let is_mapped = |side: Traits| side.is_print() && old.model != new.model;
                let profile = self.profile.as_deref();
                let maps = [
                    (is_mapped(old) || self.applies_profile).then(|| ColorMap::to_srgb(old.model, profile)),
                    is_mapped(new).then(|| ColorMap::from_srgb(new.model, profile)),
                ];
                Method::Floats(Box::new([from, to]), Recoloring { curves, maps }, pool)
            };
            steps.push((method, last, self.tags));
        }
        if last != self.to {
            steps.push((swscale((last, to_space), (self.to, to_space))?, self.to, self.tags));
        }
        Ok(steps)
    }
}

impl Method {
    fn run(&mut self, picture: &Picture) -> Result<Frame> {
        let canvas = match self {
            Method::Swscale(scaler) => return scaler.run(picture),
            Method::Lookup(pool) => {
                let (mut canvas, palette) = (pool.take()?, picture.palette.as_ref().context("the palette is missing")?);
                for (to, from) in canvas.plane_mut(0).rows().zip(picture.frame.plane(0).rows()) {
                    let pixels = to.as_chunks_mut().0.iter_mut().zip(from);
                    pixels.for_each(|(to, &index)| *to = palette[usize::from(index)].to_le_bytes());
                }
                canvas
            }
            Method::Shuffle(from, to, pool) => {
                let mut canvas = pool.take()?;
                for (index, target) in to.components.iter().enumerate() {
                    for (y, row) in canvas.plane_mut(target.plane).rows().enumerate() {
                        let Some(c) = from.components.get(index) else {
                            (0..picture.size.width).for_each(|x| to.write(target, row, x, to.white(target)));
                            continue;
                        };
                        for byte in 0..c.bytes {
                            let samples = row[target.offset + byte..].iter_mut().step_by(target.step);
                            let source = picture.frame.plane(c.plane).row(y)[c.offset + byte..].iter().step_by(c.step);
                            samples.zip(source).for_each(|(to, from)| *to = *from);
                        }
                    }
                }
                canvas
            }
            Method::Floats(sides, recoloring, pool) => {
                let [from, to] = &**sides;
                to.write(&recolor(from.read(&picture.frame, picture.size), from, to, recoloring)?, pool)?
            }
        };
        Ok(Frame::new(canvas))
    }
}

/// The channels of `from` as those of `to`, through R'G'B' unless they mean the same already.
fn recolor(mut channels: Vec<Channel>, from: &Signals, to: &Signals, recoloring: &Recoloring) -> Result<Vec<Channel>> {
    let (curves, [to_srgb, from_srgb]) = (recoloring.curves.as_ref(), &recoloring.maps);
    let size = channels[0].size;
    let alpha = channels.pop_if(|_| from.layout.alpha);
    let (old, new) = (from.layout.model, to.layout.model);
    let same_chroma = from.layout.grid() == to.layout.grid() && from.space.matrix.equals(to.space.matrix);
    if old != new
        || (old == Model::Yuv && !same_chroma)
        || curves.is_some()
        || to_srgb.is_some()
        || (alpha.is_some() && from.space.premultiplied != to.space.premultiplied)
    {
        if old == Model::Grey && to_srgb.is_none() {
            channels = vec![channels[0].clone(); 3];
        }
        from.expand_to_rgb(&mut channels);
        if let Some(map) = to_srgb {
            channels = map.channels(&channels)?;
        }
        for channel in &mut channels {
            channel.values.par_iter_mut().enumerate().for_each(|(at, value)| {
                let alpha = alpha.as_ref().map_or(1.0, |alpha| alpha.values[at]);
                // Light with no alpha at all keeps its value, so that it shows again if alpha is dropped.
                *value /= if from.space.premultiplied && alpha > 0.0 { alpha } else { 1.0 };
                *value = curves.map_or(*value, |[old, new]| new.encode(old.decode(*value)));
                *value *= if to.space.premultiplied { alpha } else { 1.0 };
            });
        }
        if let Some(map) = from_srgb {
            channels = map.channels(&channels)?;
        }
        if new == Model::Grey {
            let weights = to.space.yuv_matrices().0[0];
            let luma = |at: usize| (0..3).map(|index| weights[index] as f32 * channels[index].values[at]).sum();
            channels = vec![Channel { size, values: (0..size.width * size.height).map(luma).collect() }];
        }
        to.reduce_from_rgb(&mut channels);
    }
    if to.layout.alpha {
        channels.push(alpha.unwrap_or_else(|| Channel { size, values: vec![1.0; size.width * size.height] }));
    }
    Ok(channels)
}
