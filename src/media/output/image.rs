//! Writes a still or an animation, with the input's metadata.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{Packet, Rational, Rescale};

use super::encode::{Spec, Store, VideoEncoder};
use super::settings::{quantizer, warn_of_unused};
use super::timeline::{Lookahead, Padded};
use crate::error::{Warnings, usage};
use crate::ffmpeg::{CodecInfo, Muxer, MuxerInfo, Picture, StreamCodec, Tags, side_data};
use crate::media::Destination;
use crate::media::containers::{Container, Timing};
use crate::media::pixels::Traits;
use crate::media::still::{self, Gif, Metadata};
use crate::pad::units::{Ratio, Size};

const MILLISECONDS: Rational = Rational(1, 1000);
const CENTISECONDS: Rational = Rational(1, 100);

enum Coder {
    Ffmpeg(Box<VideoEncoder>),
    Jpeg(Store, Option<f64>),
    Gif(Store, Lookahead, Box<Gif>),
}

/// An image file that is being written.
pub struct ImageFile {
    coder: Coder,
    file: Bytes,
    codec: String,
    container: Container,
    metadata: Metadata,
    time_base: Rational,
    /// The file, if it can be read again to add an animation's metadata.
    path: Option<PathBuf>,
    /// The first canvas, which metadata is brought up to date with.
    first: Option<Picture>,
    /// When the first frame starts and the last ends.
    span: Option<(i64, i64)>,
}

/// A muxer of one stream.
struct Bytes {
    muxer: Muxer,
    written: i64,
}

impl Bytes {
    fn open(
        format: MuxerInfo,
        track: StreamCodec<'_>,
        time_base: Rational,
        to: Destination<'_>,
        plays: Option<(&str, u32)>,
    ) -> Result<Bytes> {
        let mut muxer = Muxer::new(format, to.path)?;
        muxer.add(track, time_base, &Tags::default(), Disposition::empty())?;
        plays.map(|(option, plays)| muxer.set_option(option, &plays.min(0xffff).to_string())).transpose()?;
        muxer.start(to.is_file).context("cannot write the output")?;
        Ok(Bytes { muxer, written: 0 })
    }

    /// Bytes that need no muxing.
    fn plain(to: Destination<'_>) -> Result<Bytes> {
        let (format, codec) =
            MuxerInfo::named("image2pipe").zip(CodecInfo::find("png")).context("this FFmpeg cannot write images")?;
        Bytes::open(format, StreamCodec::Described(codec, Size::ONE), CENTISECONDS, to, None)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let mut packet = Packet::copy(bytes);
        self.written += 1;
        packet.set_pts(Some(self.written));
        packet.set_dts(Some(self.written));
        self.muxer.write(packet).context("cannot write the output")
    }

    fn finish(self) -> Result<()> {
        self.muxer.finish().context("cannot write the output")
    }
}

/// Writes an image file that needs no change.
pub fn write_whole(bytes: &[u8], to: Destination<'_>) -> Result<()> {
    let mut file = Bytes::plain(to)?;
    file.write(bytes)?;
    file.finish()
}

impl ImageFile {
    pub fn open(spec: &Spec<'_>, to: Destination<'_>, warnings: &mut Warnings) -> Result<ImageFile> {
        let (container, options, mut metadata) =
            (spec.container, spec.options, spec.image.cloned().unwrap_or_default());
        spec.side_data(side_data::ICC).into_iter().for_each(|profile| metadata.suggest_icc(profile));
        spec.sar.into_iter().filter(|sar| *sar != Ratio::ONE).for_each(|sar| metadata.suggest_sar(sar));
        if spec.origin.is_hdr && !spec.origin.is_image && !Traits::of(spec.target.stored).float {
            warnings.add("the HDR picture is stored with no tone mapping, so most viewers will show it pale");
        }
        if spec.tags.has_wide_gamut() && !spec.origin.is_image && spec.side_data(side_data::ICC).is_none() {
            warnings.add("the colours keep the video's wide primaries, which image viewers may take for sRGB's");
        }
        let plays = metadata.plays().unwrap_or(0);
        let coder = match (spec.encoder(), container.entry.timing) {
            (Some(info), _) => Coder::Ffmpeg(Box::new(VideoEncoder::open(spec, info, warnings)?)),
            (None, Timing::Still) => Coder::Jpeg(Store::new(spec), quantizer(options.crf)?),
            (None, _) => {
                if let Some((key, _)) = options.encoder_options.first() {
                    return Err(usage!("gif has no option '{key}', nor any other; leave out --encoder-option"));
                }
                let plays = Some(plays).filter(|_| !spec.origin.is_still || metadata.plays().is_some());
                Coder::Gif(Store::new(spec), Lookahead::default(), Box::new(Gif::new(spec.size, plays)?))
            }
        };
        let file = match (&coder, container.entry.plays_option) {
            (Coder::Ffmpeg(video), Some(option)) => Bytes::open(
                container.format,
                StreamCodec::Encoded(&video.encoder),
                spec.time_base,
                to,
                Some((option, plays)),
            )?,
            (Coder::Ffmpeg(_), None) => Bytes::plain(to)?,
            _ => {
                let unused = [("--bitrate", options.bitrate.is_some()), ("--preset", options.preset.is_some())];
                warn_of_unused(&spec.encoder_name(), &unused, warnings);
                Bytes::plain(to)?
            }
        };
        Ok(ImageFile {
            coder,
            file,
            codec: spec.target.codec().0.to_owned(),
            container: container.clone(),
            metadata,
            time_base: spec.time_base,
            path: to.path.filter(|_| to.is_file).map(PathBuf::from),
            first: None,
            span: None,
        })
    }

    /// Takes a frame, or with `None` the end of them.
    pub fn push(&mut self, next: Option<Padded>, warnings: &mut Warnings) -> Result<()> {
        let is_still = self.container.entry.timing == Timing::Still;
        if is_still && next.is_some() && self.first.is_some() {
            return Err(usage!(
                "the input has more than one frame, and {} holds one; add --frames 1 for the first, or write a video, GIF or APNG",
                self.container.name
            ));
        }
        self.first = self.first.take().or_else(|| next.as_ref().map(|next| next.picture.clone()));
        if let Some(Padded { properties, .. }) = &next {
            let start = self.span.map_or(properties.time(), |(start, _)| start);
            self.span = Some((start, properties.time().saturating_add(properties.duration())));
        }
        let files = match &mut self.coder {
            Coder::Jpeg(store, quantizer) => {
                let encode = |next: Padded| {
                    let picture = self.first.insert(store.run(next.picture, warnings)?);
                    still::encode_jpeg(picture, &self.metadata, *quantizer)
                };
                next.map(encode).into_iter().collect::<Result<Vec<_>>>()?
            }
            Coder::Gif(store, lookahead, gif) => {
                let Some(Padded { picture, properties }) = lookahead.swap(next) else { return Ok(()) };
                let times = [properties.time(), properties.time().saturating_add(properties.duration())];
                let [start, end] = times.map(|time| time.rescale(self.time_base, CENTISECONDS));
                let delay = end.saturating_sub(start).clamp(1, 0xffff);
                if (properties.duration().rescale(self.time_base, MILLISECONDS) - delay * 10).abs() > 1 {
                    warnings.add("frame times are rounded: GIF counts in hundredths of a second");
                }
                return self.file.write(&gif.push(&store.run(picture, warnings)?, delay as u16, warnings)?);
            }
            Coder::Ffmpeg(video) if is_still => {
                video.push(next, warnings)?.iter().map(|packet| packet.data().unwrap_or_default().to_vec()).collect()
            }
            Coder::Ffmpeg(video) => {
                for mut packet in video.push(next, warnings)? {
                    if let Some(option) = self.container.entry.last_delay_option {
                        let ticks = packet.duration().saturating_mul(self.time_base.0.into());
                        let delay =
                            crate::pad::avutil::nearest_ratio(ticks as f64 / f64::from(self.time_base.1), 0xffff);
                        delay
                            .map(|delay| self.file.muxer.set_option(option, &format!("{}/{}", delay.num, delay.den)))
                            .transpose()?;
                    }
                    if let (Some(file), Some((start, end)), "webp") = (packet.data_mut(), self.span, &*self.codec) {
                        super::webp::set_length(
                            file,
                            end.saturating_sub(start).rescale(self.time_base, MILLISECONDS) as u64,
                        );
                    }
                    packet.rescale_ts(self.time_base, self.file.muxer.time_base(0));
                    self.file.muxer.write(packet).context("cannot write the output")?;
                }
                Vec::new()
            }
        };
        for (file, canvas) in files.into_iter().zip(&self.first) {
            self.file.write(&self.metadata.embed(&self.codec, file, canvas, warnings)?)?;
        }
        Ok(())
    }

    pub fn finish(mut self, warnings: &mut Warnings) -> Result<()> {
        self.push(None, warnings)?;
        if let Coder::Gif(_, _, gif) = self.coder {
            self.file.write(&gif.finish()?)?;
        }
        self.file.finish()?;
        let names = self.metadata.names();
        match (self.path, &self.first) {
            _ if self.container.entry.timing == Timing::Still => {}
            (Some(path), Some(canvas)) => {
                let file = self.metadata.embed(
                    &self.codec,
                    std::fs::read(&path).context("cannot read the output back")?,
                    canvas,
                    warnings,
                )?;
                std::fs::write(&path, file).context("cannot write the output")?;
            }
            _ if names.is_empty() => {}
            _ => warnings.add(format!(
                "{} is lost: an animation gets its metadata only in a file, not in a pipe",
                names.join(", ")
            )),
        }
        Ok(())
    }
}
