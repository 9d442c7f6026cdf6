//! Streams whose size or format changes midway.

use crate::support::{BACKENDS, Dir, Frame};

/// Joins two lossless frames for each size and format into `in.ts`. Each part also stays as `N.h264`.
fn joined(dir: &Dir, parts: &[((usize, usize), &str)]) {
    let mut stream = Vec::new();
    for (n, (size, pix_fmt)) in parts.iter().enumerate() {
        dir.clip(&format!("{n}.h264"), *size, 2, &format!("-qp 0 -bf 0 -pix_fmt {pix_fmt}"));
        stream.extend(dir.read(&format!("{n}.h264")));
    }
    dir.write("joined.h264", stream);
    dir.ffmpeg("-i joined.h264 -c copy -bsf:v setts=ts=N*DURATION in.ts");
}

#[test]
fn each_size_is_placed_again_on_the_same_canvas() {
    let dir = Dir::new();
    joined(&dir, &[((64, 48), "yuv420p"), ((32, 24), "yuv420p"), ((192, 96), "yuv420p")]);
    for backend in BACKENDS {
        let line = format!("-i in.ts -w iw+32 -h ih+16 -x -1 -y -1 --backend {backend} -o {backend}.y4m");
        dir.gpupad(&line).warns(&["192x96"]);
        assert!(dir.read(&format!("{backend}.y4m")) == dir.read("cpu.y4m"), "{backend} differs from cpu");
    }
    let output = dir.read_y4m("cpu.y4m");
    assert_eq!(output.iter().map(Frame::size).collect::<Vec<_>>(), [(96, 64); 6]);
    output[0].assert_holds(&dir.frame("0.h264", "yuv420p"), (16, 8));
    output[2].assert_holds(&dir.frame("1.h264", "yuv420p"), (32, 20));
    assert_eq!(output[2].at(20, 10), [16, 128, 128], "the larger picture left a trace");
    let shrunk = dir.decode("-i 2.h264", "-vf scale=96:48,pad=96:64:0:8", "yuv420p");
    assert!(output[4].psnr(&shrunk[0]) > 30.0, "{} dB", output[4].psnr(&shrunk[0]));
}

#[test]
fn a_new_pixel_format_is_converted_to_the_first() {
    let dir = Dir::new();
    joined(&dir, &[((64, 48), "yuv420p"), ((64, 48), "yuv444p"), ((64, 48), "yuv420p")]);
    dir.pad_to_y4m("-i in.ts --margin 8");
    let output = dir.read_y4m("out.y4m");
    assert_eq!(output.len(), 6);
    let psnr = output[2].crop((8, 8), (64, 48)).psnr(&dir.frame("1.h264", "yuv420p"));
    assert!(psnr > 30.0, "{psnr} dB");
    assert_eq!(output[2].at(0, 0), [16, 128, 128]);
    assert_eq!(output[4], output[0]);
}
