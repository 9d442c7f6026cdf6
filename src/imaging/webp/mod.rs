//! libwebp.

mod decode;
mod encode;

pub use decode::{Animation, Features, Outcome, decode};
pub use encode::{Pixels, Settings, encode};

super::bindings!("webp");
