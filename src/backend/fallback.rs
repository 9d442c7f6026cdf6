//! Holds a job on OpenCL to the CPU back end's result, and moves it there, at any point and with no frame lost.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, OnceLock};

use anyhow::{Error, Result};

use super::cpu::CpuSession;
use super::opencl::{OpenClSession, Runtime, Tuning};
use super::specimen::Variant;
use super::trial::Trials;
use super::{BackendKind, Stage};
use crate::diagnostics::{ErrorCode, coded};
use crate::pad::frame::Frame;
use crate::pad::plan::Plan;

/// Why a job has left OpenCL, once it has. Its clones are the same job's.
#[derive(Clone, Default)]
pub struct Fallback(Arc<OnceLock<String>>);

impl Fallback {
    pub fn cause(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }

    pub(super) fn take_for(&self, cause: &Error) {
        self.0.get_or_init(|| format!("{cause:#}"));
    }
}

/// The cause of a stop after frames have gone out that may be wrong.
#[derive(Debug)]
pub struct WrongPixels;

impl fmt::Display for WrongPixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it gave wrong pixels for the last frame")
    }
}

impl std::error::Error for WrongPixels {}

/// What stands between a job and its device.
#[derive(Clone)]
pub enum Guard {
    /// The device is tried first, and the CPU takes over if it fails.
    Auto { trials: Arc<Trials>, fallback: Fallback },
    /// The user has asked for OpenCL, so its fault is the job's.
    Named,
}

impl Guard {
    pub(super) fn start(
        &self,
        runtime: &Arc<Runtime>,
        tuning: Tuning,
        plan: Arc<Plan>,
        background: Option<Frame>,
    ) -> Result<(Box<dyn Stage>, BackendKind)> {
        let variant = Variant::of(runtime, tuning, &plan);
        let open = || {
            if let Guard::Auto { trials, .. } = self {
                trials.compare(runtime, variant)?;
            }
            OpenClSession::new(runtime, tuning, plan.clone(), background.as_ref())
        };
        let session = match (!self.has_left()).then(open).transpose() {
            Ok(session) => session,
            Err(cause) => self.leave(cause).map(|()| None)?,
        };
        let kind = session.as_ref().map_or(BackendKind::Cpu, OpenClSession::kind);
        let is_exact = !variant.filters_floats();
        let stage = Guarded {
            session,
            slices: plan.slices.len(),
            cpu: CpuSession::new(plan, background),
            pending: VecDeque::new(),
            has_begun: false,
            is_exact,
            guard: self.clone(),
        };
        Ok((Box::new(stage), kind))
    }

    fn has_left(&self) -> bool {
        matches!(self, Guard::Auto { fallback, .. } if fallback.cause().is_some())
    }

    /// Moves the job to the CPU, or gives the `cause` back if it may not go.
    fn leave(&self, cause: Error) -> Result<()> {
        let Guard::Auto { fallback, .. } = self else { return Err(cause) };
        fallback.take_for(&cause);
        Ok(())
    }

    /// The error for a wrong frame that is found when others have gone out.
    fn condemn(&self) -> Error {
        let way_out = match self {
            Guard::Auto { trials, .. } => {
                trials.condemn();
                "run it again"
            }
            Guard::Named => "use --backend cpu",
        };
        let words = format!("the OpenCL device went wrong during the job ({way_out})");
        ErrorCode::DeviceFailed.wrap(Error::new(WrongPixels).context(words))
    }
}

struct Guarded {
    session: Option<OpenClSession>,
    cpu: CpuSession,
    slices: usize,
    /// The frames whose canvases have not come back.
    pending: VecDeque<Frame>,
    /// Whether a canvas has gone out.
    has_begun: bool,
    /// Whether every sound device gives the CPU's bytes. One may round floats otherwise, or flush the least to zero.
    is_exact: bool,
    guard: Guard,
}

impl Guarded {
    /// Takes the `step` on the device. If that fails, the CPU does all that is pending.
    fn step(
        &mut self,
        step: impl FnOnce(&mut OpenClSession, &mut Vec<Frame>) -> Result<()>,
        is_last: bool,
        done: &mut Vec<Frame>,
    ) -> Result<()> {
        if let Some(mut session) = self.session.take().filter(|_| !self.guard.has_left()) {
            let mut ready = Vec::new();
            match step(&mut session, &mut ready).and_then(|()| self.check_first(&ready)) {
                Ok(()) => {
                    // A device that goes wrong midway, as after a reset, stays so.
                    let is_unchecked = ready.len() > usize::from(!self.has_begun);
                    if is_last && is_unchecked && self.is_exact && !self.is_right(&ready, ready.len() - 1)? {
                        return Err(self.guard.condemn());
                    }
                    self.has_begun |= !ready.is_empty();
                    self.pending.drain(..ready.len());
                    self.session = Some(session);
                    done.append(&mut ready);
                    return Ok(());
                }
                Err(cause) => self.guard.leave(cause)?,
            }
        }
        self.pending.drain(..).try_for_each(|frame| self.cpu.push(frame, done))
    }

    /// A trial's frames are small, and a fault may need more.
    fn check_first(&mut self, ready: &[Frame]) -> Result<()> {
        let is_due = !self.has_begun && !ready.is_empty() && (self.is_exact || !matches!(self.guard, Guard::Named));
        if is_due && !self.is_right(ready, 0)? {
            return Err(coded!(
                DeviceFailed,
                "the OpenCL device gave wrong pixels for the first frame; use --backend cpu or another --device"
            ));
        }
        Ok(())
    }

    fn is_right(&mut self, ready: &[Frame], index: usize) -> Result<bool> {
        let mut expected = Vec::new();
        self.cpu.push(self.pending[index].clone(), &mut expected)?;
        self.cpu.release_memory();
        Ok(ready[index].equals(&expected[0], self.slices))
    }
}

impl Stage for Guarded {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        self.pending.push_back(frame.clone());
        self.step(|session, ready| session.push(frame, ready), false, done)
    }

    fn drain(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        self.step(OpenClSession::drain, true, done)
    }
}
