//! Headers and texel coding. The files are written here by hand, from Microsoft's description of the format.

use fastrand::Rng;
use half::f16;

use super::*;
use crate::pad::color::Rgba;
use crate::pad::units::Size;

/// The formats of a CUDA resource view: DXGI number, name, bytes in a texel, and pixels along its side.
#[rustfmt::skip]
pub const VIEW_FORMATS: [(u32, &str, usize, usize); 34] = [
    (62, "r8_uint", 1, 1), (50, "r8g8_uint", 2, 1), (30, "r8g8b8a8_uint", 4, 1),
    (64, "r8_sint", 1, 1), (52, "r8g8_sint", 2, 1), (32, "r8g8b8a8_sint", 4, 1),
    (57, "r16_uint", 2, 1), (36, "r16g16_uint", 4, 1), (12, "r16g16b16a16_uint", 8, 1),
    (59, "r16_sint", 2, 1), (38, "r16g16_sint", 4, 1), (14, "r16g16b16a16_sint", 8, 1),
    (42, "r32_uint", 4, 1), (17, "r32g32_uint", 8, 1), (3, "r32g32b32a32_uint", 16, 1),
    (43, "r32_sint", 4, 1), (18, "r32g32_sint", 8, 1), (4, "r32g32b32a32_sint", 16, 1),
    (54, "r16_float", 2, 1), (34, "r16g16_float", 4, 1), (10, "r16g16b16a16_float", 8, 1),
    (41, "r32_float", 4, 1), (16, "r32g32_float", 8, 1), (2, "r32g32b32a32_float", 16, 1),
    (71, "bc1_unorm", 8, 4), (74, "bc2_unorm", 16, 4), (77, "bc3_unorm", 16, 4),
    (80, "bc4_unorm", 8, 4), (81, "bc4_snorm", 8, 4), (83, "bc5_unorm", 16, 4), (84, "bc5_snorm", 16, 4),
    (95, "bc6h_uf16", 16, 4), (96, "bc6h_sf16", 16, 4), (98, "bc7_unorm", 16, 4),
];

/// A file as 32-bit words. The constants below are the places of its fields.
#[derive(Clone)]
pub struct Words(Vec<u32>);

pub const HEIGHT: usize = 3;
pub const WIDTH: usize = 4;
const PITCH: usize = 5;
pub const LEVELS: usize = 7;
const CAPS2: usize = 28;
const DIMENSION: usize = 33;
const MISC: usize = 34;
pub const ELEMENTS: usize = 35;
pub const ALPHA_MODE: usize = 36;

impl Words {
    /// `format` is the flags, FourCC, bit count and four masks.
    fn legacy(size: Size, format: [u32; 7]) -> Words {
        let mut words = vec![0; 32];
        let start = [u32::from_le_bytes(*b"DDS "), 124, 0x21007, size.height as u32, size.width as u32, 0, 0, 1];
        words[..8].copy_from_slice(&start);
        words[19] = 32;
        words[20..27].copy_from_slice(&format);
        words[27] = 0x1000;
        Words(words)
    }

    fn four_cc(size: Size, code: &[u8; 4]) -> Words {
        Words::legacy(size, [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0])
    }

    pub fn dx10(size: Size, dxgi: u32) -> Words {
        Words([Words::four_cc(size, b"DX10").0, vec![dxgi, 3, 0, 1, 0]].concat())
    }

    pub fn with(mut self, field: usize, value: usize) -> Words {
        self.0[field] = value as u32;
        self
    }

    pub fn volume(self, depth: usize) -> Words {
        self.with(2, 0x821007).with(6, depth).with(CAPS2, 0x200000).with(DIMENSION, 4)
    }

    pub fn file(&self, texels: &[u8]) -> Vec<u8> {
        self.0.iter().flat_map(|word| word.to_le_bytes()).chain(texels.iter().copied()).collect()
    }

    /// The format, by way of a file of one texel.
    fn format(&self) -> TexelFormat {
        parse(&self.file(&[0; 16])).unwrap().0.format
    }
}

pub fn noise(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    (0..bytes).map(|_| rng.u8(..)).collect()
}

fn dxgi(number: u32) -> TexelFormat {
    Words::dx10(Size::ONE, number).format()
}

fn solid(format: &TexelFormat, color: &str) -> Vec<u8> {
    format.solid(color.parse().unwrap()).unwrap()
}

fn refusal(file: &[u8]) -> String {
    format!("{:#}", parse(file).map(|(header, _)| header).unwrap_err())
}

#[test]
fn view_formats_have_their_names_and_texels() {
    for (number, name, bytes, side) in VIEW_FORMATS {
        let format = dxgi(number);
        assert_eq!((&*format.name, format.texel.bytes, format.texel.block), (name, bytes, Size::new(side, side)));
    }
}

#[test]
fn a_colour_gets_the_codes_of_each_kind_of_number() {
    let linear = ((128.0 / 255.0 + 0.055) / 1.055f64).powf(2.4);
    let cases: [(u32, &str, Vec<u8>); 14] = [
        (28, "#ff8000c0", vec![255, 128, 0, 192]),
        (29, "#ff8000c0", vec![255, 128, 0, 192]),
        (87, "#ff8000c0", vec![0, 128, 255, 192]),
        (88, "#ff8000c0", vec![0, 128, 255, 255]),
        (85, "#ff0000", 0xf800u16.to_le_bytes().to_vec()),
        (24, "#00ff00", 0xc00f_fc00u32.to_le_bytes().to_vec()),
        (36, "#ff8000", vec![255, 255, 128, 128]),
        (42, "#808080", vec![128; 4]),
        (31, "#ff8000", vec![127, 0, 0x81, 127]),
        (32, "#ff8000", vec![127, 64, 0, 127]),
        (43, "white", i32::MAX.to_le_bytes().to_vec()),
        (41, "#808080", (linear as f32).to_le_bytes().to_vec()),
        (54, "#808080", f16::from_f64(linear).to_le_bytes().to_vec()),
        (26, "white", (0x3c0u32 | 0x3c0 << 11 | 0x1e0 << 22).to_le_bytes().to_vec()),
    ];
    for (number, color, expected) in cases {
        assert_eq!(solid(&dxgi(number), color), expected, "format {number}");
    }
}

#[test]
fn the_alpha_mode_shapes_the_colour() {
    let with_mode = |number, mode| solid(&Words::dx10(Size::ONE, number).with(ALPHA_MODE, mode).format(), "#ff000080");
    assert_eq!(with_mode(28, 1), [255, 0, 0, 128]);
    assert_eq!(with_mode(28, 2), [128, 0, 0, 128]);
    // Half the light is 188 in sRGB.
    assert_eq!(with_mode(29, 2), [188, 0, 0, 128]);
    assert_eq!(with_mode(28, 3), [255, 0, 0, 255]);
    let dxt4 = Words::four_cc(Size::ONE, b"DXT4").format();
    let stored = dxt4.decode(&solid(&dxt4, "#ffffff80")).unwrap()[0];
    assert!(stored.iter().all(|value| (value * 255.0 - 128.0).abs() < 1.5), "{stored:?}");
    assert!(dxt4.straight(stored)[0] > 0.98);
}

#[test]
fn legacy_masks_become_fields() {
    let cases: [([u32; 7], &str, &[u8]); 8] = [
        ([0x41, 0, 32, 0xff0000, 0xff00, 0xff, 0xff000000], "b8g8r8a8_unorm", &[0, 128, 255, 255]),
        ([0x40, 0, 32, 0xff, 0xff00, 0xff0000, 0xff000000], "r8g8b8x8_unorm", &[255, 128, 0, 255]),
        ([0x40, 0, 24, 0xff0000, 0xff00, 0xff, 0], "b8g8r8_unorm", &[0, 128, 255]),
        ([0x40, 0, 16, 0x7c00, 0x3e0, 0x1f, 0], "b5g5r5x1_unorm", &[0, 0xfe]),
        ([0x20000, 0, 8, 0xff, 0xff, 0xff, 0], "l8_unorm", &[146]),
        ([0x20001, 0, 16, 0xff, 0xff, 0xff, 0xff000000], "l8a8_unorm", &[146, 255]),
        ([0x2, 0, 8, 0, 0, 0, 0xff], "a8_unorm", &[255]),
        ([0x80000, 0, 16, 0xff, 0xff00, 0, 0], "r8g8_snorm", &[127, 0]),
    ];
    for (masks, name, orange) in cases {
        let format = Words::legacy(Size::ONE, masks).format();
        assert_eq!((&*format.name, &*solid(&format, "#ff8000")), (name, orange));
    }
}

#[test]
fn a_solid_block_decodes_to_its_colour() {
    let mut rng = Rng::with_seed(1);
    for (number, name, ..) in VIEW_FORMATS.into_iter().filter(|format| format.3 == 4) {
        let format = dxgi(number);
        for _ in 0..100 {
            let color = Rgba::from_bytes([rng.u8(..), rng.u8(..), rng.u8(..), 255]);
            let (channels, tolerance) = match &name[..3] {
                "bc4" => (1, 0.6 / 255.0),
                "bc5" => (2, 0.6 / 255.0),
                "bc6" | "bc7" => (4, 1e-6),
                _ => (4, 2.1 / 255.0),
            };
            let wanted = format.stored(color).map(|value| value as f32);
            let wanted = if format.is_float() { wanted.map(|value| f16::from_f32(value).to_f32()) } else { wanted };
            for pixel in format.decode(&format.solid(color).unwrap()).unwrap() {
                assert!(
                    (0..channels).all(|c| (pixel[c] - wanted[c]).abs() <= tolerance),
                    "{name}: {pixel:?} {wanted:?}"
                );
            }
        }
    }
}

#[test]
fn a_block_of_any_two_saturated_colours_keeps_both() {
    let corner = |bits: usize| [bits, bits >> 1, bits >> 2, 1].map(|bit| (bit & 1) as f32);
    for format in [71, 74, 77, 95, 98].map(dxgi) {
        for (pair, columns) in (0..64).flat_map(|pair| (1..4).map(move |columns| (pair, columns))) {
            let pixels: [Pixel; 16] = std::array::from_fn(|at| corner(if at % 4 < columns { pair } else { pair / 8 }));
            let mut block = vec![0; format.texel.bytes];
            format.encode(&pixels, &mut block).unwrap();
            for (found, wanted) in format.decode(&block).unwrap().into_iter().zip(pixels) {
                assert!(
                    (0..4).all(|c| (found[c] - wanted[c]).abs() < 0.04),
                    "{}: {found:?} for {wanted:?}",
                    format.name
                );
            }
        }
    }
}

#[test]
fn bc6h_follows_ramps_of_any_size_and_sign() {
    let mut rng = Rng::with_seed(2);
    for (number, sign) in [(95, 1.0), (96, 1.0), (96, -1.0)] {
        let format = dxgi(number);
        for _ in 0..300 {
            let (base, rise) = ([(); 3].map(|()| sign * 2f32.powf(rng.f32() * 24.0 - 10.0)), rng.f32().powi(4));
            let mut pixels: Vec<Pixel> = (0..16u8)
                .map(|step| base.map(|value| value * 2f32.powf(rise * f32::from(step) / 15.0)))
                .map(|[r, g, b]| [r, g, b, 1.0])
                .collect();
            rng.shuffle(&mut pixels);
            let mut block = [0; 16];
            format.encode(&pixels, &mut block).unwrap();
            for (found, wanted) in format.decode(&block).unwrap().iter().zip(&pixels) {
                // Half a step of a 12-bit endpoint, and half a step of the index.
                let near = |c: usize| (found[c] / wanted[c] - 1.0).abs() < 0.01 + 0.06 * rise;
                assert!((0..3).all(near), "{found:?} for {wanted:?}, rising by {rise}");
            }
        }
    }
}

#[test]
fn a_file_is_written_back_as_it_was_read() {
    let mut rng = Rng::with_seed(3);
    let size = Size::new(12, 12);
    // The blocks in 12x12, 6x6, 3x3 and 1x1 are 9, 4, 1 and 1.
    let noted = Words::four_cc(size, b"DXT1").with(LEVELS, 4).with(27, 0x401008).with(PITCH, 72).with(17, 0x5454564e);
    for (words, bytes, kind, layers) in [
        (noted.clone(), 15 * 8, TextureKind::Flat, 1),
        (noted.with(CAPS2, 0x200 | 0x400 | 0x2000), 2 * 15 * 8, TextureKind::Cube, 2),
        (Words::dx10(size, 98).with(MISC, 4).with(ELEMENTS, 2).with(ALPHA_MODE, 4), 12 * 9 * 16, TextureKind::Cube, 12),
        (Words::dx10(size, 61).volume(5).with(LEVELS, 2).with(27, 0x401008), 5 * 144 + 2 * 36, TextureKind::Volume, 1),
        (Words::dx10(Size::new(64, 1), 6).with(DIMENSION, 2).with(ELEMENTS, 0), 64 * 12, TextureKind::Line, 1),
    ] {
        let file = words.file(&noise(&mut rng, bytes));
        let (header, levels) = parse(&file).unwrap();
        assert_eq!((header.kind, header.layers, header.tail), (kind, layers, 0));
        let mut written = Vec::new();
        write(&header, &levels, &mut written).unwrap();
        assert_eq!(written, file);
    }
}

#[test]
fn bad_files_are_refused_with_their_fault() {
    let good = Words::dx10(Size::new(32, 32), 98);
    let cases = [
        (good.clone().with(WIDTH, 36), "needs 1152 bytes, and it has 1024"),
        (good.clone().with(LEVELS, 6), "cut short"),
        (good.clone().with(WIDTH, 8), "needs 256 bytes, and the file has 1024"),
        (good.clone().with(HEIGHT, 0), "holds nothing"),
        (good.clone().volume(0), "holds nothing"),
        (good.clone().with(WIDTH, 0xffff_ffff).with(HEIGHT, 0xffff_ffff), "over the limit"),
        (good.clone().with(ELEMENTS, 0xffff_ffff).with(MISC, 4), "over the limit"),
        (good.clone().with(LEVELS, 7), "cannot have 7 levels"),
        (good.clone().volume(1).with(MISC, 4), "contradicts itself"),
        (good.clone().with(1, 100), "damaged"),
        (good.clone().with(32, 103), "nv12 is not supported"),
        (good.clone().with(32, 134), "astc_4x4_unorm is not supported"),
        (Words::four_cc(Size::ONE, b"ETC\x01"), "'ETC\\x01' is not supported"),
        (Words::legacy(Size::ONE, [0x20, 0, 8, 0, 0, 0, 0]), "palette"),
        (Words::legacy(Size::ONE, [0x40, 0, 16, 0xff, 0x1ff, 0, 0]), "irregular masks"),
        (Words::legacy(Size::new(5, 64), [0x40, 0, 24, 0xff, 0xff00, 0xff0000, 0]).with(PITCH, 16), "padded"),
    ];
    for (words, fault) in cases {
        let refusal = refusal(&words.file(&[0; 1024]));
        assert!(refusal.contains(fault), "{refusal}");
    }
    let file = good.file(&[0; 1024]);
    (0..file.len()).for_each(|length| assert!(refusal(&file[..length]).contains("cut short")));
}

#[test]
fn mutated_headers_are_refused_or_fit_their_file() {
    let mut rng = Rng::with_seed(4);
    let size = Size::new(8, 8);
    let seeds = [
        (Words::four_cc(size, b"DXT5").with(LEVELS, 4), 7 * 16),
        (Words::legacy(size, [0x41, 0, 16, 0xf00, 0xf0, 0xf, 0xf000]), 128),
        (Words::dx10(size, 95).with(MISC, 4), 6 * 64),
        (Words::dx10(size, 49).volume(3), 3 * 128),
    ];
    let mut accepted = 0;
    for round in 0..20_000 {
        let (mut words, bytes) = seeds[round % seeds.len()].clone();
        for _ in 0..rng.usize(1..5) {
            let field = rng.usize(1..words.0.len());
            let values = [words.0[field] ^ 1 << rng.u32(..32), rng.u32(..9), rng.u32(..192), rng.u32(..), u32::MAX];
            words.0[field] = values[rng.usize(..values.len())];
        }
        let file = words.file(&noise(&mut rng, bytes));
        let Ok((header, levels)) = parse(&file) else { continue };
        let mut written = Vec::new();
        write(&header, &levels, &mut written).unwrap();
        assert_eq!(written.len() as u64 + header.tail, file.len() as u64);
        assert_eq!(header.format.solid(Rgba::BLACK).unwrap().len(), header.format.texel.bytes);
        accepted += 1;
    }
    assert!((5_000..15_000).contains(&accepted), "{accepted} were accepted");
}
