//! Makes pictures progressive, and brings them to the colours of an ordinary screen, before they are padded.

mod light;

use std::collections::VecDeque;

use anyhow::{Context, Result};
use light::Light;

use super::{ColorMap, Converter, FrameFormat, Icc, Traits, readable, stored_tags};
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{AvFrame, Filter, Graph, Picture};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::layout::Model;
use crate::pad::units::Size;

/// H.273's codes.
pub const BT709: u32 = 1;
pub const SRGB: u32 = 13;

/// What HDR is taken to peak at if it does not say, in nits.
pub const USUAL_PEAK: f64 = 1000.0;

/// The side data that describes the old colours.
pub const OF_COLORS: [SideKind; 9] = [
    side_data::MASTERING,
    side_data::LIGHT_LEVEL,
    side_data::HDR10_PLUS,
    side_data::HDR_VIVID,
    side_data::AMBIENT,
    side_data::DOLBY,
    side_data::DOLBY_RPU,
    side_data::DOLBY_RECORD,
    side_data::ICC,
];

/// What zscale and bwdif both take as it is.
const PLANAR: &str = "yuv420p yuv422p yuv444p yuv420p10le yuv422p10le yuv444p10le yuv420p12le yuv422p12le \
    yuv444p12le yuv444p16le yuva444p yuva444p16le gbrp gbrp16le gbrap gbrap16le";
/// bwdif needs this much to work on.
const LEAST_WITH_FIELDS: Size = Size::new(4, 8);

/// What becomes of a stream's frames.
#[derive(Clone)]
pub struct Grade {
    /// The first frame as it is decoded.
    pub decoded: FrameFormat,
    pub format: PixFmt,
    pub tags: ColorTags,
    /// What the decoded values mean, if not what their tags say.
    pub profile: Option<Icc>,
    /// The brightest that HDR gets, in nits.
    pub peak: f64,
    pub is_still: bool,
    /// The smaller size that frames like the first are scaled to before their light is changed, which saves most of that.
    pub scaled: Option<Size>,
}

impl Grade {
    /// What frames of the `input` format become. They are not turned.
    pub fn result(&self, input: &FrameFormat) -> FrameFormat {
        let size =
            self.scaled.filter(|_| input.size == self.decoded.size && self.has_light(input)).unwrap_or(input.size);
        FrameFormat {
            pix_fmt: self.format,
            size,
            tags: self.tags,
            guessed_matrix: false,
            top_field_first: None,
            ..*input
        }
    }

    /// What one upright, progressive picture becomes.
    pub(super) fn apply(&self, picture: Picture) -> Result<Picture> {
        let mut grader = Grader::new(self, &FrameFormat::new(picture.format, picture.size, picture.tags))?;
        Ok(grader.push(Some((picture, AvFrame::new()?)))?.pop().context("no frame came back")?.0)
    }

    fn has_light(&self, input: &FrameFormat) -> bool {
        self.profile.is_none() && Grade::changes_light(input)
    }

    /// `profile`, if pictures of the `input` format go by it and it is not sRGB's.
    pub fn profile(input: &FrameFormat, profile: Option<Icc>) -> Option<Icc> {
        let is_hdr = input.tags.is_hdr();
        profile
            .filter(|profile| !is_hdr && !ColorMap::to_srgb(Traits::of(input.pix_fmt).model, Some(profile)).is_idle())
    }

    /// Whether frames with these tags are tone-mapped, or brought to other primaries or another curve, by their tags.
    pub fn changes_light(input: &FrameFormat) -> bool {
        Traits::of(input.pix_fmt).model != Model::Xyz && light::is_needed(input)
    }
}

/// An upright `picture` in sRGB.
pub fn to_srgb(picture: Picture, profile: Option<Icc>) -> Result<Picture> {
    let decoded = FrameFormat::new(picture.format, picture.size, picture.tags);
    let (profile, format) = (Grade::profile(&decoded, profile), PixFmt::known("rgba64le"));
    if profile.is_none() && !Grade::changes_light(&decoded) {
        return Ok(picture);
    }
    let tags = ColorTags::RGB;
    Grade { decoded, format, tags, profile, peak: USUAL_PEAK, is_still: true, scaled: None }.apply(picture)
}

/// Grades the frames of one format.
pub struct Grader {
    /// To a format that the filters take.
    before: Option<Converter>,
    fields: Option<(Graph, bool)>,
    light: Option<Light>,
    after: Converter,
    tags: [ColorTags; 2],
    /// The properties of the frames that are on their way, and how many have gone in.
    waiting: VecDeque<AvFrame>,
    count: i64,
}

impl Grader {
    pub fn new(grade: &Grade, input: &FrameFormat) -> Result<Grader> {
        let size = input.orientation.apply(input.size);
        let fields = input.top_field_first.filter(|_| LEAST_WITH_FIELDS.fits_in(size));
        let (changes_light, scaled) = (grade.has_light(input), input.orientation.apply(grade.result(input).size));
        let is_filtered = fields.is_some() || changes_light;
        let (mut format, mut tags) = (input.pix_fmt, input.tags);
        if is_filtered {
            let suits = |format: &PixFmt| size.is_multiple_of(Traits::of(*format).chroma);
            let own = readable(format);
            let nearest = Traits::of(own).nearest(own, PLANAR.split(' ').map(PixFmt::known).filter(suits));
            format = nearest.context("no format suits the filters")?;
            tags = ColorTags { premultiplied: false, ..stored_tags(tags, own, format, size) };
        }
        let deinterlace = |top: bool| {
            let filter = Filter::new("bwdif").with("mode", "send_frame").with("deint", "all");
            // The order is that of the picture once it is turned.
            let is_swapped = input.orientation.flip_y && size.height.is_multiple_of(2);
            Graph::new(vec![filter], format, size, tags).map(|graph| (graph, top != is_swapped))
        };
        // Only floats are given a curve, and on the web BT.709's values show as sRGB's do.
        let after = Converter::new(grade.format, ColorTags { transfer: SRGB, ..grade.tags }, false);
        Ok(Grader {
            before: is_filtered.then(|| Converter::new(format, tags, fields.is_some())),
            fields: fields.map(deinterlace).transpose()?,
            light: changes_light.then(|| Light::new(grade, format, [size, scaled], tags)).transpose()?,
            after: after.with_profile(grade.profile.clone()).through_profile(),
            tags: [tags, grade.tags],
            waiting: VecDeque::new(),
            count: 0,
        })
    }

    /// Takes a picture with its frame's properties, or with `None` the end, and gives those that are ready.
    pub fn push(&mut self, next: Option<(Picture, AvFrame)>) -> Result<Vec<(Picture, AvFrame)>> {
        let (mut picture, mut own_order) = (None, None);
        if let Some((decoded, mut properties)) = next {
            OF_COLORS.into_iter().for_each(|kind| properties.remove_side_data(kind));
            own_order = properties.top_field_first();
            properties.set_top_field_first(None);
            self.waiting.push_back(properties);
            picture = Some(if let Some(before) = &mut self.before { before.run(decoded)? } else { decoded });
        }
        let progressive = match &mut self.fields {
            None => Vec::from_iter(picture),
            Some((graph, order)) => {
                self.count += 1;
                let mut frame = picture.map(|picture| AvFrame::holding(picture, self.count)).transpose()?;
                frame.iter_mut().for_each(|frame| frame.set_top_field_first(own_order.or(Some(*order))));
                graph.push(frame)?.into_iter().map(|frame| frame.into_picture(self.tags[0])).collect::<Result<_>>()?
            }
        };
        let finish = |picture| {
            let picture = if let Some(light) = &mut self.light { light.run(picture)? } else { picture };
            let properties = self.waiting.pop_front().context("bwdif gave more frames than it got")?;
            Ok((Picture { tags: self.tags[1], ..self.after.run(picture)? }, properties))
        };
        progressive.into_iter().map(finish).collect()
    }
}
