//! One input to one output: decoding, padding and encoding on threads of their own.

mod background;
mod flow;
mod lane;
mod texture;
mod track;
mod video;

use std::path::Path;

use anyhow::Result;

use crate::backend::Engine;
use crate::error::Warnings;
use crate::media::{Destination, OutputOptions};
use crate::pad::request::Request;
use crate::pad::units::{Rect, Size};

/// News of a running task, sent from any of its threads.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The frames done so far, and their share of the whole where that is known.
    Progress { frames: u64, share: Option<f64> },
    /// Something that explains a choice.
    Detail(String),
}

/// Everything that one run needs.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// `None` is standard input.
    pub input: Option<&'a Path>,
    pub output: Destination<'a>,
    pub request: &'a Request,
    pub options: &'a OutputOptions,
    pub engine: &'a Engine,
    /// The threads that the codecs share; 0 gives each as many as it likes.
    pub threads: usize,
    /// Work out the outcome and the warnings, and leave the output alone.
    pub dry_run: bool,
    pub listener: &'a (dyn Fn(Event) + Sync),
}

impl Task<'_> {
    /// The decoder's and the encoder's threads. Encoding is most of the work, where there is any.
    fn codec_threads(&self) -> (usize, usize) {
        match self.threads {
            0 | 1 => (self.threads, self.threads),
            all if self.options.is_null() => (all, 1),
            all => (all.div_ceil(4), all - all.div_ceil(4)),
        }
    }
}

/// A size and a pixel format.
#[derive(Debug, Clone, PartialEq)]
pub struct Shape {
    pub size: Size,
    pub format: String,
}

/// What was done to the first video stream.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub source: Shape,
    pub canvas: Shape,
    pub picture: Rect,
    pub backend: &'static str,
    pub device: Option<String>,
    pub codec: String,
    pub frames: u64,
    /// Whether the input was cut short or damaged. A warning says where.
    pub damaged: bool,
}

/// Runs `task`. Errors do not name the input or the output, which the caller knows better.
pub fn run(task: &Task<'_>, warnings: &mut Warnings) -> Result<Outcome> {
    if texture::is_involved(task) { texture::run(task, warnings) } else { video::run(task, warnings) }
}
