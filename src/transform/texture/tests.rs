//! Whole chains of levels against naive oracles. A missing OpenCL device fails these tests.

use fastrand::Rng;

use super::chain::Chain;
use crate::backend::{Backend, BackendKind, Choice, Engine, Fallback, Host, Workload};
use crate::decide::TexturePlan;
use crate::pad::geometry::Geometry;
use crate::pad::request::{Address, Fill, Request};
use crate::pad::units::{Rect, Size};
use crate::texture::tests::{ALPHA_MODE, ELEMENTS, LEVELS, VIEW_FORMATS, Words, noise};
use crate::texture::{self, Header, Level, Pixel, TexelFormat};

struct Padded {
    format: TexelFormat,
    sources: Vec<Level>,
    header: Header,
    levels: Vec<Level>,
}

fn pad(file: &[u8], request: &Request, geometry: Geometry, backend: &Backend) -> (Padded, BackendKind) {
    let (source, sources) = texture::parse(file).unwrap();
    let plan = TexturePlan::new(source.clone(), geometry);
    let chain = Chain::new(request, None, backend.clone(), &plan).unwrap();
    let (levels, kind) = (chain.run(sources.clone(), &|_| {}).unwrap(), chain.kind().unwrap());
    let mut written = Vec::new();
    texture::write(&plan.canvas, &levels, &mut written).unwrap();
    let (header, levels) = texture::parse(&written).unwrap();
    assert_eq!((header.tail, &header.format), (0, &source.format));
    (Padded { format: source.format, sources, header, levels }, kind)
}

fn on_cpu(file: &[u8], request: &Request, geometry: Geometry) -> Padded {
    pad(file, request, geometry, &Backend::Cpu).0
}

fn placed(size: Size, (x, y): (usize, usize), canvas: Size) -> Geometry {
    Geometry { picture: Rect { x, y, size }, ..Geometry::whole(canvas) }
}

fn filled(modes: [Address; 3]) -> Request {
    Request { fill: Some(Fill::Address(modes)), color: Some("#c08040".parse().unwrap()), ..Request::default() }
}

/// The source index at `index` of a canvas whose picture starts at `offset`.
fn address(mode: Address, index: usize, offset: usize, length: usize) -> Option<usize> {
    crate::backend::tests::address(mode, index as isize - offset as isize, length)
}

fn pixels(format: &TexelFormat, level: &Level, slice: usize) -> Vec<Pixel> {
    level.pixels(format, slice, 0..level.size.height).unwrap()
}

#[test]
fn random_texels_come_back_to_the_bit_in_every_format_on_every_back_end() {
    use Address::*;
    let mut rng = Rng::with_seed(1);
    let choices = [
        (Choice::Cpu, BackendKind::Cpu),
        (Choice::OpenClImage, BackendKind::OpenClImage),
        (Choice::OpenClBuffer, BackendKind::OpenClBuffer),
    ];
    for (choice, wanted) in choices {
        let backend =
            Engine::new(choice, None, Host::LIBRARY).backend(Workload::Light, &Fallback::default()).unwrap().0;
        for ((number, name, bytes, side), volume) in VIEW_FORMATS.into_iter().flat_map(|f| [(f, false), (f, true)]) {
            let [width, height, depth] = [rng.usize(1..20), rng.usize(1..6), rng.usize(1..4)];
            let [x, y, z] = [rng.usize(..9), rng.usize(..4), if volume { rng.usize(..3) } else { 0 }];
            let [across, down] = [x + width + rng.usize(..9), y + height + rng.usize(..4)];
            let flat: &[_] = if side == 1 { &[Color, Edge, Mirror, Wrap] } else { &[Color, Wrap] };
            let modes = [flat, flat, &[Color, Edge, Mirror, Wrap]].map(|modes| *rng.choice(modes).unwrap());

            let (size, texels) =
                (Size::new(width * side, height * side), noise(&mut rng, width * height * depth * bytes));
            let words = Words::dx10(size, number);
            let words = if volume { words.volume(depth) } else { words.with(ELEMENTS, depth) };
            let geometry = placed(size, (x * side, y * side), Size::new(across * side, down * side));
            let geometry =
                if volume { Geometry { depth: z + depth + rng.usize(..3), z, ..geometry } } else { geometry };
            let request = filled(modes);
            let (Padded { format, levels, .. }, kind) = pad(&words.file(&texels), &request, geometry, &backend);
            assert_eq!((kind, levels[0].slices), (wanted, if volume { geometry.depth } else { depth }));

            let solid = format.solid(request.color()).unwrap();
            for index in 0..levels[0].slices * down * across {
                let (slice, row, column) = (index / across / down, index / across % down, index % across);
                let source = || {
                    let row = address(modes[2], slice, z, depth)? * height + address(modes[1], row, y, height)?;
                    Some(&texels[(row * width + address(modes[0], column, x, width)?) * bytes..][..bytes])
                };
                let found = levels[0].texel(&format, slice, column, row);
                assert_eq!(found, source().unwrap_or(&solid), "{name} {modes:?} at {column},{row},{slice}");
            }
        }
    }
}

/// Black and white are in every format's palette at once, so even new blocks have to show them exactly.
#[test]
fn borders_of_blocks_follow_pixels_at_any_size() {
    use Address::*;
    let mut rng = Rng::with_seed(2);
    for (number, name, bytes, _) in VIEW_FORMATS.into_iter().filter(|format| format.3 == 4) {
        let format = texture::parse(&Words::dx10(Size::ONE, number).file(&[0; 16])).unwrap().0.format;
        for _ in 0..25 {
            let size = Size::new(rng.usize(1..14), rng.usize(1..14));
            let mut texels = vec![0; size.width.div_ceil(4) * size.height.div_ceil(4) * bytes * 2];
            for texel in texels.chunks_mut(bytes) {
                let pixels = [(); 16].map(|()| if rng.bool() { [1.0; 4] } else { [0.0, 0.0, 0.0, 1.0] });
                format.encode(&pixels, texel).unwrap();
            }
            let (x, y) = (rng.usize(..4) * 4, rng.usize(..4) * 4);
            let canvas = Size::new(x + size.width + rng.usize(..14), y + size.height + rng.usize(..14));
            let modes = [(); 3].map(|()| rng.choice([Color, Edge, Mirror, Wrap]).unwrap());
            let request = Request { color: Some("white".parse().unwrap()), ..filled(modes) };
            let file = Words::dx10(size, number).volume(2).file(&texels);
            let geometry = Geometry { depth: 4, z: 1, ..placed(size, (x, y), canvas) };
            let Padded { sources, levels, .. } = on_cpu(&file, &request, geometry);

            for slice in 0..4 {
                let source = address(modes[2], slice, 1, 2).map(|slice| pixels(&format, &sources[0], slice));
                for (index, found) in pixels(&format, &levels[0], slice).into_iter().enumerate() {
                    let row = address(modes[1], index / canvas.width, y, size.height);
                    let place = row.zip(address(modes[0], index % canvas.width, x, size.width));
                    let wanted = source.as_ref().zip(place).map_or(1.0, |(all, (y, x))| all[y * size.width + x][0]);
                    assert!((found[0] - wanted).abs() < 0.04, "{name} {size} {modes:?}: {found:?} for {wanted}");
                }
            }
            for (column, row) in
                (0..size.width / 4).flat_map(|column| (0..size.height / 4).map(move |row| (column, row)))
            {
                let found = levels[0].texel(&format, 2, x / 4 + column, y / 4 + row);
                assert_eq!(found, sources[0].texel(&format, 1, column, row), "{name}: a whole block changed");
            }
        }
    }
}

#[test]
fn edge_and_mirror_lose_nothing_in_bc1_to_bc5() {
    let mut rng = Rng::with_seed(3);
    for (number, name, bytes, _) in VIEW_FORMATS[24..31].iter().copied() {
        for (mode, size) in [(Address::Edge, Size::new(10, 7)), (Address::Mirror, Size::new(12, 8))] {
            let file = Words::dx10(size, number).file(&noise(&mut rng, 6 * bytes));
            let Padded { format, sources, levels, .. } =
                on_cpu(&file, &filled([mode; 3]), placed(size, (16, 4), Size::new(45, 22)));
            let source = pixels(&format, &sources[0], 0);
            for (index, found) in pixels(&format, &levels[0], 0).into_iter().enumerate() {
                let (x, y) = (address(mode, index % 45, 16, size.width), address(mode, index / 45, 4, size.height));
                assert_eq!(found, source[y.unwrap() * size.width + x.unwrap()], "{name} {mode:?}");
            }
        }
    }
}

#[test]
fn a_transparent_border_leaves_a_partial_block_its_colours() {
    // Opaque red and green by turns, which have no room for black between them.
    let block = [255, 255, 0, 0, 0, 0, 0, 0, 0, 0xf8, 0xe0, 0x07, 0x44, 0x44, 0x44, 0x44];
    let (size, request) = (Size::new(2, 4), Request { color: "transparent".parse().ok(), ..Request::default() });
    let Padded { format, levels, .. } =
        on_cpu(&Words::dx10(size, 77).file(&block), &request, placed(size, (0, 0), Size::new(4, 4)));
    let found = pixels(&format, &levels[0], 0);
    assert_eq!(found[..2], [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
    assert_eq!([found[2][3], found[3][3]], [0.0; 2]);
}

#[test]
fn mipmaps_are_copied_while_the_offset_is_whole_and_then_rebuilt() {
    let (mut rng, size) = (Rng::with_seed(4), Size::new(8, 8));
    let file = Words::dx10(size, 61).with(LEVELS, 4).with(ELEMENTS, 2).file(&noise(&mut rng, 2 * (64 + 16 + 4 + 1)));
    let Padded { sources, header, levels, .. } =
        on_cpu(&file, &Request::default(), placed(size, (6, 4), Size::new(16, 16)));
    assert_eq!(header.levels, 5);
    for layer in 0..2 {
        for y in 0..4 {
            assert_eq!(levels[1].row(layer, 2 + y), [&[0; 3], sources[1].row(layer, y), &[0]].concat());
        }
        for level in 2..5 {
            let side = 16 >> level;
            for (x, y) in (0..side * side).map(|index| (index % side, index / side)) {
                let four = (0..4).map(|i| f32::from(levels[level - 1].row(layer, 2 * y + i / 2)[2 * x + i % 2]));
                assert!((f32::from(levels[level].row(layer, y)[x]) - four.sum::<f32>() / 4.0).abs() < 0.501);
            }
        }
    }
}

#[test]
fn block_mipmaps_are_copied_only_on_the_block_grid() {
    let (mut rng, size) = (Rng::with_seed(5), Size::new(16, 16));
    let file = Words::dx10(size, 80).with(LEVELS, 3).file(&noise(&mut rng, (16 + 4 + 1) * 8));
    let Padded { format, sources, header, levels } =
        on_cpu(&file, &Request::default(), placed(size, (8, 8), Size::new(32, 32)));
    assert_eq!(header.levels, 3, "a partial chain keeps its length");
    assert_eq!(&levels[1].row(0, 2)[8..24], sources[1].row(0, 1));
    let above = pixels(&format, &levels[1], 0);
    for (index, found) in pixels(&format, &levels[2], 0).into_iter().enumerate() {
        let mean = [0, 1, 16, 17].map(|step| above[index / 8 * 32 + index % 8 * 2 + step][0]).iter().sum::<f32>() / 4.0;
        assert!((found[0] - mean).abs() < 0.07, "{found:?} for {mean}");
    }
}

#[test]
fn a_rebuilt_level_is_a_mean_of_what_can_be_seen() {
    let second_level = |dxgi, alpha_mode, color: &str, texel: [u8; 4]| {
        let size = Size::new(2, 1);
        let file = Words::dx10(size, dxgi).with(LEVELS, 2).with(ALPHA_MODE, alpha_mode).file(&texel.repeat(3));
        let request = Request { color: Some(color.parse().unwrap()), ..Request::default() };
        on_cpu(&file, &request, placed(size, (1, 0), Size::new(4, 1))).levels[1].row(0, 0).to_vec()
    };
    assert_eq!(second_level(28, 1, "black", [200, 0, 0, 255]), [100, 0, 0, 255].repeat(2));
    assert_eq!(second_level(29, 1, "black", [255; 4]), [188, 188, 188, 255].repeat(2), "sRGB");
    assert_eq!(second_level(28, 1, "transparent", [200, 0, 0, 254]), [200, 0, 0, 127].repeat(2), "straight");
    assert_eq!(second_level(28, 2, "transparent", [200, 0, 0, 254]), [100, 0, 0, 127].repeat(2), "premultiplied");
    assert_eq!(second_level(28, 4, "transparent", [200, 0, 0, 254]), [100, 0, 0, 127].repeat(2), "custom");
    assert_eq!(second_level(42, 0, "black", [1, 2, 3, 4]), [0, 0, 0, 0, 1, 2, 3, 4], "integers are picked");
}

#[test]
fn a_volume_shrinks_along_its_depth_too() {
    let size = Size::new(2, 2);
    let file = Words::dx10(size, 61).volume(2).with(LEVELS, 2).file(&[200; 9]);
    let Padded { levels, .. } =
        on_cpu(&file, &Request::default(), Geometry { depth: 5, z: 1, ..Geometry::whole(size) });
    let column = |level: &Level| (0..level.slices).map(|slice| level.row(slice, 0)[0]).collect::<Vec<_>>();
    // Each slice of the second level covers two and a half of the first's.
    assert_eq!(levels.iter().map(column).collect::<Vec<_>>(), [vec![0, 200, 200, 0, 0], vec![120, 40], vec![80]]);
}

#[test]
fn a_blur_keeps_the_texels_of_the_picture_in_every_format() {
    let (mut rng, size) = (Rng::with_seed(6), Size::new(8, 8));
    let request = Request { fill: Some(Fill::Blur), ..Request::default() };
    for (number, name, bytes, side) in VIEW_FORMATS {
        let (full, half) = (8 / side, 4 / side);
        let texels = noise(&mut rng, 2 * (full * full + half * half) * bytes);
        let file = Words::dx10(size, number).with(ELEMENTS, 2).with(LEVELS, 2).file(&texels);
        let Padded { sources, levels, .. } = on_cpu(&file, &request, placed(size, (8, 0), Size::new(24, 8)));
        for (level, count) in [(0, full), (1, half)] {
            for row in 0..count {
                assert_eq!(
                    &levels[level].row(1, row)[count * bytes..][..count * bytes],
                    sources[level].row(1, row),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_scaled_picture_keeps_its_colour_in_every_format() {
    let size = Size::new(8, 8);
    for (number, name, _, side) in VIEW_FORMATS {
        let format = texture::parse(&Words::dx10(Size::ONE, number).file(&[0; 16])).unwrap().0.format;
        let texel = format.solid("#4080c0".parse().unwrap()).unwrap();
        let file = Words::dx10(size, number).volume(1).file(&texel.repeat(64 / side / side));
        let geometry = Geometry { depth: 2, ..placed(Size::new(12, 12), (4, 0), Size::new(20, 12)) };
        let request = filled([Address::Color; 3]);
        let Padded { levels, .. } = on_cpu(&file, &request, geometry);
        let [inside, outside] =
            [texel, format.solid(request.color()).unwrap()].map(|texel| format.decode(&texel).unwrap()[0]);
        for slice in 0..2 {
            for (index, found) in pixels(&format, &levels[0], slice).into_iter().enumerate() {
                let wanted = if slice == 0 && (4..16).contains(&(index % 20)) { inside } else { outside };
                assert!((0..4).all(|c| (found[c] - wanted[c]).abs() < 0.005), "{name}: {found:?} for {wanted:?}");
            }
        }
    }
}
