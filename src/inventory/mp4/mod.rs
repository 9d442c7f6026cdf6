//! The boxes of MP4, MOV and 3GP.

pub mod atom;
mod edits;
mod graft;
pub mod headers;
mod kinds;
mod layout;
mod read;
mod strip;

use atom::{Atom, Kind, is_among};
use edits::EditList;
pub use graft::Graft;
use headers::{header_fields, track_id};
pub use layout::{finish_file, mend_fragmented};
pub use read::recognizes;

use super::{Display, Track, cropped, pixel_shape};
use crate::metadata::bytes::be;
use crate::pad::units::{Ratio, Size};

/// A file's boxes, less those that hold or index its media.
#[derive(Clone, Default)]
pub struct Movie {
    pub is_quicktime: bool,
    /// At the top level: before `moov` and the media, between those, and after the media.
    before: Vec<Atom>,
    between: Vec<Atom>,
    after: Vec<Atom>,
    /// The body of `mvhd`.
    header: Vec<u8>,
    /// In `moov`.
    boxes: Vec<Atom>,
    tracks: Vec<Trak>,
    /// The names of what cannot be carried over.
    lost: Vec<String>,
}

#[derive(Clone, Default)]
struct Trak {
    /// The bodies of `tkhd` and `mdhd`.
    header: Vec<u8>,
    media_header: Vec<u8>,
    handler: Kind,
    /// In `trak`, `tref`, `mdia` and `minf`.
    boxes: Vec<Atom>,
    references: Vec<Atom>,
    media: Vec<Atom>,
    info: Vec<Atom>,
    /// What says which kind of samples it has: `hdlr`, the media header and `stsd`.
    description: Vec<Atom>,
    edits: EditList,
    /// Where in the file its `edts` has its name.
    edits_place: Option<u64>,
    /// Whether another track has it as its chapters.
    is_chapters: bool,
    entries: usize,
    samples: usize,
    /// In the first sample entry.
    extensions: Vec<Atom>,
    lost: Vec<String>,
}

impl Trak {
    fn extension(&self, kind: &Kind) -> Option<&[u8]> {
        self.extensions.iter().find(|atom| &atom.kind == kind).map(|atom| &atom.body[..])
    }

    fn all_boxes(&self) -> impl Iterator<Item = &Atom> {
        [&self.boxes, &self.media, &self.info, &self.extensions].into_iter().flatten()
    }

    /// Whether it is data, whose edit list is kept from FFmpeg, so that each sample comes with its time in the media.
    fn is_read_unedited(&self) -> bool {
        self.is_chapters || is_among(&self.handler, "tmcd meta camm data ")
    }

    /// Whether its description mentions `key`.
    fn mentions(&self, key: &str) -> bool {
        self.description.iter().any(|atom| memchr::memmem::find(&atom.body, key.as_bytes()).is_some())
    }
}

/// What the samples of a track of timed metadata say of the picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// Apple's code for how it is turned, as in EXIF.
    Orientation,
    /// Where faces, bodies or things are in it.
    Places,
}

/// What an edit list does to a track.
pub struct EditEffect {
    /// How many seconds the media's clock is ahead of the movie's, and where on the movie's the track ends.
    pub lead: f64,
    pub end: Option<f64>,
    /// Whether it hides samples at the end, and whether it does so in the middle.
    pub ends_early: bool,
    pub has_cuts: bool,
}

impl Movie {
    /// The one track that has this number.
    pub(super) fn track(&self, id: u32) -> Option<usize> {
        let mut places = (0..self.tracks.len()).filter(|&place| track_id(&self.tracks[place].header) == Some(id));
        places.next().filter(|_| places.next().is_none() && (1..=i32::MAX as u32 / 2).contains(&id))
    }

    /// Whether `track` is data that means the same in any file.
    pub fn has_portable_data(&self, track: usize) -> bool {
        let Trak { handler, entries, .. } = &self.tracks[track];
        *entries == 1 && !is_among(handler, "hint odsm sdsm vide soun ")
    }

    pub fn is_chapters(&self, track: usize) -> bool {
        self.tracks[track].is_chapters
    }

    /// Where the names of the edit lists are that FFmpeg is not to see.
    pub(super) fn hidden_edits(&self) -> impl Iterator<Item = u64> {
        self.tracks.iter().filter(|trak| trak.is_read_unedited()).filter_map(|trak| trak.edits_place)
    }

    /// What the edit list of `track` does.
    pub fn edit_effect(&self, track: usize) -> EditEffect {
        let Trak { edits, media_header, samples, .. } = &self.tracks[track];
        let [movie, media] = [&self.header, media_header].map(|header| headers::timescale(header).max(1));
        let (lead, end) = (edits.lead(movie, media), edits.end().map(|end| end as f64 / movie as f64));
        // The last sample may be shown for less than its duration.
        let last = headers::duration(media_header) as f64 / media as f64 * (1.0 - 1.0 / (*samples).max(1) as f64);
        EditEffect { lead, end, ends_early: end.is_some_and(|end| lead + end <= last), has_cuts: edits.has_cuts() }
    }

    /// The frames in a second of a timecode's `track`.
    pub fn timecode_rate(&self, track: usize) -> Option<Ratio> {
        let entries = &self.tracks[track].description.last()?.body;
        Ratio::new(be(entries, 32, 4)? as _, be(entries, 36, 4)? as _)
    }

    pub fn subject(&self, track: usize) -> Option<Subject> {
        let trak = &self.tracks[track];
        let places = trak.mentions("quicktime.detected-").then_some(Subject::Places);
        places.or(trak.mentions("quicktime.video-orientation").then_some(Subject::Orientation))
    }

    /// Whether the user data has cover art, and so brings it along.
    pub fn has_cover(&self) -> bool {
        self.boxes.iter().any(|atom| memchr::memmem::find(&atom.body, b"covr").is_some())
    }

    pub(super) fn display(&self, track: usize, size: Size) -> Display {
        let trak = &self.tracks[track];
        let crop = trak.extension(b"clap").and_then(|clap| {
            let fraction =
                |at: usize| Some(f64::from(be(clap, at, 4)? as i32) / f64::from(be(clap, at + 4, 4)? as i32));
            // The offset is that of the aperture's centre from the picture's. FFmpeg 9 rounds both edges down.
            let edges = |side: usize, at: usize| {
                let (length, centre) = (fraction(at)?, (side as f64 - 1.0) / 2.0 + fraction(at + 16)?);
                let (first, last) = (centre - (length - 1.0) / 2.0, centre + (length - 1.0) / 2.0);
                (first > -1.0 && last >= first)
                    .then_some((first as usize, side.checked_sub(1)?.checked_sub(last as usize)?))
            };
            let ((left, right), (top, bottom)) = (edges(size.width, 0)?, edges(size.height, 8)?);
            cropped(size, [left, top, right, bottom])
        });
        // With no `pasp`, FFmpeg compares the size that the track is shown at with the size before the crop.
        let shown = [44, 48].map(|at| be(&trak.header, header_fields(&trak.header).1 + at, 2).unwrap_or(0));
        let is_after_crop = trak.extension(b"pasp").is_none() && shown != [size.width, size.height];
        let mut colors = trak.extensions.iter().filter(|it| it.has_color_codes());
        Display {
            crop,
            sar: crop.filter(|_| is_after_crop).and_then(|crop| pixel_shape(crop.size, shown)),
            colors: colors.next().map(|colr| [4, 6, 8].map(|at| be(&colr.body, at, 2).unwrap_or(2) as u32)),
        }
    }

    pub(super) fn losses(&self, tracks: &[Track], is_grafted: bool) -> Vec<String> {
        let mut names = self.lost.clone();
        if !is_grafted {
            let all = [&self.before, &self.between, &self.boxes, &self.after].into_iter().flatten();
            names.extend(all.flat_map(Atom::unshown));
        }
        for (trak, fate) in tracks.iter().filter_map(|track| Some((&self.tracks[track.source?], track.fate))) {
            names.extend(trak.lost.iter().cloned());
            if is_grafted {
                let left = trak.all_boxes().filter(|atom| graft::verdict(trak, atom, fate) == graft::Verdict::Lost);
                names.extend(left.map(Atom::name));
            } else {
                names.extend(trak.all_boxes().flat_map(Atom::unshown));
            }
        }
        names.extend(self.losses_of_rebuilt(tracks).map(str::to_owned));
        names
    }

    fn left_out(&self, tracks: &[Track]) -> impl Iterator<Item = &Trak> {
        let is_kept = |place| tracks.iter().any(|track| track.source == Some(place));
        self.tracks.iter().enumerate().filter(move |(place, _)| !is_kept(*place)).map(|(_, trak)| trak)
    }

    /// FFmpeg shows one timecode for each video, and one title with no language for each chapter.
    fn losses_of_rebuilt(&self, tracks: &[Track]) -> impl Iterator<Item = &'static str> {
        let timecodes: Vec<_> = self.left_out(tracks).filter(|trak| &trak.handler == b"tmcd").collect();
        let videos = self.tracks.iter().filter(|trak| &trak.handler == b"vide").count();
        let chapters: Vec<_> = self.left_out(tracks).filter(|trak| trak.is_chapters).collect();
        let found = [
            (timecodes.len() > videos, "a further timecode"),
            (timecodes.iter().any(|trak| trak.samples > 1), "the timecode's samples after the first"),
            (
                timecodes.iter().chain(&chapters).any(|trak| trak.edits.has_cuts()),
                "the cuts in the timecode or chapters",
            ),
            (chapters.len() > 1, "chapter titles in further languages"),
            (chapters.iter().any(|trak| headers::is_foreign(&trak.media_header)), "the chapters' language"),
        ];
        found.into_iter().filter_map(|(is_there, name)| is_there.then_some(name))
    }
}
