//! Borders made of pictures: the address modes, blur and a background.

use crate::support::{BACKENDS, Dir, Frame, picture};

/// The source index for a place that is `at` from the picture's start, or `None` for the colour.
fn address(mode: &str, at: isize, side: usize) -> Option<usize> {
    let side = side as isize;
    let index = match mode {
        "edge" => at.clamp(0, side - 1),
        "wrap" => at.rem_euclid(side),
        "mirror" => at.rem_euclid(2 * side).min(2 * side - 1 - at.rem_euclid(2 * side)),
        _ => at,
    };
    (0..side).contains(&index).then_some(index as usize)
}

/// Runs on every back end, asserts that all write the same bytes, and returns the frames.
#[track_caller]
fn on_every_back_end(dir: &Dir, line: &str) -> Vec<Frame> {
    for backend in BACKENDS {
        let report = dir.gpupad(&format!("{line} --backend {backend} --json --overwrite -o {backend}.y4m")).ok().json();
        assert_eq!(report["backend"], backend);
        assert!(dir.read(&format!("{backend}.y4m")) == dir.read("cpu.y4m"), "{backend} differs from cpu: {line}");
    }
    dir.read_y4m("cpu.y4m")
}

#[test]
fn address_modes_fill_a_border_many_times_the_picture() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (10, 6));
    for fill in ["edge", "mirror", "wrap", "wrap,edge", "color,mirror", "edge,color"] {
        let (across, down) = fill.split_once(',').unwrap_or((fill, fill));
        let expected = Frame::from_fn((90, 50), |x, y| {
            let source = address(across, x as isize - 34, 10).zip(address(down, y as isize - 20, 6));
            source.map_or(&[235, 128, 128][..], |(x, y)| input.at(x, y))
        });
        let color = if fill.contains("color") { "-c white" } else { "" };
        let output = on_every_back_end(&dir, &format!("-i in.y4m -w 90 -h 50 -x 34 -y 20 {color} --fill {fill}"));
        assert_eq!(output[0], expected, "{fill}");
    }
}

#[test]
fn a_mirror_reverses_the_pixels_within_a_packed_pair() {
    let dir = Dir::new();
    dir.clip("in.nut", (16, 8), 1, "-c:v rawvideo -pix_fmt yuyv422");
    dir.gpupad("-i in.nut -w 32 --fill mirror -o out.nut").clean();
    let input = dir.frame("in.nut", "yuv422p");
    assert_eq!(dir.frame("out.nut", "yuv422p"), Frame::from_fn((32, 8), |x, y| input.at(x.min(31 - x), y)));
}

#[test]
fn address_modes_keep_each_field_to_itself() {
    let dir = Dir::new();
    let fields = Frame::from_fn((16, 16), |_, y| [[60], [180]][y % 2]);
    dir.write_y4m("in.y4m", "W16 H16 It Cmono", &[fields.bytes()]);
    for fill in ["edge", "mirror", "wrap"] {
        let (_, output) = dir.pad_to_y4m(&format!("-i in.y4m --margin 20,0 --fill {fill}"));
        assert_eq!(output, Frame::from_fn((16, 56), |_, y| [[60], [180]][y % 2]), "{fill}");
    }
}

#[test]
fn a_portrait_clip_gets_blurred_sides_and_stays_sharp() {
    let dir = Dir::new();
    dir.clip("in.y4m", (1080, 1920), 1, "");
    let (run, output) = dir.pad_to_y4m("-i in.y4m --fit 1280x720 --fill blur");
    let ((left, top), (width, height)) = picture(&run.clean().json());
    assert_eq!((output.size(), top, height), ((1280, 720), 0, 720));
    assert!(width.abs_diff(405) <= 1 && (2 * left + width).abs_diff(1280) <= 2, "{width} wide at {left}");
    let (_, plain) = dir.pad_to_y4m("-i in.y4m --fit 1280x720");
    output.assert_holds(&plain.crop((left, 0), (width, 720)), (left, 0));
    let row: Vec<u16> = (0..left).map(|x| output.at(x, 100)[0]).collect();
    assert!(row.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 6), "the border has an edge: {row:?}");
    assert!(row.iter().max().unwrap() - row.iter().min().unwrap() > 20, "the border is flat: {row:?}");
}

#[test]
fn blur_is_a_gaussian_of_the_frame_enlarged_to_cover() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 96), 1, "");
    let output = on_every_back_end(&dir, "-i in.y4m -w 256 -x -1 --fill blur --blur 8").remove(0);
    output.assert_holds(&dir.read_y4m("in.y4m")[0], (96, 0));
    let expected = dir.decode("-i in.y4m", "-vf scale=256:384,gblur=sigma=8:sigmaV=8:steps=6,crop=256:96", "yuv444p");
    let luma = |frame: &Frame| Frame::from_fn((96, 96), |x, y| [frame.at(x, y)[0]]);
    let psnr = luma(&output).psnr(&luma(&expected[0]));
    assert!(psnr > 32.0, "{psnr} dB");
    let (_, softer) = dir.pad_to_y4m("-i in.y4m -w 256 -x -1 --fill blur --blur 30");
    assert!(luma(&softer).psnr(&luma(&expected[0])) < psnr - 5.0);
}

#[test]
fn a_background_covers_the_canvas_of_a_video() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (32, 16));
    // Three squares in a row, of which a square canvas shows only the middle one.
    let squares = Frame::from_fn((96, 32), |x, _| if (28..68).contains(&x) { [255, 0, 0] } else { [0, 0, 255] });
    dir.write("back.ppm", [b"P6 96 32 255\n".to_vec(), squares.bytes()].concat());
    let frames = on_every_back_end(&dir, "-i in.y4m -w 64 -h 64 --anchor center --background back.ppm");
    frames[0].assert_holds(&input, (16, 24));
    for (frame, (x, y)) in frames.iter().flat_map(|frame| [(0, 0), (63, 0), (32, 63), (2, 30)].map(|at| (frame, at))) {
        let pixel = frame.at(x, y);
        assert!(pixel.iter().zip([81, 90, 240]).all(|(&got, red)| got.abs_diff(red) <= 1), "{pixel:?} at {x},{y}");
    }
}

#[test]
fn a_background_shows_through_alpha() {
    let dir = Dir::new();
    dir.write("in.raw", [255, 0, 0, 255, 255, 0, 0, 128, 255, 0, 0, 0]);
    dir.ffmpeg("-f rawvideo -pix_fmt rgba -s 3x1 -i in.raw in.png");
    dir.write("back.ppm", b"P6 1 1 255\n\x00\x00\xff");
    dir.gpupad("-i in.png -w 4 --background back.ppm -o out.png").clean();
    let output = dir.frame("out.png", "rgba");
    assert_eq!(output.bytes(), [255, 0, 0, 255, 128, 0, 127, 255, 0, 0, 255, 255, 0, 0, 255, 255]);
}

#[test]
fn an_unreadable_background_is_an_error_that_names_it() {
    let dir = Dir::new();
    dir.noise("in.y4m", (32, 16));
    dir.write("text.png", "not a picture");
    for name in ["missing.png", "text.png"] {
        dir.gpupad(&format!("-i in.y4m -w 64 --background {name} -o out.y4m")).fails(1, &[name]);
    }
    assert_eq!(dir.files(), ["in.y4m", "text.png"]);
}
