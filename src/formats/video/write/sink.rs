//! Takes packets in their own time bases, and gives them to the muxer in an order and on a clock that it accepts.

use anyhow::{Context, Result};

use super::graft::Graft;
use super::header::MovieHeader;
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings};
use crate::ffmpeg::{MICROSECONDS, Muxer, Packet, Rational, Rescale, StreamKind, delay, share};
use crate::io::{Destination, Input, NO_SCRATCH, Output, Side};

/// An echo stops growing at this size, even if a stream has not begun.
const ECHO_BYTES: usize = 64 << 20;

struct StreamClock {
    kind: StreamKind,
    /// Added to its timestamps, in the muxer's time base.
    delay: i64,
    last: Option<i64>,
}

/// The start of an output that cannot be read back, written again to a file that can.
struct Echo {
    muxer: Muxer,
    bytes: usize,
}

/// A muxer that has written its header.
pub struct Sink {
    muxer: Muxer,
    clocks: Vec<StreamClock>,
    /// What is taken off every timestamp, in microseconds.
    shift: i64,
    /// Whether two packets of a stream may have one time.
    lenient: bool,
    echo: Option<Echo>,
    graft: Graft,
    output: Output,
    /// The output, or the echo's file.
    readable: Output,
}

impl Sink {
    pub fn open(header: &MovieHeader<'_>, to: Destination<'_>) -> Result<Sink> {
        let output = to.open()?;
        let readable = if to.is_file() {
            output.try_clone().writing()?
        } else {
            Destination::Scratch { is_file: false }.open()?
        };
        let muxer = header.write(output.try_clone().writing()?)?;
        let echo = if to.is_file() { None } else { Some(header.write(readable.try_clone().writing()?)?) };
        let clock = |(index, kind)| StreamClock { kind, delay: muxer.missing_delay(index), last: None };
        Ok(Sink {
            clocks: header.outlets.iter().map(|outlet| outlet.stream.kind).enumerate().map(clock).collect(),
            muxer,
            shift: header.shift,
            lenient: header.container.format.allows_equal_times(),
            echo: echo.map(|muxer| Echo { muxer, bytes: 0 }),
            graft: header.graft.clone(),
            output,
            readable,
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
        delay(&mut packet, self.clocks[index].delay);
        // DVD subtitles say "until further notice" with a duration that QuickTime refuses.
        if packet.duration() > i32::MAX.into() && self.clocks[index].kind == StreamKind::Subtitle {
            packet.set_duration(0);
        }
        packet.set_stream(index);
        packet.set_position(-1);
        let starting = self.clocks.iter().any(|clock| clock.kind == StreamKind::Video && clock.last.is_none());
        let clock = &mut self.clocks[index];
        if let Some(time) = packet.dts().or(packet.pts().filter(|_| clock.kind != StreamKind::Video)) {
            let strict = !self.lenient && matches!(clock.kind, StreamKind::Video | StreamKind::Audio);
            let earliest = clock.last.map_or(i64::MIN, |last| last.saturating_add(strict.into()));
            let time = time.min(packet.pts().unwrap_or(time));
            if earliest.saturating_sub(time).rescale(to, MICROSECONDS) > 2000 {
                warnings.add(
                    WarningCode::TimestampsMoved,
                    format!("some packets of output stream {index} are moved later, as their timestamps do not rise"),
                );
            }
            clock.last = Some(time.max(earliest));
            packet.set_dts(clock.last);
            packet.set_pts(packet.pts().map(|shown| shown.max(earliest)));
        }
        if let Some(echo) = self.echo.as_mut().filter(|echo| starting && echo.bytes < ECHO_BYTES) {
            echo.bytes += packet.size();
            echo.muxer.write(share(&packet)?).or_code(ErrorCode::WriteFailed).context(NO_SCRATCH)?;
        }
        self.muxer.write(packet).writing()
    }

    /// Ends the output, and gives it to be read back: whole if it is a file, and otherwise its start.
    pub fn finish(mut self) -> Result<Input> {
        self.muxer.finish().writing()?;
        self.graft.finish(&mut self.output)?;
        if let Some(echo) = self.echo {
            echo.muxer.finish().or_code(ErrorCode::WriteFailed).context(NO_SCRATCH)?;
            self.graft.finish(&mut self.readable)?;
        }
        self.readable.read_back().writing()
    }
}
