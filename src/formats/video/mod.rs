//! Everything that FFmpeg reads, and the containers of streams that it writes.

mod read;
mod write;

pub use read::Ffmpeg;
pub use write::MovieWriter;
