//! The codes of warnings and errors, and `--allow`.

use gpupad::{Job, Status};
use serde_json::Value;

use crate::support::{Dir, Run, warning_codes};

const DATA: &str = "data-stream-dropped";

fn is_kebab_case(code: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    code.split('-').all(is_word)
}

/// The run's report, whose codes must be well formed and in the reference.
#[track_caller]
fn coded(run: &Run) -> Value {
    let report = run.json();
    let codes = warning_codes(&report);
    assert_eq!(codes.len(), report["warnings"].as_array().unwrap().len(), "{report}");
    assert_eq!(report.get("error_code").is_some(), report["status"] == "failed", "{report}");
    for code in codes.into_iter().chain(report.get("error_code").map(|code| code.as_str().unwrap())) {
        assert!(is_kebab_case(code), "{report}");
        assert!(include_str!("../../docs/reference.md").contains(&format!("`{code}`")), "the reference lacks {code}");
    }
    report
}

/// A folder whose `in.ts` has a data track.
fn with_data_track() -> Dir {
    let dir = Dir::new();
    dir.clip_with_data("in.ts");
    dir
}

#[test]
fn every_status_has_warning_codes_and_only_a_failure_an_error_code() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 3, "");
    dir.write("cut.y4m", &dir.read("in.y4m")[..10_000]);
    for (flags, status, warnings) in [
        ("-i in.y4m --dry-run", "planned", 0),
        ("-i in.y4m --dry-run -x 3", "planned", 1),
        ("-i in.y4m", "ok", 0),
        ("-i in.y4m --overwrite -x 3 -q", "ok", 1),
        ("-i in.y4m --skip-existing", "skipped", 0),
        ("-i in.y4m", "failed", 0),
        ("-i cut.y4m --overwrite", "damaged", 1),
    ] {
        let report = coded(&dir.gpupad(&format!("{flags} -w 80 --backend cpu --json -o out.y4m")));
        assert_eq!((&report["status"], warning_codes(&report).len()), (&status.into(), warnings), "{flags}");
    }
}

#[test]
fn each_code_stands_at_the_place_of_its_warning() {
    let run = with_data_track().gpupad("-i in.ts -w 80 -x 3 --backend cpu --json -o out.mkv").ok();
    assert_eq!(run.warnings().len(), 2, "{run}");
    let report = coded(&run);
    let about_data = report["warnings"].as_array().unwrap().iter().map(|text| text.as_str().unwrap().contains("data"));
    assert!(about_data.eq(warning_codes(&report).iter().map(|code| *code == DATA)), "{report}");
    assert!(warning_codes(&report).contains(&DATA), "{report}");
}

#[test]
fn an_allowed_warning_passes_strict_and_is_still_reported() {
    let dir = with_data_track();
    let line = "-i in.ts -w 80 --backend cpu --json -o out.mkv --strict";
    assert_eq!(coded(&dir.gpupad(line).fails(1, &["--strict", "data"]))["error_code"], "strict");
    for (flag, written) in [("--dry-run", false), ("", true)] {
        let run = dir.gpupad(&format!("{line} --allow {DATA} {flag}")).warns(&["data"]);
        assert_eq!((warning_codes(&coded(&run)), dir.exists("out.mkv")), (vec![DATA], written));
    }
    let piped = dir.gpupad(&format!("-i in.ts -w 80 --backend cpu --strict --allow {DATA} --format mkv -o -"));
    dir.write("piped.mkv", piped.warns(&["data"]).stdout);
    assert_eq!(dir.video("piped.mkv")["nb_read_frames"], "10");
}

#[test]
fn strict_fails_until_every_warning_is_allowed() {
    let dir = with_data_track();
    let line = "-i in.ts -w 80 -x 3 --backend cpu --json --overwrite -o out.mkv";
    let planned = coded(&dir.gpupad(&format!("{line} --dry-run")).ok());
    let moved = warning_codes(&planned).into_iter().find(|code| *code != DATA).unwrap();
    for (allowed, cause) in [(DATA, "x 3 became 2"), (moved, "data")] {
        let run = dir.gpupad(&format!("{line} --strict -q --allow {allowed}")).fails(1, &["--strict", cause]);
        assert_eq!((&coded(&run)["error_code"], dir.exists("out.mkv")), (&"strict".into(), false));
    }
    for flags in [format!("--allow {DATA},{moved}"), format!("--allow {moved} --allow {DATA}")] {
        let report = coded(&dir.gpupad(&format!("{line} --strict {flags}")).ok());
        assert_eq!(warning_codes(&report), warning_codes(&planned), "{flags}");
    }
}

#[test]
fn an_unknown_code_is_a_usage_error() {
    let dir = with_data_track();
    let line = "-i in.ts -w 80 --backend cpu -o out.mkv";
    for flags in ["--strict --allow no-such-code", "--allow no-such-code", &format!("--allow {DATA},no-such-code")] {
        dir.gpupad(&format!("{line} {flags}")).fails(2, &["--allow", "no-such-code"]);
        assert!(!dir.exists("out.mkv"));
    }
}

#[test]
fn the_library_allows_and_reports_codes() {
    let dir = with_data_track();
    let job =
        Job::new(dir.path("in.ts"), dir.path("out.mkv")).set("width", "80").set("backend", "cpu").enable("strict");
    for (job, cause) in [(job.clone(), "--strict"), (job.clone().set("allow", "no-such-code"), "no-such-code")] {
        let error = format!("{:#}", job.run().unwrap_err());
        assert!(error.contains(cause) && !dir.exists("out.mkv"), "{error}");
    }
    let report = job.set("allow", DATA).run().unwrap();
    assert_eq!((report.status, report.warnings.len(), dir.exists("out.mkv")), (Status::Ok, 1, true));
    let codes: Vec<String> = report.warning_codes;
    assert_eq!(codes, [DATA]);
}

#[test]
fn a_failure_has_the_code_of_its_cause() {
    let dir = Dir::new();
    dir.clip("in.y4m", (64, 48), 2, "");
    dir.write("old.y4m", "old");
    dir.write("words.mkv", "not a video\n".repeat(100));
    dir.write("huge.y4m", "YUV4MPEG2 W60000 H60000 F25:1 Ip A1:1 C420jpeg\nFRAME\n");
    let cases = [
        ("-i in.y4m -w 80 -o old.y4m", 1, "output-exists"),
        ("-i gone.mp4 -w 80 -o out.y4m", 1, "input-unreadable"),
        ("-i words.mkv -w 80 -o out.y4m", 1, "not-media"),
        ("-i huge.y4m --fit 64x64 -o out.y4m", 1, "too-large"),
        ("-i in.y4m -w 80 --format y4m -o /dev/full", 1, "write-failed"),
        ("-i in.y4m -w 10 -o out.y4m", 2, "canvas-too-small"),
        ("-i in.y4m --depth 2 -w 80 -o out.y4m", 2, "usage"),
    ];
    let runs = cases.map(|(line, exit, _)| dir.gpupad(&format!("{line} --backend cpu --json")).exits(exit));
    runs.iter().for_each(|run| assert_eq!(run.json()["status"], "failed", "{run}"));
    assert_eq!(runs.map(|run| coded(&run)["error_code"].take()), cases.map(|(.., code)| code));
}

#[test]
fn a_change_from_bt709_to_pq_midway_gets_a_warning() {
    let dir = Dir::new();
    let [sdr, hdr] =
        ["bt709:transfer=bt709:colormatrix=bt709", "bt2020:transfer=smpte2084:colormatrix=bt2020nc"].map(|colors| {
            dir.clip("part.h264", (64, 48), 3, &format!("-pix_fmt yuv420p10le -bf 0 -x264-params colorprim={colors}"));
            dir.read("part.h264")
        });
    let pad = |second: &[u8], transfer: &str| {
        dir.write("joined.h264", [&sdr, second].concat());
        dir.ffmpeg("-i joined.h264 -c copy -bsf:v setts=ts=N*DURATION in.ts");
        let frames = dir.ffprobe("-show_entries frame=color_transfer in.ts")["frames"].take();
        assert_eq!([&frames[0]["color_transfer"], &frames[5]["color_transfer"]], ["bt709", transfer]);
        dir.gpupad("-i in.ts -w 80 --backend cpu --json --overwrite -o out.mkv").ok()
    };
    pad(&sdr, "bt709").clean();
    let run = pad(&hdr, "smpte2084");
    assert_eq!(run.warnings().len(), 1, "{run}");
    assert_eq!(warning_codes(&coded(&run)), ["color-changes"]);
}
