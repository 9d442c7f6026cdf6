//! Files that are cut, spoilt, too large or of a kind that cannot be read.

use super::file::{Field, Page, SIZE, read, write};
use crate::support::Dir;
use crate::support::mutation::assert_survives;

#[test]
fn a_cut_file_never_exits_0() {
    let dir = Dir::new();
    let page = Page::noise((100, 90), (2, 3, 8));
    let whole = write(&[page.clone(), page.clone()]);
    for share in [30, 50, 99] {
        dir.write("in.tif", &whole[..whole.len() * share / 100]);
        dir.gpupad("-i in.tif --margin 2 -o out.tif --overwrite").exits(3).says(&["cut short"]);
        assert_eq!(read(&dir.read("out.tif"))[0].at(5, 5), page.at(3, 3));
    }
    dir.write("whole.tif", &whole);
    // tiffcp puts a directory after its pixels.
    dir.tool("tiffcp", "-c lzw whole.tif packed.tif");
    for (name, length) in [("whole.tif", 6), ("whole.tif", 40), ("packed.tif", 5000)] {
        dir.write("in.tif", &dir.read(name)[..length]);
        dir.gpupad("-i in.tif --margin 2 -o none.tif").fails(1, &["whole"]);
    }
}

#[test]
fn spoilt_pixels_are_damage() {
    let dir = Dir::new();
    dir.write("plain.tif", write(&[Page::noise((64, 48), (2, 3, 8))]));
    for way in ["-c zip -r 8", "-c lzw -t -w 16 -l 16", "-c jpeg -r 16"] {
        dir.tool("tiffcp", &format!("{way} plain.tif in.tif"));
        let mut file = dir.read("in.tif");
        file[8..300].fill(0xff);
        dir.write("in.tif", file);
        dir.gpupad("-i in.tif --margin 2 -o out.tif --overwrite").exits(3);
    }
}

#[test]
fn a_chain_that_loops_ends() {
    let (dir, page) = (Dir::new(), Page::noise(SIZE, (1, 1, 8)));
    let mut file = write(std::slice::from_ref(&page));
    file[8 + 2 + 12 * (page.tags.len() + 2)] = 8;
    dir.write("in.tif", file);
    dir.gpupad("-i in.tif --margin 2 -o out.tif").clean();
    assert_eq!(read(&dir.read("out.tif")).len(), 1);
}

#[test]
fn what_is_too_large_or_cannot_be_read_is_refused_by_name() {
    let (dir, plain) = (Dir::new(), Page::noise(SIZE, (1, 1, 64)));
    let long = |number| Field::Longs(vec![number]);
    let cases = [
        (plain.clone().with(256, long(70_000)), "too-large", "limit"),
        (plain.clone().shorts(256, &[16384]).shorts(257, &[16384]).shorts(277, &[900]), "too-large", "bands"),
        (plain.clone().with(322, long(1 << 20)).with(323, long(1 << 20)), "too-large", "tiles"),
        (plain.clone().shorts(339, &[6]), "unsupported", "complex"),
        (plain.shorts(259, &[34712]), "unsupported", "JPEG 2000"),
        (Page::noise(SIZE, (2, 3, 8)).shorts(258, &[5, 6, 5]), "unsupported", "different depths"),
    ];
    for (page, code, words) in cases {
        dir.write("in.tif", write(&[page]));
        let report = dir.gpupad("-i in.tif --margin 2 -o out.tif --json").fails(1, &[words]).json();
        assert_eq!(report["error_code"], code);
    }
}

#[test]
fn mutated_files_end_well() {
    let dir = Dir::new();
    let map = Page::noise((16, 8), (3, 2, 8)).shorts(320, &[300; 768]).shorts(338, &[2]).text(42113, "3");
    let map = map.doubles(33550, &[1.0; 3]).doubles(33922, &[2.0; 6]).text(270, "{\"shape\": [8, 16, 2]}");
    let chroma = Page::noise((8, 4), (6, 3, 8)).shorts(530, &[2, 2]);
    dir.write("pages.tif", write(&[map, Page::noise((8, 4), (1, 3, 4)).shorts(254, &[1]), chroma]));
    dir.write("plain.tif", write(&[Page::noise((20, 18), (2, 3, 8))]));
    dir.tool("tiffcp", "-8 -B -t -w 16 -l 16 -p separate -c lzw:2 plain.tif tiles.tif");
    dir.tool("tiffcp", "-c jpeg -r 16 plain.tif jpeg.tif");
    for (seed, name) in (1..).zip(["pages.tif", "tiles.tif", "jpeg.tif"]) {
        assert_survives(&dir, name, seed, 80);
    }
}
