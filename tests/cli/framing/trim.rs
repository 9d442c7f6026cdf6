//! `--trim`.

use super::{framed, rect, speckled};
use crate::support::{Dir, Frame, Run, warning_codes};

impl Dir {
    /// Encodes 10 frames a second of a test pattern of `size`, after `filters`.
    fn film(&self, name: &str, size: &str, seconds: usize, filters: &str) {
        let source = format!("-f lavfi -i testsrc2=s={size}:r=10:d={seconds}");
        self.ffmpeg(&format!("{source} -vf '{filters}' -pix_fmt yuv420p -c:v libx264 -preset veryfast -g 20 {name}"));
    }

    #[track_caller]
    fn trimmed(&self, flags: &str) -> [usize; 4] {
        rect(&self.report(&format!("-i {flags} --trim --backend cpu --format null")), "crop")
    }
}

#[test]
fn a_pillarboxed_clip_that_fades_in_gets_blurred_sides_and_no_black_line() {
    let dir = Dir::new();
    dir.film("in.mp4", "202x360", 2, "eq=brightness=0.4,pad=640:360:218:0,fade=in:0:10");
    let report = dir.report("-i in.mp4 --trim --fit 1280x720 --fill blur --backend cpu -o out.mp4");
    assert_eq!((rect(&report, "crop"), rect(&report, "picture")), ([218, 0, 202, 360], [438, 0, 404, 720]));
    let last = dir.frames("out.mp4", "gray").pop().unwrap();
    let darkest = (0..1280).map(|x| (0..720).map(|y| usize::from(last.at(x, y)[0])).sum::<usize>() / 720).min();
    assert!(darkest > Some(90), "{darkest:?}");
}

#[test]
fn bars_of_any_colour_go_and_clear_ones_too() {
    let dir = Dir::new();
    let picture = speckled((41, 29), 3);
    for (place, canvas, color) in
        [((9, 5), (64, 48), [255; 3]), ((0, 7), (41, 43), [0, 90, 255]), ((0, 0), (60, 29), [0; 3])]
    {
        dir.write_frame("in.png", &framed(&picture, place, canvas, &color));
        dir.report("-i in.png --trim -o out.png");
        assert_eq!(dir.frame("out.png", "rgb24"), picture, "{color:?}");
    }
    // A letterbox inside pillars of another colour.
    dir.write_frame("in.png", &framed(&framed(&picture, (0, 6), (41, 40), &[0; 3]), (8, 0), (60, 40), &[250; 3]));
    assert_eq!(dir.trimmed("in.png"), [8, 6, 41, 29]);
    // Labels are all within the fuzz of their border.
    let labels = Frame::from_fn((20, 10), |x, y| [1 + (x * y % 3) as u16; 3]);
    dir.write_frame("in.png", &framed(&labels, (3, 4), (30, 20), &[0; 3]));
    assert_eq!(dir.trimmed("in.png"), [3, 4, 20, 10]);
    // What is clear may have any colour, and a glow that can hardly be seen is picture.
    let noise = speckled((64, 48), 3);
    let alpha =
        |x: usize, y: usize| [255, 1, 0][(x.abs_diff(30).pow(2) + y.abs_diff(20).pow(2)).div_ceil(100).clamp(1, 3) - 1];
    dir.write_frame("in.png", &Frame::from_fn((64, 48), |x, y| [noise.at(x, y), &[alpha(x, y)]].concat()));
    assert_eq!(dir.trimmed("in.png"), [16, 6, 29, 29]);
}

#[test]
fn noise_and_soft_edges_go_with_the_bars() {
    let dir = Dir::new();
    dir.film("ringing.mp4", "300x130", 1, "noise=alls=30:allf=t,pad=320:180:10:26");
    assert_eq!(dir.trimmed("ringing.mp4"), [10, 26, 300, 130]);
    dir.film("grain.mp4", "320x130", 1, "pad=320:180:0:26,noise=c0s=8:c0f=t");
    assert_eq!(dir.trimmed("grain.mp4"), [0, 26, 320, 130]);
    dir.film("rough.mp4", "320x130", 1, "pad=320:180:0:26:gray,noise=c0s=40:c0f=t");
    assert_eq!(dir.trimmed("rough.mp4"), [0, 0, 320, 180]);
    assert_eq!(dir.trimmed("rough.mp4 --trim-fuzz 20%"), [0, 26, 320, 130]);

    let picture = speckled((64, 30), 3);
    let share = |y: usize| (y.saturating_sub(8).min(39_usize.saturating_sub(y)) as u16).min(3);
    let soft = |x: usize, y: usize| picture.at(x, y % 30).iter().map(|value| value * share(y) / 3).collect::<Vec<_>>();
    dir.write_frame("soft.png", &Frame::from_fn((64, 48), soft));
    assert_eq!(dir.trimmed("soft.png"), [0, 11, 64, 26]);
    assert_eq!(dir.trimmed("soft.png --trim-fuzz 0"), [0, 9, 64, 30]);
}

#[test]
fn a_dark_scene_and_a_caption_lose_nothing() {
    let dir = Dir::new();
    let night = "drawbox=c=black:t=fill:enable=lt(t\\,25),drawbox=x=70:y=20:w=8:h=8:c=white:t=fill,pad=160:120:0:30";
    dir.film("night.mp4", "160x60", 30, night);
    assert_eq!(dir.trimmed("night.mp4"), [0, 30, 160, 60]);

    dir.film(
        "shadow.mp4",
        "160x60",
        1,
        "drawbox=w=30:c=black:t=fill,drawbox=w=90:h=40:c=black:t=fill,pad=160:120:0:30",
    );
    assert_eq!(dir.trimmed("shadow.mp4"), [0, 30, 160, 60]);

    // No key frame has it.
    let caption = "pad=160:120:0:30,drawbox=x=70:y=100:w=20:h=8:c=white:t=fill:enable=between(t\\,13.05\\,13.35)";
    dir.film("caption.mp4", "160x60", 30, caption);
    let report = dir.report("-i caption.mp4 --trim --backend cpu -o out.y4m");
    let [_, top, _, height] = rect(&report, "crop");
    assert!(top == 30 && (78..=82).contains(&height) && report["frames"] == 300, "{report}");
    assert!(dir.read_y4m("out.y4m")[132].at(80, 77)[0] > 200);
    dir.gpupad("-i caption.mp4 --trim --backend cpu -o -").warns(&["picture in the bars", "a file"]);
}

#[test]
fn what_only_shows_between_key_frames_stays() {
    let dir = Dir::new();
    for (place, least) in [("x=40:y=100:w=80:h=8:c=0x282828", 78), ("x=70:y=91:w=20:h=6:c=white", 66)] {
        let caption = format!("pad=160:120:0:30,drawbox={place}:t=fill:enable=between(t\\,5.05\\,5.15)");
        dir.film("caption.mp4", "160x60", 12, &caption);
        assert!(dir.trimmed("caption.mp4")[3] >= least, "{place}");
    }
}

#[test]
fn faint_parts_labels_and_other_pages_are_picture() {
    let dir = Dir::new();
    let shapes = |field: u16, faint: u16| {
        Frame::from_fn((100, 120), move |x, y| match (x, y) {
            (20..80, 60..100) => [100; 3],
            (40..60, 20..60) => [faint; 3],
            _ => [field; 3],
        })
    };
    dir.write_frame("bottle.png", &shapes(255, 247));
    assert_eq!(dir.trimmed("bottle.png"), [20, 20, 60, 80]);
    dir.write_frame("labels.png", &shapes(0, 1));
    assert_eq!(dir.trimmed("labels.png --mask"), [20, 20, 60, 80]);

    for (name, left) in [("a.tif", 4), ("b.tif", 12)] {
        dir.write_frame(name, &framed(&speckled((10, 10), 3), (left, 6), (30, 24), &[0; 3]));
    }
    dir.tool("tiffcp", "a.tif b.tif stack.tif");
    assert_eq!(dir.trimmed("stack.tif"), [4, 6, 18, 10]);
}

#[test]
fn a_picture_without_bars_is_left_whole() {
    let dir = Dir::new();
    dir.film("plain.mp4", "160x90", 1, "null");
    assert_eq!(dir.report("-i plain.mp4 --trim -o out.mp4")["backend"], "copy");
    let ground = speckled((64, 48), 3);
    let hill = |x: usize, y: usize| if y < 10 + x / 2 { &[120, 170, 250][..] } else { ground.at(x, y) };
    dir.write_frame("sky.png", &Frame::from_fn((64, 48), hill));
    dir.write_frame("dusk.png", &Frame::from_fn((64, 48), |_, y| [2 * y as u16; 3]));
    dir.write_frame("flag.png", &Frame::from_fn((64, 48), |x, _| [[0, 0, 200], [255; 3], [200, 0, 0]][x / 22]));
    let emblem = |x: usize, y: usize| x.abs_diff(32) + y.abs_diff(24) < 6;
    let stripes = |x, y| if emblem(x, y) { [0, 0, 90] } else { [[250, 150, 0], [255; 3], [0, 120, 0]][y / 16] };
    dir.write_frame("emblem.png", &Frame::from_fn((64, 48), stripes));
    for name in ["sky.png", "dusk.png", "flag.png", "emblem.png"] {
        assert_eq!(dir.trimmed(name), [0, 0, 64, 48], "{name}");
    }
    dir.write_frame("flat.png", &Frame::from_fn((64, 48), |_, _| [9, 99, 199]));
    let report = dir.gpupad("-i flat.png --trim --json -o out.png").ok().json();
    assert_eq!((rect(&report, "crop"), warning_codes(&report)), ([0, 0, 64, 48], vec!["picture-flat"]));
}

#[test]
fn a_still_can_be_piped_and_a_video_cannot() {
    let dir = Dir::new();
    dir.write_frame("in.png", &framed(&speckled((20, 10), 3), (4, 4), (28, 18), &[0; 3]));
    let run = Run::with_input(&mut dir.command("-i - --trim --json -o out.png"), &dir.read("in.png")).clean();
    assert_eq!(rect(&run.json(), "crop"), [4, 4, 20, 10]);
    dir.noise("in.y4m", (16, 16));
    for (flag, way_out) in [("--trim", "--crop"), ("--color auto", "a colour")] {
        let mut command = dir.command(&format!("-i - {flag} -o out.y4m"));
        Run::with_input(&mut command, &dir.read("in.y4m")).fails(2, &[flag, "pipe", way_out]);
    }
}
