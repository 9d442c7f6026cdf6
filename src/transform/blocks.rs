//! Pads a stream's packets with their own blocks kept. A frame that cannot be is decoded, and padded as pixels.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::pixels::PixelTransform;
use super::{Transform, Workshop};
use crate::backend::{Backend, BackendKind};
use crate::blocks::{BlockPadder, Refusal, jpeg};
use crate::decide::{BlockPlan, PixelPlan};
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings};
use crate::ffmpeg::{Decoder, Packet, Picture, Stream, packet_of};
use crate::pad::frame::Frame;
use crate::pad::layout::{Extent, Layout};
use crate::pad::units::Size;
use crate::pixels::FrameFormat;
use crate::source::{Payload, VideoFrame};

/// More frames than this at once would only wait for the disk.
const MOST_WAITING: usize = 8;

pub struct BlockTransform<'a> {
    workshop: Workshop<'a>,
    plan: &'a PixelPlan,
    blocks: &'a BlockPlan,
    stream: Stream,
    pixels: Option<PixelTransform<'a>>,
    /// The latest sound packet of the input, which stands in for one that gives no picture.
    sound: Option<Packet>,
    /// Frames are padded side by side, one to a thread.
    waiting: Vec<Packet>,
}

impl Transform for BlockTransform<'_> {
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let Payload::Coded(packet, _) = payload else { return Ok(Vec::new()) };
        if self.blocks.padder.is_none() {
            return Ok(vec![self.pad_still(packet.data().unwrap_or_default(), warnings)?]);
        }
        self.waiting.push(packet);
        let is_full = self.waiting.len() >= rayon::current_num_threads().min(MOST_WAITING);
        if is_full { self.drain(warnings) } else { Ok(Vec::new()) }
    }

    fn drain(&mut self, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        let (Some(padder), packets) = (&self.blocks.padder, std::mem::take(&mut self.waiting)) else {
            return Ok(Vec::new());
        };
        let frames: Vec<_> = packets.iter().map(|packet| packet.data().unwrap_or_default()).collect();
        let results: Vec<_> = frames.par_iter().map(|frame| padder.pad(frame)).collect();
        let mut done = Vec::new();
        for (packet, padded) in packets.into_iter().zip(results) {
            done.extend(self.finish_frame(&**padder, packet, padded, warnings)?);
        }
        Ok(done)
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        (BackendKind::Blocks, None)
    }
}

impl<'a> BlockTransform<'a> {
    pub fn new(workshop: Workshop<'a>, plan: &'a PixelPlan, blocks: &'a BlockPlan, stream: Stream) -> Self {
        BlockTransform { workshop, plan, blocks, stream, pixels: None, sound: None, waiting: Vec::new() }
    }

    fn pad_still(&self, file: &[u8], warnings: &mut Warnings) -> Result<Payload> {
        let PixelPlan { input, geometry, encoding, .. } = self.plan;
        let has_thumbnail = crate::metadata::Metadata::read(file).has_thumbnail();
        let padded = jpeg::pad(file, self.blocks.crop, &self.blocks.placement, input.orientation, has_thumbnail)
            .map_err(|cause| match ErrorCode::find(&cause) {
                None => anyhow::anyhow!(
                    "its picture cannot be decoded: {cause:#}; check that the file is whole and opens elsewhere"
                ),
                Some(_) => cause,
            })
            .or_code(ErrorCode::Undecodable)?;
        padded.damage.iter().for_each(|cause| warnings.note_damage(cause));
        let (size, pixels) = padded.preview.unwrap_or((Size::ONE, vec![[0; 4]]));
        let layout = Layout::of(input.pix_fmt).context("a JPEG's format has a layout")?;
        let extents = vec![Extent { row_bytes: size.width, rows: size.height }; layout.planes.len()];
        let frame = Frame::build(&extents, 1, |plane, y, row| {
            let index = layout.components.iter().position(|c| c.plane == plane).unwrap_or(0);
            row.iter_mut().zip(&pixels[y * size.width..]).for_each(|(sample, pixel)| *sample = pixel[index]);
        })?;
        let preview =
            Picture { frame, format: input.pix_fmt, size: geometry.canvas, tags: encoding.tags, palette: None };
        Ok(Payload::Coded(packet_of(padded.file)?, Some(preview)))
    }

    /// Gives `packet` its time once it is `padded`, or finds another way if it could not be.
    fn finish_frame(
        &mut self,
        padder: &dyn BlockPadder,
        packet: Packet,
        padded: Result<Vec<u8>, Refusal>,
        warnings: &mut Warnings,
    ) -> Result<Vec<Payload>> {
        let (time, duration) = (packet.pts().unwrap_or(0), packet.duration());
        // On a canvas of this size, players would no longer guess it.
        let matrix =
            Some(self.plan.encoding.written_tags.matrix).filter(|it| self.plan.input.guessed_matrix && it.is_known());
        let timed = |mut bytes: Vec<u8>| {
            matrix.iter().for_each(|matrix| padder.state_matrix(&mut bytes, matrix.0 as u8));
            let mut padded = packet_of(bytes)?;
            padded.set_pts(Some(time));
            padded.set_duration(duration);
            anyhow::Ok(vec![Payload::Coded(padded, None)])
        };
        let refusal = match padded {
            Ok(bytes) => {
                self.sound = Some(packet);
                return timed(bytes);
            }
            Err(refusal) => refusal,
        };
        let decoded = self.decode(&packet)?;
        if decoded.is_none() || matches!(refusal, Refusal::Damaged(_)) {
            let seconds = time as f64 * f64::from(self.stream.time_base);
            warnings.note_damage(&format!("the frame at {seconds:.2} s is broken ({refusal})"));
        } else {
            warnings.add(WarningCode::BlocksEncoded, format!("some frames are encoded again: {refusal}"));
        }
        let Some((format, mut frame)) = decoded else {
            let again = self.sound.as_ref().and_then(|sound| padder.pad(sound.data()?).ok());
            return again.map_or(Ok(Vec::new()), timed);
        };
        frame.properties.set_pts_and_duration(time, duration);
        if frame.properties.top_field_first().is_some() && format.top_field_first.is_none() {
            let text = "interlacing begins midway, and frames that are encoded again are not flagged for it";
            warnings.add(WarningCode::InterlacingLost, text);
        }
        let pixels = match &mut self.pixels {
            Some(pixels) => pixels,
            empty => empty.insert(PixelTransform::new(self.workshop, self.plan, Backend::Cpu)?),
        };
        let mut done = pixels.push(Payload::Decoded(format, frame), warnings)?;
        done.extend(pixels.drain(warnings)?);
        Ok(done)
    }

    /// As much of a picture as FFmpeg makes of `packet`.
    fn decode(&self, packet: &Packet) -> Result<Option<(FrameFormat, VideoFrame)>> {
        let mut decoder = Decoder::open(&self.stream, None, 1)?;
        // A JPEG decoder takes a first frame that is short for one field of two.
        if let Some(sound) = &self.sound {
            decoder.send(Some(sound)).and_then(|()| decoder.receive()).ok();
        }
        let frame = match decoder.send(Some(packet)).and_then(|()| decoder.receive()) {
            Err(cause) if ErrorCode::of(&cause) == ErrorCode::OutOfMemory => return Err(cause),
            Ok(Some(frame)) => frame,
            _ => return Ok(None),
        };
        let format = FrameFormat { size: frame.size(), pix_fmt: frame.format()?, ..self.plan.input };
        let properties = frame.properties()?;
        Ok(Some((format, VideoFrame { picture: frame.into_picture(format.tags)?, properties })))
    }
}
