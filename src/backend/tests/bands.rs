//! Floats in bands, against the same scene in floats as a whole.

use super::filter::picture;
use super::*;
use crate::backend::floats::ThroughFloats;
use crate::pad::color::Siting;
use crate::pad::request::{Fill, Filter};

const FORMATS: &[&str] = &[
    "gray",
    "gray16be",
    "ya8",
    "rgb24",
    "rgba",
    "rgb565le",
    "rgba64be",
    "gbrapf32le",
    "yuv420p",
    "yuv410p",
    "yuv440p",
    "nv12",
    "yuyv422",
    "yuv420p16le",
    "yuva420p",
    "yuva422p10le",
    "yuva420p16be",
];

/// The bytes that `frames` give, one after another through the same stage.
fn through_floats(
    backend: &Backend,
    scene: &Scene,
    background: Option<&Frame>,
    band_rows: Option<usize>,
    frames: &[Frame],
) -> Vec<u8> {
    let (mut stage, kind) = ThroughFloats::with_bands(backend, scene, background, band_rows).unwrap();
    assert_eq!(kind, backend.kind());
    let mut all = Vec::new();
    for frame in frames {
        let mut done = Vec::new();
        stage.push(frame.clone(), &mut done).unwrap();
        assert_eq!(done.len(), 1);
        all.extend(bytes(&done[0], 1));
    }
    all
}

/// Checks bands of a random height on each of `backends`, with random settings for all that `scene` leaves open.
fn check(rng: &mut Rng, backends: &[Backend], mut scene: Scene, background: Option<&Frame>) {
    scene.linear_light = rng.bool();
    scene.interlaced = rng.bool();
    scene.filter = rng.choice(Filter::NAMES).unwrap().1;
    scene.sigma = rng.choice([0.5, 3.0, 11.0, 200.0]).unwrap();
    scene.space.siting = rng.choice([Siting(0.0, 0.5), Siting(0.5, 0.5), Siting(0.0, 0.0), Siting(0.5, 1.0)]).unwrap();
    scene.space.premultiplied = scene.layout.alpha && rng.usize(..4) == 0;
    let frames = [0, 1].map(|_| picture(&scene, scene.source, |_, _, _| rng.f64()));
    let whole = through_floats(&Backend::Cpu, &scene, background, None, &frames);
    for (number, backend) in backends.iter().enumerate() {
        let rows = rng.usize(1..30);
        let banded = through_floats(backend, &scene, background, Some(rows), &frames);
        assert!(banded == whole, "back end {number} differs in bands of {rows} rows: {scene:?}");
    }
}

/// The CPU on every round, and OpenCL, which is slower to set up, on some.
fn backends_for(rng: &mut Rng, round: usize) -> Vec<Backend> {
    if round.is_multiple_of(10) { backends(rng) } else { vec![Backend::Cpu] }
}

fn random_size(rng: &mut Rng) -> Size {
    let tallest = rng.choice([4, 30, 120]).unwrap();
    Size::new(rng.usize(1..40), rng.usize(1..tallest))
}

#[test]
fn a_scaled_picture_is_the_same_in_bands() {
    let mut rng = Rng::with_seed(14);
    for round in 0..680 {
        let source = random_size(&mut rng);
        let size = random_size(&mut rng);
        let scene = random_scene(&mut rng, FORMATS[round % FORMATS.len()], source, size);
        let backends = backends_for(&mut rng, round);
        check(&mut rng, &backends, scene, None);
    }
}

#[test]
fn a_blur_is_the_same_in_bands() {
    let mut rng = Rng::with_seed(15);
    for round in 0..680 {
        let source = random_size(&mut rng);
        let size = if rng.bool() { source } else { random_size(&mut rng) };
        let mut scene = random_scene(&mut rng, FORMATS[round % FORMATS.len()], source, size);
        scene.fill = Fill::Blur;
        // Bars tall enough that some bands have none of the picture.
        let above = rng.usize(..8) * scene.layout.grid().height;
        scene.geometry.picture.y += above;
        scene.geometry.canvas.height += above + rng.usize(..40);
        let backends = backends_for(&mut rng, round);
        check(&mut rng, &backends, scene, None);
    }
}

#[test]
fn a_background_shows_through_the_same_in_bands() {
    let mut rng = Rng::with_seed(16);
    let formats = ["ya8", "rgba", "rgba64be", "gbrapf32le", "yuva420p", "yuva422p10le", "yuva420p16be"];
    for round in 0..280 {
        let source = random_size(&mut rng);
        let size = if rng.bool() { source } else { random_size(&mut rng) };
        let scene = random_scene(&mut rng, formats[round % formats.len()], source, size);
        let background = picture(&scene, scene.geometry.canvas, |_, _, _| rng.f64());
        let backends = backends_for(&mut rng, round);
        check(&mut rng, &backends, scene, Some(&background));
    }
}
