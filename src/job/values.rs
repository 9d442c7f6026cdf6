//! Parsers for the values of flags.

use std::ffi::OsStr;
use std::str::FromStr;

use anyhow::{Error, Result};
use clap::builder::{PossibleValue, TypedValueParser};

use crate::backend::Choice;
use crate::error::usage;
use crate::pad::avutil::{self, PixFmt};
use crate::pad::expr::Expr;
use crate::pad::limits;

/// One of our parsers in clap's terms, with the values that shells offer for it.
#[derive(Clone)]
pub struct Parser<T> {
    parse: fn(&str) -> Result<T>,
    offers: fn() -> Vec<String>,
}

pub fn with<T>(parse: fn(&str) -> Result<T>) -> Parser<T> {
    Parser { parse, offers: Vec::new }
}

pub fn parsed<T: FromStr<Err = Error>>() -> Parser<T> {
    with(str::parse)
}

impl<T> Parser<T> {
    pub fn offering(self, offers: fn() -> Vec<String>) -> Parser<T> {
        Parser { offers, ..self }
    }
}

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Parser<T> {
    type Value = T;

    fn parse_ref(&self, command: &clap::Command, flag: Option<&clap::Arg>, value: &OsStr) -> Result<T, clap::Error> {
        let parse = self.parse;
        // Clap would show only the outermost context.
        (move |text: &str| parse(text).map_err(|cause| format!("{cause:#}"))).parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let offers = (self.offers)();
        (!offers.is_empty()).then(|| Box::new(offers.into_iter().map(PossibleValue::new)) as _)
    }
}

pub fn names<T>(table: &[(&str, T)]) -> Vec<String> {
    table.iter().map(|(name, _)| (*name).to_owned()).collect()
}

pub fn fills() -> Vec<String> {
    ["color", "edge", "mirror", "wrap", "blur"].map(String::from).to_vec()
}

pub const BACKENDS: &[(&str, Choice)] = &[
    ("auto", Choice::Auto),
    ("opencl", Choice::OpenCl),
    ("opencl-image", Choice::OpenClImage),
    ("opencl-buffer", Choice::OpenClBuffer),
    ("cpu", Choice::Cpu),
];

pub fn backend(text: &str) -> Result<Choice> {
    let found = BACKENDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|(_, choice)| *choice).ok_or_else(|| usage!("choose from {}", names(BACKENDS).join(", ")))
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

pub fn sigma(text: &str) -> Result<f64> {
    let found = text.trim().parse().ok().filter(|sigma| *sigma > 0.0 && *sigma <= limits::BLUR_SIGMA);
    found.ok_or_else(|| usage!("give a number of pixels above 0 and up to {}", limits::BLUR_SIGMA))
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

pub fn key_value(text: &str) -> Result<(String, String)> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or_else(|| usage!("write KEY=VALUE, as in g=50"))?;
    Ok((key.to_owned(), value.to_owned()))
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
