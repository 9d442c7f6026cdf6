//! The one table of containers: what each holds, and how its muxer is driven.

use anyhow::Result;

use super::codecs::Options;
use super::ffi::{CodecInfo, EncoderInfo, Format, Kind, Stream, Track};
use super::input::{Input, Video};
use super::{Destination, OutputOptions};
use crate::avutil::PixFmt;
use crate::error::usage;
use crate::units::Size;

/// How pictures follow one another in a container.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Stamped,
    /// Frames lie on the ticks of one rate.
    FixedRate,
    /// An image format with delays.
    Animation,
    /// One image.
    Still,
}

/// How a container holds cover art.
#[derive(Clone, Copy, PartialEq)]
pub enum Covers {
    None,
    Stream,
    /// As one of its attachments.
    Attachment,
}

/// What we know about a muxer beyond what FFmpeg says.
#[derive(Clone, Copy)]
pub struct Entry {
    muxer: &'static str,
    /// The demuxer that reads it.
    demuxer: &'static str,
    /// The first is the usual one.
    extensions: &'static [&'static str],
    /// Video codecs to fall back on: the usual one, then those for alpha or no loss.
    pub video: &'static [&'static str],
    /// The encoders for audio and for text that must be converted, best first.
    pub audio: &'static [&'static str],
    pub text: &'static [&'static str],
    /// All the codecs that it holds, where the muxer keeps no list or would take anything.
    only: Option<&'static str>,
    /// The codecs or tags of the data streams that it holds.
    data: &'static [&'static str],
    /// The pixel formats of its raw video, unless they are those that have a FourCC.
    raw_formats: Option<&'static str>,
    pub covers: Covers,
    pub timing: Timing,
    /// Whether it has one stream of each kind at most.
    pub single: bool,
    pub options: Options,
    /// An animation's options for how often it plays, and for the delay of its last frame.
    pub plays_option: Option<&'static str>,
    pub last_delay_option: Option<&'static str>,
}

const fn entry(
    muxer: &'static str,
    demuxer: &'static str,
    extensions: &'static [&'static str],
    video: &'static [&'static str],
) -> Entry {
    Entry {
        muxer,
        demuxer,
        extensions,
        video,
        audio: &[],
        text: &[],
        only: None,
        data: &[],
        raw_formats: None,
        covers: Covers::None,
        timing: Timing::Stamped,
        single: false,
        options: &[],
        plays_option: None,
        last_delay_option: None,
    }
}

/// FFmpeg's image2 muxer would take the file's name for a pattern, so stills are written as a stream of one.
const fn still(demuxer: &'static str, extensions: &'static [&'static str], codec: &'static [&'static str]) -> Entry {
    Entry { timing: Timing::Still, single: true, ..entry("image2pipe", demuxer, extensions, codec) }
}

const fn animation(muxer: &'static str, demuxer: &'static str, name: &'static [&'static str]) -> Entry {
    Entry { timing: Timing::Animation, single: true, ..entry(muxer, demuxer, name, name) }
}

/// Stands for every pixel format.
const ANY: &str = "*";
/// FFmpeg wants this for deep Y4M, FLAC in MP4 and Dolby Vision's record, all of which players read.
const UNOFFICIAL: Options = &[("strict", "experimental")];

const MP4: Entry = Entry {
    options: UNOFFICIAL,
    audio: &["aac"],
    text: &["mov_text"],
    data: &["gpmd"],
    covers: Covers::Stream,
    ..entry("mp4", "mov", &["mp4", "m4v", "f4v"], &["h264"])
};

const TS: Entry = Entry {
    audio: &["aac"],
    only: Some(
        "h264 hevc vvc mpeg1video mpeg2video mpeg4 vc1 aac aac_latm ac3 eac3 mp2 mp3 dts truehd opus s302m dvb_subtitle dvb_teletext",
    ),
    data: &["bin_data", "klv", "timed_id3", "smpte_2038"],
    options: &[("mpegts_copyts", "1"), ("mpegts_m2ts_mode", "0")],
    ..entry("mpegts", "mpegts", &["ts", "m2t"], &["h264"])
};

const PS: Entry = Entry {
    audio: &["mp2"],
    only: Some("mpeg1video mpeg2video h264 mp2 mp3 ac3 dts pcm_dvd dvd_subtitle"),
    options: &[("max_delay", "700000")],
    ..entry("mpeg", "mpeg", &["mpg", "mpeg"], &["mpeg2video"])
};

const WEBP: Entry = Entry { plays_option: Some("loop"), ..animation("webp", "webp_anim", &["webp"]) };
const APNG: Entry = Entry {
    plays_option: Some("plays"),
    last_delay_option: Some("final_delay"),
    ..animation("apng", "apng", &["apng"])
};

const ENTRIES: &[Entry] = &[
    MP4,
    Entry {
        muxer: "mov",
        extensions: &["mov", "qt"],
        options: &[],
        video: &["h264", "prores", "png"],
        covers: Covers::None,
        raw_formats: Some(
            "uyvy422 yuyv422 rgb24 bgr24 argb bgra rgba abgr rgb555le rgb555be rgb565le rgb565be rgb48be gray16be pal8",
        ),
        ..MP4
    },
    Entry { muxer: "3gp", extensions: &["3gp"], covers: Covers::None, data: &[], ..MP4 },
    Entry {
        audio: &["libopus", "aac"],
        text: &["srt"],
        covers: Covers::Attachment,
        options: UNOFFICIAL,
        raw_formats: Some("yuv420p yuv422p yuv444p yuv411p yuv410p uyvy422 yuyv422 nv12 nv21 gray"),
        ..entry("matroska", "matroska", &["mkv"], &["h264", "ffv1", "vp9"])
    },
    Entry {
        audio: &["libopus", "libvorbis"],
        text: &["webvtt"],
        only: Some("vp8 vp9 av1 opus vorbis webvtt"),
        ..entry("webm", "matroska", &["webm"], &["vp9"])
    },
    TS,
    Entry {
        extensions: &["m2ts", "mts"],
        audio: &["ac3"],
        only: Some("h264 hevc mpeg2video vc1 aac ac3 eac3 dts truehd pcm_bluray hdmv_pgs_subtitle"),
        options: &[("mpegts_copyts", "1"), ("mpegts_m2ts_mode", "1")],
        ..TS
    },
    PS,
    Entry { muxer: "vob", extensions: &["vob"], ..PS },
    Entry {
        audio: &["libmp3lame", "ac3"],
        timing: Timing::FixedRate,
        ..entry("avi", "avi", &["avi"], &["mpeg4", "ffv1"])
    },
    Entry { audio: &["aac"], single: true, ..entry("flv", "flv", &["flv"], &["h264"]) },
    Entry { audio: &["flac"], text: &["srt"], ..entry("nut", "nut", &["nut"], &["ffv1", "rawvideo"]) },
    Entry {
        audio: &["libvorbis", "libopus"],
        only: Some("theora vp8 vorbis opus flac speex"),
        timing: Timing::FixedRate,
        ..entry("ogv", "ogg", &["ogv", "ogg"], &["theora", "vp8"])
    },
    Entry { audio: &["wmav2"], ..entry("asf", "asf", &["wmv", "asf"], &["wmv2"]) },
    Entry {
        audio: &["pcm_s24le"],
        only: Some("mpeg2video dnxhd dvvideo h264 prores jpeg2000 pcm_s16le pcm_s24le"),
        timing: Timing::FixedRate,
        ..entry("mxf", "mxf", &["mxf"], &["mpeg2video"])
    },
    Entry { only: Some("vp8 vp9 av1"), single: true, ..entry("ivf", "ivf", &["ivf"], &["vp9"]) },
    Entry {
        only: Some("rawvideo"),
        raw_formats: Some(
            "gray gray9le gray10le gray12le gray16le yuv411p yuv420p yuv422p yuv444p yuvj420p yuvj422p yuvj444p yuva444p \
             yuv420p9le yuv422p9le yuv444p9le yuv420p10le yuv422p10le yuv444p10le yuv420p12le yuv422p12le yuv444p12le \
             yuv420p14le yuv422p14le yuv444p14le yuv420p16le yuv422p16le yuv444p16le",
        ),
        timing: Timing::FixedRate,
        single: true,
        options: UNOFFICIAL,
        ..entry("yuv4mpegpipe", "yuv4mpegpipe", &["y4m"], &["rawvideo"])
    },
    Entry { only: Some("rawvideo"), raw_formats: Some(ANY), ..entry("null", "", &[], &["rawvideo"]) },
    Entry {
        only: Some("rawvideo"),
        raw_formats: Some(ANY),
        timing: Timing::FixedRate,
        single: true,
        ..entry("rawvideo", "", &["yuv", "rgb"], &["rawvideo"])
    },
    // We write GIF's bytes ourselves.
    animation("image2pipe", "gif", &["gif"]),
    APNG,
    WEBP,
    still("png_pipe", &["png"], &["png"]),
    still("jpeg_pipe", &["jpg", "jpeg", "jpe", "jfif"], &["mjpeg"]),
    still("webp_pipe", &["webp"], &["webp"]),
    still("tiff_pipe", &["tiff", "tif"], &["tiff"]),
    still("bmp_pipe", &["bmp"], &["bmp"]),
    still("exr_pipe", &["exr"], &["exr"]),
];

/// Files that hold pictures, though they have no entry.
const OTHER_EXTENSIONS: &str =
    "dds 3g2 avif dpx dv jp2 jxl mjpeg mjpg pam pbm pcx pfm pgm ppm qoi sgi tga h264 h265 hevc m2v";

/// Whether files with this extension, in lower case, hold pictures.
pub fn is_media_extension(extension: &str) -> bool {
    ENTRIES.iter().any(|entry| !entry.demuxer.is_empty() && entry.extensions.contains(&extension))
        || OTHER_EXTENSIONS.split(' ').any(|known| known == extension)
}

/// A container that can be written.
#[derive(Clone)]
pub struct Container {
    pub entry: Entry,
    pub format: Format,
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
        let format = Format::for_extension(&name).or_else(|| Format::named(&name))?;
        format.usual_codec(Kind::Video, &name)?;
        if format.name() == "image2" {
            return Container::of(still("", &[], &[]), &name);
        }
        let timing = if format.has_timestamps() { Timing::Stamped } else { Timing::FixedRate };
        let entry = Entry { timing, single: !format.has_timestamps(), ..entry("", "", &[], &[]) };
        (!format.does_own_io()).then_some(Container { entry, format, name, like_input: false })
    }

    fn of(entry: Entry, name: &str) -> Option<Container> {
        Some(Container { format: Format::named(entry.muxer)?, name: name.to_owned(), entry, like_input: false })
    }

    /// As [`Container::named`], with an error that lists the choices.
    pub fn require(name: &str) -> Result<Container> {
        Container::named(name).ok_or_else(|| {
            let mut names: Vec<_> =
                ENTRIES.iter().map(|entry| *entry.extensions.first().unwrap_or(&entry.muxer)).collect();
            names.sort_unstable();
            names.dedup();
            usage!(
                "'{}' is no output format; use an extension or a --format from {}, dds",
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
        let same_image = self.is_image() && !input.image_file.is_empty() && self.holds_video(&video.stream.codec);
        let has_fit_packets = self.like_input || (video.has_times && video.stream.codec != "rawvideo");
        same_image
            || (input.image.is_none()
                && !self.is_image()
                && !self.is_null()
                && !self.takes_frames()
                && has_fit_packets
                && self.holds_copy(&video.stream))
    }

    /// Whether it stores any codec and raw format just as well as the input did.
    pub fn is_universal(&self) -> bool {
        self.entry.muxer == "nut"
    }

    /// The video codecs to fall back on, the usual one first.
    pub fn video_codecs(&self) -> Vec<String> {
        match self.entry.video {
            [] => self.format.usual_codec(Kind::Video, &self.name).into_iter().collect(),
            codecs => codecs.iter().map(|&codec| codec.to_owned()).collect(),
        }
    }

    /// Whether it holds video in `codec`.
    pub fn holds_video(&self, codec: &str) -> bool {
        self.video_codecs().iter().any(|usual| usual == codec)
            || CodecInfo::find(codec).is_some_and(|info| self.holds(codec, Track::Described(info, Size::new(720, 576))))
    }

    /// Whether it holds the packets of `stream` as they are.
    pub fn holds_copy(&self, stream: &Stream) -> bool {
        match stream.kind {
            Kind::Attachment => self.entry.covers == Covers::Attachment,
            Kind::Cover => {
                self.entry.covers == Covers::Attachment
                    || (self.entry.covers == Covers::Stream && ["mjpeg", "png", "bmp"].contains(&&*stream.codec))
            }
            Kind::Data => {
                self.entry.data.iter().any(|name| *name == stream.codec || name.as_bytes() == stream.codec_tag)
            }
            Kind::Subtitle if self.entry.text.is_empty() && self.entry.only.is_none() => false,
            _ => self.holds(&stream.codec, Track::Copied(stream)),
        }
    }

    pub fn holds_raw(&self, format: PixFmt) -> bool {
        let listed = |names: &str| names == ANY || names.split(' ').any(|known| known == format.name());
        self.entry.raw_formats.map_or_else(|| EncoderInfo::has_raw_tag(format), listed)
    }

    fn holds(&self, codec: &str, track: Track<'_>) -> bool {
        let usual = || {
            [Kind::Video, Kind::Audio]
                .iter()
                .any(|&kind| self.format.usual_codec(kind, &self.name).is_some_and(|usual| usual == codec))
        };
        let listed = match self.entry.only {
            _ if self.is_image() || self.is_null() => false,
            Some(codecs) => codecs.split(' ').any(|known| known == codec),
            None => {
                self.name == "image2pipe"
                    || CodecInfo::find(codec).and_then(|info| self.format.lists(info)).unwrap_or_else(usual)
            }
        };
        // A muxer's trial needs more than a codec's name for these, and the table has spoken.
        listed
            && (self.entry.only.is_some() && !matches!(track, Track::Copied(_))
                || self.entry.timing == Timing::FixedRate
                || self.format.starts_with(track, self.entry.options))
    }
}
