//! Finds the colour that most of a picture's edge has.

use anyhow::Result;

use super::LEVEL;
use super::gauge::{Gauge, Pixel, distance, lines, median, point};
use crate::ffmpeg::Picture;
use crate::pad::units::Rect;
use crate::pixels::Swatch;

/// The pixels that are taken from the edge of one sample, and how many of all are tried as the colour.
const POINTS: usize = 1024;
const CANDIDATES: usize = 128;
/// When there are more pixels than this, every other sample is let go.
const MOST_POINTS: usize = 64 * POINTS;
/// Pixels that are this near count as one colour.
const NEAR: f32 = 12.0 * LEVEL;

/// A pixel's code values, and its levels.
type Point = (Pixel, Pixel);

pub struct EdgeCensus {
    rect: Rect,
    /// The format and the tags of the first sample.
    first: Option<Swatch>,
    samples: Vec<Vec<Point>>,
    /// How many samples have been offered, and one in how many is taken.
    offered: usize,
    step: usize,
    has_told: bool,
}

impl EdgeCensus {
    /// Looks at the edge of `rect`.
    pub fn new(rect: Rect) -> EdgeCensus {
        EdgeCensus { rect, first: None, samples: Vec::new(), offered: 0, step: 1, has_told: false }
    }

    /// Takes an upright sample, and says whether its edge may be the picture's, and no fade's.
    pub fn see(&mut self, picture: &Picture) -> Result<bool> {
        let (gauge, rect) = (Gauge::new(picture)?, self.rect);
        let codes = vec![0.0; gauge.layout.components.len()];
        let first = self.first.get_or_insert(Swatch { format: picture.format, tags: picture.tags, codes });
        if first.format != picture.format {
            return Ok(false);
        }
        let step = (2 * (rect.size.width + rect.size.height)).div_ceil(POINTS);
        let side = |side| (0..lines(rect, side).0).step_by(step).map(move |place| point(rect, side, 0, place));
        let codes = (0..4).flat_map(side).map(|(x, y)| gauge.codes(x, y));
        let points: Vec<Point> = codes.map(|codes| (codes, gauge.levels(codes))).collect();
        let mut diagonal =
            (0..32).map(|n| gauge.at(rect.x + rect.size.width * n / 32, rect.y + rect.size.height * n / 32));
        let is_telling = diagonal.any(|pixel| distance(pixel, points[0].1) > NEAR);
        // A flat frame counts only while there is nothing else.
        match (is_telling, self.has_told) {
            (false, true) => return Ok(false),
            (true, false) => (self.samples, self.offered, self.step, self.has_told) = (Vec::new(), 0, 1, true),
            _ => {}
        }
        if self.offered.is_multiple_of(self.step) {
            self.samples.push(points);
        }
        self.offered += 1;
        if self.samples.len() * POINTS > MOST_POINTS {
            self.samples = std::mem::take(&mut self.samples).into_iter().step_by(2).collect();
            self.step *= 2;
        }
        Ok(is_telling)
    }

    /// A value that many pixels have to the bit, or else the middle of those that are near each other. With
    /// `must_occur`, as for a palette or for labels, it is always a value that some pixel has.
    pub fn finish(self, must_occur: bool) -> Option<Swatch> {
        let points = self.samples.concat();
        let near = |center: Pixel| points.iter().filter(move |point| distance(point.1, center) <= NEAR);
        let candidates = points.iter().step_by(points.len().div_ceil(CANDIDATES).max(1) | 1);
        let center = candidates.max_by_key(|point| near(point.1).count())?.1;
        let mut cluster: Vec<Pixel> = near(center).map(|point| point.0).collect();
        cluster.sort_unstable_by_key(|codes| codes.map(f32::to_bits));
        let commonest = cluster.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
        let codes = if must_occur || 4 * commonest.len() >= cluster.len() { commonest[0] } else { median(&cluster) };
        let first = self.first?;
        Some(Swatch { codes: codes[..first.codes.len()].iter().map(|&code| code.into()).collect(), ..first })
    }
}
