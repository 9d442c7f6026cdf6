//! Textures in and out: what they cannot be asked for, and what they lose. Nothing here needs their texels.

use anyhow::{Context, Result};

use super::{
    Action, Codec, Conditions, Container, DDS, Decision, Options, OutputOptions, OutputPlan, Summary, paint, streams,
};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::pad::avutil::PixFmt;
use crate::pad::geometry::crop::{self, Bars};
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::layout::{Layout, Model};
use crate::pad::limits;
use crate::pad::request::{Address, Fill, Request};
use crate::pad::units::{Ratio, Rect, Size};
use crate::pixels::{Icc, Traits, upright_format};
use crate::source::Source;
use crate::texture::{Alpha, Header, Plain, TexelFormat, TextureKind};

/// How a texture is padded.
#[derive(Clone)]
pub struct TexturePlan {
    /// The job's request, with its colour settled.
    pub request: Request,
    /// The texture once it is cropped, and where that lies in the top level if it is.
    pub source: Header,
    pub crop: Option<Rect>,
    pub canvas: Header,
    /// That of the top level.
    pub geometry: Geometry,
    /// For an image that becomes a texture, the RGB or grey format that its pixels are read in.
    pub import: Option<PixFmt>,
    /// What that image's inks mean.
    pub profile: Option<Icc>,
}

impl TexturePlan {
    pub fn new(source: Header, geometry: Geometry) -> TexturePlan {
        TexturePlan {
            canvas: source.resized(geometry.canvas, geometry.depth),
            request: Request::default(),
            source,
            crop: None,
            geometry,
            import: None,
            profile: None,
        }
    }

    pub fn is_scaled(&self) -> bool {
        self.geometry.picture.size != self.source.size
    }

    pub fn is_blurred(&self, request: &Request) -> bool {
        request.fill() == Fill::Blur && self.geometry.picture.size != self.geometry.canvas
    }

    /// Where the source's `level` goes on the canvas's, if there is one and its offset falls on whole texels.
    pub fn place(&self, level: usize) -> Option<Geometry> {
        if level == 0 {
            return Some(self.geometry);
        }
        let (Geometry { picture, z, .. }, block) = (self.geometry, self.source.format.texel.block);
        let (size, canvas) = (self.source.level_size(level), self.canvas.level_size(level));
        let depth = self.canvas.level_depth(level);
        let along = |offset: usize, step: usize, length: usize, room: usize| {
            Some(offset >> level).filter(|start| offset.is_multiple_of(step << level) && start + length <= room)
        };
        let x = along(picture.x, block.width, size.width, canvas.width)?;
        let y = along(picture.y, block.height, size.height, canvas.height)?;
        let z = along(z, 1, self.source.level_depth(level), depth)?;
        let geometry = Geometry { canvas, picture: Rect { x, y, size }, depth, z, ..self.geometry };
        (level < self.source.levels && !self.is_scaled() && geometry.cells.is_none()).then_some(geometry)
    }
}

/// Whether the output is a texture. One that is given no other format stays one.
pub fn is_wanted(source: &Source, options: &OutputOptions, to: Conditions<'_>) -> bool {
    let is_texture = source.texture().is_some();
    match options.format.as_deref() {
        Some(name) => name == DDS || (is_texture && options.is_null()),
        None if to.extension == DDS => true,
        None if to.extension == source.extension => is_texture && Container::named(to.extension).is_none(),
        None => is_texture && to.extension.is_empty(),
    }
}

pub fn decide(source: &Source, options: &Options, decision: &mut Decision) -> Result<()> {
    let (video, output) = (source.main_video(), &options.output);
    refuse_encoder_options(output)?;
    if paint::values(&options.request).is_some() {
        return Err(usage!("--color value: does not apply to a DDS output; give a colour, such as rgb(R,G,B)"));
    }
    let profile = source.profile(video).map(Icc::from);
    let request = &paint::settled(options.request.clone(), video, profile.clone())?;
    let (header, import) = match source.texture() {
        Some(_) if output.frames.is_some() => {
            return Err(usage!("--frames does not apply to a texture, as all its layers are padded; leave it out"));
        }
        Some(header) => (header.clone(), None),
        None => import(source, request, decision).map(|(header, format)| (header, Some(format)))?,
    };
    let (crop, geometry) = geometry(request, &header, video.bars.as_ref(), &mut decision.warnings)?;
    let is_cropped = crop.size != header.size;
    let mut cropped = header.resized(crop.size, header.depth);
    cropped.tail = header.tail;
    let plan = TexturePlan {
        request: request.clone(),
        crop: is_cropped.then_some(crop),
        canvas: header.resized(geometry.canvas, geometry.depth),
        import,
        profile,
        ..TexturePlan::new(if is_cropped { cropped } else { header }, geometry)
    };
    decision.summary = Summary {
        canvas: (geometry.canvas, plan.canvas.format.name.clone()),
        crop,
        picture: geometry.first_cell(),
        codec: DDS.to_owned(),
        frames: Some(plan.canvas.slices(0) as u64),
        ..decision.summary.clone()
    };
    let shows_background = request.background.is_some() && plan.source.format.alpha == Alpha::Straight;
    let is_copy =
        import.is_none() && !is_cropped && geometry.changes_nothing(&subject(&plan.source)) && !shows_background;
    decision.output = match is_copy {
        _ if output.is_null() => OutputPlan::Nothing,
        true => OutputPlan::Verbatim,
        false => OutputPlan::Texture,
    };
    if is_copy {
        decision.actions.insert(decision.main, Action::Copy);
        return Ok(());
    }
    losses(&plan, options, decision)?;
    decision.actions.insert(decision.main, Action::PadTexture(Box::new(plan)));
    streams::drop_all(source, DDS, decision);
    Ok(())
}

/// The smallest pixel format that holds both a texture and its border, for an image in `container`.
pub fn raster_format(
    header: &Header,
    request: &Request,
    options: &Options,
    container: &Container,
    warnings: &mut Warnings,
) -> Result<PixFmt> {
    if request.depth.is_some() || request.z.is_some() {
        return Err(usage!("--depth and -z need a DDS output, as an image is flat; write a .dds, or leave them out"));
    }
    let counts = [(header.slices(0), "first of the texture's", "slices"), (header.levels, "largest of its", "levels")];
    for (count, which, what) in counts.into_iter().filter(|(count, ..)| *count > 1) {
        let text = format!("an image holds only the {which} {count} {what}; write a .dds to keep them all");
        warnings.add(WarningCode::TextureFlattened, text);
    }
    let [grey, rgb, rgba] = if Codec::find(options.output.codec.as_deref().unwrap_or(&container.name)).holds_light {
        ["grayf32le", "gbrpf32le", "gbrapf32le"]
    } else if header.format.is_deep() {
        ["gray16le", "rgb48le", "rgba64le"]
    } else {
        ["gray", "rgb24", "rgba"]
    };
    let color = request.color();
    Ok(PixFmt::known(if header.format.alpha != Alpha::Opaque || !color.is_opaque() {
        rgba
    } else if header.format.is_grey() && color.is_grey() && request.background.is_none() {
        grey
    } else {
        rgb
    }))
}

/// The header of the uncompressed texture that holds an image and its border, and the format to read the image in.
fn import(source: &Source, request: &Request, decision: &mut Decision) -> Result<(Header, PixFmt)> {
    let input = &source.main_video().format;
    let layout_of = |format: PixFmt| Layout::of(format).with_context(|| format!("cannot read {format}"));
    let upright = upright_format(input);
    decision.summary.source.1 = upright.name();
    let own = layout_of(upright)?;
    let format = match own.model {
        Model::Rgb | Model::Grey => upright,
        _ if own.depth() > 8 => PixFmt::known("rgba64le"),
        _ if own.alpha => PixFmt::known("rgba"),
        _ => PixFmt::known("rgb24"),
    };
    let names = source.metadata.names().join(", ");
    if !names.is_empty() {
        let text = format!("DDS has no place for the image's {names}; keep the original for that");
        decision.warnings.add(WarningCode::MetadataLost, text);
    }
    if input.tags.resolve(&own, input.size).transfer.is_hdr() || input.tags.has_wide_gamut() {
        let text = "DDS has no tag for this image's colour space; its values are kept, and will be taken for sRGB";
        decision.warnings.add(WarningCode::ColorSpaceLost, text);
    }
    if Traits::of(upright).is_print() {
        let text = "the picture's CMYK or Lab is converted to sRGB, as DDS has neither; TIFF keeps it";
        decision.warnings.add(WarningCode::ColorModelChanged, text);
    }
    if own.signed || own.depth() > if own.float { 32 } else { 16 } {
        let text = format!("{upright} is stored in a format of fewer bits, or with no sign; TIFF keeps it");
        decision.warnings.add(WarningCode::PixelFormatReduced, text);
    }
    let layout = layout_of(format)?;
    let color = request.color();
    let has_alpha = layout.alpha || !color.is_opaque();
    let is_grey = layout.model == Model::Grey && color.is_grey() && !has_alpha && request.background.is_none();
    let plain = match (layout.float, layout.depth() > 8, is_grey) {
        (true, _, true) => Plain::GreyFloat,
        (true, _, false) => Plain::RgbaFloat,
        (false, true, true) => Plain::Grey16,
        (false, true, false) => Plain::Rgba16,
        (false, false, true) => Plain::Grey8,
        (false, false, false) if has_alpha => Plain::Rgba8,
        (false, false, false) => Plain::Rgb8,
    };
    Ok((Header::plain(plain, input.size)?, format))
}

/// Refuses the options that are for an encoder.
fn refuse_encoder_options(options: &OutputOptions) -> Result<()> {
    let flags = [
        ("--codec", options.codec.as_deref().is_some_and(|codec| codec != DDS)),
        ("--quality", options.quality.is_some()),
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

fn subject(header: &Header) -> Subject {
    Subject {
        size: header.size,
        depth: header.depth,
        sar: Ratio::ONE,
        subsampling: Size::ONE,
        offset_grid: header.format.texel.block,
        size_grid: Size::ONE,
        grid_reason: "on the grid of the texture's 4x4 blocks",
    }
}

/// The crop and the geometry of the top level, if the texture can have them and still be of its kind.
fn geometry(
    request: &Request,
    header: &Header,
    bars: Option<&Bars>,
    warnings: &mut Warnings,
) -> Result<(Rect, Geometry)> {
    let (gridded, name) = (subject(header), &header.format.name);
    let whole = if request.is_exact() { Subject { offset_grid: Size::ONE, ..gridded } } else { gridded };
    let crop = crop::resolve(request, &whole, bars, warnings)?;
    let geometry = Geometry::resolve(request, &Subject { size: crop.size, ..whole }, warnings)?;
    let canvas = geometry.canvas;
    let placed = Subject { size: geometry.picture.size, ..gridded };
    if !crop.starts_on(gridded.offset_grid) || !geometry.is_on_grids(&placed) {
        return Err(usage!(
            "the place cannot be exact: {name} keeps to its blocks; use multiples of 4, or write a PNG"
        ));
    }
    let is_cut_in_blocks =
        |mode: &Address| matches!(mode, Address::Edge | Address::Mirror) && header.format.is_compressed();
    if geometry.cells.is_some() && request.fill().modes()[..2].iter().any(is_cut_in_blocks) {
        return Err(usage!("cells of {name} take only a colour or --fill wrap, which keep its blocks; write a PNG"));
    }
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
        Some(excess) => Err(limits::canvas_too_large(&excess)),
        None => Ok((crop, geometry)),
    }
}

/// Says what will be encoded anew, and what of the colour the format cannot hold.
fn losses(plan: &TexturePlan, options: &Options, decision: &mut Decision) -> Result<()> {
    let Decision { warnings, details, .. } = decision;
    let request = &plan.request;
    let lossless = options.output.lossless;
    let format = &plan.source.format;
    let name = &format.name;
    let Geometry { canvas, picture, .. } = plan.geometry;
    if plan.source.tail > 0 {
        let text = format!("{} bytes after the texture's last level are left out", plan.source.tail);
        warnings.add(WarningCode::TrailingDataDropped, text);
    }
    color(request, format, warnings);
    if let Some(first) = (1..plan.canvas.levels).find(|&level| plan.place(level).is_none()) {
        details.push(format!("mipmap levels from {first} on are rebuilt from the level above"));
    }
    if !format.is_compressed() {
        return Ok(());
    }
    if plan.is_scaled() {
        if lossless {
            return Err(usage!("--lossless cannot be met: --fit has to recompress {name}; leave one out"));
        }
        warnings.add(
            WarningCode::TextureRecompressed,
            format!("--fit scales the picture, so it is recompressed as {name}, with some loss"),
        );
        return Ok(());
    }
    if plan.is_blurred(request) {
        warnings.add(
            WarningCode::TextureRecompressed,
            format!(
                "the blur is decoded from the picture and recompressed as {name}; the picture's whole blocks are kept"
            ),
        );
    }
    if request.background.is_some() && format.alpha == Alpha::Straight {
        details.push(format!("blocks through which the background shows are recompressed as {name}"));
    }
    let modes = request.fill().modes();
    let ragged = |start: usize, length: usize, canvas: usize, mode: Address| {
        !length.is_multiple_of(4) && start + length < canvas && !(mode == Address::Edge && format.can_rearrange())
    };
    if ragged(picture.x, picture.size.width, canvas.width, modes[0])
        || ragged(picture.y, picture.size.height, canvas.height, modes[1])
    {
        let text = format!("{} ends inside a block, so the blocks along that edge are recompressed", picture.size);
        if lossless { warnings.add(WarningCode::TextureRecompressed, text) } else { details.push(text) }
    }
    Ok(())
}

fn color(request: &Request, format: &TexelFormat, warnings: &mut Warnings) {
    let Some(color) = request.color else { return };
    let name = &format.name;
    match (format.alpha, color.0[3]) {
        (_, 1.0) => {}
        (Alpha::Opaque, _) if format.alpha_bits() > 0 => {
            warnings
                .add(WarningCode::BorderAlphaLost, "the texture's header declares it opaque, so the border is opaque");
        }
        (Alpha::Opaque, _) => {
            warnings.add(WarningCode::BorderAlphaLost, format!("{name} has no alpha channel, so the border is opaque"))
        }
        (_, alpha) if alpha > 0.0 && format.alpha_bits() == 1 => {
            let result = if alpha < 0.5 { "transparent" } else { "opaque" };
            warnings
                .add(WarningCode::BorderAlphaLost, format!("{name} has one bit of alpha, so the border is {result}"));
        }
        _ => {}
    }
    if format.is_grey() && !color.is_grey() {
        warnings.add(
            WarningCode::BorderHueLost,
            format!("{name} cannot hold the colour's hue; give a grey to choose the border's value"),
        );
    }
}
