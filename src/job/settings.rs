//! What a job is asked to do, as typed values: as they were given, and once they are checked together.

use anyhow::Result;

use crate::backend::{Choice, Engine};
use crate::decide::{Options, OutputOptions};
use crate::diagnostics::{Warning, WarningCode, Warnings, usage};
use crate::pad::request::{Filter, PadSpec, Request};

/// The values of the flags, each checked alone.
#[derive(Debug, Clone, Default)]
pub struct Flags {
    pub(super) overwrite: bool,
    pub(super) skip_existing: bool,
    pub(super) request: Request,
    pub(super) filter: Option<Filter>,
    pub(super) pad: Option<PadSpec>,
    pub(super) output: OutputOptions,
    pub(super) backend: Option<Choice>,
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
    pub threads: Option<usize>,
    pub dry_run: bool,
    pub strict: bool,
    allow: Vec<WarningCode>,
}

impl Flags {
    /// Checks all that can be checked without an input. `on_build` is [`Engine::new`]'s.
    pub fn resolve(self, on_build: fn()) -> Result<Settings> {
        let existing = match (self.overwrite, self.skip_existing) {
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
        let output = OutputOptions { lossless: self.output.lossless || request.mask, ..self.output };
        if self.backend == Some(Choice::Cpu) && self.device.is_some() {
            return Err(usage!("--device cannot be used with --backend cpu: it picks an OpenCL device; leave one out"));
        }
        Ok(Settings {
            options: Options { request, output },
            engine: Engine::new(self.backend.unwrap_or_default(), self.device, on_build),
            existing,
            threads: self.threads,
            dry_run: self.dry_run,
            strict: self.strict,
            allow: self.allow,
        })
    }
}

impl Settings {
    /// The first of `warnings` that fails a job.
    pub fn first_refused<'a>(&self, warnings: &'a Warnings) -> Option<&'a Warning> {
        warnings.iter().find(|warning| self.strict && !self.allow.contains(&warning.code))
    }
}
