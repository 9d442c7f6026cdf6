//! What is taken off the picture, and how it is framed: crops, bars, colours from the picture, masks and cells.

mod cells;
mod crop;
mod exact;
mod margins;
mod masks;
mod paint;
mod trim;

use serde_json::Value;

use crate::support::{Dir, Frame};

/// The x, y, width and height of a rectangle in a line of `--json`.
#[track_caller]
fn rect(report: &Value, field: &str) -> [usize; 4] {
    ["x", "y", "width", "height"].map(|key| report[field][key].as_u64().unwrap_or_else(|| panic!("{report}")) as usize)
}

impl Dir {
    /// Writes an RGB or RGBA picture in the format that the extension names.
    fn write_frame(&self, name: &str, frame: &Frame) {
        let pix_fmt = if frame.at(0, 0).len() == 4 { "rgba" } else { "rgb24" };
        self.write("frame.raw", frame.bytes());
        let input = format!("-f rawvideo -pix_fmt {pix_fmt} -s {}x{} -i frame.raw", frame.width, frame.height);
        self.ffmpeg(&format!("{input} -update 1 {name}"));
    }

    /// Runs a job that must give no warning, and gives its report.
    #[track_caller]
    fn report(&self, line: &str) -> Value {
        self.gpupad(&format!("{line} --json --overwrite")).clean().json()
    }
}

/// Noise in so many `channels`, none of it near black or white.
fn speckled(size: (usize, usize), channels: usize) -> Frame {
    let pixel = |x: usize, y: usize| {
        let mut random = fastrand::Rng::with_seed((y * size.0 + x) as u64);
        (0..channels).map(|_| random.u16(60..200)).collect::<Vec<_>>()
    };
    Frame::from_fn(size, pixel)
}

/// `picture` at `left`, `top` on a canvas of one `color`.
fn framed(picture: &Frame, (left, top): (usize, usize), canvas: (usize, usize), color: &[u16]) -> Frame {
    Frame::from_fn(canvas, |x, y| match (x.wrapping_sub(left), y.wrapping_sub(top)) {
        (x, y) if x < picture.width && y < picture.height => picture.at(x, y),
        _ => color,
    })
}
