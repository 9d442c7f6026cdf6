//! Edit lists, which say what part of a track's media is shown, and when.
//!
//! FFmpeg starts an edit at a whole sample, which in a track of data may be hours early, and its muxer knows of no edit's end.

use super::atom::{Atom, inside};
use super::headers;
use crate::metadata::bytes::be;

#[derive(Clone, Copy)]
struct Edit {
    /// In the movie's timescale.
    duration: u64,
    /// In the media's timescale. A gap has -1.
    start: i64,
    rate: u32,
}

#[derive(Clone, Default)]
pub struct EditList(Vec<Edit>);

/// `time` in another timescale, rounded up.
pub fn rescale(time: u64, from: u64, to: u64) -> u64 {
    (u128::from(time) * u128::from(to)).div_ceil(from.max(1).into()).min(i64::MAX as u128) as u64
}

impl EditList {
    /// That of the track with this `body`.
    pub fn read(body: &[u8]) -> EditList {
        let list = inside(body, &[b"edts", b"elst"]).unwrap_or_default();
        let width = headers::width(list);
        let edit = |entry: &[u8]| {
            let start = (be(entry, width, width)? as i64) << (64 - 8 * width) >> (64 - 8 * width);
            Some(Edit { duration: be(entry, 0, width)? as u64, start, rate: be(entry, 2 * width, 4)? as u32 })
        };
        let entries = list.get(8..).unwrap_or_default().chunks(2 * width + 4).take(be(list, 4, 4).unwrap_or(0));
        EditList(entries.map_while(edit).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it puts several parts of the media together.
    pub fn has_cuts(&self) -> bool {
        self.0.iter().filter(|edit| edit.start >= 0).count() > 1
    }

    /// Where it ends, unless that is left open, as it is in a fragmented file.
    pub fn end(&self) -> Option<u64> {
        let total = self.0.iter().fold(0, |total: u64, edit| total.saturating_add(edit.duration));
        self.0.last().filter(|last| last.duration > 0).map(|_| total)
    }

    /// How many seconds the media's clock is ahead of the movie's, by their timescales.
    pub fn lead(&self, movie: u64, media: u64) -> f64 {
        let gap: f64 = self.0.iter().take_while(|edit| edit.start < 0).map(|edit| edit.duration as f64).sum();
        let start = self.0.iter().find(|edit| edit.start >= 0).map_or(0, |edit| edit.start);
        start as f64 / media.max(1) as f64 - gap / movie.max(1) as f64
    }

    /// The same for other timescales, each given as the old and the new: the movie's, and the media's.
    pub fn rescaled(mut self, movie: [u64; 2], media: [u64; 2]) -> EditList {
        for edit in &mut self.0 {
            edit.duration = rescale(edit.duration, movie[0], movie[1]);
            edit.start = u64::try_from(edit.start).map_or(-1, |start| rescale(start, media[0], media[1]) as i64);
        }
        self
    }

    /// Becomes that of `trak`, and goes no further than `end`. An open one goes that far.
    pub fn write(mut self, trak: &mut Atom, end: Option<u64>) {
        if let Some(mut rest) = end {
            let is_open = self.end().is_none();
            self.0.last_mut().filter(|_| is_open).into_iter().for_each(|last| last.duration = rest);
            self.0.retain_mut(|edit| {
                edit.duration = edit.duration.min(rest);
                rest -= edit.duration;
                edit.duration > 0
            });
        }
        let is_long = self.0.iter().any(|edit| edit.duration.max(edit.start.unsigned_abs()) > i32::MAX as u64);
        let skipped = if is_long { 0 } else { 4 };
        let entry = |edit: &Edit| {
            [&edit.duration.to_be_bytes()[skipped..], &edit.start.to_be_bytes()[skipped..], &edit.rate.to_be_bytes()]
                .concat()
        };
        let head = [[is_long.into(), 0, 0, 0], (self.0.len() as u32).to_be_bytes()];
        let list =
            Atom { kind: *b"elst", body: head.concat().into_iter().chain(self.0.iter().flat_map(entry)).collect() };
        trak.edit(0, |atoms| {
            atoms.retain(|atom| self.is_empty() || &atom.kind != b"edts");
            if let Some(place) = atoms.iter().position(|atom| &atom.kind == b"tkhd").filter(|_| !self.is_empty()) {
                end.and(self.end())
                    .into_iter()
                    .for_each(|end| headers::set_track_duration(&mut atoms[place].body, end));
                atoms.insert(place + 1, Atom { kind: *b"edts", body: list.bytes() });
            }
        });
    }
}
