//! What an auxiliary picture is, and the value that stands for nothing in it.

use super::image::Image;
use crate::metadata::bytes::be;
use crate::pad::color::{ColorTags, Rgba, UNSPECIFIED};
use crate::pad::layout::Layout;
use crate::source::GAIN_MAP;

/// The name of an auxiliary picture with this URN, and the signal of its border. A picture of the scene has none.
pub fn auxiliary(urn: &str) -> (String, Option<[f64; 3]>) {
    let nothing = Some([0.0; 3]);
    match urn.rsplit(':').next().unwrap_or_default() {
        "hdrgainmap" => (GAIN_MAP.into(), nothing),
        "2" | "depth" => ("the depth map".into(), nothing),
        "linearthumbnail" => ("the linear thumbnail".into(), None),
        // It holds differences, which lie about the middle.
        "styledeltamap" => ("the style map".into(), Some([0.5; 3])),
        "" => ("an auxiliary picture".into(), nothing),
        name => (format!("the auxiliary picture '{}'", name.escape_debug()), nothing),
    }
}

/// The red, green and blue of no gain, from the ISO 21496-1 metadata of a `tmap` item. `None` for an unknown version.
pub fn no_gain(tmap: &[u8]) -> Option<[f64; 3]> {
    /// The versions, the flags and two headrooms come first. Then each channel has five fractions.
    const CHANNELS: usize = 22;
    // The item's version, and the least that a reader must know of the metadata.
    (be(tmap, 0, 3)? == 0).then_some(())?;
    let has_three = tmap.get(5)? & 0x80 != 0;
    let signal = |channel: usize| {
        let start = CHANNELS + if has_three { 40 * channel } else { 0 };
        let fraction = |index: usize| {
            let (above, below) = (be(tmap, start + 8 * index, 4)? as i32, be(tmap, start + 8 * index + 4, 4)?);
            (below != 0).then(|| f64::from(above) / below as f64)
        };
        let (least, most, gamma) = (fraction(0)?, fraction(1)?, fraction(2)?);
        Some(if most == least { 0.0 } else { (-least / (most - least)).clamp(0.0, 1.0).powf(gamma.abs()) })
    };
    Some([signal(0)?, signal(1)?, signal(2)?])
}

/// The code values of `image` for these signals.
pub fn codes(image: &Image, [red, green, blue]: [f64; 3]) -> Option<Vec<f64>> {
    let layout = Layout::of(image.pix_fmt())?;
    // The signals are no light, so no curve applies.
    let space = ColorTags { transfer: UNSPECIFIED, ..image.tags() }.resolve(&layout, image.colors.size);
    let signals = space.converter(layout.model)(Rgba([red, green, blue, 1.0]));
    let code = |index: usize| {
        let (scale, offset) = space.quantizer(&layout, index);
        (signals[index] * scale + offset).round()
    };
    Some((0..layout.components.len()).map(code).collect())
}
