//! Stills and animations through FFmpeg's encoders.

use anyhow::Result;

use super::{Commission, ImageEncoder, sgi, webp};
use crate::decide::{Container, Encoding};
use crate::diagnostics::Warnings;
use crate::ffmpeg::{Disposition, Muxer, Rational, Rescale, StreamCodec, Tags};
use crate::formats::encode::VideoEncoder;
use crate::io::{Output, Side};
use crate::metadata::{Metadata, Recipient, png};
use crate::pad::avutil::nearest_ratio;
use crate::source::VideoFrame;

const MILLISECONDS: Rational = Rational(1, 1000);

pub struct FfmpegEncoder {
    video: VideoEncoder,
    /// An animation's packets need a muxer. A still's one packet is the file.
    muxer: Option<Muxer>,
    still: Vec<u8>,
    encoding: Encoding,
    container: Container,
    /// When the first frame starts and the last ends.
    span: Option<(i64, i64)>,
}

impl FfmpegEncoder {
    pub fn open(commission: Commission<'_>) -> Result<FfmpegEncoder> {
        let (encoding, container) = (commission.plan.encoding.clone(), commission.container.clone());
        let video = VideoEncoder::open(&encoding, &container)?;
        Ok(FfmpegEncoder { video, muxer: None, still: Vec::new(), encoding, container, span: None })
    }

    /// Starts an animation, which `plays` so often, in `output`.
    pub fn start(&mut self, plays: u32, output: &Output) -> Result<()> {
        let Some(option) = self.container.rules.plays_option else { return Ok(()) };
        let muxer = self.muxer.insert(Muxer::new(self.container.format)?);
        let codec = StreamCodec::Encoded(&self.video.encoder);
        muxer.add(codec, self.encoding.time_base, &Tags::default(), Disposition::empty())?;
        muxer.set_option(option, &plays.min(0xffff).to_string())?;
        muxer.start(output.try_clone().writing()?).writing().map(drop)
    }

    /// Takes a frame, or with `None` the end of them.
    fn advance(&mut self, next: Option<VideoFrame>, warnings: &mut Warnings) -> Result<()> {
        let time_base = self.encoding.time_base;
        let misses_last_delay = self.encoding.codec.recipe(&self.encoding.encoder_name()).misses_last_delay;
        for mut packet in self.video.push(next, warnings)? {
            let Some(muxer) = &mut self.muxer else {
                self.still.extend_from_slice(packet.data().unwrap_or_default());
                continue;
            };
            let seconds = packet.duration() as f64 * f64::from(time_base);
            if let (Some(option), Some(delay)) =
                (self.container.rules.last_delay_option, nearest_ratio(seconds, 0xffff))
            {
                muxer.set_option(option, &format!("{}/{}", delay.num, delay.den))?;
            }
            if let (true, Some(file), Some((start, end))) = (misses_last_delay, packet.data_mut(), self.span) {
                webp::set_length(file, end.saturating_sub(start).rescale(time_base, MILLISECONDS) as u64);
            }
            packet.rescale_ts(time_base, muxer.time_base(0));
            muxer.write(packet).writing()?;
        }
        Ok(())
    }
}

impl ImageEncoder for FfmpegEncoder {
    fn push(&mut self, _: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let pts = frame.properties.pts();
        self.span = Some((self.span.map_or(pts, |(start, _)| start), pts.saturating_add(frame.properties.duration())));
        self.advance(Some(frame), warnings).map(|()| Vec::new())
    }

    fn finish(
        mut self: Box<Self>,
        to: &Recipient<'_>,
        rest: &mut Metadata,
        warnings: &mut Warnings,
    ) -> Result<Vec<u8>> {
        self.advance(None, warnings)?;
        png::follow(rest, to, warnings);
        match self.muxer {
            Some(muxer) => muxer.finish().writing().map(|()| Vec::new()),
            None => rest.embed(to, sgi::with_ended_rows(&self.still).unwrap_or(self.still)),
        }
    }

    fn streams(&self) -> bool {
        self.muxer.is_some()
    }
}
