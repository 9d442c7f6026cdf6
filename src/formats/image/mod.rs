//! Writes a still or an animation, with the input's metadata.

mod gif;
mod jpeg;
#[cfg(test)]
mod tests;
mod webp;

use std::io::Write;

use anyhow::{Context, Result, bail};
use gif::Gif;

use super::encode::{Lookahead, Store, VideoEncoder};
use super::{Writer, png};
use crate::decide::{Builtin, Coder, Container, Decision, Encoding, Timing};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::{Disposition, Muxer, Picture, Rational, Rescale, StreamCodec, Tags, side_data};
use crate::io::{Destination, Output, Side};
use crate::metadata::{Metadata, Recipient};
use crate::pad::avutil::nearest_ratio;
use crate::pad::units::Ratio;
use crate::source::{Item, Payload, Source, VideoFrame};

const MILLISECONDS: Rational = Rational(1, 1000);
const CENTISECONDS: Rational = Rational(1, 100);

enum ImageEncoder {
    /// FFmpeg's one packet is the file.
    Still(Box<VideoEncoder>),
    /// FFmpeg's packets need its muxer.
    Animation(Box<VideoEncoder>, Muxer),
    Jpeg(Store, Option<f64>),
    Png(Store),
    Gif(Store, Lookahead, Box<Gif>),
}

/// An image file that is being written.
pub struct ImageWriter {
    stream: usize,
    encoder: ImageEncoder,
    output: Output,
    encoding: Encoding,
    container: Container,
    metadata: Metadata,
    /// The first canvas, which metadata is brought up to date with.
    first: Option<Picture>,
    /// When the first frame starts and the last ends.
    span: Option<(i64, i64)>,
    /// A still's bytes, which wait until it is certain that no second frame follows.
    still: Vec<u8>,
}

impl Writer for ImageWriter {
    fn write(&mut self, item: Item, warnings: &mut Warnings) -> Result<()> {
        let Payload::Padded(frame) = item.payload else { return Ok(()) };
        if item.stream != self.stream {
            return Ok(());
        }
        if self.is_still() && self.first.is_some() {
            return Err(coded!(
                SeveralFrames,
                "the input has more than one frame, and {} holds one; add --frames 1 for the first, or write a video, \
                 GIF or APNG",
                self.container.name
            ));
        }
        self.first.get_or_insert_with(|| frame.picture.clone());
        let pts = frame.properties.pts();
        self.span = Some((self.span.map_or(pts, |(start, _)| start), pts.saturating_add(frame.properties.duration())));
        self.push(Some(frame), warnings)
    }

    fn finish(mut self: Box<Self>, warnings: &mut Warnings) -> Result<()> {
        self.push(None, warnings)?;
        let is_still = self.is_still();
        let ImageWriter { encoder, mut output, encoding, metadata, first, still, .. } = *self;
        match encoder {
            ImageEncoder::Animation(_, muxer) => muxer.finish().writing()?,
            ImageEncoder::Gif(_, _, gif) => output.write_all(&gif.finish()?).writing()?,
            _ => {}
        }
        let canvas = &first.context("the input gave no frame")?;
        let recipient =
            Recipient { kind: encoding.codec.image, name: &encoding.name, canvas, thumbnail: jpeg::thumbnail };
        if is_still {
            return output.write_all(&metadata.embed(&recipient, still, warnings)?).writing();
        }
        if output.is_file() {
            let bare = output.read_back().and_then(|file| file.read_at(0, usize::MAX)).writing()?;
            let file = metadata.embed(&recipient, bare, warnings)?;
            return output.clear().and_then(|()| output.write_all(&file)).writing();
        }
        let names = metadata.names().join(", ");
        if !names.is_empty() {
            let text = format!("{names} is lost: an animation gets its metadata only in a file, not in a pipe");
            warnings.add(WarningCode::MetadataLost, text);
        }
        Ok(())
    }
}

impl ImageWriter {
    pub fn create(source: &Source, decision: &Decision, container: &Container, to: Destination<'_>) -> Result<Self> {
        let encoding = &decision.pixel_plan(decision.main).context("there is no picture to write")?.encoding;
        let mut metadata = source.metadata.clone();
        if let Some(profile) = encoding.side_data(side_data::ICC) {
            metadata.suggest_icc(profile);
        }
        if let Some(sar) = encoding.sar.filter(|sar| *sar != Ratio::ONE) {
            metadata.suggest_sar(sar);
        }
        let plays = metadata.plays().unwrap_or(0);
        let mut encoder = match encoding.coder {
            Coder::Ffmpeg { .. } => ImageEncoder::Still(Box::new(VideoEncoder::open(encoding, container)?)),
            Coder::Builtin(Builtin::Jpeg, quantizer) => ImageEncoder::Jpeg(Store::new(encoding), quantizer),
            Coder::Builtin(Builtin::Png, _) => ImageEncoder::Png(Store::new(encoding)),
            Coder::Builtin(Builtin::Gif, _) => {
                let plays = (!source.is_still() || metadata.plays().is_some()).then_some(plays);
                ImageEncoder::Gif(Store::new(encoding), Lookahead::default(), Box::new(Gif::new(encoding.size, plays)?))
            }
            Coder::None => bail!("the picture has no encoder"),
        };
        let output = to.open()?;
        encoder = match (encoder, container.rules.plays_option) {
            (ImageEncoder::Still(video), Some(option)) => {
                let mut muxer = Muxer::new(container.format)?;
                let codec = StreamCodec::Encoded(&video.encoder);
                muxer.add(codec, encoding.time_base, &Tags::default(), Disposition::empty())?;
                muxer.set_option(option, &plays.min(0xffff).to_string())?;
                muxer.start(output.try_clone().writing()?).writing()?;
                ImageEncoder::Animation(video, muxer)
            }
            (other, _) => other,
        };
        Ok(ImageWriter {
            stream: decision.main,
            encoder,
            output,
            encoding: encoding.clone(),
            container: container.clone(),
            metadata,
            first: None,
            span: None,
            still: Vec::new(),
        })
    }

    fn is_still(&self) -> bool {
        self.container.rules.timing == Timing::Still
    }

    /// Takes a frame, or with `None` the end of them.
    fn push(&mut self, next: Option<VideoFrame>, warnings: &mut Warnings) -> Result<()> {
        let time_base = self.encoding.time_base;
        match (&mut self.encoder, next) {
            (ImageEncoder::Jpeg(store, quantizer), Some(frame)) => {
                let picture = self.first.insert(store.run(frame.picture, warnings)?);
                self.still = jpeg::encode_jpeg(picture, &self.metadata, *quantizer)?;
            }
            (ImageEncoder::Png(store), Some(frame)) => self.still = png::encode(&store.run(frame.picture, warnings)?)?,
            (ImageEncoder::Jpeg(..) | ImageEncoder::Png(_), None) => {}
            (ImageEncoder::Still(video), next) => {
                for packet in video.push(next, warnings)? {
                    self.still.extend_from_slice(packet.data().unwrap_or_default());
                }
            }
            (ImageEncoder::Gif(store, lookahead, gif), next) => {
                let Some(VideoFrame { picture, properties }) = lookahead.swap(next) else { return Ok(()) };
                let times = [properties.pts(), properties.pts().saturating_add(properties.duration())];
                let [start, end] = times.map(|time| time.rescale(time_base, CENTISECONDS));
                let delay = end.saturating_sub(start).clamp(1, 0xffff);
                if (properties.duration().rescale(time_base, MILLISECONDS) - delay * 10).abs() > 1 {
                    let text = "frame times are rounded: GIF counts in hundredths of a second";
                    warnings.add(WarningCode::FrameTimesChanged, text);
                }
                let bytes = gif.push(&store.run(picture, warnings)?, delay as u16, warnings)?;
                self.output.write_all(&bytes).writing()?;
            }
            (ImageEncoder::Animation(video, muxer), next) => {
                let misses_last_delay = self.encoding.codec.recipe(&self.encoding.encoder_name()).misses_last_delay;
                for mut packet in video.push(next, warnings)? {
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
            }
        }
        Ok(())
    }
}
