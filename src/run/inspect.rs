//! The look at the pixels that `--trim` and `--color auto` need before anything is decided.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::decide::subject;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::formats::{Probed, Sampling, sample};
use crate::pad::avutil::PixFmt;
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
    if request.trims() {
        find_bars(probed, &mut videos, request, sampling)?;
        for video in videos.iter().filter(|it| it.bars.is_none() && matches!(it.role, Role::Main | Role::Page)) {
            let name = if video.label.is_empty() { "the picture" } else { &video.label };
            warnings.add(WarningCode::PictureFlat, format!("{name} is one flat colour, so --trim leaves it whole"));
        }
    }
    for video in videos.iter_mut().filter(stands_alone).filter(|_| request.paint == Some(Paint::Auto)) {
        let mut census = EdgeCensus::new(video.bars.map_or(window(request, video)?, |bars| bars.picture));
        let sampling = Sampling { is_thorough: false, ..sampling };
        look(probed, video, (sampling, false), "--color auto", |picture| census.see(picture))?;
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
/// With `by_index`, a palette's indices are shown as grey.
fn look(
    probed: &mut Probed,
    video: &Video,
    (sampling, by_index): (Sampling, bool),
    flag: &str,
    mut see: impl FnMut(&Picture) -> Result<bool>,
) -> Result<bool> {
    sample(probed, video, sampling, flag, &mut |format: &FrameFormat, picture: Picture| match picture.palette {
        _ if format.size != video.format.size => Ok(false),
        Some(_) if by_index => {
            let pix_fmt = PixFmt::known("gray");
            let indices = Picture { format: pix_fmt, palette: None, ..picture };
            see(&readable_upright(&FrameFormat { pix_fmt, ..*format }, indices)?)
        }
        _ => see(&readable_upright(format, picture)?),
    })
}

/// What shows in a further band, a track of alpha or another slice of a stack is picture too, so they share their bars.
fn find_bars(probed: &mut Probed, videos: &mut [Video], request: &Request, sampling: Sampling) -> Result<()> {
    let is_still = probed.source.is_still();
    let mut shared = BTreeMap::<_, Bars>::new();
    let group = |video: &Video| {
        let stream = match video.role {
            _ if is_still => 0,
            Role::Alpha { of } => of,
            _ => video.stream.index,
        };
        (stream, video.format.size.width, video.format.size.height)
    };
    for video in videos.iter_mut() {
        let leader = if let Role::Companion { of } = video.role { probed.source.video(of) } else { None };
        if leader.is_some_and(|leader| leader.format.size != video.format.size) {
            continue;
        }
        let mut finder = BarFinder::new(request, window(request, video)?, video.lossless, is_still);
        video.is_seen_whole = look(probed, video, (sampling, request.mask), "--trim", |picture| finder.see(picture))?;
        if let Some(bars) = finder.finish() {
            shared.entry(group(video)).and_modify(|known| *known = known.shared_with(&bars)).or_insert(bars);
        }
    }
    videos.iter_mut().for_each(|video| video.bars = shared.get(&group(video)).copied());
    Ok(())
}
