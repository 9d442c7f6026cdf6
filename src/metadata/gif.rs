//! GIF's extension blocks.

use super::bytes::{le, span};
use super::{Density, ImageKind, Metadata, Native, Text, Unit, plain};

const EXTENSION: u8 = 0x21;
const IMAGE: u8 = 0x2c;
const TRAILER: u8 = 0x3b;
const PLAIN_TEXT: u8 = 0x01;
const GRAPHIC_CONTROL: u8 = 0xf9;
const COMMENT: u8 = 0xfe;
const APPLICATION: u8 = 0xff;
const SCREEN_FLAGS: usize = 10;
const ASPECT: usize = 12;

const LOOPS: [&[u8]; 2] = [b"\x0bNETSCAPE2.0", b"\x0bANIMEXTS1.0"];
const ICC: &[u8] = b"\x0bICCRGBG1012";
const XMP: &[u8] = b"\x0bXMP DataXMP";

/// The bytes in the colour table that these flags announce.
fn table_bytes(flags: u8) -> usize {
    if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) }
}

fn first_block(file: &[u8]) -> Option<usize> {
    Some(ASPECT + 1 + table_bytes(*file.get(SCREEN_FLAGS)?))
}

/// The run of sub-blocks at `at`, with their lengths and the zero that ends them.
fn sub_blocks(file: &[u8], at: usize) -> Option<&[u8]> {
    let mut end = at;
    while *file.get(end)? != 0 {
        end += 1 + usize::from(file[end]);
    }
    Some(&file[at..=end])
}

fn join(mut blocks: &[u8]) -> Vec<u8> {
    let mut data = Vec::new();
    while let Some((&length, rest)) = blocks.split_first()
        && let Some((block, rest)) = rest.split_at_checked(length.into())
    {
        data.extend_from_slice(block);
        blocks = rest;
    }
    data
}

fn split(data: &[u8]) -> Vec<u8> {
    data.chunks(255).flat_map(|block| [&[block.len() as u8], block].concat()).chain([0]).collect()
}

/// XMP is not cut into sub-blocks. This follows it, and leads a reader that takes it for some to their end.
fn xmp_ending() -> Vec<u8> {
    [1].into_iter().chain((0..=255).rev()).chain([0]).collect()
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    found.plays = Some(1);
    let aspect = le(file, ASPECT, 1)?;
    found.density = Density::new(aspect as f64 + 15.0, 64.0, Unit::None).filter(|_| aspect != 0);
    let mut at = first_block(file)?;
    let (mut is_first, mut clear) = (true, None);
    loop {
        match *file.get(at)? {
            IMAGE => {
                let local = table_bytes(*file.get(at + 9)?);
                if let (true, Some(index)) = (std::mem::take(&mut is_first), clear) {
                    let table =
                        if local > 0 { span(file, at + 10, local)? } else { &file[ASPECT + 1..first_block(file)?] };
                    found.gif_clear = table.as_chunks().0.get(usize::from(index)).copied();
                }
                at += 11 + local;
                at += sub_blocks(file, at)?.len();
            }
            EXTENSION => {
                let blocks = sub_blocks(file, at + 2)?;
                if let (GRAPHIC_CONTROL, &[4, flags, _, _, index, ..]) = (file[at + 1], blocks) {
                    clear = (flags & 1 != 0).then_some(index);
                }
                read_extension(file[at + 1], blocks, found);
                at += 2 + blocks.len();
            }
            TRAILER => {
                plain::note_trailing(&file[at + 1..], found);
                return Some(());
            }
            // Some writers leave a second terminator after a frame.
            0 => at += 1,
            _ => return None,
        }
    }
}

fn read_extension(label: u8, blocks: &[u8], found: &mut Metadata) {
    match (label, blocks.split_at_checked(ICC.len())) {
        (COMMENT, _) => found.texts.push(Text::comment(&join(blocks))),
        (PLAIN_TEXT, _) => found.lose("GIF plain text"),
        (APPLICATION, Some((name, rest))) if LOOPS.contains(&name) => {
            // The count is of the repeats after the first play.
            if let (Some([3, 1]), Some(repeats)) = (span(rest, 0, 2), le(rest, 2, 2)) {
                found.plays = Some(if repeats == 0 { 0 } else { repeats as u32 + 1 });
            }
        }
        (APPLICATION, Some((ICC, _))) if found.icc.is_some() => found.lose("repeated GIF blocks"),
        (APPLICATION, Some((XMP, _))) if found.xmp.is_some() => found.lose("repeated GIF blocks"),
        (APPLICATION, Some((ICC, rest))) => found.icc = Some(join(rest)),
        (APPLICATION, Some((XMP, rest))) if let Some(packet) = rest.strip_suffix(&xmp_ending()[..]) => {
            found.xmp = Some(packet.to_vec());
        }
        (APPLICATION, _) => found.native.push(Native::new(Some("GIF application blocks"), &[label], blocks)),
        (GRAPHIC_CONTROL, _) => {}
        _ => found.lose("unknown GIF extensions"),
    }
}

pub fn write(mut file: Vec<u8>, from: &mut Metadata) -> Option<Vec<u8>> {
    if let Some(Density { x, y, .. }) = from.density.filter(|density| density.x != density.y) {
        *file.get_mut(ASPECT)? = (x / y * 64.0 - 15.0).round().clamp(1.0, 255.0) as u8;
    }
    let mut ours = Vec::new();
    let mut add = |label: u8, parts: &[&[u8]]| ours.extend([EXTENSION, label].into_iter().chain(parts.concat()));
    if let Some(profile) = from.icc.take() {
        add(APPLICATION, &[ICC, &split(&profile)]);
    }
    if let Some(packet) = from.xmp.take_if(|packet| !packet.contains(&0)) {
        add(APPLICATION, &[XMP, &packet, &xmp_ending()]);
    }
    from.take_native(ImageKind::Gif).iter().for_each(|block| add(APPLICATION, &[&block.data]));
    from.texts.drain(..).for_each(|text| add(COMMENT, &[&split(&text.line())]));
    // The loop count has to stay first.
    let mut at = first_block(&file)?;
    if span(&file, at, 2)? == [EXTENSION, APPLICATION] {
        at += 2 + sub_blocks(&file, at + 2)?.len();
    }
    file.splice(at..at, ours);
    Some(file)
}
