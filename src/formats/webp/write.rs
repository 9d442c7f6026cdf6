//! Writes a still or an animation. libwebp's own encoder of animations merges frames that repeat, and changes the colours
//! under clear pixels, so each frame is encoded alone: the part of it that differs from the frame before.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Delays, MILLISECONDS};
use crate::decide::Timing;
use crate::decide::images::webp::{METHOD, PRESET};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{Picture, Rational};
use crate::formats::encode::Lookahead;
use crate::formats::image::{Commission, ImageEncoder, OnePicture, ticks_of};
use crate::imaging::webp::{Pixels, Settings, encode};
use crate::metadata::webp::{AnimationFile, LONGEST_DELAY};
use crate::metadata::{Metadata, Recipient};
use crate::pad::units::{Rect, Size};
use crate::source::VideoFrame;

/// A frame starts on an even pixel. A lossy one starts on a macroblock, so that what stays is coded as it was.
const FRAME_GRID: usize = 2;
const MACROBLOCK: usize = 16;

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let (encoding, tuning) = (&commission.plan.encoding, commission.tuning());
    let number = |name| tuning.options.iter().find(|(key, _)| key == name).and_then(|(_, value)| value.parse().ok());
    let settings = Settings {
        lossless: encoding.lossless,
        quality: tuning.quality.unwrap_or_default() as f32,
        method: number(METHOD).unwrap_or_default(),
        preset: number(PRESET).unwrap_or_default(),
    };
    if commission.container.rules.timing == Timing::Still {
        return Ok(OnePicture::boxed(move |to, rest, _| still(to, rest, settings)));
    }
    Ok(Box::new(AnimationEncoder {
        file: AnimationFile::new(encoding.size, commission.source.metadata.plays().unwrap_or(0)),
        settings,
        lookahead: Lookahead::default(),
        time_base: encoding.time_base,
        delays: commission.structure(),
        count: 0,
        shown: None,
    }))
}

fn still(to: &Recipient<'_>, rest: &mut Metadata, settings: Settings) -> Result<Vec<u8>> {
    rest.embed(to, encode(pixels(to.canvas, Rect::whole(to.canvas.size)), settings)?)
}

struct AnimationEncoder {
    file: AnimationFile,
    settings: Settings,
    lookahead: Lookahead,
    time_base: Rational,
    delays: Option<Arc<Delays>>,
    /// The frames written so far, and the last of them.
    count: usize,
    shown: Option<Picture>,
}

impl AnimationEncoder {
    /// Takes a frame, or with `None` the end of them, and writes the one before.
    fn advance(&mut self, next: Option<VideoFrame>, warnings: &mut Warnings) -> Result<()> {
        let Some(VideoFrame { picture, properties }) = self.lookahead.swap(next) else { return Ok(()) };
        let ticks = ticks_of(&properties, self.time_base, MILLISECONDS);
        let stored = self.delays.as_ref().and_then(|delays| delays.0.get(self.count));
        let delay = stored.map_or(ticks.max(1) as usize, |&delay| delay as usize);
        if delay > LONGEST_DELAY {
            let text = "a frame is shortened: WebP shows one for 4 hours and 39 minutes at most";
            warnings.add(WarningCode::FrameTimesChanged, text);
        }

        let is_exact = self.settings.lossless && is_argb(&picture);
        let grid = if is_exact { FRAME_GRID } else { MACROBLOCK };
        let rect = self.shown.as_ref().map_or(Rect::whole(picture.size), |shown| changed(shown, &picture, grid));
        let overlay = self.shown.as_ref().filter(|_| is_exact).and_then(|shown| overlay(shown, &picture, rect));
        let blends = overlay.is_some();
        let frame = encode(overlay.unwrap_or_else(|| pixels(&picture, rect)), self.settings)?;
        self.file.push(&frame, rect, delay, blends).context("libwebp gave a malformed frame")?;
        (self.count, self.shown) = (self.count + 1, Some(picture));
        Ok(())
    }
}

impl ImageEncoder for AnimationEncoder {
    fn push(&mut self, _: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        self.advance(Some(frame), warnings).map(|()| Vec::new())
    }

    fn finish(
        mut self: Box<Self>,
        to: &Recipient<'_>,
        rest: &mut Metadata,
        warnings: &mut Warnings,
    ) -> Result<Vec<u8>> {
        // More programs read a still, so a lone frame from another format becomes one.
        if self.count == 0 && self.delays.is_none() {
            return still(to, rest, self.settings);
        }
        self.advance(None, warnings)?;
        rest.embed(to, self.file.finish().context("the animation is over WebP's limit of 4 GB; write a video")?)
    }
}

fn is_argb(picture: &Picture) -> bool {
    picture.frame.planes().count() == 1
}

fn pixels(picture: &Picture, rect: Rect) -> Pixels<'_> {
    if is_argb(picture) {
        Pixels::Argb(words(picture, rect).collect(), rect.size)
    } else {
        Pixels::Yuv(&picture.frame, rect)
    }
}

/// The pixels in `rect` of a BGRA picture, as 0xAARRGGBB.
fn words(picture: &Picture, rect: Rect) -> impl Iterator<Item = u32> {
    let rows = picture.frame.plane(0).rows().skip(rect.y).take(rect.size.height);
    rows.flat_map(move |row| &row.as_chunks().0[rect.x..][..rect.size.width]).map(|pixel| u32::from_le_bytes(*pixel))
}

/// The smallest rectangle on `grid` that holds every change. A frame that repeats gets one cell.
fn changed(old: &Picture, new: &Picture, grid: usize) -> Rect {
    let (mut left, mut top, mut right, mut bottom) = (usize::MAX, usize::MAX, 0, 0);
    for (index, (before, after)) in old.frame.planes().zip(new.frame.planes()).enumerate() {
        let (step, bytes) = (if matches!(index, 1 | 2) { 2 } else { 1 }, if is_argb(new) { 4 } else { 1 });
        for (y, (before, after)) in before.rows().zip(after.rows()).enumerate().filter(|(_, (old, new))| old != new) {
            let differences = || before.iter().zip(after).map(|(old, new)| old != new);
            let ends = [differences().position(|differs| differs), differences().rposition(|differs| differs)];
            let [first, last] = ends.map(|at| at.unwrap_or(0) / bytes * step);
            (left, right, top, bottom) = (left.min(first), right.max(last), top.min(y * step), bottom.max(y * step));
        }
    }
    let span = |first: usize, last: usize, side: usize| {
        let start = first.min(last) / grid * grid;
        (start, (last + 1).next_multiple_of(grid).min(side) - start)
    };
    let ((x, width), (y, height)) = (span(left, right, new.size.width), span(top, bottom, new.size.height));
    Rect { x, y, size: Size::new(width, height) }
}

/// The part of `new` in `rect`, clear where `old` has the same, if that is most of it and blending gives the rest exactly.
fn overlay(old: &Picture, new: &Picture, rect: Rect) -> Option<Pixels<'static>> {
    let pixel = |(old, new): (u32, u32)| if old == new { Some(0) } else { (new >> 24 == 0xff).then_some(new) };
    let overlay: Vec<u32> = words(old, rect).zip(words(new, rect)).map(pixel).collect::<Option<_>>()?;
    let clear = overlay.iter().filter(|word| **word == 0).count();
    (clear * 2 > overlay.len() && clear < overlay.len()).then_some(Pixels::Argb(overlay, rect.size))
}
