//! The look at the pixels that `--trim` and `--color auto` need before anything is decided.

use anyhow::{Context, Result};

use crate::decide::subject;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::formats::{Probed, Sampling, sample};
use crate::pad::geometry::crop::{self, Bars};
use crate::pad::request::{Paint, Request};
use crate::pad::units::{Rect, Size};
use crate::pixels::{BarFinder, EdgeCensus, FrameFormat, readable_upright};
use crate::source::{Role, Video};

/// Gives each picture of the source that stands alone its bars and the colour of its edge, as far as they are asked for.
pub fn inspect(probed: &mut Probed, request: &Request, sampling: Sampling, warnings: &mut Warnings) -> Result<()> {
    if !request.trims() && request.paint != Some(Paint::Auto) {
        return Ok(());
    }
    let mut videos = probed.source.videos.clone();
    let stands_alone = |video: &&mut Video| !matches!(video.role, Role::Companion { .. });
    for video in videos.iter_mut().filter(stands_alone).filter(|_| request.trims()) {
        let mut finder = BarFinder::new(request, window(request, video)?, video.lossless, probed.source.is_still());
        let is_whole = look(probed, video, sampling, "--trim", |picture| finder.see(picture))?;
        (video.bars, video.is_seen_whole) = (finder.finish(), is_whole);
        if video.bars.is_none() && !matches!(video.role, Role::Alpha { .. }) {
            let name = if video.label.is_empty() { "the picture" } else { &video.label };
            warnings.add(WarningCode::PictureFlat, format!("{name} is one flat colour, so --trim leaves it whole"));
        }
    }
    share_with_alpha(&mut videos);
    for video in videos.iter_mut().filter(stands_alone).filter(|_| request.paint == Some(Paint::Auto)) {
        let mut census = EdgeCensus::new(video.bars.map_or(window(request, video)?, |bars| bars.picture));
        let sampling = Sampling { is_thorough: false, ..sampling };
        look(probed, video, sampling, "--color auto", |picture| census.see(picture))?;
        let edge = census.finish(request.mask || video.palette.is_some());
        video.edge = Some(edge.context("no frame can be decoded for --color auto to look at; give a colour")?);
    }
    probed.source.videos = videos;
    Ok(())
}

fn window(request: &Request, video: &Video) -> Result<Rect> {
    crop::window(request, &subject(&video.format, Size::ONE, Size::ONE), Size::ONE)
}

/// Shows `see` upright samples that have the stream's first size, and says whether no frame was passed over.
fn look(
    probed: &mut Probed,
    video: &Video,
    sampling: Sampling,
    flag: &str,
    mut see: impl FnMut(&Picture) -> Result<bool>,
) -> Result<bool> {
    sample(probed, video, sampling, flag, &mut |format: &FrameFormat, picture| match format.size == video.format.size {
        true => see(&readable_upright(format, picture)?),
        false => Ok(false),
    })
}

/// What shows in a track of alpha is picture too, whatever its colour.
fn share_with_alpha(videos: &mut [Video]) {
    let alpha = |video: &Video| if let Role::Alpha { of } = video.role { Some((of, video.bars?)) } else { None };
    let Some((of, alpha)) = videos.iter().find_map(alpha) else { return };
    for bars in videos.iter_mut().filter(|video| video.stream.index == of).filter_map(|video| video.bars.as_mut()) {
        let (a, b) = (bars.picture, alpha.picture);
        let columns = a.x.min(b.x)..a.columns().end.max(b.columns().end);
        let picture = Rect::of_spans(columns, a.y.min(b.y)..a.rows().end.max(b.rows().end));
        if bars.window == alpha.window {
            *bars =
                Bars { picture, plain: std::array::from_fn(|side| bars.plain[side].min(alpha.plain[side])), ..*bars };
        }
    }
}
