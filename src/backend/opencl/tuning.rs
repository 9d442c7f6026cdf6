//! How work is laid out for a device, and what that makes of a plan.

use serde::{Deserialize, Serialize};

use super::Runtime;
use crate::pad::layout::Extent;
use crate::pad::plan::{CHUNK, Plan};
use crate::pad::units::Size;

/// The row alignment at which GPUs copy fastest.
pub const DEVICE_PITCH: usize = 256;
const MOST_FRAMES_PER_LAUNCH: usize = 16;
/// Fewer launches are kept in flight where they would hold more canvas than this.
const MOST_BYTES_IN_FLIGHT: usize = 48 << 20;

/// What holds the planes of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MemoryKind {
    Buffer,
    /// For a single slice. PoCL writes to it faster than to an array.
    Image,
    ImageArray,
}

/// How work is laid out for a device.
#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    /// The largest image in texels, or `None` to use buffers. A plan with a larger plane uses buffers too.
    pub image_limit: Option<Size>,
    /// Whether kernels work on host memory in place. Otherwise frames are copied to the device and back.
    pub in_place: bool,
    /// Whether a work item walks a whole row.
    pub row_per_item: bool,
    /// Frames are stacked into one launch up to this many bytes of canvas.
    pub launch_bytes: usize,
    /// Launches on their way at once.
    pub in_flight: usize,
    /// Whether the kernels' time is added up.
    pub is_timed: bool,
}

impl Tuning {
    pub fn for_device(runtime: &Runtime, images: bool) -> Tuning {
        let device = &runtime.device;
        Tuning {
            image_limit: runtime.image_limit.filter(|_| images),
            in_place: device.unified_memory,
            row_per_item: device.is_cpu,
            // Stacking costs a copy that working in place does not, so there it serves only small frames.
            launch_bytes: if device.unified_memory { 1 << 20 } else { 16 << 20 },
            // One each to upload, run and download.
            in_flight: 3,
            is_timed: false,
        }
    }

    /// For frames that someone is waiting for: each comes out as the next goes in.
    pub fn live(self) -> Tuning {
        Tuning { launch_bytes: 0, in_flight: 1, ..self }
    }
}

/// The launches of one plan.
#[derive(Debug, Clone, Copy)]
pub struct Launches {
    pub storage: MemoryKind,
    /// The frames in each, and how many are on their way at once.
    pub frames: usize,
    pub in_flight: usize,
}

impl Launches {
    pub fn new(runtime: &Runtime, tuning: Tuning, plan: &Plan) -> Launches {
        let (from, to) = (plan.sources(), plan.canvases());
        let larger = |bytes: fn(&Extent) -> usize| {
            plan.slices.len() * from.iter().map(bytes).sum::<usize>().max(to.iter().map(bytes).sum())
        };
        let bytes = larger(|plane| plane.row_bytes * plane.rows);
        // Half-filtered samples are twice as large, and a pool has a page to spare after each plane.
        let allocated = larger(|plane| 2 * plane.row_bytes.next_multiple_of(DEVICE_PITCH) * (plane.rows + 1) + 4096);
        let frames = match plan.slices.len() {
            1 => (tuning.launch_bytes / bytes).min(runtime.context.most_bytes / allocated),
            _ => 1,
        };
        let frames = frames.clamp(1, MOST_FRAMES_PER_LAUNCH);
        let fits = |limit: Size| {
            from.iter().chain(&to).all(|plane| Size::new(plane.row_bytes.div_ceil(CHUNK), plane.rows).fits_in(limit))
        };
        let storage = match plan.slices.len().max(plan.source_slices) * frames {
            _ if !tuning.image_limit.is_some_and(fits) => MemoryKind::Buffer,
            1 => MemoryKind::Image,
            slices if slices <= runtime.array_limit => MemoryKind::ImageArray,
            _ => MemoryKind::Buffer,
        };
        // A transfer needs a second launch to hide behind. Work in place has none.
        let in_flight = tuning.in_flight.min((MOST_BYTES_IN_FLIGHT / bytes).max(if tuning.in_place { 1 } else { 2 }));
        Launches { storage, frames, in_flight }
    }
}
