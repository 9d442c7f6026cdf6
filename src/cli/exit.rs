//! Exit codes, and the signals that end a run.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::console;
use crate::diagnostics::ErrorCode;
use crate::{job, os};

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
        match ErrorCode::of(error) {
            ErrorCode::PipeClosed => Exit::Done,
            code if code.is_usage() => Exit::Usage,
            _ => Exit::Failed,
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
        let mut signals =
            Signals::new([SIGINT, SIGTERM].into_iter().chain((!os::ignores_signal(SIGHUP)).then_some(SIGHUP)))?;
        thread::Builder::new().name("signals".into()).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                console::end_bar_in_haste();
                job::abandon_all_and_exit(128 + signal);
            }
        })
    };
    install().map(drop).context("cannot set up the handling of signals")
}
