//! Peak memory: a job that goes through floats takes at most twice what its twin without them does.

use std::path::Path;

use crate::support::{BACKENDS, Dir, Run};

/// As three planes of floats this is 144 MB, more than a whole job takes without them.
const LARGE: (usize, usize) = (4000, 3000);

/// Runs its arguments, and prints their peak resident memory.
const MEASURE: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";

/// The peak resident memory of gpupad, in the system's own unit.
fn peak(dir: &Dir, line: &str) -> u64 {
    let gpupad = env!("CARGO_BIN_EXE_gpupad");
    let mut command = dir.program("python3", &format!("-c '{MEASURE}' '{gpupad}' --overwrite {line}"));
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    Run::of(&mut command).ok().text().trim().parse().unwrap()
}

#[track_caller]
fn assert_at_most_twice(dir: &Dir, floats: &str, plain: &str) {
    let with = peak(dir, floats);
    let without = peak(dir, plain);
    assert!(with <= 2 * without, "`{floats}` peaks at {with}, and `{plain}` at {without}");
}

#[track_caller]
fn assert_linear_light_at_most_doubles(dir: &Dir, line: &str) {
    assert_at_most_twice(dir, &format!("{line} --linear-light"), line);
}

#[test]
fn shrinking_in_linear_light_on_every_back_end() {
    let dir = Dir::new();
    dir.still("big.png", LARGE, "rgb24");
    for backend in BACKENDS {
        let line = format!("-i big.png --fit 640x640 --backend {backend} -o out.png");
        if backend != "cpu" {
            // These build the kernels, which takes more memory than the job.
            peak(&dir, &line);
            peak(&dir, &format!("{line} --linear-light"));
        }
        assert_linear_light_at_most_doubles(&dir, &line);
    }
}

#[test]
fn shrinking_in_linear_light_in_every_kind_of_format() {
    let dir = Dir::new();
    for (name, format) in [("gray.png", "gray"), ("420.jpg", "yuvj420p"), ("deep.png", "rgb48be")] {
        dir.still(name, LARGE, format);
        assert_linear_light_at_most_doubles(&dir, &format!("-i {name} --fit 640x640 --backend cpu -o out.png"));
    }
}

#[test]
fn filters_that_read_the_whole_picture_for_one_row() {
    let dir = Dir::new();
    dir.still("big.jpg", LARGE, "yuvj420p");
    for options in ["--fit 4x4", "--fit 640x640 --fill blur --blur 1000"] {
        assert_linear_light_at_most_doubles(&dir, &format!("-i big.jpg {options} --backend cpu -o out.jpg"));
    }
}

#[test]
fn a_large_canvas_in_linear_light() {
    let dir = Dir::new();
    dir.still("small.png", (400, 300), "rgb24");
    for options in ["--fit 4000x3200", "-w 4000 -h 3000 --fill blur"] {
        assert_linear_light_at_most_doubles(&dir, &format!("-i small.png {options} --backend cpu -o out.bmp"));
    }
}

#[test]
fn interlaced_video_in_linear_light() {
    let dir = Dir::new();
    dir.clip("big.y4m", LARGE, 2, "-vf setfield=tff");
    assert_linear_light_at_most_doubles(&dir, "-i big.y4m --fit 640x640 --backend cpu -o out.y4m");
}

#[test]
fn premultiplying_alpha() {
    let dir = Dir::new();
    dir.still("opaque.png", LARGE, "rgba");
    dir.ffmpeg("-i opaque.png -vf colorchannelmixer=aa=0.5 -update 1 translucent.png");
    let line = |name: &str| format!("-i {name} --fit 640x640 --backend cpu -o out.png");
    assert_at_most_twice(&dir, &line("translucent.png"), &line("opaque.png"));
}
