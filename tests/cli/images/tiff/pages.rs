//! Pages, overviews and masks, and the tags of each.

use super::file::{Field, MARGIN, Page, SIZE, pad, read, write};
use crate::support::{Dir, find};

fn description(page: &Page) -> &str {
    match page.tags.get(&270) {
        Some(Field::Text(text)) => text,
        _ => "",
    }
}

#[test]
fn every_page_is_padded_by_its_own_size_and_keeps_its_own_tags() {
    let profile = Field::Bytes([&[0; 16][..], b"GRAY", &[7; 120]].concat());
    let pages = [
        Page::noise(SIZE, (2, 3, 8)).text(285, "first").shorts(297, &[0, 3]).doubles(65000, &[1.5, -2.0]),
        Page::noise((5, 33), (1, 1, 16)).text(285, "second").shorts(297, &[1, 3]).with(34675, profile),
        Page::noise((9, 9), (0, 1, 1)).shorts(297, &[2, 3]).with(65001, Field::Bytes(b"private".into())),
    ];
    let output = pad(&pages, "");
    assert_eq!(output.len(), 3);
    for (output, source) in output.iter().zip(&pages) {
        output.assert_holds(source, MARGIN);
        assert!([285, 297, 34675, 65000, 65001].iter().all(|tag| output.tags.get(tag) == source.tags.get(tag)));
    }
    let two = pad(&pages, "--frames 2");
    assert_eq!((two.len(), two[1].numbers(297)), (2, vec![1.0, 2.0]));

    let dir = Dir::new();
    dir.write("in.tif", write(&pages));
    dir.gpupad("-i in.tif --margin 2 -o out.png").warns(&["page 2, page 3"]);
}

#[test]
fn an_overview_and_a_mask_are_padded_in_proportion() {
    let map: Vec<_> = (0..768).map(|index| index * 85 + 1).collect();
    let indexed = |size| Page::new(size, (3, 1, 8), |x, y, _| (x + y) as u64).shorts(320, &map);
    let pages =
        [indexed((32, 16)), Page::noise((32, 16), (4, 1, 1)).shorts(254, &[4]), indexed((16, 8)).shorts(254, &[1])];
    for (options, is_valid) in [("", 0), ("-c red", 1)] {
        let output = pad(&pages, options);
        for ((output, source), margin) in output.iter().zip(&pages).zip([MARGIN, MARGIN, MARGIN / 2]) {
            output.assert_holds(source, margin);
            assert_eq!(output.numbers(254), source.numbers(254));
        }
        assert_eq!(output[1].at(0, 0), [is_valid]);
        assert_eq!((output[2].at(0, 0), output[2].numbers(320)), (output[0].at(0, 0), output[0].numbers(320)));
    }
    let scaled = pad(&pages, "--fit 64x64 -c red");
    assert_eq!((scaled[2].size(), scaled[2].at(0, 0)), ((32, 32), vec![255, 0, 0]));
    assert_eq!(scaled[2].at(16, 16), scaled[0].at(33, 33));
}

#[test]
fn a_sub_directory_stays_one() {
    let dir = Dir::new();
    let first = Page::noise((32, 16), (2, 3, 8)).with(330, Field::Longs(vec![0x5a5a_5a5a]));
    let mut file = write(&[first.clone(), Page::noise((16, 8), (2, 3, 8)).shorts(254, &[1])]);
    let (link, child) = (8 + 2 + 12 * (first.tags.len() + 2), find(&file, &[0x5a; 4]).unwrap());
    file.copy_within(link..link + 4, child);
    file[link..link + 4].fill(0);
    dir.write("in.tif", file);
    dir.gpupad("-i in.tif --margin 4 -o out.tif").clean();
    let tags = dir.tags("out.tif");
    assert!(tags["SubIFD:ImageWidth"] == 20 && tags["IFD1:ImageWidth"].is_null(), "{tags}");
}

#[test]
fn exif_xmp_and_iptc_stay_and_the_picture_is_turned() {
    let dir = Dir::new();
    let page = Page::noise(SIZE, (1, 1, 8)).shorts(274, &[6]);
    let page = page.with(282, Field::Rationals(vec![100.125])).with(283, Field::Rationals(vec![200.0]));
    dir.write("in.tif", write(std::slice::from_ref(&page)));
    dir.tool("exiftool", "-ISO=200 -ExifImageWidth=21 -GPSAltitude=12 -XMP:Title=Sea -IPTC:City=Oslo in.tif");
    dir.gpupad("-i in.tif --margin 4 -o out.tif").clean();
    let tags = dir.tags("out.tif");
    assert!(tags["ExifIFD:ISO"] == 200 && tags["ExifIFD:ExifImageWidth"] == 18 && tags["GPS:GPSAltitude"] == 12);
    assert!(tags["XMP-dc:Title"] == "Sea" && tags["IPTC:City"] == "Oslo" && tags["IFD0:Orientation"].is_null());
    assert!(tags["IFD0:XResolution"] == 200 && tags["IFD0:YResolution"] == 100.125, "{tags}");
    assert_eq!(read(&dir.read("out.tif"))[0].at(4, 4), page.at(0, SIZE.1 - 1));
}

#[test]
fn a_makers_note_keeps_its_offset() {
    let dir = Dir::new();
    let note = b"a note that points into itself";
    let mut file = write(&[Page::noise(SIZE, (2, 3, 8)).with(34665, Field::Longs(vec![0x5a5a_5a5a]))]);
    let (pointer, exif) = (find(&file, &[0x5a; 4]).unwrap(), file.len() as u32);
    file[pointer..pointer + 4].copy_from_slice(&exif.to_le_bytes());
    file.extend([1, 0, 0x7c, 0x92, 7, 0]);
    file.extend([note.len() as u32, exif + 18, 0].map(u32::to_le_bytes).as_flattened());
    file.extend(note);
    dir.write("in.tif", &file);
    dir.gpupad("-i in.tif --margin 4 -o out.tif").clean();
    let output = dir.read("out.tif");
    assert_eq!(find(&output, note), find(&file, note));
    read(&output)[0].assert_holds(&read(&file)[0], MARGIN);
}

#[test]
fn a_description_follows_the_canvas() {
    let ome = |x, y| format!("<OME><Image><Pixels PhysicalSizeX=\"2\" SizeX=\"{x}\" SizeY=\"{y}\"/></Image></OME>");
    let cases = [
        (r#"{"shape": [10, 21, 3], "n": 21}"#.to_owned(), r#"{"shape": [18, 29, 3], "n": 21}"#.to_owned()),
        ("ImageJ=1.54\nxorigin=2.5\n".into(), "ImageJ=1.54\nxorigin=6.5\n".into()),
        (ome(21, 10), ome(29, 18)),
        ("A view of 21 boats".into(), "A view of 21 boats".into()),
    ];
    for (old, new) in cases {
        assert_eq!(description(&pad(&[Page::noise(SIZE, (2, 3, 8)).text(270, &old)], "")[0]), new);
    }
    let stack = [Page::noise(SIZE, (1, 1, 8)).text(270, r#"{"shape": [2, 10, 21]}"#), Page::noise(SIZE, (1, 1, 8))];
    assert_eq!(description(&pad(&stack, "")[0]), r#"{"shape": [2, 18, 29]}"#);
    assert_eq!(description(&pad(&stack, "--frames 1")[0]), "");
}

#[test]
fn what_cannot_follow_or_stay_is_named() {
    let (dir, plain) = (Dir::new(), Page::noise(SIZE, (1, 1, 8)));
    let thumbnail = Page { tags: [(513, Field::Longs(vec![1]))].into(), data: vec![0xff, 0xd8] };
    let cases = [
        (vec![plain.clone().text(270, "Scanner 2, 21x10")], "--margin 2", "old size"),
        (vec![plain.clone().text(270, "ImageJ=1.54\nunit=um\n")], "--fit 64x64", "length of a pixel"),
        (vec![plain.clone().text(270, "ImageJ=1.54\nimages=9\n")], "--margin 2", "further slices"),
        (vec![plain.clone().with(37724, Field::Bytes(vec![1; 9]))], "--margin 2", "Photoshop layers"),
        (vec![plain.clone(), plain.clone().shorts(259, &[34712])], "--margin 2", "JPEG 2000"),
        (vec![plain, thumbnail], "--margin 2", "thumbnail"),
    ];
    for (pages, options, words) in cases {
        dir.write("in.tif", write(&pages));
        dir.gpupad(&format!("-i in.tif {options} -o out.tif --overwrite")).warns(&[words]);
    }
}
