//! `--fit` and the flags that go with it.

use crate::support::{BACKENDS, Dir, Frame, picture, size};

#[test]
fn a_wide_clip_gets_bars_above_and_below() {
    let dir = Dir::new();
    dir.noise("in.y4m", (1280, 714));
    let (run, output) = dir.pad_to_y4m("-i in.y4m --fit 640x360");
    let ((left, top), (width, height)) = picture(&run.json());
    assert_eq!((output.size(), left, width), ((640, 360), 0, 640));
    assert!(height.abs_diff(357) <= 1, "{height}");
    assert_eq!([output.at(320, 0), output.at(320, 359)], [[16, 128, 128]; 2], "{height} rows from row {top}");
}

#[test]
fn scaling_goes_by_display_shape_and_gives_square_pixels() {
    let dir = Dir::new();
    dir.clip("in.mp4", (720, 480), 2, "-vf setsar=32/27 -preset ultrafast");
    let report = dir.gpupad("-i in.mp4 --fit 640x480 --json -o out.mp4").clean().json();
    assert_eq!(picture(&report), ((0, 60), (640, 360)));
    let video = dir.video("out.mp4");
    assert_eq!((size(&video), &video["sample_aspect_ratio"]), ((640, 480), &"1:1".into()));
}

#[test]
fn the_reported_rectangle_is_exactly_the_one_in_the_output() {
    let dir = Dir::new();
    dir.clip("in.png", (1999, 833), 1, "-vf lutrgb=255:255:255 -pix_fmt rgb24");
    let ((left, top), (width, height)) =
        picture(&dir.gpupad("-i in.png --fit 640x640 --json -o out.png").clean().json());
    assert_eq!((left, width, height), (0, 640, 267));
    assert!((186..=187).contains(&top), "{top}");
    let expected = Frame::from_fn((640, 640), |_, y| if (top..top + height).contains(&y) { [255; 3] } else { [0; 3] });
    assert_eq!(dir.frame("out.png", "rgb24"), expected);
}

#[test]
fn a_picture_that_needs_no_scaling_is_copied_to_the_bit() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (100, 100));
    let (_, output) = dir.pad_to_y4m("-i in.y4m --fit 640x640 --no-upscale");
    assert_eq!(output.size(), (640, 640));
    output.assert_holds(&input, (270, 270));
    dir.pad_to_y4m("-i in.y4m --fit 100x140 --filter lanczos --linear-light").1.assert_holds(&input, (0, 20));
    assert_eq!(picture(&dir.pad_to_y4m("-i in.y4m --fit 50x70 --no-upscale").0.json()), ((0, 10), (50, 50)));
}

#[test]
fn each_filter_agrees_with_swscale() {
    let dir = Dir::new();
    dir.clip("in.y4m", (160, 120), 1, "");
    let filters = [("linear", "bilinear"), ("cubic", "bicubic"), ("lanczos", "lanczos")];
    let cases: Vec<_> = filters.into_iter().flat_map(|names| [(names, 64, 48), (names, 240, 180)]).collect();
    let outputs = cases.iter().map(|((ours, theirs), width, height)| {
        format!("-vf scale={width}:{height}:flags={theirs}+accurate_rnd {ours}{width}.y4m")
    });
    dir.ffmpeg(&format!("-i in.y4m {}", outputs.collect::<Vec<_>>().join(" ")));
    for ((filter, _), width, height) in cases {
        let (_, output) = dir.pad_to_y4m(&format!("-i in.y4m --fit {}x{height} --filter {filter}", width + 16));
        let psnr = output.crop((8, 0), (width, height)).psnr(&dir.read_y4m(&format!("{filter}{width}.y4m"))[0]);
        assert!(psnr > 40.0, "{filter} to {width}x{height}: {psnr} dB");
    }
}

#[test]
fn the_point_filter_repeats_pixels() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (16, 12));
    let (_, output) = dir.pad_to_y4m("-i in.y4m --fit 48x36 --filter point");
    assert_eq!(output, Frame::from_fn((48, 36), |x, y| input.at(x / 3, y / 3)));
}

#[test]
fn every_back_end_scales_to_the_same_bytes() {
    let dir = Dir::new();
    dir.noise("in.y4m", (67, 45));
    for flags in ["--fit 40x40 --fill mirror", "--fit 150x120 --filter lanczos --linear-light"] {
        for backend in BACKENDS {
            dir.gpupad(&format!("-i in.y4m {flags} --backend {backend} --overwrite -o {backend}.y4m")).ok();
            assert!(dir.read(&format!("{backend}.y4m")) == dir.read("cpu.y4m"), "{backend} differs: {flags}");
        }
    }
}

#[test]
fn any_size_and_pixel_shape_gives_the_size_asked() {
    let dir = Dir::new();
    let mut random = fastrand::Rng::with_seed(3);
    let mut inputs = vec![((1, 1), (1, 1)), ((1, 300), (1, 1)), ((300, 1), (2, 1))];
    inputs.extend((0..30).map(|_| ((random.usize(1..90), random.usize(1..90)), (random.u8(1..12), random.u8(1..12)))));
    for (n, (size, (num, den))) in inputs.iter().enumerate() {
        dir.noise_with(&format!("in/{n}.y4m"), *size, &format!("Ip A{num}:{den}"));
    }
    for (width, height) in [(1, 1), (64, 36), (37, 91)] {
        let line = format!("-i in --fit {width}x{height} --backend cpu --json --overwrite -o out/");
        let reports = dir.gpupad(&line).ok().json_lines();
        for (n, (source, (num, den))) in inputs.iter().enumerate() {
            let report = reports.iter().find(|report| report["input"] == format!("in/{n}.y4m")).unwrap();
            assert_eq!(dir.read_y4m(&format!("out/{n}.y4m"))[0].size(), (width, height), "{report}");
            let shown = (source.0 as f64 * f64::from(*num) / f64::from(*den), source.1 as f64);
            let scale = (width as f64 / shown.0).min(height as f64 / shown.1);
            let ((left, top), used) = picture(report);
            for (start, side, exact, room) in [(left, used.0, shown.0, width), (top, used.1, shown.1, height)] {
                assert!(side >= 1 && start + side <= room, "{report}");
                assert!((side as f64 - exact * scale).abs() <= 2.0, "out of proportion: {report}");
                assert!((2 * start + side).abs_diff(room) <= 3, "off centre: {report}");
            }
        }
    }
}

#[test]
fn stripes_shrink_to_188_in_linear_light() {
    let dir = Dir::new();
    let stripes = Frame::from_fn((64, 64), |x, _| [[0; 3], [255; 3]][x % 2]);
    dir.write("in.ppm", [b"P6 64 64 255\n".to_vec(), stripes.bytes()].concat());
    for (flag, expected) in [("", 128), ("--linear-light", 188)] {
        dir.gpupad(&format!("-i in.ppm --fit 16x16 {flag} --overwrite -o out.png")).clean();
        let output = dir.frame("out.png", "rgb24");
        assert!(output.at(8, 8).iter().all(|got| got.abs_diff(expected) <= 1), "{:?} with {flag}", output.at(8, 8));
    }
}

#[test]
fn a_transparent_pixel_lends_no_colour() {
    let dir = Dir::new();
    dir.write("in.raw", Frame::from_fn((32, 32), |x, _| [[255, 0, 0, 255], [0, 255, 0, 0]][x % 2]).bytes());
    dir.ffmpeg("-f rawvideo -pix_fmt rgba -s 32x32 -i in.raw in.png");
    dir.gpupad("-i in.png --fit 8x8 -o out.png").clean();
    let output = dir.frame("out.png", "rgba");
    assert!(matches!(output.at(4, 4), [254..=255, 0, 0, 127..=128]), "{:?}", output.at(4, 4));
}

#[test]
fn interlaced_video_is_scaled_by_field() {
    let dir = Dir::new();
    dir.write_y4m("in.y4m", "W64 H64 It A1:1 Cmono", &[Frame::from_fn((64, 64), |_, y| [[60], [180]][y % 2]).bytes()]);
    let (_, output) = dir.pad_to_y4m("-i in.y4m --fit 40x40");
    assert_eq!(output, Frame::from_fn((40, 40), |_, y| [[60], [180]][y % 2]));
}
