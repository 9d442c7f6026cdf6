//! Padding that keeps the picture's own blocks.

mod dnxhr;
mod hap;
mod jpeg;
mod movies;
mod prores;

use crate::support::{Dir, picture};

/// Pads `input` on its blocks. Its whole blocks must decode as they did, and the border as it does from pixels.
///
/// Blocks that the picture only partly fills are not looked at.
#[track_caller]
#[expect(clippy::too_many_arguments, reason = "each varies from one test to the next")]
pub fn assert_kept(
    dir: &Dir,
    input: &str,
    canvas: (usize, usize),
    at: (usize, usize),
    rgba: [u8; 4],
    block: (usize, usize),
    pix_fmt: &str,
    tolerance: u16,
) {
    let color = u32::from_be_bytes(rgba);
    let line =
        format!("-i {input} -w {} -h {} -x {} -y {} -c '#{color:08x}' --overwrite", canvas.0, canvas.1, at.0, at.1);
    let output = format!("kept-{input}");
    let run = dir.gpupad(&format!("{line} -v --json -o {output}")).ok();
    let report = run.json();
    assert_eq!((&report["backend"], picture(&report).0), (&"blocks".into(), at), "{run}");
    // Raw video in NUT does not say that its range is full.
    let codec = if pix_fmt.starts_with("yuvj") { "mjpeg --crf 1" } else { "rawvideo" };
    dir.gpupad(&format!("{line} --backend cpu --codec {codec} --frames 1 -o pixels.nut")).ok();
    let pixels = dir.frame("pixels.nut", pix_fmt);

    let (before, after) = (dir.frames(input, pix_fmt), dir.frames(&output, pix_fmt));
    assert_eq!((after.len(), after[0].size()), (before.len(), canvas), "{line}");
    let (width, height) = before[0].size();
    let whole = (width / block.0 * block.0, height / block.1 * block.1);
    let touched = (at.0..at.0 + width.next_multiple_of(block.0), at.1..at.1 + height.next_multiple_of(block.1));
    for (before, after) in before.iter().zip(&after) {
        after.assert_holds(&before.crop((0, 0), whole), at);
        let places = (0..canvas.1).flat_map(|y| (0..canvas.0).map(move |x| (x, y)));
        for (x, y) in places.filter(|(x, y)| !touched.0.contains(x) || !touched.1.contains(y)) {
            let (got, wanted) = (after.at(x, y), pixels.at(x, y));
            let is_near = got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(*wanted) <= tolerance);
            assert!(is_near, "{line}: the border is {got:?} at {x},{y}, and not {wanted:?}");
        }
    }
}
