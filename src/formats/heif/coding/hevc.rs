//! HEVC in HEIF: the parameter sets lie in `hvcC`, and each NAL unit of the item follows its length.

use mp4_atom::{Atom, HvcCArray, Hvcc};

use super::bits::Bits;
use crate::pad::layout::Model;
use crate::pad::samples::Samples;

const VPS: u8 = 32;
const SPS: u8 = 33;
const PPS: u8 = 34;

/// Whether a picture parameter set lets blocks bypass the transform and the quantizer.
pub fn is_lossless(mut config: &[u8]) -> bool {
    let bypasses = |pps: &Vec<u8>| {
        let bytes = payload(pps);
        let mut bits = Bits::new(&bytes);
        bits.skip_codes(2)?;
        bits.skip(7);
        bits.skip_codes(3)?;
        bits.skip(2);
        let has_qp_delta = bits.flag()?;
        bits.skip_codes(2 + usize::from(has_qp_delta))?;
        bits.skip(3);
        bits.flag()
    };
    Hvcc::decode_body(&mut config).is_ok_and(|config| {
        let arrays = config.arrays.iter().filter(|array| array.nal_unit_type == PPS);
        arrays.flat_map(|array| &array.nalus).any(|pps| bypasses(pps) == Some(true))
    })
}

/// From a bitstream with start codes to the body of `hvcC` and the item's data.
pub fn pack(bitstream: &[u8], samples: Samples) -> Option<(Vec<u8>, Vec<u8>)> {
    let starts: Vec<_> = memchr::memmem::find_iter(bitstream, &[0, 0, 1]).chain([bitstream.len()]).collect();
    let mut arrays =
        [VPS, SPS, PPS].map(|nal_unit_type| HvcCArray { completeness: true, nal_unit_type, nalus: vec![] });
    let mut data = Vec::new();
    for pair in starts.windows(2) {
        let unit = &bitstream[pair[0] + 3..pair[1]];
        let unit = &unit[..=unit.iter().rposition(|&byte| byte != 0)?];
        match unit[0] >> 1 {
            kind @ VPS..=PPS => arrays[usize::from(kind - VPS)].nalus.push(unit.to_vec()),
            ..VPS => [&u32::try_from(unit.len()).ok()?.to_be_bytes(), unit].iter().for_each(|part| data.extend(*part)),
            _ => {}
        }
    }
    let sps = payload(arrays[1].nalus.first()?);
    let [layers, profile, tier_and_level @ ..] = *sps.first_chunk::<13>()?;
    let config = Hvcc {
        general_profile_space: profile >> 6,
        general_tier_flag: profile & 0x20 != 0,
        general_profile_idc: profile & 0x1f,
        general_profile_compatibility_flags: *tier_and_level.first_chunk()?,
        general_constraint_indicator_flags: *tier_and_level[4..].first_chunk()?,
        general_level_idc: tier_and_level[10],
        chroma_format_idc: match (samples.model, samples.chroma.width * samples.chroma.height) {
            (Model::Grey, _) => 0,
            (_, 4) => 1,
            (_, 2) => 2,
            _ => 3,
        },
        bit_depth_luma_minus8: samples.bits as u8 - 8,
        bit_depth_chroma_minus8: samples.bits as u8 - 8,
        num_temporal_layers: (layers >> 1 & 7) + 1,
        temporal_id_nested: layers & 1 != 0,
        length_size_minus_one: 3,
        arrays: arrays.into(),
        ..Hvcc::new()
    };
    let mut body = Vec::new();
    config.encode_body(&mut body).ok()?;
    (!data.is_empty()).then_some((body, data))
}

/// What follows a NAL unit's header, without the bytes that keep it from looking like a start code.
fn payload(unit: &[u8]) -> Vec<u8> {
    (2..unit.len()).filter(|&at| unit[at - 2..=at] != [0, 0, 3]).map(|at| unit[at]).collect()
}
