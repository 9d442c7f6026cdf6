//! Looks at the bars of every frame that is trimmed, for what the samples have missed.

use anyhow::Result;

use super::LEVEL;
use super::gauge::{Gauge, distance};
use super::profile::SPECK;
use crate::ffmpeg::Picture;
use crate::pad::geometry::crop::Bars;
use crate::pad::request::Request;
use crate::pad::units::Rect;

/// One row and one column in so many are looked at, and others in the next frame.
const STEP: usize = 4;
/// Compression leaves specks of this strength in any bar.
const FAINT: f32 = 24.0 * LEVEL;

pub struct BarWatch {
    /// The bars and their corners, each of which has a colour of its own.
    parts: Vec<Rect>,
    limit: f32,
    frames: usize,
}

impl BarWatch {
    pub fn new(request: &Request, Bars { window, picture, plain: [top, right, bottom, left], .. }: Bars) -> BarWatch {
        let (columns, rows) = (window.columns(), window.rows());
        let across = [columns.start..columns.start + left, picture.columns(), columns.end - right..columns.end];
        let down = [rows.start..rows.start + top, picture.rows(), rows.end - bottom..rows.end];
        let parts =
            across.iter().flat_map(|columns| down.iter().map(|rows| Rect::of_spans(columns.clone(), rows.clone())));
        BarWatch {
            parts: parts.filter(|part| *part != picture && part.size.width * part.size.height > 0).collect(),
            limit: (SPECK * super::fuzz(request)).max(FAINT),
            frames: 0,
        }
    }

    /// Whether anything shows in the bars of an upright frame.
    pub fn finds_picture(&mut self, picture: &Picture) -> Result<bool> {
        let gauge = Gauge::new(picture)?;
        let (first_column, first_row) = (self.frames / STEP % STEP, self.frames % STEP);
        self.frames += 1;
        Ok(self.parts.iter().any(|&part| {
            let color = gauge.at(part.x, part.y);
            // Most rows of a bar repeat the one before to the bit.
            let is_new = |&y: &usize| y < part.y + STEP || !gauge.has_same_rows(part, y - STEP, y);
            part.rows().skip(first_row).step_by(STEP).filter(is_new).any(|y| {
                let columns = part.columns().skip(first_column).step_by(STEP);
                columns.filter(|&x| distance(gauge.at(x, y), color) > self.limit).nth(1).is_some()
            })
        }))
    }
}
