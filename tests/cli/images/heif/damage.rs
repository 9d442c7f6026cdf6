//! Files that are cut, spoilt, too large, or of a kind that cannot be read.

use super::craft::{self, Item};
use super::{FORMATS, SIZE, encode, scene};
use crate::support::{Dir, mutation};

#[test]
fn spoilt_files_end_in_an_error_or_an_output() {
    let dir = Dir::new();
    scene(&dir, "in.png", (128, 64), 4);
    encode(&dir, "in.png", "-t 32", "in.heic");
    encode(&dir, "in.png", "--grid 2x1 --irot 1", "in.avif");
    mutation::assert_survives(&dir, "in.heic", 1, 120);
    mutation::assert_survives(&dir, "in.avif", 2, 120);
}

#[test]
fn a_cut_file_is_never_a_success() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    for format in FORMATS {
        let tile = Item::coded(&dir, "in.png", "", format);
        let grid = [Item::grid((2, 1), (256, 96), &[2, 3]), tile.clone().hidden(), tile.clone().hidden()];
        let (grid, single) = (craft::file(format, &grid, &[]), craft::file(format, &[tile], &[]));
        dir.write(&format!("grid.{format}"), &grid[..grid.len() - 100]);
        dir.gpupad(&format!("-i grid.{format} --margin 2 -o {format}.png")).exits(3).says(&["cut short"]);
        for length in [100, single.len() - 100, single.len() - 1] {
            dir.write(&format!("cut.{format}"), &single[..length]);
            let run = dir.gpupad(&format!("-i cut.{format} --margin 2 --overwrite -o out.png"));
            assert!(matches!(run.code, Some(1 | 3)), "{run}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_refused_by_its_name() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    let picture = Item::coded(&dir, "in.png", "", "heic");
    let cases = [
        (Item::new("iovl", &[0; 18]).sized(SIZE).link("dimg", &[2]), "unsupported", "overlay"),
        (Item::new("vvc1", &[0; 8]).sized(SIZE), "unsupported", "VVC"),
        (picture.clone().needing("iscl", &[0; 12]), "unsupported", "'iscl'"),
        (Item::grid((1, 1), (60_000, 60_000), &[2]), "too-large", "60000x60000"),
        (Item::new("iden", &[]).sized(SIZE).link("dimg", &[1]), "undecodable", "derived"),
    ];
    for (item, code, word) in cases {
        dir.write("in.heic", craft::file("heic", &[item, picture.clone()], &[]));
        assert_eq!(dir.gpupad("-i in.heic --margin 2 --json -o out.png").fails(1, &[word]).json()["error_code"], code);
    }
}
