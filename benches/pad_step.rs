//! The pad step alone, on each back end, as Markdown tables.
//!
//! `cargo bench --features internals --bench pad_step -- [GROUP...] [BACKEND...]`
//!
//! The groups are `limit` (the default), `scale`, `fit`, `modes`, `batch`, `formats`, `fit-formats`, `turn` and `all`.

use std::time::Duration;

use anyhow::{Result, bail};
use gpupad::timing::{Case, Clip, Step};

const BACKENDS: [&str; 3] = ["cpu", "opencl-buffer", "opencl-image"];
const GROUPS: [&str; 8] = ["limit", "scale", "fit", "modes", "batch", "formats", "fit-formats", "turn"];
/// Each figure is the best of this many runs, taken in turns with `memcpy`.
const RUNS: usize = 7;
const RUN_LENGTH: Duration = Duration::from_millis(40);

/// `-w iw+100 -x 50`, which leaves no plane aligned.
const fn padded(width: usize, height: usize) -> Case {
    let source = (width, height);
    Case { format: "yuv420p", source, picture: source, canvas: (width + 100, height), fill: "color", opaque: false }
}

const HD: Case = padded(1920, 1080);
const UHD: Case = padded(3840, 2160);
const PORTRAIT: Case = Case { source: (1080, 1920), picture: (608, 1080), canvas: (1920, 1080), ..HD };

fn cases(group: &str) -> Vec<Case> {
    let formats = |case: Case, formats: &[&'static str]| -> Vec<Case> {
        formats.iter().map(|&format| Case { format, ..case }).collect()
    };
    match group {
        "limit" => vec![HD, UHD],
        "scale" => vec![HD, UHD, padded(7680, 4320)],
        "fit" => vec![PORTRAIT, Case { fill: "blur", ..PORTRAIT }],
        "modes" => ["color", "edge", "mirror", "wrap"].map(|fill| Case { fill, canvas: (2048, 1200), ..HD }).into(),
        "batch" => {
            let photo = Case { source: (800, 600), picture: (640, 480), canvas: (640, 640), ..HD };
            formats(photo, &["yuv420p", "rgb24"])
        }
        "formats" => formats(HD, &["yuv420p", "nv12", "yuyv422", "yuv420p10le", "rgb24", "rgba", "rgb48le"]),
        "fit-formats" => {
            let opaque = Case { format: "rgba", opaque: true, ..PORTRAIT };
            [formats(PORTRAIT, &["nv12", "yuv420p10le", "rgb24", "rgb48le", "yuva420p", "rgba"]), vec![opaque]].concat()
        }
        _ => formats(HD, &["yuv420p", "nv12", "yuv420p10le", "rgb24", "rgba"]),
    }
}

fn title(case: Case) -> String {
    let Case { format, source, canvas, fill, opaque, .. } = case;
    let (verb, alpha) =
        (if case.picture == source { "on" } else { "fitted to" }, if opaque { " (opaque)" } else { "" });
    format!("{format}{alpha} {}x{} {verb} {}x{}, {fill}", source.0, source.1, canvas.0, canvas.1)
}

/// The best milliseconds a frame for `memcpy` and for `step`.
fn race(clip: &Clip, step: Step) -> Result<[f64; 2]> {
    let (mut steps, mut best) = ([clip.memcpy(), step], [f64::INFINITY; 2]);
    for _ in 0..RUNS {
        for (step, best) in steps.iter_mut().zip(&mut best) {
            *best = best.min(step.time(clip, RUN_LENGTH)?.as_secs_f64() * 1e3);
        }
    }
    Ok(best)
}

fn table(group: &str, backends: &[&str]) -> Result<()> {
    println!("\n| {group} | step | ms a frame | GB/s of source | memcpy, ms | share of memcpy's speed |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for case in cases(group) {
        let clip = Clip::new(case)?;
        let row = |name: &str, step: Step| -> Result<()> {
            let [memcpy, time] = race(&clip, step)?;
            let (speed, share) = (clip.bytes() as f64 / time / 1e6, 100.0 * memcpy / time);
            println!("| {} | {name} | {time:.2} | {speed:.1} | {memcpy:.2} | {share:.0}% |", title(case));
            Ok(())
        };
        if group == "turn" {
            row("quarter turn", clip.turn(6))?;
            row("half turn", clip.turn(3))?;
        } else {
            backends.iter().try_for_each(|backend| row(backend, clip.pad(backend, group == "batch")?))?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let given = |name: &&str| words.iter().any(|word| word == name);
    if let Some(word) = words.iter().find(|word| ![&GROUPS[..], &BACKENDS, &["all"]].concat().contains(&word.as_str()))
    {
        bail!("unknown argument '{word}'; choose from all, {}, {}", GROUPS.join(", "), BACKENDS.join(", "));
    }
    let backends: Vec<_> = BACKENDS.into_iter().filter(|name| given(name) || !BACKENDS.iter().any(given)).collect();
    let groups: Vec<_> = GROUPS.into_iter().filter(|name| given(name) || given(&"all")).collect();
    if groups.is_empty() { &GROUPS[..1] } else { &groups }.iter().try_for_each(|group| table(group, &backends))
}
