//! What becomes of each stream that is not encoded again: it is copied, converted, or dropped with a warning.

use anyhow::{Result, anyhow};
use ffmpeg_next::format::stream::Disposition;

use crate::error::Warnings;
use crate::ffmpeg::{AudioConverter, CodecInfo, EncoderInfo, Stream, StreamKind, SubtitleConverter};
use crate::media::containers::{Container, Covers};
use crate::media::input::Input;

/// How a stream reaches the output.
pub enum Route {
    Copied,
    /// Cover art, as a file in the container's header.
    Attached,
    Audio(Box<AudioConverter>),
    Text(SubtitleConverter),
}

/// A stream as messages name it.
pub fn label(stream: &Stream) -> String {
    let kind = match stream.kind {
        StreamKind::Video => "video",
        StreamKind::Cover => "cover art",
        StreamKind::Audio => "audio",
        StreamKind::Subtitle => "subtitle",
        StreamKind::Attachment => "attachment",
        StreamKind::Data => "data",
    };
    let tag = String::from_utf8_lossy(&stream.codec_tag).into_owned();
    let name =
        stream.tags.get("filename").or(Some(stream.codec.clone()).filter(|codec| codec != "none")).unwrap_or(tag);
    format!("{kind} stream {} ({})", stream.index, name.escape_debug())
}

/// Whether the stream is QuickTime's way of storing a timecode or chapters, which muxers write afresh.
pub fn is_rebuilt(stream: &Stream, input: &Input) -> bool {
    let chapters = &stream.codec_tag == b"text" && !input.chapters.is_empty();
    stream.kind == StreamKind::Data
        && (chapters || (&stream.codec_tag == b"tmcd" && stream.tags.get("timecode").is_some()))
}

pub fn warn_dropped(stream: &Stream, container: &Container, reason: &str, warnings: &mut Warnings) {
    let way_out = if stream.kind == StreamKind::Data || container.is_image() { "" } else { "; MKV holds most kinds" };
    warnings.add(format!("{} is dropped: {} {reason}{way_out}", label(stream), container.name));
}

/// The route for `stream`, or `None` if it has none.
pub fn choose(stream: &Stream, container: &Container, warnings: &mut Warnings) -> Option<Route> {
    if container.holds_copy(stream) {
        let attached = stream.kind == StreamKind::Cover && container.entry.covers == Covers::Attachment;
        return Some(if attached { Route::Attached } else { Route::Copied });
    }
    match convert(stream, container) {
        Ok(Some((route, codec))) => {
            warnings.add(format!(
                "{} is converted to {codec}: {} cannot hold it as it is",
                label(stream),
                container.name
            ));
            return Some(route);
        }
        Ok(None) if stream.kind == StreamKind::Data => {
            warn_dropped(stream, container, "cannot hold it, as FFmpeg writes it", warnings)
        }
        Ok(None) => warn_dropped(stream, container, "cannot hold it", warnings),
        Err(cause) => warn_dropped(
            stream,
            container,
            &format!("cannot hold it, and it cannot be converted ({cause:#})"),
            warnings,
        ),
    }
    None
}

fn convert(stream: &Stream, container: &Container) -> Result<Option<(Route, String)>> {
    let first = |names: &[&str]| names.iter().find_map(|name| EncoderInfo::find(name));
    let usual = || {
        let codec = container
            .format
            .usual_codec(StreamKind::Audio, &container.name)
            .filter(|_| container.entry.video.is_empty())?;
        EncoderInfo::all(StreamKind::Audio).find(|encoder| encoder.codec() == codec)
    };
    match stream.kind {
        StreamKind::Audio if !container.is_image() => {
            let Some(info) = first(container.entry.audio).or_else(usual) else { return Ok(None) };
            let converter = AudioConverter::open(stream, info, container.format.wants_global_header())?;
            let (had, has) = converter.channels;
            let mixed =
                if has < had { format!(", with its {had} channels mixed down to {has}") } else { String::new() };
            Ok(Some((Route::Audio(Box::new(converter)), info.codec() + &mixed)))
        }
        StreamKind::Subtitle if !is_text(stream) && !container.entry.text.is_empty() => {
            Err(anyhow!("it is made of bitmaps"))
        }
        StreamKind::Subtitle => {
            let convert = |info: EncoderInfo| Ok((Route::Text(SubtitleConverter::open(stream, info)?), info.codec()));
            first(container.entry.text).map(convert).transpose()
        }
        _ => Ok(None),
    }
}

pub fn is_text(stream: &Stream) -> bool {
    CodecInfo::find(&stream.codec).is_some_and(CodecInfo::is_text)
}

/// Whether an event of a text subtitle names a place on the picture.
pub fn is_positioned(event: &[u8]) -> bool {
    [&b"\\pos("[..], b"\\move(", b"\\clip(", b"\\iclip(", b"\\org("]
        .iter()
        .any(|tag| event.windows(tag.len()).any(|part| part == *tag))
}

/// The stream's disposition on this route.
pub fn disposition(stream: &Stream, route: &Route) -> Disposition {
    if matches!(route, Route::Attached) { Disposition::empty() } else { stream.disposition }
}
