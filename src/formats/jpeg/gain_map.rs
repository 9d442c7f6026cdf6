//! The values at which an HDR gain map leaves its picture as it is.

use crate::metadata::bytes::be;
use crate::metadata::jpeg::{APP2, ISO_GAIN_MAP, segments};
use crate::metadata::xmp;

/// For red, green and blue, the signal that means no gain, if `file` is a gain map. `packet` is its XMP.
pub fn neutral(file: &[u8], packet: &[u8]) -> Option<[f64; 3]> {
    let iso = segments(file).find_map(|(marker, data)| data.strip_prefix(ISO_GAIN_MAP).filter(|_| marker == APP2));
    let is_apples = xmp::value(packet, "apdi:AuxiliaryImageType").is_some_and(|kind| kind.ends_with("hdrgainmap"));
    iso.and_then(of_iso).or_else(|| of_adobe(packet)).or(is_apples.then_some([0.0; 3]))
}

/// The signal that stands for 0 between the least and the most gain, which are logarithms.
fn signal(least: f64, most: f64, gamma: f64) -> f64 {
    let signal = (-least / (most - least)).clamp(0.0, 1.0).powf(gamma);
    if signal.is_nan() { 0.0 } else { signal }
}

/// Adobe's `hdrgm` properties, which Ultra HDR has. Each is one number, or a sequence of three.
fn of_adobe(packet: &[u8]) -> Option<[f64; 3]> {
    let numbers = |name: &str| {
        let words = xmp::value(packet, name)?.split(['<', '>']);
        Some(words.filter_map(|word| word.trim().parse().ok()).collect::<Vec<f64>>()).filter(|found| !found.is_empty())
    };
    let most = numbers("hdrgm:GainMapMax")?;
    let (least, gamma) =
        (numbers("hdrgm:GainMapMin").unwrap_or(vec![0.0]), numbers("hdrgm:Gamma").unwrap_or(vec![1.0]));
    Some(std::array::from_fn(|n| signal(least[n % least.len()], most[n % most.len()], gamma[n % gamma.len()])))
}

/// ISO 21496-1: two versions, flags, two headrooms, and five fractions for each of one or three channels.
fn of_iso(data: &[u8]) -> Option<[f64; 3]> {
    let flags = be(data, 4, 1)?;
    let (channels, shares_denominator) = (if flags & 0x80 != 0 { 3 } else { 1 }, flags & 0x08 != 0);
    let word = |index: usize| be(data, 5 + 4 * index, 4);
    let fraction = |index: usize| {
        let (above, below) = if shares_denominator { (1 + index, 0) } else { (2 * index, 2 * index + 1) };
        Some(f64::from(word(above)? as i32) / word(below)? as f64)
    };
    let channel = |n: usize| {
        let first = 2 + 5 * (n % channels);
        Some(signal(fraction(first)?, fraction(first + 1)?, fraction(first + 2)?))
    };
    Some([channel(0)?, channel(1)?, channel(2)?])
}
