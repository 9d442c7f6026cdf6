//! Hap. FFmpeg encodes three variants at most, and only multiples of 4, so most inputs here are random blocks.

use fastrand::Rng;

use super::assert_kept;
use crate::support::{Dir, has_encoder};

/// FFmpeg rounds down what it interpolates and scales, where a GPU does not.
const TOLERANCE: u16 = 3;

/// Each variant's tag, the type and bytes of a block of each of its textures, and a pixel format that shows it.
type Variant = (&'static str, &'static [(u8, usize)], &'static str);

const VARIANTS: [Variant; 5] = [
    ("Hap1", &[(0xb, 8)], "rgb24"),
    ("Hap5", &[(0xe, 16)], "rgba"),
    ("HapY", &[(0xf, 16)], "rgb24"),
    ("HapM", &[(0xf, 16), (0x1, 8)], "rgba"),
    ("HapA", &[(0x1, 8)], "gray"),
];

fn section(kind: u8, data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32 | u32::from(kind) << 24).to_le_bytes(), data].concat()
}

/// `compressor` is 0xa for none, 0xb for Snappy, or 0xc for a chunk of each.
fn image(compressor: u8, format: u8, texture: &[u8]) -> Vec<u8> {
    let snappy = |data| snap::raw::Encoder::new().compress_vec(data).unwrap();
    let data = match compressor {
        0xa => texture.to_vec(),
        0xb => snappy(texture),
        _ => {
            let (first, second) = (&texture[..16], snappy(&texture[16..]));
            let sizes = [first.len(), second.len()].map(|size| (size as u32).to_le_bytes());
            let tables = [section(2, &[0xa, 0xb]), section(3, sizes.as_flattened())].concat();
            [&section(1, &tables), first, &second].concat()
        }
    };
    section(compressor << 4 | format, &data)
}

/// Pads to a random canvas, at a random place on the grid, in a random colour.
fn assert_kept_anywhere(dir: &Dir, rng: &mut Rng, input: &str, (width, height): (usize, usize), pix_fmt: &str) {
    let at = (4 * rng.usize(..4), 4 * rng.usize(1..4));
    let mut side = |end: usize| (end + rng.usize(..14)).next_multiple_of(4);
    let canvas = (side(at.0 + width), side(at.1 + height));
    let [r, g, b, alpha] = rng.u32(..).to_le_bytes();
    let color = match pix_fmt {
        "rgba" => [r, g, b, alpha],
        "gray" => [r, r, r, 255],
        _ => [r, g, b, 255],
    };
    assert_kept(dir, input, canvas, at, color, (4, 4), pix_fmt, TOLERANCE);
}

#[test]
fn every_variant_keeps_its_blocks_at_any_size() {
    // Without an encoder, the codec changes.
    if !has_encoder("hap") {
        return;
    }
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(1));
    for (tag, textures, pix_fmt) in VARIANTS {
        for round in 0..2 {
            let (width, height) = (rng.usize(9..50), rng.usize(9..50));
            // The frames of one stream need not be compressed alike.
            for (index, compressor) in [0xa, 0xb, 0xc].into_iter().enumerate() {
                let mut images = Vec::new();
                for &(format, bytes) in textures {
                    let mut texture = vec![0; width.div_ceil(4) * height.div_ceil(4) * bytes];
                    rng.fill(&mut texture);
                    images.extend(image(compressor, format, &texture));
                }
                let frame = if textures.len() > 1 { section(0x0d, &images) } else { images };
                dir.write(&format!("{}.bin", (index + round) % 3), frame);
            }
            let input = format!("{tag}-{round}.mov");
            let source = format!("-f image2 -video_size {width}x{height} -c:v hap -tag:v {tag} -i %d.bin");
            dir.ffmpeg(&format!("{source} -c copy -tag:v {tag} {input}"));
            assert_kept_anywhere(&dir, &mut rng, &input, (width, height), pix_fmt);
        }
    }
}

#[test]
fn what_ffmpeg_encodes_keeps_its_blocks() {
    if !has_encoder("hap") {
        return;
    }
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(2));
    for (input, options, pix_fmt) in [
        ("plain.mov", "-format hap", "rgb24"),
        ("alpha.mov", "-format hap_alpha -compressor none", "rgba"),
        ("q.mov", "-format hap_q -chunks 4", "rgb24"),
    ] {
        let size = (8 * rng.usize(4..12), 8 * rng.usize(4..12));
        dir.clip(input, size, 3, &format!("-c:v hap -pix_fmt rgba {options}"));
        assert_kept_anywhere(&dir, &mut rng, input, size, pix_fmt);
    }
}
