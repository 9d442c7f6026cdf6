//! What a job did.

use serde::Serialize;

use crate::diagnostics::{WarningCode, Warnings};
use crate::pad::units::{self, Size};
use crate::run::Outcome;

/// What a job did. The fields are those of `--json`; a skipped job has only a status.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// How the job ended.
    pub status: Status,
    /// The input's picture, upright.
    pub source: Option<Shape>,
    /// The part of that which is used: all of it, unless `crop` or `trim` is set.
    pub crop: Option<Rect>,
    /// The output's picture.
    pub canvas: Option<Shape>,
    /// Where the input's picture lies on the canvas. Of a sheet, it is the first cell.
    pub picture: Option<Rect>,
    /// The border's colour, in a form that `color` takes, if the border shows one.
    pub color: Option<String>,
    /// The back end that ran, or `copy` if nothing needed encoding again.
    pub backend: Option<String>,
    /// The OpenCL device, if one was used.
    pub device: Option<String>,
    /// The decoder, as in `h264`, or on hardware `h264_cuda`. There is none for a stream that is not decoded.
    pub decoder: Option<String>,
    /// The encoder.
    pub codec: Option<String>,
    /// What the encoder follows of the input's encode. It is for people, and its wording may change.
    pub encoding: Option<String>,
    /// The frames written.
    pub frames: u64,
    /// Everything that was changed or left out beyond what was asked.
    pub warnings: Vec<String>,
    /// The stable code of each of the `warnings`, as `allow` takes it.
    pub warning_codes: Vec<String>,
}

/// How a job ended, short of failing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The output is written.
    Ok,
    /// This was a dry run.
    Planned,
    /// The output exists and `skip-existing` is set.
    Skipped,
    /// The output is written, but the input was cut short or damaged. A warning says where.
    Damaged,
}

/// A size and a pixel format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shape {
    /// The width in pixels.
    pub width: usize,
    /// The height in pixels.
    pub height: usize,
    /// The name of the pixel format.
    pub pix_fmt: String,
}

/// A rectangle of whole pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rect {
    /// The left edge.
    pub x: usize,
    /// The top edge.
    pub y: usize,
    /// The width in pixels.
    pub width: usize,
    /// The height in pixels.
    pub height: usize,
}

impl Report {
    pub(super) const SKIPPED: Report = Report {
        status: Status::Skipped,
        source: None,
        crop: None,
        canvas: None,
        picture: None,
        color: None,
        backend: None,
        device: None,
        decoder: None,
        codec: None,
        encoding: None,
        frames: 0,
        warnings: Vec::new(),
        warning_codes: Vec::new(),
    };

    pub(super) fn new(outcome: Outcome, dry_run: bool, warnings: &Warnings) -> Report {
        let shape = |(size, pix_fmt): (Size, String)| Shape { width: size.width, height: size.height, pix_fmt };
        let summary = outcome.summary;
        let rect = |units::Rect { x, y, size }| Rect { x, y, width: size.width, height: size.height };
        Report {
            status: match (dry_run, warnings.has(WarningCode::DamagedInput)) {
                (true, _) => Status::Planned,
                (_, true) => Status::Damaged,
                _ => Status::Ok,
            },
            source: Some(shape(summary.source)),
            canvas: Some(shape(summary.canvas)),
            crop: Some(rect(summary.crop)),
            picture: Some(rect(summary.picture)),
            color: summary.color,
            backend: Some(outcome.backend.to_owned()),
            device: outcome.device,
            decoder: outcome.decoder,
            codec: Some(summary.codec),
            encoding: summary.encoding,
            frames: outcome.frames,
            warnings: warnings.texts(),
            warning_codes: warnings.codes(),
        }
    }
}
