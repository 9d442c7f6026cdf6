//! `--self-test`: proves and times each OpenCL device, and finds the hardware codecs that work.
//!
//! Each part runs in a child process, so that a driver's crash is a finding and not the end of the test.

mod codecs;
mod speed;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
pub use codecs::HardwareCodecs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use speed::{Speed, Timing};

use crate::backend::opencl::{self, MemoryKind, Record, Runtime};
use crate::backend::specimen::Variant;
use crate::diagnostics::coded;
use crate::ffmpeg::{self, Api};
use crate::os::child::{self, Mishap};

/// For building every kernel or shader from source.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// All that was found.
#[derive(Serialize)]
pub struct Findings {
    pub gpupad: &'static str,
    pub ffmpeg: String,
    /// Whether every device that was found gave the CPU back end's bytes.
    pub passed: bool,
    pub devices: Vec<Examined>,
    /// Why there is no device.
    pub opencl_error: Option<String>,
    pub hardware: Vec<HardwareCodecs>,
}

#[derive(Serialize, Deserialize)]
pub struct Description {
    pub number: usize,
    pub name: String,
    pub platform: String,
    pub version: String,
    pub kind: String,
    pub unified_memory: bool,
}

#[derive(Serialize)]
pub struct Examined {
    #[serde(flatten)]
    pub device: Description,
    pub checks: Vec<Check>,
    pub speed: Option<Speed>,
    /// What ended the examination early.
    pub error: Option<String>,
}

/// The comparison of one back end with the CPU's.
#[derive(Serialize, Deserialize)]
pub struct Check {
    pub backend: String,
    /// The kinds of kernel that were tried. A device without images has none for that back end.
    pub kernels: usize,
    pub mismatches: Vec<String>,
    pub errors: Vec<String>,
}

impl Examined {
    pub fn has_passed(&self) -> bool {
        self.error.is_none() && self.checks.iter().all(|check| check.mismatches.is_empty() && check.errors.is_empty())
    }
}

#[derive(Serialize, Deserialize)]
enum Errand {
    List(Option<String>),
    Check { device: usize, images: bool },
    Time { device: usize },
    Codecs(Api),
}

/// If this process was started for a part of the test, does that and ends.
pub fn examine_if_sent() {
    fn answer(outcome: Result<impl Serialize>) -> ! {
        child::answer(&outcome.map_err(|cause| format!("{cause:#}")))
    }
    let open = |number: usize| Runtime::open(opencl::choose(Some(&number.to_string()))?, || {}).map(Arc::new);
    match child::errand() {
        None => {}
        Some(Errand::List(wanted)) => answer(list(wanted.as_deref())),
        Some(Errand::Check { device, images }) => answer(open(device).map(|runtime| check(&runtime, images))),
        Some(Errand::Time { device }) => answer(open(device).and_then(|runtime| speed::measure(&runtime))),
        Some(Errand::Codecs(api)) => answer(codecs::find(api)),
    }
}

fn list(wanted: Option<&str>) -> Result<Vec<Description>> {
    let devices = opencl::devices()?;
    let only = wanted.map(|wanted| opencl::position(&devices, Some(wanted))).transpose()?;
    let describe = |(number, device): (usize, opencl::Device)| Description {
        number,
        kind: device.kind().to_owned(),
        name: device.name,
        platform: device.platform,
        version: device.version,
        unified_memory: device.unified_memory,
    };
    Ok(devices
        .into_iter()
        .enumerate()
        .filter(|(number, _)| only.is_none_or(|it| it == *number))
        .map(describe)
        .collect())
}

fn check(runtime: &Arc<Runtime>, images: bool) -> Check {
    let (backend, kinds): (_, &[_]) = match images {
        false => ("opencl-buffer", &[MemoryKind::Buffer]),
        true if runtime.has_images() => ("opencl-image", &[MemoryKind::Image, MemoryKind::ImageArray]),
        true => ("opencl-image", &[]),
    };
    let mut check = Check { backend: backend.to_owned(), kernels: 0, mismatches: Vec::new(), errors: Vec::new() };
    for variant in kinds.iter().copied().flat_map(Variant::all) {
        check.kernels += 1;
        match variant.matches_cpu(runtime) {
            Ok(true) => {}
            Ok(false) => check.mismatches.push(variant.to_string()),
            Err(cause) => check.errors.push(format!("{variant}: {cause:#}")),
        }
    }
    check
}

fn send<T: DeserializeOwned>(errand: &Errand) -> Result<Result<T, String>, Mishap> {
    let answer = child::send(errand, PATIENCE);
    if matches!(answer, Err(Mishap::Crashed(_))) && !matches!(errand, Errand::Codecs(_)) {
        Record::current().strike();
    }
    answer
}

fn flattened<T>(answer: Result<Result<T, String>, Mishap>) -> Result<T, String> {
    answer.map_err(|mishap| mishap.to_string())?
}

fn examine(device: Description) -> Examined {
    let (number, mut found) = (device.number, Examined { device, checks: Vec::new(), speed: None, error: None });
    for images in [false, true] {
        match flattened(send(&Errand::Check { device: number, images })) {
            Ok(check) => found.checks.push(check),
            Err(cause) => found.error = Some(cause),
        }
    }
    // The speed of wrong work means nothing.
    if found.has_passed() {
        match flattened(send(&Errand::Time { device: number })) {
            Ok(speed) => found.speed = Some(speed),
            Err(cause) => found.error = Some(cause),
        }
    }
    found
}

/// Tests the `wanted` device, or all. `progress` hears what is being done.
pub fn run(wanted: Option<&str>, progress: impl Fn(String)) -> Result<Findings> {
    let (listed, opencl_error, is_sound) = match send::<Vec<Description>>(&Errand::List(wanted.map(str::to_owned))) {
        Ok(Ok(listed)) => (listed, None, true),
        Ok(Err(cause)) if wanted.is_some() => return Err(coded!(DeviceFailed, "{cause}")),
        Ok(Err(cause)) => (Vec::new(), Some(cause), true),
        Err(mishap) => (Vec::new(), Some(mishap.to_string()), false),
    };
    let announce =
        |it: &Description| progress(format!("testing {}; the first time, that builds every kernel", it.name));
    let devices: Vec<_> = listed.into_iter().inspect(announce).map(examine).collect();
    let passed = is_sound && devices.iter().all(Examined::has_passed);
    if passed && !devices.is_empty() {
        Record::current().pardon();
    }
    progress("trying the hardware codecs".into());
    let codecs = |api| flattened(send(&Errand::Codecs(api))).unwrap_or_else(|cause| HardwareCodecs::none(api, cause));
    Ok(Findings {
        gpupad: env!("CARGO_PKG_VERSION"),
        ffmpeg: ffmpeg::versions(),
        passed,
        devices,
        opencl_error,
        hardware: Api::ALL.map(codecs).into(),
    })
}
