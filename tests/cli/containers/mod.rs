//! A container's own items, and what lives in the bitstream. exiftool, MediaInfo and MKVToolNix read the outputs.

mod avi;
mod bitstream;
mod matroska;
mod mp4;
mod transport;

use serde_json::Value;

use crate::support::{Dir, Run};

const SIZE: (usize, usize) = (64, 48);
const PAD: &str = "--margin 8 --backend cpu --overwrite";

/// MediaInfo's tracks of this `kind`.
fn media_info(dir: &Dir, name: &str, kind: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(&dir.tool("mediainfo", &format!("--Output=JSON {name}")).text()).unwrap();
    report["media"]["track"].as_array().unwrap().iter().filter(|track| track["@type"] == kind).cloned().collect()
}

/// Pads `input` to `output` directly, into a pipe, and out of one. Each gives no warning, and then is checked.
fn pad_every_way(dir: &Dir, input: &str, output: &str, check: impl Fn()) {
    dir.gpupad(&format!("-i {input} {PAD} -o {output}")).clean();
    check();
    let format = output.rsplit('.').next().unwrap();
    dir.write(output, dir.gpupad(&format!("-i {input} {PAD} --format {format} -o -")).clean().stdout);
    check();
    Run::with_input(&mut dir.command(&format!("-i - {PAD} -o {output}")), &dir.read(input)).clean();
    check();
}

/// Asserts that the picture of `name` is rows 8 to 40 of the lossless `whole`, with a margin of 8 and square pixels.
#[track_caller]
fn assert_cropped(dir: &Dir, name: &str, whole: &str) {
    let video = &media_info(dir, name, "Video")[0];
    assert_eq!([&video["Width"], &video["Height"], &video["PixelAspectRatio"]], ["80", "48", "1.000"]);
    dir.frames(name, "gray")[0].assert_holds(&dir.frames(whole, "gray")[0].crop((0, 8), (64, 32)), (8, 8));
}
