//! Luminance and chroma: the channels Y, RY and BY, where RY is (R - Y) / Y.

use exr::meta::attribute::{Chromaticities, SampleType};
use exr::meta::header::Header;

use super::raster::Raster;
use crate::pad::units::Size;

const BT709: [f32; 3] = [0.2126, 0.7152, 0.0722];

/// The share of each primary in the luminance.
fn weights(header: &Header) -> [f32; 3] {
    let Some(Chromaticities { red, green, blue, white }) = header.shared_attributes.chromaticities else {
        return BT709;
    };
    // White is a mean of the primaries, in which each counts as the triangle across from it.
    let shares = [(red, green, blue), (green, blue, red), (blue, red, green)]
        .map(|(own, a, b)| own.1 * ((a.0 - white.0) * (b.1 - white.1) - (a.1 - white.1) * (b.0 - white.0)));
    let weights = shares.map(|share| share / shares.iter().sum::<f32>());
    if weights[1].is_normal() { weights } else { BT709 }
}

/// R, G and B from the first three of `channels`.
pub fn to_rgb(header: &Header, channels: &[&Raster]) -> [Raster; 3] {
    let (luma, size, weights) = (channels[0], channels[0].size, weights(header));
    let is_halved = header.channels.list.iter().any(|channel| channel.sampling.area() > 1);
    let color = |chroma: &Raster| {
        let Size { width, height } = size;
        Raster::of_floats(SampleType::F32, size, |x, y| {
            // A sample belongs to the first of the pixels that have it, so the others lie halfway to the next.
            let step = usize::from(is_halved);
            let (right, below) = ((x + step).min(width - 1), (y + step).min(height - 1));
            let sum = chroma.float(x, y) + chroma.float(right, y) + chroma.float(x, below) + chroma.float(right, below);
            (sum / 4.0 + 1.0) * luma.float(x, y)
        })
    };
    let (red, blue) = (color(channels[1]), color(channels[2]));
    let green = Raster::of_floats(SampleType::F32, size, |x, y| {
        (luma.float(x, y) - red.float(x, y) * weights[0] - blue.float(x, y) * weights[2]) / weights[1]
    });
    [red, green, blue]
}

/// Y, RY and BY of these `kinds`, from the first three of `channels`.
pub fn from_rgb(header: &Header, channels: &[Raster], kinds: [SampleType; 3]) -> [Raster; 3] {
    let (size, weights) = (channels[0].size, weights(header));
    let luma = |x, y| channels.iter().zip(weights).map(|(channel, weight)| channel.float(x, y) * weight).sum::<f32>();
    let chroma = |color: &Raster, kind| {
        Raster::of_floats(kind, size, |x, y| match color.float(x, y) / luma(x, y) - 1.0 {
            difference if difference.is_finite() => difference,
            _ => 0.0,
        })
    };
    [Raster::of_floats(kinds[0], size, luma), chroma(&channels[0], kinds[1]), chroma(&channels[2], kinds[2])]
}
