//! Back ends run a [`Plan`] on frames. All give the same bytes.

mod cpu;
mod engine;
mod fallback;
mod floats;
mod opacity;
pub mod opencl;
mod padder;
pub mod specimen;
#[cfg(test)]
pub mod tests;
pub mod trial;

use std::sync::Arc;

use anyhow::{Context, Result};
pub use engine::{Choice, Engine, Host, Workload};
pub use fallback::{Fallback, WrongPixels};
pub use padder::Padder;

use crate::pad::frame::{Allocator, Frame};
use crate::pad::plan::{Plan, Scene};

/// The back end that really ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BackendKind {
    Cpu,
    OpenClImage,
    OpenClBuffer,
    /// None, as the picture is never decoded.
    Blocks,
}

impl BackendKind {
    pub fn name(self) -> &'static str {
        match self {
            BackendKind::Cpu => "cpu",
            BackendKind::Blocks => "blocks",
            BackendKind::OpenClImage => "opencl-image",
            BackendKind::OpenClBuffer => "opencl-buffer",
        }
    }
}

/// Takes frames and gives them back changed, in order, perhaps some calls later.
pub trait Stage: Send {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()>;

    /// Waits for every frame that is still on its way.
    fn drain(&mut self, _done: &mut Vec<Frame>) -> Result<()> {
        Ok(())
    }
}

/// Where plans run.
#[derive(Clone)]
pub enum Backend {
    Cpu,
    /// A job has a guard. Trials and timings have none.
    OpenCl {
        runtime: Arc<opencl::Runtime>,
        tuning: opencl::Tuning,
        guard: Option<fallback::Guard>,
    },
}

impl Backend {
    /// The back end that will run, unless a plane turns out too large for an image, or the device fails.
    pub fn kind(&self) -> BackendKind {
        match self {
            Backend::Cpu => BackendKind::Cpu,
            Backend::OpenCl { tuning, .. } if tuning.image_limit.is_some() => BackendKind::OpenClImage,
            Backend::OpenCl { .. } => BackendKind::OpenClBuffer,
        }
    }

    pub fn device_name(&self) -> Option<String> {
        match self {
            Backend::Cpu => None,
            Backend::OpenCl { runtime, .. } => Some(runtime.device.name.clone()),
        }
    }

    /// The same back end, for frames that someone is waiting for.
    pub fn live(mut self) -> Backend {
        if let Backend::OpenCl { tuning, .. } = &mut self {
            *tuning = tuning.live();
        }
        self
    }

    /// The memory that frames are best decoded into, if it is not the ordinary kind.
    pub fn source_memory(&self) -> Option<Allocator> {
        match self {
            Backend::OpenCl { runtime, tuning, .. } if !tuning.in_place => runtime.pinned_memory().ok(),
            _ => None,
        }
    }

    /// One plan for the whole scene, whose samples back ends can read.
    pub fn start(&self, scene: &Scene, background: Option<Frame>) -> Result<(Box<dyn Stage>, BackendKind)> {
        let plan = Plan::new(scene, background.is_some())
            .context("this pixel format cannot be filtered; choose another --pix-fmt")?;
        self.start_plan(plan, background)
    }

    fn start_plan(&self, plan: Plan, background: Option<Frame>) -> Result<(Box<dyn Stage>, BackendKind)> {
        let plan = Arc::new(plan);
        Ok(match self {
            Backend::Cpu => (Box::new(cpu::CpuSession::new(plan, background)), BackendKind::Cpu),
            Backend::OpenCl { runtime, tuning, guard: Some(guard) } => {
                guard.start(runtime, *tuning, plan, background)?
            }
            Backend::OpenCl { runtime, tuning, guard: None } => {
                let session = opencl::OpenClSession::new(runtime, *tuning, plan, background.as_ref())?;
                let kind = session.kind();
                (Box::new(session), kind)
            }
        })
    }
}
