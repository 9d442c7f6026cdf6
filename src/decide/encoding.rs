//! All that an encoder is to be told.

use std::sync::Arc;

use anyhow::Result;

use super::budget::Budget;
use super::codecs::{Codec, RAW};
use super::containers::{Container, Timing};
use super::encoder_options;
use super::following::{self, Guide};
use super::hardware;
use super::images::{Facts, Tuning, png};
use super::options::{Conditions, OutputOptions};
use super::origin::Origin;
use super::storage::Storage;
use crate::diagnostics::{WarningCode, Warnings, coded, usage};
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{self, Api, EncoderInfo, Palette, Rational};
use crate::metadata::ImageKind;
use crate::metadata::strip::Strip;
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::geometry::Geometry;
use crate::pad::limits;
use crate::pad::request::Request;
use crate::pad::units::{Ratio, Rect, Size};
use crate::pixels::{Traits, profile_of_tags};
use crate::source::Video;

/// Side data that holds for a whole stream, and is as true of the canvas as of the picture.
pub const LASTING: [SideKind; 6] = [
    side_data::MASTERING,
    side_data::LIGHT_LEVEL,
    side_data::AMBIENT,
    side_data::ICC,
    side_data::STEREO,
    side_data::DOLBY,
];

/// Who encodes.
#[derive(Clone)]
pub enum Coder {
    /// Nobody, as nothing is written.
    None,
    Ffmpeg {
        info: EncoderInfo,
        /// In the order in which they are set.
        options: Vec<(String, String)>,
        /// Whether the user gave any of them.
        has_users_options: bool,
    },
    /// An image format's own writer.
    Image(ImageKind, Tuning),
}

/// How the canvases of one stream are encoded.
#[derive(Clone)]
pub struct Encoding {
    /// The codec's name, and its row of the table.
    pub name: String,
    pub codec: Codec,
    pub coder: Coder,
    pub size: Size,
    pub stored: PixFmt,
    /// The format in which a hardware encoder takes those samples.
    pub surface: Option<PixFmt>,
    pub hardware: Option<Api>,
    pub lossless: bool,
    /// With 0, the encoder takes as many as it likes.
    pub threads: usize,
    /// The input's palette, with the border's colour in it if it had a spare entry.
    pub palette: Option<Arc<Palette>>,
    pub sar: Option<Ratio>,
    /// What the stored values mean, and what the file says of them.
    pub tags: ColorTags,
    pub written_tags: ColorTags,
    pub top_field_first: Option<bool>,
    pub rate: Ratio,
    /// The clock of the frames' PTS.
    pub time_base: Rational,
    pub lasting: Vec<(SideKind, Vec<u8>)>,
    pub strip: Option<Strip>,
    pub budget: Budget,
    /// Whether the encoder is to follow the input's encode, which takes a survey of that.
    pub wants_survey: bool,
    pub guide: Guide,
    /// What it follows, in words.
    pub choices: Vec<String>,
}

impl Encoding {
    /// An encoding that has no coder yet.
    pub(super) fn new(
        video: &Video,
        storage: &Storage,
        (crop, geometry): (Rect, &Geometry),
        tags: ColorTags,
        container: &Container,
        request: &Request,
    ) -> Encoding {
        // Untagged video stays so, unless the new size would make players guess another matrix.
        let is_untagged = video.format.guessed_matrix && tags.matrix == ColorTags::guess_matrix(geometry.canvas);
        let is_stated = video.format.sar.is_some() || (request.square_pixels && !container.is_image());
        Encoding {
            name: storage.candidate.name.clone(),
            codec: storage.candidate.codec,
            coder: Coder::None,
            size: geometry.canvas,
            stored: storage.stored,
            surface: None,
            hardware: None,
            lossless: storage.lossless,
            threads: 1,
            palette: storage.palette.as_ref().map(|shared| shared.colors.clone()),
            sar: Some(geometry.sar).filter(|sar| *sar != Ratio::ONE || is_stated),
            tags,
            written_tags: ColorTags { matrix: if is_untagged { Matrix(UNSPECIFIED) } else { tags.matrix }, ..tags },
            top_field_first: video.format.top_field_first.filter(|_| !container.is_image()),
            rate: video.rate,
            time_base: video.stream.time_base,
            lasting: LASTING.into_iter().filter_map(|kind| Some((kind, video.side_data(kind)?.to_vec()))).collect(),
            strip: None,
            budget: Budget::new(&video.format, crop, geometry, request),
            wants_survey: false,
            guide: Guide::default(),
            choices: Vec::new(),
        }
    }

    pub(super) fn choose_coder(
        &mut self,
        origin: &Origin<'_>,
        storage: &Storage,
        container: &Container,
        output: &OutputOptions,
        Conditions { encoder_threads: threads, hardware: api, .. }: Conditions<'_>,
        warnings: &mut Warnings,
    ) -> Result<()> {
        (self.threads, self.strip) = (threads, output.strip);
        let timing = container.rules.timing;
        let mut image = storage.candidate.image;
        let is_foreign = !origin.source.is_image() || (!container.like_input && origin.source.is_still());
        if container.is_image() && is_foreign && !image.is_some_and(|rules| rules.states_tags) {
            self.warn_of_tags(origin, warnings);
        }
        if let (None, Some(excess)) = (image, ffmpeg::excess(self.size)) {
            if self.codec.image != Some(ImageKind::Png) || timing != Timing::Still || !output.encoder_options.is_empty()
            {
                return Err(limits::canvas_too_large(&excess));
            }
            image = Some(&png::RULES);
        }
        if let Some(side) = self.codec.longest_side.filter(|side| self.size.width.max(self.size.height) > *side) {
            let (name, size) = (&self.name, self.size);
            return Err(coded!(
                CanvasTooLarge,
                "{size} is over {name}'s limit of {side} a side; ask for a smaller canvas"
            ));
        }
        let moved = api.filter(|_| !container.is_image()).and_then(|api| hardware::encoder(&self.codec, api));
        if let Some(encoder) = moved {
            hardware::check(encoder, self, origin, output)?;
        }
        let encoder = moved.or_else(|| storage.encoder(self.size, self.written_tags, timing, origin, output));
        self.coder = match (image, encoder) {
            (Some(rules), _) => {
                let tuning = (rules.tune)(Facts { origin, container, options: output }, self, warnings)?;
                self.choices.extend(tuning.choice.clone());
                Coder::Image(rules.kind, tuning)
            }
            (None, Some(info)) => {
                let threads = if origin.source.is_still() { 1 } else { threads };
                let recipe = self.codec.recipe(&info.name());
                if info.api().is_some() {
                    self.move_to_hardware(info, output, warnings);
                }
                self.wants_survey = !container.is_image() && following::wants_survey(self, recipe, origin, output);
                let followed = following::choose(self, recipe, origin, output, warnings);
                let settled = encoder_options::Settled { origin, storage, container, options: output, threads };
                let options = encoder_options::list(self, info, settled, &followed, warnings)?;
                (self.guide, self.choices) = (followed.guide, followed.words);
                Coder::Ffmpeg { info, options, has_users_options: !output.encoder_options.is_empty() }
            }
            (None, None) => {
                return Err(usage!("this FFmpeg has no encoder for {}; give another --codec", self.name));
            }
        };
        Ok(())
    }

    fn move_to_hardware(&mut self, encoder: EncoderInfo, output: &OutputOptions, warnings: &mut Warnings) {
        self.hardware = encoder.api();
        self.surface = hardware::format_for(encoder, self.stored, output.pix_fmt);
        // Few devices code fields, and most of the others' encoders would pass over the order to.
        if self.codec.codes_fields && self.top_field_first.take().is_some() {
            let text = format!("interlacing is lost: {} codes frames as progressive; libx264 keeps it", encoder.name());
            warnings.add(WarningCode::InterlacingLost, text);
        }
    }

    /// Most images have no place for what H.273's codes say of colours. A still's gamut becomes an ICC profile.
    fn warn_of_tags(&mut self, origin: &Origin<'_>, warnings: &mut Warnings) {
        if origin.is_hdr && !Traits::of(self.stored).float {
            let text = "the HDR picture is stored with no tone mapping, so most viewers will show it pale";
            warnings.add(WarningCode::ColorSpaceLost, text);
        }
        if !self.tags.has_wide_gamut() || origin.source.profile(origin.video).is_some() {
            return;
        }
        match profile_of_tags(self.tags).filter(|_| origin.source.is_image() && !Traits::of(self.stored).float) {
            Some(profile) => self.lasting.push((side_data::ICC, profile.to_vec())),
            None => {
                let text = "the colours keep the video's wide primaries, which image viewers may take for sRGB's";
                let kind = if origin.source.is_image() { "image" } else { "video" };
                warnings.add(WarningCode::ColorSpaceLost, text.replace("video", kind));
            }
        }
    }

    /// The format in which the encoder is given the samples.
    pub fn fed(&self) -> PixFmt {
        self.surface.unwrap_or(self.stored)
    }

    pub fn has_gop_timecode(&self) -> bool {
        matches!(&self.coder, Coder::Ffmpeg { info, .. } if info.has_option("gop_timecode"))
    }

    pub fn is_raw(&self) -> bool {
        self.name == RAW
    }

    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        self.lasting.iter().find(|(known, _)| *known == kind).map(|(_, bytes)| &bytes[..])
    }

    /// The nominal duration of a frame, in seconds.
    pub fn tick(&self) -> Rational {
        crate::ffmpeg::time_base_of(self.rate)
    }

    /// The encoder's name, or the codec's where nothing is encoded.
    pub fn encoder_name(&self) -> String {
        match &self.coder {
            Coder::Ffmpeg { info, .. } => info.name(),
            Coder::Image(_, tuning) => tuning.name.clone(),
            Coder::None => self.name.clone(),
        }
    }
}
