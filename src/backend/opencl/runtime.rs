//! One context on one device, and the programs built for it so far.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::{Mutex, Once, PoisonError};

use anyhow::Result;
use ocl::core::{
    self, Context, ContextProperties, DeviceInfo, DeviceInfoResult as Info, MemFlags, MemObjectType, Program,
    ProgramBuildInfo, ProgramBuildInfoResult, ProgramBuildStatus, ProgramInfo, ProgramInfoResult,
};

use super::cache::CacheEntry;
use super::device::{self, Device};
use super::ffi::{CHUNK_FORMAT, Checked};
use crate::diagnostics::coded;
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
    on_build: fn(),
    announced: Once,
}

impl Runtime {
    /// Opens the `wanted` device, or the best. `on_build` is called before the first build from source.
    pub fn open(wanted: Option<&str>, on_build: fn()) -> Result<Runtime> {
        let device = device::choose(wanted)?;
        let properties = ContextProperties::new().platform(device.platform_id);
        let context = core::create_context(Some(&properties), &[device.id], None, None).checked("open the device")?;
        let limit = |request| match core::get_device_info(device.id, request) {
            Ok(Info::Image2dMaxWidth(limit) | Info::Image2dMaxHeight(limit) | Info::ImageMaxArraySize(limit)) => limit,
            _ => 0,
        };
        let offers = |flags| {
            let formats = core::get_supported_image_formats(&context, flags, MemObjectType::Image2dArray);
            formats.unwrap_or_default().iter().flatten().any(|format| {
                (format.channel_order, format.channel_data_type)
                    == (CHUNK_FORMAT.channel_order, CHUNK_FORMAT.channel_data_type)
            })
        };
        let images = device.has_images && offers(MemFlags::READ_ONLY) && offers(MemFlags::WRITE_ONLY);
        Ok(Runtime {
            image_limit: images
                .then(|| Size::new(limit(DeviceInfo::Image2dMaxWidth), limit(DeviceInfo::Image2dMaxHeight))),
            array_limit: limit(DeviceInfo::ImageMaxArraySize),
            device,
            context,
            programs: Mutex::default(),
            on_build,
            announced: Once::new(),
        })
    }

    /// The program for one kernel with these `-D` options: from memory, from the disk cache, or from source.
    pub(super) fn program(&self, (name, body): KernelSource, defines: &str) -> Result<Program> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let options = format!("-cl-std=CL1.2 -w{defines}");
        if let Some(program) = programs.get(&(name, options.clone())) {
            return Ok(program.clone());
        }
        let source = format!("{HEADERS}{body}");
        let entry = CacheEntry::new(format!("{}\n{}\n{options}\n{source}", self.device.name, self.device.version));
        let program = match entry.as_ref().and_then(|entry| self.load(entry, &options)) {
            Some(program) => program,
            None => self.compile(source, &options, entry)?,
        };
        programs.insert((name, options), program.clone());
        Ok(program)
    }

    fn load(&self, entry: &CacheEntry, options: &str) -> Option<Program> {
        let program = core::create_program_with_binary(&self.context, &[self.device.id], &[&entry.load()?]).ok()?;
        self.build(&program, options).is_ok().then_some(program)
    }

    fn compile(&self, source: String, options: &str, entry: Option<CacheEntry>) -> Result<Program> {
        self.announced.call_once(self.on_build);
        let program =
            core::create_program_with_source(&self.context, &[CString::new(source)?]).checked("read the kernels")?;
        self.build(&program, options)?;
        if let (Some(entry), Ok(ProgramInfoResult::Binaries(binaries))) =
            (entry, core::get_program_info(&program, ProgramInfo::Binaries))
            && let [binary] = &binaries[..]
            && !binary.is_empty()
        {
            // A home that cannot be written costs only the time to build again.
            entry.store(binary).ok();
        }
        Ok(program)
    }

    fn build(&self, program: &Program, options: &str) -> Result<()> {
        let outcome = core::build_program(program, Some(&[self.device.id]), &CString::new(options)?, None, None);
        let info = |request| core::get_program_build_info(program, self.device.id, request);
        // The crate takes a failure with an empty log for a success, so ask for the status.
        if outcome.is_err()
            || !matches!(
                info(ProgramBuildInfo::BuildStatus),
                Ok(ProgramBuildInfoResult::BuildStatus(ProgramBuildStatus::Success))
            )
        {
            let log = info(ProgramBuildInfo::BuildLog).map(|log| log.to_string()).unwrap_or_default();
            return Err(coded!(
                DeviceFailed,
                "{} could not build the kernels; use --backend cpu or another --device. Its log: {}",
                self.device.name,
                log.trim()
            ));
        }
        Ok(())
    }
}
