//! Finds the container that an output asks for, and answers what it holds.

mod table;

use anyhow::Result;
use table::{
    ANIMATED_JXL, ANY, APNG, CONTAINERS, ContainerRules, JXL, MP4, PNG, STILL_AVIF, STILL_WEBP, WEB_AUDIO, WEBP,
    is_cover_codec, rules, still,
};

pub use table::{Covers, DDS, Timing, cover_type, is_media_extension, is_still_extension};

use super::codecs::{Codec, RAW};
use super::options::{Conditions, OutputOptions};
use crate::diagnostics::usage;
use crate::ffmpeg::{AudioConverter, CodecInfo, EncoderInfo, MuxerInfo, Stream, StreamCodec, StreamKind, side_data};
use crate::inventory::Inventory;
use crate::pad::avutil::PixFmt;
use crate::pad::units::Size;
use crate::pixels::Traits;
use crate::source::{Source, Video};

/// A container that can be written.
#[derive(Clone)]
pub struct Container {
    pub rules: ContainerRules,
    pub format: MuxerInfo,
    /// Its usual extension.
    pub name: String,
    /// Whether the input is of the same family, and so has the same clock and packet framing.
    pub like_input: bool,
}

impl Container {
    /// By a muxer's name or an extension.
    pub fn named(name: &str) -> Option<Container> {
        let name = name.to_ascii_lowercase();
        let by_extension = CONTAINERS.iter().find(|rules| rules.extensions.contains(&&*name));
        let known =
            by_extension.or_else(|| CONTAINERS.iter().find(|rules| rules.muxer == name && name != "image2pipe"));
        if let Some(rules) = known {
            return Container::of(*rules, rules.extensions.first().unwrap_or(&rules.muxer));
        }
        let format = MuxerInfo::for_extension(&name).or_else(|| MuxerInfo::named(&name))?;
        let codec = format.usual_codec(StreamKind::Video, &name)?;
        if format.name() == "image2" {
            return Container::of(still("", &[], &[]), &name);
        }
        // The only picture that an audio format takes is its cover.
        let is_audio = is_cover_codec(&codec) && format.usual_codec(StreamKind::Audio, &name).is_some();
        let timing = if name == STILL_AVIF.extensions[0] { Timing::Stamped } else { Timing::FixedRate };
        let rules = ContainerRules { timing, single: !format.has_timestamps(), ..rules("", "", &[], &[]) };
        (!format.does_own_io() && !is_audio).then_some(Container { rules, format, name, like_input: false })
    }

    fn of(rules: ContainerRules, name: &str) -> Option<Container> {
        Some(Container { format: MuxerInfo::named(rules.muxer)?, name: name.to_owned(), rules, like_input: false })
    }

    /// As [`Container::named`], with an error that lists the choices.
    pub fn require(name: &str) -> Result<Container> {
        Container::named(name).ok_or_else(|| {
            let mut names: Vec<_> =
                CONTAINERS.iter().map(|rules| *rules.extensions.first().unwrap_or(&rules.muxer)).collect();
            names.sort_unstable();
            names.dedup();
            usage!(
                "'{}' is no output format; use an extension or a --format from {}, {DDS}",
                name.escape_debug(),
                names.join(", ")
            )
        })
    }

    /// The container that the options or the output's name ask for.
    pub fn choose(options: &OutputOptions, to: Conditions<'_>, source: &Source) -> Result<Container> {
        // FFmpeg has no muxer for these extensions.
        let alias = match (to.extension, &*source.main_video().stream.codec) {
            ("pnm", codec @ ("pbm" | "pgm" | "pam")) => codec,
            ("pnm", _) => "ppm",
            ("bw", _) => "sgi",
            ("avifs", _) => "avif",
            (extension, _) => extension,
        };
        let container = match (&options.format, Container::named(alias)) {
            (Some(name), _) => Container::require(name)?,
            (None, Some(container)) => container,
            (None, None) if !to.is_file => Container::require("y4m")?,
            (None, None) if to.extension.is_empty() || to.extension == source.extension => {
                Container::of_source(source).map_or_else(|| Container::require(to.extension), Ok)?
            }
            (None, None) => Container::require(to.extension)?,
        };
        let is_misnamed = to.is_in_place && !options.web && container.rules.demuxer != source.format;
        let container = Container::of_source(source).filter(|_| is_misnamed).unwrap_or(container);
        // WebP, AVIF, JPEG XL and PNG each name a still format and an animation.
        let has_one_frame = source.is_still() || options.frames == Some(1) || to.is_numbered;
        let twin = match container.rules.demuxer {
            name if name == WEBP.demuxer && has_one_frame => Container::of(STILL_WEBP, STILL_WEBP.extensions[0]),
            _ if container.name == STILL_AVIF.extensions[0] && has_one_frame => {
                Container::of(STILL_AVIF, &container.name)
            }
            name if name == JXL.demuxer && source.is_image() && !has_one_frame => {
                Container::of(ANIMATED_JXL, JXL.extensions[0])
            }
            name if name == PNG.demuxer && source.format == APNG.demuxer && !has_one_frame => {
                Container::of(APNG, APNG.extensions[0])
            }
            _ => None,
        };
        let mut container = twin.unwrap_or(container);
        container.rules.only_audio = options.web.then_some(WEB_AUDIO);
        Ok(Container { like_input: container.rules.demuxer == source.format, ..container })
    }

    fn of_source(source: &Source) -> Option<Container> {
        let is_own = |rules: &&ContainerRules| {
            if source.is_still() {
                rules.timing == Timing::Still && rules.video == [&source.main_video().stream.codec]
            } else {
                rules.demuxer == source.format
            }
        };
        let rules = CONTAINERS.iter().chain([&STILL_AVIF]).find(is_own)?;
        Container::of(*rules, rules.extensions[0])
    }

    pub fn is_null(&self) -> bool {
        self.rules.muxer == "null"
    }

    pub fn is_image(&self) -> bool {
        matches!(self.rules.timing, Timing::Still | Timing::Animation)
    }

    pub fn is_animated_avif(&self) -> bool {
        self.name == STILL_AVIF.extensions[0] && !self.is_image()
    }

    pub fn is_quicktime(&self) -> bool {
        self.rules.demuxer == MP4.demuxer
    }

    pub fn is_matroska(&self) -> bool {
        self.rules.demuxer == "matroska"
    }

    pub fn is_transport(&self) -> bool {
        self.rules.demuxer == "mpegts"
    }

    /// Whether it can hold several of a broadcast's programmes.
    pub fn holds_programs(&self) -> bool {
        self.is_transport() && !self.rules.is_blu_ray
    }

    pub fn holds_data(&self) -> bool {
        !self.rules.data.is_empty()
    }

    /// Whether its muxer takes frames in place of packets.
    pub fn takes_frames(&self) -> bool {
        self.rules.frame_wrapper.is_some()
    }

    /// Whether what is written can be checked by reading it back.
    pub fn is_readable(&self) -> bool {
        !self.rules.demuxer.is_empty()
    }

    /// The encoder for sound that it cannot hold as it is, if it holds any.
    pub fn audio_encoder(&self) -> Option<EncoderInfo> {
        let is_in_table = !self.rules.video.is_empty();
        if is_in_table {
            return self.rules.audio.iter().find_map(|name| EncoderInfo::find(name));
        }
        let codec = self.format.usual_codec(StreamKind::Audio, &self.name)?;
        EncoderInfo::all(StreamKind::Audio).find(|encoder| encoder.codec() == codec)
    }

    /// Sets up the conversion of `stream` by the encoder `info`.
    pub fn convert_audio(&self, stream: &Stream, info: EncoderInfo) -> Result<AudioConverter> {
        AudioConverter::open(stream, info, self.format.wants_global_header(), self.rules.sample_rate)
    }

    /// Whether `video` can go in as it is, with no decoding.
    pub fn takes_copy(&self, video: &Video, source: &Source) -> bool {
        let stream = &video.stream;
        if source.is_image() || self.is_image() {
            let same_format = self.like_input || self.holds_video(&stream.codec);
            return self.is_image() && source.is_image() && source.is_file && same_format;
        }
        // Alpha beside the packets, and a pixel shape that overrides theirs, are known only to some containers.
        let keeps_alpha = self.is_matroska()
            || !(Codec::find(&stream.codec).alpha_decoder.is_some() && Traits::of(video.format.pix_fmt).alpha);
        let keeps_shape = self.rules.copies == ANY || !video.overrides_sar;
        let travels = names(self.rules.copies, &stream.codec) && stream.codec != RAW && video.has_plain_times;
        let keeps_crop = stream.side_data.get(side_data::CROP).is_none() || is_grafted(source, self);
        let has_packets = keeps_crop && !video.has_cuts && !self.is_null() && !self.takes_frames();
        has_packets && (self.like_input || (travels && keeps_alpha && keeps_shape)) && self.holds_copy(stream)
    }

    /// Whether it stores any codec and raw format just as well as the input did.
    pub fn is_universal(&self) -> bool {
        self.rules.muxer == "nut"
    }

    /// The video codecs to fall back on, the usual one first.
    pub fn video_codecs(&self) -> Vec<String> {
        match self.rules.video {
            [] => self.format.usual_codec(StreamKind::Video, &self.name).into_iter().collect(),
            codecs => codecs.iter().map(|&codec| codec.to_owned()).collect(),
        }
    }

    /// Whether it holds video in `codec`.
    pub fn holds_video(&self, codec: &str) -> bool {
        self.video_codecs().iter().any(|usual| usual == codec)
            || names(self.rules.by_fourcc, codec)
            || CodecInfo::find(codec)
                .is_some_and(|info| self.holds(codec, StreamCodec::Described(info, Size::new(720, 576))))
    }

    /// Whether it holds the packets of `stream` as they are.
    pub fn holds_copy(&self, stream: &Stream) -> bool {
        match stream.kind {
            StreamKind::Attachment => self.rules.covers == Covers::Attachment,
            StreamKind::Cover => {
                self.rules.covers == Covers::Attachment
                    || (self.rules.covers == Covers::Stream && is_cover_codec(&stream.codec))
            }
            StreamKind::Data => {
                self.rules.data.iter().any(|name| *name == stream.codec || name.as_bytes() == stream.codec_tag)
            }
            StreamKind::Subtitle if self.rules.text.is_empty() && self.rules.only.is_none() && !self.like_input => {
                false
            }
            StreamKind::Audio if self.rules.only_audio.is_some_and(|codec| codec != stream.codec) => false,
            StreamKind::Audio if self.rules.sample_rate.is_some_and(|rate| rate != stream.sample_rate()) => false,
            StreamKind::Audio if stream.channels() > 2 && !names(self.rules.surround, &stream.codec) => false,
            _ => self.holds(&stream.codec, StreamCodec::Copied(stream)),
        }
    }

    pub fn holds_raw(&self, format: PixFmt) -> bool {
        self.rules
            .raw_formats
            .map_or_else(|| self.is_universal() && EncoderInfo::has_raw_tag(format), |list| names(list, &format.name()))
    }

    fn holds(&self, codec: &str, described: StreamCodec<'_>) -> bool {
        let is_usual = |kind| self.format.usual_codec(kind, &self.name).is_some_and(|usual| usual == codec);
        let on_list = |format: MuxerInfo| CodecInfo::find(codec).and_then(|info| format.lists(info));
        let listed = match self.rules.only {
            _ if self.is_image() || self.is_null() => false,
            Some(codecs) => names(codecs, codec),
            None if self.name == "image2pipe" => true,
            None => {
                on_list(self.format).unwrap_or_else(|| is_usual(StreamKind::Video) || is_usual(StreamKind::Audio))
                    || self.rules.borrows.and_then(MuxerInfo::named).and_then(on_list) == Some(true)
            }
        };
        // A trial of these muxers needs more than a codec's name, so the list has the last word.
        let untried = self.rules.timing == Timing::FixedRate
            || (self.rules.only.is_some() && !matches!(described, StreamCodec::Copied(_)));
        listed && (untried || self.format.starts_with(described, self.rules.options))
    }

    /// Whether a tag with this key, in lower case, needs QuickTime's `mdta` list.
    pub fn lacks_atom(&self, key: &str) -> bool {
        // iTunes's own notes, which FFmpeg reads and cannot write, are not worth losing its atoms for.
        let key = key.split('-').next().unwrap_or(key);
        !names(self.rules.atoms, key) && !names("creation_time timecode", key) && !key.starts_with("itun")
    }
}

/// Whether the source's items go into the output as they are.
pub fn is_grafted(source: &Source, container: &Container) -> bool {
    match &source.inventory {
        Inventory::Mp4(_) => container.is_quicktime(),
        // Browsers refuse a WebM with elements that only Matroska has.
        Inventory::Matroska(segment) => container.is_matroska() && (segment.is_webm || container.name != "webm"),
        Inventory::Transport(_) => {
            container.is_transport() && (source.programs.len() < 2 || container.holds_programs())
        }
        Inventory::Avi(_) => container.like_input,
        Inventory::None => false,
    }
}

/// Whether files with this extension, in lower case, are stills or animations.
pub fn is_image_extension(extension: &str) -> bool {
    is_still_extension(extension)
        || CONTAINERS.iter().any(|rules| rules.timing == Timing::Animation && rules.extensions.contains(&extension))
}

/// Whether a list of words has `name`.
fn names(list: &str, name: &str) -> bool {
    list == ANY || list.split(' ').any(|known| known == name)
}
