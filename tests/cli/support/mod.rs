//! What the tests share: a folder to work in, the programs that run there, and pictures read back.
//!
//! A command line is one string, split at spaces. Single quotes keep a word together, as in a shell.

mod dds;
mod frame;
mod media;
pub mod mp4;
pub mod mutation;
pub mod png;
mod run;
pub mod terminal;
mod y4m;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub use frame::Frame;
pub use media::has_encoder;
pub use run::Run;

/// Every back end that can be named and never falls back.
pub const BACKENDS: [&str; 3] = ["cpu", "opencl-buffer", "opencl-image"];

/// A temporary folder, which is the working directory of every program started through it.
pub struct Dir(tempfile::TempDir);

impl Dir {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a temporary folder"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Every file at any depth, hidden ones too, as sorted relative paths.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.0.path()).into_iter().map(Result::unwrap);
        let mut names: Vec<String> = entries
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| entry.path().strip_prefix(self.0.path()).unwrap().to_string_lossy().into_owned())
            .collect();
        names.sort();
        names
    }

    /// Runs gpupad to its end.
    pub fn gpupad(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// A gpupad command to add to, and then to give to [`Run::of`] or [`Run::with_input`], or to spawn.
    pub fn command(&self, line: &str) -> Command {
        self.cached(env!("CARGO_BIN_EXE_gpupad"), line)
    }

    /// Like [`Dir::command`], started by `program`, which is given gpupad's command line after its own `options`.
    pub fn command_through(&self, program: &str, options: &str, line: &str) -> Command {
        let mut command = self.cached(program, options);
        command.arg(env!("CARGO_BIN_EXE_gpupad")).args(words(line));
        command
    }

    fn cached(&self, program: &str, line: &str) -> Command {
        let mut command = self.program(program, line);
        // One cache for all tests, as a cold OpenCL compiler takes seconds.
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).env("RUST_BACKTRACE", "0");
        command
    }

    /// Runs one of the system's tools, on the system's libraries whichever FFmpeg is under test. It must succeed.
    #[track_caller]
    pub fn tool(&self, program: &str, line: &str) -> Run {
        let mut command = self.program(&format!("/usr/bin/{program}"), line);
        Run::of(command.env_remove("LD_LIBRARY_PATH")).ok()
    }

    /// Every tag that exiftool finds, by group and name, as in `IFD0:Artist`, with numbers as they are stored.
    #[track_caller]
    pub fn tags(&self, name: &str) -> Value {
        let listing = self.tool("exiftool", &format!("-json -a -n -G1 {name}")).text();
        serde_json::from_str::<Value>(&listing).unwrap()[0].take()
    }

    /// Any program, set up to run in this folder.
    pub fn program(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words(line)).current_dir(self.0.path());
        command
    }
}

/// The corner and size of `picture` in a line of `--json`.
#[track_caller]
pub fn picture(report: &Value) -> ((usize, usize), (usize, usize)) {
    let number = |key| report["picture"][key].as_u64().unwrap() as usize;
    ((number("x"), number("y")), size(&report["picture"]))
}

/// The `width` and `height` of an object from `--json` or from `ffprobe`.
#[track_caller]
pub fn size(object: &Value) -> (usize, usize) {
    let number = |key| object[key].as_u64().unwrap_or_else(|| panic!("no {key} in {object}")) as usize;
    (number("width"), number("height"))
}

/// The `warning_codes` of a line of `--json`.
#[track_caller]
pub fn warning_codes(report: &Value) -> Vec<&str> {
    let codes = report["warning_codes"].as_array().unwrap_or_else(|| panic!("no warning_codes in {report}"));
    codes.iter().map(|code| code.as_str().unwrap()).collect()
}

/// Where `needle` first occurs.
pub fn find(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    bytes.windows(needle.len()).position(|window| window == needle)
}

fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
    for c in line.chars() {
        if c == '\'' {
            quoted = !quoted;
            word.get_or_insert_default();
        } else if c.is_whitespace() && !quoted {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(c);
        }
    }
    assert!(!quoted, "unclosed quote in {line}");
    words.extend(word);
    words
}
