//! TIFF: the ways in which its pixels are stored.

mod damage;
mod file;
mod geo;
mod pages;
mod samples;

use std::io::Cursor;

use file::{Field, Page, write};
use tiff::decoder::{Decoder, DecodingResult};

use crate::support::{BACKENDS, Dir, Frame};

/// The first page as the `tiff` crate decodes it.
#[track_caller]
fn decoded(dir: &Dir, name: &str) -> Frame {
    let mut decoder = Decoder::new(Cursor::new(dir.read(name))).unwrap();
    let (width, height) = decoder.dimensions().map(|(width, height)| (width as usize, height as usize)).unwrap();
    let samples: Vec<u16> = match decoder.read_image().unwrap() {
        DecodingResult::U8(samples) => samples.into_iter().map(u16::from).collect(),
        DecodingResult::U16(samples) => samples,
        _ => panic!("{name} has other samples"),
    };
    let count = samples.len() / (width * height);
    Frame::from_fn((width, height), |x, y| &samples[(y * width + x) * count..][..count])
}

#[track_caller]
fn assert_same_tags(dir: &Dir, names: [&str; 2], tags: &str) {
    let [before, after] = names.map(|name| dir.tags(name));
    for tag in tags.split(' ').map(|tag| format!("IFD0:{tag}")) {
        assert_eq!(after[&tag], before[&tag], "{tag} of {}", names[0]);
    }
    assert_eq!(dir.read(names[1])[..4], dir.read(names[0])[..4], "the header of {}", names[0]);
}

const STORAGE: &str = "Compression Predictor TileWidth TileLength PlanarConfiguration FillOrder BitsPerSample";

#[test]
fn tiles_strips_codecs_byte_orders_and_bigtiff_stay() {
    let dir = Dir::new();
    let ways = ["-t -w 16 -l 32 -c lzw:2", "-r 3 -c packbits", "-B -8 -c zip:2", "-8 -t -c none", "-B -r 5 -c none"];
    for bits in [8, 16] {
        dir.write("plain.tif", write(&[Page::noise((45, 37), (2, 3, bits))]));
        for way in ways {
            dir.tool("tiffcp", &format!("{way} plain.tif in.tif"));
            dir.gpupad("-i in.tif --margin 5 -o out.tif --overwrite").clean();
            decoded(&dir, "out.tif").assert_holds(&decoded(&dir, "plain.tif"), (5, 5));
            assert_same_tags(&dir, ["in.tif", "out.tif"], STORAGE);
        }
    }
}

#[test]
fn planes_and_fill_order_stay() {
    let dir = Dir::new();
    dir.write("plain.tif", write(&[Page::noise((45, 37), (2, 3, 8))]));
    for way in ["-p separate -r 4 -c lzw", "-f lsb2msb -c none"] {
        dir.tool("tiffcp", &format!("{way} plain.tif in.tif"));
        dir.gpupad("-i in.tif --margin 5 -o out.tif --overwrite").clean();
        dir.frame("out.tif", "rgb24").assert_holds(&decoded(&dir, "plain.tif"), (5, 5));
        assert_same_tags(&dir, ["in.tif", "out.tif"], STORAGE);
    }
}

#[test]
fn a_fax_stays_one_and_keeps_the_shape_of_its_pixels() {
    let dir = Dir::new();
    let page = Page::new((64, 20), (0, 1, 1), |x, y, _| u64::from((x / 5 + y / 3) % 2 == 0));
    let page = page.with(282, Field::Rationals(vec![200.0])).with(283, Field::Rationals(vec![100.0]));
    dir.write("plain.tif", write(&[page]));
    for way in ["-c g4", "-c g3:2d:fill -f lsb2msb"] {
        dir.tool("tiffcp", &format!("{way} plain.tif in.tif"));
        let report =
            dir.gpupad("-i in.tif --aspect 1:1 -x 0 -y 0 -c white -o out.tif --overwrite --json").clean().json();
        assert_eq!(report["canvas"]["pix_fmt"], "monob");
        let output = dir.frame("out.tif", "gray");
        output.assert_holds(&dir.frame("plain.tif", "gray"), (0, 0));
        assert_eq!((output.size(), output.at(0, 31)), ((64, 32), &[255][..]));
        let tags = format!("{STORAGE} PhotometricInterpretation T4Options XResolution YResolution");
        assert_same_tags(&dir, ["in.tif", "out.tif"], &tags);
    }
}

#[test]
fn jpeg_compression_becomes_lossless_unless_a_quality_is_given() {
    let dir = Dir::new();
    dir.write("plain.tif", write(&[Page::new((64, 48), (2, 3, 8), |x, y, index| [x * 4, y * 5, 90][index] as u64)]));
    for way in ["-c jpeg:95 -r 16", "-c jpeg:95 -t -w 32 -l 16", "-c jpeg:r:95 -r 16"] {
        dir.tool("tiffcp", &format!("{way} plain.tif in.tif"));
        dir.tool("tiffcp", "-c none in.tif expected.tif");
        dir.gpupad("-i in.tif --margin 5 -o out.tif --overwrite").clean();
        let (output, expected) = (decoded(&dir, "out.tif"), decoded(&dir, "expected.tif"));
        output.assert_holds(&expected, (5, 5));
        assert!(expected.psnr(&decoded(&dir, "plain.tif")) > 38.0, "{way}");

        dir.gpupad("-i in.tif --margin 16 --fill edge --quality 95 -o lossy.tif --overwrite").clean();
        assert_same_tags(&dir, ["in.tif", "lossy.tif"], "Compression PhotometricInterpretation TileWidth");
        dir.tool("tiffcp", "-c none lossy.tif back.tif");
        assert!(decoded(&dir, "back.tif").crop((16, 16), (64, 48)).psnr(&expected) > 38.0, "{way}");
    }
    dir.gpupad("-i plain.tif --margin 4 --quality 80 -o exact.tif").warns(&["--quality", "no effect"]);
}

#[test]
fn old_style_jpeg_is_read() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc=s=64x48 -frames:v 1 -pix_fmt yuvj420p -q:v 2 -huffman default in.jpg");
    let (page, data) = (Page::noise((64, 48), (6, 3, 8)).shorts(259, &[6]).shorts(530, &[2, 2]), dir.read("in.jpg"));
    let page = page.with(513, Field::Longs(vec![1])).with(514, Field::Longs(vec![data.len() as u32]));
    dir.write("in.tif", write(&[Page { data, ..page }]));
    dir.gpupad("-i in.tif --margin 4 -o out.tif").clean();
    let output = dir.frame("out.tif", "yuv420p").crop((4, 4), (64, 48));
    assert!(output.psnr(&dir.frame("in.jpg", "yuvj420p")) > 50.0);
}

#[test]
fn the_encoders_options_are_served_and_keep_the_pages() {
    let dir = Dir::new();
    dir.write("in.tif", write(&[Page::noise((8, 8), (2, 3, 8)), Page::noise((8, 8), (1, 1, 8))]));
    for (name, code) in [("raw", 1), ("lzw", 5), ("deflate", 8), ("packbits", 32773)] {
        let options = format!("--encoder-option compression_algo={name} --encoder-option dpi=300");
        dir.gpupad(&format!("-i in.tif --margin 2 {options} -o {name}.tif")).clean();
        let tags = dir.tags(&format!("{name}.tif"));
        assert!(tags["IFD0:Compression"] == code && tags["IFD1:Compression"] == code, "{tags}");
        assert_eq!(tags["IFD0:XResolution"], 300);
        decoded(&dir, &format!("{name}.tif")).assert_holds(&decoded(&dir, "in.tif"), (2, 2));
    }
}

#[test]
fn every_back_end_gives_the_same_file() {
    let dir = Dir::new();
    let pages =
        [Page::noise((21, 10), (5, 5, 16)).shorts(338, &[0]), Page::noise((9, 30), (1, 1, 64)).shorts(339, &[2])];
    dir.write("in.tif", write(&pages));
    for backend in BACKENDS {
        dir.gpupad(&format!("-i in.tif --margin 3 --fill mirror --backend {backend} -o {backend}.tif")).clean();
        let output = file::read(&dir.read(&format!("{backend}.tif")));
        output.iter().zip(&pages).for_each(|(output, source)| output.assert_holds(source, 3));
        assert!(dir.read(&format!("{backend}.tif")) == dir.read("cpu.tif"), "{backend}");
    }
}
