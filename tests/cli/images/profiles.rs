//! `--color` is sRGB, whatever the picture's own values mean.

use jpeg_encoder::ColorType;

use super::jpeg::jpeg;
use crate::support::{Dir, find, warning_codes};

/// An ICC profile of `class` for `model`, from its tags.
fn profile(class: &[u8; 4], model: &[u8; 4], connection: &[u8; 4], tags: &[(&[u8; 4], Vec<u8>)]) -> Vec<u8> {
    let (mut table, mut data) = ((tags.len() as u32).to_be_bytes().to_vec(), Vec::new());
    for (name, bytes) in tags {
        let place = [132 + 12 * tags.len() + data.len(), bytes.len()].map(|number| (number as u32).to_be_bytes());
        table.extend([**name, place[0], place[1]].concat());
        data.extend(bytes);
        data.resize(data.len().next_multiple_of(4), 0);
    }
    let mut header = vec![0; 128];
    header[..4].copy_from_slice(&((128 + table.len() + data.len()) as u32).to_be_bytes());
    header[8] = 2;
    header[12..24].copy_from_slice(&[*class, *model, *connection].concat());
    header[36..40].copy_from_slice(b"acsp");
    header[68..80].copy_from_slice(&fixed(&[0.9642, 1.0, 0.8249]));
    [header, table, data].concat()
}

fn fixed(numbers: &[f64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| ((number * 65536.0).round() as i32).to_be_bytes()).collect()
}

/// Display P3, with the colorants that Apple's profile states.
fn display_p3() -> Vec<u8> {
    let xyz = |numbers: [f64; 3]| [b"XYZ \0\0\0\0".to_vec(), fixed(&numbers)].concat();
    let curve =
        [b"para\0\0\0\0\0\x03\0\0".to_vec(), fixed(&[2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045])].concat();
    let tags = [
        (b"wtpt", xyz([0.9642, 1.0, 0.8249])),
        (b"rXYZ", xyz([0.51512, 0.24120, -0.00105])),
        (b"gXYZ", xyz([0.29198, 0.69225, 0.04189])),
        (b"bXYZ", xyz([0.15710, 0.06657, 0.78407])),
        (b"rTRC", curve.clone()),
        (b"gTRC", curve.clone()),
        (b"bTRC", curve),
    ];
    profile(b"mntr", b"RGB ", b"XYZ ", &tags)
}

/// A press on which only cyan shows, as a grey that is L 100 with none and L 0 with all of it.
fn odd_press() -> Vec<u8> {
    let table = |inputs: u8, outputs: u8, corner: fn(usize) -> Vec<u8>| {
        let ramps = |count: u8| (0..count).flat_map(|_| 0..=255).collect::<Vec<u8>>();
        let head =
            [b"mft1\0\0\0\0".to_vec(), vec![inputs, outputs, 2, 0], fixed(&[1., 0., 0., 0., 1., 0., 0., 0., 1.])];
        [head.concat(), ramps(inputs), (0..1 << inputs).flat_map(corner).collect(), ramps(outputs)].concat()
    };
    let to_lab = table(4, 3, |corner| vec![if corner < 8 { 255 } else { 0 }, 128, 128]);
    let to_inks = table(3, 4, |corner| vec![if corner < 4 { 255 } else { 0 }, 0, 0, 0]);
    profile(b"prtr", b"CMYK", b"Lab ", &[(b"A2B0", to_lab), (b"B2A0", to_inks)])
}

fn with_profile(color: ColorType, profile: &[u8]) -> Vec<u8> {
    jpeg((64, 48), color, &[(2, [b"ICC_PROFILE\0\x01\x01", profile].concat())], |_| {})
}

#[track_caller]
fn assert_near(pixel: &[u16], wanted: [u16; 3], tolerance: u16) {
    assert!(
        pixel.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(wanted) <= tolerance),
        "{pixel:?}, not {wanted:?}"
    );
}

#[test]
fn red_on_display_p3_is_srgbs_red_as_a_colour_or_a_background() {
    let dir = Dir::new();
    dir.write("in.jpg", with_profile(ColorType::Rgb, &display_p3()));
    dir.write("red.ppm", b"P6 1 1 255 \xff\0\0");
    let cases =
        [("-c red", [234, 51, 35]), ("--background red.ppm", [234, 51, 35]), ("-c white", [255; 3]), ("", [0; 3])];
    for (border, wanted) in cases {
        for (output, tolerance) in [("out.png", 0), ("out.jpg", 2)] {
            dir.gpupad(&format!("-i in.jpg --margin 16 {border} -o {output} --overwrite")).clean();
            assert_near(dir.frame(output, "rgb24").at(0, 0), wanted, tolerance);
        }
    }
}

#[test]
fn cmyk_goes_by_its_profile_both_ways() {
    let dir = Dir::new();
    dir.write("in.jpg", with_profile(ColorType::Cmyk, &odd_press()));
    // #777777 has an L of 50, which is half of all the cyan. FFmpeg shows inks as if they were ideal.
    dir.gpupad("-i in.jpg --margin 16 -c #777777 -o out.jpg").clean();
    assert_near(dir.frame("out.jpg", "rgb24").at(0, 0), [128, 255, 255], 3);
    assert!(find(&dir.read("out.jpg"), &odd_press()).is_some());

    let report = dir.gpupad("-i out.jpg --margin 1 -c red --json -o out.png").warns(&["CMYK", "profile"]).json();
    assert_eq!(warning_codes(&report), ["color-model-changed"]);
    let output = dir.frame("out.png", "rgb24");
    assert_near(output.at(0, 0), [255, 0, 0], 0);
    assert_near(output.at(2, 2), [0x77; 3], 2);
    assert!(find(&dir.read("out.png"), b"iCCP").is_none());
}
