//! What a job is asked to do, as typed values: as they were given, and once they are checked together.

use std::path::Path;

use anyhow::Result;

use crate::backend::{Choice, Engine, Host};
use crate::decide::{Hwaccel, Options, OutputOptions, Subtitles};
use crate::diagnostics::{Warning, WarningCode, Warnings, usage};
use crate::pad::request::{Filter, PadSpec, Request};
use crate::pad::units::Ratio;

/// The values of the flags, each checked alone.
#[derive(Debug, Clone, Default)]
pub struct Flags {
    pub(super) overwrite: bool,
    pub(super) skip_existing: bool,
    pub(super) in_place: bool,
    pub(super) keep_dates: bool,
    pub(super) sequence: Option<Ratio>,
    pub(super) request: Request,
    pub(super) filter: Option<Filter>,
    pub(super) pad: Option<PadSpec>,
    pub(super) output: OutputOptions,
    pub(super) backend: Option<Choice>,
    pub(super) hwaccel: Option<Hwaccel>,
    pub(super) device: Option<String>,
    pub(super) threads: Option<usize>,
    pub(super) dry_run: bool,
    pub(super) strict: bool,
    pub(super) allow: Vec<WarningCode>,
}

/// What to do about an output that exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Replace,
    Skip,
}

/// The checked flags, which all the jobs of a run share.
pub struct Settings {
    pub options: Options,
    pub engine: Engine,
    pub existing: Existing,
    pub in_place: bool,
    pub keep_dates: bool,
    /// The rate of the video that the inputs are the frames of.
    pub sequence: Option<Ratio>,
    pub threads: Option<usize>,
    pub dry_run: bool,
    pub strict: bool,
    allow: Vec<WarningCode>,
}

impl Flags {
    pub fn device(&self) -> Option<&str> {
        self.device.as_deref()
    }

    /// Checks all that can be checked without an input.
    pub fn resolve(self, host: Host) -> Result<Settings> {
        self.refuse_conflicts()?;
        let existing = match (self.overwrite || self.in_place, self.skip_existing) {
            (true, true) => return Err(usage!("--overwrite cannot be used with --skip-existing; leave one out")),
            (true, false) => Existing::Replace,
            (false, true) => Existing::Skip,
            (false, false) => Existing::Refuse,
        };
        let filter = self.filter.unwrap_or(if self.request.mask { Filter::Point } else { Filter::default() });
        let mut request = Request { filter, ..self.request };
        if let Some(spec) = self.pad {
            spec.apply(&mut request)?;
        }
        request.check()?;
        self.output.check()?;
        if request.mask && self.output.is_lossy() {
            return Err(usage!(
                "--mask cannot be used with a quality or a bit rate: labels must stay exact; leave one out"
            ));
        }
        if request.is_exact() && self.output.snap {
            let flag = if request.mask { "--mask" } else { "--exact" };
            return Err(usage!("{flag} cannot be used with --snap: only one of them moves the picture; leave one out"));
        }
        let (lossless, hwaccel) = (self.output.lossless || request.mask, self.hwaccel.unwrap_or_default());
        let output = OutputOptions { lossless, hwaccel, ..self.output };
        if self.backend == Some(Choice::Cpu) && self.device.is_some() {
            return Err(usage!("--device cannot be used with --backend cpu: it picks an OpenCL device; leave one out"));
        }
        Ok(Settings {
            options: Options { request, output },
            engine: Engine::new(self.backend.unwrap_or_default(), self.device, host),
            existing,
            in_place: self.in_place,
            keep_dates: self.keep_dates,
            sequence: self.sequence,
            threads: self.threads,
            dry_run: self.dry_run,
            strict: self.strict,
            allow: self.allow,
        })
    }

    fn refuse_conflicts(&self) -> Result<()> {
        let Flags { request, output, .. } = self;
        let (in_place, web) = (("--in-place", self.in_place), ("--web", output.web));
        let shortens = [("--frames", output.frames.is_some()), ("--sequence", self.sequence.is_some())];
        let formats = [("--codec", output.codec.is_some()), ("--pix-fmt", output.pix_fmt.is_some())];
        let rules: [(_, &[_], _); 7] = [
            (web, &[("a CRF of 0", output.asks_for_finest())], "browsers do not play lossless H.264"),
            (in_place, &[("--skip-existing", self.skip_existing)], "every output exists"),
            (in_place, &shortens, "the output must hold all of its one input"),
            (in_place, &[("--format", output.format.is_some())], "a file keeps its name, and so its format"),
            (web, &[formats[0], formats[1], ("--sar", request.sar.is_some())], "it sets that itself"),
            (web, &[("--lossless", output.lossless), ("--mask", request.mask)], "it changes the picture's values"),
            (("--burn-subtitles", output.subtitles.is_some()), &[("--mask", request.mask)], "letters are no labels"),
        ];
        for ((flag, given), others, reason) in rules {
            if let Some((other, _)) = others.iter().find(|(_, other_given)| given && *other_given) {
                return Err(usage!("{flag} cannot be used with {other}: {reason}; leave one out"));
            }
        }
        Ok(())
    }
}

impl Settings {
    /// The first of `warnings` that fails a job.
    pub fn first_refused<'a>(&self, warnings: &'a Warnings) -> Option<&'a Warning> {
        let is_refused = |code: WarningCode| self.strict || (self.in_place && code.tells_of_loss());
        warnings.iter().find(|warning| is_refused(warning.code) && !self.allow.contains(&warning.code))
    }

    /// The files that every job reads besides its input.
    pub fn further_inputs(&self) -> impl Iterator<Item = &Path> {
        let Options { request, output } = &self.options;
        let subtitles = if let Some(Subtitles::File(path)) = &output.subtitles { Some(path) } else { None };
        request.background.iter().chain(subtitles).map(|path| &**path)
    }
}
