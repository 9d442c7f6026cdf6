//! libwebp.

super::bindings!("webp");
