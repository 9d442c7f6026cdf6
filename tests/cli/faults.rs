//! Jobs that the machine or the user cuts short.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use crate::support::{Dir, Run, terminal};

#[test]
fn a_write_error_ends_the_job_while_its_input_is_stalled() {
    let dir = Dir::new();
    let frame = [&b"FRAME\n"[..], &vec![128; 1280 * 720 * 3 / 2]].concat();
    // Enough to fill any write buffer, and so few that the steps before the writer are left waiting for more.
    for frames in [2, 3] {
        let clip = [b"YUV4MPEG2 W1280 H720 F25:1 Ip A1:1 C420jpeg\n".to_vec(), frame.repeat(frames)].concat();
        let mut command = dir.command("-i - -w iw+16 --backend cpu --format y4m -o /dev/full");
        Run::with_stalled_input(&mut command, &clip).fails(1, &["/dev/full", "no space"]);
    }
}

/// Asserts that `line` works in 900 MB of address space on a small canvas, and runs out of memory on a large one.
#[track_caller]
fn assert_runs_out_of_memory(dir: &Dir, line: &str) {
    let limited = |canvas: &str| {
        let line = format!("{line} {canvas} --backend cpu --threads 1 --json");
        Run::of(&mut dir.command_through("sh", r#"-c 'ulimit -v 900000; exec "$0" "$@"'"#, &line))
    };
    let before = dir.files();
    let run = limited("-w 16000 -h 16000").fails(1, &["out of memory"]);
    assert!(!run.stderr.contains("try another size"), "{run}");
    assert_eq!(run.json()["error_code"], "out-of-memory");
    assert_eq!(dir.files(), before);
    limited("-w 80").clean();
}

#[test]
fn an_encoder_that_runs_out_of_memory_says_so() {
    let dir = Dir::new();
    dir.clip("in.mp4", (64, 48), 3, "");
    assert_runs_out_of_memory(&dir, "-i in.mp4 -o out.mp4");
}

#[test]
fn a_canvas_that_runs_out_of_memory_says_so() {
    let dir = Dir::new();
    dir.still("in.png", (64, 48), "rgba");
    assert_runs_out_of_memory(&dir, "-i in.png -o out.png");
}

#[test]
fn ctrl_c_takes_the_progress_bar_off_the_terminal() {
    const COLUMNS: usize = 100;
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 50, "");
    // The job cannot end by itself, as nothing reads what it writes.
    Run::of(&mut dir.program("mkfifo", "out.y4m")).ok();
    let _never_read = File::options().read(true).write(true).open(dir.path("out.y4m")).unwrap();
    let job = format!("'{}' -i in.y4m -w 80 --backend cpu -o out.y4m", env!("CARGO_BIN_EXE_gpupad"));
    let mut script = dir.program("timeout", "120 script -qe /dev/null -c");
    script.arg(format!("stty sane cols {COLUMNS} rows 24; exec {job}")).env("TERM", "xterm").env("SHELL", "/bin/sh");
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keyboard, mut display) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());

    let (mut shown, mut buffer) = (Vec::new(), [0; 4096]);
    while terminal::screen(&shown, COLUMNS).is_empty() {
        let count = display.read(&mut buffer).unwrap();
        assert_ne!(count, 0, "no bar was shown");
        shown.extend_from_slice(&buffer[..count]);
    }
    keyboard.write_all(b"\x03").unwrap();
    display.read_to_end(&mut shown).unwrap();
    let shown_text = String::from_utf8_lossy(&shown);
    assert_eq!(child.wait().unwrap().code(), Some(130), "{shown_text:?}");

    // The terminal itself echoes the key, which after a line that is full moves the cursor to the next.
    let screen = terminal::screen(&shown, COLUMNS);
    assert!(screen.iter().all(|line| line.trim() == "^C"), "{screen:#?} is left of {shown_text:?}");
}
