//! libjxl.

super::bindings!("jxl");
