//! bmp.
