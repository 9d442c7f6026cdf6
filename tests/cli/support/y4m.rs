//! Y4M files written and read here, which saves starting FFmpeg.

use super::{Dir, Frame};

/// Y4M's names for pixel formats.
const FORMATS: [(&str, &str); 5] =
    [("420", "yuv420p"), ("422", "yuv422p"), ("444", "yuv444p"), ("411", "yuv411p"), ("mono", "gray")];

impl Dir {
    /// Writes two frames of 4:2:0 noise, in which any misplaced pixel shows, and returns the first.
    pub fn noise(&self, name: &str, size: (usize, usize)) -> Frame {
        self.noise_with(name, size, "Ip A1:1")
    }

    /// Like [`Dir::noise`], given Y4M's words for interlacing and pixel shape: `It A8:9`.
    pub fn noise_with(&self, name: &str, (width, height): (usize, usize), header: &str) -> Frame {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes = width * height + 2 * width.div_ceil(2) * height.div_ceil(2);
        let frames = [(); 2].map(|()| (0..bytes).map(|_| random.u8(20..232)).collect::<Vec<_>>());
        self.write_y4m(name, &format!("W{width} H{height} {header} C420jpeg"), &frames);
        Frame::split(&frames[0], (width, height), "yuv420p").remove(0)
    }

    pub fn write_y4m(&self, name: &str, header: &str, frames: &[Vec<u8>]) {
        let mut bytes = format!("YUV4MPEG2 F25:1 {header}\n").into_bytes();
        for frame in frames {
            bytes.extend_from_slice(b"FRAME\n");
            bytes.extend_from_slice(frame);
        }
        self.write(name, bytes);
    }

    /// Every frame of an 8-bit Y4M file.
    #[track_caller]
    pub fn read_y4m(&self, name: &str) -> Vec<Frame> {
        let bytes = self.read(name);
        let (header, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1);
        let header = str::from_utf8(header).unwrap();
        let field = |key| header.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap();
        let size: (usize, usize) = (field('W').parse().unwrap(), field('H').parse().unwrap());
        let (_, pix_fmt) = FORMATS.into_iter().find(|(name, _)| field('C').starts_with(name)).unwrap();
        let step = super::find(&body[1..], b"FRAME\n").map_or(body.len(), |at| at + 1);
        body.chunks(step).flat_map(|frame| Frame::split(&frame[6..], size, pix_fmt)).collect()
    }

    /// Pads to Y4M on the CPU, and returns the run with its `--json` and the first frame.
    #[track_caller]
    pub fn pad_to_y4m(&self, line: &str) -> (super::Run, Frame) {
        let run = self.gpupad(&format!("{line} --backend cpu --json --overwrite -o out.y4m")).ok();
        (run, self.read_y4m("out.y4m").swap_remove(0))
    }
}
