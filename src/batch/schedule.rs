//! Runs a batch's jobs side by side within a budget of threads, and reports them in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result};

use super::{Batch, QueuedJob};
use crate::diagnostics::{Warnings, coded};
use crate::job::{FilePair, Pending, Report, Settings};
use crate::run::Event;

/// A video codec gains little from more threads than this, so beyond it a second video does better.
const THREADS_FOR_A_VIDEO: usize = 8;
/// Files that wait for the disk at once. The file system serves them with one flush.
const SYNCS_AT_ONCE: usize = 8;
/// As much as a main thread has, which is what C libraries expect.
const STACK_BYTES: usize = 8 << 20;

/// A job that has ended.
pub struct Finished<'a> {
    pub files: &'a FilePair,
    pub result: Result<Report>,
    pub warnings: Warnings,
}

/// Whoever follows a batch.
pub trait Observer: Sync {
    /// News of the job with this `index`, from any thread.
    fn event(&self, index: usize, files: &FilePair, event: Event);

    /// Called for each job in the order of the inputs, on the thread that runs the batch.
    fn finished(&self, index: usize, job: Finished<'_>);
}

/// How the threads are divided.
#[derive(Debug, PartialEq)]
struct Shares {
    workers: usize,
    budget: usize,
    still: usize,
    video: usize,
}

impl Shares {
    fn new(stills: usize, videos: usize, jobs: Option<usize>, threads: Option<usize>, cores: usize) -> Shares {
        let budget = threads.unwrap_or(cores.max(jobs.unwrap_or(1).min(stills + videos)));
        let workers = jobs.unwrap_or(budget).min(budget).min(stills + videos).max(1);
        let videos_at_once = jobs.map_or((budget / THREADS_FOR_A_VIDEO).min(videos).max(1), |_| workers);
        Shares { workers, budget, still: budget / workers, video: budget / videos_at_once }
    }

    fn of(&self, entry: &QueuedJob) -> usize {
        if entry.files.input.looks_like_still() { self.still } else { self.video }
    }
}

/// The threads that no job is using.
struct FreeThreads {
    free: Mutex<usize>,
    returned: Condvar,
}

impl FreeThreads {
    fn take(&self, threads: usize) {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.returned.wait_while(free, |free| *free < threads).unwrap_or_else(PoisonError::into_inner) -= threads;
    }

    fn give(&self, threads: usize) {
        *self.free.lock().unwrap_or_else(PoisonError::into_inner) += threads;
        self.returned.notify_all();
    }
}

impl Batch {
    /// Runs every job, `jobs` at once. One that fails does not stop the others.
    pub fn run(&self, settings: &Settings, jobs: Option<usize>, observer: &impl Observer) -> Result<()> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let stills = self.entries.iter().filter(|entry| entry.files.input.looks_like_still()).count();
        let shares = Shares::new(stills, self.len() - stills, jobs, settings.threads, cores);
        let start = |index: usize| {
            let (entry, mut warnings) = (&self.entries[index], Warnings::default());
            // With the machine to itself, a codec knows best.
            let threads = if shares.of(entry) == cores && settings.threads.is_none() { 0 } else { shares.of(entry) };
            let listener = |event| observer.event(index, &entry.files, event);
            let pending = match &entry.fault {
                Some(fault) => Err(coded!(InputUnreadable, "{fault}")),
                None => contain_panic(&entry.files, || entry.files.run(settings, threads, &listener, &mut warnings)),
            };
            (index, pending, warnings)
        };
        let finish = |(index, pending, warnings): (usize, Result<Pending>, Warnings)| {
            let files = &self.entries[index].files;
            (index, Finished { files, result: pending.and_then(|pending| files.finish(pending, settings)), warnings })
        };
        if self.len() == 1 {
            observer.finished(0, finish(start(0)).1);
            return Ok(());
        }

        let queue = Mutex::new(self.entries.iter().enumerate());
        let budget = FreeThreads { free: Mutex::new(shares.budget), returned: Condvar::new() };
        // The queue stays locked during the wait, so that stills cannot keep a video waiting for ever.
        let next = || {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            queue.next().inspect(|(_, entry)| budget.take(shares.of(entry)))
        };
        thread::scope(|scope| {
            let (to_sync, written) = crossbeam_channel::bounded(SYNCS_AT_ONCE);
            let (to_report, finished) = crossbeam_channel::unbounded();
            for _ in 0..SYNCS_AT_ONCE.min(self.len()) {
                let (written, to_report) = (written.clone(), to_report.clone());
                let sync = move || written.iter().try_for_each(|job| to_report.send(finish(job)).ok());
                thread::Builder::new().name("sync".into()).spawn_scoped(scope, sync)?;
            }
            for _ in 0..shares.workers {
                let (to_sync, budget, shares) = (to_sync.clone(), &budget, &shares);
                let work = move || {
                    std::iter::from_fn(next).try_for_each(|(index, entry)| {
                        let job = start(index);
                        budget.give(shares.of(entry));
                        to_sync.send(job).ok()
                    })
                };
                thread::Builder::new().name("job".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
            }
            drop((to_sync, written, to_report));
            let (mut early, mut due) = (BTreeMap::new(), 0);
            for (index, job) in finished {
                early.insert(index, job);
                while let Some(job) = early.remove(&due) {
                    observer.finished(due, job);
                    due += 1;
                }
            }
            std::io::Result::Ok(())
        })
        .context("cannot start a thread; try fewer --jobs")
    }
}

/// Makes a bug that one file sets off that file's failure, and not the whole batch's.
fn contain_panic(files: &FilePair, work: impl FnOnce() -> Result<Pending>) -> Result<Pending> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(coded!(Internal, "cannot pad {}: this is a bug in gpupad; please report it", files.input))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stills_get_a_core_each_and_videos_several() {
        assert_eq!(Shares::new(100, 9, None, None, 16), Shares { workers: 16, budget: 16, still: 1, video: 8 });
        assert_eq!(Shares::new(0, 9, None, None, 2).video, 2);
        assert_eq!(Shares::new(1, 0, None, None, 16).still, 16);
    }

    #[test]
    fn jobs_divide_the_threads_and_never_exceed_them() {
        assert_eq!(Shares::new(5, 5, Some(3), Some(6), 2), Shares { workers: 3, budget: 6, still: 2, video: 2 });
        assert_eq!(Shares::new(5, 5, Some(8), Some(2), 16), Shares { workers: 2, budget: 2, still: 1, video: 1 });
        assert_eq!(Shares::new(5, 5, Some(4), None, 2), Shares { workers: 4, budget: 4, still: 1, video: 1 });
    }
}
