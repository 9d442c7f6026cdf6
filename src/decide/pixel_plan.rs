//! What has been settled for a video stream that is padded. `pixels` and `blocks` settle it.

use std::sync::Arc;

use super::encoding::Encoding;
use crate::backend::Workload;
use crate::blocks::{BlockPadder, Placement};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::geometry::crop::Bars;
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::layout::Layout;
use crate::pad::request::Request;
use crate::pad::units::{Orientation, Rect, Size};
use crate::pixels::grade::Grade;
use crate::pixels::{FrameFormat, Icc};
use crate::source::Shrink;

/// How a video stream is padded and encoded.
#[derive(Clone)]
pub struct PixelPlan {
    /// What the reader gives at first, and how it has shrunk the picture to give that.
    pub input: FrameFormat,
    pub shrink: Shrink,
    /// With this, `input` is what the reader's frames become.
    pub grade: Option<Grade>,
    /// Whether the reader gives only one frame.
    pub is_still: bool,
    /// The job's request, with its colour as the values that show as that colour in this picture.
    pub request: Request,
    /// The border's code values, where they stand in for the colour.
    pub codes: Option<Vec<f64>>,
    /// The colour as a report gives it.
    pub color: Option<String>,
    /// What the picture's values mean, if an ICC profile or a still's wide primaries say.
    pub profile: Option<Icc>,
    /// The format and the tags of the canvas as it is padded. With a palette, the indices themselves are padded.
    pub work: PixFmt,
    pub work_tags: ColorTags,
    /// The upright source's size, and the part of it that is padded, which is the subject.
    pub whole: Size,
    pub crop: Rect,
    pub watch: Option<Watch>,
    pub subject: Subject,
    pub geometry: Geometry,
    /// In a dry run, the size that a large picture is thinned to before it is padded.
    pub thinned: Option<Size>,
    pub workload: Workload,
    pub encoding: Encoding,
    /// With this the stream's packets are padded, and all the rest serves only a frame that cannot be.
    pub blocks: Option<BlockPlan>,
    /// The reasons for choices.
    pub details: Vec<String>,
}

/// Bars that were found in samples, and are to be looked at in every frame.
#[derive(Clone, Copy)]
pub struct Watch {
    pub bars: Bars,
    pub can_start_again: bool,
}

/// How a stream's blocks are kept.
#[derive(Clone)]
pub struct BlockPlan {
    pub placement: Placement,
    /// The part of a still that is kept, as it is stored.
    pub crop: Rect,
    /// What pads a video's packets. A still has none: it is a JPEG, which is padded as a whole file.
    pub padder: Option<Arc<dyn BlockPadder>>,
    /// Whether the user has asked for no loss.
    pub is_required: bool,
}

impl PixelPlan {
    /// What the reader gives at first, before any grade.
    pub fn decoded(&self) -> FrameFormat {
        match &self.grade {
            Some(grade) if grade.scaled.is_some() => grade.decoded,
            Some(grade) => FrameFormat { size: self.input.size, ..grade.decoded },
            None => self.input,
        }
    }

    pub fn is_cropped(&self) -> bool {
        self.crop.size != self.whole
    }

    /// Whether the source's pixels lie side by side on the canvas, all of them and at their own size.
    pub fn keeps_picture_whole(&self) -> bool {
        self.geometry.picture.size == self.whole && !self.is_cropped() && self.geometry.cells.is_none()
    }

    /// Whether the picture has a new frame around it, or is turned.
    pub fn moves_picture(&self) -> bool {
        self.geometry.canvas != self.input.size || self.is_cropped() || self.input.orientation != Orientation::UPRIGHT
    }

    /// The size of the largest frame on the way.
    pub fn frame_bytes(&self) -> usize {
        Layout::of(self.work).map_or(0, |layout| layout.bytes(self.geometry.canvas.max(self.input.size)))
    }
}
