//! Chooses a back end for each job, and holds the one OpenCL runtime that all jobs share.

use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::Backend;
use super::opencl::{Runtime, Tuning, may_have_gpu};
use crate::diagnostics::coded;

/// The value of `--backend`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Choice {
    #[default]
    Auto,
    OpenCl,
    OpenClImage,
    OpenClBuffer,
    Cpu,
}

/// The kinds of job that `auto` tells apart. `docs/performance.md` has the figures behind them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    /// A still, a texture, or video that is not compressed again: starting OpenCL costs more than it could save.
    Brief,
    /// Video in which padding is a large share of the time. Only a device of its own helps.
    PadBound,
    /// Video whose time goes to the encoder.
    EncodeBound,
}

/// The back ends of one process.
pub struct Engine {
    choice: Choice,
    device: Option<String>,
    on_build: fn(),
    runtime: OnceLock<Result<Arc<Runtime>, String>>,
}

impl Engine {
    /// `on_build` is called before kernels are first compiled from source, which can take seconds.
    pub fn new(choice: Choice, device: Option<String>, on_build: fn()) -> Engine {
        // Naming a device is asking for OpenCL.
        let choice = if choice == Choice::Auto && device.is_some() { Choice::OpenCl } else { choice };
        Engine { choice, device, on_build, runtime: OnceLock::new() }
    }

    /// Whether the user named an OpenCL back end, which then never falls back.
    pub fn insists_on_opencl(&self) -> bool {
        !matches!(self.choice, Choice::Auto | Choice::Cpu)
    }

    /// Whether the user named any back end.
    pub fn is_named(&self) -> bool {
        self.choice != Choice::Auto
    }

    /// Opens the device, once. Calling this early on another thread hides the wait.
    pub fn runtime(&self) -> Result<Arc<Runtime>> {
        let open =
            || Runtime::open(self.device.as_deref(), self.on_build).map(Arc::new).map_err(|cause| format!("{cause:#}"));
        self.runtime.get_or_init(open).clone().map_err(|cause| coded!(DeviceFailed, "{cause}"))
    }

    /// The back end for a job, with the reason if `auto` passed OpenCL over.
    pub fn backend(&self, workload: Workload) -> Result<(Backend, Option<String>)> {
        let cpu = |reason: &str| Ok((Backend::Cpu, Some(format!("using the cpu back end: {reason}"))));
        let runtime = match (self.choice, workload) {
            (Choice::Cpu, _) => return Ok((Backend::Cpu, None)),
            (Choice::Auto, Workload::Brief) => return cpu("it would finish this kind of job before OpenCL paid off"),
            (Choice::Auto, Workload::PadBound) if !may_have_gpu() => {
                return cpu("there is no GPU, and OpenCL on this processor is slower for this kind of job");
            }
            (Choice::Auto, _) => match self.runtime() {
                Ok(runtime) if runtime.device.is_cpu && workload == Workload::PadBound => {
                    return cpu("the OpenCL device is this processor, and slower for this kind of job");
                }
                Ok(runtime) => runtime,
                Err(cause) => return cpu(&cause.to_string()),
            },
            _ => self.runtime()?,
        };
        let images = match self.choice {
            Choice::OpenClImage => true,
            Choice::OpenClBuffer => false,
            _ => !runtime.device.is_cpu,
        };
        Ok((Backend::OpenCl { tuning: Tuning::for_device(&runtime, images), runtime }, None))
    }
}
