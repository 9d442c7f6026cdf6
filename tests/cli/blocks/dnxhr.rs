//! DNxHR: bars above and below.

use fastrand::Rng;

use super::assert_kept;
use crate::support::Dir;

/// Each profile, with the format that it stores and the one that it is compared in.
const VARIANTS: [(&str, &str, &str); 6] = [
    ("lb", "yuv422p", "yuv422p"),
    ("sq", "yuv422p", "yuv422p"),
    ("hq", "yuv422p", "yuv422p"),
    ("hqx", "yuv422p10le", "yuv422p10le"),
    ("444", "yuv444p10le", "yuv444p10le"),
    ("444", "gbrp10le", "rgb48le"),
];

fn clip(dir: &Dir, name: &str, size: (usize, usize), profile: &str, pix_fmt: &str) {
    dir.clip(
        name,
        size,
        2,
        &format!("-vf noise=alls=8:allf=t -c:v dnxhd -profile:v dnxhr_{profile} -pix_fmt {pix_fmt}"),
    );
}

fn color(rng: &mut Rng) -> [u8; 4] {
    [rng.u8(..), rng.u8(..), rng.u8(..), 255]
}

#[test]
fn every_profile_keeps_its_rows() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(1270));
    for (profile, stored, compared) in VARIANTS {
        let size = (2 * rng.usize(240..280), 8 * rng.usize(15..20));
        let y = 16 * rng.usize(..6);
        clip(&dir, "in.mov", size, profile, stored);
        let canvas = (size.0, size.1 + rng.usize(128..160));
        assert_kept(&dir, "in.mov", canvas, (0, y), color(&mut rng), (2, 8), compared, 0);
    }
}

#[test]
fn twelve_bits_are_kept() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(12));
    for (profile, stored, compared) in [("hqx", "yuv422p10le", "yuv422p12le"), ("444", "yuv444p10le", "yuv444p12le")] {
        // FFmpeg writes no 12 bits, but they have the codes of 10.
        clip(&dir, "in.mov", (256, 120), profile, stored);
        let mut file = dir.read("in.mov");
        let headers: Vec<_> = (0..file.len()).filter(|&at| file[at..].starts_with(&[0, 0, 2, 0x80, 3, 1])).collect();
        headers.iter().for_each(|at| file[at + 0x21] = 0x78);
        dir.write("in.mov", file);
        assert_kept(&dir, "in.mov", (256, 200), (0, 32), color(&mut rng), (8, 8), compared, 0);
    }
}

#[test]
fn the_header_grows_with_the_canvas() {
    let dir = Dir::new();
    clip(&dir, "in.mxf", (256, 1080), "sq", "yuv422p");
    assert_kept(&dir, "in.mxf", (256, 1440), (0, 176), [200, 30, 90, 255], (8, 8), "yuv422p", 0);
}

#[test]
fn the_hidden_lines_become_border() {
    let dir = Dir::new();
    // HQX is the one that codes no block again.
    for (variant, height) in [(0, 130), (1, 141), (2, 134), (3, 136), (4, 138)] {
        let (profile, pix_fmt, _) = VARIANTS[variant];
        clip(&dir, "in.mov", (480, height), profile, pix_fmt);
        assert_kept(&dir, "in.mov", (480, 400), (0, 16), [20, 90, 200, 255], (16, 16), pix_fmt, 0);
        let (before, after) = (dir.frame("in.mov", pix_fmt), dir.frame("kept-in.mov", pix_fmt));
        for (x, y) in (128..144).flat_map(|y| (0..480).map(move |x| (x, y))) {
            let (got, wanted) = (after.at(x, 16 + y), if y < height { before.at(x, y) } else { after.at(0, 0) });
            let is_near = got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(*wanted) <= 5);
            assert!(is_near, "{profile} has {got:?} at {x},{y}, and not {wanted:?}");
        }
    }
}

#[test]
fn a_frame_that_leaves_no_room_for_the_border_is_never_encoded_in_silence() {
    let dir = Dir::new();
    clip(&dir, "in.mov", (512, 260), "lb", "yuv422p");
    let run = dir.gpupad("-i in.mov -h 272 -c red -v --json -o out.mov").ok().says(&["fixed number of bytes"]);
    assert_eq!(run.json()["backend"], "cpu");
}

#[test]
fn avi_and_matroska_hold_it() {
    let dir = Dir::new();
    for name in ["in.avi", "in.mkv"] {
        clip(&dir, name, (256, 128), "hq", "yuv422p");
        assert_kept(&dir, name, (256, 192), (0, 32), [9, 99, 199, 255], (8, 8), "yuv422p", 0);
    }
}

#[test]
fn other_placements_pad_pixels_and_say_why() {
    let dir = Dir::new();
    clip(&dir, "in.mov", (256, 130), "hqx", "yuv422p10le");
    for (canvas, why) in [("-w 288 -h 130", "only above and below"), ("-w 256 -h 200", "a multiple of 8")] {
        let line = format!("-i in.mov {canvas} -x 0 -y 0 -v --json --overwrite -o out.mov");
        assert_ne!(dir.gpupad(&line).ok().says(&[why]).json()["backend"], "blocks");
    }
}
