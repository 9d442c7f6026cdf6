//! Plans that copy: every byte has one right value.

use super::*;
use crate::pad::frame::{Pool, turn};
use crate::pad::geometry::Cells;
use crate::pad::layout::Component;
use crate::pad::request::Fill;
use crate::pad::units::Orientation;
use crate::pad::working::crop;

/// The bytes of the word that holds one sample.
fn word<'a>(row: &'a [u8], c: &Component, x: usize) -> &'a [u8] {
    &row[x * c.step + c.offset..][..c.bytes]
}

fn check(scene: &Scene, source: &Frame, padded: &Frame, background: Option<&Frame>) {
    let (Geometry { canvas, picture, depth, z: first_slice, .. }, modes) = (scene.geometry, scene.fill.modes());
    for c in &scene.layout.components {
        let (from, to, samples) = (source.plane(c.plane), padded.plane(c.plane), canvas.in_blocks(c.block));
        let fill = scene.texels[c.plane].repeat(canvas.width);
        for (z, y, x) in
            (0..depth).flat_map(|z| (0..samples.height).flat_map(move |y| (0..samples.width).map(move |x| (z, y, x))))
        {
            let column = address(modes[0], (x * c.block.width) as isize - picture.x as isize, scene.source.width);
            let row = if scene.interlaced && from.extent.rows > 1 {
                let own_field: Vec<usize> = (y % 2..from.extent.rows).step_by(2).collect();
                address(modes[1], (y / 2) as isize - (picture.y / c.block.height / 2) as isize, own_field.len())
                    .map(|row| own_field[row])
            } else {
                address(modes[1], (y * c.block.height) as isize - picture.y as isize, scene.source.height)
                    .map(|row| row / c.block.height)
            };
            let expected =
                match (column, row, address(modes[2], z as isize - first_slice as isize, scene.depth), background) {
                    (Some(column), Some(row), Some(slice), _) => {
                        word(from.slice(slice).row(row), c, column / c.block.width)
                    }
                    (.., Some(image)) => word(image.plane(c.plane).row(y), c, x),
                    _ => word(&fill, c, x),
                };
            assert_eq!(word(to.slice(z).row(y), c, x), expected, "at {x},{y},{z} of {c:?} in {scene:?}");
        }
    }
}

fn check_random_scene(rng: &mut Rng, format: &str) {
    let size = Size::new(rng.usize(1..70), rng.usize(1..12));
    let mut scene = random_scene(rng, format, size, size);
    scene.fill = Fill::Address(random_modes(rng));
    scene.interlaced = rng.usize(..4) == 0;
    if rng.usize(..5) == 0 {
        (scene.depth, scene.geometry.z) = (rng.usize(1..3), rng.usize(..2));
        scene.geometry.depth = scene.geometry.z + scene.depth + rng.usize(..3);
    }
    let background = (!scene.layout.alpha && rng.usize(..5) == 0).then(|| {
        let mut canvas = Pool::new(&scene.layout.extents(scene.geometry.canvas), 1).take().unwrap();
        canvas.paste(0, &noise(rng, &scene.layout, scene.geometry.canvas, 1), 1);
        Frame::new(canvas)
    });
    let frames: Vec<Frame> = (0..rng.usize(1..5)).map(|_| noise(rng, &scene.layout, size, scene.depth)).collect();
    for (source, padded) in frames.iter().zip(pad_everywhere(rng, &scene, &frames, background.as_ref())) {
        check(&scene, source, &padded, background.as_ref());
    }
}

#[test]
fn random_copies_match_the_oracle() {
    let mut rng = Rng::with_seed(4);
    let formats = ["yuv420p", "yuv410p", "nv12", "yuyv422", "rgb24", "rgba", "rgb48le", "p010le", "gray", "rgba64be"];
    for round in 0..rounds(300) {
        check_random_scene(&mut rng, formats[round % formats.len()]);
    }
}

#[test]
fn random_sheets_have_each_cell_padded_alone() {
    let mut rng = Rng::with_seed(15);
    for round in 0..rounds(60) {
        let mut even = |most: usize| Size::new(2 * rng.usize(1..most), 2 * rng.usize(1..4));
        let (cell, before, after) = (even(12), even(5), even(5));
        let pitch =
            Size::new(before.width + cell.width + after.width - 2, before.height + cell.height + after.height - 2);
        let picture = Rect { x: before.width, y: before.height, size: cell };
        let mut one = scene(["yuv420p", "rgb24", "yuyv422", "rgba"][round % 4], cell, picture, pitch);
        one.fill = Fill::Address(random_modes(&mut rng));
        let (across, down) = (rng.usize(1..4), rng.usize(1..4));
        let all = |size: Size| Size::new(size.width * across, size.height * down);
        let (picture, cells) = (Rect { size: all(cell), ..picture }, Some(Cells { size: cell, pitch }));
        let geometry = Geometry { picture, cells, ..Geometry::whole(all(pitch)) };
        let sheet = Scene { source: all(cell), geometry, ..one.clone() };
        let source = noise(&mut rng, &one.layout, sheet.source, 1);
        let padded = pad_everywhere(&mut rng, &sheet, std::slice::from_ref(&source), None).remove(0);
        for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
            let part =
                |frame, size: Size| crop(frame, &one.layout, Rect { x: x * size.width, y: y * size.height, size });
            check(&one, &part(&source, cell), &part(&padded, pitch), None);
        }
    }
}

#[test]
fn every_format_of_ffmpegs_is_padded_or_known_to_have_no_texels() {
    let mut rng = Rng::with_seed(5);
    for format in PixFmt::all() {
        let name = format.name();
        let texelless = name.starts_with("bayer_") || ["monow", "monob", "rgb4", "bgr4", "uyyvyy411"].contains(&&*name);
        assert_eq!(Layout::of(format).is_none(), texelless, "{name}");
        if !texelless {
            check_random_scene(&mut rng, &name);
        }
    }
}

#[test]
fn a_plane_over_the_image_limit_or_a_device_without_the_format_uses_buffers() {
    let mut rng = Rng::with_seed(6);
    let size = Size::new(100, 10);
    let scene = random_scene(&mut rng, "yuv420p", size, size);
    let source = noise(&mut rng, &scene.layout, size, 1);
    for image_limit in [None, Some(Size::new(4, 1000)), Some(Size::new(1000, 4))] {
        let tuning = Tuning { image_limit, ..Tuning::for_device(&RUNTIME, true) };
        let mut padder =
            Padder::new(&Backend::OpenCl { runtime: RUNTIME.clone(), tuning, guard: None }, &scene, None).unwrap();
        assert_eq!(padder.kind(), BackendKind::OpenClBuffer);
        check(&scene, &source, &padder.pad(source.clone()).unwrap(), None);
    }
}

#[test]
fn turning_moves_each_texel_to_its_place() {
    let mut rng = Rng::with_seed(7);
    for (format, exif) in ["gray", "gray16le", "rgb24", "rgba", "rgb48le", "rgba64le"]
        .into_iter()
        .flat_map(|format| (1..=8).map(move |exif| (format, exif)))
    {
        let (layout, size) =
            (Layout::of(PixFmt::known(format)).unwrap(), Size::new(rng.usize(1..150), rng.usize(1..150)));
        let (orientation, source) = (Orientation::from_exif(exif), noise(&mut rng, &layout, size, 1));
        let upright = orientation.apply(size);
        let turned = turn(&source, &layout, orientation, &Pool::new(&layout.extents(upright), 1)).unwrap();
        let (bytes, right, bottom) = (layout.planes[0].bytes, size.width - 1, size.height - 1);
        for (x, y) in (0..upright.height).flat_map(|y| (0..upright.width).map(move |x| (x, y))) {
            // EXIF names the sides of the scene that the stored first row and first column show.
            let (column, row) = match exif {
                1 => (x, y),
                2 => (right - x, y),
                3 => (right - x, bottom - y),
                4 => (x, bottom - y),
                5 => (y, x),
                6 => (y, bottom - x),
                7 => (right - y, bottom - x),
                _ => (right - y, x),
            };
            assert_eq!(
                turned.plane(0).row(y)[x * bytes..][..bytes],
                source.plane(0).row(row)[column * bytes..][..bytes]
            );
        }
    }
}

#[test]
fn a_frame_large_enough_for_threads_and_streaming_stores_matches_the_oracle() {
    let mut rng = Rng::with_seed(14);
    for size in [Size::new(1500, 200), Size::new(1030, 1100)] {
        let mut scene = random_scene(&mut rng, "rgba64le", size, size);
        scene.fill = Fill::Address([Address::Mirror, Address::Color, Address::Color]);
        let source = noise(&mut rng, &scene.layout, size, 1);
        check(&scene, &source, &Padder::new(&Backend::Cpu, &scene, None).unwrap().pad(source.clone()).unwrap(), None);
    }
}
