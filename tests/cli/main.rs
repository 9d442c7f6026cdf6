//! The command as a user runs it, on generated media, read back with FFmpeg's own tools.

mod bad_input;
mod basics;
mod batch;
mod color;
mod contract;
mod fills;
mod formats;
mod geometry;
mod manual;
mod pipes;
mod safety;
mod stills;
mod streams;
mod support;
mod textures;
mod video;
