//! The library's way to run a job.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;
use clap::{Args, FromArgMatches};

use super::{Flags, Place, Report, Route, protect_inputs};
use crate::error::{Warnings, usage};

/// One input to pad into one output.
///
/// Settings have the names and values of the command's flags, from the groups for the canvas, the border and the
/// encoding, and also `overwrite`, `skip-existing`, `backend`, `device`, `threads`, `dry-run` and `strict`. They are
/// checked by [`run`](Job::run). Here `threads` limits only the codecs, and padding uses rayon's global pool.
#[derive(Debug, Clone)]
#[must_use]
pub struct Job {
    route: Route,
    flags: Vec<OsString>,
}

impl Job {
    /// A job from the file `input` to the file `output`. `-` is standard input or output.
    pub fn new(input: impl AsRef<Path>, output: impl AsRef<Path>) -> Job {
        let (input, output) = (Place::input(input.as_ref()), Place::output(output.as_ref()));
        Job { route: Route { input, output, makes_folders: false }, flags: Vec::new() }
    }

    /// Gives a setting a value: `set("width", "iw+100")` is `--width iw+100`, and `set("x", "-1")` is `-x -1`.
    pub fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Job {
        let mut flag = OsString::from(format!("{}{name}=", if name.len() == 1 { "-" } else { "--" }));
        flag.push(value);
        self.flags.push(flag);
        self
    }

    /// Turns on a setting that takes no value: `enable("overwrite")` is `--overwrite`.
    pub fn enable(mut self, name: &str) -> Job {
        self.flags.push(format!("--{name}").into());
        self
    }

    /// Runs the job to its end, printing nothing.
    ///
    /// # Errors
    /// A bad setting, an input that cannot be read, or an output that exists or cannot be written. The output's path
    /// then holds what it held before.
    pub fn run(&self) -> Result<Report> {
        let command = Flags::augment_args(clap::Command::new("gpupad").no_binary_name(true).disable_help_flag(true));
        let flags = command.try_get_matches_from(&self.flags).and_then(|found| Flags::from_arg_matches(&found));
        let flags = flags.map_err(|cause| {
            let text = cause.to_string();
            usage!("{}", text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let settings = flags.resolve(|| {})?;
        protect_inputs([&self.route].into_iter(), None, &settings)?;
        let pending = self.route.run(&settings, settings.threads.unwrap_or(0), &drop, &mut Warnings::default())?;
        self.route.finish(pending, &settings)
    }
}
