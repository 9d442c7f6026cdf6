//! These tests make files, and read them back, with the `ffmpeg` on `PATH`.

mod gif;
mod jpeg;
mod metadata;
mod palette;
mod png;
mod samples;

use std::process::Command;

use crate::ffmpeg::Picture;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::frame::Frame;
use crate::pad::units::Size;

fn picture(format: &str, size: Size, fill: impl FnMut(usize, usize, &mut [u8])) -> Picture {
    let format = PixFmt::from_name(format).unwrap();
    let frame = Frame::build(&Picture::extents(format, size), 1, fill).unwrap();
    Picture { frame, format, size, tags: ColorTags::NONE, palette: None }
}

fn bgra(size: Size, colors: &[u32]) -> Picture {
    picture("bgra", size, |_, y, row| {
        row.copy_from_slice(bytemuck::cast_slice(&colors[y * size.width..][..size.width]))
    })
}

/// The opaque colour with this number. The first 4096 are all at least 16 apart in one channel.
fn color(number: usize) -> u32 {
    let number = number as u32;
    0xff00_0000 | (number & 0xf00) << 12 | (number & 0xf0) << 8 | (number & 0xf) << 4
}

/// Runs a program where `input` is the file `in`. Gives the file `out` if it writes one, or else what it prints.
fn run(program: &str, line: &str, input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let mut command = Command::new(program);
    let done = command.args(["-v", "error"]).args(line.split_whitespace()).current_dir(&folder).output().unwrap();
    let complaints = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success() && complaints.is_empty(), "{program} {line}: {complaints}");
    std::fs::read(folder.path().join("out")).unwrap_or(done.stdout)
}

/// Every frame as raw video.
fn decode(file: &[u8], options: &str) -> Vec<u8> {
    run(
        "ffmpeg",
        &format!("-noautorotate -i in -fps_mode passthrough -enc_time_base 1/100 {options} -f rawvideo out"),
        file,
    )
}

/// The values of these entries, one to a line.
fn probe(file: &[u8], entries: &str) -> String {
    String::from_utf8(run("ffprobe", &format!("-show_entries {entries} -of default=nw=1:nk=1 in"), file)).unwrap()
}

fn contains(file: &[u8], part: &[u8]) -> bool {
    file.windows(part.len()).any(|window| window == part)
}
