//! Writes a container of streams: the padded video, and everything else that the input has.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ffmpeg_next::{Packet, Rational};

use super::audit::{Audit, Promise};
use super::encode::{Spec, VideoEncoder};
use super::foresee;
use super::header::{ENCODER_DELAY, Header, Source};
use super::routes::{self, Route, label};
use super::sink::Sink;
use super::timeline::Padded;
use crate::error::Warnings;
use crate::ffmpeg::{Stream, StreamKind, is_hidden};
use crate::media::containers::{Container, Timing};
use crate::media::input::Input;
use crate::media::{Destination, OutputOptions};
use crate::pad::units::Ratio;
use crate::scratch::Scratch;

/// The hidden sound, in seconds before the start, that a decoder needs to get going.
const PRE_ROLL: std::ops::Range<f64> = -0.05..0.0;

enum Feed {
    Video(Box<VideoEncoder>, Option<Cadence>),
    Routed(Route),
}

/// A stream of the input, on its way to stream `index` of the output.
struct Outlet {
    stream: Stream,
    index: usize,
    feed: Feed,
    /// The time of its first packet, in seconds.
    start: Option<f64>,
}

/// Checks frames against the ticks of a container that has only those.
struct Cadence {
    rate: Ratio,
    /// Whether ticks can be left empty.
    skips: bool,
    first: Option<f64>,
    frames: f64,
}

/// A container that is being written.
pub struct Movie {
    outlets: BTreeMap<usize, Outlet>,
    sink: Sink,
    audit: Option<Audit>,
    path: Option<PathBuf>,
    /// Whether any picture has a new place or size.
    moved: bool,
    /// Whether the container has edit lists.
    can_hide: bool,
}

impl Movie {
    /// `specs` has the streams that are encoded, by their index in the input.
    pub fn open(
        input: &Input,
        specs: &BTreeMap<usize, Spec<'_>>,
        container: &Container,
        options: &OutputOptions,
        to: Destination<'_>,
        warnings: &mut Warnings,
    ) -> Result<Movie> {
        let mut outlets = BTreeMap::<usize, Outlet>::new();
        for stream in input.streams.iter().filter(|stream| !routes::is_rebuilt(stream, input)) {
            if container.entry.single && outlets.values().any(|outlet| outlet.stream.kind == stream.kind) {
                routes::warn_dropped(stream, container, "holds one stream of each kind", warnings);
                continue;
            }
            let feed = match specs.get(&stream.index) {
                Some(spec) => {
                    let info = spec.encoder().context("this codec has no encoder; give another --codec")?;
                    let skips = container.format.has_timestamps() && !container.takes_frames();
                    let fixed = container.entry.timing == Timing::FixedRate && !container.like_input;
                    let cadence = fixed.then_some(Cadence { rate: spec.rate, skips, first: None, frames: 0.0 });
                    Some(Feed::Video(Box::new(VideoEncoder::open(spec, info, warnings)?), cadence))
                }
                None => routes::choose(stream, container, warnings).map(Feed::Routed),
            };
            if let Some(feed) = feed {
                outlets
                    .insert(stream.index, Outlet { stream: stream.clone(), index: outlets.len(), feed, start: None });
            }
        }

        let moved = foresee::is_moved(input, specs);
        foresee::warn(input, outlets.values().map(|outlet| &outlet.stream), container, moved, warnings);

        let first = &input.videos[0];
        let header = Header {
            input,
            container,
            streams: outlets.values().map(|outlet| (&outlet.stream, outlet.source(specs))).collect(),
            // A broadcast's clock starts anywhere, and a file's at zero.
            shift: if input.has_transport_clock && !container.like_input { input.start } else { 0 },
            end: options
                .frames
                .filter(|_| !specs.is_empty())
                .map(|frames| (frames as f64 / first.rate.value() * 1e6) as i64),
        };
        let sink = Sink::open(&header, to)?;
        let promise = |index: &usize| {
            let video = input.videos.iter().find(|video| video.stream.index == *index)?;
            Some(Promise::new(video, specs.get(index)))
        };
        let audit = container.is_readable().then(|| Audit {
            container: container.clone(),
            tags: input.tags.clone(),
            chapters: !input.chapters.is_empty() && header.end.is_none(),
            streams: outlets.iter().map(|(index, outlet)| (outlet.stream.clone(), promise(index))).collect(),
        });
        Ok(Movie { outlets, sink, audit, path: to.path.map(PathBuf::from), moved, can_hide: container.is_quicktime() })
    }

    pub fn write_frame(&mut self, stream: usize, frame: Padded, warnings: &mut Warnings) -> Result<()> {
        let Some(Outlet { stream, index, feed: Feed::Video(video, cadence), .. }) = self.outlets.get_mut(&stream)
        else {
            return Ok(());
        };
        if cadence.as_mut().is_some_and(|cadence| !cadence.fits(frame.properties.time(), stream.time_base)) {
            warnings.add("frame times change: this container has a constant frame rate, and the input does not; MKV, MP4 and NUT keep them");
        }
        video
            .push(Some(frame), warnings)?
            .into_iter()
            .try_for_each(|packet| self.sink.write(*index, packet, stream.time_base, warnings))
    }

    pub fn write_packet(&mut self, packet: Packet, warnings: &mut Warnings) -> Result<()> {
        let Some(outlet) = self.outlets.get_mut(&packet.stream()) else { return Ok(()) };
        let seconds = packet.pts().unwrap_or(0) as f64 * f64::from(outlet.stream.time_base);
        let start = *outlet.start.get_or_insert(seconds);
        let needed = if start >= -ENCODER_DELAY { start..0.0 } else { PRE_ROLL };
        if !self.can_hide && outlet.stream.kind != StreamKind::Video && is_hidden(&packet) && !needed.contains(&seconds)
        {
            return Ok(());
        }
        if self.moved
            && outlet.stream.kind == StreamKind::Subtitle
            && routes::is_text(&outlet.stream)
            && routes::is_positioned(packet.data().unwrap_or_default())
        {
            warnings.add(format!(
                "{} has lines placed for the old frame, so players will move them",
                label(&outlet.stream)
            ));
        }
        outlet.pass(Some(packet), &mut self.sink, warnings)
    }

    pub fn finish(mut self, warnings: &mut Warnings) -> Result<()> {
        self.outlets.values_mut().try_for_each(|outlet| outlet.pass(None, &mut self.sink, warnings))?;
        // An encoder's memory is given back before a decoder takes its own.
        drop(self.outlets);
        let echo = self.sink.finish()?;
        if let Some((audit, path)) = self.audit.zip(echo.as_ref().map(Scratch::path).or(self.path.as_deref())) {
            audit.run(path, warnings);
        }
        Ok(())
    }
}

impl Outlet {
    fn source<'a>(&'a self, specs: &'a BTreeMap<usize, Spec<'a>>) -> Source<'a> {
        match &self.feed {
            Feed::Video(video, _) => Source::Encoded(&specs[&self.stream.index], video),
            Feed::Routed(route) => Source::Routed(route),
        }
    }

    /// Passes a packet of the input on, or with `None` whatever is left.
    fn pass(&mut self, packet: Option<Packet>, sink: &mut Sink, warnings: &mut Warnings) -> Result<()> {
        let (mut time_base, mut whole) = (self.stream.time_base, true);
        let packets = match (&mut self.feed, packet) {
            (Feed::Video(video, _), None) => video.push(None, warnings)?,
            (Feed::Routed(Route::Copied), Some(packet)) => vec![packet],
            (Feed::Routed(Route::Audio(converter)), packet) => {
                let packets;
                (packets, whole) = converter
                    .convert(packet.as_ref())
                    .with_context(|| format!("cannot convert {}", label(&self.stream)))?;
                time_base = converter.time_base;
                packets
            }
            (Feed::Routed(Route::Text(converter)), Some(mut packet)) => {
                converter.convert(&mut packet).inspect_err(|_| whole = false).into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
        if !whole {
            warnings.add(format!("a part of {} cannot be decoded, and is left out", label(&self.stream)));
        }
        packets.into_iter().try_for_each(|packet| sink.write(self.index, packet, time_base, warnings))
    }
}

impl Cadence {
    /// Whether the next frame, at `time`, is within two milliseconds of its tick.
    fn fits(&mut self, time: i64, time_base: Rational) -> bool {
        let seconds = time as f64 * f64::from(time_base);
        let ticks = (seconds - *self.first.get_or_insert(seconds)) * self.rate.value();
        let tick = if self.skips { ticks.round().max(self.frames) } else { self.frames };
        self.frames = tick + 1.0;
        (ticks - tick).abs() / self.rate.value() <= 0.002
    }
}
