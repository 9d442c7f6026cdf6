//! Puts the blocks of one texture among those of the border.

use std::array::from_fn;

use super::format::{BLOCK, Format};
use super::{Placement, Refusal, too_large, unfit};
use crate::pad::units::{Rect, Size};
use crate::texture::Pixel;

/// A packet's size is an `int` in FFmpeg.
const MOST_BYTES: usize = i32::MAX as usize;

pub struct Canvas {
    pub format: Format,
    size: Size,
    picture: Rect,
    color: Pixel,
    /// Whether the border is not wholly clear.
    seen: bool,
    /// A row of blocks that are all border.
    border: Vec<u8>,
}

impl Canvas {
    pub fn new(format: Format, placement: &Placement, color: Pixel, seen: bool) -> Result<Canvas, Refusal> {
        let Placement { canvas: size, picture, .. } = *placement;
        let fits = |start: usize, length: usize, side: usize| length > 0 && length <= side.saturating_sub(start);
        if !fits(picture.x, picture.size.width, size.width) || !fits(picture.y, picture.size.height, size.height) {
            return Err(unfit("the picture does not lie within the canvas"));
        }
        if !Size::new(picture.x, picture.y).is_multiple_of(BLOCK) {
            return Err(unfit(format!("the picture is not on Hap's grid of {BLOCK}")));
        }
        let blocks = size.in_blocks(BLOCK);
        if blocks.width.saturating_mul(blocks.height) > MOST_BYTES / format.block_bytes() {
            return Err(too_large());
        }
        let (color, mut block) = (format.stored(color), vec![0; format.block_bytes()]);
        format.encode([color; 16], &mut block).map_err(|cause| unfit(cause.to_string()))?;
        Ok(Canvas { format, size, picture, color, seen, border: block.repeat(blocks.width) })
    }

    pub fn picture_bytes(&self) -> usize {
        let blocks = self.picture.size.in_blocks(BLOCK);
        blocks.width * blocks.height * self.format.block_bytes()
    }

    /// The padded texture, given one of [`Canvas::picture_bytes`].
    pub fn around(&self, texture: &[u8]) -> Result<Vec<u8>, Refusal> {
        let (Canvas { size, picture, border, .. }, bytes) = (self, self.format.block_bytes());
        let (blocks, rows) = (picture.size.in_blocks(BLOCK), size.in_blocks(BLOCK).height);
        let (left, top, row_bytes) = (picture.x / 4 * bytes, picture.y / 4, blocks.width * bytes);
        // The blocks before these are kept. One that the canvas cuts off where the picture did is as good as whole.
        let kept = |start, length: usize, side| if start + length == side { length.div_ceil(4) } else { length / 4 };
        let kept_columns = kept(picture.x, picture.size.width, size.width);
        let kept_rows = kept(picture.y, picture.size.height, size.height);

        let mut padded = Vec::with_capacity(rows * border.len());
        (0..top).for_each(|_| padded.extend_from_slice(border));
        for (row, source) in texture.chunks_exact(row_bytes).enumerate() {
            padded.extend_from_slice(&border[..left]);
            let start = padded.len();
            padded.extend_from_slice(source);
            for column in if row < kept_rows { kept_columns } else { 0 }..blocks.width {
                self.mend(column, row, &mut padded[start + column * bytes..][..bytes])
                    .map_err(|cause| unfit(cause.to_string()))?;
            }
            padded.extend_from_slice(&border[left + row_bytes..]);
        }
        (top + blocks.height..rows).for_each(|_| padded.extend_from_slice(border));
        Ok(padded)
    }

    /// Codes a block at the picture's edge again, with border for the part that was hidden.
    fn mend(&self, column: usize, row: usize, block: &mut [u8]) -> anyhow::Result<()> {
        let (Canvas { size, picture, .. }, old) = (self, self.format.decode(block)?);
        // A colour that cannot be seen need not take its share of the block's few colours from the picture.
        let color = if self.seen { self.color } else { [old[0][0], old[0][1], old[0][2], 0.0] };
        let pixel = |index: usize| {
            // Nor need what is still hidden, beyond the canvas.
            let x = (column * 4 + index % 4).min(size.width - picture.x - 1);
            let y = (row * 4 + index / 4).min(size.height - picture.y - 1);
            if x < picture.size.width && y < picture.size.height { old[y % 4 * 4 + x % 4] } else { color }
        };
        self.format.encode(from_fn(pixel), block)
    }
}
