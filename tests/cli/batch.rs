//! Several inputs, folders, lists and templates.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::{Dir, Run};

/// A folder with the same 16x12 PNG under each of `names`.
fn with_stills(names: &[&str]) -> Dir {
    let dir = Dir::new();
    dir.still("still.png", (16, 12), "rgb24");
    let bytes = dir.read("still.png");
    fs::remove_file(dir.path("still.png")).unwrap();
    names.iter().for_each(|name| dir.write(name, &bytes));
    dir
}

fn column(run: &Run, field: &str) -> Vec<String> {
    run.json_lines().iter().map(|line: &Value| line[field].as_str().unwrap().to_owned()).collect()
}

fn below(dir: &Dir, folder: &str) -> Vec<String> {
    dir.files().iter().filter_map(|name| name.strip_prefix(folder)).map(str::to_owned).collect()
}

#[test]
fn a_folder_keeps_its_layout_and_only_its_media() {
    let dir =
        with_stills(&["in/b.png", "in/a.PNG", "in/sub/deep/c.png", "in/.hidden.png", "in/.git/d.png", "far/e.png"]);
    dir.clip("in/sub/clip.mkv", (16, 12), 2, "-c:v ffv1");
    dir.write("in/notes.txt", "words");
    dir.write("in/Makefile", "all:");
    Run::of(&mut dir.program("mkfifo", "in/pipe.png")).ok();
    for (target, link) in [("..", "in/sub/loop"), ("..", "in/up"), ("../far", "in/linked"), ("gone", "in/broken")] {
        symlink(target, dir.path(link)).unwrap();
    }
    dir.gpupad("-i in --margin 2 --backend cpu -o out").clean().says(&["5 files", "5 padded"]);
    assert_eq!(below(&dir, "out/"), ["a.PNG", "b.png", "linked/e.png", "sub/clip.mkv", "sub/deep/c.png"]);
    dir.frame("out/sub/deep/c.png", "rgb24").assert_holds(&dir.frame("in/b.png", "rgb24"), (2, 2));
}

#[test]
fn a_folder_run_counts_the_files_that_it_passes_over() {
    let dir = with_stills(&["in/a.png", "in/.hidden.txt"]);
    for name in ["in/b.CR2", "in/sub/c.cr2", "in/a.txt", "in/Makefile", "raw/d.nef"] {
        dir.write(name, "words");
    }
    let run = dir.gpupad("-i in --margin 2 --strict --json -o out/").clean();
    let line = "note: passed over 4 files: 2 .cr2, 1 .txt, 1 with no extension";
    assert!(run.stderr.lines().any(|said| said == line), "{run}");
    assert_eq!(column(&run, "input"), ["in/a.png"]);
    assert_eq!(dir.gpupad("-i in --margin 2 --quiet -o quiet/").ok().stderr, "");
    assert!(!dir.gpupad("-i out --margin 2 -o again/").ok().stderr.contains("passed over"));
    dir.gpupad("-i raw --margin 2 -o none/").fails(1, &["no video or image", "passed over 1 file: 1 .nef"]);
}

#[test]
fn an_output_folder_inside_the_input_is_not_read() {
    for output in ["in/out", "./in/../in/out/", "in/out/{stem}.{ext}"] {
        let dir = with_stills(&["in/a.png", "in/b.png"]);
        for _ in 0..2 {
            dir.gpupad(&format!("-i in --margin 2 --overwrite -o {output}")).clean();
            assert_eq!(below(&dir, "in/"), ["a.png", "b.png", "out/a.png", "out/b.png"]);
        }
    }
}

#[test]
fn outputs_are_named_by_folder_format_and_template() {
    let dir = with_stills(&["in/a.b.png", "in/sub/c.png"]);
    for (flags, expected) in [
        ("-i in/a.b.png -o out/", &["out/a.b.png"][..]),
        ("-i in/a.b.png in/sub/c.png -o out", &["out/a.b.png", "out/c.png"]),
        ("-i in/sub/c.png -i in/a.b.png -o out.v2", &["out.v2/c.png", "out.v2/a.b.png"]),
        ("-i in -o out --format mkv", &["out/a.b.mkv", "out/sub/c.mkv"]),
        ("-i in -o {stem}-pad.{ext}", &["a.b-pad.png", "c-pad.png"]),
        ("-i in -o {stem}.{ext} --format mkv", &["a.b.mkv", "c.mkv"]),
        ("-i in -o out/{ext}/{dir}/{stem}.bmp", &["out/png/a.b.bmp", "out/png/sub/c.bmp"]),
        ("-i in -o out/{ext}/", &["out/png/a.b.png", "out/png/c.png"]),
        ("-i in/sub/c.png -o out/{dir}/{stem}.{ext}", &["out/in/sub/c.png"]),
        ("-i in/sub/c.png -o {plain}.png", &["{plain}.png"]),
    ] {
        let line = format!("{flags} --margin 2 --backend cpu --json");
        assert_eq!(column(&dir.gpupad(&format!("{line} --dry-run")).ok(), "output"), expected);
        assert_eq!(dir.files().len(), 2);
        dir.gpupad(&line).ok();
        expected.iter().for_each(|name| fs::remove_file(dir.path(name)).unwrap());
    }
}

#[test]
fn a_batch_that_cannot_work_is_refused_before_it_starts() {
    let dir = with_stills(&["a/first.png", "a/x.png", "b/x.png", "c/x.png", "c/x.bmp", "d/y.png", "d/y-pad.png"]);
    dir.write("empty/notes.txt", "");
    let before = dir.files();
    for (line, code, words) in [
        ("-i a b -o out", 2, &["a/x.png", "b/x.png", "out/x.png"][..]),
        ("-i a/x.png b/x.png -o out/", 2, &["a/x.png", "b/x.png", "{dir}"]),
        ("-i c -o out/{stem}.jpg", 2, &["c/x.png", "c/x.bmp"]),
        ("-i d -o d/{stem}-pad.png --overwrite", 2, &["same file", "d/y-pad.png"]),
        ("-i a -o out.png", 2, &["2 inputs", "folder"]),
        ("-i a -o -", 2, &["2 inputs", "standard output"]),
        ("-i a -o out/{name}.png", 2, &["{name}", "{stem}"]),
        ("-i empty -o out", 1, &["no video or image", "empty"]),
        ("--input-list gone.txt -o out", 1, &["gone.txt"]),
        ("--input-list a/x.png -o out", 2, &["a/x.png", "one path a line"]),
    ] {
        dir.gpupad(&format!("{line} --margin 2")).fails(code, words);
        assert_eq!(dir.files(), before);
    }
}

#[test]
fn a_bad_file_is_reported_and_the_worst_exit_code_wins() {
    let dir = with_stills(&["a.png", "z.png"]);
    dir.write("junk.png", "not a picture");
    dir.still("large.png", (64, 64), "rgb24");
    dir.clip("whole.y4m", (16, 12), 10, "");
    dir.write("cut.y4m", &dir.read("whole.y4m")[..1500]);
    for (inputs, code, statuses) in [
        ("a.png junk.png gone.png z.png", 1, &["ok", "failed", "failed", "ok"][..]),
        ("a.png large.png", 1, &["ok", "failed"]),
        ("cut.y4m z.png", 3, &["damaged", "ok"]),
        ("junk.png cut.y4m", 1, &["failed", "damaged"]),
    ] {
        let run = dir.gpupad(&format!("-i {inputs} -w 32 --backend cpu --json -o out")).exits(code);
        assert_eq!(column(&run, "status"), statuses);
        for (input, status) in inputs.split(' ').zip(statuses) {
            assert_eq!(dir.exists(&format!("out/{input}")), *status != "failed");
            assert_eq!(run.stderr.contains(input), *status != "ok", "{run}");
        }
        fs::remove_dir_all(dir.path("out")).unwrap();
    }
}

#[test]
fn parallel_jobs_give_the_same_files_and_report_in_order() {
    let names: Vec<String> = (0..40).map(|number| format!("in/{number:02}.png")).collect();
    let dir = with_stills(&names.iter().map(String::as_str).collect::<Vec<_>>());
    dir.still("in/00.png", (800, 600), "rgb24");
    for (folder, flags) in
        [("a", "--jobs 1"), ("b", "--jobs 6"), ("c", "--threads 1"), ("d", "--backend opencl --jobs 3")]
    {
        let run = dir.gpupad(&format!("-i in --fit 64x64 --json {flags} -o {folder}")).clean();
        assert_eq!(column(&run, "input"), names);
        assert!(column(&run, "backend").iter().all(|name| name.starts_with("opencl") == flags.contains("opencl")));
        for name in below(&dir, "in/") {
            assert_eq!(dir.read(&format!("{folder}/{name}")), dir.read(&format!("a/{name}")));
        }
    }
}

#[test]
fn skip_existing_resumes() {
    let dir = with_stills(&["in/a.png", "in/b.png"]);
    dir.write("out/a.png", "done before");
    let run = dir.gpupad("-i in --margin 2 -o out --skip-existing --json").clean().says(&["1 padded, 1 skipped"]);
    assert_eq!(column(&run, "status"), ["skipped", "ok"]);
    assert_eq!(dir.read("out/a.png"), b"done before");
}

#[test]
fn a_list_is_read_as_people_save_it() {
    let names = ["a.png", "sub/é b.png", "'quoted'"];
    let dir = with_stills(&names);
    let plain = names.join("\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{plain}\r\n").encode_utf16().flat_map(bytes).collect();
    let lists: [Vec<u8>; 8] = [
        plain.clone().into(),
        format!("{}\r\n", names.join("\r\n")).into(),
        format!("\u{feff}{plain}\n").into(),
        format!("\n{}\n \t\n", names.join("\n\n")).into(),
        " 'a.png'\t\n\"sub/é b.png\" \n\"'quoted'\"".into(),
        plain.replace('/', "\\").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for list in lists {
        dir.write("list.txt", &list);
        assert_eq!(column(&dir.gpupad("--input-list list.txt --format null --json").ok(), "input"), names);
        let piped = Run::with_input(&mut dir.command("--input-list - --format null --json"), &list).ok();
        assert_eq!(column(&piped, "input"), names);
    }
}

#[test]
fn gnu_parallel_shares_a_list_out_and_resumes() {
    let names = ["in/a.png", "in/two words.png", "in/sub/a.png", "in/sub/b.png", "in/sub/c.png"];
    let dir = with_stills(&names);
    dir.write("list.txt", names.join("\n") + "\n");
    let statuses = || {
        let mut parallel = dir.program("parallel", "--will-cite --jobs 2 --pipe -N 2 --quote");
        parallel.env("HOME", dir.path("home")).arg(env!("CARGO_BIN_EXE_gpupad"));
        parallel.args("--input-list - --fit 32x32 --skip-existing --json -o out/{dir}/{stem}.{ext}".split(' '));
        let mut statuses = column(&Run::with_input(&mut parallel, &dir.read("list.txt")).ok(), "status");
        statuses.sort();
        statuses
    };
    assert_eq!(statuses(), ["ok"; 5]);
    fs::remove_file(dir.path("out/in/sub/b.png")).unwrap();
    assert_eq!(statuses(), ["ok", "skipped", "skipped", "skipped", "skipped"]);
    assert_eq!(below(&dir, "out/in/"), below(&dir, "in/"));
    assert_eq!(dir.frame("out/in/two words.png", "rgb24").size(), (32, 32));
}

#[test]
fn an_empty_list_is_nothing_to_do() {
    let dir = Dir::new();
    dir.write("list.txt", "");
    dir.gpupad("--input-list list.txt -w 32 -o out/").clean();
    assert_eq!(dir.files(), ["list.txt"]);
}

#[test]
fn every_file_is_written_though_nobody_reads_the_reports() {
    let dir = with_stills(&["in/a.png", "in/b.png", "in/c.png", "in/d.png"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(dir.command("-i in -w 64 --json -q -o out").stdout(writer).status().unwrap().success());
    assert_eq!(below(&dir, "out").len(), 4);
}
