//! `--strip`, for boxes.

use super::atom::{Atom, inside, is_among};
use super::headers::clear_dates;
use super::{Movie, kinds};
use crate::metadata::bytes::be;
use crate::metadata::strip::{Strip, is_place, may_hold_place, suspect};

/// They hold a position and nothing else.
const PLACES: &str = "@xyz loci gps  gps0 GPS  @GPS @gps ";

impl Movie {
    pub fn strip(&mut self, strip: Strip) {
        let mut lists = vec![&mut self.before, &mut self.between, &mut self.after, &mut self.boxes];
        let mut headers = vec![&mut self.header];
        for trak in &mut self.tracks {
            lists.extend([&mut trak.boxes, &mut trak.media]);
            headers.extend([&mut trak.header, &mut trak.media_header]);
        }
        if strip == Strip::All {
            headers.into_iter().for_each(|it| clear_dates(it));
            lists.into_iter().for_each(|atoms| atoms.retain_mut(is_functional));
            self.lost.clear();
        } else {
            self.lost.retain(|name| !name.contains("GPS"));
            lists.into_iter().for_each(|atoms| remove_places(atoms, 0, &mut self.lost));
        }
    }

    /// Whether the samples of a track of data may be positions. Apple's tracks say what they have.
    pub fn may_hold_places(&self, track: usize) -> bool {
        let trak = &self.tracks[track];
        !trak.mentions("mebx") || trak.mentions("location")
    }
}

/// Whether a box says how a track is played: its projection, its language, or its role.
fn is_functional(atom: &mut Atom) -> bool {
    if &atom.kind == b"udta" {
        atom.edit(0, |atoms| atoms.retain(|atom| is_among(&atom.kind, "kind tagc ")));
        return atom.body.len() >= 8;
    }
    is_among(&atom.kind, "elng txas ") || atom.body.starts_with(kinds::SPHERICAL)
}

/// Boxes that hold more than a place, and cannot be taken apart, are named in `lost`.
fn remove_places(atoms: &mut Vec<Atom>, depth: usize, lost: &mut Vec<String>) {
    const DEEPEST: usize = 8;
    atoms.retain_mut(|atom| {
        match &atom.kind {
            kind if is_among(kind, PLACES) => return false,
            _ if let Some(start) = atom.xmp_start() => {
                let packet = Strip::Location.xmp(atom.body.split_off(start));
                lost.extend(packet.is_none().then(|| suspect("XMP")));
                return packet.map(|packet| atom.body.extend(packet)).is_some();
            }
            b"udta" | b"ilst" | b"meta" if depth == DEEPEST => {
                lost.push(suspect(&atom.name()));
                return false;
            }
            b"udta" | b"ilst" => atom.edit(0, |atoms| remove_places(atoms, depth + 1, lost)),
            b"meta" => atom.edit(if atom.body.starts_with(&[0; 4]) { 4 } else { 0 }, |atoms| {
                remove_keys(atoms);
                remove_places(atoms, depth + 1, lost);
            }),
            b"----" => {
                return !inside(&atom.body, &[b"name"]).is_some_and(|name| is_place(&String::from_utf8_lossy(name)));
            }
            b"covr" => {
                return Atom::all(&atom.body)
                    .0
                    .iter()
                    .all(|it| !Strip::Location.takes_file(it.body.get(8..).unwrap_or_default()));
            }
            kind if kind[0] == 0
                || kind == b"keys"
                || is_among(kind, kinds::SHOWN_AS_TAGS)
                || is_among(kind, kinds::CHAPTERS) => {}
            _ if may_hold_place(&atom.body) || is_among(&atom.kind, "NCDT ") => {
                lost.push(suspect(&atom.name()));
                return false;
            }
            _ => {}
        }
        true
    });
}

/// Takes the keys of places out of a `meta`, with their values, which are named by their key's number.
fn remove_keys(atoms: &mut [Atom]) {
    let Some(keys) = atoms.iter_mut().find(|atom| &atom.kind == b"keys" && atom.body.len() >= 8) else { return };
    let (mut stays, mut count) = (Vec::new(), 0);
    keys.edit(8, |keys| {
        stays = keys.iter().map(|key| !is_place(&String::from_utf8_lossy(&key.body))).collect();
        keys.retain(|key| !is_place(&String::from_utf8_lossy(&key.body)));
        count = keys.len() as u32;
    });
    keys.body[4..8].copy_from_slice(&count.to_be_bytes());
    let renumber = |value: &mut Atom| {
        let Some(earlier) = be(&value.kind, 0, 4).and_then(|number| stays.get(..number)) else { return true };
        value.kind = (earlier.iter().filter(|stays| **stays).count() as u32).to_be_bytes();
        earlier.last() != Some(&false)
    };
    let lists = atoms.iter_mut().filter(|atom| &atom.kind == b"ilst");
    lists.for_each(|list| list.edit(0, |values| values.retain_mut(&renumber)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_that_nest_without_end_are_left_out_and_named() {
        const LEVELS: u32 = 100_000;
        let header = |level: u32| [(8 * (LEVELS - level)).to_be_bytes(), *b"udta"].concat();
        let (mut atoms, mut lost) = (Atom::all(&(0..LEVELS).flat_map(header).collect::<Vec<_>>()).0, Vec::new());
        remove_places(&mut atoms, 0, &mut lost);
        assert!(atoms[0].body.len() < 100 && lost.len() == 1, "{lost:?}");
    }
}
