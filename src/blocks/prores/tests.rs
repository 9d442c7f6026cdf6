use std::array::from_fn;

use fastrand::Rng;

use super::frame::MACROBLOCK;
use super::levels::{Levels, Slot};
use super::*;
use crate::pad::units::Rect;

const SCALES: [u32; 6] = [1, 4, 6, 7, 128, 132];

/// A frame of noise, with `format` and `alpha` as its header has them.
fn frame(rng: &mut Rng, size: Size, format: u8, alpha: u8, slice_width: usize) -> Vec<u8> {
    let mut start = [0; 28];
    start[4..8].copy_from_slice(b"icpf");
    (start[9], start[17], start[19], start[20], start[25]) = (20, 1, 1, format, alpha);
    let header = Header::parse(&start).unwrap();
    let macroblocks = size.in_blocks(header.grid());
    let mut packet = header.start_packet(size, 0);
    let mut room = vec![0; slice::ROOM];
    for _ in header.fields {
        let spans = (0..macroblocks.height).flat_map(|_| slice::spans(macroblocks.width, slice_width));
        let slices: Vec<_> = spans.map(|span| noise(rng, &header, span.len(), &mut room).to_vec()).collect();
        picture::write(&slices.iter().map(Vec::as_slice).collect::<Vec<_>>(), slice_width, &mut packet);
    }
    packet
}

fn noise<'a>(rng: &mut Rng, header: &Header, width: usize, room: &'a mut [u8]) -> &'a [u8] {
    let scale = SCALES[rng.usize(..SCALES.len())];
    let size = slice::write(scale, header.components(), room, |component, room| match header.alpha_depth {
        Some(depth) if component == 3 => {
            let values: Vec<_> = (0..width * 256).map(|at| (at / 40 + rng.usize(..9) / 8) as u16).collect();
            alpha::write(&values, depth, room)
        }
        _ => {
            let (mut levels, blocks) = (Levels::default(), width * header.blocks(component));
            levels.reset(blocks);
            for slot in slots(blocks, 1) {
                levels.set_block(slot, &from_fn(|at| if rng.usize(..=at) < 3 { rng.i16(-30..=30) } else { 0 }));
            }
            levels.write(0, blocks, room)
        }
    });
    &room[..size]
}

fn slots(blocks: usize, gain: u32) -> Vec<Slot> {
    (0..blocks as u32).map(|dc| Slot { dc, stride: blocks as u32, gain }).collect()
}

fn placement(canvas: Size, (x, y): (usize, usize), size: Size) -> Placement {
    Placement { canvas, picture: Rect { x, y, size }, color: [64.0, 512.0, 512.0, 1023.0], depth: 10 }
}

fn pad(packet: &[u8], placement: &Placement) -> Result<Vec<u8>, Refusal> {
    (CODEC.open)(packet, placement)?.pad(packet)
}

fn first_picture(packet: &[u8]) -> Picture<'_> {
    let header = Header::parse(packet).unwrap();
    Picture::take(&mut &packet[header.bytes.len()..], header.size.in_blocks(header.grid())).unwrap()
}

/// Level times scale, for each block of luma in a row.
fn luma(picture: &Picture, row: usize) -> Vec<[i16; 64]> {
    let blocks = picture.row(row).iter().zip(&picture.spans).flat_map(|(slice, span)| {
        let (mut levels, slots) = (Levels::default(), slots(4 * span.len(), slice.scale));
        levels.reset(slots.len());
        levels.read(slice.components[0], &slots).unwrap();
        slots.into_iter().map(move |slot| levels.block(slot))
    });
    blocks.collect()
}

#[test]
fn slices_halve_at_the_end_of_a_row() {
    assert_eq!(slice::spans(23, 8).collect::<Vec<_>>(), [0..8, 8..16, 16..20, 20..22, 22..23]);
}

#[test]
fn slices_that_land_whole_are_untouched() {
    let size = Size::new(256, 32);
    let packet = frame(&mut Rng::with_seed(1), size, 0x80, 0, 8);
    let padded = pad(&packet, &placement(Size::new(500, 70), (128, 16), size)).unwrap();
    assert_eq!(frame::number(&padded[..4]), padded.len());
    let (before, after) = (first_picture(&packet), first_picture(&padded));
    for (row, index) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        assert_eq!(before.row(row)[index].bytes, after.row(row + 1)[index + 1].bytes);
    }
}

#[test]
fn regrouping_keeps_every_coefficient() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..100 {
        let (columns, left, slice_width) = (rng.usize(1..30), rng.usize(..10), 1 << rng.u32(..4));
        let size = Size::new(columns * MACROBLOCK, MACROBLOCK);
        let packet = frame(&mut rng, size, 0x80, 0, slice_width);
        let canvas = Size::new((left + columns) * MACROBLOCK + rng.usize(..100), MACROBLOCK);
        let padded = pad(&packet, &placement(canvas, (left * MACROBLOCK, 0), size)).unwrap();
        assert_eq!(luma(&first_picture(&padded), 0)[4 * left..][..4 * columns], luma(&first_picture(&packet), 0));
    }
}

#[test]
fn the_largest_levels_fit_a_slice() {
    let (mut levels, mut room) = (Levels::default(), vec![0; slice::ROOM]);
    let values: Vec<u16> = (0..2048).map(|at| at % 2 * 30000).collect();
    let size = slice::write(1, 4, &mut room, |component, room| {
        levels.reset(32);
        for slot in slots(32, 1) {
            levels.set_block(slot, &[levels::MAX_LEVEL as i16 * (1 - slot.dc as i16 % 2 * 2); 64]);
        }
        if component == 3 { alpha::write(&values, 16, room) } else { levels.write(0, 32, room) }
    });
    assert!(size <= u16::MAX.into());
    let luma = slice::Slice::parse(&room[..size]).unwrap().components[0];
    assert_eq!(levels.read(luma, &slots(32, 1)), Ok(()));
    assert!(matches!(levels.read(luma, &slots(32, 2)), Err(Refusal::Unfit(_))));
}

#[test]
fn a_shape_that_no_longer_holds_is_dropped() {
    let size = Size::new(64, 48);
    let mut packet = frame(&mut Rng::with_seed(3), size, 0x80, 0, 8);
    packet[21] = 0x23;
    assert_eq!(pad(&packet, &placement(Size::new(128, 96), (0, 0), size)).unwrap()[21], 0x23);
    assert_eq!(pad(&packet, &placement(Size::new(128, 48), (0, 0), size)).unwrap()[21], 0x03);
}

#[test]
fn frames_that_do_not_suit_are_unfit() {
    let (mut rng, size) = (Rng::with_seed(4), Size::new(32, 32));
    let padder = (CODEC.open)(&frame(&mut rng, size, 0x80, 0, 8), &placement(Size::new(64, 64), (0, 16), size));
    let (larger, interlaced) = (frame(&mut rng, Size::new(48, 32), 0x80, 0, 8), frame(&mut rng, size, 0x84, 0, 8));
    let padder = padder.unwrap();
    let too_wide = pad(&interlaced, &placement(Size::new(65536, 32), (0, 0), size));
    let uneven_fields = pad(&interlaced, &placement(Size::new(32, 65), (0, 0), size));
    for result in [padder.pad(&larger), padder.pad(&interlaced), too_wide, uneven_fields] {
        assert!(matches!(result, Err(Refusal::Unfit(_))));
    }
}

#[test]
fn damage_never_panics() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..150 {
        let size = Size::new(rng.usize(1..170), rng.usize(2..=32));
        let format = [0x80, 0xc0][rng.usize(..2)] | rng.u8(..3) << 2;
        let (alpha, slice_width) = (rng.u8(..3), 1 << rng.u32(..4));
        let packet = frame(&mut rng, size, format, alpha, slice_width);
        let at = (16 * rng.usize(..4), 32 * rng.usize(..2));
        let canvas = Size::new(at.0 + size.width + rng.usize(..40), at.1 + rng.usize(size.height..=32));
        let padder = (CODEC.open)(&packet, &placement(canvas, at, size)).unwrap();
        padder.pad(&packet).unwrap();
        for _ in 0..20 {
            assert!(matches!(padder.pad(&packet[..rng.usize(..packet.len())]), Err(Refusal::Damaged(_))));
            let mut damaged = packet.clone();
            let reach = if rng.bool() { packet.len() } else { packet.len().min(60) };
            let start = rng.usize(..reach);
            let byte = [0, 255, rng.u8(..)][rng.usize(..3)];
            damaged[start..packet.len().min(start + rng.usize(1..5))].fill(byte);
            if let Ok(padded) = padder.pad(&damaged) {
                first_picture(&padded);
            }
        }
    }
}
