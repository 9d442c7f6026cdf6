//! Finds OpenCL devices, and picks one.

use anyhow::{Result, bail};
use ocl::core::{self, DeviceId, DeviceInfo, DeviceInfoResult as Info, DeviceType, PlatformId, PlatformInfo};

use super::ffi;

/// What we need to know about a device.
#[derive(Debug, Clone)]
pub struct Device {
    pub(super) id: DeviceId,
    pub(super) platform_id: PlatformId,
    pub name: String,
    pub platform: String,
    /// The versions of the platform, device and driver.
    pub version: String,
    pub is_gpu: bool,
    pub is_cpu: bool,
    pub has_images: bool,
    pub unified_memory: bool,
}

const HOW_TO_INSTALL: &str = "install your GPU's OpenCL driver, or PoCL to run on the processor \
    (apt install pocl-opencl-icd), or use --backend cpu";

impl Device {
    fn describe(platform_id: PlatformId, id: DeviceId) -> Option<Device> {
        let info = |request| core::get_device_info(id, request).ok();
        let text = |request| info(request).map(|value| value.to_string().trim().to_owned());
        let platform = |request| core::get_platform_info(platform_id, request).ok().map(|value| value.to_string());
        // Tables and texels are little-endian, and kernels come as source.
        let (Some(Info::Type(kind)), Some(Info::EndianLittle(true)), Some(Info::Available(true))) =
            (info(DeviceInfo::Type), info(DeviceInfo::EndianLittle), info(DeviceInfo::Available))
        else {
            return None;
        };
        Some(Device {
            id,
            platform_id,
            name: text(DeviceInfo::Name)?,
            platform: platform(PlatformInfo::Name)?,
            version: format!(
                "{}; {}; {}",
                platform(PlatformInfo::Version)?,
                text(DeviceInfo::Version)?,
                text(DeviceInfo::DriverVersion)?
            ),
            is_gpu: kind.contains(DeviceType::GPU),
            is_cpu: kind.contains(DeviceType::CPU) && !kind.contains(DeviceType::GPU),
            has_images: matches!(info(DeviceInfo::ImageSupport), Some(Info::ImageSupport(true))),
            unified_memory: matches!(info(DeviceInfo::HostUnifiedMemory), Some(Info::HostUnifiedMemory(true))),
        })
    }

    pub fn kind(&self) -> &'static str {
        match (self.is_gpu, self.is_cpu) {
            (true, _) => "gpu",
            (_, true) => "cpu",
            _ => "accelerator",
        }
    }
}

/// Whether a GPU's driver has left a node in `/dev`. Asking OpenCL instead loads every runtime and its compiler.
pub fn may_have_gpu() -> bool {
    const NODES: [&str; 8] = ["dri", "nvidiactl", "kfd", "dxg", "mali0", "kgsl-3d0", "galcore", "accel"];
    !cfg!(target_os = "linux") || NODES.iter().any(|node| std::path::Path::new("/dev").join(node).exists())
}

/// Every usable device, in the order that `--device N` counts. Finding none is an error that says what to install.
pub fn devices() -> Result<Vec<Device>> {
    let platforms = ffi::platforms();
    if platforms.is_empty() {
        bail!("no OpenCL platform is installed; {HOW_TO_INSTALL}");
    }
    // A platform whose hardware is absent answers with an error, and the others may still serve.
    let of_platform = |platform: PlatformId| {
        let ids = core::get_device_ids(platform, Some(DeviceType::ALL), None).unwrap_or_default();
        ids.into_iter().filter_map(move |id| Device::describe(platform, id))
    };
    let devices: Vec<Device> = platforms.into_iter().flat_map(of_platform).collect();
    if devices.is_empty() {
        bail!(
            "the OpenCL platforms here have no usable device (PoCL has none if it cannot write its cache: set POCL_CACHE_DIR); {HOW_TO_INSTALL}"
        );
    }
    Ok(devices)
}

/// The device with this number or with this in its name; by default a GPU, and one with its own memory first.
pub fn choose(wanted: Option<&str>) -> Result<Device> {
    let devices = devices()?;
    let found = match wanted.map(|text| (text.parse::<usize>(), text.to_lowercase())) {
        None => devices.iter().min_by_key(|device| (!device.is_gpu, device.is_cpu, device.unified_memory)),
        Some((Ok(number), _)) if number < devices.len() => devices.get(number),
        // A long number is a model's, such as 4090; a short one that is out of range is a mistake.
        Some((Ok(..100), _)) => None,
        Some((_, text)) => {
            devices.iter().find(|device| format!("{} {}", device.name, device.platform).to_lowercase().contains(&text))
        }
    };
    let Some(found) = found else {
        let names: Vec<_> =
            devices.iter().enumerate().map(|(number, device)| format!("{number} ({})", device.name)).collect();
        bail!(
            "no OpenCL device matches '{}'; choose from {} (see --list-devices)",
            wanted.unwrap_or_default(),
            names.join(", ")
        );
    };
    Ok(found.clone())
}
