//! Makes decoded frames ready for padding: upright, and in the format that the canvas has.

use anyhow::{Context, Result};

use super::{Converter, Traits, is_opaque, readable, stored_tags};
use crate::error::Warnings;
use crate::ffmpeg::{AvFrame, Picture};
use crate::media::input::FrameFormat;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Rgba};
use crate::pad::frame::{self, Frame, Pool};
use crate::pad::layout::Layout;
use crate::pad::units::Orientation;
use crate::pad::working::{Signals, Working};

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
        layout.components.iter_mut().for_each(|c| c.block = c.block.transposed());
        layout.planes.iter_mut().for_each(|texel| texel.block = texel.block.transposed());
        PixFmt::all().find(|&twin| Layout::of(twin).as_ref() == Some(&layout))
    };
    let with_result = |format| Some((format, turned(format)?));
    let nearest = || Traits::of(format).nearest(format, PixFmt::all().filter(|&other| turned(other).is_some()));
    with_result(format).or_else(|| with_result(nearest()?)).unwrap_or((format, format))
}

/// The format that frames of this look have once they are upright.
pub fn upright_format(look: &FrameFormat) -> PixFmt {
    turning_formats(look.format, look.orientation).1
}

/// Adapts the frames of one look.
pub struct Adapter {
    look: FrameFormat,
    before_turn: Converter,
    layout: Layout,
    turned: (PixFmt, Pool),
    /// What transparent pixels are laid over, when the canvas has no alpha.
    matte: Option<Rgba>,
    after_turn: Converter,
}

impl Adapter {
    pub fn new(look: &FrameFormat, to: PixFmt, tags: ColorTags, matte: Rgba) -> Result<Adapter> {
        let (turnable, turned) = turning_formats(look.format, look.orientation);
        let layout = Layout::of(turned).with_context(|| format!("the pixel format {turned} cannot be padded"))?;
        let interlaced = look.top_field_first.is_some();
        let Rgba([red, green, blue, _]) = matte;
        Ok(Adapter {
            before_turn: Converter::new(
                turnable,
                stored_tags(look.tags, readable(look.format), turnable, look.size),
                interlaced,
            ),
            turned: (turned, Pool::new(&layout.extents(look.size), 1)),
            matte: (layout.alpha && !Traits::of(to).alpha).then_some(Rgba([red, green, blue, 1.0])),
            after_turn: Converter::new(to, tags, interlaced),
            layout,
            look: *look,
        })
    }

    pub fn run(&mut self, mut frame: AvFrame, warnings: &mut Warnings) -> Result<Picture> {
        if let Some(crop) = self.look.crop {
            frame.crop(crop)?;
        }
        let mut picture = self.before_turn.run(frame.into_picture(self.look.tags)?)?;
        if self.look.orientation != Orientation::UPRIGHT {
            let frame = frame::turn(&picture.frame, &self.layout, self.look.orientation, &self.turned.1)?;
            picture = Picture { frame, format: self.turned.0, size: self.look.size, ..picture };
        }
        if let Some(matte) = self.matte.filter(|_| !is_opaque(&picture)) {
            warnings.add(
                "transparency is lost: the output has no alpha channel, so the picture is laid over the border's colour; \
                 PNG, WebM, and ProRes in MOV keep it",
            );
            picture.frame = self.flatten(&picture, matte)?;
        }
        self.after_turn.run(picture)
    }

    fn flatten(&self, picture: &Picture, matte: Rgba) -> Result<Frame> {
        let (layout, space) = (self.layout.clone(), picture.tags.resolve(&self.layout, picture.size));
        let texels = space.fill_texels(&layout, matte);
        let under = Frame::build(&layout.extents(picture.size), 1, |plane, _, row| {
            row.chunks_mut(texels[plane].len()).for_each(|texel| texel.copy_from_slice(&texels[plane]));
        })?;
        let working = Working::new(Signals { layout, space, interlaced: false }, false);
        let mut channels = working.unpack(&picture.frame, picture.size);
        working.lay_over(&mut channels, &working.unpack(&under, picture.size));
        Ok(Frame::new(working.pack(channels, &self.turned.1)?))
    }
}
