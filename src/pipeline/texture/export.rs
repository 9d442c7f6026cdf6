//! A texture's first picture, decoded, padded as any image is, and written as one.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::raster::Raster;
use super::{backend, output_kind, subject};
use crate::backend::Padder;
use crate::error::{Warnings, usage};
use crate::media::{self, Container, Picture};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Curve, Transfer};
use crate::pad::frame::Frame;
use crate::pad::geometry::Geometry;
use crate::pad::plan::Scene;
use crate::pad::units::Size;
use crate::pipeline::{Outcome, Shape, Task, background};
use crate::texture::{self, Alpha, Header, Level, TexelFormat};

/// The kinds of image that hold linear floats.
const FLOAT_IMAGES: [&str; 4] = ["exr", "hdr", "pfm", "phm"];

pub fn run(task: &Task<'_>, header: &Header, file: &File, warnings: &mut Warnings) -> Result<Outcome> {
    let (request, container) = (task.request, Container::require(output_kind(task))?.for_frames(true, false));
    if !container.is_image() {
        return Err(usage!(
            "a texture cannot become {}; write dds, or an image such as png, tiff or exr",
            container.name
        ));
    }
    let geometry = Geometry::resolve(request, &subject(header.size, 1, Size::ONE), warnings)?;
    if request.depth.is_some() || request.z.is_some() {
        return Err(usage!("--depth and -z need a DDS output, as an image is flat; write a .dds, or leave them out"));
    }
    let counts = [(header.slices(0), "first of the texture's", "slices"), (header.levels, "largest of its", "levels")];
    for (count, which, what) in counts.into_iter().filter(|(count, ..)| *count > 1) {
        warnings.add(format!("an image holds only the {which} {count} {what}; write a .dds to keep them all"));
    }
    let mut format = PixFmt::known(pixel_format(task, &header.format));
    let (backend, tags) = (backend(task)?, ColorTags { full_range: Some(true), ..ColorTags::NONE });
    let (mut codec, mut kind) = (task.options.codec.as_deref().unwrap_or(output_kind(task)).to_owned(), backend.kind());
    if !task.dry_run {
        let raster = Raster::of(format)?;
        let frame = decode(&header.format, &texture::read_levels(header, file)?[0], &raster, warnings)?;
        let scene = Scene::new(request, raster.0.clone(), tags.resolve(&raster.0, header.size), header.size, geometry);
        let backdrop = request.background.as_deref().map(|path| background::render(path, &scene, warnings));
        let mut padder = Padder::new(&backend, &scene, backdrop.transpose()?)?;
        let picture = Picture { frame: padder.pad(frame)?, format, size: geometry.canvas, tags, palette: None };
        kind = padder.kind();
        (codec, format) = media::write_still(picture, task.output, task.options, warnings)?;
    }
    Ok(Outcome {
        source: Shape { size: header.size, format: header.format.name.clone() },
        canvas: Shape {
            size: geometry.canvas,
            format: task.options.pix_fmt.filter(|_| task.dry_run).unwrap_or(format).name(),
        },
        picture: geometry.picture,
        backend: kind.name(),
        device: backend.device_name(),
        codec,
        frames: 1,
        damaged: false,
    })
}

/// The smallest pixel format that holds both the texture and its border.
fn pixel_format(task: &Task<'_>, format: &TexelFormat) -> &'static str {
    let color = task.request.color();
    let names = if FLOAT_IMAGES.contains(&task.options.codec.as_deref().unwrap_or(output_kind(task))) {
        ["grayf32le", "gbrpf32le", "gbrapf32le"]
    } else if format.is_deep() {
        ["gray16le", "rgb48le", "rgba64le"]
    } else {
        ["gray", "rgb24", "rgba"]
    };
    if format.alpha != Alpha::Opaque || !color.is_opaque() {
        names[2]
    } else {
        names[usize::from(!format.is_grey() || !color.is_grey() || task.request.background.is_some())]
    }
}

/// The first slice of `level`: linear light if `raster` is float, and otherwise sRGB.
fn decode(format: &TexelFormat, level: &Level, raster: &Raster, warnings: &mut Warnings) -> Result<Frame> {
    let (curve, clipped, to_floats) = (Curve::new(Transfer::Srgb), AtomicBool::new(false), raster.0.float);
    let frame = raster.decode(format, level, 0, |pixel| {
        let [r, g, b, alpha] = format.straight(pixel);
        let outside = |value: &f32| *value < 0.0 || (*value > 1.0 && format.is_float());
        if !to_floats && [r, g, b, alpha].iter().any(outside) {
            clipped.store(true, Ordering::Relaxed);
        }
        let [r, g, b] = [r, g, b].map(|value| match (format.is_float(), to_floats) {
            (true, false) => curve.encode(value.clamp(0.0, 1.0)),
            (false, true) if !format.is_integer() => curve.decode(value),
            _ => value,
        });
        [r, g, b, alpha]
    })?;
    if clipped.into_inner() {
        warnings.add("values below black or above white are clipped; write an .exr to keep them");
    }
    Ok(frame)
}
