//! The elements of Matroska and WebM.

mod element;
mod graft;
mod ids;
mod strip;
mod unshown;

use anyhow::Result;
use element::Element;
pub use graft::Graft;
use ids::*;

use super::{Display, MOST_BYTES, MOST_ITEMS, Track, Window, cropped, pixel_shape};
use crate::pad::units::Size;

pub(super) fn recognizes(head: &[u8]) -> bool {
    head.starts_with(&EBML.to_be_bytes())
}

/// The elements of a file's first segment, less those that hold or index its media.
#[derive(Clone, Default)]
pub struct Segment {
    pub is_webm: bool,
    /// Within `Info`.
    info: Vec<Element>,
    /// The tracks that FFmpeg makes streams of.
    tracks: Vec<Element>,
    /// Chapters, attachments, tags, and whatever else there is.
    others: Vec<Element>,
    /// The names of what cannot be carried over.
    lost: Vec<String>,
}

impl Segment {
    pub(super) fn read(window: &mut Window<'_>) -> Result<Segment> {
        let (mut segment, mut sought) = (Segment::default(), Vec::new());
        let (mut at, mut end, mut room, mut origin) = (0, window.end(), MOST_BYTES, None);
        while at < end
            && let Some((id, header, size)) = element::header(&window.read(at, 12)?)
        {
            let start = at + header as u64;
            match (id, size) {
                (SEGMENT, _) if origin.is_none() => {
                    (at, origin) = (start, Some(start));
                    end = size.map_or(end, |size| end.min(start + size));
                    continue;
                }
                (CLUSTER, _) if window.is_pipe() => break,
                (_, None) => break,
                (CLUSTER | CUES | VOID | CRC, _) => {}
                // The file is cut or damaged here, which the demuxer tells of.
                (_, Some(size)) if start + size > end => break,
                (_, Some(size)) if size > room || segment.others.len() > MOST_ITEMS => {
                    segment.lost.truncate(MOST_ITEMS);
                    segment.lost.push(name(id));
                }
                (_, Some(size)) => {
                    room -= size;
                    match (Element { id, body: window.read(start, size)? }) {
                        head if id == SEEK_HEAD => sought.extend(head.children()),
                        other => segment.sort(other),
                    }
                }
            }
            at = start + size.unwrap_or(0);
        }
        // What lies beyond the walk's end can be read only from a file, and only if the index leads to it.
        let beyond = |seek: &&Element| seek.number(SEEK_POSITION).is_some_and(|it| it >= at - origin.unwrap_or(at));
        for seek in sought.iter().filter(beyond).take(MOST_ITEMS) {
            let id = seek.number(SEEK_ID).unwrap_or(0) as u32;
            let place = seek.number(SEEK_POSITION).unwrap_or(0).saturating_add(origin.unwrap_or(0));
            if matches!(id, CLUSTER | CUES | SEEK_HEAD) {
            } else if window.is_pipe() {
                segment.lost.push(format!("{} after the media in a pipe", name(id)));
            } else if let Some((found, header, Some(size))) = element::header(&window.read(place, 12)?)
                && found == id
                && size <= room
            {
                room -= size;
                segment.sort(Element { id, body: window.read(place + header as u64, size)? });
            }
        }
        Ok(segment)
    }

    fn sort(&mut self, element: Element) {
        let is_known = matches!(element.id, INFO | TRACKS | CHAPTERS | ATTACHMENTS | TAGS);
        let (children, is_whole) = if is_known { Element::all(&element.body) } else { (Vec::new(), true) };
        if !is_whole {
            self.lost.push("a malformed element".to_owned());
        }
        match element.id {
            EBML => self.is_webm = element.child(DOC_TYPE).is_some_and(|kind| kind.body.starts_with(b"webm")),
            INFO => self.info = children,
            // A file that is made for streaming may repeat them.
            TRACKS if !self.tracks.is_empty() => {}
            TRACKS => {
                for entry in children.into_iter().filter(|child| child.id == TRACK_ENTRY) {
                    let is_stream = entry.number(TRACK_TYPE).is_some_and(|kind| STREAM_TYPES.contains(&kind));
                    match is_stream && entry.child(CODEC_ID).is_some() {
                        true => self.tracks.push(entry),
                        false => self.lost.push("a track of a kind that FFmpeg does not read".to_owned()),
                    }
                }
            }
            _ if is_known => self.others.push(Element::of(element.id, &children)),
            _ => self.others.push(element),
        }
    }

    pub(super) fn track_count(&self) -> usize {
        self.tracks.len()
    }

    pub fn has_attachments(&self) -> bool {
        self.others.iter().any(|element| element.id == ATTACHMENTS)
    }

    pub(super) fn display(&self, track: usize, size: Size) -> Display {
        let Some(video) = self.tracks[track].child(VIDEO) else { return Display::default() };
        let crop = cropped(size, PIXEL_CROP.map(|id| video.number(id).unwrap_or(0) as usize));
        // The display size is that of what the crop leaves.
        let sar = crop.filter(|_| video.number(DISPLAY_UNIT).unwrap_or(0) < 4).and_then(|crop| {
            let [width, height] = DISPLAY_SIZE.map(|id| video.number(id).map(|side| side as usize));
            pixel_shape(crop.size, [width.unwrap_or(crop.size.width), height.unwrap_or(crop.size.height)])
        });
        Display { crop, sar, colors: None }
    }

    pub(super) fn losses(&self, tracks: &[Track], is_grafted: bool) -> Vec<String> {
        let mut names = self.lost.clone();
        if is_grafted {
            return names;
        }
        let unknown = |elements: &[Element], known: &[&[u32]]| -> Vec<String> {
            let ids = elements.iter().map(|element| element.id);
            ids.filter(|id| !known.iter().any(|list| list.contains(id))).map(name).collect()
        };
        names.extend(unknown(&self.info, &[REWRITTEN_INFO, SHOWN_INFO]));
        for entry in tracks.iter().filter_map(|track| Some(&self.tracks[track.source?])) {
            let own = [VIDEO, AUDIO, LANGUAGE_TAG, ENABLED];
            names.extend(unknown(&entry.children(), &[REWRITTEN_ENTRY, SHOWN_ENTRY, &own]));
            for part in [VIDEO, AUDIO].into_iter().filter_map(|id| entry.child(id)) {
                names.extend(unknown(&part.children(), &[REWRITTEN_VIDEO, REWRITTEN_AUDIO]));
            }
            // A tag with no subtags says what the code of three letters does.
            let tag = entry.child(LANGUAGE_TAG).filter(|tag| tag.body.contains(&b'-'));
            names.extend(tag.map(|tag| format!("the language {}", tag.body.escape_ascii())));
            names.extend((entry.number(ENABLED) == Some(0)).then(|| "the mark of a disabled track".to_owned()));
        }
        for element in &self.others {
            match element.id {
                CHAPTERS => names.extend(unshown::of_chapters(element).map(str::to_owned)),
                TAGS | ATTACHMENTS => {}
                id => names.push(name(id)),
            }
        }
        let tags = self.others.iter().filter(|element| element.id == TAGS).flat_map(Element::children);
        names.extend(unshown::of_tags(tags, self.info.iter().find(|element| element.id == TITLE)));
        names
    }
}

fn name(id: u32) -> String {
    match id {
        CHAPTERS => "the chapters".to_owned(),
        ATTACHMENTS => "the attachments".to_owned(),
        TAGS => "the tags".to_owned(),
        _ => format!("the element 0x{id:X}"),
    }
}
