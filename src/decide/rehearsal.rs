//! A dry run is the real job, cut short. Only writing a file tells what an encoder and a muxer refuse or leave out.

use super::{Action, Decision, PixelPlan};
use crate::metadata::ImageKind;
use crate::pad::geometry::Geometry;
use crate::pad::units::{Rect, Size};
use crate::pixels::Traits;

/// Enough to tell a still from a video.
const FRAMES: u64 = 2;
/// The longest side of a picture that stands in for a larger one.
const SIDE: usize = 2048;
/// The widest border beside it. Every chroma grid and block divides this.
const BORDER: usize = 16;
/// From this width on, players guess the same matrix for any size.
const HIGH_DEFINITION: usize = 1280;

impl Decision {
    /// The same job on its first frames.
    pub fn rehearsal(&self) -> Decision {
        Decision { is_rehearsal: true, ..self.clone() }
    }

    /// How many frames the reader gives at most.
    pub fn frames_to_read(&self) -> Option<u64> {
        if self.is_rehearsal { Some(self.frame_limit.unwrap_or(FRAMES).min(FRAMES)) } else { self.frame_limit }
    }

    /// The same job with a small canvas, if its own is large. It gets the same warnings.
    pub fn miniature(&self) -> Option<Decision> {
        let plan = self.pixel_plan(self.main)?;
        if plan.blocks.is_some() || plan.geometry.canvas.width * plan.geometry.canvas.height <= SIDE * SIDE {
            return None;
        }
        let mut decision = self.clone();
        for action in decision.actions.values_mut() {
            if let Action::PadPixels(plan) = action {
                **plan = plan.miniature();
            }
        }
        Some(decision)
    }
}

impl PixelPlan {
    fn miniature(&self) -> PixelPlan {
        let Geometry { canvas, picture, .. } = self.geometry;
        // Whether a palette holds a picture rests on every pixel, so then only the border shrinks.
        let is_indexed = |format| Traits::of(format).is_indexed();
        let counts_colors = self.encoding.codec.image == Some(ImageKind::Gif)
            || (is_indexed(self.encoding.stored) && !is_indexed(self.work));
        let side = if counts_colors { usize::MAX } else { SIDE };
        let small = |size: Size| Size::new(size.width.min(side), size.height.min(side));
        let source = if self.is_cropped() { self.crop.size } else { self.input.size };
        let (is_scaled, thinned) = (picture.size != source, small(source));
        let mut size = small(picture.size);
        if is_scaled && size == thinned {
            // Scaling makes new colours, so the stand-in is scaled too.
            size.width += BORDER;
        }
        let (x, y) = (picture.x.min(BORDER), picture.y.min(BORDER));
        let right = (canvas.width - picture.x - picture.size.width).min(BORDER);
        let bottom = (canvas.height - picture.y - picture.size.height).min(BORDER);
        let canvas = Size::new(
            (x + size.width + right).max(HIGH_DEFINITION).next_multiple_of(self.subject.size_grid.width),
            (y + size.height + bottom).next_multiple_of(self.subject.size_grid.height),
        );
        let mut plan = self.clone();
        plan.geometry = Geometry { canvas, picture: Rect { x, y, size }, cells: None, ..self.geometry };
        plan.encoding.size = canvas;
        plan.thinned = Some(thinned);
        plan
    }
}
