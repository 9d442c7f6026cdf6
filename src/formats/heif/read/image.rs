//! How a picture is made of coded ones: alone or in a grid, cropped and turned, and with an alpha plane.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::decide::images::heif::pix_fmt;
use crate::diagnostics::coded;
use crate::ffmpeg;
use crate::formats::heif::boxes::{self, Item, Meta};
use crate::formats::heif::coding::{Coded, Header};
use crate::formats::heif::properties::{self, ALPHA, HEVC_ALPHA, RESTATED, View};
use crate::metadata::bytes::be;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::limits;
use crate::pad::samples::Samples;
use crate::pad::units::{Orientation, Size};

/// Derived pictures go no deeper, which also ends a loop of them.
const MOST_DEPTH: usize = 8;

/// Coded pictures of one size and format, side by side.
pub struct Mosaic {
    /// Row by row.
    pub tiles: Vec<Coded>,
    pub columns: usize,
    pub tile: Size,
    /// The tiles may reach beyond it.
    pub size: Size,
    pub samples: Samples,
    pub tags: ColorTags,
    pub lossless: bool,
    pub view: View,
    /// The item that it is, those that this is derived from, and the first tile. The first to state a property wins.
    lineage: Vec<u32>,
}

/// A picture that can be decoded.
pub struct Image {
    pub colors: Mosaic,
    pub alpha: Option<Mosaic>,
    pub alpha_id: Option<u32>,
    pub premultiplied: bool,
    pub profile: Option<Vec<u8>>,
}

/// A file's items, and the alpha plane of each that has one.
pub struct Items<'a> {
    meta: &'a Meta,
    alphas: BTreeMap<u32, u32>,
}

pub fn is_alpha(item: &Item) -> bool {
    matches!(properties::auxiliary_type(item), Some(ALPHA | HEVC_ALPHA | "urn:mpeg:avc:2015:auxid:1"))
}

impl<'a> Items<'a> {
    pub fn new(meta: &'a Meta) -> Items<'a> {
        let planes = meta.items.values().rev().filter(|item| is_alpha(item));
        Items { meta, alphas: planes.flat_map(|item| item.targets(b"auxl").map(|to| (to, item.id()))).collect() }
    }

    pub fn get(&self, id: u32) -> Result<&'a Item> {
        self.meta.items.get(&id).with_context(|| format!("item {id} is missing"))
    }

    pub fn image(&self, id: u32) -> Result<Image> {
        let mut colors = self.mosaic(id, 0)?;
        let lineage: Vec<_> = colors.lineage.iter().map(|&id| self.get(id)).collect::<Result<_>>()?;
        colors.tags = lineage.iter().find_map(|item| properties::tags(item, colors.tags)).unwrap_or(colors.tags);
        let (mut alpha, mut alpha_id, mut premultiplied) = (None, None, false);
        let owner = lineage.iter().enumerate().find_map(|(place, item)| Some((place, self.alphas.get(&item.id())?)));
        if let Some((place, &plane)) = owner {
            premultiplied = lineage[place].targets(b"prem").next().is_some();
            let grid = place.checked_sub(1).map(|place| lineage[place]).filter(|item| &item.kind() == b"grid");
            alpha_id = Some(plane);
            let mut mosaic = match grid {
                // Each tile has a plane of its own.
                Some(grid) => {
                    let planes = grid.targets(b"dimg").map(|tile| self.alphas.get(&tile).copied());
                    self.grid(grid, &planes.collect::<Option<Vec<_>>>().context("only some tiles have alpha")?)?
                }
                None => self.mosaic(plane, 0)?,
            };
            // Older programs state the crop and the turn for the colours alone, and mean both.
            if mosaic.size == colors.size && (place > 0 || mosaic.view.orientation == Orientation::UPRIGHT) {
                mosaic.view = colors.view;
            }
            if ![Orientation::UPRIGHT, colors.view.orientation].contains(&mosaic.view.orientation) {
                return Err(unsupported("an alpha plane that is turned another way than its picture"));
            }
            alpha = Some(mosaic);
        }
        let profile = lineage.iter().find_map(|item| properties::profile(item)).map(<[u8]>::to_vec);
        Ok(Image { colors, alpha, alpha_id, premultiplied, profile })
    }

    fn mosaic(&self, id: u32, depth: usize) -> Result<Mosaic> {
        let item = self.get(id)?;
        let inputs: Vec<_> = item.targets(b"dimg").collect();
        let mut mosaic = match &item.kind() {
            b"grid" => self.grid(item, &inputs)?,
            b"iden" => {
                ensure!(inputs.len() == 1 && depth < MOST_DEPTH, "a derived picture has no one source");
                self.mosaic(inputs[0], depth + 1)?
            }
            _ => Mosaic { lineage: Vec::new(), ..single(item)? },
        };
        check_properties(item)?;
        mosaic.lineage.insert(0, id);
        mosaic.view = mosaic.view.after(&item.properties).context("its crop or rotation is malformed")?;
        Ok(mosaic)
    }

    fn grid(&self, item: &Item, tiles: &[u32]) -> Result<Mosaic> {
        let data = item.data.bytes();
        let layout = || {
            let length = if data.get(1)? & 1 == 0 { 2 } else { 4 };
            let size = Size::new(be(&data, 4, length)?, be(&data, 4 + length, length)?);
            Some((be(&data, 2, 1)? + 1, be(&data, 3, 1)? + 1, size))
        };
        let (rows, columns, size) = layout().context("its grid is cut short")?;
        check_size(size)?;
        ensure!(tiles.len() == rows * columns, "its grid of {columns}x{rows} has {} tiles", tiles.len());
        let first = single(self.get(tiles[0])?)?;
        ensure!(size.in_blocks(first.tile).fits_in(Size::new(columns, rows)), "its tiles do not cover it");
        let tile = |&id| {
            let item = self.get(id)?;
            let whole = View::whole(first.tile);
            if whole.after(&item.properties) != Some(whole) {
                return Err(unsupported("a grid of cropped or turned tiles"));
            }
            coded_picture(item)
        };
        let tiles = tiles.iter().map(tile).collect::<Result<_>>()?;
        Ok(Mosaic { tiles, columns, size, view: View::whole(size), ..first })
    }
}

fn single(item: &Item) -> Result<Mosaic> {
    let coded = coded_picture(item)?;
    let stated = properties::size(item);
    stated.map(check_size).transpose()?;
    let Header { size, samples, tags, lossless } = coded.header()?;
    check_size(size)?;
    let size = stated.filter(|stated| stated.fits_in(size)).unwrap_or(size);
    let (view, lineage) = (View::whole(size), vec![item.id()]);
    Ok(Mosaic { tiles: vec![coded], columns: 1, tile: size, size, samples, tags, lossless, view, lineage })
}

fn coded_picture(item: &Item) -> Result<Coded> {
    if item.info.item_protection_index != 0 {
        return Err(unsupported("an encrypted picture"));
    }
    if item.targets(b"pred").next().is_some() {
        return Err(unsupported("a picture that is predicted from another"));
    }
    Coded::of(item).ok_or_else(|| unsupported(&kind_name(item)))
}

/// What messages call a picture that is neither HEVC nor AV1.
pub fn kind_name(item: &Item) -> String {
    match &item.kind() {
        b"iovl" => "an overlay of several pictures".into(),
        b"jpeg" => "a picture in JPEG".into(),
        b"j2k1" => "a picture in JPEG 2000".into(),
        b"avc1" => "a picture in H.264".into(),
        b"vvc1" => "a picture in VVC".into(),
        b"lhv1" => "a picture in layered HEVC".into(),
        b"unci" => "an uncompressed picture".into(),
        kind => format!("a picture of the type {}", boxes::name(kind)),
    }
}

/// A picture cannot be shown rightly without its essential properties.
fn check_properties(item: &Item) -> Result<()> {
    let is_known = |kind| RESTATED.contains(&kind) || properties::lasting_name(kind).is_some();
    match item.properties.iter().find(|property| property.essential && !is_known(&property.kind)) {
        Some(property) => Err(unsupported(&format!("the essential property {}", boxes::name(&property.kind)))),
        None => Ok(()),
    }
}

fn check_size(size: Size) -> Result<()> {
    ensure!(size.width > 0 && size.height > 0, "its picture has a size of {size}");
    limits::excess(size).map_or(Ok(()), |excess| Err(ffmpeg::too_large(&excess)))
}

fn unsupported(what: &str) -> anyhow::Error {
    coded!(Unsupported, "HEIF with {what} cannot be read; save it as a plain HEIC or AVIF, or in another format")
}

impl Image {
    /// The samples of the picture that is decoded. A crop that starts within a chroma sample takes 4:4:4.
    pub fn samples(&self) -> Samples {
        let Mosaic { samples, tags, view, .. } = self.colors;
        let is_on_grid = Size::new(view.crop.x, view.crop.y).is_multiple_of(samples.chroma);
        let is_rgb = samples.model == Model::Yuv && samples.chroma == Size::ONE && tags.matrix == Matrix::IDENTITY;
        Samples {
            model: if is_rgb { Model::Rgb } else { samples.model },
            chroma: if is_on_grid { samples.chroma } else { Size::ONE },
            alpha: self.alpha.is_some(),
            ..samples
        }
    }

    pub fn pix_fmt(&self) -> PixFmt {
        pix_fmt(self.samples())
    }

    /// As the picture is stored. Viewers take a still with no matrix for BT.601, whatever its size.
    pub fn tags(&self) -> ColorTags {
        let (tags, samples) = (self.colors.tags, self.samples());
        let is_usable = tags.matrix.is_known() && (tags.matrix != Matrix::IDENTITY || samples.model == Model::Rgb);
        // Encoders refuse the reserved codes, which say nothing.
        let usable = |code: u32| if matches!(code, 0 | 3 | 23..) { UNSPECIFIED } else { code };
        ColorTags {
            matrix: if is_usable { tags.matrix } else { Matrix::BT601 },
            primaries: usable(tags.primaries),
            transfer: usable(tags.transfer),
            full_range: tags.full_range.or(Some(true)),
            chroma_location: if samples.chroma == Size::ONE { 0 } else { tags.chroma_location },
            premultiplied: self.premultiplied,
        }
    }
}
