//! Padded pictures to packets, through one of FFmpeg's encoders.

use std::sync::Arc;

use anyhow::{Context, Result};
use ffmpeg_next::{Packet, Rational, Rescale};

use super::timeline::{Lookahead, Padded, Timeline};
use super::{Border, Origin, Target, settings};
use crate::error::{Usage, Warnings, usage};
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{Encoder, EncoderInfo, Palette, Picture, VideoSettings};
use crate::media::OutputOptions;
use crate::media::containers::Container;
use crate::media::pixels::{Converter, Traits};
use crate::media::still::{self, Metadata};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::layout::Model;
use crate::pad::units::{Ratio, Size};

/// Side data that holds for a whole stream, and is as true of the canvas as of the picture.
pub const LASTING: [SideKind; 6] = [
    side_data::MASTERING,
    side_data::LIGHT_LEVEL,
    side_data::AMBIENT,
    side_data::ICC,
    side_data::STEREO,
    side_data::DOLBY,
];

/// Everything about one stream that is to be encoded.
pub struct Spec<'a> {
    pub origin: &'a Origin,
    pub target: &'a Target,
    pub border: Border,
    pub container: &'a Container,
    pub options: &'a OutputOptions,
    pub image: Option<&'a Metadata>,
    pub threads: usize,
    pub size: Size,
    pub sar: Option<Ratio>,
    /// What the stored values mean, and what the file says of them.
    pub tags: ColorTags,
    pub written_tags: ColorTags,
    pub top_field_first: Option<bool>,
    pub rate: Ratio,
    /// The clock of the frames' times.
    pub time_base: Rational,
    pub lasting: Vec<(SideKind, &'a [u8])>,
}

impl Spec<'_> {
    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        self.lasting.iter().find(|(known, _)| *known == kind).map(|(_, bytes)| *bytes)
    }

    /// The nominal duration of a frame, in seconds.
    pub fn tick(&self) -> Rational {
        Rational(self.rate.den as i32, self.rate.num as i32)
    }

    /// The encoder's name, or the codec's where we encode it ourselves.
    pub fn encoder_name(&self) -> String {
        self.encoder().map_or_else(|| self.target.codec().0.to_owned(), EncoderInfo::name)
    }

    pub(super) fn encoder(&self) -> Option<EncoderInfo> {
        self.target.encoder(self.size, self.container.entry.timing, self.origin.has_hdr10_plus)
    }
}

/// Brings a canvas to the stored format, where that is not the one it was padded in.
pub struct Store {
    converter: Converter,
    indexed: bool,
    palette: Option<Arc<Palette>>,
}

impl Store {
    pub fn new(spec: &Spec<'_>) -> Store {
        let indexed = Traits::of(spec.target.stored).model == Model::Palette;
        let format = if indexed { PixFmt::known("bgra") } else { spec.target.stored };
        Store {
            converter: Converter::new(format, spec.tags, spec.top_field_first.is_some()),
            indexed,
            palette: spec.target.palette.clone(),
        }
    }

    pub fn run(&mut self, picture: Picture, warnings: &mut Warnings) -> Result<Picture> {
        let picture = self.converter.run(picture)?;
        if !self.indexed {
            return Ok(picture);
        }
        let indexed = still::index_colors(&picture, self.palette.as_deref())?.map_or_else(
            || {
                warnings.add(
                    "colours are lost: a frame has more than the 256 that a palette holds; --pix-fmt rgb24 keeps them",
                );
                still::quantize(&picture)
            },
            Ok,
        )?;
        self.palette = indexed.palette.clone();
        Ok(indexed)
    }
}

/// An open video encoder. Frames and packets are in the spec's time base.
pub struct VideoEncoder {
    pub encoder: Encoder,
    name: String,
    store: Store,
    lookahead: Lookahead,
    /// `None` for an encoder that writes the times into its own bitstream.
    timeline: Option<Timeline>,
    written: (ColorTags, Option<Ratio>, Option<bool>),
    /// Side data that would be stale, or that is written another way.
    unwanted: Vec<SideKind>,
    has_captions: bool,
}

impl VideoEncoder {
    pub fn open(spec: &Spec<'_>, info: EncoderInfo, warnings: &mut Warnings) -> Result<VideoEncoder> {
        let real_times = spec.target.codec().1.recipe(&info.name()).animates;
        let mut settings = VideoSettings {
            size: spec.size,
            format: spec.target.stored,
            color: spec.written_tags,
            sar: spec.sar,
            rate: spec.rate,
            time_base: if real_times { spec.time_base } else { spec.tick() },
            top_field_first: spec.top_field_first,
            side_data: spec.lasting.iter().copied().filter(|_| !spec.container.is_image()).collect(),
            options: settings::options(spec, info, warnings)?,
        };
        let info =
            if spec.container.takes_frames() { EncoderInfo::find("wrapped_avframe").unwrap_or(info) } else { info };
        let mut opened = Encoder::open_video(info, &settings);
        let mut unwanted =
            vec![side_data::DISPLAY_MATRIX, side_data::EXIF, side_data::PAN_SCAN, side_data::ACTIVE_FORMAT];
        unwanted.extend(spec.container.is_image().then_some(side_data::ICC));
        if opened.is_err() && spec.side_data(side_data::DOLBY).is_some() {
            // An encoder takes only some profiles. The base layer goes on alone, and the audit tells of it.
            settings.side_data.retain(|(kind, _)| *kind != side_data::DOLBY);
            unwanted.push(side_data::DOLBY);
            opened = Encoder::open_video(info, &settings);
        }
        let encoder = opened.map_err(|cause| {
            let way_out = if spec.options.encoder_options.is_empty() {
                "try another size, --codec or --pix-fmt"
            } else {
                "check --encoder-option"
            };
            let (name, format) = (info.name(), spec.target.stored);
            if cause.is::<Usage>() {
                cause
            } else {
                usage!("{name} cannot encode {} {format}: {cause:#}; {way_out}", spec.size)
            }
        })?;
        Ok(VideoEncoder {
            encoder,
            name: info.name(),
            store: Store::new(spec),
            lookahead: Lookahead::default(),
            timeline: (!real_times).then(|| Timeline::new(1.rescale(spec.tick(), spec.time_base).max(1))),
            written: (spec.written_tags, spec.sar, spec.top_field_first),
            unwanted,
            has_captions: info.has_option("a53cc"),
        })
    }

    /// Takes a frame, or with `None` finishes. Gives the packets that are ready.
    pub fn push(&mut self, next: Option<Padded>, warnings: &mut Warnings) -> Result<Vec<Packet>> {
        let (is_end, mut packets) = (next.is_none(), Vec::new());
        if let Some(Padded { picture, mut properties }) = self.lookahead.swap(next) {
            let (tags, sar, fields) = self.written;
            if properties.side_data(side_data::CAPTIONS).is_some() && !self.has_captions {
                warnings.add(format!("closed captions are lost: {} cannot write them; h264 can", self.name));
            }
            if properties.side_data(side_data::ACTIVE_FORMAT).is_some() {
                warnings.add("the active format description is dropped: it no longer says where the bars are");
            }
            self.unwanted.iter().for_each(|&kind| properties.remove_side_data(kind));
            // Frames keep their own order, as soft telecine changes it from one to the next.
            properties.set_top_field_first(fields.map(|order| properties.top_field_first().unwrap_or(order)));
            properties.attach(Picture { tags, ..self.store.run(picture, warnings)? }, sar)?;
            self.timeline.iter_mut().for_each(|timeline| timeline.number(&mut properties));
            let key = is_end && self.timeline.as_mut().is_some_and(Timeline::close);
            packets = self
                .encoder
                .encode(Some(properties), key)
                .with_context(|| format!("{} failed on a frame", self.name))?;
        }
        if is_end {
            packets
                .extend(self.encoder.encode(None, false).with_context(|| format!("{} failed at the end", self.name))?);
        }
        if let Some(timeline) = &mut self.timeline {
            packets.iter_mut().for_each(|packet| timeline.restore(packet));
        }
        Ok(packets)
    }
}
