//! What a texture cannot be asked for, and what it loses when it is padded. Nothing here needs its texels.

use anyhow::Result;

use super::chain::Chain;
use super::{DDS, subject};
use crate::error::{Warnings, usage};
use crate::media::OutputOptions;
use crate::pad::geometry::Geometry;
use crate::pad::request::{Address, Request};
use crate::pipeline::{Event, Task};
use crate::texture::{Alpha, Header, TexelFormat, TextureKind};

/// Refuses the options that are for an encoder.
pub fn options(options: &OutputOptions) -> Result<()> {
    let flags = [
        ("--codec", options.codec.as_deref().is_some_and(|codec| codec != DDS)),
        ("--crf", options.crf.is_some()),
        ("--preset", options.preset.is_some()),
        ("--bitrate", options.bitrate.is_some()),
        ("--encoder-option", !options.encoder_options.is_empty()),
        ("--pix-fmt", options.pix_fmt.is_some()),
    ];
    match flags.into_iter().find(|(_, given)| *given) {
        Some((flag, _)) => {
            Err(usage!("{flag} does not apply to a DDS output, which keeps its input's format; leave it out"))
        }
        None => Ok(()),
    }
}

pub fn no_frame_limit(options: &OutputOptions) -> Result<()> {
    match options.frames {
        Some(_) => Err(usage!("--frames does not apply to a texture, as all its layers are padded; leave it out")),
        None => Ok(()),
    }
}

/// The geometry of the top level, if the texture can have it and still be of its kind.
pub fn geometry(task: &Task<'_>, header: &Header, warnings: &mut Warnings) -> Result<Geometry> {
    let subject = subject(header.size, header.depth, header.format.texel.block);
    let geometry = Geometry::resolve(task.request, &subject, warnings)?;
    let canvas = geometry.canvas;
    if geometry.depth != header.depth && header.kind != TextureKind::Volume {
        return Err(usage!("--depth only applies to a volume texture, and this is none; leave it out"));
    }
    if header.kind == TextureKind::Cube && canvas.width != canvas.height && canvas != header.size {
        return Err(usage!(
            "the faces of a cube map must stay square, and {canvas} is not; add --aspect 1, or use --margin N"
        ));
    }
    if header.kind == TextureKind::Line && canvas.height != 1 {
        return Err(usage!("a 1D texture must stay 1 high, and {canvas} is not; pad its width alone, with --width"));
    }
    match header.resized(canvas, geometry.depth).excess() {
        Some(excess) => Err(usage!("a canvas of {excess}; ask for a smaller one")),
        None => Ok(geometry),
    }
}

/// Says what will be encoded anew, and what of the colour the format cannot hold.
pub fn losses(task: &Task<'_>, chain: &Chain<'_>, warnings: &mut Warnings) -> Result<()> {
    let (format, lossless) = (&chain.source.format, task.options.lossless);
    let (name, Geometry { canvas, picture, .. }) = (&format.name, chain.geometry);
    let detail = |text| (task.listener)(Event::Detail(text));
    color(task.request, format, warnings);
    if let Some(first) = (1..chain.canvas.levels).find(|&level| chain.place(level).is_none()) {
        detail(format!("mipmap levels from {first} on are rebuilt from the level above"));
    }
    if !format.is_compressed() {
        return Ok(());
    }
    if chain.is_scaled() {
        if lossless {
            return Err(usage!("--lossless cannot be met: --fit has to recompress {name}; leave one out"));
        }
        warnings.add(format!("--fit scales the picture, so it is recompressed as {name}, with some loss"));
        return Ok(());
    }
    if chain.is_blurred() {
        warnings.add(format!(
            "the blur is decoded from the picture and recompressed as {name}; the picture's whole blocks are kept"
        ));
    }
    if task.request.background.is_some() && format.alpha == Alpha::Straight {
        detail(format!("blocks through which the background shows are recompressed as {name}"));
    }
    let modes = task.request.fill().modes();
    let ragged = |start: usize, length: usize, canvas: usize, mode: Address| {
        !length.is_multiple_of(4) && start + length < canvas && !(mode == Address::Edge && format.can_rearrange())
    };
    if ragged(picture.x, picture.size.width, canvas.width, modes[0])
        || ragged(picture.y, picture.size.height, canvas.height, modes[1])
    {
        let text = format!("{} ends inside a block, so the blocks along that edge are recompressed", picture.size);
        if lossless { warnings.add(text) } else { detail(text) }
    }
    Ok(())
}

fn color(request: &Request, format: &TexelFormat, warnings: &mut Warnings) {
    let Some(color) = request.color else { return };
    let name = &format.name;
    match (format.alpha, color.0[3]) {
        (_, 1.0) => {}
        (Alpha::Opaque, _) if format.alpha_bits() > 0 => {
            warnings.add("the texture's header declares it opaque, so the border is opaque");
        }
        (Alpha::Opaque, _) => warnings.add(format!("{name} has no alpha channel, so the border is opaque")),
        (_, alpha) if alpha > 0.0 && format.alpha_bits() == 1 => {
            let result = if alpha < 0.5 { "transparent" } else { "opaque" };
            warnings.add(format!("{name} has one bit of alpha, so the border is {result}"));
        }
        _ => {}
    }
    if format.is_grey() && !color.is_grey() {
        warnings.add(format!("{name} cannot hold the colour's hue; give a grey to choose the border's value"));
    }
}
