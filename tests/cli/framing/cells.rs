//! `--cells`.

use super::{rect, speckled};
use crate::support::{BACKENDS, Dir, Frame, size};

#[test]
fn each_cell_of_a_sheet_is_extruded() {
    let dir = Dir::new();
    let sheet = speckled((48, 32), 4);
    dir.write_frame("in.png", &sheet);
    let inside = |at: usize| at / 20 * 16 + (at % 20).clamp(2, 17) - 2;
    let expected = Frame::from_fn((60, 40), |x, y| sheet.at(inside(x), inside(y)));
    for (backend, output) in BACKENDS.into_iter().flat_map(|backend| [(backend, "out.png"), (backend, "out.dds")]) {
        let report =
            dir.report(&format!("-i in.png --cells 16x16 --margin 2 --fill edge --backend {backend} -o {output}"));
        assert_eq!((size(&report["canvas"]), rect(&report, "picture")), ((60, 40), [2, 2, 16, 16]));
        assert_eq!(dir.frame(output, "rgba"), expected, "{backend} {output}");
    }
}

#[test]
fn the_cells_of_a_video_get_a_colour_between_them() {
    let dir = Dir::new();
    let sheet = dir.noise("in.y4m", (48, 32));
    let inside = |at: usize, pitch: usize, before: usize, cell: usize, count: usize| {
        (at % pitch)
            .checked_sub(before)
            .filter(|place| *place < cell && at / pitch < count)
            .map(|place| at / pitch * cell + place)
    };
    let expected = Frame::from_fn((64, 64), |x, y| match (inside(x, 30, 4, 24, 2), inside(y, 10, 2, 8, 4)) {
        (Some(x), Some(y)) => sheet.at(x, y),
        _ => &[16, 128, 128],
    });
    for backend in BACKENDS {
        dir.report(&format!("-i in.y4m --cells 24x8 --margin 2,2,0,4 --multiple pow2 --backend {backend} -o out.y4m"));
        assert_eq!(dir.read_y4m("out.y4m")[0], expected, "{backend}");
    }
}

#[test]
fn a_sheet_that_does_not_divide_is_an_error() {
    let dir = Dir::new();
    dir.noise("in.y4m", (48, 32));
    for (flags, words) in [
        ("--cells 20x16 --margin 2", &["48x32", "20x16", "--crop"][..]),
        ("--cells 3x16 --margin 2", &["3x16", "--exact"]),
        ("--cells 16x16", &["--cells", "--margin"]),
        ("--cells 16x16 --margin 2 --fit 64x64", &["--cells", "--fit"]),
    ] {
        dir.gpupad(&format!("-i in.y4m {flags} -o out.y4m")).fails(2, words);
    }
}
