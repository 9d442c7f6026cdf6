//! What a file's values mean: between its colour encoding or profile, and our tags and [`Metadata`].

use anyhow::{Context, Result};
use lcms2::{CIExyY, Flags, Intent, PixelFormat, Profile, ToneCurve, Transform};

use crate::imaging::jxl::{Color, ColorEncoding, Header, Raster};
use crate::metadata::{Metadata, Native};
use crate::pad::color::{ColorTags, Matrix, Transfer, UNSPECIFIED};
use crate::pad::layout::{Layout, Model};
use crate::pixels::profile_model;

/// H.273's code for sRGB's curve.
const SRGB: u32 = 13;
/// The pixels that are converted at a time.
const RUN: usize = 16 << 10;

/// The tags of a picture of `layout`. Where other formats need an ICC profile to say the same, `found` gets one.
pub fn read(header: &Header, layout: &Layout, found: &mut Metadata) -> ColorTags {
    let (tags, profile) = match &header.color {
        Color::Encoded(encoding, profile) => (encoding.tags(), profile),
        Color::Profile(profile) => (ColorTags::NONE, profile),
    };
    let transfer = Transfer::from_code(tags.transfer);
    let usual_nits: &[f32] = match transfer {
        Some(Transfer::Pq) => &[10_000.0, 255.0],
        Some(Transfer::Hlg) => &[1000.0, 255.0],
        _ => &[255.0],
    };
    if !usual_nits.contains(&header.tone.intensity_target) {
        found.native.push(Native::new(Some("intensity target"), &[], &[]));
    }
    let is_hdr = transfer.is_some_and(Transfer::is_hdr);
    let is_plain = transfer == Some(Transfer::Srgb) || is_hdr || (layout.float && transfer == Some(Transfer::Linear));
    let needs_profile = !is_plain || tags.primaries == UNSPECIFIED;
    found.icc = Some(profile.clone()).filter(|profile| needs_profile && !profile.is_empty());
    let transfer = match needs_profile && !is_hdr {
        false => tags.transfer,
        // The profile has the curve. Floats with none would be taken for linear light, and be given another.
        true if layout.float => SRGB,
        true => UNSPECIFIED,
    };
    let matrix = if layout.model == Model::Rgb { Matrix::IDENTITY } else { tags.matrix };
    ColorTags { transfer, matrix, full_range: Some(true), ..tags }
}

/// What an output of `layout` and `tags` is to say, if the source has `profile`. `original` is a JPEG XL source's own.
pub fn stated(layout: &Layout, tags: ColorTags, profile: Option<&[u8]>, original: Option<&Color>) -> Color {
    let usable = profile.filter(|bytes| profile_model(bytes) == Some(layout.model) && Profile::new_icc(bytes).is_ok());
    match (original, usable) {
        (Some(color @ Color::Encoded(..)), _) => color.clone(),
        (_, Some(profile)) => Color::Profile(profile.to_vec()),
        _ => of_tags(layout, tags),
    }
}

pub fn of_tags(layout: &Layout, tags: ColorTags) -> Color {
    let usual = if layout.float { Transfer::Linear } else { Transfer::Srgb };
    Color::Encoded(ColorEncoding::new(tags, Transfer::from_code(tags.transfer).unwrap_or(usual)), Vec::new())
}

/// Turns floats of linear sRGB, which may lie outside its gamut, into the values of `profile`.
pub fn convert_linear(raster: &mut Raster, profile: &[u8]) -> Result<()> {
    let straight = ToneCurve::new(1.0);
    let (linear, format) = match raster.channels {
        1 => (Profile::new_gray(CIExyY::d50(), &straight)?, PixelFormat::GRAY_FLT),
        _ => {
            let [red, green, blue, white] =
                [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]].map(|[x, y]| CIExyY { x, y, Y: 1.0 });
            let primaries = lcms2::CIExyYTRIPLE { Red: red, Green: green, Blue: blue };
            (Profile::new_rgb(&white, &primaries, &[&straight; 3])?, PixelFormat::RGB_FLT)
        }
    };
    let transform: Transform<u8, u8> = Profile::new_icc(profile)
        .and_then(|own| {
            Transform::new_flags(&linear, format, &own, format, Intent::RelativeColorimetric, Flags::default())
        })
        .context("its ICC profile cannot be applied")?;
    raster.bytes.chunks_mut(RUN * raster.channels * size_of::<f32>()).for_each(|run| transform.transform_in_place(run));
    Ok(())
}
