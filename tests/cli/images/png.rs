//! PNG and APNG: depths, palettes, keys, chunks and the default image.

use crate::support::{BACKENDS, Dir, Frame, Run, mutation, warning_codes};

const SIZE: (usize, usize) = (13, 9);
const GREY: u8 = 0;
const RGB: u8 = 2;
const INDEXED: u8 = 3;

type Chunk = (&'static [u8; 4], Vec<u8>);

/// A file with these chunks between its header and its end.
fn file(color: u8, bits: u8, chunks: &[Chunk]) -> Vec<u8> {
    let header = [words(&[SIZE.0 as u32, SIZE.1 as u32]), vec![bits, color, 0, 0, 0]].concat();
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, data) in [&[(b"IHDR", header)], chunks, &[(b"IEND", Vec::new())]].concat() {
        let body = [&kind[..], &data].concat();
        file.extend([words(&[data.len() as u32]), body.clone(), words(&[crc32fast::hash(&body)])].concat());
    }
    file
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// The compressed rows of a picture whose samples are `sample(column, row)`.
fn rows((samples, height): (usize, usize), bits: u8, sample: impl Fn(usize, usize) -> usize) -> Vec<u8> {
    let mut lines = Vec::new();
    for y in 0..height {
        let digits: Vec<_> = (0..samples).flat_map(|x| (0..bits).rev().map(move |bit| (x, bit))).collect();
        let byte = |digits: &[(usize, u8)]| {
            (0..8).fold(0, |byte, n| byte << 1 | digits.get(n).map_or(0, |&(x, bit)| (sample(x, y) >> bit & 1) as u8))
        };
        lines.extend([0].into_iter().chain(digits.chunks(8).map(byte)));
    }
    miniz_oxide::deflate::compress_to_vec_zlib(&lines, 1)
}

/// A picture of `count` values, the first pixel having 0.
fn image(color: u8, bits: u8, count: usize) -> Chunk {
    let samples = if color == RGB { 3 } else { 1 };
    (b"IDAT", rows((SIZE.0 * samples, SIZE.1), bits, |x, y| (x / samples + y * SIZE.0) % count))
}

fn palette(count: usize) -> Chunk {
    (b"PLTE", (0..count).flat_map(|index| [index as u8 + 1, 200, 7]).collect())
}

/// The contents of each chunk of this kind.
fn chunks(dir: &Dir, name: &str, kind: &[u8; 4]) -> Vec<Vec<u8>> {
    let (file, mut at, mut found) = (dir.read(name), 8, Vec::new());
    while at < file.len() {
        let length = u32::from_be_bytes(file[at..at + 4].try_into().unwrap()) as usize;
        found.extend((&file[at + 4..at + 8] == kind).then(|| file[at + 8..][..length].to_vec()));
        at += length + 12;
    }
    found
}

/// The colour type and the depth.
fn samples(dir: &Dir, name: &str) -> (u8, u8) {
    (dir.read(name)[25], dir.read(name)[24])
}

fn pad(dir: &Dir, options: &str) -> Run {
    dir.gpupad(&format!("-i in.png --margin 3 {options} --overwrite -o out.png"))
}

#[track_caller]
fn assert_padded(dir: &Dir, border: [u16; 4]) {
    let output = dir.frame("out.png", "rgba");
    output.assert_holds(&dir.frame("in.png", "rgba"), (3, 3));
    assert_eq!(output.at(0, 0), border);
}

#[test]
fn grey_gets_the_least_depth_that_holds_the_border() {
    let dir = Dir::new();
    for (bits, grey, wanted) in [(1, 255, 1), (2, 0x55, 2), (4, 0, 4), (1, 0xaa, 2), (2, 0x11, 4), (4, 0x80, 8)] {
        dir.write("in.png", file(GREY, bits, &[image(GREY, bits, 1 << bits)]));
        pad(&dir, &format!("-c #{grey:02x}{grey:02x}{grey:02x}")).clean();
        assert_eq!(samples(&dir, "out.png"), (GREY, wanted), "{bits} bits and {grey}");
        assert_padded(&dir, [grey, grey, grey, 255]);
    }
    pad(&dir, "--pix-fmt gray").clean();
    assert_eq!(samples(&dir, "out.png"), (GREY, 8));
}

#[test]
fn a_palette_keeps_its_entries_and_grows_only_for_the_border() {
    let dir = Dir::new();
    let cases = [(4, 16, "#03c807", 4, 16), (4, 9, "black", 4, 10), (2, 4, "black", 4, 5), (8, 3, "black", 8, 4)];
    for ((bits, count, color, depth, length), backend) in cases.into_iter().zip(BACKENDS.into_iter().cycle()) {
        dir.write("in.png", file(INDEXED, bits, &[palette(count), image(INDEXED, bits, count)]));
        pad(&dir, &format!("-c {color} --backend {backend}")).clean();
        let entries = chunks(&dir, "out.png", b"PLTE").remove(0);
        assert_eq!((samples(&dir, "out.png"), entries.len()), ((INDEXED, depth), 3 * length), "{count} colours");
        assert!(entries.starts_with(&palette(count).1));
        assert_padded(&dir, if color == "black" { [0, 0, 0, 255] } else { [3, 200, 7, 255] });
    }
}

#[test]
fn a_palette_gains_an_entry_for_the_border_and_keeps_its_indices() {
    let dir = Dir::new();
    let twins = (b"PLTE", [[9; 3], [9; 3], [1, 2, 3], [4, 5, 6]].concat());
    dir.write("in.png", file(INDEXED, 2, &[twins, image(INDEXED, 2, 3)]));
    pad(&dir, "-c red").clean();
    assert_eq!(chunks(&dir, "out.png", b"PLTE"), [[[9; 3], [9; 3], [1, 2, 3], [4, 5, 6], [255, 0, 0]].concat()]);
    let indices = dir.ffmpeg("-i out.png -f rawvideo -").stdout;
    assert_eq!((indices[0], &indices[3 * 19 + 3..][..4]), (4, &[0, 1, 2, 0][..]));
}

#[test]
fn a_key_stays_a_key_at_every_depth() {
    let dir = Dir::new();
    for (color, bits) in [(GREY, 1), (GREY, 2), (GREY, 4), (GREY, 8), (GREY, 16), (RGB, 8), (RGB, 16)] {
        let key = [0, 1].repeat(if color == RGB { 3 } else { 1 });
        dir.write("in.png", file(color, bits, &[(b"tRNS", key.clone()), image(color, bits, 2)]));
        for (border, value) in [("black", 0), ("transparent", 1)] {
            pad(&dir, &format!("-c {border}")).clean();
            assert_eq!(
                (samples(&dir, "out.png"), chunks(&dir, "out.png", b"tRNS")),
                ((color, bits), vec![key.clone()])
            );
            // FFmpeg 5.1 misreads a key under 8 bits, so the samples are compared without it.
            let unkeyed = |name: &str| {
                let mut bytes = dir.read(name);
                bytes[33 + 4..][..4].copy_from_slice(b"noNe");
                dir.write("unkeyed.png", bytes);
                dir.frame("unkeyed.png", "rgb48le")
            };
            let (input, output) = (unkeyed("in.png"), unkeyed("out.png"));
            output.assert_holds(&input, (3, 3));
            assert_eq!(output.at(0, 0), input.at(value, 0), "{border} at {bits} bits");
        }
    }
}

#[test]
fn a_border_of_the_keys_colour_is_opaque() {
    let dir = Dir::new();
    for (color, bits, wanted) in [(GREY, 1, (INDEXED, 2)), (GREY, 8, (4, 8)), (RGB, 8, (6, 8)), (RGB, 16, (6, 16))] {
        let key = vec![0; if color == RGB { 6 } else { 2 }];
        dir.write("in.png", file(color, bits, &[(b"tRNS", key), image(color, bits, 2)]));
        pad(&dir, "").clean();
        let output = dir.frame("out.png", "rgba");
        assert_eq!(samples(&dir, "out.png"), wanted);
        assert_eq!((output.at(0, 0), output.at(3, 3), output.at(4, 3)[3]), (&[0, 0, 0, 255][..], &[0; 4][..], 255));
    }
}

#[test]
fn interlacing_stays() {
    let dir = Dir::new();
    for format in ["gray", "rgb24", "rgba64be"] {
        dir.clip("in.png", (40, 21), 1, &format!("-pix_fmt {format} -flags +ildct -update 1"));
        pad(&dir, "").clean();
        assert_eq!(dir.tags("out.png")["PNG:Interlace"], 1);
        assert_padded(&dir, [0, 0, 0, 255]);
    }
}

#[test]
fn chunks_follow_the_samples_and_the_canvas() {
    let dir = Dir::new();
    let offsets = |x: i32, y: i32| [words(&[x as u32, y as u32]), vec![0]].concat();
    let early: [Chunk; 3] = [(b"cICP", vec![1, 13, 0, 1]), (b"gAMA", words(&[55_000])), (b"sBIT", vec![5, 6, 5])];
    let late: [Chunk; 5] = [
        (b"bKGD", vec![2]),
        (b"hIST", vec![1; 6]),
        (b"oFFs", offsets(100, 1)),
        (b"pHYs", [words(&[1234, 1234]), vec![1]].concat()),
        (b"prVt", b"private".into()),
    ];
    dir.write("in.png", file(INDEXED, 2, &[&early[..], &[palette(3)], &late, &[image(INDEXED, 2, 3)]].concat()));
    pad(&dir, "").clean();
    for kind in [b"cICP", b"gAMA", b"sBIT", b"bKGD", b"pHYs", b"prVt"] {
        assert_eq!(chunks(&dir, "out.png", kind), chunks(&dir, "in.png", kind));
    }
    assert_eq!(chunks(&dir, "out.png", b"oFFs"), [offsets(97, -2)]);
    assert_eq!(chunks(&dir, "out.png", b"hIST"), [[0, 39, 0, 39, 0, 39, 0, 168]]);

    pad(&dir, "--pix-fmt rgba").warns(&["histogram"]);
    let tags = dir.tags("out.png");
    assert_eq!((&tags["PNG:BackgroundColor"], &tags["PNG:SignificantBits"]), (&"3 200 7".into(), &"5 6 5 8".into()));
    let report = dir.gpupad("-i in.png --fit 40x40 --json -o fit.png").ok().json();
    assert!(warning_codes(&report).contains(&"metadata-stale"), "{report}");
    dir.gpupad("-i in.png --margin 3 -o out.bmp").warns(&["gamma", "significant bits", "background", "position"]);
}

#[test]
fn what_cannot_be_kept_is_named() {
    let dir = Dir::new();
    let whole = file(GREY, 8, &[(b"prVT", vec![1]), image(GREY, 8, 9)]);
    dir.write("in.png", [&whole[..], b"PK and more"].concat());
    pad(&dir, "").warns(&["depend on the old pixels", "after the end"]);
}

/// An animation of three frames, of which the second is cleared afterwards, with a default image of its own.
fn animation(color: u8, bits: u8) -> Vec<u8> {
    let across = if color == RGB { 3 } else { 1 };
    let mut parts = vec![(b"acTL", words(&[3, 70_000])), image(color, bits, 3)];
    parts.splice(..0, (color == INDEXED).then(|| palette(3)));
    let frames =
        [([13, 9, 0, 0], [0, 1, 0, 3, 0, 0]), ([4, 3, 2, 2], [0, 0, 0, 9, 2, 0]), ([2, 2, 9, 5], [0, 7, 0, 0, 0, 1])];
    for (number, (place, rest)) in (0..).zip(frames) {
        let data = rows((place[0] as usize * across, place[1] as usize), bits, |_, _| number as usize);
        parts.push((b"fcTL", [words(&[2 * number]), words(&place), rest.into()].concat()));
        parts.push((b"fdAT", [words(&[2 * number + 1]), data].concat()));
    }
    file(color, bits, &parts)
}

#[test]
fn an_animation_keeps_its_default_image_its_delays_and_its_depth() {
    let dir = Dir::new();
    for (color, bits) in [(RGB, 8), (GREY, 2), (INDEXED, 2)] {
        dir.write("in.png", animation(color, bits));
        assert_eq!(pad(&dir, "--json").clean().json()["frames"], 3);
        assert_eq!(samples(&dir, "out.png"), (color, bits));
        assert_eq!(chunks(&dir, "out.png", b"acTL"), [words(&[3, 70_000])]);
        let delays = |name| chunks(&dir, name, b"fcTL").iter().map(|data| data[20..24].to_vec()).collect::<Vec<_>>();
        assert_eq!(delays("out.png"), delays("in.png"));

        let still = |name: &str| dir.decode(&format!("-f png_pipe -i {name}"), "", "rgb24").remove(0);
        let (default, padded) = (still("in.png"), still("out.png"));
        padded.assert_holds(&default, (3, 3));
        assert_eq!((padded.size(), padded.at(0, 0)), ((19, 15), &[0; 3][..]));
        let frames = dir.frames("out.png", "rgb24");
        for (frame, (left, top, width, height, value)) in frames[1..].iter().zip([(2, 2, 4, 3, 1), (9, 5, 2, 2, 2)]) {
            let is_drawn = |x, y| (left..left + width).contains(&x) && (top..top + height).contains(&y);
            let wanted = Frame::from_fn(SIZE, |x, y| default.at(if is_drawn(x, y) { value } else { 0 }, 0));
            frame.assert_holds(&wanted, (3, 3));
        }
        assert_eq!(frames.len(), 3);
    }
    dir.gpupad("-i in.png --margin 3 -o out.gif").warns(&["default image"]);
}

#[test]
fn a_pipe_of_many_is_an_animation_and_a_pipe_of_one_is_a_still() {
    let dir = Dir::new();
    let still = file(GREY, 2, &[image(GREY, 2, 4)]);
    let pipe = |output: &str, bytes: &[u8]| {
        Run::with_input(&mut dir.command(&format!("-i - --margin 3 --json -o {output}")), bytes).clean().json()
    };
    assert_eq!(pipe("many.apng", &still.repeat(3))["frames"], 3);
    pipe("one.png", &still);
    assert_eq!(samples(&dir, "one.png"), (GREY, 2));
    pipe("moving.png", &animation(RGB, 8));
    assert_eq!(chunks(&dir, "moving.png", b"fdAT").len(), 3);
}

#[test]
fn a_cut_or_spoilt_file_is_noticed() {
    let dir = Dir::new();
    let still = file(INDEXED, 4, &[palette(9), (b"tRNS", vec![0]), image(INDEXED, 4, 9)]);
    for (name, whole) in [("still.png", still), ("moving.png", animation(RGB, 8))] {
        for missing in [5, 20, 40] {
            dir.write("in.png", &whole[..whole.len() - missing]);
            assert!(matches!(pad(&dir, "").code, Some(1 | 3)), "{name} less {missing}");
        }
        dir.write(name, whole);
        mutation::assert_survives(&dir, name, 5, 120);
    }
}
