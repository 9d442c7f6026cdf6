//! The one table of containers: what each holds, and how its muxer is driven.

use crate::decide::codecs::KeyValues;
use crate::decide::images::{self, ImageRules};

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
pub struct ContainerRules {
    pub(super) muxer: &'static str,
    /// The demuxer that reads it.
    pub(super) demuxer: &'static str,
    /// The first is the usual one.
    pub(super) extensions: &'static [&'static str],
    /// Video codecs to fall back on: the usual one, then those for alpha or no loss.
    pub video: &'static [&'static str],
    /// The encoders for audio and for text that must be converted, best first.
    pub audio: &'static [&'static str],
    pub text: &'static [&'static str],
    /// All the codecs that it holds, where the muxer keeps no list or would take anything.
    pub(super) only: Option<&'static str>,
    /// The codecs or tags of the data streams that it holds.
    pub(super) data: &'static [&'static str],
    /// The pixel formats of its raw video, if it is not NUT, which takes all that have a FourCC.
    pub(super) raw_formats: Option<&'static str>,
    /// The video codecs whose packets it takes from another kind of container. The rest need another framing.
    pub(super) copies: &'static str,
    /// A muxer whose codecs it holds besides those that it lists.
    pub(super) borrows: Option<&'static str>,
    /// Video codecs that it does not list, and holds under the FourCC that their encoder gives.
    pub(super) by_fourcc: &'static str,
    /// The tags that it has atoms for, if it is QuickTime. Any other needs the `mdta` list, which replaces them all.
    pub atoms: &'static str,
    pub covers: Covers,
    pub timing: Timing,
    /// Whether it has one stream of each kind at most.
    pub single: bool,
    /// Whether it is the transport stream of Blu-ray and AVCHD, which has one programme and set PIDs.
    pub is_blu_ray: bool,
    /// Whether it takes a timecode and a reel's name from the file's tags alone, and makes a timecode up.
    pub has_one_reel: bool,
    /// The one codec that its sound is to have.
    pub(super) only_audio: Option<&'static str>,
    /// The one rate that it holds sound at.
    pub sample_rate: Option<i32>,
    /// The codecs in which it holds more than two channels.
    pub(super) surround: &'static str,
    pub options: KeyValues,
    /// The encoder that wraps frames, for a muxer that takes those in place of packets.
    pub frame_wrapper: Option<&'static str>,
    /// An animation's options for how often it plays, and for the delay of its last frame.
    pub plays_option: Option<&'static str>,
    pub last_delay_option: Option<&'static str>,
    /// The rules of its own writer, if it is an image format that has one.
    pub image: Option<&'static ImageRules>,
}

pub(super) const fn rules(
    muxer: &'static str,
    demuxer: &'static str,
    extensions: &'static [&'static str],
    video: &'static [&'static str],
) -> ContainerRules {
    ContainerRules {
        muxer,
        demuxer,
        extensions,
        video,
        audio: &[],
        text: &[],
        only: None,
        data: &[],
        raw_formats: None,
        copies: "",
        borrows: None,
        by_fourcc: "",
        atoms: "",
        covers: Covers::None,
        timing: Timing::Stamped,
        single: false,
        is_blu_ray: false,
        has_one_reel: false,
        only_audio: None,
        sample_rate: None,
        surround: ANY,
        options: &[],
        frame_wrapper: None,
        plays_option: None,
        last_delay_option: None,
        image: None,
    }
}

/// FFmpeg's image2 muxer would take the file's name for a pattern, so stills are written as a stream of one.
pub(super) const fn still(
    demuxer: &'static str,
    extensions: &'static [&'static str],
    codec: &'static [&'static str],
) -> ContainerRules {
    ContainerRules { timing: Timing::Still, single: true, ..rules("image2pipe", demuxer, extensions, codec) }
}

const fn animation(muxer: &'static str, demuxer: &'static str, name: &'static [&'static str]) -> ContainerRules {
    ContainerRules { timing: Timing::Animation, single: true, ..rules(muxer, demuxer, name, name) }
}

impl ContainerRules {
    const fn written_by(self, image: &'static ImageRules) -> ContainerRules {
        ContainerRules { image: Some(image), ..self }
    }
}

/// The codecs that cover art comes in, each with its extension and its MIME type.
const COVERS: [(&str, &str, &str); 3] =
    [("mjpeg", "jpg", "image/jpeg"), ("png", "png", "image/png"), ("bmp", "bmp", "image/bmp")];

pub(super) fn is_cover_codec(codec: &str) -> bool {
    COVERS.iter().any(|(name, ..)| *name == codec)
}

/// The extension and the MIME type of cover art in `codec`.
pub fn cover_type(codec: &str) -> (&str, String) {
    match COVERS.iter().find(|(name, ..)| *name == codec) {
        Some((_, extension, mime)) => (extension, (*mime).to_owned()),
        None => (codec, format!("image/{codec}")),
    }
}

/// The codec of sound that every browser plays.
pub(super) const WEB_AUDIO: &str = "aac";

/// Stands for every name in a list.
pub(super) const ANY: &str = "*";
/// FFmpeg wants this for deep Y4M, FLAC in MP4 and Dolby Vision's record, all of which players read.
const UNOFFICIAL: KeyValues = &[("strict", "experimental")];

pub(super) const MP4: ContainerRules = ContainerRules {
    copies: ANY,
    atoms: "title artist album_artist composer album date comment genre copyright grouping lyrics description synopsis \
            show episode_id network keywords episode_sort season_number media_type hd_video gapless_playback \
            compilation track disc tmpo location",
    options: UNOFFICIAL,
    audio: &["aac"],
    text: &["mov_text"],
    data: &["gpmd"],
    covers: Covers::Stream,
    ..rules("mp4", "mov", &["mp4", "m4v", "f4v"], &["h264"])
};

const TS: ContainerRules = ContainerRules {
    copies: "h264 hevc",
    audio: &["aac"],
    only: Some(
        "h264 hevc vvc mpeg1video mpeg2video mpeg4 vc1 aac aac_latm ac3 eac3 mp2 mp3 dts truehd opus s302m dvb_subtitle dvb_teletext",
    ),
    data: &["bin_data", "klv", "timed_id3", "smpte_2038"],
    options: &[("mpegts_copyts", "1"), ("mpegts_m2ts_mode", "0")],
    ..rules("mpegts", "mpegts", &["ts", "m2t"], &["h264"])
};

const PS: ContainerRules = ContainerRules {
    audio: &["mp2"],
    only: Some("mpeg1video mpeg2video h264 mp2 mp3 ac3 dts pcm_dvd dvd_subtitle"),
    options: &[("max_delay", "700000")],
    ..rules("mpeg", "mpeg", &["mpg", "mpeg"], &["mpeg2video"])
};

pub(super) const WEBP: ContainerRules =
    ContainerRules { plays_option: Some("loop"), ..animation("webp", "webp_anim", &["webp"]) }
        .written_by(&images::webp::RULES);
pub(super) const STILL_WEBP: ContainerRules = still("webp_pipe", &["webp"], &["webp"]).written_by(&images::webp::RULES);
/// An AVIF of several frames is a movie, which FFmpeg writes.
pub(super) const STILL_AVIF: ContainerRules = still("avif", &["avif"], &["av1"]).written_by(&images::heif::RULES);
pub(super) const JXL: ContainerRules = still("jpegxl_pipe", &["jxl"], &["jpegxl"]).written_by(&images::jxl::RULES);
pub(super) const ANIMATED_JXL: ContainerRules =
    ContainerRules { demuxer: "jpegxl_anim", timing: Timing::Animation, ..JXL };
pub(super) const PNG: ContainerRules = still("png_pipe", &["png"], &["png"]).written_by(&images::png::RULES);
pub(super) const APNG: ContainerRules = ContainerRules {
    plays_option: Some("plays"),
    last_delay_option: Some("final_delay"),
    ..animation("apng", "apng", &["apng"])
}
.written_by(&images::png::RULES);

pub(super) const CONTAINERS: &[ContainerRules] = &[
    MP4,
    ContainerRules {
        muxer: "mov",
        extensions: &["mov", "qt"],
        atoms: "title artist author album date comment genre copyright make model keywords location",
        options: &[],
        video: &["h264", "prores", "png"],
        covers: Covers::None,
        raw_formats: Some(
            "uyvy422 yuyv422 rgb24 bgr24 argb bgra rgba abgr rgb555le rgb555be rgb565le rgb565be rgb48be gray16be pal8",
        ),
        ..MP4
    },
    ContainerRules { muxer: "3gp", extensions: &["3gp"], covers: Covers::None, data: &[], ..MP4 },
    ContainerRules {
        audio: &["libopus", "aac"],
        text: &["srt"],
        copies: ANY,
        borrows: Some("avi"),
        by_fourcc: "hap dnxhd",
        covers: Covers::Attachment,
        options: UNOFFICIAL,
        raw_formats: Some("yuv420p yuv422p yuv444p yuv411p yuv410p uyvy422 yuyv422 nv12 nv21 gray"),
        ..rules("matroska", "matroska", &["mkv"], &["h264", "ffv1", "vp9"])
    },
    ContainerRules {
        audio: &["libopus", "libvorbis"],
        text: &["webvtt"],
        copies: ANY,
        only: Some("vp8 vp9 av1 opus vorbis webvtt"),
        ..rules("webm", "matroska", &["webm"], &["vp9"])
    },
    TS,
    ContainerRules {
        extensions: &["m2ts", "mts"],
        is_blu_ray: true,
        audio: &["ac3"],
        only: Some("h264 hevc mpeg2video vc1 aac ac3 eac3 dts truehd pcm_bluray hdmv_pgs_subtitle"),
        options: &[("mpegts_copyts", "1"), ("mpegts_m2ts_mode", "1")],
        ..TS
    },
    PS,
    ContainerRules { muxer: "vob", extensions: &["vob"], ..PS },
    ContainerRules {
        audio: &["libmp3lame", "ac3"],
        raw_formats: Some("yuv420p yuv422p yuv411p yuv410p yuyv422 uyvy422 nv12 nv21 gray bgr24 bgra rgb555le pal8"),
        by_fourcc: "hap dnxhd",
        timing: Timing::FixedRate,
        ..rules("avi", "avi", &["avi"], &["mpeg4", "ffv1"])
    },
    ContainerRules {
        audio: &["aac"],
        surround: "aac opus flac ac3 eac3",
        copies: ANY,
        single: true,
        ..rules("flv", "flv", &["flv"], &["h264"])
    },
    ContainerRules { audio: &["flac"], copies: ANY, ..rules("nut", "nut", &["nut"], &["ffv1", "rawvideo"]) },
    ContainerRules {
        audio: &["libvorbis", "libopus"],
        only: Some("theora vp8 vorbis opus flac speex"),
        timing: Timing::FixedRate,
        ..rules("ogv", "ogg", &["ogv", "ogg"], &["theora", "vp8"])
    },
    ContainerRules { audio: &["wmav2"], ..rules("asf", "asf", &["wmv", "asf"], &["wmv2"]) },
    ContainerRules {
        audio: &["pcm_s24le"],
        has_one_reel: true,
        sample_rate: Some(48_000),
        only: Some("mpeg2video dnxhd dvvideo h264 prores jpeg2000 pcm_s16le pcm_s24le"),
        timing: Timing::FixedRate,
        ..rules("mxf", "mxf", &["mxf"], &["mpeg2video"])
    },
    ContainerRules { only: Some("vp8 vp9 av1"), single: true, ..rules("ivf", "ivf", &["ivf"], &["vp9"]) },
    ContainerRules {
        only: Some("rawvideo"),
        raw_formats: Some(
            "gray gray9le gray10le gray12le gray16le yuv411p yuv420p yuv422p yuv444p yuvj420p yuvj422p yuvj444p yuva444p \
             yuv420p9le yuv422p9le yuv444p9le yuv420p10le yuv422p10le yuv444p10le yuv420p12le yuv422p12le yuv444p12le \
             yuv420p14le yuv422p14le yuv444p14le yuv420p16le yuv422p16le yuv444p16le",
        ),
        timing: Timing::FixedRate,
        single: true,
        options: UNOFFICIAL,
        frame_wrapper: Some("wrapped_avframe"),
        ..rules("yuv4mpegpipe", "yuv4mpegpipe", &["y4m"], &["rawvideo"])
    },
    ContainerRules { only: Some("rawvideo"), raw_formats: Some(ANY), ..rules("null", "", &[], &["rawvideo"]) },
    ContainerRules {
        only: Some("rawvideo"),
        raw_formats: Some(ANY),
        timing: Timing::FixedRate,
        single: true,
        ..rules("rawvideo", "", &["yuv", "rgb"], &["rawvideo"])
    },
    animation("image2pipe", "gif", &["gif"]).written_by(&images::gif::RULES),
    APNG,
    WEBP,
    PNG,
    still("jpeg_pipe", &["jpg", "jpeg", "jpe", "jfif", "mpo"], &["mjpeg"]).written_by(&images::jpeg::RULES),
    STILL_WEBP,
    still("tiff_pipe", &["tiff", "tif"], &["tiff"]).written_by(&images::tiff::RULES),
    still("bmp_pipe", &["bmp"], &["bmp"]).written_by(&images::bmp::RULES),
    still("exr_pipe", &["exr"], &["exr"]).written_by(&images::exr::RULES),
    still("heic", &["heic", "heif", "hif"], &["hevc"]).written_by(&images::heif::RULES),
    JXL,
    ANIMATED_JXL,
    still("tga", &["tga"], &["targa"]).written_by(&images::tga::RULES),
    still("dpx_pipe", &["dpx"], &["dpx"]).written_by(&images::dpx::RULES),
];

/// The name of the format that `texture` reads and writes.
pub const DDS: &str = "dds";

/// The stills and the videos that have no row.
const OTHER_STILLS: &str = "avif j2k jp2 pam pbm pcx pfm pgm pnm ppm qoi sgi";
const OTHER_VIDEOS: &str = "3g2 avifs dv h264 h265 hevc m2v mjpeg mjpg";

/// Whether files with this extension, in lower case, usually hold one picture.
pub fn is_still_extension(extension: &str) -> bool {
    CONTAINERS.iter().any(|rules| rules.timing == Timing::Still && rules.extensions.contains(&extension))
        || OTHER_STILLS.split(' ').chain([DDS]).any(|known| known == extension)
}

/// Whether files with this extension, in lower case, hold pictures.
pub fn is_media_extension(extension: &str) -> bool {
    is_still_extension(extension)
        || CONTAINERS.iter().any(|rules| !rules.demuxer.is_empty() && rules.extensions.contains(&extension))
        || OTHER_VIDEOS.split(' ').any(|known| known == extension)
}
