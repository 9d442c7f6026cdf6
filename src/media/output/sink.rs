//! Takes packets in their own time bases, and gives them to the muxer in an order and on a clock that it accepts.

use anyhow::{Context, Result};
use ffmpeg_next::{Packet, Rational, Rescale};

use super::header::Header;
use crate::error::Warnings;
use crate::ffmpeg::{Muxer, Stream, StreamKind};
use crate::media::Destination;
use crate::media::input::{MICROSECONDS, delay};
use crate::scratch::{self, Scratch};

/// An echo stops growing at this size, even if a stream has not begun.
const ECHO_BYTES: usize = 64 << 20;

struct Lane {
    kind: StreamKind,
    /// Added to its timestamps, in the muxer's time base.
    delay: i64,
    last: Option<i64>,
}

/// The start of an output that cannot be read back, written again to a file that can.
struct Echo {
    muxer: Muxer,
    file: Scratch,
    bytes: usize,
}

/// A muxer that has written its header.
pub struct Sink {
    muxer: Muxer,
    lanes: Vec<Lane>,
    /// What is taken off every timestamp, in microseconds.
    shift: i64,
    /// Whether two packets of a stream may have one time.
    lenient: bool,
    echo: Option<Echo>,
}

impl Sink {
    pub fn open(header: &Header<'_>, to: Destination<'_>) -> Result<Sink> {
        let echo = || -> Result<Echo> {
            let file = Scratch::new()?;
            Ok(Echo { muxer: header.write(Destination { path: Some(file.path()), ..to })?, file, bytes: 0 })
        };
        let muxer = header.write(to)?;
        let lane = |(index, (stream, _)): (usize, &(&Stream, _))| Lane {
            kind: stream.kind,
            delay: muxer.missing_delay(index),
            last: None,
        };
        Ok(Sink {
            lanes: header.streams.iter().enumerate().map(lane).collect(),
            muxer,
            shift: header.shift,
            lenient: header.container.format.allows_equal_times(),
            echo: (!to.is_file).then(echo).transpose()?,
        })
    }

    /// Writes a packet to stream `index` of the output.
    pub fn write(
        &mut self,
        index: usize,
        mut packet: Packet,
        time_base: Rational,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let (shift, to) = (self.shift.rescale(MICROSECONDS, time_base), self.muxer.time_base(index));
        delay(&mut packet, -shift);
        packet.rescale_ts(time_base, to);
        delay(&mut packet, self.lanes[index].delay);
        // DVD subtitles say "until further notice" with a duration that QuickTime refuses.
        if packet.duration() > i32::MAX.into() && self.lanes[index].kind == StreamKind::Subtitle {
            packet.set_duration(0);
        }
        packet.set_stream(index);
        packet.set_position(-1);
        let starting = self.lanes.iter().any(|lane| lane.kind == StreamKind::Video && lane.last.is_none());
        let lane = &mut self.lanes[index];
        if let Some(time) = packet.dts().or(packet.pts().filter(|_| lane.kind != StreamKind::Video)) {
            let strict = !self.lenient && matches!(lane.kind, StreamKind::Video | StreamKind::Audio);
            let earliest = lane.last.map_or(i64::MIN, |last| last.saturating_add(strict.into()));
            let time = time.min(packet.pts().unwrap_or(time));
            if earliest.saturating_sub(time).rescale(to, MICROSECONDS) > 2000 {
                warnings.add(format!(
                    "some packets of output stream {index} are moved later, as their timestamps do not rise"
                ));
            }
            lane.last = Some(time.max(earliest));
            packet.set_dts(lane.last);
            packet.set_pts(packet.pts().map(|shown| shown.max(earliest)));
        }
        if let Some(echo) = self.echo.as_mut().filter(|echo| starting && echo.bytes < ECHO_BYTES) {
            echo.bytes += packet.size();
            echo.muxer.write(Muxer::share(&packet)?).context(scratch::ADVICE)?;
        }
        self.muxer.write(packet).context("cannot write the output")
    }

    /// Closes the output. If that is no file, gives a file with its start.
    pub fn finish(self) -> Result<Option<Scratch>> {
        self.muxer.finish().context("cannot write the output")?;
        let finish = |echo: Echo| echo.muxer.finish().map(|()| echo.file).context(scratch::ADVICE);
        self.echo.map(finish).transpose()
    }
}
