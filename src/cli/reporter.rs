//! Follows a batch: progress, messages, plans, JSON, the summary and the exit code.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;

use super::exit::Exit;
use super::{console, json};
use crate::batch::{Batch, Finished, Observer};
use crate::job::{self, FilePair, Report, Shape, Status};
use crate::run::Event;

/// What the user wants to see.
#[derive(Debug, Clone, Copy)]
pub struct Voice {
    pub json: bool,
    pub quiet: bool,
    pub verbose: bool,
}

pub struct Reporter {
    voice: Voice,
    jobs: usize,
    is_single: bool,
    passed_over: Option<String>,
    has_bar: bool,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    exit: Exit,
    /// The frames and the share done of each job that is not reported yet.
    running: HashMap<usize, (u64, Option<f64>)>,
    finished: usize,
    frames: u64,
    /// How many jobs ended in each of the [`ENDINGS`].
    tally: [usize; ENDINGS.len()],
}

const ENDINGS: [(Option<Status>, &str); 5] = [
    (Some(Status::Ok), "padded"),
    (Some(Status::Planned), "planned"),
    (Some(Status::Skipped), "skipped"),
    (Some(Status::Damaged), "damaged"),
    (None, "failed"),
];

impl Reporter {
    pub fn new(batch: &Batch, voice: Voice) -> Reporter {
        Reporter {
            voice,
            jobs: batch.len(),
            is_single: batch.is_single,
            passed_over: batch.passed_over.words(),
            has_bar: !voice.quiet && console::start_bar(),
            started: Instant::now(),
            state: Mutex::default(),
        }
    }

    /// Prints a batch's summary, and gives the worst of its jobs' exits.
    pub fn end(&self) -> Exit {
        console::end_bar();
        let state = self.state();
        if !self.is_single && !self.voice.quiet {
            self.passed_over.iter().for_each(|words| console::note(words));
            let endings = ENDINGS.iter().zip(state.tally).filter(|(_, jobs)| *jobs > 0);
            let endings: Vec<_> = endings.map(|((_, word), jobs)| format!("{jobs} {word}")).collect();
            let endings = if endings.is_empty() { "nothing to do".to_owned() } else { endings.join(", ") };
            console::plain(&format!("{} in {:.1} s: {endings}", count(self.jobs as u64, "file"), self.seconds()));
        }
        state.exit
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn show_progress(&self, state: &State) {
        let frames = state.frames + state.running.values().map(|(frames, _)| frames).sum::<u64>();
        let words = format!("{}, {:.0} fps", count(frames, "frame"), frames as f64 / self.seconds());
        let mut shares = state.running.values().filter_map(|(_, share)| *share);
        if self.jobs == 1 {
            console::show_progress(shares.next(), words);
        } else {
            let share = (state.finished as f64 + shares.sum::<f64>()) / self.jobs as f64;
            console::show_progress(Some(share), format!("{}/{} files, {words}", state.finished, self.jobs));
        }
    }

    /// The job's line on standard output, or its summary on standard error.
    fn describe(&self, job: &Finished<'_>) -> Result<()> {
        let FilePair { input, output, .. } = job.files;
        if self.voice.json {
            console::print(&json::line(job)?)?;
        }
        let Ok(report) = &job.result else { return Ok(()) };
        let line = format!("{input} -> {output}: {}", outline(report));
        match report.status {
            Status::Planned if self.voice.json => {}
            Status::Planned => console::print(format!("{}\n", console::escaped(&line)).as_bytes())?,
            _ if self.voice.quiet => {}
            Status::Ok | Status::Damaged if self.is_single => {
                console::plain(&format!("{line}, {} in {:.1} s", count(report.frames, "frame"), self.seconds()));
            }
            _ if self.is_single || self.voice.verbose => console::plain(&line),
            _ => {}
        }
        Ok(())
    }
}

impl Observer for Reporter {
    fn event(&self, index: usize, files: &FilePair, event: Event) {
        match event {
            Event::Progress { frames, share } if self.has_bar => {
                let mut state = self.state();
                state.running.insert(index, (frames, share));
                self.show_progress(&state);
            }
            Event::Note(text) if !self.voice.quiet => console::note(&format!("{}: {text}", files.input)),
            Event::Detail(text) if self.voice.verbose => console::note(&format!("{}: {text}", files.input)),
            _ => {}
        }
    }

    fn finished(&self, index: usize, job: Finished<'_>) {
        if !self.voice.quiet {
            job.warnings.texts().iter().for_each(|text| console::warning(&format!("{}: {text}", job.files.input)));
        }
        let exit = match &job.result {
            Ok(report) if report.status == Status::Damaged => Exit::Damaged,
            Ok(_) => Exit::Done,
            Err(cause) if self.is_single => Exit::after_reporting(cause),
            Err(cause) => Exit::after_reporting(cause).min(Exit::Failed),
        };
        let described = self.describe(&job);
        let mut state = self.state();
        state.exit = state.exit.max(exit);
        // A reader that has had enough of the reports still wants the files, unless there are to be none.
        let is_planned = job.result.as_ref().is_ok_and(|report| report.status == Status::Planned);
        if let Some(cause) = described.err().filter(|cause| is_planned || Exit::of(cause) != Exit::Done) {
            console::end_bar();
            job::abandon_all_and_exit(state.exit.max(Exit::after_reporting(&cause)).code().into());
        }
        let report = job.result.ok();
        let status = report.as_ref().map(|report| report.status);
        ENDINGS.iter().zip(&mut state.tally).for_each(|((ending, _), jobs)| *jobs += usize::from(*ending == status));
        state.running.remove(&index);
        state.finished += 1;
        state.frames += report.map_or(0, |report| report.frames);
        if self.has_bar {
            self.show_progress(&state);
        }
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The sizes, the place, the codec and the back end.
fn outline(report: &Report) -> String {
    let Report {
        source: Some(source),
        canvas: Some(canvas),
        picture: Some(picture),
        backend: Some(backend),
        codec: Some(codec),
        ..
    } = report
    else {
        return "skipped, as the output exists".to_owned();
    };
    let shape = |shape: &Shape| format!("{}x{} {}", shape.width, shape.height, shape.pix_fmt);
    let job::Rect { x, y, width, height } = picture;
    let planned = report.encoding.as_ref().filter(|_| report.status == Status::Planned);
    let encoding = planned.map(|words| format!("; encoded with {words}")).unwrap_or_default();
    let crop = report.crop.filter(|crop| (crop.width, crop.height) != (source.width, source.height));
    let crop = crop.map(|crop| format!(", cropped to {}x{} at {},{},", crop.width, crop.height, crop.x, crop.y));
    format!(
        "{}{} to {}, picture {width}x{height} at {x},{y}, codec {codec}, back end {backend}{encoding}",
        shape(source),
        crop.unwrap_or_default(),
        shape(canvas)
    )
}
