//! What becomes of each stream that is not padded: it is copied, converted, or dropped with a warning.

use anyhow::{Result, anyhow};

use super::containers::{Container, Covers};
use super::{Action, Decision, items};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{EncoderInfo, Stream, StreamKind, SubtitleConverter};
use crate::source::Source;

/// Gives an action to each stream that has none yet.
pub fn decide(source: &Source, container: &Container, decision: &mut Decision) {
    if container.is_image() {
        return drop_all(source, &container.name, decision);
    }
    for stream in &source.streams {
        if decision.actions.contains_key(&stream.index) {
            continue;
        }
        let is_rival = |other: &Stream| other.kind == stream.kind && decision.action(other.index).is_kept();
        let action = if container.is_null() {
            Action::Copy
        } else if let Some(action) = items::action(source, stream, container, decision) {
            action
        } else if source.is_rebuilt(stream) {
            Action::Rebuild
        } else if container.rules.single && source.streams.iter().any(is_rival) {
            dropped(stream, container, "holds one stream of each kind", &mut decision.warnings)
        } else {
            choose(stream, container, &mut decision.warnings)
        };
        decision.actions.insert(stream.index, action);
    }
}

/// Drops each stream that has no action yet, for an output `format` that holds a picture alone.
pub fn drop_all(source: &Source, format: &str, decision: &mut Decision) {
    for stream in &source.streams {
        if decision.actions.contains_key(&stream.index) {
            continue;
        }
        if !source.is_rebuilt(stream) {
            warn_dropped(
                stream,
                &format!("{format} holds one picture stream and nothing else"),
                &mut decision.warnings,
            );
        }
        decision.actions.insert(stream.index, Action::Drop);
    }
}

pub fn warn_dropped(stream: &Stream, reason: &str, warnings: &mut Warnings) {
    let code =
        if stream.kind == StreamKind::Data { WarningCode::DataStreamDropped } else { WarningCode::StreamDropped };
    warnings.add(code, format!("{} is dropped: {reason}", stream.label()));
}

fn dropped(stream: &Stream, container: &Container, reason: &str, warnings: &mut Warnings) -> Action {
    let way_out = if stream.kind == StreamKind::Data { "" } else { "; MKV holds most kinds" };
    warn_dropped(stream, &format!("{} {reason}{way_out}", container.name), warnings);
    Action::Drop
}

fn choose(stream: &Stream, container: &Container, warnings: &mut Warnings) -> Action {
    if container.holds_copy(stream) {
        let is_attached = stream.kind == StreamKind::Cover && container.rules.covers == Covers::Attachment;
        return if is_attached { Action::Attach } else { Action::Copy };
    }
    let (code, conversion) = match stream.kind {
        StreamKind::Audio => (WarningCode::AudioConverted, convert_audio(stream, container)),
        StreamKind::Subtitle => (WarningCode::SubtitlesConverted, convert_subtitles(stream, container)),
        StreamKind::Data => return dropped(stream, container, "cannot hold it, as FFmpeg writes it", warnings),
        _ => return dropped(stream, container, "cannot hold it", warnings),
    };
    match conversion {
        Ok(Some((action, result))) => {
            let (label, name) = (stream.label(), &container.name);
            warnings.add(code, format!("{label} is converted to {result}: {name} cannot hold it as it is"));
            action
        }
        Ok(None) => dropped(stream, container, "cannot hold it", warnings),
        Err(cause) => {
            dropped(stream, container, &format!("cannot hold it, and it cannot be converted ({cause:#})"), warnings)
        }
    }
}

/// The action and its result in words, if the container has sound. Trying the codecs is the one way to learn their limits.
fn convert_audio(stream: &Stream, container: &Container) -> Result<Option<(Action, String)>> {
    let Some(info) = container.audio_encoder() else { return Ok(None) };
    let converter = container.convert_audio(stream, info)?;
    let ((had, has), rate) = (converter.channels, converter.time_base.1);
    let resampled = if rate == stream.sample_rate() { String::new() } else { format!(" at {rate} Hz") };
    let mixed = if has < had { format!(", with its {had} channels mixed down to {has}") } else { String::new() };
    Ok(Some((Action::ConvertAudio(info), info.codec() + &resampled + &mixed)))
}

fn convert_subtitles(stream: &Stream, container: &Container) -> Result<Option<(Action, String)>> {
    let Some(info) = container.rules.text.iter().find_map(|name| EncoderInfo::find(name)) else { return Ok(None) };
    if !stream.is_text() {
        return Err(anyhow!("it is made of bitmaps"));
    }
    SubtitleConverter::open(stream, info)?;
    Ok(Some((Action::ConvertText(info), info.codec())))
}
