//! A canvas as a TGA.

use anyhow::{Context, Result};

use super::Original;
use super::read::{palette, words_of};
use crate::ffmpeg::Picture;
use crate::formats::packed::{self, Fields};
use crate::metadata::tga::{self, GREY, Header, MAPPED, PREMULTIPLIED, RUNS, STRAIGHT, TOP_DOWN, TRUE_COLOR};
use crate::metadata::{Metadata, Recipient};
use crate::pad::units::{Rect, Size};
use crate::pixels::palette::{ENTRIES, OPAQUE};

/// The most pixels in a packet.
const PACKET: usize = 128;
/// The longest side of a postage stamp.
const STAMP: usize = 64;

pub fn encode(to: &Recipient<'_>, original: Option<&Original>, rest: &mut Metadata) -> Result<Vec<u8>> {
    let (canvas, size) = (to.canvas, to.canvas.size);
    let mut header =
        original.map_or(Header { kind: RUNS, descriptor: TOP_DOWN, ..Header::default() }, |old| old.header);
    // Some programs give the top row's place as the origin of a picture that starts there.
    header.origin[1] = if header.origin[1] == header.size.height { size.height } else { header.origin[1] };
    let old_fields = original.and_then(|original| original.fields);
    let own = old_fields.filter(|own| header.kind & 3 != MAPPED && own.format() == canvas.format);
    let fields = own.filter(|own| own.holds_alpha_of(canvas)).or(Fields::of(canvas.format));
    let (kind, bits, map, colors) = match (&canvas.palette, fields) {
        (Some(colors), _) => {
            let (map, fields) = color_map(&mut header, canvas, &colors[..], original);
            (MAPPED, 8, map, Some(fields))
        }
        (None, fields) => {
            // A map beside true colours is for displays that need one.
            let map = original.filter(|_| header.kind & 3 != MAPPED).map_or(Vec::new(), |old| old.map.clone());
            if map.is_empty() {
                (header.first, header.entries, header.entry_bits) = (0, 0, 0);
            }
            let (kind, bits) = match (fields, &*canvas.format.name()) {
                (Some(fields), _) => (TRUE_COLOR, if Some(fields) == own { header.bits } else { 8 * fields.bytes }),
                (None, "monob") => (GREY, 1),
                (None, "gray") => (GREY, 8),
                (None, _) => (GREY, 16),
            };
            (kind, bits, map, fields)
        }
    };
    let is_unchanged = original.is_some() && (kind, bits, colors) == (header.kind & 3, header.bits, old_fields);
    let alpha_bits = colors.map_or(if bits == 16 { 8 } else { 0 }, |colors| colors.masks[3].count_ones() as u8);
    let attribute_bits = if is_unchanged { header.attribute_bits() } else { alpha_bits };
    header = Header {
        kind: kind | (header.kind & RUNS),
        size,
        bits,
        descriptor: header.descriptor & 0x30 | attribute_bits,
        ..header
    };

    let has_idle_bits = is_unchanged && kind == TRUE_COLOR && original.is_some_and(|original| original.has_idle_bits);
    // Readers that take idle bits for alpha are to see the border, and all of a picture that has been scaled.
    let kept = if !to.is_scaled() { to.picture } else { Rect::whole(Size::new(0, 0)) };
    let (bytes, mut file) = (bits.div_ceil(8), [&header.bytes()[..], &map].concat());
    let line = |y: usize| {
        let (row, mut line) = (canvas.frame.plane(0).row(y), Vec::new());
        match fields {
            Some(fields) => fields.write(row, &mut line),
            None if kind == MAPPED => line.extend(row.iter().map(|index| index.wrapping_add(header.first as u8))),
            None => line.extend_from_slice(row),
        }
        let is_kept = |x: usize| x.wrapping_sub(kept.x) < kept.size.width && y.wrapping_sub(kept.y) < kept.size.height;
        for x in (0..if has_idle_bits { size.width } else { 0 }).filter(|&x| !is_kept(x)) {
            line[x * bytes + bytes - 1] |= if bytes == 2 { 0x80 } else { 0xff };
        }
        header.mirror(&mut line, size.width);
        line
    };
    let lines = |number: usize| line(header.line_of(number));
    for line in (0..size.height).map(lines) {
        if header.has_runs() { compress(&line, bytes, &mut file) } else { file.extend(line) }
    }
    let attributes = match alpha_bits {
        0 if is_unchanged => None,
        0 => Some(0),
        _ => Some(if canvas.tags.premultiplied { PREMULTIPLIED } else { STRAIGHT }),
    };
    let stamp = || (bits > 1).then(|| stamp(size, bytes, lines));
    tga::assemble(file, rest, attributes, stamp).context("the picture is over TGA's limit; ask for a smaller canvas")
}

/// The colour map of `canvas`, which `header` is told of, and the way in which it is stored.
fn color_map(header: &mut Header, canvas: &Picture, colors: &[u32], original: Option<&Original>) -> (Vec<u8>, Fields) {
    let original = original.filter(|_| header.kind & 3 == MAPPED).and_then(|old| Some((&old.map[..], old.fields?)));
    let entries = original.map_or(ENTRIES, |_| header.entries.clamp(packed::entries_used(canvas), ENTRIES));
    let colors = &colors[..entries];
    let holds_alpha =
        |fields: Fields| colors.iter().all(|&color| (fields.color(fields.word(color)) ^ color) & OPAQUE == 0);
    let own = original.filter(|&(_, fields)| holds_alpha(fields));
    let (stored, fields) = own.unwrap_or((&[], if holds_alpha(Fields::BGR24) { Fields::BGR24 } else { Fields::BGRA }));
    let old_colors = palette(stored, fields);
    let idle = words_of(8 * fields.bytes).filter(|words| words.has_alpha_in(stored)).map_or(0, |words| words.masks[3]);
    let mut map = Vec::new();
    for (index, color) in colors.iter().enumerate() {
        let new = (fields.word(*color) | idle & !fields.masks[3]).to_le_bytes();
        let is_old = old_colors.get(index) == Some(color);
        map.extend_from_slice(&if is_old { &stored[index * fields.bytes..] } else { &new }[..fields.bytes]);
    }
    header.first = if original.is_some() { header.first.min(ENTRIES - entries) } else { 0 };
    header.entries = entries;
    header.entry_bits = if own.is_some() { header.entry_bits } else { 8 * fields.bytes };
    (map, fields)
}

/// Appends the packets of one line of pixels of so many `bytes`.
fn compress(mut line: &[u8], bytes: usize, file: &mut Vec<u8>) {
    // Two single bytes are as short among other pixels as in a packet of their own.
    let least = if bytes == 1 { 3 } else { 2 };
    let run =
        |pixels: &[u8], most| pixels.chunks_exact(bytes).take(most).take_while(|&p| p == &pixels[..bytes]).count();
    while !line.is_empty() {
        let mut count = run(line, PACKET);
        if count >= least {
            file.push(0x7f + count as u8);
            file.extend_from_slice(&line[..bytes]);
        } else {
            let most = PACKET.min(line.len() / bytes);
            count = (1..most).find(|at| run(&line[at * bytes..], least) == least).unwrap_or(most);
            file.push((count - 1) as u8);
            file.extend_from_slice(&line[..count * bytes]);
        }
        line = &line[count * bytes..];
    }
}

/// A postage stamp of the picture whose stored lines are `line(number)`.
fn stamp(size: Size, bytes: usize, line: impl Fn(usize) -> Vec<u8>) -> Vec<u8> {
    let step = size.width.max(size.height).div_ceil(STAMP);
    let small = size.in_blocks(Size::new(step, step));
    let mut stamp = vec![small.width as u8, small.height as u8];
    for number in (0..size.height).step_by(step) {
        stamp.extend(line(number).chunks_exact(bytes).step_by(step).flatten());
    }
    stamp
}
