//! What only the pixels can tell: where a picture's bars are, and what colour its edge has.

mod bars;
mod edge;
mod gauge;
mod profile;
mod watch;

pub use bars::BarFinder;
pub use edge::EdgeCensus;
pub use watch::BarWatch;

use crate::pad::request::Request;

/// One step of an 8-bit sample, as a share of the range.
const LEVEL: f32 = 1.0 / 255.0;

/// How far a bar may stray from its colour. Labels that are near each other are no more alike for that.
fn fuzz(request: &Request) -> f32 {
    request.trim_fuzz.unwrap_or(if request.mask { 0.0 } else { 12.0 * LEVEL })
}
