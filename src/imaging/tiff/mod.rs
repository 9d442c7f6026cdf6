//! libtiff.

super::bindings!("tiff");
