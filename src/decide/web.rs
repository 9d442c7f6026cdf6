//! `--web`: describes the source as it is once it is graded, and sets the options. All else is then decided as ever.

use anyhow::Result;

use super::{Conditions, Container, Options, OutputOptions, paint, texture};
use crate::diagnostics::{WarningCode, coded, usage};
use crate::ffmpeg::side_data;
use crate::metadata::{ImageKind, xmp};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Matrix, UNSPECIFIED};
use crate::pad::layout::Model;
use crate::pad::request::Request;
use crate::pad::units::{Ratio, Size};
use crate::pixels::grade::{BT709, Grade, OF_COLORS, SRGB, USUAL_PEAK};
use crate::pixels::{Traits, readable, stored_tags};
use crate::source::{Role, Source, Video};

pub const CONTAINER: &str = "mp4";
const HIGH_PROFILE: i32 = 100;
/// What HDR can peak at, in nits.
const PEAKS: std::ops::RangeInclusive<f64> = 100.0..=10_000.0;
const EIGHT_BITS: &str = "gray ya8 rgb24 rgba yuv420p yuv422p yuv444p yuva420p yuva444p";

/// Gives the options that the job goes on with.
pub fn prepare(source: &mut Source, options: &Options, conditions: Conditions<'_>) -> Result<Options> {
    let Options { request, mut output } = options.clone();
    if source.texture().is_some() || texture::is_wanted(source, &output, conditions) {
        return Err(usage!("--web is not for DDS textures; leave it out"));
    }
    let is_unnamed = output.format.is_none() && Container::named(conditions.extension).is_none();
    if is_unnamed && (!source.is_image() || !conditions.is_file) {
        output.format = Some(CONTAINER.into());
    }
    let container = Container::choose(&output, conditions, source)?;
    let is_float = container.rules.image.is_some_and(|rules| rules.kind == ImageKind::Exr);
    if is_float || !(container.is_image() || container.is_null() || container.name == CONTAINER) {
        let (name, flag) = (container.name, if conditions.is_in_place { "leave out --in-place, and " } else { "" });
        return Err(usage!(
            "--web makes MP4, or an image of 8 bits, and not {name}; {flag}name the output .mp4, .jpg or .png"
        ));
    }
    let is_image = container.is_image() || (container.is_null() && source.is_still());
    let mut videos = std::mem::take(&mut source.videos);
    let mut changes_colors = false;
    for video in videos.iter_mut().filter(|video| matches!(video.role, Role::Main | Role::Page)) {
        check(video)?;
        let is_untagged = video.role == Role::Main && video.format.tags.transfer == UNSPECIFIED;
        let implied = || source.metadata.implied_profile().filter(|_| is_untagged);
        let profile = Grade::profile(&video.format, paint::profile(source, video).or_else(implied));
        let is_converted = profile.is_some() || Grade::changes_light(&video.format);
        let traits = Traits::of(video.format.pix_fmt);
        let is_plain = !is_converted && is_eight_bits(traits) && video.format.top_field_first.is_none();
        let has_hue = request.background.is_some() || !request.color().is_grey();
        let needs_color = traits.model == Model::Grey && has_hue && request.sets_canvas();
        if !is_image {
            // A master's or a broadcast's structure and rate do not suit a page.
            output.no_follow |= !is_plain || traits.chroma != Size::new(2, 2);
            video.stream.profile = if video.stream.codec == "h264" { HIGH_PROFILE } else { video.stream.profile };
            video.lossless = false;
        } else if is_plain && !needs_color && video.format.sar.is_none_or(|sar| sar == Ratio::ONE) {
            continue;
        }
        changes_colors |= is_converted || needs_color || traits.is_print() || traits.float || !is_image;
        let (format, tags) =
            if is_image { image_format(video, is_converted, needs_color) } else { video_format(video) };
        let is_still = source.is_still() || output.frames == Some(1);
        apply(
            Grade { decoded: video.format, format, tags, profile, peak: peak(video), is_still, scaled: None },
            video,
        )?;
        source.streams[video.stream.index] = video.stream.clone();
    }
    source.videos = videos;
    if changes_colors {
        source.metadata.become_srgb();
    }
    leave_out_gain_maps(source);
    if source.is_still() && source.videos.iter().any(|video| video.grade.is_some()) {
        source.detach();
    }
    if !is_image {
        output = OutputOptions { codec: Some("h264".into()), pix_fmt: Some(PixFmt::known("yuv420p")), ..output };
    }
    Ok(Options { request: Request { square_pixels: true, ..request }, output })
}

/// The warnings that would only repeat what was asked for.
pub fn implied(source: &Source) -> Vec<WarningCode> {
    use WarningCode::*;
    // A track of alpha is dropped, and not laid over anything.
    let lays_over = source.videos.iter().all(|video| !matches!(video.role, Role::Alpha { .. }));
    [AudioConverted, ActiveFormatDropped].into_iter().chain(lays_over.then_some(TransparencyLost)).collect()
}

fn check(video: &Video) -> Result<()> {
    match video.stream.side_data.get(side_data::DOLBY_RECORD).and_then(side_data::dolby_profile) {
        Some(5) => Err(coded!(
            Unsupported,
            "Dolby Vision's profile 5 has its true colours only in a Dolby decoder, so --web cannot tone-map it; use an \
             HDR10 or SDR version"
        )),
        _ => Ok(()),
    }
}

fn is_eight_bits(traits: Traits) -> bool {
    traits.depths.1 <= 8 && !traits.is_print() && !traits.signed
}

/// Chroma is subsampled only once the picture is upright, unless it is already.
fn video_format(video: &Video) -> (PixFmt, ColorTags) {
    let traits = Traits::of(video.format.pix_fmt);
    let name = match (video.see_through || (traits.alpha && video.palette.is_none()), traits.chroma) {
        (true, _) => "yuva444p",
        (_, Size { width: 2, height: 2 }) => "yuv420p",
        _ => "yuv444p",
    };
    let chroma_location = if name == "yuv420p" { video.format.tags.chroma_location } else { 0 };
    let (matrix, full_range) = (Matrix::BT709, Some(false));
    let tags =
        ColorTags { matrix, primaries: BT709, transfer: BT709, full_range, chroma_location, premultiplied: false };
    (PixFmt::known(name), tags)
}

/// The picture's own format, at 8 bits.
fn image_format(video: &Video, is_converted: bool, needs_color: bool) -> (PixFmt, ColorTags) {
    let (own, old) = (readable(video.format.pix_fmt), video.format.tags);
    let traits = Traits::of(own);
    let model =
        if matches!(traits.model, Model::Grey | Model::Yuv) && !needs_color { traits.model } else { Model::Rgb };
    let alpha = if video.palette.is_some() { video.see_through } else { traits.alpha };
    let need = Traits { model, depths: (8, 8), float: false, signed: false, alpha, ..traits };
    let format =
        if need == traits { own } else { need.nearest(own, EIGHT_BITS.split(' ').map(PixFmt::known)).unwrap_or(own) };
    let tags = ColorTags { premultiplied: false, ..stored_tags(old, own, format, video.format.size) };
    if !is_converted {
        return (format, tags);
    }
    let is_usual = model != Model::Yuv || [Matrix::BT709, Matrix::BT601].iter().any(|it| it.equals(tags.matrix));
    let stated = |old: u32, new: u32| if old == UNSPECIFIED { old } else { new };
    let (primaries, transfer) = (stated(old.primaries, BT709), stated(old.transfer, SRGB));
    (format, ColorTags { primaries, transfer, matrix: if is_usual { tags.matrix } else { Matrix::BT601 }, ..tags })
}

/// The brightest pixel if the stream states it, or else its mastering display's.
fn peak(video: &Video) -> f64 {
    let content = video.side_data(side_data::LIGHT_LEVEL).and_then(side_data::light_level).map(|it| it[0].into());
    let display = video.side_data(side_data::MASTERING).and_then(side_data::mastering).map(|it| it[9]);
    [content, display].into_iter().flatten().find(|nits| PEAKS.contains(nits)).unwrap_or(USUAL_PEAK)
}

fn apply(grade: Grade, video: &mut Video) -> Result<()> {
    video.format = grade.result(&video.format);
    video.edge = video.edge.take().map(|edge| edge.graded(&grade)).transpose()?;
    video.frame_side_data.retain(|(kind, _)| !OF_COLORS.contains(kind));
    OF_COLORS.into_iter().for_each(|kind| video.stream.side_data.remove(kind));
    (video.palette, video.first_packet, video.blank, video.grade) = (None, None, None, Some(grade));
    Ok(())
}

fn leave_out_gain_maps(source: &mut Source) {
    let maps: Vec<_> = source.videos.extract_if(.., |video| video.is_gain_map()).map(|it| it.stream.index).collect();
    if !maps.is_empty() {
        source.omitted.extend(maps);
        source.metadata.xmp = source.metadata.xmp.take().map(xmp::detach);
        source.detach();
    }
}
