//! A container's own items, and what lives in the bitstream. exiftool, MediaInfo and MKVToolNix read the outputs.

mod avi;
mod bitstream;
mod matroska;
mod mp4;
mod transport;

use serde_json::Value;

use crate::support::{Dir, Run, find};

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

#[test]
fn mxf_gets_sound_at_its_own_rate_and_keeps_the_reel() {
    let dir = Dir::new();
    let sources = "-f lavfi -i testsrc=s=64x48:d=0.2 -f lavfi -i sine=d=0.2:r=44100 -c:v mpeg2video -c:a pcm_s16le";
    dir.ffmpeg(&format!("{sources} -timecode 01:00:00:00 -metadata:s:v reel_name=A001 in.mov"));
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mxf")).warns(&["at 48000 Hz"]);
    assert_eq!(media_info(&dir, "out.mxf", "Audio")[0]["SamplingRate"], "48000");
    dir.gpupad(&format!("-i out.mxf {PAD} -o again.mxf")).ok();
    assert!(find(&dir.read("again.mxf"), b"\0A\x000\x000\x001").is_some());
    assert_eq!(media_info(&dir, "again.mxf", "Other")[0]["TimeCode_FirstFrame"], "01:00:00:00");
}
