//! Tone mapping and the change of gamut, by FFmpeg's zscale and tonemap.
//!
//! Those work in linear light, and take most of a job's time. For video they therefore run once, on a lattice of colours,
//! and lut3d looks each frame's up in the result.

use std::fmt::Write;

use anyhow::Result;

use super::{BT709, Grade, SRGB};
use crate::ffmpeg::{Filter, Graph, Picture};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::frame::Frame;
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;
use crate::pixels::{FrameFormat, Traits};

/// The colours along each side of the lattice.
const LATTICE: usize = 49;
/// What linear light of 1 stands for.
const NITS: f64 = 100.0;
/// H.273's codes for linear light, and for the transfer curves that no browser shows right.
const LINEAR: u32 = 8;
const UNUSUAL_CURVES: [u32; 6] = [LINEAR, 9, 10, 16, 17, 18];
/// The planes that hold red, green and blue.
const PLANES: [usize; 3] = [2, 0, 1];

pub fn is_needed(input: &FrameFormat) -> bool {
    let has_curve = !Traits::of(input.pix_fmt).float && UNUSUAL_CURVES.contains(&input.tags.transfer);
    has_curve || input.tags.has_wide_gamut()
}

pub struct Light {
    graph: Graph,
    tags: ColorTags,
}

/// zscale, between R'G'B' of these primaries and curves.
fn zscale([primaries_in, curve_in]: [u32; 2], [primaries, curve]: [u32; 2]) -> Filter {
    let filter = Filter::new("zscale").with("primariesin", primaries_in).with("transferin", curve_in);
    filter.with("primaries", primaries).with("transfer", curve).with("npl", NITS)
}

impl Light {
    /// For pictures of a planar `format`, from one size to another.
    pub fn new(grade: &Grade, format: PixFmt, [size, scaled]: [Size; 2], tags: ColorTags) -> Result<Light> {
        let (traits, layout) = (Traits::of(format), Layout::of(format));
        let space = layout.map(|layout| tags.resolve(&layout, size));
        let curve = if grade.tags.transfer == BT709 { BT709 } else { SRGB };
        let own_curve = if UNUSUAL_CURVES.contains(&tags.transfer) { tags.transfer } else { curve };
        let (from, to) = ([space.map_or(BT709, |space| space.primaries), own_curve], [BT709, curve]);
        let known = |plain, clear| PixFmt::known(if traits.alpha { clear } else { plain });
        let in_light = |floats: PixFmt| {
            let tonemap = Filter::new("tonemap").with("tonemap", "hable").with("desat", 0);
            let tonemap = tags.is_hdr().then(|| tonemap.with("peak", grade.peak / NITS));
            let linear = [zscale(from, [BT709, LINEAR]), Filter::format(floats)];
            linear.into_iter().chain(tonemap).chain([zscale([BT709, LINEAR], to), Filter::format(floats)]).collect()
        };

        let mut unpack = zscale(from, from).with("matrix", Matrix::IDENTITY.0).with("range", "full");
        if traits.model == Model::Yuv {
            unpack = unpack.with("matrixin", tags.matrix.0).with("rangein", u8::from(tags.full_range == Some(true)));
        }
        if scaled != size {
            unpack = unpack.with("width", scaled.width).with("height", scaled.height).with("filter", "bicubic");
        }
        let rgb = if grade.is_still { known("gbrpf32le", "gbrapf32le") } else { known("gbrp16le", "gbrap16le") };
        let mut filters = vec![unpack, Filter::format(rgb)];
        filters.extend(match grade.is_still {
            true => in_light(rgb),
            false => vec![table(in_light(PixFmt::known("gbrpf32le")))?],
        });
        let is_direct = grade.format == PixFmt::known("yuv420p") && scaled.is_multiple_of(Size::new(2, 2));
        let (result, new) = match is_direct && !traits.alpha {
            true => (grade.format, grade.tags),
            false => (known("gbrp", "gbrap"), ColorTags::RGB),
        };
        let pack = zscale(to, to).with("matrix", new.matrix.0).with("range", u8::from(new.full_range == Some(true)));
        filters.extend([pack, Filter::format(result)]);
        Ok(Light { graph: Graph::new(filters, format, size, tags)?, tags: new })
    }

    pub fn run(&mut self, picture: Picture) -> Result<Picture> {
        self.graph.run(picture, self.tags)
    }
}

/// A lut3d that does to R'G'B' what `filters` do.
fn table(filters: Vec<Filter>) -> Result<Filter> {
    let (format, size, tags) = (PixFmt::known("gbrpf32le"), Size::new(LATTICE * LATTICE, LATTICE), ColorTags::RGB);
    // In a cube's file, red changes fastest and blue slowest.
    let frame = Frame::build(&Picture::extents(format, size), 1, |plane, blue, row| {
        for (x, sample) in row.as_chunks_mut().0.iter_mut().enumerate() {
            let step = [x / LATTICE, blue, x % LATTICE][plane];
            *sample = (step as f32 / (LATTICE - 1) as f32).to_le_bytes();
        }
    })?;
    let lattice = Picture { frame, format, size, tags, palette: None };
    let result = Graph::new(filters, format, size, tags)?.run(lattice, tags)?.frame;
    let mut cube = format!("LUT_3D_SIZE {LATTICE}\n");
    for y in 0..size.height {
        let rows = PLANES.map(|plane| result.plane(plane).row(y).as_chunks().0);
        for x in 0..size.width {
            let [red, green, blue] = rows.map(|row| (f32::from_le_bytes(row[x]).clamp(0.0, 1.0) * 1e4).round() as u32);
            writeln!(cube, "{red}e-4 {green}e-4 {blue}e-4")?;
        }
    }
    Ok(Filter::new("lut3d").with_file("file", "cube", cube.into()).with("interp", "tetrahedral"))
}
