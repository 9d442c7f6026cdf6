//! Parsers for the values of flags.

use std::ffi::OsStr;

use anyhow::Result;

use crate::backend::Choice;
use crate::decide::{Hwaccel, Subtitles};
use crate::diagnostics::{WarningCode, usage};
use crate::metadata::strip::Strip;
use crate::pad::avutil::{self, PixFmt};
use crate::pad::expr::Expr;
use crate::pad::limits;
use crate::pad::units::Ratio;

pub fn names<T>(table: &[(&'static str, T)]) -> Vec<&'static str> {
    table.iter().map(|(name, _)| *name).collect()
}

pub fn text(text: &str) -> Result<String> {
    Ok(text.to_owned())
}

pub fn lower_case(text: &str) -> Result<String> {
    Ok(text.to_ascii_lowercase())
}

pub fn warning_codes(text: &str) -> Result<Vec<WarningCode>> {
    let code = |name: &str| {
        WarningCode::try_from(name.trim()).map_err(|()| {
            usage!("'{}' is no warning's code; choose from {}", name.escape_debug(), WarningCode::NAMES.join(", "))
        })
    };
    text.split(',').map(code).collect()
}

pub const BACKENDS: &[(&str, Choice)] = &[
    ("auto", Choice::Auto),
    ("opencl", Choice::OpenCl),
    ("opencl-image", Choice::OpenClImage),
    ("opencl-buffer", Choice::OpenClBuffer),
    ("cpu", Choice::Cpu),
];

fn one_of<T: Copy>(table: &[(&'static str, T)], text: &str) -> Result<T> {
    let found = table.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|(_, value)| *value).ok_or_else(|| usage!("choose from {}", names(table).join(", ")))
}

pub fn backend(text: &str) -> Result<Choice> {
    one_of(BACKENDS, text)
}

pub fn hwaccel(text: &str) -> Result<Hwaccel> {
    one_of(Hwaccel::NAMES, text)
}

pub fn strip(text: &str) -> Result<Strip> {
    one_of(Strip::NAMES, text)
}

/// A number is a track's, and anything else a file's name.
pub fn subtitles(value: Option<&OsStr>) -> Subtitles {
    match value.map(|value| value.to_str().and_then(|text| text.parse().ok()).ok_or(value)).transpose() {
        Ok(number) => Subtitles::Track(number),
        Err(name) => Subtitles::File(name.into()),
    }
}

/// Frames a second. 23.976, 29.97 and their kin stand for NTSC's exact rates.
pub fn rate(text: &str) -> Result<Ratio> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    let [frames, seconds] = [frames, seconds].map(|number| number.trim().parse().unwrap_or(f64::NAN));
    let (rate, whole) = (frames / seconds, (frames / seconds).ceil());
    let is_ntsc = whole >= 12.0 && (rate - whole / 1.001).abs() < 0.005;
    let exact = Some(if is_ntsc { whole / 1.001 } else { rate }).filter(|rate| (0.001..=1000.0).contains(rate));
    exact
        .and_then(|rate| avutil::nearest_ratio(rate, 1 << 20))
        .ok_or_else(|| usage!("give frames a second, from 0.001 to 1000, as in 24, 29.97 or 30000/1001"))
}

/// What to tell someone who writes `-y` as they would for FFmpeg.
pub const Y_IS_NOT_YES: &str = "it sets the picture's place from the top; to replace the output, use --overwrite";

pub fn y(text: &str) -> Result<Expr> {
    let is_file_name = text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    text.parse().map_err(|cause| if is_file_name { usage!("{Y_IS_NOT_YES}") } else { cause })
}

pub fn pix_fmt(text: &str) -> Result<PixFmt> {
    let found = PixFmt::from_name(&text.to_ascii_lowercase()).filter(|found| PixFmt::all().any(|any| any == *found));
    found.ok_or_else(|| {
        let names: Vec<_> = PixFmt::all().map(PixFmt::name).collect();
        usage!("unknown pixel format; choose from {}", names.join(", "))
    })
}

/// Bits a second, with FFmpeg's suffixes. A small `m` is mega, since nobody means millibits.
pub fn bitrate(text: &str) -> Result<u64> {
    let text = text.trim().replace('m', "M");
    match avutil::leading_number(&text) {
        Some((rate, length)) if length == text.len() && (1e3..=1e12).contains(&rate) => Ok(rate.round() as u64),
        _ => Err(usage!("give bits a second, from 1k to 1000G, as in 2M or 800k")),
    }
}

pub fn crf(text: &str) -> Result<f64> {
    let found = text.trim().parse().ok().filter(|crf: &f64| crf.is_finite() && *crf >= 0.0);
    found.ok_or_else(|| usage!("give a number of 0 or more, as in 18"))
}

pub fn quality(text: &str) -> Result<u8> {
    let found = text.trim().parse().ok().filter(|quality| (1..=100).contains(quality));
    found.ok_or_else(|| usage!("give a whole number from 1 (smallest) to 100 (best), as in 85"))
}

pub fn sigma(text: &str) -> Result<f64> {
    let found = text.trim().parse().ok().filter(|sigma| *sigma > 0.0 && *sigma <= limits::BLUR_SIGMA);
    found.ok_or_else(|| usage!("give a number of pixels above 0 and up to {}", limits::BLUR_SIGMA))
}

pub fn amount(text: &str) -> Result<f64> {
    let found = text.trim().parse().ok().filter(|amount| (0.0..=1.0).contains(amount));
    found.ok_or_else(|| usage!("give a number from 0 to 1, as in 0.4"))
}

/// Levels out of 255, or a percentage, as a share of the range.
pub fn fuzz(text: &str) -> Result<f32> {
    let (number, most) = text.trim().strip_suffix('%').map_or((text.trim(), 255.0), |number| (number, 100.0));
    let found = number.parse::<f32>().ok().filter(|fuzz| (0.0..=most).contains(fuzz));
    found.map(|fuzz| fuzz / most).ok_or_else(|| usage!("give levels from 0 to 255, or a percentage, as in 16 or 5%"))
}

pub fn frames(text: &str) -> Result<u64> {
    text.trim().parse().ok().filter(|frames| *frames > 0).ok_or_else(|| usage!("give a whole number of 1 or more"))
}

/// A number of threads or jobs.
pub fn count(text: &str) -> Result<usize> {
    const MOST: usize = 1024;
    let found = text.trim().parse().ok().filter(|count| (1..=MOST).contains(count));
    found.ok_or_else(|| usage!("give a whole number from 1 to {MOST}"))
}

pub fn key_value(text: &str) -> Result<[(String, String); 1]> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or_else(|| usage!("write KEY=VALUE, as in g=50"))?;
    Ok([(key.to_owned(), value.to_owned())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bitrates_take_suffixes() {
        for (text, rate) in [("2M", 2_000_000), ("2.5m", 2_500_000), ("800k", 800_000), ("800K", 800_000)] {
            assert_eq!(bitrate(text).unwrap(), rate);
        }
        for text in ["", "2", "-2M", "2Mx", "nan", "inf", "fast"] {
            assert!(bitrate(text).is_err(), "{text}");
        }
    }
}
