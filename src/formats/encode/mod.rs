//! Padded pictures to packets, through one of FFmpeg's encoders.

mod feed;
mod orders;
mod steering;
mod timeline;
mod trial;

use std::sync::Arc;

use anyhow::{Error, Result, bail};
use feed::Feed;
pub use timeline::Lookahead;
use timeline::Timeline;
pub use trial::try_encoder;

use crate::decide::{Coder, Container, Encoding};
use crate::diagnostics::{ErrorCode, WarningCode, Warnings, coded};
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{Encoder, EncoderInfo, HardwareFault, Packet, Palette, Picture, Rescale, VideoSettings};
use crate::metadata::strip::Strip;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::layout::Model;
use crate::pad::units::Ratio;
use crate::pixels::{Converter, Traits, clip_to_depth, palette};
use crate::source::VideoFrame;

/// Brings a canvas to the stored format, where that is not the one it was padded in.
pub struct Store {
    converter: Converter,
    indexed: bool,
    palette: Option<Arc<Palette>>,
}

impl Store {
    pub fn new(encoding: &Encoding) -> Store {
        let indexed = Traits::of(encoding.stored).model == Model::Palette;
        let format = if indexed { PixFmt::known("bgra") } else { encoding.fed() };
        Store {
            converter: Converter::new(format, encoding.tags, encoding.top_field_first.is_some()),
            indexed,
            palette: encoding.palette.clone(),
        }
    }

    pub fn run(&mut self, picture: Picture, warnings: &mut Warnings) -> Result<Picture> {
        if self.indexed && picture.palette.is_some() {
            return Ok(picture);
        }
        let picture = self.converter.run(picture)?;
        if !self.indexed {
            return Ok(picture);
        }
        let indexed = palette::index_colors(&picture, self.palette.as_deref())?.map_or_else(
            || {
                warnings.add(
                    WarningCode::ColorsReduced,
                    "colours are lost: a frame has more than the 256 that a palette holds; --pix-fmt rgb24 keeps them",
                );
                palette::quantize(&picture)
            },
            Ok,
        )?;
        self.palette = indexed.palette.clone();
        Ok(indexed)
    }
}

/// An open video encoder. Frames and packets are in the encoding's time base.
pub struct VideoEncoder {
    pub encoder: Encoder,
    name: String,
    store: Store,
    lookahead: Lookahead,
    feed: Feed,
    /// The bits a frame and the buffer that are declared, and the bits that are behind their time.
    ceiling: Option<(f64, f64)>,
    backlog: f64,
    written: (ColorTags, Option<Ratio>, Option<bool>),
    /// Side data that would be stale, or that is written another way.
    unwanted: Vec<SideKind>,
    has_captions: bool,
    has_user_data: bool,
    strip: Option<Strip>,
    is_image: bool,
    compresses: bool,
    is_on_hardware: bool,
}

impl VideoEncoder {
    pub fn open(encoding: &Encoding, container: &Container) -> Result<VideoEncoder> {
        let Coder::Ffmpeg { info, ref options, has_users_options } = encoding.coder else {
            bail!("{} is not encoded by FFmpeg; give another --codec", encoding.name);
        };
        let real_times = encoding.codec.recipe(&info.name()).animates;
        let mut settings = VideoSettings {
            size: encoding.size,
            format: encoding.fed(),
            color: encoding.written_tags,
            sar: encoding.sar,
            rate: encoding.rate,
            time_base: if real_times { encoding.time_base } else { encoding.tick() },
            top_field_first: encoding.top_field_first,
            side_data: encoding.lasting.iter().filter(|_| !container.is_image()).collect(),
            options,
        };
        let info = container.rules.frame_wrapper.and_then(EncoderInfo::find).unwrap_or(info);
        let mut opened = Encoder::open_video(info, &settings);
        let mut unwanted =
            vec![side_data::DISPLAY_MATRIX, side_data::EXIF, side_data::PAN_SCAN, side_data::ACTIVE_FORMAT];
        unwanted.extend(container.is_image().then_some(side_data::ICC));
        if opened.is_err() && encoding.side_data(side_data::DOLBY).is_some() {
            // An encoder takes only some profiles. The base layer goes on alone, and the audit tells of it.
            settings.side_data.retain(|(kind, _)| *kind != side_data::DOLBY);
            unwanted.push(side_data::DOLBY);
            opened = Encoder::open_video(info, &settings);
        }
        let encoder = opened.map_err(|cause| {
            let Encoding { size, stored, .. } = encoding;
            if info.needs_hardware() && ErrorCode::find(&cause).is_none_or(|code| code == ErrorCode::DeviceFailed) {
                let (name, way_out) =
                    (info.name(), "--self-test lists what works here, and --codec names another encoder");
                return coded!(DeviceFailed, "{name} cannot encode {size} {stored}: {cause:#}; {way_out}");
            } else if ErrorCode::find(&cause).is_some() {
                return cause;
            }
            let way_out =
                if has_users_options { "check --encoder-option" } else { "try another size, --codec or --pix-fmt" };
            coded!(EncoderRefused, "{} cannot encode {size} {stored}: {cause:#}; {way_out}", info.name())
        })?;
        let timeline = (!real_times).then(|| Timeline::new(1.rescale(encoding.tick(), encoding.time_base).max(1)));
        Ok(VideoEncoder {
            encoder,
            name: info.name(),
            store: Store::new(encoding),
            lookahead: Lookahead::default(),
            feed: Feed::new(timeline, &encoding.guide, info),
            ceiling: encoding.guide.ceiling,
            backlog: 0.0,
            written: (encoding.written_tags, encoding.sar, encoding.top_field_first),
            unwanted,
            has_captions: info.has_option("a53cc") || encoding.codec.recipe(&info.name()).writes_captions,
            has_user_data: info.has_option("udu_sei"),
            strip: encoding.strip,
            is_image: container.is_image(),
            compresses: !encoding.is_raw(),
            is_on_hardware: encoding.hardware.is_some(),
        })
    }

    /// Takes a frame, or with `None` finishes. Gives the packets that are ready.
    pub fn push(&mut self, next: Option<VideoFrame>, warnings: &mut Warnings) -> Result<Vec<Packet>> {
        let (is_end, mut packets) = (next.is_none(), Vec::new());
        if let Some(VideoFrame { picture, mut properties }) = self.lookahead.swap(next) {
            let (tags, sar, fields) = self.written;
            if properties.side_data(side_data::CAPTIONS).is_some() && !self.has_captions {
                warnings.add(
                    WarningCode::CaptionsLost,
                    format!("closed captions are lost: {} cannot write them; h264 can", self.name),
                );
            }
            if properties.side_data(side_data::ACTIVE_FORMAT).is_some() {
                warnings.add(
                    WarningCode::ActiveFormatDropped,
                    "the active format description is dropped: it no longer says where the bars are",
                );
            }
            let goes =
                |data: &[u8]| side_data::is_signature(data) || self.strip.is_some_and(|it| it.takes_user_data(data));
            let has_user_data = properties.sift_side_data(side_data::USER_DATA, goes)?;
            let lost = [
                (side_data::USER_DATA, has_user_data && !self.has_user_data),
                (side_data::TIMECODE, properties.side_data(side_data::TIMECODE).is_some()),
            ];
            for (kind, _) in lost.into_iter().filter(|(_, is_lost)| *is_lost && !self.is_image) {
                warnings.add(WarningCode::TagsLost, format!("{} is lost: {} cannot write it", kind.name, self.name));
            }
            self.unwanted.iter().for_each(|&kind| properties.remove_side_data(kind));
            // Frames keep their own order, as soft telecine changes it from one to the next.
            properties.set_top_field_first(fields.map(|order| properties.top_field_first().unwrap_or(order)));
            let mut picture = self.store.run(picture, warnings)?;
            if self.compresses
                && let Some(clipped) = clip_to_depth(&picture)?
            {
                let text = format!("some samples are larger than {} can hold, and are clipped", picture.format);
                warnings.add(WarningCode::ValuesClipped, text);
                picture = clipped;
            }
            properties.attach(Picture { tags, ..picture }, sar)?;
            let sent = self.feed.send(&mut self.encoder, properties, is_end);
            packets = sent.map_err(|cause| self.failure(cause, "on a frame"))?;
        }
        if is_end {
            let left = self.feed.finish(&mut self.encoder);
            packets.extend(left.map_err(|cause| self.failure(cause, "at the end"))?);
        }
        self.check_rate(&packets, warnings);
        Ok(packets)
    }

    fn failure(&self, cause: Error, when: &str) -> Error {
        let cause = cause.context(format!("{} failed {when}", self.name));
        if self.is_on_hardware { HardwareFault::error(format_args!("{cause:#}; encode in software")) } else { cause }
    }

    fn check_rate(&mut self, packets: &[Packet], warnings: &mut Warnings) {
        let Some((each, buffer)) = self.ceiling else { return };
        for packet in packets {
            self.backlog = (self.backlog + 8.0 * packet.size() as f64 - each).max(0.0);
            if self.backlog > buffer {
                let text = "the padded video does not fit the bit rate that it declares, which is the input's; give \
                            --crf or --bitrate";
                warnings.add(WarningCode::RateExceeded, text);
            }
        }
    }
}
