//! What FFmpeg leaves out for stills and animations: their metadata, and JPEG and GIF that lose less.

mod gif;
mod jpeg;
mod metadata;
mod palette;
#[cfg(test)]
mod tests;

pub use gif::Gif;
pub use jpeg::{encode_jpeg, jpeg_formats};
pub use metadata::Metadata;
pub use palette::{index_colors, quantize};
