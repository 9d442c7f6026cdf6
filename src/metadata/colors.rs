//! What an image with no ICC profile still says of its colours.

use super::bytes::be;
use super::ifd::{self, EXIF, INTEROPERABILITY, Value};
use super::{Metadata, exif, png, xmp};
use crate::pad::color::Transfer;
use crate::pixels::{Icc, profile_of};

/// Red, green, blue and white, as CIE x and y.
const SRGB: [[f64; 2]; 4] = [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]];
const ADOBE_RGB: [[f64; 2]; 4] = [SRGB[0], [0.21, 0.71], SRGB[2], SRGB[3]];
const ADOBE_GAMMA: f64 = 563.0 / 256.0;

impl Metadata {
    /// The figures of a PNG's chunk, unless they are sRGB's or a profile overrides them.
    fn figures(&self, kind: &[u8]) -> Option<Vec<f64>> {
        let chunk = self.native.iter().find(|item| item.id == kind && item.name.is_some())?;
        chunk.data.chunks(4).map(|figure| Some(be(figure, 0, 4)? as f64 / 1e5)).collect()
    }

    /// The power that turns a PNG's values into light.
    pub fn gamma(&self) -> Option<f64> {
        self.figures(b"gAMA")?.first().map(|inverse| 1.0 / inverse).filter(|gamma| (0.1..10.0).contains(gamma))
    }

    /// A profile of what a PNG's chunks say, or of the Adobe RGB that a camera states in EXIF.
    pub fn implied_profile(&self) -> Option<Icc> {
        let points = self.figures(b"cHRM").and_then(|figures| figures.as_chunks().0.first_chunk::<4>().copied());
        let points = points.map(|[white, red, green, blue]| [red, green, blue, white]);
        if points.is_some() || self.gamma().is_some() {
            return profile_of(points.unwrap_or(SRGB), self.gamma().map(Transfer::Gamma));
        }
        let Value::Nested(inner) = ifd::parse(self.exif.as_ref()?)?.remove(&EXIF)? else { return None };
        let is_marked = matches!(inner.get(&INTEROPERABILITY), Some(Value::Nested(tags))
            if tags.get(&exif::INTEROPERABILITY_INDEX).and_then(Value::as_text) == Some("R03"));
        let is_adobe = match inner.get(&exif::COLOR_SPACE)?.as_integers()[..] {
            [1] => false,
            [2] => true,
            _ => is_marked,
        };
        is_adobe.then(|| profile_of(ADOBE_RGB, Some(Transfer::Gamma(ADOBE_GAMMA))))?
    }

    /// Takes out what a PNG's chunks say of colours.
    pub fn forget_color_chunks(&mut self) {
        self.native.retain(|item| !png::COLOR.contains(&&item.id[..]));
    }

    /// Makes it true of a picture that has been converted to sRGB.
    pub fn become_srgb(&mut self) {
        (self.icc, self.premultiplied) = (None, false);
        self.exif.iter_mut().for_each(|exif| _ = exif::say_srgb(exif));
        self.xmp = self.xmp.take().map(xmp::without_profile);
        self.native.retain(|item| item.id != b"sBIT");
        self.forget_color_chunks();
    }
}
