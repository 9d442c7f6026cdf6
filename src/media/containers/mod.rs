//! Finds the container that an output asks for, and answers what it holds.

mod table;

use anyhow::Result;
use table::{ANY, APNG, COVER_CODECS, ContainerRules, ENTRIES, MP4, entry, still};
pub use table::{Covers, DDS, Timing, is_media_extension, is_still_extension};

use super::codecs::{Codec, RAW};
use super::input::{Input, Video};
use super::pixels::Traits;
use super::{Destination, OutputOptions};
use crate::error::usage;
use crate::ffmpeg::{CodecInfo, EncoderInfo, MuxerInfo, Stream, StreamCodec, StreamKind};
use crate::pad::avutil::PixFmt;
use crate::pad::units::Size;

/// A container that can be written.
#[derive(Clone)]
pub struct Container {
    pub entry: ContainerRules,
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
        let by_extension = ENTRIES.iter().find(|entry| entry.extensions.contains(&&*name));
        let known = by_extension.or_else(|| ENTRIES.iter().find(|entry| entry.muxer == name && name != "image2pipe"));
        if let Some(entry) = known {
            return Container::of(*entry, entry.extensions.first().unwrap_or(&entry.muxer));
        }
        let format = MuxerInfo::for_extension(&name).or_else(|| MuxerInfo::named(&name))?;
        let codec = format.usual_codec(StreamKind::Video, &name)?;
        if format.name() == "image2" {
            return Container::of(still("", &[], &[]), &name);
        }
        // The only picture that an audio format takes is its cover.
        let is_audio = COVER_CODECS.contains(&&*codec) && format.usual_codec(StreamKind::Audio, &name).is_some();
        let entry =
            ContainerRules { timing: Timing::FixedRate, single: !format.has_timestamps(), ..entry("", "", &[], &[]) };
        (!format.does_own_io() && !is_audio).then_some(Container { entry, format, name, like_input: false })
    }

    fn of(entry: ContainerRules, name: &str) -> Option<Container> {
        Some(Container { format: MuxerInfo::named(entry.muxer)?, name: name.to_owned(), entry, like_input: false })
    }

    /// As [`Container::named`], with an error that lists the choices.
    pub fn require(name: &str) -> Result<Container> {
        Container::named(name).ok_or_else(|| {
            let mut names: Vec<_> =
                ENTRIES.iter().map(|entry| *entry.extensions.first().unwrap_or(&entry.muxer)).collect();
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
    pub fn choose(options: &OutputOptions, to: Destination<'_>, input: &Input) -> Result<Container> {
        let inputs_own = || {
            ENTRIES
                .iter()
                .find(|entry| {
                    if input.is_still {
                        entry.timing == Timing::Still && entry.video == [&input.videos[0].stream.codec]
                    } else {
                        entry.demuxer == input.format
                    }
                })
                .and_then(|entry| Container::of(*entry, entry.extensions[0]))
        };
        let container = match (&options.format, Container::named(to.extension)) {
            (Some(name), _) => Container::require(name)?,
            (None, Some(container)) => container,
            (None, None) if !to.is_file => Container::require("y4m")?,
            (None, None) if to.extension.is_empty() || to.extension == input.extension => {
                inputs_own().map_or_else(|| Container::require(to.extension), Ok)?
            }
            (None, None) => Container::require(to.extension)?,
        };
        let mut container =
            container.for_frames(input.is_still || options.frames == Some(1), input.format == APNG.demuxer);
        container.like_input = container.entry.demuxer == input.format;
        Ok(container)
    }

    /// WebP and PNG each name a still format and an animation.
    pub fn for_frames(self, one: bool, apng: bool) -> Container {
        let entry = match &*self.name {
            "webp" if one => ENTRIES.iter().copied().find(|entry| entry.demuxer == "webp_pipe"),
            "png" if apng && !one => Some(APNG),
            _ => None,
        };
        entry.and_then(|entry| Container::of(entry, entry.extensions[0])).unwrap_or(self)
    }

    pub fn is_null(&self) -> bool {
        self.entry.muxer == "null"
    }

    pub fn is_image(&self) -> bool {
        matches!(self.entry.timing, Timing::Still | Timing::Animation)
    }

    pub fn is_quicktime(&self) -> bool {
        self.entry.demuxer == MP4.demuxer
    }

    pub fn is_matroska(&self) -> bool {
        self.entry.demuxer == "matroska"
    }

    /// Whether its muxer takes frames in place of packets.
    pub fn takes_frames(&self) -> bool {
        self.entry.muxer == "yuv4mpegpipe"
    }

    /// Whether what is written can be checked by reading it back.
    pub fn is_readable(&self) -> bool {
        !self.entry.demuxer.is_empty()
    }

    pub fn holds_one_video(&self) -> bool {
        self.entry.single
    }

    /// Whether `video` can go in as it is, with no decoding.
    pub fn takes_copy(&self, video: &Video, input: &Input) -> bool {
        let stream = &video.stream;
        if input.image.is_some() || self.is_image() {
            let same_format = self.like_input || self.holds_video(&stream.codec);
            return self.is_image() && !input.image_file.is_empty() && same_format;
        }
        // Alpha beside the packets, and a pixel shape that overrides theirs, are known only to some containers.
        let keeps_alpha = self.is_matroska()
            || !(Codec::find(&stream.codec).alpha_decoder.is_some() && Traits::of(video.look.format).alpha);
        let keeps_shape = self.entry.copies == ANY || stream.sar.is_none_or(|sar| Some(sar) == video.first.sar());
        let travels = names(self.entry.copies, &stream.codec) && stream.codec != RAW && video.has_plain_times;
        let has_packets = !self.is_null() && !self.takes_frames();
        has_packets && (self.like_input || (travels && keeps_alpha && keeps_shape)) && self.holds_copy(stream)
    }

    /// Whether it stores any codec and raw format just as well as the input did.
    pub fn is_universal(&self) -> bool {
        self.entry.muxer == "nut"
    }

    /// The video codecs to fall back on, the usual one first.
    pub fn video_codecs(&self) -> Vec<String> {
        match self.entry.video {
            [] => self.format.usual_codec(StreamKind::Video, &self.name).into_iter().collect(),
            codecs => codecs.iter().map(|&codec| codec.to_owned()).collect(),
        }
    }

    /// Whether it holds video in `codec`.
    pub fn holds_video(&self, codec: &str) -> bool {
        self.video_codecs().iter().any(|usual| usual == codec)
            || CodecInfo::find(codec)
                .is_some_and(|info| self.holds(codec, StreamCodec::Described(info, Size::new(720, 576))))
    }

    /// Whether it holds the packets of `stream` as they are.
    pub fn holds_copy(&self, stream: &Stream) -> bool {
        match stream.kind {
            StreamKind::Attachment => self.entry.covers == Covers::Attachment,
            StreamKind::Cover => {
                self.entry.covers == Covers::Attachment
                    || (self.entry.covers == Covers::Stream && COVER_CODECS.contains(&&*stream.codec))
            }
            StreamKind::Data => {
                self.entry.data.iter().any(|name| *name == stream.codec || name.as_bytes() == stream.codec_tag)
            }
            StreamKind::Subtitle if self.entry.text.is_empty() && self.entry.only.is_none() && !self.like_input => {
                false
            }
            _ => self.holds(&stream.codec, StreamCodec::Copied(stream)),
        }
    }

    pub fn holds_raw(&self, format: PixFmt) -> bool {
        self.entry
            .raw_formats
            .map_or_else(|| self.is_universal() && EncoderInfo::has_raw_tag(format), |list| names(list, &format.name()))
    }

    fn holds(&self, codec: &str, track: StreamCodec<'_>) -> bool {
        let is_usual = |kind| self.format.usual_codec(kind, &self.name).is_some_and(|usual| usual == codec);
        let on_list = |format: MuxerInfo| CodecInfo::find(codec).and_then(|info| format.lists(info));
        let listed = match self.entry.only {
            _ if self.is_image() || self.is_null() => false,
            Some(codecs) => names(codecs, codec),
            None if self.name == "image2pipe" => true,
            None => {
                on_list(self.format).unwrap_or_else(|| is_usual(StreamKind::Video) || is_usual(StreamKind::Audio))
                    || self.entry.borrows.and_then(MuxerInfo::named).and_then(on_list) == Some(true)
            }
        };
        // A trial of these muxers needs more than a codec's name, so the list has the last word.
        let untried = self.entry.timing == Timing::FixedRate
            || (self.entry.only.is_some() && !matches!(track, StreamCodec::Copied(_)));
        listed && (untried || self.format.starts_with(track, self.entry.options))
    }

    /// Whether a tag with this key, in lower case, needs QuickTime's `mdta` list.
    pub fn lacks_atom(&self, key: &str) -> bool {
        // iTunes's own notes, which FFmpeg reads and cannot write, are not worth losing its atoms for.
        let key = key.split('-').next().unwrap_or(key);
        !names(self.entry.atoms, key) && !names("creation_time timecode", key) && !key.starts_with("itun")
    }
}

/// Whether a list of words has `name`.
fn names(list: &str, name: &str) -> bool {
    list == ANY || list.split(' ').any(|known| known == name)
}
