//! How a frame is meant to be shown.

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

    /// Makes a frame's properties true of its picture once that is upright, at `picture` on `canvas`.
    pub fn restate(&self, frame: &mut AvFrame, picture: Rect, canvas: Size) -> Result<()> {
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
                |[before, after]: [u16; 2], flipped: bool, old: usize, (offset, new): (usize, usize), whole: usize| {
                    let [before, after] =
                        if flipped { [after, before] } else { [before, after] }.map(|bar| usize::from(bar) * new / old);
                    [offset + before, whole - offset - new + after].map(|bar| bar as u16)
                };
            let [left, right] =
                grow(across, self.orientation.flip_x, self.size.width, (picture.x, picture.size.width), canvas.width);
            let [top, bottom] =
                grow(down, self.orientation.flip_y, self.size.height, (picture.y, picture.size.height), canvas.height);
            [left, right, top, bottom]
        };
        side_data::move_dolby_area(&mut dolby, bars).map_or(Ok(()), |()| frame.set_side_data(side_data::DOLBY, &dolby))
    }
}
