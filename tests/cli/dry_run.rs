//! A dry run tells what the real run will do, at little cost.

use crate::support::{Dir, Run};

/// Writes one picture as `in.dds` and as `in.png`. It goes from clear on the left to opaque on the right.
fn translucent(dir: &Dir) {
    let pixel = |index: u32| [200, (index / 32 * 8) as u8, 50, (index % 32 * 255 / 31) as u8];
    let rgba: Vec<u8> = (0..32 * 32).flat_map(pixel).collect();
    dir.write_dds("in.dds", (32, 32), &rgba);
    dir.write("in.rgba", rgba);
    dir.ffmpeg("-f rawvideo -pix_fmt rgba -s 32x32 -i in.rgba -update 1 in.png");
}

/// Asserts of each job that its dry run writes nothing and gives the real run's report. Each is marked with whether
/// it warns.
#[track_caller]
fn assert_foreseen(dir: &Dir, jobs: &[(&str, bool)]) {
    let mut differences = Vec::new();
    for &(line, warns) in jobs {
        let before = dir.files();
        let mut planned = dir.gpupad(&format!("{line} --json --dry-run")).ok().json();
        assert_eq!((&planned["status"], dir.files()), (&"planned".into(), before), "{line}");
        let run = dir.gpupad(&format!("{line} --json")).ok();
        assert_eq!(!run.warnings().is_empty(), warns, "{run}");
        let real = run.json();
        for field in ["status", "frames"] {
            planned[field] = real[field].clone();
        }
        if planned != real {
            differences.push(format!("{line}\n  dry:  {planned}\n  real: {real}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_report_of_a_video_is_foreseen() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 3, "");
    dir.clip("alpha.mkv", (64, 48), 3, "-c:v ffv1 -pix_fmt yuva444p -vf format=yuva444p,lutyuv=a=128");
    dir.clip("opaque.mkv", (64, 48), 3, "-c:v ffv1 -pix_fmt yuva444p");
    dir.clip_with_data("data.ts");
    dir.ffmpeg("-i in.mp4 -f lavfi -i sine=d=0.12 -c:v copy -c:a flac -metadata title=Tone sound.mkv");
    assert_foreseen(
        &dir,
        &[
            ("-i in.mp4 -w 80 -o a.mp4", false),
            ("-i in.mp4 --fit 96x96 --codec ffv1 --backend opencl -o b.mkv", false),
            ("-i in.mp4 -w 81 -x 3 --backend cpu -o c.mp4", true),
            ("-i in.mp4 -w 80 --frames 1 -o d.png", false),
            ("-i in.mp4 -w 80 --backend cpu --format null", false),
            ("-i alpha.mkv -w 80 --codec h264 --backend cpu -o e.mp4", true),
            ("-i opaque.mkv -w 80 --codec h264 --backend cpu -o opaque.mp4", false),
            ("-i data.ts -w 80 --backend cpu -o f.mkv", true),
            ("-i sound.mkv -w 80 --backend cpu -o g.mkv", false),
            ("-i sound.mkv -w 80 --backend cpu -o h.webm", true),
            ("-i sound.mkv -w 80 --backend cpu -o i.y4m", true),
        ],
    );
}

#[test]
fn the_report_of_an_animation_or_a_still_is_foreseen() {
    let dir = Dir::new();
    translucent(&dir);
    dir.clip("in.gif", (32, 32), 3, "-pix_fmt rgb8");
    dir.clip("in.apng", (32, 32), 3, "-pix_fmt rgb24");
    dir.still("in.jpg", (32, 32), "yuvj420p");
    dir.still("deep.png", (32, 32), "rgb48be");
    assert_foreseen(
        &dir,
        &[
            ("-i in.gif -w 48 --backend cpu -o a.gif", false),
            ("-i in.apng -w 48 --backend cpu -o b.apng", false),
            ("-i in.apng -w 48 -x 40 --backend cpu -o c.webp", true),
            ("-i in.png -w 48 -o d.png", false),
            ("-i in.png -w 48 -o e.jpg", true),
            ("-i in.png -w 48 -o f.tiff", false),
            ("-i in.jpg --fit 64x48 -o g.jpg", false),
            ("-i in.jpg -w 48 -x 3 -o h.jpg", true),
            ("-i deep.png -w 48 -o i.bmp", true),
        ],
    );
}

#[test]
fn the_report_of_a_texture_is_foreseen() {
    let dir = Dir::new();
    translucent(&dir);
    dir.still("deep.png", (32, 32), "rgb48be");
    dir.write("tail.dds", [&dir.read("in.dds")[..], b"tail"].concat());
    assert_foreseen(
        &dir,
        &[
            ("-i in.dds -w 48 -o a.dds", false),
            ("-i tail.dds -w 48 -o b.dds", true),
            ("-i in.dds -w 48 -o c.png", false),
            ("-i in.dds -w 48 -o d.jpg", true),
            ("-i in.dds -w 48 -o e.bmp", false),
            ("-i in.dds -w 48 -o f.exr", false),
            ("-i in.png -w 48 -o g.dds", false),
            ("-i deep.png -w 48 -x 40 -o h.dds", true),
        ],
    );
}

#[test]
fn the_report_of_a_copy_is_foreseen() {
    let dir = Dir::new();
    translucent(&dir);
    dir.clip("in.mp4", (64, 48), 3, "");
    dir.clip_with_data("data.ts");
    dir.still("in.jpg", (32, 32), "yuvj420p");
    assert_foreseen(
        &dir,
        &[
            ("-i in.mp4 -o a.mp4", false),
            ("-i in.mp4 -o b.mkv", false),
            ("-i data.ts -o c.mkv", true),
            ("-i in.jpg -o d.jpg", false),
            ("-i in.png -o e.png", false),
            ("-i in.dds -o f.dds", false),
        ],
    );
}

#[test]
fn a_texture_with_alpha_is_laid_over_the_colour_as_an_image_is() {
    let dir = Dir::new();
    translucent(&dir);
    let [from_image, from_texture] = ["png", "dds"].map(|kind| {
        dir.gpupad(&format!("-i in.{kind} --margin 8 -c blue -o {kind}.jpg")).warns(&["alpha"]);
        dir.frame(&format!("{kind}.jpg"), "rgb24")
    });
    assert!(matches!(from_image.at(8, 24), [..16, ..16, 240..=255]), "{:?} is not blue", from_image.at(8, 24));
    from_texture.assert_holds(&from_image, (0, 0));
}

#[test]
fn a_strict_dry_run_fails_where_the_real_run_does() {
    let dir = Dir::new();
    translucent(&dir);
    for input in ["in.png", "in.dds"] {
        for flag in ["", "--dry-run"] {
            dir.gpupad(&format!("-i {input} --margin 8 --strict {flag} -o out.jpg")).fails(1, &["--strict", "alpha"]);
        }
    }
    assert!(!dir.exists("out.jpg"));
}

#[test]
fn a_dry_run_does_not_paint_the_canvas() {
    const PEAK: &str = "import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
sys.exit(code)";
    let dir = Dir::new();
    translucent(&dir);
    let megabytes = |line: &str| -> u32 {
        let mut command = dir.command_through("python3", &format!("-c '{PEAK}'"), &format!("{line} --dry-run"));
        Run::of(&mut command).ok().text().trim().parse().unwrap()
    };
    for files in ["-i in.png -o out.jpg", "-i in.png -o out.png", "-i in.png -o out.dds", "-i in.dds -o out.png"] {
        let [small, large] = [64, 16384].map(|side| megabytes(&format!("{files} -w {side} -h {side} -c red")));
        // One 8-bit plane of that canvas is 256 MB.
        assert!(large < small + 64, "{files}: {large} MB, against {small} MB for a small canvas");
    }
}

#[test]
fn a_dry_run_counts_every_colour_of_a_large_picture_for_a_palette() {
    let dir = Dir::new();
    let (width, height) = (2400, 2400);
    let mut pixels = vec![0; width * height * 3];
    // Thinning 2400 rows to 2048 passes over this one.
    let row = pixels[6 * width * 3..][..width * 3].as_chunks_mut::<3>().0;
    row.iter_mut()
        .enumerate()
        .for_each(|(x, pixel)| *pixel = [(x % 16 * 16) as u8, (x / 16 % 16 * 16) as u8, (x / 256 * 24) as u8]);
    dir.write("in.ppm", [format!("P6 {width} {height} 255\n").into_bytes(), pixels].concat());
    for output in ["-o out.gif", "--pix-fmt pal8 -o out.png"] {
        dir.gpupad(&format!("-i in.ppm -w iw+16 --strict --dry-run {output}")).fails(1, &["colors-reduced"]);
    }
}
