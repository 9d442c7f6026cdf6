//! A video stream, as its first frame shows it.

use anyhow::Result;

use super::FrameFormat;
use crate::error::Warnings;
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{AvFrame, Stream};
use crate::media::codecs::Codec;
use crate::media::still::Metadata;
use crate::pad::units::{Orientation, Ratio};

/// What there is to know about a video stream before it is read.
pub struct Video {
    pub stream: Stream,
    /// The properties of its first frame.
    pub first: AvFrame,
    pub look: FrameFormat,
    /// The nominal frames a second.
    pub rate: Ratio,
    pub lossless: bool,
    /// Whether every packet says when it is shown, as AVI's and MPEG-PS's need not, and none is hidden by an edit list.
    pub has_plain_times: bool,
    /// Whether the display matrix is a quarter turn or a mirror, and so is applied and dropped.
    pub is_turnable: bool,
    pub(super) fields: Option<bool>,
}

impl Video {
    /// `image` is the file's own metadata, if it is a still or an animation.
    pub(super) fn new(
        mut stream: Stream,
        first: &AvFrame,
        image: Option<&Metadata>,
        warnings: &mut Warnings,
    ) -> Result<Video> {
        stream.color.premultiplied =
            Codec::find(&stream.codec).premultiplied || image.is_some_and(Metadata::is_premultiplied);
        let matrix = stream.side_data.get(side_data::DISPLAY_MATRIX).or(first.side_data(side_data::DISPLAY_MATRIX));
        let by_matrix = matrix.and_then(side_data::display_matrix).map(Orientation::from_matrix);
        let orientation = image.and_then(Metadata::orientation).or(by_matrix.flatten()).unwrap_or_default();
        // FFmpeg's `AVFieldOrder` is tt, bb, tb and bt from 2 on.
        let stated = matches!(stream.field_order, 2..=5).then_some(matches!(stream.field_order, 2 | 4));
        let fields = first
            .top_field_first()
            .or(stated)
            .filter(|_| image.is_none() && !Codec::find(&stream.codec).loads_in_passes);
        if by_matrix == Some(None) {
            warnings.add("the picture is shown at an angle that is no quarter turn, so it is padded as stored and keeps that angle");
        }
        if fields.is_some() && orientation.transpose {
            warnings
                .add("interlacing is lost: fields cannot be turned on their side, so the output is marked progressive");
        }
        Ok(Video {
            look: FrameFormat::of(first, &stream, orientation, fields)?,
            rate: nominal_rate(&stream),
            is_turnable: by_matrix != Some(None),
            stream,
            first: first.properties()?,
            lossless: false,
            has_plain_times: true,
            fields,
        })
    }

    /// The look of a later frame, which is turned as the first was.
    pub fn look_of(&self, frame: &AvFrame, warnings: &mut Warnings) -> Result<FrameFormat> {
        if self.fields.is_none() && frame.top_field_first().is_some() && self.first.top_field_first().is_none() {
            warnings.add(
                "interlacing begins midway, and is not flagged: the output is coded as its first frame is, progressive",
            );
        }
        let mut look = FrameFormat::of(frame, &self.stream, self.look.orientation, self.fields)?;
        // A stream has one matrix, whatever its later sizes would suggest.
        if look.guessed_matrix && self.look.guessed_matrix {
            look.tags.matrix = self.look.tags.matrix;
        }
        Ok(look)
    }

    /// Side data from the first frame, or else from the container.
    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        self.first.side_data(kind).or(self.stream.side_data.get(kind))
    }
}

/// The rate that the timestamps are on, unless that is only a fine clock. Its terms fit MPEG-4's 16 bits.
pub(super) fn nominal_rate(stream: &Stream) -> Ratio {
    let sane = |rate: &Ratio| rate.value() < 1000.0;
    let rate = match (stream.rate.filter(sane), stream.average_rate.filter(sane)) {
        (Some(rate), Some(average)) if rate.value() > 1.5 * average.value() => Some(average),
        (rate, average) => rate.or(average),
    };
    rate.and_then(|rate| crate::pad::avutil::nearest_ratio(rate.value(), 0xffff)).unwrap_or(Ratio { num: 25, den: 1 })
}
