//! The manual is true: its commands run, print what it shows, and its links lead somewhere.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::support::{Dir, Run};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

/// A fenced block of Markdown.
struct Block<'a> {
    language: &'a str,
    text: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap()).map(|(language, text)| Block { language, text }).collect()
}

/// Runs a script in `dir`, with gpupad on the path and the variables that Slurm gives a task.
fn shell(dir: &Dir, script: &str) -> Run {
    let gpupad = dir.command("");
    let folder = Path::new(gpupad.get_program()).parent().unwrap().to_owned();
    let path = env::join_paths([folder].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    Run::of(
        dir.program("bash", "-e -u -o pipefail -c")
            .arg(script)
            .envs(gpupad.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("PATH", path)
            .env("PARALLEL_HOME", dir.path(""))
            .envs([("SLURM_ARRAY_TASK_ID", "1"), ("SLURM_CPUS_PER_TASK", "2")]),
    )
}

/// Runs each shell block that calls gpupad, in order, in one folder that starts with the samples.
fn follow(page: &str) -> Dir {
    let dir = Dir::new();
    for sample in files_in("samples") {
        dir.write(&format!("samples/{}", sample.file_name().unwrap().display()), fs::read(&sample).unwrap());
    }
    let text = fs::read_to_string(root().join(page)).unwrap();
    let blocks = blocks(&text);
    for (number, block) in blocks.iter().enumerate().filter(|(_, block)| block.text.contains("gpupad -")) {
        assert_eq!(block.language, "sh", "{page} has a command that would not be run:\n{}", block.text);
        println!("{}", block.text);
        let before = dir.files();
        let run = shell(&dir, block.text).clean();
        assert_ne!(dir.files(), before, "this wrote nothing:\n{}", block.text);
        if let Some(shown) = blocks.get(number + 1).filter(|next| next.language == "text") {
            assert_eq!(run.text().trim_end(), shown.text, "from:\n{}", block.text);
        }
    }
    dir
}

#[track_caller]
fn assert_sizes(dir: &Dir, sizes: &[(&str, u64, u64)]) {
    for &(name, width, height) in sizes {
        let video = dir.video(name);
        assert_eq!((video["width"].as_u64(), video["height"].as_u64()), (Some(width), Some(height)), "{name}");
    }
}

#[test]
fn the_readme_runs() {
    assert_sizes(&follow("README.md"), &[("wider.mp4", 740, 360), ("wide.mp4", 1920, 1080), ("logo.png", 256, 256)]);
}

#[test]
fn the_recipes_run() {
    let dir = follow("docs/recipes.md");
    assert_sizes(
        &dir,
        &[
            ("four-three.mp4", 640, 480),
            ("captions.mp4", 640, 432),
            ("even.png", 802, 602),
            ("by-32.mp4", 640, 384),
            ("thumbnails/trip/photo.jpg", 512, 512),
            ("framed/logo-framed.png", 232, 232),
            ("reframed.mp4", 1280, 720),
            ("print.jpg", 860, 1075),
            ("letterboxed/masks/photo.png", 640, 640),
            ("restored.png", 800, 600),
            ("site.mp4", 360, 640),
            ("subtitled.mp4", 640, 432),
            ("frames/000048.png", 656, 376),
            ("film.mp4", 656, 656),
            ("album/photo.jpg", 832, 632),
            ("atlas.png", 256, 256),
            ("look.png", 104, 104),
            ("pow2.dds", 128, 128),
            ("flipped.mkv", 680, 400),
            ("padded/samples/landscape.mp4", 640, 640),
            ("padded/samples/portrait.mp4", 640, 640),
            ("square/samples/portrait.mp4", 480, 480),
        ],
    );
    assert!(!dir.exists("square/samples/landscape.mp4"), "that file is the other Slurm task's");
}

#[test]
fn the_ffmpeg_page_runs() {
    assert_sizes(&follow("docs/from-ffmpeg.md"), &[("a.mp4", 740, 400), ("b.mp4", 740, 400), ("c.mp4", 740, 400)]);
}

#[test]
fn the_opencl_page_runs() {
    assert_sizes(&follow("docs/opencl.md"), &[("out.mp4", 740, 360)]);
}

#[test]
fn every_link_leads_to_a_file() {
    let pages = files_in("docs").filter(|path| path.is_file()).chain([root().join("README.md")]);
    let mut broken = Vec::new();
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        let lost = links.filter(|link| !link.contains("://") && !page.parent().unwrap().join(link).exists());
        broken.extend(lost.map(|link| format!("{}: {link}", page.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
