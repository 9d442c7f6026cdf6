//! Padding as arithmetic: expressions, colour, geometry, plans and frames. Nothing here touches a file or a device.

pub mod avutil;
pub mod color;
pub mod expr;
pub mod frame;
pub mod geometry;
pub mod layout;
pub mod limits;
pub mod plan;
pub mod request;
pub mod samples;
pub mod simd;
pub mod units;
pub mod working;
