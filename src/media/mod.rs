//! Files to frames and back, through FFmpeg. Nothing here pads.

mod codecs;
mod containers;
mod input;
mod options;
mod output;
mod picture;
mod pixels;
mod still;

pub use crate::ffmpeg::{AvFrame, Picture, forward_log, tune_process, versions};
pub use containers::{Container, DDS, is_media_extension, is_still_extension};
pub use ffmpeg_next::Packet;
pub use input::{FrameFormat, Input, Item, Reader, Resized, Video};
pub use options::{Destination, OutputOptions};
pub use output::{Border, LASTING, Origin, Output, Padded, Spec, Target};
pub use picture::{Still, convert, read_still, write_still};
pub use pixels::{Adapter, Traits};
