//! From what a source holds and what the user asked, to what happens to each stream. Nothing here reads or writes.

mod animated_avif;
mod blocks;
mod budget;
mod candidate;
mod codecs;
mod containers;
mod decision;
mod encoder_options;
mod encoding;
mod following;
mod framing;
pub mod hardware;
pub mod images;
pub mod items;
mod options;
mod origin;
mod paint;
mod palette;
mod parts;
mod pixel_plan;
mod pixels;
mod preflight;
mod rehearsal;
mod storage;
mod streams;
#[cfg(test)]
mod tests;
mod texture;
pub mod web;

use anyhow::Result;
pub use codecs::follow::Knob;
pub use codecs::{Codec, RAW};
pub use containers::{Container, DDS, Timing, cover_type, is_image_extension, is_media_extension, is_still_extension};
pub use decision::{Action, Decision, OutputPlan, Summary};
pub use encoder_options::QUANTIZER_UNIT;
pub use encoding::{Coder, Encoding, LASTING};
pub use following::{Guide, Orders, Steering};
pub use framing::subject;
pub use hardware::Hwaccel;
pub use options::{Conditions, Options, OutputOptions, Subtitles};
pub use pixel_plan::{BlockPlan, PixelPlan};
pub use streams::warn_dropped;
pub use texture::TexturePlan;

use crate::diagnostics::{WarningCode, usage};
use crate::pixels::upright_format;
use crate::source::{Role, Source};

pub fn decide(source: &Source, options: &Options, conditions: Conditions<'_>) -> Result<Decision> {
    let mut decision = Decision::of_copy(source, options.output.frames);
    decision.actions.extend(source.omitted.iter().map(|&stream| (stream, Action::Drop)));
    let main = source.main_video();
    decision.summary.color = paint::words(&options.request, main, None, paint::profile(source, main))?;
    if texture::is_wanted(source, &options.output, conditions) {
        texture::decide(source, options, &mut decision)?;
        return Ok(decision);
    }
    let container = Container::choose(&options.output, conditions, source)?;
    if source.texture().is_some() && !container.is_image() {
        return Err(usage!(
            "a texture cannot become {}; write dds, or an image such as png, tiff or exr",
            container.name
        ));
    }
    if conditions.is_numbered && !container.is_image() {
        return Err(usage!(
            "{{frame}} makes a still of each frame, and {} is video; name the output .png",
            container.name
        ));
    }
    let may_copy = conditions.may_copy && !conditions.is_numbered && source.script.is_none();
    let may_copy = may_copy && !source.has_stripped_bytes && parts::can_copy(source, options, &container);
    let conditions = Conditions { may_copy, ..conditions };
    let for_colors = animated_avif::for_colors(source, options, &container);
    let mains = source.videos.iter().filter(|video| video.role == Role::Main);
    for video in mains.take(if container.rules.single { 1 } else { usize::MAX }) {
        let index = video.stream.index;
        let options = for_colors.as_ref().unwrap_or(options);
        let action = pixels::decide(source, video, options, conditions, &container, &mut decision.warnings);
        let name_stream = |cause: anyhow::Error| {
            if source.videos.len() > 1 && !source.is_still() {
                cause.context(format!("video stream {index}"))
            } else {
                cause
            }
        };
        decision.actions.insert(index, action.map_err(name_stream)?);
    }
    parts::decide(source, options, conditions, &container, &mut decision)?;
    animated_avif::decide(source, options, conditions, &container, &mut decision)?;
    streams::decide(source, &container, &mut decision);
    if source.metadata.is_unread && decision.pads() && !container.is_null() {
        let text = "gpupad has no reader for this format's metadata, so any that the file has is left out";
        decision.warnings.add(WarningCode::MetadataUnread, text);
    }
    if !container.is_null() {
        items::warn_of_layers(source, &mut decision);
    }
    if source.has_stripped_bytes && container.like_input && !options.output.asks_to_encode() {
        warn_of_generation(&mut decision);
    }
    let details: Vec<_> = decision.pixel_plans().flat_map(|plan| plan.details.clone()).collect();
    decision.details.extend(details);
    if let Some(plan) = decision.pixel_plan(decision.main) {
        let is_kept = plan.blocks.is_some();
        let stored = if is_kept { upright_format(&plan.input) } else { plan.encoding.stored };
        decision.summary = Summary {
            canvas: (plan.geometry.canvas, stored.name()),
            crop: plan.crop,
            picture: plan.geometry.first_cell(),
            color: plan.color.clone(),
            codec: if is_kept { plan.encoding.name.clone() } else { plan.encoding.encoder_name() },
            encoding: Some(plan.encoding.choices.join(", ")).filter(|words| !words.is_empty()),
            frames: source.texture().map(|_| 1),
            ..decision.summary.clone()
        };
    }
    decision.output = if container.is_null() {
        OutputPlan::Nothing
    } else if !container.is_image() {
        preflight::warn(source, &container, &mut decision);
        items::warn(source, &container, &mut decision);
        OutputPlan::Movie(container)
    } else if decision.pixel_plan(decision.main).is_some() {
        OutputPlan::Image(container)
    } else {
        OutputPlan::Verbatim
    };
    Ok(decision)
}

/// Whoever only strips a file does not expect its picture to change.
fn warn_of_generation(decision: &mut Decision) {
    let Some(plan) = decision.pixel_plan(decision.main) else { return };
    let is_exact = plan.blocks.is_some() || plan.encoding.lossless;
    if !is_exact && plan.keeps_picture_whole() && plan.geometry.canvas == plan.whole && plan.grade.is_none() {
        let text = "the picture is encoded again only to be stripped, and loses a little; exiftool strips it as it is";
        decision.warnings.add(WarningCode::BlocksEncoded, text);
    }
}
