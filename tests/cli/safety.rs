//! No failure costs a file: the output's path holds the old file or the whole new one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::support::{Dir, Run};

/// gpupad, started by a shell after `setup`.
fn after(dir: &Dir, setup: &str, line: &str) -> Command {
    let mut command = dir.program("sh", "-c");
    command.arg(format!("{setup}; exec \"$0\" {line}")).arg(env!("CARGO_BIN_EXE_gpupad"));
    command
}

/// A job that is well under way, and goes on until its standard input is closed.
fn under_way(mut command: Command) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let frame = [&b"FRAME\n"[..], &[128; 320 * 240 * 3 / 2]].concat();
    // Far more than a pipe holds, so the write returns only once most of it has been read.
    let clip = [b"YUV4MPEG2 W320 H240 F25:1 Ip A1:1 C420jpeg\n".to_vec(), frame.repeat(100)].concat();
    child.stdin.as_mut().unwrap().write_all(&clip).unwrap();
    child
}

fn signal(dir: &Dir, child: &Child, name: &str) {
    Run::of(&mut dir.program("sh", &format!("-c 'kill -{name} {}'", child.id()))).ok();
}

#[test]
fn an_existing_output_is_replaced_only_on_request() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 3, "");
    dir.write("out.mp4", "old");
    dir.gpupad("-i in.mp4 -w 80 -o out.mp4").fails(1, &["out.mp4", "--overwrite", "--skip-existing"]);
    dir.gpupad("-i in.mp4 -w 80 -o out.mp4 --skip-existing").ok().says(&["skipped"]);
    dir.gpupad("-i in.mp4 -w 80 -o out.mp4 --overwrite --dry-run").ok();
    dir.gpupad("-i in.mp4 -w 8 -o out.mp4 --overwrite").exits(2);
    assert_eq!(dir.read("out.mp4"), b"old");
    dir.gpupad("-i in.mp4 -w 80 -o out.mp4 --overwrite").clean();
    assert_eq!(dir.video("out.mp4")["width"], 80);
    assert_eq!(dir.files(), ["in.mp4", "out.mp4"]);
}

#[test]
fn an_output_that_is_an_input_is_refused_under_any_name() {
    let dir = Dir::new();
    dir.still("in.png", (16, 16), "rgb24");
    dir.write("back.png", dir.read("in.png"));
    dir.write("list.png", "in.png");
    symlink("in.png", dir.path("soft.png")).unwrap();
    symlink(".", dir.path("here")).unwrap();
    fs::hard_link(dir.path("in.png"), dir.path("hard.png")).unwrap();
    let contents = || dir.files().iter().map(|name| fs::read(dir.path(name)).ok()).collect::<Vec<_>>();
    let before = contents();
    for line in [
        "-i in.png -o in.png",
        "-i in.png -o ./in.png",
        "-i in.png -o soft.png",
        "-i soft.png -o in.png",
        "-i in.png -o hard.png",
        "-i in.png -o here/in.png",
        "-i in.png -o .",
        "-i in.png -o new/../{stem}.{ext}",
        "-i . -o here",
        "-i in.png --background back.png -o back.png",
        "--input-list list.png -o list.png",
    ] {
        dir.gpupad(&format!("{line} -w 32 --overwrite")).fails(2, &["same file"]);
    }
    for line in ["-i - -o in.png < in.png", "-i in.png -o - >> in.png"] {
        Run::of(&mut after(&dir, ":", &format!("{line} -w 32 --overwrite"))).fails(2, &["same file"]);
    }
    assert_eq!(contents(), before);
}

#[test]
fn a_size_limit_or_a_full_disk_fails_and_keeps_the_old_output() {
    let dir = Dir::new();
    dir.clip("in.y4m", (320, 240), 10, "");
    dir.still("in.png", (320, 240), "rgb24");
    for (input, extension) in [("y4m", "y4m"), ("y4m", "mp4"), ("y4m", "mkv"), ("png", "png"), ("png", "jpg")] {
        let (output, line) = (format!("out.{extension}"), format!("-i in.{input} -w 400 --backend cpu --overwrite"));
        dir.write(&output, "old");
        Run::of(&mut after(&dir, "ulimit -f 1", &format!("{line} -o {output}"))).fails(1, &[&output, "too large"]);
        assert_eq!((dir.read(&output), dir.files().len()), (b"old".to_vec(), 3));
        fs::remove_file(dir.path(&output)).unwrap();

        symlink("/dev/full", dir.path(&output)).unwrap();
        dir.gpupad(&format!("{line} -o {output}")).fails(1, &[&output, "no space"]);
        fs::remove_file(dir.path(&output)).unwrap();
    }
    Run::of(&mut after(&dir, ":", "-i in.png --format null --json > /dev/full")).fails(1, &["standard output"]);
}

#[test]
fn a_signal_leaves_the_old_output_and_no_other_file() {
    let dir = Dir::new();
    dir.write("out.mkv", "old");
    for backend in ["cpu", "opencl"] {
        for (name, code) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
            let line = format!("-i - -w 400 --codec ffv1 --backend {backend} -o out.mkv --overwrite");
            let mut child = under_way(dir.command(&line));
            let _still_open = child.stdin.take();
            signal(&dir, &child, name);
            let status = child.wait().unwrap();
            assert_eq!((status.code(), status.signal().is_some()), (code, code.is_none()), "{name} on {backend}");
            assert_eq!((dir.read("out.mkv"), dir.files().len()), (b"old".to_vec(), 1), "{name} on {backend}");
        }
    }
}

#[test]
fn a_hang_up_is_ignored_under_nohup() {
    let dir = Dir::new();
    let mut child = under_way(after(&dir, "trap '' HUP", "-i - -w 400 --backend cpu -o out.y4m"));
    signal(&dir, &child, "HUP");
    assert!(child.wait().unwrap().success());
    assert_eq!(dir.video("out.y4m")["nb_read_frames"], "100");
}

#[test]
fn a_file_that_appears_during_the_job_is_kept() {
    for (flag, code, word) in [("", 1, "appeared"), ("--skip-existing", 0, "skipped")] {
        let dir = Dir::new();
        let child = under_way(dir.command(&format!("-i - -w 400 --backend cpu -o out.y4m {flag}")));
        assert!(!dir.exists("out.y4m"));
        dir.write("out.y4m", "theirs");
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8_lossy(&output.stderr).contains(word), "{output:?}");
        assert_eq!((dir.read("out.y4m"), dir.files().len()), (b"theirs".to_vec(), 1));
    }
}

#[test]
fn two_processes_that_race_leave_one_whole_file() {
    for (flag, winners) in [("", 1), ("--overwrite", 2)] {
        let dir = Dir::new();
        let start = |width| under_way(dir.command(&format!("-i - -w {width} --backend cpu -o out.y4m {flag}")));
        let mut racers = [start(400), start(480)];
        racers.iter_mut().for_each(|child| drop(child.stdin.take()));
        assert_eq!(racers.iter_mut().map(|child| child.wait().unwrap()).filter(|end| end.success()).count(), winners);
        assert_eq!(dir.video("out.y4m")["nb_read_frames"], "100");
        assert_eq!(dir.files(), ["out.y4m"]);
    }
}

#[test]
fn a_new_file_follows_the_umask() {
    let dir = Dir::new();
    dir.still("in.png", (16, 16), "rgb24");
    for (umask, mode) in [("022", 0o644), ("007", 0o660)] {
        Run::of(&mut after(&dir, &format!("umask {umask}"), &format!("-i in.png -w 32 -o {umask}.png"))).ok();
        assert_eq!(dir.path(format!("{umask}.png")).metadata().unwrap().mode() & 0o777, mode);
    }
}

#[test]
fn a_link_is_written_through() {
    let dir = Dir::new();
    dir.still("in.png", (16, 16), "rgb24");
    dir.write("store/old.png", "old");
    for target in ["store/old.png", "store/new.png"] {
        symlink(target, dir.path("link.png")).unwrap();
        dir.gpupad("-i in.png -w 32 -o link.png --overwrite").clean();
        assert!(dir.path("link.png").is_symlink());
        assert_eq!(dir.video(target)["width"], 32);
        fs::remove_file(dir.path("link.png")).unwrap();
    }
    symlink("loop.png", dir.path("loop.png")).unwrap();
    dir.gpupad("-i in.png -w 32 -o loop.png --overwrite").fails(1, &["loop.png", "symbolic links"]);
}

#[test]
fn strict_turns_a_warning_into_a_failure_with_nothing_written() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 3, "");
    dir.gpupad("-i in.y4m -w 80 -x 3 --format null").warns(&["x 3 became 2"]);
    for output in ["out.y4m", "-", "new/folder/", "out.y4m --dry-run"] {
        let run = dir.gpupad(&format!("-i in.y4m -w 80 -x 3 --strict -q -o {output}"));
        assert!(run.fails(1, &["--strict", "x 3 became 2"]).stdout.is_empty());
    }
    Run::with_input(&mut dir.command("-i - -w 80 -x 3 --strict -o out.y4m"), &dir.read("in.y4m")).exits(1);
    assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 1);
    dir.gpupad("-i in.y4m -w 80 -x 2 --strict -o out.y4m").clean();
}

#[test]
fn any_legal_name_works() {
    let (dir, long) = (Dir::new(), "é".repeat(123));
    dir.clip("source.mkv", (64, 48), 2, "-c:v ffv1");
    dir.still("source.png", (64, 48), "rgb24");
    let stems: [&[u8]; 11] = [
        b"two words",
        b"a:b",
        b"pipe:0",
        b"concat:x|y",
        b"frame%d",
        b"[a]*{b,c}?",
        b"-dash",
        b"--dashes",
        b"not\xffutf8",
        b"new\nline\x1b[31m",
        long.as_bytes(),
    ];
    for stem in stems {
        for (kind, extension) in [("mkv", "MKV"), ("png", "PNG")] {
            let name = |end: &str| OsStr::from_bytes(&[stem, end.as_bytes(), extension.as_bytes()].concat()).to_owned();
            let (input, output) = (name("."), name("-out."));
            fs::copy(dir.path(format!("source.{kind}")), dir.path(&input)).unwrap();
            let run = Run::of(dir.command("-w 80 --backend cpu --json -i").arg(&input).arg("-o").arg(&output)).clean();
            assert_eq!(run.json()["input"], *input.to_string_lossy());
            assert!(run.stderr.lines().count() == 1 && !run.stderr.contains('\x1b'), "{run}");
            let mut probe = dir.program("ffprobe", "-v error -show_entries stream=width -of csv=p=0 -");
            let width = probe.stdin(File::open(dir.path(&output)).unwrap()).output().unwrap().stdout;
            assert_eq!(width.trim_ascii(), b"80", "{output:?}");
        }
    }
    assert_eq!(dir.files().len(), 2 + 4 * stems.len());
}

#[test]
fn a_wrong_extension_does_not_mislead() {
    let dir = Dir::new();
    dir.clip("clip.mkv", (64, 48), 3, "-c:v ffv1");
    dir.still("still.png", (64, 48), "rgb24");
    for (source, name, frames) in [("clip.mkv", "a.mp4", 3), ("clip.mkv", "b.jpg", 3), ("still.png", "c.jpg", 1)] {
        dir.write(name, dir.read(source));
        let report = dir.gpupad(&format!("-i {name} -w 80 --backend cpu --json -o {name}.mkv")).ok().json();
        assert_eq!(report["frames"], frames);
    }
}

#[test]
fn a_name_cannot_forge_a_message() {
    let run = Run::of(Dir::new().command("-o out.mp4 --json -i").arg("gone\nwarning: \x1b]0;x\x07\u{9b}.mp4")).exits(1);
    assert!(run.stderr.starts_with(r"error: cannot read gone\nwarning: \u{1b}]0;x\u{7}\u{9b}.mp4"), "{run}");
    assert_eq!(run.json()["input"], "gone\nwarning: \x1b]0;x\x07\u{9b}.mp4");
}
