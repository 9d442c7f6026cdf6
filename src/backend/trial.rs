//! What a driver must pass before `auto` trusts it: opening its device, and a comparison for each variant of the kernels.
//!
//! The command has a child process take each trial, and so outlives a driver that aborts. A program that only uses the
//! library has no such child, and takes the comparisons itself.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Host;
use super::opencl::{self, Record, Runtime};
use super::specimen::Variant;
use crate::os::child::{self, Mishap};
use crate::os::crash;

/// A cold compiler takes seconds, on a busy machine too.
const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Serialize, Deserialize)]
enum Trial {
    Open,
    Compare(Variant),
}

#[derive(Serialize, Deserialize)]
enum Verdict {
    Passed,
    Differs,
    Failed(String),
}

impl Verdict {
    fn of(matches: Result<bool>) -> Verdict {
        match matches {
            Ok(true) => Verdict::Passed,
            Ok(false) => Verdict::Differs,
            Err(cause) => Verdict::Failed(format!("{cause:#}")),
        }
    }
}

/// If this process was started for a trial, takes it and ends.
pub fn take_if_sent() {
    let open = || Runtime::open(opencl::choose(None)?, || {}).map(Arc::new);
    match child::errand() {
        None => {}
        Some(Trial::Open) => {
            // Coming back is all that it takes. Whoever sent it will meet any error for itself.
            let _open = open();
            child::answer(&Verdict::Passed)
        }
        Some(Trial::Compare(variant)) => child::answer(&Verdict::of(open().and_then(|it| variant.matches_cpu(&it)))),
    }
}

/// The trials of one process.
pub struct Trials {
    host: Host,
    compared: Mutex<HashMap<Variant, Result<(), String>>>,
    is_condemned: AtomicBool,
}

impl Trials {
    pub(super) fn new(host: Host) -> Trials {
        Trials { host, compared: Mutex::default(), is_condemned: AtomicBool::new(false) }
    }

    /// Fails unless it is safe to load the drivers.
    pub(super) fn open(&self) -> Result<()> {
        let record = Record::current();
        if self.host.is_command && crash::is_restarted() {
            bail!("the OpenCL driver crashed, so the run has started again");
        } else if record.is_barred() {
            bail!(
                "the OpenCL driver has crashed, hung or given wrong pixels in the last day; --self-test tries it again"
            );
        } else if self.host.is_command && !(record.has_passed("open") && crash::can_restart()) {
            send(&Trial::Open)?;
            record.note_passed("open");
        }
        Ok(())
    }

    /// Fails unless the device is known to give the right bytes with these kernels.
    pub(super) fn compare(&self, runtime: &Arc<Runtime>, variant: Variant) -> Result<()> {
        ensure!(!self.is_condemned.load(Ordering::Relaxed), "the OpenCL device gave wrong pixels late in a job");
        let mut compared = self.compared.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome =
            compared.entry(variant).or_insert_with(|| self.judge(runtime, variant).map_err(|it| it.to_string()));
        outcome.clone().map_err(|cause| anyhow!(cause))
    }

    /// Fails every later comparison, in this run and for a day.
    pub(super) fn condemn(&self) {
        self.is_condemned.store(true, Ordering::Relaxed);
        Record::current().bar();
    }

    fn judge(&self, runtime: &Arc<Runtime>, variant: Variant) -> Result<()> {
        let (record, name) = (Record::current(), format!("{}\n{variant}", runtime.identity()));
        if !record.has_passed(&name) {
            (self.host.on_build)();
        } else if !self.host.is_command || crash::can_restart() {
            return Ok(());
        }
        // A run that cannot start again takes even a trial that was passed, in case the driver's cache has gone bad since.
        let verdict = if self.host.is_command {
            send(&Trial::Compare(variant))?
        } else {
            Verdict::of(variant.matches_cpu(runtime))
        };
        match verdict {
            Verdict::Passed => record.note_passed(&name),
            Verdict::Failed(cause) => bail!(cause),
            Verdict::Differs => {
                record.bar();
                bail!("{} gave wrong pixels in a trial of {variant}", runtime.device.name);
            }
        }
        Ok(())
    }
}

fn send(trial: &Trial) -> Result<Verdict> {
    child::send(trial, PATIENCE).map_err(|mishap| {
        match mishap {
            Mishap::NotStarted(_) => {}
            Mishap::Crashed(_) => Record::current().strike(),
            Mishap::Hung(_) => Record::current().bar(),
        }
        anyhow!("in a trial of OpenCL, {mishap}")
    })
}
