//! Made-up frames, on which a device is compared with the CPU back end.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Backend;
use super::opencl::{Launches, MemoryKind, Runtime, Tuning};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::geometry::Geometry;
use crate::pad::layout::Layout;
use crate::pad::plan::{Backdrop, Plan, Sampling, Scene, Shade};
use crate::pad::request::{Address, Fill, Request};
use crate::pad::units::{Rect, Size};

/// With these frames, a canvas is used a second time.
const FRAMES: usize = 5;

/// All that decides which kernels a plan runs on a device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub storage: MemoryKind,
    /// The bytes of a sample that is filtered, or 0 if all are copied.
    sample_bytes: usize,
    is_scaled: bool,
    is_blurred: bool,
    is_dimmed: bool,
}

impl Variant {
    pub fn of(runtime: &Runtime, tuning: Tuning, plan: &Plan) -> Variant {
        let mut variant = Variant::copy(Launches::new(runtime, tuning, plan).storage);
        for plane in &plan.planes {
            if let Sampling::Scaled(scale) = &plane.picture {
                (variant.is_scaled, variant.sample_bytes) = (true, scale.sample.bytes);
            }
            if let Backdrop::Blur(blur) = &plane.backdrop {
                (variant.is_blurred, variant.sample_bytes) = (true, blur.sample.bytes);
                variant.is_dimmed |= blur.lift.is_some();
            }
        }
        variant
    }

    pub fn filters_floats(self) -> bool {
        self.sample_bytes == size_of::<f32>()
    }

    fn copy(storage: MemoryKind) -> Variant {
        Variant { storage, sample_bytes: 0, is_scaled: false, is_blurred: false, is_dimmed: false }
    }

    /// Enough of them to run every kernel that there is for `storage`.
    pub fn all(storage: MemoryKind) -> impl Iterator<Item = Variant> {
        let filters = [(true, false, false), (false, true, false), (true, true, true)];
        let filtered = [1, 2, 4].into_iter().flat_map(move |sample_bytes| {
            filters.map(|(is_scaled, is_blurred, is_dimmed)| Variant {
                storage,
                sample_bytes,
                is_scaled,
                is_blurred,
                is_dimmed,
            })
        });
        [Variant::copy(storage)].into_iter().chain(filtered)
    }

    /// Scenes that need these kernels, and whether each has a background.
    fn scenes(self) -> Result<Vec<(Scene, bool)>> {
        let (source, canvas) = (Size::new(150, 38), Size::new(262, 70));
        let picture = Rect { x: 22, y: 6, size: if self.is_scaled { Size::new(94, 50) } else { source } };
        let scene = |format, fill| scene(format, source, Geometry { picture, ..Geometry::whole(canvas) }, fill);
        let format = match self.sample_bytes {
            0 => {
                let repeats = Fill::Address([Address::Mirror, Address::Edge, Address::Color]);
                let (color, rgb) = (scene("yuv420p", Fill::COLOR)?, scene("rgb24", repeats)?);
                return Ok(vec![(color.clone(), false), (color, true), (rgb, false)]);
            }
            1 => "yuv420p",
            2 => "yuv420p10le",
            _ => "gbrpf32le",
        };
        let mut scene = scene(format, if self.is_blurred { Fill::Blur } else { Fill::COLOR })?;
        scene.shades.extend(self.is_dimmed.then_some(Shade { gain: 0.5, lift: 0.5 }));
        Ok(vec![(scene, false)])
    }

    /// Whether the device gives the CPU back end's bytes with these kernels.
    pub fn matches_cpu(self, runtime: &Arc<Runtime>) -> Result<bool> {
        let launch_bytes = if self.storage == MemoryKind::ImageArray { 512 << 10 } else { 0 };
        let tuning = Tuning { launch_bytes, ..Tuning::for_device(runtime, self.storage != MemoryKind::Buffer) };
        let device = Backend::OpenCl { runtime: runtime.clone(), tuning, guard: None };
        for (scene, has_background) in self.scenes()? {
            let frames: Vec<_> =
                (0..FRAMES).map(|seed| noise(&scene.layout, scene.source, seed)).collect::<Result<_>>()?;
            let background = has_background.then(|| noise(&scene.layout, scene.geometry.canvas, FRAMES)).transpose()?;
            let (mut ours, _) = Backend::Cpu.start(&scene, background.clone())?;
            let (mut theirs, _) = device.start(&scene, background)?;
            for round in frames.chunks(3) {
                let (mut expected, mut found) = (Vec::new(), Vec::new());
                for frame in round {
                    ours.push(frame.clone(), &mut expected)?;
                    theirs.push(frame.clone(), &mut found)?;
                }
                theirs.drain(&mut found)?;
                if !found.iter().zip(&expected).all(|(found, expected)| found.equals(expected, 1)) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let work = [(self.is_scaled, "scale"), (self.is_blurred, "blur"), (self.is_dimmed, "dim")];
        let work: Vec<_> = work.into_iter().filter(|(is_done, _)| *is_done).map(|(_, name)| name).collect();
        match self.sample_bytes {
            0 => write!(f, "copy")?,
            4 => write!(f, "float {}", work.join("+"))?,
            bytes => write!(f, "{}-bit {}", 8 * bytes, work.join("+"))?,
        }
        f.write_str(match self.storage {
            MemoryKind::Buffer => " on buffers",
            MemoryKind::Image => " on images",
            MemoryKind::ImageArray => " on image arrays",
        })
    }
}

/// Untagged frames of `format`, with a black border unless `fill` says otherwise.
pub fn scene(format: &str, source: Size, geometry: Geometry, fill: Fill) -> Result<Scene> {
    let layout = PixFmt::from_name(format).and_then(Layout::of).context("no such format")?;
    let space = ColorTags::NONE.resolve(&layout, source);
    Ok(Scene::new(&Request { fill: Some(fill), ..Request::default() }, layout, space, source, geometry))
}

/// A frame whose samples are scattered over their whole range.
pub fn noise(layout: &Layout, size: Size, seed: usize) -> Result<Frame> {
    Frame::build(&layout.extents(size), 1, |plane, y, row| {
        for (index, c) in layout.components.iter().enumerate().filter(|(_, c)| c.plane == plane) {
            let peak = if layout.float { 1.0 } else { c.peak() as f64 };
            for x in 0..size.width.div_ceil(c.block.width) {
                let place = (x + 7919 * y + 104_729 * (index + 4 * seed)) as u32;
                let share = f64::from(place.wrapping_mul(place).wrapping_mul(0x9e37_79b1) >> 20) / 4095.0;
                layout.write(c, row, x, peak * share);
            }
        }
    })
}
