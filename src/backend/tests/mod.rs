//! Every back end against naive oracles, on seeded random scenes. A missing OpenCL device fails these tests.

mod bands;
mod copy;
mod filter;

use std::sync::{Arc, LazyLock};

use fastrand::Rng;

use super::opencl::{Runtime, Tuning};
use super::*;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::{Pixels, Plane, SLACK};
use crate::pad::geometry::Geometry;
use crate::pad::layout::{Extent, Layout};
use crate::pad::plan::Scene;
use crate::pad::request::{Address, Request};
use crate::pad::units::{Rect, Size};

pub(super) static RUNTIME: LazyLock<Arc<Runtime>> =
    LazyLock::new(|| Arc::new(Runtime::open(opencl::choose(None).unwrap(), || {}).unwrap()));

fn under_oclgrind() -> bool {
    RUNTIME.device.name.contains("Oclgrind")
}

/// Oclgrind is a simulator, and about a thousand times slower.
fn rounds(count: usize) -> usize {
    if under_oclgrind() { count.div_ceil(12) } else { count }
}

/// The CPU, then images and buffers, as a CPU device, a discrete GPU and an integrated one each run them.
fn backends(rng: &mut Rng) -> Vec<Backend> {
    let opencl = |(images, in_place, row_per_item): (bool, bool, bool)| {
        let tuning = Tuning {
            // Oclgrind ignores the pitches of an image over host memory.
            in_place: in_place && !(images && under_oclgrind()),
            row_per_item,
            launch_bytes: rng.choice([0, 20_000, 1 << 20]).unwrap(),
            in_flight: rng.usize(1..4),
            ..Tuning::for_device(&RUNTIME, images)
        };
        Backend::OpenCl { runtime: RUNTIME.clone(), tuning, guard: None }
    };
    let tunings = [true, false]
        .into_iter()
        .flat_map(|images| [(images, true, true), (images, false, false), (images, true, false)]);
    [Backend::Cpu].into_iter().chain(tunings.map(opencl)).collect()
}

/// Random bytes in planes with any pitch and alignment, and no more slack than is promised.
struct Noise(Vec<(Vec<u8>, usize, usize, Extent)>);

impl Pixels for Noise {
    fn planes(&self) -> usize {
        self.0.len()
    }

    fn plane(&self, index: usize) -> Plane<'_> {
        let (data, start, pitch, extent) = &self.0[index];
        Plane { data: &data[*start..], pitch: *pitch, extent: *extent }
    }
}

pub(super) fn noise(rng: &mut Rng, layout: &Layout, size: Size, slices: usize) -> Frame {
    let aligned = rng.bool();
    let plane = |extent: Extent| {
        let (start, pitch) = if aligned {
            (0, extent.row_bytes.next_multiple_of(32))
        } else {
            (rng.usize(..9), extent.row_bytes + rng.usize(..9))
        };
        let mut data = vec![0; start + pitch * (extent.rows * slices - 1) + extent.row_bytes + SLACK];
        rng.fill(&mut data);
        (data, start, pitch, extent)
    };
    Frame::new(Noise(layout.extents(size).into_iter().map(plane).collect()))
}

pub(super) fn scene(format: &str, source: Size, picture: Rect, canvas: Size) -> Scene {
    let layout = Layout::of(PixFmt::from_name(format).unwrap()).unwrap();
    let space = ColorTags::NONE.resolve(&layout, source);
    Scene::new(&Request::default(), layout, space, source, Geometry { picture, ..Geometry::whole(canvas) })
}

/// A picture of `size` at a random place on the format's grid, on a canvas of any size.
fn random_scene(rng: &mut Rng, format: &str, source: Size, size: Size) -> Scene {
    let mut scene = scene(format, source, Rect::whole(size), size);
    let grid = scene.layout.grid();
    let (x, y) = (rng.usize(..20) * grid.width, rng.usize(..4) * 2 * grid.height);
    scene.geometry.picture = Rect { x, y, size };
    scene.geometry.canvas = Size::new(x + size.width + rng.usize(..40), y + size.height + rng.usize(..9));
    scene.texels.iter_mut().for_each(|texel| rng.fill(texel));
    scene
}

fn random_modes(rng: &mut Rng) -> [Address; 3] {
    [(); 3]
        .map(|()| rng.choice([Address::Color, Address::Color, Address::Edge, Address::Mirror, Address::Wrap]).unwrap())
}

/// Walks from the picture's start to `index` a step at a time.
pub fn address(mode: Address, index: isize, length: usize) -> Option<usize> {
    let (mut index, length) = (index, length as isize);
    while !(0..length).contains(&index) {
        index = match mode {
            Address::Color => return None,
            Address::Edge => index - index.signum(),
            Address::Wrap => index - index.signum() * length,
            Address::Mirror if index < 0 => -1 - index,
            Address::Mirror => 2 * length - 1 - index,
        };
    }
    Some(index as usize)
}

/// The used bytes of a frame.
fn bytes(frame: &Frame, slices: usize) -> Vec<u8> {
    frame.planes().flat_map(|plane| (0..plane.extent.rows * slices).flat_map(move |y| plane.row(y))).copied().collect()
}

/// Pads `frames` on every back end, checks that all give the same bytes, and returns the CPU's frames.
fn pad_everywhere(rng: &mut Rng, scene: &Scene, frames: &[Frame], background: Option<&Frame>) -> Vec<Frame> {
    let mut expected = Vec::new();
    for (number, backend) in backends(rng).into_iter().enumerate() {
        let mut padder = Padder::new(&backend, scene, background.cloned()).unwrap();
        let kinds = [BackendKind::Cpu, BackendKind::OpenClImage, BackendKind::OpenClBuffer];
        assert_eq!(padder.kind(), kinds[number.div_ceil(3)]);
        // The second round draws on canvases that have their bars from the first.
        for round in 0..2 {
            let order: Vec<usize> =
                if round == 0 { (0..frames.len()).rev().collect() } else { (0..frames.len()).collect() };
            let mut padded: Vec<Frame> =
                order.iter().flat_map(|&index| padder.push(frames[index].clone()).unwrap()).collect();
            padded.extend(padder.drain().unwrap());
            assert_eq!(padded.len(), frames.len());
            if number == 0 && round == 0 {
                let copy = |frame: &Frame| {
                    let extents = scene.layout.extents(scene.geometry.canvas);
                    Frame::build(&extents, scene.geometry.depth, |plane, y, row| {
                        row.copy_from_slice(frame.plane(plane).row(y))
                    })
                    .unwrap()
                };
                expected = padded.iter().rev().map(copy).collect();
            }
            for (frame, &index) in padded.iter().zip(&order) {
                let depth = scene.geometry.depth;
                let (found, wanted) = (bytes(frame, depth), bytes(&expected[index], depth));
                let first_difference = found.iter().zip(&wanted).position(|(found, wanted)| found != wanted);
                assert_eq!(first_difference, None, "back end {number}, round {round}, frame {index} of {scene:?}");
                assert_guards(frame, depth);
            }
        }
    }
    expected
}

/// Pooled memory starts as zero, and nothing may be written after a row's last chunk.
fn assert_guards(frame: &Frame, slices: usize) {
    for plane in frame.planes() {
        let used = plane.extent.row_bytes.next_multiple_of(crate::pad::plan::CHUNK);
        let rows = plane.data.chunks(plane.pitch).take(plane.extent.rows * slices);
        let mut guards = rows.flat_map(|row| &row[used..]).chain(&plane.data[plane.data.len() - SLACK..]);
        assert!(guards.all(|&byte| byte == 0), "a guard byte was overwritten");
    }
}

/// Runs the tests of this module again with Oclgrind as the only device. It finds the stray accesses
/// and races that a CPU runtime forgives and a GPU does not.
#[test]
fn kernels_are_clean_under_oclgrind() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let run = std::process::Command::new("oclgrind")
        .args(["--data-races", "--check-api", "--log"])
        .args([&log, &std::env::current_exe().unwrap()])
        .args(["backend::tests::copy::random", "backend::tests::filter::random", "--test-threads=1"])
        .env("XDG_CACHE_HOME", folder.path())
        .output()
        .expect("oclgrind is installed");
    let report = String::from_utf8_lossy(&run.stdout);
    assert!(run.status.success() && report.contains("5 passed"), "{report}{}", String::from_utf8_lossy(&run.stderr));
    let findings = std::fs::read_to_string(log).unwrap();
    assert!(findings.trim().is_empty(), "{}", findings.chars().take(3000).collect::<String>());
}
