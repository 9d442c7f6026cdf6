use gif::DisposalMethod;

use super::{bgra, color, decode, probe};
use crate::diagnostics::Warnings;
use crate::formats::gif::frames::Gif;
use crate::metadata::Metadata;
use crate::pad::units::Size;

const SIZE: Size = Size::new(48, 40);
const PIXELS: usize = SIZE.width * SIZE.height;

fn encode(frames: &[Vec<u32>], plays: Option<u32>) -> (Vec<u8>, String) {
    let (mut gif, mut file, mut warnings) = (Gif::new(SIZE, plays).unwrap(), Vec::new(), Warnings::default());
    for (delay, frame) in (2..).zip(frames) {
        file.extend(gif.push(&bgra(SIZE, frame), delay, &mut warnings).unwrap());
    }
    file.extend(gif.finish().unwrap());
    (file, warnings.texts().join("\n"))
}

/// The frames as FFmpeg composes them, with 0 for transparent.
fn frames(file: &[u8]) -> Vec<Vec<u32>> {
    let raw = decode(file, "-pix_fmt bgra");
    let pixel = |&bytes: &[u8; 4]| if bytes[3] == 0 { 0 } else { u32::from_le_bytes(bytes) };
    raw.chunks(PIXELS * 4).map(|frame| frame.as_chunks().0.iter().map(pixel).collect()).collect()
}

/// Frames with palettes of their own, in random places, with holes and every kind of disposal.
fn random_gif(random: &mut fastrand::Rng) -> Vec<u8> {
    let (width, height) = (SIZE.width as u16, SIZE.height as u16);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[]).unwrap();
    let disposals = [DisposalMethod::Keep, DisposalMethod::Previous, DisposalMethod::Background];
    let disposals = &disposals[..random.usize(1..=3)];
    for _ in 0..10 {
        let (left, top) = (random.u16(..width / 2), random.u16(..height / 2));
        let (width, height) = (random.u16(1..=width - left), random.u16(1..=height - top));
        let frame = gif::Frame {
            left,
            top,
            width,
            height,
            delay: 4,
            dispose: *random.choice(disposals).unwrap(),
            transparent: Some(0),
            palette: Some((0..768).map(|_| random.u8(..)).collect()),
            buffer: (0..width * height).map(|_| if random.u8(..4) == 0 { 0 } else { random.u8(..) }).collect(),
            ..gif::Frame::default()
        };
        encoder.write_frame(&frame).unwrap();
    }
    encoder.into_inner().unwrap()
}

#[test]
fn what_a_gif_shows_is_written_exactly() {
    for seed in 0..12 {
        let wanted = frames(&random_gif(&mut fastrand::Rng::with_seed(seed)));
        let (file, warnings) = encode(&wanted, None);
        assert_eq!(warnings, "", "seed {seed}");
        assert!(frames(&file) == wanted, "seed {seed}");
    }
}

#[test]
fn frames_of_256_opaque_colours_are_exact() {
    let first: Vec<u32> = (0..PIXELS).map(|index| color(index % 256)).collect();
    let second = (0..PIXELS).map(|index| if index % 7 == 3 { first[index] } else { color((index + 1) % 256) });
    let wanted = [first.clone(), second.collect()];
    let (file, warnings) = encode(&wanted, None);
    assert!(frames(&file) == wanted && warnings.is_empty(), "{warnings}");
}

#[test]
fn repeated_and_empty_frames_keep_their_delays() {
    let wanted = [color(5), color(5), 0, 0, color(9)].map(|color| vec![color; PIXELS]);
    let file = encode(&wanted, None).0;
    assert!(frames(&file) == wanted);
    assert_eq!(probe(&file, "packet=duration"), "2\n3\n4\n5\n6\n");
}

#[test]
fn the_loop_count_is_of_repeats() {
    for (plays, repeats) in [(None, Some(0)), (Some(0), Some(0)), (Some(1), None), (Some(4), Some(3))] {
        let file = encode(&[vec![color(1); PIXELS]], plays).0;
        let extension = file.windows(14).find(|window| window.starts_with(b"NETSCAPE2.0"));
        assert_eq!(extension.map(|bytes| bytes[13]), repeats);
        assert_eq!(Metadata::read(&file).plays(), Some(plays.unwrap_or(0)));
    }
}

#[test]
fn at_257_colours_only_the_closest_pair_merges() {
    let mut wanted: Vec<u32> = (0..PIXELS).map(|index| color(index % 256)).collect();
    wanted[100] = color(77) + 1;
    let (file, warnings) = encode(std::slice::from_ref(&wanted), None);
    wanted[100] = color(77);
    assert!(frames(&file) == [wanted] && warnings.contains("merged"), "{warnings}");
}

#[test]
fn video_is_reduced_but_keeps_its_border_and_does_not_flicker() {
    let pixel = |index: usize, time: usize| match (index % SIZE.width, index / SIZE.width) {
        (_, 0..4) => 0xff12_3457,
        (x, y @ 4..20) => 0xff00_0000 | (x * 5) << 16 | (y * 6) << 8,
        (x, y) => 0xff00_0000 | (x * 5) << 16 | (y * 6) << 8 | (time * 60),
    };
    let wanted = [0, 1, 2, 3].map(|time| (0..PIXELS).map(|index| pixel(index, time) as u32).collect::<Vec<_>>());
    let (file, warnings) = encode(&wanted, None);
    assert!(warnings.contains("reduced"), "{warnings}");
    let (got, border, still) = (frames(&file), 4 * SIZE.width, 20 * SIZE.width);
    assert_eq!(got.len(), wanted.len());
    for (frame, wanted) in got.iter().zip(&wanted) {
        assert!(frame[..border] == wanted[..border] && frame[..still] == got[0][..still]);
        let [a, b]: [&[u8]; 2] = [frame, wanted].map(|frame| bytemuck::cast_slice(frame));
        assert!(a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= 24));
    }
}

#[test]
fn a_delay_that_viewers_stretch_warns() {
    let (mut gif, mut warnings) = (Gif::new(SIZE, None).unwrap(), Warnings::default());
    for number in 0..2 {
        gif.push(&bgra(SIZE, &[color(number); PIXELS]), 1, &mut warnings).unwrap();
    }
    assert!(warnings.texts().concat().contains("play slowly"));
}

#[test]
fn partial_alpha_is_rounded_with_a_warning() {
    let (file, warnings) = encode(&[[0x7f10_2030, 0x8010_2030].repeat(PIXELS / 2)], None);
    assert!(frames(&file) == [[0, 0xff10_2030].repeat(PIXELS / 2)] && warnings.contains("partial transparency"));
}
