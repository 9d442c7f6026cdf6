//! x265, which is told the key frames and steered by an offset on each frame.

use super::levels::{self, Limits};
use super::{Facts, Follower, Knob, Level, Named, QualityAim, Settings, settings};
use crate::source::BufferModel;

/// FFmpeg's default is 28.
const COARSEST: f64 = 24.0;

pub struct X265;

impl Follower for X265 {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        if facts.survey.tools.is_intra_profile {
            return settings!["x265-params" = "keyint=1"];
        }
        // An I-frame that is not asked to be an IDR frame is a key frame only after the least interval.
        let params = format!("keyint=-1:min-keyint={}:open-gop=0:scenecut=0", 1 << 29);
        settings!["x265-params" = if facts.b_frames == Some(0) { params + ":bframes=0" } else { params }]
    }

    fn takes_types(&self, _: Option<&str>, b_frames: usize) -> bool {
        // It looks no further ahead than a frame whose type it is told, and B-frames gain little without that.
        b_frames == 0
    }

    fn level(&self, facts: &Facts<'_>) -> Option<Level> {
        let Facts { size, rate, survey, .. } = *facts;
        let sides = [size.width, size.height].map(|side| side.next_multiple_of(8));
        let fits = |limits: &Limits| limits.allows_frames(sides, rate);
        let is_inputs = |limits: &Limits| facts.level == Some(limits.code);
        let Some(limits) = levels::choose(&levels::HEVC, is_inputs, fits) else {
            let named = Named { name: "8.5".into(), settings: Vec::new() };
            return Some(Level { named, excess: Some(format!("{size} at this rate")) });
        };
        // From level 4 on, the High tier allows at least this many times the bits.
        let is_high = survey.tools.is_high_tier && limits.code >= 120;
        let factor = if is_high { 2.5 } else { 1.0 };
        // x265 finds the lowest level by itself. It holds a stream to the bit rate of one that is named, which would
        // starve a stream whose input did not keep to that.
        let has_room = facts.budget <= f64::from(limits.bit_rate) * 1000.0 * factor;
        if !is_inputs(&limits) || !limits.allows_bits(facts, factor) || !has_room {
            return None;
        }
        let name = format!("{}.{}", limits.code / 30, limits.code % 30 / 3);
        let is_lowest = levels::HEVC.into_iter().find(fits) == Some(limits) && !is_high;
        let params = format!("level-idc={name}:high-tier={}", u8::from(is_high));
        let settings = if is_lowest { Vec::new() } else { settings!["x265-params" = params] };
        Some(Level { named: Named { name, settings }, excess: None })
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        // It gives most blocks a finer QP than their slice's.
        let start = (facts.survey.quantizer? - 8.0).clamp(4.0, 48.0);
        // FFmpeg takes an offset as a share of all the QPs of the format.
        let steps = 51.0 + 6.0 * (f64::from(facts.stored.depths.1) - 8.0);
        Some(QualityAim { knob: Some(Knob::Offset(steps)), coarsest: COARSEST, ..QualityAim::fixed(start) })
    }

    fn buffer(&self, model: BufferModel, _: &Facts<'_>) -> Option<Settings> {
        let [strict, hrd] = [model.is_constant && model.is_filled, model.is_signalled].map(u8::from);
        Some(settings!["x265-params" = format!("strict-cbr={strict}:hrd={hrd}")])
    }
}
