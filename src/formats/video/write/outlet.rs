//! One stream on its way into a container: encoded, converted or copied.

use anyhow::{Context, Result};

use super::amr;
use super::kept::KeptBlocks;
use super::sink::Sink;
use crate::decide::{Action, Container, Decision, Encoding, Timing};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{AudioConverter, Packet, Rational, Stream, StreamKind, SubtitleConverter, is_hidden};
use crate::formats::encode::VideoEncoder;
use crate::inventory::Inventory;
use crate::inventory::mp4::Subject;
use crate::pad::units::{Orientation, Ratio};
use crate::source::{Source, VideoFrame};

/// Hidden sound that is longer than this many seconds was cut by an edit, and is left out where it cannot stay hidden.
pub const ENCODER_DELAY: f64 = 0.15;
/// The hidden sound, in seconds before the start, that a decoder needs to get going.
const PRE_ROLL: std::ops::Range<f64> = -0.05..0.0;

/// Where a stream's packets come from.
pub enum Feed {
    Video(Box<VideoEncoder>, Box<Encoding>),
    Audio(Box<AudioConverter>),
    Text(SubtitleConverter),
    Copied,
    /// It has none, as it lies in the header.
    Attached,
}

/// A stream of the source, on its way to stream `index` of the output.
pub struct Outlet {
    pub stream: Stream,
    pub feed: Feed,
    /// With this, its encoder only describes the stream.
    pub kept: Option<KeptBlocks>,
    index: usize,
    cadence: Option<Cadence>,
    /// The PTS of its first packet, in seconds.
    start: Option<f64>,
    /// Whether any picture has a new place or size.
    is_moved: bool,
    /// Whether the container has edit lists.
    can_hide: bool,
    /// What its packets say of the picture, if that has changed.
    subject: Option<Subject>,
}

/// Checks frames against the ticks of a container that has only those.
struct Cadence {
    rate: Ratio,
    /// Whether ticks can be left empty.
    skips: bool,
    first: Option<f64>,
    frames: f64,
}

impl Outlet {
    pub fn open(
        source: &Source,
        stream: &Stream,
        index: usize,
        decision: &Decision,
        container: &Container,
    ) -> Result<Outlet> {
        let mut cadence = None;
        let feed = match decision.action(stream.index) {
            Action::PadPixels(plan) => {
                if container.rules.timing == Timing::FixedRate && !container.like_input {
                    let skips = container.format.has_timestamps() && !container.takes_frames();
                    cadence = Some(Cadence { rate: plan.encoding.rate, skips, first: None, frames: 0.0 });
                }
                Feed::Video(Box::new(VideoEncoder::open(&plan.encoding, container)?), Box::new(plan.encoding.clone()))
            }
            Action::ConvertAudio(info) => Feed::Audio(Box::new(container.convert_audio(stream, *info)?)),
            Action::ConvertText(info) => Feed::Text(SubtitleConverter::open(stream, *info)?),
            Action::Attach => Feed::Attached,
            _ => Feed::Copied,
        };
        let subject = match (&source.inventory, source.track(stream)) {
            (Inventory::Mp4(movie), Some(track)) => movie.subject(track).filter(|subject| match subject {
                Subject::Orientation => decision.pixel_plans().any(|it| it.input.orientation != Orientation::UPRIGHT),
                Subject::Places => decision.moves_pictures(),
            }),
            _ => None,
        };
        Ok(Outlet {
            subject,
            stream: stream.clone(),
            feed,
            kept: decision.keeps_blocks(stream.index).then(|| KeptBlocks::new(container)),
            index,
            cadence,
            start: None,
            is_moved: decision.moves_pictures(),
            can_hide: container.is_quicktime(),
        })
    }

    /// How its video is encoded, if it is.
    pub fn encoding(&self) -> Option<&Encoding> {
        match &self.feed {
            Feed::Video(_, encoding) => Some(encoding),
            _ => None,
        }
    }

    pub fn write_frame(&mut self, frame: VideoFrame, sink: &mut Sink, warnings: &mut Warnings) -> Result<()> {
        if let Some((kept, encoding)) = self.kept.as_ref().zip(self.encoding()) {
            let mut packets = kept.encode(frame, encoding, warnings)?.into_iter();
            return packets.try_for_each(|packet| self.write_coded(packet, sink, warnings));
        }
        self.check_cadence(frame.properties.pts(), warnings);
        let Feed::Video(video, _) = &mut self.feed else { return Ok(()) };
        let mut packets = video.push(Some(frame), warnings)?.into_iter();
        packets.try_for_each(|packet| sink.write(self.index, packet, self.stream.time_base, warnings))
    }

    /// Writes a frame whose blocks are kept.
    pub fn write_coded(&mut self, packet: Packet, sink: &mut Sink, warnings: &mut Warnings) -> Result<()> {
        self.check_cadence(packet.pts().unwrap_or(0), warnings);
        let before = self.kept.as_mut().and_then(|kept| kept.swap(Some(packet)));
        before.map_or(Ok(()), |packet| sink.write(self.index, packet, self.stream.time_base, warnings))
    }

    fn check_cadence(&mut self, pts: i64, warnings: &mut Warnings) {
        if self.cadence.as_mut().is_some_and(|cadence| !cadence.fits(pts, self.stream.time_base)) {
            warnings.add(
                WarningCode::FrameTimesChanged,
                "frame times change: this container has a constant frame rate, and the input does not; MKV, MP4 and \
                 NUT keep them",
            );
        }
    }

    pub fn write_packet(&mut self, mut packet: Packet, sink: &mut Sink, warnings: &mut Warnings) -> Result<()> {
        let stream = &self.stream;
        let seconds = packet.pts().unwrap_or(0) as f64 * f64::from(stream.time_base);
        let start = *self.start.get_or_insert(seconds);
        let needed = if start >= -ENCODER_DELAY { start..0.0 } else { PRE_ROLL };
        if !self.can_hide && stream.kind != StreamKind::Video && is_hidden(&packet) && !needed.contains(&seconds) {
            return Ok(());
        }
        let is_text = stream.kind == StreamKind::Subtitle && stream.is_text();
        if self.is_moved && is_text && is_positioned(packet.data().unwrap_or_default()) {
            let text = format!("{} has lines placed for the old frame, so players will move them", stream.label());
            warnings.add(WarningCode::SubtitlesMisplaced, text);
        }
        // A sample is items, each of which is its length, its key and its value.
        match (self.subject, packet.data().unwrap_or_default()) {
            (Some(Subject::Orientation), &[0, 0, 0, 10, _, _, _, _, _, _]) => upright(&mut packet),
            (Some(_), sample) if sample.len() > 8 => {
                let text = format!("{} is kept, and still describes the picture as it was", stream.label());
                warnings.add(WarningCode::MetadataStale, text);
            }
            _ => {}
        }
        self.pass(Some(packet), sink, warnings)
    }

    /// Whether it is a copy that has had no packet.
    pub fn is_empty(&self) -> bool {
        matches!(self.feed, Feed::Copied) && self.start.is_none()
    }

    pub fn finish(mut self, sink: &mut Sink, warnings: &mut Warnings) -> Result<()> {
        self.pass(None, sink, warnings)
    }

    /// Passes a packet of the input on, or with `None` whatever is left.
    fn pass(&mut self, packet: Option<Packet>, sink: &mut Sink, warnings: &mut Warnings) -> Result<()> {
        let mut time_base = self.stream.time_base;
        let (packets, is_whole) = match (&mut self.feed, packet) {
            (_, None) if let Some(kept) = &mut self.kept => (kept.swap(None).into_iter().collect(), true),
            (Feed::Video(video, _), None) => (video.push(None, warnings)?, true),
            (Feed::Copied, Some(packet)) if self.can_hide && self.stream.codec == "amr_nb" => {
                (amr::split(&packet, time_base), true)
            }
            (Feed::Copied, Some(packet)) => (vec![packet], true),
            (Feed::Audio(converter), packet) => {
                time_base = converter.time_base;
                converter.convert(packet.as_ref()).with_context(|| format!("cannot convert {}", self.stream.label()))?
            }
            (Feed::Text(converter), Some(mut packet)) => match converter.convert(&mut packet) {
                Ok(converted) => (converted.into_iter().collect(), true),
                Err(_) => (Vec::new(), false),
            },
            _ => (Vec::new(), true),
        };
        if !is_whole {
            let text = format!("a part of {} cannot be decoded, and is left out", self.stream.label());
            warnings.add(WarningCode::PacketsDropped, text);
        }
        packets.into_iter().try_for_each(|packet| sink.write(self.index, packet, time_base, warnings))
    }
}

/// Makes a sample of Apple's track of orientations say that the picture needs no turn.
fn upright(packet: &mut Packet) {
    packet.data_mut().into_iter().for_each(|sample| sample[8..].copy_from_slice(&[0, 1]));
}

/// Whether an event of a text subtitle names a place on the picture.
fn is_positioned(event: &[u8]) -> bool {
    [&b"\\pos("[..], b"\\move(", b"\\clip(", b"\\iclip(", b"\\org("]
        .iter()
        .any(|tag| memchr::memmem::find(event, tag).is_some())
}

impl Cadence {
    /// Whether the next frame, at `pts`, is within two milliseconds of its tick.
    fn fits(&mut self, pts: i64, time_base: Rational) -> bool {
        let seconds = pts as f64 * f64::from(time_base);
        let ticks = (seconds - *self.first.get_or_insert(seconds)) * self.rate.value();
        let tick = if self.skips { ticks.round().max(self.frames) } else { self.frames };
        self.frames = tick + 1.0;
        (ticks - tick).abs() / self.rate.value() <= 0.002
    }
}
