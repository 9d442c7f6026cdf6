//! What a container's own structure says of its end. FFmpeg takes many a cut for a plain end of the file.

use std::io;

use memchr::memmem;

use super::demuxers::Ending;
use crate::io::Input;
use crate::metadata::bytes::{be, le};

const LONGEST_PAGE: u64 = 27 + 255 + 255 * 255;
/// The start of an MXF partition's key. The next byte is 2 for the header, 3 for the body and 4 for the footer.
const PARTITION: &[u8] = b"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02\x01\x01";

/// The length that a file which starts with `head` should have at the least.
pub fn stated_length(ending: Ending, head: &[u8]) -> Option<u64> {
    let after = |mark: &[u8]| Some(memmem::find(head, mark)? + mark.len());
    let word = |at: usize| le(head, at, 4).map(|word| word as u64);
    match ending {
        // A file that was streamed has a placeholder, and some writers count the header twice.
        Ending::RiffLength => word(4).filter(|length| *length < 0x7fff_0000),
        Ending::SegmentLength => {
            let at = after(b"\x18\x53\x80\x67")?;
            let width = head.get(at)?.leading_zeros().min(7) as usize + 1;
            let unknown = (1 << (7 * width)) - 1;
            let length = be(head, at, width)? as u64 & unknown;
            (length != unknown).then(|| (at + width) as u64 + length)
        }
        Ending::AsfLength => {
            // The File Properties object, whose sizes mean nothing if it has the broadcast flag.
            let at = after(b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11\x8e\xe4\x00\xc0\x0c\x20\x53\x65")?;
            (word(at + 72)? & 1 == 0).then_some(le(head, at + 24, 8)? as u64)
        }
        Ending::MxfFooter => {
            let start = after(PARTITION)? - PARTITION.len();
            let (value, _) = klv(&head[start..])?;
            let footer = be(head, start + value + 24, 8)? as u64;
            (footer > 0).then(|| footer.saturating_add(start as u64))
        }
        _ => None,
    }
}

/// Where the value of the KLV packet at the start of `bytes` begins, and its length.
fn klv(bytes: &[u8]) -> Option<(usize, u64)> {
    let first = *bytes.get(16).filter(|_| bytes.starts_with(&PARTITION[..4]))?;
    let Some(count) = first.checked_sub(0x80).map(usize::from) else { return Some((17, first.into())) };
    Some((17 + count, be(bytes, 17, count)? as u64))
}

/// Whether the packets of an MXF break off before its footer. FFmpeg looks for the next without a word.
pub fn has_broken_klv(file: &Input) -> io::Result<bool> {
    const LONGEST_RUN_IN: usize = 1 << 16;
    let head = file.read_at(0, LONGEST_RUN_IN + PARTITION.len())?;
    let Some(start) = memmem::find(&head, PARTITION) else { return Ok(false) };
    let (mut at, end) = (start as u64, file.length().unwrap_or(0));
    while at < end {
        let bytes = file.read_at(at, 25)?;
        if bytes.starts_with(PARTITION) && bytes.get(PARTITION.len()) == Some(&4) {
            return Ok(false);
        }
        let Some((value, length)) = klv(&bytes) else { return Ok(true) };
        at = (at + value as u64).saturating_add(length);
    }
    Ok(at > end)
}

/// Why the last bytes of `file` are no proper end, if they are not.
pub fn bad_end(ending: Ending, file: &Input) -> io::Result<Option<&'static str>> {
    match ending {
        Ending::Boxes => last_box(file),
        Ending::OggPages => {
            Ok(last_page(&file.read_at(file.length().unwrap_or(0).saturating_sub(LONGEST_PAGE), usize::MAX)?))
        }
        _ => Ok(None),
    }
}

fn last_box(file: &Input) -> io::Result<Option<&'static str>> {
    let end = file.length().unwrap_or(0);
    let mut at = 0;
    let mut last = [0; 4];
    while let [a, b, c, d, e, f, g, h, ref rest @ ..] = file.read_at(at, 16)?[..] {
        last = [e, f, g, h];
        let length = match (u32::from_be_bytes([a, b, c, d]), rest.first_chunk()) {
            (1, Some(&long)) => u64::from_be_bytes(long),
            (short, _) => short.into(),
        };
        // A length of 0 runs to the end of the file.
        if length < 8 {
            return Ok(None);
        }
        at = at.saturating_add(length);
    }
    // The index tells whether any of the media is missing, and what follows the boxes may be anything.
    Ok(match &last {
        b"moof" => Some("a fragment is incomplete"),
        b"moov" if at > end => Some("the file ends inside its header"),
        _ => None,
    })
}

/// Whether the chunks of an AVI fail to follow one another. With no index, FFmpeg looks for the next without a word.
pub fn has_broken_chain(file: &Input) -> io::Result<bool> {
    let is_name = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
    let mut at = 0;
    while let [ref name @ .., a, b, c, d] = file.read_at(at, 8)?[..] {
        if name.len() < 4 {
            break;
        }
        if !is_name(name) {
            // A recorder may have set more room aside than it used.
            let rest = file.read_at(at, 1 << 20)?;
            return Ok(rest.windows(4).any(|name| matches!(name, [b'0', b'0'..=b'9', b'd' | b'w', b'b' | b'c'])));
        }
        let length = if matches!(name, b"RIFF" | b"LIST") { 4 } else { u64::from(u32::from_le_bytes([a, b, c, d])) };
        at += 8 + length;
        // Some writers leave out the byte that makes a length even.
        at += u64::from(length % 2 == 1 && !is_name(&file.read_at(at, 4)?));
    }
    Ok(false)
}

/// Why the `tail` of an Ogg file is no proper end, if it is not.
pub fn last_page(tail: &[u8]) -> Option<&'static str> {
    const MARK: &[u8] = b"OggS\0";
    let start = memmem::rfind(tail, MARK)?;
    let page = &tail[start..];
    let segments = page.get(26).and_then(|&count| page.get(27..27 + usize::from(count)));
    let length = segments.map(|sizes| 27 + sizes.len() + sizes.iter().copied().map(usize::from).sum::<usize>());
    let is_cut = match length.and_then(|length| page.get(length..)) {
        Some(rest) => !rest.is_empty() && MARK.starts_with(rest),
        None => true,
    };
    is_cut.then_some("the last page is incomplete")
}
