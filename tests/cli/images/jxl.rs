//! jxl.
