//! How a frame is meant to be shown.

use std::ops::Range;

use anyhow::Result;

use crate::ffmpeg::{AvFrame, side_data};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::units::{Orientation, Ratio, Rect, Size};

/// A frame as the viewer sees it: cropped and upright.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FrameFormat {
    /// As decoded.
    pub pix_fmt: PixFmt,
    pub size: Size,
    pub sar: Option<Ratio>,
    /// YUV always has a matrix here.
    pub tags: ColorTags,
    /// Whether that matrix is only what players would guess.
    pub guessed_matrix: bool,
    /// For interlaced video, whether the top field comes first.
    pub top_field_first: Option<bool>,
    pub orientation: Orientation,
}

impl FrameFormat {
    /// An upright, progressive picture that says nothing of its pixels' shape.
    pub fn new(pix_fmt: PixFmt, size: Size, tags: ColorTags) -> FrameFormat {
        let orientation = Orientation::UPRIGHT;
        FrameFormat { pix_fmt, size, sar: None, tags, guessed_matrix: false, top_field_first: None, orientation }
    }

    /// Makes a frame's properties true of its picture once that is upright, with `crop` of it at `picture` on `canvas`.
    pub fn restate(&self, frame: &mut AvFrame, crop: Rect, picture: Rect, canvas: Size) -> Result<()> {
        if self.orientation != Orientation::UPRIGHT {
            frame.set_top_field_first(self.top_field_first);
        }
        let Some(mut dolby) = frame.side_data(side_data::DOLBY).map(<[u8]>::to_vec) else { return Ok(()) };
        let bars = |[left, right, top, bottom]: [u16; 4]| {
            let (across, down) = if self.orientation.transpose {
                ([top, bottom], [left, right])
            } else {
                ([left, right], [top, bottom])
            };
            let grow =
                |bars: [u16; 2], flipped: bool, cut: [usize; 2], old: usize, span: Range<usize>, whole: usize| {
                    let [before, after] = [0, 1].map(|end| {
                        usize::from(bars[end ^ usize::from(flipped)]).saturating_sub(cut[end]) * span.len() / old
                    });
                    [span.start + before, whole - span.end + after].map(|bar| bar as u16)
                };
            let (cut, Orientation { flip_x, flip_y, .. }) = (crop.sides(self.size), self.orientation);
            let [left, right] =
                grow(across, flip_x, [cut[3], cut[1]], crop.size.width, picture.columns(), canvas.width);
            let [top, bottom] = grow(down, flip_y, [cut[0], cut[2]], crop.size.height, picture.rows(), canvas.height);
            [left, right, top, bottom]
        };
        side_data::move_dolby_area(&mut dolby, bars).map_or(Ok(()), |()| frame.set_side_data(side_data::DOLBY, &dolby))
    }
}
