pub use crate::formats::jpeg::scan::has_broken_scan;
