//! The second stage of compression: none or Snappy, on a whole texture or on chunks of it.

use std::borrow::Cow;

use super::section::{self, Pieces};
use super::{Refusal, damaged, too_large};

// The upper half of an image's type. The first two also stand in the table of compressors.
const UNCOMPRESSED: u8 = 0xa;
const SNAPPY: u8 = 0xb;
const CHUNKED: u8 = 0xc;

// The types of sections.
const DECODE_INSTRUCTIONS: u8 = 1;
const COMPRESSOR_TABLE: u8 = 2;
const SIZE_TABLE: u8 = 3;
const OFFSET_TABLE: u8 = 4;

/// No element of Snappy gives more than 64 bytes for 3.
const MOST_EXPANSION: usize = 22;

struct Chunk<'a> {
    data: &'a [u8],
    snappy: bool,
    /// Of its part of the texture.
    length: usize,
}

impl<'a> Chunk<'a> {
    fn new(compressor: u8, data: &'a [u8]) -> Result<Chunk<'a>, Refusal> {
        let length = match compressor {
            UNCOMPRESSED => data.len(),
            SNAPPY => snap::raw::decompress_len(data).map_err(|_| bad_snappy())?,
            _ => return Err(damaged("the frame names an unknown compressor")),
        };
        if length / MOST_EXPANSION > data.len() {
            return Err(bad_snappy());
        }
        Ok(Chunk { data, snappy: compressor == SNAPPY, length })
    }
}

fn bad_snappy() -> Refusal {
    damaged("the frame's Snappy data is not valid")
}

/// How a texture is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Packing {
    pub snappy: bool,
    /// How many there are, if there are decode instructions.
    pub chunks: Option<usize>,
}

impl Packing {
    /// The upper half of the image's type, and its data. Chunks end where blocks do.
    pub fn pack(self, texture: &[u8], block_bytes: usize) -> Result<(u8, Pieces<'_>), Refusal> {
        let mut encoder = snap::raw::Encoder::new();
        let mut compress = |data| match self.snappy.then(|| encoder.compress_vec(data)) {
            Some(Ok(packed)) if packed.len() < data.len() => (SNAPPY, Cow::Owned(packed)),
            _ => (UNCOMPRESSED, Cow::Borrowed(data)),
        };
        let Some(count) = self.chunks else {
            let (compressor, data) = compress(texture);
            return Ok((compressor, vec![data]));
        };
        let blocks = texture.len() / block_bytes;
        let count = count.min(blocks);
        let start = |chunk: usize| (chunk * (blocks / count) + chunk.min(blocks % count)) * block_bytes;
        let (compressors, chunks): (Vec<_>, Pieces<'_>) =
            (0..count).map(|chunk| compress(&texture[start(chunk)..start(chunk + 1)])).unzip();
        let sizes = chunks.iter().map(|chunk| u32::try_from(chunk.len()).map(u32::to_le_bytes));
        let sizes = sizes.collect::<Result<Vec<_>, _>>().map_err(|_| too_large())?.into_flattened();
        let mut tables = section::wrap(COMPRESSOR_TABLE, vec![compressors.into()])?;
        tables.extend(section::wrap(SIZE_TABLE, vec![sizes.into()])?);
        let mut data = section::wrap(DECODE_INSTRUCTIONS, tables)?;
        data.extend(chunks);
        Ok((CHUNKED, data))
    }
}

/// A texture as a frame has it.
pub struct Packed<'a> {
    pub packing: Packing,
    chunks: Vec<Chunk<'a>>,
    stored_bytes: usize,
}

impl<'a> Packed<'a> {
    /// Whether this is the upper half of an image's type.
    pub fn is_known(compressor: u8) -> bool {
        matches!(compressor, UNCOMPRESSED | SNAPPY | CHUNKED)
    }

    pub fn read(compressor: u8, data: &'a [u8]) -> Result<Packed<'a>, Refusal> {
        let chunked = compressor == CHUNKED;
        let chunks = if chunked { read_chunks(data)? } else { vec![Chunk::new(compressor, data)?] };
        // Encoders leave a chunk as it is if Snappy does not shrink it, so one that has it speaks for all.
        let snappy = chunks.iter().any(|chunk| chunk.snappy);
        Ok(Packed {
            packing: Packing { snappy, chunks: chunked.then_some(chunks.len()) },
            chunks,
            stored_bytes: data.len(),
        })
    }

    /// The bytes that the texture claims to have.
    pub fn length(&self) -> usize {
        self.chunks.iter().fold(0, |sum, chunk| sum.saturating_add(chunk.length))
    }

    /// Whether the frame's size bounds [`Packed::length`], which it need not where chunks share their data.
    pub fn is_bounded(&self) -> bool {
        self.length() / MOST_EXPANSION <= self.stored_bytes
    }

    pub fn unpack(&self) -> Result<Cow<'a, [u8]>, Refusal> {
        if let [Chunk { data, snappy: false, .. }] = self.chunks[..] {
            return Ok(data.into());
        }
        let (mut texture, mut start) = (vec![0; self.length()], 0);
        for chunk in &self.chunks {
            let part = &mut texture[start..start + chunk.length];
            if chunk.snappy {
                snap::raw::Decoder::new().decompress(chunk.data, part).map_err(|_| bad_snappy())?;
            } else {
                part.copy_from_slice(chunk.data);
            }
            start += chunk.length;
        }
        Ok(texture.into())
    }
}

fn read_chunks(mut data: &[u8]) -> Result<Vec<Chunk<'_>>, Refusal> {
    let (DECODE_INSTRUCTIONS, mut instructions) = section::take(&mut data)? else {
        return Err(damaged("the frame lacks its decode instructions"));
    };
    let (mut compressors, mut sizes, mut offsets) = (&[][..], &[][..], None);
    while !instructions.is_empty() {
        match section::take(&mut instructions)? {
            (COMPRESSOR_TABLE, table) => compressors = table,
            (SIZE_TABLE, table) => sizes = table,
            (OFFSET_TABLE, table) => offsets = Some(table),
            _ => {}
        }
    }
    let agrees = |table: &[u8]| table.len() == 4 * compressors.len();
    if compressors.is_empty() || !agrees(sizes) || !offsets.is_none_or(agrees) {
        return Err(damaged("the frame's tables of chunks do not agree"));
    }
    let entry = |table: &[u8], index: usize| u32::from_le_bytes(table.as_chunks().0[index]) as usize;
    let mut end = 0;
    let chunk = |(index, &compressor)| {
        let start = offsets.map_or(end, |table| entry(table, index));
        end = start.saturating_add(entry(sizes, index));
        Chunk::new(compressor, data.get(start..end).ok_or_else(|| damaged("a chunk lies outside the frame"))?)
    };
    compressors.iter().enumerate().map(chunk).collect()
}
