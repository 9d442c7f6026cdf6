//! Probes and reads an input with FFmpeg.

mod bitstream;
mod clock;
mod coded;
mod damage;
mod decode;
mod demuxers;
mod describe;
mod edit_lists;
mod ending;
mod hardware;
mod packets;
mod preview;
mod reader;
mod skim;
mod sound;
mod survey;

use anyhow::{Result, anyhow};
use decode::VideoDecoder;
use demuxers::Content;
use packets::{Opened, Packets};
use reader::StreamReader;

use crate::decide::Codec;
use crate::diagnostics::{ErrorCode, WarningCode, Warnings, coded};
use crate::ffmpeg::{AvFrame, Packet, Stream, StreamKind, is_hidden, side_data};
use crate::formats::{self, Decoding, InputFormat, Probed};
use crate::io::Input;
use crate::metadata::Metadata;
use crate::pixels::Traits;
use crate::source::{MediaKind, Source, Video};

/// Whatever no other format reads.
pub struct Ffmpeg;

impl InputFormat for Ffmpeg {
    fn recognizes(&self, _: &[u8], _: &str) -> bool {
        true
    }

    fn probe(&self, input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        match Packets::open(input, false)? {
            Opened::Packets(packets) => probe(*packets, decoding, warnings),
            Opened::Spooled(file) => formats::probe(file, decoding, warnings),
        }
    }
}

/// What a file that we wrote holds.
pub fn read_back(input: Input) -> Result<Source> {
    match Packets::open(input, true)? {
        Opened::Packets(packets) => {
            probe(*packets, Decoding::on(1), &mut Warnings::default()).map(|probed| probed.source)
        }
        Opened::Spooled(file) => read_back(file),
    }
}

/// Decodes the first frame of each video stream.
fn probe(packets: Packets, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
    let file = packets.file.as_ref().and_then(Input::reopen);
    let mut source = Source {
        kind: match packets.rules.content {
            Content::Images if file.is_some() => MediaKind::Still,
            Content::Images | Content::Animation => MediaKind::Animation,
            Content::Streams | Content::Text => MediaKind::Video,
        },
        format: packets.demuxer.format.clone(),
        is_file: file.is_some(),
        streams: packets.streams.clone(),
        inventory: packets.inventory.clone(),
        has_transport_clock: packets.has_transport_clock(),
        ..Source::default()
    };
    let mut reader = StreamReader::new(packets);
    let mut failures = Vec::new();
    for stream in source.streams.iter().filter(|stream| stream.kind == StreamKind::Video) {
        match VideoDecoder::open(stream, if source.is_still() { Decoding::on(1) } else { decoding }) {
            Ok(decoder) => drop(reader.decoders.insert(stream.index, decoder)),
            Err(cause) if ErrorCode::of(&cause) == ErrorCode::OutOfMemory => return Err(cause),
            Err(cause) => failures.push((stream.index, cause)),
        }
    }
    reader.prime()?;
    if source.is_image() {
        source.metadata = match (&source.kind, &file) {
            (MediaKind::Animation, Some(file)) => Metadata::read(&file.read_whole()?),
            // A still is its one packet, and of a pipe of images only the first is known.
            _ => Metadata::read(reader.ahead.front().and_then(|(packet, _)| packet.data()).unwrap_or_default()),
        };
        if let Some(cause) = source.metadata.damage() {
            reader.packets.damage.note_ahead(cause);
        }
    }
    source.metadata.is_unread |= reader.packets.rules.hides_metadata;
    for (index, mut decoder) in std::mem::take(&mut reader.decoders) {
        if decoder.ready.is_empty() {
            failures.push((index, decoder.fault.take().unwrap_or_else(|| anyhow!("it has no frames"))));
        } else {
            let has_user_data = lead_with_user_data(&source.streams[index], &mut decoder.ready[0], &reader)?;
            source.videos.push(Video { has_user_data, ..describe(&source, index, &decoder, &mut reader, warnings)? });
            reader.decoders.insert(index, decoder);
        }
    }
    if source.videos.is_empty() {
        return Err(no_picture(&source, failures.pop().map(|(_, cause)| cause)));
    }
    for (index, cause) in failures {
        warnings.add(WarningCode::VideoNotPadded, format!("video stream {index} is not padded: {cause:#}"));
    }
    let demuxer = &reader.packets.demuxer;
    source.tags = demuxer.tags();
    source.programs = demuxer.programs();
    source.chapters = demuxer.chapters();
    source.start = demuxer.start();
    source.seconds = demuxer.duration().map(|(seconds, _)| seconds);
    edit_lists::apply(&mut source);
    Ok(Probed { source, reader: Box::new(reader), file, structure: None })
}

/// Describes stream `index`, whose `decoder` has a frame ready, and tells `reader` how to present its frames.
fn describe(
    source: &Source,
    index: usize,
    decoder: &VideoDecoder,
    reader: &mut StreamReader,
    warnings: &mut Warnings,
) -> Result<Video> {
    let first = &decoder.ready[0];
    let image = source.is_image().then_some(&source.metadata);
    let (mut video, presentation) = describe::video(source.streams[index].clone(), first, image, warnings)?;
    video.lossless = decoder.lossless;
    let mut packets = reader.ahead.iter().map(|(packet, _)| packet).filter(|packet| packet.stream() == index);
    let has_layer = |packet: &Packet| bitstream::has_further_layer(&video.stream, packet.data().unwrap_or_default());
    // A newer FFmpeg decodes a layer of alpha.
    video.has_further_layer = !Traits::of(video.format.pix_fmt).alpha && packets.clone().any(has_layer);
    let gop_timecode = |packet: &Packet| bitstream::gop_timecode(&video.stream, packet.data()?, video.rate);
    video.gop_timecode = packets.clone().find_map(gop_timecode);
    let has_blocks = Codec::find(&video.stream.codec).blocks.is_some() && !source.is_image();
    if has_blocks && video.format.orientation.apply(video.format.size) == first.size() {
        video.first_packet = packets.clone().find_map(|packet| packet.data().map(Into::into));
    }
    video.has_plain_times =
        !reader.packets.rules.omits_pts && packets.all(|packet| packet.pts().is_some() && !is_hidden(packet));
    if Traits::of(video.format.pix_fmt).alpha {
        video.inspect(&first.share()?.into_picture(video.format.tags)?, source.is_still())?;
    }
    reader.presentations.insert(index, presentation);
    Ok(video)
}

/// Gives the `first` frame that is shown the user data of the first that is stored, and says whether there is any.
///
/// A camera puts its date and exposure on the key frame, where readers look, and may show other frames before that.
fn lead_with_user_data(stream: &Stream, first: &mut AvFrame, reader: &StreamReader) -> Result<bool> {
    let packet = reader.ahead.iter().map(|(packet, _)| packet).find(|packet| packet.stream() == stream.index);
    let found = bitstream::user_data(stream, packet.and_then(Packet::data).unwrap_or_default());
    if found.iter().all(|data| side_data::is_signature(data)) {
        return Ok(false);
    }
    first.remove_side_data(side_data::USER_DATA);
    found.iter().try_for_each(|data| first.add_side_data(side_data::USER_DATA, data)).map(|()| true)
}

/// The error for a source in which nothing decodes, with the `cause` for its last video stream.
fn no_picture(source: &Source, cause: Option<anyhow::Error>) -> anyhow::Error {
    match cause {
        Some(cause) if ErrorCode::of(&cause) == ErrorCode::TooLarge => cause,
        Some(cause) if !source.is_file => anyhow!(
            "its picture cannot be decoded from a pipe: {cause:#}; give it as a file, or pipe a format that streams: \
             Y4M, NUT, MKV, TS or fragmented MP4"
        ),
        Some(cause) => anyhow!("its picture cannot be decoded: {cause:#}; check that the file is whole and plays"),
        None => coded!(NotMedia, "it has no video or image to pad; give a file that has one"),
    }
}
