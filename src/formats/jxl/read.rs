//! Reads a still with its extra channels, or an animation.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{CODESTREAM, ChannelUse, Original, boxes, channels, color};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::{self, Picture, Rational};
use crate::formats::Probed;
use crate::formats::animation::{Animation, FrameDecoder};
use crate::formats::still::{self, PictureDecoder, undecodable};
use crate::imaging::jxl::{self, Color, Depth, ExtraChannel, FrameHeader, Frames, Header, Purpose, Raster, Word};
use crate::io::Input;
use crate::metadata::{ImageKind, Metadata, Native};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::layout::{Layout, Model};
use crate::pad::limits;
use crate::pad::units::{Orientation, Size};
use crate::pixels::profile_model;
use crate::source::{Role, Shrink, Source, Video};

const CODEC: &str = "jpegxl";
/// The extra channels together hold at most as many samples as this many of the largest pictures.
const MOST_EXTRA_PICTURES: usize = 4;

pub fn probe(input: Input, threads: usize) -> Result<Probed> {
    let (file, bytes) = still::load(input)?;
    let bytes: Arc<[u8]> = bytes.into();
    let header = jxl::header(&bytes).map_err(undecodable)?;
    check_size(header.size, &header)?;
    // The header's orientation is the one that counts, whatever EXIF says.
    let orientation = Orientation::from_exif(header.orientation);
    let mut metadata = Metadata { format: Some(ImageKind::Jxl), orientation: Some(orientation), ..Metadata::default() };
    let frames = shown_frames(&bytes, &header, &mut metadata)?;
    let is_jpeg = boxes::read(&bytes, &mut metadata)?;
    if is_jpeg {
        boxes::read_jpeg_segments(&bytes, &mut metadata);
    }
    if header.has_preview {
        metadata.lose("preview");
    }
    if header.intrinsic_size.is_some() {
        metadata.native.push(Native::new(Some("intrinsic size"), &[], &[]));
    }
    let animation = header.animation.filter(|_| frames.len() > 1 || metadata.cut);
    let uses = channel_uses(&header, animation.is_some())?;
    let mut videos = vec![describe(&header, &uses, orientation, &mut metadata)?];
    // A recompressed JPEG is as lossy as it was. But XYB would take it out of its profile, which few readers undo.
    videos[0].lossless = !header.is_xyb && (!is_jpeg || matches!(header.color, Color::Profile(_)));
    for (extra, used) in header.extras.iter().zip(&uses) {
        match *used {
            ChannelUse::Stream(index) => videos.push(companion(index, extra, header.size, orientation)?),
            ChannelUse::Lost => metadata.lose(label(extra)),
            ChannelUse::Alpha | ChannelUse::Black => {}
        }
    }
    metadata.plays = animation.map(|animation| animation.plays);

    let original = Arc::new(Original { header, frames, uses });
    let decoder = Decoder {
        frames: Frames::open(&bytes, &original.header, animation.is_some(), threads)?,
        original: original.clone(),
        formats: videos.iter().map(|video| video.format.pix_fmt).collect(),
        pictures: Vec::new(),
        frames_left: original.frames.len(),
        is_bare: bytes.starts_with(CODESTREAM),
    };
    let metadata = metadata.settled();
    let Some(jxl::Animation { ticks: (ticks, seconds), .. }) = animation else {
        return still::probed(Source::of_still("jpegxl_pipe", videos, metadata), decoder, file, Some(original));
    };
    let animation = Animation {
        format: "jpegxl_anim",
        video: videos.swap_remove(0),
        metadata,
        delays: original.frames.iter().map(|frame| frame.duration).collect(),
        time_base: Rational(seconds as i32, ticks as i32).reduce(),
    };
    animation.probed(decoder, file, original)
}

fn check_size(size: Size, header: &Header) -> Result<()> {
    let count = header.extras.len();
    match limits::excess(size) {
        Some(excess) => Err(ffmpeg::too_large(&excess)),
        None if size.width * size.height * count > limits::PIXELS * MOST_EXTRA_PICTURES => {
            Err(ffmpeg::too_large(&format!("{size} with {count} extra channels is over the limit")))
        }
        None => Ok(()),
    }
}

/// The frames that are shown, each of which may be drawn in several layers.
fn shown_frames(file: &Arc<[u8]>, header: &Header, found: &mut Metadata) -> Result<Vec<FrameHeader>> {
    let layers = jxl::frame_headers(file).map_err(undecodable)?;
    layers.iter().try_for_each(|(_, size)| check_size(*size, header))?;
    let (shown, merged): (Vec<_>, Vec<_>) =
        layers.into_iter().map(|(layer, _)| layer).partition(|layer| layer.duration > 0 || layer.is_last);
    found.cut = !shown.last().is_some_and(|frame| frame.is_last);
    if shown.is_empty() {
        return Err(undecodable(anyhow::anyhow!("the JPEG XL data has no frame")));
    }
    // In an animation, layers with no names are only a way of coding it.
    if merged.iter().any(|layer| shown.len() == 1 || !layer.name.is_empty()) {
        found.lose("separate layers");
    }
    let named = shown.iter().any(|frame| !frame.name.is_empty()).then_some("frame names");
    let timed = header.animation.is_some_and(|animation| animation.has_timecodes).then_some("timecodes");
    found.native.extend(named.into_iter().chain(timed).map(|name| Native::new(Some(name), &[], &[])));
    Ok(shown)
}

fn channel_uses(header: &Header, is_animated: bool) -> Result<Vec<ChannelUse>> {
    let has_inks = matches!(&header.color, Color::Profile(profile) if profile_model(profile) == Some(Model::Cmyk));
    let (mut uses, mut streams) = (Vec::new(), 0);
    for extra in &header.extras {
        uses.push(match extra.purpose {
            Purpose::Alpha if !uses.contains(&ChannelUse::Alpha) => ChannelUse::Alpha,
            Purpose::Black if has_inks && !uses.contains(&ChannelUse::Black) => ChannelUse::Black,
            _ if is_animated => ChannelUse::Lost,
            _ => {
                streams += 1;
                ChannelUse::Stream(streams)
            }
        });
    }
    if has_inks && (header.is_xyb || header.is_grey || !uses.contains(&ChannelUse::Black)) {
        return Err(coded!(
            Unsupported,
            "it is a CMYK JPEG XL that is stored as XYB or has no black channel, which gpupad cannot read; save it \
             losslessly, or as TIFF"
        ));
    }
    Ok(uses)
}

/// The extra channels that are components of the main picture, by their places and in its order.
fn own_channels(uses: &[ChannelUse]) -> impl Iterator<Item = usize> {
    [ChannelUse::Black, ChannelUse::Alpha].into_iter().filter_map(|wanted| uses.iter().position(|used| *used == wanted))
}

fn describe(header: &Header, uses: &[ChannelUse], orientation: Orientation, found: &mut Metadata) -> Result<Video> {
    let model = match header.is_grey {
        true => Model::Grey,
        false if uses.contains(&ChannelUse::Black) => Model::Cmyk,
        false => Model::Rgb,
    };
    let own = || own_channels(uses).map(|index| &header.extras[index]);
    let depths: Vec<_> = own().map(|extra| extra.depth).chain([header.depth]).collect();
    let format = channels::format(model, uses.contains(&ChannelUse::Alpha), &depths);
    let tags = color::read(header, &Layout::of(format).context("the format has no layout")?, found);
    let tags = ColorTags { premultiplied: own().any(|extra| extra.is_premultiplied), ..tags };
    still::describe(0, CODEC, format, header.size, tags, orientation)
}

fn companion(index: usize, extra: &ExtraChannel, size: Size, orientation: Orientation) -> Result<Video> {
    let format = channels::format(Model::Grey, false, &[extra.depth]);
    let tags = ColorTags { full_range: Some(true), ..ColorTags::NONE };
    Ok(Video {
        role: Role::Companion { of: 0 },
        label: format!("the {}", label(extra)),
        lossless: true,
        // Black counts the light that it leaves.
        blank: Some(vec![match (extra.purpose, extra.depth.word()) {
            (Purpose::Black, Word::U8) => 255.0,
            (Purpose::Black, Word::U16) => 65535.0,
            (Purpose::Black, Word::F32) => 1.0,
            _ => 0.0,
        }]),
        ..still::describe(index, CODEC, format, size, tags, orientation)?
    })
}

fn label(extra: &ExtraChannel) -> String {
    let kind = match extra.purpose {
        Purpose::Alpha => "further alpha channel",
        Purpose::Depth => "depth channel",
        Purpose::SpotColor => "spot colour",
        Purpose::SelectionMask => "selection mask",
        Purpose::Black => "black channel",
        Purpose::ColorFilterArray => "colour filter array",
        Purpose::Thermal => "thermal channel",
        Purpose::Other => "extra channel",
    };
    let name = String::from_utf8_lossy(&extra.name);
    if name.is_empty() { kind.to_owned() } else { format!("{kind} '{}'", name.escape_debug()) }
}

struct Decoder {
    frames: Frames,
    original: Arc<Original>,
    /// One for each stream.
    formats: Vec<PixFmt>,
    /// A still's streams, which are decoded together.
    pictures: Vec<Picture>,
    frames_left: usize,
    /// Whether the file has no boxes, and so only decoding it shows where it ends.
    is_bare: bool,
}

impl Decoder {
    /// The next frame's picture for each stream.
    fn next_pictures(&mut self, warnings: &mut Warnings) -> Result<Vec<Picture>> {
        let Original { header, uses, .. } = &*self.original;
        // libjxl dithers what it rounds to 8 bits, which would blur the few levels of a shallow picture.
        let word = |depth: Depth| if depth.bits < 8 { Word::F32 } else { depth.word() };
        let wanted =
            |(extra, used): (&ExtraChannel, &ChannelUse)| (*used != ChannelUse::Lost).then(|| word(extra.depth));
        let extras: Vec<_> = header.extras.iter().zip(uses).map(wanted).collect();
        let color = if self.frames.pending_profile().is_some() { Word::F32 } else { word(header.depth) };
        let (mut pixels, is_whole) = self.frames.next_frame(color, &extras)?;
        if !is_whole {
            warnings.note_damage("a part of the picture is missing");
        }
        self.frames_left = self.frames_left.saturating_sub(1);
        if self.frames_left == 0 && self.frames.finish() && self.is_bare {
            warnings.add(
                WarningCode::MetadataLost,
                "the output does not keep the source's data after the end of the image",
            );
        }
        if let Some(profile) = self.frames.pending_profile() {
            color::convert_linear(&mut pixels.color, profile)?;
        }
        let main = [&pixels.color].into_iter().chain(own_channels(uses).map(|index| &pixels.extras[index])).collect();
        let others = pixels.extras.iter().zip(uses).filter(|(_, used)| matches!(used, ChannelUse::Stream(_)));
        let streams = [main].into_iter().chain(others.map(|(raster, _)| vec![raster]));
        let picture = |(rasters, &format): (Vec<&Raster>, _)| channels::picture(format, header.size, &rasters);
        streams.zip(&self.formats).map(picture).collect()
    }
}

impl PictureDecoder for Decoder {
    fn decode(&mut self, stream: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        if self.pictures.is_empty() {
            self.pictures = self.next_pictures(warnings)?;
        }
        self.pictures.get(stream).cloned().context("the file has no such channel")
    }
}

impl FrameDecoder for Decoder {
    fn next_frame(&mut self, warnings: &mut Warnings) -> Result<Picture> {
        Ok(self.next_pictures(warnings)?.swap_remove(0))
    }
}
