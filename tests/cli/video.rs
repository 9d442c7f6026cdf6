//! The codec, its quality and its options.

use serde_json::Value;

use crate::support::{Dir, Frame, find, has_encoder, size};

/// Makes each file from one source, with FFmpeg's options for it.
fn encode(dir: &Dir, source: &str, files: &[(&str, &str)]) {
    let outputs: Vec<_> = files.iter().map(|(name, options)| format!("-frames:v 3 {options} {name}")).collect();
    dir.ffmpeg(&format!("-f lavfi -i {source} {}", outputs.join(" ")));
}

/// Pads the files to 96 wide in one run, as `out/NAME`.
fn pad_all(dir: &Dir, files: &[(&str, &str)], flags: &str) -> Vec<Value> {
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    dir.gpupad(&format!("-i {} -w 96 {flags} --json -o out/", names.join(" "))).clean().json_lines()
}

fn in_folder<'a>(folder: &str, files: &[(&str, &str)], pix_fmt: &'a str) -> Vec<(String, &'a str)> {
    files.iter().map(|(name, _)| (format!("{folder}/{name}"), pix_fmt)).collect()
}

/// Asserts that each 64x64 file has kept its codec and its looks in [`pad_all`].
fn assert_look_unchanged(dir: &Dir, files: &[(&str, &str)]) {
    let before = dir.frame_of_each(&in_folder(".", files, "yuv420p"), (64, 64));
    let after = dir.frame_of_each(&in_folder("out", files, "yuv420p"), (96, 64));
    for (((name, _), before), after) in files.iter().zip(before).zip(after) {
        let (input, output) = (dir.video(name), dir.video(&format!("out/{name}")));
        for key in ["codec_name", "pix_fmt", "nb_read_frames"] {
            assert_eq!(output[key], input[key], "{key} of {name}");
        }
        let psnr = after.crop((0, 0), (64, 64)).psnr(&before);
        assert!(psnr > 37.0, "{name}: {psnr} dB");
    }
}

/// Makes three frames of Hap, clear on the left and half opaque on the right. Not every FFmpeg can encode it.
fn hap_with_alpha(dir: &Dir, name: &str) {
    let block = |alpha| [alpha, alpha, 0, 0, 0, 0, 0, 0, 0x26, 0xc3, 0x26, 0xc3, 0, 0, 0, 0];
    let blocks = [block(0).repeat(8), block(128).repeat(8)].concat().repeat(12);
    // The last byte of the header stands for DXT5 with no further compression.
    let header = (blocks.len() as u32 | 0xae << 24).to_le_bytes();
    dir.write("frame.bin", [&header[..], &blocks].concat());
    let source = "-f image2 -loop 1 -video_size 64x48 -c:v hap -tag:v Hap5 -i frame.bin";
    dir.ffmpeg(&format!("{source} -frames:v 3 -c copy -tag:v Hap5 {name}"));
}

#[test]
fn the_codec_stays_and_the_picture_looks_unchanged() {
    let dir = Dir::new();
    let files = [
        ("h264.mkv", "-c:v libx264 -pix_fmt yuv422p10le"),
        ("hevc.mp4", "-c:v libx265 -x265-params log-level=none"),
        ("av1.mkv", "-c:v libaom-av1 -cpu-used 8"),
        ("vp8.webm", "-c:v libvpx"),
        ("vp9.webm", "-c:v libvpx-vp9"),
        ("mpeg2.ts", "-c:v mpeg2video -q 2"),
        ("mpeg4.avi", "-c:v mpeg4 -q 2"),
        ("mjpeg.avi", "-c:v mjpeg -pix_fmt yuvj422p -q 2"),
        ("wmv.wmv", "-c:v wmv2 -q 2"),
    ];
    encode(&dir, "testsrc=s=64x64,format=yuv420p", &files);
    let reports = pad_all(&dir, &files, "");
    let av1 = reports.iter().find(|report| report["input"] == "av1.mkv").unwrap();
    assert_eq!(av1["codec"], if has_encoder("libsvtav1") { "libsvtav1" } else { "libaom-av1" }, "{av1}");
    assert_look_unchanged(&dir, &files);
}

#[test]
fn theora_stays_or_is_refused_by_a_build_without_its_encoder() {
    let dir = Dir::new();
    if has_encoder("libtheora") {
        let files = [("theora.ogv", "-c:v libtheora -q 8")];
        encode(&dir, "testsrc=s=64x64,format=yuv420p", &files);
        pad_all(&dir, &files, "");
        assert_look_unchanged(&dir, &files);
    } else {
        dir.clip("in.mp4", (64, 64), 3, "");
        dir.gpupad("-i in.mp4 -w 96 --codec theora -o out.ogv").fails(2, &["theora", "encoder"]);
        assert_eq!(dir.files(), ["in.mp4"]);
        dir.gpupad("-i in.mp4 -w 96 -o out.ogv").ok();
        let video = dir.video("out.ogv");
        assert_eq!((&video["codec_name"], size(&video)), (&"vp8".into(), (96, 64)));
    }
}

#[test]
fn lossless_stays_lossless() {
    let dir = Dir::new();
    let files = [
        ("ffv1.mkv", "-c:v ffv1"),
        ("ffvhuff.avi", "-c:v ffvhuff"),
        ("utvideo.avi", "-c:v utvideo"),
        ("raw.nut", "-c:v rawvideo"),
        ("h264.mp4", "-c:v libx264 -qp 0"),
        ("hevc.mp4", "-c:v libx265 -x265-params log-level=none:lossless=1"),
        ("vp9.webm", "-c:v libvpx-vp9 -lossless 1"),
    ];
    encode(&dir, "testsrc=s=64x64,format=yuv420p,noise=alls=20", &files);
    pad_all(&dir, &files, "");
    let input = dir.frame("raw.nut", "yuv420p");
    let outputs = dir.frame_of_each(&in_folder("out", &files, "yuv420p"), (96, 64));
    let lossy = files.iter().zip(outputs).filter(|(_, output)| output.crop((0, 0), (64, 64)) != input);
    assert_eq!(lossy.map(|((name, _), _)| *name).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(dir.video("out/raw.nut")["codec_name"], "rawvideo");
}

#[test]
fn lossless_can_be_asked_for() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 64), 2, "");
    let files = ["h264", "hevc", "vp9", "av1"].map(|codec| {
        dir.gpupad(&format!("-i in.mp4 -w 96 --lossless --codec {codec} --backend cpu -o {codec}.mkv")).clean();
        (format!("{codec}.mkv"), "yuv420p")
    });
    let input = dir.frame("in.mp4", "yuv420p");
    for (output, (name, _)) in dir.frame_of_each(&files, (96, 64)).iter().zip(&files) {
        assert_eq!(output.crop((0, 0), (64, 64)), input, "{name}");
    }
    dir.gpupad("-i in.mp4 -w 96 --lossless --codec mpeg2video -o out.ts").fails(2, &["lossless"]);
}

#[test]
fn prores_keeps_its_profile() {
    let dir = Dir::new();
    let files = [
        ("Proxy.mov", "-c:v prores_ks -profile:v 0"),
        ("LT.mov", "-c:v prores_ks -profile:v 1"),
        ("Standard.mov", "-c:v prores_ks -profile:v 2"),
        ("HQ.mov", "-c:v prores_ks -profile:v 3"),
        ("4444.mov", "-c:v prores_ks -profile:v 4 -pix_fmt yuv444p10le"),
        ("XQ.mov", "-c:v prores_ks -profile:v 5 -pix_fmt yuv444p10le"),
    ];
    encode(&dir, "testsrc=s=64x48,format=yuv422p10le", &files);
    let names = files.map(|(name, _)| name);
    dir.gpupad(&format!("-i {} -w 96 -o out/", names.join(" "))).ok();
    for name in names {
        assert_eq!(dir.video(&format!("out/{name}"))["profile"], name.trim_end_matches(".mov"));
    }
}

#[test]
fn a_codec_of_fixed_sizes_gives_way_with_a_warning() {
    let dir = Dir::new();
    for (codec, (width, height), options) in
        [("dvvideo", (720, 576), ""), ("dnxhd", (1280, 720), "-pix_fmt yuv422p -b:v 90M")]
    {
        dir.clip("in.mov", (width, height), 1, &format!("-c:v {codec} {options}"));
        dir.gpupad("-i in.mov -w iw+32 --overwrite -o out.mov").warns(&[&codec[..2]]);
        let output = dir.frame("out.mov", "yuv422p");
        assert_eq!(output.size(), (width + 32, height));
        let luma = |frame: &Frame| Frame::from_fn((width, height), |x, y| [frame.at(x, y)[0]]);
        let psnr = luma(&output).psnr(&luma(&dir.frame("in.mov", "yuv422p")));
        assert!(psnr > 40.0, "{codec}: {psnr} dB");
    }
    dir.clip("dv.mov", (720, 576), 1, "-c:v dvvideo");
    dir.gpupad("-i dv.mov -w iw+32 -o out.mp4").warns(&["dvvideo to h264"]);
}

#[test]
fn alpha_survives_in_every_codec_that_holds_it() {
    let dir = Dir::new();
    let files = [
        ("prores.mov", "-c:v prores_ks -profile:v 4 -pix_fmt yuva444p10le"),
        ("rle.mov", "-c:v qtrle"),
        ("ffv1.mkv", "-c:v ffv1"),
        ("vp9.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p"),
        ("vp8.webm", "-c:v libvpx -pix_fmt yuva420p -auto-alt-ref 0"),
    ];
    encode(&dir, r"testsrc=s=64x48,format=gbrap,geq=r=200:g=100:b=50:a=if(lt(X\,32)\,0\,128)", &files);
    hap_with_alpha(&dir, "hap.mov");
    for name in files.map(|(name, _)| name).into_iter().chain(["hap.mov"]) {
        dir.gpupad(&format!("-i {name} -w 96 --backend cpu -o out-{name}")).ok();
        // FFmpeg's own decoders of VP8 and VP9 ignore alpha.
        let decoder = match name {
            "vp9.webm" => "-c:v libvpx-vp9",
            "vp8.webm" => "-c:v libvpx",
            _ => "",
        };
        let output = dir.decode(&format!("{decoder} -i out-{name}"), "", "rgba").remove(2);
        let alpha = [16, 48, 80].map(|x| output.at(x, 24)[3]);
        assert!(matches!(alpha, [..4, 125..132, 252..=255]), "{name}: {alpha:?}");
    }
    assert_eq!(dir.video("out-hap.mov")["codec_name"], if has_encoder("hap") { "hap" } else { "prores" });
}

#[test]
fn a_plan_that_changes_nothing_copies_the_packets() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 8, "");
    let packets = |name| dir.ffmpeg(&format!("-i {name} -map 0:v -c copy -f data -")).stdout;
    let original = packets("in.mp4");
    for (flags, name) in [("--pad ceil(iw/2)*2:ceil(ih/2)*2", "out.mp4"), ("--fit 64x48", "out.mkv")] {
        let report = dir.gpupad(&format!("-i in.mp4 {flags} --json -o {name}")).clean().json();
        assert_eq!((&report["backend"], &report["frames"]), (&"copy".into(), &8.into()));
        assert!(packets(name) == original, "{name} was encoded again");
    }
    for flags in ["--crf 40", "--codec ffv1", "--pix-fmt yuv444p"] {
        let report = dir.gpupad(&format!("-i in.mp4 {flags} --backend cpu --json --overwrite -o out.mkv")).ok().json();
        assert_ne!(report["backend"], "copy", "{flags}");
    }
}

#[test]
fn quality_flags_and_options_reach_the_encoder() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 2, "");
    // x264 writes its settings into the stream.
    for (flags, settings) in [
        ("--crf 31 --preset ultrafast", ["crf=31.0", "cabac=0"]),
        ("--bitrate 300k", ["rc=abr", "bitrate=300 "]),
        ("--encoder-option g=7 --encoder-option x264-params=bframes=1", ["keyint=7 ", "bframes=1 "]),
    ] {
        dir.gpupad(&format!("-i in.mp4 -w 80 {flags} --backend cpu --overwrite -o out.mp4")).clean();
        let file = dir.read("out.mp4");
        assert!(settings.iter().all(|setting| find(&file, setting.as_bytes()).is_some()), "{flags}");
    }
}

#[test]
fn the_container_picks_the_codec_where_it_cannot_hold_the_inputs() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 2, "");
    dir.gpupad("-i in.mp4 -w 80 --format webm -o out.bin").ok();
    let video = dir.video("out.bin");
    assert_eq!((&video["codec_name"], size(&video)), (&"vp9".into(), (80, 48)));
}

#[test]
fn a_codec_or_option_that_cannot_work_is_a_usage_error() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    dir.gpupad("-i in.y4m -w 80 --codec h246 -o out.mp4").fails(2, &["h246", "h264"]);
    dir.gpupad("-i in.y4m -w 80 --codec h264 -o out.webm").fails(2, &["h264", "vp9"]);
    dir.gpupad("-i in.y4m -w 80 --codec aac -o out.mp4").fails(2, &["aac", "h264"]);
    dir.gpupad("-i in.y4m -w 80 --encoder-option no-such-key=1 -o out.mp4").fails(2, &["no-such-key"]);
    assert_eq!(dir.files(), ["in.y4m"]);
}
