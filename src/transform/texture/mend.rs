//! The blocks of a canvas that are neither the colour nor a copy of one of the picture's.
//!
//! They lie along a partial last block, and in borders that follow pixels rather than blocks. What a block shows is
//! the product of a pattern of four columns and one of four rows, so each distinct pair is made once.

use std::array::from_fn;

use anyhow::Result;
use rayon::prelude::*;

use crate::pad::plan::Scene;
use crate::pad::request::Address;
use crate::texture::{Alpha, Level, Pixel, TexelFormat};

/// The pixels of the picture that one block shows along one axis. `None` is the colour.
type Pattern = [Option<usize>; 4];

/// The patterns of one axis.
struct BlockAxis {
    /// The distinct ones, with those first that a copy of a block does not give.
    patterns: Vec<Pattern>,
    /// How many of those there are.
    crooked: usize,
    /// The pattern of each block of the canvas, or `None` where it is all colour.
    blocks: Vec<Option<usize>>,
}

impl BlockAxis {
    fn new(mode: Address, offset: usize, length: usize, canvas: usize) -> BlockAxis {
        let block = |block: usize| {
            let shown = (canvas - block * 4).min(4);
            let pixel =
                |index: usize| mode.resolve((block * 4 + index.min(shown - 1)) as isize - offset as isize, length);
            let (pattern, first): (Pattern, _) = (from_fn(pixel), pixel(0)?);
            let straight = first.is_multiple_of(4) && (0..shown).all(|index| pattern[index] == Some(first + index));
            Some((straight, pattern))
        };
        let blocks: Vec<_> = (0..canvas.div_ceil(4)).map(block).collect();
        let mut distinct: Vec<_> = blocks.iter().flatten().copied().collect();
        distinct.sort_unstable();
        distinct.dedup();
        BlockAxis {
            blocks: blocks.iter().map(|block| distinct.binary_search(block.as_ref()?).ok()).collect(),
            crooked: distinct.partition_point(|(straight, _)| !straight),
            patterns: distinct.into_iter().map(|(_, pattern)| pattern).collect(),
        }
    }
}

/// The new blocks of one level.
pub struct Patches {
    across: BlockAxis,
    down: BlockAxis,
    /// For each slice of the canvas, the source's that it shows.
    slices: Vec<Option<usize>>,
    /// For each source slice and each pattern of rows, a block for each pattern of columns that needs one.
    blocks: Vec<Vec<u8>>,
}

impl Patches {
    /// `None` if copying the blocks of `source` as `scene` says is all that it takes.
    pub fn new(format: &TexelFormat, source: &Level, scene: &Scene) -> Result<Option<Patches>> {
        if !format.is_compressed() || scene.geometry.cells.is_some() {
            return Ok(None);
        }
        let (modes, geometry) = (scene.fill.modes(), scene.geometry);
        let across = BlockAxis::new(modes[0], geometry.picture.x, source.size.width, geometry.canvas.width);
        let down = BlockAxis::new(modes[1], geometry.picture.y, source.size.height, geometry.canvas.height);
        if across.crooked + down.crooked == 0 {
            return Ok(None);
        }
        let maker = Maker { format, source, color: format.decode(&scene.texels[0])?[0] };
        let row = |index: usize| {
            let (slice, rows) = (index / down.patterns.len(), index % down.patterns.len());
            let needed = if rows < down.crooked { across.patterns.len() } else { across.crooked };
            let mut blocks = vec![0; needed * format.texel.bytes];
            let each = blocks.par_chunks_mut(format.texel.bytes).zip(&across.patterns);
            each.try_for_each(|(block, columns)| maker.make(slice, columns, &down.patterns[rows], block))?;
            Ok(blocks)
        };
        let blocks = (0..source.slices * down.patterns.len()).into_par_iter().map(row).collect::<Result<_>>()?;
        let slice = |z: usize| modes[2].resolve(z as isize - geometry.z as isize, source.slices);
        Ok(Some(Patches { across, down, slices: (0..geometry.depth).map(slice).collect(), blocks }))
    }

    pub fn apply(&self, format: &TexelFormat, padded: &Level) -> Result<Level> {
        let bytes = format.texel.bytes;
        Level::build(format, padded.size, padded.slices, |slice, row, blocks| {
            blocks.copy_from_slice(padded.row(slice, row));
            let Some((slice, rows)) = self.slices[slice].zip(self.down.blocks[row]) else { return Ok(()) };
            let patches = &self.blocks[slice * self.down.patterns.len() + rows];
            for (block, columns) in blocks.chunks_exact_mut(bytes).zip(&self.across.blocks) {
                if let Some(patch) = columns.and_then(|columns| patches.get(columns * bytes..(columns + 1) * bytes)) {
                    block.copy_from_slice(patch);
                }
            }
            Ok(())
        })
    }
}

struct Maker<'a> {
    format: &'a TexelFormat,
    source: &'a Level,
    color: Pixel,
}

impl Maker<'_> {
    fn make(&self, slice: usize, columns: &Pattern, rows: &Pattern, block: &mut [u8]) -> Result<()> {
        // For each pixel, the source block that has it and its place in that.
        let origins: [_; 16] = from_fn(|index| {
            let (x, y) = columns[index % 4].zip(rows[index / 4])?;
            Some(((x / 4, y / 4), y % 4 * 4 + x % 4))
        });
        let source = |(column, row)| self.source.texel(self.format, slice, column, row);
        if let Some((first, _)) = origins[0]
            && self.format.can_rearrange()
            && origins.iter().all(|origin| origin.is_some_and(|(from, _)| from == first))
        {
            self.format.rearrange(source(first), origins.map(|origin| origin.map_or(0, |(_, place)| place)), block);
            return Ok(());
        }
        let mut sources: Vec<_> = origins.iter().flatten().map(|(from, _)| *from).collect();
        sources.sort_unstable();
        sources.dedup();
        let decoded = self.format.decode(&sources.iter().map(|&from| source(from)).collect::<Vec<_>>().concat())?;
        let pixel = |(from, place)| decoded[sources.partition_point(|other| *other < from) * 16 + place];
        // A colour that cannot be seen need not take its share of the block's few colours from the picture.
        let color = match origins[0].map(pixel) {
            Some([r, g, b, _]) if self.format.alpha == Alpha::Straight && self.color[3] == 0.0 => [r, g, b, 0.0],
            _ => self.color,
        };
        self.format.encode(&origins.map(|origin| origin.map_or(color, pixel)), block)
    }
}
