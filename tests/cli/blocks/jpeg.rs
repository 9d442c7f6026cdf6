//! JPEG and MJPEG. The `jpeg-encoder` crate, FFmpeg and jpegtran write the inputs; FFmpeg and djpeg read the outputs.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use super::assert_kept;
use crate::support::{Dir, Frame, find, mutation, picture, warning_codes};

type Setup = fn(&mut Encoder<&mut Vec<u8>>);

/// Noise, so that any block that is moved or coded again shows.
fn write(dir: &Dir, (width, height): (usize, usize), color: ColorType, quality: u8, setup: Setup) {
    let mut random = fastrand::Rng::with_seed((width * height) as u64);
    let samples: Vec<u8> = (0..width * height * 4).map(|_| random.u8(40..216)).collect();
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, quality);
    encoder.set_sampling_factor(SamplingFactor::F_2_2);
    setup(&mut encoder);
    encoder.encode(&samples, width as u16, height as u16, color).unwrap();
    dir.write("in.jpg", file);
}

/// As libjpeg decodes it to RGB, with each sample of chroma repeated.
fn djpeg(dir: &Dir, name: &str) -> Frame {
    dir.tool("djpeg", &format!("-rgb -nosmooth -outfile decoded.ppm {name}"));
    dir.frame("decoded.ppm", "rgb24")
}

fn backend(dir: &Dir, flags: &str) -> String {
    let report = dir.gpupad(&format!("-i in.jpg {flags} --json --overwrite -o out.jpg")).ok().json();
    report["backend"].as_str().unwrap().to_owned()
}

#[test]
fn every_kind_keeps_its_blocks_and_gets_its_colour() {
    let kinds: [(ColorType, (usize, usize), Setup); 11] = [
        (ColorType::Rgb, (16, 16), |_| {}),
        (ColorType::Rgb, (8, 8), |it| it.set_sampling_factor(SamplingFactor::F_1_1)),
        (ColorType::Rgb, (16, 8), |it| it.set_sampling_factor(SamplingFactor::F_2_1)),
        (ColorType::Rgb, (8, 16), |it| it.set_sampling_factor(SamplingFactor::F_1_2)),
        (ColorType::Rgb, (32, 8), |it| it.set_sampling_factor(SamplingFactor::F_4_1)),
        (ColorType::Rgb, (32, 16), |it| it.set_sampling_factor(SamplingFactor::F_4_2)),
        (ColorType::Rgb, (16, 16), |it| it.set_progressive(true)),
        (ColorType::Rgb, (16, 16), |it| it.set_restart_interval(3)),
        (ColorType::Rgb, (16, 16), |it| it.set_optimized_huffman_tables(true)),
        (ColorType::Luma, (8, 8), |_| {}),
        (ColorType::Luma, (8, 8), |it| it.set_progressive(true)),
    ];
    let (dir, mut random) = (Dir::new(), fastrand::Rng::with_seed(1));
    for (index, (color, mcu, setup)) in kinds.into_iter().enumerate() {
        let size = (random.usize(33..90), random.usize(33..90));
        write(&dir, size, color, random.u8(5..=100), setup);
        let at = (mcu.0 * random.usize(1..3), mcu.1 * random.usize(0..3));
        let canvas = (at.0 + size.0 + random.usize(33..50), at.1 + size.1 + random.usize(0..40));
        let rgb = if color == ColorType::Luma { [random.u8(..); 3] } else { [(); 3].map(|()| random.u8(..)) };
        let flags = format!(
            "-w {} -h {} -x {} -y {} -c '#{:02x}{:02x}{:02x}'",
            canvas.0, canvas.1, at.0, at.1, rgb[0], rgb[1], rgb[2]
        );
        assert_eq!(backend(&dir, &flags), "blocks", "{index}");
        let (before, after) = (djpeg(&dir, "in.jpg"), djpeg(&dir, "out.jpg"));
        assert_eq!(after.size(), canvas);
        after.assert_holds(&before.crop((0, 0), (size.0 / mcu.0 * mcu.0, size.1 / mcu.1 * mcu.1)), at);
        for got in [after.at(0, 0), after.at(canvas.0 - 1, canvas.1 - 1)] {
            assert!(
                got.iter().zip(rgb).all(|(got, wanted)| got.abs_diff(wanted.into()) <= 6),
                "{index}: {got:?}, {rgb:?}"
            );
        }
        // The same mode, and restart markers if it had them.
        for marker in [[0xff, 0xc2], [0xff, 0xdd]] {
            assert_eq!(find(&dir.read("in.jpg"), &marker).is_some(), find(&dir.read("out.jpg"), &marker).is_some());
        }
    }
}

#[test]
fn cmyk_keeps_its_blocks_and_gets_the_colour_of_the_pixel_path() {
    let dir = Dir::new();
    for color in [ColorType::Cmyk, ColorType::CmykAsYcck] {
        write(&dir, (48, 32), color, 90, |it| it.set_sampling_factor(SamplingFactor::F_1_1));
        assert_eq!(backend(&dir, "--margin 8 -c teal --backend cpu"), "cpu");
        let wanted = dir.frame("out.jpg", "rgb24");
        assert_eq!(backend(&dir, "--margin 8 -c teal"), "blocks");
        let after = dir.frame("out.jpg", "rgb24");
        after.assert_holds(&dir.frame("in.jpg", "rgb24"), (8, 8));
        assert!(after.at(0, 0).iter().zip(wanted.at(0, 0)).all(|(got, wanted)| got.abs_diff(*wanted) <= 2));
    }
}

#[test]
fn what_was_hidden_in_an_edge_block_becomes_border() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i color=white:s=36x20 -frames:v 1 -pix_fmt yuvj444p -qmin 1 -q:v 1 in.jpg");
    assert_eq!(backend(&dir, "-w 64 -h 48"), "blocks");
    let wanted = Frame::from_fn((64, 48), |x, y| [if x < 36 && y < 20 { 255 } else { 0 }; 3]);
    assert!(djpeg(&dir, "out.jpg").psnr(&wanted) > 45.0);
}

#[test]
fn a_turn_is_made_on_the_coefficients() {
    let dir = Dir::new();
    let turns =
        ["-flip horizontal", "-rotate 180", "-flip vertical", "-transpose", "-rotate 90", "-transverse", "-rotate 270"];
    for (orientation, turn) in (2..).zip(turns) {
        write(&dir, (64, 48), ColorType::Rgb, 80, |it| it.set_sampling_factor(SamplingFactor::F_2_1));
        dir.tool("jpegtran", &format!("-perfect {turn} -outfile upright.jpg in.jpg"));
        dir.tool("exiftool", &format!("-overwrite_original -n -Orientation={orientation} in.jpg"));
        assert_eq!(backend(&dir, "--margin 16"), "blocks");
        djpeg(&dir, "out.jpg").assert_holds(&djpeg(&dir, "upright.jpg"), (16, 16));
        assert_eq!(dir.tags("out.jpg")["IFD0:Orientation"], 1);
    }
    // Turned over, a picture of 70 by 44 has its partial blocks first: 10 and 4 pixels short of the grid.
    write(&dir, (70, 44), ColorType::Rgb, 100, |_| {});
    let before = djpeg(&dir, "in.jpg");
    dir.tool("exiftool", "-overwrite_original -n -Orientation=3 in.jpg");
    assert_eq!(backend(&dir, "--margin 16"), "cpu");
    let report = dir.gpupad("-i in.jpg --margin 16 --snap --json --overwrite -o out.jpg").clean().json();
    assert_eq!((&report["backend"], picture(&report).0), (&"blocks".into(), (10, 20)));
    let turned = Frame::from_fn((70, 44), |x, y| before.at(69 - x, 43 - y).to_vec());
    assert!(djpeg(&dir, "out.jpg").crop((10, 20), (70, 44)).psnr(&turned) > 45.0);
}

#[test]
fn a_thumbnail_shows_the_padded_picture() {
    let dir = Dir::new();
    for side in [320, 1600] {
        dir.ffmpeg(&format!("-f lavfi -i color=red:s={side}x{side} -frames:v 1 -pix_fmt yuvj420p in.jpg"));
        dir.ffmpeg("-i in.jpg -vf scale=160:160 small.jpg");
        dir.tool("exiftool", "-overwrite_original '-ThumbnailImage<=small.jpg' in.jpg");
        assert_eq!(backend(&dir, "-w iw*2 -c blue"), "blocks");
        dir.write("small.jpg", dir.tool("exiftool", "-b -ThumbnailImage out.jpg").stdout);
        let wanted = Frame::from_fn((160, 80), |x, _| if x < 80 { [255, 0, 0] } else { [0, 0, 255] });
        assert!(djpeg(&dir, "small.jpg").psnr(&wanted) > 35.0, "{side}");
    }
}

#[test]
fn pixels_are_padded_where_blocks_cannot_be_kept_and_verbose_says_why() {
    let dir = Dir::new();
    write(&dir, (64, 48), ColorType::Rgb, 80, |_| {});
    for (flags, reason) in [
        ("--margin 10", "--snap moves it to 16,16"),
        ("--margin 16 --fill edge", "no flat colour"),
        ("--fit 128x128", "scaled"),
        ("--margin 16 --quality 80", "encoder"),
        ("--margin 16 --pix-fmt yuvj444p", "pixel format"),
        ("--margin 16 --backend cpu", "back end"),
    ] {
        let run = dir.gpupad(&format!("-i in.jpg {flags} -v --json --overwrite -o out.jpg")).ok();
        assert_eq!(run.says(&["blocks cannot be kept", reason]).json()["backend"], "cpu", "{flags}");
    }
    dir.gpupad("-i in.jpg --fit 128x128 --snap --strict -o snapped.jpg").fails(1, &["--snap has no effect", "scaled"]);
}

#[test]
fn snap_and_lossless_move_the_picture_and_not_the_canvas() {
    let dir = Dir::new();
    write(&dir, (64, 48), ColorType::Rgb, 80, |_| {});
    let line = "-i in.jpg -w 110 -h 100 -x 45 -y 23 --json --overwrite -o out.jpg";
    let snapped = dir.gpupad(&format!("{line} --snap")).clean().json();
    let lossless = dir.gpupad(&format!("{line} --lossless")).warns(&["45,23", "32,16"]).json();
    for report in [&snapped, &lossless] {
        assert_eq!((&report["backend"], picture(report)), (&"blocks".into(), ((32, 16), (64, 48))));
    }
    assert_eq!(warning_codes(&lossless), ["offset-rounded"]);
    let after = djpeg(&dir, "out.jpg");
    assert_eq!(after.size(), (110, 100));
    after.assert_holds(&djpeg(&dir, "in.jpg"), (32, 16));
    dir.gpupad("-i in.jpg --fit 200x200 --lossless -o scaled.jpg").fails(2, &["--lossless", "scaled"]);
    dir.gpupad("-i in.jpg --margin 3 --lossless -o out.png").clean();
}

#[test]
fn damage_is_told_and_never_a_crash() {
    let dir = Dir::new();
    write(&dir, (64, 48), ColorType::Rgb, 80, |_| {});
    let file = dir.read("in.jpg");
    dir.write("cut.jpg", &file[..file.len() * 2 / 3]);
    let report = dir.gpupad("-i cut.jpg --margin 16 --json -o out.jpg").exits(3).json();
    assert_eq!((&report["backend"], warning_codes(&report)), (&"blocks".into(), vec!["damaged-input"]));
    djpeg(&dir, "out.jpg").assert_holds(&djpeg(&dir, "in.jpg").crop((0, 0), (64, 16)), (16, 16));
    mutation::assert_survives_with(&dir, "in.jpg", "--margin 16 --snap", 5, 40);
}

#[test]
fn motion_jpeg_keeps_its_blocks() {
    let (dir, mut random) = (Dir::new(), fastrand::Rng::with_seed(2));
    for (name, format, options) in
        [("in.avi", "yuvj420p", ""), ("in.mov", "yuvj422p", "-huffman default"), ("in.mkv", "yuvj444p", "-q:v 20")]
    {
        let size = (2 * random.usize(20..50), 2 * random.usize(20..50));
        dir.clip(name, size, 3, &format!("-c:v mjpeg -pix_fmt {format} {options}"));
        let at = (16 * random.usize(0..3), 16 * random.usize(1..3));
        let canvas = (at.0 + size.0 + 2 * random.usize(0..20), at.1 + size.1 + 2 * random.usize(0..20));
        let color = [random.u8(..), random.u8(..), random.u8(..), 255];
        assert_kept(&dir, name, canvas, at, color, (16, 16), format, 2);
    }
}
