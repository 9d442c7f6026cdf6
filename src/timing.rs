//! Times single steps of a job, for `benches/pad_step.rs`. Not a stable API.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::backend::{Choice, Engine, Fallback, Host, Padder, Workload};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::{Frame, Pool, turn};
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::Scene;
use crate::pad::request::Request;
use crate::pad::units::{Orientation, Rect, Size};

/// Sources cycle through this many bytes, so that no cache holds them.
const SOURCE_BYTES: usize = 96 << 20;
/// Finished frames are held for this many more, as an encoder's queue holds them.
const HELD: usize = 4;

/// A picture, centred on a canvas. Sizes are (width, height).
#[derive(Clone, Copy)]
pub struct Case {
    /// FFmpeg's name for the pixel format.
    pub format: &'static str,
    /// The size of each frame.
    pub source: (usize, usize),
    /// The size that it is scaled to.
    pub picture: (usize, usize),
    /// The size of the result.
    pub canvas: (usize, usize),
    /// As `--fill` takes it. A blur has a sigma of 30.
    pub fill: &'static str,
    /// Whether any alpha is at its peak throughout.
    pub opaque: bool,
}

/// One frame's work, and the frames that it finished.
type FrameWork = Box<dyn FnMut(&Frame) -> Result<Vec<Frame>>>;

/// A step that is ready to be timed.
pub struct Step {
    work: FrameWork,
    held: std::collections::VecDeque<Frame>,
    next: usize,
}

/// The source frames of a [`Case`].
pub struct Clip {
    scene: Scene,
    frames: Vec<Frame>,
}

impl Clip {
    /// Makes frames of a fine pattern.
    pub fn new(case: Case) -> Result<Clip> {
        let layout = PixFmt::from_name(case.format).and_then(Layout::of).context("no such format")?;
        let [source, size, canvas] = [case.source, case.picture, case.canvas].map(|size| Size::new(size.0, size.1));
        let picture = Rect { x: (canvas.width - size.width) / 4 * 2, y: (canvas.height - size.height) / 4 * 2, size };
        let extents = layout.extents(source);
        let first = Frame::build(&extents, 1, |plane, y, row| {
            for (index, c) in layout.components.iter().enumerate().filter(|(_, c)| c.plane == plane) {
                let peak = if layout.float { 1.0 } else { c.peak() as f64 };
                let solid = case.opaque && layout.alpha && index + 1 == layout.components.len();
                for x in 0..source.width.div_ceil(c.block.width) {
                    layout.write(c, row, x, if solid { peak } else { peak * ((x * 7 + y * 3) % 256) as f64 / 255.0 });
                }
            }
        })?;
        let copy = |_| Frame::build(&extents, 1, |plane, y, row| row.copy_from_slice(first.plane(plane).row(y)));
        let frames = (0..SOURCE_BYTES.div_ceil(layout.bytes(source))).map(copy).collect::<Result<_>>()?;
        let request = Request { fill: Some(case.fill.parse()?), blur: Some(30.0), ..Request::default() };
        let space = ColorTags::NONE.resolve(&layout, source);
        let scene = Scene::new(&request, layout, space, source, Geometry { picture, ..Geometry::whole(canvas) });
        Ok(Clip { scene, frames })
    }

    /// The bytes in one source frame.
    pub fn bytes(&self) -> usize {
        self.scene.layout.bytes(self.scene.source)
    }

    /// One `memcpy` for each plane of the source.
    pub fn memcpy(&self) -> Step {
        let pool = Pool::new(&self.scene.layout.extents(self.scene.source), 1);
        Step::new(move |frame| {
            let mut canvas = pool.take()?;
            for (index, plane) in frame.planes().enumerate() {
                let target = canvas.plane_mut(index).data;
                target.copy_from_slice(&plane.data[..target.len()]);
            }
            Ok(vec![Frame::new(canvas)])
        })
    }

    /// Turns the source upright from an EXIF orientation.
    pub fn turn(&self, exif: u32) -> Step {
        let (layout, orientation) = (self.scene.layout.clone(), Orientation::from_exif(exif));
        let pool = Pool::new(&layout.extents(orientation.apply(self.scene.source)), 1);
        Step::new(move |frame| Ok(vec![turn(frame, &layout, orientation, &pool)?]))
    }

    /// Pads on a `--backend`. With `afresh`, each frame has a plan and a canvas of its own, as a file in a batch has.
    pub fn pad(&self, backend: &str, afresh: bool) -> Result<Step> {
        let choice = match backend {
            "cpu" => Choice::Cpu,
            "opencl-buffer" => Choice::OpenClBuffer,
            "opencl-image" => Choice::OpenClImage,
            _ => bail!("no back end is called {backend}"),
        };
        let (backend, _) =
            Engine::new(choice, None, Host::LIBRARY).backend(Workload::Filtered, &Fallback::default())?;
        let scene = self.scene.clone();
        if afresh {
            return Ok(Step::new(move |frame| Ok(vec![Padder::new(&backend, &scene, None)?.pad(frame.clone())?])));
        }
        let mut padder = Padder::new(&backend, &scene, None)?;
        Ok(Step::new(move |frame| padder.push(frame.clone())))
    }
}

impl Step {
    fn new(work: impl FnMut(&Frame) -> Result<Vec<Frame>> + 'static) -> Step {
        Step { work: Box::new(work), held: Default::default(), next: 0 }
    }

    /// The time for one frame of `clip`, over a run of at least `length`.
    ///
    /// The clock starts once frames come out as fast as they go in, so launches in flight at either end cancel out.
    pub fn time(&mut self, clip: &Clip, length: Duration) -> Result<Duration> {
        self.finish(clip, HELD)?;
        let (start, mut frames) = (Instant::now(), 0);
        while start.elapsed() < length {
            frames += self.finish(clip, HELD)?;
        }
        Ok(start.elapsed() / frames as u32)
    }

    /// Works until at least `wanted` frames are finished, and says how many were.
    fn finish(&mut self, clip: &Clip, wanted: usize) -> Result<usize> {
        let mut finished = 0;
        while finished < wanted {
            self.next = (self.next + 1) % clip.frames.len();
            let frames = black_box((self.work)(&clip.frames[self.next])?);
            finished += frames.len();
            self.held.extend(frames);
            self.held.drain(..self.held.len().saturating_sub(HELD));
        }
        Ok(finished)
    }
}
