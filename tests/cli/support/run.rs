//! A finished process, and assertions on it.

use std::fmt;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Far beyond any honest run on a busy machine, so that only a hang reaches it.
const WATCHDOG: Duration = Duration::from_secs(120);

pub struct Run {
    command: String,
    /// `None` when a signal killed the process.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    /// Runs a command with an empty standard input.
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, &[])
    }

    /// Like [`Run::of`], for a command that compiles kernels or shaders for minutes.
    pub fn patiently(command: &mut Command) -> Self {
        Self::feed(command, &[], false, 10 * WATCHDOG)
    }

    /// Runs a command with `input` piped to it.
    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        Self::feed(command, input, false, WATCHDOG)
    }

    /// Like [`Run::with_input`], but the pipe stays open after `input` until the command has ended.
    pub fn with_stalled_input(command: &mut Command, input: &[u8]) -> Self {
        Self::feed(command, input, true, WATCHDOG)
    }

    fn feed(command: &mut Command, input: &[u8], stall: bool, watchdog: Duration) -> Self {
        let line = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot start {line}: {error}"));
        let mut stdin = child.stdin.take().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        thread::scope(|scope| {
            let _holds_the_pipe = scope.spawn(move || {
                // A program is free to stop reading, so a broken pipe is no failure.
                stdin.write_all(input).ok();
                stall.then_some(stdin)
            });
            let (stdout, stderr) = (scope.spawn(|| drain(stdout)), scope.spawn(|| drain(stderr)));
            let start = Instant::now();
            let status = loop {
                if let Some(status) = child.try_wait().unwrap() {
                    break status;
                }
                if start.elapsed() > watchdog {
                    child.kill().unwrap();
                    child.wait().unwrap();
                    panic!("{line} hangs");
                }
                thread::sleep(Duration::from_millis(4));
            };
            let stderr = String::from_utf8_lossy(&stderr.join().unwrap()).into_owned();
            Self { command: line, code: status.code(), stdout: stdout.join().unwrap(), stderr }
        })
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts exit code 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts exit code 0 and no warning.
    #[track_caller]
    pub fn clean(self) -> Self {
        assert!(self.warnings().is_empty(), "expected no warning: {self}");
        self.ok()
    }

    /// Asserts exit code 0 and one warning that holds all of `words`, in any case.
    #[track_caller]
    pub fn warns(self, words: &[&str]) -> Self {
        assert!(self.warnings().iter().any(|line| holds(line, words)), "expected a warning with {words:?}: {self}");
        self.ok()
    }

    /// Asserts the exit code and an error that holds all of `words`, in any case.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Self {
        self.exits(code).says(&["error: "]).says(words)
    }

    /// Asserts that standard error holds all of `words`, in any case.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        assert!(holds(&self.stderr, words), "expected {words:?}: {self}");
        self
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect()
    }

    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// One value for each line of standard output.
    pub fn json_lines(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error} in {line}: {self}"));
        self.text().lines().map(parse).collect()
    }

    /// The only line of standard output.
    #[track_caller]
    pub fn json(&self) -> Value {
        let mut lines = self.json_lines();
        assert_eq!(lines.len(), 1, "expected one line of JSON: {self}");
        lines.remove(0)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} exited with {:?} and said:\n{}", self.command, self.code, self.stderr)
    }
}

fn drain(mut pipe: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).unwrap();
    bytes
}

fn holds(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().all(|word| text.contains(&word.to_lowercase()))
}
