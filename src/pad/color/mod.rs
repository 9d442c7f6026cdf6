//! Colour: text to RGBA, RGBA to a float4 in the stream's own space, and that to code values.

mod matrix;
mod primaries;
mod rgba;
mod space;
#[cfg(test)]
mod tests;
mod transfer;

pub use matrix::Matrix;
pub use rgba::Rgba;
pub use space::{ColorSpace, ColorTags, Siting};
pub use transfer::{Curve, Transfer};

/// The H.273 value, in any of its tables, for "not stated".
pub const UNSPECIFIED: u32 = 2;
