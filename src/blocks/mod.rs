//! Pads compressed frames whose blocks stand alone, and leaves the picture's own blocks as they are.

mod dct;
pub mod dnxhr;
pub mod hap;
pub mod jpeg;
mod padder;
pub mod prores;

pub use padder::{BlockCodec, BlockPadder, Placement, Refusal};
use padder::{damaged, unfit};
