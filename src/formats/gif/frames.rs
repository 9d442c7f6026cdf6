//! Writes GIF from whole frames. Each is stored as its difference from what a viewer already shows, with a palette of
//! its own, so an animation that was a GIF before comes out with the same colours.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use gif::{DisposalMethod, Encoder, Repeat};

use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::pad::units::{Rect, Size};
use crate::pixels::palette::{self, CLEAR, ENTRIES, Indexed, OPAQUE, Reduction};

/// A GIF file in the making.
pub struct Gif {
    encoder: Encoder<Vec<u8>>,
    size: Size,
    /// What the transparent index shows to a reader that leaves transparency out.
    pub clear: [u8; 3],
    /// A frame says how it is to be disposed of, which depends on the next one.
    held: Option<HeldFrame>,
    /// The last frame as it was given, once any frame has had its colours reduced.
    original: Option<Vec<u32>>,
}

struct HeldFrame {
    /// What a viewer shows before this frame is drawn.
    under: Vec<u32>,
    wanted: Vec<u32>,
    patch: Patch,
    delay: u16,
    first: bool,
}

/// What one frame draws.
struct Patch {
    area: Rect,
    pixels: Indexed,
}

impl Gif {
    /// `plays` is how often the animation plays. With 0 or `None` it plays for ever.
    pub fn new(size: Size, plays: Option<u32>) -> Result<Gif> {
        let side = |side: usize| u16::try_from(side).with_context(|| format!("{size} is too large for GIF"));
        let mut encoder = Encoder::new(Vec::new(), side(size.width)?, side(size.height)?, &[])?;
        // GIF counts the repeats after the first play. For none, the encoder leaves the extension out.
        encoder.set_repeat(match plays {
            None | Some(0) => Repeat::Infinite,
            Some(plays) => Repeat::Finite(u16::try_from(plays - 1).unwrap_or(u16::MAX)),
        })?;
        Ok(Gif { encoder, size, clear: [0; 3], held: None, original: None })
    }

    /// Adds a whole `bgra` frame, and gives the next bytes of the file.
    pub fn push(&mut self, picture: &Picture, centiseconds: u16, warnings: &mut Warnings) -> Result<Vec<u8>> {
        ensure!(picture.size == self.size, "a frame of {} does not fit a GIF of {}", picture.size, self.size);
        let mut wanted = palette::pixels(picture)?;
        if wanted.iter().any(|color| !matches!(color >> 24, 0 | 255)) {
            warnings.add(
                WarningCode::TransparencyLost,
                "GIF has no partial transparency, so each pixel is now opaque or clear; APNG or WebP keeps it",
            );
        }
        wanted.iter_mut().for_each(|color| *color = if *color >> 31 == 0 { CLEAR } else { *color | OPAQUE });
        let first = self.held.is_none();
        if self.held.as_ref().is_some_and(|held| held.delay < 2) {
            warnings.add(
                WarningCode::FrameTimesChanged,
                "GIF viewers show a frame that is shorter than 0.02 s for 0.1 s, so this will play slowly",
            );
        }
        let (under, area) = match self.held.take() {
            None => (vec![CLEAR; wanted.len()], Rect::whole(self.size)),
            Some(held) => {
                let under = self.release(held, &wanted, warnings)?;
                self.steady(&mut wanted, &under);
                let area = bounds(&under, &wanted, self.size.width, |old, new| old != new);
                (under, area.unwrap_or(Rect::whole(Size::ONE)))
            }
        };
        // Once the colours are said to be reduced, merging a few more is no news.
        let warnings = if self.original.is_some() { &mut Warnings::default() } else { warnings };
        let patch = Patch::new(&under, &wanted, self.size.width, area, false, warnings);
        if patch.pixels.fit == Reduction::Quantized {
            self.original.get_or_insert_with(|| wanted.clone());
        }
        self.held = Some(HeldFrame { under, wanted, patch, delay: centiseconds, first });
        Ok(std::mem::take(self.encoder.get_mut()))
    }

    /// The last bytes of the file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        let held = self.held.take().context("a GIF needs at least one frame")?;
        self.write(&held.patch, held.delay, DisposalMethod::Keep)?;
        Ok(self.encoder.into_inner()?)
    }

    /// Leaves what stands still in the reduced colour that it has, or it would flicker from one palette to the next.
    fn steady(&mut self, wanted: &mut [u32], under: &[u32]) {
        for ((original, new), &shown) in self.original.iter_mut().flatten().zip(wanted).zip(under) {
            if std::mem::replace(original, *new) == *new && shown != CLEAR {
                *new = shown;
            }
        }
    }

    /// Writes `held` with the disposal that suits `next`, and gives what a viewer is left with.
    fn release(&mut self, held: HeldFrame, next: &[u32], warnings: &mut Warnings) -> Result<Vec<u32>> {
        let HeldFrame { under, wanted, mut patch, delay, first } = held;
        let width = self.size.width;
        let mut left = patch.drawn_on(&under, width);
        let holes = bounds(&left, next, width, |old, new| old != CLEAR && new == CLEAR);
        let (kept, restored) = (cost(&left, next), cost(&under, next));
        let restore = !first && self.original.is_none() && restored.is_some() && (kept.is_none() || restored < kept);
        let disposal = if restore {
            left = under;
            DisposalMethod::Previous
        } else if let Some(holes) = holes {
            // Only the frame's own area can be cleared, and FFmpeg clears it only if the frame has a transparent index.
            patch = Patch::new(&under, &wanted, width, union(patch.area, holes), true, warnings);
            left = patch.drawn_on(&under, width);
            spans(patch.area, width).for_each(|span| left[span].fill(CLEAR));
            DisposalMethod::Background
        } else {
            DisposalMethod::Keep
        };
        self.write(&patch, delay, disposal)?;
        Ok(left)
    }

    fn write(&mut self, patch: &Patch, delay: u16, dispose: DisposalMethod) -> Result<()> {
        let Patch { area, pixels: Indexed { colors, indices, .. } } = patch;
        let entry = |&color: &u32| match color.to_be_bytes() {
            _ if color == CLEAR => self.clear,
            [_, rgb @ ..] => rgb,
        };
        let frame = gif::Frame {
            delay,
            dispose,
            transparent: colors.iter().position(|&color| color == CLEAR).map(|index| index as u8),
            left: area.x as u16,
            top: area.y as u16,
            width: area.size.width as u16,
            height: area.size.height as u16,
            palette: Some(colors.iter().flat_map(entry).collect()),
            buffer: indices.into(),
            ..gif::Frame::default()
        };
        Ok(self.encoder.write_frame(&frame)?)
    }
}

impl Patch {
    /// What turns `area` of `under` into `wanted`. With `transparent`, it has a transparent index even if it needs none.
    fn new(under: &[u32], wanted: &[u32], width: usize, area: Rect, transparent: bool, warn: &mut Warnings) -> Patch {
        let whole = || spans(area, width).flat_map(|span| &wanted[span]).copied();
        let old = spans(area, width).flat_map(|span| &under[span]);
        let changes: Vec<u32> = whole().zip(old).map(|(new, &old)| if new == old { CLEAR } else { new }).collect();
        let clear = transparent.then_some(CLEAR);
        let fits = |pixels: &mut dyn Iterator<Item = u32>| palette::census(pixels.chain(clear), ENTRIES).is_some();
        let pixels = if fits(&mut changes.iter().copied()) {
            palette::reduce(&changes, clear.as_slice())
        } else if fits(&mut whole()) {
            // Drawing every pixel frees the transparent index for a 256th colour.
            palette::reduce(&whole().collect::<Vec<_>>(), clear.as_slice())
        } else {
            let mut keep: Vec<u32> = palette::corners(wanted, width).into_iter().chain([CLEAR]).collect();
            keep.retain(|color| changes.contains(color));
            keep.extend(clear);
            palette::reduce(&changes, &keep)
        };
        match pixels.fit {
            Reduction::Exact => {}
            Reduction::Merged => warn.add(
                WarningCode::ColorsReduced,
                "a frame needs a few more than GIF's 256 colours, so the closest ones were merged; APNG keeps them all",
            ),
            Reduction::Quantized => warn.add(
                WarningCode::ColorsReduced,
                "GIF holds 256 colours a frame, so the colours were reduced; APNG keeps them all",
            ),
        }
        Patch { area, pixels }
    }

    fn drawn_on(&self, under: &[u32], width: usize) -> Vec<u32> {
        let mut shown = under.to_vec();
        for (at, &index) in spans(self.area, width).flatten().zip(&self.pixels.indices) {
            let color = self.pixels.colors[usize::from(index)];
            if color != CLEAR {
                shown[at] = color;
            }
        }
        shown
    }
}

/// What it takes to draw `new` over `old`: whether that needs too many colours, and how many pixels.
/// `None` if a pixel would have to turn transparent, which drawing cannot do.
fn cost(old: &[u32], new: &[u32]) -> Option<(bool, usize)> {
    let changes = || old.iter().zip(new).filter(|(old, new)| old != new).map(|(_, &new)| new);
    let count = changes().try_fold(0, |count, new| (new != CLEAR).then_some(count + 1))?;
    Some((palette::census(changes(), ENTRIES - 1).is_none(), count))
}

/// The smallest rectangle around the pixels that pass `test`.
fn bounds(old: &[u32], new: &[u32], width: usize, test: impl Fn(u32, u32) -> bool) -> Option<Rect> {
    let in_row = |(y, (old, new)): (usize, (&[u32], &[u32]))| {
        let x = (0..width).find(|&x| test(old[x], new[x]))?;
        let last = (x..width).rfind(|&x| test(old[x], new[x]))?;
        Some(Rect { x, y, size: Size::new(last + 1 - x, 1) })
    };
    old.chunks(width).zip(new.chunks(width)).enumerate().filter_map(in_row).reduce(union)
}

fn union(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.min(b.x), a.y.min(b.y));
    let reach = |rect: Rect| Size::new(rect.x + rect.size.width - x, rect.y + rect.size.height - y);
    Rect { x, y, size: reach(a).max(reach(b)) }
}

/// Where each row of `area` lies in a picture of this width.
fn spans(area: Rect, width: usize) -> impl Iterator<Item = Range<usize>> {
    (area.y..area.y + area.size.height).map(move |y| y * width + area.x..y * width + area.x + area.size.width)
}
