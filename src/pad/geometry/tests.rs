use super::*;
use crate::pad::request::PadSpec;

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
        let request = Request { fit: Some(crate::pad::request::Fit(asked)), ..Request::default() };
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
