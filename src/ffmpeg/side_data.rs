//! The kinds of side data that we act on, and the layouts of those that FFmpeg's bindings leave out.
//!
//! FFmpeg only ever appends to its lists of kinds, so the numbers hold for every version that has the kind.

use std::ffi::c_int;

use crate::pad::units::{Rect, Size};

/// A kind of side data: its number on a stream or packet, and on a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SideKind {
    pub(super) packet: c_int,
    pub(super) frame: c_int,
    pub name: &'static str,
}

const NONE: c_int = -1;

const fn kind(packet: c_int, frame: c_int, name: &'static str) -> SideKind {
    SideKind { packet, frame, name }
}

pub const DISPLAY_MATRIX: SideKind = kind(5, 6, "the display matrix");
pub const STEREO: SideKind = kind(6, 2, "the stereo 3D layout");
pub const BUFFER_MODEL: SideKind = kind(10, NONE, "the buffer model");
pub const MASTERING: SideKind = kind(20, 11, "HDR10 mastering display data");
pub const SPHERICAL: SideKind = kind(21, 13, "the 360-degree projection");
pub const LIGHT_LEVEL: SideKind = kind(22, 14, "HDR10 light levels");
pub const CAPTIONS: SideKind = kind(23, 1, "closed captions");
pub const ACTIVE_FORMAT: SideKind = kind(26, 7, "the active format description");
pub const ICC: SideKind = kind(28, 15, "the ICC profile");
pub const DOLBY_RECORD: SideKind = kind(29, NONE, "Dolby Vision");
pub const HDR10_PLUS: SideKind = kind(31, 17, "HDR10+");
pub const AMBIENT: SideKind = kind(35, 26, "the ambient viewing environment");
pub const CROP: SideKind = kind(36, NONE, "the container's crop");
pub const EXIF: SideKind = kind(40, 31, "EXIF");
pub const PAN_SCAN: SideKind = kind(NONE, 0, "the pan and scan area");
pub(super) const REGIONS: SideKind = kind(NONE, 18, "the regions of interest");
pub(super) const CODING: SideKind = kind(NONE, 19, "the quantizers");
pub const TIMECODE: SideKind = kind(NONE, 16, "the timecode in the video's SEI");
pub const USER_DATA: SideKind =
    kind(NONE, 20, "the user data in the video's SEI, such as a camera's date and exposure");
pub const DOLBY_RPU: SideKind = kind(NONE, 23, "Dolby Vision");
pub const DOLBY: SideKind = kind(NONE, 24, "Dolby Vision");
pub const HDR_VIVID: SideKind = kind(NONE, 25, "HDR Vivid");

/// The kinds that a first frame tells of its whole stream.
pub const OF_FRAMES: [SideKind; 11] =
    [DISPLAY_MATRIX, STEREO, MASTERING, SPHERICAL, LIGHT_LEVEL, ICC, HDR10_PLUS, AMBIENT, DOLBY_RPU, DOLBY, HDR_VIVID];

/// The side data of a stream.
#[derive(Debug, Clone, Default)]
pub struct SideData(pub(super) Vec<(c_int, Vec<u8>)>);

impl SideData {
    pub fn get(&self, kind: SideKind) -> Option<&[u8]> {
        self.0.iter().find(|(number, _)| *number == kind.packet).map(|(_, bytes)| &bytes[..])
    }

    pub fn remove(&mut self, kind: SideKind) {
        self.0.retain(|(number, _)| *number != kind.packet);
    }

    pub fn set(&mut self, kind: SideKind, bytes: &[u8]) {
        self.remove(kind);
        self.0.push((kind.packet, bytes.to_vec()));
    }
}

fn ints<const N: usize>(bytes: &[u8]) -> Option<[i32; N]> {
    let words = bytes.as_chunks().0.first_chunk::<N>()?;
    Some(words.map(i32::from_ne_bytes))
}

/// The terms a, b, c and d of a display matrix.
pub fn display_matrix(bytes: &[u8]) -> Option<[f64; 4]> {
    ints::<9>(bytes).map(|m| [m[0], m[1], m[3], m[4]].map(f64::from))
}

/// What a container's crop leaves of a frame of `size`, if that is anything.
pub fn crop(bytes: &[u8], size: Size) -> Option<Rect> {
    let [top, bottom, left, right] = bytes.as_chunks().0.first_chunk()?.map(|word| u32::from_le_bytes(word) as usize);
    Rect::cropped(size, [left, top, right, bottom])
}

/// The side data for a container's `crop` of a frame of `size`.
pub fn crop_bytes(Rect { x, y, size: rest }: Rect, size: Size) -> Vec<u8> {
    [y, size.height - y - rest.height, x, size.width - x - rest.width].map(|cut| (cut as u32).to_le_bytes()).concat()
}

/// Whether user data is an encoder's note of itself: x264's, x265's, Apple's or FFmpeg's.
pub fn is_signature(user_data: &[u8]) -> bool {
    let uuids: [&[u8]; 4] = [b"\xdc\x45\xe9\xbd", b"\x2c\xa2\xde\x09", b"\x47\x56\x4a\xdc", b"\x59\x94\x8b\x28"];
    uuids.iter().any(|start| user_data.starts_with(start))
}

/// `AVMasteringDisplayMetadata`: x and y of red, green, blue and white, then the least and most nits.
pub fn mastering(bytes: &[u8]) -> Option<[f64; 10]> {
    let words = ints::<22>(bytes).filter(|words| words[20] != 0 && words[21] != 0)?;
    Some(std::array::from_fn(|index| f64::from(words[2 * index]) / f64::from(words[2 * index + 1].max(1))))
}

/// `AVContentLightMetadata`: MaxCLL and MaxFALL.
pub fn light_level(bytes: &[u8]) -> Option<[i32; 2]> {
    ints(bytes)
}

/// Whether an `AVStereo3D` packs two views into each frame, as opposed to one.
pub fn packs_two_views(bytes: &[u8]) -> bool {
    ints(bytes).is_some_and(|[kind]| matches!(kind, 1 | 2 | 4..=7))
}

/// The profile in an `AVDOVIDecoderConfigurationRecord`.
pub fn dolby_profile(bytes: &[u8]) -> Option<u8> {
    bytes.get(2).copied()
}

/// Rewrites level 5, the active area, of an `AVDOVIMetadata`. `change` maps the left, right, top and bottom bars.
pub fn move_dolby_area(bytes: &mut [u8], change: impl Fn([u16; 4]) -> [u16; 4]) -> Option<()> {
    if cfg!(not(ffmpeg_7_1)) {
        // The struct has no blocks yet, and no encoder takes it.
        return None;
    }
    // The struct starts with five sizes, of which the last two are the offset and size of its blocks, and then their count.
    const WORD: usize = size_of::<usize>();
    let sizes = bytes.as_chunks::<WORD>().0.first_chunk::<5>()?.map(usize::from_ne_bytes);
    let count = usize::try_from(ints::<1>(bytes.get(5 * WORD..)?)?[0]).ok()?;
    let block = |index: usize| sizes[3] + index * sizes[4];
    let index = (0..count).find(|&index| bytes.get(block(index)) == Some(&5)).unwrap_or(count);
    let area = bytes.get_mut(block(index)..block(index) + 12)?;
    let old = if index < count { area[4..].as_chunks().0.first_chunk()?.map(u16::from_ne_bytes) } else { [0; 4] };
    area[0] = 5;
    area[4..].copy_from_slice(change(old).map(u16::to_ne_bytes).as_flattened());
    bytes[5 * WORD..][..4].copy_from_slice(&(count.max(index + 1) as i32).to_ne_bytes());
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kinds_of_frames_have_ffmpegs_numbers() {
        use ffmpeg_next::ffi::AVFrameSideDataType::*;
        let pairs = [
            (PAN_SCAN, AV_FRAME_DATA_PANSCAN),
            (CAPTIONS, AV_FRAME_DATA_A53_CC),
            (STEREO, AV_FRAME_DATA_STEREO3D),
            (DISPLAY_MATRIX, AV_FRAME_DATA_DISPLAYMATRIX),
            (ACTIVE_FORMAT, AV_FRAME_DATA_AFD),
            (MASTERING, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
            (SPHERICAL, AV_FRAME_DATA_SPHERICAL),
            (LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL),
            (ICC, AV_FRAME_DATA_ICC_PROFILE),
            (TIMECODE, AV_FRAME_DATA_S12M_TIMECODE),
            (HDR10_PLUS, AV_FRAME_DATA_DYNAMIC_HDR_PLUS),
            (REGIONS, AV_FRAME_DATA_REGIONS_OF_INTEREST),
            (CODING, AV_FRAME_DATA_VIDEO_ENC_PARAMS),
            (USER_DATA, AV_FRAME_DATA_SEI_UNREGISTERED),
            (DOLBY_RPU, AV_FRAME_DATA_DOVI_RPU_BUFFER),
            (DOLBY, AV_FRAME_DATA_DOVI_METADATA),
            (HDR_VIVID, AV_FRAME_DATA_DYNAMIC_HDR_VIVID),
        ];
        pairs.into_iter().for_each(|(kind, number)| assert_eq!(kind.frame, number as c_int, "{}", kind.name));
    }

    #[test]
    fn the_active_area_is_moved_only_where_ffmpeg_has_one() {
        // Five sizes and a count, then one block of level 5. In an older FFmpeg, these bytes are other fields.
        let sizes = [0usize, 0, 0, 48, 12].map(usize::to_ne_bytes);
        let area = |bars: [u16; 4]| [&[5, 0, 0, 0], bars.map(u16::to_ne_bytes).as_flattened()].concat();
        let head = [sizes.as_flattened(), &1i32.to_ne_bytes(), &[0; 4]].concat();
        let mut bytes = [head.clone(), area([0, 0, 10, 20])].concat();
        move_dolby_area(&mut bytes, |bars| bars.map(|bar| bar + 1));
        assert_eq!(bytes, [head, area(if cfg!(ffmpeg_7_1) { [1, 1, 11, 21] } else { [0, 0, 10, 20] })].concat());
    }
}
