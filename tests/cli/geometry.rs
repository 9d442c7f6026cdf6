//! The geometry rules: sizes, offsets, the chroma grid, pixel shape and fields.

use crate::support::{Dir, picture, size};

#[test]
fn an_odd_jpeg_keeps_every_row() {
    let dir = Dir::new();
    dir.still("in.jpg", (450, 463), "yuvj420p");
    dir.gpupad("-i in.jpg -w 480 -o out.jpg").ok();
    let (input, output) = (dir.frame("in.jpg", "yuvj420p"), dir.frame("out.jpg", "yuvj420p"));
    assert_eq!(output.size(), (480, 463));
    assert!(output.crop((0, 0), (450, 463)).psnr(&input) > 38.0);
    assert!(output.crop((0, 462), (450, 1)).psnr(&input.crop((0, 462), (450, 1))) > 35.0);
}

#[test]
fn an_odd_gif_grows_to_fit_mp4() {
    let dir = Dir::new();
    // White to the last row and column, so that losing either would leave it black.
    dir.clip("in.gif", (203, 151), 3, "-vf lutrgb=255:255:255 -pix_fmt rgb8");
    let report = dir.gpupad("-i in.gif -o out.mp4 --json").ok().json();
    assert_eq!(picture(&report), ((0, 0), (203, 151)));
    assert_eq!(dir.video("out.mp4")["pix_fmt"], "yuv420p");
    let output = dir.frame("out.mp4", "yuv420p");
    assert_eq!(output.size(), (204, 152));
    assert!(output.at(202, 150)[0] > 200 && output.at(203, 70)[0] < 50 && output.at(100, 151)[0] < 50);
}

#[test]
fn an_odd_offset_goes_down_with_a_warning() {
    let dir = Dir::new();
    dir.clip("in.mp4", (640, 338), 2, "-qp 0 -preset ultrafast");
    let report = dir.gpupad("-i in.mp4 -h 360 -y 11 --lossless -o out.mp4 --json").warns(&["11", "10"]).json();
    assert_eq!(picture(&report), ((0, 10), (640, 338)));
    dir.frame("out.mp4", "yuv420p").assert_holds(&dir.frame("in.mp4", "yuv420p"), (0, 10));
}

#[test]
fn the_aspect_counts_the_pixel_shape_and_keeps_it() {
    let dir = Dir::new();
    dir.clip("in.mp4", (720, 480), 2, "-vf setsar=8/9 -preset ultrafast");
    let report = dir.gpupad("-i in.mp4 --aspect 16:9 -x -1 -o out.mp4 --json").clean().json();
    let video = dir.video("out.mp4");
    assert_eq!((size(&video), &video["sample_aspect_ratio"]), ((960, 480), &"8:9".into()));
    assert_eq!(picture(&report), ((120, 0), (720, 480)));
}

#[test]
fn an_odd_edge_keeps_the_chroma_that_it_shares_with_the_border() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (33, 17));
    let (run, output) = dir.pad_to_y4m("-i in.y4m -w 41 -h 25 -x 2 -y 4");
    run.clean();
    assert_eq!(output.size(), (41, 25));
    output.assert_holds(&input, (2, 4));
    assert_eq!((output.at(35, 10)[0], output.at(10, 21)[0]), (16, 16));
    assert_eq!([output.at(36, 10), output.at(10, 22), output.at(40, 24)], [[16, 128, 128]; 3]);
}

#[test]
fn an_odd_canvas_is_exact_where_the_codec_can_store_it() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    for codec in ["ffv1", "vp9", "mjpeg"] {
        dir.gpupad(&format!("-i in.y4m -w 71 -h 51 --codec {codec} -o {codec}.mkv")).ok();
        assert_eq!(size(&dir.video(&format!("{codec}.mkv"))), (71, 51), "{codec}");
    }
    dir.gpupad("-i in.y4m -w 71 -h 51 -o down.mp4").warns(&["71", "70"]).warns(&["51", "50"]);
    assert_eq!(size(&dir.video("down.mp4")), (70, 50));
}

#[test]
fn a_side_goes_up_where_down_would_lose_a_column() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (65, 49));
    dir.gpupad("-i in.y4m -w 65 -h 60 --lossless -o out.mp4").warns(&["65", "66"]);
    let output = dir.frame("out.mp4", "yuv420p");
    assert_eq!(output.size(), (66, 60));
    output.assert_holds(&input, (0, 0));
}

#[test]
fn full_chroma_frees_size_and_offset() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    let report = dir.gpupad("-i in.y4m -w 71 -h 53 -x 3 -y 1 --pix-fmt yuv444p -o out.mp4 --json").clean().json();
    assert_eq!(picture(&report), ((3, 1), (64, 48)));
    let video = dir.video("out.mp4");
    assert_eq!((size(&video), &video["pix_fmt"]), ((71, 53), &"yuv444p".into()));
}

#[test]
fn an_offset_off_the_canvas_centres_with_a_warning() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (64, 48));
    let (run, output) = dir.pad_to_y4m("-i in.y4m -w 80 -h 60 -x 50 -y -1");
    assert_eq!(run.warns(&["50", "centre"]).warnings().len(), 1);
    output.assert_holds(&input, (8, 6));
}

#[test]
fn a_small_canvas_is_an_error_with_both_sizes() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    dir.gpupad("-i in.y4m -w 60 -o out.mp4").fails(2, &["60x48", "64x48", "--fit"]);
    assert_eq!(dir.files(), ["in.y4m"]);
}

#[test]
fn an_offset_keeps_the_fields_in_order() {
    let dir = Dir::new();
    let input = dir.noise_with("in.y4m", (64, 48), "It A1:1");
    // Each field has chroma rows of its own, so the grid of interlaced 4:2:0 is four rows.
    let (run, output) = dir.pad_to_y4m("-i in.y4m -h 64 -y 6");
    run.warns(&["6", "4"]);
    output.assert_holds(&input, (0, 4));
    assert_eq!(dir.video("out.y4m")["field_order"], "tt");
    let (run, _) = dir.pad_to_y4m("-i in.y4m -h 64 -y 3 --pix-fmt yuv444p");
    assert_eq!(picture(&run.json()).0, (0, 2));
}
