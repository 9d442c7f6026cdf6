//! Cut, corrupt and senseless input: no panic, no hang, no stray file, and an exit code to trust.

use std::net::TcpListener;
use std::{fs, io};

use fastrand::Rng;

use crate::support::{Dir, Run};

/// `seed` with a few bytes changed, added or taken out.
fn mutate(seed: &str, alphabet: &[u8], rng: &mut Rng) -> String {
    let mut bytes = seed.as_bytes().to_vec();
    for _ in 0..rng.usize(1..4) {
        let (at, new) = (rng.usize(..bytes.len()), alphabet[rng.usize(..alphabet.len())]);
        match rng.u8(..3) {
            0 => bytes[at] = new,
            1 => bytes.insert(at, new),
            _ => drop(bytes.remove(at)),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Asserts that a run ended in one of `codes`, said why, and left a file only if it did not fail. Removes that file.
#[track_caller]
fn assert_orderly(dir: &Dir, run: &Run, codes: &[i32], before: &[String]) {
    assert!(run.code.is_some_and(|code| codes.contains(&code)) && !run.stderr.contains("panicked"), "{run}");
    let failed = matches!(run.code, Some(1 | 2));
    assert_eq!(run.stderr.lines().any(|line| line.starts_with("error: ")), failed, "{run}");
    let new: Vec<_> = dir.files().into_iter().filter(|name| !before.contains(name)).collect();
    assert_eq!(new.len(), usize::from(!failed), "{new:?} after {run}");
    new.iter().for_each(|name| fs::remove_file(dir.path(name)).unwrap());
}

#[test]
fn a_cut_video_gives_what_could_be_read_and_exit_3() {
    let dir = Dir::new();
    for (kind, options) in [("mp4", "-g 5 -movflags +faststart"), ("mkv", "-g 5"), ("ts", "-g 5"), ("y4m", "")] {
        dir.clip(&format!("whole.{kind}"), (160, 120), 50, options);
        let whole = dir.read(&format!("whole.{kind}"));
        dir.write(&format!("cut.{kind}"), &whole[..whole.len() * 6 / 10 / 188 * 188 + 100]);
        let line = "-w 192 --codec ffv1 --backend cpu --json -o out.mkv";

        dir.gpupad(&format!("-i cut.{kind} {line} --strict")).fails(1, &["--strict"]);
        assert!(!dir.exists("out.mkv"));

        let run = dir.gpupad(&format!("-i cut.{kind} {line}")).exits(3);
        let (report, frames) = (run.json(), dir.frames("out.mkv", "yuv420p"));
        assert_eq!((&report["status"], &report["frames"]), (&"damaged".into(), &frames.len().into()), "{kind}");
        assert!((15..45).contains(&frames.len()), "{} frames of {kind}", frames.len());
        frames[10].assert_holds(&dir.frames(&format!("whole.{kind}"), "yuv420p")[10], (0, 0));
        let has_position = |text: &str| text.replace(kind, "").contains(|c: char| c.is_ascii_digit());
        assert!(run.warnings().into_iter().any(has_position), "{run}");

        dir.gpupad(&format!("-i whole.{kind} {line} --overwrite")).clean();
        fs::remove_file(dir.path("out.mkv")).unwrap();
    }
}

#[test]
fn a_file_with_no_picture_fails_by_name() {
    let dir = Dir::new();
    dir.write("empty.mp4", "");
    dir.write("empty.png", "");
    dir.write("words.mkv", "not a video\n".repeat(100));
    dir.write("header.y4m", "YUV4MPEG2 W64 H48 F25:1 Ip A1:1 C420jpeg\n");
    dir.ffmpeg("-f lavfi -i sine=d=0.1 sound.wav");
    dir.clip("index-last.mp4", (64, 48), 20, "");
    dir.write("index-last.mp4", &dir.read("index-last.mp4")[..1000]);
    let before = dir.files();
    for name in &before {
        dir.gpupad(&format!("-i {name} -w iw+16 --backend cpu -o out.mkv")).fails(1, &[name]);
        assert_eq!(dir.files(), before);
    }
}

#[test]
fn neither_a_name_nor_a_playlist_reaches_the_network() {
    let (dir, server) = (Dir::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.ts", server.local_addr().unwrap());
    let playlist =
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n");
    dir.write("list.m3u8", &playlist);
    dir.write("disguised.mp4", &playlist);
    dir.write("list.ffconcat", format!("ffconcat version 1.0\nfile '{url}'\n"));
    for input in ["list.m3u8", "disguised.mp4", "list.ffconcat", &url] {
        dir.gpupad(&format!("-i {input} -w iw+16 -o out.mkv")).fails(1, &[input]);
    }
    Run::with_input(&mut dir.command("-i - -w iw+16 -o out.mkv"), playlist.as_bytes()).exits(1);
    dir.clip("in.y4m", (64, 48), 1, "");
    dir.gpupad(&format!("-i in.y4m -w 80 -o {url}")).exits(1);
    dir.gpupad(&format!("-i in.y4m -w 80 --background {url} -o out.mkv")).exits(1);
    assert_eq!(server.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 1, "");
    let (long, deep) = ("1+".repeat(2100) + "iw", "(".repeat(200) + "iw" + &")".repeat(200));
    for flags in [format!("-w {long}"), format!("-w {deep}"), "-w 1e300".into(), "--fit 70000x10".into()] {
        dir.gpupad(&format!("-i in.y4m {flags} -o out.y4m")).fails(2, &[]);
    }
    dir.write("huge.y4m", "YUV4MPEG2 W60000 H60000 F25:1 Ip A1:1 C420jpeg\nFRAME\n");
    dir.write("huge.pgm", "P5 60000 60000 255\n");
    for name in ["huge.y4m", "huge.pgm"] {
        dir.gpupad(&format!("-i {name} --fit 64x64 -o out.y4m")).fails(1, &[name]);
    }
    assert!(!dir.exists("out.y4m"));
}

#[test]
fn mutated_flags_work_or_are_usage_errors() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(6));
    dir.still("in.png", (16, 12), "rgb24");
    let before = dir.files();
    for (flag, seed) in [
        ("-w", "max(iw,ih)+if(gt(a,1),4,2)"),
        ("--margin", "2,iw/8,mod(7,4),0"),
        ("--pad", r"pad=w='max(iw\,9)':h=ih+2:x=-1:color=red@0.5"),
        ("--color", "#ff8000c0"),
        ("--color", "SteelBlue@0.25"),
    ] {
        for _ in 0..15 {
            let value = mutate(seed, b"01()+-/,:;=@#.'\\ xe\t\x1b\xc3", &mut rng);
            let run = Run::of(dir.command("-i in.png -o out.png").arg(format!("{flag}={value}")));
            assert!(!run.stderr.contains('\x1b'), "{run}");
            assert_orderly(&dir, &run, &[0, 2], &before);
        }
    }
}

#[test]
fn mutated_templates_write_one_file_or_none() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(7));
    dir.still("in.png", (16, 12), "rgb24");
    let before = dir.files();
    for _ in 0..30 {
        let template = format!("./{}", mutate("a/{dir}/{stem}-b.{ext}", b"{}/% e", &mut rng));
        assert_orderly(&dir, &Run::of(dir.command("-i in.png -w 20 -o").arg(template)), &[0, 1, 2], &before);
    }
}

#[test]
fn cut_and_corrupted_media_end_in_order() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(8));
    for kind in ["mp4", "mkv", "ts", "y4m", "avi", "gif", "jpg", "png", "webp", "tiff"] {
        let name = format!("in.{kind}");
        match kind {
            "jpg" | "png" | "webp" | "tiff" => dir.ffmpeg(&format!("-f lavfi -i testsrc=s=48x32 -frames:v 1 {name}")),
            _ => dir.ffmpeg(&format!("-f lavfi -i testsrc=s=48x32 -frames:v 8 -pix_fmt yuv420p {name}")),
        };
        let (whole, before) = (dir.read(&name), dir.files());
        for round in 0..8 {
            let mut bytes = whole.clone();
            if round < 3 {
                bytes.truncate(rng.usize(..whole.len()));
            } else {
                // Every other round aims at the header.
                let reach = if round % 2 == 0 { whole.len() } else { whole.len().min(200) };
                (0..4).for_each(|_| bytes[rng.usize(..reach)] = rng.u8(..));
            }
            dir.write(&name, bytes);
            let run = dir.gpupad(&format!("-i {name} --fit 64x64 --backend cpu -o out.{kind}"));
            assert_orderly(&dir, &run, &[0, 1, 3], &before);
        }
    }
}

#[test]
fn a_cut_shows_in_other_formats_and_through_a_pipe() {
    let dir = Dir::new();
    let noise = "-f lavfi -i testsrc2=s=96x64:d=1,noise=alls=30:allf=t";
    dir.ffmpeg(&format!(
        "{noise} -c:v ffv1 in.nut -movflags +faststart in.mp4 in.gif in.avi -frames:v 1 in.exr -frames:v 1 in.jpg"
    ));
    for name in ["in.nut", "in.mp4", "in.gif", "in.avi", "in.exr", "in.jpg"] {
        let whole = dir.read(name);
        Run::with_input(&mut dir.command("-i - -w 112 --format null"), &whole).clean();
        let cut = &whole[..whole.len() * 7 / 10];
        dir.write(&format!("cut-{name}"), cut);
        dir.gpupad(&format!("-i cut-{name} -w 112 --format null")).exits(3).says(&["cut short"]);
        Run::with_input(&mut dir.command("-i - -w 112 --format null"), cut).exits(3);
    }
    dir.ffmpeg(&format!("{noise} -g 5 -movflags frag_keyframe+empty_moov fragments.mp4"));
    let whole = dir.read("fragments.mp4");
    let last = whole.windows(4).rposition(|kind| kind == b"moof").unwrap();
    dir.write("fragments.mp4", &whole[..last + 16]);
    dir.gpupad("-i fragments.mp4 -w 112 --format null").exits(3);
}

#[test]
fn whole_files_with_odd_durations_are_not_damaged() {
    let dir = Dir::new();
    dir.write("streamed.avi", dir.ffmpeg("-f lavfi -i testsrc=s=64x48:r=1/3:d=9 slow.flv -f avi -").stdout);
    dir.gpupad("-i slow.flv streamed.avi -w 80 --format null").clean();
}

#[test]
fn a_part_of_a_playlist_is_an_input_too() {
    let dir = Dir::new();
    dir.clip("part.mp4", (64, 48), 2, "");
    dir.write("list.ffconcat", "ffconcat version 1.0\nfile 'part.mp4'\n");
    dir.gpupad("-i list.ffconcat -w 80 --overwrite -o part.mp4").fails(2, &["same file"]);
}
