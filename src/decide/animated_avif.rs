//! What an AVIF or HEIC sequence has beyond a movie: a track of alpha, and a count of plays.

use anyhow::Result;

use super::{Action, Conditions, Container, Decision, Options, OutputOptions, pixels};
use crate::diagnostics::{WarningCode, Warnings};
use crate::pad::color::Rgba;
use crate::pad::request::{Paint, Request};
use crate::source::{Role, Source, Video};

/// The alpha track and the stream that it belongs to.
fn alpha(source: &Source) -> Option<(&Video, usize)> {
    source.videos.iter().find_map(|video| if let Role::Alpha { of } = video.role { Some((video, of)) } else { None })
}

/// The options for the colours, if the border's opacity goes into a track of its own.
pub fn for_colors(source: &Source, options: &Options, container: &Container) -> Option<Options> {
    let Rgba([red, green, blue, _]) =
        options.request.color.filter(|_| container.is_animated_avif()).zip(alpha(source))?.0;
    let request = Request { color: Some(Rgba([red, green, blue, 1.0])), ..options.request.clone() };
    Some(Options { request, output: options.output.clone() })
}

/// Gives an action to the alpha track, once its colours have theirs.
pub fn decide(
    source: &Source,
    options: &Options,
    conditions: Conditions<'_>,
    container: &Container,
    decision: &mut Decision,
) -> Result<()> {
    if container.is_animated_avif() && source.metadata.plays().is_some_and(|plays| plays > 0) {
        let text = "the loop count is lost, so the AVIF plays for ever; APNG and WebP keep it";
        decision.warnings.add(WarningCode::MetadataLost, text);
    }
    let Some((video, of)) = alpha(source) else { return Ok(()) };
    let action = match decision.pixel_plan(of) {
        _ if container.is_null() => Action::Copy,
        _ if !container.is_animated_avif() => {
            let text = "the track of alpha is dropped, so every pixel is opaque; only an animated AVIF keeps it";
            decision.warnings.add(WarningCode::TransparencyLost, text);
            Action::Drop
        }
        None => Action::Copy,
        Some(leader) => {
            let opacity = options.request.color().0[3];
            let color = Some(Rgba([opacity, opacity, opacity, 1.0]));
            let paint = options.request.paint.clone().filter(|paint| *paint == Paint::Auto);
            let request = Request { color, paint, linear_light: false, dim: None, ..options.request.clone() };
            let output = OutputOptions { frames: options.output.frames, lossless: true, ..OutputOptions::default() };
            let conditions = Conditions { may_copy: false, ..conditions };
            let (options, unheard) = (&Options { request, output }, &mut Warnings::default());
            let mut action = pixels::decide(source, video, options, conditions, container, unheard)?;
            if let Action::PadPixels(plan) = &mut action {
                // Grey has no chroma grid, and must lie where the colours do.
                (plan.geometry, plan.encoding.size) = (leader.geometry, leader.encoding.size);
                (plan.crop, plan.subject, plan.watch) = (leader.crop, leader.subject, None);
                if plan.request.background.take().is_some() {
                    plan.request.color = Some(Rgba([1.0; 4]));
                }
            }
            action
        }
    };
    decision.actions.insert(video.stream.index, action);
    Ok(())
}
