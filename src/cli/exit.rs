//! Exit codes, and the signals that end a run.

use anyhow::{Context, Error, Result};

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

/// Makes a signal to stop end the process at once, with no partial file.
pub fn handle_signals() -> Result<()> {
    let stop = |signal| {
        console::end_bar_in_haste();
        job::abandon_all_and_exit(128 + signal)
    };
    os::on_stop_signal(stop).context("cannot set up the handling of signals")
}
