//! Spoilt copies of an image file.

use super::Dir;

/// Pads `count` seeded mutations of the file `name` in one run. None may crash or hang, or fail with no code.
#[track_caller]
pub fn assert_survives(dir: &Dir, name: &str, seed: u64, count: usize) {
    assert_survives_with(dir, name, "--margin 2 --backend cpu", seed, count);
}

#[track_caller]
pub fn assert_survives_with(dir: &Dir, name: &str, flags: &str, seed: u64, count: usize) {
    let (whole, mut random) = (dir.read(name), fastrand::Rng::with_seed(seed));
    for index in 0..count {
        let mut file = whole.clone();
        // Most of a format's structure lies near its ends.
        let near = random.usize(..file.len().min(400));
        let at = [near, near, file.len() - 1 - near, random.usize(..file.len())][index % 4];
        let end = (at + random.usize(1..40)).min(file.len());
        match random.usize(..5) {
            0 => file.truncate(at.max(1)),
            1 => drop(file.drain(at..end)),
            2 => file[at..end].fill(0),
            3 => file[at] = 0xff,
            _ => file[at] ^= 1 << random.usize(..8),
        }
        dir.write(&format!("spoilt-{name}/{index}-{name}"), file);
    }
    let run = dir.gpupad(&format!("-i spoilt-{name} {flags} --json -o padded-{name}/"));
    let reports = run.json_lines();
    assert_eq!(reports.len(), count, "{run}");
    for report in reports {
        assert!(report["error_code"] != "internal", "{report}");
        let is_written = dir.exists(report["output"].as_str().unwrap());
        assert_eq!(is_written, report["error_code"].is_null(), "{report}");
    }
}
