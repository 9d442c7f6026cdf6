//! One input to one output, safely: the output's path holds what it held before, or the whole new file.

mod builder;
mod draft;
mod flags;
pub mod place;
mod playlist;
mod report;
pub mod values;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail};
pub use builder::Job;
use draft::AtomicFile;
pub use draft::abandon_all_and_exit;
pub use flags::Flags;
pub use place::Place;
pub use report::{Rect, Report, Shape, Status};

use crate::backend::Engine;
use crate::error::{Warnings, usage};
use crate::media::{Destination, OutputOptions};
use crate::pad::request::Request;
use crate::pipeline::{self, Event, Task};

/// What to do about an output that exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Replace,
    Skip,
}

/// The checked flags, which all the jobs of a run share.
pub struct Settings {
    pub request: Request,
    pub options: OutputOptions,
    pub engine: Engine,
    pub existing: Existing,
    pub threads: Option<usize>,
    pub dry_run: bool,
    pub strict: bool,
}

/// An input and its output.
#[derive(Debug, Clone)]
pub struct Route {
    pub input: Place,
    pub output: Place,
    /// Whether the output's folder is made if it is missing.
    pub makes_folders: bool,
}

/// Refuses an output that is any route's input, a part of a playlist, the background or the `list`, under whatever name.
pub fn protect_inputs<'a>(
    routes: impl Iterator<Item = &'a Route> + Clone,
    list: Option<&'a Place>,
    settings: &Settings,
) -> Result<()> {
    let file_at = |output: &Place| match output.path() {
        // The name may lead through a folder that is yet to be made.
        Some(name) => Place::Path(place::resolve(name).ok()?).file(),
        None => output.file(),
    };
    let outputs = routes.clone().filter_map(|route| Some((file_at(&route.output)?, &route.output)));
    let outputs: HashMap<_, _> = outputs.collect();
    if outputs.is_empty() || settings.options.is_null() {
        return Ok(());
    }
    let check = |input: &Place| match input.file().and_then(|file| outputs.get(&file)) {
        Some(output) => Err(usage!("the output, {output}, is the same file as the input {input}; write it elsewhere")),
        None => Ok(()),
    };
    routes.clone().map(|route| &route.input).chain(list).try_for_each(check)?;
    let members = routes.filter_map(|route| route.input.path()).flat_map(playlist::members);
    members.map(Place::Path).try_for_each(|member| check(&member))?;
    settings.request.background.iter().try_for_each(|path| check(&Place::Path(path.clone())))
}

/// A job whose work is done, but whose output is not yet in its place.
pub struct Pending {
    report: Report,
    draft: Option<AtomicFile>,
}

/// What an output's name leads to.
enum Target {
    /// A pipe or a device, which is written to and never replaced.
    Stream,
    /// A regular file with this real path.
    File { path: PathBuf, exists: bool },
}

impl Target {
    fn of(name: &Path, makes_folders: bool) -> Result<Target> {
        let path = place::resolve(name)?;
        match fs::metadata(&path) {
            Ok(found) if found.is_dir() => bail!("it is a folder; name a file"),
            Ok(found) if found.is_file() && !path.starts_with("/proc") => Ok(Target::File { path, exists: true }),
            Ok(_) => Ok(Target::Stream),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause.into()),
            Err(_) if makes_folders || path.parent().is_some_and(Path::is_dir) => {
                Ok(Target::File { path, exists: false })
            }
            Err(_) => bail!("its folder does not exist; make it first"),
        }
    }
}

impl Route {
    /// Does the job's work on `threads`, where 0 is as many as the codecs like.
    pub fn run(
        &self,
        settings: &Settings,
        threads: usize,
        listener: &(dyn Fn(Event) + Sync),
        warnings: &mut Warnings,
    ) -> Result<Pending> {
        let Settings { request, options, engine, .. } = settings;
        let rereadable = self.check_input()? && request.background.as_deref().is_none_or(Path::is_file);
        let name = self.output.path().filter(|_| !options.is_null());
        let target = name.map_or(Ok(Target::Stream), |name| Target::of(name, self.makes_folders));
        let draft = match (target.with_context(|| self.cannot_write())?, settings.existing) {
            (Target::File { exists: true, .. }, Existing::Refuse) => {
                bail!("{} exists; replace it with --overwrite, or keep it with --skip-existing", self.output)
            }
            (Target::File { exists: true, .. }, Existing::Skip) => {
                return Ok(Pending { report: Report::SKIPPED, draft: None });
            }
            (Target::File { path, .. }, _) => Some(AtomicFile::new(&path).with_context(|| self.cannot_write())?),
            (Target::Stream, _) => None,
        };
        // A trial run should meet the warnings of a real one, and not those of a pipe's format.
        let is_trial = name.is_some_and(|name| name == "/dev/null") && options.format.is_none();
        let extension = if is_trial { &self.input } else { &self.output }.extension();
        let path = draft.as_ref().map(AtomicFile::path).or(name);
        let task = Task {
            input: self.input.path(),
            output: Destination { path, extension: &extension, is_file: draft.is_some() },
            request,
            options,
            engine,
            threads,
            dry_run: settings.dry_run,
            listener,
        };
        // A job that pads nothing never asks for the device, and a script that named one should still hear it is gone.
        let require_device = || if engine.insists_on_opencl() { engine.runtime().map(drop) } else { Ok(()) };
        // What goes down a pipe cannot be taken back.
        if draft.is_none() {
            require_device()?;
        }
        if settings.strict && !task.dry_run && rereadable && (draft.is_none() || !self.input.looks_like_still()) {
            // Most warnings can be foreseen, which spares a long encoding that would be thrown away.
            self.attempt(&Task { dry_run: true, listener: &drop, ..task }, true, warnings)?;
        }
        let report = self.attempt(&task, settings.strict, warnings)?;
        require_device()?;
        Ok(Pending { report, draft: draft.filter(|_| !settings.dry_run) })
    }

    /// Puts the output in its place, which waits for the disk.
    pub fn finish(&self, Pending { report, draft }: Pending, settings: &Settings) -> Result<Report> {
        match draft.map_or(Ok(()), |draft| draft.publish(settings.existing == Existing::Replace)) {
            Ok(()) => Ok(report),
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause).context(self.cannot_write()),
            Err(_) if settings.existing == Existing::Skip => Ok(Report::SKIPPED),
            Err(_) => bail!("{} appeared during the job and was kept; replace it with --overwrite", self.output),
        }
    }

    fn attempt(&self, task: &Task<'_>, strict: bool, warnings: &mut Warnings) -> Result<Report> {
        let failure = || format!("cannot pad {} to {}", self.input, self.output);
        let outcome = pipeline::run(task, warnings).with_context(failure)?;
        match warnings.list().first() {
            Some(warning) if strict => {
                Err(anyhow!("nothing is written, as --strict allows no warning: {warning}").context(failure()))
            }
            _ => Ok(Report::new(outcome, task.dry_run, warnings)),
        }
    }

    /// Whether the input can be read twice.
    fn check_input(&self) -> Result<bool> {
        let Some(path) = self.input.path() else { return Ok(false) };
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Err(anyhow!("it is a folder; name a file")),
            Ok(found) => Ok(found.is_file()),
            Err(_) if path.to_string_lossy().contains("://") => {
                Err(anyhow!("no such file, and inputs are never URLs; download it first, or pipe it to -i -"))
            }
            Err(cause) => Err(cause.into()),
        }
        .with_context(|| format!("cannot read {}", self.input))
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.output)
    }
}
