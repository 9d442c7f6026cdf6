//! DNxHR (SMPTE ST 2019-1, VC-3): bars above and below, by rows of macroblocks.

mod bits;
mod border;
mod codes;
mod frame;
mod macroblock;
mod profile;
mod tables;
#[cfg(test)]
mod tests;

use self::border::Border;
use self::frame::{Format, bytes_of};
use self::macroblock::RowReader;
use self::profile::MACROBLOCK;
use super::{BlockCodec, BlockPadder, Placement, Refusal, damaged, unfit};

pub const CODEC: BlockCodec = BlockCodec { grid: |packet| Format::read(packet).map(|_| MACROBLOCK), open };

/// FFmpeg decodes no more.
const MOST_LINES: usize = 8192;

struct Padder {
    source: Format,
    canvas: Format,
    border: Border,
    border_row: Vec<u8>,
    rows_above: usize,
    /// Whether the border starts inside the picture's last row.
    shares_row: bool,
}

fn open(packet: &[u8], placement: &Placement) -> Result<Box<dyn BlockPadder>, Refusal> {
    let (source, &Placement { canvas, picture, color, depth }) = (Format::read(packet)?, placement);
    if (picture.size, depth) != (source.size, source.depth) {
        return Err(unfit("a frame has another size or depth than its stream"));
    }
    if picture.x != 0 || canvas.width != picture.size.width {
        return Err(unfit("DNxHR takes bars only above and below"));
    }
    if canvas.height > MOST_LINES {
        return Err(unfit(format!("DNxHR of more than {MOST_LINES} lines is beyond FFmpeg's decoder")));
    }
    let bottom = picture.y.saturating_add(picture.size.height);
    if !picture.y.is_multiple_of(MACROBLOCK.height) || bottom > canvas.height {
        return Err(unfit("the picture is not on the canvas's rows of macroblocks"));
    }
    let border = Border::new(source, color);
    let shares_row = bottom < canvas.height && !bottom.is_multiple_of(MACROBLOCK.height);
    if shares_row {
        border.weights()?;
    }
    let (border_row, rows_above) = (border.row()?, picture.y / MACROBLOCK.height);
    let canvas = Format { size: canvas, ..source };
    Ok(Box::new(Padder { source, canvas, border, border_row, rows_above, shares_row }))
}

impl BlockPadder for Padder {
    fn pad(&self, packet: &[u8]) -> Result<Vec<u8>, Refusal> {
        if Format::read(packet)? != self.source {
            return Err(unfit("the frames differ in size, profile or colour format"));
        }
        let picture = self.source.rows(packet)?;
        let mut rows = vec![&self.border_row[..]; self.canvas.macroblocks().height];
        rows[self.rows_above..][..picture.len()].copy_from_slice(&picture);

        let last = self.rows_above + picture.len() - 1;
        let last_row = std::mem::take(&mut rows[last]);
        let room = self.canvas.payload_bytes().saturating_sub(bytes_of(&rows));
        let shared;
        rows[last] = if self.shares_row {
            shared = self.border.shared_row(last_row, room)?;
            &shared
        } else {
            // Only its codes tell where it ends and the filling starts.
            let mut reader = RowReader::new(self.source.profile, last_row);
            (0..self.source.macroblocks().width).try_for_each(|_| reader.read().map(drop))?;
            reader.consumed()
        };
        if bytes_of(&rows) > self.canvas.payload_bytes() {
            return Err(unfit("a frame and its border exceed the fixed number of bytes that DNxHR gives the canvas"));
        }
        Ok(self.canvas.write(packet, &rows))
    }
}
