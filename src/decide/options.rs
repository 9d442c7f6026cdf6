//! What the user asked for, and the conditions under which a job runs.

use std::path::PathBuf;

use anyhow::Result;

use super::candidate::encoders_named;
use super::codecs::Codec;
use super::containers::{Container, DDS};
use super::hardware::Hwaccel;
use crate::diagnostics::usage;
use crate::ffmpeg::{Api, CodecInfo, EncoderInfo};
use crate::metadata::strip::Strip;
use crate::pad::avutil::PixFmt;
use crate::pad::request::Request;

/// All that the user asked of a job's result.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub request: Request,
    pub output: OutputOptions,
}

/// The container, the codec and its settings. `None` keeps what the input has.
#[derive(Debug, Clone, Default)]
pub struct OutputOptions {
    pub format: Option<String>,
    pub codec: Option<String>,
    /// From 1 to 100, for an image format.
    pub quality: Option<u8>,
    pub crf: Option<f64>,
    pub preset: Option<String>,
    /// Bits a second.
    pub bitrate: Option<u64>,
    pub lossless: bool,
    pub no_follow: bool,
    pub snap: bool,
    pub encoder_options: Vec<(String, String)>,
    pub pix_fmt: Option<PixFmt>,
    pub frames: Option<u64>,
    pub hwaccel: Hwaccel,
    pub web: bool,
    pub subtitles: Option<Subtitles>,
    pub strip: Option<Strip>,
}

/// The subtitles that are drawn on the canvas.
#[derive(Debug, Clone)]
pub enum Subtitles {
    /// By its number among the input's, or else the one that a player would show.
    Track(Option<usize>),
    File(PathBuf),
}

impl OutputOptions {
    /// Refuses unknown names and contradictions, which needs no input.
    pub fn check(&self) -> Result<()> {
        let rates = [
            ("--quality", self.quality.is_some()),
            ("--crf", self.crf.is_some()),
            ("--bitrate", self.bitrate.is_some()),
            ("--lossless", self.lossless),
        ];
        if let [first, second, ..] =
            rates.iter().filter(|(_, given)| *given).map(|(flag, _)| flag).collect::<Vec<_>>()[..]
        {
            return Err(usage!("{first} cannot be used with {second}: both set the quality; leave one out"));
        }
        self.format.as_deref().filter(|name| !name.eq_ignore_ascii_case(DDS)).map(Container::require).transpose()?;
        self.codec.as_deref().map(encoders_named).transpose()?;
        Ok(())
    }

    /// The values of the encoder options, and of the parameters within them, that have one of these `names`. `_` stands
    /// for `-` too.
    pub(super) fn values(&self, names: &str) -> Vec<&str> {
        let lists = self.encoder_options.iter().filter(|(key, _)| key.ends_with("-params") || key == "x264opts");
        let within =
            lists.flat_map(|(_, list)| list.split(':')).map(|param| param.split_once('=').unwrap_or((param, "1")));
        let all = self.encoder_options.iter().map(|(key, value)| (&**key, &**value)).chain(within);
        all.filter(|(key, _)| names.split_whitespace().any(|name| name == key.replace('-', "_")))
            .map(|it| it.1)
            .collect()
    }

    pub(super) fn names(&self, names: &str) -> bool {
        !self.values(names).is_empty()
    }

    /// Whether the quality is one that x264 takes for no loss.
    pub fn asks_for_finest(&self) -> bool {
        let values = self.values("crf qp").into_iter().filter_map(|value| value.parse().ok());
        values.chain(self.crf).any(|value: f64| (0.0..1.0).contains(&value))
    }

    /// Whether an encoder option sets the quality or the bit rate.
    pub(super) fn sets_rate_by_option(&self) -> bool {
        self.names("crf qp b bitrate global_quality quality lossless")
    }

    /// Whether the user chose a quality, so that lossless input need not stay so.
    pub fn is_lossy(&self) -> bool {
        !self.lossless
            && (self.quality.is_some() || self.crf.is_some() || self.bitrate.is_some() || self.sets_rate_by_option())
    }

    /// Whether a software encoder may take its quality from the input's frames.
    pub fn may_steer(&self) -> bool {
        let named = self.codec.as_deref().and_then(EncoderInfo::find);
        let is_software = !matches!(self.hwaccel, Hwaccel::Named(_)) && !named.is_some_and(EncoderInfo::needs_hardware);
        is_software && !(self.no_follow || self.lossless || self.is_lossy() || self.is_null())
    }

    /// Whether any option is for an encoder, so that copying packets would ignore it.
    pub fn asks_to_encode(&self) -> bool {
        self.codec.is_some() || self.preset.is_some() || self.is_lossy() || !self.encoder_options.is_empty()
    }

    /// Whether `--codec` names an encoder, and not only a codec.
    pub fn names_encoder(&self) -> bool {
        self.codec.as_deref().is_some_and(|name| CodecInfo::find(&Codec::proper_name(name)).is_none())
    }

    /// Whether the frames are padded and then thrown away.
    pub fn is_null(&self) -> bool {
        self.format.as_deref() == Some("null")
    }

    /// The extension that files in `--format` usually have.
    pub fn extension(&self) -> Option<String> {
        self.format
            .as_deref()
            .map(|name| Container::named(name).map_or(name.to_ascii_lowercase(), |container| container.name))
    }
}

/// What a decision rests on besides the source and the options.
#[derive(Debug, Clone, Copy)]
pub struct Conditions<'a> {
    /// The extension of the output's name, in lower case; it may be empty.
    pub extension: &'a str,
    /// Whether the output is a regular file, which can be gone back over and read again.
    pub is_file: bool,
    /// With 0, an encoder takes as many as it likes.
    pub encoder_threads: usize,
    /// False once a copy has been tried, and has met frames of another size.
    pub may_copy: bool,
    /// Whether the job can be done over, should a frame show that `--trim` has taken too much.
    pub can_start_again: bool,
    /// Whether the user named a back end, and so asked for pixels to be padded.
    pub names_backend: bool,
    /// The hardware that is to encode, where it has an encoder for the codec.
    pub hardware: Option<Api>,
    /// Whether each frame gets a file of its own.
    pub is_numbered: bool,
    /// Whether the output replaces the input, and so has its format whatever its name says.
    pub is_in_place: bool,
}
