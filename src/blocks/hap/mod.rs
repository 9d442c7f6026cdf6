//! Hap: a frame is one or two GPU textures, each perhaps compressed with Snappy.

mod canvas;
mod format;
mod frame;
mod packing;
mod section;
#[cfg(test)]
mod tests;

use self::canvas::Canvas;
use self::format::{BLOCK, Format};
use self::frame::{Frame, Image};
use super::{BlockCodec, BlockPadder, Placement, Refusal, damaged, unfit};

pub const CODEC: BlockCodec = BlockCodec { grid: |_| Ok(BLOCK), open };

/// A canvas for each texture of a frame.
struct Padder(Vec<Canvas>);

fn open(packet: &[u8], placement: &Placement) -> Result<Box<dyn BlockPadder>, Refusal> {
    let images = Frame::read(packet)?.images;
    let most = f64::from(placement.depth).exp2() - 1.0;
    let color = placement.color.map(|value| (value / most) as f32);
    let canvas = |image: &Image<'_>| {
        let (color, seen) = match (image.format, images.len()) {
            (Format::Alpha, 2) => ([color[3]; 4], true),
            (Format::Rgba | Format::Bc7, _) | (_, 2) => (color, color[3] > 0.0),
            _ => (color, true),
        };
        Canvas::new(image.format, placement, color, seen)
    };
    Ok(Box::new(Padder(images.iter().map(canvas).collect::<Result<_, _>>()?)))
}

impl BlockPadder for Padder {
    fn pad(&self, packet: &[u8]) -> Result<Vec<u8>, Refusal> {
        let frame = Frame::read(packet)?;
        let other_variant = || unfit("the variant of Hap changes within the stream");
        if frame.images.len() != self.0.len() {
            return Err(other_variant());
        }
        let pad = |image: &Image<'_>| {
            let canvas = self.0.iter().find(|canvas| canvas.format == image.format).ok_or_else(other_variant)?;
            canvas.around(&image.texture(canvas.picture_bytes())?)
        };
        frame.with_textures(&frame.images.iter().map(pad).collect::<Result<Vec<_>, _>>()?)
    }
}

fn too_large() -> Refusal {
    unfit("the canvas is too large for a frame of Hap")
}
