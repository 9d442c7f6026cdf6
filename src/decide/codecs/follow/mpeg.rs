//! FFmpeg's own encoders of the MPEG family, which are told each frame's type and quantizer.

use super::levels::{self, Mpeg2Level};
use super::{ENDLESS, Facts, Follower, Knob, Level, Named, QualityAim, Settings, settings};
use crate::pad::units::Size;
use crate::source::BufferModel;

/// A threshold that no change of scene reaches.
const NO_SCENES: u32 = 1_000_000_000;

/// MPEG-2's profile with no B-frames.
const SIMPLE: i32 = 5;

/// H.263, MPEG-4 and their kin, and Motion JPEG.
pub struct Mpeg;

impl Follower for Mpeg {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        let mut settings = settings!["g" = ENDLESS];
        // Motion JPEG has no such option in later versions, and no use for it.
        settings.extend((!facts.survey.is_all_intra()).then(|| ("sc_threshold", NO_SCENES.to_string())));
        settings.extend(facts.b_frames.map(|b_frames| ("bf", b_frames.to_string())));
        settings
    }

    fn takes_types(&self, _: Option<&str>, _: usize) -> bool {
        true
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        // The standards' scale has twice as many steps as FFmpeg's.
        let shift: f64 = if facts.is_on_grid { -6.0 } else { -8.0 };
        let start = (facts.survey.quantizer? * (shift / 6.0).exp2()).clamp(1.0, 31.0);
        Some(QualityAim { knob: Some(Knob::Quantizer), shift, ..QualityAim::fixed(start) })
    }
}

/// MPEG-1 and MPEG-2. Only the second has profiles and levels.
pub struct Mpeg2 {
    pub has_levels: bool,
}

impl Follower for Mpeg2 {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        let mut settings = Mpeg.key_frames(facts);
        settings.extend((facts.profile == Some(SIMPLE)).then(|| ("bf", "0".into())));
        settings.extend((!facts.has_open_gop).then(|| ("flags", "+cgop".into())));
        settings
    }

    fn takes_types(&self, _: Option<&str>, _: usize) -> bool {
        true
    }

    fn level(&self, facts: &Facts<'_>) -> Option<Level> {
        let Facts { size, rate, .. } = *facts;
        let (profile, levels): (_, &[Mpeg2Level]) = match facts.stored.chroma == Size::new(2, 2) {
            _ if !self.has_levels => return None,
            true => (4, &levels::MPEG2_MAIN),
            false => (0, &levels::MPEG2_422),
        };
        let fits = |(limits, _, [width, height, frames]): &Mpeg2Level| {
            (size.width <= *width && size.height <= *height && rate <= *frames as f64)
                && ((size.width * size.height) as f64 * rate) as u64 <= limits.area_rate
                && limits.allows_bits(facts, 1.0)
        };
        let found = levels::choose(levels, |(limits, ..)| facts.level == Some(limits.code), fits);
        let (limits, name, _) = found.or(levels.last().copied())?;
        // The Simple profile has only the Main level.
        let is_simple = facts.profile == Some(SIMPLE) && limits.code == 8;
        let settings = settings!["profile" = if is_simple { SIMPLE } else { profile }, "level" = limits.code];
        let excess = found.is_none().then(|| format!("{size} at this rate"));
        Some(Level { named: Named { name: name.into(), settings }, excess })
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        let settings = facts.survey.tools.has_intra_codes.then(|| ("intra_vlc", "1".into())).into_iter().collect();
        Some(QualityAim { settings, ..Mpeg.quality(facts)? })
    }

    fn buffer(&self, model: BufferModel, facts: &Facts<'_>) -> Option<Settings> {
        // FFmpeg aborts if it marks a constant rate, and a frame takes longer to arrive than its header can say. With
        // the two rates apart, it still fills the stream, and does not mark it. A flat macroblock takes 30 bits.
        let largest = facts.largest_frame + (facts.size.width * facts.size.height / 256 * 30) as f64;
        let is_unsafe = model.is_constant && largest > model.rate * 65_535.0 / 90_000.0;
        Some(
            [settings!["qmin" = 1], if is_unsafe { settings!["minrate" = model.rate - 1.0] } else { Vec::new() }]
                .concat(),
        )
    }
}
