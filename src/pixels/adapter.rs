//! Makes decoded frames ready for padding: upright, cropped, and in the format that the canvas has.

use anyhow::{Context, Result};

use super::{ColorMap, Converter, FrameFormat, Icc, Traits, is_opaque, readable, stored_tags};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorSpace, ColorTags, Rgba};
use crate::pad::frame::{self, Frame, Pool};
use crate::pad::layout::{Extent, Layout};
use crate::pad::samples::Samples;
use crate::pad::units::{Orientation, Rect, Size};
use crate::pad::working::{Band, Signals, Working, crop};

/// A picture is laid over a colour in floats, so about this much of it at a time.
const BAND_PIXELS: usize = 1 << 21;

/// The format in which a frame is turned, and the one that it has afterwards: 4:2:2 on its side is 4:4:0.
fn turning_formats(decoded: PixFmt, orientation: Orientation) -> (PixFmt, PixFmt) {
    let format = readable(decoded);
    if orientation == Orientation::UPRIGHT {
        return (format, format);
    }
    let turned = |format: PixFmt| {
        let mut layout = Layout::of(format).filter(Layout::has_simple_texels)?;
        if !orientation.transpose || layout.grid() == layout.grid().transposed() {
            return Some(format);
        }
        if let Some(samples) = format.samples() {
            return Some(Samples { chroma: samples.chroma.transposed(), ..samples }.into());
        }
        layout.components.iter_mut().for_each(|c| c.block = c.block.transposed());
        layout.planes.iter_mut().for_each(|texel| texel.block = texel.block.transposed());
        PixFmt::all().find(|&twin| Layout::of(twin).as_ref() == Some(&layout))
    };
    let with_result = |format| Some((format, turned(format)?));
    let nearest = || Traits::of(format).nearest(format, PixFmt::all().filter(|&other| turned(other).is_some()));
    with_result(format).or_else(|| with_result(nearest()?)).unwrap_or((format, format))
}

/// The format that frames of this `input` format have once they are upright.
pub fn upright_format(input: &FrameFormat) -> PixFmt {
    turning_formats(input.pix_fmt, input.orientation).1
}

/// One decoded picture, upright, in its [`upright_format`]. Inks and Lab values become sRGB, by `profile`.
pub fn upright(input: &FrameFormat, picture: Picture, profile: Option<Icc>) -> Result<Picture> {
    let to = if Traits::of(input.pix_fmt).is_print() { PixFmt::known("rgba64le") } else { upright_format(input) };
    let tags = stored_tags(input.tags, input.pix_fmt, to, input.size);
    // That format has alpha if the picture has, so there is nothing to warn of.
    Adapter::new(input, to, tags, Rgba::BLACK, profile)?.run(picture, &mut Warnings::default())
}

/// One decoded picture, upright, with its own samples in a format that has a layout.
pub fn readable_upright(input: &FrameFormat, picture: Picture) -> Result<Picture> {
    Adapter::new(input, upright_format(input), input.tags, Rgba::BLACK, None)?.turn(picture)
}

/// One texel of `color` for each plane. `profile` says what inks mean; other colours are already the picture's own.
pub fn color_texels(layout: &Layout, space: ColorSpace, color: Rgba, profile: Option<&[u8]>) -> Vec<Vec<u8>> {
    if !layout.model.is_print() {
        return space.fill_texels(layout, color);
    }
    let alpha = color.0[3];
    let mut signals = ColorMap::from_srgb(layout.model, profile).signals(color);
    signals.iter_mut().filter(|_| space.premultiplied).for_each(|signal| *signal *= alpha);
    signals.push(alpha);
    space.signal_texels(layout, &signals)
}

/// A frame in which each plane repeats its one texel.
pub(super) fn flat_frame(extents: &[Extent], texels: &[Vec<u8>]) -> Result<Frame> {
    Frame::build(extents, 1, |plane, _, row| {
        row.chunks_mut(texels[plane].len()).for_each(|texel| texel.copy_from_slice(&texels[plane]));
    })
}

/// `rect` of a picture, where it lies.
fn cropped(picture: Picture, rect: Rect) -> Result<Picture> {
    let layout = Layout::of(picture.format).with_context(|| format!("{} cannot be cropped", picture.format))?;
    Ok(Picture { frame: crop(&picture.frame, &layout, rect), size: rect.size, ..picture })
}

/// Adapts the frames of one format.
pub struct Adapter {
    input: FrameFormat,
    before_turn: Converter,
    layout: Layout,
    turned: (PixFmt, Pool),
    /// The part of the upright picture that is wanted, and canvases of that size.
    crop: (Rect, Pool),
    /// What transparent pixels are laid over, when the canvas has no alpha.
    matte: Option<Rgba>,
    profile: Option<Icc>,
    after_turn: Converter,
}

impl Adapter {
    pub fn new(input: &FrameFormat, to: PixFmt, tags: ColorTags, matte: Rgba, profile: Option<Icc>) -> Result<Adapter> {
        let (turnable, turned) = turning_formats(input.pix_fmt, input.orientation);
        let layout = Layout::of(turned).with_context(|| format!("the pixel format {turned} cannot be padded"))?;
        let interlaced = input.top_field_first.is_some();
        let Rgba([red, green, blue, _]) = matte;
        Ok(Adapter {
            before_turn: Converter::new(
                turnable,
                stored_tags(input.tags, readable(input.pix_fmt), turnable, input.size),
                interlaced,
            ),
            turned: (turned, Pool::new(&layout.extents(input.size), 1)),
            crop: (Rect::whole(input.size), Pool::new(&layout.extents(input.size), 1)),
            matte: (layout.alpha && !Traits::of(to).alpha).then_some(Rgba([red, green, blue, 1.0])),
            after_turn: Converter::new(to, tags, interlaced).with_profile(profile.clone()),
            profile,
            layout,
            input: *input,
        })
    }

    /// Gives only `rect`, which starts on the grid of either format.
    pub fn cropping(self, rect: Rect) -> Adapter {
        let size = if rect.starts_on(self.layout.grid()) { rect.size } else { self.input.size };
        Adapter { crop: (rect, Pool::new(&self.layout.extents(size), 1)), ..self }
    }

    pub fn run(&mut self, picture: Picture, warnings: &mut Warnings) -> Result<Picture> {
        let upright = self.turn(picture)?;
        self.convert(upright, warnings)
    }

    /// The first half of [`Adapter::run`].
    pub fn turn(&mut self, picture: Picture) -> Result<Picture> {
        let mut picture = self.before_turn.run(picture)?;
        if self.input.orientation != Orientation::UPRIGHT {
            let frame = frame::turn(&picture.frame, &self.layout, self.input.orientation, &self.turned.1)?;
            picture = Picture { frame, format: self.turned.0, size: self.input.size, ..picture };
        }
        Ok(picture)
    }

    /// The second half.
    pub fn convert(&mut self, mut picture: Picture, warnings: &mut Warnings) -> Result<Picture> {
        let rect = Some(self.crop.0).filter(|rect| rect.size != self.input.size);
        let is_early = self.crop.0.starts_on(self.layout.grid());
        if let Some(rect) = rect.filter(|_| is_early) {
            picture = cropped(picture, rect)?;
        }
        if let Some(matte) = self.matte.filter(|_| !is_opaque(&picture)) {
            warnings.add(
                WarningCode::TransparencyLost,
                "transparency is lost: the output has no alpha channel, so the picture is laid over the border's colour; \
                 PNG, WebM, and ProRes in MOV keep it",
            );
            picture.frame = self.flatten(&picture, matte)?;
        }
        let picture = self.after_turn.run(picture)?;
        match rect.filter(|_| !is_early) {
            Some(rect) => cropped(picture, rect),
            None => Ok(picture),
        }
    }

    fn flatten(&self, picture: &Picture, matte: Rgba) -> Result<Frame> {
        let (layout, space) = (self.layout.clone(), picture.tags.resolve(&self.layout, picture.size));
        let texels = color_texels(&layout, space, matte, self.profile.as_deref());
        let Size { width, height } = picture.size;
        let working = Working::new(Signals { layout: layout.clone(), space, interlaced: false }, false);
        let bands = Band::cover(0..height, (BAND_PIXELS / width).max(1), height, layout.grid());
        let tallest = layout.extents(Size::new(width, bands.iter().map(|band| band.padded.len()).fold(1, usize::max)));
        let under = flat_frame(&tallest, &texels)?;
        let mut canvas = self.crop.1.take()?;
        for band in bands {
            let rect = band.rect(width);
            let mut channels = working.unpack(&crop(&picture.frame, &layout, rect), rect.size);
            working.lay_over(&mut channels, &working.unpack(&crop(&under, &layout, Rect::whole(rect.size)), rect.size));
            band.paste(&working.pack(channels, &Pool::new(&layout.extents(rect.size), 1))?, &layout, &mut canvas);
        }
        Ok(Frame::new(canvas))
    }
}
