//! `--hwaccel`. Mesa's software Vulkan device runs FFV1 for real, on an FFmpeg that has that.

use crate::support::{Dir, Run, has_encoder};

impl Dir {
    /// Runs gpupad as on a machine with no hardware codec.
    fn without_hardware(&self, line: &str) -> Run {
        let hidden = [("CUDA_VISIBLE_DEVICES", ""), ("LIBVA_DRIVER_NAME", "none"), ("VK_ICD_FILENAMES", "/none")];
        Run::of(self.command(line).envs(hidden).env("VK_DRIVER_FILES", "/none"))
    }

    fn on_vulkan(&self, line: &str) -> Run {
        Run::patiently(&mut self.command(&format!("{line} --json --overwrite")))
    }
}

#[test]
fn without_hardware_auto_takes_software_with_a_note_and_a_named_one_says_why_not() {
    let dir = Dir::new();
    dir.clip("in.mp4", (256, 256), 3, "");
    let report = dir.without_hardware("-i in.mp4 -w 384 --json -o none.mp4").clean().json();
    assert_eq!([&report["decoder"], &report["codec"]], ["h264", "libx264"]);
    let run = dir.without_hardware("-i in.mp4 -w 384 --hwaccel auto --strict --json -o auto.mp4").clean();
    let report = run.says(&["note: ", "software"]).json();
    assert_eq!([&report["decoder"], &report["codec"]], ["h264", "libx264"]);
    assert!(dir.read("auto.mp4") == dir.read("none.mp4"));

    let named = ["cuda", "vaapi", "qsv", "vulkan"].map(|api| (format!("--hwaccel {api}"), api));
    let encoders = [("h264_nvenc", "cuda"), ("h264_vaapi", "vaapi"), ("hevc_qsv", "qsv"), ("h264_vulkan", "vulkan")];
    let encoders = encoders.into_iter().filter(|(name, _)| has_encoder(name));
    for (flag, api) in named.into_iter().chain(encoders.map(|(name, api)| (format!("--codec {name}"), api))) {
        let run =
            dir.without_hardware(&format!("-i in.mp4 -w 384 {flag} --json -o out.mp4")).fails(1, &[api, "--self-test"]);
        assert!(
            run.stderr.contains(&format!("no {api} device opens")) || run.stderr.contains("built without"),
            "{run}"
        );
        assert!(run.json()["error_code"] == "device-failed" && !dir.exists("out.mp4"), "{run}");
    }
    dir.gpupad("-i in.mp4 --hwaccel metal -o out.mp4").fails(2, &["vaapi"]);
}

#[test]
fn json_names_a_decoder_only_where_one_runs() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 2, "");
    dir.still("in.png", (64, 48), "rgb24");
    dir.still("in.jpg", (64, 48), "yuvj420p");
    for (line, decoder) in [
        ("-i in.mp4 -o copy.mkv", None),
        ("-i in.jpg -w 80 -o blocks.jpg", None),
        ("-i in.png -w 80 --hwaccel auto -o out.png", Some("png")),
    ] {
        let run = dir.gpupad(&format!("{line} --json")).clean();
        assert!(run.json()["decoder"].as_str() == decoder && !run.stderr.contains("note:"), "{run}");
    }
}

#[test]
fn ffv1_goes_through_vulkan_to_the_bit() {
    let dir = Dir::new();
    let tags = "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc -color_range tv";
    let source = format!("-vf noise=alls=30:allf=t,setparams=color_primaries=bt2020:color_trc=arib-std-b67 {tags}");
    dir.clip("in.mkv", (256, 256), 6, &format!("{source} -c:v ffv1 -level 3 -g 1"));
    let line = "-i in.mkv -w 384 -x 64 -c teal --strict";
    if !has_encoder("ffv1_vulkan") {
        dir.on_vulkan(&format!("{line} --hwaccel vulkan -o out.mkv")).fails(1, &["vulkan", "--hwaccel auto"]);
        return;
    }
    dir.gpupad(&format!("{line} -o software.mkv")).clean();
    let expected = dir.decoded("software.mkv");
    for (flags, decoder, encoder) in [
        ("--hwaccel vulkan -o out.mkv", "ffv1_vulkan", "ffv1_vulkan"),
        ("--hwaccel auto -o out.mkv", "ffv1_vulkan", "ffv1_vulkan"),
        ("--codec ffv1_vulkan -o out.mkv", "ffv1", "ffv1_vulkan"),
        ("--hwaccel vulkan --codec libx264 -o out.mkv", "ffv1_vulkan", "libx264"),
    ] {
        let report = dir.on_vulkan(&format!("{line} {flags}")).clean().json();
        assert_eq!([&report["decoder"], &report["codec"]], [decoder, encoder]);
        assert!(dir.decoded("out.mkv") == expected, "{flags}");
        let video = dir.video("out.mkv");
        assert_eq!([&video["color_transfer"], &video["color_space"]], ["arib-std-b67", "bt2020nc"], "{flags}");
    }

    // The encoder refuses this size, and the device has no H.264.
    let odd = "-i in.mkv -w 300 -o odd.mkv --hwaccel";
    dir.on_vulkan(&format!("{odd} vulkan")).fails(1, &["ffv1_vulkan cannot encode 300x256", "unaligned"]);
    let report = dir.on_vulkan(&format!("{odd} auto")).clean().says(&["note: ", "encoding in software"]).json();
    assert_eq!([&report["decoder"], &report["codec"]], ["ffv1_vulkan", "ffv1"]);
    dir.clip("in.mp4", (256, 256), 3, "");
    dir.on_vulkan("-i in.mp4 -w 384 --hwaccel vulkan -o out.mp4").fails(1, &["vulkan cannot decode", "h264"]);
    let report = dir.on_vulkan("-i in.mp4 -w 384 --hwaccel auto --codec ffv1 -o out.mkv").clean().json();
    assert_eq!([&report["decoder"], &report["codec"]], ["h264", "ffv1_vulkan"]);
}
