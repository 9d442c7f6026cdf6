//! Each image format, read back by a reader other than the one that wrote it.

mod bmp;
mod dpx;
mod exr;
mod heif;
mod jpeg;
mod jxl;
mod others;
mod png;
mod profiles;
mod tga;
mod tiff;
mod webp;
