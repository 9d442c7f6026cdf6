//! An image sequence. FFmpeg reads it as a movie, and does not say which of its streams is alpha, or only the still.

use anyhow::Result;

use super::boxes;
use super::catalog::{exif_of, xmp_of};
use crate::diagnostics::Warnings;
use crate::ffmpeg::StreamKind;
use crate::formats::{Decoding, InputFormat, Probed, video};
use crate::inventory::Inventory;
use crate::inventory::mp4::atom::{children, inside};
use crate::inventory::mp4::headers::width;
use crate::io::Input;
use crate::metadata::bytes::be;
use crate::source::{Role, Source};

/// Probes `input`, whose bytes are `file`.
pub fn probe(input: Input, file: Vec<u8>, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
    let mut probed = video::Ffmpeg.probe(input, decoding, warnings)?;
    let source = &mut probed.source;
    // Its boxes are the still's items, which are sorted here.
    source.inventory = Inventory::None;
    let movie = inside(&file, &[b"moov"]).unwrap_or_default();
    let tracks: Vec<_> = children(movie).filter(|child| &child.kind == b"trak").map(|it| &movie[it.body]).collect();
    let is_still_first = children(&file).take_while(|child| &child.kind != b"moov").any(|it| &it.kind == b"meta");
    let first = if is_still_first { source.streams.len().saturating_sub(tracks.len()) } else { 0 };
    sort_streams(source, first, &tracks);
    source.metadata.plays = tracks.first().and_then(|track| plays(track));
    // The still has the same metadata as the track.
    let items = boxes::read(file)?.map(|found| found.meta.items).unwrap_or_default();
    source.metadata.exif = items.values().find_map(exif_of);
    source.metadata.xmp = items.values().find_map(xmp_of);
    Ok(probed)
}

/// Gives a role to each stream. Those of the `tracks` start at `first`, and the others are items.
fn sort_streams(source: &mut Source, first: usize, tracks: &[&[u8]]) {
    let track = |stream: usize| tracks.get(stream.checked_sub(first)?);
    let Some(main) = source.videos.iter().map(|video| video.stream.index).find(|&index| track(index).is_some()) else {
        return;
    };
    let items = source.streams.iter().filter(|it| it.kind == StreamKind::Video && track(it.index).is_none());
    source.posters = items.map(|stream| stream.index).collect();
    source.videos.retain(|video| track(video.stream.index).is_some());
    let size = source.main_video().format.size;
    let is_alpha = |track: &&[u8]| inside(track, &[b"tref", b"auxl"]).is_some() && !names_depth(track);
    let mut others = source.videos.iter_mut().skip(1).filter(|video| video.format.size == size);
    if let Some(alpha) = others.find(|video| track(video.stream.index).is_some_and(is_alpha)) {
        alpha.role = Role::Alpha { of: main };
    }
}

fn names_depth(track: &[u8]) -> bool {
    let entries = inside(track, &[b"mdia", b"minf", b"stbl", b"stsd"]).unwrap_or_default();
    [&b"auxiliary:depth"[..], b"auxid:2"].iter().any(|urn| memchr::memmem::find(entries, urn).is_some())
}

/// How often a track plays, with 0 for ever: its edit list repeats until its duration is over.
fn plays(track: &[u8]) -> Option<u32> {
    let (header, edits) = (inside(track, &[b"tkhd"])?, inside(track, &[b"edts", b"elst"])?);
    let (whole, once) = (be(header, 12 + 2 * width(header), width(header))?, be(edits, 8, width(edits))?);
    let count = u32::try_from(whole.div_ceil(once.max(1))).ok().filter(|_| whole < u32::MAX as usize);
    Some(if be(edits, 3, 1)? & 1 == 0 { 1 } else { count.unwrap_or(0) })
}
