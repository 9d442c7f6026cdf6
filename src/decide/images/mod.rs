//! The image formats that have a writer of their own, with a module for each: what it stores, and how it is tuned.

pub mod bmp;
pub mod dpx;
pub mod exr;
pub mod gif;
pub mod heif;
pub mod jpeg;
pub mod jxl;
pub mod png;
pub mod tga;
pub mod tiff;
pub mod webp;

use anyhow::Result;

use super::codecs::Sizes;
use super::containers::Container;
use super::encoder_options::warn_of_unused;
use super::encoding::Encoding;
use super::options::OutputOptions;
use super::origin::Origin;
use crate::diagnostics::Warnings;
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;
use crate::pad::samples::Samples;

/// What a format's rules go by.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub origin: &'a Origin<'a>,
    pub container: &'a Container,
    pub options: &'a OutputOptions,
}

/// Whether a format can store pixels exactly.
#[derive(Clone, Copy, PartialEq)]
pub enum Exactness {
    Never,
    Optional,
    Always,
}

/// An image format, as its own writer stores it.
pub struct ImageRules {
    /// It picks the writer, and the way in which metadata is stored.
    pub kind: ImageKind,
    /// Whether the writer takes this job. FFmpeg's encoder takes the others, as when it is given its own options.
    pub serves: fn(Facts<'_>) -> bool,
    /// The pixel formats to choose from.
    pub formats: fn(Facts<'_>) -> Vec<PixFmt>,
    pub exactness: Exactness,
    pub sizes: Sizes,
    /// Whether it keeps the pages and companions of a source in this same format.
    pub keeps_parts: bool,
    /// Whether it can state primaries and a transfer curve by their H.273 codes.
    pub states_tags: bool,
    /// Checks the quality flags, and warns of those that have no effect.
    pub tune: fn(Facts<'_>, &Encoding, &mut Warnings) -> Result<Tuning>,
}

/// What a writer is told. Each format's module says what the fields mean to it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tuning {
    /// The encoder, as reports name it.
    pub name: String,
    pub quality: Option<f64>,
    pub options: Vec<(String, String)>,
    /// What it follows of the input's encode, in words.
    pub choice: Option<String>,
}

impl ImageRules {
    /// A lossless format of one picture, which has nothing to tune.
    const fn exact(kind: ImageKind, formats: fn(Facts<'_>) -> Vec<PixFmt>) -> ImageRules {
        ImageRules {
            kind,
            serves: |facts| facts.options.encoder_options.is_empty(),
            formats,
            exactness: Exactness::Always,
            sizes: Sizes::Any,
            keeps_parts: false,
            states_tags: false,
            tune: |facts, encoding, warnings| Ok(untuned(facts, &encoding.name, &[], warnings)),
        }
    }
}

/// The tuning of an encoder called `name`, with a warning for each quality flag that is given and is not `used`.
fn untuned(facts: Facts<'_>, name: &str, used: &[&str], warnings: &mut Warnings) -> Tuning {
    let OutputOptions { quality, crf, bitrate, preset, .. } = facts.options;
    let flags = [
        ("--bitrate", bitrate.is_some()),
        ("--crf", crf.is_some()),
        ("--preset", preset.is_some()),
        ("--quality", quality.is_some()),
    ];
    warn_of_unused(name, &flags.map(|(flag, is_given)| (flag, is_given && !used.contains(&flag))), warnings);
    Tuning { name: name.to_owned(), ..Tuning::default() }
}

/// Those of FFmpeg's formats in a list of names that this FFmpeg has.
fn named(names: &str) -> Vec<PixFmt> {
    names.split_whitespace().filter_map(PixFmt::from_name).collect()
}

/// The picture's own format and its twin with alpha, if FFmpeg lacks it.
fn own_formats(origin: &Origin<'_>) -> Vec<PixFmt> {
    let samples = origin.format.samples().into_iter();
    samples.flat_map(|samples| [samples.into(), Samples { alpha: true, ..samples }.into()]).collect()
}
