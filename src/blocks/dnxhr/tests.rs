use std::array::from_fn;

use fastrand::Rng;

use super::frame::Components;
use super::macroblock::{Macroblock, RowWriter, flat};
use super::profile::Profile;
use super::*;
use crate::pad::units::{Rect, Size};

fn format(profile: Profile, width: usize, height: usize) -> Format {
    let components = if profile == Profile::FullChroma { Components::Gbr } else { Components::YCbCr };
    Format { profile, size: Size::new(width, height), depth: if profile.is_deep() { 10 } else { 8 }, components }
}

fn macroblock(profile: Profile, rng: &mut Rng) -> Macroblock {
    let largest = profile.codes().largest_level();
    let mut blocks = [flat(0); 12];
    for block in &mut blocks[..profile.components().len()] {
        block[0] = rng.i32(-1024..1024);
        for _ in 0..rng.usize(..3) {
            block[rng.usize(1..64)] = rng.i32(-largest..=largest) >> rng.u32(..10);
        }
    }
    Macroblock { scale: rng.u32(1..2048), transformed: false, blocks }
}

fn packet(format: Format, rng: &mut Rng) -> Vec<u8> {
    let mut header = [0; 0x170];
    header[4..8].copy_from_slice(&[3, 1, 0x80, 0xa0]);
    header[0x1a..0x1c].copy_from_slice(&(format.size.width as u16).to_be_bytes());
    header[0x21] = if format.depth == 8 { 0x38 } else { 0x58 };
    header[0x28..0x2c].copy_from_slice(&(format.profile.cid() as u32).to_be_bytes());
    header[0x2c] = if format.profile == Profile::FullChroma { 0xc0 } else { 0x80 };
    let mut writer = RowWriter::new(format.profile);
    (0..format.macroblocks().width).for_each(|_| writer.write(&macroblock(format.profile, rng)).unwrap());
    format.write(&header, &vec![&writer.finish()[..]; format.macroblocks().height])
}

fn placement(format: Format, y: usize, height: usize) -> Placement {
    let (canvas, picture) = (Size::new(format.size.width, height), Rect { x: 0, y, size: format.size });
    Placement { canvas, picture, color: [16.0, 128.0, 240.0, 255.0], depth: format.depth }
}

fn pad(packet: &[u8], placement: &Placement) -> Result<Vec<u8>, Refusal> {
    open(packet, placement)?.pad(packet)
}

#[test]
fn macroblocks_read_back_as_written() {
    let mut rng = Rng::with_seed(1);
    for profile in Profile::ALL {
        let macroblocks: [_; 100] = from_fn(|_| macroblock(profile, &mut rng));
        let mut writer = RowWriter::new(profile);
        macroblocks.iter().for_each(|macroblock| writer.write(macroblock).unwrap());
        let row = writer.finish();
        let mut reader = RowReader::new(profile, &row);
        macroblocks.iter().for_each(|macroblock| assert_eq!(&reader.read().unwrap(), macroblock));
        assert_eq!(reader.consumed().len().next_multiple_of(4), row.len());
    }
}

#[test]
fn the_header_grows_keeps_its_time_code_and_loses_its_crc() {
    let format = format(Profile::Hq, 64, 32);
    let mut source = packet(format, &mut Rng::with_seed(2));
    source[6] |= 0x10;
    source[0x30..0x39].fill(0x81);
    source.last_chunk_mut::<4>().unwrap().fill(7);
    for (height, header_bytes) in [(1088, 0x280_u32), (1089, 0x284), (2160, 0x38c)] {
        let frame = pad(&source, &placement(format, 16, height)).unwrap();
        assert_eq!(frame[..4], header_bytes.to_be_bytes());
        assert_eq!((frame[6], &frame[0x30..0x39]), (0x80, &source[0x30..0x39]));
        assert!(frame.ends_with(&[0x60, 0x0d, 0xc0, 0xde]));
        assert_eq!(Format::read(&frame).unwrap().rows(&frame).unwrap()[1], format.rows(&source).unwrap()[0]);
    }
}

#[test]
fn what_does_not_suit_is_unfit_and_a_cut_is_damage() {
    let (format, mut rng) = (format(Profile::Lb, 64, 32), Rng::with_seed(3));
    let (source, bars) = (packet(format, &mut rng), placement(format, 16, 64));
    let is_unfit = |result| matches!(result, Err(Refusal::Unfit(_)));
    // Alpha, fields, a variable rate, 4:2:0 and DNxHD.
    for (at, byte) in [(7, 0xa1), (5, 2), (5, 0x11), (0x2c, 0xa0), (0x2b, 0xe5)] {
        let mut other = source.clone();
        other[at] = byte;
        assert!(is_unfit(pad(&other, &bars)), "{at:#x}");
    }
    assert!(is_unfit(pad(&source, &Placement { canvas: Size::new(80, 64), ..bars })));
    assert!(is_unfit(pad(&source, &placement(format, 0, 8193))));
    let padder = open(&source, &bars).unwrap();
    assert!(is_unfit(padder.pad(&packet(Format { profile: Profile::Sq, ..format }, &mut rng))));
    assert!(matches!(padder.pad(&source[..8000]), Err(Refusal::Damaged(_))));
}

#[test]
fn a_full_frame_has_no_room_for_a_border() {
    let format = format(Profile::Lb, 64, 32);
    let source = packet(format, &mut Rng::with_seed(4));
    let row = format.rows(&source).unwrap()[0];
    let full = format.write(&source, &[&vec![0; format.payload_bytes() - row.len()], row]);
    assert!(pad(&full, &placement(format, 0, 32)).is_ok());
    assert!(matches!(pad(&full, &placement(format, 0, 48)), Err(Refusal::Unfit(_))));
}

#[test]
fn mutations_and_cuts_never_panic() {
    let mut rng = Rng::with_seed(5);
    for round in 0..2000 {
        let format = format(Profile::ALL[round % 5], rng.usize(1..50), rng.usize(1..40));
        let y = 16 * rng.usize(..3);
        let placement = placement(format, y, y + format.size.height + rng.usize(..30));
        let source = packet(format, &mut rng);
        let mut broken = source.clone();
        for _ in 0..rng.usize(..6) {
            let places = [0..0x30, 0x168..0x180, 0x280..0x400][rng.usize(..3)].clone();
            broken[rng.usize(places)] = rng.u8(..);
        }
        if round % 7 == 0 {
            broken.truncate(rng.usize(..broken.len()));
        }
        let _ = (CODEC.grid)(&broken);
        let _ = pad(&broken, &placement);
        if let Ok(frame) = open(&source, &placement).and_then(|padder| padder.pad(&broken)) {
            assert!(Format { size: placement.canvas, ..format }.rows(&frame).is_ok());
        }
    }
}
