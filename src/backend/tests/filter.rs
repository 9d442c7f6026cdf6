//! Plans that filter, against plain floating-point formulas.

use std::f64::consts::PI;

use super::*;
use crate::pad::color::{Rgba, Siting};
use crate::pad::layout::{Component, Model};
use crate::pad::plan::Shade;
use crate::pad::request::{Fill, Filter};

fn sample(scene: &Scene, frame: &Frame, c: &Component, x: usize, y: usize) -> f64 {
    scene.layout.read(c, frame.plane(c.plane).row(y), x).into()
}

/// A frame in which component `i` has `value(i, x, y)` of its peak.
pub(super) fn picture(scene: &Scene, size: Size, mut value: impl FnMut(usize, usize, usize) -> f64) -> Frame {
    let layout = &scene.layout;
    Frame::build(&layout.extents(size), 1, |plane, y, row| {
        for (index, c) in layout.components.iter().enumerate().filter(|(_, c)| c.plane == plane) {
            let peak = if layout.float { 1.0 } else { c.peak() as f64 };
            (0..size.width.div_ceil(c.block.width)).for_each(|x| layout.write(c, row, x, value(index, x, y) * peak));
        }
    })
    .unwrap()
}

/// Keys's cubic, and the others from their textbook forms.
fn response(filter: Filter, x: f64) -> f64 {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    match (filter, x.abs(), -0.5) {
        (Filter::Linear, x, _) => (1.0 - x).max(0.0),
        (Filter::Cubic, x @ ..1.0, a) => (a + 2.0) * x.powi(3) - (a + 3.0) * x.powi(2) + 1.0,
        (Filter::Cubic, x @ ..2.0, a) => a * x.powi(3) - 5.0 * a * x.powi(2) + 8.0 * a * x - 4.0 * a,
        (Filter::Lanczos, x @ ..3.0, _) => sinc(x) * sinc(x / 3.0),
        _ => 0.0,
    }
}

/// The source samples and weights for sample `index` of a picture scaled from `from` pixels to `to`.
fn weights(filter: Filter, index: usize, (from, to): (usize, usize), block: usize, siting: f64) -> Vec<(usize, f64)> {
    let center_of = |index: isize| (index * block as isize) as f64 + 0.5 + (block - 1) as f64 * siting;
    let place = center_of(index as isize) / to as f64 * from as f64;
    let clamped = |index: isize| index.clamp(0, from.div_ceil(block) as isize - 1) as usize;
    if filter == Filter::Point {
        return vec![(
            clamped((-1..200).rfind(|&index| center_of(index) - block as f64 / 2.0 <= place + 1e-9).unwrap()),
            1.0,
        )];
    }
    let width = block as f64 * (from as f64 / to as f64).max(1.0);
    let all: Vec<_> =
        (-200..260).map(|index| (clamped(index), response(filter, (center_of(index) - place) / width))).collect();
    let total: f64 = all.iter().map(|(_, weight)| weight).sum();
    all.into_iter().filter(|(_, weight)| *weight != 0.0).map(|(index, weight)| (index, weight / total)).collect()
}

const FORMATS: &[&str] =
    &["yuv420p", "nv12", "yuyv422", "rgb24", "yuv422p10le", "p010le", "gray16be", "rgb565le", "gbrpf32le"];

#[test]
fn random_scales_match_the_oracle() {
    let mut rng = Rng::with_seed(8);
    for round in 0..rounds(108) {
        let (source, size) =
            (Size::new(rng.usize(1..50), rng.usize(1..20)), Size::new(2 * rng.usize(1..25), 2 * rng.usize(1..8)));
        let mut scene = random_scene(&mut rng, FORMATS[round % FORMATS.len()], source, size);
        let modes = random_modes(&mut rng);
        (scene.fill, scene.filter) = (Fill::Address(modes), rng.choice(Filter::NAMES).unwrap().1);
        scene.space.siting = rng.choice([Siting(0.0, 0.5), Siting(0.5, 0.5), Siting(0.0, 0.0)]).unwrap();
        scene.texels = scene.space.fill_texels(&scene.layout, Rgba([0.2, 0.4, 0.9, 1.0]));
        let frames = [0, 1].map(|_| picture(&scene, source, |_, _, _| rng.f64()));
        let padded = &pad_everywhere(&mut rng, &scene, &frames, None)[1];
        let place = scene.geometry.picture;
        for c in &scene.layout.components {
            let samples = scene.geometry.canvas.in_blocks(c.block);
            let line = |mode, count: usize, block: usize, offset: usize, lengths: (usize, usize), siting| -> Vec<_> {
                let pixel = |index: usize| address(mode, (index * block) as isize - offset as isize, lengths.1);
                (0..count)
                    .map(|index| pixel(index).map(|pixel| weights(scene.filter, pixel / block, lengths, block, siting)))
                    .collect()
            };
            let columns =
                line(modes[0], samples.width, c.block.width, place.x, (source.width, size.width), scene.space.siting.0);
            let rows = line(
                modes[1],
                samples.height,
                c.block.height,
                place.y,
                (source.height, size.height),
                scene.space.siting.1,
            );
            for ((y, row), (x, column)) in
                rows.iter().enumerate().flat_map(|row| columns.iter().enumerate().map(move |column| (row, column)))
            {
                let found = sample(&scene, padded, c, x, y);
                let (Some(row), Some(column)) = (row, column) else {
                    assert_eq!(
                        found,
                        f64::from(scene.layout.read(c, &scene.texels[c.plane], 0)),
                        "the border of {scene:?}"
                    );
                    continue;
                };
                let along =
                    |y| column.iter().map(|&(x, weight)| weight * sample(&scene, &frames[1], c, x, y)).sum::<f64>();
                let exact: f64 = row.iter().map(|&(y, weight)| weight * along(y)).sum();
                let (exact, tolerance) =
                    if scene.layout.float { (exact, 1e-5) } else { (exact.clamp(0.0, c.peak() as f64), 0.75) };
                assert!((found - exact).abs() <= tolerance, "{found} for {exact} at {x},{y} of {c:?} in {scene:?}");
            }
        }
    }
}

#[test]
fn random_blurs_match_a_gaussian_and_leave_the_picture_alone() {
    let mut rng = Rng::with_seed(9);
    for round in 0..rounds(54) {
        let source = Size::new(2 * rng.usize(8..16), 2 * rng.usize(6..10));
        let size = if round % 2 == 0 { source } else { Size::new(source.width - 4, source.height - 2) };
        let mut scene = random_scene(&mut rng, FORMATS[round % FORMATS.len()], source, size);
        (scene.fill, scene.sigma, scene.space.siting) = (Fill::Blur, 8.0 + rng.f64() * 8.0, Siting(0.5, 0.5));
        let frames =
            [0, 1].map(|_| picture(&scene, source, |_, x, y| (rng.f64() + ((x / 5 + y / 4) % 2) as f64) / 2.0));
        let padded = &pad_everywhere(&mut rng, &scene, &frames, None)[1];
        let Geometry { canvas, picture: place, .. } = scene.geometry;
        let cover = (canvas.width as f64 / size.width as f64).max(canvas.height as f64 / size.height as f64);
        for c in &scene.layout.components {
            let gaussian = |index: usize, block: usize, canvas: usize, from: usize, to: usize| {
                let on_canvas = |i: isize| {
                    ((i as f64 + 0.5) * block as f64 / from as f64 - 0.5) * to as f64 * cover + canvas as f64 / 2.0
                };
                let weight =
                    |i| (-((on_canvas(i) - (index as f64 + 0.5) * block as f64) / scene.sigma).powi(2) / 2.0).exp();
                let mut weights = vec![0.0; from / block];
                (-80..110).for_each(|i: isize| weights[i.clamp(0, (from / block) as isize - 1) as usize] += weight(i));
                let total: f64 = weights.iter().sum();
                weights.into_iter().map(|weight| weight / total).collect::<Vec<_>>()
            };
            let samples = canvas.in_blocks(c.block);
            for _ in 0..60 {
                let (x, y) = (rng.usize(..samples.width), rng.usize(..samples.height));
                let found = sample(&scene, padded, c, x, y);
                let (inside_x, inside_y) =
                    ((x * c.block.width).wrapping_sub(place.x), (y * c.block.height).wrapping_sub(place.y));
                if inside_x < size.width && inside_y < size.height {
                    assert!(
                        size != source
                            || found
                                == sample(&scene, &frames[1], c, inside_x / c.block.width, inside_y / c.block.height)
                    );
                    continue;
                }
                let columns = gaussian(x, c.block.width, canvas.width, source.width, size.width);
                let along = |y| {
                    columns
                        .iter()
                        .enumerate()
                        .map(|(x, weight)| weight * sample(&scene, &frames[1], c, x, y))
                        .sum::<f64>()
                };
                let exact: f64 = gaussian(y, c.block.height, canvas.height, source.height, size.height)
                    .iter()
                    .enumerate()
                    .map(|(y, weight)| weight * along(y))
                    .sum();
                let tolerance = if scene.layout.float { 0.01 } else { 0.5 + 0.01 * c.peak() as f64 };
                assert!((found - exact).abs() <= tolerance, "{found} for {exact} at {x},{y} of {c:?} in {scene:?}");
            }
        }
    }
}

#[test]
fn random_dimmed_blurs_lie_between_the_blur_and_black() {
    let mut rng = Rng::with_seed(16);
    for round in 0..rounds(24) {
        let (format, size, amount) =
            (["yuv420p", "rgba", "p010le", "yuv444p16le"][round % 4], Size::new(12, 8), rng.f64());
        let mut scene = scene(format, size, Rect { x: 22, y: 0, size }, Size::new(40, 8));
        (scene.fill, scene.sigma) = (Fill::Blur, 3.0);
        let frames = [picture(&scene, size, |index, _, _| if index == 3 { 0.8 } else { 0.2 + 0.6 * rng.f64() })];
        let bright = Padder::new(&Backend::Cpu, &scene, None).unwrap().pad(frames[0].clone()).unwrap();
        scene.shades = Shade::all(&scene.layout, scene.space, amount);
        let dim = pad_everywhere(&mut rng, &scene, &frames, None).remove(0);
        for (index, c) in scene.layout.components.iter().enumerate() {
            let unit = f64::from(1 << (c.depth - 8));
            let black = if scene.layout.model == Model::Yuv { [16.0, 128.0, 128.0][index] * unit } else { 0.0 };
            for x in 0..40 / c.block.width {
                let (old, is_kept) =
                    (sample(&scene, &bright, c, x, 1), index == 3 || (22..34).contains(&(x * c.block.width)));
                let expected = if is_kept { old } else { old + (black - old) * amount };
                assert!((sample(&scene, &dim, c, x, 1) - expected).abs() <= 1.2, "{format} at {x} of {index}");
            }
        }
    }
}

#[test]
fn a_flat_picture_stays_flat_in_every_format() {
    let mut rng = Rng::with_seed(10);
    let (source, size) = (Size::new(37, 21), Size::new(24, 12));
    for (round, format) in PixFmt::all()
        .filter(|&format| Layout::of(format).is_some_and(|layout| layout.model != Model::Palette))
        .enumerate()
    {
        let mut scene = random_scene(&mut rng, &format.name(), source, size);
        (scene.fill, scene.linear_light) =
            (if round % 2 == 0 { Fill::Blur } else { Fill::Address([Address::Mirror; 3]) }, round % 3 == 0);
        let frame = picture(&scene, source, |index, _, _| [0.45, 0.55, 0.4, 0.8][index]);
        let padded = &pad_everywhere(&mut rng, &scene, std::slice::from_ref(&frame), None)[0];
        for c in &scene.layout.components {
            let (expected, samples) = (sample(&scene, &frame, c, 0, 0), scene.geometry.canvas.in_blocks(c.block));
            let tolerance = if scene.layout.float || c.depth > 16 { expected * 1e-5 } else { 0.0 };
            for (x, y) in (0..samples.height).flat_map(|y| (0..samples.width).map(move |x| (x, y))) {
                assert!(
                    (sample(&scene, padded, c, x, y) - expected).abs() <= tolerance,
                    "{format} at {x},{y}: {scene:?}"
                );
            }
        }
    }
}

/// The middle sample of the first component, once `value` at 32x32 is shrunk to 8x8.
fn shrunk(format: &str, adjust: impl Fn(&mut Scene), value: impl FnMut(usize, usize, usize) -> f64) -> [f64; 2] {
    let (source, size) = (Size::new(32, 32), Size::new(8, 8));
    let mut scene = scene(format, source, Rect::whole(size), size);
    adjust(&mut scene);
    let padded = pad_everywhere(&mut Rng::with_seed(11), &scene, &[picture(&scene, source, value)], None);
    [4, 5].map(|y| sample(&scene, &padded[0], &scene.layout.components[0], 4, y))
}

#[test]
fn stripes_shrink_to_188_in_linear_light() {
    let stripes = |_, x: usize, _| (x % 2) as f64;
    assert!((127.0..=128.0).contains(&shrunk("rgb24", |_| {}, stripes)[0]));
    assert_eq!(shrunk("rgb24", |scene| scene.linear_light = true, stripes)[0], 188.0);
}

#[test]
fn the_colour_of_invisible_pixels_does_not_bleed() {
    let dark_and_invisible_white =
        |index, x: usize, _| if index == 3 { (x % 2) as f64 } else { 1.0 - 0.8 * (x % 2) as f64 };
    for format in ["rgba", "yuva420p"] {
        assert_eq!(shrunk(format, |_| {}, dark_and_invisible_white)[0], 51.0);
    }
}

#[test]
fn fields_are_scaled_apart() {
    assert_eq!(shrunk("yuv420p", |scene| scene.interlaced = true, |_, _, y| (y % 2) as f64), [0.0, 255.0]);
}

#[test]
fn a_background_shows_through_alpha() {
    let (size, canvas) = (Size::new(2, 1), Size::new(4, 1));
    let scene = scene("rgba", size, Rect { x: 1, y: 0, size }, canvas);
    let source = picture(&scene, size, |index, x, _| [[1.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.2]][x][index]);
    let blue = picture(&scene, canvas, |index, _, _| [0.0, 0.0, 1.0, 1.0][index]);
    let padded = pad_everywhere(&mut Rng::with_seed(12), &scene, &[source], Some(&blue));
    assert_eq!(bytes(&padded[0], 1), [0, 0, 255, 255, 255, 0, 0, 255, 51, 0, 204, 255, 0, 0, 255, 255]);
}

#[test]
fn opaque_and_translucent_frames_keep_their_order_and_their_look() {
    let mut rng = Rng::with_seed(13);
    for (format, fill) in
        [("rgba", Fill::COLOR), ("argb", Fill::Blur), ("ya8", Fill::COLOR), ("yuva420p10le", Fill::Blur)]
    {
        let source = Size::new(30, 20);
        let mut scene = random_scene(&mut rng, format, source, Size::new(18, 12));
        scene.fill = fill;
        let alpha = scene.layout.components.len() - 1;
        // The last pixel alone is what makes a frame translucent.
        let frames = [1.0, 0.0, 1.0, 1.0, 0.5].map(|corner| {
            let alphas = |x, y| if (x, y) == (29, 19) { corner } else { 1.0 };
            picture(&scene, source, |index, x, y| if index == alpha { alphas(x, y) } else { rng.f64() })
        });
        let mut floats = Padder::for_any_frame(&Backend::Cpu, &scene, None).unwrap();
        for (frame, found) in frames.iter().zip(pad_everywhere(&mut rng, &scene, &frames, None)) {
            let expected = floats.pad(frame.clone()).unwrap();
            for c in &scene.layout.components {
                let samples = scene.geometry.canvas.in_blocks(c.block);
                for (x, y) in (0..samples.height).flat_map(|y| (0..samples.width).map(move |x| (x, y))) {
                    let error = sample(&scene, &found, c, x, y) - sample(&scene, &expected, c, x, y);
                    assert!(error.abs() <= 1.0, "{format} is {error} out at {x},{y} of {c:?}");
                }
            }
        }
    }
}
