//! The output follows the input's encode: its key frames, frame types, profile, level, rate and size.

use serde_json::Value;

use crate::support::{Dir, Run, warning_codes};

const SIZE: (usize, usize) = (160, 96);
/// A picture that costs bytes in every frame, as a camera's does.
const GRAIN: &str = "-vf scale=320:192,noise=alls=30:allf=t,scale=160:96";

fn pad(dir: &Dir, input: &str, flags: &str) -> String {
    let output = format!("out-{input}");
    dir.gpupad(&format!("-i {input} -w iw+32 --backend cpu --overwrite -o {output} {flags}")).clean();
    output
}

/// A letter for each frame as it is shown: `K` for a key frame, or else its type.
fn types(dir: &Dir, name: &str) -> String {
    let listing = dir.ffprobe(&format!("-select_streams v:0 -show_entries frame=key_frame,pict_type {name}"));
    let letter = |frame: &Value| if frame["key_frame"] == 1 { "K".into() } else { text(&frame["pict_type"]) };
    listing["frames"].as_array().unwrap().iter().map(letter).collect()
}

fn keys(dir: &Dir, name: &str) -> Vec<usize> {
    types(dir, name).match_indices('K').map(|(index, _)| index).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn bytes(dir: &Dir, name: &str) -> f64 {
    let listing = dir.ffprobe(&format!("-select_streams v:0 -show_entries packet=size {name}"));
    listing["packets"].as_array().unwrap().iter().map(|packet| text(&packet["size"]).parse::<f64>().unwrap()).sum()
}

/// The first value of a syntax element in a stream's headers.
fn element(dir: &Dir, name: &str, element: &str) -> Option<u64> {
    let log = dir.ffmpeg(&format!("-v info -i {name} -c copy -bsf:v trace_headers -frames:v 1 -f null -")).stderr;
    let line = log.lines().find(|line| line.split_whitespace().any(|word| word == element))?;
    line.rsplit_once(" = ")?.1.trim().parse().ok()
}

fn psnr(dir: &Dir, input: &str, output: &str) -> f64 {
    let (before, after) = (dir.frames(input, "gray"), dir.frames(output, "gray"));
    assert_eq!(before.len(), after.len());
    let each = before.iter().zip(&after).map(|(before, after)| after.crop((0, 0), SIZE).psnr(before).min(99.0));
    each.sum::<f64>() / before.len() as f64
}

#[test]
fn frame_types_are_the_inputs() {
    let dir = Dir::new();
    let uneven = "-force_key_frames 0,0.28,0.36,1.2";
    for (name, options, has_b_frames) in [
        ("pyramid.mp4", format!("-c:v libx264 -x264-params b-adapt=0:bframes=3 {uneven}"), true),
        ("long-runs.mkv", "-c:v libx264 -x264-params b-adapt=0:bframes=12".into(), true),
        ("open.ts", "-c:v libx264 -x264-params b-adapt=0:bframes=2:open-gop=1:keyint=12".into(), true),
        ("bare.h264", "-c:v libx264 -x264-params b-adapt=0:bframes=2:keyint=14".into(), true),
        ("low-delay.flv", format!("-c:v libx264 -bf 0 {uneven}"), false),
        ("intra.mov", "-c:v libx264 -g 1".into(), false),
        ("low-delay-hevc.mp4", format!("-c:v libx265 -x265-params log-level=none:bframes=0 {uneven}"), false),
        ("dvd.mpg", "-c:v mpeg2video -bf 2 -g 15".into(), true),
        ("intra.m2v", "-c:v mpeg2video -g 1".into(), false),
        ("simple.avi", format!("-c:v mpeg4 -g 100 {uneven}"), false),
        ("advanced.mp4", "-c:v mpeg4 -bf 2 -g 9".into(), true),
    ] {
        dir.clip(name, SIZE, 40, &options);
        let wanted = types(&dir, name);
        assert_eq!(wanted.contains('B'), has_b_frames, "{name}: {wanted}");
        assert_eq!(types(&dir, &pad(&dir, name, "")), wanted, "{name}");
    }
}

#[test]
fn key_frames_are_the_inputs_in_every_codec() {
    let dir = Dir::new();
    let uneven = "-force_key_frames 0,0.28,1.2";
    for (name, options, flags) in [
        ("hevc.mp4", format!("-c:v libx265 -forced-idr 1 -x265-params log-level=none {uneven}"), ""),
        ("vp9.webm", format!("-c:v libvpx-vp9 -cpu-used 8 {uneven}"), ""),
        ("vp8.webm", format!("-c:v libvpx {uneven}"), ""),
        ("h264.mkv", format!("-c:v libx264 {uneven}"), "--codec hevc"),
        ("crf.mkv", format!("-c:v libx264 {uneven}"), "--crf 30 --preset ultrafast"),
    ] {
        dir.clip(name, SIZE, 40, &options);
        assert_eq!(keys(&dir, name), [0, 7, 30], "{name}");
        assert_eq!(keys(&dir, &pad(&dir, name, flags)), [0, 7, 30], "{name}");
    }
    for (encoder, interval) in [("ffv1", 1), ("ffv1", 5), ("libaom-av1", 1), ("libaom-av1", 9)] {
        dir.clip("in.mkv", SIZE, 20, &format!("-c:v {encoder} -cpu-used 8 -g {interval} -keyint_min {interval}"));
        assert_eq!(keys(&dir, &pad(&dir, "in.mkv", "")), (0..20).step_by(interval).collect::<Vec<_>>(), "{encoder}");
    }
}

#[test]
fn a_pipe_is_followed_as_a_file_is() {
    let dir = Dir::new();
    dir.clip("in.ts", SIZE, 90, "-c:v libx264 -x264-params b-adapt=0:bframes=3:keyint=41");
    Run::with_input(&mut dir.command("-i - -w iw+32 --backend cpu -o out.ts"), &dir.read("in.ts")).clean();
    assert_eq!(types(&dir, "out.ts"), types(&dir, "in.ts"));
}

#[test]
fn the_profile_and_a_level_that_fits_are_kept() {
    let dir = Dir::new();
    for (options, profile, level) in [
        ("-profile:v baseline -level 3.0", "Constrained Baseline", 30),
        ("-profile:v main -level 4.1", "Main", 41),
        ("-profile:v high -level 1.3", "High", 13),
        // Level 1 has 99 macroblocks and 1485 a second. The canvas has 72, and 1800 a second.
        ("-profile:v baseline -level 1", "Constrained Baseline", 11),
    ] {
        dir.clip("in.mp4", SIZE, 12, &format!("-c:v libx264 {options}"));
        let video = dir.video(&pad(&dir, "in.mp4", ""));
        assert_eq!((text(&video["profile"]), &video["level"]), (profile.into(), &level.into()), "{options}");
        assert_eq!(video["has_b_frames"] == 0, profile.contains("Baseline"), "{options}");
    }
    dir.clip("in.m2v", SIZE, 12, "-c:v mpeg2video -profile:v 5 -level 8");
    assert_eq!(dir.video(&pad(&dir, "in.m2v", ""))["profile"], "Simple");
}

#[test]
fn a_stream_that_no_level_allows_is_warned_of() {
    let dir = Dir::new();
    dir.clip("in.mkv", (1920, 1080), 2, "-c:v libx264 -preset veryfast -flags +ildct -vf setfield=tff -level 4.0");
    // Fields end at level 4.1, with 8192 macroblocks. 127 by 68 take level 4.2.
    let report = dir.gpupad("-i in.mkv -w iw+100 --backend cpu --json -o wide.mkv").warns(&["level"]).json();
    assert_eq!((warning_codes(&report), &dir.video("wide.mkv")["level"]), (vec!["level-exceeded"], &42.into()));
    dir.gpupad("-i in.mkv -h 1088 --backend cpu -o tall.mkv").clean();
    assert_eq!(dir.video("tall.mkv")["level"], 40);

    dir.clip("in.m2v", (720, 576), 2, "-c:v mpeg2video");
    // ITU-T H.262, table 8-3: 8 is Main, and 6 is High-1440.
    assert_eq!([dir.video("in.m2v"), dir.video(&pad(&dir, "in.m2v", ""))].map(|video| video["level"].clone()), [8, 6]);
    dir.gpupad("-i in.m2v -w 2048 --backend cpu -o wide.m2v").warns(&["level"]);
}

#[test]
fn the_size_follows_a_poor_input_and_a_rich_one() {
    let dir = Dir::new();
    for (name, options) in [
        ("poor.mp4", "-c:v libx264 -crf 33"),
        ("rich.mp4", "-c:v libx264 -crf 10"),
        ("deep.mp4", "-c:v libx264 -crf 24 -pix_fmt yuv420p10le"),
        ("poor.mpg", "-c:v mpeg2video -bf 2 -q:v 14"),
        ("rich.avi", "-c:v mpeg4 -qmin 1 -q:v 1"),
        ("mjpeg.avi", "-c:v mjpeg -pix_fmt yuvj420p -q:v 9"),
        ("poor-hevc.mp4", "-c:v libx265 -x265-params log-level=none -crf 32"),
    ] {
        dir.clip(name, SIZE, 150, &format!("{GRAIN} {options}"));
        let share = bytes(&dir, &pad(&dir, name, "")) / bytes(&dir, name);
        assert!((0.85..=1.35).contains(&share), "{name}: {share}");
        let share = bytes(&dir, &pad(&dir, name, "-h ih+32 -x 18 -y 22")) / bytes(&dir, name);
        assert!((1.0..=1.8).contains(&share), "{name} off the grid: {share}");
    }
}

#[test]
fn following_keeps_more_than_ffmpeg_in_fewer_bytes() {
    let dir = Dir::new();
    for (name, made, theirs) in [
        ("in.mp4", "-c:v libx264 -preset veryfast -bf 0 -g 10 -qp 26", "-c:v libx264 -crf 13"),
        ("in.mpg", "-c:v mpeg2video -bf 2 -q:v 6", "-c:v mpeg2video -q:v 4"),
    ] {
        dir.clip(name, SIZE, 100, &format!("{GRAIN} {made}"));
        let (ours, other) = (pad(&dir, name, ""), format!("ffmpeg-{name}"));
        dir.ffmpeg(&format!("-i {name} -vf pad=iw+32 {theirs} {other}"));
        let [ours, other] = [ours, other].map(|output| (bytes(&dir, &output), psnr(&dir, name, &output)));
        assert!(ours.0 < other.0 && ours.1 > other.1, "{name}: {ours:?} against {other:?}");
    }
}

#[test]
fn scaling_and_a_border_with_detail_get_their_share_of_bytes() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 100, &format!("{GRAIN} -c:v libx264 -crf 26"));
    let share = |flags: &str| {
        dir.gpupad(&format!("-i in.mp4 {flags} --backend cpu --overwrite -o out.mp4")).clean();
        bytes(&dir, "out.mp4") / bytes(&dir, "in.mp4")
    };
    let shares = ["-w iw*2", "-w iw*2 --fill wrap", "--fit 320x320", "--fit 80x80"].map(share);
    assert!(shares[0] < 1.35 && shares[1] > 1.6 && shares[2] > 2.0 && shares[3] < 0.8, "{shares:?}");
}

#[test]
fn a_constant_rate_is_kept_and_declared() {
    let dir = Dir::new();
    let rate = "-b:v 400k -minrate 400k -maxrate 400k -bufsize 200k";
    for (name, options, elements) in [
        ("in.mxf", "-c:v mpeg2video -bf 2", ["bit_rate_value", "vbv_buffer_size_value"]),
        ("in.ts", "-c:v libx264 -nal-hrd cbr", ["bit_rate_value_minus1[0]", "cbr_flag[0]"]),
    ] {
        dir.clip(name, SIZE, 100, &format!("{GRAIN} {options} {rate}"));
        let output = pad(&dir, name, "");
        let share = bytes(&dir, &output) / bytes(&dir, name);
        assert!((share - 1.0).abs() < 0.05, "{name}: {share}");
        for key in elements {
            assert_eq!(element(&dir, &output, key), Some(element(&dir, name, key).unwrap()), "{name}: {key}");
        }
    }
    assert_eq!(dir.video("out-in.mxf")["bit_rate"], "400000");
    dir.gpupad("-i in.mxf -w iw*8 -h ih*6 --fill wrap -o tiled.mxf").warns(&["does not fit the bit rate"]);
}

#[test]
fn a_rate_that_the_input_declares_and_breaks_does_not_starve_the_output() {
    let dir = Dir::new();
    dir.clip("in.m2v", SIZE, 50, &format!("{GRAIN} -c:v mpeg2video -q:v 2"));
    // The 18 bits after the size and the frame rate are the bit rate, in units of 400 bits a second.
    let mut file = dir.read("in.m2v");
    file[8..10].copy_from_slice(&[0, 20]);
    dir.write("in.m2v", file);
    assert_eq!(element(&dir, "in.m2v", "bit_rate_value"), Some(83));
    assert!(bytes(&dir, &pad(&dir, "in.m2v", "")) > 0.9 * bytes(&dir, "in.m2v"));
}

#[test]
fn the_users_choices_win() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 50, &format!("{GRAIN} -c:v libx264 -profile:v baseline -g 10 -crf 30"));
    let signed = |flags: &str, words: &[&str]| {
        let file = String::from_utf8_lossy(&dir.read(&pad(&dir, "in.mp4", flags))).into_owned();
        words.iter().for_each(|word| assert!(file.contains(&format!(" {word} ")), "{flags} lacks {word}"));
        (keys(&dir, "out-in.mp4"), text(&dir.video("out-in.mp4")["profile"]))
    };
    let followed = (vec![0, 10, 20, 30, 40], "Constrained Baseline".to_owned());
    assert_eq!(signed("--crf 12", &["crf=12.0"]), followed);
    assert!(bytes(&dir, "out-in.mp4") > 2.0 * bytes(&dir, "in.mp4"));
    assert_eq!(signed("--preset slow", &["subme=8", "psy=1"]), followed);
    assert_eq!(signed("--bitrate 300k", &["bitrate=300"]), followed);
    assert_eq!(signed("--encoder-option g=25", &["keyint=25"]).0, [0, 25]);
    assert_eq!(signed("--encoder-option profile=high", &["8x8dct=1"]).1, "High");
    for unrelated in ["flags=+global_header", "x264opts=aq-mode=2", "bf=0"] {
        assert_eq!(signed(&format!("--encoder-option {unrelated}"), &[]), followed, "{unrelated}");
    }
    assert_eq!(signed("--encoder-option bf=3", &["bframes=3"]), (followed.0.clone(), "High".into()));
    for finest in ["--crf 0", "--encoder-option qp=0"] {
        assert_eq!(signed(finest, &["rc=cqp"]).1, "High 4:4:4 Predictive");
    }
    // Level 2.1 is the first to allow 3 Mb/s.
    assert_eq!(dir.video(&pad(&dir, "in.mp4", "--bitrate 3M"))["level"], 21);
    assert_eq!(signed("--no-follow", &["crf=18.0", "subme=7", "bframes=3"]), (vec![0], "High".into()));
}

#[test]
fn every_encoder_takes_a_bit_rate_with_the_inputs_key_frames() {
    let dir = Dir::new();
    dir.clip("in.mkv", SIZE, 24, "-c:v libx264 -g 10");
    for codec in ["h264", "hevc", "av1", "libaom-av1", "vp9", "vp8", "mpeg2video", "mpeg4"] {
        let output = pad(&dir, "in.mkv", &format!("--codec {codec} --bitrate 200k"));
        assert_eq!(keys(&dir, &output), [0, 10, 20], "{codec}");
    }
}

#[test]
fn the_quick_prores_encoder_is_used_only_where_it_keeps_everything() {
    let dir = Dir::new();
    for (options, encoder) in [
        ("-pix_fmt yuv422p10le -vf setparams=color_trc=bt709", "prores_aw"),
        ("-pix_fmt yuv422p10le -vf setparams=color_trc=iec61966-2-1", "prores_ks"),
        ("-pix_fmt yuva444p10le", "prores_ks"),
    ] {
        dir.clip("in.mov", SIZE, 2, &format!("-c:v prores_ks {options}"));
        let report = dir.gpupad("-i in.mov -w iw+6 -x 6 --json --overwrite -o out.mov").ok().json();
        assert_eq!(report["codec"], encoder, "{options}");
        let transfer = |name: &str| dir.ffprobe(&format!("-show_entries frame=color_transfer {name}"))["frames"].take();
        assert_eq!(transfer("out.mov"), transfer("in.mov"));
    }
}

#[test]
fn the_choices_are_shown() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 10, "-c:v libx264 -profile:v main -level 3.1");
    let (line, words) = ("-i in.mp4 -w iw+32 --backend cpu -o out.mp4", ["frame types", "Main", "3.1", "CRF"]);
    let planned = dir.gpupad(&format!("{line} --dry-run")).ok().text();
    assert!(words.iter().all(|word| planned.contains(word)), "{planned}");
    let report = dir.gpupad(&format!("{line} -v --json")).ok().says(&words).json();
    assert!(planned.contains(&text(&report["encoding"])), "{report}");
    assert_eq!(dir.gpupad(&format!("{line} --no-follow --overwrite --json")).ok().json().get("encoding"), None);
}

#[test]
fn absurd_marks_do_not_become_key_frames() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 40, "-c:v libx264 -bf 0 -g 20");
    // An MP4 with no table of sync samples says that every frame is one.
    let mut file = dir.read("in.mp4");
    let at = crate::support::find(&file, b"stss").unwrap();
    file[at..at + 4].copy_from_slice(b"free");
    dir.write("in.mp4", file);
    assert_eq!(keys(&dir, &pad(&dir, "in.mp4", "")), [0, 20]);
}

#[test]
fn a_run_of_b_frames_that_the_survey_did_not_see_is_cut_short() {
    let dir = Dir::new();
    dir.clip("a.h264", SIZE, 40, "-c:v libx264 -x264-params b-adapt=0:bframes=1");
    dir.clip("b.h264", SIZE, 40, "-c:v libx264 -x264-params b-adapt=0:bframes=16");
    let joined = [dir.read("a.h264"), dir.read("b.h264")].concat();
    Run::with_input(&mut dir.command("-i - -w iw+32 --backend cpu -o out.h264"), &joined).ok();
    assert_eq!((types(&dir, "out.h264").len(), keys(&dir, "out.h264")), (80, vec![0, 40]));
}

#[test]
fn a_jpeg_keeps_its_tables_or_gets_them_a_little_finer() {
    let dir = Dir::new();
    let (width, height) = (640, 480);
    let source = format!("-f lavfi -i mandelbrot=s={width}x{height} -frames:v 1 -vf noise=alls=12");
    let mut file = Vec::new();
    let pixels = dir.ffmpeg(&format!("{source} -pix_fmt rgb24 -f rawvideo -")).stdout;
    jpeg_encoder::Encoder::new(&mut file, 75).encode(&pixels, width, height, jpeg_encoder::ColorType::Rgb).unwrap();
    dir.write("in.jpg", &file);
    let share = |flags: &str| {
        dir.gpupad(&format!("-i in.jpg {flags} --overwrite -o out.jpg")).clean();
        dir.read("out.jpg").len() as f64 / file.len() as f64
    };
    let estimate = |name: &str| dir.tool("exiftool", &format!("-s3 -JPEGQualityEstimate {name}")).text();
    assert!(share("--margin 48") < 1.1);
    assert_eq!(estimate("out.jpg"), estimate("in.jpg"));
    let off_grid = share("--margin 50");
    assert!(off_grid < 1.35, "{off_grid}");
    assert!((76..88).contains(&estimate("out.jpg").trim().parse().unwrap()));
    share("--margin 50 --no-follow");
    assert_eq!(estimate("out.jpg").trim(), "92");
}

#[test]
fn every_run_gives_the_same_bytes() {
    let dir = Dir::new();
    for (name, codec) in [("in.mp4", "libx264"), ("in.mov", "mpeg4 -bf 2")] {
        dir.clip(name, (256, 256), 3, &format!("-c:v {codec}"));
        let first = dir.read(&pad(&dir, name, "--threads 16"));
        assert!((0..12).all(|_| dir.read(&pad(&dir, name, "--threads 16")) == first), "{codec}");
    }
}
