//! Codes a canvas as items: one picture or a grid of tiles, and the same again for its alpha.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context, Result};
use mp4_atom::FourCC;

use super::planes;
use crate::decide::Encoding;
use crate::decide::images::Tuning;
use crate::decide::images::heif::{auxiliary, pix_fmt, samples, storable};
use crate::diagnostics::{ErrorCode, WarningCode, Warnings, coded};
use crate::ffmpeg::{Encoder, EncoderInfo, Picture, Rational, VideoSettings};
use crate::formats::heif::boxes::{Item, Property};
use crate::formats::heif::catalog::Part;
use crate::formats::heif::coding::Coding;
use crate::formats::heif::properties::{self, ALPHA, HEVC_ALPHA};
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};
use crate::pad::units::{Ratio, Rect, Size};
use crate::pixels::{Converter, Traits, clip_to_depth, stored_tags};
use crate::source::VideoFrame;

/// HEVC's highest level takes a picture with sides and an area up to these. A larger one is cut into tiles.
const LARGEST: Size = Size::new(8192, 4352);
const TILE_SIDE: usize = 2048;
/// x265's largest block, and so its smallest picture.
const BLOCK: usize = 64;

/// How a picture is coded.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub encoding: &'a Encoding,
    pub tuning: &'a Tuning,
}

/// The items of a file, as they are made.
pub struct Builder {
    pub coding: Coding,
    pub items: BTreeMap<u32, Item>,
    /// The numbers that the source's items keep, and the last that was given to a new one.
    reserved: BTreeSet<u32>,
    last: u32,
}

impl Builder {
    pub fn new(coding: Coding, reserved: BTreeSet<u32>) -> Builder {
        Builder { coding, items: BTreeMap::new(), reserved, last: 0 }
    }

    pub fn new_id(&mut self) -> u32 {
        self.last += 1;
        while self.reserved.contains(&self.last) {
            self.last += 1;
        }
        self.last
    }

    /// Adds `canvas` as `item`, which has its number, its links and its lasting properties already.
    pub fn add(
        &mut self,
        mut item: Item,
        alpha_id: Option<u32>,
        canvas: &Picture,
        job: Job<'_>,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let canvas = &codable(canvas, warnings)?;
        let all = samples(canvas.format);
        let colors = Samples { alpha: false, ..all };
        let layout = self.layout(canvas.size, all.chroma);
        if all.alpha {
            let mut plane = Item::hidden(alpha_id.unwrap_or_else(|| self.new_id()), b"grid");
            plane.links.push((*b"auxl", vec![item.id()]));
            plane.properties.push(properties::auxc(if self.coding == Coding::Hevc { HEVC_ALPHA } else { ALPHA }));
            item.links.extend(canvas.tags.premultiplied.then(|| (*b"prem", vec![plane.id()])));
            let layer = Layer {
                planes: colors.components()..all.components(),
                samples: Samples::new(Model::Grey, Number::Unsigned, all.bits),
                tags: ColorTags { full_range: Some(true), ..ColorTags::NONE },
                color: None,
            };
            // Any loss would let the picture's edge, or the border, show through.
            let tuning = &auxiliary(job.encoding, job.tuning, true)?;
            self.add_layer(plane, canvas, &layer, layout, Job { tuning, ..job })?;
        }
        let tags = stated_tags(canvas.tags, all.model);
        let layer =
            Layer { planes: 0..colors.components(), samples: colors, tags, color: Some(properties::nclx(tags)) };
        self.add_layer(item, canvas, &layer, layout, job)
    }

    /// Gives a picture, its thumbnails and their tiles an ICC profile.
    pub fn add_profile(&mut self, part: &Part, profile: &[u8]) {
        let property = properties::prof(profile);
        let mut ids: Vec<_> = part.thumbnails.iter().map(|(id, _)| *id).chain([part.item.id()]).collect();
        while let Some(id) = ids.pop() {
            if let Some(item) = self.items.get_mut(&id) {
                // Descriptions come before a crop.
                item.properties.insert(0, property.clone());
                ids.extend(item.targets(b"dimg"));
            }
        }
    }

    /// The size that is coded, which a crop brings to `size`, and that of a tile.
    fn layout(&self, size: Size, chroma: Size) -> (Size, Size) {
        if self.coding == Coding::Av1 {
            return (size, size);
        }
        let side = |side: usize, chroma: usize| side.next_multiple_of(chroma).max(BLOCK);
        let coded = Size::new(side(size.width, chroma.width), side(size.height, chroma.height));
        if coded.width.max(coded.height) <= LARGEST.width
            && coded.width * coded.height <= LARGEST.width * LARGEST.height
        {
            return (coded, coded);
        }
        let tile = |side: usize| side.div_ceil(side.div_ceil(TILE_SIDE)).next_multiple_of(BLOCK);
        (coded, Size::new(tile(coded.width), tile(coded.height)))
    }

    fn add_layer(
        &mut self,
        mut item: Item,
        canvas: &Picture,
        layer: &Layer,
        (coded, tile): (Size, Size),
        job: Job<'_>,
    ) -> Result<()> {
        let coding = self.coding;
        let describe = |size: Size| {
            let depths = properties::pixi(layer.planes.len(), layer.samples.bits);
            [properties::ispe(size), depths].into_iter().chain(layer.color.clone())
        };
        let code = |item: &mut Item, x: usize, y: usize| {
            let (format, size) = (pix_fmt(layer.samples), tile);
            let frame = planes::window(canvas, layer.planes.clone(), format, Rect { x, y, size })?;
            let picture = Picture { frame, format, size, tags: layer.tags, palette: None };
            let (config, data) = coding.pack(&encode(picture, job.tuning)?, layer.samples)?;
            item.info.item_type = Some(FourCC::new(coding.item_kind()));
            item.properties.splice(..0, [config].into_iter().chain(describe(tile)));
            item.data = data.into();
            anyhow::Ok(())
        };
        if coded == tile {
            code(&mut item, 0, 0)?;
        } else {
            let Size { width: columns, height: rows } = coded.in_blocks(tile);
            let ids: Vec<_> = (0..columns * rows).map(|_| self.new_id()).collect();
            for (index, &id) in ids.iter().enumerate() {
                let mut piece = Item::hidden(id, coding.item_kind());
                code(&mut piece, index % columns * tile.width, index / columns * tile.height)?;
                self.items.insert(id, piece);
            }
            let sides = [coded.width, coded.height].map(|side| (side as u32).to_be_bytes());
            item.info.item_type = Some(FourCC::new(b"grid"));
            item.data = [&[0, 1, rows as u8 - 1, columns as u8 - 1], sides.as_flattened()].concat().into();
            item.properties.splice(..0, describe(coded));
            item.links.push((*b"dimg", ids));
        }
        item.properties.extend((coded != canvas.size).then(|| properties::clap(canvas.size, coded)));
        self.items.insert(item.id(), item);
        Ok(())
    }
}

/// The planes of a canvas that are coded together: its colours, or its alpha.
struct Layer {
    planes: Range<usize>,
    samples: Samples,
    tags: ColorTags,
    color: Option<Property>,
}

/// `canvas` in a format that the encoders take, which a companion's need not be, with no sample over its depth.
fn codable(canvas: &Picture, warnings: &mut Warnings) -> Result<Picture> {
    let format = Traits::of(canvas.format).nearest(canvas.format, storable()).context("no format can be stored")?;
    let tags = stored_tags(canvas.tags, canvas.format, format, canvas.size);
    let canvas = Converter::new(format, tags, false).run(canvas.clone())?;
    let Some(clipped) = clip_to_depth(&canvas)? else { return Ok(canvas) };
    warnings
        .add(WarningCode::ValuesClipped, format!("some samples are larger than {format} can hold, and are clipped"));
    Ok(clipped)
}

/// `tags` with a matrix and a range, for which viewers would each have their own guess.
fn stated_tags(tags: ColorTags, model: Model) -> ColorTags {
    let matrix = match model {
        Model::Rgb => Matrix::IDENTITY,
        Model::Grey if tags.matrix == Matrix::IDENTITY => Matrix::BT601,
        _ if tags.matrix.is_known() => tags.matrix,
        _ => Matrix::BT601,
    };
    ColorTags { matrix, full_range: tags.full_range.or(Some(model != Model::Yuv)), ..tags }
}

/// The bitstream of one picture.
fn encode(mut picture: Picture, tuning: &Tuning) -> Result<Vec<u8>> {
    let Picture { size, format, .. } = picture;
    let info = EncoderInfo::find(&tuning.name).with_context(|| format!("this FFmpeg has no {}", tuning.name))?;
    // The encoders refuse matrices that are newer than they are. The item's own tags have the last word.
    if picture.tags.matrix.0 > 14 {
        picture.tags.matrix = Matrix(UNSPECIFIED);
    }
    let settings = VideoSettings {
        size,
        format,
        color: picture.tags,
        sar: None,
        rate: Ratio { num: 25, den: 1 },
        time_base: Rational(1, 25),
        top_field_first: None,
        side_data: Vec::new(),
        options: &tuning.options,
    };
    let mut encoder = Encoder::open_video(info, &settings).map_err(|cause| match ErrorCode::find(&cause) {
        Some(_) => cause,
        None => coded!(
            EncoderRefused,
            "{} cannot encode {size} {format}: {cause:#}; check --encoder-option, or try another size or --pix-fmt",
            tuning.name
        ),
    })?;
    let VideoFrame { picture, mut properties } = VideoFrame::still(picture)?;
    properties.attach(picture, None)?;
    let mut bitstream = Vec::new();
    for frame in [Some(properties), None] {
        let packets = encoder.encode(frame, None).with_context(|| format!("{} failed on the picture", tuning.name))?;
        packets.iter().for_each(|packet| bitstream.extend_from_slice(packet.data().unwrap_or_default()));
    }
    Ok(bitstream)
}
