//! Finds the hardware codecs that really work, by giving each a frame.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::decide::{Codec, hardware};
use crate::ffmpeg::{Api, AvFrame, Decoder, Encoder, EncoderInfo, Picture, Rational, VideoSettings};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::units::{Ratio, Size};
use crate::pixels::Traits;

/// Above every device's least size, and a multiple of what FFV1 on Vulkan needs.
const SIZE: Size = Size::new(512, 384);
const FORMATS: [&str; 2] = ["yuv420p", "yuv420p10le"];

#[derive(Serialize, Deserialize)]
pub struct HardwareCodecs {
    pub hwaccel: String,
    /// Each is a name and a depth, as in `hevc 10-bit`.
    pub decoders: Vec<String>,
    pub encoders: Vec<String>,
    /// Why its device does not open.
    pub error: Option<String>,
}

impl HardwareCodecs {
    pub(super) fn none(api: Api, cause: String) -> HardwareCodecs {
        HardwareCodecs { hwaccel: api.to_string(), decoders: Vec::new(), encoders: Vec::new(), error: Some(cause) }
    }
}

/// An encoder that has had one frame, and the bytes that it made of that.
fn encode(info: EncoderInfo, format: PixFmt) -> Result<(Encoder, Vec<u8>)> {
    let settings = VideoSettings {
        size: SIZE,
        format,
        color: ColorTags::NONE,
        sar: None,
        rate: Ratio { num: 25, den: 1 },
        time_base: Rational(1, 25),
        top_field_first: None,
        side_data: Vec::new(),
        options: &[],
    };
    let mut encoder = Encoder::open_video(info, &settings)?;
    let frame = Frame::build(&Picture::extents(format, SIZE), 1, |_, _, _| {})?;
    let picture = Picture { frame, format, size: SIZE, tags: ColorTags::NONE, palette: None };
    let mut packets = encoder.encode(Some(AvFrame::holding(picture, 0)?), None)?;
    packets.extend(encoder.encode(None, None)?);
    let bytes = packets.iter().filter_map(|packet| packet.data()).collect::<Vec<_>>().concat();
    ensure!(!bytes.is_empty(), "it gave no packet");
    Ok((encoder, bytes))
}

fn decodes(api: Api, info: EncoderInfo, format: PixFmt) -> Result<()> {
    let (encoder, bytes) = encode(info, format)?;
    let mut decoder = Decoder::open_on(api, &encoder.stream()?)?;
    decoder.picture(&bytes)?;
    decoder.is_on_hardware().then_some(()).context("it fell back to software")
}

pub fn find(api: Api) -> Result<HardwareCodecs> {
    api.device()?;
    let mut found = HardwareCodecs { error: None, ..HardwareCodecs::none(api, String::new()) };
    let label = |name: &str, format: PixFmt| format!("{name} {}-bit", Traits::of(format).depths.1);
    for codec in Codec::names().map(Codec::find) {
        let software = codec.recipes.iter().find_map(|recipe| EncoderInfo::find(recipe.name));
        if let Some(info) = software.filter(|_| api.may_decode(codec.name)) {
            let listed = info.formats().unwrap_or_default();
            let mut formats: Vec<_> = FORMATS.map(PixFmt::known).into_iter().filter(|it| listed.contains(it)).collect();
            if formats.is_empty() {
                formats.extend(listed.first());
            }
            formats.retain(|format| decodes(api, info, *format).is_ok());
            found.decoders.extend(formats.into_iter().map(|format| label(codec.name, format)));
        }
        if let Some(info) = hardware::encoder(&codec, api) {
            let formats = FORMATS.iter().filter_map(|name| hardware::format_for(info, PixFmt::known(name), None));
            let formats = formats.filter(|format| encode(info, *format).is_ok());
            found.encoders.extend(formats.map(|format| label(&info.name(), format)));
        }
    }
    Ok(found)
}
