//! ProRes, from both of FFmpeg's encoders.

use fastrand::Rng;

use super::assert_kept;
use crate::support::Dir;

/// A variant's encoder, the pixel format that it decodes to, and the height of its grid.
type Variant = (&'static str, &'static str, usize);

const PROGRESSIVE: [Variant; 8] = [
    ("prores_ks -profile:v 0", "yuv422p10le", 16),
    ("prores_ks -profile:v 1 -mbs_per_slice 4", "yuv422p10le", 16),
    ("prores_ks -profile:v 2 -mbs_per_slice 1 -quant_mat proxy", "yuv422p10le", 16),
    ("prores_ks -profile:v 3 -bits_per_mb 200", "yuv422p10le", 16),
    ("prores_ks -profile:v 3 -q:v 29", "yuv422p10le", 16),
    ("prores_ks -profile:v 5 -mbs_per_slice 2", "yuv444p12le", 16),
    ("prores_aw -profile:v 2", "yuv422p10le", 16),
    ("prores_aw -profile:v 4", "yuv444p12le", 16),
];
const WITH_ALPHA: [Variant; 3] = [
    ("prores_ks -profile:v 4 -alpha_bits 8", "yuva444p12le", 16),
    ("prores_ks -profile:v 5 -alpha_bits 16", "yuva444p12le", 16),
    ("prores_aw -profile:v 4", "yuva444p12le", 16),
];
const INTERLACED: [Variant; 3] = [
    ("prores_ks -profile:v 3 -flags +ildct", "yuv422p10le", 32),
    ("prores_aw -profile:v 1 -flags +ildct", "yuv422p10le", 32),
    ("prores_ks -profile:v 4 -flags +ildct", "yuva444p12le", 32),
];

/// Makes `in.mov`, with noise enough that its slices differ in scale. `field` is `prog`, `tff` or `bff`.
fn encode(dir: &Dir, (encoder, pix_fmt, _): Variant, (width, height): (usize, usize), field: &str) {
    let source = format!("testsrc2=s={width}x{height}:alpha=128,format=yuva444p,noise=c0s=12:c3s=4:allf=t");
    let pix_fmt = pix_fmt.replace("12", "10");
    dir.ffmpeg(&format!("-f lavfi -i {source},setfield={field} -frames:v 2 -pix_fmt {pix_fmt} -c:v {encoder} in.mov"));
}

fn assert_kept_anywhere(seed: u64, variants: &[Variant], field: &str) {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(seed));
    for &variant @ (_, pix_fmt, grid) in variants {
        let size = (2 * rng.usize(20..170), 2 * rng.usize(18..40));
        encode(&dir, variant, size, field);
        let at = (16 * rng.usize(..10), grid * rng.usize(..3));
        let canvas = (at.0 + size.0 + 2 * rng.usize(1..80), at.1 + size.1 + 4 * rng.usize(..12));
        let [red, green, blue, alpha] = rng.u32(..).to_le_bytes();
        let color = [red, green, blue, if pix_fmt.starts_with("yuva") { alpha } else { 255 }];
        assert_kept(&dir, "in.mov", canvas, at, color, (16, grid / 2), pix_fmt, 1);
    }
}

#[test]
fn every_profile_keeps_its_blocks() {
    assert_kept_anywhere(1, &PROGRESSIVE, "prog");
}

#[test]
fn alpha_is_kept() {
    assert_kept_anywhere(2, &WITH_ALPHA, "prog");
}

#[test]
fn fields_are_kept_in_either_order() {
    assert_kept_anywhere(3, &INTERLACED, "tff");
    assert_kept_anywhere(4, &INTERLACED, "bff");
}

#[test]
fn bars_above_and_below_add_little() {
    let dir = Dir::new();
    encode(&dir, PROGRESSIVE[6], (256, 72), "prog");
    assert_kept(&dir, "in.mov", (256, 120), (0, 16), [0, 0, 0, 255], (8, 8), "yuv422p10le", 0);
    assert!(dir.read("kept-in.mov").len() < dir.read("in.mov").len() + 1000);
}

#[test]
fn the_hidden_part_of_a_block_becomes_border() {
    let dir = Dir::new();
    for (variant @ (_, pix_fmt, _), field) in [(WITH_ALPHA[1], "prog"), (INTERLACED[0], "bff")] {
        encode(&dir, variant, (70, 42), field);
        dir.gpupad("-i in.mov -w 112 -h 96 -x 16 -y 32 -c orange --overwrite -o out.mov").ok();
        let (before, after) = (dir.frame("in.mov", pix_fmt), dir.frame("out.mov", pix_fmt));
        // One code value of 8 bits.
        let tolerance = if pix_fmt.contains("12") { 16 } else { 4 };
        for (x, y) in (0..64).flat_map(|y| (0..96).map(move |x| (x, y))) {
            let (got, wanted) =
                (after.at(16 + x, 32 + y), if x < 70 && y < 42 { before.at(x, y) } else { after.at(0, 0) });
            let is_near = got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(*wanted) <= tolerance);
            assert!(is_near, "{pix_fmt}: {got:?} at {x},{y}, and not {wanted:?}");
        }
    }
}
