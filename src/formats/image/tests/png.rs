use super::{decode, run};
use crate::formats::png;
use crate::pad::avutil::PixFmt;
use crate::pixels::convert;

#[test]
fn every_format_is_read_and_written_as_ffmpeg_does() {
    for name in ["monob", "gray", "gray16be", "ya8", "ya16be", "rgb24", "rgb48be", "rgba", "rgba64be", "pal8"] {
        for interlace in ["", "-flags +ildct"].into_iter().take(if name == "monob" { 1 } else { 2 }) {
            let line =
                format!("-f lavfi -i testsrc=s=40x21 -frames:v 1 -pix_fmt {name} {interlace} -c png -f image2pipe out");
            let file = run("ffmpeg", &line, b"");
            let (picture, fault) = png::decode(&file).unwrap();
            assert_eq!((picture.format.name(), fault), (name.to_owned(), None));
            let rows: Vec<u8> = picture.frame.plane(0).rows().flatten().copied().collect();
            assert!(decode(&file, "").starts_with(&rows), "{name} {interlace}");
            assert_eq!(decode(&png::encode(&picture).unwrap(), ""), decode(&file, ""), "{name} {interlace}");
        }
    }
}

#[test]
fn packed_samples_and_colour_keys_become_the_right_pixels() {
    use ::png::{BitDepth, ColorType};
    let (clear_white, black) = ([255, 255, 255, 0], [0, 0, 0, 255]);
    let cases: [(_, _, &[u8], u8, _); 3] = [
        (ColorType::Grayscale, BitDepth::One, &[0, 1], 0b1000_0000, [clear_white, black]),
        (ColorType::Grayscale, BitDepth::Two, &[0, 3], 0b1101_0000, [clear_white, [85, 85, 85, 255]]),
        (ColorType::Indexed, BitDepth::Four, &[7], 0x10, [[4, 5, 6, 255], [1, 2, 3, 7]]),
    ];
    for (color, depth, key, row, expected) in cases {
        let mut file = Vec::new();
        let mut encoder = ::png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(color);
        encoder.set_depth(depth);
        encoder.set_trns(key);
        if color == ColorType::Indexed {
            encoder.set_palette(&[1, 2, 3, 4, 5, 6][..]);
        }
        encoder.write_header().unwrap().write_image_data(&[row]).unwrap();
        let picture = convert(&png::decode(&file).unwrap().0, PixFmt::known("rgba")).unwrap();
        assert_eq!(picture.frame.plane(0).row(0), expected.as_flattened(), "{color:?} {depth:?}");
    }
}

#[test]
fn a_cut_file_gives_its_first_rows_and_says_so() {
    let file = run("ffmpeg", "-f lavfi -i testsrc2=s=320x240,noise=alls=50 -frames:v 1 -c png -f image2pipe out", b"");
    let (picture, fault) = png::decode(&file[..file.len() * 3 / 4]).unwrap();
    assert!(fault.is_some() && decode(&file, "").starts_with(picture.frame.plane(0).row(0)));
}
