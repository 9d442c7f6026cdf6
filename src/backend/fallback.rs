//! Moves a job from OpenCL to the CPU back end, at any point and with no frame lost.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use anyhow::{Error, Result, ensure};

use super::cpu::CpuSession;
use super::opencl::{OpenClSession, Runtime, Tuning};
use super::specimen::Variant;
use super::trial::Trials;
use super::{BackendKind, Stage};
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

/// What stands between a job under `auto` and its device.
#[derive(Clone)]
pub struct Guard {
    pub(super) trials: Arc<Trials>,
    pub(super) fallback: Fallback,
}

impl Guard {
    pub(super) fn start(
        &self,
        runtime: &Arc<Runtime>,
        tuning: Tuning,
        plan: Arc<Plan>,
        background: Option<Frame>,
    ) -> (Box<dyn Stage>, BackendKind) {
        let open = || {
            self.trials.compare(runtime, Variant::of(runtime, tuning, &plan))?;
            OpenClSession::new(runtime, tuning, plan.clone(), background.as_ref())
        };
        let opened = self.fallback.cause().is_none().then(open);
        let session = opened.and_then(|opened| opened.inspect_err(|cause| self.fallback.take_for(cause)).ok());
        let kind = session.as_ref().map_or(BackendKind::Cpu, OpenClSession::kind);
        let stage = Guarded {
            session,
            slices: plan.slices.len(),
            cpu: CpuSession::new(plan, background),
            pending: VecDeque::new(),
            is_checked: false,
            fallback: self.fallback.clone(),
        };
        (Box::new(stage), kind)
    }
}

struct Guarded {
    session: Option<OpenClSession>,
    cpu: CpuSession,
    slices: usize,
    /// The frames whose canvases have not come back.
    pending: VecDeque<Frame>,
    /// Whether the first canvas has been compared with the CPU's. A trial's frames are small, and a fault may need more.
    is_checked: bool,
    fallback: Fallback,
}

impl Guarded {
    /// Takes the `step` on the device. If that fails, the CPU does all that is pending.
    fn step(
        &mut self,
        step: impl FnOnce(&mut OpenClSession, &mut Vec<Frame>) -> Result<()>,
        done: &mut Vec<Frame>,
    ) -> Result<()> {
        if let Some(mut session) = self.session.take().filter(|_| self.fallback.cause().is_none()) {
            let mut ready = Vec::new();
            match step(&mut session, &mut ready).and_then(|()| self.check(&ready)) {
                Ok(()) => {
                    self.pending.drain(..ready.len());
                    self.session = Some(session);
                    done.append(&mut ready);
                    return Ok(());
                }
                Err(cause) => self.fallback.take_for(&cause),
            }
        }
        self.pending.drain(..).try_for_each(|frame| self.cpu.push(frame, done))
    }

    fn check(&mut self, ready: &[Frame]) -> Result<()> {
        if let Some(first) = ready.first().filter(|_| !self.is_checked) {
            let mut expected = Vec::new();
            self.cpu.push(self.pending[0].clone(), &mut expected)?;
            ensure!(first.equals(&expected[0], self.slices), "the OpenCL device gave wrong pixels for the first frame");
            self.cpu.release_memory();
            self.is_checked = true;
        }
        Ok(())
    }
}

impl Stage for Guarded {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        self.pending.push_back(frame.clone());
        self.step(|session, ready| session.push(frame, ready), done)
    }

    fn drain(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        self.step(OpenClSession::drain, done)
    }
}
