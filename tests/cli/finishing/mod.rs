//! What would take a second tool: the web's formats, subtitles, frames as files, editing in place, and stripping.

mod frames;
mod in_place;
mod strip;
mod subtitles;
mod web;

use crate::support::Dir;

#[test]
fn a_missing_folder_gets_the_command_that_makes_it() {
    let dir = Dir::new();
    dir.clip("in.y4m", (16, 16), 1, "");
    dir.gpupad("-i in.y4m -o new/x.mp4").fails(1, &["folder does not exist", "mkdir -p 'new'"]);
}

#[test]
fn flags_that_undo_each_other_are_refused() {
    let dir = Dir::new();
    dir.clip("in.mp4", (16, 16), 1, "");
    for (flags, words) in [
        ("--web --codec vp9 -o o.mp4", "--web cannot be used with --codec"),
        ("--web -o o.mkv", ".mp4"),
        ("--in-place -o o.mp4", "--in-place cannot be used with -o"),
        ("--in-place --frames 1", "--in-place cannot be used with --frames"),
        ("--sequence 0 -o o.mp4", "frames a second"),
        ("--sequence 24 -o o.mp4", "in.mp4: it is no still"),
        ("-o {frame}.mp4", "a still of each frame"),
        ("-o {frame}/a.png", "once, in the file's own name"),
        ("--strip gps -o o.mp4", "location, all"),
    ] {
        dir.gpupad(&format!("-i in.mp4 {flags}")).fails(2, &[words]);
    }
    assert_eq!(dir.files(), ["in.mp4"]);
}
