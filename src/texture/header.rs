//! The shape of a texture, checked against the file's length before any memory is taken.

use std::io::{ErrorKind, Read, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use dds::header::{Caps, Caps2, DdsFlags, Dx9Header, Dx10Header, DxgiFormat, ParseOptions, RawHeader};
use dds::header::{Header as Parsed, ResourceDimension};

use super::{Plain, TexelFormat};
use crate::pad::layout::Extent;
use crate::pad::limits;
use crate::pad::units::Size;

/// The first bytes of every DDS file.
pub const MAGIC: [u8; 4] = Parsed::MAGIC;
/// The most memory that the levels of one texture may take.
pub const MOST_BYTES: u64 = 8 << 30;
/// What a row takes in memory at the least.
const SHORTEST_ROW: usize = 64;
/// Tools append notes of their own. A tail this short is never taken for texels.
const SHORT_TAIL: u64 = 256;
const ADVICE: &str = "export the texture again";

/// What a texture's slices are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextureKind {
    /// One row of texels to a layer.
    Line,
    Flat,
    Cube,
    Volume,
}

/// A header that is true to its file.
#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub format: TexelFormat,
    pub kind: TextureKind,
    pub size: Size,
    /// The slices of a volume; 1 for anything else.
    pub depth: usize,
    /// The elements of an array, times the faces of a cube.
    pub layers: usize,
    /// The top level and its mipmaps.
    pub levels: usize,
    /// The bytes in the file after the last level.
    pub tail: u64,
    /// Every field as it was read, so that those with no meaning here are written back.
    raw: RawHeader,
}

impl Header {
    /// Reads the header of a file of `length` bytes.
    pub fn read(reader: &mut impl Read, length: u64) -> Result<Header> {
        let mut magic = [0; 4];
        let raw = match reader.read_exact(&mut magic).and_then(|()| RawHeader::read(reader)) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                bail!("the file is cut short: it ends inside its DDS header, after {length} bytes; {ADVICE}")
            }
            other => other.context("cannot read the DDS header")?,
        };
        ensure!(magic == MAGIC, "this is not a DDS file");
        let held = length.saturating_sub(if raw.dx10.is_some() { 148 } else { 128 });
        let header = match raw.flags.contains(DdsFlags::MIPMAP_COUNT) {
            true => Header::from_raw(raw)?,
            false => Header::with_unflagged_count(raw, held)?,
        };
        let needed = header.bytes(1);
        let Some(tail) = held.checked_sub(needed) else {
            bail!(
                "the file is cut short or its header is wrong: {} needs {needed} bytes, and it has {held}; {ADVICE}",
                header.describe()
            );
        };
        let row = header.extent(0).row_bytes;
        let padded_rows = !row.is_multiple_of(4)
            && header.raw.pitch_or_linear_size as usize == row.next_multiple_of(4)
            && tail >= ((row.next_multiple_of(4) - row) * header.size.height) as u64;
        ensure!(!padded_rows, "the rows are padded to 4 bytes, which DDS does not allow; {ADVICE}");
        ensure!(
            tail < SHORT_TAIL.max(needed / 2),
            "the header is wrong: {} needs {needed} bytes, and the file has {held}; {ADVICE}",
            header.describe()
        );
        header.excess().map_or(Ok(Header { tail, ..header }), |excess| Err(anyhow!("{excess}; split the texture")))
    }

    /// The header for one flat picture. It is a legacy one where there is such a form, as more programs read those.
    pub fn plain(plain: Plain, size: Size) -> Result<Header> {
        let (dxgi, legacy) = match plain {
            Plain::Grey8 => (DxgiFormat::R8_UNORM, true),
            Plain::Rgb8 => (DxgiFormat::B8G8R8X8_UNORM, true),
            Plain::Rgba8 => (DxgiFormat::R8G8B8A8_UNORM, true),
            Plain::Grey16 => (DxgiFormat::R16_UNORM, true),
            Plain::Rgba16 => (DxgiFormat::R16G16B16A16_UNORM, false),
            Plain::GreyFloat => (DxgiFormat::R32_FLOAT, false),
            Plain::RgbaFloat => (DxgiFormat::R32G32B32A32_FLOAT, false),
        };
        let modern = Dx10Header::new_image(size.width as u32, size.height as u32, dxgi);
        let old: Option<Dx9Header> = modern.to_dx9().filter(|_| legacy);
        Header::from_raw(old.map_or(Parsed::Dx10(modern), Parsed::Dx9).to_raw())
    }

    /// Some writers count the levels and forget the flag, and others leave a stray number there. The `held` bytes tell.
    fn with_unflagged_count(raw: RawHeader, held: u64) -> Result<Header> {
        let (count, says_mipmaps) = (raw.mipmap_count as usize, raw.caps.contains(Caps::MIPMAP));
        let top = Header::from_raw(RawHeader { mipmap_count: raw.mipmap_count.min(1), ..raw })?;
        let chains = (2..=count.min(top.full_chain())).rev().map(|levels| Header { levels, ..top.clone() });
        let fits = |chain: &Header| chain.bytes(1) == held || (chain.levels == count && chain.bytes(1) < held);
        // One that says in another way that it has mipmaps is cut short.
        let stated = chains.clone().next().filter(|chain| says_mipmaps && chain.levels == count && top.bytes(1) < held);
        Ok(chains.clone().find(fits).or(stated).unwrap_or_else(|| top.clone()))
    }

    fn from_raw(raw: RawHeader) -> Result<Header> {
        // Without the file's length the crate forgives known slips, but does not take a cut file for a shorter chain.
        let parsed = Parsed::from_raw(&raw, &ParseOptions::new_permissive(None))
            .map_err(|cause| anyhow!("the DDS header is damaged ({cause}); {ADVICE}"))?;
        let line = parsed.dx10().is_some_and(|header| header.resource_dimension == ResourceDimension::Texture1D);
        let (kind, faces) = match (line, parsed.is_cube_map(), parsed.is_volume()) {
            (false, false, false) => (TextureKind::Flat, 1),
            (true, false, false) if raw.height <= 1 => (TextureKind::Line, 1),
            (false, false, true) => (TextureKind::Volume, 1),
            (false, true, false) if raw.dx10.is_some() => (TextureKind::Cube, 6),
            (false, true, false) => (TextureKind::Cube, (raw.caps2 & Caps2::CUBE_MAP_ALL_FACES).bits().count_ones()),
            _ => bail!("the DDS header is damaged: its kind of texture contradicts itself; {ADVICE}"),
        };
        let elements = parsed.array_size().max(1) as usize;
        let header = Header {
            format: TexelFormat::of(&parsed)?,
            kind,
            size: Size::new(raw.width as usize, if line { 1 } else { raw.height as usize }),
            depth: if kind == TextureKind::Volume { raw.depth as usize } else { 1 },
            layers: elements * faces as usize,
            levels: parsed.mipmap_count().get() as usize,
            tail: 0,
            raw,
        };
        let Header { size, depth, layers, levels, .. } = header;
        let empty = [size.width, size.height, depth, layers].contains(&0);
        ensure!(!empty, "the header is wrong: {} holds nothing; {ADVICE}", header.describe());
        if let Some(excess) = limits::excess(size) {
            bail!("the header is wrong or the texture too large: {excess}");
        }
        ensure!(
            depth.max(elements) <= limits::DEPTH,
            "the header is wrong or the texture too large: {} is over the limit of {} slices or layers",
            header.describe(),
            limits::DEPTH
        );
        let most = header.full_chain();
        ensure!(levels <= most, "the header is wrong: {size} cannot have {levels} levels, only {most}; {ADVICE}");
        Ok(header)
    }

    /// The same texture at another size. A chain of mipmaps that went down to one pixel still does.
    pub fn resized(&self, size: Size, depth: usize) -> Header {
        let resized = Header { size, depth, tail: 0, ..self.clone() };
        let most = resized.full_chain();
        let complete = self.levels > 1 && self.levels == self.full_chain();
        Header { levels: if complete { most } else { self.levels.min(most) }, ..resized }
    }

    /// Says why the texture is too large to hold, if it is.
    pub fn excess(&self) -> Option<String> {
        (self.bytes(SHORTEST_ROW) > MOST_BYTES)
            .then(|| format!("{} is over the limit of {} GiB for a texture", self.describe(), MOST_BYTES >> 30))
    }

    pub fn level_size(&self, level: usize) -> Size {
        Size::new(self.size.width >> level, self.size.height >> level).max(Size::ONE)
    }

    pub fn level_depth(&self, level: usize) -> usize {
        (self.depth >> level).max(1)
    }

    /// The slices of all layers at `level`.
    pub fn slices(&self, level: usize) -> usize {
        self.layers * self.level_depth(level)
    }

    pub(super) fn extent(&self, level: usize) -> Extent {
        self.format.layout().extents(self.level_size(level))[0]
    }

    pub(super) fn write(&self, writer: &mut impl Write) -> std::io::Result<()> {
        let mut raw = self.raw.clone();
        (raw.width, raw.height) = (self.size.width as u32, self.size.height as u32);
        if self.kind == TextureKind::Volume {
            raw.depth = self.depth as u32;
        }
        if self.levels > 1 || raw.mipmap_count > 1 {
            raw.mipmap_count = self.levels as u32;
        }
        if self.levels > 1 {
            raw.flags |= DdsFlags::MIPMAP_COUNT;
            raw.caps |= Caps::MIPMAP | Caps::COMPLEX;
        }
        let Extent { row_bytes, rows } = self.extent(0);
        let said = raw.flags & (DdsFlags::PITCH | DdsFlags::LINEAR_SIZE);
        if !said.is_empty() || raw.pitch_or_linear_size != 0 {
            let whole = said == DdsFlags::LINEAR_SIZE || (said != DdsFlags::PITCH && self.format.is_compressed());
            raw.pitch_or_linear_size = u32::try_from(if whole { row_bytes * rows } else { row_bytes }).unwrap_or(0);
        }
        writer.write_all(&MAGIC)?;
        raw.write(writer)
    }

    fn full_chain(&self) -> usize {
        self.size.width.max(self.size.height).max(self.depth).ilog2() as usize + 1
    }

    /// The bytes of all levels, with each row a multiple of `row_step`.
    fn bytes(&self, row_step: usize) -> u64 {
        let level = |level: usize| {
            let Extent { row_bytes, rows } = self.extent(level);
            row_bytes.next_multiple_of(row_step) as u64 * rows as u64 * self.slices(level) as u64
        };
        (0..self.levels).map(level).sum()
    }

    fn describe(&self) -> String {
        let depth = if self.kind == TextureKind::Volume { format!("x{}", self.depth) } else { String::new() };
        let counts = [(self.layers, "layers"), (self.levels, "levels")].into_iter().filter(|(count, _)| *count != 1);
        let counts: Vec<_> = counts.map(|(count, what)| format!(" in {count} {what}")).collect();
        format!("{}{depth} {}{}", self.size, self.format.name, counts.concat())
    }
}
