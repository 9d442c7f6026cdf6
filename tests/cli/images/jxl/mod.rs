//! JPEG XL: made by cjxl, and read back by jxl-oxide.

mod layered;
mod metadata;
mod pixels;

use jxl_oxide::JxlImage;

use crate::support::{Dir, Frame};

const SIZE: (usize, usize) = (37, 23);

/// A picture of `channels` that takes many values up to `peak`. Where there is alpha, some of it is 0.
fn pattern(channels: usize, peak: usize) -> Frame {
    let sample = |x: usize, y: usize, channel: usize| (x * (1237 + channel * 410) + y * y * 31 * x) % (peak + 1);
    Frame::from_fn(SIZE, |x, y| (0..channels).map(|channel| sample(x, y, channel) as u16).collect::<Vec<_>>())
}

/// Smooth colours.
fn gradient() -> Frame {
    Frame::from_fn(SIZE, |x, y| [40 + x * 5, 200 - y * 6, 90 + x + y].map(|value| value as u16))
}

/// Encodes `frame`, whose samples go up to `peak`, with cjxl's `options`.
fn make(dir: &Dir, name: &str, frame: &Frame, peak: usize, options: &str) {
    let ((width, height), channels) = (frame.size(), frame.at(0, 0).len());
    let kind = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"][channels - 1];
    let header =
        format!("P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {peak}\nTUPLTYPE {kind}\nENDHDR\n");
    let samples = (0..width * height).flat_map(|at| frame.at(at % width, at / width));
    let bytes = samples.flat_map(|sample| sample.to_be_bytes().into_iter().skip(usize::from(peak < 256)));
    dir.write("frame.pam", header.bytes().chain(bytes).collect::<Vec<_>>());
    dir.tool("cjxl", &format!("frame.pam {name} -e 3 {options}"));
}

fn open(dir: &Dir, name: &str) -> JxlImage {
    let mut image = JxlImage::builder().open(dir.path(name)).unwrap();
    image.set_render_spot_color(false);
    image
}

/// Every channel of a frame, upright, with samples up to `peak`.
fn frame(image: &JxlImage, index: usize, peak: usize) -> Frame {
    let buffer = image.render_frame(index).unwrap().image_all_channels();
    let code = |value: &f32| (value.clamp(0.0, 1.0) * peak as f32).round() as u16;
    let pixel = |x: usize, y: usize| &buffer.buf()[(y * buffer.width() + x) * buffer.channels()..][..buffer.channels()];
    Frame::from_fn((buffer.width(), buffer.height()), |x, y| pixel(x, y).iter().map(code).collect::<Vec<_>>())
}

/// The picture of an 8-bit still.
fn picture(dir: &Dir, name: &str) -> Frame {
    frame(&open(dir, name), 0, 255)
}
