//! Finds OpenCL devices, and picks one.

use anyhow::{Result, bail};
use ocl::ffi as cl;

use super::ffi::{self, DeviceId, PlatformId};

/// The variables that change which drivers are loaded, or what stands between us and them.
const DRIVER_VARIABLES: [&str; 6] =
    ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OPENCL_LAYERS", "RUSTICL_ENABLE", "LD_PRELOAD"];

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

/// Whether a version such as "OpenCL 3.0 CUDA" or "OpenCL C 1.1" is 1.2 or later.
fn is_recent(version: &str) -> bool {
    let numbers = |word: &str| {
        let mut parts = word.split('.').map(str::parse::<u32>);
        Some((parts.next()?.ok()?, parts.next()?.ok()?))
    };
    version.split_whitespace().find_map(numbers) >= Some((1, 2))
}

impl Device {
    /// `None` for a device that cannot run the kernels.
    fn describe(platform_id: PlatformId, id: DeviceId) -> Option<Device> {
        let versions = [platform_id.text(cl::CL_PLATFORM_VERSION)?, id.text(cl::CL_DEVICE_VERSION)?];
        // Tables and texels are little-endian, and kernels come as source.
        let needs = [cl::CL_DEVICE_ENDIAN_LITTLE, cl::CL_DEVICE_AVAILABLE, cl::CL_DEVICE_COMPILER_AVAILABLE];
        if !needs.into_iter().all(|need| id.is(need))
            || !versions.iter().chain([&id.text(cl::CL_DEVICE_OPENCL_C_VERSION)?]).all(|version| is_recent(version))
        {
            return None;
        }
        let kind: u64 = id.number(cl::CL_DEVICE_TYPE)?;
        let is_gpu = kind & cl::CL_DEVICE_TYPE_GPU != 0;
        Some(Device {
            id,
            platform_id,
            name: id.text(cl::CL_DEVICE_NAME)?,
            platform: platform_id.text(cl::CL_PLATFORM_NAME)?,
            version: format!("{}; {}", versions.join("; "), id.text(cl::CL_DRIVER_VERSION)?),
            is_gpu,
            is_cpu: kind & cl::CL_DEVICE_TYPE_CPU != 0 && !is_gpu,
            has_images: id.is(cl::CL_DEVICE_IMAGE_SUPPORT),
            unified_memory: id.is(cl::CL_DEVICE_HOST_UNIFIED_MEMORY),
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

/// Whether the system shows a GPU, or the user has pointed to a driver. Asking OpenCL instead loads every runtime and
/// its compiler.
pub fn may_have_gpu() -> bool {
    crate::os::may_have_gpu() || DRIVER_VARIABLES.iter().any(|name| std::env::var_os(name).is_some())
}

/// What tells one set of drivers from another, without loading any.
pub fn driver_setup() -> String {
    let files = std::fs::read_dir("/etc/OpenCL/vendors").into_iter().flatten().flatten();
    let mut vendors: Vec<_> = files.map(|file| file.file_name()).collect();
    vendors.sort();
    format!("{vendors:?} {:?}", DRIVER_VARIABLES.map(std::env::var_os))
}

/// Every usable device, in the order that `--device N` counts. Finding none is an error that says what to install.
pub fn devices() -> Result<Vec<Device>> {
    let platforms = ffi::platforms()?;
    if platforms.is_empty() {
        bail!("no OpenCL platform is installed; {HOW_TO_INSTALL}");
    }
    let of_platform =
        |platform: PlatformId| platform.devices().into_iter().filter_map(move |id| Device::describe(platform, id));
    let devices: Vec<Device> = platforms.into_iter().flat_map(of_platform).collect();
    if devices.is_empty() {
        bail!(
            "the OpenCL platforms here have no usable device of OpenCL 1.2 or later (PoCL has none if it cannot write its cache: set POCL_CACHE_DIR); {HOW_TO_INSTALL}"
        );
    }
    Ok(devices)
}

/// The device with this number or with this in its name; by default a GPU, and one with its own memory first.
pub fn choose(wanted: Option<&str>) -> Result<Device> {
    let mut devices = devices()?;
    let number = position(&devices, wanted)?;
    Ok(devices.swap_remove(number))
}

/// The number of that device among `devices`.
pub fn position(devices: &[Device], wanted: Option<&str>) -> Result<usize> {
    let rank = |device: &Device| (!device.is_gpu, device.is_cpu, device.unified_memory);
    let found = match wanted.map(|text| (text.parse::<usize>(), text.to_lowercase())) {
        None => (0..devices.len()).min_by_key(|number| rank(&devices[*number])),
        Some((Ok(number), _)) if number < devices.len() => Some(number),
        // A long number is a model's, such as 4090; a short one that is out of range is a mistake.
        Some((Ok(..100), _)) => None,
        Some((_, text)) => devices
            .iter()
            .position(|device| format!("{} {}", device.name, device.platform).to_lowercase().contains(&text)),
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
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::is_recent;

    #[test]
    fn versions_before_1_2_are_too_old() {
        for version in ["OpenCL 1.2 PoCL", "OpenCL C 1.2 ", "OpenCL 3.0 CUDA 12.4.131", "OpenCL 2.1 AMD-APP (3513.0)"] {
            assert!(is_recent(version), "{version}");
        }
        for version in ["OpenCL 1.1 Mesa 22.3.6", "OpenCL C 1.1", "OpenCL 1.0", ""] {
            assert!(!is_recent(version), "{version}");
        }
    }
}
