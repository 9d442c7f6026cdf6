use super::*;
use crate::pad::avutil::PixFmt;
use crate::pad::layout::Layout;
use crate::pad::units::Size;

fn codes(format: &str, tags: ColorTags, color: &str) -> Vec<f32> {
    let layout = Layout::of(PixFmt::from_name(format).unwrap()).unwrap();
    let texels = tags.resolve(&layout, Size::new(640, 360)).fill_texels(&layout, color.parse().unwrap());
    layout.components.iter().map(|c| layout.read(c, &texels[c.plane], 0)).collect()
}

fn tags(matrix: u32, primaries: u32, transfer: u32, full_range: bool) -> ColorTags {
    ColorTags { matrix: Matrix(matrix), primaries, transfer, full_range: Some(full_range), ..ColorTags::NONE }
}

#[test]
fn every_form_of_colour_parses() {
    let forms = [
        ("ReD", [255, 0, 0, 255]),
        ("darkgrey", [169, 169, 169, 255]),
        ("0x102030", [16, 32, 48, 255]),
        ("#10203040", [16, 32, 48, 64]),
        ("A0b0C0", [160, 176, 192, 255]),
        ("#f80", [255, 136, 0, 255]),
        ("#f808", [255, 136, 0, 136]),
        ("blue@0.5", [0, 0, 255, 127]),
        ("#000000@0x80", [0, 0, 0, 128]),
        ("transparent", [0; 4]),
    ];
    for (text, bytes) in forms {
        assert_eq!(text.parse::<Rgba>().unwrap().to_bytes(), bytes, "{text}");
    }
    for text in ["", "#", "#12345", "f80", "0x", "reddish", "red@", "red@2", "red@nan", "#ééé", "+12345"] {
        assert!(text.parse::<Rgba>().is_err(), "{text}");
    }
}

#[test]
fn plain_matrices_follow_h273_at_every_depth_and_range() {
    let mut rng = fastrand::Rng::with_seed(13);
    let matrices = [
        (1, 0.2126, 0.0722),
        (4, 0.30, 0.11),
        (5, 0.299, 0.114),
        (6, 0.299, 0.114),
        (7, 0.212, 0.087),
        (9, 0.2627, 0.0593),
    ];
    let formats = [
        ("yuv420p", 8),
        ("yuv444p9be", 9),
        ("p010le", 10),
        ("yuv422p12le", 12),
        ("yuv420p14le", 14),
        ("yuv444p16be", 16),
    ];
    for _ in 0..2000 {
        let ((matrix, kr, kb), (format, depth), full) =
            (rng.choice(matrices).unwrap(), rng.choice(formats).unwrap(), rng.bool());
        let bytes = [rng.u8(..), rng.u8(..), rng.u8(..)];
        let [r, g, b] = bytes.map(|byte| f64::from(byte) / 255.0);
        let y = kr * r + (1.0 - kr - kb) * g + kb * b;
        let (pb, pr) = (0.5 * (b - y) / (1.0 - kb), 0.5 * (r - y) / (1.0 - kr));
        let (peak, unit) = (f64::from((1 << depth) - 1), f64::from(1 << (depth - 8)));
        let exact = match full {
            true => [peak * y, peak * pb + 128.0 * unit, peak * pr + 128.0 * unit],
            false => [219.0 * y + 16.0, 224.0 * pb + 128.0, 224.0 * pr + 128.0].map(|code| code * unit),
        };
        let found =
            codes(format, tags(matrix, 1, 1, full), &format!("#{:02x}{:02x}{:02x}", bytes[0], bytes[1], bytes[2]));
        assert!(
            found.iter().zip(exact).all(|(&found, exact)| (f64::from(found) - exact.min(peak)).abs() <= 0.500_001),
            "{found:?} {exact:?}"
        );
    }
}

#[test]
fn published_code_values() {
    // The colour bars of BT.601 and BT.709.
    assert_eq!(codes("yuv420p", tags(6, 6, 6, false), "red"), [81.0, 90.0, 240.0]);
    assert_eq!(codes("yuv420p10le", tags(1, 1, 1, false), "red"), [250.0, 409.0, 960.0]);
    assert_eq!(codes("yuv420p10le", tags(1, 1, 1, false), "black"), [64.0, 512.0, 512.0]);
    // BT.2408 puts reference white at 58% of PQ and 75% of HLG.
    assert_eq!(codes("yuv420p10le", tags(9, 9, 16, false), "white"), [573.0, 512.0, 512.0]);
    assert_eq!(codes("yuv420p10le", tags(9, 9, 18, false), "white"), [721.0, 512.0, 512.0]);
}

#[test]
fn hdr_colours_move_to_the_streams_primaries() {
    // BT.2087 gives BT.709's red in BT.2020; BT.2100 gives the curves.
    let red = [0.6274, 0.0691, 0.0164];
    let pq = |nits: f64| {
        let y = (nits / 10_000.0).powf(0.159_301_757_812_5);
        ((0.835_937_5 + 18.851_562_5 * y) / (1.0 + 18.6875 * y)).powf(78.843_75)
    };
    let luminance: f64 = 0.203 * 0.2126;
    let hlg = |display: f64| match display * luminance.powf(-1.0 / 6.0) {
        scene if scene <= 1.0 / 12.0 => (3.0 * scene).sqrt(),
        scene => 0.178_832_77 * (12.0 * scene - 0.284_668_92).ln() + 0.559_910_73,
    };
    for (transfer, exact) in [(16, red.map(|share| pq(share * 203.0))), (18, red.map(|share| hlg(share * 0.203)))] {
        let found = codes("gbrp10le", tags(0, 9, transfer, true), "red");
        assert!(
            found.iter().zip(exact).all(|(&found, exact)| (f64::from(found) - exact * 1023.0).abs() < 0.7),
            "{found:?} {exact:?}"
        );
    }
}

#[test]
fn the_other_matrices() {
    assert_eq!(codes("yuv444p", tags(0, 1, 1, true), "#102030"), [32.0, 48.0, 16.0]);
    // YCgCo: G/2 + (R+B)/4, G/2 - (R+B)/4, (R-B)/2.
    assert_eq!(codes("yuv444p", tags(8, 1, 1, true), "#804020"), [72.0, 120.0, 176.0]);
    // Its reversible form keeps 8-bit RGB in 10 bits: Co = R-B, Cg = G - (B + Co/2), Y = B + Co/2 + Cg/2.
    assert_eq!(codes("yuv444p10le", tags(16, 1, 1, true), "#804020"), [72.0, 496.0, 608.0]);
    // Luma weights derived from BT.709's primaries are BT.709's.
    assert_eq!(codes("yuv420p10le", tags(12, 1, 1, false), "red"), [250.0, 409.0, 960.0]);
    // BT.2020 constant luminance: Y' is the curve of 0.2627, and B'-Y' is divided by 1.9404.
    assert_eq!(codes("yuv420p10le", tags(10, 9, 14, false), "red"), [505.0, 280.0, 960.0]);
    // White has no colour difference in any of them.
    for matrix in [10, 13, 14, 15] {
        assert_eq!(codes("yuv420p10le", tags(matrix, 9, 16, false), "white"), [573.0, 512.0, 512.0], "matrix {matrix}");
    }
    // SMPTE 2085 on X'Y'Z': (0.986566 Z' - Y') / 2 and (X' - 0.991902 Y') / 2.
    assert_eq!(codes("yuv444p12le", tags(11, 10, 1, true), "white"), [4095.0, 2020.0, 2065.0]);
}

#[test]
fn grey_float_and_packed_formats() {
    assert_eq!(codes("gray", ColorTags::NONE, "red"), [76.0]);
    assert_eq!(codes("ya16be", ColorTags::NONE, "white@0x80"), [65535.0, 32896.0]);
    assert_eq!(codes("rgb565be", ColorTags::NONE, "#ff8000"), [31.0, 32.0, 0.0]);
    assert!((codes("gbrpf32le", ColorTags::NONE, "#808080")[0] - 0.215_860_5).abs() < 1e-6);
}

#[test]
fn untagged_video_is_guessed_by_its_size() {
    let guess = |width, height| ColorTags::guess_matrix(Size::new(width, height));
    assert_eq!([guess(1279, 576), guess(1280, 100), guess(100, 577)], [Matrix::BT601, Matrix::BT709, Matrix::BT709]);
}

#[test]
fn curves_invert_and_their_tables_follow_them() {
    for transfer in (0..20).filter_map(Transfer::from_code) {
        let curve = Curve::new(transfer);
        for signal in (1..=1000).map(|step| f64::from(step) / 1000.0) {
            assert!((transfer.encode(transfer.decode(signal)) - signal).abs() < 1e-6, "{transfer:?} at {signal}");
            assert!(
                (f64::from(curve.encode(curve.decode(signal as f32))) - signal).abs() < 2e-4,
                "{transfer:?} at {signal}"
            );
        }
    }
}
