//! Puts a grafted header at the front of the output.

use anyhow::{Context, Result};

use super::Graft;
use super::atom::{self, Atom, children};
use crate::io::{Output, Side};
use crate::metadata::bytes::be;

/// Finishes a file that ends in its `moov`. This is the one move of the media that puts the index first.
pub fn finish_file(graft: &Graft, output: &mut Output) -> Result<()> {
    let written = output.read_back().writing()?;
    let (mut at, mut media, end) = (0, 0, written.length().unwrap_or(0));
    let mut moov = loop {
        let header = atom::header(&written.read_at(at, 16).writing()?, (end - at) as usize);
        let (kind, header, length) = header.context("the muxer has written no index")?;
        if &kind == b"moov" {
            break Atom { kind, body: written.read_at(at + header as u64, length - header).writing()? };
        }
        at = (at + length as u64).min(end);
        media = if &kind == b"ftyp" { at } else { media };
    };
    graft.apply(&mut moov);
    let ([before, between], after) = (graft.around_header(), graft.trailer());
    let length = |moov: &Atom| (before.len() + 8 + moov.body.len() + between.len()) as u64;
    if at + length(&moov) > u32::MAX.into() {
        edit_offsets(&mut moov, true, 0);
    }
    let shift = length(&moov);
    edit_offsets(&mut moov, false, shift);
    output.move_on(media..at, shift).writing()?;
    output.write_at(media, &[before, moov.bytes(), between].concat()).writing()?;
    output.write_at(at + shift, &after).writing()?;
    output.cut_at(at + shift + after.len() as u64).writing()
}

/// Adds `shift` to the offset of each chunk, and may `widen` the offsets to 64 bits.
fn edit_offsets(moov: &mut Atom, widen: bool, shift: u64) {
    let edit = |table: &mut Atom| {
        let Some((head, offsets)) = table.body.split_at_checked(8) else { return };
        let (old, new) = if &table.kind == b"co64" { (8, 8) } else { (4, if widen { 8 } else { 4 }) };
        let number = |bytes: &[u8]| be(bytes, 0, bytes.len()).unwrap_or(0) as u64;
        let moved = offsets.chunks(old).flat_map(|it| (number(it) + shift).to_be_bytes().into_iter().skip(8 - new));
        let kind = if new == 8 { *b"co64" } else { *b"stco" };
        *table = Atom { kind, body: head.iter().copied().chain(moved).collect() };
    };
    moov.edit(0, |atoms| {
        for trak in atoms.iter_mut().filter(|atom| &atom.kind == b"trak") {
            trak.edit_at(&[b"mdia", b"minf", b"stbl"], |tables| {
                tables.iter_mut().filter(|table| matches!(&table.kind, b"stco" | b"co64")).for_each(edit);
            });
        }
    });
}

/// What takes the place of `start`, the first bytes of a fragmented file, once they hold all of `moov`.
///
/// A fragment's offsets count from its own start, so none changes.
pub fn mend_fragmented(graft: &Graft, start: &[u8]) -> Option<Vec<u8>> {
    let found = children(start).find(|child| &child.kind == b"moov" && !child.is_cut)?;
    let mut moov = Atom { kind: found.kind, body: start[found.body.clone()].to_vec() };
    graft.apply(&mut moov);
    let [before, between] = graft.around_header();
    Some([&start[..found.body.start - 8], &before, &moov.bytes(), &between, &start[found.body.end..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_that_pass_four_gibibytes_are_widened() {
        let table = Atom { kind: *b"stco", body: [0, 1, 0xffff_fff0u32].map(u32::to_be_bytes).concat() };
        let wrap = |inner: Atom, kind: &[u8; 4]| Atom { kind: *kind, body: inner.bytes() };
        let mut moov = [b"stbl", b"minf", b"mdia", b"trak", b"moov"].into_iter().fold(table, wrap);
        edit_offsets(&mut moov, true, 0);
        edit_offsets(&mut moov, false, 0x20);
        let found = atom::inside(&moov.body, &[b"trak", b"mdia", b"minf", b"stbl", b"co64"]);
        assert_eq!(found.unwrap(), [1, 0x1_0000_0010u64].map(u64::to_be_bytes).concat());
    }
}
