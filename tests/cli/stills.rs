//! Stills and animations: their depth, palettes, timing and metadata.

use crate::support::{Dir, Frame};

const SIZE: (usize, usize) = (37, 23);
const PADDED: (usize, usize) = (45, 31);
/// A border that makes [`SIZE`] into [`PADDED`], in a colour that the test pattern lacks.
const BORDER: &str = "--margin 4 -c 0x123456";
const BORDER_RGBA: [u16; 4] = [0x12, 0x34, 0x56, 255];

/// Encodes `frames`, which are RGBA, with FFmpeg's output `options`.
fn make(dir: &Dir, name: &str, frames: &[Frame], options: &str) {
    dir.write("raw", frames.iter().flat_map(Frame::bytes).collect::<Vec<_>>());
    let (width, height) = frames[0].size();
    dir.ffmpeg(&format!("-f rawvideo -pix_fmt rgba -s {width}x{height} -r 100 -i raw {options} {name}"));
}

/// An opaque picture of exactly `count` colours, up to 256.
fn colors(count: usize) -> Frame {
    Frame::from_fn(SIZE, |x, y| {
        let number = ((y * SIZE.0 + x) % count) as u16;
        [number % 16 * 16, number / 16 * 16, 200, 255]
    })
}

/// A picture whose alpha takes many values.
fn translucent() -> Frame {
    Frame::from_fn(SIZE, |x, y| [x * 6, y * 10, 90, 5 + x * 3 + y * 6].map(|value| value as u16))
}

/// Makes `name` from `frames` with a palette that holds their colours exactly.
fn make_indexed(dir: &Dir, name: &str, frames: &[Frame], transparent: bool, options: &str) {
    let palette =
        format!("split[a][b];[a]palettegen=reserve_transparent={}[p];[b][p]paletteuse", u8::from(transparent));
    make(dir, name, frames, &format!("-filter_complex {palette}=dither=none {options}"));
}

/// Makes a square that crosses a transparent picture in four frames of uneven length.
fn make_animation(dir: &Dir, name: &str, options: &str) {
    let frame = |time: usize| {
        let inside = |x: usize, y: usize| (time * 6..time * 6 + 9).contains(&x) && (5..14).contains(&y);
        Frame::from_fn(SIZE, |x, y| if inside(x, y) { [200, time as u16 * 60, x as u16, 255] } else { [0; 4] })
    };
    make(dir, "even.apng", &[0, 1, 2, 3].map(frame), "");
    let exact = if name.ends_with("gif") { ",split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none" } else { "" };
    let timing = "-fps_mode passthrough -enc_time_base 1/100";
    dir.ffmpeg(&format!("-i even.apng -filter_complex settb=1/100,setpts=N*(N+3){exact} {timing} {options} {name}"));
}

/// Each frame's duration in seconds.
fn delays(dir: &Dir, name: &str) -> Vec<f64> {
    let found = dir.ffprobe(&format!("-show_entries packet=duration_time {name}"));
    let seconds = |packet: &serde_json::Value| packet["duration_time"].as_str().unwrap().parse().unwrap();
    found["packets"].as_array().unwrap().iter().map(seconds).collect()
}

/// The frames in RGBA, with one value for every transparent pixel.
fn shown(dir: &Dir, name: &str) -> Vec<Frame> {
    let plain = |frame: &Frame| {
        Frame::from_fn(frame.size(), |x, y| if frame.at(x, y)[3] == 0 { &[0; 4] } else { frame.at(x, y) }.to_vec())
    };
    dir.frames(name, "rgba").iter().map(plain).collect()
}

/// Asserts that `output` shows every frame of `input` to the bit, within [`BORDER`].
#[track_caller]
fn assert_exact(dir: &Dir, input: &str, output: &str) {
    let (before, after) = (shown(dir, input), shown(dir, output));
    assert_eq!(before.len(), after.len(), "the frames of {output}");
    for (before, after) in before.iter().zip(&after) {
        assert_eq!((after.size(), after.at(0, 0), after.at(44, 30)), (PADDED, &BORDER_RGBA[..], &BORDER_RGBA[..]));
        after.assert_holds(before, (4, 4));
    }
}

/// What follows the first `mark` in `file`.
fn after<'a>(file: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    file.windows(mark.len()).position(|window| window == mark).map(|at| &file[at + mark.len()..])
}

/// Puts a segment at the start of a JPEG.
fn add_segment(dir: &Dir, name: &str, marker: u8, data: &[u8]) {
    let file = dir.read(name);
    dir.write(name, [&file[..2], &[0xff, marker], &(data.len() as u16 + 2).to_be_bytes(), data, &file[2..]].concat());
}

/// Gives a JPEG EXIF with the make "Cam", an orientation and a size of 1x1.
fn add_exif(dir: &Dir, name: &str, orientation: u8) {
    let entry = |tag: u16, kind: u8, count: u8, value: [u8; 4]| {
        [&tag.to_le_bytes()[..], &[kind, 0, count, 0, 0, 0], &value].concat()
    };
    let first =
        [entry(271, 2, 4, *b"Cam\0"), entry(274, 3, 1, [orientation, 0, 0, 0]), entry(0x8769, 4, 1, [50, 0, 0, 0])];
    let inner = [entry(0xa002, 4, 1, [1, 0, 0, 0]), entry(0xa003, 4, 1, [1, 0, 0, 0])];
    let parts = [&b"Exif\0\0II*\0\x08\0\0\0\x03\0"[..], &first.concat(), &[0, 0, 0, 0, 2, 0], &inner.concat(), &[0; 4]];
    add_segment(dir, name, 0xe1, &parts.concat());
}

/// The first quantisation table of a JPEG.
fn luma_steps(dir: &Dir, name: &str) -> Vec<u8> {
    after(&dir.read(name), &[0xff, 0xdb]).unwrap()[3..67].to_vec()
}

#[test]
fn lossless_stills_keep_their_format_and_every_bit() {
    let dir = Dir::new();
    let kinds: [(&str, &[&str]); 3] = [
        ("png", &["gray", "ya8", "gray16be", "ya16be", "rgb24", "rgba", "rgb48be", "rgba64be"]),
        ("tiff", &["gray", "gray16le", "rgb24", "rgba", "rgb48le", "rgba64le"]),
        ("bmp", &["bgr24", "bgra", "rgb565le"]),
    ];
    for (extension, formats) in kinds {
        for format in formats {
            let (input, output) = (format!("{format}.{extension}"), format!("out-{format}.{extension}"));
            // Scaling fills the low bits of the deep formats.
            make(&dir, &input, &[translucent()], &format!("-vf format=rgba64le,scale=41:27 -pix_fmt {format}"));
            dir.gpupad(&format!("-i {input} --margin 4 -o {output}")).clean();
            assert_eq!(dir.video(&output)["pix_fmt"], *format, "{output}");
            let raw = |name: &str, filter: &str| dir.ffmpeg(&format!("-i {name} -vf {filter} -f rawvideo -")).stdout;
            assert!(raw(&output, "crop=iw-8:ih-8:4:4") == raw(&input, "null"), "{output}");
        }
    }
}

#[test]
fn every_lossless_format_converts_to_every_other() {
    let dir = Dir::new();
    let extensions = ["png", "apng", "tiff", "bmp", "webp", "gif"];
    make_indexed(&dir, "in.gif", &[colors(100)], false, "");
    for extension in &extensions[..5] {
        let options = if *extension == "webp" { "-lossless 1 -pix_fmt bgra" } else { "" };
        make(&dir, &format!("in.{extension}"), &[colors(100)], options);
    }
    // FFmpeg 9's palette is a little off the colours that it was made from.
    let (indexed, plain) = (dir.frame("in.gif", "rgba"), colors(100));
    for (from, to) in extensions.into_iter().flat_map(|from| extensions.map(|to| (from, to))) {
        dir.gpupad(&format!("-i in.{from} {BORDER} -o {from}.{to}")).clean();
        let output = dir.frame(&format!("{from}.{to}"), "rgba");
        assert_eq!(output.at(0, 0), BORDER_RGBA, "{from} to {to}");
        assert_eq!(&output.crop((4, 4), SIZE), if from == "gif" { &indexed } else { &plain }, "{from} to {to}");
    }
}

#[test]
fn exr_keeps_its_depth_its_compression_and_values_over_one() {
    let dir = Dir::new();
    let values: Vec<u8> = (0..3 * 16 * 8).flat_map(|number| (number as f32 / 8.0).to_le_bytes()).collect();
    dir.write("raw", &values);
    for (depth, code) in [("half", 1), ("float", 2)] {
        dir.ffmpeg(&format!("-f rawvideo -pix_fmt gbrpf32le -s 16x8 -i raw -format {depth} -compression zip1 in.exr"));
        dir.gpupad("-i in.exr --margin 4 -o out.exr --overwrite").clean();
        let file = dir.read("out.exr");
        assert_eq!(after(&file, b"channels\0chlist\0").unwrap()[6], code, "{depth}");
        assert_eq!(after(&file, b"compression\0compression\0").unwrap()[4], 2, "{depth}");
        let raw = |name: &str, filter: &str| dir.ffmpeg(&format!("-i {name} -vf {filter} -f rawvideo -")).stdout;
        assert!(raw("out.exr", "crop=16:8:4:4") == raw("in.exr", "null"), "{depth}");
    }
}

#[test]
fn lossy_webp_stays_lossy_and_keeps_its_alpha() {
    let dir = Dir::new();
    make(&dir, "in.webp", &[translucent()], "-pix_fmt yuva420p");
    dir.gpupad("-i in.webp --margin 4 -o out.webp").clean();
    assert!(after(&dir.read("out.webp"), b"VP8 ").is_some());
    let (before, after) = (dir.frame("in.webp", "yuva420p"), dir.frame("out.webp", "yuva420p"));
    assert_eq!(after.size(), PADDED);
    let alpha = |frame: &Frame| Frame::from_fn(SIZE, |x, y| [frame.at(x, y)[3]]);
    assert_eq!(alpha(&after.crop((4, 4), SIZE)), alpha(&before));
    assert!(after.crop((4, 4), SIZE).psnr(&before) > 38.0);
}

#[test]
fn one_bit_pictures_lose_nothing() {
    let dir = Dir::new();
    for extension in ["png", "tiff"] {
        dir.still(&format!("in.{extension}"), SIZE, "monob");
        dir.gpupad(&format!("-i in.{extension} --margin 4 -c white -o out.{extension}")).clean();
        let output = dir.frame(&format!("out.{extension}"), "gray");
        output.assert_holds(&dir.frame(&format!("in.{extension}"), "gray"), (4, 4));
        assert_eq!(output.at(0, 0), [255]);
        assert_eq!(dir.video(&format!("out.{extension}"))["pix_fmt"], "monob");
    }
}

#[test]
fn a_palette_stays_while_there_is_room_in_it() {
    let dir = Dir::new();
    for (count, format) in [(20, "pal8"), (255, "pal8"), (256, "rgb24")] {
        make_indexed(&dir, "in.png", &[colors(count)], false, "");
        dir.gpupad(&format!("-i in.png {BORDER} -o out.png --overwrite")).clean();
        assert_eq!(dir.video("out.png")["pix_fmt"], format, "{count} colours");
        assert_exact(&dir, "in.png", "out.png");
    }
    // The palette is full, but this colour is in it.
    dir.gpupad("-i in.png --margin 4 -c 0x1020c8 -o same.png").clean();
    assert_eq!(dir.video("same.png")["pix_fmt"], "pal8");
    assert_eq!(
        after(&dir.read("same.png"), b"PLTE").unwrap()[..768],
        after(&dir.read("in.png"), b"PLTE").unwrap()[..768]
    );
}

#[test]
fn a_forced_palette_warns_and_keeps_the_border_exact() {
    let dir = Dir::new();
    make(&dir, "in.png", &[translucent()], "-pix_fmt rgb24");
    dir.gpupad(&format!("-i in.png {BORDER} --pix-fmt pal8 -o out.png")).warns(&["colours"]);
    assert_eq!(dir.video("out.png")["pix_fmt"], "pal8");
    assert_eq!(dir.frame("out.png", "rgba").at(0, 0), BORDER_RGBA);
}

#[test]
fn a_transparent_colour_gives_an_opaque_png_alpha() {
    let dir = Dir::new();
    for (format, wanted) in [("rgb24", "rgba"), ("rgb48be", "rgba64be"), ("gray", "ya8"), ("pal8", "pal8")] {
        if format == "pal8" {
            make_indexed(&dir, "in.png", &[colors(20)], false, "");
        } else {
            make(&dir, "in.png", &[colors(20)], &format!("-pix_fmt {format}"));
        }
        dir.gpupad("-i in.png --margin 4 -c transparent -o out.png --overwrite").clean();
        assert_eq!(dir.video("out.png")["pix_fmt"], wanted);
        let output = dir.frame("out.png", "rgba");
        assert_eq!((output.at(3, 4)[3], output.at(4, 4)[3]), (0, 255), "{format}");
    }
    dir.gpupad("-i in.png --margin 4 -c transparent -o out.jpg").warns(&["alpha"]);
}

#[test]
fn animations_keep_their_frames_delays_and_transparency() {
    let dir = Dir::new();
    make_animation(&dir, "in.gif", "-final_delay 50");
    make_animation(&dir, "in.apng", "-final_delay 0.5");
    for (from, to) in [("gif", "gif"), ("gif", "apng"), ("apng", "apng"), ("apng", "gif")] {
        let (input, output) = (format!("in.{from}"), format!("{from}.{to}"));
        dir.gpupad(&format!("-i {input} {BORDER} -o {output}")).clean();
        assert_exact(&dir, &input, &output);
        assert_eq!(delays(&dir, &output), [0.04, 0.06, 0.08, 0.5], "{output}");
    }
}

#[test]
fn an_animated_webp_gets_every_delay() {
    let dir = Dir::new();
    make_animation(&dir, "in.gif", "-final_delay 50");
    dir.gpupad(&format!("-i in.gif {BORDER} -o out.webp")).clean();
    // FFmpeg cannot decode animated WebP, so the durations are read from the frames' headers.
    let file = dir.read("out.webp");
    let frames = std::iter::successors(after(&file, b"ANMF"), |rest| after(rest, b"ANMF"));
    assert_eq!(frames.map(|rest| u16::from_le_bytes([rest[16], rest[17]])).collect::<Vec<_>>(), [40, 60, 80, 500]);
}

#[test]
fn animations_play_as_often_as_they_did() {
    let dir = Dir::new();
    // GIF counts repeats, and plays once if it has no count. APNG and WebP count plays.
    for (plays, repeats) in [(0, Some(0)), (1, None), (3, Some(2))] {
        make_animation(&dir, "in.gif", &format!("-loop {}", repeats.map_or(-1, i16::from)));
        make_animation(&dir, "in.apng", &format!("-plays {plays}"));
        for input in ["in.gif", "in.apng"] {
            let [gif, apng, webp] = ["out.gif", "out.apng", "out.webp"].map(|output| {
                dir.gpupad(&format!("-i {input} {BORDER} -o {output} --overwrite")).clean();
                dir.read(output)
            });
            assert_eq!(after(&gif, b"NETSCAPE2.0").map(|rest| rest[2]), repeats, "{input}");
            assert_eq!([after(&apng, b"acTL").unwrap()[7], after(&webp, b"ANIM").unwrap()[8]], [plays; 2], "{input}");
        }
    }
}

#[test]
fn a_gif_keeps_its_colours_exactly_or_says_so() {
    let dir = Dir::new();
    make_indexed(&dir, "in.gif", &[colors(255)], false, "");
    dir.gpupad(&format!("-i in.gif {BORDER} -o exact.gif")).clean();
    assert_exact(&dir, "in.gif", "exact.gif");

    make_indexed(&dir, "in.gif", &[colors(256)], false, "");
    dir.gpupad(&format!("-i in.gif {BORDER} -o merged.gif")).warns(&["256 colours", "merged"]);
    let merged = dir.frame("merged.gif", "rgba");
    assert_eq!(merged.at(0, 0), BORDER_RGBA);
    let source = dir.frame("in.gif", "rgba");
    let changed =
        (0..256).map(|n| (n % SIZE.0, n / SIZE.0)).filter(|&(x, y)| merged.at(x + 4, y + 4) != source.at(x, y));
    assert_eq!(changed.count(), 1);

    dir.clip("in.mkv", (96, 64), 3, "-c:v ffv1");
    dir.gpupad(&format!("-i in.mkv {BORDER} -o video.gif")).warns(&["256 colours"]);
    assert_eq!(delays(&dir, "video.gif"), [0.04; 3]);
    let source = &dir.decode("-i in.mkv", "-vf scale=flags=bicubic+accurate_rnd+full_chroma_int", "rgb24")[0];
    assert!(dir.frame("video.gif", "rgb24").crop((4, 4), (96, 64)).psnr(source) > 32.0);
}

#[test]
fn a_jpeg_keeps_its_subsampling_and_its_quality() {
    let dir = Dir::new();
    for (format, scale, flags) in [("yuvj420p", 1, ""), ("yuvj422p", 2, ""), ("yuvj444p", 12, "--no-follow")] {
        dir.clip("in.jpg", SIZE, 1, &format!("-pix_fmt {format} -qmin 1 -q:v {scale} -update 1"));
        dir.gpupad(&format!("-i in.jpg --margin 4 -o out.jpg --overwrite {flags}")).clean();
        assert_eq!(dir.video("out.jpg")["pix_fmt"], format);
        let output = dir.frame("out.jpg", format);
        assert_eq!(output.size(), PADDED);
        assert!(output.crop((4, 4), SIZE).psnr(&dir.frame("in.jpg", format)) > 36.0, "{format}");
        assert!(luma_steps(&dir, "out.jpg").iter().zip(luma_steps(&dir, "in.jpg")).all(|(&new, old)| new <= old));
    }
    dir.gpupad("-i in.jpg --margin 4 --crf 12 -o asked.jpg").clean();
    assert_eq!(luma_steps(&dir, "asked.jpg"), luma_steps(&dir, "in.jpg"));

    dir.still("grey.png", SIZE, "gray");
    dir.gpupad("-i grey.png --margin 4 -o grey.jpg").ok();
    assert_eq!(dir.video("grey.jpg")["pix_fmt"], "gray");
}

#[test]
fn a_jpeg_is_turned_upright_and_its_exif_says_so() {
    let dir = Dir::new();
    let turns = ["null", "hflip", "hflip,vflip", "vflip", "transpose=0", "transpose=1", "transpose=3", "transpose=2"];
    dir.clip("plain.jpg", (48, 32), 1, "-pix_fmt yuvj420p -q:v 2 -update 1");
    for (orientation, turn) in (1..).zip(turns) {
        dir.write("in.jpg", dir.read("plain.jpg"));
        add_exif(&dir, "in.jpg", orientation);
        dir.gpupad("-i in.jpg -w iw+16 -o out.jpg --overwrite").clean();
        let upright = &dir.decode("-i plain.jpg", &format!("-vf {turn}"), "yuvj420p")[0];
        let output = dir.frame("out.jpg", "yuvj420p");
        assert_eq!(output.size(), (upright.width + 16, upright.height), "orientation {orientation}");
        assert!(output.crop((0, 0), upright.size()).psnr(upright) > 38.0, "orientation {orientation}");
        let file = dir.read("out.jpg");
        let value = |tag: u16, kind: u8| after(&file, &[&tag.to_le_bytes()[..], &[kind, 0, 1, 0, 0, 0]].concat());
        let values = [value(274, 3), value(0xa002, 4), value(0xa003, 4)].map(|rest| usize::from(rest.unwrap()[0]));
        assert_eq!(values, [1, output.width, output.height], "orientation {orientation}");
    }
}

#[test]
fn metadata_follows_the_picture_or_is_named() {
    let dir = Dir::new();
    let profile = [&[0, 0, 0, 140][..], &[1; 12], b"RGB ", &[7; 120]].concat();
    dir.still("in.jpg", (48, 32), "yuvj420p");
    add_segment(&dir, "in.jpg", 0xe2, &[b"ICC_PROFILE\0\x01\x01", &profile[..]].concat());
    add_exif(&dir, "in.jpg", 1);
    let mut input = "in.jpg";
    for output in ["a.jpg", "b.png", "c.webp", "d.tiff", "e.jpg"] {
        dir.gpupad(&format!("-i {input} --margin 2 -o {output}")).ok();
        let file = dir.read(output);
        assert!(after(&file, b"Cam\0").is_some_and(|rest| after(rest, b"Cam\0").is_none()), "EXIF in {output}");
        let found = dir.ffprobe(&format!("-show_entries frame_side_data=side_data_type {output}"));
        assert!(found.to_string().contains("ICC profile"), "{output}: {found}");
        input = output;
    }
    assert!(after(&dir.read("e.jpg"), &profile).is_some());
    dir.gpupad("-i in.jpg --margin 2 -o out.bmp").warns(&["EXIF"]);
    dir.gpupad("-i in.jpg --margin 2 -o out.mp4").warns(&["EXIF"]);
}

#[test]
fn a_video_goes_into_a_still_only_with_frames_1() {
    let dir = Dir::new();
    dir.clip("in.mkv", (48, 32), 3, "-c:v ffv1");
    for extension in ["png", "jpg", "tiff", "bmp", "exr"] {
        let output = format!("out.{extension}");
        dir.gpupad(&format!("-i in.mkv --margin 4 -o {output}")).fails(2, &["--frames 1"]);
        assert!(!dir.exists(&output));
        dir.gpupad(&format!("-i in.mkv --margin 4 --frames 1 -o {output}")).ok();
        let video = dir.video(&output);
        assert!(video["width"] == 56 && video["height"] == 40 && video["nb_read_frames"] == "1", "{video}");
    }
    let first = dir.frame("in.mkv", "yuvj420p");
    assert!(dir.frame("out.jpg", "yuvj420p").crop((4, 4), (48, 32)).psnr(&first) > 34.0);
}

#[test]
fn a_still_from_a_video_keeps_the_shape_of_its_pixels() {
    let dir = Dir::new();
    dir.clip("in.mkv", (48, 32), 1, "-c:v ffv1 -vf setsar=3/2");
    for output in ["out.png", "out.jpg", "out.gif"] {
        dir.gpupad(&format!("-i in.mkv --margin 4 --frames 1 -o {output}")).ok();
        assert_eq!(dir.video(output)["sample_aspect_ratio"], "3:2", "{output}");
    }
}
