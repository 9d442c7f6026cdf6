//! Photoshop's image resources, in which JPEG also keeps IPTC.

use super::Metadata;
use super::bytes::{be, span};

const IPTC: usize = 0x404;

/// Sorts the resources in `data` into `found`.
pub fn read(data: &[u8], found: &mut Metadata) {
    let mut at = 0;
    while let Some((id, value, end)) = resource(data, at) {
        match id {
            IPTC => found.iptc = Some(value.to_vec()),
            // Thumbnails, and copies of the ICC profile, EXIF and XMP, all of which would be out of date.
            0x409 | 0x40c | 0x40f | 0x422..=0x424 => {}
            0x7d0..=0xbb7 => found.lose("Photoshop paths"),
            _ => {
                found.photoshop.extend_from_slice(&data[at..end]);
                found.photoshop.resize(found.photoshop.len().next_multiple_of(2), 0);
            }
        }
        at = end.next_multiple_of(2);
    }
    if data.iter().skip(at).any(|byte| *byte != 0) {
        found.lose("malformed Photoshop resources");
    }
}

/// `iptc` as a resource.
pub fn wrap(iptc: &[u8]) -> Vec<u8> {
    let (id, length) = ((IPTC as u16).to_be_bytes(), (iptc.len() as u32).to_be_bytes());
    [b"8BIM", &id[..], &[0, 0], &length, iptc, &[0][..iptc.len() % 2]].concat()
}

/// The number, the value and the end of the resource at `at`.
fn resource(data: &[u8], at: usize) -> Option<(usize, &[u8], usize)> {
    let after_name = at + 6 + (1 + be(data, at + 6, 1)?).next_multiple_of(2);
    let value = span(data, after_name + 4, be(data, after_name, 4)?)?;
    Some((be(data, at + 4, 2)?, value, after_name + 4 + value.len()))
}
