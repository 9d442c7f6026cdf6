//! Reads a finished file back, and names whatever it lacks that the input had.
//!
//! Muxers and encoders drop what they do not know without a word, and what they know changes with each version.

use anyhow::Result;

use super::tags::{is_stale, is_stale_for_video};
use crate::decide::{Container, Decision, Encoding, items};
use crate::diagnostics::{ErrorCode, WarningCode, Warnings};
use crate::ffmpeg::side_data::{self, SideKind};
use crate::ffmpeg::{Disposition, Stream, StreamKind, Tags};
use crate::formats::video::read::read_back;
use crate::io::Input;
use crate::pad::color::{ColorTags, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::units::Ratio;
use crate::pixels::Traits;
use crate::pixels::grade::{BT709, SRGB};
use crate::source::{Source, Video};

const WATCHED: [SideKind; 8] = [
    side_data::MASTERING,
    side_data::LIGHT_LEVEL,
    side_data::HDR10_PLUS,
    side_data::HDR_VIVID,
    side_data::AMBIENT,
    side_data::ICC,
    side_data::STEREO,
    side_data::SPHERICAL,
];

/// Tags that containers make up for themselves.
const INCIDENTAL: [&str; 7] =
    ["handler_name", "vendor_id", "filename", "mimetype", "comment-cover", "track_name", "stereo_mode"];

/// What a video stream should say of itself.
struct Promise {
    tags: ColorTags,
    is_yuv: bool,
    sar: Ratio,
    interlaced: bool,
    side_data: Vec<SideKind>,
    /// Dolby Vision's profile, or 0 if only the frames tell of it.
    dolby: Option<u8>,
}

impl Promise {
    /// Without an `encoding`, the stream is copied.
    fn new(video: &Video, encoding: Option<&Encoding>) -> Promise {
        let own = &video.format;
        let (tags, format, sar, fields) = match encoding {
            Some(new) => (new.tags, new.stored, new.sar, new.top_field_first),
            None => (own.tags, own.pix_fmt, own.sar, own.top_field_first),
        };
        let is_yuv = Traits::of(format).model == Model::Yuv;
        // A frame in an image's codec is sRGB unless it says otherwise.
        let is_image = !is_yuv && encoding.is_some_and(|new| new.codec.image.is_some());
        let is_implied = is_image && (tags.primaries, tags.transfer) == (BT709, SRGB);
        Promise {
            tags: if is_implied { ColorTags { primaries: UNSPECIFIED, transfer: UNSPECIFIED, ..tags } } else { tags },
            is_yuv,
            sar: sar.unwrap_or(Ratio::ONE),
            interlaced: fields.is_some(),
            side_data: WATCHED.into_iter().filter(|&kind| video.side_data(kind).is_some()).collect(),
            dolby: dolby_profile(video),
        }
    }

    fn losses(&self, found: &Video) -> Vec<&'static str> {
        let (old, new) = (self.tags, found.format.tags);
        let differs = |old: u32, new: u32| old != UNSPECIFIED && old != new;
        let sar = found.format.sar.unwrap_or(Ratio::ONE).value() / self.sar.value();
        let checks = [
            (self.is_yuv && !old.matrix.equals(new.matrix), "its colour matrix, which players will now guess wrong"),
            (self.is_yuv && old.full_range == Some(true) && new.full_range != Some(true), "the full range tag"),
            (differs(old.primaries, new.primaries), "the colour primaries tag"),
            (differs(old.transfer, new.transfer), "the transfer curve tag"),
            // Some containers store a display size in whole pixels.
            ((sar - 1.0).abs() * found.format.size.width as f64 > 1.0, "the pixel shape (SAR)"),
            (self.interlaced && found.format.top_field_first.is_none(), "the interlacing flag"),
            (self.dolby.is_some() && dolby_profile(found).is_none(), "Dolby Vision"),
            (
                self.dolby == Some(5) && dolby_profile(found).is_none(),
                "its true colours, which profile 5 has only with Dolby Vision",
            ),
            (
                self.dolby > Some(0) && dolby_profile(found) == Some(0),
                "the record that tells players of its Dolby Vision",
            ),
        ];
        let side_data = self.side_data.iter().filter(|&&kind| found.side_data(kind).is_none()).map(|kind| kind.name);
        checks.into_iter().filter(|(lost, _)| *lost).map(|(_, name)| name).chain(side_data).collect()
    }
}

fn dolby_profile(video: &Video) -> Option<u8> {
    let stated = video.stream.side_data.get(side_data::DOLBY_RECORD).and_then(side_data::dolby_profile);
    stated.or(video.side_data(side_data::DOLBY_RPU).map(|_| 0))
}

/// What the input had that the output should have too.
pub struct Audit {
    container: Container,
    tags: Tags,
    chapters: bool,
    streams: Vec<(Stream, Tags, Option<Promise>)>,
}

impl Audit {
    /// A preview is not `whole`, and may lack its chapters.
    pub fn new(source: &Source, decision: &Decision, container: &Container, whole: bool) -> Audit {
        let promise = |stream: &Stream| {
            let encoding = decision.pixel_plan(stream.index).map(|plan| &plan.encoding);
            source.video(stream.index).map(|video| Promise::new(video, encoding))
        };
        let kept = source.streams.iter().filter(|stream| decision.action(stream.index).is_kept());
        // A track of chapters or of a timecode that is copied needs no check, and the start of a pipe may lack it.
        let copied = items::copied_tracks(source, decision);
        let checked =
            |tags: &Tags| tags.clone().without(|key| copied.timecode && matches!(key, "timecode" | "reel_name"));
        Audit {
            container: container.clone(),
            tags: checked(&source.tags),
            chapters: whole && !source.chapters.is_empty() && !copied.chapters,
            streams: kept.map(|stream| (stream.clone(), checked(&stream.tags), promise(stream))).collect(),
        }
    }

    pub fn run(&self, written: Input, warnings: &mut Warnings) -> Result<()> {
        let name = &self.container.name;
        let found = match read_back(written) {
            Ok(found) => found,
            Err(cause) if ErrorCode::of(&cause) == ErrorCode::OutOfMemory => return Err(cause),
            Err(cause) => {
                let cause = format!("{cause:#}");
                let cause = cause.split(';').next().unwrap_or_default();
                let text = format!(
                    "the output may not play: FFmpeg does not read its video back ({cause}); try another \
                     container or --codec"
                );
                warnings.add(WarningCode::OutputUnreadable, text);
                return Ok(());
            }
        };
        let mut lose = |code, what: &str, lost: String| {
            if !lost.is_empty() {
                warnings
                    .add(code, format!("{what} loses {lost}: this FFmpeg does not write that to {name} in this codec"));
            }
        };
        let everywhere: Vec<&Tags> = found.streams.iter().map(|stream| &stream.tags).collect();
        let mut lost = lost_tags(&self.tags.clone().without(is_stale), &found.tags, &everywhere);
        lost.extend((self.chapters && found.chapters.is_empty()).then(|| "its chapters".to_owned()));
        lose(WarningCode::TagsLost, "the file", lost.join(", "));

        // QuickTime has a reel's name on the timecode's track.
        let of_data = found.streams.iter().filter(|stream| stream.kind == StreamKind::Data).map(|stream| &stream.tags);
        let nearby: Vec<&Tags> = of_data.chain([&found.tags]).collect();
        for (number, (stream, tags, promise)) in self.streams.iter().enumerate() {
            let earlier = self.streams[..number].iter().filter(|(other, ..)| other.kind == stream.kind).count();
            let Some(twin) = found.streams.iter().filter(|other| other.kind == stream.kind).nth(earlier) else {
                continue;
            };
            let incidental = |key: &str| {
                is_stale_for_video(key)
                    || INCIDENTAL.contains(&key)
                    || key == "creation_time"
                    // FFmpeg writes a track's name, and does not always read it.
                    || (key == "title" && self.container.is_quicktime())
                    || (stream.kind == StreamKind::Cover && key == "comment")
            };
            let mut lost = lost_tags(&tags.clone().without(incidental), &twin.tags, &nearby);
            // Only a choice among several makes the default mean anything.
            let flags = stream.disposition.difference(twin.disposition).difference(Disposition::DEFAULT);
            lost.extend(flags.iter_names().map(|(flag, _)| format!("the {} flag", flag.to_lowercase())));
            lose(WarningCode::TagsLost, &stream.label(), lost.join(", "));
            if let (Some(promise), Some(video)) = (promise, found.video(twin.index)) {
                lose(WarningCode::PictureTagsLost, &stream.label(), promise.losses(video).join(", "));
            }
        }
        Ok(())
    }
}

/// The tags of `old` whose key is not in `new`, and whose value is neither there nor `nearby`.
fn lost_tags(old: &Tags, new: &Tags, nearby: &[&Tags]) -> Vec<String> {
    let is_lost = |key: &String| {
        let value = old.get(key).unwrap_or_default();
        let unset =
            ["", "und"].contains(&&*value) || ["1970-01-01", "1904-01-01"].iter().any(|date| value.starts_with(date));
        let has_value = |tags: &&Tags| tags.keys().any(|other| tags.get(&other).as_ref() == Some(&value));
        !unset && new.get(key).is_none_or(|new| new == "und") && !nearby.iter().chain([&new]).any(has_value)
    };
    old.keys().filter(is_lost).map(|key| format!("the tag {}", key.escape_debug())).collect()
}
