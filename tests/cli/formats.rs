//! Each of FFmpeg's pixel formats, and what each minor image format holds, is kept or is named.

use serde_json::Value;

use crate::support::{BACKENDS, Dir, Run, warning_codes};

/// How many files one `ffmpeg` takes at once, within the usual limit on open files.
const AT_ONCE: usize = 64;

struct Format {
    name: String,
    /// Whether it is planes of whole texels, and so must be padded as it is.
    whole_texels: bool,
    /// Whether swscale reads it, so that its border can be checked.
    readable: bool,
    grey: bool,
}

fn formats(dir: &Dir) -> Vec<Format> {
    let list = dir.ffmpeg("-pix_fmts").text();
    let rows = list.lines().skip_while(|line| !line.starts_with("---")).skip(1);
    let rows = rows.map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|row| !row[0].contains('H'));
    let format = |row: Vec<&str>| Format {
        name: row[1].to_owned(),
        whole_texels: !row[0].contains(['P', 'B']) && !row[1].starts_with("bayer") && row[1] != "uyyvyy411",
        readable: row[0].starts_with('I'),
        grey: row[2] == "1" || row[2] == "2",
    };
    rows.map(format).collect()
}

/// Runs `ffmpeg` with an input and its outputs for each item. `outputs` also gets the input's number.
fn ffmpeg_each<T>(
    dir: &Dir,
    items: &[T],
    input: impl Fn(&T) -> String,
    outputs: impl Fn(usize, &T) -> String,
) -> String {
    let run = |items: &[T]| {
        let words = items.iter().map(&input).chain(items.iter().enumerate().map(|(n, item)| outputs(n, item)));
        dir.ffmpeg(&format!("-filter_threads 1 {}", words.collect::<Vec<_>>().join(" "))).stderr
    };
    items.chunks(AT_ONCE).map(run).collect()
}

/// Writes a 24x16 frame of noise as `in/NAME.nut` in every format that NUT can hold, and returns those.
fn noise_in_nut(dir: &Dir) -> Vec<Format> {
    let mut random = fastrand::Rng::with_seed(4);
    dir.write("noise.raw", (0..24 * 16 * 16).map(|_| random.u8(..)).collect::<Vec<_>>());
    std::fs::create_dir(dir.path("in")).unwrap();
    let mut formats = formats(dir);
    ffmpeg_each(
        dir,
        &formats,
        |format| format!("-f rawvideo -pixel_format {} -video_size 24x16 -i noise.raw", format.name),
        |n, format| format!("-map {n} -frames:v 1 -c copy in/{}.nut", format.name),
    );
    // NUT stores a format that it has no tag for under the tag of another.
    let listing = ffmpeg_each(
        dir,
        &formats,
        |format| format!("-v info -i in/{}.nut", format.name),
        |n, _| if n == 0 { "-c copy -f null -".to_owned() } else { String::new() },
    );
    formats.retain(|Format { name, .. }| {
        let (_, about) = listing.split_once(&format!("from 'in/{name}.nut'")).unwrap();
        let stream = about.lines().find(|line| line.contains("Video: ")).unwrap();
        let held = stream.split([',', '(']).any(|word| word.trim() == name);
        if !held {
            std::fs::remove_file(dir.path(format!("in/{name}.nut"))).unwrap();
        }
        held
    });
    assert!(formats.len() > 120, "only {} formats", formats.len());
    formats
}

fn report<'a>(reports: &'a [Value], format: &Format) -> &'a Value {
    reports.iter().find(|report| report["input"] == format!("in/{}.nut", format.name)).unwrap()
}

#[test]
fn every_pixel_format_is_kept_to_the_bit_or_named() {
    let dir = Dir::new();
    let formats = noise_in_nut(&dir);
    let pad =
        |backend| dir.gpupad(&format!("-i in --margin 4,8,12,20 -c red --backend {backend} --json -o {backend}/"));
    // A refused format fails its own job only.
    let runs = BACKENDS.map(pad).map(|run| if run.code == Some(0) { run } else { run.exits(1) });
    let reports = runs.each_ref().map(Run::json_lines);
    let (whole, others): (Vec<_>, Vec<_>) = formats.iter().partition(|format| format.whole_texels);

    for format in &whole {
        let file = |backend| dir.read(&format!("{backend}/{}.nut", format.name));
        for (backend, reports) in BACKENDS.into_iter().zip(&reports) {
            let report = report(reports, format);
            assert!(report["status"] == "ok" && report["backend"] == backend, "{report}");
            assert_eq!(report["canvas"]["pix_fmt"], format.name, "{report}");
            assert!(file(backend) == file("cpu"), "{backend} differs from cpu in {}", format.name);
        }
    }
    let outputs = |n, Format { name, readable, .. }: &&Format| {
        let picture = format!("-map {n} -vf crop=24:16:20:4 -pix_fmt {name} -f rawvideo {name}.picture");
        let border = format!("-map {n} -vf crop=8:8:0:24 -pix_fmt rgb24 -f rawvideo {name}.border");
        if *readable { format!("{picture} {border}") } else { picture }
    };
    ffmpeg_each(&dir, &whole, |format| format!("-i cpu/{}.nut", format.name), outputs);
    let noise = dir.read("noise.raw");
    for Format { name, readable, grey, .. } in whole {
        let picture = dir.read(&format!("{name}.picture"));
        // FFmpeg 9 crops Y210 and its kin through another format, which clears their spare bits.
        let uncropped = || dir.ffmpeg(&format!("-i in/{name}.nut -vf crop=iw:ih -pix_fmt {name} -f rawvideo -")).stdout;
        let same = noise.starts_with(&picture) || (name.starts_with("y21") && picture == uncropped());
        assert!(picture.len() >= 24 * 16 && same, "the picture changed in {name}");
        if *readable {
            let border = dir.read(&format!("{name}.border"));
            let right = |pixel: &[u8]| {
                if *grey { (50..90).contains(&pixel[0]) } else { matches!(pixel, [240..=255, ..16, ..16]) }
            };
            assert!(border.chunks(3).all(right), "red is {:?} in {name}", &border[..3]);
        }
    }

    for format in others {
        let report = report(&reports[0], format);
        let name = &format.name;
        if report["error"].to_string().contains(name) || report["warnings"].to_string().contains(name) {
            continue;
        }
        assert_eq!(report["status"], "ok", "{report}");
        // On the way to RGB, chroma at the picture's edge would be mixed with the border's.
        let common = report["canvas"]["pix_fmt"].as_str().filter(|canvas| canvas.starts_with("yuv")).unwrap_or("rgba");
        let pixels = |folder: &str, filter: &str| {
            dir.ffmpeg(&format!("-i {folder}/{name}.nut -vf format={common},{filter} -f rawvideo -")).stdout
        };
        assert!(pixels("cpu", "crop=24:16:20:4") == pixels("in", "null"), "{name} changed without a word: {report}");
    }
}

#[test]
fn p010_keeps_its_samples_in_the_high_bits() {
    let dir = Dir::new();
    let samples = [100u16, 200, 300, 400, 500, 600];
    dir.write_y4m("in.y4m", "W2 H2 Ip C420p10", &[samples.map(u16::to_le_bytes).concat()]);
    let expected = [100u16, 200, 64, 64, 300, 400, 64, 64, 500, 600, 512, 512].map(|code| (code << 6).to_le_bytes());
    for backend in BACKENDS {
        let line = format!("-i in.y4m -w 4 --pix-fmt p010le --format rawvideo --backend {backend} -o -");
        assert_eq!(dir.gpupad(&line).clean().stdout, expected.concat(), "{backend}");
    }
}

#[test]
fn a_format_that_the_container_has_no_tag_for_is_not_stored_as_another() {
    let dir = Dir::new();
    dir.noise("in.y4m", (16, 16));
    let run = dir.gpupad("-i in.y4m -w 32 --pix-fmt p010le -o out.nut");
    if run.code == Some(0) {
        assert_eq!(dir.video("out.nut")["pix_fmt"], "p010le");
    } else {
        run.fails(2, &["p010le"]);
    }
}

#[test]
fn a_minor_image_format_warns_only_if_its_metadata_is_unread() {
    let dir = Dir::new();
    for extension in ["qoi", "ppm", "pam", "pbm", "pfm", "sgi", "pcx", "ras", "jp2", "xwd", "fits"] {
        dir.ffmpeg(&format!("-f lavfi -i testsrc=s=24x16 -frames:v 1 -update 1 in.{extension}"));
        let report = dir.gpupad(&format!("-i in.{extension} --margin 2 --json -o {extension}.png")).ok().json();
        let wanted: &[&str] = if matches!(extension, "xwd" | "fits") { &["metadata-unread"] } else { &[] };
        let codes = warning_codes(&report).into_iter().filter(|code| code.starts_with("metadata"));
        assert_eq!(codes.collect::<Vec<_>>(), wanted, "{report}");
    }
}

#[test]
fn a_portable_map_keeps_its_comments_and_its_maxval() {
    let dir = Dir::new();
    dir.write("in.pgm", b"P5\n# A remark\n2 2 # another\n255\nabcd");
    dir.gpupad("-i in.pgm --margin 2 -o out.pgm").clean();
    assert!(dir.read("out.pgm").starts_with(b"P5\n# A remark\n# another\n6 6\n"));
    dir.frame("out.pgm", "gray").assert_holds(&dir.frame("in.pgm", "gray"), (2, 2));
    for (maxval, bytes) in [(100u16, 1), (127, 1), (1023, 2), (32767, 2)] {
        let samples: Vec<u8> = (0..=maxval).flat_map(|value| value.to_be_bytes()[2 - bytes..].to_vec()).collect();
        dir.write("deep.pgm", [format!("P5 {} 1 {maxval}\n", maxval + 1).as_bytes(), &samples].concat());
        dir.gpupad("-i deep.pgm -h 2 -y 1 --overwrite -o out.pgm").clean();
        let header = format!("P5\n{} 2\n{maxval}\n", maxval + 1);
        assert!(dir.read("out.pgm") == [header.as_bytes(), &vec![0; samples.len()], &samples].concat(), "{maxval}");
    }
    dir.write("odd.pgm", b"P5 2 2 127\nabcdP5 1 1 255\na");
    dir.gpupad("-i odd.pgm --margin 2 -o odd.png").warns(&["maxval", "further pictures"]);
}

#[test]
fn the_one_field_of_a_minor_format_stays_or_is_named() {
    let dir = Dir::new();
    let cases: [(_, _, &[u8], _); 3] =
        [("sgi", 24, b"Teapot\0", "name"), ("qoi", 13, &[1], "linear"), ("pcx", 12, &[44, 1, 44, 1], "density")];
    for (extension, at, field, name) in cases {
        let input = format!("in.{extension}");
        dir.still(&input, (24, 16), "rgb24");
        let mut file = dir.read(&input);
        file[at..at + field.len()].copy_from_slice(field);
        dir.write(&input, file);
        dir.gpupad(&format!("-i {input} --margin 2 -o out.{extension}")).clean();
        assert!(dir.read(&format!("out.{extension}"))[at..].starts_with(field), "{extension}");
        dir.gpupad(&format!("-i {input} --margin 2 -o {extension}.ppm")).warns(&[name]);
    }
}

#[test]
fn each_row_of_an_sgi_file_has_its_end() {
    let dir = Dir::new();
    dir.still("in.png", (24, 16), "gray");
    dir.gpupad("-i in.png --margin 2 -c white -o out.sgi").clean();
    dir.frame("out.sgi", "gray").assert_holds(&dir.frame("in.png", "gray"), (2, 2));
    assert!(dir.read("out.sgi")[512 + 8 * 20..].starts_with(&[28, 255, 0]));
}

#[test]
fn a_gif_names_the_blocks_that_it_loses() {
    let dir = Dir::new();
    dir.still("in.gif", (24, 16), "rgb8");
    let file = dir.read("in.gif");
    dir.write("in.gif", [&file[..file.len() - 1], b"\x21\x42\x02hi\0;more"].concat());
    dir.gpupad("-i in.gif --margin 2 -o out.gif").says(&["unknown GIF extensions", "after the end"]);
}
