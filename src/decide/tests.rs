//! Tables of sources and options, with what must be decided for them. No file is read or written.

use super::*;
use crate::diagnostics::ErrorCode;
use crate::ffmpeg::{Api, EncoderInfo, Stream, StreamKind};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::units::Size;
use crate::pixels::FrameFormat;
use crate::source::{MediaKind, Video};
use crate::texture::{Header, Plain};

/// A source of 640x360 from words such as `mov h264 yuv420p audio:aac`: a format, a picture, and further streams.
fn source(words: &str) -> Source {
    let words: Vec<_> = words.split(' ').collect();
    let size = Size::new(640, 360);
    let tags = ColorTags { matrix: Matrix::BT709, ..ColorTags::NONE };
    let format = FrameFormat::new(PixFmt::from_name(words[2]).unwrap(), size, tags);
    let mut video = Video::new(Stream::new(0, StreamKind::Video, words[1], size).unwrap(), format);
    video.lossless = ["ffv1", "png", "dds"].contains(&words[1]);
    video.see_through = format.pix_fmt.descriptor().alpha;
    let kind = match words[0] {
        "dds" => MediaKind::Texture(Box::new(Header::plain(Plain::Rgba8, size).unwrap())),
        "gif" | "apng" => MediaKind::Animation,
        name if name.ends_with("_pipe") => MediaKind::Still,
        _ => MediaKind::Video,
    };
    let mut source = Source::of_picture(kind, words[0], video);
    for (kind, codec) in words[3..].iter().map(|word| word.split_once(':').unwrap()) {
        let kind = match kind {
            "audio" => StreamKind::Audio,
            "subtitle" => StreamKind::Subtitle,
            "cover" => StreamKind::Cover,
            _ => StreamKind::Data,
        };
        source.streams.push(Stream::new(source.streams.len(), kind, codec, size).unwrap());
    }
    source
}

/// The decision for an output's extension and its options, as in `mp4 w=700 lossless`.
fn decided(from: &str, to: &str) -> Result<Decision> {
    let mut words = to.split(' ');
    let extension = words.next().unwrap();
    let mut options = Options::default();
    let (Options { request, output }, mut hardware) = (&mut options, None);
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("w", value) => request.width = Some(value.parse()?),
            ("h", value) => request.height = Some(value.parse()?),
            ("x", value) => request.x = Some(value.parse()?),
            ("c", value) => request.color = Some(value.parse()?),
            ("format", value) => output.format = Some(value.into()),
            ("codec", value) => output.codec = Some(value.into()),
            ("crf", value) => output.crf = Some(value.parse()?),
            ("frames", value) => output.frames = Some(value.parse()?),
            ("preset", value) => output.preset = Some(value.into()),
            ("bitrate", value) => output.bitrate = Some(value.parse()?),
            ("auto", value) => (output.hwaccel, hardware) = (Hwaccel::Auto, Api::of_encoder(value)),
            ("lossless", _) => output.lossless = true,
            _ => panic!("no option {word}"),
        }
    }
    let is_file = extension != "-";
    let extension = if is_file { extension } else { "" };
    decide(
        &source(from),
        &options,
        Conditions {
            is_numbered: false,
            is_in_place: false,
            extension,
            is_file,
            encoder_threads: 0,
            may_copy: true,
            can_start_again: false,
            names_backend: false,
            hardware,
        },
    )
}

/// Checks rows of a source, an output, and `describe`'s words for the decision, followed by its warnings' codes.
#[track_caller]
fn check(rows: &[(&str, &str, &str)], describe: fn(&Decision) -> String) {
    for (from, to, expected) in rows {
        let found = match decided(from, to) {
            Ok(decision) => [vec![describe(&decision)], decision.warnings.codes()].concat().join(", "),
            Err(cause) => format!("error {}", ErrorCode::of(&cause).name()),
        };
        assert_eq!(found, *expected, "{from} to {to}");
    }
}

#[test]
fn the_codec_and_the_format_are_kept_where_they_can_be() {
    let rows = [
        ("mov h264 yuv420p", "mp4 w=700", "libx264 yuv420p"),
        ("mov hevc yuv420p10le", "mkv w=700", "libx265 yuv420p10le"),
        ("mov h264 yuv420p", "webm w=700", "libvpx-vp9 yuv420p, codec-changed"),
        ("mov h264 yuv420p", "- w=700", "rawvideo yuv420p"),
        ("mov h264 yuv420p", "mp4 w=700 codec=h265", "libx265 yuv420p"),
        ("mov h264 yuv420p", "webm w=700 codec=h264", "error usage"),
        ("mov h264 yuv420p", "mp4 w=700 c=red@0.5", "libx264 yuv420p, border-alpha-lost"),
        ("mov h264 yuv420p", "mp4 w=700 crf=99", "error usage"),
        ("mov prores yuv422p10le", "mov w=700 crf=9", "prores_aw yuv422p10le, option-ignored"),
        ("mov dvvideo yuv411p", "mov w=700", "prores_aw yuv422p10le, codec-changed"),
        ("matroska ffv1 yuv444p16le", "mkv w=700", "ffv1 yuv444p16le"),
        ("matroska vp9 yuva420p", "webm w=700", "libvpx-vp9 yuva420p"),
        ("matroska hevc yuv420p10le", "mpg w=700", "mpeg2video yuv420p, codec-changed, pixel-format-reduced"),
        ("png_pipe png rgb24", "mp4 w=700", "libx264 yuv420p"),
        ("png_pipe png rgb48be", "png w=700", "png rgb48be"),
        ("png_pipe png gray", "png w=700 c=red", "png gray, border-hue-lost"),
        ("png_pipe png rgb24", "png w=700 c=transparent", "png rgba"),
        ("jpeg_pipe mjpeg yuvj420p", "jpg w=700", "mjpeg yuvj420p"),
        ("jpeg_pipe mjpeg yuvj420p", "jpg w=700 lossless", "error usage"),
        ("gif gif bgra", "gif w=700", "gif bgra"),
        ("apng apng rgba", "png w=700", "apng rgba"),
        ("apng apng rgba", "png w=700 frames=1", "png rgba"),
        ("dds dds rgba", "png w=700", "png rgba"),
    ];
    check(&rows, |decision| format!("{} {}", decision.summary.codec, decision.summary.canvas.1));
}

#[test]
fn a_hardware_encoder_stores_what_software_would_or_says_what_it_loses() {
    let rows = [
        ("mov h264 yuv420p", "mp4 w=700 auto=_vaapi", "h264_vaapi yuv420p as nv12"),
        ("mov h264 yuvj420p", "mp4 w=700 auto=_vaapi", "h264_vaapi yuvj420p as nv12"),
        ("mov hevc yuv420p10le", "mp4 w=700 auto=_nvenc", "hevc_nvenc yuv420p10le as p010le"),
        ("mov hevc yuv420p12le", "mp4 w=700 auto=_nvenc", "error device-failed"),
        ("mov h264 yuv422p", "mp4 w=700 auto=_vaapi", "error device-failed"),
        ("mov h264 yuv420p", "mp4 w=700 lossless auto=_vaapi", "error device-failed"),
        ("mov h264 yuv420p", "mp4 w=700 lossless auto=_nvenc", "h264_nvenc yuv420p as yuv420p"),
        ("mov prores yuv422p10le", "mov w=700 auto=_nvenc", "prores_aw yuv422p10le as yuv422p10le"),
        ("mov h264 yuv420p", "mp4 w=700 codec=h264_vaapi", "h264_vaapi yuv420p as nv12"),
        (
            "mov h264 yuv422p10le",
            "mp4 w=700 codec=hevc_vaapi",
            "hevc_vaapi yuv420p10le as p010le, pixel-format-reduced",
        ),
        ("mov h264 yuv420p", "mp4 w=700 codec=h264_vaapi crf=0", "error usage"),
        ("mov h264 yuv420p", "webm w=700 codec=h264_vaapi", "error usage"),
    ];
    check(&rows, |decision| {
        let encoding = &decision.pixel_plan(0).unwrap().encoding;
        format!("{} {} as {}", encoding.encoder_name(), encoding.stored, encoding.fed())
    });
}

#[test]
fn ffmpeg_takes_every_option_that_a_hardware_encoder_is_given() {
    let recipes = Codec::names().flat_map(|name| Codec::find(name).hardware);
    let mut count = 0;
    for (recipe, encoder) in recipes.filter_map(|recipe| Some((recipe, EncoderInfo::find(recipe.name)?))) {
        let mut flags: Vec<_> = codecs::PRESETS.map(|preset| format!("preset={preset} bitrate=1000000")).into();
        if let codecs::Quality::Level { default, largest, .. } = recipe.quality {
            flags.extend([1.0, default, largest].map(|crf| format!("crf={crf}")));
        }
        flags.extend(recipe.lossless.map(|_| "lossless".into()));
        for flag in flags {
            let decision = decided("mov h264 yuv420p", &format!("mkv w=700 codec={} {flag}", recipe.name)).unwrap();
            let Coder::Ffmpeg { options, .. } = &decision.pixel_plan(0).unwrap().encoding.coder else { panic!() };
            options.iter().for_each(|(key, value)| assert!(encoder.takes(key, value), "{} {key}={value}", recipe.name));
            assert!(recipe.speed.is_none() || decision.warnings.codes().is_empty(), "{} {flag}", recipe.name);
        }
        count += 1;
    }
    assert!(count >= 8, "this FFmpeg has only {count} of them");
}

#[test]
fn each_stream_gets_an_action() {
    let rows = [
        ("mov h264 yuv420p audio:aac", "mp4 w=700", "pixels copy"),
        ("mov h264 yuv420p audio:aac", "mkv", "copy copy"),
        ("mov h264 yuv420p audio:aac", "mkv crf=20", "pixels copy"),
        ("mov h264 yuv420p audio:aac", "mp4 frames=5", "pixels copy"),
        ("mov h264 yuv420p audio:aac", "- format=null", "pixels copy"),
        ("mov h264 yuv420p audio:aac", "- w=700", "pixels drop, stream-dropped"),
        ("mov h264 yuv420p audio:aac", "gif", "pixels drop, stream-dropped"),
        ("mov h264 yuv420p audio:aac", "dds frames=1", "texture drop, stream-dropped"),
        ("mov h264 yuv420p audio:aac audio:aac", "flv", "copy copy drop, stream-dropped"),
        ("mov vp9 yuv420p audio:aac", "webm", "copy audio, audio-converted"),
        ("mov h264 yuv420p data:bin_data", "mp4 w=700", "pixels drop, data-stream-dropped"),
        ("mov h264 yuv420p cover:mjpeg", "mkv w=700", "pixels attach"),
        ("matroska h264 yuv420p subtitle:subrip", "mp4 w=700", "pixels text, subtitles-converted"),
        ("matroska h264 yuv420p subtitle:hdmv_pgs_subtitle", "mkv", "copy copy"),
        ("matroska h264 yuv420p subtitle:hdmv_pgs_subtitle", "mkv w=700", "pixels copy, subtitles-misplaced"),
        ("matroska h264 yuv420p subtitle:hdmv_pgs_subtitle", "mp4", "copy drop, stream-dropped"),
    ];
    check(&rows, |decision| {
        let name = |action: &Action| match action {
            Action::Copy => "copy",
            Action::PadPixels(_) => "pixels",
            Action::PadTexture(_) => "texture",
            Action::ConvertAudio(_) => "audio",
            Action::ConvertText(_) => "text",
            Action::Attach => "attach",
            Action::Rebuild => "rebuild",
            Action::Drop => "drop",
        };
        decision.actions.values().map(name).collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn the_output_is_planned_by_its_name_and_the_source() {
    let rows = [
        ("mov h264 yuv420p", " w=700", "movie mp4"),
        ("mov h264 yuv420p", "- w=700", "movie y4m"),
        ("mov h264 yuv420p", "mp4 format=null", "nothing"),
        ("mov h264 yuv420p", "xyz", "error usage"),
        ("png_pipe png rgb24", "png", "verbatim"),
        ("png_pipe png rgb24", " w=700", "image png"),
        ("png_pipe png rgb24", "dds", "texture"),
        ("gif gif bgra", "gif", "verbatim"),
        ("dds dds rgba", "dds", "verbatim"),
        ("dds dds rgba", "- w=700", "texture"),
        ("dds dds rgba", "dds w=700 crf=3", "error usage"),
        ("dds dds rgba", "dds w=700 format=null", "nothing"),
        ("dds dds rgba", "jpg", "image jpg"),
        ("dds dds rgba", "mp4", "error usage"),
    ];
    check(&rows, |decision| match &decision.output {
        OutputPlan::Nothing => "nothing".into(),
        OutputPlan::Verbatim => "verbatim".into(),
        OutputPlan::Image(container) => format!("image {}", container.name),
        OutputPlan::Movie(container) => format!("movie {}", container.name),
        OutputPlan::Texture => "texture".into(),
    });
}

#[test]
fn the_canvas_lies_on_the_grids_of_the_codec_and_within_the_limits() {
    let rows = [
        ("mov h264 yuv420p", "mp4 w=701 x=3", "700x360 at 2, size-rounded, offset-rounded"),
        ("mov h264 yuv444p", "mp4 w=701 x=3", "701x360 at 3"),
        ("matroska vp9 yuv420p", "webm w=701 x=99", "701x360 at 30, offset-centered"),
        ("dds dds rgba", "webp w=701 x=3 crf=9", "701x360 at 3, option-ignored"),
        ("mov h264 yuv420p", "mp4 w=600", "error canvas-too-small"),
        ("png_pipe png gray", "png w=16384 h=16384", "16384x16384 at 0"),
        ("png_pipe png gray", "jpg w=16384 h=16384", "16384x16384 at 0"),
        ("png_pipe png gray", "png w=16385 h=16384", "error canvas-too-large"),
        ("png_pipe png gray", "pgm w=16255 h=16255", "16255x16255 at 0"),
        ("png_pipe png gray", "tiff w=16384 h=16384", "16384x16384 at 0"),
        ("png_pipe png gray", "pgm w=16256 h=16256", "error canvas-too-large"),
        ("png_pipe png rgb24", "webp w=16384", "error canvas-too-large"),
    ];
    check(&rows, |decision| format!("{} at {}", decision.summary.canvas.0, decision.summary.picture.x));
}

#[test]
fn a_miniature_has_a_border_on_the_same_sides() {
    let large = decided("png_pipe png rgb24", "png w=9000 h=9000 x=500").unwrap();
    let small = large.miniature().unwrap();
    let geometry = small.pixel_plan(0).unwrap().geometry;
    assert_eq!((geometry.canvas, geometry.picture.x, geometry.picture.y), (Size::new(1280, 376), 16, 0));
    assert_eq!(small.summary, large.summary);
    assert!(decided("png_pipe png rgb24", "png w=2000 h=2000").unwrap().miniature().is_none());
}
