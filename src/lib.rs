//! gpupad
#![allow(dead_code, unused_imports, unused_variables)]

mod avutil;
mod backend;
mod color;
mod error;
mod expr;
mod frame;
mod geometry;
mod layout;
mod limits;
mod media;
mod pipeline;
mod plan;
mod request;
mod texture;
#[cfg(feature = "internals")]
pub mod timing;
mod units;
mod working;
