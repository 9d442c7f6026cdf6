//! Decoded pictures: which pixel format loses least and how a frame gets into it, upright; colour management, grading
//! and palettes; and the look at the pixels that finds bars and the colour of an edge.

mod adapter;
mod convert;
mod frame_format;
pub mod grade;
mod inspect;
mod loss;
pub mod palette;
mod profile;
mod range;
mod swatch;

pub use adapter::{Adapter, color_texels, readable_upright, upright, upright_format};
pub use convert::{Converter, convert, is_opaque, same_samples, stored_tags};
pub use frame_format::FrameFormat;
pub use inspect::{BarFinder, BarWatch, EdgeCensus};
pub use loss::{Traits, holds_same_values, readable, without_subsampling};
pub use profile::{ColorMap, Icc, profile_model, profile_of, profile_of_tags};
pub use range::clip_to_depth;
pub use swatch::Swatch;
