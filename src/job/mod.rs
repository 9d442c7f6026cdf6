//! One input to one output, safely: the output's path holds what it held before, or the whole new file.

mod atomic_file;
mod builder;
mod flags;
pub mod place;
mod playlist;
mod report;
mod settings;
pub mod values;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail};
use atomic_file::AtomicFile;
pub use atomic_file::abandon_all_and_exit;
pub use builder::Job;
pub use flags::{Flag, GROUPS};
pub use place::Place;
pub use report::{Rect, Report, Shape, Status};
use settings::Existing;
pub use settings::{Flags, Settings};

use crate::diagnostics::{ErrorCode, OrCode, Warning, Warnings, coded, usage};
use crate::io::Destination;
use crate::run::{Event, Task};

/// An input and its output.
#[derive(Debug, Clone)]
pub struct FilePair {
    pub input: Place,
    pub output: Place,
    /// Whether the output's folder is made if it is missing.
    pub makes_folders: bool,
}

/// Refuses an output that is any pair's input, a part of a playlist, the background or the `list`, under whatever name.
pub fn protect_inputs<'a>(
    pairs: impl Iterator<Item = &'a FilePair> + Clone,
    list: Option<&'a Place>,
    settings: &Settings,
) -> Result<()> {
    let file_at = |output: &Place| match output.path() {
        // The name may lead through a folder that is yet to be made.
        Some(name) => Place::Path(place::resolve(name).ok()?).file(),
        None => output.file(),
    };
    let outputs = pairs.clone().filter_map(|files| Some((file_at(&files.output)?, &files.output)));
    let outputs: HashMap<_, _> = outputs.collect();
    if outputs.is_empty() || settings.options.output.is_null() {
        return Ok(());
    }
    let check = |input: &Place| match input.file().and_then(|file| outputs.get(&file)) {
        Some(output) => Err(usage!("the output, {output}, is the same file as the input {input}; write it elsewhere")),
        None => Ok(()),
    };
    pairs.clone().map(|files| &files.input).chain(list).try_for_each(check)?;
    let members = pairs.filter_map(|files| files.input.path()).flat_map(playlist::members);
    members.map(Place::Path).try_for_each(|member| check(&member))?;
    settings.options.request.background.iter().try_for_each(|path| check(&Place::Path(path.clone())))
}

/// A job whose work is done, but whose output is not yet in its place.
pub struct Pending {
    report: Report,
    file: Option<AtomicFile>,
}

/// What an output's name leads to.
enum OutputPlace {
    /// A pipe or a device, which is written to and never replaced.
    Stream,
    /// A regular file with this real path.
    File { path: PathBuf, exists: bool },
}

impl OutputPlace {
    fn of(name: &Path, makes_folders: bool) -> Result<OutputPlace> {
        let path = place::resolve(name)?;
        match fs::metadata(&path) {
            Ok(found) if found.is_dir() => bail!("it is a folder; name a file"),
            Ok(found) if found.is_file() && !path.starts_with("/proc") => Ok(OutputPlace::File { path, exists: true }),
            Ok(_) => Ok(OutputPlace::Stream),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause.into()),
            Err(_) if makes_folders || path.parent().is_some_and(Path::is_dir) => {
                Ok(OutputPlace::File { path, exists: false })
            }
            Err(_) => bail!("its folder does not exist; make it first"),
        }
    }
}

impl FilePair {
    /// Does the job's work on `threads`, where 0 is as many as the codecs like.
    pub fn run(
        &self,
        settings: &Settings,
        threads: usize,
        listener: &(dyn Fn(Event) + Sync),
        warnings: &mut Warnings,
    ) -> Result<Pending> {
        let Settings { options, engine, .. } = settings;
        let is_rereadable = self.check_input()? && options.request.background.as_deref().is_none_or(Path::is_file);
        let name = self.output.path().filter(|_| !options.output.is_null());
        let place = name.map_or(Ok(OutputPlace::Stream), |name| OutputPlace::of(name, self.makes_folders));
        let file = match (self.writing(place)?, settings.existing) {
            (OutputPlace::File { exists: true, .. }, Existing::Refuse) => {
                let output = &self.output;
                return Err(coded!(
                    OutputExists,
                    "{output} exists; replace it with --overwrite, or keep it with --skip-existing"
                ));
            }
            (OutputPlace::File { exists: true, .. }, Existing::Skip) => {
                return Ok(Pending { report: Report::SKIPPED, file: None });
            }
            (OutputPlace::File { path, .. }, _) => Some(self.writing(AtomicFile::new(&path))?),
            (OutputPlace::Stream, _) => None,
        };
        // A trial run should meet the warnings of a real one, and not those of a pipe's format.
        let is_trial = name.is_some_and(|name| name == "/dev/null") && options.output.format.is_none();
        let task = Task {
            input: self.input.path(),
            destination: match (&file, name) {
                (Some(file), _) => Destination::File(file.file()),
                (None, Some(name)) => Destination::Device(name),
                (None, None) => Destination::Stdout,
            },
            extension: &if is_trial { &self.input } else { &self.output }.extension(),
            options,
            engine,
            threads,
            dry_run: settings.dry_run,
            listener,
        };
        // A job that pads nothing never asks for the device, and a script that named one should still hear it is gone.
        let require_device = || if engine.insists_on_opencl() { engine.runtime().map(drop) } else { Ok(()) };
        // What goes down a pipe cannot be taken back.
        if file.is_none() {
            require_device()?;
        }
        if settings.strict && !task.dry_run && is_rereadable && (file.is_none() || !self.input.looks_like_still()) {
            // Most warnings show in a dry run, which spares a long encoding that would be thrown away.
            let mut heard = Warnings::default();
            let preflight = self.attempt(&Task { dry_run: true, listener: &drop, ..task }, settings, &mut heard);
            preflight.inspect_err(|_| warnings.merge(heard))?;
        }
        let report = self.attempt(&task, settings, warnings)?;
        require_device()?;
        Ok(Pending { report, file: file.filter(|_| !settings.dry_run) })
    }

    /// Puts the output in its place, which waits for the disk.
    pub fn finish(&self, Pending { report, file }: Pending, settings: &Settings) -> Result<Report> {
        let output = &self.output;
        match file.map_or(Ok(()), |file| file.publish(settings.existing == Existing::Replace)) {
            Ok(()) => Ok(report),
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => self.writing(Err(cause)),
            Err(_) if settings.existing == Existing::Skip => Ok(Report::SKIPPED),
            Err(_) => {
                Err(coded!(OutputExists, "{output} appeared during the job and was kept; replace it with --overwrite"))
            }
        }
    }

    fn attempt(&self, task: &Task<'_>, settings: &Settings, warnings: &mut Warnings) -> Result<Report> {
        let failure = || format!("cannot pad {} to {}", self.input, self.output);
        let outcome = task.run(warnings).with_context(failure)?;
        if let Some(Warning { code, text }) = settings.first_refused(warnings) {
            let code = code.name();
            let refusal = coded!(
                Strict,
                "nothing is written, as --strict allows no warning: {text}; --allow {code} lets it pass"
            );
            return Err(refusal.context(failure()));
        }
        Ok(Report::new(outcome, task.dry_run, warnings))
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
        .or_code(ErrorCode::InputUnreadable)
        .with_context(|| format!("cannot read {}", self.input))
    }

    fn writing<T>(&self, outcome: Result<T, impl Into<anyhow::Error>>) -> Result<T> {
        outcome.or_code(ErrorCode::WriteFailed).with_context(|| format!("cannot write {}", self.output))
    }
}
