//! AV1 in HEIF: an item is the OBUs of one temporal unit. The fields are those of sections 5.5 and 5.9 of AV1.

use std::borrow::Cow;

use mp4_atom::{Atom, Av1c};

use super::Header;
use super::bits::Bits;
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::layout::Model;
use crate::pad::samples::{Number, Samples};
use crate::pad::units::Size;

const SEQUENCE_HEADER: u8 = 1;
const TEMPORAL_DELIMITER: u8 = 2;
const FRAME_HEADER: u8 = 3;
const FRAME: u8 = 6;
/// The fields of `av1C` before its own OBUs.
const CONFIG_BYTES: usize = 4;

struct Obu<'a> {
    kind: u8,
    whole: &'a [u8],
    payload: &'a [u8],
}

fn obus(mut bytes: &[u8]) -> impl Iterator<Item = Obu<'_>> {
    std::iter::from_fn(move || {
        let first = *bytes.first()?;
        let (mut start, mut end) = (1 + usize::from(first & 4 != 0), bytes.len());
        if first & 2 != 0 {
            let count = bytes.get(start..)?.iter().take(8).position(|byte| byte & 0x80 == 0)? + 1;
            let length = bytes[start..start + count].iter().rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
            start += count;
            end = end.min(start + length);
        }
        let (whole, rest) = bytes.split_at(end);
        bytes = rest;
        Some(Obu { kind: first >> 3 & 15, whole, payload: whole.get(start..)? })
    })
}

/// `data`, after the configuration's sequence header if it has none of its own.
pub fn with_sequence_header<'a>(config: &[u8], data: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
    if obus(&data).any(|obu| obu.kind == SEQUENCE_HEADER) {
        return data;
    }
    [config.get(CONFIG_BYTES..).unwrap_or_default(), &data].concat().into()
}

pub fn header(config: &[u8], data: &[u8]) -> Option<Header> {
    let data = with_sequence_header(config, data.into());
    let sequence = Sequence::find(&data)?;
    let frame = obus(&data).find(|obu| matches!(obu.kind, FRAME | FRAME_HEADER));
    let Av1c { high_bitdepth, twelve_bit, monochrome, chroma_subsampling_x, chroma_subsampling_y, .. } =
        sequence.config;
    let bits = 8 + 2 * (u32::from(high_bitdepth) + u32::from(twelve_bit));
    let chroma = Size::new(1 + usize::from(chroma_subsampling_x), 1 + usize::from(chroma_subsampling_y));
    Some(Header {
        size: sequence.size,
        samples: match monochrome {
            true => Samples::new(Model::Grey, Number::Unsigned, bits),
            false => Samples { chroma, ..Samples::new(Model::Yuv, Number::Unsigned, bits) },
        },
        tags: sequence.tags,
        lossless: frame.and_then(|frame| sequence.quantizer(frame.payload)) == Some(0),
    })
}

/// From an encoder's temporal unit to the body of `av1C` and the item's data.
pub fn pack(bitstream: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut config = Vec::new();
    Sequence::find(bitstream)?.config.encode_body(&mut config).ok()?;
    let kept: Vec<_> = obus(bitstream).filter(|obu| obu.kind != TEMPORAL_DELIMITER).map(|obu| obu.whole).collect();
    Some((config, kept.concat()))
}

/// A sequence header, with what it takes to find the way through a frame's.
struct Sequence {
    config: Av1c,
    size: Size,
    tags: ColorTags,
    is_reduced: bool,
    has_decoder_model: bool,
    frame_id_bits: u32,
    order_hint_bits: u32,
    /// The side of a superblock.
    block: usize,
    /// `None` where each frame chooses.
    screen_tools: Option<bool>,
    chooses_integer_vectors: bool,
    has_superres: bool,
}

impl Sequence {
    fn find(data: &[u8]) -> Option<Sequence> {
        let mut bits = Bits::new(obus(data).find(|obu| obu.kind == SEQUENCE_HEADER)?.payload);
        let mut config = Av1c { seq_profile: bits.number(3)? as u8, ..Av1c::default() };
        bits.skip(1);
        let is_reduced = bits.flag()?;
        let mut has_decoder_model = false;
        match is_reduced {
            true => config.seq_level_idx_0 = bits.number(5)? as u8,
            false => has_decoder_model = operating_points(&mut bits, &mut config)?,
        }
        let (width_bits, height_bits) = (bits.number(4)? + 1, bits.number(4)? + 1);
        let size = Size::new(bits.number(width_bits)? as usize + 1, bits.number(height_bits)? as usize + 1);
        let frame_id_bits = if !is_reduced && bits.flag()? { bits.number(4)? + bits.number(3)? + 3 } else { 0 };
        let block = if bits.flag()? { 128 } else { 64 };
        bits.skip(2);
        let (mut screen_tools, mut chooses_integer_vectors, mut order_hint_bits) = (None, true, 0);
        if !is_reduced {
            bits.skip(4);
            let has_order_hint = bits.flag()?;
            bits.skip(if has_order_hint { 2 } else { 0 });
            screen_tools = if bits.flag()? { None } else { Some(bits.flag()?) };
            if screen_tools != Some(false) {
                chooses_integer_vectors = bits.flag()?;
                bits.skip((!chooses_integer_vectors).into());
            }
            order_hint_bits = if has_order_hint { bits.number(3)? + 1 } else { 0 };
        }
        let has_superres = bits.flag()?;
        bits.skip(2);
        let tags = color(&mut bits, &mut config)?;
        Some(Sequence {
            config,
            size,
            tags,
            is_reduced,
            has_decoder_model,
            frame_id_bits,
            order_hint_bits,
            block,
            screen_tools,
            chooses_integer_vectors,
            has_superres,
        })
    }

    /// The base quantizer of a key frame, with none of the tools that lossless encoders leave alone.
    fn quantizer(&self, frame: &[u8]) -> Option<u32> {
        let mut bits = Bits::new(frame);
        // A new frame, a key frame, and shown.
        if self.has_decoder_model || (!self.is_reduced && bits.number(4)? != 1) {
            return None;
        }
        let updates_cdf = !bits.flag()?;
        let screen_tools = self.screen_tools.or_else(|| bits.flag())?;
        bits.skip(u32::from(screen_tools && self.chooses_integer_vectors) + self.frame_id_bits);
        let has_own_size = !self.is_reduced && bits.flag()?;
        bits.skip(self.order_hint_bits);
        if has_own_size || (self.has_superres && bits.flag()?) {
            return None;
        }
        bits.skip_optional(32)?;
        bits.skip(u32::from(screen_tools) + u32::from(!self.is_reduced && updates_cdf));
        let has_even_tiles = bits.flag()?;
        has_even_tiles.then(|| self.skip_tiles(&mut bits)).flatten()?;
        bits.number(8)
    }

    fn skip_tiles(&self, bits: &mut Bits<'_>) -> Option<()> {
        let Size { width, height } = self.size.in_blocks(Size::new(self.block, self.block));
        let log2 = |count: usize, unit: usize| count.div_ceil(unit).next_power_of_two().ilog2();
        let least_columns = log2(width, 4096 / self.block);
        let least_tiles = least_columns.max(log2(width * height, 4096 * 2304 / (self.block * self.block)));
        let mut raise = |mut log: u32, blocks: usize| {
            while log < log2(blocks.min(64), 1) && bits.flag()? {
                log += 1;
            }
            Some(log)
        };
        let columns = raise(least_columns, width)?;
        let tiles = columns + raise(least_tiles.saturating_sub(columns), height)?;
        bits.skip(if tiles > 0 { tiles + 2 } else { 0 });
        Some(())
    }
}

/// Takes the first one's level and tier. Gives whether there is a decoder model.
fn operating_points(bits: &mut Bits<'_>, config: &mut Av1c) -> Option<bool> {
    let mut delay_bits = None;
    if bits.flag()? {
        bits.skip(64);
        let has_even_times = bits.flag()?;
        bits.skip_codes(has_even_times.into())?;
        if bits.flag()? {
            delay_bits = Some(bits.number(5)? + 1);
            bits.skip(42);
        }
    }
    let has_display_delays = bits.flag()?;
    for index in 0..=bits.number(5)? {
        bits.skip(12);
        let level = bits.number(5)? as u8;
        let tier = level > 7 && bits.flag()?;
        if index == 0 {
            (config.seq_level_idx_0, config.seq_tier_0) = (level, tier);
        }
        if let Some(count) = delay_bits {
            bits.skip_optional(2 * count + 1)?;
        }
        if has_display_delays {
            bits.skip_optional(4)?;
        }
    }
    Some(delay_bits.is_some())
}

fn color(bits: &mut Bits<'_>, config: &mut Av1c) -> Option<ColorTags> {
    config.high_bitdepth = bits.flag()?;
    config.twelve_bit = config.seq_profile == 2 && config.high_bitdepth && bits.flag()?;
    config.monochrome = config.seq_profile != 1 && bits.flag()?;
    let mut tags = ColorTags::NONE;
    if bits.flag()? {
        (tags.primaries, tags.transfer, tags.matrix) = (bits.number(8)?, bits.number(8)?, Matrix(bits.number(8)?));
    }
    let is_srgb = !config.monochrome && (tags.primaries, tags.transfer, tags.matrix) == (1, 13, Matrix::IDENTITY);
    tags.full_range = Some(is_srgb || bits.flag()?);
    (config.chroma_subsampling_x, config.chroma_subsampling_y) = match config.seq_profile {
        _ if config.monochrome => (true, true),
        _ if is_srgb => (false, false),
        0 => (true, true),
        1 => (false, false),
        _ if !config.twelve_bit => (true, false),
        _ if bits.flag()? => (true, bits.flag()?),
        _ => (false, false),
    };
    if config.chroma_subsampling_y && !config.monochrome {
        config.chroma_sample_position = bits.number(2)? as u8;
        // Unknown, at the left, and at the top left.
        tags.chroma_location = [0, 1, 3, 0][usize::from(config.chroma_sample_position)];
    }
    Some(tags)
}
