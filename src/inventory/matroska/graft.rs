//! Puts the source's elements into the head that FFmpeg has written.
//!
//! The muxer has left room for them, so the head keeps its length and no cluster or cue moves.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Segment;
use super::element::{self, Element};
use super::ids::*;
use crate::inventory::{Fate, Padding, Track};
use crate::io::{Output, Side};

/// Chapters that lie deeper are not cut short.
const DEEPEST: usize = 32;

/// What an output's head is to get.
#[derive(Clone)]
pub struct Graft {
    pub segment: Arc<Segment>,
    /// In the output's order.
    pub tracks: Vec<Track>,
    /// Where a preview ends, in nanoseconds.
    pub end: Option<u64>,
    /// Whether a tag with this name, in lower case, is false of a track that is encoded again.
    pub is_stale: fn(&str) -> bool,
}

impl Graft {
    /// The bytes that the muxer is to leave free after its own head.
    pub fn room(&self) -> usize {
        let Segment { info, tracks, others, .. } = &*self.segment;
        [info, tracks, others].into_iter().flatten().map(|element| element.body.len() + 64).sum::<usize>() + 256
    }

    pub fn finish_file(&self, output: &mut Output) -> Result<()> {
        let written = output.read_back().writing()?;
        let mut count = self.room() + (1 << 16);
        let (head, end) = loop {
            let start = written.read_at(0, count).writing()?;
            match split(&start, start.len() < count) {
                Some((_, end)) => break (self.mend(&start[..end], true), end),
                None if start.len() < count => break (None, 0),
                None => count *= 4,
            }
        };
        let head =
            head.filter(|head| head.len() == end).context("the muxer has left no room for the source's elements")?;
        output.write_at(0, &head).writing()
    }

    /// What takes the place of `start`, the first bytes of the output, once they reach a cluster or are `all` its head.
    pub fn mend(&self, start: &[u8], all: bool) -> Option<Vec<u8>> {
        let (origin, end) = split(start, all)?;
        let mut elements = Element::all(&start[origin..end]).0;
        let old_index = elements.extract_if(.., |element| element.id == SEEK_HEAD).flat_map(|head| head.children());
        let mut later: Vec<_> = old_index.collect();
        later.retain(|seek| seek.number(SEEK_POSITION) >= Some((end - origin) as u64));
        self.apply(&mut elements);

        let bodies: Vec<_> = elements.iter().map(Element::bytes).collect();
        let index = |mut at: usize| {
            let seek = |(element, body): (&Element, &Vec<u8>)| {
                at += body.len();
                let id = Element { id: SEEK_ID, body: element.id_bytes() };
                Element::of(SEEK, &[id, Element::of_number(SEEK_POSITION, (at - body.len()) as u64)])
            };
            let own = elements.iter().zip(&bodies).map(seek);
            Element::of(SEEK_HEAD, &own.chain(later.iter().cloned()).collect::<Vec<_>>()).bytes()
        };
        let head = [&start[..origin], &index(index(0).len()), &bodies.concat()].concat();
        let filler = Element::void(end.saturating_sub(head.len()).max(9));
        Some([&head, &filler, &start[end..]].concat())
    }

    fn apply(&self, elements: &mut Vec<Element>) {
        let source = &*self.segment;
        // The UID that the muxer gave each track, and the source's, which takes its place.
        let mut uids = Vec::new();
        for element in elements.iter_mut() {
            match element.id {
                INFO => element.edit(|info| carry(info, &source.info, REWRITTEN_INFO)),
                TRACKS => element.edit(|entries| {
                    for (entry, track) in entries.iter_mut().zip(&self.tracks) {
                        let own = entry.number(TRACK_UID);
                        track.source.iter().for_each(|&place| graft_track(entry, &source.tracks[place], track.fate));
                        uids.push((own, entry.number(TRACK_UID), track.fate));
                    }
                }),
                _ => {}
            }
        }
        let mut others = source.others.clone();
        let is_paired = self.tracks.iter().all(|track| track.source.is_some());
        if is_paired {
            let tags_of = |list: &mut Vec<Element>| -> Vec<Element> {
                list.extract_if(.., |element| element.id == TAGS).flat_map(|tags| tags.children()).collect()
            };
            let tags = self.tags(tags_of(&mut others), tags_of(elements), &uids);
            others.extend((!tags.is_empty()).then(|| Element::of(TAGS, &tags)));
        } else {
            others.retain(|element| element.id != TAGS);
        }
        if let Some(end) = self.end {
            others.retain_mut(|element| element.id != CHAPTERS || cut(element, end, 0));
        }
        carry(elements, &others, &[]);
    }

    /// The source's tags, with the muxer's `own` in place of those that describe the old packets.
    fn tags(&self, mut source: Vec<Element>, mut own: Vec<Element>, uids: &[Uids]) -> Vec<Element> {
        let target = |tag: &Element| tag.child(TARGETS)?.number(TAG_TRACK_UID).filter(|uid| *uid != 0);
        let is_stale = |simple: &Element, fate: Option<Fate>| {
            simple.tag_name().is_some_and(|name| match fate {
                None => name == "encoder",
                Some(Fate::Copied) => name.starts_with("duration"),
                Some(_) => (self.is_stale)(&name),
            })
        };
        let keep = |tag: &mut Element, fate, wanted: bool| {
            tag.edit(|parts| parts.retain(|part| part.id != SIMPLE_TAG || is_stale(part, fate) == wanted));
            tag.child(SIMPLE_TAG).is_some()
        };
        source.retain_mut(|tag| match target(tag) {
            _ if tag.id != TAG => true,
            None => keep(tag, None, false),
            uid => uids.iter().find(|it| it.1 == uid).is_some_and(|&(.., fate)| keep(tag, Some(fate), false)),
        });
        own.retain_mut(|tag| match uids.iter().find(|it| it.0 == target(tag)) {
            Some(&(_, Some(uid), fate)) => {
                let targets = Element::of(TARGETS, &[Element::of_number(TAG_TRACK_UID, uid)]);
                tag.edit(|parts| parts.iter_mut().filter(|it| it.id == TARGETS).for_each(|it| *it = targets.clone()));
                keep(tag, Some(fate), true)
            }
            _ => keep(tag, None, true),
        });
        source.extend(own);
        source
    }
}

/// A track's UID from the muxer, the one that it ends up with, and its fate.
type Uids = (Option<u64>, Option<u64>, Fate);

/// Where the segment's elements begin in `start`, and where its head ends: at a cluster, or with `all` of those bytes.
fn split(start: &[u8], all: bool) -> Option<(usize, usize)> {
    let (mut at, mut origin) = (0, None);
    while !(all && at == start.len()) {
        match element::header(start.get(at..)?)? {
            (CLUSTER | CUES, ..) => break,
            (SEGMENT, header, _) => (at, origin) = (at + header, Some(at + header)),
            (_, header, size) => at += header + size? as usize,
        }
    }
    Some((origin?, at))
}

/// Puts the elements of `source` that are not `rewritten` in the place of the muxer's of the same IDs.
fn carry(own: &mut Vec<Element>, source: &[Element], rewritten: &[u32]) {
    let carried = source.iter().filter(|element| !rewritten.contains(&element.id));
    let ids: rustc_hash::FxHashSet<_> = carried.clone().map(|element| element.id).collect();
    own.retain(|element| !ids.contains(&element.id));
    own.extend(carried.cloned());
}

fn graft_track(entry: &mut Element, source: &Element, fate: Fate) {
    entry.edit(|parts| {
        let mut old = source.children();
        // A copy's picture is described as it was, with its crop.
        let is_merged = |id| id == AUDIO || (id == VIDEO && fate != Fate::Copied);
        for old in old.extract_if(.., |part| is_merged(part.id)) {
            for part in parts.iter_mut().filter(|part| part.id == old.id) {
                part.edit(|own| merge(own, &old, fate));
            }
        }
        carry(parts, &old, REWRITTEN_ENTRY);
    });
}

/// Gives the muxer's `own` description of a picture or a sound what is still true of the `old` one.
fn merge(own: &mut Vec<Element>, old: &Element, fate: Fate) {
    carry(own, &old.children(), if old.id == VIDEO { REWRITTEN_VIDEO } else { REWRITTEN_AUDIO });
    let is_same = |it: Padding| it.keeps_colors && it.keeps_format && !it.is_turned;
    if let Some(colour) = old.child(COLOUR).filter(|_| fate.padding().is_some_and(is_same)) {
        let mut parts: Vec<_> = own.extract_if(.., |it| it.id == COLOUR).flat_map(|it| it.children()).collect();
        carry(&mut parts, &colour.children(), &[]);
        own.push(Element::of(COLOUR, &parts));
    }
}

/// Takes out of `parent` the chapters that start after `end`, and ends the others there. Says whether any is left.
fn cut(parent: &mut Element, end: u64, depth: usize) -> bool {
    parent.edit(|parts| {
        parts.retain_mut(|part| match part.id {
            EDITION if depth == 0 => cut(part, end, 1),
            CHAPTER if part.number(CHAPTER_START) > Some(end) => false,
            CHAPTER if depth < DEEPEST => {
                cut(part, end, depth + 1);
                true
            }
            CHAPTER_END if part.value() > end => {
                *part = Element::of_number(CHAPTER_END, end);
                true
            }
            _ => true,
        });
    });
    parent.children().iter().any(|part| matches!(part.id, EDITION | CHAPTER))
}
