//! Reads a still as it is stored, in YUV or ARGB, and an animation as whole canvases.

use std::sync::Arc;

use anyhow::Result;

use super::{Delays, MILLISECONDS};
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::formats::Probed;
use crate::formats::animation::{Animation, FrameDecoder};
use crate::formats::still::{self, PictureDecoder, undecodable};
use crate::imaging::webp::{self, Features, Outcome};
use crate::io::Input;
use crate::metadata::{self, Metadata};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::frame::{Frame, Pool};
use crate::source::{Shrink, Source};

const RGB: ColorTags = ColorTags { matrix: Matrix::IDENTITY, full_range: Some(true), ..ColorTags::NONE };
/// Chroma lies in the middle of its block.
const YUV: ColorTags =
    ColorTags { matrix: Matrix::BT470, full_range: Some(false), chroma_location: 2, ..ColorTags::NONE };
const YUV_BLACK: [u8; 3] = [16, 128, 128];

pub fn probe(input: Input) -> Result<Probed> {
    let (file, bytes) = still::load(input)?;
    let (features, metadata) = (Features::of(&bytes).map_err(undecodable)?, Metadata::read(&bytes));
    let (name, tags) = match features {
        Features { is_animated: true, .. } => ("bgra", RGB),
        Features { is_lossless: true, .. } => ("argb", RGB),
        Features { has_alpha: true, .. } => ("yuva420p", YUV),
        _ => ("yuv420p", YUV),
    };
    let format = PixFmt::known(name);
    let mut video =
        still::describe(0, "webp", format, features.size, tags, metadata.orientation().unwrap_or_default())?;
    video.lossless = features.is_lossless || metadata.lossless_webp;
    if !features.is_animated {
        let source = Source::of_still("webp_pipe", vec![video], metadata);
        return still::probed(source, Still { bytes, features, format }, file, None);
    }
    let mut frames = webp::Animation::open(metadata::webp::whole_chunks(bytes)).map_err(undecodable)?;
    let (delays, pool) = (frames.delays(), Pool::new(&Picture::extents(format, frames.size()), 1));
    let structure = Arc::new(Delays(delays.clone()));
    let animation = Animation { format: "webp_anim", video, metadata, delays, time_base: MILLISECONDS };
    animation.probed(Frames { frames, format, pool }, file, structure)
}

struct Still {
    bytes: Vec<u8>,
    features: Features,
    format: PixFmt,
}

impl PictureDecoder for Still {
    fn decode(&mut self, _: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        let Still { features, format, .. } = *self;
        let mut canvas = Pool::new(&Picture::extents(format, features.size), 1).take()?;
        if !features.is_lossless {
            // For the rows that a damaged file lacks.
            YUV_BLACK.into_iter().enumerate().for_each(|(plane, code)| canvas.plane_mut(plane).data.fill(code));
        }
        if webp::decode(&self.bytes, features, &mut canvas)? != Outcome::Whole {
            warnings.note_damage("the picture's last rows are missing");
        }
        if features.is_lossless && !features.has_alpha {
            // Viewers go by the header, whatever the pixels hold.
            canvas.plane_mut(0).data.iter_mut().step_by(4).for_each(|alpha| *alpha = 0xff);
        }
        Ok(Picture { frame: Frame::new(canvas), format, size: features.size, tags: ColorTags::NONE, palette: None })
    }
}

struct Frames {
    frames: webp::Animation,
    format: PixFmt,
    pool: Pool,
}

impl FrameDecoder for Frames {
    fn next_frame(&mut self, _: &mut Warnings) -> Result<Picture> {
        let (size, mut canvas) = (self.frames.size(), self.pool.take()?);
        let drawn = self.frames.next_canvas()?.chunks(size.width * 4);
        canvas.plane_mut(0).rows().zip(drawn).for_each(|(to, from)| to.copy_from_slice(from));
        Ok(Picture { frame: Frame::new(canvas), format: self.format, size, tags: RGB, palette: None })
    }
}
