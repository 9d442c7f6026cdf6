//! The chunks of an AVI. FFmpeg writes none but its own, so the others are named.

use anyhow::Result;

use super::{MOST_ITEMS, Window};
use crate::metadata::bytes::le;

/// Those that are written afresh or mean nothing, and those that FFmpeg shows as tags, which are checked as such.
const ACCOUNTED_FOR: &[u8] = b"avihstrhstrfstrnindxvprpdmlhidx1JUNKJUNQPAD INFOIDIT";
const LISTS: &[u8] = b"AVI AVIXhdrlstrlodml";

pub fn names(window: &mut Window<'_>) -> Result<Vec<String>> {
    let has = |list: &[u8], kind: &[u8]| list.chunks(4).any(|known| known == kind);
    let (mut names, mut at) = (Vec::new(), 0);
    for _ in 0..MOST_ITEMS {
        let header = window.read(at, 12)?;
        let Some(length) = le(&header, 4, 4).map(|length| length as u64) else { break };
        let is_list = matches!(&header[..4], b"RIFF" | b"LIST");
        let kind = if is_list { &header[8..] } else { &header[..4] };
        let is_name = kind.iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
        // A file that was streamed does not say where its media ends.
        let is_frame = matches!(kind, [b'0'..=b'9', b'0'..=b'9', ..] | [b'i', b'x', ..]);
        if !is_name || is_frame || (kind == b"movi" && window.is_pipe()) {
            break;
        }
        if is_list && has(LISTS, kind) {
            at += 12;
            continue;
        }
        match kind {
            b"movi" => {}
            _ if has(ACCOUNTED_FOR, kind) => {}
            b"_PMX" => names.push("XMP".to_owned()),
            _ => names.push(format!("the chunk '{}'", kind.escape_ascii())),
        }
        at += 8 + length.next_multiple_of(2);
    }
    Ok(names)
}
