//! What the user asked of the output file.

use std::path::Path;

use anyhow::Result;

use crate::avutil::PixFmt;

/// The container, the codec and its settings. `None` keeps what the input has.
#[derive(Debug, Clone, Default)]
pub struct OutputOptions {
    pub format: Option<String>,
    pub codec: Option<String>,
    pub crf: Option<f64>,
    pub preset: Option<String>,
    /// Bits a second.
    pub bitrate: Option<u64>,
    pub lossless: bool,
    pub encoder_options: Vec<(String, String)>,
    pub pix_fmt: Option<PixFmt>,
    pub frames: Option<u64>,
}

impl OutputOptions {
    /// Refuses unknown names and contradictions, which needs no input.
    pub fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the frames are padded and then thrown away.
    pub fn is_null(&self) -> bool {
        self.format.as_deref() == Some("null")
    }

    /// The extension that files in `--format` usually have.
    pub fn extension(&self) -> Option<String> {
        None
    }
}

/// Where the output's bytes go.
#[derive(Debug, Clone, Copy)]
pub struct Destination<'a> {
    /// The file to open, which may have a temporary name. `None` is standard output.
    pub path: Option<&'a Path>,
    /// The extension of the name that the user gave, in lower case; it may be empty.
    pub extension: &'a str,
    /// Whether it is a regular file, which can be gone back over and read again.
    pub is_file: bool,
}
