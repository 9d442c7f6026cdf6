//! All that an encoder is to be told.

use std::sync::Arc;

use anyhow::Result;

use super::codecs::{Builtin, Codec, RAW};
use super::containers::{Container, Timing};
use super::encoder_options::{self, quantizer, warn_of_unused};
use super::options::OutputOptions;
use super::origin::Origin;
use super::storage::Storage;
use crate::diagnostics::{WarningCode, Warnings, coded, usage};
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{self, EncoderInfo, Palette, Rational};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::geometry::Geometry;
use crate::pad::units::{Ratio, Size};
use crate::pixels::Traits;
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
    /// One of ours, with `--crf` as a quantizer.
    Builtin(Builtin, Option<f64>),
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
}

impl Encoding {
    /// An encoding that has no coder yet.
    pub(super) fn new(
        video: &Video,
        storage: &Storage,
        geometry: &Geometry,
        tags: ColorTags,
        container: &Container,
    ) -> Encoding {
        // Untagged video stays so, unless the new size would make players guess another matrix.
        let is_untagged = video.format.guessed_matrix && tags.matrix == ColorTags::guess_matrix(geometry.canvas);
        Encoding {
            name: storage.candidate.name.clone(),
            codec: storage.candidate.codec,
            coder: Coder::None,
            size: geometry.canvas,
            stored: storage.stored,
            palette: storage.palette.clone(),
            sar: Some(geometry.sar).filter(|sar| *sar != Ratio::ONE || video.format.sar.is_some()),
            tags,
            written_tags: ColorTags { matrix: if is_untagged { Matrix(UNSPECIFIED) } else { tags.matrix }, ..tags },
            top_field_first: video.format.top_field_first.filter(|_| !container.is_image()),
            rate: video.rate,
            time_base: video.stream.time_base,
            lasting: LASTING.into_iter().filter_map(|kind| Some((kind, video.side_data(kind)?.to_vec()))).collect(),
        }
    }

    pub(super) fn choose_coder(
        &mut self,
        origin: &Origin<'_>,
        storage: &Storage,
        container: &Container,
        output: &OutputOptions,
        threads: usize,
        warnings: &mut Warnings,
    ) -> Result<()> {
        if container.is_image() && !origin.source.is_image() {
            self.warn_of_video_colors(origin, warnings);
        }
        let timing = container.rules.timing;
        let mut encoder = storage.encoder(self.size, timing, origin.has_hdr10_plus());
        if let (Some(_), Some(excess)) = (encoder, ffmpeg::excess(self.size)) {
            if self.codec.builtin.is_none() || timing != Timing::Still || !output.encoder_options.is_empty() {
                return Err(coded!(CanvasTooLarge, "a canvas of {excess}; ask for a smaller one"));
            }
            encoder = None;
        }
        if let Some(side) = self.codec.longest_side.filter(|side| self.size.width.max(self.size.height) > *side) {
            let (name, size) = (&self.name, self.size);
            return Err(coded!(
                CanvasTooLarge,
                "{size} is over {name}'s limit of {side} a side; ask for a smaller canvas"
            ));
        }
        self.coder = match (encoder, self.codec.builtin) {
            (Some(info), _) => Coder::Ffmpeg {
                info,
                options: encoder_options::list(self, info, origin, storage, container, output, threads, warnings)?,
                has_users_options: !output.encoder_options.is_empty(),
            },
            (None, Some(builtin)) => {
                if let Some((key, _)) = output.encoder_options.first() {
                    return Err(usage!(
                        "{} has no option '{key}', nor any other; leave out --encoder-option",
                        self.name
                    ));
                }
                let has_quality = builtin == Builtin::Jpeg;
                let unused = [
                    ("--bitrate", output.bitrate.is_some()),
                    ("--crf", output.crf.is_some() && !has_quality),
                    ("--preset", output.preset.is_some()),
                ];
                warn_of_unused(&self.name, &unused, warnings);
                Coder::Builtin(builtin, quantizer(output.crf.filter(|_| has_quality))?)
            }
            (None, None) => return Err(usage!("this FFmpeg has no encoder for {}; give another --codec", self.name)),
        };
        Ok(())
    }

    /// An image has no place for what a video says of its colours.
    fn warn_of_video_colors(&self, origin: &Origin<'_>, warnings: &mut Warnings) {
        if origin.is_hdr && !Traits::of(self.stored).float {
            let text = "the HDR picture is stored with no tone mapping, so most viewers will show it pale";
            warnings.add(WarningCode::ColorSpaceLost, text);
        }
        if self.tags.has_wide_gamut() && self.side_data(side_data::ICC).is_none() {
            let text = "the colours keep the video's wide primaries, which image viewers may take for sRGB's";
            warnings.add(WarningCode::ColorSpaceLost, text);
        }
    }

    pub fn is_raw(&self) -> bool {
        self.name == RAW
    }

    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        self.lasting.iter().find(|(known, _)| *known == kind).map(|(_, bytes)| &bytes[..])
    }

    /// The nominal duration of a frame, in seconds.
    pub fn tick(&self) -> Rational {
        Rational(self.rate.den as i32, self.rate.num as i32)
    }

    /// The encoder's name, or the codec's where FFmpeg does not encode it.
    pub fn encoder_name(&self) -> String {
        match &self.coder {
            Coder::Ffmpeg { info, .. } => info.name(),
            _ => self.name.clone(),
        }
    }
}
