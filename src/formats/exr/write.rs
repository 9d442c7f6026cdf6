//! Parts to the bytes of a file.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock, CompressedTileBlock, TileCoordinates};
use exr::math::Vec2;
use exr::meta::attribute::{self, AttributeValue, IntegerBounds, LineOrder};
use exr::meta::header::Header;
use exr::meta::{BlockDescription, compute_level_size, magic_number};
use rayon::prelude::*;

use super::blocks;
use super::raster::{Raster, size_of};
use crate::metadata::exr::{Attribute, LONG_NAMES, MULTIPART, SHORT_NAME, TILED, find};
use crate::pad::units::{Rect, Size};

const VERSION: u8 = 2;
/// What a header has even if its source did not.
const REQUIRED: [&str; 4] = ["lineOrder", "pixelAspectRatio", "screenWindowCenter", "screenWindowWidth"];

pub struct Part {
    /// How it is stored.
    pub header: Header,
    /// All the rest. The header replaces any of these that say how it is stored.
    pub attributes: Vec<Attribute>,
    /// The display window of each of the header's channels. The data window lies within that.
    pub rasters: Vec<Raster>,
}

pub fn file(parts: Vec<Part>) -> Result<Vec<u8>> {
    let is_multipart = parts.len() > 1;
    let (mut headers, mut flags) = (Vec::new(), if is_multipart { MULTIPART } else { 0 });
    for part in &parts {
        let attributes = part.all_attributes(is_multipart)?;
        let has_long_channel = part.header.channels.list.iter().any(|c| c.name.as_slice().len() > SHORT_NAME);
        if has_long_channel || attributes.iter().any(Attribute::has_long_name) {
            flags |= LONG_NAMES;
        }
        if part.header.blocks.has_tiles() && !is_multipart {
            flags |= TILED;
        }
        for attribute in attributes {
            headers.extend(attribute.bytes().context("an EXR attribute is too long")?);
        }
        headers.push(0);
    }
    headers.extend(is_multipart.then_some(0));
    let mut file = [&magic_number::BYTES[..], &[VERSION, flags, 0, 0], &headers].concat();
    let (mut table, count) = (file.len(), parts.len());
    file.resize(table + 8 * parts.iter().map(|part| part.header.chunk_count).sum::<usize>(), 0);
    for (layer_index, part) in parts.into_iter().enumerate() {
        for (entry, compressed_block) in part.blocks()? {
            let offset = file.len() as u64;
            file[table + 8 * entry..][..8].copy_from_slice(&offset.to_le_bytes());
            Chunk { layer_index, compressed_block }.write(&mut file, count)?;
        }
        table += 8 * part.header.chunk_count;
    }
    Ok(file)
}

impl Part {
    fn all_attributes(&self, is_multipart: bool) -> Result<Vec<Attribute>> {
        let mut all = self.attributes.clone();
        for (name, value) in self.header.all_named_attributes() {
            let text = str::from_utf8(name).unwrap_or_default();
            let is_wanted = match text {
                "channels" | "compression" | "dataWindow" | "displayWindow" => true,
                "chunkCount" => is_multipart || find(&all, text).is_some(),
                _ => REQUIRED.contains(&text) && find(&all, text).is_none(),
            };
            if is_wanted {
                set(&mut all, name, &value)?;
            }
        }
        Ok(all)
    }

    /// Each block with its place in the table of offsets, in the order in which they are stored.
    fn blocks(&self) -> Result<Vec<(usize, CompressedBlock)>> {
        let header = &self.header;
        let places: Vec<_> = header.blocks_increasing_y_order().map(|block| block.location).enumerate().collect();
        let corner = header.data_window().position - header.shared_attributes.display_window.position;
        let top = Rect { x: corner.0 as usize, y: corner.1 as usize, size: size_of(header.data_window()) };
        let mut blocks = Vec::new();
        // The level that was made last, and the first in its row if the levels shrink along each axis apart.
        let (mut last, mut first): (Option<Vec<Raster>>, Option<Vec<Raster>>) = (None, None);
        for level in places.chunk_by(|(_, a), (_, b)| a.level_index == b.level_index) {
            let Vec2(across, down) = level[0].1.level_index;
            if let (BlockDescription::Tiles(tiles), 1..) = (header.blocks, across + down) {
                let side = |whole, level| compute_level_size(tiles.rounding_mode, whole, level);
                let size = Size::new(side(top.size.width, across), side(top.size.height, down));
                let larger = if across == 0 { &first } else { &last };
                let (rasters, area) = self.level(larger.as_deref().or(first.as_deref()), top);
                let smaller = Some(rasters.iter().map(|raster| raster.reduced(area, size)).collect());
                (last, first) = if across == 0 { (None, smaller) } else { (smaller, first) };
            }
            let (rasters, area) = self.level(last.as_deref().or(first.as_deref()), top);
            let mut level = level.to_vec();
            if header.line_order == LineOrder::Decreasing {
                level.sort_by_key(|(_, place)| Reverse(place.tile_index.1));
            }
            let compress = |(entry, place)| anyhow::Ok((entry, self.block(place, rasters, area)?));
            blocks.extend(level.into_par_iter().map(compress).collect::<Result<Vec<_>>>()?);
        }
        Ok(blocks)
    }

    /// The channels of a `smaller` level or else of the `top` one, and the data window in them.
    fn level<'a>(&'a self, smaller: Option<&'a [Raster]>, top: Rect) -> (&'a [Raster], Rect) {
        smaller.map_or((&self.rasters[..], top), |rasters| (rasters, Rect::whole(rasters[0].size)))
    }

    fn block(&self, place: TileCoordinates, rasters: &[Raster], data: Rect) -> Result<CompressedBlock> {
        let header = &self.header;
        let area @ IntegerBounds { position, size } = header.get_absolute_block_pixel_coordinates(place)?;
        let mut bytes = Vec::with_capacity(size.area() * header.channels.bytes_per_pixel);
        for (y, index, _) in blocks::lines(header, area) {
            let raster = &rasters[index];
            let run = raster.run(data.x + position.0 as usize, data.y + y, size.0);
            match header.channels.list[index].sampling.0 {
                1 => bytes.extend_from_slice(run),
                step => bytes.extend(run.chunks_exact(raster.kind.bytes_per_sample()).step_by(step).flatten()),
            }
        }
        let compressed_pixels_le = blocks::compress(header, bytes, area)?;
        Ok(match header.blocks {
            BlockDescription::Tiles(_) => {
                CompressedBlock::Tile(CompressedTileBlock { coordinates: place, compressed_pixels_le })
            }
            BlockDescription::ScanLines => CompressedBlock::ScanLine(CompressedScanLineBlock {
                y_coordinate: header.data_window().position.1 + position.1,
                compressed_pixels_le,
            }),
        })
    }
}

/// Replaces the attribute called `name`, or adds it.
pub fn set(attributes: &mut Vec<Attribute>, name: &[u8], value: &AttributeValue) -> Result<()> {
    let mut bytes = Vec::new();
    attribute::write(name, value, &mut bytes)?;
    let new = Attribute::take(&mut &bytes[..]).context("cannot make an EXR attribute")?;
    match attributes.iter_mut().find(|old| old.name == name) {
        Some(old) => *old = new,
        None => attributes.push(new),
    }
    Ok(())
}
