//! Adds a border to video, images and GPU textures, with OpenCL or on the processor, and changes nothing else.
//!
//! This is the library behind the `gpupad` command. A [`Job`] takes the command's flags as settings, and its
//! [`Report`] has the fields of `--json`.
//!
//! ```
//! # fn main() -> anyhow::Result<()> {
//! let folder = tempfile::tempdir()?;
//! let (input, output) = (folder.path().join("in.ppm"), folder.path().join("out.png"));
//! std::fs::write(&input, b"P3 2 1 255  255 0 0  0 0 255\n")?;
//!
//! let report = gpupad::Job::new(&input, &output).set("margin", "4").set("color", "white").enable("strict").run()?;
//!
//! assert_eq!(report.status, gpupad::Status::Ok);
//! assert_eq!(report.canvas.map(|canvas| (canvas.width, canvas.height)), Some((10, 9)));
//! assert_eq!(report.picture.map(|picture| (picture.x, picture.y)), Some((4, 4)));
//! # Ok(())
//! # }
//! ```

mod backend;
mod batch;
mod blocks;
mod cli;
mod decide;
mod diagnostics;
mod ffmpeg;
mod formats;
mod imaging;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod inventory;
mod io;
mod job;
mod metadata;
mod os;
mod pad;
mod pixels;
mod run;
mod selftest;
mod source;
mod texture;
#[cfg(feature = "internals")]
pub mod timing;
mod transform;

pub use cli::run_cli;
pub use job::{Job, Rect, Report, Shape, Status};
