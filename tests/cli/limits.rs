//! The largest picture that the reference promises, and the first that it does not.

use crate::support::{Dir, png};

const SIDE: usize = 16384;

/// Writes a picture `SIDE` wide that is white in its top left and bottom right quarters, and returns its rows.
fn quarters(dir: &Dir, height: usize) -> Vec<Vec<u8>> {
    let row = |y| if y < height / 2 { [255, 0] } else { [0, 255] }.map(|byte| [byte; SIDE / 16]).concat();
    let rows: Vec<_> = (0..height).map(row).collect();
    dir.write("in.png", png::write((SIDE, height), |y| &rows[y]));
    rows
}

#[test]
fn a_picture_is_padded_up_to_the_limit() {
    let dir = Dir::new();
    // The small one shows that a failure is the size's doing.
    for (height, canvas) in [(16, 24), (SIDE - 8, SIDE)] {
        let rows = quarters(&dir, height);
        dir.gpupad(&format!("-i in.png -h {canvas} -y 8 -c white --overwrite -o out.png")).clean();
        let (size, padded) = png::read(&dir.read("out.png"));
        assert_eq!(size, (SIDE, canvas));
        assert!(padded[..8].iter().flatten().all(|&byte| byte == 255), "the border is not white");
        assert!(padded[8..] == rows, "the picture has changed");
    }
}

#[test]
fn a_picture_at_the_limit_is_copied() {
    let dir = Dir::new();
    let rows = quarters(&dir, SIDE);
    dir.gpupad("-i in.png -o out.png").clean();
    let (size, copied) = png::read(&dir.read("out.png"));
    assert_eq!(size, (SIDE, SIDE));
    assert!(copied == rows, "the picture has changed");
}

#[test]
fn a_picture_at_the_limit_is_fitted() {
    let dir = Dir::new();
    quarters(&dir, SIDE);
    dir.gpupad("-i in.png --fit 96x64 -c #808080 -o out.png").ok();
    let fitted = dir.frame("out.png", "gray");
    assert_eq!(fitted.size(), (96, 64));
    let places = [(4, 32), (32, 16), (64, 16), (32, 48), (64, 48), (92, 32)];
    assert_eq!(places.map(|(x, y)| fitted.at(x, y)[0]), [128, 255, 0, 0, 255, 128]);
}

#[test]
fn a_picture_past_the_limit_is_refused_by_naming_the_limit() {
    let dir = Dir::new();
    for (size, limit) in [((SIDE, SIDE + 1), "268435456"), ((65536, 8), "65535")] {
        let row = vec![255; size.0 / 8];
        dir.write("in.png", png::write(size, |_| &row));
        let run = dir.gpupad("-i in.png --fit 64x64 --json -o out.png").fails(1, &["in.png", "limit"]);
        assert!(run.stderr.replace(',', "").contains(limit), "{run}");
        assert!(!["broken", "damaged"].iter().any(|word| run.stderr.contains(word)), "{run}");
        assert_eq!(run.json()["error_code"], "too-large");
        assert_eq!(dir.files(), ["in.png"]);
    }
}
