//! heif.
