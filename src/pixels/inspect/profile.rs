//! How the lines along one side differ from the outermost one's colour, and where that says that a bar ends.

use super::LEVEL;
use crate::pad::geometry::crop::Rim;

/// Compression spreads an edge's ringing this far: one macroblock.
const BLOCK: usize = 16;
/// The most lines over which a bar fades into the picture.
pub const SOFT: usize = 3;
/// How many lines past the last plain one are needed to judge the edge.
pub const REACH: usize = BLOCK + SOFT + 3;
/// Multiples of the fuzz: the most that a speck in a bar strays, and the most that ringing does.
const SPECK: f32 = 3.0;
pub const RINGING: f32 = 5.0;

/// The distances of a line's pixels from the bar's colour.
#[derive(Debug, Clone, Copy, Default)]
pub struct Line {
    pub mean: f32,
    pub peak: f32,
    /// The share of them that are over the fuzz.
    pub share: f32,
}

impl Line {
    pub fn of(distances: impl Iterator<Item = f32>, fuzz: f32) -> Line {
        let (mut line, mut count) = (Line::default(), 0.0);
        for distance in distances {
            line.mean += distance;
            line.peak = line.peak.max(distance);
            line.share += f32::from(distance > fuzz);
            count += 1.0;
        }
        Line { mean: line.mean / count, share: line.share / count, ..line }
    }

    pub fn is_plain(self, fuzz: f32) -> bool {
        self.mean <= fuzz / 2.0 && self.peak <= SPECK * fuzz && self.share <= 0.06
    }

    fn max(self, other: Line) -> Line {
        Line { mean: self.mean.max(other.mean), peak: self.peak.max(other.peak), share: self.share.max(other.share) }
    }
}

/// Where a bar ends.
#[derive(Debug, Clone, Copy, Default)]
pub struct Edge {
    pub depth: usize,
    /// Whether the picture starts along most of one line, as it does beside a bar that was added to it.
    pub is_firm: bool,
    pub rim: Rim,
    /// The lines that are out of reach of the picture's noise.
    pub plain: usize,
}

/// Lines from the outside in. Each holds the most that any sample has had there.
#[derive(Clone)]
pub struct Profile(pub Vec<Line>);

impl Profile {
    /// The first line that is not plain, if there is one.
    pub fn plain(&self, fuzz: f32) -> Option<usize> {
        self.0.iter().position(|line| !line.is_plain(fuzz))
    }

    /// Adds a sample's lines, and forgets those that can no longer matter.
    pub fn merge(&mut self, other: &Profile, fuzz: f32) {
        self.0 = self.0.iter().zip(&other.0).map(|(a, b)| a.max(*b)).collect();
        let needed = if self.0[0].mean > fuzz { Some(1) } else { self.plain(fuzz).map(|plain| plain + REACH) };
        self.0.truncate(needed.unwrap_or(usize::MAX));
    }

    /// The edge of a bar that was added to the picture. Lines that hold only ringing, or a blend of both, are the bar's.
    pub fn straight_edge(&self, fuzz: f32) -> Option<Edge> {
        let (lines, plain) = (&self.0, self.plain(fuzz).filter(|_| fuzz > 0.0)?);
        let is_full = |depth: &usize| {
            let (line, next) = (lines[*depth], &lines[depth + 1..depth + 3]);
            line.mean > fuzz && line.share >= 0.25 && next.iter().all(|next| line.mean >= 0.85 * next.mean)
        };
        let depth = (plain..lines.len().saturating_sub(2)).find(is_full).filter(|depth| *depth > 0)?;
        let (full, sharp) = (lines[depth], depth.saturating_sub(SOFT).max(1));
        let is_ringing = |line: &Line| line.mean <= fuzz.min(full.mean / 4.0) && line.peak <= RINGING * fuzz;
        // A blend is fainter all along. The tip of a shape is as strong as the rest, and only shorter.
        let is_blend = |line: &Line| line.peak <= 1.5 * full.peak * line.mean / full.mean + fuzz;
        let is_straight = lines[sharp - 1].mean <= full.mean / 4.0
            && lines[plain.min(sharp)..sharp].iter().all(is_ringing)
            && lines[plain.max(sharp)..depth].iter().all(|line| is_ringing(line) || is_blend(line));
        let rim = if is_ringing(&lines[depth - 1]) { Rim::Sharp } else { Rim::Soft };
        is_straight.then_some(Edge {
            depth,
            is_firm: full.share >= 0.8,
            rim,
            plain: plain.min(depth.saturating_sub(BLOCK / 2)),
        })
    }

    /// How many lines have little more noise than the outermost.
    fn quiet(&self, slack: f32) -> usize {
        let noise = self.0[0];
        let is_quiet =
            |line: &&Line| line.mean <= 2.0 * noise.mean + slack && line.peak <= 2.0 * noise.peak + 4.0 * slack;
        self.0.iter().take_while(is_quiet).count()
    }

    /// Whether a bar holds nothing beyond the reach of its edge's ringing.
    pub fn is_quiet_before(&self, edge: Edge) -> bool {
        self.quiet(LEVEL) + BLOCK + SOFT >= edge.depth
    }

    /// The edge of a flat field around shapes. A faint part of those is picture, if the field's own noise is fainter.
    pub fn ragged_edge(&self, fuzz: f32, is_fuzz_given: bool, is_lossless: bool) -> Edge {
        // Measurements and labels may all lie within the fuzz of their bars.
        let Some(plain) = self.plain(fuzz).or(is_lossless.then_some(self.0.len())) else { return Edge::default() };
        let quiet = self.quiet(if is_lossless { 0.0 } else { LEVEL }).min(plain);
        let is_ringing =
            !is_lossless && plain - quiet <= BLOCK && self.0[plain..].iter().any(|line| line.peak > SPECK * fuzz);
        let depth = if is_fuzz_given || is_ringing { plain } else { quiet };
        let depth = if depth < self.0.len() { depth } else { 0 };
        Edge { depth, is_firm: false, rim: Rim::Ragged, plain: depth }
    }
}
