//! Exit codes, and the signals that end a run.

use std::sync::Arc;
use std::{fs, io, thread};

use anyhow::{Context, Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::console;
use crate::error::{PipeClosed, Usage};
use crate::job;

/// How a run ended, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Exit {
    #[default]
    Done,
    Damaged,
    Failed,
    Usage,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Exit::Done => 0,
            Exit::Failed => 1,
            Exit::Usage => 2,
            Exit::Damaged => 3,
        }
    }

    /// A reader that has had enough is no failure.
    pub fn of(error: &Error) -> Exit {
        let is_broken_pipe = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
        if error.chain().any(|cause| cause.is::<PipeClosed>() || cause.downcast_ref().is_some_and(is_broken_pipe)) {
            Exit::Done
        } else if error.chain().any(|cause| cause.is::<Usage>()) {
            Exit::Usage
        } else {
            Exit::Failed
        }
    }

    /// Prints `error`, unless it is no failure.
    pub fn after_reporting(error: &Error) -> Exit {
        let exit = Exit::of(error);
        if exit != Exit::Done {
            console::error(&format!("{error:#}"));
        }
        exit
    }
}

/// Makes SIGINT, SIGTERM and SIGHUP end the process at once with no partial file, and SIGXFSZ a write error.
pub fn handle_signals() -> Result<()> {
    let install = || {
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain((!is_under_nohup()).then_some(SIGHUP)))?;
        thread::Builder::new().name("signals".into()).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                job::abandon_all_and_exit(128 + signal);
            }
        })
    };
    install().map(drop).context("cannot set up the handling of signals")
}

fn is_under_nohup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0)
}
