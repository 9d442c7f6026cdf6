//! Colour management, through Little CMS: between sRGB and what a picture's ICC profile, inks or Lab values mean.

use std::sync::Arc;

use anyhow::{Context, Result};
use lcms2::{
    CIExyY, CIExyYTRIPLE, ColorSpaceSignature, DisallowCache, Flags, GlobalContext, Intent, PixelFormat, Profile,
    ToneCurve, Transform,
};
use rayon::prelude::*;

use crate::pad::color::{ColorTags, Rgba, Transfer};
use crate::pad::layout::Model;
use crate::pad::working::Channel;

/// The bytes of an ICC profile.
pub type Icc = Arc<[u8]>;

/// Two profiles of sRGB differ by about this much, which is no reason to change a colour.
const SAME_COLOR: f64 = 1.5 / 255.0;
/// What the signals of a and b are multiplied by, and moved by, to give ICC's 16-bit codes of them.
const LAB_CODE: (f32, f32) = (256.0 * 257.0, 128.0 * 257.0);
/// The pixels that one task converts.
const RUN: usize = 16 << 10;

/// The colour model that a profile describes.
pub fn profile_model(profile: &[u8]) -> Option<Model> {
    match profile.get(16..20)? {
        b"GRAY" => Some(Model::Grey),
        b"RGB " => Some(Model::Rgb),
        b"CMYK" => Some(Model::Cmyk),
        b"Lab " => Some(Model::Lab),
        _ => None,
    }
}

/// A profile that says what `tags` do, if they have a wide gamut and a curve that a profile can state.
pub fn profile_of_tags(tags: ColorTags) -> Option<Icc> {
    profile_of(tags.chromaticities().filter(|_| tags.has_wide_gamut())?, Transfer::from_code(tags.transfer))
}

/// A profile of these primaries and this white, if it can state the curve. With none, that is sRGB's.
pub fn profile_of([red, green, blue, white]: [[f64; 2]; 4], transfer: Option<Transfer>) -> Option<Icc> {
    let curve = match transfer {
        None | Some(Transfer::Srgb | Transfer::Bt709) => {
            ToneCurve::new_parametric(4, &[2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045]).ok()?
        }
        Some(Transfer::Gamma(gamma)) => ToneCurve::new(gamma),
        Some(_) => return None,
    };
    let point = |[x, y]: [f64; 2]| CIExyY { x, y, Y: 1.0 };
    let primaries = CIExyYTRIPLE { Red: point(red), Green: point(green), Blue: point(blue) };
    let mut bytes = Profile::new_rgb(&point(white), &primaries, &[&curve; 3]).ok()?.icc().ok()?;
    // The same job gives the same bytes, so the header's date is not today's.
    bytes.get_mut(24..36)?.copy_from_slice(&[7, 208, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0]);
    Some(bytes.into())
}

/// Converts signals between sRGB and one colour model, either way.
pub struct ColorMap {
    from: Model,
    to: Model,
    /// `None` where there is no profile to go by: RGB and grey are then sRGB, and inks are ideal.
    transform: Option<Transform<u8, u8, GlobalContext, DisallowCache>>,
}

impl ColorMap {
    /// From sRGB to `model`, which for YUV is its R'G'B'. Each colour is computed in full.
    pub fn from_srgb(model: Model, profile: Option<&[u8]>) -> ColorMap {
        ColorMap::new(model, profile, true, Flags::NO_CACHE | Flags::NO_OPTIMIZE)
    }

    pub fn to_srgb(model: Model, profile: Option<&[u8]>) -> ColorMap {
        ColorMap::new(model, profile, false, Flags::NO_CACHE)
    }

    fn new(model: Model, profile: Option<&[u8]>, is_inward: bool, flags: Flags<DisallowCache>) -> ColorMap {
        let (model, format, signature) = match model {
            Model::Cmyk => (model, PixelFormat::CMYK_16, ColorSpaceSignature::CmykData),
            Model::Lab => (model, PixelFormat::Lab_16, ColorSpaceSignature::LabData),
            Model::Grey => (model, PixelFormat::GRAY_16, ColorSpaceSignature::GrayData),
            _ => (Model::Rgb, PixelFormat::RGB_16, ColorSpaceSignature::RgbData),
        };
        // A profile that Little CMS cannot use is one that viewers pass over too.
        let device = match model {
            Model::Lab => Profile::new_lab4_context(GlobalContext::new(), CIExyY::d50()).ok(),
            _ => profile.and_then(|bytes| Profile::new_icc(bytes).ok()).filter(|it| it.color_space() == signature),
        };
        let transform = device.and_then(|device| {
            let (srgb, device) = ((Profile::new_srgb(), PixelFormat::RGB_16), (device, format));
            let (from, to) = if is_inward { (srgb, device) } else { (device, srgb) };
            let (intent, flags) = (Intent::RelativeColorimetric, flags | Flags::BLACKPOINT_COMPENSATION);
            Transform::new_flags_context(GlobalContext::new(), &from.0, from.1, &to.0, to.1, intent, flags).ok()
        });
        let (from, to) = if is_inward { (Model::Rgb, model) } else { (model, Model::Rgb) };
        ColorMap { from, to, transform }
    }

    /// Whether it leaves colours as they are.
    pub fn is_idle(&self) -> bool {
        let colors = [[0.5; 3], [0.15; 3], [0.8, 0.3, 0.3], [0.3, 0.8, 0.3], [0.3, 0.3, 0.8]];
        let colors = colors.map(|[red, green, blue]| Rgba([red, green, blue, 1.0]));
        let count = if self.from == Model::Grey { 2 } else { colors.len() };
        matches!(self.from, Model::Grey | Model::Rgb) && colors[..count].iter().all(|it| self.color(*it) == *it)
    }

    /// Whether it goes by a profile.
    pub fn is_managed(&self) -> bool {
        self.transform.is_some()
    }

    /// The signals of an sRGB colour, without its alpha. White is no ink.
    pub fn signals(&self, color: Rgba) -> Vec<f64> {
        let rgb = &color.0[..components(self.from).min(3)];
        if self.to == Model::Cmyk && rgb == [1.0; 3] {
            return vec![0.0; 4];
        }
        let mut signals = self.convert(&rgb.iter().map(|&value| value as f32).collect::<Vec<_>>());
        if self.to == Model::Lab && color.is_grey() {
            signals[1..].fill(0.0);
        }
        signals.into_iter().map(f64::from).collect()
    }

    /// The values that show as `color` in an RGB or grey picture, or the reverse. Black and white are the picture's own.
    pub fn color(&self, color: Rgba) -> Rgba {
        let Rgba([red, green, blue, alpha]) = color;
        let is_extreme = color.is_grey() && (red == 0.0 || red == 1.0);
        let shown = match self.signals(color)[..] {
            _ if is_extreme || !self.is_managed() => return color,
            [grey] => [grey; 3],
            [red, green, blue] if self.to == Model::Rgb => [red, green, blue],
            _ => return color,
        };
        let is_same = shown.iter().zip([red, green, blue]).all(|(new, old)| (new - old).abs() <= SAME_COLOR);
        if is_same { color } else { Rgba([shown[0], shown[1], shown[2], alpha]) }
    }

    /// Converts whole channels of colour, which all have one size.
    pub fn channels(&self, channels: &[Channel]) -> Result<Vec<Channel>> {
        let size = channels.first().context("a picture has no channel")?.size;
        let (count, outputs) = (size.width * size.height, components(self.to));
        let mut pixels = vec![0.0; count * outputs];
        pixels.par_chunks_mut(RUN * outputs).enumerate().for_each(|(run, pixels)| {
            let places = run * RUN..run * RUN + pixels.len() / outputs;
            let signals: Vec<f32> =
                places.flat_map(|at| channels.iter().map(move |channel| channel.values[at])).collect();
            pixels.copy_from_slice(&self.convert(&signals));
        });
        let channel = |index| Channel { size, values: pixels[index..].iter().step_by(outputs).copied().collect() };
        Ok((0..outputs).map(channel).collect())
    }

    /// Interleaved signals of one model to those of the other.
    fn convert(&self, signals: &[f32]) -> Vec<f32> {
        let (inputs, outputs) = (components(self.from), components(self.to));
        let Some(transform) = &self.transform else {
            return signals.chunks(inputs).flat_map(|pixel| unmanaged(pixel, outputs)).collect();
        };
        let scale = |model, index: usize| {
            if model == Model::Lab && !index.is_multiple_of(3) { LAB_CODE } else { (65535.0, 0.0) }
        };
        let code = |(index, signal): (usize, &f32)| {
            let (scale, offset) = scale(self.from, index);
            (signal * scale + offset).round() as u16
        };
        let codes: Vec<u16> = signals.iter().enumerate().map(code).collect();
        let mut results = vec![0u16; signals.len() / inputs * outputs];
        transform.transform_pixels(bytemuck::cast_slice(&codes), bytemuck::cast_slice_mut(&mut results));
        let signal = |(index, &code): (usize, &u16)| {
            let (scale, offset) = scale(self.to, index);
            (f32::from(code) - offset) / scale
        };
        results.iter().enumerate().map(signal).collect()
    }
}

fn components(model: Model) -> usize {
    match model {
        Model::Cmyk => 4,
        Model::Grey => 1,
        _ => 3,
    }
}

/// A pixel as `count` signals, where each ink takes away just its own third of the light, and black all of it.
fn unmanaged(pixel: &[f32], count: usize) -> Vec<f32> {
    match *pixel {
        [cyan, magenta, yellow, black] => [cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black)).into(),
        [red, green, blue] if count == 4 => {
            let light = red.max(green).max(blue);
            let ink = |value: f32| if light > 0.0 { 1.0 - value / light } else { 0.0 };
            vec![ink(red), ink(green), ink(blue), 1.0 - light]
        }
        [red, green, blue] if count == 1 => vec![0.2126 * red + 0.7152 * green + 0.0722 * blue],
        [grey] => vec![grey; count],
        _ => pixel.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(signals: Vec<f64>) -> Vec<u8> {
        signals.iter().map(|signal| (signal * 255.0).round() as u8).collect()
    }

    #[test]
    fn srgb_red_has_its_known_values_in_other_spaces() {
        let red = Rgba([1.0, 0.0, 0.0, 1.0]);
        let display_p3 = profile_of_tags(ColorTags { primaries: 12, transfer: 13, ..ColorTags::NONE }).unwrap();
        // CSS Color 4 gives 0.9175, 0.2003, 0.1386 in Display P3, and 54.29, 80.80, 69.89 in Lab.
        assert_eq!(ColorMap::from_srgb(Model::Yuv, Some(&display_p3)).color(red).to_bytes(), [234, 51, 35, 255]);
        let lab = ColorMap::from_srgb(Model::Lab, None).signals(red);
        let errors = [lab[0] * 100.0 - 54.29, lab[1] * 256.0 - 80.80, lab[2] * 256.0 - 69.89];
        assert!(errors.iter().all(|error| error.abs() < 0.05), "{lab:?}");
        assert_eq!(bytes(ColorMap::from_srgb(Model::Cmyk, None).signals(red)), [0, 255, 255, 0]);
    }

    #[test]
    fn a_profile_of_srgb_or_of_nothing_changes_no_colour() {
        let color = Rgba::from_bytes([12, 200, 99, 40]);
        for profile in [Profile::new_srgb().icc().unwrap(), b"no profile".to_vec()] {
            assert_eq!(ColorMap::from_srgb(Model::Rgb, Some(&profile)).color(color), color);
        }
    }
}
