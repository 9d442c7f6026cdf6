//! What an image file holds besides its pixels, and how to put that into another.
//!
//! Each format has a `read`, which keeps what it found before any damage, and a `write`, which takes out of a
//! [`Metadata`] what it stores. Whatever is left over is named in a warning.

mod bmp;
mod bytes;
mod exif;
mod exr;
mod gif;
mod ifd;
mod jpeg;
mod photoshop;
mod png;
mod tiff;
mod values;
mod webp;
mod xmp;

use anyhow::{Context, Result};
pub use jpeg::{Steps, finer};
use values::{Density, Native, Text, Unit};

use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::pad::avutil::nearest_ratio;
use crate::pad::units::{Orientation, Ratio};

/// The formats whose metadata we read and write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageKind {
    Jpeg,
    Png,
    Webp,
    Tiff,
    Bmp,
    Exr,
    Gif,
}

/// An image that has just been encoded, and is to get metadata.
pub struct Recipient<'a> {
    pub kind: Option<ImageKind>,
    /// What messages call its format.
    pub name: &'a str,
    /// Its picture, upright.
    pub canvas: &'a Picture,
    /// Makes a small JPEG of the canvas, if that can be done.
    pub thumbnail: fn(&Picture) -> Result<Option<Vec<u8>>>,
}

/// The metadata of one image file.
#[derive(Clone, Default)]
pub struct Metadata {
    format: Option<ImageKind>,
    icc: Option<Vec<u8>>,
    /// A TIFF structure with no picture.
    exif: Option<Vec<u8>>,
    xmp: Option<Vec<u8>>,
    iptc: Option<Vec<u8>>,
    /// Image resource blocks, other than those that have a field here.
    photoshop: Vec<u8>,
    texts: Vec<Text>,
    /// Of the upright picture.
    density: Option<Density>,
    native: Vec<Native>,
    /// The names of what no output can keep.
    lost: Vec<&'static str>,
    orientation: Option<Orientation>,
    plays: Option<u32>,
    cut: bool,
    /// Whether the pixels fail their checksum.
    corrupt: bool,
    /// For luma and chroma of the upright picture.
    jpeg_steps: Option<[Steps; 2]>,
    /// PNG's bit depth and colour type.
    png_samples: [u8; 2],
    lossless_webp: bool,
    compression: Option<&'static str>,
    half_float: bool,
    /// TIFF's colours are multiplied by alpha, and FFmpeg hands them on that way.
    premultiplied: bool,
}

impl Metadata {
    /// Reads a whole file. One of an unknown kind has no metadata.
    pub fn read(bytes: &[u8]) -> Metadata {
        type Parse = fn(&[u8], &mut Metadata) -> Option<()>;
        let (format, read): (ImageKind, Parse) = match bytes {
            [0xff, 0xd8, 0xff, ..] => (ImageKind::Jpeg, jpeg::read),
            [0x89, b'P', b'N', b'G', ..] => (ImageKind::Png, png::read),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => (ImageKind::Webp, webp::read),
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => (ImageKind::Tiff, tiff::read),
            [b'B', b'M', ..] => (ImageKind::Bmp, bmp::read),
            [0x76, 0x2f, 0x31, 0x01, ..] => (ImageKind::Exr, exr::read),
            [b'G', b'I', b'F', b'8', ..] => (ImageKind::Gif, gif::read),
            [b'q', b'o', b'i', b'f', ..] => {
                return Metadata { cut: !bytes.ends_with(&1u64.to_be_bytes()), ..Metadata::default() };
            }
            _ => return Metadata::default(),
        };
        let mut found = Metadata { format: Some(format), ..Metadata::default() };
        found.cut = read(bytes, &mut found).is_none();
        found.orientation = found.orientation.or_else(|| exif::orientation(found.exif.as_ref()?));
        if found.is_transposed() {
            found.density = found.density.map(Density::transposed);
            let transposed = |steps: Steps| std::array::from_fn(|index| steps[index % 8 * 8 + index / 8]);
            found.jpeg_steps = found.jpeg_steps.map(|tables| tables.map(transposed));
        }
        found
    }

    /// What turns the stored picture upright, if the file says.
    pub fn orientation(&self) -> Option<Orientation> {
        self.orientation
    }

    /// How often an animation plays, with 0 for ever.
    pub fn plays(&self) -> Option<u32> {
        self.plays
    }

    /// Whether this is a TIFF whose colours are multiplied by their alpha. A TIFF made from it says the same.
    pub fn is_premultiplied(&self) -> bool {
        self.premultiplied
    }

    pub fn is_lossless_webp(&self) -> bool {
        self.lossless_webp
    }

    pub fn is_animated_webp(&self) -> bool {
        self.format == Some(ImageKind::Webp) && self.plays.is_some()
    }

    /// Whether the file ends before its own structure does.
    pub fn is_cut(&self) -> bool {
        self.cut
    }

    /// What the file's own structure shows to be wrong with it.
    pub fn damage(&self) -> Option<&'static str> {
        if self.is_cut() {
            return Some("the image ends before its structure does");
        }
        self.corrupt.then_some("the picture fails its checksum")
    }

    pub fn without_icc(&self) -> Metadata {
        Metadata { icc: None, ..self.clone() }
    }

    pub fn icc(&self) -> Option<&[u8]> {
        self.icc.as_deref()
    }

    /// Supplies a profile from elsewhere, unless the file has its own.
    pub fn suggest_icc(&mut self, profile: &[u8]) {
        self.icc.get_or_insert_with(|| profile.to_vec());
    }

    /// Supplies the shape of the output's pixels, unless the file has a density. FFmpeg reads one as the other.
    pub fn suggest_sar(&mut self, sar: Ratio) {
        self.density = self.density.or(Density::new(sar.num.into(), sar.den.into(), Unit::None));
    }

    /// The shape of the upright picture's pixels, as FFmpeg reads it from the density.
    pub fn sar(&self) -> Option<Ratio> {
        self.density.and_then(|density| nearest_ratio(density.x / density.y, 0xffff))
    }

    /// For a TIFF or an EXR, the nearest lossless compression that FFmpeg's encoder of that same format has.
    pub fn compression(&self) -> Option<&'static str> {
        self.compression
    }

    /// Whether this is an EXR of 16-bit floats, which FFmpeg 5.1 decodes as 32-bit ones.
    pub fn is_half_float(&self) -> bool {
        self.half_float
    }

    /// What the file holds that someone could miss, as a warning would name it.
    pub fn names(&self) -> Vec<&'static str> {
        let fields = [
            (self.icc.is_some(), "ICC profile"),
            (self.exif.is_some(), "EXIF"),
            (self.xmp.is_some(), "XMP"),
            (self.iptc.is_some(), "IPTC"),
            (!self.photoshop.is_empty(), "Photoshop resources"),
            (!self.texts.is_empty(), "comments"),
            (self.density.is_some_and(Density::is_deliberate), "pixel density"),
        ];
        let fields = fields.into_iter().filter_map(|(present, name)| present.then_some(name));
        let mut names = Vec::new();
        for name in fields.chain(self.native.iter().filter_map(|item| item.name)).chain(self.lost.iter().copied()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Adds this metadata to `file`, which is the bytes of `to`.
    pub fn embed(&self, to: &Recipient<'_>, file: Vec<u8>, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let Recipient { kind, name: codec, canvas, .. } = *to;
        let mut rest = self.updated(to, warnings)?;
        let file = match kind {
            Some(ImageKind::Jpeg) => jpeg::write(&file, &mut rest),
            Some(ImageKind::Png) => png::write(&file, &mut rest),
            Some(ImageKind::Webp) => webp::write(&file, &mut rest, canvas.size),
            Some(ImageKind::Tiff) => tiff::write(file, &mut rest, canvas.format.descriptor().alpha),
            Some(ImageKind::Bmp) => bmp::write(file, &mut rest),
            Some(ImageKind::Exr) => exr::write(&file, &mut rest),
            Some(ImageKind::Gif) => gif::write(file, &mut rest),
            None => Some(file),
        };
        let names = rest.names();
        if !names.is_empty() {
            warnings.add(
                WarningCode::MetadataLost,
                format!("the {codec} output does not keep the source's {}", names.join(", ")),
            );
        }
        file.with_context(|| format!("cannot add metadata to the {codec} output: it is malformed, or too large"))
    }

    /// A JPEG's quantisation steps, for the luma and the chroma of the upright picture.
    pub fn jpeg_steps(&self) -> Option<&[Steps; 2]> {
        self.jpeg_steps.as_ref()
    }

    /// A copy that describes `to`.
    fn updated(&self, to: &Recipient<'_>, warnings: &mut Warnings) -> Result<Metadata> {
        use ImageKind::*;
        let Recipient { kind, canvas, .. } = *to;
        let mut new = self.clone();
        let descriptor = canvas.format.descriptor();
        let grey = descriptor.components.len() < 3 && !descriptor.palette && !matches!(kind, Some(Gif | Webp | Bmp));
        let misfit = match self.icc().and_then(|profile| profile.get(16..20)) {
            Some(b"GRAY") if !grey => Some("grey"),
            Some(b"RGB ") if grey => Some("RGB"),
            Some(b"CMYK") => Some("CMYK"),
            Some(b"Lab ") => Some("Lab"),
            _ => None,
        };
        if let Some(model) = misfit {
            let output = if grey { "grey" } else { "RGB" };
            warnings.add(
                WarningCode::ProfileDropped,
                format!("the ICC profile is for {model} and the output is {output}, so it was dropped"),
            );
            new.icc = None;
        }
        if let Some(exif) = &mut new.exif {
            let had_thumbnail = exif::update(exif, canvas.size, self.is_transposed());
            if let Some(directory) = had_thumbnail {
                let thumbnail = if kind == Some(Jpeg) { (to.thumbnail)(canvas)? } else { None };
                let room = |jpeg: &Vec<u8>| exif.len() + jpeg.len() + exif::THUMBNAIL_OVERHEAD <= jpeg::EXIF_BYTES;
                let added = thumbnail.filter(room).and_then(|jpeg| exif::add_thumbnail(exif, directory, &jpeg));
                if added.is_none() && matches!(kind, Some(Jpeg | Png | Webp | Tiff)) {
                    new.lost.push("EXIF thumbnail");
                }
            }
        }
        new.xmp = new.xmp.map(|packet| xmp::update(packet, canvas.size));
        Ok(new)
    }

    fn is_transposed(&self) -> bool {
        self.orientation.is_some_and(|orientation| orientation.transpose)
    }

    /// Takes out what only `format` can hold, if the source has that format.
    fn take_native(&mut self, format: ImageKind) -> Vec<Native> {
        if self.format == Some(format) { std::mem::take(&mut self.native) } else { Vec::new() }
    }
}
