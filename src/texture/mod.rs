//! DDS files to planes of texels and back. Nothing here pads.

mod bc6;
mod blocks;
mod fields;
mod file;
mod format;
mod header;
mod level;
mod raster;
#[cfg(test)]
pub mod tests;

pub use blocks::Blocks;
pub use file::{read_levels, write};
pub use format::{Alpha, Pixel, Plain, TexelFormat};
pub use header::{Header, MAGIC, MOST_BYTES, TextureKind};
pub use level::Level;
pub use raster::Raster;

/// Reads `bytes` as a DDS file and decodes the first row of each level, for tests and fuzzers.
#[cfg(any(test, feature = "internals"))]
pub fn parse(mut bytes: &[u8]) -> anyhow::Result<(Header, Vec<Level>)> {
    let length = bytes.len() as u64;
    let header = Header::read(&mut bytes, length)?;
    let levels = read_levels(&header, &mut bytes)?;
    for level in &levels {
        level.pixels(&header.format, 0, 0..1)?;
    }
    Ok((header, levels))
}
