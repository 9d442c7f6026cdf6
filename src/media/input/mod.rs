//! An input file: what it holds, and a reader for its frames and packets.

mod clock;
mod damage;
mod decode;
mod look;
mod preview;
mod reader;
mod video;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
pub use clock::{MICROSECONDS, delay};
use damage::Damage;
use decode::Decoding;
pub use look::FrameFormat;
pub use reader::{Item, Reader, Resized};
pub use video::Video;

use super::still::Metadata;
use crate::error::Warnings;
use crate::ffmpeg::{Chapter, Demuxer, Stream, StreamKind, Tags, is_hidden};
use crate::scratch::Scratch;

/// What an input holds.
pub struct Input {
    /// The demuxer's name, and the file's extension in lower case.
    pub format: String,
    pub extension: String,
    pub streams: Vec<Stream>,
    /// The video streams that can be decoded. There is at least one.
    pub videos: Vec<Video>,
    pub tags: Tags,
    pub program_tags: Tags,
    pub chapters: Vec<Chapter>,
    /// The metadata of a still or an animation.
    pub image: Option<Metadata>,
    /// All its bytes, if it is a file.
    pub image_file: Vec<u8>,
    pub is_still: bool,
    /// Where the clock starts, in microseconds, and whether that is a broadcast's arbitrary time.
    pub start: i64,
    pub has_transport_clock: bool,
    pub seconds: Option<f64>,
}

impl Input {
    /// Opens `path`, or standard input, and decodes the first frame of each video stream.
    pub fn open(path: Option<&Path>, threads: usize, warnings: &mut Warnings) -> Result<(Input, Reader)> {
        Input::from(Demuxer::open(path, true).map_err(|cause| unreadable(path, cause))?, path, threads, warnings)
    }

    /// Opens a file that we wrote, for its tags and first frames alone.
    pub fn read_back(path: &Path) -> Result<Input> {
        Input::from(Demuxer::open(Some(path), false)?, Some(path), 1, &mut Warnings::default()).map(|(input, _)| input)
    }

    fn from(demuxer: Demuxer, path: Option<&Path>, threads: usize, warnings: &mut Warnings) -> Result<(Input, Reader)> {
        if demuxer.format == "dds_pipe" && demuxer.size().is_none() {
            bail!("a DDS texture in a pipe can only be written as one; add --format dds, or give it as a file");
        }
        let (damage, streams) = (Damage::new(), demuxer.streams());
        let (mut decoders, mut failures) = (BTreeMap::new(), Vec::new());
        for stream in streams.iter().filter(|stream| stream.kind == StreamKind::Video) {
            match Decoding::open(stream, if demuxer.is_still { 1 } else { threads }) {
                Ok(decoding) => drop(decoders.insert(stream.index, decoding)),
                Err(cause) => failures.push((stream.index, cause)),
            }
        }
        let mut reader = Reader::new(demuxer, damage, decoders);
        reader.prime()?;
        let image_file = image_file(&reader, path)?;
        // From a pipe, only an image's first frame is known.
        let start = || reader.ahead.front().and_then(|(packet, _)| packet.data()).unwrap_or_default();
        let image =
            reader.demuxer.is_image.then(|| Metadata::read(if image_file.is_empty() { start() } else { &image_file }));
        if image.as_ref().is_some_and(Metadata::is_cut) {
            reader.damage.foresee("the image ends before its structure does");
        }
        if path.is_some_and(|path| reader.demuxer.format == "mov" && damage::ends_within_fragment(path)) {
            reader.damage.foresee("a fragment is incomplete");
        }

        let mut videos = Vec::new();
        for (index, mut decoding) in std::mem::take(&mut reader.decoders) {
            let Some(first) = decoding.ready.front() else {
                failures.push((index, decoding.fault.take().unwrap_or_else(|| anyhow!("it has no frames"))));
                continue;
            };
            let lossless = decoding.lossless || image.as_ref().is_some_and(Metadata::is_lossless_webp);
            let mut packets = reader.ahead.iter().map(|(packet, _)| packet).filter(|packet| packet.stream() == index);
            let has_plain_times =
                reader.demuxer.format != "mpeg" && packets.all(|packet| packet.pts().is_some() && !is_hidden(packet));
            let video = Video::new(streams[index].clone(), first, image.as_ref(), warnings)?;
            videos.push(Video { lossless, has_plain_times, ..video });
            reader.decoders.insert(index, decoding);
        }
        if videos.is_empty() {
            match failures.pop() {
                _ if image.as_ref().is_some_and(Metadata::is_animated_webp) => {
                    bail!(
                        "this FFmpeg cannot decode animated WebP; convert it to APNG or GIF first, or build gpupad on a newer FFmpeg"
                    )
                }
                Some((_, cause)) if reader.can_stall() => bail!(
                    "its picture cannot be decoded from a pipe: {cause:#}; give it as a file, or pipe a format that streams: \
                     Y4M, NUT, MKV, TS or fragmented MP4"
                ),
                Some((index, _)) if streams[index].codec == super::DDS => {
                    bail!("FFmpeg cannot decode this kind of DDS; turn it into a PNG with gpupad first")
                }
                Some((_, cause)) => {
                    bail!("its picture cannot be decoded: {cause:#}; check that the file is whole and plays")
                }
                None => bail!("it has no video or image to pad; give a file that has one"),
            }
        }
        for (index, cause) in failures {
            warnings.add(format!("video stream {index} is not padded: {cause:#}"));
        }
        let demuxer = &reader.demuxer;
        let input = Input {
            format: demuxer.format.clone(),
            extension: path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase(),
            tags: demuxer.tags(),
            program_tags: demuxer.program_tags(),
            chapters: demuxer.chapters(),
            is_still: demuxer.is_still,
            start: demuxer.start(),
            has_transport_clock: demuxer.has_transport_clock(),
            seconds: demuxer.duration().map(|(seconds, _)| seconds),
            streams,
            videos,
            image,
            image_file,
        };
        Ok((input, reader))
    }
}

fn unreadable(path: Option<&Path>, cause: anyhow::Error) -> anyhow::Error {
    match path.map(std::fs::metadata) {
        Some(Err(cause)) => anyhow!("cannot open the input: {cause}; check its path"),
        Some(Ok(file)) if file.is_file() && file.len() == 0 => anyhow!("the input is empty; give a video or an image"),
        _ => {
            anyhow!("cannot read the input as a video or an image: {cause:#}; check that it is one, whole and readable")
        }
    }
}

/// A still is its one packet, and an animation's file is read again.
fn image_file(reader: &Reader, path: Option<&Path>) -> Result<Vec<u8>> {
    let demuxer = &reader.demuxer;
    match (reader.ahead.front(), demuxer.spool.as_ref().map(Scratch::path).or(path)) {
        (Some((packet, _)), _) if demuxer.is_still => Ok(packet.data().unwrap_or_default().to_vec()),
        (_, Some(path)) if demuxer.is_image && demuxer.size().is_some() => {
            std::fs::read(path).context("cannot read the input")
        }
        _ => Ok(Vec::new()),
    }
}
