//! Stills as the frames of one video.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Decoding, Probed, Reader, probe};
use crate::decide::Decision;
use crate::diagnostics::{WarningCode, Warnings, coded, usage};
use crate::ffmpeg::{side_data, time_base_of};
use crate::io::Input;
use crate::metadata::{ImageKind, png};
use crate::pad::color::UNSPECIFIED;
use crate::pad::units::Ratio;
use crate::pixels::grade::{BT709, SRGB};
use crate::pixels::{FrameFormat, Traits};
use crate::source::{Item, MediaKind, PaletteUse, Payload, Source, Video, VideoFrame};

/// The most frames that are decoded side by side.
const MOST_AT_ONCE: usize = 8;

/// What FFmpeg puts in a PNG for BT.709's curve.
const VIDEO_GAMMA: f64 = 1.961;

/// The files in the order in which they are shown, and how many are in a second.
#[derive(Debug, Clone)]
pub struct Sequence {
    pub frames: Arc<[PathBuf]>,
    pub rate: Ratio,
}

struct Still {
    source: Source,
    format: FrameFormat,
    frame: VideoFrame,
    warnings: Warnings,
}

/// The curve of a frame that has BT.709's primaries and no tags. An image that says nothing is sRGB, and a video is not.
fn implied_curve(source: &Source) -> Option<u32> {
    let (FrameFormat { pix_fmt, tags, .. }, metadata) = (source.main_video().format, &source.metadata);
    let mut chunks = metadata.native.iter().filter(|item| item.name.is_some() && png::COLOR.contains(&&item.id[..]));
    let is_untagged = [tags.primaries, tags.transfer] == [UNSPECIFIED; 2]
        && source.profile(source.main_video()).is_none()
        && !Traits::of(pix_fmt).float
        && chunks.all(|chunk| chunk.id == b"gAMA")
        && metadata.format != Some(ImageKind::Dpx);
    match metadata.gamma() {
        _ if !is_untagged => None,
        None => Some(SRGB),
        Some(gamma) => ((gamma - VIDEO_GAMMA).abs() < 0.01).then_some(BT709),
    }
}

fn read(path: &Path) -> Result<Still> {
    let name = format!("the frame {}", path.display().to_string().escape_debug());
    let mut heard = Warnings::default();
    let mut decode = || {
        let Probed { source, mut reader, .. } = probe(Input::open(Some(path))?, Decoding::on(1), &mut heard)?;
        let mut items =
            std::iter::from_fn(|| reader.next_item().transpose()).take(if source.is_still() { 1 } else { 2 });
        let (first, second) = (items.next().transpose()?, items.next());
        if !source.is_image() || source.texture().is_some() || second.is_some() {
            return Err(usage!("it is no still, so --sequence cannot take it; leave it out"));
        }
        let Some(Item { payload: Payload::Decoded(format, frame), .. }) = first else {
            return Err(coded!(Undecodable, "it has no picture; replace it or leave it out"));
        };
        heard.merge(reader.finish());
        Ok((source, format, frame))
    };
    let (mut source, mut format, mut frame) = decode().with_context(|| name.clone())?;
    if let Some(curve) = implied_curve(&source) {
        for tags in [&mut source.videos[0].format.tags, &mut format.tags, &mut frame.picture.tags] {
            (tags.primaries, tags.transfer) = (BT709, curve);
        }
    }
    if format.tags.transfer != UNSPECIFIED {
        source.metadata.forget_color_chunks();
    }
    let mut warnings = Warnings::default();
    heard.iter().for_each(|warning| warnings.add(warning.code, format!("{name}: {}", warning.text)));
    if source.videos.len() > 1 {
        let text = format!("{name} has further pictures, such as layers or a gain map, and only its first is used");
        warnings.add(WarningCode::PicturesDropped, text);
    }
    Ok(Still { source, format, frame, warnings })
}

impl Sequence {
    /// The first frame speaks for all.
    pub fn probe(&self) -> Result<Probed> {
        let first = read(&self.frames[0])?;
        let (own, rate) = (first.source.main_video(), self.rate);
        let palette = own.palette.clone().map(|used| PaletteUse { added: None, unused: None, ..used });
        let mut video = Video { rate, palette, first_packet: None, most_shrink: 1, blank: None, ..own.clone() };
        (video.stream.index, video.stream.time_base) = (0, time_base_of(rate));
        (video.stream.rate, video.stream.average_rate, video.stream.start) = (Some(rate), Some(rate), Some(0));
        let profile = first.source.profile(own).map(<[u8]>::to_vec);
        video.frame_side_data.extend(profile.clone().map(|profile| (side_data::ICC, profile)));
        let mut source = Source {
            is_sequence: true,
            metadata: first.source.metadata.clone(),
            seconds: Some(self.frames.len() as f64 / rate.value()),
            ..Source::of_picture(MediaKind::Animation, &first.source.format, video)
        };
        source.detach();
        let reader = SequenceReader {
            sequence: self.clone(),
            unread: 1..self.frames.len(),
            known: first.source.metadata.names().into_iter().map(str::to_owned).collect(),
            profile,
            ready: VecDeque::from([Ok(first)]),
            given: 0,
            warnings: Warnings::default(),
        };
        Ok(Probed { source, reader: Box::new(reader), file: None, structure: None })
    }
}

struct SequenceReader {
    sequence: Sequence,
    unread: std::ops::Range<usize>,
    ready: VecDeque<Result<Still>>,
    given: usize,
    /// The first frame's profile, and the names of its metadata.
    profile: Option<Vec<u8>>,
    known: Vec<String>,
    warnings: Warnings,
}

impl SequenceReader {
    /// Each kind of fault is told of once, as a render has it in every frame or in none.
    fn note(&mut self, still: &Still) {
        let (mut heard, source) = (still.warnings.clone(), &still.source);
        let name = self.sequence.frames[self.given].display().to_string().escape_debug().to_string();
        // The date in a profile's header says nothing of colours.
        let tables = |profile: Option<&[u8]>| profile.and_then(|bytes| bytes.get(128..)).map(<[u8]>::to_vec);
        if tables(source.profile(source.main_video())) != tables(self.profile.as_deref()) {
            let text = format!("{name} has another ICC profile than the first frame, and is shown by the first's");
            heard.add(WarningCode::ColorChanges, text);
        }
        let mut names = source.metadata.without_icc().names().into_iter().map(str::to_owned).collect::<Vec<_>>();
        names.retain(|name| !self.known.contains(name));
        if !names.is_empty() {
            heard.add(WarningCode::MetadataLost, format!("the metadata of {name} is lost ({})", names.join(", ")));
        }
        for warning in heard.iter() {
            if !self.warnings.has(warning.code) {
                self.warnings.add(warning.code, &warning.text);
            }
        }
    }
}

impl Reader for SequenceReader {
    fn again(&self) -> Option<Result<Box<dyn Reader>>> {
        Some(self.sequence.probe().map(|probed| probed.reader))
    }

    fn start(&mut self, decision: &Decision) -> Result<()> {
        self.unread.end =
            decision.frames_to_read().map_or(self.unread.end, |count| self.unread.end.min(count as usize));
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        if self.ready.is_empty() {
            let next: Vec<_> = self.unread.by_ref().take(rayon::current_num_threads().min(MOST_AT_ONCE)).collect();
            let frames = &self.sequence.frames;
            self.ready = next.into_par_iter().map(|index| read(&frames[index])).collect();
        }
        let Some(still) = self.ready.pop_front().transpose()? else { return Ok(None) };
        self.note(&still);
        let Still { format, mut frame, .. } = still;
        frame.properties.set_pts_and_duration(self.given as i64, 1);
        self.profile.iter().try_for_each(|profile| frame.properties.set_side_data(side_data::ICC, profile))?;
        self.given += 1;
        Ok(Some(Item { stream: 0, payload: Payload::Decoded(format, frame) }))
    }

    fn finish(self: Box<Self>) -> Warnings {
        self.warnings
    }
}
