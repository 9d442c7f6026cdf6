//! DDS textures, written here by hand and read back both as bytes and through FFmpeg.

use std::fs::File;
use std::process::Stdio;

use serde_json::json;

use crate::support::{BACKENDS, Dir, Frame, Run};

/// Places in the header, counted in 32-bit words.
const FLAGS: usize = 2;
const HEIGHT: usize = 3;
const WIDTH: usize = 4;
const LINEAR_SIZE: usize = 5;
const DEPTH: usize = 6;
const LEVELS: usize = 7;
const DXGI: usize = 32;
const DIMENSION: usize = 33;
const MISC: usize = 34;
const ELEMENTS: usize = 35;
const ALPHA_MODE: usize = 36;
/// The bytes before the texels.
const LEGACY: usize = 128;
const DX10: usize = 148;

const BC1: u32 = 71;
const BC7: u32 = 98;
const R8: u32 = 61;
const BGRA: u32 = 87;

fn noise(bytes: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    (0..bytes).map(|_| rng.u8(..)).collect()
}

/// A file with a legacy header. `format` is the flags, FourCC, bit count and four masks.
fn legacy((width, height): (u32, u32), format: [u32; 7], texels: &[u8]) -> Vec<u8> {
    let start = [u32::from_le_bytes(*b"DDS "), 124, 0x21007, height, width, 0, 0, 1];
    let words = [&start[..], &[0; 11], &[32], &format, &[0x1000, 0, 0, 0, 0]].concat();
    words.iter().flat_map(|word| word.to_le_bytes()).chain(texels.iter().copied()).collect()
}

fn four_cc(code: &[u8; 4]) -> [u32; 7] {
    [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0]
}

/// A file with a DX10 header, in which `fields` are then set.
fn dx10(size: (u32, u32), format: u32, fields: &[(usize, u32)], texels: &[u8]) -> Vec<u8> {
    let mut file = legacy(size, four_cc(b"DX10"), &[&[0; 20], texels].concat());
    for (field, value) in [(DXGI, format), (DIMENSION, 3), (ELEMENTS, 1)].iter().chain(fields) {
        file[field * 4..][..4].copy_from_slice(&value.to_le_bytes());
    }
    file
}

fn field(file: &[u8], field: usize) -> u32 {
    u32::from_le_bytes(file[field * 4..][..4].try_into().unwrap())
}

/// A folder whose `in.dds` is `file`.
fn holding(file: &[u8]) -> Dir {
    let dir = Dir::new();
    dir.write("in.dds", file);
    dir
}

#[track_caller]
fn assert_near(found: &[u16], wanted: &[u16], tolerance: u16) {
    assert!(found.iter().zip(wanted).all(|(a, b)| a.abs_diff(*b) <= tolerance), "{found:?} for {wanted:?}");
}

#[test]
fn blocks_and_header_fields_are_kept_on_every_back_end() {
    let (texels, fields) = (noise(3 * 5 * 16), [(ALPHA_MODE, 4), (17, 0x5454_564e), (LINEAR_SIZE, 240)]);
    let dir = holding(&dx10((12, 20), 99, &fields, &texels));
    let header = dx10((16, 32), 99, &[&fields[..], &[(LINEAR_SIZE, 512)]].concat(), &[]);
    for backend in BACKENDS {
        let line = format!("-i in.dds --multiple pow2 -x 4 -y 8 --backend {backend} -o {backend}.dds --json");
        let report = dir.gpupad(&line).clean().json();
        assert_eq!(report["canvas"], json!({"width": 16, "height": 32, "pix_fmt": "bc7_unorm_srgb"}));
        assert_eq!((&report["backend"], &report["codec"]), (&json!(backend), &json!("dds")));
        let output = dir.read(&format!("{backend}.dds"));
        assert_eq!((&output[..DX10], output.len()), (&header[..], DX10 + 512));
        for (row, blocks) in texels.chunks(48).enumerate() {
            assert_eq!(&output[DX10 + (2 + row) * 64 + 16..][..48], blocks);
        }
        assert_eq!(output, dir.read("cpu.dds"));
    }
}

#[test]
fn ffmpeg_sees_the_picture_and_the_border_colour() {
    let cases: [([u32; 7], usize, &str, &[u16]); 9] = [
        (four_cc(b"DXT1"), 32, "#c08040", &[192, 128, 64, 255]),
        (four_cc(b"DXT1"), 32, "transparent", &[0; 4]),
        (four_cc(b"DXT3"), 64, "#c0804088", &[192, 128, 64, 136]),
        (four_cc(b"DXT5"), 64, "#c0804064", &[192, 128, 64, 100]),
        (four_cc(b"ATI1"), 32, "#646464", &[100]),
        (four_cc(b"BC4S"), 32, "#646464", &[100]),
        (four_cc(b"BC5S"), 64, "#c08040", &[192, 128]),
        ([0x41, 0, 32, 0xff0000, 0xff00, 0xff, 0xff000000], 256, "#c0804064", &[192, 128, 64, 100]),
        ([0x40, 0, 24, 0xff0000, 0xff00, 0xff, 0], 192, "#c08040", &[192, 128, 64, 255]),
    ];
    for (format, bytes, color, wanted) in cases {
        let dir = holding(&legacy((8, 8), format, &noise(bytes)));
        dir.gpupad(&format!("-i in.dds --margin 4 -c {color} -o out.dds")).clean();
        assert_eq!(dir.read("out.dds")[76..LEGACY], dir.read("in.dds")[76..LEGACY]);
        let output = dir.frame("out.dds", "rgba");
        output.assert_holds(&dir.frame("in.dds", "rgba"), (4, 4));
        [(0, 0), (15, 15), (12, 7)].into_iter().for_each(|(x, y)| assert_near(output.at(x, y), wanted, 2));
    }
}

#[test]
fn ffmpeg_sees_edge_and_mirror_follow_pixels() {
    let dir = holding(&legacy((8, 8), four_cc(b"DXT5"), &noise(64)));
    dir.gpupad("-i in.dds --margin 4 --fill edge,mirror -o out.dds").clean();
    let (source, rows) = (dir.frame("in.dds", "rgba"), [3, 2, 1, 0, 0, 1, 2, 3, 4, 5, 6, 7, 7, 6, 5, 4]);
    assert_eq!(dir.frame("out.dds", "rgba"), Frame::from_fn((16, 16), |x, y| source.at(x.clamp(4, 11) - 4, rows[y])));
}

#[test]
fn an_offset_goes_to_the_block_grid_and_a_partial_block_meets_the_fill() {
    // The blocks are all white, even beyond the picture.
    let dir = holding(&legacy((6, 6), four_cc(b"DXT1"), &[255, 255, 255, 255, 0, 0, 0, 0].repeat(4)));
    let run = dir.gpupad("-i in.dds -w 16 -h 8 -x 6 -c blue -o out.dds --json").warns(&["x 6", "4", "blocks"]);
    assert_eq!(run.json()["picture"], json!({"x": 4, "y": 0, "width": 6, "height": 6}));
    let output = dir.frame("out.dds", "rgb24");
    for (x, y) in (0..16 * 8).map(|index| (index % 16, index / 16)) {
        assert_eq!(output.at(x, y), if (4..10).contains(&x) && y < 6 { [255; 3] } else { [0, 0, 255] }, "{x},{y}");
    }
    dir.gpupad("-i in.dds --multiple 4 --lossless -o lossless.dds").warns(&["6x6", "recompressed"]);
}

#[test]
fn what_a_format_cannot_hold_is_said() {
    for (format, fields, color, words) in [
        (83, &[][..], "transparent", "no alpha"),
        (BC7, &[(ALPHA_MODE, 3)], "transparent", "declares it opaque"),
        (BC1, &[], "red@0.3", "one bit"),
        (80, &[], "red", "hue"),
    ] {
        let dir = holding(&dx10((4, 4), format, fields, &[0; 16]));
        dir.gpupad(&format!("-i in.dds -w 8 -c {color} -o out.dds")).warns(&[words]);
    }
    holding(&dx10((4, 4), BC7, &[], &[0; 26])).gpupad("-i in.dds -w 8 -o out.dds").warns(&["10 bytes", "left out"]);
}

#[test]
fn fit_and_blur_recompress_and_warn() {
    let dir = holding(&legacy((8, 8), four_cc(b"DXT1"), &[0, 0xf8, 0, 0xf8, 0, 0, 0, 0].repeat(4)));
    dir.gpupad("-i in.dds --fit 32x16 -o fit.dds").warns(&["--fit", "recompressed"]);
    let fitted = dir.frame("fit.dds", "rgb24");
    assert_eq!([7, 8, 23, 24].map(|x| fitted.at(x, 15)), [[0; 3], [255, 0, 0], [255, 0, 0], [0; 3]]);
    dir.gpupad("-i in.dds --margin 4 --fill blur -o blur.dds").warns(&["blur", "recompressed"]);
    assert_eq!(dir.frame("blur.dds", "rgb24").at(0, 0), [255, 0, 0]);
    dir.gpupad("-i in.dds --fit 32x16 --lossless -o no.dds").fails(2, &["--lossless", "--fit"]);
    dir.gpupad("-i in.dds --fit 32x16 --strict -o no.dds").exits(1);
    assert!(!dir.exists("no.dds"));
}

#[test]
fn a_background_shows_around_and_through_the_picture() {
    let dir = holding(&dx10((2, 1), BGRA, &[], &[1, 2, 3, 255, 9, 9, 9, 0]));
    dir.write("back.ppm", "P3 1 1 255 200 100 50\n");
    dir.gpupad("-i in.dds -w 4 -x 1 --background back.ppm -o out.dds").clean();
    let back = [50, 100, 200, 255];
    assert_eq!(dir.read("out.dds")[DX10..], [back, [1, 2, 3, 255], back, back].concat());
}

#[test]
fn a_cube_map_has_every_face_and_level_padded_and_stays_square() {
    let faces: Vec<u8> = (1..=6).flat_map(|face| [face * 40; 5]).collect();
    let dir = holding(&dx10((2, 2), R8, &[(MISC, 4), (LEVELS, 2)], &faces));
    assert_eq!(dir.gpupad("-i in.dds -w 4 -h 4 -x 2 -o out.dds --json").clean().json()["frames"], 6);
    let output = dir.read("out.dds");
    assert_eq!([WIDTH, HEIGHT, LEVELS, MISC].map(|place| field(&output, place)), [4, 4, 3, 4]);
    let face = |v: u8| [&[0, 0, v, v, 0, 0, v, v][..], &[0; 8], &[0, v, 0, 0], &[v / 4]].concat();
    assert_eq!(output[DX10..], (1..=6).flat_map(|number| face(number * 40)).collect::<Vec<_>>());
    dir.gpupad("-i in.dds -w 4 -o wide.dds").fails(2, &["cube", "square", "4x2"]);
    dir.gpupad("-i in.dds --depth 2 -o deep.dds").fails(2, &["--depth", "volume"]);
}

#[test]
fn a_volume_grows_in_depth() {
    let dir = holding(&dx10((1, 1), R8, &[(2, 0x821007), (DEPTH, 2), (DIMENSION, 4)], &[10, 20]));
    for backend in BACKENDS {
        let line = "-i in.dds -w 2 --depth id*3 -z (od-id)/2 --fill color,color,mirror -c white --overwrite -o out.dds";
        dir.gpupad(&format!("{line} --backend {backend}")).clean();
        let output = dir.read("out.dds");
        assert_eq!(field(&output, DEPTH), 6);
        assert_eq!(output[DX10..], [20, 10, 10, 20, 20, 10].map(|value| [value, 255]).concat());
    }
    dir.gpupad("-i in.dds --depth 1 -o thin.dds").fails(2, &["--depth"]);
    dir.gpupad("-i in.dds -w 16384 -h 16384 --depth 2048 -o huge.dds").fails(2, &["limit", "GiB"]);
}

#[test]
fn a_plan_that_changes_nothing_copies_the_file() {
    let file = dx10((8, 8), BC7, &[], &noise(70));
    let dir = holding(&file);
    assert_eq!(dir.gpupad("-i in.dds --multiple pow2 -o out.dds --json").clean().json()["backend"], "copy");
    assert_eq!(dir.read("out.dds"), file);
}

#[test]
fn a_dry_run_and_a_null_output_write_nothing() {
    let dir = holding(&dx10((8, 8), BC7, &[], &noise(64)));
    let report = dir.gpupad("-i in.dds -w 16 -x 5 -o out.dds --dry-run --json").warns(&["x 5"]).json();
    assert_eq!((&report["status"], &report["canvas"]["width"]), (&json!("planned"), &json!(16)));
    dir.gpupad("-i in.dds -w 16 -o out.png --dry-run").clean();
    assert!(dir.gpupad("-i in.dds -w 16 --format null -o -").clean().stdout.is_empty());
    assert_eq!(dir.files(), ["in.dds"]);
}

#[test]
fn a_texture_is_known_by_its_content_in_files_batches_and_pipes() {
    let file = dx10((8, 8), BC7, &[], &noise(64));
    let dir = holding(&file);
    dir.gpupad("-i in.dds -w 16 -o out.dds").clean();
    let expected = dir.read("out.dds");

    dir.write("asset.bin", &file);
    assert_eq!(dir.gpupad("-i asset.bin -w 16 -o -").clean().stdout, expected);
    assert_eq!(Run::with_input(&mut dir.command("-i - -w 16 --format dds -o -"), &file).clean().stdout, expected);
    let redirected = dir.command("-i - -w 16 -o -").stdin(File::open(dir.path("in.dds")).unwrap()).output().unwrap();
    assert_eq!(redirected.stdout, expected);
    Run::with_input(&mut dir.command("-i - -w 16 -o cut.dds"), &file[..200]).fails(1, &["cut short"]);

    dir.write("all/deep/a.dds", &file);
    dir.write("all/b.DDS", &file);
    dir.gpupad("-i all -w 16 -o padded/").clean();
    assert_eq!([dir.read("padded/deep/a.dds"), dir.read("padded/b.DDS")], [expected.clone(), expected]);
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    let dir = holding(&dx10((8, 8), BC7, &[], &noise(64)));
    let mut command = dir.command("-i in.dds -w 2048 -h 2048 -o -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr), "");
    let full = command.stdout(File::options().write(true).open("/dev/full").unwrap()).output().unwrap();
    assert_eq!(full.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&full.stderr).contains("No space left"));
}

#[test]
fn bad_files_and_options_are_refused() {
    for (file, words) in [
        (dx10((16384, 16384), 2, &[], &[0; 64]), "needs 4294967296 bytes"),
        (dx10((8, 8), BC7, &[(LEVELS, 4)], &[0; 64]), "cut short"),
        (dx10((8, 8), BC7, &[], &[])[..100].to_vec(), "inside its DDS header"),
        (dx10((8, 8), 103, &[], &[0; 96]), "nv12 is not supported"),
        (Vec::new(), "empty"),
    ] {
        let dir = holding(&file);
        dir.gpupad("-i in.dds --margin 4 -o out.dds").fails(1, &["in.dds", words]);
        assert_eq!(dir.files(), ["in.dds"]);
    }
    let dir = holding(&dx10((4, 1), R8, &[(DIMENSION, 2)], &[0; 4]));
    dir.gpupad("-i in.dds -h 2 -o out.dds").fails(2, &["1D"]);
    for (flag, value) in [("--crf", "20"), ("--codec", "png"), ("--pix-fmt", "rgba"), ("--frames", "1")] {
        dir.gpupad(&format!("-i in.dds -w 8 {flag} {value} -o out.dds")).fails(2, &[flag, "does not apply"]);
    }
}

#[test]
fn a_texture_decodes_to_an_image() {
    let texels = noise(64 + 16);
    let dir = holding(&dx10((4, 4), BGRA, &[(LEVELS, 2)], &texels));
    for name in ["out.png", "out.tiff"] {
        dir.gpupad(&format!("-i in.dds --margin 1 -c red -o {name}")).warns(&["largest", "2 levels"]);
        let output = dir.frame(name, "rgba");
        let pixel = |x: usize, y: usize| [2, 1, 0, 3].map(|channel| u16::from(texels[y * 16 + x * 4 + channel]));
        output.assert_holds(&Frame::from_fn((4, 4), pixel), (1, 1));
        assert_eq!(output.at(5, 5), [255, 0, 0, 255]);
    }
    dir.gpupad("-i in.dds -o out.mp4 --dry-run").fails(2, &["mp4", "png"]);
}

#[test]
fn random_blocks_decode_as_ffmpeg_decodes_them() {
    for (code, bytes) in [(b"DXT1", 8), (b"DXT3", 16), (b"DXT5", 16), (b"ATI1", 8)] {
        let dir = holding(&legacy((32, 32), four_cc(code), &noise(64 * bytes)));
        dir.gpupad("-i in.dds -o out.png").clean();
        let [ours, theirs] = ["out.png", "in.dds"].map(|name| dir.frame(name, "rgba"));
        // FFmpeg rounds the colours between the endpoints down.
        (0..32 * 32).for_each(|at| assert_near(ours.at(at % 32, at / 32), theirs.at(at % 32, at / 32), 1));
    }
}

#[test]
fn floats_stay_linear_in_exr_and_become_srgb_in_png() {
    let texels: Vec<u8> = [0.5f32, 0.25, 8.0, 1.0].iter().flat_map(|value| value.to_le_bytes()).collect();
    let dir = holding(&dx10((1, 1), 2, &[], &texels));
    dir.gpupad("-i in.dds -o out.png").warns(&["clipped", ".exr"]);
    assert_near(dir.frame("out.png", "rgba64le").at(0, 0), &[48192, 35199, 65535, 65535], 2);
    dir.gpupad("-i in.dds -o out.exr").clean();
    dir.gpupad("-i out.exr -o back.dds").clean();
    let back = dir.read("back.dds");
    assert_eq!((field(&back, DXGI), &back[DX10..]), (2, &texels[..]));
}

#[test]
fn an_image_becomes_the_matching_uncompressed_texture() {
    let dir = Dir::new();
    for (pix_fmt, color, name, read_as, border) in [
        ("rgba", "red", "r8g8b8a8_unorm", "rgba", &[255, 0, 0, 255][..]),
        ("rgb24", "red", "b8g8r8x8_unorm", "rgb24", &[255, 0, 0]),
        ("rgb24", "transparent", "r8g8b8a8_unorm", "rgba", &[0; 4]),
        ("gray", "white", "l8_unorm", "gray", &[255]),
        ("gray", "red", "b8g8r8x8_unorm", "rgb24", &[255, 0, 0]),
        ("gray16be", "white", "l16_unorm", "gray16le", &[65535]),
    ] {
        dir.still("in.png", (13, 9), pix_fmt);
        let report =
            dir.gpupad(&format!("-i in.png --margin 3 -c {color} -o out.dds --overwrite --json")).clean().json();
        assert_eq!(report["canvas"]["pix_fmt"], name);
        let output = dir.frame("out.dds", read_as);
        output.assert_holds(&dir.frame("in.png", read_as), (3, 3));
        assert_eq!(output.at(18, 14), border);
    }
    let piped = Run::with_input(&mut dir.command("-i - --margin 3 -c white --format dds -o -"), &dir.read("in.png"));
    assert_eq!(piped.clean().stdout, dir.read("out.dds"));

    dir.still("deep.png", (5, 3), "rgba64be");
    dir.gpupad("-i deep.png -o deep.dds").clean();
    assert_eq!(dir.read("deep.dds")[DX10..], dir.ffmpeg("-i deep.png -pix_fmt rgba64le -f rawvideo -").stdout);

    dir.still("plain.jpg", (16, 16), "yuvj444p");
    dir.write("noted.jpg", [&b"\xff\xd8\xff\xfe\0\x06note"[..], &dir.read("plain.jpg")[2..]].concat());
    dir.gpupad("-i noted.jpg -o noted.dds").warns(&["DDS", "comments"]);

    dir.clip("clip.y4m", (16, 16), 3, "-pix_fmt yuv444p");
    dir.gpupad("-i clip.y4m -o clip.dds").fails(2, &["--frames 1"]);
    dir.gpupad("-i clip.y4m --frames 1 -o clip.dds").clean();
    assert!(dir.frame("clip.dds", "rgb24").psnr(&dir.frame("clip.y4m", "rgb24")) > 40.0);
}

#[test]
fn a_mip_count_without_its_flag_holds_if_the_file_has_the_levels() {
    let dir = Dir::new();
    // The levels of 8x8 take 64, 16, 4 and 1 bytes. A whole chain gains a level with its border.
    for (count, bytes, levels) in [(4, 85, 5), (2, 80, 2), (4, 84, 3), (4, 64, 1), (0xcdcd_cdcd, 64, 1)] {
        dir.write("in.dds", dx10((8, 8), R8, &[(FLAGS, 0x1007), (LEVELS, count)], &noise(bytes)));
        dir.gpupad("-i in.dds --margin 4 --overwrite -o out.dds").clean();
        let file = dir.read("out.dds");
        let word = |field: usize| u32::from_le_bytes(file[field * 4..][..4].try_into().unwrap());
        assert_eq!((word(LEVELS), word(FLAGS) & 0x2_0000 != 0), (levels, levels > 1), "{count} in {bytes}");
        assert_eq!(file.len() - DX10, [256, 64, 16, 4, 1][..levels as usize].iter().sum::<usize>());
    }
}
