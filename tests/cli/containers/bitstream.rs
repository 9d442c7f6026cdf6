//! What the video's packets say beside the pictures.

use super::{PAD, SIZE, media_info};
use crate::support::{Dir, find};

#[test]
fn a_cameras_sei_is_kept_or_named_and_an_encoders_is_dropped() {
    let dir = Dir::new();
    // AVCHD's UUID and mark, then two entries: the zone, year and month, and the day and time.
    let data = b"\x17\xee\x8c\x60\xf8\x4d\x11\xd9\x8c\xd6\x08\0\x20\x0c\x9a\x66MDPM\x02\x18\x02\x19\x11\x12\x19\x25\x10\x30\x45";
    dir.clip("plain.h264", SIZE, 5, "-bf 0");
    let mut stream = dir.read("plain.h264");
    let first = find(&stream, b"\0\0\x01\x06").unwrap();
    stream.splice(first..first, [&[0, 0, 1, 6, 5, data.len() as u8][..], data, &[0x80]].concat());
    dir.write("in.h264", stream);
    dir.ffmpeg("-i in.h264 -c copy -bsf:v setts=ts=N*48000 in.m2ts");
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
    for (options, timecode) in [("25", "10:20:30:04"), ("25 -g 1", "01:02:03:04"), ("30000/1001", "01:00:00;02")] {
        dir.clip("in.m2v", SIZE, 5, &format!("-r {options} -gop_timecode {timecode}"));
        dir.gpupad(&format!("-i in.m2v {PAD} -o out.m2v")).clean();
        assert_eq!(media_info(&dir, "out.m2v", "Video")[0]["TimeCode_FirstFrame"], timecode);
        dir.gpupad(&format!("-i in.m2v {PAD} --codec h264 -o out.mp4")).warns(&[timecode, "lost"]);
        dir.gpupad(&format!("-i in.m2v {PAD} -o out.mxf")).ok();
        assert_eq!(media_info(&dir, "out.mxf", "Other")[0]["TimeCode_FirstFrame"], timecode);
    }
    // From its second GOP on, which is open, the first frame that can be shown is number 6.
    dir.clip("whole.m2v", SIZE, 12, "-r 25 -g 6 -bf 2 -gop_timecode 01:00:00:00");
    let whole = dir.read("whole.m2v");
    dir.write("cut.m2v", &whole[4 + find(&whole[4..], b"\0\0\x01\xb3").unwrap()..]);
    dir.gpupad(&format!("-i cut.m2v {PAD} -o out.m2v")).ok();
    assert_eq!(dir.frames("out.m2v", "gray").len(), 6);
    assert_eq!(media_info(&dir, "out.m2v", "Video")[0]["TimeCode_FirstFrame"], "01:00:00:06");
}

#[test]
fn user_data_that_no_decoder_passes_on_is_named() {
    let dir = Dir::new();
    let cases: [(_, &[u8], &[u8], _); 3] = [
        ("h264", b"\0\0\x01\x41", b"\0\0\x01\x06\x04\x07\xb5\x12\x34mine\x80", "unknown kind"),
        ("m2v", b"\0\0\x01\x01", b"\0\0\x01\xb2serial 1234", "unknown kind"),
        ("m2v", b"\0\0\x01\x01", b"\0\0\x01\xb2GA94\x06\xcf\xc0\x08\xc0\x28", "bar data"),
    ];
    for (kind, slice, data, name) in cases {
        dir.clip(&format!("plain.{kind}"), SIZE, 40, "-bf 0");
        let mut stream = dir.read(&format!("plain.{kind}"));
        let last = stream.windows(4).rposition(|part| part == slice).unwrap();
        stream.splice(last..last, data.iter().copied());
        dir.write(&format!("in.{kind}"), stream);
        dir.gpupad(&format!("-i in.{kind} {PAD} -o out.{kind}")).warns(&[name]);
        dir.gpupad(&format!("-i plain.{kind} {PAD} -o out.{kind}")).clean();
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
    dir.ffmpeg("-r 25 -i two.hevc -c copy -bsf:v setts=ts=0 two.mp4");
    for name in ["two.hevc", "two.mp4"] {
        dir.gpupad(&format!("-i {name} {PAD} --preset ultrafast -o out.mkv")).warns(&["second view"]);
    }
    dir.gpupad("-i two.mp4 -o copy.mp4").clean();
    dir.gpupad(&format!("-i one.hevc {PAD} --preset ultrafast -o out.mkv")).clean();
}
