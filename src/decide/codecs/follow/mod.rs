//! How each encoder is made to follow the input's encode. `docs/performance.md` has the figures behind the constants.

mod av1;
mod levels;
mod mpeg;
mod vpx;
mod x264;
mod x265;

pub use av1::{Aom, Svt};
pub use mpeg::{Mpeg, Mpeg2};
pub use vpx::{Vp8, Vp9};
pub use x264::X264;
pub use x265::X265;

use crate::pad::units::Size;
use crate::pixels::Traits;
use crate::source::{BufferModel, Survey};

pub type Settings = Vec<(&'static str, String)>;

/// A GOP that never ends of itself, and that no encoder's sums overflow on.
const ENDLESS: usize = 100_000;

/// What an encoder's settings are chosen by.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub survey: &'a Survey,
    /// Whether the input has been surveyed, and is of the output's codec.
    pub is_followed: bool,
    /// The input's, where they are to be kept.
    pub profile: Option<i32>,
    pub level: Option<i32>,
    pub size: Size,
    pub stored: Traits,
    pub is_interlaced: bool,
    /// Frames a second.
    pub rate: f64,
    /// The most B-frames in a row, or `None` if that is for the encoder to say.
    pub b_frames: Option<usize>,
    pub has_open_gop: bool,
    /// Whether the picture's blocks lie where the input's did, so that little is lost by coding them again.
    pub is_on_grid: bool,
    /// What the output is going to declare.
    pub buffer: Option<BufferModel>,
    /// The bits a second that the user has asked for.
    pub bit_rate: Option<f64>,
    /// The input's bits a second, and those of its largest frame, times what the new picture and its border may cost.
    pub budget: f64,
    pub largest_frame: f64,
}

/// How a running encoder's quality is changed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Knob {
    /// Its `crf` option, which applies to the frames that it has yet to encode.
    Crf,
    /// An offset on each frame, as a share of this many steps of QP.
    Offset(f64),
    /// Each frame's quantizer, on FFmpeg's scale of 1 to 31.
    Quantizer,
}

/// The quality that stands in for `--crf`.
pub struct QualityAim {
    pub start: f64,
    /// With none, it stays as it starts.
    pub knob: Option<Knob>,
    /// What is added to a frame's own quantizer, in steps of QP, to get one that takes as many bytes.
    pub shift: f64,
    /// Where the bytes allow, it is never coarser than this.
    pub coarsest: f64,
    pub settings: Settings,
}

impl QualityAim {
    fn fixed(start: f64) -> QualityAim {
        QualityAim { start, knob: None, shift: 0.0, coarsest: f64::INFINITY, settings: Vec::new() }
    }
}

/// A profile or a level: its name, and what asks for it.
pub struct Named {
    pub name: String,
    pub settings: Settings,
}

/// A level, and the limit of every level that the stream is beyond, if there is one.
pub struct Level {
    pub named: Named,
    pub excess: Option<String>,
}

/// An encoder that can be told how the input was coded.
pub trait Follower {
    /// Leaves it no key frames of its own.
    fn key_frames(&self, facts: &Facts<'_>) -> Settings;

    /// Whether it makes a key frame of any frame that it is told to, and not only at an interval.
    fn takes_orders(&self) -> bool {
        true
    }

    /// Whether it can be told each frame's type at this `preset`, with so many `b_frames` in a row.
    fn takes_types(&self, _preset: Option<&str>, _b_frames: usize) -> bool {
        false
    }

    fn profile(&self, _: &Facts<'_>) -> Option<Named> {
        None
    }

    fn level(&self, _: &Facts<'_>) -> Option<Level> {
        None
    }

    /// A preset and settings that are quicker than `medium`, and no worse than FFmpeg's default.
    fn hurry(&self, _: &Facts<'_>) -> Option<(&'static str, Settings)> {
        None
    }

    fn quality(&self, _: &Facts<'_>) -> Option<QualityAim> {
        None
    }

    /// What declares a buffer model, besides its rate and size; `None` if it keeps to none.
    fn buffer(&self, _: BufferModel, _: &Facts<'_>) -> Option<Settings> {
        None
    }
}

/// An encoder that has a key frame at a fixed interval.
pub struct Periodic;

impl Follower for Periodic {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        vec![("g", facts.survey.longest_gop.to_string())]
    }

    fn takes_orders(&self) -> bool {
        false
    }
}

/// A hardware encoder, which is told the key frames. Its quality is set once.
pub struct Hardware {
    /// Whether that is on the scale of the input's own quantizers.
    pub on_qp: bool,
}

impl Follower for Hardware {
    fn key_frames(&self, facts: &Facts<'_>) -> Settings {
        // Quick Sync holds the interval in 16 bits.
        let mut settings = settings!["g" = if facts.survey.is_all_intra() { 1 } else { i16::MAX }];
        settings.extend((facts.survey.reordering == 0).then(|| ("bf", "0".into())));
        settings
    }

    fn quality(&self, facts: &Facts<'_>) -> Option<QualityAim> {
        Some(QualityAim::fixed(facts.survey.quantizer.filter(|_| self.on_qp)?.round().clamp(1.0, 51.0)))
    }
}

/// The settings in a list such as `g=1 bf=0`, whose keys are static.
macro_rules! settings {
    ($($key:literal = $value:expr),* $(,)?) => {
        vec![$(($key, $value.to_string())),*]
    };
}
use settings;
