//! Decodes a JPEG's pictures, in the planes that they are stored in wherever a pixel format has those.

use std::sync::Arc;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded};

use super::format::{chroma, format_of};
use super::linear::Cells;
use super::parts::Contents;
use super::scan::{has_broken_scan, has_senseless_code};
use crate::diagnostics::Warnings;
use crate::ffmpeg::{self, Packet, Picture, Stream, StreamKind};
use crate::formats::still::PictureDecoder;
use crate::imaging::jpeg::Decompressor;
use crate::pad::frame::{Canvas, Frame, Pool};
use crate::pad::layout::Layout;
use crate::pad::units::Size;
use crate::source::Shrink;

const WIPED: &str = "a stretch of a JPEG scan is wiped";
const SENSELESS: &str = "a JPEG scan holds codes that make no sense";

pub struct Decoder {
    contents: Arc<Contents>,
    /// The searches for damage in the pictures that were given as they are coded, which run while those are padded.
    searches: Vec<Receiver<Option<&'static str>>>,
}

impl Decoder {
    pub fn new(contents: Arc<Contents>) -> Decoder {
        Decoder { contents, searches: Vec::new() }
    }
}

impl PictureDecoder for Decoder {
    fn coded(&mut self, stream: usize) -> Option<Packet> {
        let (contents, bytes) = (self.contents.clone(), self.contents.pictures[stream].bytes.clone());
        let (packet, (sender, receiver)) = (Packet::copy(&contents.file[bytes.clone()]), bounded(1));
        rayon::spawn(move || {
            let file = &contents.file[bytes];
            let damage =
                has_broken_scan(file).then_some(WIPED).or_else(|| has_senseless_code(file).then_some(SENSELESS));
            // A job that has failed no longer listens.
            sender.send(damage).ok();
        });
        self.searches.push(receiver);
        Some(packet)
    }

    fn finish(&mut self, warnings: &mut Warnings) {
        self.searches.drain(..).filter_map(|search| search.recv().ok()?).for_each(|cause| warnings.note_damage(cause));
    }

    fn decode(&mut self, stream: usize, shrink: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        let Shrink { factor, in_linear_light } = shrink;
        let file = &self.contents.file[self.contents.pictures[stream].bytes.clone()];
        let decompressor = Decompressor::new(file)?;
        let header = decompressor.header.clone();
        let ((format, tags), size) = (format_of(&header), header.size.in_blocks(Size::new(factor, factor)));
        let layout = Layout::of(format).context("a JPEG's format has a layout")?;
        let mut canvas = Pool::new(&layout.extents(size), 1).take()?;
        let mut is_senseless = false;
        let complaints = rayon::in_place_scope(|scope| {
            scope.spawn(|_| is_senseless = has_senseless_code(file));
            if factor == 1 && chroma(&header) == Some(layout.grid()) {
                decompressor.read_planes(&mut canvas)
            } else {
                let mut sums = vec![vec![0; size.width]; layout.components.len()];
                let mask = if header.color.components() == 4 { 0xff } else { 0 };
                let mut put = |y, row: &[u8]| scatter(row, mask, (y, size), &layout, &mut sums, &mut canvas);
                if in_linear_light {
                    let mut cells = Cells::new(factor, header.size, layout.model, tags.resolve(&layout, size));
                    decompressor
                        .read_rows(1, true, |y, row| cells.add(y, row).iter().for_each(|row| put(y / factor, row)))
                } else {
                    decompressor.read_rows(factor, false, put)
                }
            }
        })?;
        if let Some(cause) = complaints.damage {
            warnings.note_damage(&cause);
        } else if has_broken_scan(file) {
            warnings.note_damage(WIPED);
        } else if is_senseless || (header.is_progressive && complaints.has_surplus && has_bad_codes(file, header.size)?)
        {
            warnings.note_damage(SENSELESS);
        }
        Ok(Picture { frame: Frame::new(canvas), format, size, tags, palette: None })
    }
}

/// Puts row `y` of interleaved samples into planes, with the bits of `mask` flipped. Subsampled planes get averages.
fn scatter(
    row: &[u8],
    mask: u8,
    (y, size): (usize, Size),
    layout: &Layout,
    sums: &mut [Vec<u16>],
    canvas: &mut Canvas,
) {
    for (index, (c, sums)) in layout.components.iter().zip(sums).enumerate() {
        let samples = row.chunks_exact(layout.components.len()).map(|pixel| pixel[index] ^ mask);
        let plane = canvas.plane_mut(c.plane);
        let to = &mut plane.data[y / c.block.height * plane.pitch..][..plane.extent.row_bytes];
        if c.block == Size::ONE {
            to.iter_mut().zip(samples).for_each(|(to, sample)| *to = sample);
            continue;
        }
        sums.iter_mut().zip(samples).for_each(|(sum, sample)| *sum += u16::from(sample));
        let rows = y % c.block.height + 1;
        if rows == c.block.height || y + 1 == size.height {
            for (to, block) in to.iter_mut().zip(sums.chunks(c.block.width)) {
                // Blocks hold 1, 2 or 4 samples, but for one at the edge of 4:1:1.
                let (sum, count) = (block.iter().sum::<u16>(), (block.len() * rows) as u16);
                *to = if count == 4 { (sum + 2) / 4 } else { (sum + count / 2) / count } as u8;
            }
            sums.fill(0);
        }
    }
}

/// libjpeg passes over codes that FFmpeg's decoder stops at, which tell damage from a camera's slack.
fn has_bad_codes(file: &[u8], size: Size) -> Result<bool> {
    let mut decoder = ffmpeg::Decoder::open(&Stream::new(0, StreamKind::Video, "mjpeg", size)?, None, 1)?;
    decoder.heed(true);
    // A kind that it refuses outright says nothing either way.
    let has_picture = decoder.send(Some(&Packet::copy(file))).is_ok() && matches!(decoder.receive(), Ok(Some(_)));
    Ok(has_picture && !decoder.faults().lines.is_empty())
}
