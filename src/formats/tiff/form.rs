//! What the samples of a directory mean, and the pixel formats that hold them.

use anyhow::{Context, Error, Result, ensure};

use super::samples::{Mapping, Slot};
use crate::diagnostics::coded;
use crate::imaging::tiff::photometric::{
    CIE_LAB, ICC_LAB, INKS, MASK, MIN_IS_BLACK, MIN_IS_WHITE, PALETTE, RGB, YCBCR,
};
use crate::imaging::tiff::{Coding, has_codec};
use crate::metadata::ifd::Listing;
use crate::metadata::tiff::EXTRA_SAMPLES;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::{Layout, Model};
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Size;

const DEPTH: u16 = 32997;

/// How the samples of a pixel lie in pictures.
#[derive(Clone, Copy)]
pub struct Form {
    /// The colours and the alpha, as their picture has them.
    pub shown: Samples,
    /// The depth in the file, and what the colours are there once they are decoded.
    pub bits: u32,
    pub photometric: u16,
    /// Which of a pixel's `count` samples is alpha.
    pub alpha: Option<usize>,
    pub count: usize,
}

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    coded!(Unsupported, "gpupad cannot read a TIFF with {what}; save it as a plain TIFF in the program that made it")
}

impl Form {
    /// Values that `are_data` stay the numbers that they are, however few bits they have.
    pub fn of(coding: &Coding, listing: &Listing, has_palette: bool, are_data: bool) -> Result<Form> {
        check_codec(coding.compression)?;
        let Coding { bits, samples: count, .. } = *coding;
        let (model, photometric) = match coding.photometric {
            YCBCR if coding.hides_ycbcr() => (Model::Rgb, RGB),
            PALETTE if has_palette => (Model::Palette, PALETTE),
            PALETTE => (Model::Grey, MIN_IS_BLACK),
            code @ (MIN_IS_WHITE | MIN_IS_BLACK | MASK) => (Model::Grey, code),
            code @ (RGB | CIE_LAB | ICC_LAB) if count < 3 => (Model::Grey, code),
            INKS if count < 4 => return Err(unsupported("fewer than four inks")),
            RGB => (Model::Rgb, RGB),
            INKS => (Model::Cmyk, INKS),
            YCBCR => (Model::Yuv, YCBCR),
            code @ (CIE_LAB | ICC_LAB) => (Model::Lab, code),
            10 => return Err(unsupported("ITU Lab colours")),
            32803 | 34892 => return Err(unsupported("a camera's raw samples")),
            32844 | 32845 => return Err(unsupported("LogLuv colours")),
            code => return Err(unsupported(format_args!("photometric interpretation {code}"))),
        };
        let number = match coding.sample_format {
            3 if matches!(bits, 16 | 24 | 32 | 64) && model != Model::Palette => Number::Float,
            3 => return Err(unsupported(format_args!("floats of {bits} bits"))),
            5 | 6 => return Err(unsupported("complex numbers")),
            2 if !matches!(model, Model::Lab | Model::Palette) && bits > 1 => Number::Signed,
            _ => Number::Unsigned,
        };
        ensure!(bits > 0, "its samples have no bits");
        let chroma = coding.unit();
        ensure!([chroma.width, chroma.height].iter().all(|side| [1, 2, 4].contains(side)), "it has no such chroma");
        let is_cut_across = |side: usize, whole: usize, unit: usize| side < whole && !side.is_multiple_of(unit);
        let refusals = [
            (bits > 64, "samples of over 64 bits"),
            (listing.integer(DEPTH).is_some_and(|depth| depth > 1), "a volume in one directory (ImageDepth)"),
            (chroma != Size::ONE && (coding.is_planar || count != 3), "subsampled YCbCr in planes or with alpha"),
            (
                is_cut_across(coding.chunk.width, coding.size.width, chroma.width)
                    || is_cut_across(coding.chunk.height, coding.size.height, chroma.height),
                "strips or tiles that split its chroma",
            ),
            (model == Model::Lab && number == Number::Float && bits != 32, "Lab in halves or doubles"),
        ];
        if let Some((_, what)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(unsupported(what));
        }

        let depth = match (model, number) {
            (Model::Lab, Number::Float) => 64,
            (_, Number::Float) if bits == 24 => 32,
            (Model::Grey | Model::Rgb | Model::Cmyk, Number::Unsigned) if !are_data => bits.max(8),
            _ => bits,
        };
        let mut shown = Samples { chroma, ..Samples::new(model, number, depth) };
        let (colors, extras) = (shown.components(), listing.integers(EXTRA_SAMPLES));
        // FFmpeg and others leave the tag out. CorelDRAW writes 999.
        let is_implied = extras.is_empty() && count == colors + 1 && matches!(model, Model::Grey | Model::Rgb);
        let stated = extras.iter().position(|code| matches!(code, 1 | 2 | 999));
        let alpha = stated.map(|index| count.saturating_sub(extras.len()).max(colors) + index);
        let alpha = alpha.or(is_implied.then_some(colors)).filter(|&index| index < count);
        let alpha = alpha.filter(|_| model != Model::Palette || matches!(bits, 8 | 16));
        shown.alpha = alpha.is_some();
        Ok(Form { shown, bits, photometric, alpha, count })
    }

    pub fn colors(&self) -> usize {
        Samples { alpha: false, ..self.shown }.components()
    }

    /// The samples that are neither colour nor alpha.
    pub fn bands(&self) -> impl Iterator<Item = usize> {
        (self.colors()..self.count).filter(|&sample| Some(sample) != self.alpha)
    }

    /// Whether a value means the same here as in `other`, alpha aside.
    pub fn is_like(&self, other: Samples) -> bool {
        (self.shown.model, self.shown.number, self.shown.bits) == (other.model, other.number, other.bits)
    }

    pub fn mapping(&self, sample: usize) -> Mapping {
        let (is_color, peak) = (sample < self.colors(), u64::MAX >> (64 - self.bits));
        let flip = match self.photometric {
            MIN_IS_WHITE if is_color && self.shown.number == Number::Unsigned => peak,
            CIE_LAB if is_color && sample > 0 && self.shown.number != Number::Float => 1 << (self.bits - 1),
            _ => 0,
        };
        match self.shown.number {
            Number::Float if self.bits == 24 => Mapping::Float24,
            Number::Float if self.bits < self.shown.bits => Mapping::Divide(match sample {
                0 => 100.0,
                1 | 2 => 256.0,
                _ => 1.0,
            }),
            _ if self.bits < self.shown.bits => Mapping::Stretch { peak: peak as u32, flip },
            _ => Mapping::Flip(flip),
        }
    }

    /// The format of the colours and the alpha, under FFmpeg's name if its own decoder gives one. Indices are grey.
    pub fn format(&self, is_planar: bool, big_endian: bool) -> PixFmt {
        let model = if self.shown.model == Model::Palette { Model::Grey } else { self.shown.model };
        let Samples { alpha, number, bits, chroma, .. } = self.shown;
        let name = match (model, bits, alpha, is_planar) {
            _ if number != Number::Unsigned => "",
            (Model::Grey, 8, false, _) => "gray",
            (Model::Grey, 8, true, _) => "ya8",
            (Model::Grey, 12, false, _) => "gray12le",
            (Model::Grey, 16, false, _) => "gray16",
            (Model::Grey, 16, true, _) => "ya16",
            (Model::Rgb, 8, false, false) => "rgb24",
            (Model::Rgb, 8, true, false) => "rgba",
            (Model::Rgb, 16, false, false) => "rgb48",
            (Model::Rgb, 16, true, false) => "rgba64",
            (Model::Rgb, 8, false, true) => "gbrp",
            (Model::Rgb, 8, true, true) => "gbrap",
            (Model::Rgb, 16, false, true) => "gbrp16",
            (Model::Rgb, 16, true, true) => "gbrap16",
            (Model::Yuv, 8, false, _) => match (chroma.width, chroma.height) {
                (1, 1) => "yuv444p",
                (2, 1) => "yuv422p",
                (2, 2) => "yuv420p",
                (1, 2) => "yuv440p",
                (4, 1) => "yuv411p",
                (4, 4) => "yuv410p",
                _ => "",
            },
            _ => "",
        };
        let order = match big_endian {
            _ if bits != 16 => "",
            true => "be",
            false => "le",
        };
        let named = (!name.is_empty()).then(|| PixFmt::from_name(&format!("{name}{order}")));
        named.flatten().unwrap_or(Samples { model, ..self.shown }.into())
    }

    /// The format of each band.
    pub fn band_format(&self) -> PixFmt {
        Form { shown: Samples::new(Model::Grey, self.shown.number, self.shown.bits), ..*self }.format(false, false)
    }

    /// One for each sample, where the colours and the alpha are in `format`.
    pub fn slots(&self, format: PixFmt) -> Result<Vec<Slot>> {
        let layout = |format| Layout::of(format).with_context(|| format!("TIFF cannot hold {format}"));
        let (main, band, mut bands) = (layout(format)?, layout(self.band_format())?, 0);
        let slot = |sample: usize| {
            let (picture, layout, index) = match sample {
                _ if sample < self.colors() => (0, &main, sample),
                _ if Some(sample) == self.alpha => (0, &main, self.colors()),
                _ => {
                    bands += 1;
                    (bands, &band, 0)
                }
            };
            let (component, big_endian) = (layout.components[index], layout.big_endian);
            Slot { picture, component, big_endian, mapping: self.mapping(sample) }
        };
        Ok((0..self.count).map(slot).collect())
    }

    /// The code value in a picture of a `sample` that the file gives as `value`, if it can have that.
    pub fn code(&self, sample: usize, value: f64) -> Option<f64> {
        let span = 2f64.powi(self.bits as i32);
        let is_whole_in = |least: f64| value.fract() == 0.0 && value >= least && value <= least + span - 1.0;
        match (self.shown.number, self.mapping(sample)) {
            (Number::Float, Mapping::Divide(divisor)) => Some(value / divisor),
            (Number::Float, _) => Some(value),
            (Number::Signed, _) => is_whole_in(-span / 2.0).then_some(value),
            (Number::Unsigned, mapping) => is_whole_in(0.0).then(|| mapping.shown(value as u64) as f64),
        }
    }
}

fn check_codec(compression: u16) -> Result<()> {
    let name = match compression {
        _ if has_codec(compression) => return Ok(()),
        33003..=33005 | 34712 => "JPEG 2000",
        34661 => "JBIG",
        22610 | 34934 => "JPEG XR",
        34887 => "LERC",
        34933 => "PNG",
        50002 | 52546 => "JPEG XL",
        code => return Err(unsupported(format_args!("compression {code}"))),
    };
    Err(unsupported(format_args!("{name} compression")))
}
