//! Times a device's back ends beside the CPU's, and beside the limits of the device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::backend::opencl::{OpenClSession, Runtime, Tuning};
use crate::backend::{Backend, Stage, specimen};
use crate::pad::frame::{Frame, Pool};
use crate::pad::geometry::Geometry;
use crate::pad::plan::{Plan, Scene};
use crate::pad::request::Fill;
use crate::pad::units::{Rect, Size};

/// Frames are timed in rounds until this is over.
const LENGTH: Duration = Duration::from_millis(200);
/// A round is about this many bytes, which keeps every queue of a discrete GPU busy.
const ROUND_BYTES: usize = 96 << 20;
/// Frames that are on their way at once must not be the same one.
const SOURCES: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Speed {
    pub timings: Vec<Timing>,
    /// Gigabytes a second: from pinned memory to the device, within the device, and back.
    pub upload_gb_s: f64,
    pub device_copy_gb_s: f64,
    pub download_gb_s: f64,
}

/// One job on one back end, from host memory to host memory.
#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub job: String,
    pub size: String,
    pub backend: String,
    /// `None` if the device cannot hold frames of that size.
    pub ms_a_frame: Option<f64>,
    /// The part of that in which kernels ran.
    pub kernel_ms_a_frame: Option<f64>,
    /// The source's gigabytes a second.
    pub gb_s: Option<f64>,
    pub error: Option<String>,
}

/// 100 more columns on a landscape frame, and a portrait one fitted into it, at `times` the size of 1080p.
fn scenes(times: usize) -> Result<[(&'static str, Scene); 3]> {
    let (wide, tall) = (Size::new(1920 * times, 1080 * times), Size::new(1080 * times, 1920 * times));
    let plain = Geometry { picture: Rect::whole(wide), ..Geometry::whole(Size::new(wide.width + 100, wide.height)) };
    let picture = Rect { x: 656 * times, y: 0, size: Size::new(608 * times, wide.height) };
    let fitted = Geometry { picture, ..Geometry::whole(wide) };
    let scene = |source, geometry, fill| specimen::scene("yuv420p", source, geometry, fill);
    Ok([
        ("plain", scene(wide, plain, Fill::COLOR)?),
        ("fit", scene(tall, fitted, Fill::COLOR)?),
        ("blur", scene(tall, fitted, Fill::Blur)?),
    ])
}

/// Frames in the memory that a decoder would be given.
fn sources(backend: &Backend, scene: &Scene) -> Result<Vec<Frame>> {
    let extents = scene.layout.extents(scene.source);
    let pool = match backend.source_memory() {
        Some(memory) => Pool::with_memory(&extents, 1, 64, memory),
        None => Pool::new(&extents, 1),
    };
    let fill = |_| {
        let mut canvas = pool.take()?;
        for plane in 0..extents.len() {
            canvas.plane_mut(plane).rows().enumerate().for_each(|(y, row)| row.fill(y as u8));
        }
        Ok(Frame::new(canvas))
    };
    (0..SOURCES).map(fill).collect()
}

/// Pads one round of frames to its end, and says how many that were.
fn round(stage: &mut dyn Stage, scene: &Scene, frames: &[Frame]) -> Result<u32> {
    let (count, mut done) = ((ROUND_BYTES / scene.layout.bytes(scene.source)).max(2), Vec::new());
    for frame in frames.iter().cycle().take(count) {
        stage.push(frame.clone(), &mut done)?;
        done.clear();
    }
    stage.drain(&mut done).map(|()| count as u32)
}

/// The time for a frame, and how many frames that is the mean of.
fn rounds(stage: &mut dyn Stage, scene: &Scene, frames: &[Frame]) -> Result<(Duration, u32)> {
    let (start, mut count) = (Instant::now(), 0);
    while start.elapsed() < LENGTH {
        count += round(stage, scene, frames)?;
    }
    Ok((start.elapsed() / count, count))
}

/// The time for a frame, and the kernels' part of it.
fn time(backend: &Backend, scene: &Scene, frames: &[Frame]) -> Result<(Duration, Option<Duration>)> {
    let Backend::OpenCl { runtime, tuning, .. } = backend else {
        let (mut stage, _) = backend.start(scene, None)?;
        round(&mut *stage, scene, frames)?;
        return Ok((rounds(&mut *stage, scene, frames)?.0, None));
    };
    let plan = Plan::new(scene, false).context("back ends can filter yuv420p")?;
    let mut session = OpenClSession::new(runtime, Tuning { is_timed: true, ..*tuning }, Arc::new(plan), None)?;
    round(&mut session, scene, frames)?;
    session.kernel_time = Duration::ZERO;
    let (whole, count) = rounds(&mut session, scene, frames)?;
    Ok((whole, Some(session.kernel_time / count).filter(|time| !time.is_zero())))
}

pub fn measure(runtime: &Arc<Runtime>) -> Result<Speed> {
    let opencl =
        |images| Backend::OpenCl { runtime: runtime.clone(), tuning: Tuning::for_device(runtime, images), guard: None };
    let backends = [Some(Backend::Cpu), Some(opencl(false)), runtime.has_images().then(|| opencl(true))];
    let (mut timings, milliseconds) = (Vec::new(), |time: Duration| time.as_secs_f64() * 1e3);
    for (size, times) in [("1080p", 1), ("4K", 2), ("8K", 4)] {
        for (job, scene) in scenes(times)? {
            let frames = sources(&opencl(false), &scene).or_else(|_| sources(&Backend::Cpu, &scene))?;
            for backend in backends.iter().flatten() {
                let timed = time(backend, &scene, &frames);
                let whole = timed.as_ref().ok().map(|(whole, _)| *whole);
                timings.push(Timing {
                    job: job.into(),
                    size: size.into(),
                    backend: backend.kind().name().into(),
                    ms_a_frame: whole.map(milliseconds),
                    kernel_ms_a_frame: timed.as_ref().ok().and_then(|(_, kernels)| kernels.map(milliseconds)),
                    gb_s: whole.map(|time| scene.layout.bytes(scene.source) as f64 / time.as_secs_f64() / 1e9),
                    error: timed.err().map(|cause| format!("{cause:#}")),
                });
            }
        }
    }
    let [upload_gb_s, device_copy_gb_s, download_gb_s] = runtime.transfer_rates()?.map(|rate| rate / 1e9);
    Ok(Speed { timings, upload_gb_s, device_copy_gb_s, download_gb_s })
}
