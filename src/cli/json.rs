//! The lines of `--json`.

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use crate::batch::Finished;
use crate::diagnostics::ErrorCode;
use crate::job::{Place, Rect, Shape, Status};

#[derive(Serialize)]
struct Line<'a> {
    input: Cow<'a, str>,
    output: Cow<'a, str>,
    status: &'static str,
    source: Option<&'a Shape>,
    crop: Option<Rect>,
    canvas: Option<&'a Shape>,
    picture: Option<Rect>,
    color: Option<&'a str>,
    backend: Option<&'a str>,
    device: Option<&'a str>,
    decoder: Option<&'a str>,
    codec: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'a str>,
    frames: u64,
    warnings: Vec<String>,
    warning_codes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_code: Option<&'static str>,
}

fn name(place: &Place) -> Cow<'_, str> {
    place.path().map_or("-".into(), |path| path.to_string_lossy())
}

pub fn line(job: &Finished<'_>) -> Result<Vec<u8>> {
    let report = job.result.as_ref().ok();
    let mut line = serde_json::to_vec(&Line {
        input: name(&job.files.input),
        output: name(&job.files.output),
        status: match report.map(|report| report.status) {
            Some(Status::Ok) => "ok",
            Some(Status::Planned) => "planned",
            Some(Status::Skipped) => "skipped",
            Some(Status::Damaged) => "damaged",
            None => "failed",
        },
        source: report.and_then(|report| report.source.as_ref()),
        crop: report.and_then(|report| report.crop),
        canvas: report.and_then(|report| report.canvas.as_ref()),
        picture: report.and_then(|report| report.picture),
        color: report.and_then(|report| report.color.as_deref()),
        backend: report.and_then(|report| report.backend.as_deref()),
        device: report.and_then(|report| report.device.as_deref()),
        decoder: report.and_then(|report| report.decoder.as_deref()),
        codec: report.and_then(|report| report.codec.as_deref()),
        encoding: report.and_then(|report| report.encoding.as_deref()),
        frames: report.map_or(0, |report| report.frames),
        warnings: job.warnings.texts(),
        warning_codes: job.warnings.codes(),
        error: job.result.as_ref().err().map(|cause| format!("{cause:#}")),
        error_code: job.result.as_ref().err().map(|cause| ErrorCode::of(cause).name()),
    })?;
    line.push(b'\n');
    Ok(line)
}
