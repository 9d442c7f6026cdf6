//! libjpeg-turbo.

super::bindings!("jpeg");
