//! AV1's encoders, which are told the key frames. Their quality is set once, as they take no change.

use super::vpx::{Vp9, crf_of_index};
use super::{Facts, Follower, Quality, Settings, settings};

pub struct Svt;

impl Follower for Svt {
    fn key_frames(&self, _: &Facts<'_>) -> Settings {
        settings!["svtav1-params" = "keyint=-1"]
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<Quality> {
        Some(Quality::fixed(crf_of_index(facts.survey.quantizer?)))
    }
}

pub struct Aom;

impl Follower for Aom {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        Vp9.key_frames(facts)
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<Quality> {
        Svt.quality(facts)
    }
}
