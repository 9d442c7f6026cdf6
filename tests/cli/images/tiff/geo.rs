//! GeoTIFF: each pixel keeps its place on the ground.

use super::file::{Field, MARGIN, Page, SIZE, pad, read, write};
use crate::support::Dir;

/// A map whose whole coordinates are the corners of pixels (1), or their centres (2).
fn map(page: Page, raster_type: u16) -> Page {
    page.shorts(34735, &[1, 1, 0, 2, 1025, 0, 1, raster_type, 3072, 0, 1, 32633])
}

fn tied(raster_type: u16) -> Page {
    let page = map(Page::noise(SIZE, (1, 1, 8)), raster_type);
    page.doubles(33550, &[10.0, 20.0, 0.0]).doubles(33922, &[0.0, 0.0, 0.0, 5000.0, 9000.0, 0.0])
}

fn sheared(raster_type: u16) -> Page {
    let matrix = [[10.0, 2.0, 0.0, 5000.0], [3.0, -20.0, 0.0, 9000.0], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
    map(Page::noise(SIZE, (1, 1, 8)), raster_type).doubles(34264, matrix.as_flattened())
}

/// Where a point lies that is given in pixels from the picture's corner.
fn ground(page: &Page, x: f64, y: f64) -> [i64; 2] {
    let half = if page.numbers(34735)[7] == 2.0 { 0.5 } else { 0.0 };
    let (x, y, matrix, tie, scale) =
        (x - half, y - half, page.numbers(34264), page.numbers(33922), page.numbers(33550));
    let place = match matrix.len() {
        16 => [0, 4].map(|row| matrix[row] * x + matrix[row + 1] * y + matrix[row + 3]),
        _ => [tie[3] + (x - tie[0]) * scale[0], tie[4] - (y - tie[1]) * scale[1]],
    };
    place.map(|metres| (metres * 1e6).round() as i64)
}

#[test]
fn the_tie_point_or_the_transform_moves() {
    let pages = [tied(1), tied(2), sheared(1), sheared(2)];
    let (moved, scaled) = (pad(&pages, ""), pad(&pages, "--fit 42x40"));
    assert_eq!(moved[0].numbers(33922), [0.0, 0.0, 0.0, 4960.0, 9080.0, 0.0]);
    for ((source, moved), scaled) in pages.iter().zip(moved).zip(scaled) {
        assert_eq!(moved.numbers(34735), source.numbers(34735));
        for (x, y) in [(0.0, 0.0), (21.0, 0.0), (3.5, 10.0)] {
            assert_eq!(ground(&moved, x + 4.0, y + 4.0), ground(source, x, y));
            assert_eq!(ground(&scaled, x * 2.0, y * 2.0 + 10.0), ground(source, x, y));
        }
    }
}

#[test]
fn a_map_that_is_turned_keeps_its_place() {
    for source in [tied(1), sheared(2)] {
        let unique = Page::new(SIZE, (1, 1, 8), |x, y, _| (1 + y * SIZE.0 + x) as u64);
        let source = Page { data: unique.data, ..source };
        let pages: Vec<_> = (2..=8).map(|turn| source.clone().shorts(274, &[turn])).collect();
        for (output, (x, y)) in pad(&pages, "").iter().flat_map(|page| [(page, (4, 4)), (page, (9, 6))]) {
            let number = output.at(x, y)[0] as usize - 1;
            let expected = ground(&source, (number % SIZE.0) as f64 + 0.5, (number / SIZE.0) as f64 + 0.5);
            assert_eq!(ground(output, x as f64 + 0.5, y as f64 + 0.5), expected);
        }
    }
}

#[test]
fn control_points_and_rational_polynomials_move() {
    let points = [[0.0, 0.0, 0.0, 11.0, 50.0, 0.0], [21.0, 9.0, 0.0, 11.5, 49.0, 0.0]];
    let rpc: Vec<_> = (0..92).map(f64::from).collect();
    let page = map(Page::noise(SIZE, (1, 1, 8)), 1).doubles(33922, points.as_flattened()).doubles(50844, &rpc);
    let output = pad(&[page], "--fit 42x40").remove(0);
    assert_eq!(output.numbers(33922), [0.0, 10.0, 0.0, 11.0, 50.0, 0.0, 42.0, 28.0, 0.0, 11.5, 49.0, 0.0]);
    let mut expected = rpc;
    (expected[2], expected[3], expected[7], expected[8]) = (14.5, 6.5, 14.0, 16.0);
    assert_eq!(output.numbers(50844), expected);
}

#[test]
fn the_border_is_the_nodata_value_unless_a_colour_is_given() {
    let page =
        |kind, format, value| map(Page::noise(SIZE, kind), 1).shorts(339, &vec![format; kind.1]).text(42113, value);
    let pages = [
        page((1, 1, 32), 3, "-3.39999999999999996e+38"),
        page((1, 1, 64), 3, "nan"),
        page((1, 3, 16), 2, "-9999").shorts(338, &[0, 0]),
        page((2, 4, 8), 1, "255").shorts(338, &[0]),
        page((1, 1, 4), 1, "7"),
        page((3, 1, 8), 1, "200").shorts(320, &[0x1234; 768]),
    ];
    let expected = [
        vec![(-3.4e38f32).to_bits().into()],
        vec![f64::NAN.to_bits()],
        vec![65536 - 9999; 3],
        vec![255; 4],
        vec![7],
        vec![200],
    ];
    for ((output, source), expected) in pad(&pages, "").iter().zip(&pages).zip(expected) {
        assert_eq!((output.at(0, 0), &output.tags[&42113]), (expected, &source.tags[&42113]));
        assert_eq!(output.at(MARGIN + 1, MARGIN), source.at(1, 0));
    }
    assert_eq!(pad(&pages[3..4], "-c red")[0].at(0, 0), [255, 0, 0, 255]);
}

#[test]
fn a_strip_that_is_left_out_has_no_data() {
    let page = tied(1).text(42113, "9").with(273, Field::Longs(vec![0, 0])).with(279, Field::Longs(vec![0, 0]));
    assert!(pad(&[page.shorts(278, &[5])], "")[0].data.iter().all(|&value| value == 9));
}

#[test]
fn statistics_follow_or_are_called_stale_and_other_formats_name_what_they_lose() {
    let dir = Dir::new();
    let statistics =
        |share| format!("<GDALMetadata><Item name=\"STATISTICS_VALID_PERCENT\">{share}</Item></GDALMetadata>");
    dir.write("in.tif", write(&[tied(1).text(42113, "0").text(42112, &statistics("100"))]));
    dir.gpupad("-i in.tif -w 42 -o out.tif").clean();
    assert_eq!(read(&dir.read("out.tif"))[0].tags[&42112], Field::Text(statistics("50.0000")));
    dir.gpupad("-i in.tif -w 42 -c white -o white.tif").warns(&["statistics"]);
    dir.gpupad("-i in.tif -w 42 -o out.png").warns(&["georeferencing", "nodata"]);
}
