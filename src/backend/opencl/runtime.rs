//! One context on one device, and the programs built for it so far.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use ocl::ffi::{CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE2D_MAX_WIDTH};

use super::cache::CacheEntry;
use super::ffi::{self, Context, Program, Queue};
use super::{Device, Record};
use crate::os::crash;
use crate::pad::frame::{Allocator, ordinary_memory};
use crate::pad::units::Size;

/// A kernel's name and source.
pub type KernelSource = (&'static str, &'static str);

const HEADERS: &str = concat!(include_str!("../../../kernels/memory.cl"), include_str!("../../../kernels/samples.cl"));
pub const PAD: KernelSource = ("pad", include_str!("../../../kernels/pad.cl"));
pub const FILTER_DOWN: KernelSource = ("filter_down", include_str!("../../../kernels/filter_down.cl"));
pub const FILTER_ACROSS: KernelSource = ("filter_across", include_str!("../../../kernels/filter_across.cl"));

/// An open device.
pub struct Runtime {
    pub device: Device,
    pub(super) context: Context,
    /// The largest image of 16-byte texels, if the device has such images.
    pub(super) image_limit: Option<Size>,
    /// The most slices in an image array.
    pub(super) array_limit: usize,
    programs: Mutex<HashMap<(&'static str, String), Program>>,
    /// What every build is given. There is no `-cl-std`: the default is 1.2, and PoCL 7 loses its images under the option.
    options: String,
    on_build: fn(),
}

impl Runtime {
    /// `on_build` is called before each build from source.
    pub fn open(device: Device, on_build: fn()) -> Result<Runtime> {
        let context = Context::open(device.platform_id, device.id)?;
        crash::keep_watch();
        let limit = |name| device.id.number(name).unwrap_or(0);
        let has_images = device.has_images && context.has_chunk_images();
        Ok(Runtime {
            image_limit: has_images
                .then(|| Size::new(limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT))),
            array_limit: limit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE),
            device,
            context,
            programs: Mutex::default(),
            // After a crash this leads past whatever is damaged in the driver's own cache.
            options: format!("-w -D GENERATION={}", Record::current().generation()),
            on_build,
        })
    }

    pub fn has_images(&self) -> bool {
        self.image_limit.is_some()
    }

    /// The device, its driver and the kernels: all that a verdict on their results rests on.
    pub fn identity(&self) -> String {
        let sources = [HEADERS, PAD.1, FILTER_DOWN.1, FILTER_ACROSS.1, env!("CARGO_PKG_VERSION")].concat();
        let Device { name, version, unified_memory, .. } = &self.device;
        format!(
            "{name}\n{version}\n{} {unified_memory}\n{:08x}",
            self.device.kind(),
            crc32fast::hash(sources.as_bytes())
        )
    }

    /// Memory that the device copies fastest. A block over its limit is ordinary memory.
    pub fn pinned_memory(&self) -> Result<Allocator> {
        // A queue of its own, so that mapping new memory does not wait behind the launches.
        let (context, queue) = (self.context.clone(), Queue::new(&self.context, false)?);
        Ok(Arc::new(move |length| {
            if length > context.most_bytes { ordinary_memory(length) } else { ffi::pinned(&context, &queue, length) }
        }))
    }

    /// The bytes a second of an upload, a copy on the device, and a download.
    pub fn transfer_rates(&self) -> Result<[f64; 3]> {
        let length = self.context.most_bytes.min(128 << 20);
        Ok(ffi::time_transfers(&self.context, length)?.map(|time| length as f64 / time.as_secs_f64()))
    }

    /// The program for one kernel with these `-D` options: from memory, from the disk cache, or from source.
    pub(super) fn program(&self, (name, body): KernelSource, defines: &str) -> Result<Program> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let options = format!("{}{defines}", self.options);
        if let Some(program) = programs.get(&(name, options.clone())) {
            return Ok(program.clone());
        }
        let source = format!("{HEADERS}{body}");
        let entry = CacheEntry::new(format!("{}\n{}\n{options}\n{source}", self.device.name, self.device.version));
        let binary = entry.as_ref().and_then(CacheEntry::load);
        let program = match binary.and_then(|binary| Program::from_binary(&self.context, &binary, &options).ok()) {
            Some(program) => program,
            None => self.compile(&source, &options, entry)?,
        };
        crash::keep_watch();
        programs.insert((name, options), program.clone());
        Ok(program)
    }

    fn compile(&self, source: &str, options: &str, entry: Option<CacheEntry>) -> Result<Program> {
        (self.on_build)();
        let program = Program::from_source(&self.context, source, options)?;
        if let Some((binary, entry)) = entry.and_then(|entry| Some((program.binary()?, entry))) {
            // A home that cannot be written costs only the time to build again.
            entry.store(&binary).ok();
        }
        Ok(program)
    }
}
