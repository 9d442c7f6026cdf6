//! Puts the source's boxes into the `moov` that FFmpeg has written.

use std::sync::Arc;

use super::atom::{Atom, Kind, inside, is_among};
use super::{EditList, Movie, Trak, edits, headers, kinds, track_id};
use crate::inventory::{Fate, Padding, Track};
use crate::metadata::bytes::span;
use crate::metadata::xmp;

const ENABLED: u8 = 1;

/// What becomes of one of a track's boxes.
#[derive(PartialEq)]
pub(super) enum Verdict {
    /// It takes the place of any that FFmpeg has written.
    Carried,
    /// It is added unless FFmpeg has written one.
    Supplied,
    /// The output says the same in its own way, or another warning tells of the change.
    Superseded,
    Lost,
}

pub(super) fn verdict(trak: &Trak, atom: &Atom, fate: Fate) -> Verdict {
    let is = |list| is_among(&atom.kind, list);
    let is_extension = trak.extensions.iter().any(|other| std::ptr::eq(other, atom));
    match fate {
        Fate::Padded(Padding { is_moved: true, .. }) if is(kinds::OLD_PICTURE) => Verdict::Lost,
        _ if !is_extension => Verdict::Carried,
        Fate::Copied | Fate::Disguised if is(kinds::CONFIGURATION) => Verdict::Supplied,
        Fate::Copied | Fate::Disguised => Verdict::Carried,
        Fate::Converted => Verdict::Lost,
        Fate::Padded(_) if is(kinds::CONFIGURATION) || is(kinds::GEOMETRY) => Verdict::Superseded,
        Fate::Padded(Padding { is_graded: true, .. })
            if [kinds::COLORS, kinds::LIGHT, kinds::LAYOUT].into_iter().any(is) =>
        {
            Verdict::Superseded
        }
        Fate::Padded(Padding { keeps_colors: true, .. }) if is(kinds::COLORS) => Verdict::Carried,
        Fate::Padded(_) if is(kinds::COLORS) => Verdict::Superseded,
        Fate::Padded(Padding { is_turned: true, .. }) if is(kinds::LAYOUT) => Verdict::Superseded,
        // An unknown box may configure the old codec.
        Fate::Padded(Padding { keeps_codec: false, .. }) if !atom.unshown().is_empty() => Verdict::Lost,
        Fate::Padded(_) => Verdict::Supplied,
    }
}

/// What an output's header is to get.
#[derive(Clone)]
pub struct Graft {
    /// It is empty if the source is of another family.
    pub movie: Arc<Movie>,
    pub tracks: Vec<Track>,
    /// Whether the output is a MOV.
    pub is_quicktime: bool,
    /// Whether the muxer writes chapters.
    pub has_chapters: bool,
    pub is_preview: bool,
}

impl Graft {
    /// The boxes of the top level that go before `moov`, and after it.
    pub(super) fn around_header(&self) -> [Vec<u8>; 2] {
        [&self.movie.before, &self.movie.between].map(|atoms| self.all(atoms))
    }

    /// The bytes that follow the media.
    pub fn trailer(&self) -> Vec<u8> {
        self.all(&self.movie.after)
    }

    fn all(&self, atoms: &[Atom]) -> Vec<u8> {
        atoms.iter().flat_map(|atom| self.mended(atom).bytes()).collect()
    }

    pub(super) fn apply(&self, moov: &mut Atom) {
        let mut timecodes = self.movie.tracks.iter().filter(|trak| &trak.handler == b"tmcd");
        let mut chapters = self.movie.left_out(&self.tracks).filter(|trak| trak.is_chapters);
        moov.edit(0, |atoms| {
            edit_body(atoms, b"mvhd", |own| headers::copy_movie(own, &self.movie.header));
            for trak in atoms.iter_mut().filter(|atom| &atom.kind == b"trak") {
                let id = inside(&trak.body, &[b"tkhd"]).and_then(track_id);
                let handler = inside(&trak.body, &[b"mdia", b"hdlr"]).and_then(|handler| span(handler, 8, 4));
                let track = self.tracks.iter().find(|track| Some(track.id) == id);
                match track.map(|track| (track.source, track)) {
                    Some((Some(source), track)) => self.graft_track(trak, &self.movie.tracks[source], track.fate),
                    // FFmpeg switches the first track of each kind on.
                    Some((None, Track { is_off: true, .. })) => edit_header(trak, |header| header[3] &= !ENABLED),
                    None if handler == Some(b"tmcd") => {
                        timecodes.next().into_iter().for_each(|source| self.graft_track(trak, source, Fate::Copied));
                    }
                    None if handler == Some(b"text") => {
                        chapters.next().into_iter().for_each(|source| self.graft_track(trak, source, Fate::Copied));
                    }
                    _ => {}
                }
            }
            self.restore_edits(atoms);
            self.merge(atoms, self.movie.boxes.iter().map(|atom| (atom, Verdict::Carried)));
        });
    }

    /// Gives each track of data its edit list back, and ends each other track where its source ended.
    fn restore_edits(&self, atoms: &mut [Atom]) {
        let own = atoms.iter().find(|atom| &atom.kind == b"mvhd").map_or(&[][..], |header| &header.body);
        let (scales, is_fragmented) =
            ([&self.movie.header[..], own].map(headers::timescale), headers::duration(own) == 0);
        let rescale = |time| edits::rescale(time, scales[0], scales[1]);
        let mut traks: Vec<_> =
            atoms.iter_mut().filter(|atom| &atom.kind == b"trak").map(|it| (self.pair(it), it)).collect();
        let is_data =
            |pair: &Option<(&Trak, Fate)>| pair.is_some_and(|it| it.1 == Fate::Disguised && it.0.is_read_unedited());
        let mut end = 0;
        for (pair, trak) in traks.iter_mut().filter(|(pair, _)| !is_data(pair) && !is_fragmented) {
            if let Some(old) = pair.and_then(|(source, _)| source.edits.end()) {
                EditList::read(&trak.body).write(trak, Some(rescale(old)));
            }
            end = end.max(inside(&trak.body, &[b"tkhd"]).map_or(0, headers::track_duration));
        }
        // A timecode may well outlast its movie.
        let stated = if self.is_preview || is_fragmented { 0 } else { rescale(headers::duration(&self.movie.header)) };
        let mut longest = end;
        for (pair, trak) in traks.iter_mut().filter(|(pair, _)| is_data(pair)) {
            let Some((source, _)) = pair else { continue };
            let media = [&source.media_header[..], inside(&trak.body, &[b"mdia", b"mdhd"]).unwrap_or_default()];
            let edits = source.edits.clone().rescaled(scales, media.map(headers::timescale));
            let edits = if edits.is_empty() { EditList::read(&trak.body) } else { edits };
            edits.write(trak, Some(end.max(stated)).filter(|_| !is_fragmented));
            longest = longest.max(inside(&trak.body, &[b"tkhd"]).map_or(0, headers::track_duration));
        }
        if !is_fragmented {
            edit_body(atoms, b"mvhd", |own| headers::set_duration(own, longest));
        }
    }

    /// The source of the output's `trak`, and what has become of it.
    fn pair(&self, trak: &Atom) -> Option<(&Trak, Fate)> {
        let id = track_id(inside(&trak.body, &[b"tkhd"])?)?;
        let track = self.tracks.iter().find(|track| track.id == id)?;
        Some((&self.movie.tracks[track.source?], track.fate))
    }

    fn graft_track(&self, trak: &mut Atom, source: &Trak, fate: Fate) {
        let judged = |atoms| <&Vec<Atom>>::into_iter(atoms).map(|atom| (atom, verdict(source, atom, fate)));
        edit_header(trak, |own| headers::copy_track(own, &source.header, fate == Fate::Disguised));
        trak.edit(0, |atoms| {
            self.refer(atoms, source);
            self.merge(atoms, judged(&source.boxes));
        });
        trak.edit_at(&[b"mdia"], |atoms| {
            let is_alike = self.is_quicktime == self.movie.is_quicktime;
            edit_body(atoms, b"mdhd", |own| headers::copy_media(own, &source.media_header, is_alike));
            self.merge(atoms, judged(&source.media));
        });
        trak.edit_at(&[b"mdia", b"minf"], |atoms| self.merge(atoms, judged(&source.info)));
        if fate == Fate::Disguised {
            return unmask(trak, source);
        }
        // They say how the picture is laid over others, and the balance of the sound.
        trak.edit_at(&[b"mdia", b"minf"], |atoms| replace(atoms, source, "vmhd smhd "));
        trak.edit_at(&[b"mdia", b"minf", b"stbl"], |tables| {
            let Some(descriptions) = tables.iter_mut().find(|atom| &atom.kind == b"stsd") else { return };
            descriptions.edit(8, |entries| {
                for entry in entries {
                    let fields = kinds::entry_fields(&source.handler, &entry.body).unwrap_or(usize::MAX);
                    entry.edit(fields, |atoms| {
                        // MOV's `nclc` and MP4's `nclx` say the same.
                        let own = atoms.iter().find(|atom| atom.has_color_codes()).cloned();
                        let is_twin =
                            |atom: &Atom| atom.has_color_codes() && own.as_ref().is_some_and(|own| !own.is_like(atom));
                        self.merge(atoms, judged(&source.extensions).filter(|(atom, _)| !is_twin(atom)));
                    });
                }
            });
        });
    }

    /// Adds to `atoms` those of the source's that are to be there.
    fn merge<'a>(&self, atoms: &mut Vec<Atom>, source: impl Iterator<Item = (&'a Atom, Verdict)>) {
        let mut added = Vec::new();
        for (atom, verdict) in source {
            let (own, mut atom) = (atoms.iter().position(|own| own.is_like(atom)), self.mended(atom));
            match (verdict, own) {
                (Verdict::Carried, Some(place)) => {
                    let own = atoms.remove(place);
                    if &atom.kind == b"udta" {
                        // FFmpeg's has the chapters, and the tags in this container's own form.
                        atom.edit(0, |kept| {
                            let fresh = Atom::all(&own.body).0.into_iter();
                            kept.extend(fresh.filter(|it| !kept.iter().any(|old| old.is_like(it))).collect::<Vec<_>>());
                        });
                    }
                    added.push(atom);
                }
                (Verdict::Carried | Verdict::Supplied, None) => added.push(atom),
                _ => {}
            }
        }
        atoms.extend(added);
    }

    /// `atom`, without what is written afresh, and with the canvas's size in its XMP.
    fn mended(&self, atom: &Atom) -> Atom {
        let mend = |atom: &mut Atom| {
            let padding = self.tracks.iter().find_map(|track| track.fate.padding());
            if let (Some(start), Some(Padding { canvas, is_turned, .. })) = (atom.xmp_start(), padding) {
                let packet = xmp::follow_video(atom.body.split_off(start), canvas, is_turned);
                atom.body.extend(packet);
            }
        };
        let mut atom = atom.clone();
        mend(&mut atom);
        if &atom.kind == b"udta" {
            atom.edit(0, |atoms| {
                let is_rebuilt = |kind: &Kind| self.has_chapters && is_among(kind, kinds::CHAPTERS);
                atoms.retain(|atom| !is_rebuilt(&atom.kind) && !is_among(&atom.kind, kinds::HINTS));
                atoms.iter_mut().for_each(mend);
            });
        }
        atom
    }

    /// Gives a track's `atoms` the source's references to the tracks that are kept, which have kept their numbers.
    fn refer(&self, atoms: &mut Vec<Atom>, source: &Trak) {
        let is_kept = |id: &&[u8; 4]| self.tracks.iter().any(|it| it.source.is_some() && it.id.to_be_bytes() == **id);
        let kept = |reference: &Atom| {
            let body: Vec<u8> = reference.body.as_chunks().0.iter().filter(is_kept).flatten().copied().collect();
            (!body.is_empty()).then_some(Atom { kind: reference.kind, body })
        };
        let references: Vec<_> = source.references.iter().filter_map(kept).collect();
        if references.is_empty() {
            return;
        }
        if atoms.iter().all(|atom| &atom.kind != b"tref") {
            atoms.insert(atoms.len().min(1), Atom { kind: *b"tref", body: Vec::new() });
        }
        for tref in atoms.iter_mut().filter(|atom| &atom.kind == b"tref") {
            tref.edit(0, |own| {
                own.retain(|own| references.iter().all(|reference| reference.kind != own.kind));
                own.extend(references.iter().cloned());
            });
        }
    }
}

fn edit_body(atoms: &mut [Atom], kind: &Kind, change: impl Fn(&mut [u8])) {
    atoms.iter_mut().filter(|atom| &atom.kind == kind).for_each(|atom| change(&mut atom.body));
}

fn edit_header(trak: &mut Atom, change: impl Fn(&mut [u8])) {
    trak.edit(0, |atoms| edit_body(atoms, b"tkhd", change));
}

/// Puts the box of the `source`'s description that is in `list` in the place of the one among `atoms`.
fn replace(atoms: &mut [Atom], source: &Trak, list: &str) {
    let is_listed = |atom: &Atom| is_among(&atom.kind, list);
    let own = source.description.iter().find(|atom| is_listed(atom));
    if let (Some(place), Some(own)) = (atoms.iter_mut().find(|atom| is_listed(atom)), own) {
        *place = own.clone();
    }
}

/// Gives a track of data its own description back.
fn unmask(trak: &mut Atom, source: &Trak) {
    trak.edit_at(&[b"mdia"], |atoms| replace(atoms, source, "hdlr "));
    trak.edit_at(&[b"mdia", b"minf"], |atoms| replace(atoms, source, kinds::MEDIA_HEADERS));
    trak.edit_at(&[b"mdia", b"minf", b"stbl"], |atoms| replace(atoms, source, "stsd "));
    // GoPro's tracks refer to the video, and so FFmpeg has made this one do.
    if source.references.is_empty() {
        trak.edit(0, |atoms| atoms.retain(|atom| &atom.kind != b"tref"));
    }
}
