use fastrand::Rng;

use super::format::Format::{self, *};
use super::frame::Frame;
use super::packing::Packing;
use super::{CODEC, Placement, Refusal, section};
use crate::pad::units::{Rect, Size};
use crate::texture::Pixel;

const VARIANTS: [&[Format]; 9] =
    [&[Rgb], &[Rgba], &[YCoCg], &[YCoCg, Alpha], &[Alpha, YCoCg], &[Alpha], &[Bc7], &[UnsignedFloat], &[SignedFloat]];

const PACKINGS: [Packing; 4] = [
    Packing { snappy: false, chunks: None },
    Packing { snappy: true, chunks: None },
    Packing { snappy: false, chunks: Some(2) },
    Packing { snappy: true, chunks: Some(3) },
];

fn section(kind: u8, data: &[u8]) -> Vec<u8> {
    section::wrap(kind, vec![data.into()]).unwrap().concat()
}

fn image(format: Format, packing: Packing, texture: &[u8]) -> Vec<u8> {
    let (compressor, data) = packing.pack(texture, format.block_bytes()).unwrap();
    section(compressor << 4 | format as u8, &data.concat())
}

/// Random blocks, of so few kinds that Snappy shrinks them.
fn packet(rng: &mut Rng, variant: &[Format], packing: Packing, size: Size) -> Vec<u8> {
    let mut images = Vec::new();
    for &format in variant {
        let kinds = [(); 3].map(|()| rng.u128(..).to_le_bytes());
        let blocks = 0..size.width.div_ceil(4) * size.height.div_ceil(4);
        let texture: Vec<_> = blocks.flat_map(|_| &kinds[rng.usize(..3)][..format.block_bytes()]).copied().collect();
        images.extend(image(format, packing, &texture));
    }
    if variant.len() > 1 { section(0x0d, &images) } else { images }
}

fn placement(size: Size, (x, y): (usize, usize), canvas: Size) -> Placement {
    Placement { canvas, picture: Rect { x, y, size }, color: [200.0, 100.0, 40.0, 128.0], depth: 8 }
}

fn pad(packet: &[u8], placement: &Placement) -> Result<Vec<u8>, Refusal> {
    (CODEC.open)(packet, placement)?.pad(packet)
}

fn textures(packet: &[u8]) -> Vec<Vec<u8>> {
    Frame::read(packet).unwrap().images.iter().map(|image| image.packed.unpack().unwrap().into_owned()).collect()
}

fn assert_near(found: &[f32], wanted: &[f32], tolerance: f32) {
    let is_near = found.iter().zip(wanted).all(|(a, b)| (a - b).abs() * 255.0 <= tolerance);
    assert!(is_near, "{found:?} is not {wanted:?}");
}

#[test]
fn every_variant_keeps_its_blocks_and_its_packing() {
    let mut rng = Rng::with_seed(1);
    for (variant, packing) in VARIANTS.into_iter().flat_map(|variant| PACKINGS.map(|packing| (variant, packing))) {
        let (size, left, top) = (Size::new(rng.usize(20..40), rng.usize(20..40)), rng.usize(1..4), rng.usize(..3));
        let canvas = Size::new(left * 4 + size.width + rng.usize(..9), top * 4 + size.height + rng.usize(..9));
        let before = packet(&mut rng, variant, packing, size);
        let after = pad(&before, &placement(size, (left * 4, top * 4), canvas)).unwrap();
        let images = Frame::read(&after).unwrap().images;
        assert_eq!(images.len(), variant.len());
        for (index, (old, new)) in textures(&before).iter().zip(textures(&after)).enumerate() {
            let (format, bytes) = (variant[index], variant[index].block_bytes());
            assert_eq!((images[index].format, images[index].packed.packing), (format, packing));
            assert_eq!(new.len(), canvas.width.div_ceil(4) * canvas.height.div_ceil(4) * bytes);
            let rows = new.chunks(canvas.width.div_ceil(4) * bytes).skip(top);
            for (old, new) in old.chunks(size.width.div_ceil(4) * bytes).zip(rows).take(size.height / 4) {
                assert!(new[left * bytes..].starts_with(&old[..size.width / 4 * bytes]));
            }
            let color = [200.0, 100.0, 40.0, 128.0].map(|value| value / 255.0);
            let wanted = format.stored(if format == Alpha && variant.len() == 2 { [color[3]; 4] } else { color });
            let channels = if matches!(format, Rgba | Bc7) { 4 } else { 3 };
            assert_near(&format.decode(&new[..bytes]).unwrap()[5][..channels], &wanted, 2.0);
        }
    }
}

/// Pads one block that is all `color`, of which the picture shows 2x3.
fn pad_edge(format: Format, color: Pixel, canvas: Size, border: [f64; 4]) -> (Vec<u8>, Vec<u8>) {
    let mut block = vec![0; format.block_bytes()];
    format.encode([color; 16], &mut block).unwrap();
    let placement = Placement { color: border, ..placement(Size::new(2, 3), (0, 0), canvas) };
    let padded = pad(&image(format, PACKINGS[0], &block), &placement).unwrap();
    (block, textures(&padded).remove(0))
}

#[test]
fn the_hidden_part_of_an_edge_block_becomes_border() {
    let (red, green) = ([1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]);
    for format in [Rgb, Rgba, YCoCg, Alpha, Bc7] {
        let (_, block) = pad_edge(format, red, Size::new(4, 4), [0.0, 255.0, 0.0, 255.0]);
        for (index, pixel) in format.decode(&block).unwrap().iter().enumerate() {
            let wanted = if index % 4 < 2 && index / 4 < 3 { red } else { green };
            assert_near(pixel, &wanted[..if format == Alpha { 1 } else { 4 }], 8.0);
        }
    }
}

#[test]
fn an_edge_block_is_kept_where_the_canvas_ends_with_the_picture() {
    let (before, after) = pad_edge(YCoCg, [0.3, 0.6, 0.7, 1.0], Size::new(2, 3), [255.0; 4]);
    assert_eq!(before, after);
}

#[test]
fn a_clear_border_takes_no_colour_from_an_edge_block() {
    let (_, block) = pad_edge(Rgba, [1.0, 0.0, 0.0, 1.0], Size::new(4, 4), [0.0, 255.0, 0.0, 0.0]);
    assert_eq!(Rgba.decode(&block).unwrap()[15], [1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn the_clear_pixels_of_bc1_stay_black() {
    let packet = section(0xab, &[0, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]);
    let padded = pad(&packet, &placement(Size::new(2, 2), (0, 0), Size::new(4, 4))).unwrap();
    assert_eq!(Rgb.decode(&textures(&padded)[0]).unwrap()[0], [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn offsets_long_headers_and_unknown_sections_are_read() {
    let tables = [section(4, &[8, 0, 0, 0, 0, 0, 0, 0]), section(9, b"?"), section(3, &[8, 0, 0, 0, 8, 0, 0, 0])];
    let instructions = section(1, &[tables.concat(), section(2, &[0xa, 0xa])].concat());
    let data = [instructions, vec![2; 8], vec![1; 8]].concat();
    let packet = [vec![0, 0, 0, 0xcb, data.len() as u8, 0, 0, 0], data].concat();
    assert_eq!(textures(&packet), [[[1; 8], [2; 8]].concat()]);
}

#[test]
fn a_section_of_16_mebibytes_gets_the_long_header() {
    let padded = pad(&section(0xae, &[0; 16]), &placement(Size::new(4, 4), (0, 0), Size::new(4096, 4096))).unwrap();
    assert_eq!((&padded[..8], padded.len()), (&[0, 0, 0, 0xae, 0, 0, 0, 1][..], 8 + (1 << 24)));
}

#[test]
fn what_does_not_suit_is_told_from_damage() {
    let (mut rng, size, canvas) = (Rng::with_seed(2), Size::new(16, 16), Size::new(32, 32));
    let first = packet(&mut rng, &[YCoCg], PACKINGS[1], size);
    let padder = (CODEC.open)(&first, &placement(size, (4, 4), canvas)).unwrap();
    assert!(padder.pad(&packet(&mut rng, &[YCoCg], PACKINGS[3], size)).is_ok());
    for (variant, size) in [(&[YCoCg][..], canvas), (&[Rgba], size), (&[YCoCg, Alpha], size)] {
        assert!(matches!(padder.pad(&packet(&mut rng, variant, PACKINGS[1], size)), Err(Refusal::Unfit(_))));
    }
    let bomb = section(0xbf, &[0xf0, 0xff, 0xff, 0xff, 0x0f, 0]);
    for packet in [bomb, section(0xaf, &[0; 255]), section(0xdf, &[0; 256]), section(0x0d, &first.repeat(2))] {
        assert!(matches!(padder.pad(&packet), Err(Refusal::Damaged(_))));
    }
    for (at, canvas) in [((2, 0), canvas), ((20, 0), canvas), ((0, 0), Size::new(usize::MAX, usize::MAX))] {
        assert!(matches!(pad(&first, &placement(size, at, canvas)), Err(Refusal::Unfit(_))));
    }
}

#[test]
fn cuts_are_damage_and_mutations_never_panic() {
    let (mut rng, size) = (Rng::with_seed(3), Size::new(13, 12));
    let placement = placement(size, (4, 4), Size::new(23, 18));
    for (variant, packing) in VARIANTS.into_iter().flat_map(|variant| PACKINGS.map(|packing| (variant, packing))) {
        let packet = packet(&mut rng, variant, packing, size);
        let padder = (CODEC.open)(&packet, &placement).unwrap();
        for length in 0..packet.len() {
            assert!(matches!(padder.pad(&packet[..length]), Err(Refusal::Damaged(_))));
        }
        for _ in 0..100 {
            let mut mutant = packet.clone();
            for _ in 0..rng.usize(1..4) {
                let reach = if rng.bool() { 40 } else { packet.len() };
                mutant[rng.usize(..reach)] = if rng.bool() { rng.u8(..) } else { rng.u8(..5) };
            }
            let _ = (padder.pad(&mutant), pad(&mutant, &placement));
        }
    }
}
