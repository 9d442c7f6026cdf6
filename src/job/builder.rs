//! The library's way to run a job.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;

use super::{FilePair, Flag, Flags, Place, Report, protect_inputs};
use crate::backend::Host;
use crate::diagnostics::{Warnings, usage};
use crate::os::os_str;

/// One input to pad into one output.
///
/// Settings have the names and values of the command's flags, from the groups for the picture, the canvas, the border,
/// finishing and the encoding, and also `overwrite`, `skip-existing`, `in-place`, `keep-dates`, `sequence`, `backend`,
/// `device`, `hwaccel`, `threads`, `dry-run`, `strict` and `allow`.
/// They are checked by [`run`](Job::run). Here `threads` limits only the codecs, and padding uses rayon's global pool.
#[derive(Debug, Clone)]
#[must_use]
pub struct Job {
    files: FilePair,
    /// Each as `name` or `name=value`.
    flags: Vec<OsString>,
}

impl Job {
    /// A job from the file `input` to the file `output`. `-` is standard input or output.
    pub fn new(input: impl AsRef<Path>, output: impl AsRef<Path>) -> Job {
        let (input, output) = (Place::input(input.as_ref()), Place::output(output.as_ref()));
        Job { files: FilePair::new(input, output), flags: Vec::new() }
    }

    /// Gives a setting a value: `set("width", "iw+100")` is `--width iw+100`, and `set("x", "-1")` is `-x -1`.
    pub fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Job {
        let mut flag = OsString::from(format!("{name}="));
        flag.push(value);
        self.flags.push(flag);
        self
    }

    /// Turns on a setting that takes no value: `enable("overwrite")` is `--overwrite`.
    pub fn enable(mut self, name: &str) -> Job {
        self.flags.push(name.into());
        self
    }

    /// Runs the job to its end, printing nothing.
    ///
    /// # Errors
    /// A bad setting, an input that cannot be read, or an output that exists or cannot be written. The output's path
    /// then holds what it held before.
    pub fn run(&self) -> Result<Report> {
        let settings = self.parse()?.resolve(Host::LIBRARY)?;
        let mut files = self.files.clone();
        if settings.in_place && files.input != files.output {
            return Err(usage!("in-place replaces the input, so the output must have the same name"));
        } else if let Some(rate) = settings.sequence {
            files = files.of_sequence(&[self.files.input.path().unwrap_or(Path::new("-")).to_owned()], rate)?;
        }
        protect_inputs([&files].into_iter(), None, &settings)?;
        let pending = files.run(&settings, settings.threads.unwrap_or(0), &drop, &mut Warnings::default())?;
        files.finish(pending, &settings)
    }

    fn parse(&self) -> Result<Flags> {
        let mut flags = Flags::default();
        let mut seen = Vec::new();
        for text in &self.flags {
            let mut parts = text.as_encoded_bytes().splitn(2, |&byte| byte == b'=').map(os_str);
            let name = parts.next().unwrap_or_default().to_string_lossy();
            let value = parts.next();
            let flag = Flag::find(&name).ok_or_else(|| usage!("unexpected argument '--{name}' found"))?;
            if seen.contains(&flag.name) && !flag.repeats {
                return Err(usage!("the argument '{flag}' cannot be used multiple times"));
            }
            seen.push(flag.name);
            let shown = value.unwrap_or_default().display();
            flag.apply(&mut flags, value).map_err(|cause| usage!("invalid value '{shown}' for '{flag}': {cause:#}"))?;
        }
        Ok(flags)
    }
}
