//! What we know of video codecs beyond what FFmpeg says.

pub mod follow;
mod hardware;
mod table;
mod variants;

use anyhow::Result;
use follow::Follower;
use table::{ALIASES, CODECS, codec, recipe};
pub use variants::VariantFacts;

use crate::blocks::BlockCodec;
use crate::diagnostics::usage;
use crate::ffmpeg::Api;
use crate::metadata::ImageKind;
use crate::pad::color::ColorTags;
use crate::pad::units::Size;
use crate::pixels::Traits;

/// The codec that is none.
pub const RAW: &str = "rawvideo";

pub type KeyValues = &'static [(&'static str, &'static str)];

/// The sizes that a codec stores.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizes {
    Any,
    /// Whole chroma samples, in each field.
    Chroma,
    MultiplesOf(Size),
    /// A few fixed ones, so a canvas needs another codec. The nearest come first.
    Fixed(&'static [&'static str]),
}

/// What `--crf` sets.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    /// The default, and the largest.
    Crf(f64, f64),
    /// FFmpeg's scale from 1 to 31.
    Quantizer(f64),
    /// A hardware encoder's own option, from 1 on, since 0 leaves the choice to it.
    Level {
        option: &'static str,
        default: f64,
        largest: f64,
    },
    Fixed,
}

/// An option's value for each of [`PRESETS`].
pub type Speeds = [&'static str; 10];

/// The option that takes a library's own `key=value` list, and the keys in that.
#[derive(Clone, Copy)]
pub struct Params {
    pub option: &'static str,
    pub threads: Option<&'static str>,
    pub mastering: &'static str,
    pub light_level: &'static str,
    /// What chromaticities and nits are multiplied by in the mastering data, unless they are given as they are.
    pub mastering_units: Option<(f64, f64)>,
}

/// An encoder, and how we drive it.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub name: &'static str,
    pub quality: Quality,
    pub options: KeyValues,
    /// What is set when the quality, and not a bit rate, is the aim.
    pub constant_quality: KeyValues,
    pub lossless: Option<KeyValues>,
    /// The option behind `--preset`, and its value for each of [`PRESETS`] unless it takes those names itself.
    pub speed: Option<(&'static str, Option<Speeds>)>,
    pub params: Option<Params>,
    /// Its sides must be even and at least this.
    pub least_even_side: Option<usize>,
    /// Whether it writes a whole animation, times and all.
    pub animates: bool,
    /// Whether the last frame of that gets the average delay in place of its own.
    pub misses_last_delay: bool,
    pub writes_hdr10_plus: bool,
    /// Whether it writes closed captions, though it has no `a53cc` option.
    pub writes_captions: bool,
    /// The formats that its frames on a device can hold, if it takes no others.
    pub surfaces: &'static [&'static str],
    /// Whether it writes Dolby Vision only under a ceiling on the bit rate.
    pub dolby_needs_ceiling: bool,
    /// Whether it cannot make every frame a key frame.
    pub lacks_all_intra: bool,
    pub follower: Option<&'static (dyn Follower + Sync)>,
    /// For the quicker of two, which lacks the options of the other: whether it keeps all of such a picture.
    pub shortcut: Option<fn(Traits, ColorTags) -> bool>,
}

impl Recipe {
    /// Whether its sides are even and long enough, where the encoder needs that.
    pub fn takes_size(&self, size: Size) -> bool {
        let fits = |side| size.width.min(size.height) >= side && size.is_multiple_of(Size::new(2, 2));
        self.least_even_side.is_none_or(fits)
    }

    /// Refuses a `--crf` that is off the encoder's scale, if it has one of its own.
    pub fn check_crf(&self, crf: Option<f64>) -> Result<()> {
        match (self.quality, crf) {
            (Quality::Crf(_, largest), Some(crf)) if crf > largest => {
                Err(usage!("--crf {crf} is out of range: {} takes 0 (best) to {largest}", self.name))
            }
            (Quality::Level { largest, .. }, Some(crf)) if !(1.0..=largest).contains(&crf) => {
                Err(usage!("--crf {crf} is out of range: {} takes 1 (best) to {largest}", self.name))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a `--preset` that is neither one of [`PRESETS`] nor a number.
    pub fn check_preset(&self, preset: &str) -> Result<()> {
        if PRESETS.contains(&preset) || preset.parse::<i8>().is_ok() {
            return Ok(());
        }
        let (preset, known) = (preset.escape_debug(), PRESETS.join(", "));
        Err(usage!("'{preset}' is no preset of {}; give a number or one of {known}", self.name))
    }

    /// What the encoder calls `preset`. A name that is not one of [`PRESETS`] goes as it is.
    pub fn preset_value<'a>(&self, preset: &'a str) -> &'a str {
        match (self.speed, PRESETS.iter().position(|name| *name == preset)) {
            (Some((_, Some(numbers))), Some(index)) => numbers[index],
            _ => preset,
        }
    }
}

/// x264's presets, which serve for other encoders too. `medium` is the default.
pub const PRESETS: [&str; 10] =
    ["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow", "placebo"];

/// How many of the presets are so quick that starting OpenCL is a fair share of a short job.
pub const HURRIED_PRESETS: usize = 3;

/// What we know about a codec beyond what FFmpeg says.
#[derive(Clone, Copy)]
pub struct Codec {
    pub name: &'static str,
    /// The practical encoders, best first.
    pub recipes: &'static [Recipe],
    /// Those that run on hardware, which only `--hwaccel` or their own name picks.
    pub hardware: &'static [Recipe],
    pub variant: Option<variants::Variant>,
    pub sizes: Sizes,
    /// A limit that its encoder meets only with the first frame.
    pub longest_side: Option<usize>,
    /// How its files hold metadata, if it is an image format.
    pub image: Option<ImageKind>,
    /// Whether an image of it holds linear floats.
    pub holds_light: bool,
    /// Whether players take only 4:2:0 for granted, so that RGB from another codec goes there.
    pub for_players: bool,
    /// The range of a codec whose YUV is always BT.601.
    pub fixed_range: Option<bool>,
    /// The only format with alpha that works, where the encoder lists others or a bare stream cannot carry it.
    /// It works in Matroska alone. With an empty name, none does.
    pub side_alpha: Option<&'static str>,
    /// The decoder that reads that alpha.
    pub alpha_decoder: Option<&'static str>,
    /// What an encoder's signature holds when the stream is lossless.
    pub lossless_mark: Option<&'static str>,
    /// Whether its "interlacing" is an order of loading and not fields.
    pub loads_in_passes: bool,
    /// Whether its encoder has a mode for interlaced video.
    pub codes_fields: bool,
    /// Whether the entries of its palette have alpha.
    pub palette_alpha: bool,
    /// Whether its profile, which is kept, fixes the chroma format.
    pub has_profiles: bool,
    /// Whether it always stores colours multiplied by their alpha.
    pub premultiplied: bool,
    /// Whether its bitstream can say that YUV has the full range.
    pub states_range: bool,
    /// Whether its YUV is one that image viewers misread, so that stills from other codecs go to RGB.
    pub shuns_yuv: bool,
    /// The tag that Apple's players need, where that is not the muxer's choice.
    pub apple_tag: Option<[u8; 4]>,
    /// Whether its decoder tells the quantizers of each frame.
    pub tells_quantizers: bool,
    /// Whether its standard fixes every bit of a decoded frame.
    pub decodes_exactly: bool,
    /// What pads its packets, if its blocks stand alone.
    pub blocks: Option<BlockCodec>,
}

impl Codec {
    /// A codec that is not in the table has FFmpeg's first encoder for it, with that encoder's defaults.
    pub fn find(name: &str) -> Codec {
        CODECS.iter().copied().find(|codec| codec.name == name).unwrap_or(codec("", Sizes::Chroma, &[]))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        CODECS.iter().map(|codec| codec.name)
    }

    /// FFmpeg's name for what the user wrote.
    pub fn proper_name(name: &str) -> String {
        let name = name.to_ascii_lowercase();
        ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, proper)| (*proper).to_owned())
    }

    pub fn recipe(&self, encoder: &str) -> Recipe {
        let unknown = if Api::of_encoder(encoder).is_some() { hardware::OTHER } else { recipe("", Quality::Fixed) };
        self.recipes.iter().chain(self.hardware).copied().find(|recipe| recipe.name == encoder).unwrap_or(unknown)
    }
}
