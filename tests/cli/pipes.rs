//! Standard input and output, FIFOs, devices and terminals.

use std::fs;
use std::io::Read;
use std::os::unix::fs::FileTypeExt;
use std::process::Stdio;
use std::thread;

use crate::support::{Dir, Run};

#[test]
fn each_streaming_format_goes_in_and_out_through_pipes() {
    let dir = Dir::new();
    for (name, options, format, probed) in [
        ("y4m", "", "", "yuv4mpegpipe"),
        ("nut", "-c:v rawvideo", "--format nut", "nut"),
        ("mkv", "", "--format mkv", "matroska"),
        ("ts", "", "--format ts", "mpegts"),
        ("mp4", "-movflags frag_keyframe+empty_moov", "--format mp4", "mp4"),
    ] {
        dir.clip(&format!("in.{name}"), (64, 48), 12, options);
        let mut command = dir.command(&format!("-i - -w 96 -x 16 --backend cpu {format} -o -"));
        dir.write("piped", Run::with_input(&mut command, &dir.read(&format!("in.{name}"))).ok().stdout);
        assert!(dir.probe("piped")["format"]["format_name"].as_str().unwrap().contains(probed), "{name}");
        let (source, padded) = (dir.frames(&format!("in.{name}"), "yuv420p"), dir.frames("piped", "yuv420p"));
        assert_eq!((padded.len(), padded[0].size()), (12, (96, 48)), "{name}");
        assert!(padded[11].crop((16, 0), (64, 48)).psnr(&source[11]) > 30.0, "{name}");
    }
}

#[test]
fn a_still_goes_in_and_out_through_pipes() {
    let dir = Dir::new();
    dir.still("in.png", (16, 16), "rgb24");
    let run = Run::with_input(&mut dir.command("-i - --margin 3 --format png -o -"), &dir.read("in.png")).clean();
    dir.write("out.png", run.stdout);
    dir.frame("out.png", "rgb24").assert_holds(&dir.frame("in.png", "rgb24"), (3, 3));
}

#[test]
fn a_closed_pipe_ends_the_job_quietly() {
    let dir = Dir::new();
    dir.clip("in.y4m", (320, 240), 30, "");
    let mut command = dir.command("-i in.y4m -w 400 --backend cpu -o -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 1000]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{output:?}");

    for line in ["--help", "--version", "--man", "--completions zsh", "-i in.y4m in.y4m --format null --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = dir.command(line).arg("-q").stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{line}: {output:?}");
    }
}

#[test]
fn a_closed_standard_error_does_not_stop_the_job() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 2, "");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(dir.command("-i in.y4m -w 80 -x 3 -v -o out.y4m").stderr(writer).status().unwrap().success());
    assert_eq!(dir.video("out.y4m")["width"], 80);
}

#[test]
fn fifos_are_read_and_written_and_stay_fifos() {
    let dir = Dir::new();
    dir.clip("clip.mkv", (64, 48), 5, "");
    Run::of(&mut dir.program("mkfifo", "in.mkv out.mp4")).ok();
    let (input, output, clip) = (dir.path("in.mkv"), dir.path("out.mp4"), dir.read("clip.mkv"));
    thread::spawn(move || fs::write(input, clip));
    let reader = thread::spawn(move || fs::read(output).unwrap());
    dir.gpupad("-i in.mkv -w 80 --backend cpu -o out.mp4").clean();
    assert!(dir.path("out.mp4").metadata().unwrap().file_type().is_fifo());
    dir.write("read.mp4", reader.join().unwrap());
    assert_eq!(dir.video("read.mp4")["nb_read_frames"], "5");
}

#[test]
fn null_outputs_do_the_work_and_write_nothing() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 5, "");
    for output in ["-o /dev/null", "-o /dev/null --format mp4", "--format null -o -", "--format null -o out.mp4"] {
        assert_eq!(dir.gpupad(&format!("-i in.y4m -w 80 --backend cpu --json {output}")).clean().json()["frames"], 5);
    }
    dir.ffmpeg("-i in.y4m -f lavfi -i sine=d=0.2 sound.mkv");
    dir.gpupad("-i sound.mkv -w 80 --backend cpu -o /dev/null").clean();
    assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
    assert_eq!(dir.files(), ["in.y4m", "sound.mkv"]);
}

#[test]
fn standard_streams_are_not_shared() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 1, "");
    dir.gpupad("-i in.y4m -o - --json").fails(2, &["--json", "-o -"]);
    dir.gpupad("-i in.y4m -o /dev/stdout --json").fails(2, &["--json"]);
    dir.gpupad("-i - in.y4m -o out/").fails(2, &["-i -"]);
    dir.gpupad("-i - --input-list - -o out/").fails(2, &["-i -"]);
    dir.gpupad("-i - -o out/").fails(2, &["standard input"]);
    dir.gpupad("-i - -o out.mp4").fails(1, &["standard input"]);
}

#[test]
fn standard_input_is_left_for_the_next_command() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 2, "");
    let mut shell = dir.program("sh", r#"-c '"$0" -i in.y4m -w 80 --backend cpu -o out.y4m && cat'"#);
    assert_eq!(Run::with_input(shell.arg(env!("CARGO_BIN_EXE_gpupad")), b"next line\n").ok().text(), "next line\n");
}

#[test]
fn a_log_gets_plain_lines_and_a_dry_run_its_plan() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 3, "");
    let line = "-i in.y4m -w 80 -x 3 --codec ffv1 --backend cpu -o out.mkv --overwrite";
    let plan = dir.gpupad(&format!("{line} --dry-run")).warns(&["x 3 became 2"]).text();
    assert!(["64x48", "80x48", "at 2,0", "ffv1"].iter().all(|fact| plan.contains(fact)), "{plan}");
    assert!(!dir.exists("out.mkv"));
    let run = dir.gpupad(line).ok().says(&["out.mkv", "80x48", "3 frames"]);
    assert!(run.stdout.is_empty() && run.stderr.lines().count() == 2 && !run.stderr.contains(['\r', '\x1b']), "{run}");
    assert_eq!(dir.gpupad(&format!("{line} -q")).ok().stderr, "");
    dir.gpupad("-i in.y4m -w 80 --backend cpu -v -o out.mp4").ok().says(&["ffmpeg: "]);
}

#[test]
fn a_terminal_gets_a_bar_and_colour_but_no_video() {
    let dir = Dir::new();
    dir.clip("a.y4m", (64, 48), 3, "");
    let on_terminal = |line: &str, no_color: &str| {
        let mut script = dir.program("script", "-qe /dev/null -c");
        script.arg(format!("stty cols 100; '{}' -w 80 --backend cpu {line}", env!("CARGO_BIN_EXE_gpupad")));
        Run::of(script.env("TERM", "xterm").env("NO_COLOR", no_color))
    };
    let line = "-i a.y4m a.y4m -x 3 --format null";
    let shown = on_terminal(line, "").ok().text();
    assert!(["% [", " fps", " left", "\x1b[1;33mwarning: "].iter().all(|part| shown.contains(part)), "{shown:?}");
    let shown = on_terminal(line, "1").ok().text();
    assert!(shown.contains("warning: ") && !shown.contains("\x1b[1;"), "{shown:?}");
    assert!(on_terminal("-i a.y4m -o -", "").exits(2).text().contains("terminal"));
    assert!(on_terminal("-i - -o b.y4m", "").exits(2).text().contains("terminal"));
}
