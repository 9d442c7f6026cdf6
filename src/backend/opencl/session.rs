//! Runs one plan on a stream of frames: several frames to a launch, and several launches in flight.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use ocl::core::{Event, MemFlags};

use super::ffi::{self, Argument, Held, PlaneShape, Queue, Surface};
use super::passes::{Builder, Passes, Work};
use super::{MemoryKind, Runtime, Tuning};
use crate::backend::{BackendKind, Stage};
use crate::pad::frame::{Canvas, Frame, Pool};
use crate::pad::layout::Extent;
use crate::pad::plan::{CHUNK, Plan};
use crate::pad::units::Size;

const MOST_FRAMES_PER_LAUNCH: usize = 16;
/// Fewer launches are kept in flight where they would hold more canvas than this.
const MOST_BYTES_IN_FLIGHT: usize = 48 << 20;
/// The row alignment at which GPUs copy fastest.
const DEVICE_PITCH: usize = 256;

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
    events: Vec<Event>,
    frames: usize,
    slot: Option<Slot>,
}

pub struct OpenClSession {
    /// First, so that it is dropped first: a flight waits for the device.
    flights: VecDeque<Flight>,
    runtime: Arc<Runtime>,
    plan: Plan,
    storage: MemoryKind,
    tuning: Tuning,
    frames_per_launch: usize,
    passes: Vec<Passes>,
    slice_table: Argument,
    queues: [Queue; 3],
    sources: Pool,
    canvases: Pool,
    /// The stack that is being filled, and the frames in it.
    stack: Option<(Canvas, usize)>,
    slots: Vec<Slot>,
    /// The events of every launch so far, for a look at their timestamps.
    #[cfg(test)]
    pub history: Vec<Vec<Event>>,
}

impl OpenClSession {
    pub fn new(
        runtime: &Arc<Runtime>,
        mut tuning: Tuning,
        plan: Plan,
        background: Option<&Frame>,
    ) -> Result<OpenClSession> {
        let (from, to) = (plan.sources(), plan.canvases());
        let bytes = [&from, &to].map(|planes| planes.iter().map(|plane| plane.row_bytes * plane.rows).sum::<usize>());
        let bytes = bytes[0].max(bytes[1]) * plan.slices.len();
        let frames_per_launch = match plan.slices.len() {
            1 => (tuning.launch_bytes / bytes).clamp(1, MOST_FRAMES_PER_LAUNCH),
            _ => 1,
        };
        // A transfer needs a second launch to hide behind. Work in place has none.
        tuning.in_flight =
            tuning.in_flight.min((MOST_BYTES_IN_FLIGHT / bytes).max(if tuning.in_place { 1 } else { 2 }));
        let slices = (plan.source_slices * frames_per_launch, plan.slices.len() * frames_per_launch);
        let fits = |limit: Size| {
            from.iter().chain(&to).all(|plane| Size::new(plane.row_bytes.div_ceil(CHUNK), plane.rows).fits_in(limit))
        };
        let storage = match slices {
            _ if !tuning.image_limit.is_some_and(fits) => MemoryKind::Buffer,
            (1, 1) => MemoryKind::Image,
            (_, slices) if slices <= runtime.array_limit => MemoryKind::ImageArray,
            _ => MemoryKind::Buffer,
        };

        let builder = Builder { runtime, storage, row_per_item: tuning.row_per_item, slices: slices.0 };
        let passes = plan
            .planes
            .iter()
            .enumerate()
            .map(|(index, plane)| builder.passes(plane, background.map(|frame| frame.plane(index))));
        let table = |frame: usize| plan.slices.iter().map(move |slice| slice.map_or(-1, |z| (frame + z) as i32));
        let slice_table =
            builder.table(bytemuck::cast_slice(&(0..frames_per_launch).flat_map(table).collect::<Vec<_>>()))?;
        let pool = |extents: &[Extent], slices: usize| -> Result<Pool> {
            if tuning.in_place {
                return Ok(Pool::new(extents, slices));
            }
            // A queue of its own, so that mapping new memory does not wait behind the launches.
            let (context, queue) = (runtime.context.clone(), Queue::new(runtime)?);
            Ok(Pool::with_memory(
                extents,
                slices,
                DEVICE_PITCH,
                Box::new(move |length| ffi::pinned(&context, &queue, length)),
            ))
        };
        Ok(OpenClSession {
            flights: VecDeque::new(),
            passes: passes.collect::<Result<_>>()?,
            sources: pool(&from, slices.0)?,
            canvases: pool(&to, slices.1)?,
            queues: [Queue::new(runtime)?, Queue::new(runtime)?, Queue::new(runtime)?],
            runtime: runtime.clone(),
            plan,
            storage,
            tuning,
            frames_per_launch,
            slice_table,
            stack: None,
            slots: Vec::new(),
            #[cfg(test)]
            history: Vec::new(),
        })
    }

    pub fn kind(&self) -> BackendKind {
        if self.storage == MemoryKind::Buffer { BackendKind::OpenClBuffer } else { BackendKind::OpenClImage }
    }

    /// Keeps all later launches from starting until `gate` is complete.
    #[cfg(test)]
    pub fn hold_until(&self, gate: &Event) {
        self.queues[if self.tuning.in_place { RUN } else { UPLOAD }].hold_until(gate);
    }

    /// Whether kernels can read `frame` where it lies.
    fn can_share(&self, frame: &Frame) -> bool {
        let any_alignment = self.tuning.row_per_item && self.storage == MemoryKind::Buffer;
        let aligned = |plane: crate::pad::frame::Plane<'_>| {
            plane.pitch.is_multiple_of(CHUNK)
                && plane.data.as_ptr().addr().is_multiple_of(CHUNK)
                && plane.data.len() >= plane.pitch * plane.extent.rows * self.plan.source_slices
        };
        self.tuning.in_place && self.frames_per_launch == 1 && (any_alignment || frame.planes().all(aligned))
    }

    fn launch(&mut self, source: Frame, frames: usize, done: &mut Vec<Frame>) -> Result<()> {
        // Room is made just before the next launch, while the later ones keep the device busy.
        if self.flights.len() >= self.tuning.in_flight {
            self.land(done)?;
        }
        let slices = (self.plan.source_slices * frames, self.plan.slices.len() * frames);
        let mut canvas = self.canvases.take()?;
        let mut slot =
            if self.tuning.in_place { None } else { Some(self.slots.pop().map_or_else(|| self.new_slot(), Ok)?) };
        let painted = match &mut slot {
            Some(slot) => std::mem::replace(&mut slot.painted, slices.1) >= slices.1,
            None => canvas.mark_painted(slices.1),
        };
        let mut held = Held::new(source, canvas, &self.queues);
        let mut events = Vec::new();
        for (index, passes) in self.passes.iter().enumerate() {
            let (source, canvas) = &match &slot {
                Some(slot) => slot.planes[index].clone(),
                None => held.share(&self.runtime.context, index, self.storage, slices)?,
            };
            let work = Work { source, canvas, slices, slice_table: &self.slice_table, painted };
            if slot.is_some() {
                let uploaded = held.upload(&self.queues[UPLOAD], index, slices.0, source)?;
                events.push(uploaded.clone());
                passes.run(&self.queues[RUN], &work, Some(&uploaded), &mut events)?;
                events.push(held.download(
                    &self.queues[DOWNLOAD],
                    index,
                    slices.1,
                    canvas,
                    &events[events.len() - 1],
                )?);
            } else {
                passes.run(&self.queues[RUN], &work, None, &mut events)?;
                events.push(held.publish(&self.queues[RUN], canvas)?);
            }
        }
        self.queues.iter().try_for_each(Queue::flush)?;
        self.flights.push_back(Flight { held, events, frames, slot });
        Ok(())
    }

    fn new_slot(&self) -> Result<Slot> {
        let surface = |extent: Extent, slices: usize, flags| {
            let pitch = extent.row_bytes.next_multiple_of(DEVICE_PITCH);
            Surface::on_device(
                &self.runtime.context,
                PlaneShape { storage: self.storage, extent, pitch, slices: slices * self.frames_per_launch },
                flags,
            )
        };
        let planes = self.plan.planes.iter().map(|plane| {
            Ok((
                surface(plane.source, self.plan.source_slices, MemFlags::READ_ONLY)?,
                surface(plane.canvas, self.plan.slices.len(), MemFlags::WRITE_ONLY)?,
            ))
        });
        Ok(Slot { planes: planes.collect::<Result<_>>()?, painted: 0 })
    }

    /// Waits for the oldest launch.
    fn land(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        if let Some(Flight { held, events, frames, slot }) = self.flights.pop_front() {
            let stack = held.release(&events)?;
            done.extend((0..frames).map(|frame| stack.slice(frame)));
            self.slots.extend(slot);
            #[cfg(test)]
            self.history.push(events);
        }
        Ok(())
    }
}

impl Stage for OpenClSession {
    fn push(&mut self, frame: Frame, done: &mut Vec<Frame>) -> Result<()> {
        if self.can_share(&frame) {
            return self.launch(frame, 1, done);
        }
        let (mut stack, frames) = self.stack.take().map_or_else(|| self.sources.take().map(|stack| (stack, 0)), Ok)?;
        stack.paste(frames, &frame, self.plan.source_slices);
        if frames + 1 == self.frames_per_launch {
            return self.launch(Frame::new(stack), frames + 1, done);
        }
        self.stack = Some((stack, frames + 1));
        Ok(())
    }

    fn drain(&mut self, done: &mut Vec<Frame>) -> Result<()> {
        if let Some((stack, frames)) = self.stack.take() {
            self.launch(Frame::new(stack), frames, done)?;
        }
        while !self.flights.is_empty() {
            self.land(done)?;
        }
        Ok(())
    }
}
