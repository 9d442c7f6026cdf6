//! Whether a hardware encoder can store what the software one would, and in which format it is given its frames.

use anyhow::Result;

use super::codecs::Codec;
use super::encoding::Encoding;
use super::options::OutputOptions;
use super::origin::Origin;
use crate::diagnostics::coded;
use crate::ffmpeg::{Api, EncoderInfo, side_data};
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Model;
use crate::pixels::Traits;

/// The value of `--hwaccel`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Hwaccel {
    #[default]
    None,
    Auto,
    Named(Api),
}

impl Hwaccel {
    pub const NAMES: &[(&str, Hwaccel)] = &[
        ("none", Hwaccel::None),
        ("auto", Hwaccel::Auto),
        ("cuda", Hwaccel::Named(Api::Cuda)),
        ("vaapi", Hwaccel::Named(Api::Vaapi)),
        ("qsv", Hwaccel::Named(Api::Qsv)),
        ("vulkan", Hwaccel::Named(Api::Vulkan)),
    ];
}

/// The encoder that this FFmpeg has for `codec` on `api`.
pub fn encoder(codec: &Codec, api: Api) -> Option<EncoderInfo> {
    let recipe = codec.hardware.iter().find(|recipe| Api::of_encoder(recipe.name) == Some(api))?;
    EncoderInfo::find(recipe.name)
}

/// The formats that a hardware `encoder` is given, and stores as they are. `asked` is the user's own choice.
pub fn formats(encoder: EncoderInfo, asked: Option<PixFmt>) -> Vec<PixFmt> {
    // NVENC lists RGB and 16 bits too, and converts them without a word.
    let is_stored = |format: &PixFmt| {
        let traits = Traits::of(*format);
        Some(*format) == asked || (traits.model == Model::Yuv && traits.depths.1 <= 10)
    };
    let listed = encoder.formats().into_iter().flatten().filter(|format| !format.descriptor().hardware);
    let listed: Vec<_> = listed.filter(is_stored).collect();
    if !listed.is_empty() {
        return listed;
    }
    Codec::find(&encoder.codec()).recipe(&encoder.name()).surfaces.iter().map(|name| PixFmt::known(name)).collect()
}

/// The format that has the very samples of `stored`, and that `encoder` takes.
pub fn format_for(encoder: EncoderInfo, stored: PixFmt, asked: Option<PixFmt>) -> Option<PixFmt> {
    let twins = formats(encoder, asked).into_iter().filter(|format| Traits::of(*format) == Traits::of(stored));
    twins.min_by_key(|format| *format != stored)
}

/// What the first frame shows that `encoder` would lose, and a software encoder may keep.
fn loss(encoder: EncoderInfo, encoding: &Encoding, origin: &Origin<'_>) -> Option<&'static str> {
    let (has, recipe) = (|kind| origin.video.side_data(kind).is_some(), encoding.codec.recipe(&encoder.name()));
    let losses = [
        (encoding.top_field_first.is_some() && encoding.codec.codes_fields, "interlacing"),
        (has(side_data::DOLBY), "Dolby Vision"),
        (has(side_data::HDR10_PLUS), "HDR10+"),
        (has(side_data::CAPTIONS) && !recipe.writes_captions && !encoder.has_option("a53cc"), "closed captions"),
        (origin.video.has_user_data && !encoder.has_option("udu_sei"), "the frames' user data"),
    ];
    losses.into_iter().find(|(is_lost, _)| *is_lost).map(|(_, name)| name)
}

/// Fails if `encoder` cannot store the canvas. Under `auto` it must also lose nothing that software would keep.
pub fn check(encoder: EncoderInfo, encoding: &Encoding, origin: &Origin<'_>, options: &OutputOptions) -> Result<()> {
    let (name, Encoding { size, stored, .. }) = (encoder.name(), encoding);
    let is_exact = encoding.codec.recipe(&name).lossless.is_some() || encoder.is_always_lossless();
    let cause = match loss(encoder, encoding, origin).filter(|_| options.hwaccel == Hwaccel::Auto) {
        _ if encoding.lossless && !is_exact => "has no lossless mode; give --crf".to_owned(),
        _ if format_for(encoder, *stored, options.pix_fmt).is_none() => {
            format!("cannot store {stored}; give --pix-fmt yuv420p")
        }
        _ if !size.is_multiple_of(Traits::of(*stored).chroma) => {
            format!("cannot store {size} in {stored}; give even sides")
        }
        Some(lost) => format!("would lose {lost}; name it with --codec"),
        None => return Ok(()),
    };
    Err(coded!(DeviceFailed, "{name} {cause}, or leave out --hwaccel"))
}
