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
use crate::pixels::Traits;

pub const QSCALE: &str = "qscale";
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
    Ok(Tuning {
        quality: facts.options.quality.map(f64::from),
        options: quantizer(facts.options.crf)?.map(|qscale| (QSCALE.into(), qscale.to_string())).into_iter().collect(),
        ..untuned(facts, &encoding.name, &["--crf", "--quality"], warnings)
    })
}
