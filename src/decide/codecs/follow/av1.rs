//! AV1's encoders, whose quality is set once, as they take no change.

use super::vpx::{Vp9, crf_of_index};
use super::{Facts, Follower, QualityAim, Settings, settings};

pub struct Svt;

impl Follower for Svt {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        settings!["svtav1-params" = format!("keyint={}", facts.survey.longest_gop)]
    }

    fn takes_orders(&self) -> bool {
        // Older versions of it, and of FFmpeg, pass over an order in silence.
        false
    }

    fn hurry(&self, _: &Facts<'_>) -> Option<(&'static str, Settings)> {
        Some(("faster", Vec::new()))
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        let survey = facts.survey;
        let bits_a_pixel = 8.0 * survey.bytes as f64 / (survey.frames * facts.size.width * facts.size.height) as f64;
        // At a quick preset it takes more bytes than a thorough encoder, most of all for a picture that stands still.
        let coarser = match survey.tools.masks_prediction {
            true if bits_a_pixel < 0.006 => 1.8,
            true => 1.15,
            false => 1.0,
        };
        Some(QualityAim::fixed(crf_of_index(survey.quantizer? * coarser)))
    }
}

pub struct Aom;

impl Follower for Aom {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        settings!["g" = facts.survey.longest_gop, "keyint_min" = facts.survey.longest_gop]
    }

    fn takes_orders(&self) -> bool {
        // Version 3.6 makes two key frames for each that it is asked for.
        false
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        Vp9.quality(facts)
    }
}
