//! The first command that anyone runs, and the back ends behind it.

use crate::support::{BACKENDS, Dir, Run, picture, size};

#[test]
fn pads_h264_on_opencl_and_keeps_its_audio() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc=s=128x96:d=0.8 -f lavfi -i sine=d=0.8 -pix_fmt yuv420p -c:v libx264 in.mp4");
    let report = dir.gpupad("-i in.mp4 -w iw+100 -o out.mp4 --json").clean().json();
    assert!(report["backend"].as_str().unwrap().starts_with("opencl-"), "{report}");
    assert!(!report["device"].as_str().unwrap().is_empty());
    assert_eq!((&report["status"], &report["frames"], &report["codec"]), (&"ok".into(), &20.into(), &"libx264".into()));
    assert_eq!((size(&report["source"]), size(&report["canvas"])), ((128, 96), (228, 96)));
    assert_eq!(picture(&report), ((0, 0), (128, 96)));

    let streams = dir.probe("out.mp4")["streams"].take();
    assert_eq!((&streams[0]["codec_name"], &streams[1]["codec_name"]), (&"h264".into(), &"aac".into()));
    let audio = |name| dir.ffmpeg(&format!("-i {name} -map 0:a -c copy -f data -")).stdout;
    assert!(audio("in.mp4") == audio("out.mp4"), "the audio changed");

    let (before, after) = (dir.frames("in.mp4", "yuv420p"), dir.frames("out.mp4", "yuv420p"));
    assert_eq!(after.len(), 20);
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(after.size(), (228, 96));
        let psnr = after.crop((0, 0), (128, 96)).psnr(before);
        assert!(psnr > 38.0, "{psnr} dB");
        assert!(after.at(200, 48).iter().zip([16, 128, 128]).all(|(&got, black)| got.abs_diff(black) <= 1));
    }
    assert_eq!(dir.files(), ["in.mp4", "out.mp4"]);
}

#[test]
fn every_back_end_reports_itself_and_gives_ffmpegs_bytes() {
    let dir = Dir::new();
    dir.clip("in.y4m", (66, 50), 37, "");
    let expected = dir.decode("-i in.y4m", "-vf pad=110:70:18:6:red", "yuv420p");
    for backend in BACKENDS.into_iter().chain(["opencl"]) {
        let line = format!("-i in.y4m -w 110 -h 70 -x 18 -y 6 -c red --backend {backend} --json -o {backend}.y4m");
        let report = dir.gpupad(&line).clean().json();
        let ran = report["backend"].as_str().unwrap();
        assert!(ran == backend || (backend == "opencl" && BACKENDS[1..].contains(&ran)), "{report}");
        assert_eq!(dir.read_y4m(&format!("{backend}.y4m")), expected, "{backend}");
    }
}

#[test]
fn a_plane_wider_than_any_image_is_padded() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (33000, 2));
    for backend in BACKENDS {
        dir.gpupad(&format!("-i in.y4m --margin 2 --backend {backend} -o {backend}.y4m")).ok();
        let output = dir.read_y4m(&format!("{backend}.y4m")).remove(0);
        output.assert_holds(&input, (2, 2));
        assert_eq!(output.at(33003, 5), [16, 128, 128]);
    }
}

#[test]
fn without_a_platform_auto_takes_the_cpu_and_opencl_fails() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (64, 48));
    std::fs::create_dir(dir.path("vendors")).unwrap();
    let run = |line: &str| {
        Run::of(dir.command(line).env("OCL_ICD_VENDORS", dir.path("vendors")).env_remove("OCL_ICD_FILENAMES"))
    };
    for backend in ["opencl", "opencl-image", "opencl-buffer"] {
        run(&format!("-i in.y4m -w 80 --backend {backend} -o out.y4m")).fails(1, &["OpenCL", "install"]);
    }
    assert_eq!(dir.files(), ["in.y4m"]);
    let report = run("-i in.y4m -w 80 -v --json -o out.y4m").ok().says(&["OpenCL", "cpu"]).json();
    assert_eq!(report["backend"], "cpu");
    dir.read_y4m("out.y4m")[0].assert_holds(&input, (0, 0));
}

#[test]
fn a_listed_device_can_be_chosen() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    let pad = |device: &str| dir.gpupad(&format!("-i in.y4m -w 80 --device '{device}' --json --overwrite -o out.y4m"));
    let name = pad("0").ok().json()["device"].as_str().unwrap().to_owned();
    assert!(dir.gpupad("--list-devices").ok().text().contains(&name));
    assert_eq!(pad(&name).ok().json()["device"], name);
    pad("no-such-device").fails(1, &["no-such-device"]);
}

#[test]
fn the_null_format_pads_every_frame_and_writes_nothing() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    assert!(dir.gpupad("-i in.y4m -w 80 --format null -o -").clean().stdout.is_empty());
    let report = dir.gpupad("-i in.y4m -w 80 --format null -o - --threads 1 --json").clean().json();
    assert_eq!((&report["frames"], size(&report["canvas"])), (&2.into(), (80, 48)));
    assert_eq!(dir.files(), ["in.y4m"]);
}
