//! Pictures that are not shown as they are stored.

use crate::support::{BACKENDS, Dir, Frame, mp4, size};

const UPRIGHT: [i32; 4] = [1, 0, 0, 1];
const QUARTER_TURN: [i32; 4] = [0, 1, -1, 0];
const MATRICES: [[i32; 4]; 8] =
    [UPRIGHT, [-1, 0, 0, 1], [1, 0, 0, -1], [-1, 0, 0, -1], QUARTER_TURN, [0, -1, 1, 0], [0, 1, 1, 0], [0, -1, -1, 0]];

fn with_matrix(mut file: Vec<u8>, matrix: [i32; 4]) -> Vec<u8> {
    file.splice(mp4::matrix(&file), mp4::matrix_bytes(matrix));
    file
}

/// What a player shows, by the definition of the display matrix.
fn displayed(stored: &Frame, [a, b, c, d]: [i32; 4]) -> Frame {
    let along = |sign: i32, at: usize, side: usize| if sign > 0 { at } else { side - 1 - at };
    let (width, height) = stored.size();
    if a == 0 {
        Frame::from_fn((height, width), |x, y| stored.at(along(b, y, width), along(c, x, height)))
    } else {
        Frame::from_fn((width, height), |x, y| stored.at(along(a, x, width), along(d, y, height)))
    }
}

#[test]
fn all_eight_orientations_come_out_upright_to_the_bit() {
    let dir = Dir::new();
    let stored = dir.noise("stored.y4m", (64, 48));
    dir.ffmpeg("-i stored.y4m -qp 0 stored.mp4");
    for (n, matrix) in MATRICES.into_iter().enumerate() {
        dir.write(&format!("in/{n}.mp4"), with_matrix(dir.read("stored.mp4"), matrix));
    }
    for backend in BACKENDS {
        let line = format!("-i in -w 80 -h 80 -x ow-iw -y 2 --lossless --backend {backend} --json -o {backend}/");
        let reports = dir.gpupad(&line).clean().json_lines();
        let files: Vec<_> = (0..8).map(|n| (format!("{backend}/{n}.mp4"), "yuv420p")).collect();
        for (n, output) in dir.frame_of_each(&files, (80, 80)).iter().enumerate() {
            let expected = displayed(&stored, MATRICES[n]);
            let report = reports.iter().find(|report| report["input"] == format!("in/{n}.mp4")).unwrap();
            assert_eq!(size(&report["source"]), expected.size(), "{report}");
            output.assert_holds(&expected, (80 - expected.width, 2));
            let file = dir.read(&files[n].0);
            assert_eq!(file[mp4::matrix(&file)], mp4::matrix_bytes(UPRIGHT), "{report}");
        }
    }
}

#[test]
fn a_quarter_turn_turns_the_pixel_shape_too() {
    let dir = Dir::new();
    dir.clip("stored.mp4", (64, 48), 2, "-vf setsar=4/3");
    dir.write("in.mp4", with_matrix(dir.read("stored.mp4"), QUARTER_TURN));
    dir.gpupad("-i in.mp4 -w iw+16 -o out.mp4").ok();
    let video = dir.video("out.mp4");
    assert_eq!((size(&video), &video["sample_aspect_ratio"]), ((64, 64), &"3:4".into()));
}

#[test]
fn a_quarter_turn_of_422_keeps_its_luma_and_its_colours() {
    let dir = Dir::new();
    dir.clip("stored.mp4", (64, 48), 2, "-pix_fmt yuv422p -qp 0");
    dir.write("in.mp4", with_matrix(dir.read("stored.mp4"), QUARTER_TURN));
    dir.gpupad("-i in.mp4 -w iw+16 --lossless -o out.mp4").ok();
    let expected = displayed(&dir.frame("stored.mp4", "yuv422p"), QUARTER_TURN);
    let output = dir.frame("out.mp4", "yuv444p").crop((0, 0), (48, 64));
    let luma = |frame: &Frame| Frame::from_fn(frame.size(), |x, y| [frame.at(x, y)[0]]);
    assert_eq!(luma(&output), luma(&expected));
    assert!(output.psnr(&expected) > 22.0, "{} dB", output.psnr(&expected));
}

#[test]
fn a_bottom_up_avi_is_not_flipped() {
    let dir = Dir::new();
    dir.clip("in.avi", (62, 48), 2, "-c:v rawvideo -pix_fmt bgr24 -flipped_raw_rgb 1");
    let input = dir.frame("in.avi", "rgb24");
    for backend in BACKENDS {
        dir.gpupad(&format!("-i in.avi --margin 3,5,7,9 --backend {backend} -o {backend}.avi")).clean();
    }
    for output in dir.frame_of_each(&BACKENDS.map(|backend| (format!("{backend}.avi"), "rgb24")), (76, 58)) {
        output.assert_holds(&input, (9, 3));
    }
}
