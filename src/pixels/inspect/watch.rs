//! Looks at the bars of every frame that is trimmed, for what the samples have missed.

use std::array::from_fn;

use anyhow::Result;

use super::LEVEL;
use super::gauge::{Gauge, Pixel, distance, median};
use super::profile::{Line, RINGING, SOFT};
use crate::ffmpeg::Picture;
use crate::pad::geometry::crop::Bars;
use crate::pad::request::Request;
use crate::pad::units::Rect;

/// One row and one column in so many are looked at, and others in the next frame.
const STEP: usize = 2;
/// Compression leaves noise of this strength in any bar.
const LEAST_FUZZ: f32 = 8.0 * LEVEL;

pub struct BarWatch {
    /// The bars and their corners, each of which has a colour of its own.
    parts: Vec<Part>,
    fuzz: f32,
    /// For each part, whether it had the colour of the first in the first frame.
    alike: Option<Vec<bool>>,
    frames: usize,
}

struct Part {
    rect: Rect,
    /// Whether it reaches into the picture's ringing, so that only what is stronger than that counts.
    is_near: bool,
}

/// The parts of the outer `depths` lines of each bar.
fn parts(Bars { window, picture, .. }: Bars, [top, right, bottom, left]: [usize; 4]) -> Vec<Rect> {
    let (columns, rows) = (window.columns(), window.rows());
    let across = [columns.start..columns.start + left, picture.columns(), columns.end - right..columns.end];
    let down = [rows.start..rows.start + top, picture.rows(), rows.end - bottom..rows.end];
    let all = across.iter().flat_map(|columns| down.iter().map(|rows| Rect::of_spans(columns.clone(), rows.clone())));
    all.filter(|part| *part != picture && part.size.width * part.size.height > 0).collect()
}

impl BarWatch {
    pub fn new(request: &Request, bars: Bars) -> BarWatch {
        let Bars { window, picture, plain, .. } = bars;
        let depths = Rect { x: picture.x - window.x, y: picture.y - window.y, ..picture }.sides(window.size);
        let near = from_fn(|side| depths[side].saturating_sub(SOFT).max(plain[side]));
        let of = |depths, is_near| parts(bars, depths).into_iter().map(move |rect| Part { rect, is_near });
        let parts = of(plain, false).chain(of(near, true)).collect();
        BarWatch { parts, fuzz: super::fuzz(request).max(LEAST_FUZZ), alike: None, frames: 0 }
    }

    /// Whether anything shows in the bars of an upright frame.
    pub fn finds_picture(&mut self, picture: &Picture) -> Result<bool> {
        let gauge = Gauge::new(picture)?;
        let start = (self.frames / STEP % STEP, self.frames % STEP);
        self.frames += 1;
        let color = |&Part { rect: Rect { x, y, size }, .. }: &Part| {
            median(&from_fn::<_, 9, _>(|n| gauge.at(x + size.width * n / 9, y + size.height * n / 9)))
        };
        let colors: Vec<_> = self.parts.iter().map(color).collect();
        let alike = |limit: f32| colors.iter().map(|color| distance(*color, colors[0]) <= limit).collect::<Vec<_>>();
        let at_first = self.alike.get_or_insert_with(|| alike(self.fuzz));
        let has_changed = at_first.iter().zip(alike(RINGING * self.fuzz)).any(|(was, is)| *was && !is);
        Ok(has_changed || self.parts.iter().zip(&colors).any(|(part, color)| self.shows(&gauge, part, *color, start)))
    }

    fn shows(&self, gauge: &Gauge<'_>, &Part { rect, is_near }: &Part, color: Pixel, start: (usize, usize)) -> bool {
        // Most rows of a bar repeat the one before to the bit.
        let is_new = |&y: &usize| y < rect.y + STEP || !gauge.has_same_rows(rect, y - STEP, y);
        rect.rows().skip(start.1).step_by(STEP).filter(is_new).any(|y| {
            let mut distances = rect.columns().skip(start.0).step_by(STEP).map(|x| distance(gauge.at(x, y), color));
            if is_near {
                return distances.any(|distance| distance > RINGING * self.fuzz);
            }
            let (count, line) = (distances.len() as f32, Line::of(distances, self.fuzz));
            !line.is_plain(self.fuzz) && (line.share * count > 1.5 || line.mean > self.fuzz / 2.0)
        })
    }
}
