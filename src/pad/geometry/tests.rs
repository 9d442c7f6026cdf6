use super::*;
use crate::pad::request::{Anchor, Aspect, Fit, PadSpec, Sides};

fn subject(width: usize, height: usize) -> Subject {
    let grid = Size::new(2, 2);
    Subject {
        size: Size::new(width, height),
        depth: 1,
        sar: Ratio::ONE,
        subsampling: grid,
        offset_grid: grid,
        size_grid: grid,
        grid_reason: "",
    }
}

fn request(spec: &str) -> Request {
    let mut request = Request::default();
    spec.parse::<PadSpec>().unwrap().apply(&mut request).unwrap();
    request
}

/// The canvas, the picture and the number of warnings.
fn outcome(request: &Request, subject: &Subject) -> String {
    let mut warnings = Warnings::default();
    let Geometry { canvas, picture, .. } = Geometry::resolve(request, subject, &mut warnings).unwrap();
    format!("{canvas} {}+{}+{} {}", picture.size, picture.x, picture.y, warnings.iter().count())
}

#[test]
fn sizes_and_offsets_go_to_the_grid_with_a_warning() {
    let cases = [
        ("iw+100", "740x338 640x338+0+0 0"),
        ("0:360:0:11", "640x360 640x338+0+10 1"),
        ("0:360:0:-1", "640x360 640x338+0+10 0"),
        ("oh*2:400:ow-iw:oh-ih", "800x400 640x338+160+62 0"),
        ("701", "700x338 640x338+0+0 1"),
        ("700:x=100", "700x338 640x338+30+0 1"),
        ("aspect=1:y=-1", "640x640 640x338+0+150 0"),
        ("pad_opencl=w='max(iw,700)':h=max(ih\\,400)", "700x400 640x338+0+0 0"),
    ];
    for (spec, expected) in cases {
        assert_eq!(outcome(&request(spec), &subject(640, 338)), expected, "{spec}");
    }
}

#[test]
fn an_odd_picture_never_loses_a_pixel() {
    assert_eq!(outcome(&request("0"), &subject(203, 151)), "204x152 203x151+0+0 2");
    assert_eq!(outcome(&request("205:152:2"), &subject(203, 151)), "204x152 203x151+0+0 2");
    assert_eq!(
        outcome(&request("480"), &Subject { size_grid: Size::ONE, ..subject(450, 463) }),
        "480x463 450x463+0+0 0"
    );
}

#[test]
fn shortcuts_shape_the_canvas() {
    let with = |change: &dyn Fn(&mut Request)| {
        let mut request = Request::default();
        change(&mut request);
        outcome(&request, &subject(100, 50))
    };
    assert_eq!(with(&|r| r.margin = "2,4,6,max(8,1)".parse().ok()), "112x58 100x50+8+2 0");
    assert_eq!(with(&|r| r.margin = "10,iw/5".parse().ok()), "140x70 100x50+20+10 0");
    assert_eq!(
        with(&|r| (r.multiple, r.anchor) = ("32".parse().ok(), "bottom-right".parse().ok())),
        "128x64 100x50+28+14 0"
    );
    assert_eq!(with(&|r| (r.multiple, r.anchor) = ("pow2".parse().ok(), "top".parse().ok())), "128x64 100x50+14+0 0");
    assert_eq!(with(&|r| r.multiple = "7".parse().ok()), "112x56 100x50+0+0 0");
    assert_eq!(with(&|r| (r.fit, r.no_upscale) = ("640x640".parse().ok(), true)), "640x640 100x50+270+294 0");
}

#[test]
fn a_canvas_that_is_too_small_too_large_or_no_number_is_refused() {
    let cases =
        [("100", "640x360"), ("100", "--fit 100x360"), ("-5", "smaller"), ("1e9", "limit"), ("1e300:1e300", "limit")];
    for (spec, words) in cases.into_iter().chain([
        ("ow", "no value"),
        ("1/0", "infinite"),
        ("0:0:x", "no value"),
        ("aspect=1e6", "limit"),
    ]) {
        let error = Geometry::resolve(&request(spec), &subject(640, 360), &mut Warnings::default()).unwrap_err();
        assert!(
            crate::diagnostics::ErrorCode::of(&error).is_usage() && error.to_string().contains(words),
            "{spec}: {error}"
        );
    }
}

#[test]
fn fit_gives_the_size_asked_and_the_shape_of_any_input() {
    let mut rng = fastrand::Rng::with_seed(14);
    for _ in 0..20_000 {
        let mut side = || {
            let most = 1 << rng.usize(..13);
            rng.usize(1..=most)
        };
        let (size, asked) = (Size::new(side(), side()), Size::new(side(), side()));
        let sar = if rng.bool() { Ratio::ONE } else { Ratio::new(rng.i32(1..40), rng.i32(1..40)).unwrap() };
        let subject = Subject { sar, size_grid: Size::ONE, ..subject(size.width, size.height) };
        let request = Request { fit: Some(Fit(asked)), ..Request::default() };
        let Geometry { canvas, picture, sar: pixels, .. } =
            Geometry::resolve(&request, &subject, &mut Warnings::default()).unwrap();
        assert_eq!((canvas, pixels), (asked, Ratio::ONE));
        assert!(picture.x + picture.size.width <= asked.width && picture.y + picture.size.height <= asked.height);
        let shape = size.width as f64 * sar.value() / size.height as f64;
        let exact = (
            (asked.height as f64 * shape).min(asked.width as f64),
            (asked.width as f64 / shape).min(asked.height as f64),
        );
        assert!(
            (picture.size.width as f64 - exact.0).abs() <= 2.0 && (picture.size.height as f64 - exact.1).abs() <= 2.0,
            "{size} {sar} {asked}"
        );
    }
}

#[test]
fn a_frame_of_another_size_is_placed_again_or_shrunk_in_proportion() {
    let request = request("iw+100:ih+40:-1:-1");
    let first = Geometry::resolve(&request, &subject(200, 100), &mut Warnings::default()).unwrap();
    let again = |width, height| first.place_again(&request, &subject(width, height)).unwrap().picture;
    assert_eq!(again(100, 100), Rect { x: 100, y: 20, size: Size::new(100, 100) });
    assert_eq!(again(560, 280), Rect { x: 10, y: 0, size: Size::new(280, 140) });
}

fn sides(sides: [usize; 4]) -> Option<Sides> {
    sides.map(|side| side.to_string()).join(",").parse().ok()
}

#[test]
fn a_fitted_or_shaped_picture_keeps_its_margins_and_its_shape() {
    let mut rng = fastrand::Rng::with_seed(17);
    for round in 0..10_000 {
        let (size, margins) = (Size::new(rng.usize(1..900), rng.usize(1..900)), [(); 4].map(|()| rng.usize(..60)));
        let subject = Subject { offset_grid: Size::ONE, size_grid: Size::ONE, ..subject(size.width, size.height) };
        let (asked, ratio) =
            (Size::new(rng.usize(130..900), rng.usize(130..900)), Ratio::new(rng.i32(5..20), 10).unwrap());
        let anchor = rng.bool().then(|| Anchor(rng.usize(..3), rng.usize(..3)));
        let mut request = Request { margin: sides(margins), anchor, ..Request::default() };
        match round % 2 {
            0 => (request.fit, request.sar) = (Some(Fit(asked)), Some(Aspect(ratio))),
            _ => request.aspect = Some(Aspect(ratio)),
        }
        request.check().unwrap();
        let mut warnings = Warnings::default();
        let Geometry { canvas, picture, sar, .. } = Geometry::resolve(&request, &subject, &mut warnings).unwrap();
        let spare: Vec<_> = picture.sides(canvas).iter().zip(margins).map(|(side, margin)| side - margin).collect();
        assert!(spare[0] + spare[2] == 0 || spare[1] + spare[3] <= 1, "{request:?} on {size}");
        assert!(anchor.is_some() || (spare[2] - spare[0] <= 1 && spare[1] - spare[3] <= 1));
        assert_eq!(warnings.iter().count(), 0);
        if request.fit.is_some() {
            let (width, height) = (picture.size.width as f64 * ratio.value(), picture.size.height as f64);
            let shape = size.width as f64 / size.height as f64;
            assert_eq!((canvas, sar), (asked, ratio));
            assert!(
                (width / shape - height).abs() <= 1.0 || (height * shape - width).abs() <= 2.0,
                "{request:?} on {size}"
            );
        } else {
            assert_eq!(picture.size, size);
            assert!((canvas.height as f64 * ratio.value() - canvas.width as f64).abs() <= 2.0, "{request:?} on {size}");
        }
    }
}

#[test]
fn a_crop_keeps_what_was_asked_for_and_a_trim_leaves_no_bar() {
    let mut rng = fastrand::Rng::with_seed(18);
    for _ in 0..10_000 {
        let subject = subject(2 * rng.usize(30..90), 2 * rng.usize(30..90));
        let cut @ [top, right, bottom, left] = [(); 4].map(|()| rng.usize(1..25));
        let picture = Rect::cropped(subject.size, [left, top, right, bottom]).unwrap();
        let bars = crop::Bars { window: Rect::whole(subject.size), picture, rims: [crop::Rim::Sharp; 4], plain: cut };
        for bars in [None, Some(&bars)] {
            let request = Request { crop: sides(cut).filter(|_| bars.is_none()), ..Request::default() };
            let mut warnings = Warnings::default();
            let crop = crop::resolve(&request, &subject, bars, &mut warnings).unwrap();
            let on_grid = cut.map(|side| if bars.is_some() { side + side % 2 } else { side - side % 2 });
            assert_eq!(crop.sides(subject.size), on_grid);
            assert_eq!(warnings.iter().count(), cut.iter().filter(|side| *side % 2 == 1).count());
        }
    }
}

#[test]
fn every_cell_has_the_margins() {
    let mut rng = fastrand::Rng::with_seed(19);
    for _ in 0..2000 {
        let ([width, height, across, down], margins) =
            ([(); 4].map(|()| rng.usize(1..20)), [(); 4].map(|()| rng.usize(..9)));
        let subject =
            Subject { offset_grid: Size::ONE, size_grid: Size::ONE, ..subject(width * across, height * down) };
        let request =
            Request { cells: Some(Fit(Size::new(width, height))), margin: sides(margins), ..Request::default() };
        let geometry = Geometry::resolve(&request, &subject, &mut Warnings::default()).unwrap();
        let pitch = geometry.cells.unwrap().pitch;
        assert_eq!(geometry.first_cell().sides(pitch), margins);
        assert_eq!(geometry.canvas, Size::new(pitch.width * across, pitch.height * down));
    }
}
