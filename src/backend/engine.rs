//! Chooses a back end for each job, and holds the one OpenCL runtime that all jobs share.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use super::fallback::Guard;
use super::opencl::{self, Record, Runtime, Tuning, may_have_gpu};
use super::trial::Trials;
use super::{Backend, Fallback};
use crate::diagnostics::{ErrorCode, coded};
use crate::os::crash;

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
    /// A still, a texture, or a plain pad to a quick encoder: starting OpenCL costs more than it could save.
    Light,
    /// Video that is scaled or blurred, for a quick encoder. Only a device of its own helps.
    Filtered,
    /// Video whose time goes to the encoder.
    EncodeBound,
}

/// The program that an engine is a part of.
#[derive(Clone, Copy)]
pub struct Host {
    /// Whether it is the command, which may start itself again and take signals over.
    pub is_command: bool,
    /// Is called before kernels are compiled from source, which can take seconds.
    pub on_build: fn(),
}

impl Host {
    pub const LIBRARY: Host = Host { is_command: false, on_build: || {} };
}

/// Why there is no runtime.
#[derive(Clone)]
enum Lack {
    NoDevice(String),
    Fault(String),
}

/// The back ends of one process.
pub struct Engine {
    choice: Choice,
    device: Option<String>,
    host: Host,
    trials: Arc<Trials>,
    runtime: OnceLock<Result<Arc<Runtime>, Lack>>,
}

impl Engine {
    pub fn new(choice: Choice, device: Option<String>, host: Host) -> Engine {
        // Naming a device is asking for OpenCL.
        let choice = if choice == Choice::Auto && device.is_some() { Choice::OpenCl } else { choice };
        Engine { choice, device, host, trials: Arc::new(Trials::new(host)), runtime: OnceLock::new() }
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
        self.opened().map_err(|(Lack::NoDevice(cause) | Lack::Fault(cause))| coded!(DeviceFailed, "{cause}"))
    }

    fn opened(&self) -> Result<Arc<Runtime>, Lack> {
        let open = || {
            let (is_auto, fault) = (!self.is_named(), |cause| Lack::Fault(format!("{cause:#}")));
            if is_auto {
                self.trials.open().map_err(fault)?;
            }
            if self.host.is_command {
                let way_out = if is_auto { "run it again" } else { "run it again, or use --backend cpu" };
                let message = format!(
                    "gpupad crashed, most likely in the OpenCL driver; {way_out}. Files that were finished are whole, \
                     and --skip-existing passes over them"
                );
                crash::watch(Record::current().path(), &message, is_auto);
            }
            let device = opencl::choose(self.device.as_deref()).map_err(|cause| match ErrorCode::find(&cause) {
                Some(_) => fault(cause),
                None => Lack::NoDevice(cause.to_string()),
            })?;
            Runtime::open(device, self.host.on_build).map(Arc::new).map_err(fault)
        };
        self.runtime.get_or_init(open).clone()
    }

    /// The back end for a job, with the reason if `auto` passed OpenCL over. A fault of OpenCL's goes to `fallback`.
    pub fn backend(&self, workload: Workload, fallback: &Fallback) -> Result<(Backend, Option<String>)> {
        let cpu = |reason: &str| Ok((Backend::Cpu, Some(format!("using the cpu back end: {reason}"))));
        let runtime = match (self.choice, workload) {
            (Choice::Cpu, _) => return Ok((Backend::Cpu, None)),
            (Choice::Auto, Workload::Light) => return cpu("it would finish this kind of job before OpenCL paid off"),
            (Choice::Auto, Workload::Filtered) if !may_have_gpu() => {
                return cpu("there is no GPU, and OpenCL on this processor is slower for this kind of job");
            }
            (Choice::Auto, _) => match self.opened() {
                Ok(runtime) if runtime.device.is_cpu && workload == Workload::Filtered => {
                    return cpu("the OpenCL device is this processor, and slower for this kind of job");
                }
                Ok(runtime) => runtime,
                Err(Lack::NoDevice(cause)) => return cpu(&cause),
                Err(Lack::Fault(cause)) => {
                    fallback.take_for(&anyhow!(cause));
                    return Ok((Backend::Cpu, None));
                }
            },
            _ => self.runtime()?,
        };
        let images = match self.choice {
            Choice::OpenClImage => true,
            Choice::OpenClBuffer => false,
            // A driver copies an image over host memory to lay it out its own way, and uses a buffer where it lies.
            _ => !runtime.device.unified_memory && !runtime.device.is_cpu,
        };
        let guard = Some(match self.choice {
            Choice::Auto => Guard::Auto { trials: self.trials.clone(), fallback: fallback.clone() },
            _ => Guard::Named,
        });
        Ok((Backend::OpenCl { tuning: Tuning::for_device(&runtime, images), runtime, guard }, None))
    }
}
