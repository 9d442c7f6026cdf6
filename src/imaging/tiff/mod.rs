//! libtiff, which decodes and encodes the strips and tiles of a picture. `metadata::ifd` deals with directories.

mod handle;
mod read;
mod write;

super::bindings!("tiff");

pub use read::{Decoder, Fault};
pub use write::encode;

use crate::pad::units::Size;

/// Values of the tag Compression.
pub mod compression {
    pub const NONE: u16 = 1;
    pub const FAX_RLE: u16 = 2;
    pub const FAX_3: u16 = 3;
    pub const FAX_4: u16 = 4;
    pub const LZW: u16 = 5;
    pub const OLD_JPEG: u16 = 6;
    pub const JPEG: u16 = 7;
    pub const DEFLATE: u16 = 8;
    pub const PACKBITS: u16 = 32773;
    pub const OLD_DEFLATE: u16 = 32946;
    pub const LZMA: u16 = 34925;
    pub const ZSTD: u16 = 50000;
    pub const WEBP: u16 = 50001;
}

/// Values of the tag PhotometricInterpretation.
pub mod photometric {
    pub const MIN_IS_WHITE: u16 = 0;
    pub const MIN_IS_BLACK: u16 = 1;
    pub const RGB: u16 = 2;
    pub const PALETTE: u16 = 3;
    pub const MASK: u16 = 4;
    pub const INKS: u16 = 5;
    pub const YCBCR: u16 = 6;
    pub const CIE_LAB: u16 = 8;
    pub const ICC_LAB: u16 = 9;
}

/// How the samples of a picture are stored. A field that is a `u16` holds the code of its tag.
#[derive(Debug, Clone, Copy)]
pub struct Coding {
    pub size: Size,
    /// The size of a tile, or of a strip other than the last.
    pub chunk: Size,
    pub is_tiled: bool,
    /// Whether each sample of a pixel has chunks of its own.
    pub is_planar: bool,
    pub samples: usize,
    pub bits: u32,
    pub sample_format: u16,
    pub photometric: u16,
    /// The pixels that share a chroma sample of YCbCr.
    pub subsampling: Size,
    pub compression: u16,
    pub predictor: u16,
    pub fill_order: u16,
    pub fax_options: u32,
}

impl Coding {
    /// Whether YCbCr is the codec's own affair, so that a chunk is RGB outside it.
    pub fn hides_ycbcr(&self) -> bool {
        self.compression == compression::JPEG
            && self.photometric == photometric::YCBCR
            && self.samples == 3
            && !self.is_planar
    }

    /// The block of pixels whose luma is followed by one Cb and one Cr, or one pixel.
    pub fn unit(&self) -> Size {
        if self.hides_ycbcr() { Size::ONE } else { self.subsampling }
    }

    /// The samples that a chunk has for each pixel.
    pub fn chunk_samples(&self) -> usize {
        if self.is_planar { 1 } else { self.samples }
    }

    /// The bytes in a chunk's row of [`unit`](Coding::unit)s, when it is not compressed.
    pub fn row_bytes(&self) -> usize {
        let unit = self.unit();
        let samples = if unit == Size::ONE { self.chunk_samples() } else { unit.width * unit.height + 2 };
        (self.chunk.width.div_ceil(unit.width) * samples * self.bits as usize).div_ceil(8)
    }

    /// Every chunk, in the order of the file.
    pub fn chunks(self) -> impl Iterator<Item = Chunk> {
        let Size { width: across, height: down } = self.size.in_blocks(self.chunk);
        (0..across * down * self.samples / self.chunk_samples()).map(move |index| {
            let (x, y) = (index % across * self.chunk.width, index / across % down * self.chunk.height);
            let size =
                Size::new(self.chunk.width.min(self.size.width - x), self.chunk.height.min(self.size.height - y));
            let rows = if self.is_tiled { self.chunk.height } else { size.height };
            let bytes = rows.div_ceil(self.unit().height) * self.row_bytes();
            Chunk { index, sample: index / (across * down), x, y, size, rows, bytes }
        })
    }
}

/// A strip or a tile.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub index: usize,
    /// The first of a pixel's samples that it holds.
    pub sample: usize,
    /// The part of the picture that it holds.
    pub x: usize,
    pub y: usize,
    pub size: Size,
    /// Its rows, of which a tile's can lie beyond the picture, and its length when it is not compressed.
    pub rows: usize,
    pub bytes: usize,
}

/// Whether this libtiff has the codec.
pub fn has_codec(compression: u16) -> bool {
    // SAFETY: a look-up in a static table.
    unsafe { ffi::TIFFIsCODECConfigured(compression) != 0 }
}
