//! A stream's colour tags, and the colour space that they amount to for a given format.

use super::primaries::{self, Matrix3, apply};
use super::{Matrix, Rgba, Transfer, UNSPECIFIED};
use crate::pad::layout::{Layout, Model};
use crate::pad::units::{Orientation, Size};

/// The level of graphics white in HDR, from BT.2408.
const REFERENCE_WHITE_NITS: f64 = 203.0;

/// What a stream says about its colours, as H.273 codes. Values that we do not know pass through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColorTags {
    pub matrix: Matrix,
    pub primaries: u32,
    pub transfer: u32,
    pub full_range: Option<bool>,
    /// FFmpeg's `AVChromaLocation`.
    pub chroma_location: u32,
    /// Whether colours are stored multiplied by their alpha.
    pub premultiplied: bool,
}

/// Where a chroma sample lies in its block, across and down: 0 on the first pixel, 1 on the last.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Siting(pub f64, pub f64);

/// The sitings of `AVChromaLocation` 1 to 6.
const SITINGS: [Siting; 6] =
    [Siting(0.0, 0.5), Siting(0.5, 0.5), Siting(0.0, 0.0), Siting(0.5, 0.0), Siting(0.0, 1.0), Siting(0.5, 1.0)];

impl ColorTags {
    pub const NONE: ColorTags = ColorTags {
        matrix: Matrix(UNSPECIFIED),
        primaries: UNSPECIFIED,
        transfer: UNSPECIFIED,
        full_range: None,
        chroma_location: 0,
        premultiplied: false,
    };

    /// Full-range R'G'B' that states nothing else.
    pub const RGB: ColorTags = ColorTags { matrix: Matrix::IDENTITY, full_range: Some(true), ..ColorTags::NONE };

    /// The matrix that players use for untagged video of this size.
    pub fn guess_matrix(size: Size) -> Matrix {
        if size.width >= 1280 || size.height > 576 { Matrix::BT709 } else { Matrix::BT601 }
    }

    /// Whether the stated curve is PQ or HLG.
    pub fn is_hdr(&self) -> bool {
        Transfer::from_code(self.transfer).is_some_and(Transfer::is_hdr)
    }

    /// Whether the primaries are stated, and are not BT.709's or the two of BT.601, which are near sRGB's.
    pub fn has_wide_gamut(&self) -> bool {
        ![1, UNSPECIFIED, 5, 6].contains(&self.primaries)
    }

    /// Red, green, blue and white as CIE x and y, if the primaries are known.
    pub fn chromaticities(&self) -> Option<[[f64; 2]; 4]> {
        primaries::chromaticities(self.primaries)
    }

    /// Whether players light the same values alike under both. An unstated curve or gamut is the usual one.
    pub fn shows_like(&self, other: &ColorTags) -> bool {
        let curve = |tags: &ColorTags| {
            Transfer::from_code(tags.transfer).filter(|curve| !matches!(curve, Transfer::Bt709 | Transfer::Srgb))
        };
        let gamut = |tags: &ColorTags| tags.has_wide_gamut().then_some(tags.primaries);
        curve(self) == curve(other) && gamut(self) == gamut(other)
    }

    fn siting(&self) -> Option<Siting> {
        SITINGS.get((self.chroma_location as usize).checked_sub(1)?).copied()
    }

    /// The tags of the picture once turned. A siting that has no code of its own keeps the old one.
    pub fn turned(self, orientation: Orientation) -> ColorTags {
        let Some(Siting(x, y)) = self.siting() else { return self };
        let (x, y) = if orientation.transpose { (y, x) } else { (x, y) };
        let flip = |place: f64, flipped: bool| if flipped { 1.0 - place } else { place };
        let turned = Siting(flip(x, orientation.flip_x), flip(y, orientation.flip_y));
        let code = SITINGS.iter().position(|siting| *siting == turned);
        ColorTags { chroma_location: code.map_or(self.chroma_location, |index| index as u32 + 1), ..self }
    }

    /// Fills in what is not stated, as players do for a picture of this layout and size.
    pub fn resolve(&self, layout: &Layout, size: Size) -> ColorSpace {
        let transfer = Transfer::from_code(self.transfer).unwrap_or(match layout.model {
            _ if layout.float => Transfer::Linear,
            Model::Xyz => Transfer::Gamma(2.6),
            // Full-range YUV with no curve stated is JPEG.
            Model::Yuv if self.full_range != Some(true) => Transfer::Bt709,
            _ => Transfer::Srgb,
        });
        let stated = self.matrix.is_known() && (layout.model == Model::Yuv || self.matrix != Matrix::IDENTITY);
        ColorSpace {
            matrix: if stated { self.matrix } else { ColorTags::guess_matrix(size) },
            primaries: match self.primaries {
                code if primaries::is_known(code) => code,
                _ if transfer.is_hdr() => primaries::BT2020,
                _ => primaries::BT709,
            },
            transfer,
            full_range: layout.float || self.full_range.unwrap_or(layout.model != Model::Yuv),
            premultiplied: self.premultiplied && layout.alpha,
            siting: self.siting().unwrap_or(SITINGS[0]),
        }
    }
}

/// Everything needed to give a colour its code values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ColorSpace {
    pub matrix: Matrix,
    pub primaries: u32,
    pub transfer: Transfer,
    pub full_range: bool,
    pub premultiplied: bool,
    pub siting: Siting,
}

impl ColorSpace {
    /// A function from an sRGB colour to the float4 of `model`: RGBA, YUVA, XYZA, or luma and alpha.
    pub fn converter(self, model: Model) -> impl Fn(Rgba) -> [f64; 4] + Sync {
        let to_primaries = primaries::conversion(primaries::BT709, self.primaries);
        let luminance = primaries::to_xyz(self.primaries)[1];
        let to_xyz = primaries::to_xyz(primaries::BT709);
        move |Rgba([r, g, b, alpha])| {
            let light = || [r, g, b].map(|value| Transfer::Srgb.decode(value));
            let nits = || apply(&to_primaries, light()).map(|value| value.max(0.0) * REFERENCE_WHITE_NITS);
            let rgb = match self.transfer {
                Transfer::Linear => light(),
                Transfer::Pq => nits().map(|value| Transfer::Pq.encode(value / 10_000.0)),
                Transfer::Hlg => {
                    // Undo the system gamma of 1.2 on BT.2100's 1000-nit display.
                    let display = nits().map(|value| value / 1000.0);
                    let gain = apply(&[luminance; 3], display)[0].max(1e-12).powf(-0.2 / 1.2);
                    display.map(|value| Transfer::Hlg.encode(value * gain))
                }
                _ => [r, g, b],
            };
            let rgb = rgb.map(|value| if self.premultiplied { value * alpha } else { value });
            let [first, second, third] = match model {
                Model::Yuv => self.matrix.encode(rgb, self.primaries, self.transfer),
                Model::Grey => [apply(&[self.matrix.weights(self.primaries); 3], rgb)[0], alpha, 0.0],
                // SMPTE 428-1 puts its 48-nit white at 48/52.37 of the peak code.
                Model::Xyz => apply(&to_xyz, light()).map(|value| Transfer::Gamma(2.6).encode(value * 48.0 / 52.37)),
                _ => rgb,
            };
            [first, second, third, alpha]
        }
    }

    /// The sRGB colour that shows as these R'G'B' signals of HDR do, as nearly as there is one.
    pub fn shown(self, signals: [f64; 3]) -> [f64; 3] {
        let light = signals.map(|signal| self.transfer.decode(signal));
        let nits = match self.transfer {
            Transfer::Hlg => 1000.0 * apply(&[primaries::to_xyz(self.primaries)[1]; 3], light)[0].max(0.0).powf(0.2),
            _ => 10_000.0,
        };
        let light = apply(&primaries::conversion(self.primaries, primaries::BT709), light);
        light.map(|value| Transfer::Srgb.encode((value * nits / REFERENCE_WHITE_NITS).clamp(0.0, 1.0)))
    }

    /// The scale and the offset that take a signal of component `index` to its code value.
    pub fn quantizer(&self, layout: &Layout, index: usize) -> (f64, f64) {
        let component = &layout.components[index];
        if layout.float {
            return (1.0, 0.0);
        }
        if layout.model == Model::Lab && matches!(index, 1 | 2) {
            return (2f64.powi(component.depth as i32), 2f64.powi(component.depth as i32 - 1));
        }
        if layout.signed || (layout.alpha && index + 1 == layout.components.len()) {
            return (layout.white(component), 0.0);
        }
        let yuv = layout.model == Model::Yuv;
        let difference = yuv && index > 0 && self.matrix != Matrix::IDENTITY;
        let depth = component.depth as i32 - if yuv { self.matrix.extra_bits() as i32 } else { 0 };
        let unit = 2f64.powi(depth - 8);
        // YCgCo is formed from quantized RGB, so its differences share luma's scale.
        let narrower = difference && !matches!(self.matrix.0, 8 | 16 | 17);
        let (scale, black) = match (self.full_range, narrower) {
            (true, _) => (2f64.powi(depth) - 1.0, 0.0),
            (false, true) => (224.0 * unit, 0.0),
            (false, false) => (219.0 * unit, 16.0 * unit),
        };
        (scale, if difference { 2f64.powi(component.depth as i32 - 1) } else { black })
    }

    /// One texel of `color` for each plane.
    pub fn fill_texels(&self, layout: &Layout, color: Rgba) -> Vec<Vec<u8>> {
        self.signal_texels(layout, &self.converter(layout.model)(color))
    }

    /// One texel for each plane, in which each component has its signal. Those that are not given are 0.
    pub fn signal_texels(&self, layout: &Layout, signals: &[f64]) -> Vec<Vec<u8>> {
        let code = |index: usize| {
            let (scale, offset) = self.quantizer(layout, index);
            // The nudge keeps a value that is exactly halfway in theory from rounding down in binary.
            signals.get(index).unwrap_or(&0.0) * scale + offset + if layout.float { 0.0 } else { 1e-9 }
        };
        layout.texels(&(0..layout.components.len()).map(code).collect::<Vec<_>>())
    }

    /// R'G'B' to YUV signals and back, as plain matrices.
    pub fn yuv_matrices(&self) -> (Matrix3, Matrix3) {
        let forward = self.matrix.rows(self.primaries);
        (forward, primaries::inverse(&forward))
    }
}
