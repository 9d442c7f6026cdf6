//! tga.
