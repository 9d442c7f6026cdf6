//! Making media and reading it back, with the `ffmpeg` and `ffprobe` on `PATH`.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Dir, Frame, Run};

impl Dir {
    /// Runs `ffmpeg`, which must succeed. It overwrites, and prints only errors.
    #[track_caller]
    pub fn ffmpeg(&self, line: &str) -> Run {
        Run::of(&mut self.program("ffmpeg", &format!("-nostdin -v error -y {line}"))).ok()
    }

    /// Runs `ffprobe`, which must succeed, and parses its JSON.
    #[track_caller]
    pub fn ffprobe(&self, line: &str) -> Value {
        let run = Run::of(&mut self.program("ffprobe", &format!("-v error -of json {line}"))).ok();
        serde_json::from_slice(&run.stdout).unwrap()
    }

    /// A file's `format`, `streams` and `chapters`.
    #[track_caller]
    pub fn probe(&self, name: &str) -> Value {
        self.ffprobe(&format!("-show_format -show_streams -show_chapters '{name}'"))
    }

    /// A file's first video stream, with `nb_read_frames`.
    #[track_caller]
    pub fn video(&self, name: &str) -> Value {
        self.ffprobe(&format!("-count_frames -show_streams -select_streams v:0 '{name}'"))["streams"][0].take()
    }

    /// Makes a moving test pattern of any size at 25 frames a second, in `yuv420p` unless `options` say otherwise.
    ///
    /// `options` are FFmpeg's for the output, such as `-c:v ffv1 -pix_fmt yuv444p`.
    #[track_caller]
    pub fn clip(&self, name: &str, (width, height): (usize, usize), frames: usize, options: &str) {
        let source = format!("-f lavfi -i testsrc=s={width}x{height}:r=25");
        self.ffmpeg(&format!("{source} -frames:v {frames} -pix_fmt yuv420p {options} '{name}'"));
    }

    /// Makes a 64x48 transport stream with a data track, which Matroska cannot hold.
    #[track_caller]
    pub fn clip_with_data(&self, name: &str) {
        self.write("data.bin", "telemetry of a flight");
        let sources = "-f lavfi -i testsrc=s=64x48:d=0.4 -f data -i data.bin -map 0 -map 1";
        self.ffmpeg(&format!("{sources} -c:v libx264 -pix_fmt yuv420p -c:d copy -bsf:d setts=ts=0 '{name}'"));
    }

    /// Makes one picture of the test pattern, in the format that the extension names.
    #[track_caller]
    pub fn still(&self, name: &str, size: (usize, usize), pix_fmt: &str) {
        self.clip(name, size, 1, &format!("-pix_fmt {pix_fmt} -update 1"));
    }

    /// Every frame of the first video stream as displayed, in a format that [`Frame::split`] reads.
    #[track_caller]
    pub fn frames(&self, name: &str, pix_fmt: &str) -> Vec<Frame> {
        self.decode(&format!("-i '{name}'"), "", pix_fmt)
    }

    /// The first of [`Dir::frames`].
    #[track_caller]
    pub fn frame(&self, name: &str, pix_fmt: &str) -> Frame {
        self.frames(name, pix_fmt).swap_remove(0)
    }

    /// Like [`Dir::frames`], given FFmpeg's words for the input (`-c:v libvpx-vp9 -i a.webm`) and the output (`-vf hflip`).
    #[track_caller]
    pub fn decode(&self, input: &str, options: &str, pix_fmt: &str) -> Vec<Frame> {
        // The second output only tells the size, which saves starting ffprobe.
        let each = format!("-map 0:v:0 -fps_mode passthrough {options} -pix_fmt {pix_fmt} -c:v rawvideo");
        let run = self.ffmpeg(&format!("{input} {each} -f rawvideo pipe:1 {each} -f framecrc pipe:2"));
        let size = run.stderr.lines().find_map(|line| line.strip_prefix("#dimensions 0: ")?.split_once('x'));
        let (width, height) = size.unwrap_or_else(|| panic!("no picture: {run}"));
        let frames = Frame::split(&run.stdout, (width.parse().unwrap(), height.parse().unwrap()), pix_fmt);
        assert!(!frames.is_empty(), "no frame: {run}");
        frames
    }

    /// The first frames of many files of one size, each given with its pixel format, from one run of `ffmpeg`.
    #[track_caller]
    pub fn frame_of_each(&self, files: &[(String, impl AsRef<str>)], size: (usize, usize)) -> Vec<Frame> {
        let inputs: Vec<_> = files.iter().map(|(name, _)| format!("-i '{name}'")).collect();
        let outputs = files.iter().enumerate().map(|(index, (name, pix_fmt))| {
            format!("-map {index}:v:0 -frames:v 1 -pix_fmt {} -f rawvideo '{name}.raw'", pix_fmt.as_ref())
        });
        self.ffmpeg(&inputs.into_iter().chain(outputs).collect::<Vec<_>>().join(" "));
        let read =
            |name: &str, pix_fmt: &str| Frame::split(&self.read(&format!("{name}.raw")), size, pix_fmt).remove(0);
        files.iter().map(|(name, pix_fmt)| read(name, pix_fmt.as_ref())).collect()
    }
}

/// Whether the `ffmpeg` on `PATH` lists this encoder.
pub fn has_encoder(name: &str) -> bool {
    static LIST: LazyLock<String> = LazyLock::new(|| Run::of(Command::new("ffmpeg").arg("-encoders")).ok().text());
    LIST.lines().any(|line| line.split_whitespace().nth(1) == Some(name))
}
