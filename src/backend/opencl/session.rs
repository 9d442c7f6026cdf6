//! Runs one plan on a stream of frames: several frames to a launch, and several launches in flight.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::ffi::{self, Access, Argument, CanvasViews, Event, Held, PlaneShape, Queue, Region, Surface};
use super::passes::{Builder, Passes, Work};
use super::tuning::{DEVICE_PITCH, Launches};
use super::{MemoryKind, Runtime, Tuning};
use crate::backend::{BackendKind, Stage};
use crate::pad::frame::{Canvas, Frame, Plane, Pool};
use crate::pad::layout::Extent;
use crate::pad::plan::{CHUNK, Plan};

const UPLOAD: usize = 0;
const RUN: usize = 1;
const DOWNLOAD: usize = 2;

/// A launch's source and canvas planes in the device's own memory.
struct Slot {
    planes: Vec<(Surface, Surface)>,
    /// How many slices have their backdrop.
    painted: usize,
}

struct Flight {
    held: Held,
    frames: usize,
    events: Vec<Event>,
    /// Those of the kernels among them.
    kernels: Vec<Event>,
    /// What it has of the device's memory, or else the host's that it reads in place.
    slot: Option<Slot>,
    regions: Vec<Region>,
}

/// The fields are dropped in their order: a flight waits for the device, and a view goes before its pool.
pub struct OpenClSession {
    flights: VecDeque<Flight>,
    views: HashMap<usize, Arc<CanvasViews>>,
    runtime: Arc<Runtime>,
    plan: Arc<Plan>,
    tuning: Tuning,
    launches: Launches,
    passes: Vec<Passes>,
    slice_table: Argument,
    queues: [Queue; 3],
    /// For copies of the frames that cannot be used where they lie.
    sources: Pool,
    canvases: Pool,
    /// The frames of the next launch.
    gathered: Vec<Frame>,
    slots: Vec<Slot>,
    /// How long the kernels have run so far, if the tuning asks for that.
    pub kernel_time: Duration,
    /// The events of every launch so far, for a look at their timestamps.
    #[cfg(test)]
    pub history: Vec<Vec<Event>>,
}

impl OpenClSession {
    pub fn new(
        runtime: &Arc<Runtime>,
        tuning: Tuning,
        plan: Arc<Plan>,
        background: Option<&Frame>,
    ) -> Result<OpenClSession> {
        let launches @ Launches { storage, frames, .. } = Launches::new(runtime, tuning, &plan);
        let slices = plan.source_slices * frames;
        let builder = Builder { runtime, storage, row_per_item: tuning.row_per_item, slices };
        let passes = plan.planes.iter().enumerate();
        let passes = passes.map(|(index, plane)| builder.passes(plane, background.map(|frame| frame.plane(index))));
        let table = |frame: usize| plan.slices.iter().map(move |slice| slice.map_or(-1, |z| (frame + z) as i32));
        let table: Vec<_> = (0..frames).flat_map(table).collect();
        let pinned = if tuning.in_place { None } else { Some(runtime.pinned_memory()?) };
        let pool = |extents: &[Extent], slices: usize| match &pinned {
            Some(pinned) => Pool::with_memory(extents, slices, DEVICE_PITCH, pinned.clone()),
            None => Pool::new(extents, slices),
        };
        let queue = || Queue::new(&runtime.context, tuning.is_timed);
        Ok(OpenClSession {
            flights: VecDeque::new(),
            views: HashMap::new(),
            passes: passes.collect::<Result<_>>()?,
            slice_table: runtime.context.table(bytemuck::cast_slice(&table))?,
            sources: pool(&plan.sources(), if tuning.in_place { slices } else { plan.source_slices }),
            canvases: pool(&plan.canvases(), plan.slices.len() * frames),
            queues: [queue()?, queue()?, queue()?],
            runtime: runtime.clone(),
            plan,
            tuning,
            launches,
            gathered: Vec::new(),
            slots: Vec::new(),
            kernel_time: Duration::ZERO,
            #[cfg(test)]
            history: Vec::new(),
        })
    }

    pub fn kind(&self) -> BackendKind {
        if self.launches.storage == MemoryKind::Buffer { BackendKind::OpenClBuffer } else { BackendKind::OpenClImage }
    }

    /// Keeps all later launches from starting until `gate` is complete.
    #[cfg(test)]
    pub fn hold_until(&self, gate: &Event) {
        self.queues[if self.tuning.in_place { RUN } else { UPLOAD }].hold_until(gate);
    }

    /// Starts on the frames that have been gathered.
    fn launch(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        // Room is made just before the next launch, while the later ones keep the device busy.
        if self.flights.len() >= self.launches.in_flight {
            self.land(done)?;
        }
        let frames = std::mem::take(&mut self.gathered);
        let flight = if self.tuning.in_place { self.run_in_place(frames, done)? } else { self.run_on_copies(frames)? };
        self.flights.push_back(flight);
        self.queues.iter().try_for_each(Queue::flush)
    }

    /// The slices of a launch's source and of its canvas.
    fn slices(&self, frames: usize) -> (usize, usize) {
        (self.plan.source_slices * frames, self.plan.slices.len() * frames)
    }

    /// A frame that has all of `frames`, one after the other.
    fn stack(&self, frames: &[Frame]) -> Result<Frame> {
        let mut stack = self.sources.take()?;
        frames.iter().enumerate().for_each(|(z, frame)| stack.paste(z, frame, self.plan.source_slices));
        Ok(Frame::new(stack))
    }

    fn run_in_place(&mut self, frames: Vec<Frame>, done: &mut Vec<Frame>) -> Result<Flight> {
        let (context, storage, slices) =
            (self.runtime.context.clone(), self.launches.storage, self.slices(frames.len()));
        let is_aligned = |plane: Plane<'_>| (plane.pitch | plane.data.as_ptr().addr()).is_multiple_of(CHUNK);
        let takes_any_address = self.tuning.row_per_item && storage == MemoryKind::Buffer;
        let regions_of = |frame: Frame| Some((ffi::regions(&context, frame.planes(), storage, slices.0)?, frame));
        let lying = match &frames[..] {
            [frame] if takes_any_address || frame.planes().all(is_aligned) => regions_of(frame.clone()),
            _ => None,
        };
        let (regions, source) = match lying {
            Some(found) => found,
            None => regions_of(self.stack(&frames)?).context("a pool's planes lie apart")?,
        };
        // A frame may come twice.
        let is_shared = |flight: &Flight| flight.regions.iter().any(|old| regions.iter().any(|new| new.overlaps(old)));
        while self.flights.iter().any(is_shared) {
            self.land(done)?;
        }

        let (canvas, painted) = self.canvas(slices.1)?;
        let whole = (storage, self.slices(self.launches.frames).1);
        let (mut held, mut events, mut kernels) =
            (Held::new(vec![source], canvas, &self.queues), Vec::new(), Vec::new());
        let sources = held.share_source(&context, &regions)?;
        let canvases = held.share_canvas((&context, &self.queues[RUN]), whole, &mut self.views, &mut events)?;
        for ((passes, source), canvas) in self.passes.iter_mut().zip(&sources).zip(&canvases) {
            let work = Work { source, canvas, slices, slice_table: &self.slice_table, painted };
            passes.run(&self.queues[RUN], &work, None, &mut kernels)?;
        }
        events.extend(kernels.iter().cloned());
        held.publish(&mut events)?;
        Ok(Flight { held, frames: frames.len(), events, kernels, slot: None, regions })
    }

    /// Frames are uploaded from where they lie. That is quickest if they were decoded into pinned memory.
    fn run_on_copies(&mut self, mut frames: Vec<Frame>) -> Result<Flight> {
        let (count, slices) = (frames.len(), self.slices(frames.len()));
        for frame in frames.iter_mut().filter(|_| self.launches.storage != MemoryKind::Buffer) {
            if frame.planes().any(|plane| !plane.pitch.is_multiple_of(CHUNK)) {
                *frame = self.stack(std::slice::from_ref(frame))?;
            }
        }
        let (canvas, has_bars) = self.canvas(slices.1)?;
        let mut slot = self.slots.pop().map_or_else(|| self.new_slot(), Ok)?;
        let painted = slot.painted >= slices.1;
        slot.painted = slot.painted.max(slices.1);
        let (mut held, mut events, mut kernels) = (Held::new(frames, canvas, &self.queues), Vec::new(), Vec::new());
        for (plane, (passes, (source, canvas))) in self.passes.iter_mut().zip(&slot.planes).enumerate() {
            events.extend(held.upload(&self.queues[UPLOAD], plane, self.plan.source_slices, source)?);
            let work = Work { source, canvas, slices, slice_table: &self.slice_table, painted };
            passes.run(&self.queues[RUN], &work, events.last(), &mut kernels)?;
            let area = (passes.area(has_bars), slices.1);
            events.push(held.download(&self.queues[DOWNLOAD], (plane, canvas), area, kernels.last())?);
        }
        events.splice(..0, kernels.iter().cloned());
        Ok(Flight { held, frames: count, events, kernels, slot: Some(slot), regions: Vec::new() })
    }

    /// A canvas, and whether that many of its slices have their backdrop from an earlier frame.
    fn canvas(&self, slices: usize) -> Result<(Canvas, bool)> {
        let mut canvas = self.canvases.take()?;
        let painted = canvas.mark_painted(slices);
        Ok((canvas, painted))
    }

    fn new_slot(&self) -> Result<Slot> {
        let surface = |extent: Extent, slices: usize, access| {
            let pitch = extent.row_bytes.next_multiple_of(DEVICE_PITCH);
            let shape = PlaneShape { storage: self.launches.storage, extent, pitch, slices };
            Surface::on_device(&self.runtime.context, shape, access)
        };
        let (from, to) = self.slices(self.launches.frames);
        let planes = self.plan.planes.iter();
        let planes =
            planes.map(|it| Ok((surface(it.source, from, Access::Read)?, surface(it.canvas, to, Access::Write)?)));
        Ok(Slot { planes: planes.collect::<Result<_>>()?, painted: 0 })
    }

    /// Waits for the oldest launch.
    fn land(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        let Some(Flight { held, frames, events, kernels, slot, .. }) = self.flights.pop_front() else { return Ok(()) };
        let stack = held.release(&events)?;
        done.extend((0..frames).map(|frame| stack.slice(frame)));
        self.slots.extend(slot);
        if self.tuning.is_timed {
            let spans = kernels.iter().filter_map(Event::times).map(|[_, start, end]| end.saturating_sub(start));
            self.kernel_time += Duration::from_nanos(spans.sum());
        }
        #[cfg(test)]
        self.history.push(events);
        Ok(())
    }
}

impl Stage for OpenClSession {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        self.gathered.push(frame);
        if self.gathered.len() == self.launches.frames { self.launch(done) } else { Ok(()) }
    }

    fn drain(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        if !self.gathered.is_empty() {
            self.launch(done)?;
        }
        while !self.flights.is_empty() {
            self.land(done)?;
        }
        Ok(())
    }
}
