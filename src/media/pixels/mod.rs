//! Pixel formats: which one loses least, and how a decoded frame gets into it, upright.

mod adapter;
mod convert;
mod loss;

pub use adapter::{Adapter, upright_format};
pub use convert::{Converter, is_opaque, stored_tags};
pub use loss::{Traits, readable};
