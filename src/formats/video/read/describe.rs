//! How a stream's frames are meant to be shown, from all that the frame, the stream and the file say.

use anyhow::Result;

use super::clock::nominal_rate;
use crate::decide::Codec;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{self, AvFrame, Stream, side_data};
use crate::inventory::Display;
use crate::metadata::Metadata;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::limits;
use crate::pad::units::{Orientation, Rect};
use crate::pixels::{FrameFormat, Traits};
use crate::source::{Video, VideoFrame};

/// What a stream's first frame settles for all its frames.
pub struct Presentation {
    stream: Stream,
    orientation: Orientation,
    /// For interlaced video, whether the top field comes first as it is stored.
    fields: Option<bool>,
    /// Whether a frame that says it is interlaced would be news.
    is_progressive: bool,
    /// The matrix that players would guess for the first frame, if that has none.
    guessed_matrix: Option<Matrix>,
}

/// Adds what the container says of a stream's frames, and FFmpeg has not passed on.
pub fn complete(stream: &mut Stream, Display { crop, sar, colors }: Display) {
    if let Some(crop) = crop {
        stream.side_data.set(side_data::CROP, &side_data::crop_bytes(crop, stream.size));
        stream.sar = sar.or(stream.sar);
    }
    // A ProRes frame's tags take the place of the container's, even where they say nothing.
    if let Some([primaries, transfer, matrix]) = colors {
        let matrix = Some(Matrix(matrix)).filter(|it| it.is_known() && *it != Matrix::IDENTITY);
        let known = |code: u32| if code < 23 { code } else { UNSPECIFIED };
        let stated = ColorTags {
            primaries: known(primaries),
            transfer: known(transfer),
            matrix: matrix.unwrap_or(Matrix(UNSPECIFIED)),
            ..stream.color
        };
        stream.color = merged(stream.color, stated);
    }
}

/// Describes a stream by its `first` frame. `image` is the file's own metadata, if it is a still or an animation.
pub fn video(
    mut stream: Stream,
    first: &AvFrame,
    image: Option<&Metadata>,
    warnings: &mut Warnings,
) -> Result<(Video, Presentation)> {
    let codec = Codec::find(&stream.codec);
    stream.color.premultiplied = codec.premultiplied || image.is_some_and(Metadata::is_premultiplied);
    let matrix = stream.side_data.get(side_data::DISPLAY_MATRIX).or(first.side_data(side_data::DISPLAY_MATRIX));
    let by_matrix = matrix.and_then(side_data::display_matrix).map(Orientation::from_matrix);
    let is_turnable = by_matrix != Some(None);
    let orientation = image.and_then(Metadata::orientation).or(by_matrix.flatten()).unwrap_or_default();
    let stated = stream.top_field_first();
    let fields = if image.is_some() || codec.loads_in_passes { None } else { first.top_field_first().or(stated) };
    if !is_turnable {
        warnings.add(
            WarningCode::RotationKept,
            "the picture is shown at an angle that is no quarter turn, so it is padded as stored and keeps that angle",
        );
    }
    if fields.is_some() && orientation.transpose {
        warnings.add(
            WarningCode::InterlacingLost,
            "interlacing is lost: fields cannot be turned on their side, so the output is marked progressive",
        );
    }
    let is_progressive = fields.is_none() && first.top_field_first().is_none();
    let mut presentation = Presentation { stream, orientation, fields, is_progressive, guessed_matrix: None };
    let (format, _) = presentation.format_of(first)?;
    presentation.guessed_matrix = format.guessed_matrix.then_some(format.tags.matrix);
    let stream = &presentation.stream;
    let of_frame = |kind| Some((kind, first.side_data(kind)?.to_vec()));
    let video = Video {
        rate: nominal_rate(stream),
        is_turnable,
        overrides_sar: stream.sar.is_some() && stream.sar != first.sar(),
        frame_side_data: side_data::OF_FRAMES.into_iter().filter_map(of_frame).collect(),
        ..Video::new(stream.clone(), format)
    };
    Ok((video, presentation))
}

impl Presentation {
    /// A decoded frame as the viewer is to see it, cropped but not yet turned.
    pub fn present(&self, mut frame: AvFrame, warnings: &mut Warnings) -> Result<(FrameFormat, VideoFrame)> {
        if self.is_progressive && frame.top_field_first().is_some() {
            warnings.add(
                WarningCode::InterlacingLost,
                "interlacing begins midway, and is not flagged: the output is coded as its first frame is, progressive",
            );
        }
        let (format, crop) = self.format_of(&frame)?;
        let properties = frame.properties()?;
        if let Some(crop) = crop {
            frame.crop(crop)?;
        }
        Ok((format, VideoFrame { picture: frame.into_picture(format.tags)?, properties }))
    }

    /// The frame's format, and what the container's crop leaves of it.
    fn format_of(&self, frame: &AvFrame) -> Result<(FrameFormat, Option<Rect>)> {
        let Presentation { stream, orientation, .. } = self;
        let pix_fmt = frame.format()?;
        let stored = frame.size();
        if let Some(excess) = limits::excess(stored) {
            return Err(ffmpeg::too_large(&excess));
        }
        let crop = stream.side_data.get(side_data::CROP).and_then(|bytes| side_data::crop(bytes, stored));
        let size = orientation.apply(crop.map_or(stored, |crop| crop.size));
        let mut tags = merged(frame.color(), stream.color);
        if pix_fmt.implies_full_range() {
            tags.full_range = Some(true);
        }
        let guessed_matrix = Traits::of(pix_fmt).model == Model::Yuv && !tags.matrix.is_known();
        if guessed_matrix {
            // A stream has one matrix, whatever its later sizes would suggest.
            tags.matrix = self.guessed_matrix.unwrap_or(ColorTags::guess_matrix(stored));
        }
        let swaps_fields = orientation.flip_y && size.height.is_multiple_of(2);
        let format = FrameFormat {
            pix_fmt,
            size,
            sar: stream.sar.or(frame.sar()).map(|sar| if orientation.transpose { sar.inverse() } else { sar }),
            tags: tags.turned(*orientation),
            guessed_matrix,
            top_field_first: if orientation.transpose { None } else { self.fields.map(|top| top != swaps_fields) },
            orientation: *orientation,
        };
        Ok((format, crop))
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
