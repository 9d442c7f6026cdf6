//! Puts encoded directories together as a file.

use std::ops::Range;

use super::entries::Entries;
use crate::metadata::ifd::{self, EXIF, MAKER_NOTE, Order, SUB_DIRECTORIES, Value};
use crate::metadata::tiff::{STRIP_LENGTHS, STRIP_OFFSETS, TILE_LENGTHS, TILE_OFFSETS};

/// Room for what a directory's entries take besides their values, and for a chunk's offset and length.
const DIRECTORY_BYTES: usize = 64 << 10;
const CHUNK_BYTES: usize = 8;

/// A directory that is ready to be written.
pub struct Encoded {
    pub entries: Entries,
    pub chunks: Vec<Vec<u8>>,
    pub is_tiled: bool,
    /// The place in the list of the directory whose SubIFDs it is among.
    pub parent: Option<usize>,
}

/// The file, which is a BigTIFF if `order` or its length calls for that. `None` if even that cannot hold it.
///
/// All pixels come first and in one run, which ImageJ counts on. The first directory's maker note holds offsets
/// that only its maker understands, so it goes back to the place that it had.
pub fn assemble(mut directories: Vec<Encoded>, mut order: Order, maker_note: Option<Range<usize>>) -> Option<Vec<u8>> {
    let bytes = |directory: &Encoded| {
        let values: usize = directory.entries.0.iter().map(|(_, value)| value.bytes().len()).sum();
        values + directory.chunks.iter().map(|chunk| chunk.len() + CHUNK_BYTES).sum::<usize>()
    };
    let length = directories.iter().map(bytes).sum::<usize>() + maker_note.as_ref().map_or(0, |place| place.end);
    order.is_big_tiff |= u32::try_from(length + DIRECTORY_BYTES + directories.len() * 1024).is_err();
    let mut file = order.header();
    file.reserve(length);

    let mut note =
        maker_note.filter(|place| place.start >= file.len() && place.len() > order.word()).and_then(|place| {
            let (_, Value::Nested(exif)) = directories[0].entries.0.iter_mut().find(|(tag, _)| *tag == EXIF)? else {
                return None;
            };
            let value = exif.get_mut(&MAKER_NOTE).filter(|value| value.bytes().len() == place.len())?;
            Some((place.start, std::mem::replace(value, Value::Placed(place))))
        });
    let mut make_way = |file: &mut Vec<u8>, length: usize| {
        if let Some((start, value)) = note.take_if(|(start, _)| file.len().saturating_add(length) > *start) {
            file.resize(start, 0);
            file.extend_from_slice(value.bytes());
        }
    };
    for directory in &mut directories {
        let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
        for chunk in std::mem::take(&mut directory.chunks) {
            make_way(&mut file, chunk.len());
            offsets.push(file.len());
            lengths.push(chunk.len());
            file.extend_from_slice(&chunk);
        }
        let tags = if directory.is_tiled { [TILE_OFFSETS, TILE_LENGTHS] } else { [STRIP_OFFSETS, STRIP_LENGTHS] };
        directory.entries.set(tags[0], Value::longs(&offsets));
        directory.entries.set(tags[1], Value::longs(&lengths));
    }
    make_way(&mut file, usize::MAX);

    // From the last to the first, so that each knows where its children and its successor are.
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); directories.len()];
    let mut next_page = 0;
    for (index, Encoded { mut entries, parent, .. }) in directories.into_iter().enumerate().rev() {
        if !children[index].is_empty() {
            entries.set(SUB_DIRECTORIES, Value::longs(&children[index]));
        }
        let mut sorted: Vec<_> = entries.0.iter().map(|(tag, value)| (*tag, value)).collect();
        sorted.sort_by_key(|(tag, _)| *tag);
        let (at, link) = ifd::append_entries(&mut file, order.word(), &sorted)?;
        let next = match parent {
            Some(parent) => {
                children[parent].insert(0, at);
                children[parent].get(1).copied().unwrap_or(0)
            }
            None => std::mem::replace(&mut next_page, at),
        };
        order.set(&mut file, link, order.word(), next)?;
    }
    Some(file)
}
