//! All that a job is going to do, as a plain value.

use std::collections::BTreeMap;

use super::containers::Container;
use super::pixel_plan::PixelPlan;
use super::texture::TexturePlan;
use crate::diagnostics::Warnings;
use crate::ffmpeg::EncoderInfo;
use crate::pad::units::{Rect, Size};
use crate::source::Source;

/// What happens to one stream.
#[derive(Clone)]
pub enum Action {
    /// Its packets go on as they are.
    Copy,
    /// It is decoded, padded and encoded.
    PadPixels(Box<PixelPlan>),
    /// Its texels are padded, level by level.
    PadTexture(Box<TexturePlan>),
    ConvertAudio(EncoderInfo),
    ConvertText(EncoderInfo),
    /// Cover art becomes a file in the container's header.
    Attach,
    /// It is written afresh from the tags or the chapters, or comes along with the container's own items.
    Rebuild,
    /// It is left out, and a warning names it.
    Drop,
}

/// What is written.
#[derive(Clone)]
pub enum OutputPlan {
    Nothing,
    /// The input's own bytes.
    Verbatim,
    /// A still or an animation of the main stream.
    Image(Container),
    /// A container of streams.
    Movie(Container),
    Texture,
}

/// What a report says of the main stream.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// Each is a size and the name of a pixel format.
    pub source: (Size, String),
    pub canvas: (Size, String),
    pub crop: Rect,
    pub picture: Rect,
    pub color: Option<String>,
    pub codec: String,
    /// What the encoder follows of the input's encode, in words.
    pub encoding: Option<String>,
    /// The frames, where they are known before any is read.
    pub frames: Option<u64>,
}

#[derive(Clone)]
pub struct Decision {
    pub output: OutputPlan,
    /// One for each stream of the source, by its index.
    pub actions: BTreeMap<usize, Action>,
    /// The index of the stream that is summarised.
    pub main: usize,
    pub frame_limit: Option<u64>,
    /// Whether the run is cut short for a dry run, and so should tell what it can of the rest.
    pub is_rehearsal: bool,
    pub summary: Summary,
    /// The losses that are certain before any frame is read.
    pub warnings: Warnings,
    /// The reasons for choices.
    pub details: Vec<String>,
}

impl Decision {
    /// What every decision starts from: a summary of the source as it is, and no action yet.
    pub(super) fn of_copy(source: &Source, frame_limit: Option<u64>) -> Decision {
        let video = source.main_video();
        let decoded = video.grade.as_ref().map_or(video.format, |grade| grade.decoded).pix_fmt;
        let name = source.texture().map_or_else(|| decoded.name(), |header| header.format.name.clone());
        Decision {
            output: OutputPlan::Verbatim,
            actions: BTreeMap::new(),
            main: video.stream.index,
            frame_limit,
            is_rehearsal: false,
            summary: Summary {
                source: (video.format.size, name.clone()),
                canvas: (video.format.size, name),
                crop: Rect::whole(video.format.size),
                picture: Rect::whole(video.format.size),
                color: None,
                codec: video.stream.codec.clone(),
                encoding: None,
                frames: None,
            },
            warnings: Warnings::default(),
            details: Vec::new(),
        }
    }

    pub fn action(&self, stream: usize) -> &Action {
        self.actions.get(&stream).unwrap_or(&Action::Drop)
    }

    pub fn pixel_plan(&self, stream: usize) -> Option<&PixelPlan> {
        match self.action(stream) {
            Action::PadPixels(plan) => Some(plan),
            _ => None,
        }
    }

    /// Whether a stream is padded as packets.
    pub fn keeps_blocks(&self, stream: usize) -> bool {
        self.pixel_plan(stream).is_some_and(|plan| plan.blocks.is_some())
    }

    pub fn pixel_plans(&self) -> impl Iterator<Item = &PixelPlan> {
        self.actions.keys().filter_map(|&stream| self.pixel_plan(stream))
    }

    /// Whether any stream is padded, as opposed to passed on.
    pub fn pads(&self) -> bool {
        self.actions.values().any(|action| matches!(action, Action::PadPixels(_) | Action::PadTexture(_)))
    }

    /// Whether any picture has a new frame around it, or is turned.
    pub fn moves_pictures(&self) -> bool {
        self.pixel_plans().any(PixelPlan::moves_picture)
    }
}

impl Action {
    /// Whether the stream gets one of its own in the output.
    pub fn is_kept(&self) -> bool {
        !matches!(self, Action::Rebuild | Action::Drop)
    }
}
