//! The limits of the levels of H.264, HEVC and MPEG-2.

use super::Facts;

/// One level. The units of size are each codec's own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub code: i32,
    /// For a frame, and for a second.
    pub area: u64,
    pub area_rate: u64,
    /// In thousands of bits: for a second, and for the decoder's buffer.
    pub bit_rate: u32,
    pub buffer: u32,
}

const fn limits(code: i32, area: u64, area_rate: u64, bit_rate: u32, buffer: u32) -> Limits {
    Limits { code, area, area_rate, bit_rate, buffer }
}

/// ITU-T H.264, table A-1, in macroblocks. Each comes with the macroblocks of all the frames that a decoder holds.
pub type H264Level = (Limits, u64);

pub const H264: [H264Level; 20] = [
    (limits(10, 99, 1_485, 64, 175), 396),
    (limits(9, 99, 1_485, 128, 350), 396),
    (limits(11, 396, 3_000, 192, 500), 900),
    (limits(12, 396, 6_000, 384, 1_000), 2_376),
    (limits(13, 396, 11_880, 768, 2_000), 2_376),
    (limits(20, 396, 11_880, 2_000, 2_000), 2_376),
    (limits(21, 792, 19_800, 4_000, 4_000), 4_752),
    (limits(22, 1_620, 20_250, 4_000, 4_000), 8_100),
    (limits(30, 1_620, 40_500, 10_000, 10_000), 8_100),
    (limits(31, 3_600, 108_000, 14_000, 14_000), 18_000),
    (limits(32, 5_120, 216_000, 20_000, 20_000), 20_480),
    (limits(40, 8_192, 245_760, 20_000, 25_000), 32_768),
    (limits(41, 8_192, 245_760, 50_000, 62_500), 32_768),
    (limits(42, 8_704, 522_240, 50_000, 62_500), 34_816),
    (limits(50, 22_080, 589_824, 135_000, 135_000), 110_400),
    (limits(51, 36_864, 983_040, 240_000, 240_000), 184_320),
    (limits(52, 36_864, 2_073_600, 240_000, 240_000), 184_320),
    (limits(60, 139_264, 4_177_920, 240_000, 240_000), 696_320),
    (limits(61, 139_264, 8_355_840, 480_000, 480_000), 696_320),
    (limits(62, 139_264, 16_711_680, 800_000, 800_000), 696_320),
];

/// ITU-T H.265, tables A.8 and A.9, in luma samples and for the Main tier.
pub const HEVC: [Limits; 13] = [
    limits(30, 36_864, 552_960, 128, 350),
    limits(60, 122_880, 3_686_400, 1_500, 1_500),
    limits(63, 245_760, 7_372_800, 3_000, 3_000),
    limits(90, 552_960, 16_588_800, 6_000, 6_000),
    limits(93, 983_040, 33_177_600, 10_000, 10_000),
    limits(120, 2_228_224, 66_846_720, 12_000, 12_000),
    limits(123, 2_228_224, 133_693_440, 20_000, 20_000),
    limits(150, 8_912_896, 267_386_880, 25_000, 25_000),
    limits(153, 8_912_896, 534_773_760, 40_000, 40_000),
    limits(156, 8_912_896, 1_069_547_520, 60_000, 60_000),
    limits(180, 35_651_584, 1_069_547_520, 60_000, 60_000),
    limits(183, 35_651_584, 2_139_095_040, 120_000, 120_000),
    limits(186, 35_651_584, 4_278_190_080, 240_000, 240_000),
];

/// ITU-T H.262, tables 8-11 to 8-14, in luma samples. Each comes with its name, its longest sides and its frame rate.
pub type Mpeg2Level = (Limits, &'static str, [usize; 3]);

pub const MPEG2_MAIN: [Mpeg2Level; 4] = [
    (limits(10, 101_376, 3_041_280, 4_000, 476), "Low", [352, 288, 30]),
    (limits(8, 414_720, 10_368_000, 15_000, 1_836), "Main", [720, 576, 30]),
    (limits(6, 1_658_880, 47_001_600, 60_000, 7_341), "High-1440", [1440, 1152, 60]),
    (limits(4, 2_211_840, 62_668_800, 80_000, 9_782), "High", [1920, 1152, 60]),
];

pub const MPEG2_422: [Mpeg2Level; 2] = [
    (limits(5, 437_760, 11_059_200, 50_000, 9_438), "Main", [720, 608, 30]),
    (limits(2, 2_211_840, 62_668_800, 300_000, 47_186), "High", [1920, 1152, 60]),
];

impl Limits {
    /// Whether it allows frames of these `sides` at `rate`. No side may be over the root of eight times the area.
    pub fn allows_frames(&self, sides: [usize; 2], rate: f64) -> bool {
        let [width, height] = sides.map(|side| side as u64);
        width * height <= self.area
            && width.max(height).pow(2) <= 8 * self.area
            && ((width * height) as f64 * rate) as u64 <= self.area_rate
    }

    /// Whether it allows the bit rate and the buffer that are known, in a profile or a tier that has `factor` times its own.
    pub fn allows_bits(&self, facts: &Facts<'_>, factor: f64) -> bool {
        let most = |thousands: u32| f64::from(thousands) * 1000.0 * factor;
        facts.bit_rate.is_none_or(|rate| rate <= most(self.bit_rate))
            && facts.buffer.is_none_or(|model| model.rate <= most(self.bit_rate) && model.size <= most(self.buffer))
    }
}

/// The input's level if that `fits`, or else the lowest that does.
pub fn choose<T: Copy>(levels: &[T], is_inputs: impl Fn(&T) -> bool, fits: impl Fn(&T) -> bool) -> Option<T> {
    levels.iter().filter(|level| fits(level)).min_by_key(|level| !is_inputs(level)).copied()
}
