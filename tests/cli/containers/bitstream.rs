//! What the video's packets say beside the pictures.

use super::{PAD, SIZE, media_info};
use crate::support::{Dir, find};

#[test]
fn a_cameras_sei_is_kept_or_named_and_an_encoders_is_dropped() {
    let dir = Dir::new();
    // AVCHD's UUID and mark, then two entries: the zone, year and month, and the day and time.
    let data = "17ee8c60-f84d-11d9-8cd6-0800200c9a66+MDPM\x02\x18\x02\x19\x11\x12\x19\x25\x10\x30\x45";
    dir.clip(
        "in.m2ts",
        SIZE,
        5,
        &format!("-c:v libx264 -bsf:v 'filter_units=remove_types=6,h264_metadata=sei_user_data={data}'"),
    );
    let date = dir.tags("in.m2ts")["H264:DateTimeOriginal"].take();
    assert!(date.as_str().unwrap().starts_with("1911:12:25 10:30:45"), "{date}");
    dir.gpupad(&format!("-i in.m2ts {PAD} -o out.m2ts")).clean();
    assert_eq!(dir.tags("out.m2ts")["H264:DateTimeOriginal"], date);
    assert_eq!(dir.read("out.m2ts").windows(11).filter(|part| part == b"x264 - core").count(), 1);
    dir.gpupad(&format!("-i in.m2ts {PAD} --codec hevc --preset ultrafast -o out.mkv")).ok();
    assert!(find(&dir.read("out.mkv"), b"MDPM").is_some());
    dir.gpupad(&format!("-i in.m2ts {PAD} --codec mpeg4 -o out.mkv")).warns(&["SEI", "lost"]);
}

#[test]
fn a_gop_timecode_is_kept_or_named() {
    let dir = Dir::new();
    for (rate, timecode) in [("25", "10:20:30:04"), ("30000/1001", "01:00:00;02")] {
        dir.clip("in.m2v", SIZE, 5, &format!("-r {rate} -gop_timecode {timecode}"));
        dir.gpupad(&format!("-i in.m2v {PAD} -o out.m2v")).clean();
        assert_eq!(media_info(&dir, "out.m2v", "Video")[0]["TimeCode_FirstFrame"], timecode);
        dir.gpupad(&format!("-i in.m2v {PAD} --codec h264 -o out.mp4")).warns(&[timecode, "lost"]);
    }
}

#[test]
fn a_second_view_is_named_unless_it_is_copied() {
    let dir = Dir::new();
    dir.clip("one.hevc", (64, 64), 1, "-preset ultrafast -x265-params log-level=none:pools=none");
    let base = dir.read("one.hevc");
    // The only slice once more, in layer 1.
    let mut view = base[base.windows(3).rposition(|part| part == [0, 0, 1]).unwrap()..].to_vec();
    view[4] |= 1 << 3;
    dir.write("two.hevc", [base, view].concat());
    dir.ffmpeg("-r 25 -i two.hevc -c copy two.mp4");
    for name in ["two.hevc", "two.mp4"] {
        dir.gpupad(&format!("-i {name} {PAD} --preset ultrafast -o out.mkv")).warns(&["second view"]);
    }
    dir.gpupad("-i two.mp4 -o copy.mp4").clean();
    dir.gpupad(&format!("-i one.hevc {PAD} --preset ultrafast -o out.mkv")).clean();
}
