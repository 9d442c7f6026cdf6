//! webp.
