//! The further pictures of an image file: its pages, and the companions of each.

use std::ops::Range;

use anyhow::{Context, Result};

use super::{Action, Coder, Conditions, Container, Decision, Encoding, Options, PixelPlan, blocks, pixels};
use crate::diagnostics::{WarningCode, first_few, usage};
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::layout::Layout;
use crate::pad::limits;
use crate::pad::request::Request;
use crate::pad::units::{Rect, Size};
use crate::pixels::{stored_tags, upright_format, without_subsampling};
use crate::source::{Role, Shrink, Source, Video};

/// A warning names this many pictures, and counts the rest.
const MOST_NAMED: usize = 6;

/// Whether every page can stay as it is.
pub fn can_copy(source: &Source, options: &Options, container: &Container) -> bool {
    let mut pages = source.videos.iter().filter(|video| video.role == Role::Page);
    pages.all(|page| {
        options.output.frames.is_none() && pixels::can_copy(source, page, options, container).unwrap_or(false)
    })
}

/// Gives an action to each picture but the main one, which has its own.
pub fn decide(
    source: &Source,
    options: &Options,
    conditions: Conditions<'_>,
    container: &Container,
    decision: &mut Decision,
) -> Result<()> {
    let coder = decision.pixel_plan(decision.main).map(|plan| plan.encoding.coder.clone());
    let has_room = container.like_input && container.rules.image.is_some_and(|rules| rules.keeps_parts);
    let is_kept = has_room && matches!(coder, Some(Coder::Image(..)));
    let conditions = Conditions { may_copy: false, ..conditions };
    let mut pages = options.output.frames.unwrap_or(u64::MAX) - 1;
    let mut dropped = Vec::new();
    for video in source.videos.iter().filter(|video| !matches!(video.role, Role::Main | Role::Alpha { .. })) {
        let action = match video.role {
            _ if coder.is_none() => Action::Copy,
            // Those beyond `--frames` go as they were asked to.
            Role::Page if pages == 0 => Action::Drop,
            Role::Companion { of } if !decision.action(of).is_kept() => Action::Drop,
            _ if !is_kept => {
                dropped.push(&*video.label);
                Action::Drop
            }
            Role::Companion { of } => {
                let plan = decision.pixel_plan(of).context("a companion has no picture to follow")?;
                let mut own = companion(video, plan).context(video.label.clone())?;
                if let Some(leader) = plan.blocks.clone() {
                    blocks::follow(&leader, video, &mut own, &mut decision.warnings);
                }
                Action::PadPixels(Box::new(own))
            }
            _ => {
                pages -= 1;
                let action = pixels::decide(source, video, options, conditions, container, &mut decision.warnings);
                action.context(video.label.clone())?
            }
        };
        decision.actions.insert(video.stream.index, action);
    }
    if !dropped.is_empty() && !container.is_null() {
        let reason = match has_room {
            true => "FFmpeg's encoder writes one picture; leave out --encoder-option",
            false => "only the source's own format keeps them",
        };
        let text = format!("further pictures are dropped ({}): {reason}", first_few(&dropped, MOST_NAMED));
        decision.warnings.add(WarningCode::PicturesDropped, text);
    }
    Ok(())
}

/// The plan that gives `video` the same share of border as `leader` gives its picture, to the nearest pixel.
fn companion(video: &Video, leader: &PixelPlan) -> Result<PixelPlan> {
    let (input, Geometry { canvas, picture, .. }) = (video.format, leader.geometry);
    let is_scaled = picture.size != leader.subject.size;
    if leader.geometry.cells.is_some() && input.size != leader.whole {
        return Err(usage!("--cells cannot follow a picture of another size; write a PNG, which leaves it out"));
    }
    let part = |span: Range<usize>, own: usize, whole: usize| {
        let start = ((span.start * own + whole / 2) / whole).min(own - 1);
        start..((span.end * own + whole / 2) / whole).max(start + 1)
    };
    let crop = Rect::of_spans(
        part(leader.crop.columns(), input.size.width, leader.whole.width),
        part(leader.crop.rows(), input.size.height, leader.whole.height),
    );
    let along = |own: usize, whole: usize, offset: usize, length: usize, canvas: usize| {
        let share = |pixels: usize| (pixels * own + whole / 2) / whole;
        let length = if is_scaled { share(length).max(1) } else { own };
        let canvas = share(canvas).max(length);
        (share(offset).min(canvas - length), length, canvas)
    };
    let (x, width, across) =
        along(crop.size.width, leader.subject.size.width, picture.x, picture.size.width, canvas.width);
    let (y, height, down) =
        along(crop.size.height, leader.subject.size.height, picture.y, picture.size.height, canvas.height);
    let (canvas, picture) = (Size::new(across, down), Rect { x, y, size: Size::new(width, height) });
    if let Some(excess) = limits::excess(canvas) {
        return Err(limits::canvas_too_large(&excess));
    }

    let upright = upright_format(&input);
    let grid = Layout::of(upright).map_or(Size::ONE, |layout| layout.grid());
    let is_on_grid =
        picture.starts_on(grid) && crop.starts_on(grid) && (grid == Size::ONE || leader.geometry.cells.is_none());
    let work = if is_on_grid { upright } else { without_subsampling(upright) };
    let tags = stored_tags(input.tags, upright, work, canvas);
    // The background is a picture, and has no place in a map of other values.
    let background = leader.request.background.clone().filter(|_| video.blank.is_none());
    let encoding = Encoding {
        size: canvas,
        stored: work,
        lossless: leader.encoding.lossless || video.lossless,
        palette: None,
        tags,
        written_tags: tags,
        lasting: Vec::new(),
        ..leader.encoding.clone()
    };
    Ok(PixelPlan {
        input,
        shrink: Shrink::NONE,
        request: Request {
            background,
            blur: leader.request.blur.map(|sigma| sigma * across as f64 / leader.geometry.canvas.width as f64),
            dim: leader.request.dim.filter(|_| video.blank.is_none()),
            linear_light: leader.request.linear_light && video.blank.is_none(),
            ..leader.request.clone()
        },
        codes: video.blank.clone().or(leader.codes.clone().filter(|_| leader.work == work)),
        work,
        work_tags: tags,
        whole: input.size,
        crop,
        subject: Subject { size: crop.size, ..leader.subject },
        geometry: Geometry { canvas, picture, ..leader.geometry },
        encoding,
        blocks: None,
        details: Vec::new(),
        ..leader.clone()
    })
}
