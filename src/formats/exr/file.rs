//! The parts of a file, and their blocks of pixels.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use exr::block::chunk::{Chunk, CompressedBlock, TileCoordinates};
use exr::compression::Compression;
use exr::meta::attribute::IntegerBounds;
use exr::meta::header::Header;
use exr::meta::{BlockDescription, MetaData};
use rayon::prelude::*;

use super::blocks;
use super::raster::{Raster, size_of};
use crate::diagnostics::{Warnings, coded};
use crate::ffmpeg::too_large;
use crate::formats::still::ADVICE;
use crate::metadata::exr::{self as attributes, Attribute, DEEP, FLAGS};
use crate::pad::limits;
use crate::pad::units::Size;

/// The most memory that the channels of one file may take, and the most that it may have.
const MOST_BYTES: usize = 8 << 30;
const MOST_CHANNELS: usize = 4096;
/// The code of DWAB. The methods that came later are not in the crate.
const LAST_COMPRESSION: u8 = 9;
/// About this much is decompressed at a time.
const BATCH_BYTES: usize = 16 << 20;

pub struct File {
    bytes: Vec<u8>,
    meta: MetaData,
    /// Of each part: its attributes as they are stored, and where each block that is there starts.
    pub attributes: Vec<Vec<Attribute>>,
    blocks: Vec<HashMap<TileCoordinates, usize>>,
    /// Whether anything follows the last block.
    pub has_tail: bool,
}

impl File {
    pub fn parse(bytes: Vec<u8>) -> Result<File> {
        if bytes.get(FLAGS).is_some_and(|flags| flags & DEEP != 0) {
            return Err(coded!(Unsupported, "it is a deep EXR, which gpupad cannot read; flatten it first"));
        }
        let (attributes, body) =
            attributes::headers(&bytes).with_context(|| format!("the file ends inside its EXR header; {ADVICE}"))?;
        let tables = bytes.len() - body.len();
        attributes.iter().try_for_each(|attributes| check_compression(attributes))?;
        let meta = MetaData::read_from_buffered(&bytes[..], false).map_err(|cause| match cause {
            exr::error::Error::NotSupported(what) => {
                coded!(Unsupported, "it is a kind of EXR that gpupad cannot read ({what}); save it as a plain one")
            }
            cause => anyhow!("the EXR header is damaged ({cause}); {ADVICE}"),
        })?;
        ensure!(!attributes.is_empty() && attributes.len() == meta.headers.len(), "the EXR has no parts; {ADVICE}");
        let blocks = vec![HashMap::new(); attributes.len()];
        let mut file = File { bytes, meta, attributes, blocks, has_tail: false };
        file.check()?;
        file.find_blocks(tables)?;
        Ok(file)
    }

    pub fn headers(&self) -> &[Header] {
        &self.meta.headers
    }

    pub fn header(&self, part: usize) -> &Header {
        &self.meta.headers[part]
    }

    /// The display window, which all parts share.
    pub fn display(&self) -> IntegerBounds {
        self.header(0).shared_attributes.display_window
    }

    pub fn is_whole(&self) -> bool {
        self.headers().iter().zip(&self.blocks).all(|(header, blocks)| blocks.len() >= header.chunk_count)
    }

    fn check(&self) -> Result<()> {
        let (mut bytes, mut channels) = (0, 0);
        for header in self.headers() {
            let tile = match header.blocks {
                BlockDescription::Tiles(tiles) => Size::new(tiles.tile_size.0, tiles.tile_size.1),
                BlockDescription::ScanLines => Size::ONE,
            };
            let sizes = [size_of(self.display()), size_of(header.data_window()), tile];
            if let Some(excess) = sizes.into_iter().find_map(limits::excess) {
                return Err(too_large(&excess));
            }
            let is_sound = !header.deep
                && header.shared_attributes.display_window == self.display()
                && !header.channels.list.is_empty()
                && header.channels.list.iter().all(|channel| blocks::is_on_grid(header, channel.sampling));
            ensure!(is_sound, "the EXR header is damaged: its windows and channels do not agree; {ADVICE}");
            if !blocks::can_decompress(header) {
                return Err(coded!(
                    Unsupported,
                    "it is an EXR whose channels are subsampled in a way that gpupad cannot read with {}; save it with \
                     ZIP compression",
                    header.compression
                ));
            }
            channels += header.channels.list.len();
            bytes += header.channels.bytes_per_pixel * header.layer_size.area().max(self.display().size.area());
            if bytes > MOST_BYTES || channels > MOST_CHANNELS {
                return Err(coded!(
                    TooLarge,
                    "its channels are over the limit of {MOST_CHANNELS}, or of {} GiB in all; split the image",
                    MOST_BYTES >> 30
                ));
            }
        }
        Ok(())
    }

    /// Goes by the tables of offsets at `tables`, and then from block to block, as a writer may have left them empty.
    fn find_blocks(&mut self, tables: usize) -> Result<()> {
        let first = tables + 8 * self.headers().iter().map(|header| header.chunk_count).sum::<usize>();
        ensure!(first < self.bytes.len(), "the file is cut short: it ends before its pixels begin; {ADVICE}");
        let offsets = self.bytes[tables..first].as_chunks().0.iter().map(|&offset| u64::from_le_bytes(offset) as usize);
        let mut offsets: Vec<_> = offsets.filter(|offset| *offset >= first).collect();
        offsets.sort_unstable();
        let mut end = first;
        for offset in offsets {
            if offset >= end {
                end = self.add_block(offset).unwrap_or(end);
            }
        }
        let mut next = first;
        while !self.is_whole()
            && let Some(after) = self.add_block(next)
        {
            (next, end) = (after, end.max(after));
        }
        self.has_tail = self.is_whole() && self.bytes[end..].iter().any(|&byte| byte != 0);
        Ok(())
    }

    /// Notes the block at `offset`, if there is one, and gives its end.
    fn add_block(&mut self, offset: usize) -> Option<usize> {
        let mut rest = self.bytes.get(offset..)?;
        let chunk = Chunk::read(&mut rest, &self.meta).ok()?;
        let header = self.header(chunk.layer_index);
        let place = header.get_block_data_indices(&chunk.compressed_block).ok()?;
        header.get_absolute_block_pixel_coordinates(place).ok()?;
        let end = self.bytes.len() - rest.len();
        if pixels(chunk.compressed_block).is_empty() {
            return None;
        }
        self.blocks[chunk.layer_index].entry(place).or_insert(offset);
        Some(end)
    }

    /// The channels of `part` within the display window. They are zero where the file has no data.
    pub fn decode(&self, part: usize, warnings: &mut Warnings) -> Result<Vec<Raster>> {
        let (header, display) = (self.header(part), self.display());
        let channels = header.channels.list.iter();
        let mut rasters: Vec<_> = channels.map(|channel| Raster::new(channel.sample_type, size_of(display))).collect();
        let blocks: Vec<_> =
            self.blocks[part].iter().filter(|(place, _)| place.is_largest_resolution_level()).collect();
        let decompress = |&(&place, &offset): &(&TileCoordinates, &usize)| {
            let area = header.get_absolute_block_pixel_coordinates(place).ok()?;
            let chunk = Chunk::read(&mut &self.bytes[offset..], &self.meta).ok()?;
            Some((area, blocks::decompress(header, pixels(chunk.compressed_block), area)?))
        };
        let batch = match header.compression {
            Compression::Uncompressed => 1,
            _ => (BATCH_BYTES / header.max_block_byte_size()).max(2),
        };
        let mut good = 0;
        for batch in blocks.chunks(batch) {
            for (area, bytes) in batch.par_iter().filter_map(decompress).collect::<Vec<_>>() {
                scatter(header, area, &bytes, display, &mut rasters);
                good += 1;
            }
        }
        if good == 0 && self.headers().len() == 1 {
            bail!("no block of its pixels is whole");
        }
        if good < blocks.len() {
            warnings.note_damage("a block of pixels cannot be decompressed");
        }
        Ok(rasters)
    }
}

fn check_compression(attributes: &[Attribute]) -> Result<()> {
    let name = match attributes::find(attributes, "compression") {
        Some([10 | 11]) => "HTJ2K compression".to_owned(),
        Some(&[code]) if code > LAST_COMPRESSION => format!("compression method {code}"),
        _ => return Ok(()),
    };
    Err(coded!(Unsupported, "it is an EXR with {name}, which gpupad cannot read; save it with ZIP or PIZ compression"))
}

fn pixels(block: CompressedBlock) -> Vec<u8> {
    match block {
        CompressedBlock::ScanLine(block) => block.compressed_pixels_le,
        CompressedBlock::Tile(block) => block.compressed_pixels_le,
        _ => Vec::new(),
    }
}

/// Puts the lines of the block at `area` of the data window into `rasters`, as far as they show in `display`.
fn scatter(header: &Header, area: IntegerBounds, mut bytes: &[u8], display: IntegerBounds, rasters: &mut [Raster]) {
    let corner = header.data_window().position - display.position;
    let (left, top) = (i64::from(corner.0) + i64::from(area.position.0), i64::from(corner.1));
    let shown = |start: i64, length: usize, whole: usize| {
        let clip = |at: i64| at.clamp(0, whole as i64) as usize;
        clip(start)..clip(start + length as i64)
    };
    let columns = shown(left, area.size.0, display.size.0);
    let skipped = (columns.start as i64 - left) as usize;
    for (y, index, length) in blocks::lines(header, area) {
        let (line, raster) = (bytes.split_off(..length).unwrap_or_default(), &mut rasters[index]);
        let (sampling, size) = (header.channels.list[index].sampling, raster.kind.bytes_per_sample());
        for row in shown(top + y as i64, sampling.1, display.size.1).filter(|_| !columns.is_empty()) {
            let run = raster.run_mut(columns.start, row, columns.len());
            if sampling.0 == 1 {
                run.copy_from_slice(&line[skipped * size..][..run.len()]);
                continue;
            }
            for (x, sample) in run.chunks_exact_mut(size).enumerate() {
                sample.copy_from_slice(&line[(skipped + x) / sampling.0 * size..][..size]);
            }
        }
    }
}
