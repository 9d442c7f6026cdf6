//! The hardware encoders of the table. Their options and ranges are those in the source of FFmpeg 5.1 and 9.

use super::follow::Hardware;
use super::table::recipe;
use super::{Quality, Recipe, Speeds};

/// Intel's target usage, which Quick Sync and VA-API share: 1 is the best, and 7 the quickest.
const TARGET_USAGE: Speeds = ["7", "7", "7", "6", "5", "4", "3", "2", "1", "1"];
/// The formats that a surface of video has.
const SURFACES: &[&str] = &["nv12", "p010le"];

/// `on_qp` is whether the scale is that of H.264's and HEVC's QP.
const fn hardware(name: &'static str, option: &'static str, (default, largest): (f64, f64), on_qp: bool) -> Recipe {
    Recipe {
        least_even_side: Some(2),
        follower: Some(if on_qp { &Hardware { on_qp: true } } else { &Hardware { on_qp: false } }),
        ..recipe(name, Quality::Level { option, default, largest })
    }
}

const fn nvenc(name: &'static str, scale: (f64, f64), on_qp: bool) -> Recipe {
    Recipe {
        options: &[("forced-idr", "1")],
        constant_quality: &[("rc", "vbr"), ("b", "0")],
        lossless: if on_qp { Some(&[("tune", "lossless")]) } else { None },
        speed: Some(("preset", Some(["p1", "p1", "p2", "p2", "p3", "p4", "p5", "p6", "p7", "p7"]))),
        ..hardware(name, "cq", scale, on_qp)
    }
}

const fn vaapi(name: &'static str, scale: (f64, f64), on_qp: bool) -> Recipe {
    Recipe {
        constant_quality: &[("rc_mode", "CQP")],
        speed: Some(("compression_level", Some(TARGET_USAGE))),
        surfaces: SURFACES,
        writes_captions: on_qp && cfg!(ffmpeg_7_0),
        ..hardware(name, "global_quality", scale, on_qp)
    }
}

const fn qsv(name: &'static str, on_qp: bool) -> Recipe {
    Recipe {
        options: &[("forced_idr", "1")],
        speed: Some(("preset", Some(TARGET_USAGE))),
        ..hardware(name, "global_quality", QP, on_qp)
    }
}

const fn vulkan(name: &'static str, scale: (f64, f64), on_qp: bool) -> Recipe {
    Recipe {
        // Each device has its own number of levels, and at least one.
        speed: Some(("quality", Some(["0", "0", "0", "0", "0", "0", "1", "2", "3", "3"]))),
        surfaces: SURFACES,
        writes_captions: on_qp,
        ..hardware(name, "qp", scale, on_qp)
    }
}

/// The default and the largest of a QP, and of the quantizer index of VP9 and AV1.
const QP: (f64, f64) = (20.0, 51.0);
const INDEX: (f64, f64) = (80.0, 255.0);

pub const H264: &[Recipe] = &[
    nvenc("h264_nvenc", QP, true),
    vaapi("h264_vaapi", QP, true),
    qsv("h264_qsv", true),
    vulkan("h264_vulkan", QP, true),
];
pub const HEVC: &[Recipe] = &[
    nvenc("hevc_nvenc", QP, true),
    vaapi("hevc_vaapi", QP, true),
    qsv("hevc_qsv", true),
    vulkan("hevc_vulkan", QP, true),
];
pub const AV1: &[Recipe] = &[
    nvenc("av1_nvenc", (26.0, 63.0), false),
    vaapi("av1_vaapi", INDEX, false),
    qsv("av1_qsv", false),
    vulkan("av1_vulkan", INDEX, false),
];
pub const VP9: &[Recipe] = &[vaapi("vp9_vaapi", INDEX, false), qsv("vp9_qsv", false)];
/// In FFV1's standard versions it makes only key frames.
pub const FFV1: &[Recipe] = &[Recipe {
    surfaces: &[
        "yuv420p",
        "yuv422p",
        "yuv444p",
        "yuva420p",
        "yuva444p",
        "yuv420p10le",
        "yuv422p10le",
        "yuv444p10le",
        "yuv420p12le",
        "yuv422p12le",
        "yuv444p12le",
        "yuv420p16le",
        "yuv422p16le",
        "yuv444p16le",
        "gray",
        "gray16le",
        "bgr0",
        "bgra",
        "gbrp10le",
        "gbrp12le",
        "gbrp16le",
    ],
    ..recipe("ffv1_vulkan", Quality::Fixed)
}];

/// For an encoder that takes only surfaces, and has no row of its own.
pub const OTHER: Recipe = Recipe { surfaces: SURFACES, ..recipe("", Quality::Fixed) };
