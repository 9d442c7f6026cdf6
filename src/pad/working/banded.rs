//! Draws a canvas band by band, so that neither it nor its source is ever whole in floats.

use std::ops::Range;

use anyhow::Result;
use bytemuck::cast_slice;
use rayon::prelude::*;

use super::band::{Band, crop, in_blocks};
use super::rows::add_row;
use super::sweep::{PlaneRows, Runner, Sweep, SweepInput};
use super::{Channel, Working};
use crate::pad::frame::{Canvas, Frame, Pool};
use crate::pad::plan::{Plan, Scene, Taps};
use crate::pad::units::Size;

/// Gives the same bytes as [`Working::unpack`], a plan, [`Working::lay_over`] and [`Working::pack`] on whole frames.
pub struct Banded {
    scene: Scene,
    band_rows: usize,
    bands: Vec<Band>,
    picture: Sweep,
    /// The rows of the picture in each band.
    picture_rows: Vec<PlaneRows>,
    blur: Option<BandedBlur>,
    /// What lies behind the picture, in the frames' own format.
    under: Option<Frame>,
    /// For one padded band in that format.
    packed: Pool,
}

/// Rows of nodes are far apart and each reads much of the source, so they are made for a group of bands at once.
struct BandedBlur {
    nodes: Sweep,
    grow_down: Vec<Taps>,
    bands_per_group: usize,
    /// The rows of nodes for each group.
    node_rows: Vec<PlaneRows>,
}

/// Filtered planes, and which rows of the whole they start with.
struct Part<'a> {
    frame: Frame,
    rows: &'a PlaneRows,
}

impl Part<'_> {
    fn row(&self, plane: usize, y: usize) -> &[f32] {
        cast_slice(self.frame.plane(plane).row(y - self.rows[plane].start))
    }
}

impl Banded {
    /// `scene` and `plan` are for the working form, with a picture that is blurred around or fills the canvas.
    /// `start` sets a back end up for a plan.
    pub fn new(
        working: &Working,
        scene: &Scene,
        plan: Plan,
        under: Option<Frame>,
        band_rows: usize,
        start: &mut dyn FnMut(Plan) -> Result<Runner>,
    ) -> Result<Banded> {
        let native = &working.signals.layout;
        let canvas = scene.geometry.canvas;
        let bands = Band::cover(0..canvas.height, band_rows, canvas.height, native.grid());
        let split = plan.split();
        let picture_rows: Vec<PlaneRows> = bands.iter().map(|band| picture_rows(scene, band)).collect();
        let mut blur = None;
        if scene.is_blurred() {
            let bands_per_group = (canvas.height / split.nodes.down[0].outputs()).max(1);
            let node_rows: Vec<PlaneRows> =
                bands.chunks(bands_per_group).map(|group| node_rows(scene, &split.grow_down, group)).collect();
            let nodes = Sweep::new(split.nodes, &node_rows, start)?;
            blur = Some(BandedBlur { nodes, grow_down: split.grow_down, bands_per_group, node_rows });
        }
        let tallest = bands.iter().map(|band| band.padded.len()).fold(1, usize::max);
        Ok(Banded {
            scene: scene.clone(),
            picture: Sweep::new(split.picture, &picture_rows, start)?,
            packed: Pool::new(&native.extents(Size::new(canvas.width, tallest)), 1),
            band_rows,
            bands,
            picture_rows,
            blur,
            under,
        })
    }

    /// Fills `canvas` from `frame`. Both have the format that `working` converts.
    pub fn draw(&mut self, working: &Working, frame: &Frame, canvas: &mut Canvas) -> Result<()> {
        let native = &working.signals.layout;
        let source = SweepInput { working, frame, size: self.scene.source, band_rows: self.band_rows };
        let mut nodes = None;
        for (number, (band, rows)) in self.bands.iter().zip(&self.picture_rows).enumerate() {
            if let Some(blur) = &mut self.blur
                && number.is_multiple_of(blur.bands_per_group)
            {
                // The last group's memory goes back first, to be used again.
                drop(nodes.take());
                nodes = Some(blur.nodes.run(&source, &blur.node_rows[number / blur.bands_per_group])?);
            }
            let picture = Part { frame: self.picture.run(&source, rows)?, rows };
            let mut channels = place_picture(&self.scene, band, &picture);
            if let (Some(blur), Some(nodes)) = (&self.blur, &nodes) {
                let nodes = Part { frame: nodes.clone(), rows: &blur.node_rows[number / blur.bands_per_group] };
                draw_blur(&self.scene, band, &blur.grow_down, &nodes, &mut channels);
            }
            if let Some(under) = &self.under {
                let rect = band.rect(self.scene.geometry.canvas.width);
                working.lay_over(&mut channels, &working.unpack(&crop(under, native, rect), rect.size));
            }
            band.paste(&working.pack(channels, &self.packed)?, native, canvas);
        }
        Ok(())
    }
}

/// The columns and the rows of the picture, in a plane of the canvas that has one sample for each `block`.
fn window(scene: &Scene, block: Size) -> (Range<usize>, Range<usize>) {
    let picture = scene.geometry.picture;
    let size = picture.size.in_blocks(block);
    let left = picture.x / block.width;
    let top = picture.y / block.height;
    (left..left + size.width, top..top + size.height)
}

/// The rows of the picture that lie in a padded band.
fn picture_rows(scene: &Scene, band: &Band) -> PlaneRows {
    let of_plane = |block: Size| {
        let (_, rows) = window(scene, block);
        let padded = in_blocks(&band.padded, block);
        let within = |y: usize| y.clamp(rows.start, rows.end) - rows.start;
        within(padded.start)..within(padded.end)
    };
    scene.layout.planes.iter().map(|texel| of_plane(texel.block)).collect()
}

/// The rows of nodes that a group of padded bands is drawn from.
fn node_rows(scene: &Scene, grow_down: &[Taps], group: &[Band]) -> PlaneRows {
    let rows = group[0].padded.start..group[group.len() - 1].padded.end;
    grow_down.iter().zip(&scene.layout.planes).map(|(taps, texel)| taps.inputs(in_blocks(&rows, texel.block))).collect()
}

/// A padded band that has the picture in its place, and zero around it.
fn place_picture(scene: &Scene, band: &Band, picture: &Part<'_>) -> Vec<Channel> {
    let mut channels = Vec::new();
    for (plane, texel) in scene.layout.planes.iter().enumerate() {
        let (columns, rows) = window(scene, texel.block);
        let size = band.rect(scene.geometry.canvas.width).size.in_blocks(texel.block);
        let mut values = vec![0.0; size.width * size.height];
        values.par_chunks_mut(size.width).zip(in_blocks(&band.padded, texel.block)).for_each(|(row, y)| {
            if rows.contains(&y) {
                row[columns.clone()].copy_from_slice(picture.row(plane, y - rows.start));
            }
        });
        channels.push(Channel { size, values });
    }
    channels
}

/// Adds the blur to a padded band, around the picture.
fn draw_blur(scene: &Scene, band: &Band, grow_down: &[Taps], nodes: &Part<'_>, channels: &mut [Channel]) {
    for (plane, channel) in channels.iter_mut().enumerate() {
        let block = scene.layout.planes[plane].block;
        let (columns, rows) = window(scene, block);
        channel.values.par_chunks_mut(channel.size.width).zip(in_blocks(&band.padded, block)).for_each(|(row, y)| {
            let hidden = if rows.contains(&y) { columns.clone() } else { 0..0 };
            for (node, weight) in grow_down[plane].terms(y) {
                let values = nodes.row(plane, node);
                add_row(&mut row[..hidden.start], values, weight);
                add_row(&mut row[hidden.end..], &values[hidden.end..], weight);
            }
            if let Some(shade) = scene.shades.get(plane).filter(|shade| shade.lift != 0.0) {
                let shown = row.iter_mut().enumerate().filter(|(x, _)| !hidden.contains(x));
                shown.for_each(|(_, value)| *value += shade.lift as f32);
            }
        });
    }
}
