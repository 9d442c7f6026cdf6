//! One input to one output, safely: the output's path holds what it held before, or the whole new file.

mod atomic_file;
mod builder;
mod flags;
pub mod numbered;
mod original;
pub mod place;
mod playlist;
mod protect;
mod report;
mod sequence;
mod settings;
pub mod values;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail};
use atomic_file::AtomicFile;
pub use atomic_file::abandon_all_and_exit;
pub use builder::Job;
pub use flags::{Flag, GROUPS};
use numbered::{NumberedFiles, Pattern};
use original::Original;
pub use place::Place;
pub use protect::protect_inputs;
pub use report::{Rect, Report, Shape, Status};
use settings::Existing;
pub use settings::{Flags, Settings};

use crate::diagnostics::{ErrorCode, OrCode, Warning, WarningCode, Warnings, coded, usage};
use crate::formats::Sequence;
use crate::io::{Destination, Series};
use crate::os::{NULL_PATH, crash};
use crate::pad::units::Ratio;
use crate::run::{Event, Task};

/// An input and its output.
#[derive(Debug, Clone)]
pub struct FilePair {
    pub input: Place,
    pub output: Place,
    /// Whether the output's folder is made if it is missing.
    pub makes_folders: bool,
    /// Whether the output's name has the place of a frame's number.
    pub is_numbered: bool,
    /// With this, the input is only what messages call the frames.
    pub sequence: Option<Sequence>,
}

/// A job whose work is done, but whose output is not yet in its place.
pub struct Pending {
    report: Report,
    file: Option<AtomicFile>,
    original: Option<Original>,
}

/// What an output's name leads to.
enum OutputPlace {
    /// A pipe or a device, which is written to and never replaced.
    Stream,
    /// A regular file with this real path.
    File { path: PathBuf, exists: bool },
    /// Numbered files, with the first that exists.
    Series(Option<PathBuf>),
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
            Err(_) => {
                let folder = place::shown(
                    name.parent().filter(|it| !it.as_os_str().is_empty()).or(path.parent()).unwrap_or(name),
                );
                bail!("its folder does not exist; make it first, with mkdir -p '{}'", folder.replace('\'', r"'\''"))
            }
        }
    }
}

impl FilePair {
    pub fn new(input: Place, output: Place) -> FilePair {
        let is_numbered = output.path().is_some_and(numbered::is_pattern);
        FilePair { input, output, makes_folders: false, is_numbered, sequence: None }
    }

    /// The same output, of the frames among `inputs`.
    pub fn of_sequence(self, inputs: &[PathBuf], rate: Ratio) -> Result<FilePair> {
        let frames = sequence::gather(inputs)?;
        let input = Place::Path(if let [one] = inputs { one } else { &frames[0] }.clone());
        Ok(FilePair { input, sequence: Some(Sequence { frames: frames.into(), rate }), ..self })
    }

    fn pattern(&self) -> Result<Option<Pattern>> {
        self.output.path().filter(|_| self.is_numbered).map(Pattern::new).transpose()
    }

    /// The file that is read first.
    fn first_input(&self) -> Option<&Path> {
        self.sequence.as_ref().map_or(self.input.path(), |sequence| Some(&sequence.frames[0]))
    }

    /// Does the job's work on `threads`, where 0 is as many as the codecs like.
    pub fn run(
        &self,
        settings: &Settings,
        threads: usize,
        listener: &(dyn Fn(Event) + Sync),
        warnings: &mut Warnings,
    ) -> Result<Pending> {
        let Settings { options, engine, .. } = settings;
        let is_rereadable = self.check_input()? && settings.further_inputs().all(Path::is_file);
        let original = self.first_input().and_then(Original::of);
        if settings.in_place && original.is_none() {
            return Err(usage!("--in-place replaces files, and {} is none; give -o instead", self.input));
        }
        let name = self.output.path().filter(|_| !options.output.is_null());
        let modified = original.as_ref().filter(|_| settings.keep_dates).map(|original| original.modified);
        let series = self.pattern()?.filter(|_| name.is_some()).map(|pattern| NumberedFiles {
            pattern,
            existing: settings.existing,
            modified,
            has_written: Default::default(),
        });
        let place = match (&series, name) {
            (Some(series), _) => {
                Ok(OutputPlace::Series(series.pattern.existing(options.output.frames).into_iter().next()))
            }
            (None, name) => name.map_or(Ok(OutputPlace::Stream), |name| OutputPlace::of(name, self.makes_folders)),
        };
        let refusal = |output: &Place| {
            coded!(OutputExists, "{output} exists; replace it with --overwrite, or keep it with --skip-existing")
        };
        let file = match (self.writing(place)?, settings.existing) {
            (OutputPlace::File { exists: true, .. }, Existing::Refuse) => return Err(refusal(&self.output)),
            (OutputPlace::Series(Some(first)), Existing::Refuse) => return Err(refusal(&Place::Path(first))),
            (OutputPlace::File { exists: true, .. }, Existing::Skip) => {
                return Ok(Pending { report: Report::SKIPPED, file: None, original });
            }
            (OutputPlace::File { path, .. }, _) => Some(self.writing(AtomicFile::new(&path))?),
            (OutputPlace::Stream | OutputPlace::Series(_), _) => None,
        };
        if settings.keep_dates && (modified.is_none() || (file.is_none() && series.is_none())) {
            warnings.add(WarningCode::OptionIgnored, "--keep-dates has no effect: a pipe has no date");
        }
        self.sequence.iter().for_each(|sequence| sequence::warn_of_gaps(&sequence.frames, warnings));
        // A trial run should meet the warnings of a real one, and not those of a pipe's format.
        let is_trial = name.is_some_and(|name| name == NULL_PATH) && options.output.format.is_none();
        let task = Task {
            input: self.first_input(),
            sequence: self.sequence.as_ref(),
            destination: match (&file, name) {
                (Some(file), _) => Destination::File(file.file()),
                (None, _) if series.is_some() => Destination::Scratch { is_file: true },
                (None, Some(name)) => Destination::Device(name),
                (None, None) => Destination::Stdout,
            },
            series: series.as_ref().map(|series| series as &dyn Series),
            is_in_place: settings.in_place,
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
            if !options.output.is_null() {
                crash::commit();
            }
        }
        let is_slow = file.is_none() || self.sequence.is_some() || !self.input.looks_like_still();
        if (settings.strict || settings.in_place) && !task.dry_run && is_rereadable && is_slow {
            // Most warnings show in a dry run, which spares a long encoding that would be thrown away.
            let mut heard = warnings.clone();
            let preflight = self.attempt(&Task { dry_run: true, listener: &drop, ..task }, settings, &mut heard);
            preflight.inspect_err(|_| warnings.merge(heard))?;
        }
        let report = self.attempt(&task, settings, warnings)?;
        require_device()?;
        let is_skipped = !settings.dry_run && series.is_some_and(|series| !series.has_written.into_inner());
        let report = if is_skipped { Report::SKIPPED } else { report };
        Ok(Pending { report, file: file.filter(|_| !settings.dry_run), original })
    }

    /// Puts the output in its place, which waits for the disk.
    pub fn finish(&self, Pending { report, file, original }: Pending, settings: &Settings) -> Result<Report> {
        let output = &self.output;
        let publish = |file: AtomicFile| {
            if let Some(original) = original.as_ref().filter(|_| settings.keep_dates) {
                file.file().set_modified(original.modified)?;
            }
            original.filter(|_| settings.in_place).map_or(Ok(()), |original| original.hand_over(file.file()))?;
            file.publish(settings.existing == Existing::Replace)
        };
        match file.map_or(Ok(()), publish) {
            Ok(()) => Ok(report),
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => self.writing(Err(cause)),
            Err(_) if settings.existing == Existing::Skip => Ok(Report::SKIPPED),
            Err(_) => {
                Err(coded!(OutputExists, "{output} appeared during the job and was kept; replace it with --overwrite"))
            }
        }
    }

    fn attempt(&self, task: &Task<'_>, settings: &Settings, warnings: &mut Warnings) -> Result<Report> {
        let failure = || match settings.in_place {
            true => format!("cannot pad {} in place", self.input),
            false => format!("cannot pad {} to {}", self.input, self.output),
        };
        let outcome = task.run(warnings).with_context(failure)?;
        if let Some(Warning { code, text }) = settings.first_refused(warnings) {
            let result = match task.series {
                Some(_) if !task.dry_run => "the frames are written, but the job fails",
                _ if settings.in_place => "it is left as it was",
                _ => "nothing is written",
            };
            let rule = if settings.strict { "--strict allows no warning" } else { "--in-place allows no loss" };
            let refusal = coded!(Strict, "{result}, as {rule}: {text}; --allow {} lets it pass", code.name());
            return Err(refusal.context(failure()));
        }
        Ok(Report::new(outcome, task.dry_run, warnings))
    }

    /// Whether the input can be read twice.
    fn check_input(&self) -> Result<bool> {
        let Some(path) = self.first_input() else { return Ok(false) };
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
