//! Reads an APNG: each frame drawn over what those before have left, and the default image if that is no frame.

use std::sync::Arc;

use anyhow::{Context, Result};
use png::{BlendOp, ColorType, DisposeOp};

use super::Original;
use super::decode::decode;
use super::header::{Header, format_of, pixel_bytes};
use super::parse::{Parsed, Subframe};
use crate::decide::Decision;
use crate::diagnostics::{ErrorCode, OrCode, Warnings};
use crate::ffmpeg::{Picture, Rational};
use crate::formats::{Probed, Reader, packed};
use crate::io::Input;
use crate::metadata::Metadata;
use crate::metadata::bytes::be;
use crate::pad::avutil::{PixFmt, nearest_ratio};
use crate::pad::units::{Rect, gcd};
use crate::pixels::palette::{ENTRIES, OPAQUE};
use crate::pixels::{FrameFormat, convert};
use crate::source::{Item, MediaKind, Payload, Role, Source, Video, VideoFrame};

/// Of a second.
const TICKS: i64 = 100_000;
/// The stream of the default image.
pub const DEFAULT_IMAGE: usize = 1;

pub fn probed(parsed: Parsed, metadata: Metadata, file: Input) -> Result<Probed> {
    let Parsed { header, image, frames, is_cut, fault, .. } = parsed;
    let ticks: Vec<i64> = frames.iter().map(ticks).collect();
    let original = Original { header: header.clone(), delays: frames.iter().map(|frame| frame.delay).collect() };
    let mut stage = Stage::new(header, &frames, is_cut)?;
    let (mut frames, mut warnings) = (frames.into_iter(), Warnings::default());
    let first = stage.draw(frames.next().context("it has no frames")?, &mut warnings)?;

    let mut main = packed::describe(0, "apng", &first, &metadata)?;
    main.inspect(&first, false)?;
    if let Some(palette) = &mut main.palette {
        palette.added = Some(stage.header.palette.len()).filter(|&index| index < ENTRIES);
        main.see_through = stage.header.palette.iter().any(|color| color & OPAQUE != OPAQUE);
    }
    let total: i64 = ticks.iter().sum();
    let (step, mean) =
        (ticks.iter().fold(0, |step, &delay| gcd(step, delay as u64)), total as f64 / ticks.len() as f64);
    // Uneven delays may have only a very fine clock in common.
    let period = if mean > 1.5 * step as f64 { mean } else { step as f64 };
    main.rate = nearest_ratio(TICKS as f64 / period, 1001.max(TICKS as i32 / period as i32 + 1)).unwrap_or(main.rate);
    main.stream.time_base = Rational(1, TICKS as i32);
    let mut videos = vec![main.clone()];
    if !image.is_empty() {
        // It is described as the frames are, so that it is stored as they are.
        main.stream.index = DEFAULT_IMAGE;
        videos.push(Video { role: Role::Page, label: "the default image".into(), ..main });
    }
    let reader = AnimationReader {
        format: videos[0].format,
        left: ticks.len() as u64,
        times: ticks.into_iter(),
        now: 0,
        first: Some(first),
        default_image: (image, false),
        fault: metadata.damage().or(fault),
        frames,
        stage,
        warnings,
    };
    let (kind, seconds) = (MediaKind::Animation, Some(total as f64 / TICKS as f64));
    let source = Source { kind, seconds, ..Source::of_still("apng", videos, metadata) };
    Ok(Probed { source, reader: Box::new(reader), file: Some(file), structure: Some(Arc::new(original)) })
}

/// How long `frame` shows. One with no delay gets a fifteenth of a second, as from FFmpeg.
fn ticks(frame: &Subframe) -> i64 {
    let (count, unit) = match [0, 2].map(|at| be(&frame.delay, at, 2).unwrap_or(0) as i64) {
        [0, _] => (1, 15),
        [count, 0] => (count, 100),
        [count, unit] => (count, unit),
    };
    (count * TICKS + unit / 2) / unit
}

struct AnimationReader {
    stage: Stage,
    format: FrameFormat,
    first: Option<Picture>,
    frames: std::vec::IntoIter<Subframe>,
    times: std::vec::IntoIter<i64>,
    now: i64,
    /// The frames that are still wanted.
    left: u64,
    /// Its data, and whether it is wanted.
    default_image: (Vec<u8>, bool),
    /// What the file's structure shows to be wrong.
    fault: Option<&'static str>,
    warnings: Warnings,
}

impl Reader for AnimationReader {
    fn start(&mut self, decision: &Decision) -> Result<()> {
        // A preview is whole if its own frames are.
        self.fault.take_if(|_| decision.frame_limit.is_some_and(|limit| limit < self.left));
        self.left = decision.frames_to_read().unwrap_or(self.left);
        self.default_image.1 = decision.pixel_plan(DEFAULT_IMAGE).is_some();
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        if std::mem::take(&mut self.default_image.1) {
            let (whole, data) = (Rect::whole(self.stage.header.size), std::mem::take(&mut self.default_image.0));
            let picture = self.stage.decode(whole, data, &mut self.warnings).or_code(ErrorCode::Undecodable)?;
            let payload = Payload::Decoded(self.format, VideoFrame::still(picture)?);
            return Ok(Some(Item { stream: DEFAULT_IMAGE, payload }));
        }
        while let Some(ticks) = self.times.next().filter(|_| self.left > 0) {
            self.now += ticks;
            let mut draw = || self.stage.draw(self.frames.next().context("a frame is missing")?, &mut self.warnings);
            match self.first.take().map_or_else(&mut draw, Ok) {
                Ok(picture) => {
                    self.left -= 1;
                    let mut frame = VideoFrame::still(picture)?;
                    frame.properties.set_pts_and_duration(self.now - ticks, ticks);
                    return Ok(Some(Item { stream: 0, payload: Payload::Decoded(self.format, frame) }));
                }
                Err(cause) if ErrorCode::find(&cause).is_some() => return Err(cause),
                Err(_) => self.warnings.note_damage("a frame cannot be decoded"),
            }
        }
        Ok(None)
    }

    fn finish(mut self: Box<Self>) -> Warnings {
        self.fault.iter().for_each(|cause| self.warnings.note_damage(cause));
        self.warnings
    }
}

/// What the frames are drawn on.
struct Stage {
    header: Header,
    is_cut: bool,
    format: PixFmt,
    /// The bytes of a sample of alpha, if the format has one.
    alpha_bytes: usize,
    /// The value of every byte of a clear pixel.
    clear: u8,
    pixels: Vec<u8>,
}

impl Stage {
    /// The frames keep their format, unless drawing them makes pixels that it cannot hold.
    fn new(header: Header, frames: &[Subframe], is_cut: bool) -> Result<Stage> {
        let clear = header.palette.iter().position(|color| color & OPAQUE == 0);
        let mixes = header.palette.iter().any(|color| !matches!(color >> 24, 0 | 0xff))
            && frames[1..].iter().any(|frame| frame.blend == BlendOp::Over);
        let needs_alpha = mixes || !header.key.is_empty() || (clear.is_none() && leaves_holes(&header, frames));
        let color = match header.color {
            ColorType::Grayscale if needs_alpha => ColorType::GrayscaleAlpha,
            ColorType::Rgb | ColorType::Indexed if needs_alpha => ColorType::Rgba,
            color => color,
        };
        let bits = header.bits.max(8);
        let alpha_bytes = if matches!(color, ColorType::GrayscaleAlpha | ColorType::Rgba) { bits / 8 } else { 0 };
        let clear = clear.filter(|_| color == ColorType::Indexed).unwrap_or(0) as u8;
        Ok(Stage { header, is_cut, format: format_of(color, bits)?, alpha_bytes, clear, pixels: Vec::new() })
    }

    fn decode(&self, rect: Rect, data: Vec<u8>, warnings: &mut Warnings) -> Result<Picture> {
        let (mut picture, fault) = decode(&Header { size: rect.size, ..self.header.clone() }, data, self.is_cut, true)?;
        // Where the file is cut, the end of every frame looks like a fault, and only the last is one.
        fault.iter().filter(|_| !self.is_cut).for_each(|cause| warnings.note_damage(cause));
        if !self.header.palette.is_empty() {
            picture = packed::with_palette(picture, &self.header.palette);
        }
        let picture = if picture.format == self.format { picture } else { convert(&picture, self.format)? };
        Ok(Picture { tags: self.header.tags, ..picture })
    }

    /// The picture that shows once `frame` is drawn.
    fn draw(&mut self, frame: Subframe, warnings: &mut Warnings) -> Result<Picture> {
        let (Subframe { rect, dispose, blend, data, .. }, size) = (frame, self.header.size);
        let part = self.decode(rect, data, warnings)?;
        let (bytes, is_first) = (pixel_bytes(&part), self.pixels.is_empty());
        let pitch = size.width * bytes;
        self.pixels.resize(pitch * size.height, self.clear);
        let places = || (rect.y..).map(|y| y * pitch + rect.x * bytes).take(rect.size.height);
        let length = rect.size.width * bytes;
        let before = (dispose == DisposeOp::Previous).then(|| self.pixels.clone());
        for (at, from) in places().zip(part.frame.plane(0).rows()) {
            let to = &mut self.pixels[at..at + length];
            match (&part.palette, self.alpha_bytes) {
                _ if blend == BlendOp::Source || is_first => to.copy_from_slice(from),
                (Some(palette), _) => {
                    let shown = to.iter_mut().zip(from).filter(|(_, index)| palette[usize::from(**index)] >> 24 != 0);
                    shown.for_each(|(to, index)| *to = *index);
                }
                (None, 0) => to.copy_from_slice(from),
                (None, sample) => {
                    let pixels = to.chunks_exact_mut(bytes).zip(from.chunks_exact(bytes));
                    pixels.for_each(|(under, over)| lay_over(under, over, sample));
                }
            }
        }
        let shown =
            packed::picture(self.format, size, |y, row| row.copy_from_slice(&self.pixels[y * pitch..][..pitch]))?;
        if let Some(before) = before {
            self.pixels = before;
        } else if dispose == DisposeOp::Background {
            places().for_each(|at| self.pixels[at..at + length].fill(self.clear));
        }
        Ok(Picture { frame: shown.frame, size, ..part })
    }
}

/// Whether any frame shows a part of the stage that is clear.
fn leaves_holes(header: &Header, frames: &[Subframe]) -> bool {
    let mut hole = Some(Rect::whole(header.size));
    frames.iter().any(|&Subframe { rect, dispose, .. }| {
        let is_covered = |hole: Rect| {
            (rect.x <= hole.x && hole.x + hole.size.width <= rect.x + rect.size.width)
                && (rect.y <= hole.y && hole.y + hole.size.height <= rect.y + rect.size.height)
        };
        let shows = !hole.is_none_or(is_covered);
        hole = match dispose {
            DisposeOp::None => None,
            DisposeOp::Background => Some(rect),
            DisposeOp::Previous => hole,
        };
        shows
    })
}

/// Blends two pixels of big-endian samples of so many `bytes`, the last of which is straight alpha.
fn lay_over(under: &mut [u8], over: &[u8], bytes: usize) {
    let read = |pixel: &[u8], at| be(pixel, at, bytes).unwrap_or(0) as u64;
    let (last, full) = (over.len() - bytes, (1 << (8 * bytes)) - 1);
    let alpha = read(over, last);
    if alpha == full {
        under.copy_from_slice(over);
    } else if alpha > 0 {
        let (top, bottom) = (alpha * full, read(under, last) * (full - alpha));
        let both = top + bottom;
        for at in (0..=last).step_by(bytes) {
            let value = match at == last {
                true => (both + full / 2) / full,
                false => (read(over, at) * top + read(under, at) * bottom + both / 2) / both,
            };
            under[at..at + bytes].copy_from_slice(&value.to_be_bytes()[8 - bytes..]);
        }
    }
}
