//! How a frame is meant to be shown, from all that the frame, its stream and its file say.

use anyhow::{Result, bail};

use crate::ffmpeg::{AvFrame, Stream, side_data};
use crate::media::pixels::Traits;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::limits;
use crate::pad::units::{Orientation, Ratio, Rect, Size};

/// A frame as the viewer sees it: cropped and upright.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FrameFormat {
    /// As decoded.
    pub format: PixFmt,
    pub size: Size,
    pub sar: Option<Ratio>,
    /// YUV always has a matrix here.
    pub tags: ColorTags,
    /// Whether that matrix is only what players would guess.
    pub guessed_matrix: bool,
    /// For interlaced video, whether the top field comes first.
    pub top_field_first: Option<bool>,
    pub crop: Option<Rect>,
    pub orientation: Orientation,
}

impl FrameFormat {
    /// `fields` is the stream's field order as it is stored.
    pub fn of(frame: &AvFrame, stream: &Stream, orientation: Orientation, fields: Option<bool>) -> Result<FrameFormat> {
        let (format, stored) = (frame.format()?, frame.size());
        if let Some(excess) = limits::excess(stored) {
            bail!("its size of {excess}");
        }
        let crop = stream.side_data.get(side_data::CROP).and_then(|bytes| side_data::crop(bytes, stored));
        let size = orientation.apply(crop.map_or(stored, |crop| crop.size));
        let mut tags = merged(frame.color(), stream.color);
        if format.implies_full_range() {
            tags.full_range = Some(true);
        }
        let guessed_matrix = Traits::of(format).model == Model::Yuv && !tags.matrix.is_known();
        if guessed_matrix {
            tags.matrix = ColorTags::guess_matrix(stored);
        }
        let swaps_fields = orientation.flip_y && size.height.is_multiple_of(2);
        Ok(FrameFormat {
            format,
            size,
            sar: stream.sar.or(frame.sar()).map(|sar| if orientation.transpose { sar.inverse() } else { sar }),
            tags: tags.turned(orientation),
            guessed_matrix,
            top_field_first: fields.filter(|_| !orientation.transpose).map(|top| top != swaps_fields),
            crop,
            orientation,
        })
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

/// The frame's tags, with the stream's where it has none.
fn merged(frame: ColorTags, stream: ColorTags) -> ColorTags {
    let either = |own: u32, other: u32, unset: u32| if own == unset { other } else { own };
    // Encoders refuse the reserved codes, which say nothing.
    let usable = |code: u32| if matches!(code, 0 | 3) { UNSPECIFIED } else { code };
    ColorTags {
        matrix: Matrix(either(frame.matrix.0, stream.matrix.0, UNSPECIFIED)),
        primaries: either(usable(frame.primaries), usable(stream.primaries), UNSPECIFIED),
        transfer: either(usable(frame.transfer), usable(stream.transfer), UNSPECIFIED),
        full_range: frame.full_range.or(stream.full_range),
        chroma_location: either(frame.chroma_location, stream.chroma_location, 0),
        premultiplied: stream.premultiplied,
    }
}
