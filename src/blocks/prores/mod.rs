//! ProRes (SMPTE RDD 36). Slices that land whole are copied, and the levels of the others are regrouped.

mod alpha;
mod bits;
mod border;
mod canvas;
mod codebook;
mod edge;
mod frame;
mod layout;
mod levels;
mod picture;
mod regroup;
mod slice;
#[cfg(test)]
mod tests;

use super::{BlockCodec, BlockPadder, Placement, Refusal, damaged, unfit};
use crate::pad::units::Size;
use border::Border;
use canvas::Canvas;
use frame::Header;
use layout::Layout;
use picture::Picture;

pub const CODEC: BlockCodec = BlockCodec { grid: |packet| Ok(Header::parse(packet)?.grid()), open };

fn open(packet: &[u8], placement: &Placement) -> Result<Box<dyn BlockPadder>, Refusal> {
    let Placement { canvas, picture, depth, .. } = *placement;
    if !canvas.fits_in(Size::new(u16::MAX.into(), u16::MAX.into())) {
        return Err(unfit("a ProRes frame is at most 65535 pixels each way"));
    }
    let far_corner =
        Size::new(picture.x.saturating_add(picture.size.width), picture.y.saturating_add(picture.size.height));
    if !far_corner.fits_in(canvas) {
        return Err(unfit("the picture is not all on the canvas"));
    }
    if !(8..=16).contains(&depth) {
        return Err(unfit(format!("ProRes is not decoded to {depth} bits")));
    }
    let padder = Padder(*placement);
    padder.check(&Header::parse(packet)?)?;
    Ok(Box::new(padder))
}

/// A border's slices take microseconds to code, so each picture gets its own, which suit its header.
struct Padder(Placement);

impl Padder {
    fn check(&self, header: &Header) -> Result<(), Refusal> {
        let Placement { canvas, picture, .. } = self.0;
        if header.size != picture.size {
            return Err(unfit(format!("a frame is {}, not {}", header.size, picture.size)));
        }
        if !Size::new(picture.x, picture.y).is_multiple_of(header.grid()) {
            return Err(unfit(format!("the picture is not on a frame's grid of {}", header.grid())));
        }
        // One field then has a row of macroblocks more than the other, but FFmpeg expects as many in each.
        match [picture.size.height, canvas.height].into_iter().find(|lines| header.is_interlaced() && lines % 32 == 1) {
            Some(lines) => Err(unfit(format!("decoders differ over interlaced ProRes of {lines} lines"))),
            None => Ok(()),
        }
    }
}

impl BlockPadder for Padder {
    fn pad(&self, packet: &[u8]) -> Result<Vec<u8>, Refusal> {
        let header = Header::parse(packet)?;
        self.check(&header)?;
        let border = Border::new(&header, &self.0);
        let (mut rest, macroblocks) = (&packet[header.bytes.len()..], header.size.in_blocks(header.grid()));
        let sources = header.fields.iter().map(|_| Picture::take(&mut rest, macroblocks));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let canvases = (sources.iter().zip(header.fields))
            .map(|(source, field)| Canvas::new(&Layout::new(&header, &border, source, *field, &self.0)))
            .collect::<Result<Vec<_>, _>>()?;

        let pictures: Vec<_> = canvases.iter().map(Canvas::slices).collect();
        let length = header.bytes.len() + pictures.iter().map(|slices| picture::length(slices)).sum::<usize>();
        let length = u32::try_from(length).map_err(|_| unfit("a ProRes frame is at most 4 GiB"))?;
        let mut padded = header.start_packet(self.0.canvas, length);
        for (slices, canvas) in pictures.iter().zip(&canvases) {
            picture::write(slices, canvas.slice_width, &mut padded);
        }
        Ok(padded)
    }

    fn state_matrix(&self, packet: &mut [u8], matrix: u8) {
        packet[frame::MATRIX] = matrix;
    }
}
