//! Drivers that fail, GPUs, and hardware codecs. `layer.c` makes the one real device stand for the first two.

mod fallback;
mod gpu;
mod hwaccel;
mod self_test;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Dir, Run};

/// A job that `auto` gives to any OpenCL device, and whose output shows every bit.
const JOB: &str = "-i in.mp4 -w iw+20 -x 6 -c teal --lossless --json --overwrite -o out.mp4";

static LAYER: LazyLock<PathBuf> = LazyLock::new(|| {
    let (dir, path) = (Dir::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("layer.so"));
    dir.write("layer.c", include_str!("layer.c"));
    Run::of(&mut dir.program("cc", "-shared -fPIC layer.c -o layer.so -ldl")).ok();
    std::fs::rename(dir.path("layer.so"), &path).unwrap();
    path
});

/// A folder with a clip, and with a cache of its own, as gpupad remembers what drivers have done.
struct Machine {
    dir: Dir,
    /// What the CPU back end makes of [`JOB`].
    expected: Vec<u8>,
}

impl Machine {
    fn new() -> Machine {
        let dir = Dir::new();
        dir.clip("in.mp4", (64, 48), 120, "");
        dir.gpupad(&format!("{JOB} --backend cpu")).clean();
        Machine { expected: dir.decoded("out.mp4"), dir }
    }

    /// `settings` are the layer's variables, as in `DEVICE=discrete`.
    fn command(&self, settings: &str, line: &str) -> Command {
        let mut command = self.dir.command(line);
        self.dir.write("log", "");
        command
            .env("LD_PRELOAD", &*LAYER)
            .env("LOG", self.dir.path("log"))
            .env("XDG_CACHE_HOME", self.dir.path("cache"));
        // The tests still share the compiler's work.
        command.env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/pocl"));
        command.envs(settings.split(", ").filter_map(|setting| setting.split_once('=')));
        command
    }

    fn run(&self, settings: &str, line: &str) -> Run {
        Run::of(&mut self.command(settings, line))
    }

    /// Runs [`JOB`], and asserts the right frames, from this back end.
    #[track_caller]
    fn pads_on(&self, backend: &str, settings: &str) -> Run {
        self.dir.write("out.mp4", "old");
        let run = self.run(settings, &format!("{JOB} --strict")).clean();
        assert_eq!(
            (&run.json()["backend"], &run.json()["frames"]),
            (&backend.into(), &120.into()),
            "{settings}: {run}"
        );
        assert_eq!(run.json()["device"].is_null(), backend == "cpu");
        assert!(self.dir.decoded("out.mp4") == self.expected, "{settings}: {run}");
        run
    }

    /// The numbers on the lines of the last run's log that start with `words`.
    fn logged(&self, words: &str) -> Vec<usize> {
        let log = String::from_utf8(self.dir.read("log")).unwrap();
        log.lines().filter_map(|line| line.strip_prefix(words)?.trim().parse().ok()).collect()
    }
}

impl Dir {
    /// Every frame of the video, as it is stored.
    fn decoded(&self, name: &str) -> Vec<u8> {
        self.tool("ffmpeg", &format!("-v error -i {name} -map 0:v -fps_mode passthrough -f rawvideo -")).stdout
    }
}
