//! JPEG and Motion JPEG, through libjpeg's coefficients.

mod component;

use std::ops::Range;

use anyhow::Result;
use component::Component;

use super::{BlockCodec, BlockPadder, Placement, Refusal, damaged, unfit};
use crate::imaging::jpeg::{BLOCK, Coefficients, Color, Decompressor, Header, Rewrite};
use crate::metadata::jpeg::{APP0, APP2, COMMENT, metadata_length, segments};
use crate::pad::units::{Orientation, Rect, Size};

pub const CODEC: BlockCodec = BlockCodec { grid, open };

/// A border that is further from its colour than this many levels can be seen to be.
const MOST_ERROR: f64 = 2.0;
/// A picture with a longer side than this has enough blocks for their means to make a thumbnail.
const LARGE: usize = 1280;

fn header(packet: &[u8]) -> Result<Header, Refusal> {
    let refuse = |cause| unfit(format!("libjpeg does not read it: {cause}"));
    Decompressor::new(packet).map(|decompressor| decompressor.header).map_err(refuse)
}

/// An MCU, as it is stored.
fn grid(packet: &[u8]) -> Result<Size, Refusal> {
    let header = header(packet)?;
    // A lone component has MCUs of one block, whatever it says.
    let mcu = if header.sampling.len() == 1 { Size::ONE } else { header.mcu() };
    Ok(Size::new(mcu.width * BLOCK, mcu.height * BLOCK))
}

fn open(first: &[u8], placement: &Placement) -> Result<Box<dyn BlockPadder>, Refusal> {
    let header = header(first)?;
    if header.size != placement.picture.size {
        return Err(unfit("each frame is two fields, or is cropped"));
    }
    Ok(Box::new(Frames(header, *placement)))
}

/// Pads frames that are like this one.
struct Frames(Header, Placement);

impl BlockPadder for Frames {
    fn pad(&self, packet: &[u8]) -> Result<Vec<u8>, Refusal> {
        let Frames(first, placement) = self;
        let own = Decompressor::new(packet).map_err(|cause| damaged(cause.to_string()))?.header;
        if (own.size, own.color, &own.sampling) != (first.size, first.color, &first.sampling) {
            return Err(unfit("a frame has another size or subsampling than the first"));
        }
        let padded = pad(packet, Rect::whole(own.size), placement, Orientation::UPRIGHT, false);
        let Padded { file, damage, .. } = padded.map_err(|cause| damaged(format!("{cause:#}")))?;
        if let Some(cause) = damage {
            return Err(damaged(cause));
        }
        // These say how the frame is shown. Others hold offsets into it, or describe it as it was.
        let is_kept = |(marker, data): &(u8, &[u8])| match *marker {
            APP0 => data.starts_with(b"JFIF"),
            marker => matches!(marker, APP2 | COMMENT),
        };
        let kept = segments(packet).filter(is_kept);
        let mut frame = file[..2].to_vec();
        kept.for_each(|(marker, data)| {
            frame.extend([&[0xff, marker], &(data.len() as u16 + 2).to_be_bytes(), data].concat())
        });
        // libjpeg starts with either JFIF's segment or Adobe's, which says what the components are.
        frame.extend(&file[if file[3] == APP0 { metadata_length(&file) } else { 2 }..]);
        Ok(frame)
    }
}

/// A padded picture, with no metadata.
pub struct Padded {
    pub file: Vec<u8>,
    /// What is wrong with the source, of which all that could be read is used.
    pub damage: Option<String>,
    /// A rough copy for a thumbnail, if that was asked for: its size, and its pixels in the components of the border.
    pub preview: Option<(Size, Vec<[u8; 4]>)>,
}

/// Turns `crop` of `file` upright and pads it. The corner that was its first lies on the grid, there and on the canvas.
pub fn pad(file: &[u8], crop: Rect, placement: &Placement, turn: Orientation, has_preview: bool) -> Result<Padded> {
    let source = Coefficients::read(Decompressor::new(file)?)?;
    let (header, canvas) = (source.header(), placement.canvas);
    let sampling: Vec<_> = match header.sampling[..] {
        [_] => vec![Size::ONE],
        _ => header.sampling.iter().map(|blocks| turn.apply(*blocks)).collect(),
    };
    let mcu = sampling.iter().fold(Size::ONE, |most, blocks| most.max(*blocks));
    let color = stored_color(header.color, placement.color);
    let new = |index: usize| {
        let (number, steps) = source.steps[index];
        // A step that divides the old one leaves the picture as it is.
        let sharers = || source.steps.iter().zip(color).filter(|((other, _), _)| *other == number);
        let is_near = |step: u16| sharers().all(|(_, level)| component::nearest_dc(level, step).1 <= MOST_ERROR);
        let dc_step = (1..=steps[0]).rev().find(|step| steps[0].is_multiple_of(*step) && is_near(*step)).unwrap_or(1);
        let (own, most) = (turn.apply(sampling[index]), turn.apply(mcu));
        let blocks = |span: Range<usize>, own: usize, most: usize| {
            span.start * own / (most * BLOCK)..(span.end * own).div_ceil(most * BLOCK)
        };
        let (columns, rows) =
            (blocks(crop.columns(), own.width, most.width), blocks(crop.rows(), own.height, most.height));
        let rows = source.rows(index)[rows].iter().map(|row| &row[columns.clone()]).collect();
        Component::new(rows, steps, dc_step, color[index], (sampling[index], mcu), placement, turn)
    };
    let components: Vec<_> = (0..sampling.len()).map(new).collect();
    let preview = has_preview.then(|| {
        let is_large = canvas.width.max(canvas.height) > LARGE;
        let size = if is_large { canvas.in_blocks(Size::new(BLOCK, BLOCK)) } else { canvas };
        let mut pixels = vec![[0; 4]; size.width * size.height];
        for (index, component) in components.iter().enumerate() {
            let (width, samples) = component.samples(is_large);
            let place = |at: usize| {
                let (x, y) = (at % size.width * sampling[index].width, at / size.width * sampling[index].height);
                y / mcu.height * width + x / mcu.width
            };
            pixels.iter_mut().enumerate().for_each(|(at, pixel)| pixel[index] = samples[place(at)]);
        }
        pixels.iter_mut().for_each(|pixel| *pixel = shown_color(header.color, *pixel));
        (size, pixels)
    });
    let steps = source.steps.iter().zip(&components).map(|((number, _), component)| (*number, component.steps));
    let rewrite = Rewrite { size: canvas, sampling, steps: steps.collect() };
    let mut damage = source.complaints.damage.clone();
    let file = source.write(&rewrite, &|index, y, row| components[index].fill(y, row)).or_else(|cause| {
        // Damage can add up to values that have no code.
        damage.get_or_insert(cause.root_cause().to_string());
        source.write(&rewrite, &|index, y, row| {
            components[index].fill(y, row);
            component::clamp(row);
        })
    })?;
    Ok(Padded { file, damage, preview })
}

/// The levels that a file stores for these code values. It has 255 for no ink, but YCCK takes inks for light.
fn stored_color(color: Color, codes: [f64; 4]) -> [f64; 4] {
    let [red, green, blue, black] = codes;
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    match color {
        Color::Cmyk => codes.map(|ink| 255.0 - ink),
        Color::Ycck => [luma, 128.0 + (blue - luma) / 1.772, 128.0 + (red - luma) / 1.402, 255.0 - black],
        _ => codes,
    }
}

/// The reverse of [`stored_color`].
fn shown_color(color: Color, levels: [u8; 4]) -> [u8; 4] {
    let [luma, cb, cr, black] = levels.map(f64::from);
    let (red, blue) = (luma + 1.402 * (cr - 128.0), luma + 1.772 * (cb - 128.0));
    match color {
        Color::Cmyk => levels.map(|level| 255 - level),
        Color::Ycck => [red, (luma - 0.299 * red - 0.114 * blue) / 0.587, blue, 255.0 - black].map(|ink| ink as u8),
        _ => levels,
    }
}
