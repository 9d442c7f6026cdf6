//! WebP, still and animated.

use std::io::Cursor;

use image_webp::{LoopCount, WebPDecoder};

use crate::support::{BACKENDS, Dir, Frame, Run, find, mutation};

const SIZE: (usize, usize) = (38, 24);
const BORDER: &str = "--margin 4 -c 0x123456";
const BORDER_RGBA: [u16; 4] = [0x12, 0x34, 0x56, 255];
/// The second and third frames are the same.
const STEPS: [usize; 4] = [0, 1, 1, 2];
const DELAYS: [u32; 4] = [40, 70, 130, 500];

/// A gradient with a square that has moved `step` times. Its left edge is clear, but has colours.
fn scene(step: usize) -> Frame {
    Frame::from_fn(SIZE, |x, y| {
        let is_square = (8 + step * 7..17 + step * 7).contains(&x) && (5..14).contains(&y);
        let alpha = if x < 3 { 0 } else { (100 + x * 9).min(255) };
        [40 + x * 4, 60 + y * 5, if is_square { 120 } else { 90 }, alpha].map(|value| value as u16)
    })
}

fn still(dir: &Dir, name: &str, frame: &Frame, options: &str) {
    let (width, height) = frame.size();
    let header = format!("P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n");
    dir.write("frame.pam", [header.into_bytes(), frame.bytes()].concat());
    dir.tool("cwebp", &format!("-exact {options} frame.pam -o {name}"));
}

/// Makes `in.webp`, which plays three times. `options` are cwebp's.
fn animation(dir: &Dir, delays: [u32; 4], options: &str) {
    (0..3).for_each(|step| still(dir, &format!("{step}.webp"), &scene(step), options));
    let frames = STEPS.iter().zip(delays).map(|(step, delay)| format!("-frame {step}.webp +{delay}+0+0+0-b"));
    dir.tool("webpmux", &format!("{} -loop 3 -bgcolor 255,1,2,3 -o in.webp", frames.collect::<Vec<_>>().join(" ")));
}

fn open(dir: &Dir, name: &str) -> WebPDecoder<Cursor<Vec<u8>>> {
    WebPDecoder::new(Cursor::new(dir.read(name))).unwrap()
}

/// Each frame as RGBA, and its delay.
fn frames(dir: &Dir, name: &str) -> (Vec<Frame>, Vec<u32>) {
    let mut decoder = open(dir, name);
    let (width, height) = decoder.dimensions();
    let frame = |_| {
        let mut bytes = vec![0; decoder.output_buffer_size().unwrap()];
        let delay = decoder.read_frame(&mut bytes).unwrap();
        (Frame::split(&bytes, (width as usize, height as usize), "rgba").remove(0), delay)
    };
    (0..open(dir, name).num_frames()).map(frame).unzip()
}

/// Adds a chunk at the end of a file.
fn append(dir: &Dir, name: &str, kind: &[u8; 4], data: &[u8]) {
    let mut file = [&dir.read(name)[..], kind, &(data.len() as u32).to_le_bytes(), data].concat();
    let length = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&length.to_le_bytes());
    dir.write(name, file);
}

#[test]
fn a_lossless_still_keeps_the_colours_of_clear_pixels_on_every_back_end() {
    let dir = Dir::new();
    still(&dir, "in.webp", &scene(0), "-lossless");
    for backend in BACKENDS {
        dir.gpupad(&format!("-i in.webp {BORDER} --backend {backend} -o {backend}.webp")).clean();
        let output = dir.frame(&format!("{backend}.webp"), "rgba");
        output.assert_holds(&scene(0), (4, 4));
        assert_eq!(output.at(0, 0), BORDER_RGBA);
    }
    dir.gpupad("-i in.webp --margin 4 --encoder-option compression_level=6 -o slow.webp").clean();
    dir.frame("slow.webp", "rgba").assert_holds(&scene(0), (4, 4));
}

#[test]
fn a_lossy_still_gives_its_own_planes() {
    let dir = Dir::new();
    still(&dir, "in.webp", &scene(0), "-noalpha");
    dir.gpupad("-i in.webp --margin 4 -o out.y4m").clean();
    dir.frame("out.y4m", "yuv420p").assert_holds(&dir.frame("in.webp", "yuv420p"), (4, 4));
    let report = dir.gpupad("-i in.webp --margin 4 --json -o out.webp").clean().json();
    assert_eq!([&report["source"]["pix_fmt"], &report["canvas"]["pix_fmt"]], ["yuv420p"; 2]);
    assert!(dir.frame("out.webp", "yuv420p").crop((4, 4), SIZE).psnr(&dir.frame("in.webp", "yuv420p")) > 42.0);
}

#[test]
fn quality_sets_the_size_and_makes_a_lossless_source_lossy() {
    let dir = Dir::new();
    dir.still("in.png", (96, 64), "rgb24");
    let lengths = [10, 60, 100].map(|quality| {
        dir.gpupad(&format!("-i in.png --margin 4 --quality {quality} -o {quality}.webp")).clean();
        assert!(open(&dir, &format!("{quality}.webp")).is_lossy());
        dir.read(&format!("{quality}.webp")).len()
    });
    assert!(lengths[0] < lengths[1] && lengths[1] < lengths[2], "{lengths:?}");
}

#[test]
fn a_lossless_animation_keeps_every_frame_and_how_it_plays() {
    let dir = Dir::new();
    let delays = [40, 0, 133, 500];
    animation(&dir, delays, "-lossless");
    dir.gpupad(&format!("-i in.webp {BORDER} -o out.webp")).clean();
    let (shown, found) = frames(&dir, "out.webp");
    assert_eq!(found, delays);
    for (frame, step) in shown.iter().zip(STEPS) {
        // This reader's blending may be one level off.
        assert!(frame.crop((4, 4), SIZE).psnr(&scene(step)) > 55.0, "step {step}");
        assert_eq!((frame.at(0, 0), frame.at(4, 4)), (&BORDER_RGBA[..], scene(step).at(0, 0)));
    }
    let output = open(&dir, "out.webp");
    assert_eq!(output.loop_count(), LoopCount::Times(3.try_into().unwrap()));
    assert_eq!(output.background_color_hint(), open(&dir, "in.webp").background_color_hint());
    dir.gpupad("-i out.webp -o out.apng").clean();
    let exact = dir.frames("out.apng", "rgba");
    assert_eq!(exact.len(), STEPS.len());
    exact.iter().zip(STEPS).for_each(|(frame, step)| frame.assert_holds(&scene(step), (4, 4)));
}

#[test]
fn a_lossy_animation_stays_lossy() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-q 90");
    dir.gpupad("-i in.webp --margin 4 -c gray -o out.webp").clean();
    assert!(find(&dir.read("out.webp"), b"VP8L").is_none());
    let ((before, _), (after, delays)) = (frames(&dir, "in.webp"), frames(&dir, "out.webp"));
    assert_eq!(delays, DELAYS);
    before.iter().zip(after).for_each(|(before, after)| assert!(after.crop((4, 4), SIZE).psnr(before) > 35.0));
}

#[test]
fn an_animation_becomes_a_gif_an_apng_or_a_video() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-lossless -noalpha");
    for output in ["out.gif", "out.apng", "out.mkv", "out.mp4"] {
        dir.gpupad(&format!("-i in.webp {BORDER} -o {output}")).ok();
        let found = dir.ffprobe(&format!("-show_entries packet=pts_time {output}"));
        let time = |packet: &serde_json::Value| packet["pts_time"].as_str().unwrap().parse::<f64>().unwrap() * 1000.0;
        let mut times: Vec<_> = found["packets"].as_array().unwrap().iter().map(|it| time(it).round() as u32).collect();
        times.sort_unstable();
        assert_eq!(times, [0, 40, 110, 240], "{output}");
    }
    assert_eq!(find(&dir.read("out.apng"), b"acTL").map(|at| dir.read("out.apng")[at + 11]), Some(3));
    dir.gpupad("-i in.webp --margin 4 -o out.png").fails(2, &["--frames 1"]);
}

#[test]
fn an_animation_can_be_cut_short_rehearsed_and_piped() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-lossless");
    dir.gpupad("-i in.webp --margin 4 --frames 2 -o two.webp").clean();
    assert_eq!(frames(&dir, "two.webp").1, DELAYS[..2]);
    dir.gpupad("-i in.webp --margin 4 --frames 1 -o one.webp").clean();
    dir.frame("one.webp", "rgba").assert_holds(&scene(0), (4, 4));
    dir.gpupad("-i in.webp --margin 4 --dry-run -o none.webp").clean();
    dir.gpupad("-i in.webp --margin 4 -o file.webp").clean();
    let piped = Run::with_input(&mut dir.command("-i - --margin 4 --format webp -o -"), &dir.read("in.webp")).clean();
    assert!(piped.stdout == dir.read("file.webp") && !dir.exists("none.webp"));
}

#[test]
fn chunks_are_kept_or_named() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-lossless");
    dir.tool("exiftool", "-overwrite_original -Artist=Ada -XMP-dc:Title=Square in.webp");
    append(&dir, "in.webp", b"PSAI", b"layers");
    dir.gpupad("-i in.webp --margin 4 -o out.webp").clean();
    let tags = dir.tags("out.webp");
    assert_eq!([&tags["IFD0:Artist"], &tags["XMP-dc:Title"]], ["Ada", "Square"]);
    assert!(find(&dir.read("out.webp"), b"PSAI\x06\0\0\0layers").is_some());
    dir.gpupad("-i in.webp --margin 4 -o out.apng").warns(&["other WebP chunks"]);
    dir.write("more.webp", [dir.read("in.webp"), b"a clip".to_vec()].concat());
    dir.gpupad("-i more.webp --margin 4 -o less.webp").warns(&["after the end"]);
}

#[test]
fn a_cut_file_gives_what_it_has_and_says_so() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-lossless");
    let whole = dir.read("in.webp");
    dir.write("cut.webp", &whole[..whole.len() - 20]);
    dir.gpupad("-i cut.webp --margin 4 -o out.webp").exits(3).says(&["cut short"]);
    assert_eq!(frames(&dir, "out.webp").1, DELAYS[..3]);
    dir.gpupad("-i cut.webp --margin 4 --frames 2 -o two.webp").clean();

    for options in ["", "-lossless 1"] {
        dir.ffmpeg(&format!("-f lavfi -i testsrc2=s=96x96,noise=alls=30 -frames:v 1 {options} still.webp"));
        let whole = dir.read("still.webp");
        dir.write("cut.webp", &whole[..whole.len() * 8 / 10]);
        dir.gpupad("-i cut.webp --margin 4 --overwrite -o out.webp").exits(3);
        dir.write("cut.webp", &whole[..24]);
        dir.gpupad("-i cut.webp --margin 4 --overwrite -o out.webp").fails(1, &["ends too soon"]);
    }
}

#[test]
fn a_canvas_over_the_limits_is_refused() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-lossless");
    let mut file = dir.read("in.webp");
    file[24..30].copy_from_slice(&[0, 0x80, 0, 0, 0x80, 0]);
    dir.write("in.webp", file);
    assert_eq!(dir.gpupad("-i in.webp --margin 4 --json -o out.webp").json()["error_code"], "too-large");
}

#[test]
fn spoilt_files_end_in_order() {
    let dir = Dir::new();
    animation(&dir, DELAYS, "-q 50");
    still(&dir, "exact.webp", &scene(0), "-lossless");
    for (seed, name) in [(1, "in.webp"), (2, "0.webp"), (3, "exact.webp")] {
        mutation::assert_survives(&dir, name, seed, 40);
    }
}
