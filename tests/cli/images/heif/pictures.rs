//! The main picture: its layout, its turns, its samples and its colours.

use super::craft::{self, Item, Parsed, body, words};
use super::{FORMATS, SIZE, assert_near, assert_shows, encode, png, scene, shown};
use crate::support::{BACKENDS, Dir, Frame, size};

#[test]
fn every_backend_pads_both_formats_with_their_alpha() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 4);
    for format in FORMATS {
        encode(&dir, "in.png", "", &format!("in.{format}"));
        let picture = shown(&dir, &format!("in.{format}"), "rgba");
        for backend in BACKENDS {
            dir.gpupad(&format!("-i in.{format} --margin 16 -c red@0.5 --backend {backend} -o {backend}.{format}"))
                .clean();
            assert_eq!(dir.read(&format!("{backend}.{format}")), dir.read(&format!("cpu.{format}")));
        }
        let canvas = shown(&dir, &format!("cpu.{format}"), "rgba");
        assert_eq!(canvas.size(), (160, 128));
        assert_shows(&canvas, &picture, (16, 16));
        assert_near(canvas.at(2, 2), &[255, 0, 0, 128]);
        let alpha = |frame: &Frame| Frame::from_fn(frame.size(), |x, y| [frame.at(x, y)[3]]);
        alpha(&canvas).assert_holds(&alpha(&picture), (16, 16));
    }
}

#[test]
fn a_grid_is_one_picture_and_so_is_its_alpha() {
    let dir = Dir::new();
    scene(&dir, "in.png", (192, 128), 4);
    encode(&dir, "in.png", "--grid 3x2 -y 420", "in.avif");
    dir.gpupad("-i in.avif --margin 8 -o out.avif").clean();
    assert_shows(&shown(&dir, "out.avif", "rgba"), &shown(&dir, "in.avif", "rgba"), (8, 8));
}

#[test]
fn the_tiles_of_a_phone_reach_beyond_its_picture() {
    let dir = Dir::new();
    let whole = scene(&dir, "in.png", (128, 128), 3);
    let mut items = vec![Item::grid((2, 2), (120, 100), &[2, 3, 4, 5]).needing("irot", &[3])];
    for (index, corner) in [(0, 0), (64, 0), (0, 64), (64, 64)].into_iter().enumerate() {
        png(&dir, &format!("{index}.png"), &whole.crop(corner, (64, 64)), "rgb24");
        items.push(Item::coded(&dir, &format!("{index}.png"), "", "heic").hidden());
    }
    dir.write("in.heic", craft::file("heic", &items, &[]));
    dir.gpupad("-i in.heic --margin 8 -o out.heic").clean();
    let upright = Frame::from_fn((100, 120), |x, y| whole.at(y, 99 - x));
    assert_shows(&shown(&dir, "out.heic", "rgb24"), &upright, (8, 8));
}

#[test]
fn a_canvas_too_large_for_one_hevc_picture_is_a_grid() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", (64, 40), 4);
    dir.gpupad("-i in.png --width 8201 -x 8100 -c blue --preset ultrafast -o out.heic").clean();
    assert_eq!(Parsed::read(&dir, "out.heic").ids("grid").len(), 2);
    let canvas = shown(&dir, "out.heic", "rgba");
    assert_eq!(canvas.size(), (8201, 40));
    assert_shows(&canvas, &picture, (8100, 0));
    assert_near(canvas.at(8200, 39), &[0, 0, 255, 255]);
}

#[test]
fn a_picture_is_cropped_then_turned_then_mirrored() {
    let dir = Dir::new();
    let whole = scene(&dir, "in.png", (32, 24), 4);
    let mut picture = whole.crop((3, 5), (20, 12));
    for angle in 0..4 {
        for axis in 0..2 {
            let options = format!("-l --crop 3,5,20,12 --irot {angle} --imir {axis}");
            dir.tool("avifenc", &format!("-s 10 {options} in.png {angle}{axis}.avif"));
            dir.gpupad(&format!("-i {angle}{axis}.avif --margin 1 --backend cpu -o out{angle}{axis}.avif")).clean();
            let (width, height) = picture.size();
            let mirrored = Frame::from_fn((width, height), |x, y| match axis {
                0 => picture.at(x, height - 1 - y),
                _ => picture.at(width - 1 - x, y),
            });
            let canvas = shown(&dir, &format!("out{angle}{axis}.avif"), "rgba");
            assert_eq!(canvas.size(), (width + 2, height + 2));
            canvas.assert_holds(&mirrored, (1, 1));
        }
        picture = Frame::from_fn((picture.height, picture.width), |x, y| picture.at(picture.width - 1 - y, x));
    }
}

#[test]
fn a_derived_picture_may_crop_after_its_turn_and_within_a_chroma_sample() {
    let dir = Dir::new();
    let whole = scene(&dir, "in.png", SIZE, 3);
    // 50x70 at 3,7 of 96x128.
    let aperture = words(&[50, 1, 70, 1, -20, 1, -22, 1]);
    let derived = Item::new("iden", &[]).sized((96, 128)).needing("clap", &aperture).link("dimg", &[2]);
    let source = Item::coded(&dir, "in.png", "", "heic").needing("irot", &[1]).hidden();
    dir.write("in.heic", craft::file("heic", &[derived, source], &[]));
    let report = dir.gpupad("-i in.heic --margin 2 --json -o out.png").clean().json();
    assert_eq!((size(&report["source"]), &report["source"]["pix_fmt"]), ((50, 70), &"yuv444p".into()));
    let upright = Frame::from_fn((50, 70), |x, y| whole.at(127 - (y + 7), x + 3));
    assert_shows(&dir.frame("out.png", "rgb24"), &upright, (2, 2));
}

#[test]
fn depth_and_chroma_stay_in_either_coding() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 4);
    for (depth, layout, idc) in [(8, 400, 0), (10, 400, 0), (10, 420, 1), (12, 420, 1), (10, 422, 2), (12, 444, 3)] {
        let name = format!("{depth}-{layout}");
        encode(&dir, "in.png", &format!("-d {depth} -y {layout}"), &format!("{name}.avif"));
        dir.gpupad(&format!("-i {name}.avif --margin 4 -c gray --backend cpu -o {name}.heic")).clean();
        let config = body(&dir.read(&format!("{name}.heic")), "hvcC").unwrap().to_vec();
        assert_eq!((config[16] & 3, config[17] & 7), (idc, depth - 8));
        dir.tool("heif-convert", &format!("{name}.heic {name}.png"));
        dir.gpupad(&format!("-i {name}.heic --margin 4 -c gray --backend cpu -o out-{name}.avif")).clean();
        let info = dir.tool("avifdec", &format!("--info out-{name}.avif")).text();
        assert!(
            info.contains(&format!("Bit Depth      : {depth}")) && info.contains(&format!("YUV{layout}")),
            "{info}"
        );
        let picture = shown(&dir, &format!("{name}.avif"), "rgba");
        assert_shows(&shown(&dir, &format!("out-{name}.avif"), "rgba"), &picture, (8, 8));
    }
}

#[test]
fn lossless_rgb_stays_lossless() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", SIZE, 4);
    for format in FORMATS {
        dir.gpupad(&format!("-i in.png --margin 1 --lossless -o once.{format}")).clean();
        let report = dir.gpupad(&format!("-i once.{format} --margin 2 --json -o twice.{format}")).clean().json();
        assert_eq!(report["canvas"]["pix_fmt"], "gbrap");
        shown(&dir, &format!("twice.{format}"), "rgba").assert_holds(&picture, (3, 3));
    }
}

#[test]
fn premultiplied_alpha_stays_so_and_is_undone_for_png() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", SIZE, 4);
    encode(&dir, "in.png", "--premultiply", "in.avif");
    dir.gpupad("-i in.avif --margin 8 -c white@0.5 -o out.avif").clean();
    assert_eq!(Parsed::read(&dir, "out.avif").targets(1, "prem"), [2]);
    let canvas = shown(&dir, "out.avif", "rgba");
    assert_shows(&canvas, &picture, (8, 8));
    assert_near(canvas.at(1, 1), &[255, 255, 255, 128]);
    dir.gpupad("-i in.avif --margin 8 -o out.png").clean();
    assert_shows(&dir.frame("out.png", "rgba"), &picture, (8, 8));
}

#[test]
fn any_size_can_be_stored() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", (45, 33), 4);
    for format in FORMATS {
        dir.gpupad(&format!("-i in.png --margin 2 -c gray -o odd.{format}")).clean();
        dir.gpupad(&format!("-i odd.{format} --margin 2 -c gray -o again.{format}")).clean();
        let canvas = shown(&dir, &format!("again.{format}"), "rgba");
        assert_eq!(canvas.size(), (53, 41));
        let psnr = canvas.crop((4, 4), (44, 32)).psnr(&picture.crop((0, 0), (44, 32)));
        assert!(psnr > 35.0, "{format}: {psnr}");
    }
}

#[test]
fn colour_tags_pixel_shape_and_hdr_levels_stay() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    let (levels, display) = ([3, 232, 1, 144], (1..=24).collect::<Vec<u8>>());
    let item = Item::coded(&dir, "in.png", "-d 10 -r limited --cicp 9/16/9", "avif");
    let item = item.with("pasp", &words(&[4, 3])).with("clli", &levels).with("mdcv", &display).needing("irot", &[1]);
    dir.write("in.avif", craft::file("avif", &[item], &[]));
    for format in FORMATS {
        dir.gpupad(&format!("-i in.avif --margin 4 -o out.{format}")).clean();
        let file = dir.read(&format!("out.{format}"));
        assert_eq!(body(&file, "colr").unwrap(), b"nclx\0\x09\0\x10\0\x09\0");
        assert_eq!(body(&file, "pasp").unwrap(), words(&[3, 4]));
        assert_eq!((body(&file, "clli").unwrap(), body(&file, "mdcv").unwrap()), (&levels[..], &display[..]));
    }
    dir.gpupad("-i in.avif --margin 4 -o out.tiff").warns(&["light levels", "mastering"]);
}
