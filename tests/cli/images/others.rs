//! The kinds of media that are refused by their names.

use crate::support::{Dir, Run};

#[track_caller]
fn assert_refused(dir: &Dir, name: &str, kind: &str) {
    let run = dir.gpupad(&format!("-i {name} --margin 2 --json -o out.png")).fails(1, &[kind, "cannot read"]);
    assert_eq!(run.json()["error_code"], "unsupported", "{run}");
    assert!(!run.stderr.contains("damaged") && !dir.exists("out.png"), "{run}");
}

/// A little-endian TIFF of one grey pixel, with further `tags` of one number each.
fn tiff(tags: &[(u16, u32)]) -> Vec<u8> {
    let own = [(256, 1), (257, 1), (258, 8), (259, 1), (262, 1), (273, 8), (277, 1), (278, 1), (279, 1)];
    let all: std::collections::BTreeMap<_, _> = own.iter().chain(tags).copied().collect();
    let mut file = [&b"II*\0\x0a\0\0\0\x80\0"[..], &(all.len() as u16).to_le_bytes()].concat();
    for (tag, value) in all {
        file.extend([&tag.to_le_bytes()[..], &[4, 0, 1, 0, 0, 0], &value.to_le_bytes()].concat());
    }
    [file, vec![0; 4]].concat()
}

#[test]
fn a_kind_that_cannot_be_read_is_named_and_its_preview_is_left_alone() {
    let dir = Dir::new();
    dir.still("preview.jpg", (16, 16), "yuvj420p");
    let kinds: [(&[u8], &str); 15] = [
        (b"II*\0\x10\0\0\0CR\x02\0", "RAW (CR2)"),
        (b"\0\0\0\x18ftypcrx \0\0\0\x01crx isom", "RAW (CR3)"),
        (b"FUJIFILMCCD-RAW 0201", "RAW (RAF)"),
        (b"IIRO\x08\0\0\0", "RAW (ORF)"),
        (b"IIU\0\x18\0\0\0", "RAW (RW2)"),
        (b"\xabKTX 11\xbb\r\n\x1a\n", "KTX texture"),
        (b"\xabKTX 20\xbb\r\n\x1a\n", "KTX2"),
        (b"8BPS\0\x01", "PSD"),
        (b"8BPS\0\x02", "PSB"),
        (b"gimp xcf v011\0", "XCF"),
        (b"%PDF-1.7\n", "PDF"),
        (b"sB\x13\0\x4d\0", "Basis"),
        (b"\x13\xab\xa1\x5c\x04\x04\x01", "ASTC"),
        (b"PVR\x03", "PVR"),
        (b"II\xbc\x01", "JPEG XR"),
    ];
    for (start, kind) in kinds {
        let file = [start, &dir.read("preview.jpg")].concat();
        dir.write("misnamed.jpg", &file);
        assert_refused(&dir, "misnamed.jpg", kind);
        Run::with_input(&mut dir.command("-i - --margin 2 -o out.png"), &file).fails(1, &[kind]);
    }
}

#[test]
fn camera_raw_that_looks_like_tiff_is_known_by_its_tags_or_its_extension() {
    let dir = Dir::new();
    for (name, tags, kind) in [
        ("a.NEF", &[][..], "RAW (NEF)"),
        ("a.arw", &[], "RAW (ARW)"),
        ("a.pef", &[], "RAW (PEF)"),
        ("dng.tif", &[(50706, 0x0401)], "RAW (DNG)"),
        ("mosaic.tif", &[(262, 32803)], "camera RAW"),
        ("preview.tif", &[(254, 1), (271, 0), (330, 10)], "camera RAW"),
    ] {
        dir.write(name, tiff(tags));
        assert_refused(&dir, name, kind);
    }
    dir.write("plain.tif", tiff(&[]));
    dir.gpupad("-i plain.tif --margin 2 -o plain.png").ok();
    dir.write("png.nef", dir.read("plain.png"));
    dir.gpupad("-i png.nef --margin 2 -o again.png").ok();
}

#[test]
fn a_drawing_is_padded_or_named_as_this_ffmpeg_allows() {
    let dir = Dir::new();
    dir.write("in.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="8" height="6"></svg>"#);
    if dir.ffmpeg("-decoders").text().contains("librsvg") {
        dir.gpupad("-i in.svg --margin 2 -o drawn.png").ok().says(&["12x10"]);
    } else {
        assert_refused(&dir, "in.svg", "SVG");
    }
}

#[test]
fn a_gif_keeps_the_colour_under_its_clear_pixels() {
    let dir = Dir::new();
    let mut encoder = gif::Encoder::new(Vec::new(), 2, 1, &[10, 20, 30, 200, 100, 50]).unwrap();
    encoder.write_frame(&gif::Frame::from_indexed_pixels(2, 1, [0, 1], Some(1))).unwrap();
    dir.write("in.gif", encoder.into_inner().unwrap());
    dir.gpupad("-i in.gif -w 3 -o out.gif").clean();
    let file = dir.read("out.gif");
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(&file[..]).unwrap();
    assert_eq!(*decoder.read_next_frame().unwrap().unwrap().buffer, [10, 20, 30, 255, 200, 100, 50, 0, 0, 0, 0, 255]);
}

#[test]
fn a_pnm_stays_the_kind_of_map_that_it_is() {
    let dir = Dir::new();
    dir.write("in.pnm", b"P5\n2 1\n255\n\x10\x20");
    dir.gpupad("-i in.pnm -w 3 -o out.pnm").clean();
    assert_eq!(dir.read("out.pnm"), b"P5\n3 1\n255\n\x10\x20\0");
}

#[test]
fn a_density_that_differs_across_and_down_is_the_shape_of_the_pixels() {
    let dir = Dir::new();
    let tags = [
        ("png", "-PNG:PixelsPerUnitX=8000 -PNG:PixelsPerUnitY=4000 -PNG:PixelUnits=meters", "PNG-pHYs:PixelsPerUnit?"),
        ("jpg", "-JFIF:XResolution=200 -JFIF:YResolution=100 -JFIF:ResolutionUnit=inches", "JFIF:?Resolution"),
        ("tif", "-XResolution=200 -YResolution=100 -ResolutionUnit=inches", "IFD0:?Resolution"),
    ];
    for (format, density, name) in tags {
        dir.still(&format!("in.{format}"), (96, 64), if format == "jpg" { "yuvj444p" } else { "rgb24" });
        dir.tool("exiftool", &format!("{density} in.{format}"));
        // It prints as 0.48 by 0.64 inches.
        let report = dir.gpupad(&format!("-i in.{format} --fit 200x200 --json -o out.{format}")).clean().json();
        assert_eq!(crate::support::picture(&report).1, (150, 200), "{format}");
        let found = dir.tags(&format!("out.{format}"));
        let [across, down] = ["X", "Y"].map(|axis| found[name.replace('?', axis)].as_f64().unwrap());
        assert_eq!(across, down, "{format}");
    }
}

#[test]
fn a_lossless_jpeg_does_not_become_lossy_unseen() {
    let dir = Dir::new();
    dir.clip("in.jpg", (32, 32), 1, "-c:v ljpeg -pix_fmt bgr24 -update 1");
    dir.gpupad("-i in.jpg --margin 8 -o out.jpg").warns(&["lossless", "lossy"]);
}

#[test]
fn exif_that_libtiff_would_refuse_stays_out_of_a_tiff() {
    let dir = Dir::new();
    dir.still("in.jpg", (32, 32), "yuvj420p");
    dir.tool("exiftool", "-JFIF:all= -EXIF:Artist=Ann -EXIF:ResolutionUnit#=65535 in.jpg");
    dir.gpupad("-i in.jpg --margin 8 -o out.tif").ok();
    assert_eq!(dir.tool("tiffinfo", "out.tif").stderr, "");
    assert_eq!(dir.tags("out.tif")["IFD0:Artist"], "Ann");
}
