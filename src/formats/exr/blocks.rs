//! One block of pixels through the crate's compression.
//!
//! The crate takes a block's length for its area times the bytes of a pixel, which is untrue of subsampled channels.
//! For those it gets a header that makes the product right.

use anyhow::{Context, Result};
use exr::compression::Compression;
use exr::math::{RoundingMode, Vec2};
use exr::meta::BlockDescription;
use exr::meta::attribute::{
    ChannelDescription, ChannelList, IntegerBounds, LevelMode, LineOrder, SampleType, TileDescription,
};
use exr::meta::header::Header;

/// Whether a channel with this `sampling` can lie in the data window.
pub fn is_on_grid(header: &Header, sampling: Vec2<usize>) -> bool {
    let IntegerBounds { position, size } = header.data_window();
    let divides = |step: usize, start: i32, length: usize| {
        step > 0 && length.is_multiple_of(step) && (start.unsigned_abs() as usize).is_multiple_of(step)
    };
    divides(sampling.0, position.0, size.0)
        && divides(sampling.1, position.1, size.1)
        && (sampling == Vec2(1, 1) || !header.blocks.has_tiles())
}

/// The row, the channel and the length of each line in the block at `area` of the data window.
pub fn lines(header: &Header, area: IntegerBounds) -> impl Iterator<Item = (usize, usize, usize)> {
    (area.position.1 as usize..area.end().1 as usize).flat_map(move |y| {
        let channels = header.channels.list.iter().enumerate();
        channels
            .filter(move |(_, channel)| y.is_multiple_of(channel.sampling.1))
            .map(move |(index, channel)| (y, index, line_bytes(channel, area)))
    })
}

fn line_bytes(channel: &ChannelDescription, area: IntegerBounds) -> usize {
    area.size.0 / channel.sampling.0 * channel.sample_type.bytes_per_sample()
}

fn is_subsampled(header: &Header) -> bool {
    header.channels.list.iter().any(|channel| channel.sampling != Vec2(1, 1))
}

fn is_bytewise(compression: Compression) -> bool {
    matches!(compression, Compression::Uncompressed | Compression::RLE | Compression::ZIP1 | Compression::ZIP16)
}

pub fn can_decompress(header: &Header) -> bool {
    let rows = header.compression.scan_lines_per_block();
    let has_like_blocks = header.channels.list.iter().all(|channel| rows.is_multiple_of(channel.sampling.1));
    let first = IntegerBounds::from_dimensions((header.layer_size.0, rows));
    match header.compression {
        compression if is_bytewise(compression) || !is_subsampled(header) => true,
        Compression::B44 | Compression::B44A => has_like_blocks,
        _ => has_like_blocks && length(header, first).is_multiple_of(first.size.area()),
    }
}

pub fn can_compress(header: &Header) -> bool {
    can_decompress(header)
        && !(is_subsampled(header) && matches!(header.compression, Compression::B44 | Compression::B44A))
}

fn length(header: &Header, area: IntegerBounds) -> usize {
    lines(header, area).map(|(.., length)| length).sum()
}

/// A header for one block of `size`.
fn stand_in(compression: Compression, channels: ChannelList, size: Vec2<usize>) -> (Header, IntegerBounds) {
    let tiles = TileDescription { tile_size: size, level_mode: LevelMode::Singular, rounding_mode: RoundingMode::Down };
    let header = Header::new("block".into(), size, Default::default());
    let header = header.with_encoding(compression, BlockDescription::Tiles(tiles), LineOrder::Increasing);
    (Header { channels, ..header }, IntegerBounds::from_dimensions(size))
}

fn stand_in_for_subsampled(header: &Header, area: IntegerBounds) -> (Header, IntegerBounds) {
    let length = length(header, area);
    let size = if is_bytewise(header.compression) { Vec2(length, 1) } else { area.size };
    stand_in(header.compression, ChannelList { bytes_per_pixel: length / size.area(), ..header.channels.clone() }, size)
}

pub fn compress(header: &Header, bytes: Vec<u8>, area: IntegerBounds) -> Result<Vec<u8>> {
    let other = (is_subsampled(header) && !bytes.is_empty()).then(|| stand_in_for_subsampled(header, area));
    let (header, area) = other.as_ref().map_or((header, area), |(header, area)| (header, *area));
    header.compression.compress_image_section_to_le(header, bytes, area).context("cannot compress the EXR")
}

/// The [`lines`] of a block, or `None` if it is damaged.
pub fn decompress(header: &Header, bytes: Vec<u8>, area: IntegerBounds) -> Option<Vec<u8>> {
    let length = length(header, area);
    let lines = match header.compression {
        _ if bytes.len() == length || length == 0 => bytes,
        Compression::DWAA(_) | Compression::DWAB(_) if !has_sound_counts(header, &bytes, area) => return None,
        _ if !is_subsampled(header) => expand(header, bytes, area)?,
        Compression::B44 | Compression::B44A => expand_b44(header, &bytes, area)?,
        _ => {
            let (header, area) = stand_in_for_subsampled(header, area);
            expand(&header, bytes, area)?
        }
    };
    (lines.len() == length).then_some(lines)
}

/// DWA's block starts with the sizes of its sections, for which the crate takes memory unchecked.
fn has_sound_counts(header: &Header, bytes: &[u8], area: IntegerBounds) -> bool {
    const COUNTS: usize = 10;
    // It codes whole squares of 8x8, and a table of Huffman codes.
    let most = 4 * (area.size + Vec2(8, 8)).area() * header.channels.bytes_per_pixel + (1 << 17);
    bytes.as_chunks().0.iter().take(COUNTS).all(|&count| u64::from_le_bytes(count) <= most as u64)
}

fn expand(header: &Header, bytes: Vec<u8>, area: IntegerBounds) -> Option<Vec<u8>> {
    header.compression.decompress_image_section_from_le(header, bytes, area, false).ok()
}

/// The crate misplaces B44's subsampled channels. They follow one another, so each can be a picture of its own.
fn expand_b44(header: &Header, mut bytes: &[u8], area: IntegerBounds) -> Option<Vec<u8>> {
    /// A square of 4x4 halves takes 14 bytes, or 3 if its third is at least this.
    const FLAT: u8 = 13 << 2;
    let mut planes = Vec::new();
    for channel in &header.channels.list {
        let size = channel.subsampled_resolution(area.size);
        if channel.sample_type != SampleType::F16 {
            planes.push(bytes.split_off(..4 * size.area())?.to_vec());
            continue;
        }
        let mut squares = 0..size.0.div_ceil(4) * size.1.div_ceil(4);
        let length = squares.try_fold(0, |at, _| Some(at + if *bytes.get(at + 2)? >= FLAT { 3 } else { 14 }))?;
        let mut own = bytes.split_off(..length)?.to_vec();
        // What is as long as its pixels would pass for uncompressed.
        own.extend((length == 2 * size.area()).then_some(0));
        let alone = ChannelDescription { sampling: Vec2(1, 1), ..channel.clone() };
        let (header, area) = stand_in(header.compression, ChannelList::new([alone].into_iter().collect()), size);
        planes.push(expand(&header, own, area)?);
    }
    let mut planes: Vec<_> = planes.iter().map(Vec::as_slice).collect();
    let lines = lines(header, area).map(|(_, index, length)| planes[index].split_off(..length));
    lines.collect::<Option<Vec<_>>>().map(|lines| lines.concat())
}
