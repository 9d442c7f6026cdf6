//! The border's code values, against the formulas of the standards.

use crate::support::{Dir, Frame};

/// Each matrix with its weights of red and blue, from ITU-T H.273.
const MATRICES: [(&str, f64, f64); 6] = [
    ("bt709", 0.2126, 0.0722),
    ("bt470bg", 0.299, 0.114),
    ("smpte170m", 0.299, 0.114),
    ("fcc", 0.30, 0.11),
    ("smpte240m", 0.212, 0.087),
    ("bt2020nc", 0.2627, 0.0593),
];

fn ycbcr([r, g, b]: [f64; 3], kr: f64, kb: f64) -> [f64; 3] {
    let y = kr * r + (1.0 - kr - kb) * g + kb * b;
    [y, (b - y) / (2.0 - 2.0 * kb), (r - y) / (2.0 - 2.0 * kr)]
}

/// Code values before rounding.
fn codes([y, u, v]: [f64; 3], full_range: bool, depth: i32) -> [f64; 3] {
    let (peak, step) = (2f64.powi(depth) - 1.0, 2f64.powi(depth - 8));
    let (black, luma, chroma) = if full_range { (0.0, peak, peak) } else { (16.0 * step, 219.0 * step, 224.0 * step) };
    [black + y * luma, 128.0 * step + u * chroma, 128.0 * step + v * chroma]
}

#[track_caller]
fn assert_near(got: &[u16], exact: [f64; 3], tolerance: f64, case: &str) {
    let near = got.iter().zip(exact).all(|(&got, exact)| (f64::from(got) - exact).abs() <= tolerance);
    assert!(near, "{case}: {got:?} is not {exact:?}");
}

/// Makes a lossless 16x16 clip `in/N.mkv` for each pixel format and its arguments to `setparams`.
fn tagged(dir: &Dir, cases: &[(String, String)]) {
    std::fs::create_dir(dir.path("in")).unwrap();
    let output =
        |(n, (pix_fmt, tags))| format!("-frames:v 1 -vf format={pix_fmt},setparams={tags} -c:v ffv1 in/{n}.mkv");
    let outputs: Vec<_> = cases.iter().map(|(pix_fmt, tags)| (pix_fmt, tags)).enumerate().map(output).collect();
    dir.ffmpeg(&format!("-f lavfi -i testsrc=s=16x16 {}", outputs.join(" ")));
}

/// Pads the clips of [`tagged`], and returns a border pixel of each.
fn borders(dir: &Dir, cases: &[(String, String)], color: &str) -> Vec<Vec<u16>> {
    dir.gpupad(&format!("-i in -w 32 -c {color} --overwrite -o out/")).clean();
    let files: Vec<_> = cases.iter().enumerate().map(|(n, (pix_fmt, _))| (format!("out/{n}.mkv"), pix_fmt)).collect();
    dir.frame_of_each(&files, (32, 16)).iter().map(|frame| frame.at(31, 15).to_vec()).collect()
}

#[test]
fn every_matrix_range_and_depth_gives_the_standards_codes() {
    let dir = Dir::new();
    let rgb = [200.0, 51.0, 23.0].map(|value| value / 255.0);
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for (pix_fmt, depth) in [("yuv420p", 8), ("yuv422p10le", 10), ("yuv444p12le", 12), ("yuv444p16le", 16)] {
        for (matrix, kr, kb) in MATRICES {
            for range in ["tv", "pc"] {
                cases.push((pix_fmt.to_owned(), format!("colorspace={matrix}:range={range} -color_range {range}")));
                expected.push(codes(ycbcr(rgb, kr, kb), range == "pc", depth));
            }
        }
    }
    tagged(&dir, &cases);
    for ((got, exact), case) in borders(&dir, &cases, "0xC83317").iter().zip(expected).zip(&cases) {
        assert_near(got, exact, 0.51, &format!("{case:?}"));
    }
}

#[test]
fn ycgco_has_a_formula_of_its_own() {
    let dir = Dir::new();
    dir.clip("in.mp4", (16, 16), 1, "-bsf:v h264_metadata=matrix_coefficients=8:video_full_range_flag=1");
    let [r, g, b] = [200.0, 51.0, 23.0].map(|value| value / 255.0);
    let exact = codes([g / 2.0 + (r + b) / 4.0, g / 2.0 - (r + b) / 4.0, (r - b) / 2.0], true, 8);
    assert_near(dir.pad_to_y4m("-i in.mp4 -w 32 -c 0xC83317").1.at(31, 15), exact, 0.51, "YCgCo");
}

#[test]
fn ten_bit_black_is_64_512_512() {
    let dir = Dir::new();
    let cases = [("yuv420p10le".to_owned(), "colorspace=bt709:range=tv".to_owned())];
    tagged(&dir, &cases);
    assert_eq!(borders(&dir, &cases, "black"), [[64, 512, 512]]);
}

#[test]
fn hdr_white_is_203_nits_and_colours_move_to_the_streams_primaries() {
    let dir = Dir::new();
    let tags = |curve| format!("colorspace=bt2020nc:color_primaries=bt2020:range=tv:color_trc={curve}");
    let cases = ["smpte2084", "arib-std-b67"].map(|curve| ("yuv420p10le".to_owned(), tags(curve)));
    tagged(&dir, &cases);
    // BT.2408 puts reference white at 58% of the PQ signal and 75% of the HLG signal.
    assert_eq!(borders(&dir, &cases, "white"), [[573, 512, 512], [721, 512, 512]]);

    let pq = |nits: f64| {
        let y = (nits / 10000.0).powf(2610.0 / 16384.0);
        ((3424.0 + 2413.0 * 32.0 * y) / (4096.0 + 2392.0 * 32.0 * y)).powf(2523.0 / 32.0)
    };
    // The red of BT.709 in the primaries of BT.2020, from BT.2087.
    let red = [0.6274, 0.0691, 0.0164].map(|share| pq(share * 203.0));
    assert_near(&borders(&dir, &cases, "red")[0], codes(ycbcr(red, 0.2627, 0.0593), false, 10), 1.0, "PQ red");
}

#[test]
fn a_float_image_gets_the_linear_value_and_keeps_its_highlights() {
    let dir = Dir::new();
    dir.write("in.raw", [7.5f32, 1000.0, -0.25].map(f32::to_le_bytes).concat());
    dir.ffmpeg("-f rawvideo -pix_fmt gbrpf32le -s 1x1 -i in.raw in.exr");
    dir.gpupad("-i in.exr -w 2 -c 0x808080 -o out.exr").clean();
    let bytes = dir.ffmpeg("-i out.exr -f rawvideo -").stdout;
    let samples: Vec<f32> = bytes.chunks(4).map(|sample| f32::from_le_bytes(sample.try_into().unwrap())).collect();
    assert_eq!([samples[0], samples[2], samples[4]], [7.5, 1000.0, -0.25]);
    let linear = ((128.0f32 / 255.0 + 0.055) / 1.055).powf(2.4);
    assert!([1, 3, 5].iter().all(|&at| (samples[at] - linear).abs() < 1e-4), "{samples:?}");
}

#[test]
fn untagged_video_is_read_as_players_guess() {
    let dir = Dir::new();
    let (bt601, bt709) = ([81, 90, 240], [63, 102, 240]);
    for (size, red) in [((1278, 16), bt601), ((1280, 16), bt709), ((16, 576), bt601), ((16, 578), bt709)] {
        dir.noise("in.y4m", size);
        let flags = if size.0 == 16 { "-w 32" } else { "-h 32" };
        let (_, output) = dir.pad_to_y4m(&format!("-i in.y4m {flags} -c red"));
        assert_eq!(output.at(output.width - 1, output.height - 1), red, "{size:?}");
    }
}

#[test]
fn a_guess_that_padding_would_change_becomes_a_tag() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    dir.gpupad("-i in.y4m -w 1280 -o wide.mp4").ok();
    let matrix = dir.video("wide.mp4")["color_space"].take();
    assert!(matrix == "bt470bg" || matrix == "smpte170m", "{matrix}");
    dir.gpupad("-i in.y4m -w 128 -o small.mp4").ok();
    assert!(dir.video("small.mp4")["color_space"].is_null());
}

#[test]
fn a_colour_on_grey_becomes_its_luma_with_a_warning() {
    let dir = Dir::new();
    dir.write_y4m("in.y4m", "W4 H4 Ip Cmono XCOLORRANGE=FULL", &[vec![7; 16]]);
    let (run, output) = dir.pad_to_y4m("-i in.y4m -w 8 -c red");
    run.warns(&["--pix-fmt"]);
    assert_eq!(output, Frame::from_fn((8, 4), |x, _| [if x < 4 { 7 } else { 76 }]));
    let (run, output) = dir.pad_to_y4m("-i in.y4m -w 8 -c 0x404040");
    run.clean();
    assert_eq!(output.at(7, 0), [64]);
}

#[test]
fn a_colour_with_alpha_adds_a_channel_or_warns() {
    let dir = Dir::new();
    dir.still("in.png", (16, 16), "rgb24");
    dir.gpupad("-i in.png --margin 2 -c transparent -o out.png").clean();
    let output = dir.frame("out.png", "rgba");
    output.assert_holds(&dir.frame("in.png", "rgba"), (2, 2));
    assert_eq!(output.at(0, 0)[3], 0);

    dir.noise("in.y4m", (16, 16));
    dir.gpupad("-i in.y4m -w 32 -c 0xFF000080 --codec ffv1 -o out.mkv").clean();
    let output = dir.frame("out.mkv", "yuva420p");
    assert_eq!((output.at(0, 0)[3], output.at(31, 0)), (255, &[81, 90, 240, 128][..]));
    dir.gpupad("-i in.y4m -w 32 -c red@0.5 -o out.mp4").warns(&["alpha"]);
}
