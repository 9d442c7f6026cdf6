//! The command as a user runs it, on generated media, read back with FFmpeg's own tools.

mod bad_input;
mod basics;
mod batch;
mod changes;
mod color;
mod contract;
mod conversion;
mod fills;
mod fit;
mod formats;
mod geometry;
mod manual;
mod memory;
mod metadata;
mod orientation;
mod pad_strings;
mod pipes;
mod safety;
mod shortcuts;
mod stills;
mod streams;
mod support;
mod textures;
mod timing;
mod video;
