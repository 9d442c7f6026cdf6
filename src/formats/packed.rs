//! Packed samples.
