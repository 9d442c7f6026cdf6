//! EBML elements as bytes, so that one which is unknown comes out as it went in.

use super::ids::{CRC, TAG_NAME, VOID};
use crate::metadata::bytes::be;

/// The element that starts `bytes`: its ID, the length of its header, and that of its body if it is stated.
pub fn header(bytes: &[u8]) -> Option<(u32, usize, Option<u64>)> {
    let width = |at: usize, most: u32| Some(bytes.get(at)?.leading_zeros() + 1).filter(|it| *it <= most);
    let id_bytes = width(0, 4)? as usize;
    let size_bytes = width(id_bytes, 8)? as usize;
    let unknown = (1 << (7 * size_bytes)) - 1;
    let size = be(bytes, id_bytes, size_bytes)? as u64 & unknown;
    Some((be(bytes, 0, id_bytes)? as u32, id_bytes + size_bytes, (size != unknown).then_some(size)))
}

#[derive(Clone)]
pub struct Element {
    pub id: u32,
    pub body: Vec<u8>,
}

impl Element {
    pub fn of_number(id: u32, number: u64) -> Element {
        Element { id, body: number.to_be_bytes().into() }
    }

    pub fn of(id: u32, children: &[Element]) -> Element {
        Element { id, body: children.iter().map(Element::bytes).collect::<Vec<_>>().concat() }
    }

    /// Filler of `length` bytes in all, which is at least nine.
    pub fn void(length: usize) -> Vec<u8> {
        [&[VOID as u8][..], &(1 << 56 | (length as u64 - 9)).to_be_bytes(), &vec![0; length - 9]].concat()
    }

    /// The whole elements in `bytes` but for fillers and checksums, and whether they are all of it.
    pub fn all(mut bytes: &[u8]) -> (Vec<Element>, bool) {
        let mut found = Vec::new();
        while let Some((id, header, Some(size))) = header(bytes)
            && let Some((body, rest)) = bytes[header..].split_at_checked(size as usize)
        {
            found.extend((id != VOID && id != CRC).then(|| Element { id, body: body.to_vec() }));
            bytes = rest;
        }
        (found, bytes.is_empty())
    }

    pub fn children(&self) -> Vec<Element> {
        Element::all(&self.body).0
    }

    pub fn child(&self, id: u32) -> Option<Element> {
        self.children().into_iter().find(|child| child.id == id)
    }

    /// The value of its child `id`.
    pub fn number(&self, id: u32) -> Option<u64> {
        self.child(id).map(|child| child.value())
    }

    pub fn value(&self) -> u64 {
        be(&self.body, 0, self.body.len().min(8)).unwrap_or(0) as u64
    }

    /// The name of a simple tag, in lower case.
    pub fn tag_name(&self) -> Option<String> {
        self.child(TAG_NAME).map(|name| String::from_utf8_lossy(&name.body).to_lowercase())
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<Element>)) {
        let mut children = self.children();
        change(&mut children);
        *self = Element::of(self.id, &children);
    }

    pub fn id_bytes(&self) -> Vec<u8> {
        self.id.to_be_bytes()[self.id.leading_zeros() as usize / 8..].to_vec()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let size = self.body.len() as u64;
        let width = (1..8).find(|width| size < (1 << (7 * width)) - 1).unwrap_or(8);
        [&self.id_bytes(), &(1 << (7 * width) | size).to_be_bytes()[8 - width..], &self.body].concat()
    }
}
