//! OpenEXR: windows, channels, parts, the ways of storing them, and attributes.

mod file;

use file::{FLOAT, HALF, Image, UINT};

use crate::support::{BACKENDS, Dir, find, mutation, warning_codes};

const SIZE: (usize, usize) = (22, 38);
const RGB: [(&str, u32); 3] = [("R", HALF), ("G", HALF), ("B", HALF)];
const RGBA: [(&str, u32); 4] = [("R", HALF), ("G", HALF), ("B", HALF), ("A", HALF)];

fn with(image: &Image) -> Dir {
    let dir = Dir::new();
    dir.write("in.exr", image.bytes());
    dir
}

/// Pads `in.exr` by 4 with no warning.
#[track_caller]
fn padded(dir: &Dir, flags: &str) -> Image {
    dir.gpupad(&format!("-i in.exr --margin 4 {flags} --overwrite -o out.exr")).clean();
    Image::read(dir, "out.exr")
}

fn corner(image: &Image, names: &str) -> Vec<f64> {
    names.split(' ').map(|name| image.channel(name).at(0, 0)).collect()
}

fn header(dir: &Dir, name: &str) -> String {
    dir.tool("exrheader", name).text()
}

#[test]
fn every_channel_keeps_its_type_and_its_bits_on_every_back_end() {
    let others = [("A", FLOAT), ("Z", FLOAT), ("id", UINT), ("diffuse.R", HALF), ("diffuse.G", HALF)];
    let mut source = Image::new(SIZE, &[&RGB[..], &others].concat());
    // A signalling NaN, an infinity, a denormal and a negative zero.
    source.channels[1].rows[0][..4].copy_from_slice(&[0x7c01, 0xfc00, 1, 0x8000]);
    let dir = with(&source);
    for backend in BACKENDS {
        let output = padded(&dir, &format!("-c red --backend {backend}"));
        output.assert_holds(&source, 4);
        assert_eq!(corner(&output, "R G B A Z id diffuse.R"), [1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0], "{backend}");
    }
    dir.gpupad("-i in.exr --margin 4 -o out.png").warns(&["channel Z", "channel id", "channel diffuse.R"]);
    dir.gpupad("-i in.exr --fit 11x19 -o small.exr").warns(&["IDs"]);
}

#[test]
fn the_picture_is_found_among_any_channels() {
    let layer = ["Layer.AO.R", "Layer.AO.G", "Layer.AO.B", "Layer.Combined.R", "Layer.Combined.G", "Layer.Combined.B"];
    type Channels<'a> = &'a [(&'a str, u32)];
    let cases: [(Channels, &str, &[f64]); 6] = [
        (&[("R", UINT), ("G", UINT), ("B", UINT)], "R B", &[u32::MAX as f64; 2]),
        (&[("Y", HALF)], "Y", &[1.0]),
        (&[("Y", FLOAT), ("A", HALF)], "Y A", &[1.0, 1.0]),
        (&[("Z", FLOAT)], "Z", &[1.0]),
        (&[("R", HALF), ("G", HALF), ("B", HALF), ("A", UINT)], "R A", &[1.0, 0.0]),
        (&layer.map(|name| (name, HALF)), "Layer.Combined.G Layer.AO.G", &[1.0, 0.0]),
    ];
    for (channels, names, border) in cases {
        let source = Image::new(SIZE, channels);
        let output = padded(&with(&source), "-c white");
        output.assert_holds(&source, 4);
        assert_eq!(corner(&output, names), border, "{channels:?}");
    }
}

#[test]
fn a_second_view_gets_the_colour_too() {
    let right = [("right.R", HALF), ("right.G", HALF), ("right.B", HALF)];
    let source =
        Image::new(SIZE, &[RGB, right].concat()).with("multiView", "stringvector", b"\x04\0\0\0left\x05\0\0\0right");
    let output = padded(&with(&source), "-c red");
    output.assert_holds(&source, 4);
    assert_eq!(corner(&output, "R right.R right.G"), [1.0, 1.0, 0.0]);
}

#[test]
fn windows_start_where_they_did_in_either_line_order() {
    for (origin, is_decreasing) in [((100, 50), false), ((-7, -300), true)] {
        let source = Image { data: (origin, SIZE), display: (origin, SIZE), is_decreasing, ..Image::new(SIZE, &RGB) };
        let dir = with(&source);
        let output = padded(&dir, "");
        output.assert_holds(&source, 4);
        assert_eq!([output.data, output.display], [(origin, (30, 46)); 2]);
        assert_eq!(header(&dir, "out.exr").contains("decreasing y"), is_decreasing);
    }
}

#[test]
fn the_picture_is_the_display_window() {
    let source = Image { data: ((3, 5), SIZE), display: ((0, 0), (40, 50)), ..Image::new(SIZE, &RGBA) };
    let dir = with(&source);
    let output = padded(&dir, "");
    output.assert_holds(&source, 4);
    assert_eq!([output.data, output.display], [((3, 5), (30, 46)), ((0, 0), (48, 58))]);
    let output = padded(&dir, "-c red");
    assert_eq!(output.data, output.display);
    let red = output.channel("R");
    assert_eq!([red.at(3, 3), red.at(4, 4), red.at(7, 9)], [1.0, 0.0, source.channel("R").at(0, 0)]);

    let dir = with(&Image { data: ((-3, -5), SIZE), display: ((0, 0), (16, 28)), ..source.clone() });
    dir.gpupad("-i in.exr --margin 4 -o out.exr").warns(&["outside the EXR display window"]);
    let output = Image::read(&dir, "out.exr");
    assert_eq!(output.data, ((0, 0), (24, 36)));
    assert_eq!([output.channel("R").at(3, 4), output.channel("R").at(4, 4)], [0.0, source.channel("R").at(3, 5)]);
}

#[test]
fn tiles_and_lossless_compression_are_kept_and_a_lossy_one_adds_no_loss() {
    let dir = Dir::new();
    dir.write("plain.exr", Image::new(SIZE, &[&RGB[..], &[("Z", FLOAT)]].concat()).bytes());
    for method in ["none", "rle", "zip", "piz", "pxr24", "b44", "dwaa", "dwab"] {
        dir.tool("exrmaketiled", &format!("-z {method} -t 16 24 plain.exr in.exr"));
        let report = dir.gpupad("-i in.exr --margin 4 --json --overwrite -o out.exr").ok().json();
        let is_lossy = matches!(method, "b44" | "dwaa" | "dwab");
        assert_eq!(warning_codes(&report), ["codec-changed"][..usize::from(is_lossy)], "{method}");
        let listing = header(&dir, "out.exr");
        let line = |listing: &str| listing.lines().find(|line| line.starts_with("compression")).unwrap().to_owned();
        let zip = "compression (type compression): zip, multi-scanline blocks".to_owned();
        assert_eq!(line(&listing), if is_lossy { zip } else { line(&header(&dir, "in.exr")) });
        assert!(listing.contains("16 by 24"), "{listing}");
        let (source, output) = (Image::read(&dir, "in.exr"), Image::read(&dir, "out.exr"));
        match method {
            // Its decoders differ in their last bits.
            "dwaa" | "dwab" => assert!((output.channel("G").at(9, 9) - source.channel("G").at(5, 5)).abs() < 0.005),
            _ => output.assert_holds(&source, 4),
        }
    }
}

#[test]
fn mip_levels_are_made_again() {
    let dir = Dir::new();
    let mut source = Image::new(SIZE, &RGB);
    source.channels[0].rows.iter_mut().for_each(|row| row.fill(0x3c00));
    dir.write("plain.exr", source.bytes());
    for (flags, mode) in [("-m", "mip-map"), ("-r -u", "rip-map")] {
        dir.tool("exrmaketiled", &format!("{flags} -z none -t 8 8 plain.exr in.exr"));
        dir.gpupad("-i in.exr -w 32 -h 64 --overwrite -o out.exr").warns(&["mip levels"]);
        Image::read(&dir, "out.exr").assert_holds(&source, 0);
        assert!(header(&dir, "out.exr").contains(mode) && !header(&dir, "out.exr").contains("incomplete"));
        // The file ends with the blue, green and red of its smallest level.
        let file = dir.read("out.exr");
        let blue = half::f16::from_le_bytes([file[file.len() - 6], file[file.len() - 5]]).to_f32();
        assert!((blue - (22.0 * 38.0) / (32.0 * 64.0)).abs() < 0.002, "{mode}: {blue}");
    }
    dir.gpupad("-i in.exr --margin 4 -o out.png").warns(&["mip levels"]);
}

#[test]
fn every_part_is_kept() {
    let dir = Dir::new();
    let parts = [Image::new(SIZE, &[("Z", FLOAT)]), Image::new(SIZE, &RGBA).with("owner", "string", b"Ann")];
    dir.write("depth.exr", parts[0].bytes());
    dir.write("plain.exr", parts[1].bytes());
    dir.tool("exrmaketiled", "-z piz plain.exr color.exr");
    dir.tool("exrmultipart", "-combine -i depth.exr color.exr -o in.exr");
    dir.gpupad("-i in.exr --margin 4 -c red -o out.exr").clean();
    assert!(header(&dir, "out.exr").contains("Ann"));
    dir.tool("exrmultipart", "-separate -i out.exr -o part");
    let [depth, color] = ["part.1.exr", "part.2.exr"].map(|name| Image::read(&dir, name));
    depth.assert_holds(&parts[0], 4);
    color.assert_holds(&parts[1], 4);
    assert_eq!([corner(&depth, "Z"), corner(&color, "R")], [[0.0], [1.0]]);
}

#[test]
fn luminance_and_chroma_stay_so_and_have_colour_elsewhere() {
    let source = Image::new(SIZE, &[("Y", HALF), ("RY", HALF), ("BY", HALF)]);
    let dir = with(&source);
    dir.gpupad("-i in.exr --margin 4 -c red -o out.exr").clean();
    let output = Image::parse(&dir.read("out.exr"));
    output.assert_holds(&source, 4);
    let border = corner(&output, "Y RY BY");
    assert!(border.iter().zip([0.2126, 3.704, -1.0]).all(|(a, b)| (a - b).abs() < 0.002), "{border:?}");

    // This tool writes luminance and chroma again, with PIZ.
    dir.tool("exr2aces", "in.exr aces.exr");
    dir.gpupad("-i aces.exr --margin 4 -o piz.exr").clean();
    dir.tool("exr2aces", "piz.exr again.exr");
    assert!(header(&dir, "piz.exr").contains("RY, 16-bit floating-point, sampling 2 2"));

    dir.gpupad("-i in.exr --margin 3 -o odd.exr").warns(&["become RGB"]);
    let red = (source.channel("RY").at(2, 2) + 1.0) * source.channel("Y").at(2, 2);
    assert!((Image::read(&dir, "odd.exr").channel("R").at(5, 5) - red).abs() < 0.001);
}

#[test]
fn attributes_of_any_type_are_kept_or_named() {
    let source = Image::new(SIZE, &RGB)
        .with("comments", "string", b"take 3")
        .with("timeCode", "timecode", &[1, 2, 3, 4, 0, 0, 0, 0])
        .with("an attribute with a name that is very long", "studio", &[0xff, 0, 7]);
    let dir = with(&source);
    dir.gpupad("-i in.exr --margin 4 -o out.exr").clean();
    let output = Image::parse(&dir.read("out.exr"));
    assert!(source.attributes.iter().all(|attribute| output.attributes.contains(attribute)));
    dir.gpupad("-i in.exr --margin 4 -o out.png").warns(&["EXR attributes"]);
    assert!(find(&dir.read("out.png"), b"take 3").is_some());
    dir.tool("exrmakepreview", "in.exr preview.exr");
    dir.gpupad("-i preview.exr --margin 4 -o bare.exr").warns(&["EXR preview"]);
    dir.write("camera.exr", source.with("worldToNDC", "m44f", &[0; 64]).bytes());
    dir.gpupad("-i camera.exr --margin 4 -o stale.exr").warns(&["worldToNDC"]);
}

#[test]
fn the_options_of_ffmpegs_encoder_hold() {
    let origin = ((4, 4), SIZE);
    let dir = with(&Image { data: origin, display: origin, ..Image::new(SIZE, &RGB) });
    let output = padded(&dir, "--encoder-option compression=rle --encoder-option format=float");
    assert!(output.channel("R").kind == FLOAT && header(&dir, "out.exr").contains("run-length"));
    dir.gpupad("-i in.exr --margin 4 --encoder-option gamma=2 -o gamma.exr").warns(&["origin"]);
}

#[test]
fn what_cannot_be_read_is_refused_by_its_name() {
    let whole = Image::new(SIZE, &RGB).bytes();
    let method = find(&whole, b"compression\0compression\0").unwrap() + 28;
    let window = find(&whole, b"displayWindow\0box2i\0").unwrap() + 34;
    for (at, value, code, word) in
        [(5, 0x08, "unsupported", "deep"), (method, 10, "unsupported", "HTJ2K"), (window, 1, "too-large", "limit")]
    {
        let (dir, mut file) = (Dir::new(), whole.clone());
        file[at] = value;
        dir.write("in.exr", file);
        assert_eq!(dir.gpupad("-i in.exr --margin 4 --json -o out.exr").fails(1, &[word]).json()["error_code"], code);
    }
}

#[test]
fn damage_shows_and_an_empty_table_is_none() {
    let source = Image::new(SIZE, &RGB);
    let (dir, mut file) = (with(&source), source.bytes());
    dir.write("cut.exr", &file[..file.len() - 3]);
    dir.gpupad("-i cut.exr --margin 4 -o rest.exr").exits(3);
    let blocks = file.len() - SIZE.1 * (8 + 6 * SIZE.0);
    file[blocks - 8 * SIZE.1..blocks].fill(0);
    dir.write("in.exr", file);
    padded(&dir, "").assert_holds(&source, 4);
}

#[test]
fn spoilt_files_do_no_harm() {
    let dir = with(&Image::new(SIZE, &[&RGBA[..], &[("id", UINT)]].concat()));
    dir.write("chroma.exr", Image::new(SIZE, &[("Y", HALF), ("RY", HALF), ("BY", HALF)]).bytes());
    dir.tool("exrmaketiled", "-m -z piz -t 16 16 in.exr piz.exr");
    dir.tool("exrmaketiled", "-z dwaa in.exr dwa.exr");
    for (seed, name) in ["in.exr", "chroma.exr", "piz.exr", "dwa.exr"].into_iter().enumerate() {
        mutation::assert_survives(&dir, name, seed as u64, 40);
    }
    // The size of a section of DWA's, which follows the block's own header and a version of 2.
    let mut file = dir.read("dwa.exr");
    let block = find(&file, &[&2u64.to_le_bytes()[..], &(4 * SIZE.0 * SIZE.1).to_le_bytes()].concat()).unwrap();
    file[block + 14] = 1;
    dir.write("huge.exr", file);
    let run = dir.gpupad("-i huge.exr --margin 2 --json -o out.exr").exits(1);
    assert_eq!(run.json()["error_code"], "undecodable");
}
