//! Depths, kinds of number, and colour models.

use std::io::Cursor;

use tiff::decoder::{Decoder, DecodingResult};

use super::file::{Field, MARGIN, Page, SIZE, pad, read, write};
use crate::support::Dir;

/// Pads the pages as one file, asserts that each is whole, and gives their borders.
#[track_caller]
fn borders(pages: &[Page], options: &str) -> Vec<Vec<u64>> {
    let output = pad(pages, options);
    assert_eq!(output.len(), pages.len());
    output.iter().zip(pages).for_each(|(output, source)| output.assert_holds(source, MARGIN));
    output.iter().map(|page| page.at(0, 0)).collect()
}

/// The first pixel of `page` once it is in a PNG.
#[track_caller]
fn shown(page: Page) -> Vec<u16> {
    let dir = Dir::new();
    dir.write("in.tif", write(&[page]));
    dir.gpupad("-i in.tif --margin 2 -o out.png").ok();
    dir.frame("out.png", "rgba").at(2, 2).to_vec()
}

fn flat(kind: (u16, usize, usize), pixel: &[u64]) -> Page {
    Page::new(SIZE, kind, |_, _, index| pixel[index])
}

#[test]
fn every_depth_from_1_to_64_stays() {
    for (photometric, count) in [(1, 1), (2, 3)] {
        let pages: Vec<_> = (1..=64).map(|bits| Page::noise(SIZE, (photometric, count, bits))).collect();
        let whites: Vec<_> = (1..=64).map(|bits| vec![u64::MAX >> (64 - bits); count]).collect();
        let found = borders(&pages, "-c white");
        // A colour is worked out in doubles.
        assert_eq!(found[..52], whites[..52]);
        assert_eq!(found[63], whites[63]);
    }
}

#[test]
fn signed_and_float_samples_stay() {
    let signed = [8, 12, 16, 32, 64].map(|bits| Page::noise(SIZE, (1, 1, bits)).shorts(339, &[2]));
    assert_eq!(borders(&signed, "-c white")[..4], [[0x7f], [0x7ff], [0x7fff], [0x7fff_ffff]]);
    let mut random = fastrand::Rng::with_seed(3);
    // One bit of the exponent is left clear, so that none is a NaN.
    let mut floats = |bits: usize| Page::new(SIZE, (2, 3, bits), |_, _, _| random.u64(..) & !(1 << (bits - 3)));
    let floats = [16, 24, 32, 64].map(|bits| floats(bits).shorts(339, &[3; 3]));
    let (found, ones) = (borders(&floats, "-c white"), [0x3c00, 0x3f_0000, u64::from(1f32.to_bits())]);
    assert_eq!(found[..3], ones.map(|one| [one; 3]));
    assert!((f64::from_bits(found[3][0]) - 1.0).abs() < 1e-12);
}

#[test]
fn the_predictor_for_floats_stays_in_both_byte_orders() {
    let dir = Dir::new();
    let page = Page::new(SIZE, (1, 1, 32), |x, y, _| (x as f32 / 7.0 - y as f32).to_bits().into()).shorts(339, &[3]);
    dir.write("plain.tif", write(&[page]));
    let value = |name: &str, index: usize| match Decoder::new(Cursor::new(dir.read(name))).unwrap().read_image() {
        Ok(DecodingResult::F32(values)) => values[index].to_bits(),
        _ => panic!("{name} has no floats"),
    };
    for (flag, order) in [("-L", b"II"), ("-B", b"MM")] {
        dir.tool("tiffcp", &format!("{flag} -c zip:3 plain.tif in.tif"));
        dir.gpupad("-i in.tif --margin 4 -o out.tif --overwrite").clean();
        assert!(dir.read("out.tif").starts_with(order) && dir.tags("out.tif")["IFD0:Predictor"] == 3);
        assert_eq!(value("out.tif", (4 + 2) * (SIZE.0 + 8) + 4 + 3), value("in.tif", 2 * SIZE.0 + 3), "{flag}");
    }
}

#[test]
fn a_low_depth_grows_only_for_a_value_that_it_lacks() {
    let page = [flat((1, 1, 2), &[1])];
    assert_eq!(borders(&page, "-c 0xaaaaaa"), [[2]]);
    let output = pad(&page, "-c 0x808080").remove(0);
    assert_eq!((output.number(258), output.at(0, 0), output.at(4, 4)), (8, vec![0x80], vec![0x55]));
}

#[test]
fn min_is_white_stays_and_shows_the_right_way_round() {
    let pages = [1, 4, 8, 16].map(|bits| Page::noise(SIZE, (0, 1, bits)));
    assert_eq!(borders(&pages, ""), [[1], [15], [255], [65535]]);
    assert_eq!(shown(flat((0, 1, 4), &[3])), [204, 204, 204, 255]);
}

#[test]
fn inks_stay_and_white_is_none() {
    let pages = [Page::noise(SIZE, (5, 4, 8)), Page::noise(SIZE, (5, 5, 16)).shorts(338, &[2])];
    assert_eq!(borders(&pages, "-c white"), [vec![0; 4], vec![0, 0, 0, 0, 65535]]);
    assert_eq!(shown(flat((5, 4, 16), &[65535, 0, 0, 0])), [0, 255, 255, 255]);
}

#[test]
fn lab_stays_in_both_its_encodings() {
    let pages = [Page::noise(SIZE, (8, 3, 8)), Page::noise(SIZE, (9, 3, 8)), Page::noise(SIZE, (8, 3, 16))];
    // sRGB's blue is 29.57, 68.3, -112.03.
    let found = borders(&pages, "-c blue");
    assert_eq!(found[..2], [[75, 68, 256 - 112], [75, 128 + 68, 128 - 112]]);
    assert_eq!(found[2].iter().map(|value| value >> 8).collect::<Vec<_>>(), [75, 68, 256 - 113]);
    let blue = shown(flat((8, 3, 8), &found[0]));
    assert!(blue[0] < 32 && blue[1] < 8 && blue[2] > 250, "{blue:?}");
}

#[test]
fn ycbcr_keeps_its_range() {
    let ranges = [[0.0, 255.0, 128.0, 255.0, 128.0, 255.0], [16.0, 235.0, 128.0, 240.0, 128.0, 240.0]];
    for (range, black) in ranges.into_iter().zip([0, 16]) {
        let page = |page: Page| page.shorts(530, &[1, 1]).with(532, Field::Rationals(range.into()));
        let source = [page(Page::noise(SIZE, (6, 3, 8)))];
        assert_eq!(borders(&source, ""), [[black, 128, 128]]);
        assert_eq!(pad(&source, "")[0].numbers(532), range);
        assert_eq!(shown(page(flat((6, 3, 8), &[range[1] as u64, 128, 128]))), [255; 4]);
    }
}

#[test]
fn ycbcr_keeps_its_subsampling() {
    let dir = Dir::new();
    for format in ["yuv420p", "yuv422p", "yuv411p", "yuv410p"] {
        dir.still("in.tiff", (32, 24), format);
        dir.gpupad("-i in.tiff --margin 4 -o out.tiff --overwrite").clean();
        assert_eq!(dir.video("out.tiff")["pix_fmt"], format);
        dir.frame("out.tiff", format).assert_holds(&dir.frame("in.tiff", format), (4, 4));
    }
}

#[test]
fn a_band_that_is_not_alpha_stays_one() {
    let pages = [
        Page::noise(SIZE, (2, 4, 8)).shorts(338, &[0]),
        Page::noise(SIZE, (2, 6, 16)).shorts(338, &[0, 2, 0]),
        Page::noise(SIZE, (1, 3, 8)).shorts(338, &[0, 0]),
        Page::noise(SIZE, (2, 4, 8)).shorts(338, &[1]),
    ];
    let expected = [vec![255, 255, 255, 0], vec![65535, 65535, 65535, 0, 65535, 0], vec![255; 3], vec![255; 4]];
    assert_eq!(borders(&pages, "-c white"), expected);

    let dir = Dir::new();
    dir.write("in.tif", write(&pages[..1]));
    dir.gpupad("-i in.tif --margin 2 -o out.png").warns(&["band 4"]);
    assert_eq!(dir.video("out.png")["pix_fmt"], "rgb24");
}

#[test]
fn a_palette_keeps_its_indices_its_alpha_and_all_16_bits_of_its_colours() {
    for (count, bits) in [(1, 8), (2, 8), (1, 16)] {
        let length = 1usize << bits;
        let map: Vec<_> = (0..3 * length).map(|index| (index * 1361 + index / length * 9001 + 300) as u16).collect();
        let page =
            Page::new(SIZE, (3, count, bits), |x, y, index| [(x + y) % 9, x * 12][index] as u64).shorts(320, &map);
        let page = [if count == 2 { page.shorts(338, &[2]) } else { page }];
        let dir = Dir::new();
        dir.write("in.tif", write(&page));
        dir.gpupad(&format!("-i in.tif --margin {MARGIN} -c red -o out.tif")).warns(&["palette is full"]);
        let output = read(&dir.read("out.tif")).remove(0);
        output.assert_holds(&page[0], MARGIN);
        let (new, border) = (output.numbers(320), output.at(0, 0)[0] as usize);
        assert_eq!([0, 1, 2].map(|part| new[part * length + border]), [65535.0, 0.0, 0.0]);
        assert!((0..3 * length).all(|index| index % length == border || new[index] == f64::from(map[index])));
    }
    // Its last entry is black, and is no filling.
    let map: Vec<_> = (0..48).map(|index| (15 - index % 16) * 4001).collect();
    let output = pad(&[Page::new(SIZE, (3, 1, 4), |x, _, _| x as u64 % 9).shorts(320, &map)], "-c red").remove(0);
    assert_eq!((output.numbers(258), output.at(0, 0)[0], output.at(MARGIN + 5, MARGIN)[0]), (vec![8.0], 16, 5));
    assert_eq!(output.numbers(320)[14..17], [4001.0, 0.0, 65535.0]);
    let map: Vec<_> = (0..768).map(|index| index / 256 * 0x4040).collect();
    assert_eq!(shown(flat((3, 2, 8), &[5, 99]).shorts(320, &map).shorts(338, &[2])), [0, 0x40, 0x80, 99]);
}
