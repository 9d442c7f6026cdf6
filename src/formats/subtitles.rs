//! Reads a whole track or file of text subtitles, before the run.

use std::path::Path;

use anyhow::{Context, Result};

use super::Probed;
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings, coded, usage};
use crate::ffmpeg::{Demuxer, Disposition, Rational, Recognized, Rescale, Stream, StreamKind, SubtitleDecoder};
use crate::io::Input;
use crate::metadata::strip::is_font;
use crate::source::{Event, Script, Source};

const MILLISECONDS: Rational = Rational(1, 1000);
/// How long an event that states no end is shown, unless the next comes first.
const UNSTATED_LENGTH: i64 = 5000;
/// No file of subtitles is larger, even with its fonts.
const MOST_BYTES: u64 = 256 << 20;

/// Reads the text track that has this `number` among the subtitles, or else the one that a player would show. Gives
/// its stream too.
pub fn of_track(probed: &Probed, number: Option<usize>, warnings: &mut Warnings) -> Result<(Script, usize)> {
    let source = &probed.source;
    let stream = choose(source, number)?;
    let file = probed.file.as_ref().and_then(Input::reopen).ok_or_else(|| {
        usage!(
            "--burn-subtitles reads the whole track first, and a pipe can be read only once; give the input or the \
             subtitles as a file"
        )
    })?;
    let script = read(&mut open(file)?, stream, source.start / 1000, warnings).with_context(|| stream.label())?;
    Ok((Script { fonts: fonts(source), ..script }, stream.index))
}

/// Reads a file of subtitles for `source`.
pub fn of_file(path: &Path, source: &Source, warnings: &mut Warnings) -> Result<Script> {
    let file = Input::open(Some(path)).map_err(|cause| match path.exists() {
        true => cause,
        false => coded!(InputUnreadable, "there is no such file; check its path"),
    })?;
    if file.length() >= Some(MOST_BYTES) {
        return Err(not_subtitles());
    }
    let (_, bytes) = super::still::load(file)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let mut demuxer = open(Input::spool(text.as_bytes())?).map_err(|_| not_subtitles())?;
    let streams = demuxer.streams()?;
    let [stream] = &streams[..] else { return Err(not_subtitles()) };
    if !stream.is_text() {
        return Err(not_subtitles());
    } else if is_malformed {
        let way_out = "convert it, as in `iconv -f WINDOWS-1252 -t UTF-8`";
        return Err(coded!(Undecodable, "its text is neither UTF-8 nor UTF-16 with a byte order mark; {way_out}"));
    }
    Ok(Script { fonts: fonts(source), ..read(&mut demuxer, stream, 0, warnings)? })
}

fn not_subtitles() -> anyhow::Error {
    coded!(
        Unsupported,
        "it holds no subtitles as text; give an SRT, ASS or WebVTT file, in UTF-8 or in UTF-16 with a byte order mark"
    )
}

fn open(input: Input) -> Result<Demuxer> {
    Recognized::new(input)?.open(false)
}

fn fonts(source: &Source) -> Vec<Vec<u8>> {
    let attached = source.streams.iter().filter(|stream| stream.kind == StreamKind::Attachment);
    attached.filter(|stream| is_font(&stream.extradata)).map(|stream| stream.extradata.clone()).collect()
}

fn choose(source: &Source, number: Option<usize>) -> Result<&Stream> {
    let tracks: Vec<_> = source.streams.iter().filter(|stream| stream.kind == StreamKind::Subtitle).collect();
    let rank = |stream: &&&Stream| (!stream.is_text(), !stream.disposition.contains(Disposition::DEFAULT));
    let describe = |(number, stream): (usize, &&Stream)| {
        let language = stream.tags.get("language").map(|name| format!(", {}", name.escape_debug()));
        format!("{number} ({}{})", stream.codec, language.unwrap_or_default())
    };
    let all = tracks.iter().enumerate().map(describe).collect::<Vec<_>>().join(", ");
    match number.map_or(tracks.iter().min_by_key(rank), |number| tracks.get(number)) {
        Some(stream) if stream.is_text() => Ok(stream),
        Some(stream) => Err(coded!(
            Unsupported,
            "{} is made of bitmaps, and --burn-subtitles draws only text; the tracks are {all}; give one of text, or an \
             SRT or ASS file",
            stream.label()
        )),
        None if tracks.is_empty() => Err(usage!("it has no subtitles; give --burn-subtitles an SRT or ASS file")),
        None => Err(usage!("it has no subtitle track {}; give one of {all}", number.unwrap_or(0))),
    }
}

/// `start` is what the clock reads at the source's start, in milliseconds.
fn read(demuxer: &mut Demuxer, stream: &Stream, start: i64, warnings: &mut Warnings) -> Result<Script> {
    let mut decoder = SubtitleDecoder::open(stream).or_code(ErrorCode::Undecodable)?;
    let (mut events, mut endless) = (Vec::<Event>::new(), 0..0);
    loop {
        let mut packet = match demuxer.read()? {
            Ok(Some(packet)) => packet,
            Ok(None) => break,
            Err(cause) => {
                let text = format!("{} cannot be read to its end ({cause}), and the rest is left out", stream.label());
                warnings.add(WarningCode::PacketsDropped, text);
                break;
            }
        };
        let Some(pts) = packet.pts().filter(|_| packet.stream() == stream.index) else { continue };
        let [from, length] = [pts, packet.duration()].map(|time| time.rescale(stream.time_base, MILLISECONDS));
        let start = from.saturating_sub(start);
        events[endless.clone()].iter_mut().for_each(|event| event.end = event.end.min(start));
        let Ok(found) = decoder.events(&mut packet) else {
            let text = format!("a part of {} cannot be decoded, and is left out", stream.label());
            warnings.add(WarningCode::PacketsDropped, text);
            continue;
        };
        let (end, first) = (start.saturating_add(if length > 0 { length } else { UNSTATED_LENGTH }), events.len());
        // ASS keeps its comments as events of no length.
        let shown = found.into_iter().filter(|_| length != 0 || stream.codec != "ass");
        events.extend(shown.map(|fields| Event { start, end, fields }));
        endless = if length > 0 { 0..0 } else { first..events.len() };
    }
    Ok(Script { header: decoder.header(), events, fonts: Vec::new() })
}
