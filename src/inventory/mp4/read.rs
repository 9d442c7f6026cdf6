//! Lists a file's boxes. What is malformed is named, and spoils nothing else.

use anyhow::Result;

use super::atom::{self, Atom, Kind, children, is_among};
use super::{EditList, Movie, Trak, kinds, track_id};
use crate::inventory::{Late, MOST_BYTES, MOST_ITEMS, Step, Window};
use crate::metadata::bytes::be;

const MALFORMED: &str = "a malformed box";

pub fn recognizes(head: &[u8]) -> bool {
    atom::header(head, usize::MAX).is_some_and(|(kind, ..)| is_among(&kind, "ftyp moov mdat wide free skip pnot styp "))
}

impl Movie {
    pub(in crate::inventory) fn read(window: &mut Window<'_>) -> Result<(Movie, Option<Late>)> {
        // QuickTime is older than `ftyp`.
        let mut movie = Movie { is_quicktime: true, ..Movie::default() };
        let (mut at, mut room, mut has_movie, mut has_media) = (0, MOST_BYTES, false, false);
        while at < window.end() {
            let rest = (window.end() - at) as usize;
            let header = atom::header(&window.read(at, 16)?, rest);
            let header = header.filter(|(kind, _, length)| is_name(kind) && (*length <= rest || is_structure(kind)));
            let Some((kind, header, length)) = header else {
                movie.lost.extend((rest >= 8 && !window.is_blank(at)?).then(|| "data after the last box".to_owned()));
                break;
            };
            let (start, count) = (at + header as u64, (length - header) as u64);
            match &kind {
                b"mdat" | b"moof" if window.is_pipe() => return Ok((movie, Some(Late::walk(at, step)))),
                b"mdat" | b"moof" => has_media = true,
                b"ftyp" => movie.is_quicktime = window.read(start, 4)? == b"qt  ",
                b"moov" if has_movie => {}
                b"moov" if count <= MOST_BYTES => {
                    movie.read_movie(&window.read(start, count)?, start);
                    has_movie = true;
                }
                b"moov" => movie.lost.push(format!("the boxes of a header of {count} bytes")),
                _ if is_structure(&kind) || kinds::is_filler(&kind, &window.read(start, count.min(1 << 16))?) => {}
                _ if count > room || movie.after.len() + movie.lost.len() > MOST_ITEMS => {
                    movie.lost.truncate(MOST_ITEMS);
                    movie.lost.push(kinds::name(&kind));
                }
                _ => {
                    room = room.saturating_sub(length as u64 + 64);
                    let list = match (has_movie, has_media) {
                        (_, true) => &mut movie.after,
                        (true, _) => &mut movie.between,
                        _ => &mut movie.before,
                    };
                    sort(Atom { kind, body: window.read(start, count)? }, list, &mut movie.lost);
                }
            }
            at = at.saturating_add(length as u64);
        }
        Ok((movie, None))
    }

    fn read_movie(&mut self, bytes: &[u8], at: u64) {
        list(bytes, kinds::MOVIE_STRUCTURE, &mut self.boxes, &mut self.lost);
        self.header = atom::inside(bytes, &[b"mvhd"]).unwrap_or_default().to_vec();
        let traks = children(bytes).filter(|child| &child.kind == b"trak").take(MOST_ITEMS);
        self.tracks = traks.map(|child| Trak::read(&bytes[child.body.clone()], at + child.body.start as u64)).collect();
        let references = self.tracks.iter().flat_map(|trak| &trak.references).filter(|it| &it.kind == b"chap");
        let ids: Vec<_> = references.flat_map(|it| it.body.as_chunks().0).map(|id| u32::from_be_bytes(*id)).collect();
        for trak in self.tracks.iter_mut().filter(|trak| is_among(&trak.handler, "text sbtl ")) {
            trak.is_chapters = track_id(&trak.header).is_some_and(|id| ids.contains(&id));
        }
    }
}

/// One step of the walk over the top level, from the `start` of a box.
fn step(start: &[u8]) -> Option<Step> {
    let Some((kind, header, length)) = atom::header(start, usize::MAX).filter(|(kind, ..)| is_name(kind)) else {
        let is_data = start.len() >= 8 && start.iter().any(|&byte| byte != 0);
        return Some(Step { item: is_data.then(|| "data".to_owned()), length: u64::MAX });
    };
    let atom = Atom { kind, body: start[header..length.min(start.len())].to_vec() };
    let item = match &kind {
        b"moov" => Some("the header's boxes".to_owned()),
        _ => (!is_structure(&kind) && !kinds::is_filler(&kind, &atom.body)).then(|| atom.name()),
    };
    Some(Step { item, length: length as u64 })
}

fn is_name(kind: &Kind) -> bool {
    kind.iter().all(|&byte| matches!(byte, b' '..=b'~' | 0xa9))
}

fn is_structure(kind: &Kind) -> bool {
    is_among(kind, kinds::FILE_STRUCTURE)
}

fn sort(atom: Atom, kept: &mut Vec<Atom>, lost: &mut Vec<String>) {
    if atom.is_bound_to_file() { lost.push(atom.name()) } else { kept.push(atom) }
}

/// Sorts the boxes in `bytes`, but for those of the `structure`.
fn list(bytes: &[u8], structure: &str, kept: &mut Vec<Atom>, lost: &mut Vec<String>) {
    let mut end = 0;
    for child in children(bytes).take_while(|child| child.kind != [0; 4]).take(MOST_ITEMS) {
        end = child.body.end;
        if is_among(&child.kind, structure) || kinds::is_filler(&child.kind, &bytes[child.body.clone()]) {
        } else if child.is_cut {
            lost.push(MALFORMED.to_owned());
        } else {
            sort(Atom { kind: child.kind, body: bytes[child.body].to_vec() }, kept, lost);
        }
    }
    // QuickTime may end a list with zeros, or with an empty box of no kind.
    if bytes[end..].iter().skip(4).any(|&byte| byte != 0) {
        lost.push(MALFORMED.to_owned());
    }
}

impl Trak {
    fn read(bytes: &[u8], at: u64) -> Trak {
        let inside = |bytes, kind| atom::inside(bytes, &[kind]).unwrap_or_default();
        let media = inside(bytes, b"mdia");
        let info = inside(media, b"minf");
        let tables = inside(info, b"stbl");
        let (handler, descriptions) = (inside(media, b"hdlr"), inside(tables, b"stsd"));
        let entries = Atom::all(descriptions.get(8..).unwrap_or_default()).0;
        let mut trak = Trak {
            header: inside(bytes, b"tkhd").to_vec(),
            handler: handler.get(8..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default(),
            references: Atom::all(inside(bytes, b"tref")).0,
            media_header: inside(media, b"mdhd").to_vec(),
            edits: EditList::read(bytes),
            edits_place: children(bytes).find(|it| &it.kind == b"edts").map(|it| at + it.start as u64 + 4),
            entries: entries.len(),
            samples: be(inside(tables, b"stsz"), 8, 4).unwrap_or(0),
            ..Trak::default()
        };
        list(bytes, kinds::TRACK_STRUCTURE, &mut trak.boxes, &mut trak.lost);
        list(media, kinds::MEDIA_STRUCTURE, &mut trak.media, &mut trak.lost);
        list(info, kinds::INFO_STRUCTURE, &mut trak.info, &mut trak.lost);
        trak.description = trak.info.extract_if(.., |atom| is_among(&atom.kind, kinds::MEDIA_HEADERS)).collect();
        let described = [(b"hdlr", handler), (b"stsd", descriptions)];
        trak.description.extend(described.map(|(kind, body)| Atom { kind: *kind, body: body.to_vec() }));

        // Any other table goes by the old samples, or the old edits.
        let mut others = Vec::new();
        list(tables, kinds::TABLES, &mut others, &mut trak.lost);
        list(inside(bytes, b"edts"), kinds::EDIT_STRUCTURE, &mut others, &mut trak.lost);
        trak.lost.extend(others.iter().map(Atom::name));
        if let Some(Atom { body, .. }) = entries.first()
            && let Some(boxes) = kinds::entry_fields(&trak.handler, body).and_then(|fields| body.get(fields..))
            // A palette may come first, and some writers leave stray bytes.
            && children(boxes).next().is_some_and(|first| !first.is_cut && first.kind[0].is_ascii_alphabetic())
        {
            let own = if &trak.handler == b"soun" { kinds::SOUND_AND_TEXT } else { "" };
            list(boxes, own, &mut trak.extensions, &mut trak.lost);
        }
        trak
    }
}
