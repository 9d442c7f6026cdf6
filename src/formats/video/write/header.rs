//! Sets a muxer up with the input's streams, tags and chapters.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::graft::Graft;
use super::outlet::{ENCODER_DELAY, Feed, Outlet};
use super::tags::{is_stale, is_stale_for_video};
use crate::decide::items::CopiedTracks;
use crate::decide::{Codec, Container, Encoding, LASTING, Timing, cover_type};
use crate::diagnostics::{ErrorCode, OrCode};
use crate::ffmpeg::{
    CodecInfo, Disposition, MICROSECONDS, Muxer, Rational, Rescale, Stream, StreamCodec, StreamKind, Tags, side_data,
    time_base_of,
};
use crate::formats::encode::VideoEncoder;
use crate::inventory::{Fate, Inventory, Track};
use crate::io::Output;
use crate::pixels::Traits;
use crate::source::Source;

/// What a muxer is set up from.
pub struct MovieHeader<'a> {
    pub source: &'a Source,
    pub copied: CopiedTracks,
    pub container: &'a Container,
    pub outlets: Vec<&'a Outlet>,
    /// By the index of their stream in the source.
    pub tracks: BTreeMap<usize, Track>,
    pub graft: Graft,
    /// What is taken off every timestamp, and where chapters are cut, in microseconds.
    pub shift: i64,
    pub end: Option<i64>,
}

impl MovieHeader<'_> {
    /// Writes the header. The streams of the output are in the order of the outlets.
    pub fn write(&self, output: Output) -> Result<Muxer> {
        let MovieHeader { source, container, .. } = *self;
        let encodings = || self.outlets.iter().filter_map(|outlet| outlet.encoding());
        let mut muxer = Muxer::new(container.format)?;
        for outlet in &self.outlets {
            let stream = &outlet.stream;
            let index = self.add(&mut muxer, outlet)?;
            let codec = outlet.encoding().map_or(&stream.codec, |encoding| &encoding.name);
            // A graft finds each track by its number.
            if container.is_quicktime() || container.is_transport() {
                let track = self.tracks.get(&stream.index);
                let unused = self.tracks.values().map(|track| track.id).max().unwrap_or(0) + 1 + index as u32;
                muxer.set_id(index, track.map_or(unused, |track| track.id) as i32);
                if track.is_some_and(|track| track.fate == Fate::Disguised) {
                    muxer.disguise(index);
                }
            }
            // A copy keeps its own tag, as its packets may need that.
            let retagged = container.is_quicktime() && (outlet.encoding().is_some() || !container.like_input);
            if let Some(tag) = Codec::find(codec).apple_tag.filter(|_| retagged) {
                muxer.set_codec_tag(index, tag);
            }
            // It names the variant, which the encoder may lack.
            if outlet.kept.is_some() && stream.codec_tag.starts_with(b"Hap") {
                muxer.set_codec_tag(index, stream.codec_tag);
            }
        }
        let tags = self.tags();
        muxer.set_tags(&tags)?;
        self.add_programs(&mut muxer)?;
        for chapter in source.chapters.iter().filter(|_| !self.copied.chapters) {
            let ticks = |time: i64| time.rescale(MICROSECONDS, chapter.time_base);
            let mut chapter = chapter.clone();
            chapter.start = (chapter.start - ticks(self.shift)).max(0);
            chapter.end = (chapter.end - ticks(self.shift)).min(self.end.map_or(i64::MAX, ticks));
            if chapter.start <= chapter.end {
                muxer.add_chapter(&chapter)?;
            }
        }

        container.rules.options.iter().try_for_each(|(key, value)| muxer.set_option(key, value))?;
        if container.is_quicktime() {
            let has_cover = self.outlets.iter().any(|outlet| outlet.stream.kind == StreamKind::Cover);
            // The `mdta` list leaves no room for cover art.
            let has_own_keys = tags.keys().any(|key| container.lacks_atom(&key.to_ascii_lowercase()));
            // The trailer has offsets into the file, which a graft would make false.
            let fragments = "+frag_keyframe+empty_moov+delay_moov+default_base_moof+skip_trailer";
            let layout = if output.is_file() { "0" } else { fragments };
            let keys = if has_own_keys && !has_cover { "+use_metadata_tags" } else { "" };
            let has_profile = encodings().any(|encoding| encoding.side_data(side_data::ICC).is_some());
            let profile = if has_profile { "+prefer_icc+write_colr" } else { "" };
            muxer.set_option("movflags", &[layout, keys, profile].concat())?;
            muxer.set_option("use_stream_ids_as_track_ids", "1")?;
        }
        if let Some(room) = self.graft.room(&output) {
            muxer.set_option("metadata_header_padding", &room.to_string())?;
        }
        if encodings().any(|encoding| CodecInfo::find(&encoding.name).is_some_and(CodecInfo::is_intra_only)) {
            // Such packets are large and come without delay, so few should wait for a stream that has gone quiet.
            muxer.set_option("max_interleave_delta", "1000000")?;
        }
        muxer
            .start(self.graft.watch(output))
            .or_code(ErrorCode::WriteFailed)
            .with_context(|| format!("cannot start writing {}", container.name))?;
        Ok(muxer)
    }

    /// The file's tags that the muxer is to write.
    fn tags(&self) -> Tags {
        let MovieHeader { source, container, .. } = *self;
        let video = source.main_video();
        let own = self.stream_tags(&video.stream, is_stale);
        // The muxer would give the file's timecode to a video that has another.
        let has_own = container.is_quicktime() && (self.copied.timecode || own.get("timecode").is_some());
        let mut tags = source.tags.clone().without(|key| is_stale(key) || (has_own && key == "timecode"));
        if container.rules.has_one_reel {
            let timecode = own.get("timecode").or(video.gop_timecode.clone());
            for (key, value) in [("timecode", timecode), ("reel_name", own.get("reel_name"))] {
                value.iter().for_each(|value| tags.suggest(key, value));
            }
        }
        match &source.inventory {
            // The graft brings them all. MOV and MP4 have atoms of their own for the usual ones, which get them too.
            Inventory::Mp4(movie) if container.is_quicktime() => {
                let is_alike = movie.is_quicktime == (container.name == "mov");
                let is_in_header = |key: &str| matches!(key, "creation_time" | "timecode");
                tags.without(|key| !is_in_header(key) && (is_alike || container.lacks_atom(key)))
            }
            _ => tags,
        }
    }

    fn add_programs(&self, muxer: &mut Muxer) -> Result<()> {
        let MovieHeader { source, container, .. } = *self;
        let Some(first) = source.programs.first().filter(|_| container.like_input && container.is_transport()) else {
            return Ok(());
        };
        if source.programs.len() > 1 && !container.holds_programs() {
            return muxer.set_tags(&first.tags);
        }
        let place = |index: &usize| self.outlets.iter().position(|outlet| outlet.stream.index == *index);
        let mut programs = source.programs.clone();
        programs.iter_mut().for_each(|program| program.streams = program.streams.iter().filter_map(place).collect());
        programs.retain(|program| !program.streams.is_empty());
        // The muxer numbers the maps in a row.
        let count = programs.len() as u32;
        let is_free = |start: &u32| self.tracks.values().all(|track| !(*start..start + count).contains(&track.id));
        let allowed = 0x20..=0x1ffa - count;
        let own = Some(first.table_id as u32).filter(|start| allowed.contains(start));
        if let Some(start) = own.into_iter().chain(allowed).find(is_free) {
            muxer.set_option("mpegts_pmt_start_pid", &start.to_string())?;
        }
        programs.iter().try_for_each(|program| muxer.add_program(program))
    }

    fn video_time_base(&self, stream: &Stream) -> Rational {
        let video = self.source.video(stream.index);
        let fixed = video.filter(|_| self.container.rules.timing == Timing::FixedRate && !self.container.like_input);
        fixed.map_or(stream.time_base, |video| time_base_of(video.rate))
    }

    fn stream_tags(&self, stream: &Stream, stale: fn(&str) -> bool) -> Tags {
        let mut tags = stream.tags.clone().without(stale);
        if self.copied.timecode {
            return tags.without(|key| key == "timecode");
        }
        let is_rebuilt = |other: &&Stream| stream.kind == StreamKind::Video && self.source.is_rebuilt(other);
        for key in ["timecode", "reel_name"] {
            let mut rebuilt = self.source.streams.iter().filter(is_rebuilt);
            rebuilt.find_map(|other| other.tags.get(key)).iter().for_each(|value| tags.suggest(key, value));
        }
        tags
    }

    fn add_encoded(
        &self,
        muxer: &mut Muxer,
        stream: &Stream,
        encoding: &Encoding,
        video: &VideoEncoder,
    ) -> Result<usize> {
        let mut tags = self.stream_tags(stream, is_stale_for_video);
        if encoding.codec.alpha_decoder.is_some() && Traits::of(encoding.stored).alpha {
            tags.suggest("alpha_mode", "1");
        }
        let index =
            muxer.add(StreamCodec::Encoded(&video.encoder), self.video_time_base(stream), &tags, stream.disposition)?;
        muxer.set_rate(index, Some(encoding.rate));
        if let Some(top) = encoding.top_field_first {
            // The container's code also says how the fields are stored, which has not changed unless their order has.
            let same = stream.top_field_first() == Some(top);
            let fresh = if top { 2 } else { 3 };
            muxer.set_field_order(index, if same { stream.field_order } else { fresh });
        }
        let mut kept = side_data::SideData::default();
        let turnable = self.source.video(stream.index).is_some_and(|video| video.is_turnable);
        let angle = stream.side_data.get(side_data::DISPLAY_MATRIX).filter(|_| !turnable);
        let others = [
            (side_data::DISPLAY_MATRIX, angle),
            (side_data::SPHERICAL, stream.side_data.get(side_data::SPHERICAL)),
            (side_data::DOLBY_RECORD, video.encoder.side_data(side_data::DOLBY_RECORD)),
            (side_data::BUFFER_MODEL, video.encoder.side_data(side_data::BUFFER_MODEL)),
        ];
        for (kind, bytes) in LASTING.map(|kind| (kind, encoding.side_data(kind))).into_iter().chain(others) {
            bytes.into_iter().for_each(|bytes| kept.set(kind, bytes));
        }
        muxer.set_side_data(index, &kept)?;
        Ok(index)
    }

    /// Adds an outlet's stream, and gives its index.
    fn add(&self, muxer: &mut Muxer, outlet: &Outlet) -> Result<usize> {
        let stream = &outlet.stream;
        let is_copied = matches!(outlet.feed, Feed::Copied);
        let mut tags = self.stream_tags(stream, if is_copied { |key| key == "duration" } else { is_stale_for_video });
        let mut disposition = stream.disposition;
        let (codec, time_base) = match &outlet.feed {
            Feed::Video(video, encoding) => return self.add_encoded(muxer, stream, encoding, video),
            Feed::Copied => (StreamCodec::Copied(stream), self.video_time_base(stream)),
            Feed::Audio(converter) => (StreamCodec::Encoded(&converter.encoder), converter.time_base),
            Feed::Text(converter) => (StreamCodec::Encoded(&converter.encoder), stream.time_base),
            Feed::Attached => {
                let (extension, mime) = cover_type(&stream.codec);
                tags.suggest("filename", &format!("cover.{extension}"));
                tags.suggest("mimetype", &mime);
                disposition = Disposition::empty();
                (StreamCodec::Attached(&stream.cover), stream.time_base)
            }
        };
        let index = muxer.add(codec, time_base, &tags, disposition)?;
        if is_copied && !self.container.is_quicktime() && !self.container.like_input {
            muxer.forget_padding_over(index, ENCODER_DELAY);
        }
        if stream.kind == StreamKind::Video {
            muxer.set_rate(index, stream.average_rate.or(stream.rate));
        }
        Ok(index)
    }
}
