//! Writes an APNG that was made from one: with its default image, its delays and its way of storing pixels.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use png::{BlendOp, DisposeOp};

use super::Original;
use super::compose::DEFAULT_IMAGE;
use super::encode::{CHUNK_BYTES, compress};
use super::header::{Header, pixel_bytes};
use crate::decide::images::png::AS_ASKED;
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::formats::image::{Commission, ImageEncoder};
use crate::formats::packed;
use crate::metadata::png::{follow, push_chunk};
use crate::metadata::{Metadata, Recipient};
use crate::pad::units::{Rect, Size};
use crate::source::VideoFrame;

struct AnimationEncoder {
    original: Arc<Original>,
    /// Whether the first canvas has every value that the original cannot hold.
    may_narrow: bool,
    has_profile: bool,
    header: Option<Header>,
    default_image: Option<Vec<u8>>,
    frames: Vec<Change>,
    last: Option<Picture>,
}

/// What makes one frame of the one before.
struct Change {
    rect: Rect,
    blend: BlendOp,
    data: Vec<u8>,
}

pub fn encoder(commission: Commission<'_>, original: Option<Arc<Original>>) -> Result<Box<dyn ImageEncoder>> {
    let has_new_colors = commission.plan.request.makes_colors();
    Ok(Box::new(AnimationEncoder {
        original: original.context("the input is no APNG")?,
        may_narrow: !has_new_colors && !commission.tuning().options.iter().any(|(key, _)| key == AS_ASKED),
        has_profile: commission.source.metadata.icc().is_some(),
        header: None,
        default_image: None,
        frames: Vec::new(),
        last: None,
    }))
}

impl ImageEncoder for AnimationEncoder {
    fn push(&mut self, stream: usize, frame: VideoFrame, _: &mut Warnings) -> Result<Vec<u8>> {
        let picture = frame.picture;
        let header = match &mut self.header {
            Some(header) => header,
            none => {
                let mut header = Header { interlaced: self.original.header.interlaced, ..Header::plain(&picture)? };
                if self.may_narrow {
                    header.narrow(&picture, Some(&self.original.header), self.has_profile);
                }
                none.insert(header)
            }
        };
        ensure!(
            picture.palette.as_ref().is_none_or(|palette| palette.starts_with(&header.palette)),
            "APNG has one palette, and the frames need several; give --pix-fmt rgba"
        );
        if stream == DEFAULT_IMAGE {
            self.default_image = Some(compress(header, &picture)?);
            return Ok(Vec::new());
        }
        // FFmpeg misplaces a part of a frame that has less than a byte a pixel.
        self.frames.push(match self.last.replace(picture.clone()).filter(|_| header.bits >= 8) {
            Some(last) => change(header, &last, &picture)?,
            None => {
                Change { rect: Rect::whole(picture.size), blend: BlendOp::Source, data: compress(header, &picture)? }
            }
        });
        Ok(Vec::new())
    }

    fn finish(self: Box<Self>, to: &Recipient<'_>, rest: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let words = |numbers: &[usize]| numbers.iter().flat_map(|&n| (n as u32).to_be_bytes()).collect::<Vec<_>>();
        ensure!(!self.frames.is_empty(), "the input gave no frame");
        let mut file = self.header.context("the input gave no frame")?.start(&[]);
        push_chunk(&mut file, b"acTL", &words(&[self.frames.len(), rest.plays().unwrap_or(0) as usize]));
        let mut has_image = self.default_image.is_some();
        for part in self.default_image.iter().flat_map(|data| data.chunks(CHUNK_BYTES)) {
            push_chunk(&mut file, b"IDAT", part);
        }
        let mut sequence = 0;
        let mut push_numbered = |file: &mut Vec<u8>, kind, parts: &[&[u8]]| {
            push_chunk(file, kind, &[words(&[sequence]), parts.concat()].concat());
            sequence += 1;
        };
        for (Change { rect, blend, data }, delay) in self.frames.into_iter().zip(&self.original.delays) {
            let place = words(&[rect.size.width, rect.size.height, rect.x, rect.y]);
            push_numbered(&mut file, b"fcTL", &[&place, delay, &[DisposeOp::None as u8, blend as u8]]);
            for part in data.chunks(CHUNK_BYTES) {
                if has_image {
                    push_numbered(&mut file, b"fdAT", &[part])
                } else {
                    push_chunk(&mut file, b"IDAT", part)
                }
            }
            has_image = true;
        }
        push_chunk(&mut file, b"IEND", &[]);
        follow(rest, to, warnings);
        rest.embed(to, file)
    }
}

/// The smaller of two ways: what has changed with all that lies between, or with clear pixels there.
fn change(header: &Header, last: &Picture, next: &Picture) -> Result<Change> {
    let (bytes, rect) = (pixel_bytes(next), changed_rect(last, next));
    let span = rect.x * bytes..(rect.x + rect.size.width) * bytes;
    let rows = |y| [last, next].map(|picture| &picture.frame.plane(0).row(rect.y + y)[span.clone()]);
    let whole = packed::picture(next.format, rect.size, |y, row| row.copy_from_slice(rows(y)[1]))?;
    let plain = Change { rect, blend: BlendOp::Source, data: compress(header, &whole)? };

    // Many readers blend only palettes and 8-bit alpha channels.
    let clear = match &*next.format.name() {
        "pal8" => header.palette.iter().position(|color| color >> 24 == 0).map(|index| index as u8),
        "rgba" | "ya8" if header.color.samples() == bytes => Some(0),
        _ => None,
    };
    let Some(clear) = clear else { return Ok(plain) };
    let is_opaque = |pixel: &[u8]| match pixel {
        &[index] => header.palette.get(usize::from(index)).is_some_and(|color| color >> 24 == 0xff),
        _ => pixel.ends_with(&[0xff]),
    };
    let mut is_exact = true;
    let sparse = packed::picture(next.format, rect.size, |y, row| {
        let [old, new] = rows(y).map(|row| row.chunks_exact(bytes));
        for (to, (old, new)) in row.chunks_exact_mut(bytes).zip(old.zip(new)) {
            is_exact &= old == new || is_opaque(new);
            if old == new { to.fill(clear) } else { to.copy_from_slice(new) }
        }
    })?;
    let data = is_exact.then(|| compress(header, &sparse)).transpose()?.filter(|data| data.len() < plain.data.len());
    Ok(data.map_or(plain, |data| Change { rect, blend: BlendOp::Over, data }))
}

/// The least rectangle around all that differs, or one pixel if nothing does.
fn changed_rect(last: &Picture, next: &Picture) -> Rect {
    let (bytes, mut bounds) = (pixel_bytes(next), None::<[usize; 4]>);
    for (y, (old, new)) in last.frame.plane(0).rows().zip(next.frame.plane(0).rows()).enumerate() {
        if old != new {
            let first = old.iter().zip(new).position(|(old, new)| old != new).unwrap_or(0) / bytes;
            let last = old.iter().zip(new).rposition(|(old, new)| old != new).unwrap_or(0) / bytes;
            let [left, top, right, _] = bounds.unwrap_or([first, y, last, y]);
            bounds = Some([left.min(first), top, right.max(last), y]);
        }
    }
    let [x, y, right, bottom] = bounds.unwrap_or_default();
    Rect { x, y, size: Size::new(right - x + 1, bottom - y + 1) }
}
