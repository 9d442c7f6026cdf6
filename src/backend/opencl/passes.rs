//! The kernels of one plane, with their tables on the device.

use anyhow::Result;
use bytemuck::cast_slice;

use super::ffi::{Argument, Event, Launcher, Queue, Surface};
use super::runtime::{FILTER_ACROSS, FILTER_DOWN, KernelSource, PAD};
use super::{MemoryKind, Runtime};
use crate::pad::frame::Plane;
use crate::pad::plan::{Backdrop, CHUNK, PlanePlan, Sample, Sampling, Taps, Weights};

/// What all the planes of a session have in common.
pub struct Builder<'a> {
    pub runtime: &'a Runtime,
    pub storage: MemoryKind,
    pub row_per_item: bool,
    /// The most source slices in a launch.
    pub slices: usize,
}

/// A filter kernel that runs before `pad`.
struct FilterPass {
    launcher: Launcher,
    /// Whether the source plane and its shape come before `arguments`.
    reads_source: bool,
    arguments: Vec<Argument>,
    width: usize,
    rows: usize,
}

/// Rows of half-filtered samples on the device, and their shape.
type Mid = [Argument; 2];

/// Everything that runs for one plane.
pub struct Passes {
    filters: Vec<FilterPass>,
    pad: Launcher,
    /// `pad`'s arguments from `window` to `format`.
    frame: Vec<Argument>,
    /// Its arguments for the picture, less any source plane, and for the backdrop.
    contents: Vec<Argument>,
    reads_source: bool,
    whole: [usize; 4],
    /// The part that changes from frame to frame.
    changing: [usize; 4],
}

impl Builder<'_> {
    pub fn passes(&self, plan: &PlanePlan, background: Option<Plane<'_>>) -> Result<Passes> {
        let (mut filters, mut contents, mut defines, mut filtered) = (Vec::new(), Vec::new(), String::new(), None);
        match &plan.picture {
            Sampling::Copied(copy) => contents.extend([
                self.table(cast_slice(&copy.rows))?,
                Argument::ints(&[copy.straight.start, copy.straight.end, copy.straight_start, 0]),
                self.table(cast_slice(&copy.bounds))?,
                self.table(cast_slice(&copy.pieces.iter().map(|piece| piece.start).collect::<Vec<_>>()))?,
                self.table(&copy.pieces.iter().flat_map(|piece| piece.picks).collect::<Vec<_>>())?,
            ]),
            Sampling::Scaled(scale) => {
                contents.extend(self.down(plan, &scale.down, scale.sample, &mut filters)?);
                contents.extend(self.taps(&scale.across)?);
                contents.push(Argument::ints(&[scale.start, scale.across.outputs(), scale.across.count, 0]));
                defines += " -D SCALED";
                filtered = Some(scale.sample);
            }
        }
        match &plan.backdrop {
            Backdrop::Color(row) => contents.extend([self.table(row)?, Argument::ints(&[0])]),
            Backdrop::Image => {
                let (data, pitch) = background.map_or((&[][..], 0), |image| (image.data, image.pitch));
                contents.extend([self.table(data)?, Argument::ints(&[pitch / CHUNK])]);
            }
            Backdrop::Blur(blur) => {
                let (sample, rows) = (blur.sample, blur.shrink_down.outputs());
                let short = self.down(plan, &blur.shrink_down, sample, &mut filters)?;
                let nodes = self.across(short, rows, (&blur.shrink_across, None), sample, &mut filters)?;
                let grow = (&blur.grow_across, blur.lift.as_ref());
                contents.extend(self.across(nodes, rows, grow, sample, &mut filters)?);
                contents.extend(self.taps(&blur.grow_down)?);
                contents.push(Argument::ints(&[blur.grow_down.count]));
                defines += " -D BLUR";
                filtered = Some(sample);
            }
        }
        let (chunks, rows, solid) = (&plan.window.chunks, &plan.window.rows, &plan.window.solid);
        let window = [chunks.start, chunks.end, rows.start, rows.end];
        let whole = [0, plan.row_chunks(), 0, plan.canvas.rows];
        Ok(Passes {
            filters,
            pad: self.launcher(PAD, filtered, &defines)?,
            frame: vec![Argument::ints(&window), Argument::ints(&[solid.start, solid.end]), format(filtered)],
            contents,
            reads_source: matches!(plan.picture, Sampling::Copied(_)),
            whole,
            changing: if plan.has_fixed_backdrop() { window } else { whole },
        })
    }

    fn down(&self, plan: &PlanePlan, taps: &Taps, sample: Sample, filters: &mut Vec<FilterPass>) -> Result<Mid> {
        let (width, rows) = (plan.source.row_bytes.div_ceil(CHUNK), taps.outputs());
        let mid = self.mid(width * CHUNK / sample.bytes, rows, sample)?;
        let arguments =
            [&[format(Some(sample))][..], &self.taps(taps)?, &[Argument::ints(&[taps.count])], &mid].concat();
        filters.push(FilterPass {
            launcher: self.launcher(FILTER_DOWN, Some(sample), "")?,
            reads_source: true,
            arguments,
            width,
            rows,
        });
        Ok(mid)
    }

    fn across(
        &self,
        from: Mid,
        rows: usize,
        (taps, lift): (&Taps, Option<&Weights>),
        sample: Sample,
        filters: &mut Vec<FilterPass>,
    ) -> Result<Mid> {
        let width = taps.outputs();
        let mid = self.mid(width, rows, sample)?;
        let mut arguments =
            [from, self.taps(taps)?, [Argument::ints(&[taps.count]), Argument::ints(&[width])], mid.clone()].concat();
        arguments.extend(lift.map(|lift| self.table(lift.bytes())).transpose()?);
        filters.push(FilterPass {
            launcher: self.launcher(FILTER_ACROSS, Some(sample), if lift.is_some() { " -D LIFTED" } else { "" })?,
            reads_source: false,
            arguments,
            width,
            rows,
        });
        Ok(mid)
    }

    /// Zeroed, since filters read past a short row with weights of zero, which would not hide a NaN.
    fn mid(&self, samples: usize, rows: usize, sample: Sample) -> Result<Mid> {
        let pitch = samples.next_multiple_of(16);
        Ok([self.table(&vec![0; pitch * rows * self.slices * sample.mid_bytes()])?, Argument::ints(&[pitch, rows])])
    }

    fn taps(&self, taps: &Taps) -> Result<[Argument; 2]> {
        Ok([self.table(cast_slice(&taps.first))?, self.table(taps.weight_bytes())?])
    }

    fn table(&self, bytes: &[u8]) -> Result<Argument> {
        self.runtime.context.table(bytes)
    }

    fn launcher(&self, source: KernelSource, sample: Option<Sample>, defines: &str) -> Result<Launcher> {
        let storage = match self.storage {
            _ if source == FILTER_ACROSS => "",
            MemoryKind::Buffer => "",
            MemoryKind::Image => " -D IMAGES",
            MemoryKind::ImageArray => " -D IMAGES -D ARRAYS",
        };
        let items = if self.row_per_item { " -D ROW_PER_ITEM" } else { "" };
        let sample = sample.map(|sample| format!(" -D SAMPLE_BYTES={}", sample.bytes)).unwrap_or_default();
        let defines = [storage, items, &sample, defines].concat();
        Launcher::new(&self.runtime.program(source, &defines)?, source.0, self.row_per_item)
    }
}

fn format(sample: Option<Sample>) -> Argument {
    Argument::ints(&sample.map_or([0, 0], |sample| [sample.depth as usize, sample.shift as usize]))
}

/// One launch, as a plane's kernels see it.
pub struct Work<'a> {
    pub source: &'a Surface,
    pub canvas: &'a Surface,
    /// The source's slices and the canvas's.
    pub slices: (usize, usize),
    /// The source slice for each slice of the canvas.
    pub slice_table: &'a Argument,
    /// Whether the canvas has its backdrop from an earlier frame.
    pub painted: bool,
}

impl Passes {
    /// The chunks and rows to draw on a canvas that is `painted` or not: left, right, top and bottom.
    pub fn area(&self, painted: bool) -> [usize; 4] {
        if painted { self.changing } else { self.whole }
    }

    /// Queues the kernels to run once `after` is done, and adds their events to `events`.
    pub fn run(
        &mut self,
        queue: &Queue,
        work: &Work<'_>,
        mut after: Option<&Event>,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let source = |wanted: bool| if wanted { work.source.arguments() } else { Vec::new() };
        for filter in &mut self.filters {
            let arguments = [&source(filter.reads_source)[..], &filter.arguments].concat();
            events.push(queue.run(
                &mut filter.launcher,
                &arguments,
                [filter.width, filter.rows, work.slices.0],
                after.take(),
            )?);
        }
        let area @ [left, right, top, bottom] = self.area(work.painted);
        let (area, slices) = ([Argument::ints(&area)], [work.slice_table.clone()]);
        let arguments =
            [&work.canvas.arguments()[..], &area, &self.frame, &slices, &source(self.reads_source), &self.contents]
                .concat();
        events.push(queue.run(&mut self.pad, &arguments, [right - left, bottom - top, work.slices.1], after)?);
        Ok(())
    }
}
