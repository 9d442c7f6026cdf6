//! x264, which is told each frame's type and steered by its CRF.

use super::levels::{self, H264Level};
use super::{Facts, Follower, Knob, Level, Named, QualityAim, Settings, settings};
use crate::pad::layout::Model;
use crate::pad::units::Size;
use crate::source::BufferModel;

/// The levels that allow fields: ITU-T H.264, table A-4.
const WITH_FIELDS: std::ops::RangeInclusive<i32> = 21..=41;
/// With our settings, this keeps more than FFmpeg's default of 23 does with x264's.
const COARSEST: f64 = 20.0;

const LOOKAHEAD: usize = 20;

pub struct X264;

impl Follower for X264 {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        if facts.survey.tools.is_intra_profile {
            return settings!["g" = 1];
        }
        // An I-frame that is not asked to be an IDR frame is a key frame only after the least interval.
        let least = if facts.has_open_gop { 1 } else { 1 << 29 };
        let mut settings = settings!["g" = 1 << 30, "keyint_min" = least, "sc_threshold" = 0];
        if let Some(b_frames) = facts.b_frames {
            let pyramid = if facts.survey.reordering > 1 { "normal" } else { "none" };
            settings.extend(settings!["bf" = b_frames, "b_strategy" = 0, "b-pyramid" = pyramid]);
            settings.extend(settings!["x264-params" = "open-gop=1"]);
        }
        settings
    }

    fn takes_types(&self, preset: Option<&str>, _: usize) -> bool {
        // This one has no B-frames.
        !matches!(preset, Some("ultrafast" | "0"))
    }

    fn profile(&self, facts: &Facts<'_>) -> Option<Named> {
        // A higher profile follows from the pixel format.
        let (name, value) = match facts.profile? & 0xff {
            66 if !facts.is_interlaced => ("Constrained Baseline", "baseline"),
            77 | 88 => ("Main", "main"),
            100 => ("High", "high"),
            _ => return None,
        };
        Some(Named { name: name.into(), settings: settings!["profile" = value] })
    }

    fn level(&self, facts: &Facts<'_>) -> Option<Level> {
        let (code, excess) = match find_level(facts) {
            Ok((limits, _)) => (limits.code, None),
            Err(Some((limits, _))) => {
                (limits.code, Some(format!("interlaced {}, as fields end at level 4.1", facts.size)))
            }
            Err(None) => (62, Some(format!("{} at this rate", facts.size))),
        };
        let name = if code == 9 { "1b".into() } else { format!("{}.{}", code / 10, code % 10) };
        Some(Level { named: Named { settings: settings!["level" = name], name }, excess })
    }

    fn hurry(&self, facts: &Facts<'_>) -> Option<(&'static str, Settings)> {
        let survey = facts.is_followed.then_some(facts.survey)?;
        // Quality can be steered only once frames come out, and until the last goes in.
        let lookahead = if survey.is_whole { (survey.frames / 6).clamp(10, LOOKAHEAD) } else { LOOKAHEAD };
        // On the grid, finding the input's own vectors again leaves next to nothing to code. A camera's are found at
        // once, but those that x264 chose with care take as much care. B-pyramids show that where it has not signed.
        let (subq, refs) = match facts.is_on_grid {
            true if survey.tools.is_by_x264 || survey.reordering > 1 => (6, 3),
            true => (3, 1),
            false => (4, 2),
        };
        let settings = settings![
            "subq" = subq,
            "motion-est" = "dia",
            "mixed-refs" = 1,
            "rc-lookahead" = lookahead,
            "weightp" = u8::from(survey.tools.weighs_prediction),
            // The input's encoder has already chosen what the eye can spare, so what is left is kept as it is.
            "psy" = 0,
            "aq-strength" = 0.3,
            "x264-params" = format!("chroma-me=0:deadzone-inter=12:ref={}", refs.min(most_references(facts))),
        ];
        Some(("veryfast", settings))
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        // A QP counts from lower in a deeper format, and a CRF does not. x264 gives briefer frames a coarser QP.
        let depth = 6.0 * (f64::from(facts.stored.depths.1) - 8.0);
        let shift = -2.5 - depth - 2.4 * (facts.rate.clamp(1.0, 100.0) / 25.0).log2();
        let start = facts.survey.quantizer.map_or(COARSEST, |first| (first + shift + 2.0).clamp(6.0, 45.0));
        Some(QualityAim { knob: Some(Knob::Crf), shift, coarsest: COARSEST, ..QualityAim::fixed(start) })
    }

    fn buffer(&self, model: BufferModel, _: &Facts<'_>) -> Option<Settings> {
        Some(match (model.is_signalled, model.is_constant) {
            (true, true) => settings!["nal-hrd" = "cbr"],
            (true, false) => settings!["nal-hrd" = "vbr"],
            (false, true) => settings!["x264-params" = format!("filler={}", u8::from(model.is_filled))],
            (false, false) => Vec::new(),
        })
    }
}

/// The canvas in macroblocks.
fn macroblocks(facts: &Facts<'_>) -> [usize; 2] {
    let Size { width, height } = facts.size;
    [width.div_ceil(16), height.div_ceil(16).next_multiple_of(1 + usize::from(facts.is_interlaced))]
}

/// The level to keep to. Failing that, the lowest that would do if it allowed fields.
fn find_level(facts: &Facts<'_>) -> Result<H264Level, Option<H264Level>> {
    let (stored, sides) = (facts.stored, macroblocks(facts));
    let held = match facts.b_frames {
        Some(0) => 1,
        Some(_) if facts.survey.reordering < 2 => 2,
        _ => 4,
    };
    // Table A-2.
    let factor = match facts.profile.map(|profile| profile & 0xff) {
        Some(66 | 77 | 88) => 1.2,
        _ if stored.model != Model::Grey && stored.chroma != Size::new(2, 2) => 4.8,
        _ if stored.depths.1 > 8 => 3.6,
        _ => 1.5,
    };
    let holds = |(limits, frames): &H264Level| {
        limits.allows_frames(sides, facts.rate)
            && limits.allows_bits(facts, factor)
            && (sides[0] * sides[1] * held) as u64 <= *frames
            && (limits.code != 9 || facts.level == Some(9))
    };
    let fits = |level: &H264Level| holds(level) && (!facts.is_interlaced || WITH_FIELDS.contains(&level.0.code));
    let is_inputs = |(limits, _): &H264Level| facts.level == Some(limits.code);
    levels::choose(&levels::H264, is_inputs, fits).ok_or_else(|| levels::H264.into_iter().find(holds))
}

/// How many frames a decoder of that level can hold.
fn most_references(facts: &Facts<'_>) -> u64 {
    let [width, height] = macroblocks(facts);
    find_level(facts).map_or(u64::MAX, |(_, held)| held / (width * height) as u64)
}
