//! Sets a muxer up with the input's streams, tags and chapters.

use anyhow::{Context, Result};
use ffmpeg_next::{Rational, Rescale};

use super::encode::{LASTING, Spec, VideoEncoder};
use super::routes::{self, Route};
use crate::ffmpeg::{CodecInfo, Muxer, Stream, StreamCodec, StreamKind, Tags, side_data};
use crate::media::Destination;
use crate::media::codecs::Codec;
use crate::media::containers::{Container, Timing};
use crate::media::input::{Input, MICROSECONDS};
use crate::media::pixels::Traits;

/// The PID from which the transport stream muxer numbers its own tables.
const FIRST_TABLE_ID: i32 = 0x1000;

/// Hidden sound that is longer than this many seconds was cut by an edit, and is left out where it cannot stay hidden.
pub const ENCODER_DELAY: f64 = 0.15;

/// How a stream of the output is made.
pub enum Source<'a> {
    Encoded(&'a Spec<'a>, &'a VideoEncoder),
    Routed(&'a Route),
}

/// Tags that describe the input's file or its encoding, and would be false of the output.
pub fn is_stale(key: &str) -> bool {
    ["major_brand", "minor_version", "compatible_brands", "encoder", "duration", "rotate", "variant_bitrate"]
        .contains(&key)
}

/// Tags that describe a video stream's packets.
pub fn is_stale_for_video(key: &str) -> bool {
    let counts = [
        "bps",
        "number_of_frames",
        "number_of_bytes",
        "_statistics_",
        "duration",
        "alpha_mode",
        "vendor_id",
        "encoder",
    ];
    is_stale(key) || counts.iter().any(|name| key.starts_with(name))
}

/// What a muxer is set up from.
pub struct Header<'a> {
    pub input: &'a Input,
    pub container: &'a Container,
    pub streams: Vec<(&'a Stream, Source<'a>)>,
    /// What is taken off every timestamp, and where chapters are cut, in microseconds.
    pub shift: i64,
    pub end: Option<i64>,
}

impl Header<'_> {
    /// Writes the header. The streams of the output are in the order of `self.streams`.
    pub fn write(&self, to: Destination<'_>) -> Result<Muxer> {
        let (input, container) = (self.input, self.container);
        let mut muxer = Muxer::new(container.format, to.path)?;
        for (stream, source) in &self.streams {
            let index = match source {
                Source::Encoded(spec, video) => self.add_encoded(&mut muxer, stream, spec, video)?,
                Source::Routed(route) => self.add_routed(&mut muxer, stream, route)?,
            };
            let codec = if let Source::Encoded(spec, _) = source { spec.target.codec().0 } else { &stream.codec };
            if container.entry.keeps_ids && container.like_input && stream.id < FIRST_TABLE_ID {
                muxer.set_id(index, stream.id);
            }
            // A copy keeps its own tag, as its packets may need that.
            let retagged = container.is_quicktime() && (matches!(source, Source::Encoded(..)) || !container.like_input);
            if let Some(tag) = Codec::find(codec).apple_tag.filter(|_| retagged) {
                muxer.set_codec_tag(index, tag);
            }
        }
        let tags = input.tags.clone().without(is_stale);
        muxer.set_tags(&tags)?;
        if container.like_input {
            muxer.set_tags(&input.program_tags)?;
        }
        for chapter in &input.chapters {
            let ticks = |time: i64| time.rescale(MICROSECONDS, chapter.time_base);
            let mut chapter = chapter.clone();
            chapter.start = (chapter.start - ticks(self.shift)).max(0);
            chapter.end = (chapter.end - ticks(self.shift)).min(self.end.map_or(i64::MAX, ticks));
            if chapter.start <= chapter.end {
                muxer.add_chapter(&chapter)?;
            }
        }

        container.entry.options.iter().try_for_each(|(key, value)| muxer.set_option(key, value))?;
        if container.is_quicktime() {
            let has_cover = self.streams.iter().any(|(stream, _)| stream.kind == StreamKind::Cover);
            // The `mdta` list leaves no room for cover art.
            let has_own_keys = tags.keys().any(|key| container.lacks_atom(&key.to_ascii_lowercase()));
            let layout =
                if to.is_file { "+faststart" } else { "+frag_keyframe+empty_moov+delay_moov+default_base_moof" };
            let keys = if has_own_keys && !has_cover { "+use_metadata_tags" } else { "" };
            let has_profile = |source: &Source<'_>| matches!(source, Source::Encoded(spec, _) if spec.side_data(side_data::ICC).is_some());
            let profile =
                if self.streams.iter().any(|(_, source)| has_profile(source)) { "+prefer_icc+write_colr" } else { "" };
            muxer.set_option("movflags", &[layout, keys, profile].concat())?;
        }
        let is_intra = |source: &Source<'_>| matches!(source, Source::Encoded(spec, _) if CodecInfo::find(spec.target.codec().0).is_some_and(CodecInfo::is_intra_only));
        if self.streams.iter().any(|(_, source)| is_intra(source)) {
            // Such packets are large and come without delay, so few should wait for a stream that has gone quiet.
            muxer.set_option("max_interleave_delta", "1000000")?;
        }
        muxer.start(to.is_file).with_context(|| format!("cannot start writing {}", container.name))?;
        Ok(muxer)
    }

    fn video_time_base(&self, stream: &Stream) -> Rational {
        let video = self.input.videos.iter().find(|video| video.stream.index == stream.index);
        let fixed = video.filter(|_| self.container.entry.timing == Timing::FixedRate && !self.container.like_input);
        fixed.map_or(stream.time_base, |video| Rational(video.rate.den as i32, video.rate.num as i32))
    }

    fn stream_tags(&self, stream: &Stream, stale: fn(&str) -> bool) -> Tags {
        let mut tags = stream.tags.clone().without(stale);
        let mut rebuilt = self
            .input
            .streams
            .iter()
            .filter(|other| stream.kind == StreamKind::Video && routes::is_rebuilt(other, self.input));
        if let Some(timecode) = rebuilt.find_map(|other| other.tags.get("timecode")) {
            tags.suggest("timecode", &timecode);
        }
        tags
    }

    fn add_encoded(&self, muxer: &mut Muxer, stream: &Stream, spec: &Spec<'_>, video: &VideoEncoder) -> Result<usize> {
        let mut tags = self.stream_tags(stream, is_stale_for_video);
        if spec.target.codec().1.alpha_decoder.is_some() && Traits::of(spec.target.stored).alpha {
            tags.suggest("alpha_mode", "1");
        }
        let index =
            muxer.add(StreamCodec::Encoded(&video.encoder), self.video_time_base(stream), &tags, stream.disposition)?;
        muxer.set_rate(index, Some(spec.rate));
        if let Some(top) = spec.top_field_first {
            // The container's code also says how the fields are stored, which has not changed unless their order has.
            let same = matches!(stream.field_order, 2..=5) && matches!(stream.field_order, 2 | 4) == top;
            muxer.set_field_order(
                index,
                if same {
                    stream.field_order
                } else if top {
                    2
                } else {
                    3
                },
            );
        }
        let mut kept = side_data::SideData::default();
        let turnable = self.input.videos.iter().any(|video| video.stream.index == stream.index && video.is_turnable);
        let angle = stream.side_data.get(side_data::DISPLAY_MATRIX).filter(|_| !turnable);
        let others = [
            (side_data::DISPLAY_MATRIX, angle),
            (side_data::SPHERICAL, stream.side_data.get(side_data::SPHERICAL)),
            (side_data::DOLBY_RECORD, video.encoder.side_data(side_data::DOLBY_RECORD)),
            (side_data::BUFFER_MODEL, video.encoder.side_data(side_data::BUFFER_MODEL)),
        ];
        for (kind, bytes) in LASTING.map(|kind| (kind, spec.side_data(kind))).into_iter().chain(others) {
            bytes.into_iter().for_each(|bytes| kept.set(kind, bytes));
        }
        muxer.set_side_data(index, &kept)?;
        Ok(index)
    }

    fn add_routed(&self, muxer: &mut Muxer, stream: &Stream, route: &Route) -> Result<usize> {
        let mut tags = self.stream_tags(
            stream,
            if matches!(route, Route::Copied) { |key| key == "duration" } else { is_stale_for_video },
        );
        let (track, time_base) = match route {
            Route::Copied => (StreamCodec::Copied(stream), self.video_time_base(stream)),
            Route::Audio(converter) => (StreamCodec::Encoded(&converter.encoder), converter.time_base),
            Route::Text(converter) => (StreamCodec::Encoded(&converter.encoder), stream.time_base),
            Route::Attached => {
                let (extension, kind) =
                    if stream.codec == "mjpeg" { ("jpg", "jpeg") } else { (&*stream.codec, &*stream.codec) };
                tags.suggest("filename", &format!("cover.{extension}"));
                tags.suggest("mimetype", &format!("image/{kind}"));
                (StreamCodec::Attached(&stream.cover), stream.time_base)
            }
        };
        let index = muxer.add(track, time_base, &tags, routes::disposition(stream, route))?;
        if matches!(route, Route::Copied) && !self.container.is_quicktime() && !self.container.like_input {
            muxer.forget_padding_over(index, ENCODER_DELAY);
        }
        if stream.kind == StreamKind::Video {
            muxer.set_rate(index, stream.average_rate.or(stream.rate));
        }
        Ok(index)
    }
}
