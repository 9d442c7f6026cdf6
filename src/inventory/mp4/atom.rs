//! Boxes as bytes, so that one which is odd or unknown comes out as it went in.

use std::ops::Range;

use crate::metadata::bytes::be;

/// The four characters that name a box.
pub type Kind = [u8; 4];

/// A box within another.
pub struct Child {
    pub kind: Kind,
    /// Where its header starts.
    pub start: usize,
    /// As much of it as there is.
    pub body: Range<usize>,
    pub is_cut: bool,
}

/// The kind of the box that starts `bytes`, and the lengths of its header and of all of it, which may be all the `rest`.
pub fn header(bytes: &[u8], rest: usize) -> Option<(Kind, usize, usize)> {
    let kind = *bytes.get(4..)?.first_chunk()?;
    let (header, length) = match be(bytes, 0, 4)? {
        0 => (8, rest),
        1 => (16, be(bytes, 8, 8)?),
        length => (8, length),
    };
    (length >= header).then_some((kind, header, length))
}

/// The boxes in `bytes`, as far as they make sense.
pub fn children(bytes: &[u8]) -> impl Iterator<Item = Child> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (kind, header, length) = header(&bytes[at..], bytes.len() - at)?;
        let (start, end) = (at, at.saturating_add(length));
        at = end.min(bytes.len());
        Some(Child { kind, start, body: start + header..at, is_cut: end > at })
    })
}

/// The body of the box at the end of `path`.
pub fn inside<'a>(bytes: &'a [u8], path: &[&Kind]) -> Option<&'a [u8]> {
    path.iter().try_fold(bytes, |bytes, kind| children(bytes).find(|it| &it.kind == *kind).map(|it| &bytes[it.body]))
}

/// Whether `kind` is in a `list` of kinds, each of which is followed by a space. `@` there stands for `©`.
pub fn is_among(kind: &Kind, list: &str) -> bool {
    let plain = kind.map(|byte| if byte == 0xa9 { b'@' } else { byte });
    list.as_bytes().chunks(5).any(|known| known.starts_with(&plain))
}

#[derive(Clone)]
pub struct Atom {
    pub kind: Kind,
    pub body: Vec<u8>,
}

impl Atom {
    /// The whole boxes in `bytes`, and what follows them.
    pub fn all(bytes: &[u8]) -> (Vec<Atom>, &[u8]) {
        let whole: Vec<_> = children(bytes).take_while(|child| !child.is_cut && child.kind != [0; 4]).collect();
        let end = whole.last().map_or(0, |last| last.body.end);
        (whole.into_iter().map(|it| Atom { kind: it.kind, body: bytes[it.body].to_vec() }).collect(), &bytes[end..])
    }

    pub fn bytes(&self) -> Vec<u8> {
        [&(self.body.len() as u32 + 8).to_be_bytes()[..], &self.kind, &self.body].concat()
    }

    /// Changes the boxes within it, which follow `fields` bytes of its own.
    pub fn edit(&mut self, fields: usize, change: impl FnOnce(&mut Vec<Atom>)) {
        let Some((fields, boxes)) = self.body.split_at_checked(fields) else { return };
        let (mut atoms, rest) = Atom::all(boxes);
        change(&mut atoms);
        self.body = [fields, &atoms.iter().map(Atom::bytes).collect::<Vec<_>>().concat(), rest].concat();
    }

    /// Changes the boxes within the one at the end of `path`.
    pub fn edit_at(&mut self, path: &[&Kind], change: impl FnOnce(&mut Vec<Atom>)) {
        let Some((first, rest)) = path.split_first() else { return self.edit(0, change) };
        self.edit(0, |atoms| {
            if let Some(atom) = atoms.iter_mut().find(|atom| &atom.kind == *first) {
                atom.edit_at(rest, change);
            }
        });
    }

    /// Whether `other` stands for the same thing. A UUID, or a colour box's type, is a part of its name.
    pub fn is_like(&self, other: &Atom) -> bool {
        let length = match &self.kind {
            b"uuid" => 16,
            b"colr" => 4,
            _ => 0,
        };
        self.kind == other.kind && self.body.get(..length) == other.body.get(..length)
    }
}
