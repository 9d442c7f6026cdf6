//! Makes bindings for the image libraries, and turns the versions that were found into `cfg` flags.

use std::env;
use std::error::Error;
use std::path::PathBuf;

/// A C library: the name of its bindings, its pkg-config packages, its headers, and the names that are bound.
const LIBRARIES: [(&str, &[&str], &[&str], &str); 4] = [
    ("jpeg", &["libjpeg"], &["stdio.h", "jpeglib.h", "jerror.h"], "[jJ].*"),
    ("tiff", &["libtiff-4"], &["tiffio.h"], "_?TIFF.*|vsnprintf|[A-Z]+_[A-Z0-9_]+"),
    ("webp", &["libwebp", "libwebpdemux"], &["webp/decode.h", "webp/encode.h", "webp/demux.h"], "WebP.*|WEBP.*|VP8.*"),
    ("jxl", &["libjxl"], &["jxl/decode.h", "jxl/encode.h"], "Jxl.*|JXL.*|JPEGXL.*"),
];

fn main() -> Result<(), Box<dyn Error>> {
    for version in ["6_0", "6_1", "7_0", "7_1", "8_0"] {
        flag(
            &format!("ffmpeg_{version}"),
            env::var(format!("DEP_FFMPEG_FFMPEG_{version}")).is_ok_and(|it| it == "true"),
        );
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for (name, packages, headers, names) in LIBRARIES {
        let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
        let mut builder = bindgen::builder()
            .header_contents("library.h", &includes)
            .allowlist_item(names)
            .prepend_enum_name(false)
            .derive_default(true)
            .generate_comments(false)
            .formatter(bindgen::Formatter::None);
        if name == "jpeg" {
            // Its handler of errors must not return, and so unwinds.
            builder = builder.override_abi(bindgen::Abi::CUnwind, ".*");
        }
        for package in packages {
            let found = pkg_config::probe_library(package)
                .map_err(|cause| format!("{package} is missing; scripts/setup installs it\n{cause}"))?;
            builder = builder.clang_args(found.include_paths.iter().map(|path| format!("-I{}", path.display())));
        }
        let bindings = builder.generate()?;
        if name == "jpeg" {
            // From this version of the interface on, a file's size and its blocks' stand apart from the picture's.
            flag("jpeg_7", bindings.to_string().contains("jpeg_width"));
        }
        bindings.write_to_file(out.join(format!("{name}.rs")))?;
    }
    // This version took an argument out of the calls for colour profiles.
    flag("jxl_0_9", pkg_config::Config::new().atleast_version("0.9").cargo_metadata(false).probe("libjxl").is_ok());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

fn flag(name: &str, is_set: bool) {
    println!("cargo::rustc-check-cfg=cfg({name})");
    if is_set {
        println!("cargo::rustc-cfg={name}");
    }
}
