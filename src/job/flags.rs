//! The one table of the flags that describe a job. The command line and [`Job::set`](super::Job::set) both go by it.

use std::ffi::OsStr;

use anyhow::Result;

use super::Flags;
use super::values::{self, names};
use crate::decide::Hwaccel;
use crate::diagnostics::{WarningCode, usage};
use crate::metadata::strip::Strip;
use crate::pad::request::{Anchor, Filter};

/// A flag, and how it sets its typed value.
pub struct Flag {
    /// The long name, or the letter of a flag that has none.
    pub name: &'static str,
    pub short: Option<char>,
    pub alias: Option<&'static str>,
    pub help: &'static str,
    /// What stands for the value in help. A switch has none.
    pub value_name: Option<&'static str>,
    /// The values that shells offer.
    pub choices: fn() -> Vec<&'static str>,
    pub repeats: bool,
    setter: Setter,
}

enum Setter {
    Switch(fn(&mut Flags)),
    Text(fn(&mut Flags, &str) -> Result<()>),
    Path(fn(&mut Flags, &OsStr)),
    /// Its value may be left out.
    Optional(fn(&mut Flags, Option<&OsStr>)),
}

impl Flag {
    const fn new(name: &'static str, value_name: Option<&'static str>, help: &'static str, setter: Setter) -> Flag {
        Flag { name, short: None, alias: None, help, value_name, choices: Vec::new, repeats: false, setter }
    }

    const fn short(self, letter: char) -> Flag {
        Flag { short: Some(letter), ..self }
    }

    const fn choices(self, choices: fn() -> Vec<&'static str>) -> Flag {
        Flag { choices, ..self }
    }

    const fn repeats(self) -> Flag {
        Flag { repeats: true, ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Flag> {
        GROUPS.iter().flat_map(|(_, flags)| *flags)
    }

    pub fn find(name: &str) -> Option<&'static Flag> {
        let is_letter = |letter: char| name.chars().eq([letter]);
        Flag::all().find(|flag| flag.name == name || flag.alias == Some(name) || flag.short.is_some_and(is_letter))
    }

    pub fn long(&self) -> Option<&'static str> {
        (self.name.len() > 1).then_some(self.name)
    }

    pub fn takes_path(&self) -> bool {
        matches!(self.setter, Setter::Path(_) | Setter::Optional(_))
    }

    pub fn needs_value(&self) -> bool {
        matches!(self.setter, Setter::Text(_) | Setter::Path(_))
    }

    /// Checks `value`, which a switch has none of, and sets it in `flags`.
    pub fn apply(&self, flags: &mut Flags, value: Option<&OsStr>) -> Result<()> {
        match (&self.setter, value) {
            (Setter::Switch(set), None) => set(flags),
            (Setter::Switch(_), Some(_)) => return Err(usage!("it takes no value")),
            (Setter::Path(set), Some(value)) if !value.is_empty() => set(flags, value),
            (Setter::Optional(set), value) => set(flags, value.filter(|value| !value.is_empty())),
            (Setter::Text(set), Some(value)) => set(flags, value.to_str().ok_or_else(|| usage!("it is not UTF-8"))?)?,
            _ => return Err(usage!("it needs a value")),
        }
        Ok(())
    }
}

/// The flag as messages name it: `--width <EXPR>`.
impl std::fmt::Display for Flag {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.long().is_some() { "--" } else { "-" }, self.name)?;
        self.value_name.map_or(Ok(()), |value| write!(f, " <{value}>"))
    }
}

/// A flag that sets a field to true.
macro_rules! switch {
    ($name:literal, $($field:ident).+, $help:literal) => {
        Flag::new($name, None, $help, Setter::Switch(|flags| flags.$($field).+ = true))
    };
}

/// A flag that sets a field to what `$parse` makes of its value, or a list to that and the values before.
macro_rules! value {
    ($name:literal, $value:literal, $($field:ident).+ = $parse:expr, $help:literal) => {
        Flag::new($name, Some($value), $help, Setter::Text(|flags, text| {
            $parse(text).map(|value| flags.$($field).+ = Some(value))
        }))
    };
    ($name:literal, $value:literal, $($field:ident).+ += $parse:expr, $help:literal) => {
        Flag::new($name, Some($value), $help, Setter::Text(|flags, text| {
            $parse(text).map(|values| flags.$($field).+.extend(values))
        }))
        .repeats()
    };
}

/// The flags under their headings in help, which has room for about 50 characters on each.
pub const GROUPS: &[(&str, &[Flag])] = &[
    ("Files", FILES),
    ("Add a border", CANVAS),
    ("Scale into a canvas", SCALING),
    ("Fill the border", BORDER),
    ("Take old bars off first", CROPPING),
    ("Lose nothing", KEEPING),
    ("Publish", FINISHING),
    ("Masks, sprites and textures", ASSETS),
    ("Encode", ENCODING),
    ("Run", RUNNING),
];

const FILES: &[Flag] = &[
    switch!("overwrite", overwrite, "Replace an output that exists"),
    switch!("skip-existing", skip_existing, "Pass over an input whose output exists"),
    switch!("in-place", in_place, "Replace each input, unless a warning names a loss"),
    switch!("keep-dates", keep_dates, "Give the output the input's modification time"),
    value!("sequence", "RATE", sequence = values::rate, "Make the inputs one video, at this frame rate"),
];

#[rustfmt::skip]
const CANVAS: &[Flag] = &[
    value!("margin", "SIDES", request.margin = str::parse, "Pixels or % of the short side: ALL, V,H or T,R,B,L"),
    value!("aspect", "RATIO", request.aspect = str::parse, "Grow one side to this shape: 16:9, 1.85").short('a'),
    value!("anchor", "POS", request.anchor = str::parse, "center, top, bottom-left, ... [default: top-left]")
        .choices(|| names(Anchor::NAMES)),
    value!("width", "EXPR", request.width = str::parse, "Canvas width, as in 1920 or iw+100 [default: iw]").short('w'),
    value!("height", "EXPR", request.height = str::parse, "Canvas height [default: ih]").short('h'),
    value!("x", "EXPR", request.x = str::parse, "The picture's left edge; -1 centres [default: 0]").short('x'),
    value!("y", "EXPR", request.y = values::y, "The picture's top edge; -1 centres [default: 0]").short('y'),
    value!("multiple", "N|pow2", request.multiple = str::parse, "Grow to a multiple of N, or to a power of two"),
    value!("pad", "SPEC", pad = str::parse, "The options of FFmpeg's pad filter, as they are"),
];

#[rustfmt::skip]
const SCALING: &[Flag] = &[
    value!("fit", "WxH", request.fit = str::parse, "Scale the picture to fit this canvas, centred"),
    switch!("no-upscale", request.no_upscale, "Only ever shrink it"),
    value!("filter", "NAME", filter = str::parse, "point, linear, cubic or lanczos [default: cubic]")
        .choices(|| names(Filter::NAMES)),
    switch!("linear-light", request.linear_light, "Scale and blur in linear light"),
    value!("sar", "RATIO", request.sar = str::parse, "The shape of the canvas's pixels [default: 1]"),
];

#[rustfmt::skip]
const BORDER: &[Flag] = &[
    Flag {
        alias: Some("colour"),
        ..Flag::new("color", Some("COLOR"),
            "A name, #RRGGBB[AA], rgb(R,G,B), NAME@0.5, transparent, auto or value:N[,N...] [default: black]",
            Setter::Text(|flags, text| text.parse().map(|paint| flags.request.set_paint(paint)))).short('c')
    },
    value!("fill", "MODE", request.fill = str::parse, "color, edge, mirror, wrap or blur; X,Y by axis")
        .choices(|| vec!["color", "edge", "mirror", "wrap", "blur"]),
    value!("blur", "SIGMA", request.blur = values::sigma, "How much --fill blur blurs, in pixels"),
    Flag::new("background", Some("IMAGE"), "A still that covers the canvas behind the picture",
        Setter::Path(|flags, path| flags.request.background = Some(path.into()))),
    value!("dim", "AMOUNT", request.dim = values::amount, "Darken a blur or a background, from 0 to 1"),
];

const CROPPING: &[Flag] = &[
    switch!("trim", request.trim, "Find flat or clear bars, and crop them"),
    value!("trim-fuzz", "N", request.trim_fuzz = values::fuzz, "How uneven a bar may be, out of 255 [default: 12]"),
    value!("crop", "SIDES", request.crop = str::parse, "Take these sides off, written as in --margin"),
];

#[rustfmt::skip]
const KEEPING: &[Flag] = &[
    switch!("snap", output.snap, "Shift a JPEG, ProRes, DNxHR or Hap to keep its blocks"),
    switch!("lossless", output.lossless, "Encode without loss, in another codec if need be"),
    switch!("exact", request.exact, "Keep odd sizes and places; change the pixel format"),
    switch!("strict", strict, "Make any warning fail the job"),
    value!("allow", "CODE,...", allow += values::warning_codes, "Let these warnings pass --strict and --in-place")
        .choices(|| WarningCode::NAMES.to_vec()),
];

#[rustfmt::skip]
const FINISHING: &[Flag] = &[
    switch!("web", output.web, "SDR H.264 and AAC, or an 8-bit sRGB still"),
    Flag::new("burn-subtitles", Some("N|FILE"), "Draw a track, SRT or ASS in the bottom bar",
        Setter::Optional(|flags, value| flags.output.subtitles = Some(values::subtitles(value)))),
    value!("strip", "location|all", output.strip = values::strip, "Leave out GPS data, or all that describes")
        .choices(|| names(Strip::NAMES)),
];

const ASSETS: &[Flag] = &[
    switch!("mask", request.mask, "For labels: --exact, no loss, and no new values"),
    value!("cells", "WxH", request.cells = str::parse, "A sheet of cells; each gets the margin and the fill"),
    value!("depth", "EXPR", request.depth = str::parse, "Slices of a volume texture's canvas [default: id]"),
    value!("z", "EXPR", request.z = str::parse, "The place of a volume's first slice [default: 0]").short('z'),
];

#[rustfmt::skip]
const ENCODING: &[Flag] = &[
    value!("format", "NAME", output.format = values::lower_case, "Container, or null [default: by extension]"),
    value!("codec", "NAME", output.codec = values::text, "Codec or encoder [default: the input's]"),
    value!("quality", "N", output.quality = values::quality, "Quality of a lossy still, 1 to 100"),
    value!("crf", "N", output.crf = values::crf, "Quality on the encoder's scale; lower is better"),
    value!("preset", "NAME", output.preset = values::text, "The encoder's speed, as in veryfast or slow"),
    value!("bitrate", "RATE", output.bitrate = values::bitrate, "Bits a second, as in 2M or 800k"),
    switch!("no-follow", output.no_follow, "Ignore the input's key frames and quality"),
    value!("encoder-option", "K=V", output.encoder_options += values::key_value, "Any option of the encoder; repeatable"),
    value!("pix-fmt", "NAME", output.pix_fmt = values::pix_fmt, "Pixel format [default: the input's]"),
    value!("frames", "N", output.frames = values::frames, "Stop after N frames, for a preview"),
];

#[rustfmt::skip]
const RUNNING: &[Flag] = &[
    switch!("dry-run", dry_run, "Print the plan and write nothing"),
    value!("backend", "NAME", backend = values::backend, "auto, cpu, opencl, opencl-image or opencl-buffer")
        .choices(|| names(values::BACKENDS)),
    value!("device", "N|NAME", device = values::text, "The OpenCL device, by number or part of its name"),
    value!("hwaccel", "NAME", hwaccel = values::hwaccel, "GPU codecs: none, auto, cuda, vaapi, qsv or vulkan")
        .choices(|| names(Hwaccel::NAMES)),
    value!("threads", "N", threads = values::count, "Threads in all [default: one a core]"),
];
