//! The fields of `mvhd`, `tkhd` and `mdhd`, whose times have 32 bits in version 0 and 64 in version 1.

use crate::metadata::bytes::{be, put, span};

/// The bytes of a time in the header with this `body`.
pub fn width(body: &[u8]) -> usize {
    if body.first() == Some(&1) { 8 } else { 4 }
}

/// The place of the track's number in the body of a `tkhd`, and of the fields that follow its duration.
pub fn header_fields(header: &[u8]) -> (usize, usize) {
    (4 + 2 * width(header), 20 + 3 * width(header))
}

pub fn track_id(header: &[u8]) -> Option<u32> {
    be(header, header_fields(header).0, 4).map(|id| id as u32)
}

/// The place of the fields that follow the duration in an `mvhd` or an `mdhd`.
fn after_duration(body: &[u8]) -> usize {
    8 + 3 * width(body)
}

/// The ticks in a second, in an `mvhd` or an `mdhd`.
pub fn timescale(body: &[u8]) -> u64 {
    be(body, 4 + 2 * width(body), 4).unwrap_or(0) as u64
}

/// The duration in an `mvhd` or an `mdhd`. It is zero if it is not known.
pub fn duration(body: &[u8]) -> u64 {
    let duration = be(body, 8 + 2 * width(body), width(body)).unwrap_or(0) as u64;
    if duration.count_ones() as usize == 8 * width(body) { 0 } else { duration }
}

pub fn track_duration(body: &[u8]) -> u64 {
    be(body, 12 + 2 * width(body), width(body)).unwrap_or(0) as u64
}

pub fn set_duration(body: &mut [u8], duration: u64) {
    set_time(body, 8 + 2 * width(body), duration);
}

pub fn set_track_duration(body: &mut [u8], duration: u64) {
    set_time(body, 12 + 2 * width(body), duration);
}

/// Sets the field `at` this place, if `time` fits in it.
fn set_time(body: &mut [u8], at: usize, time: u64) {
    let width = width(body);
    if width == 8 || time <= u32::MAX.into() {
        put(body, at, &time.to_be_bytes()[8 - width..]);
    }
}

/// The language in an `mdhd`, if it is in ISO's form. The smaller codes are QuickTime's own, and so is the largest.
fn language(body: &[u8]) -> Option<usize> {
    be(body, after_duration(body), 2).filter(|code| (0x400..0x7fff).contains(code))
}

/// Whether an `mdhd` names a language other than English, which is what writers put when they are not told.
pub fn is_foreign(body: &[u8]) -> bool {
    const UNSTATED: [usize; 4] = [0, 0x15c7, 0x55c4, 0x7fff];
    be(body, after_duration(body), 2).is_some_and(|code| !UNSTATED.contains(&code))
}

/// Gives any of the three headers the dates of the `old` one: when it was made, and when it was changed.
fn copy_dates(own: &mut [u8], old: &[u8]) {
    let (new, had) = (width(own), width(old));
    for index in 0..2 {
        be(old, 4 + index * had, had).into_iter().for_each(|date| set_time(own, 4 + index * new, date as u64));
    }
}

pub fn clear_dates(body: &mut [u8]) {
    let width = width(body);
    put(body, 4, &[0; 16][..2 * width]);
}

/// Gives an `mvhd` the dates, the rate and volume, and the times of the preview, poster and selection.
pub fn copy_movie(own: &mut [u8], old: &[u8]) {
    copy_dates(own, old);
    let (to, from) = (after_duration(own), after_duration(old));
    span(old, from, 6).and_then(|fields| put(own, to, fields));
    let (new, had) = (timescale(own), timescale(old));
    for at in (52..76).step_by(4) {
        let time = be(old, from + at, 4).and_then(|time| u32::try_from((time as u64 * new).checked_div(had)?).ok());
        time.and_then(|time| put(own, to + at, &time.to_be_bytes()));
    }
}

/// Gives a `tkhd` the dates, the flags, the layer, the group of alternatives and the volume; with `all`, its place too.
pub fn copy_track(own: &mut [u8], old: &[u8], all: bool) {
    copy_dates(own, old);
    span(old, 1, 3).and_then(|flags| put(own, 1, flags));
    let (_, to) = header_fields(own);
    span(old, header_fields(old).1, if all { 52 } else { 6 }).and_then(|fields| put(own, to, fields));
}

/// Gives an `mdhd` the dates and the language. A file that `is_alike` can have a language in any form.
pub fn copy_media(own: &mut [u8], old: &[u8], is_alike: bool) {
    copy_dates(own, old);
    let to = after_duration(own);
    let code = span(old, after_duration(old), 2).filter(|_| is_alike || language(old).is_some());
    code.and_then(|code| put(own, to, code));
}
