//! What an MP4's edit lists do to its timecodes, its chapters and its copies, which FFmpeg does not work out.

use crate::ffmpeg::timecode_after;
use crate::inventory::Inventory;
use crate::source::Source;

pub fn apply(source: &mut Source) {
    let Inventory::Mp4(movie) = source.inventory.clone() else { return };
    let mut has_chapters = false;
    for stream in source.streams.clone() {
        let Some(track) = source.track(&stream) else { continue };
        let edits = movie.edit_effect(track);
        for video in source.videos.iter_mut().filter(|video| video.stream.index == stream.index) {
            video.has_plain_times &= !edits.ends_early;
            video.has_cuts = edits.has_cuts;
        }
        if let Some((old, rate)) = stream.tags.get("timecode").zip(movie.timecode_rate(track))
            && &stream.codec_tag == b"tmcd"
            && edits.lead > 0.0
            && let Some(new) = timecode_after(&old, rate, (edits.lead * rate.value() + 0.001).floor() as i32)
        {
            let videos = source.videos.iter_mut().map(|video| &mut video.stream);
            let all = source.streams.iter_mut().chain(videos).map(|stream| &mut stream.tags).chain([&mut source.tags]);
            for tags in all.filter(|tags| tags.get("timecode").as_ref() == Some(&old)) {
                *tags = tags.clone().without(|key| key == "timecode");
                tags.suggest("timecode", &new);
            }
        }
        // Of a pipe, FFmpeg has only Nero's chapters, which go by the movie's clock.
        if movie.is_chapters(track) && source.is_file && !std::mem::replace(&mut has_chapters, true) {
            source.chapters.retain_mut(|chapter| {
                let ticks = |seconds: f64| (seconds / f64::from(chapter.time_base)).round() as i64;
                let (lead, end) = (ticks(edits.lead), edits.end.map_or(i64::MAX, ticks));
                let [start, stop] = [chapter.start, chapter.end].map(|time| time.saturating_sub(lead));
                (chapter.start, chapter.end) = (start.max(0), stop.min(end));
                (start >= 0 || stop > 0) && start < end
            });
        }
    }
}
