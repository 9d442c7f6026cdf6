//! `--exact`.

use super::rect;
use crate::support::{Dir, size, warning_codes};

#[test]
fn the_format_gives_way_only_where_it_must() {
    let dir = Dir::new();
    dir.noise("in.y4m", (60, 44));
    let luma = dir.frame("in.y4m", "gray");
    for (flags, canvas, place, pix_fmt) in [
        ("-w 71 -h 51 -x 3 -y 5", (71, 51), (3, 5), "yuv444p"),
        ("--margin 1", (62, 46), (1, 1), "yuv444p"),
        ("--margin 2", (64, 48), (2, 2), "yuv420p"),
    ] {
        let report = dir.report(&format!("-i in.y4m {flags} --exact --lossless --backend cpu -o out.mp4"));
        assert_eq!((size(&report["canvas"]), dir.video("out.mp4")["pix_fmt"].as_str()), (canvas, Some(pix_fmt)));
        dir.frame("out.mp4", "gray").assert_holds(&luma, place);
    }
}

#[test]
fn a_format_that_cannot_give_way_still_gets_the_place() {
    let dir = Dir::new();
    dir.noise("in.y4m", (60, 44));
    let line = "-i in.y4m --exact --pix-fmt yuv420p --lossless --backend cpu --json";
    let report = dir.gpupad(&format!("{line} --margin 1 -o out.mp4")).ok().json();
    assert_eq!((rect(&report, "picture"), warning_codes(&report)), ([1, 1, 60, 44], vec!["chroma-resampled"]));
    dir.frame("out.mp4", "gray").assert_holds(&dir.frame("in.y4m", "gray"), (1, 1));
    dir.gpupad(&format!("{line} -w 61 -o bad.mp4")).fails(2, &["exactly 61x44", "2x2"]);
    dir.gpupad("-i in.y4m --exact --snap -o bad.mp4").fails(2, &["--exact", "--snap"]);
}

#[test]
fn the_warnings_of_an_odd_size_and_offset_point_to_it() {
    let dir = Dir::new();
    dir.noise("in.y4m", (60, 44));
    let run = dir.gpupad("-i in.y4m -w 71 -x 3 --backend cpu -o out.mp4");
    run.warns(&["width 71", "--exact"]).warns(&["x 3", "--exact"]);
}
