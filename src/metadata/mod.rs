//! What an image file holds besides its pixels, and how to put that into another.
//!
//! Each format has a `read`, which keeps what it found before any damage, and a `write`, which takes out of a
//! [`Metadata`] what it stores. Whatever is left over is named in a warning.

pub mod bmp;
pub mod bytes;
mod colors;
pub mod dpx;
pub mod exif;
pub mod exr;
mod gif;
pub mod ifd;
pub mod jpeg;
mod photoshop;
mod plain;
pub mod png;
pub mod strip;
pub mod tga;
pub mod tiff;
mod values;
pub mod webp;
pub mod xmp;

use anyhow::{Context, Result};
pub use jpeg::{Steps, finer};
use strip::Strip;
pub use values::{Density, Native, Text, Unit};

use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::pad::avutil::nearest_ratio;
use crate::pad::layout::Model;
use crate::pad::units::{Orientation, Ratio, Rect, Size};
use crate::pixels::{Traits, profile_model};

/// The formats whose metadata we read and write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageKind {
    Jpeg,
    Png,
    Webp,
    Tiff,
    Bmp,
    Exr,
    Gif,
    Heif,
    Jxl,
    Tga,
    Dpx,
}

/// An image that has just been encoded, and is to get metadata.
pub struct Recipient<'a> {
    pub kind: Option<ImageKind>,
    /// What messages call its format.
    pub name: &'a str,
    /// Its picture, upright.
    pub canvas: &'a Picture,
    /// The upright size of the source's picture, the part of it that is kept, and that part's place on the canvas,
    /// where it may have another size.
    pub source: Size,
    pub crop: Rect,
    pub picture: Rect,
    /// The shape of the canvas's pixels, if scaling has given them one.
    pub new_sar: Option<Ratio>,
    pub strip: Option<Strip>,
    /// Makes a small JPEG of the canvas, if that can be done.
    pub thumbnail: fn(&Picture) -> Result<Option<Vec<u8>>>,
}

impl Recipient<'_> {
    pub fn is_scaled(&self) -> bool {
        self.picture.size != self.crop.size
    }
}

/// The metadata of one image file.
#[derive(Clone, Default)]
pub struct Metadata {
    pub format: Option<ImageKind>,
    pub icc: Option<Vec<u8>>,
    /// A TIFF structure with no picture.
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
    pub iptc: Option<Vec<u8>>,
    /// Image resource blocks, other than those that have a field here.
    pub photoshop: Vec<u8>,
    pub texts: Vec<Text>,
    /// Of the upright picture.
    pub density: Option<Density>,
    pub native: Vec<Native>,
    /// The names of what no output can keep.
    pub lost: Vec<String>,
    /// Whether the format can hold metadata that nothing here reads.
    pub is_unread: bool,
    pub orientation: Option<Orientation>,
    pub plays: Option<u32>,
    /// Whether the file ends before its own structure does.
    pub cut: bool,
    /// Whether the pixels fail their checksum.
    pub corrupt: bool,
    /// For luma and chroma of the upright picture.
    pub jpeg_steps: Option<[Steps; 2]>,
    /// PNG's bit depth and colour type.
    pub png_samples: [u8; 2],
    pub lossless_webp: bool,
    /// The colour under the clear pixels of a GIF's first frame.
    pub gif_clear: Option<[u8; 3]>,
    pub compression: Option<&'static str>,
    pub half_float: bool,
    /// TIFF's colours are multiplied by alpha, and FFmpeg hands them on that way.
    pub premultiplied: bool,
}

impl Metadata {
    /// Reads a whole file.
    pub fn read(bytes: &[u8]) -> Metadata {
        type Parse = fn(&[u8], &mut Metadata) -> Option<()>;
        let (format, read): (Option<ImageKind>, Parse) = match bytes {
            [0xff, 0xd8, 0xff, ..] => (Some(ImageKind::Jpeg), jpeg::read),
            [0x89, b'P', b'N', b'G', ..] => (Some(ImageKind::Png), png::read),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => (Some(ImageKind::Webp), webp::read),
            _ if ifd::Order::of(bytes).is_some() => (Some(ImageKind::Tiff), tiff::read),
            [b'B', b'M', ..] => (Some(ImageKind::Bmp), bmp::read),
            [0x76, 0x2f, 0x31, 0x01, ..] => (Some(ImageKind::Exr), exr::read),
            [b'G', b'I', b'F', b'8', ..] => (Some(ImageKind::Gif), gif::read),
            [b'S', b'D', b'P', b'X', ..] | [b'X', b'P', b'D', b'S', ..] => (Some(ImageKind::Dpx), dpx::read),
            _ => (None, plain::read),
        };
        let mut found = Metadata { format, ..Metadata::default() };
        found.cut = read(bytes, &mut found).is_none();
        found.settled()
    }

    /// What a format's reader has found, once the orientation is known and all else describes the upright picture.
    pub fn settled(mut self) -> Metadata {
        let of_exif = || exif::orientation(self.exif.as_ref()?);
        self.orientation = self.orientation.or_else(of_exif).or_else(|| xmp::orientation(self.xmp.as_ref()?));
        if self.is_transposed() {
            self.density = self.density.map(Density::transposed);
            let transposed = |steps: Steps| std::array::from_fn(|index| steps[index % 8 * 8 + index / 8]);
            self.jpeg_steps = self.jpeg_steps.map(|tables| tables.map(transposed));
        }
        self
    }

    /// Notes an item that no output can keep.
    pub fn lose(&mut self, name: impl Into<String>) {
        self.lost.push(name.into());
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

    /// What the file's own structure shows to be wrong with it.
    pub fn damage(&self) -> Option<&'static str> {
        if self.cut {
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

    /// Supplies the shape of the output's pixels, unless the file has a density.
    pub fn suggest_sar(&mut self, sar: Ratio, kind: Option<ImageKind>) {
        let sar = if kind == Some(ImageKind::Tiff) { sar.inverse() } else { sar };
        self.density = self.density.or(Density::new(sar.num.into(), sar.den.into(), Unit::None));
    }

    /// The shape of the upright picture's pixels. The more of them there are to an inch, the narrower each is.
    ///
    /// Outside TIFF, a density with no unit is the shape itself, as FFmpeg writes it.
    pub fn sar(&self) -> Option<Ratio> {
        let Density { x, y, unit } = self.density?;
        nearest_ratio(if unit == Unit::None && self.format != Some(ImageKind::Tiff) { x / y } else { y / x }, 0xffff)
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
    pub fn names(&self) -> Vec<&str> {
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
        for name in
            fields.chain(self.native.iter().filter_map(|item| item.name)).chain(self.lost.iter().map(String::as_str))
        {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Moves into `file`, which is the bytes of `to`, all that its format holds. `self` is [`Metadata::updated`].
    pub fn embed(&mut self, to: &Recipient<'_>, file: Vec<u8>) -> Result<Vec<u8>> {
        let Recipient { kind, name, canvas, .. } = *to;
        let file = match kind {
            Some(ImageKind::Jpeg) => jpeg::write(&file, self),
            Some(ImageKind::Png) => png::write(&file, self),
            Some(ImageKind::Webp) => webp::write(&file, self, canvas.size),
            Some(ImageKind::Tiff) => tiff::write(file, self, canvas.format.descriptor().alpha),
            Some(ImageKind::Bmp) => bmp::write(file, self),
            Some(ImageKind::Exr) => exr::write(&file, self),
            Some(ImageKind::Gif) => gif::write(file, self),
            Some(ImageKind::Tga) => tga::write(file, self),
            Some(ImageKind::Dpx) => dpx::write(file, self, to),
            // Their own writers store it as they go.
            Some(ImageKind::Heif | ImageKind::Jxl) => Some(file),
            None => plain::write(file, self),
        };
        file.with_context(|| format!("cannot add metadata to the {name} output: it is malformed, or too large"))
    }

    /// Names all that is still here as left out of the output, whose format is called `name`.
    pub fn warn_of_rest(&self, name: &str, warnings: &mut Warnings) {
        let names = self.names().join(", ");
        if !names.is_empty() {
            warnings.add(WarningCode::MetadataLost, format!("the {name} output does not keep the source's {names}"));
        }
    }

    /// Whether [`Metadata::updated`] may look at the canvas's pixels, to make a thumbnail.
    pub fn has_thumbnail(&self) -> bool {
        self.exif.is_some()
    }

    /// A JPEG's quantisation steps, for the luma and the chroma of the upright picture.
    pub fn jpeg_steps(&self) -> Option<&[Steps; 2]> {
        self.jpeg_steps.as_ref()
    }

    /// A copy that describes `to`.
    pub fn updated(&self, to: &Recipient<'_>, warnings: &mut Warnings) -> Result<Metadata> {
        use ImageKind::*;
        let Recipient { kind, canvas, .. } = *to;
        let mut new = self.clone();
        if let Some(strip) = to.strip {
            new.strip(strip);
        }
        let model = match Traits::of(canvas.format).model {
            Model::Grey if !matches!(kind, Some(Gif | Webp | Bmp)) => Model::Grey,
            model @ (Model::Cmyk | Model::Lab) => model,
            _ => Model::Rgb,
        };
        if let Some(described) = self.icc().and_then(profile_model).filter(|described| *described != model) {
            let [described, model] = [described, model].map(|model| match model {
                Model::Grey => "grey",
                Model::Cmyk => "CMYK",
                Model::Lab => "Lab",
                _ => "RGB",
            });
            let text = format!("the ICC profile is for {described} and the output is {model}, so it was dropped");
            warnings.add(WarningCode::ProfileDropped, text);
            new.icc = None;
        }
        if let Some(sar) = to.new_sar {
            new.density = new.density.filter(|density| density.unit != Unit::None);
            new.density = new.density.map(|density| Density { y: density.x * sar.value(), ..density });
            new.suggest_sar(sar, kind);
        }
        // HEIF's viewers differ on a tag that no property backs, so each is left to show what it did.
        let is_heif = kind == Some(Heif) && self.format == kind;
        let turn = Some(self.orientation.unwrap_or_default()).filter(|turn| !is_heif || *turn != Orientation::UPRIGHT);
        if let Some(exif) = &mut new.exif {
            let had_thumbnail = exif::update(exif, canvas.size, turn);
            if let Some(directory) = had_thumbnail {
                let thumbnail = if kind == Some(Jpeg) { (to.thumbnail)(canvas)? } else { None };
                let room = |jpeg: &Vec<u8>| exif.len() + jpeg.len() + exif::THUMBNAIL_OVERHEAD <= jpeg::EXIF_BYTES;
                let added = thumbnail.filter(room).and_then(|jpeg| exif::add_thumbnail(exif, directory, &jpeg));
                if added.is_none() && matches!(kind, Some(Jpeg | Png | Webp | Tiff | Heif | Jxl)) {
                    new.lose("EXIF thumbnail");
                }
            }
        }
        new.xmp = new.xmp.map(|packet| xmp::detach(xmp::update(packet, to, turn.is_some(), warnings)));
        Ok(new)
    }

    /// Undoes what [`Metadata::updated`] did to the `source`'s XMP about attached pictures and clips, as they are kept.
    pub fn restore_attachments(&mut self, source: Option<&[u8]>, to: &Recipient<'_>) {
        let kept = source.and_then(|packet| to.strip.map_or(Some(packet.to_vec()), |strip| strip.xmp(packet.to_vec())));
        self.xmp = kept.map(|packet| xmp::update(packet, to, true, &mut Warnings::default()));
    }

    pub fn is_transposed(&self) -> bool {
        self.orientation.is_some_and(|orientation| orientation.transpose)
    }

    /// Takes out what only `format` can hold, if the source has that format.
    pub fn take_native(&mut self, format: ImageKind) -> Vec<Native> {
        if self.format == Some(format) { std::mem::take(&mut self.native) } else { Vec::new() }
    }
}
