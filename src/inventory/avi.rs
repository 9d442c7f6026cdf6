//! The chunks of an AVI, and their way into the room that the muxer leaves at the end of its header.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Late, MOST_BYTES, MOST_ITEMS, Step, Track, Window};
use crate::io::{Output, Side};
use crate::metadata::bytes::le;
use crate::metadata::strip::{Strip, may_hold_place, suspect};
use crate::metadata::xmp;

/// They are written afresh, or mean nothing to a user.
const STRUCTURE: &[u8] = b"avihstrhstrfstrnindxvprpdmlhidx1JUNKJUNQPAD movi";
/// FFmpeg shows them as tags, which are checked as such.
const SHOWN: &[u8] = b"INFOIDIT";
const LISTS: &[u8] = b"AVI AVIXhdrlstrlodml";
/// How the notes start that cameras put in a `JUNK` chunk.
const MAKERS: [&[u8]; 7] = [b"OLYMDigital", b"PENTDigital", b"IIII\x01\0", b"QVMI", b"ucmt", b"0GDA", b"0GPS"];
/// FFmpeg takes a chunk of a million bytes before the media for damage.
const LARGE: u64 = 1 << 19;
const XMP: &[u8] = b"_PMX";

pub(super) fn recognizes(head: &[u8]) -> bool {
    matches!(head, [b'R', b'I', b'F', b'F', _, _, _, _, b'A', b'V', b'I', b' ', ..])
}

fn has(list: &[u8], kind: &[u8]) -> bool {
    list.chunks(4).any(|known| known == kind)
}

/// The chunks that are not of the structure, each with its header.
#[derive(Clone, Default)]
pub struct Riff {
    /// In the list of headers, at the top level, and too large for either.
    headers: Vec<Vec<u8>>,
    others: Vec<Vec<u8>>,
    large: Vec<Vec<u8>>,
    /// The names of what cannot be carried over.
    lost: Vec<String>,
}

/// The kind of the chunk or list that starts `bytes`, and the length of all of it.
fn header(bytes: &[u8]) -> Option<(&[u8], u64)> {
    let length = 8 + (le(bytes, 4, 4)? as u64).next_multiple_of(2);
    let kind = if matches!(&bytes[..4], b"RIFF" | b"LIST") { bytes.get(8..12)? } else { &bytes[..4] };
    let is_name = kind.iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
    // A file that was streamed does not say where its media ends.
    let is_frame = matches!(kind, [b'0'..=b'9', b'0'..=b'9', ..] | [b'i', b'x', ..]);
    (is_name && !is_frame).then_some((kind, length))
}

/// What a whole `chunk` holds, without the byte that makes its length even.
fn body(chunk: &[u8]) -> &[u8] {
    &chunk[8..8 + le(chunk, 4, 4).unwrap_or(0)]
}

fn name(chunk: &[u8]) -> String {
    match header(chunk).map_or(&[][..], |(kind, _)| kind) {
        XMP => "XMP".to_owned(),
        b"JUNK" => "the camera's notes".to_owned(),
        kind => format!("the chunk '{}'", kind.escape_ascii()),
    }
}

/// One step of the walk, from the `start` of a chunk.
fn step(start: &[u8]) -> Option<Step> {
    let (kind, length) = header(start)?;
    let is_notes = kind == b"JUNK" && MAKERS.iter().any(|mark| start[8..].starts_with(mark));
    Some(match has(LISTS, kind) {
        true => Step { item: None, length: 12 },
        false => Step { item: (is_notes || !has(STRUCTURE, kind)).then(|| name(start)), length },
    })
}

impl Riff {
    pub(super) fn read(window: &mut Window<'_>) -> Result<(Riff, Option<Late>)> {
        let (mut riff, mut at, mut room) = (Riff::default(), 0, MOST_BYTES);
        // Where the list of headers ends, and the last list of a stream's within it.
        let (mut headers_end, mut stream_end) = (0, 0);
        for _ in 0..MOST_ITEMS {
            let start = window.read(at, Step::BYTES as u64)?;
            let (Some((kind, whole)), Some(Step { item, length })) = (header(&start), step(&start)) else { break };
            match (kind, item) {
                (b"movi", _) if window.is_pipe() => return Ok((riff, Some(Late::walk(at, step)))),
                (b"hdrl", _) => headers_end = at + whole,
                (b"strl", _) => stream_end = at + whole,
                // A stream's own chunk may configure the old codec.
                (_, Some(name)) if at < stream_end || length > room || at + length > window.end().saturating_add(1) => {
                    riff.lost.push(name);
                }
                (_, Some(_)) => {
                    room -= length;
                    let mut chunk = window.read(at, length)?;
                    chunk.resize(length as usize, 0);
                    let list = if at < headers_end { &mut riff.headers } else { &mut riff.others };
                    if length > LARGE { &mut riff.large } else { list }.push(chunk);
                }
                _ => {}
            }
            at += length;
        }
        Ok((riff, None))
    }

    pub(super) fn strip(&mut self, strip: Strip) {
        for chunks in [&mut self.headers, &mut self.others, &mut self.large] {
            chunks.retain_mut(|chunk| match header(chunk).map(|(kind, _)| kind) {
                _ if strip == Strip::All => false,
                Some(XMP) => {
                    let packet = strip.xmp(body(chunk).to_vec());
                    packet.map(|packet| *chunk = new_chunk(XMP, &packet)).is_some()
                }
                // The muxer writes the tags that stay.
                Some(b"INFO") => !may_hold_place(chunk),
                _ if may_hold_place(chunk) => {
                    self.lost.push(suspect(&name(chunk)));
                    false
                }
                _ => true,
            });
        }
        self.lost.retain(|_| strip == Strip::Location);
    }

    fn chunks(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.headers.iter().chain(&self.others).chain(&self.large)
    }

    pub(super) fn losses(&self, is_grafted: bool) -> Vec<String> {
        let is_lost = |chunk: &&Vec<u8>| !is_grafted && header(chunk).is_none_or(|(kind, _)| !has(SHOWN, kind));
        self.chunks().filter(is_lost).map(|chunk| name(chunk)).chain(self.lost.iter().cloned()).collect()
    }
}

/// What an output's header is to get.
#[derive(Clone)]
pub struct Graft {
    pub riff: Arc<Riff>,
    pub tracks: Vec<Track>,
}

impl Graft {
    /// The bytes that the muxer is to leave free: its usual number, and enough for the source's chunks.
    pub fn room(&self) -> usize {
        1016 + self.all(&self.riff.headers).len() + self.all(&self.riff.others).len()
    }

    /// The bytes that follow the media.
    pub fn trailer(&self) -> Vec<u8> {
        self.all(&self.riff.large)
    }

    fn all(&self, chunks: &[Vec<u8>]) -> Vec<u8> {
        chunks.iter().flat_map(|chunk| self.mended(chunk)).collect()
    }

    fn mended(&self, chunk: &[u8]) -> Vec<u8> {
        let padding = self.tracks.iter().find_map(|track| track.fate.padding());
        let (Some(padding), true) = (padding, chunk.starts_with(XMP)) else { return chunk.to_vec() };
        new_chunk(XMP, &xmp::follow_video(body(chunk).to_vec(), padding.canvas, padding.is_turned))
    }

    pub fn finish_file(&self, output: &mut Output) -> Result<()> {
        // Each stream's header has room for an index.
        let count = self.room() + (1 << 20) * (self.tracks.len() + 1);
        let written = output.read_back().writing()?;
        let start = written.read_at(0, count).writing()?;
        let head = self.mend(&start).filter(|head| head.len() == start.len());
        output.write_at(0, &head.context("the muxer has left no room for the source's chunks")?).writing()?;
        // A long file has several `RIFF` chunks, and the last one takes the trailer.
        let (mut at, end, trailer) = (0, written.length().unwrap_or(0), self.trailer());
        while let Some((_, length)) = header(&written.read_at(at, 12).writing()?)
            && at + length < end
        {
            at += length;
        }
        output.write_at(at + 4, &((end - at - 8) as u32 + trailer.len() as u32).to_le_bytes()).writing()?;
        output.write_at(end, &trailer).writing()
    }

    /// What takes the place of `start`, the first bytes of the output, once they reach the media. It is as long, if there is room.
    pub fn mend(&self, start: &[u8]) -> Option<Vec<u8>> {
        let (mut head, mut at) = (start.get(..12)?.to_vec(), 12);
        while let (kind, length) = header(&start[at..])?
            && kind != b"movi"
        {
            let own = start.get(at..at + length as usize)?;
            match kind {
                b"hdrl" => head.extend(new_chunk(b"LIST", &[&own[8..], &self.all(&self.riff.headers)].concat())),
                b"JUNK" => {}
                _ if self.riff.chunks().filter_map(|chunk| header(chunk)).any(|(old, _)| old == kind) => {}
                _ => head.extend(own),
            }
            at += own.len();
        }
        head.extend(self.all(&self.riff.others));
        head.extend(new_chunk(b"JUNK", &vec![0; at.saturating_sub(head.len() + 8)]));
        Some([&head, &start[at..]].concat())
    }
}

fn new_chunk(kind: &[u8], body: &[u8]) -> Vec<u8> {
    [kind, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}
