//! `--mask`, and what a border does to a palette.

use super::rect;
use crate::support::{BACKENDS, Dir, Frame, png, warning_codes};

fn entry(index: usize) -> [u8; 3] {
    [index as u8, 255 - index as u8, 7]
}

impl Dir {
    /// An indexed picture's indices, and its palette as exiftool reads it.
    fn indexed(&self, name: &str, size: (usize, usize)) -> (Frame, Vec<u8>) {
        let raw = self.ffmpeg(&format!("-i {name} -f rawvideo -pix_fmt pal8 -")).stdout;
        let indices = Frame::split(&raw[..size.0 * size.1], size, "gray").remove(0);
        (indices, self.tool("exiftool", &format!("-b -Palette {name}")).stdout)
    }
}

/// What the nearest pixel of `source` is, for each pixel of `picture` on `canvas`.
fn nearest(source: &Frame, [left, top, width, height]: [usize; 4], canvas: (usize, usize), border: &[u16]) -> Frame {
    let place = |at: usize, old: usize, new: usize| ((at as f64 + 0.5) * old as f64 / new as f64 + 1e-9) as usize;
    Frame::from_fn(canvas, |x, y| match (x.wrapping_sub(left), y.wrapping_sub(top)) {
        (x, y) if x < width && y < height => source.at(place(x, source.width, width), place(y, source.height, height)),
        _ => border,
    })
}

#[test]
fn a_photo_and_its_mask_get_the_same_rectangle() {
    let dir = Dir::new();
    // Two classes have one colour.
    let palette: Vec<_> = (0..21).map(|index| entry(index.min(19))).collect();
    for (size, expected) in [((500, 333), [0, 107, 640, 426]), ((1242, 375), [0, 223, 640, 193])] {
        dir.still("photo.jpg", size, "yuvj420p");
        assert_eq!(rect(&dir.report("-i photo.jpg --fit 640x640 --exact -o out.jpg"), "picture"), expected);
        let labels = Frame::from_fn(size, |x, y| [[0, 3, 19, 20][(x / 3 + y * y) % 4]]);
        dir.write("mask.png", png::indexed(size, 8, &palette, &labels.bytes()));
        for backend in BACKENDS {
            let report =
                dir.report(&format!("-i mask.png --fit 640x640 --mask -c value:255 --backend {backend} -o out.png"));
            assert_eq!(rect(&report, "picture"), expected);
            let (indices, colors) = dir.indexed("out.png", (640, 640));
            assert_eq!(indices, nearest(&labels, expected, (640, 640), &[255]), "{backend}");
            assert!(colors.starts_with(palette.as_flattened()));
        }
    }
}

#[test]
fn labels_of_any_format_are_scaled_to_the_bit() {
    let dir = Dir::new();
    let mut random = fastrand::Rng::with_seed(17);
    for (pix_fmt, bytes, border) in [("gray16le", 2, &[9][..]), ("rgba", 4, &[9, 9, 9, 255])] {
        dir.write("in.raw", (0..30 * 20 * bytes).map(|_| random.u8(..4) * 85).collect::<Vec<_>>());
        dir.ffmpeg(&format!("-f rawvideo -pix_fmt {pix_fmt} -s 30x20 -i in.raw -update 1 in.png"));
        for (canvas, picture) in [((99, 99), [0, 16, 99, 66]), ((12, 11), [0, 1, 12, 8])] {
            dir.report(&format!("-i in.png --fit {}x{} --mask -c value:9 -o out.png", canvas.0, canvas.1));
            assert_eq!(dir.frame("out.png", pix_fmt), nearest(&dir.frame("in.png", pix_fmt), picture, canvas, border));
        }
    }
}

#[test]
fn what_would_change_a_label_is_refused() {
    let dir = Dir::new();
    dir.write("in.png", png::indexed((2, 1), 8, &(0..256).map(entry).collect::<Vec<_>>(), &[0, 1]));
    for (flags, words) in [
        ("-o out.jpg", &["--mask", "lossless"][..]),
        ("-o out.webp", &["--mask", "indices", "PNG"]),
        ("-c red -o out.png", &["--mask", "palette", "value:N"]),
        ("--fill blur -o out.png", &["--mask", "blended"]),
        ("--filter cubic -o out.png", &["--mask", "--filter"]),
        ("--quality 90 -o out.png", &["--mask", "quality"]),
    ] {
        dir.gpupad(&format!("-i in.png --fit 8x8 --mask {flags}")).fails(2, words);
    }
}

#[test]
fn a_border_gets_a_new_entry_while_there_is_room() {
    let dir = Dir::new();
    for (bits, entries) in [(2, 4), (4, 16), (8, 21)] {
        let palette: Vec<_> = (0..entries).map(entry).collect();
        dir.write("in.png", png::indexed((2, 1), bits, &palette, &[0, 1]));
        dir.report("-i in.png -w 3 -c red -o out.png");
        let (indices, colors) = dir.indexed("out.png", (3, 1));
        assert_eq!(
            (indices.bytes(), colors),
            (vec![0, 1, entries as u8], [palette.as_flattened(), &[255, 0, 0]].concat())
        );

        dir.report("-i in.png -w 2 --pix-fmt pal8 -o in.tiff");
        dir.report("-i in.tiff -w 3 -c red -o out.tiff");
        assert!(usize::from(dir.indexed("out.tiff", (3, 1)).0.at(2, 0)[0]) >= entries, "TIFF of {entries} entries");
    }
    dir.write("in.png", png::indexed((2, 1), 8, &(0..256).map(entry).collect::<Vec<_>>(), &[0, 1]));
    let report = dir.gpupad("-i in.png -w 3 -c red --json --overwrite -o out.png").ok().json();
    assert_eq!(warning_codes(&report), ["palette-entry-replaced"]);
}

#[test]
fn an_output_that_would_change_labels_is_refused() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=32x32 -frames:v 1 -pix_fmt gray -update 1 grey.png");
    dir.ffmpeg("-f lavfi -i testsrc2=s=32x32 -frames:v 1 -pix_fmt gray16be -update 1 deep.png");
    for rest in ["grey.png --pix-fmt gray16be -o o.png", "grey.png -o o.exr", "grey.png -o o.gif", "deep.png -o o.bmp"]
    {
        dir.gpupad(&format!("--mask --margin 2 -i {rest}")).fails(2, &["--mask keeps every value", "PNG"]);
    }
}
