//! What scripts and programs may rely on for good: flags, exit codes, JSON fields and the library's items.

use std::collections::BTreeSet;
use std::process::ExitCode;

use gpupad::{Job, Rect, Report, Shape, Status};
use serde_json::json;

use crate::support::{Dir, Run};

const FLAGS: &str = "-i --input --input-list -o --output --overwrite --skip-existing \
    --in-place --keep-dates --sequence --web --burn-subtitles --strip \
    --crop --trim --trim-fuzz --cells --mask --sar --exact --dim \
    -w --width -h --height -x -y --anchor -a --aspect --margin --multiple --fit --no-upscale --filter --linear-light \
    --pad --depth -z -c --color --fill --blur --background \
    --format --codec --quality --crf --preset --bitrate --lossless --no-follow --snap --encoder-option --pix-fmt --frames \
    --backend --device --hwaccel --threads --dry-run --strict --allow --jobs --json -q --quiet -v --verbose \
    --list-devices --self-test --completions --help -V --version";

#[test]
fn help_lists_exactly_the_flags() {
    let help = Dir::new().gpupad("--help").ok().text();
    let entries = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    let listed = entries.flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')));
    let listed: BTreeSet<_> = listed.map(|flag| flag.trim_end_matches(',')).collect();
    assert_eq!(listed, FLAGS.split_whitespace().collect());
}

#[test]
fn help_starts_with_examples_and_fits_a_terminal() {
    let dir = Dir::new();
    let help = dir.gpupad("--help").ok().text();
    assert!(help.lines().take(5).any(|line| line.starts_with("  gpupad -i ")), "{help}");
    assert!(help.lines().all(|line| line.chars().count() <= 80 && !line.contains('\x1b')), "{help}");
    let wrapped = help.lines().filter(|line| line.starts_with("        "));
    assert!(wrapped.count() <= 3, "a flag takes one line:\n{help}");
    assert_eq!(dir.gpupad("-h").ok().text(), help);
    dir.gpupad("").exits(2).says(&["Examples:"]);
}

#[test]
fn the_man_page_the_completions_and_the_reference_have_every_flag() {
    let dir = Dir::new();
    let script = |shell| dir.gpupad(&format!("--completions {shell}")).ok().text();
    let man = dir.gpupad("--man").ok().text().replace(r"\-", "-");
    assert!(man.contains(".TH GPUPAD 1") && man.contains(".SH EXAMPLES"));
    let reference = include_str!("../../docs/reference.md").to_owned();
    for text in [man, reference, script("bash"), script("zsh"), script("fish").replace(" -l ", " --")] {
        for flag in FLAGS.split_whitespace().filter(|flag| flag.starts_with("--")) {
            assert!(text.contains(flag), "no {flag} in {text}");
        }
    }
    assert!(script("bash").contains("opencl-image") && script("bash").contains("bottom-right"));
    Run::with_input(&mut dir.program("bash", "-n"), script("bash").as_bytes()).ok();
}

#[test]
fn the_version_names_the_ffmpeg_libraries() {
    let text = Dir::new().gpupad("--version").ok().text();
    assert!(text.starts_with(concat!("gpupad ", env!("CARGO_PKG_VERSION"), "\nFFmpeg ")), "{text}");
    assert!(text.contains("libavcodec") && text.contains("libavformat"), "{text}");
}

#[test]
fn json_has_these_fields_for_each_status() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 5, "");
    let line = "-i in.y4m -w iw+16 -x -1 --codec ffv1 --backend cpu --json -o out.mkv";
    let mut expected = json!({
        "input": "in.y4m", "output": "out.mkv", "status": "ok",
        "source": {"width": 64, "height": 48, "pix_fmt": "yuv420p"},
        "canvas": {"width": 80, "height": 48, "pix_fmt": "yuv420p"},
        "crop": {"x": 0, "y": 0, "width": 64, "height": 48}, "color": "#000000",
        "picture": {"x": 8, "y": 0, "width": 64, "height": 48},
        "backend": "cpu", "device": null, "decoder": "rawvideo", "codec": "ffv1", "frames": 5, "warnings": [], "warning_codes": [],
    });
    let planned = dir.gpupad(&format!("{line} --dry-run")).ok().json();
    assert_eq!((&planned["status"], dir.files().len()), (&json!("planned"), 1));
    for field in ["source", "crop", "canvas", "picture", "color", "decoder", "codec", "backend"] {
        assert_eq!(planned[field], expected[field]);
    }
    assert_eq!(dir.gpupad(line).ok().json(), expected);

    for field in ["source", "crop", "canvas", "picture", "color", "decoder", "codec", "backend"] {
        expected[field] = json!(null);
    }
    (expected["status"], expected["frames"]) = (json!("skipped"), json!(0));
    assert_eq!(dir.gpupad(&format!("{line} --skip-existing")).ok().json(), expected);

    let run = dir.gpupad(line).exits(1);
    (expected["status"], expected["error"]) = (json!("failed"), json!(run.stderr.trim().strip_prefix("error: ")));
    expected["error_code"] = json!("output-exists");
    assert_eq!(run.json(), expected);
}

#[test]
fn exit_codes_tell_usage_from_failure() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 2, "");
    for (line, code, words) in [
        ("-i gone.mp4 -o out.y4m", 1, &["gone.mp4", "no such file"][..]),
        ("-i in.y4m -o gone/out.y4m", 1, &["gone/out.y4m", "folder"]),
        ("-i in.y4m -o out.y4m -w 80 --device no-such-device", 1, &["no-such-device", "--list-devices"]),
        ("-i in.y4m -o out.y4m --wdith 80", 2, &["--width"]),
        ("-i in.y4m -o out.y4m -w iw+", 2, &["--width", "iw+"]),
        ("-i in.y4m -o out.y4m -c blurple", 2, &["blurple"]),
        ("-i in.y4m -o out.y4m -w 10", 2, &["in.y4m", "10x48", "64x48", "--fit"]),
        ("-i in.y4m -o out.y4m -w 60000 -h 60000", 2, &["limit"]),
        ("-i in.y4m -o out.y4m --fit 80x80 -w 80", 2, &["--fit", "--width"]),
        ("-i in.y4m -o out.y4m --pad 80:80 -w 80", 2, &["--pad", "--width"]),
        ("-i in.y4m -o out.y4m --pad w=iw+", 2, &["in w", "expected"]),
        ("-i in.y4m -o out.y4m --pix-fmt yuv9", 2, &["yuv420p10le"]),
        ("-i in.y4m -o out.y4m --bitrate fast", 2, &["800k"]),
        ("-i in.y4m -o out.y4m --codec h999", 2, &["h999"]),
        ("-i in.y4m -o out.y4m --frames 0", 2, &["--frames"]),
        ("-i in.y4m -o out.y4m --jobs 0", 2, &["--jobs"]),
        ("-i in.y4m -o out.y4m --overwrite --skip-existing", 2, &["--overwrite", "--skip-existing"]),
        ("-i in.y4m -o out.y4m --backend cpu --device 0", 2, &["--device"]),
        ("-y -i in.y4m -o out.y4m", 2, &["--overwrite"]),
        ("-i in.y4m -o out.y4m -y", 2, &["--overwrite"]),
        ("-i in.y4m -y out.y4m", 2, &["--overwrite"]),
        ("-i in.y4m -h -o out.y4m", 2, &["height", "--help"]),
        ("-i in.y4m -o --json", 2, &["-o needs a value"]),
        ("-i in.y4m", 2, &["-o"]),
        ("-o out.y4m", 2, &["-i"]),
    ] {
        dir.gpupad(line).fails(code, words);
        assert_eq!(dir.files(), ["in.y4m"]);
    }
}

#[test]
fn a_named_back_end_needs_its_device_even_when_nothing_is_padded() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 2, "");
    let bare = |line: &str| Run::of(dir.command(line).env("OCL_ICD_VENDORS", dir.path("no-vendors")));
    for line in ["-o out.mp4", "-w 80 -o out.mp4", "-w 80 -o -", "-w 80 -o out.mp4 --dry-run"] {
        let run = bare(&format!("-i in.mp4 --backend opencl {line}")).fails(1, &["OpenCL", "--backend cpu"]);
        assert_eq!((run.stdout.len(), dir.files().len()), (0, 1));
    }
    bare("--list-devices").fails(1, &["OpenCL"]);
    assert_eq!(bare("-i in.mp4 -w 80 -o out.mp4 --json").ok().json()["backend"], "cpu");
    assert!(dir.gpupad("--list-devices").ok().text().starts_with("0: "));
}

#[test]
fn the_library_has_these_items() {
    let exports = include_str!("../../src/lib.rs").lines().filter(|line| line.starts_with("pub use"));
    assert_eq!(
        exports.collect::<Vec<_>>(),
        ["pub use cli::run_cli;", "pub use job::{Job, Rect, Report, Shape, Status};"]
    );
    let _: fn() -> ExitCode = gpupad::run_cli;

    let dir = Dir::new();
    dir.still("in.png", (8, 6), "rgb24");
    let job = Job::new(dir.path("in.png"), dir.path("out.png")).set("width", "iw+4").set("x", "-1").set("c", "red");
    assert_eq!(job.clone().enable("dry-run").run().unwrap().status, Status::Planned);
    let Report { status, source, canvas, picture, backend, device, codec, frames, warnings, .. } = job.run().unwrap();
    let shape = |Shape { width, height, pix_fmt, .. }| (width, height, pix_fmt);
    assert_eq!((source.map(shape), canvas.map(shape)), (Some((8, 6, "rgb24".into())), Some((12, 6, "rgb24".into()))));
    assert!(matches!(picture, Some(Rect { x: 2, y: 0, width: 8, height: 6, .. })));
    assert_eq!((backend.as_deref(), device, codec.as_deref()), (Some("cpu"), None, Some("png")));
    assert_eq!((status, frames, warnings), (Status::Ok, 1, vec![]));
    assert_eq!(dir.frame("out.png", "rgb24").at(0, 0), [255, 0, 0]);

    assert_eq!(job.clone().enable("skip-existing").run().unwrap().status, Status::Skipped);
    assert_ne!(job.clone().enable("overwrite").run().unwrap().status, Status::Damaged);
    assert!(job.run().unwrap_err().to_string().contains("exists"));
    assert!(job.set("height", "ih+").run().unwrap_err().to_string().contains("--height"));
}
