//! A border's colour in the picture's own terms: through its profile, or from `auto` or `value:`.

use anyhow::{Context, Result};

use super::storage::Storage;
use crate::diagnostics::usage;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Rgba};
use crate::pad::layout::{Layout, Model};
use crate::pad::request::{Paint, Request};
use crate::pad::units::Size;
use crate::pixels::{ColorMap, Icc, Swatch, Traits, profile_of_tags};
use crate::source::{Source, Video};

/// The colour of the picture's edge, if that is what `request` asks for.
pub fn edge<'a>(request: &Request, video: &'a Video) -> Option<&'a Swatch> {
    video.edge.as_ref().filter(|_| request.paint == Some(Paint::Auto))
}

pub fn values(request: &Request) -> Option<&[f64]> {
    if let Some(Paint::Values(values)) = &request.paint { Some(values) } else { None }
}

/// `request`, with the colour that its paint has in `video`, as far as that is known before the output's format is.
pub fn settled(mut request: Request, video: &Video, profile: Option<Icc>) -> Result<Request> {
    if request.mask && video.palette.is_some() && !request.has_color() && request.uses_color() {
        request.paint = Some(Paint::Values(vec![0.0]));
    }
    if let Some(edge) = edge(&request, video) {
        request.color = Some(edge.color(profile)?);
    }
    if let (Some(index), Some(palette)) = (index(&request, video)?, &video.palette) {
        let [alpha, red, green, blue] = palette.colors[index].to_be_bytes();
        request.color = Some(Rgba::from_bytes([red, green, blue, alpha]));
    }
    Ok(request)
}

/// The entry that `request` names, if `video` has a palette and it gives one value.
pub fn index(request: &Request, video: &Video) -> Result<Option<usize>> {
    match values(request).filter(|_| video.palette.is_some()) {
        Some(&[value]) => checked(value, 0.0, 255.0, "a palette").map(|index| Some(index as usize)),
        _ => Ok(None),
    }
}

fn checked(value: f64, least: f64, most: f64, holder: impl std::fmt::Display) -> Result<f64> {
    if value.fract() == 0.0 && (least..=most).contains(&value) {
        return Ok(value);
    }
    Err(usage!("--color value:{value} does not fit {holder}; give a whole number from {least} to {most}"))
}

/// The border in the canvas's format, which is `work` with these `tags`, unless its colour says enough.
pub fn swatch(
    request: &Request,
    video: &Video,
    storage: &Storage,
    (work, tags): (PixFmt, ColorTags),
    profile: Option<Icc>,
) -> Result<Option<Swatch>> {
    let stored = Traits::of(storage.stored);
    let Some(values) = values(request).filter(|_| !matches!(index(request, video), Ok(Some(_)))) else {
        let edge = edge(request, video).filter(|_| !stored.is_indexed());
        return edge.map(|edge| edge.converted(work, tags, request.color(), profile)).transpose();
    };
    if stored.is_indexed() {
        return Err(usage!("--color value: takes one index for a picture that has a palette; give one, or a colour"));
    }
    let layout = Layout::of(work).with_context(|| format!("{work} cannot be padded; give --pix-fmt"))?;
    let (all, colors) = (layout.components.len(), layout.colors());
    if ![1, colors, all].contains(&values.len()) {
        let (format, given) = (storage.stored, values.len());
        return Err(usage!("--color gives {given} values, and a pixel of {format} has {all}; give that many, or one"));
    }
    let space = tags.resolve(&layout, Size::ONE);
    let code = |index: usize| {
        let c = &layout.components[index];
        let value = match values.get(index) {
            Some(&value) => value,
            None if index == colors => return Ok(layout.white(c)),
            // One value is a grey.
            None if matches!(layout.model, Model::Yuv | Model::Lab) => return Ok(space.quantizer(&layout, index).1),
            None => values[0],
        };
        match layout.white(c) {
            _ if layout.float => Ok(value),
            // Bits are padded as bytes.
            white if stored.depths.1 == 1 => {
                let is_white = (checked(value, 0.0, 1.0, storage.stored)? == 1.0) != (storage.stored.name() == "monow");
                Ok(if is_white { white } else { 0.0 })
            }
            white => checked(value, if layout.signed { -white - 1.0 } else { 0.0 }, white, storage.stored),
        }
    };
    Ok(Some(Swatch { format: work, tags, codes: (0..all).map(code).collect::<Result<_>>()? }))
}

/// The border's colour as a report gives it. `blank` is what stands for no data, where that is the border.
pub fn words(request: &Request, video: &Video, blank: Option<&[f64]>, profile: Option<Icc>) -> Result<Option<String>> {
    if !request.uses_color() {
        return Ok(None);
    }
    if let Some(values) = values(request).or(blank) {
        let values: Vec<_> = values.iter().map(f64::to_string).collect();
        return Ok(Some(format!("value:{}", values.join(","))));
    }
    Ok(Some(edge(request, video).map_or(Ok(request.color()), |edge| edge.shown(profile))?.to_string()))
}

/// What says how the picture's values show.
pub fn profile(source: &Source, video: &Video) -> Option<Icc> {
    let of_tags =
        || profile_of_tags(video.format.tags).filter(|_| source.is_image() && !Traits::of(video.format.pix_fmt).float);
    source.profile(video).map(Icc::from).or_else(of_tags)
}

/// `request`, with its sRGB colour as the values that show as that colour in `video`.
pub fn managed(request: &Request, video: &Video, profile: Option<&[u8]>) -> Request {
    let traits = Traits::of(video.format.pix_fmt);
    let is_mapped = profile.is_some() && !traits.is_print() && !video.format.tags.is_hdr();
    // Floats are taken for linear light, which is where their colour is brought as it is stored.
    let color = match request.color {
        Some(color) if is_mapped && !traits.float => {
            let model = if color.is_grey() || traits.model != Model::Grey { traits.model } else { Model::Rgb };
            Some(ColorMap::from_srgb(model, profile).color(color))
        }
        color => color,
    };
    Request { color, ..request.clone() }
}
