//! `--color` as `auto`, `rgb()` and `value:`.

use super::{framed, speckled};
use crate::support::{BACKENDS, Dir, Frame};

#[test]
fn auto_takes_the_colour_that_most_of_the_edge_has() {
    let dir = Dir::new();
    for (color, words) in [(&[12, 200, 77][..], "#0cc84d"), (&[10, 20, 30, 128], "#0a141e80"), (&[0; 4], "#00000000")] {
        // The picture touches the top and the left.
        dir.write_frame("in.png", &framed(&speckled((30, 20), color.len()), (0, 0), (40, 30), color));
        assert_eq!(dir.report("-i in.png --margin 4 -c auto -o out.png")["color"], words);
        assert_eq!(dir.frame("out.png", if color.len() == 4 { "rgba" } else { "rgb24" }).at(0, 0), color);
    }
    let matted = framed(&speckled((30, 20), 3), (5, 5), (40, 30), &[200, 0, 0]);
    dir.write_frame("in.png", &framed(&matted, (4, 4), (48, 38), &[0; 3]));
    for flags in ["--trim", "--crop 4"] {
        assert_eq!(dir.report(&format!("-i in.png {flags} --margin 4 -c auto -o out.png"))["color"], "#c80000");
    }
}

#[test]
fn auto_gives_a_whole_video_the_stored_values_of_its_edge() {
    let dir = Dir::new();
    let filters = "pad=80:60:8:6:0x3070b0,fade=in:0:5";
    for (pix_fmt, tags) in [("yuv420p", ""), ("yuv420p10le", "-color_trc smpte2084 -color_primaries bt2020")] {
        dir.clip("in.mkv", (64, 48), 25, &format!("-vf {filters} -c:v ffv1 -pix_fmt {pix_fmt} {tags}"));
        let edge = dir.frames("in.mkv", pix_fmt).pop().unwrap().at(0, 0).to_vec();
        for backend in BACKENDS {
            dir.report(&format!("-i in.mkv --margin 8 -c auto --backend {backend} -o out.mkv"));
            assert!(dir.frames("out.mkv", pix_fmt).iter().all(|frame| frame.at(0, 0) == edge), "{pix_fmt} {backend}");
        }
    }
}

#[test]
fn css_colours_are_read_and_reported() {
    let dir = Dir::new();
    dir.still("in.png", (8, 8), "rgb24");
    for (color, words, pixel) in [
        ("rgb(1,2,3)", "#010203", [1, 2, 3, 255]),
        ("RGB( 255, 0, 128 )", "#ff0080", [255, 0, 128, 255]),
        ("rgba(0,0,255,0.2)", "#0000ff33", [0, 0, 255, 51]),
        ("rgb(100% 0% 20% / 40%)", "#ff003366", [255, 0, 51, 102]),
    ] {
        assert_eq!(dir.report(&format!("-i in.png --margin 1 -c '{color}' -o out.png"))["color"], words);
        assert_eq!(dir.frame("out.png", "rgba").at(0, 0), pixel);
    }
    assert!(dir.report("-i in.png --margin 1 --fill edge -o out.png")["color"].is_null());
    for color in ["rgb(1,2)", "rgb(1,2,300)", "rgb(1,2,3"] {
        dir.gpupad(&format!("-i in.png -c {color} -o bad.png")).fails(2, &["colour", "rgb(R,G,B)"]);
    }
}

#[test]
fn values_are_stored_as_they_are() {
    let dir = Dir::new();
    for (name, pix_fmt, values, pixel) in [
        ("a.y4m", "yuv420p", "3,250,7", &[3, 250, 7][..]),
        ("a.y4m", "yuv420p", "255", &[255, 128, 128]),
        ("a.png", "gray16le", "40001", &[40001]),
        ("a.png", "rgb24", "114", &[114; 3]),
        ("a.png", "rgba", "1,2,3", &[1, 2, 3, 255]),
        ("a.png", "rgba", "1,2,3,0", &[1, 2, 3, 0]),
        ("a.jpg", "yuvj444p", "200,100,50", &[200, 100, 50]),
    ] {
        let stored = if pix_fmt == "gray16le" { "gray16be" } else { pix_fmt };
        dir.clip(name, (16, 16), 1, &format!("-pix_fmt {stored} -q:v 1 -update 1"));
        let report = dir.report(&format!("-i {name} --margin 16 -c value:{values} -o out-{name}"));
        assert_eq!(report["color"], format!("value:{values}"));
        assert_eq!(dir.frame(&format!("out-{name}"), pix_fmt).at(0, 0), pixel, "{pix_fmt} {values}");
    }
    dir.write_frame("in.png", &Frame::from_fn((4, 4), |_, _| [0; 3]));
    for (values, words) in [("256", "0 to 255"), ("1.5", "whole number"), ("1,2", "has 3"), ("", "numbers")] {
        dir.gpupad(&format!("-i in.png --margin 1 -c value:{values} -o bad.png")).fails(2, &[words]);
    }
}
