//! Timestamps stay, and no frame is doubled or dropped.

use serde_json::Value;

use crate::support::Dir;

const VIDEO: &str = "-f lavfi -i testsrc=s=64x48:d=0.8,format=yuv420p";
const AUDIO: &str = "-f lavfi -i sine=d=0.8:r=48000";

/// In milliseconds, when each frame of a file is shown or heard, and when the file ends.
#[derive(Debug, PartialEq)]
struct Times {
    video: Vec<i64>,
    audio: Vec<i64>,
    duration: i64,
}

fn milliseconds(seconds: &Value) -> i64 {
    (seconds.as_str().unwrap().parse::<f64>().unwrap() * 1000.0).round() as i64
}

fn times(dir: &Dir, name: &str) -> Times {
    let file =
        dir.ffprobe(&format!("-show_entries frame=media_type,best_effort_timestamp_time:format=duration {name}"));
    let of = |kind: &str| {
        let frames = file["frames"].as_array().unwrap().iter().filter(|frame| frame["media_type"] == kind);
        frames.map(|frame| milliseconds(&frame["best_effort_timestamp_time"])).collect()
    };
    Times { video: of("video"), audio: of("audio"), duration: milliseconds(&file["format"]["duration"]) }
}

/// Pads a file into one of its own kind, asserts that its times stay, and returns them.
#[track_caller]
fn assert_times_stay(dir: &Dir, name: &str) -> Times {
    let before = times(dir, name);
    let report = dir.gpupad(&format!("-i {name} -w 80 --json -o out-{name}")).clean().json();
    assert_eq!(times(dir, &format!("out-{name}")), before, "{name}");
    assert_eq!(report["frames"], before.video.len(), "{name}");
    before
}

#[test]
fn a_variable_frame_rate_stays() {
    let dir = Dir::new();
    let uneven = "-vf settb=1/1000,setpts=N*N*7+N*10 -fps_mode passthrough -enc_time_base 1/1000 -c:v libx264 -bf 0";
    dir.ffmpeg(&format!("{VIDEO} {uneven} in.mkv {uneven} in.mp4"));
    for name in ["in.mkv", "in.mp4"] {
        assert_eq!(assert_times_stay(&dir, name).video[..4], [0, 17, 48, 93]);
    }
    assert_eq!(dir.video("out-in.mp4")["duration"], dir.video("in.mp4")["duration"]);
}

#[test]
fn an_ntsc_rate_stays_exact() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc=s=64x48:r=30000/1001:d=0.5,format=yuv420p in.mp4");
    assert_times_stay(&dir, "in.mp4");
    assert_eq!(dir.video("out-in.mp4")["avg_frame_rate"], "30000/1001");
}

#[test]
fn a_start_offset_stays() {
    let dir = Dir::new();
    let late = "-c:v libx264 -c:a ac3 -output_ts_offset 10";
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} {late} in.mkv {late} in.mp4 {late} in.ts"));
    for name in ["in.mkv", "in.mp4", "in.ts"] {
        assert!(assert_times_stay(&dir, name).video[0] >= 10_000);
    }
}

#[test]
fn an_edit_list_hides_the_same_frames() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} whole.mp4"));
    dir.ffmpeg("-ss 0.2 -i whole.mp4 -c copy in.mp4");
    assert_eq!(assert_times_stay(&dir, "in.mp4").video.len(), 15);
    let first = dir.frame("out-in.mp4", "yuv420p").crop((0, 0), (64, 48));
    let whole = dir.frames("whole.mp4", "yuv420p");
    assert!(first.psnr(&whole[5]) > first.psnr(&whole[0]));
}

#[test]
fn the_last_frame_keeps_its_duration() {
    let dir = Dir::new();
    let held = r"-c copy -bsf:v setts=duration=DURATION*if(eq(N\,19)\,50\,1)";
    dir.ffmpeg(&format!("{VIDEO} -bf 0 even.mp4"));
    dir.ffmpeg(&format!("-i even.mp4 {held} in.mp4 {held} in.mkv"));
    for name in ["in.mp4", "in.mkv"] {
        assert_eq!(assert_times_stay(&dir, name).duration, 2760, "{name}");
    }
}

#[test]
fn audio_that_starts_late_stays_in_sync() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} -itsoffset 0.3 -t 0.4 {AUDIO} -c:v libx264 -c:a wavpack in.mkv -c:a aac in.mp4"));
    assert!(assert_times_stay(&dir, "in.mp4").audio[0] > 250);
    assert_eq!(assert_times_stay(&dir, "in.mkv").audio[0], 300);

    dir.gpupad("-i in.mkv -w 80 -o converted.mp4").warns(&["aac"]);
    let converted = times(&dir, "converted.mp4");
    // An AAC encoder puts one frame of 21 ms before the sound.
    assert!((278..=300).contains(&(converted.audio[0] - converted.video[0])), "{converted:?}");
}

#[test]
fn frames_stops_the_picture_and_the_sound() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} in.mp4"));
    for flags in ["-w 80", ""] {
        let report = dir.gpupad(&format!("-i in.mp4 {flags} --frames 5 --json --overwrite -o out.mp4")).clean().json();
        assert_eq!(report["frames"], 5);
        let preview = times(&dir, "out.mp4");
        assert_eq!(preview.video, [0, 40, 80, 120, 160], "{flags}");
        assert!(!preview.audio.is_empty() && preview.duration < 300, "{preview:?}");
    }
}

#[test]
fn opus_keeps_its_place_beside_the_picture() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} -c:v libvpx -c:a libopus in.webm"));
    dir.gpupad("-i in.webm -w 80 -o out.webm").clean();
    let [before, after] = ["in.webm", "out.webm"].map(|name| times(&dir, name));
    assert_eq!((after.video, after.audio), (before.video, before.audio));
}

#[test]
fn a_broadcast_clock_that_is_reset_runs_on() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} -c:v libx264 -bf 0 piece.ts"));
    dir.write("in.ts", dir.read("piece.ts").repeat(2));
    dir.gpupad("-i in.ts -w 80 --backend cpu -o out.mp4").warns(&["clock jumps"]);
    assert_eq!(times(&dir, "out.mp4").video, (0..40).map(|frame| frame * 40).collect::<Vec<_>>());
}

#[test]
fn frames_that_all_have_one_time_are_all_kept() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} -c:v libvpx in.ivf"));
    // After a header of 32 bytes, each frame has its length in 4 and its time in 8.
    let (mut file, mut at) = (dir.read("in.ivf"), 32);
    while at < file.len() {
        file[at + 4..at + 12].fill(0);
        at += 12 + u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    }
    dir.write("in.ivf", file);
    dir.gpupad("-i in.ivf -w 80 --backend cpu -o out.webm").warns(&["frames", "moved"]);
    assert_eq!(times(&dir, "out.webm").video, (0..20).map(|frame| frame * 40).collect::<Vec<_>>());
}

#[test]
fn a_container_with_one_rate_warns_of_frames_that_are_off_it() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} -vf select=n-3 -fps_mode passthrough in.mkv"));
    let report = dir.gpupad("-i in.mkv -w 80 --json -o out.y4m").warns(&["constant frame rate"]).json();
    assert_eq!(report["frames"], 19);
}

#[test]
fn what_an_edit_list_hides_stays_out_of_a_container_without_them() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} whole.mp4"));
    dir.ffmpeg("-ss 0.4 -i whole.mp4 -c copy in.mp4");
    for flags in ["-w 80", ""] {
        dir.gpupad(&format!("-i in.mp4 {flags} --backend cpu --overwrite -o out.mkv")).clean();
        let output = times(&dir, "out.mkv");
        assert!(output.video.len() == 10 && output.video[0] <= 50 && output.duration < 480, "{output:?}");
    }
}

#[test]
fn late_audio_in_a_container_without_start_times_gets_a_warning() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{VIDEO} -itsoffset 0.3 {AUDIO} -c:a ac3 in.mkv"));
    dir.gpupad("-i in.mkv -w 80 --backend cpu -o out.avi").warns(&["audio", "sync"]);
}
