//! libvpx, which is told the key frames. Its quality is set once, as it takes no change.

use super::{ENDLESS, Facts, Follower, QualityAim, Settings, settings};

/// The CRF for an input of VP9 or AV1 with this `base_q_idx`. Its own was a quarter of that, and ours is a fifth finer.
pub fn crf_of_index(index: f64) -> f64 {
    (index / 5.0).round().clamp(1.0, 63.0)
}

pub struct Vp9;

impl Follower for Vp9 {
    fn key_frames(&self, _: &Facts<'_>) -> Settings {
        settings!["g" = ENDLESS, "keyint_min" = ENDLESS]
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        Some(QualityAim::fixed(crf_of_index(facts.survey.quantizer?)))
    }
}

pub struct Vp8;

impl Follower for Vp8 {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        Vp9.key_frames(facts)
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        // Its quality is the finest that it may use under a bit rate, and that of a quiet start would starve the rest.
        facts.survey.is_whole.then_some(())?;
        Some(QualityAim { settings: settings!["b" = (0.95 * facts.budget).round()], ..QualityAim::fixed(4.0) })
    }
}
