//! JPEG, on libjpeg-turbo, with the pictures and the clip that may follow the first picture.

mod format;
mod gain_map;
mod linear;
mod mpf;
mod parts;
mod read;
pub mod scan;
pub mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use parts::Contents;

use super::image::{Commission, ImageEncoder};
use super::{Decoding, HEAD_BYTES, InputFormat, Probed, still, video};
use crate::decide::PixelPlan;
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::io::Input;
use crate::metadata::jpeg::{START_BYTES, coded_length, picture_length};
use crate::metadata::{Metadata, Recipient};
use crate::source::{Source, VideoFrame};

pub struct Jpeg;

impl InputFormat for Jpeg {
    fn recognizes(&self, head: &[u8], extension: &str) -> bool {
        // Motion JPEG is known from a photo only by its name.
        head.starts_with(START_BYTES) && !extension.starts_with("mjp")
    }

    fn probe(&self, mut input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        if input.length().is_none() && is_stream(&mut input)? {
            return video::Ffmpeg.probe(input, decoding, warnings);
        }
        let (input, file) = still::load(input)?;
        // FFmpeg has the kinds that libjpeg lacks: 12 bits, lossless, JPEG-LS, and frames of video with its own marks.
        let Some((contents, videos, metadata)) = Contents::read(file)? else {
            return video::Ffmpeg.probe(input, decoding, warnings);
        };
        let contents = Arc::new(contents);
        let source = Source::of_still("jpeg_pipe", videos, metadata);
        still::probed(source, read::Decoder::new(contents.clone()), input, Some(contents))
    }
}

/// Whether a pipe's first picture is followed by another that is no part of it.
fn is_stream(input: &mut Input) -> Result<bool> {
    let mut count = HEAD_BYTES;
    loop {
        let head = input.peek(count)?;
        let (first, rest) = head.split_at(picture_length(&head).unwrap_or(head.len()));
        let next = &rest[rest.iter().position(|byte| !matches!(byte, 0 | b'\r' | b'\n')).unwrap_or(rest.len())..];
        if next.len() >= START_BYTES.len() || head.len() < count {
            return Ok(next.starts_with(START_BYTES) && mpf::Index::find(first).is_none());
        }
        count += count / 2;
    }
}

struct JpegEncoder {
    /// What the source holds, if it is a JPEG too.
    contents: Option<Arc<Contents>>,
    quality: write::Quality,
    /// Those of the further pictures.
    plans: BTreeMap<usize, PixelPlan>,
    xmp: Option<Vec<u8>>,
    /// The further pictures, each as a whole file.
    parts: BTreeMap<usize, Vec<u8>>,
    /// The pictures whose blocks are kept, as bare files.
    kept: BTreeMap<usize, Vec<u8>>,
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let mut plans = commission.plans();
    plans.remove(&commission.decision.main);
    Ok(Box::new(JpegEncoder {
        contents: commission.structure(),
        quality: write::Quality::of(&commission.tuning()),
        plans,
        xmp: commission.source.metadata.xmp.clone(),
        parts: BTreeMap::new(),
        kept: BTreeMap::new(),
    }))
}

impl JpegEncoder {
    fn encode(&self, stream: usize, canvas: &Picture, metadata: &Metadata) -> Result<Vec<u8>> {
        if let Some(file) = self.kept.get(&stream) {
            return Ok(file.clone());
        }
        let source = self.contents.as_ref().map(|contents| (&contents.pictures[stream], &contents.file));
        let bytes = source.map(|(part, file)| coded_length(&file[part.bytes.clone()]));
        let mut quality = self.quality;
        loop {
            let file = write::encode(canvas, quality.steps(metadata), source.map(|(part, _)| &part.header))?;
            match bytes.and_then(|bytes| quality.coarser(file.len() as f64 / bytes as f64)) {
                Some(coarser) => quality = coarser,
                None => return Ok(file),
            }
        }
    }
}

impl ImageEncoder for JpegEncoder {
    fn keep(&mut self, stream: usize, file: &[u8]) {
        self.kept.insert(stream, file.to_vec());
    }

    fn push(&mut self, stream: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let (Some(contents), Some(plan)) = (&self.contents, self.plans.get(&stream)) else { return Ok(Vec::new()) };
        let (part, to) = (&contents.pictures[stream], &super::image::recipient(plan, &frame.picture));
        let mut rest = part.metadata.updated(to, warnings)?;
        rest.restore_attachments(part.metadata.xmp.as_deref(), to);
        let file = rest.embed(to, self.encode(stream, to.canvas, &part.metadata)?)?;
        rest.warn_of_rest(to.name, warnings);
        self.parts.insert(stream, part.with_own_segments(&file));
        Ok(Vec::new())
    }

    fn finish(self: Box<Self>, to: &Recipient<'_>, rest: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let bare = self.encode(0, to.canvas, rest)?;
        let Some(contents) = &self.contents else { return rest.embed(to, bare) };
        rest.restore_attachments(self.xmp.as_deref(), to);
        contents.restate(&self.parts, to.strip, rest, warnings);
        contents.assemble(&rest.embed(to, bare)?, &self.parts, to.strip)
    }
}
