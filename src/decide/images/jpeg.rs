//! JPEG. [`Tuning::quality`] is on libjpeg's scale, and the option [`QSCALE`] on FFmpeg's.

use anyhow::Result;

use super::{Exactness, Facts, ImageRules, Tuning, named, untuned};
use crate::decide::encoder_options::quantizer;
use crate::decide::encoding::Encoding;
use crate::diagnostics::Warnings;
use crate::metadata::ImageKind;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Size;
use crate::pixels::Traits;

pub const QSCALE: &str = "qscale";
/// The options that say what share of the source's steps luma and chroma get.
pub const SHARES: [&str; 2] = ["luma_steps", "chroma_steps"];
/// A block that straddles four of the source's meets errors that are there already, so it needs finer steps.
const OFF_GRID: f64 = 0.7;
/// The option that says how many times the source's bytes those finer steps may take, and its value for a plain border.
pub const GROWTH: &str = "growth";
const MOST_GROWTH: f64 = 1.33;
pub const CMYK: Samples = Samples::new(Model::Cmyk, Number::Unsigned, 8);

pub const RULES: ImageRules =
    ImageRules { exactness: Exactness::Never, keeps_parts: true, tune, ..ImageRules::exact(ImageKind::Jpeg, formats) };

fn formats(facts: Facts<'_>) -> Vec<PixFmt> {
    let mut formats =
        named("yuvj420p yuvj422p yuvj440p yuvj444p yuvj411p yuv420p yuv422p yuv440p yuv444p yuv411p gray");
    formats.extend((Traits::of(facts.origin.format).model == Model::Cmyk).then_some(PixFmt::from(CMYK)));
    // A JPEG that is stored as RGB stays so.
    formats.extend(Some(facts.origin.format).filter(|own| facts.container.like_input && own.name() == "gbrp"));
    formats
}

fn tune(facts: Facts<'_>, encoding: &Encoding, warnings: &mut Warnings) -> Result<Tuning> {
    let Facts { origin, options, .. } = facts;
    let mut tuning = Tuning {
        quality: options.quality.map(f64::from),
        options: quantizer(options.crf)?.map(|qscale| (QSCALE.into(), qscale.to_string())).into_iter().collect(),
        ..untuned(facts, &encoding.name, &["--crf", "--quality"], warnings)
    };
    if !options.no_follow && !options.is_lossy() && origin.source.metadata.jpeg_steps().is_some() {
        let (stored, input) = (Traits::of(encoding.stored), Traits::of(origin.format));
        let budget = encoding.budget;
        // Shrinking averages the source's errors away, and leaves a finer picture than its tables say.
        let share = |is_on_grid: bool| if is_on_grid { 1.0 } else { OFF_GRID * budget.picture.min(1.0) };
        let shares = [budget.is_on_grid(Size::ONE), budget.is_on_grid(stored.chroma) && stored == input].map(share);
        tuning.options.extend(SHARES.into_iter().zip(shares).map(|(key, share)| (key.into(), share.to_string())));
        if budget.picture == 1.0 && stored == input {
            tuning.options.push((GROWTH.into(), (MOST_GROWTH * budget.detail).to_string()));
        }
        let finer = if shares == [1.0; 2] { "" } else { ", made finer as its blocks move" };
        tuning.choice = Some(format!("the input's quantization tables{finer}"));
    }
    Ok(tuning)
}
