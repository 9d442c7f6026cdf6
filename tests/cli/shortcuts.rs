//! `--anchor`, `--margin` and `--multiple`.

use crate::support::{Dir, Frame, picture};

/// Asserts for each case that the output is black but for a 60x44 picture, at the place that the JSON gives too.
fn assert_cases(cases: &[(impl AsRef<str>, [usize; 4])]) {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (60, 44));
    for (flags, [width, height, left, top]) in cases {
        let flags = flags.as_ref();
        let (run, output) = dir.pad_to_y4m(&format!("-i in.y4m {flags}"));
        assert_eq!(picture(&run.clean().json()), ((*left, *top), (60, 44)), "{flags}");
        let expected = Frame::from_fn((*width, *height), |x, y| match (x.wrapping_sub(*left), y.wrapping_sub(*top)) {
            (x @ 0..60, y @ 0..44) => input.at(x, y),
            _ => &[16, 128, 128],
        });
        assert_eq!(output, expected, "{flags}");
    }
}

#[test]
fn each_anchor_names_a_place() {
    let names = ["top-left", "top", "top-right", "left", "center", "right", "bottom-left", "bottom", "bottom-right"];
    let case = |n: usize| (format!("-w 80 -h 56 --anchor {}", names[n]), [80, 56, n % 3 * 10, n / 3 * 6]);
    assert_cases(&(0..9).map(case).collect::<Vec<_>>());
}

#[test]
fn margins_go_in_css_order() {
    assert_cases(&[
        ("--margin 4", [68, 52, 4, 4]),
        ("--margin 2,10", [80, 48, 10, 2]),
        ("--margin 2,4,6,8", [72, 52, 8, 2]),
        ("--margin ih/2,max(iw/10,2)", [72, 88, 6, 22]),
    ]);
}

#[test]
fn a_multiple_applies_after_the_other_flags() {
    assert_cases(&[
        ("--multiple 16", [64, 48, 0, 0]),
        ("--multiple 4", [60, 44, 0, 0]),
        ("--multiple pow2 --anchor center", [64, 64, 2, 10]),
        ("--multiple 32 --margin 4", [96, 64, 4, 4]),
        ("--multiple 10 -w iw+2 --anchor bottom-right", [70, 50, 10, 6]),
    ]);
}

#[test]
fn contradictions_and_impossible_sizes_are_usage_errors() {
    let dir = Dir::new();
    dir.noise("in.y4m", (60, 44));
    for (flags, words) in [
        ("--anchor center -x 2", &["--anchor", "-x"][..]),
        ("--margin 4 -w 100", &["--margin", "--width"]),
        ("--fit 64x64 -h 100", &["--fit", "--height"]),
        ("--margin 1,2,3,4,5", &["--margin"]),
        ("--margin=-4", &["--margin"]),
        ("--multiple 0", &["--multiple"]),
        ("--fit 0x64", &["--fit"]),
        ("--fit=64x-64", &["--fit"]),
    ] {
        dir.gpupad(&format!("-i in.y4m {flags} -o out.y4m")).fails(2, words);
    }
    assert_eq!(dir.files(), ["in.y4m"]);
}
