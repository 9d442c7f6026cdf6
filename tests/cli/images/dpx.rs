//! dpx.
