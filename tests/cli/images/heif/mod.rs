//! HEIC and AVIF, made and read back by libheif's and libavif's tools.

mod craft;
mod damage;
mod items;
mod options;
mod pictures;

use crate::support::{Dir, Frame};

const SIZE: (usize, usize) = (128, 96);
const FORMATS: [&str; 2] = ["heic", "avif"];

/// Writes `frame`, whose channels are those of `pix_fmt`, as a PNG.
fn png(dir: &Dir, name: &str, frame: &Frame, pix_fmt: &str) {
    dir.write("raw", frame.bytes());
    dir.ffmpeg(&format!("-f rawvideo -s {}x{} -pix_fmt {pix_fmt} -i raw {name}", frame.width, frame.height));
}

/// Makes a smooth picture that shows any turn or shift, with a slope of alpha if it has four `channels`.
fn scene(dir: &Dir, name: &str, (width, height): (usize, usize), channels: usize) -> Frame {
    let pixel = |x: usize, y: usize| {
        let (across, down) = (x * 200 / width, y * 200 / height);
        let all = [20 + across, 30 + down, 220 - (across + down) / 2, 255 - (across + down) / 4];
        all[..channels].iter().map(|&value| value as u16).collect::<Vec<_>>()
    };
    let frame = Frame::from_fn((width, height), pixel);
    png(dir, name, &frame, ["gray", "ya8", "rgb24", "rgba"][channels - 1]);
    frame
}

/// Codes a PNG with the tool for the extension of `name`.
fn encode(dir: &Dir, png: &str, options: &str, name: &str) {
    match name.ends_with("avif") {
        true => dir.tool("avifenc", &format!("-s 10 --min 8 --max 8 {options} {png} {name}")),
        false => dir.tool("heif-enc", &format!("-q 80 -p preset=ultrafast {options} {png} -o {name}")),
    };
}

/// The primary picture, as libavif or libheif shows it. libavif neither crops nor turns.
fn shown(dir: &Dir, name: &str, pix_fmt: &str) -> Frame {
    match name.ends_with("avif") {
        true => dir.tool("avifdec", &format!("-d 8 -u nearest {name} shown.png")),
        false => dir.tool("heif-convert", &format!("{name} shown.png")),
    };
    dir.frame("shown.png", pix_fmt)
}

/// Asserts that `picture` lies in `canvas` at `corner`, with no loss to be seen.
#[track_caller]
fn assert_shows(canvas: &Frame, picture: &Frame, corner: (usize, usize)) {
    let psnr = canvas.crop(corner, picture.size()).psnr(picture);
    assert!(psnr > 38.0, "{psnr:.1} dB");
}

#[track_caller]
fn assert_near(pixel: &[u16], expected: &[u16]) {
    assert!(pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= 4), "{pixel:?} is not {expected:?}");
}
