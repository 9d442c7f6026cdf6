//! What is asked of a GPU.

use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::Machine;

#[test]
fn auto_takes_a_gpu_to_filter_and_behind_a_slow_encoder() {
    let machine = Machine::new();
    for (flags, on_gpu) in [
        ("-w iw+100 -o out.mp4", true),
        ("--fit 96x96 -o out.y4m", true),
        ("-w iw+100 --fill blur --preset ultrafast -o out.mp4", true),
        ("-w iw+100 --preset ultrafast -o out.mp4", false),
        ("-w iw+100 --codec mpeg2video -o out.mkv", false),
        ("-w iw+100 -o out.y4m", false),
        ("--fit 96x96 --frames 1 -o out.png", false),
    ] {
        let run = machine.run("DEVICE=integrated", &format!("-i in.mp4 --json --overwrite {flags}")).clean();
        assert_eq!(run.json()["backend"], if on_gpu { "opencl-buffer" } else { "cpu" }, "{flags}");
    }
}

#[test]
fn a_discrete_gpu_gets_frames_from_pinned_memory_and_gives_fixed_bars_once() {
    let machine = Machine::new();
    machine.dir.clip("long.mp4", (64, 48), 400, "");
    let line = "-i long.mp4 -h 480 --threads 2 --format null --backend opencl";
    machine.run("DEVICE=discrete", line).clean();
    // The first frames were decoded before there was a device.
    let [pinned, pageable] = ["job pinned", "job pageable"].map(|words| machine.logged(words).len());
    assert!(pinned + pageable == 400 * 3 && pageable <= 8 * 3, "{pinned} and {pageable}");
    let downloads = machine.logged("job download");
    let (picture, canvas) = (64 * 48 * 3 / 2, 64 * 480 * 3 / 2);
    assert_eq!(downloads[..3].iter().sum::<usize>(), 16 * canvas);
    assert_eq!(downloads[downloads.len() - 3..].iter().sum::<usize>(), 16 * picture);
}

#[test]
fn unified_memory_is_used_in_place_by_the_rules() {
    let machine = Machine::new();
    // A raw frame's planes touch, and a decoder's lie apart.
    for name in ["large.y4m", "large.mp4"] {
        machine.dir.clip(name, (1056, 540), 8, "");
        let line = format!("-i {name} -w iw+20 -x 6 --overwrite -o out.y4m --backend");
        machine.dir.gpupad(&format!("{line} cpu")).clean();
        let expected = machine.dir.read("out.y4m");
        machine.run("DEVICE=integrated", &format!("{line} opencl")).clean();
        assert!(machine.dir.read("out.y4m") == expected && machine.logged("job in-place").len() >= 8);
        for fault in ["unaligned", "overlap", "still-mapped", "download"] {
            assert_eq!(machine.logged(&format!("job {fault}")), [0; 0], "{fault} with {name}");
        }
    }
}

#[test]
fn a_live_pipe_lags_by_four_frames_at_most() {
    let machine = Machine::new();
    for device in ["discrete", "integrated"] {
        let mut command = machine.command(&format!("DEVICE={device}"), "-i - -w 704 --backend opencl -q -o -");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (arrived, arrivals) = mpsc::channel();
        std::thread::spawn(move || {
            let mut frame = vec![0; 704 * 360 * 3 / 2];
            while output.read_exact(&mut frame).is_ok() && arrived.send(()).is_ok() {}
        });
        input.write_all(b"YUV4MPEG2 W640 H360 F25:1 Ip A1:1 C420jpeg\n").unwrap();
        for number in 1..=24 {
            input.write_all(&[&b"FRAME\n"[..], &[128; 640 * 360 * 3 / 2]].concat()).unwrap();
            if number > 4 {
                arrivals
                    .recv_timeout(Duration::from_secs(100))
                    .unwrap_or_else(|_| panic!("{device} holds frame {}", number - 4));
            }
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}
