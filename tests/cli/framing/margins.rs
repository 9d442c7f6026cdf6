//! `--margin` in percent and with `--fit` or `--aspect`, `--sar`, and `--dim`.

use super::{rect, speckled};
use crate::support::{BACKENDS, Dir, Frame, Run, size};

#[test]
fn a_margin_goes_with_a_size_or_a_shape() {
    let dir = Dir::new();
    dir.still("square.png", (2000, 2000), "rgb24");
    dir.still("photo.png", (900, 600), "rgb24");
    dir.clip("photo.y4m", (900, 500), 1, "");
    for (flags, canvas, picture) in [
        ("square.png --fit 1000x1000 --margin 92", (1000, 1000), [92, 92, 816, 816]),
        ("photo.png --margin 5%", (960, 660), [30, 30, 900, 600]),
        ("photo.png --margin 0,10%,2.5%", (1020, 615), [60, 0, 900, 600]),
        ("photo.png --margin 30 --aspect 4:3", (960, 720), [30, 60, 900, 600]),
        ("photo.png --margin 30 --aspect 4:3 --anchor bottom", (960, 720), [30, 90, 900, 600]),
        ("photo.png --margin 30 --aspect 2 -x 7", (1320, 660), [7, 30, 900, 600]),
        ("photo.png --fit 400x1000 --margin 5%", (400, 1000), [20, 380, 360, 240]),
        ("photo.png --fit 400x400 --margin 0,20,100,20 --anchor top", (400, 400), [20, 0, 360, 240]),
        ("photo.png --fit 400x400 --margin 0,20,100,20", (400, 400), [20, 30, 360, 240]),
        // 25 is off the chroma grid, and would give a frame that is uneven.
        ("photo.y4m --margin 5%", (952, 552), [26, 26, 900, 500]),
    ] {
        let report = dir.report(&format!("-i {flags} -c white -o out.{}", flags.split([' ', '.']).nth(1).unwrap()));
        assert_eq!((size(&report["canvas"]), rect(&report, "picture")), (canvas, picture), "{flags}");
    }
    dir.gpupad("-i photo.png --fit 100x100 --margin 50 -o bad.png").fails(2, &["--margin", "no room", "100x100"]);
    dir.gpupad("-i photo.png --margin 5 --anchor top -o bad.png").fails(2, &["--margin", "--anchor"]);
    dir.gpupad("-i photo.png --margin x% -o bad.png").fails(2, &["percentage"]);
}

#[test]
fn sar_gives_the_canvas_its_pixel_shape() {
    let dir = Dir::new();
    dir.clip("in.y4m", (1920, 800), 1, "");
    for output in ["out.mp4", "out.png"] {
        let report = dir.report(&format!("-i in.y4m --fit 704x480 --sar 40:33 --backend cpu -o {output}"));
        assert_eq!(rect(&report, "picture"), [0, 62, 704, 356]);
        assert_eq!(dir.video(output)["sample_aspect_ratio"], "40:33");
    }
    dir.gpupad("-i in.y4m --sar 2 -o bad.mp4").fails(2, &["--sar", "--fit"]);
}

#[test]
fn dim_takes_the_backdrop_towards_black_and_leaves_the_picture() {
    let dir = Dir::new();
    dir.noise("in.y4m", (32, 48));
    dir.write_frame("wall.png", &speckled((16, 16), 3));
    for backdrop in ["--fill blur", "--background wall.png"] {
        let line = format!("-i in.y4m -w 96 -x 32 {backdrop}");
        let bright = dir.pad_to_y4m(&line).1;
        for backend in BACKENDS {
            dir.report(&format!("{line} --dim 0.75 --backend {backend} -o dim.y4m"));
            let dim = dir.read_y4m("dim.y4m").remove(0);
            dim.assert_holds(&bright.crop((32, 0), (32, 48)), (32, 0));
            let darker = |x, y| [0, 1, 2].map(|at| (bright.at(x, y)[at] + 3 * [16, 128, 128][at] + 2) / 4);
            assert!(dim.crop((0, 0), (32, 48)).psnr(&Frame::from_fn((32, 48), darker)) > 48.0, "{backdrop} {backend}");
        }
    }
    dir.gpupad("-i in.y4m -w 96 --dim 0.5 -o bad.y4m").fails(2, &["--dim", "--fill blur"]);
    dir.gpupad("-i in.y4m -w 96 --fill blur --dim 2 -o bad.y4m").fails(2, &["--dim", "0 to 1"]);
}

#[test]
fn a_terminal_is_told_how_to_centre_an_aspect() {
    let dir = Dir::new();
    dir.still("in.png", (8, 4), "rgb24");
    let line = "-i in.png --aspect 1 --overwrite -o out.png";
    let is_told = |flags: &str| {
        let mut script = dir.program("script", "-qe /dev/null -c");
        script.arg(format!("'{}' {line} {flags}", env!("CARGO_BIN_EXE_gpupad"))).env("SHELL", "/bin/sh");
        Run::of(&mut script).ok().text().contains("--anchor center")
    };
    assert_eq!(["", "--anchor top", "-q"].map(is_told), [true, false, false]);
    assert!(!dir.gpupad(line).clean().stderr.contains("note"));
}
