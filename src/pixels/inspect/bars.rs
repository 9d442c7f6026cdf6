//! Finds the flat bars that every sample of a stream has.

use std::array::from_fn;
use std::ops::Range;

use anyhow::Result;

use super::gauge::{Gauge, Pixel, distance, lines, median, point};
use super::profile::{Edge, Line, Profile, REACH};
use crate::ffmpeg::Picture;
use crate::pad::geometry::crop::{Bars, Rim};
use crate::pad::request::Request;
use crate::pad::units::Rect;

/// The pixels of a line that are looked at deep inside a video's bar. Near the picture, all are.
const COARSE_POINTS: usize = 192;

/// Sides are the top, right, bottom and left.
pub struct BarFinder {
    window: Rect,
    fuzz: f32,
    is_fuzz_given: bool,
    is_lossless: bool,
    is_still: bool,
    /// Between the bars beside each side, and from end to end.
    profiles: [Option<Profile>; 4],
    whole: [Option<Profile>; 4],
    /// Whether two sides have had one colour in every sample, and whether a side has been clear.
    alike: [[bool; 4]; 4],
    is_clear: [bool; 4],
}

impl BarFinder {
    /// Looks inside `window`.
    pub fn new(request: &Request, window: Rect, is_lossless: bool, is_still: bool) -> BarFinder {
        BarFinder {
            window,
            fuzz: super::fuzz(request),
            is_fuzz_given: request.trim_fuzz.is_some(),
            is_lossless,
            is_still,
            profiles: Default::default(),
            whole: Default::default(),
            alike: [[true; 4]; 4],
            is_clear: [true; 4],
        }
    }

    /// Takes an upright sample, and says whether it told anything. One that is flat, as in a fade, does not.
    pub fn see(&mut self, picture: &Picture) -> Result<bool> {
        let gauge = Gauge::new(picture)?;
        let mut scans: [Option<(Pixel, Profile)>; 4] = Default::default();
        let mut depths = [0; 4];
        // Bars at the sides may have another colour, and cut across those above and below.
        for (turn, side) in [0, 2, 3, 1, 0, 2].into_iter().enumerate() {
            if turn == 4 && depths[1] + depths[3] == 0 {
                break;
            }
            let (length, count) = lines(self.window, side);
            let (before, after) = if side.is_multiple_of(2) { (depths[3], depths[1]) } else { (depths[0], depths[2]) };
            let span = if before + after < length { before..length - after } else { 0..length };
            let (color, profile) = self.scan(&gauge, side, span, self.profiles[side].as_ref());
            let plain = profile.plain(self.fuzz);
            let is_flat = plain.is_none() && (!self.is_lossless || profile.0.iter().all(|line| line.peak == 0.0));
            if turn == 0 && is_flat && profile.0.len() == count {
                return Ok(false);
            }
            (depths[side], scans[side]) = (plain.unwrap_or(0), Some((color, profile)));
        }
        let scans: Vec<_> = scans.into_iter().flatten().collect();
        for (side, (color, profile)) in scans.iter().enumerate() {
            self.profiles[side].get_or_insert_with(|| profile.clone()).merge(profile, self.fuzz);
            let whole = match depths[(side + 1) % 4] + depths[(side + 3) % 4] {
                0 => profile.clone(),
                _ => self.scan(&gauge, side, 0..lines(self.window, side).0, self.whole[side].as_ref()).1,
            };
            self.whole[side].get_or_insert_with(|| whole.clone()).merge(&whole, self.fuzz);
            self.is_clear[side] &= gauge.is_clear(*color);
            for (alike, (other, _)) in self.alike[side].iter_mut().zip(&scans) {
                *alike &= distance(*color, *other) <= self.fuzz;
            }
        }
        Ok(scans.iter().any(|(_, profile)| profile.plain(self.fuzz).is_some()))
    }

    /// The colour of a side's outermost line, and its lines as far as they can still matter after those `known`.
    fn scan(&self, gauge: &Gauge<'_>, side: usize, span: Range<usize>, known: Option<&Profile>) -> (Pixel, Profile) {
        let pixels = |depth: usize, step: usize| {
            let places = span.clone().skip(depth % step).step_by(step);
            places.map(move |place| point(self.window, side, depth, place)).map(|(x, y)| gauge.at(x, y))
        };
        let coarse = span.len().div_ceil(COARSE_POINTS);
        let color = median(&pixels(0, coarse).collect::<Vec<_>>());
        let line = |depth, step| Line::of(pixels(depth, step).map(|pixel| distance(pixel, color)), self.fuzz);
        let is_plain = |line: &Line| line.is_plain(self.fuzz);
        let limit = known.map_or(lines(self.window, side).1, |profile| profile.0.len());
        let step = if self.is_still { 1 } else { coarse };
        let mut found: Vec<_> = (0..limit).map(|depth| line(depth, step)).take_while(is_plain).collect();
        // A thin stroke may have passed between the points.
        while step > 1 && found.len() < limit && !found.is_empty() && !is_plain(&line(found.len() - 1, 1)) {
            found.pop();
        }
        found.extend((found.len()..limit.min(found.len() + REACH)).map(|depth| line(depth, 1)));
        (color, Profile(found))
    }

    /// `None` if every sample was flat.
    pub fn finish(&self) -> Option<Bars> {
        let mut profiles: Vec<_> = self.profiles.iter().map(Option::as_ref).collect::<Option<_>>()?;
        let passed_over: [usize; 4] = from_fn(|side| profiles[side].plain(self.fuzz).unwrap_or(0));
        let mut edges = self.edges(&profiles);
        // What was passed over as a bar and has turned out to be none must be flat along the sides beside it.
        for _ in 0..2 {
            for side in (0..4).filter(|&side| edges[side].depth < passed_over[side]) {
                for beside in [(side + 1) % 4, (side + 3) % 4] {
                    profiles[beside] = self.whole[beside].as_ref()?;
                }
            }
            edges = self.edges(&profiles);
        }
        let [top, right, bottom, left] = edges.map(|edge| edge.depth);
        let inner = Rect::cropped(self.window.size, [left, top, right, bottom])?;
        Some(Bars {
            window: self.window,
            picture: Rect { x: self.window.x + left, y: self.window.y + top, ..inner },
            rims: edges.map(|edge| if edge.depth > 0 { edge.rim } else { Rim::Sharp }),
            plain: edges.map(|edge| edge.plain),
        })
    }

    /// The edges of those sides that are bars beyond doubt.
    fn edges(&self, profiles: &[&Profile]) -> [Edge; 4] {
        let found: [Edge; 4] = from_fn(|side| {
            // What is partly clear is still the picture's, and so is anything faint that lies far into a still's bar.
            let is_empty = |edge: &Edge| !self.is_still || self.is_fuzz_given || profiles[side].is_quiet_before(*edge);
            let straight = profiles[side].straight_edge(self.fuzz).filter(|_| !self.is_clear[side]).filter(is_empty);
            straight.unwrap_or_else(|| profiles[side].ragged_edge(self.fuzz, self.is_fuzz_given, self.is_lossless))
        });
        let has_twin = |side: usize| {
            let opposite = (side + 2) % 4;
            found[side].depth > 0 && found[opposite].depth > 0 && self.alike[side][opposite]
        };
        // A clear sky or a wall is flat too, but it has no straight edge, and no twin on the other side.
        let is_sure = |side: usize| {
            let (beside, opposite) = ((side + 1) % 4, (side + 2) % 4);
            // Two sides of unlike colours are stripes, as in a flag, and so is a third colour between a pair of bars.
            let is_stripe = found[opposite].is_firm || (has_twin(beside) && !self.alike[side][beside]);
            let is_alone = found[side].is_firm && !is_stripe;
            found[side].depth > 0 && (is_alone || self.is_clear[side] || self.is_fuzz_given || has_twin(side))
        };
        // A field around a shape reaches every side that the shape does not. Beside added bars, a dark side is picture.
        let is_field =
            |side: usize, other: usize| self.alike[side][other] && found[other].rim == Rim::Ragged && is_sure(other);
        let sure: [Edge; 4] = from_fn(|side| match is_sure(side) || (0..4).any(|other| is_field(side, other)) {
            true => found[side],
            false => Edge::default(),
        });
        // Of two flat halves, nobody can say which is the bar.
        from_fn(|side| match sure[side].depth + sure[(side + 2) % 4].depth {
            both if both < lines(self.window, side).1 => sure[side],
            _ => Edge::default(),
        })
    }
}
