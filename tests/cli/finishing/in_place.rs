//! `--in-place` and `--keep-dates`.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use crate::support::{Dir, size};

#[test]
fn each_input_is_replaced_and_keeps_its_date_attributes_and_true_format() {
    let dir = Dir::new();
    dir.write("all/notes.txt", "");
    dir.clip("all/a.mov", (32, 32), 3, "");
    dir.still("b.png", (32, 32), "rgb24");
    fs::rename(dir.path("b.png"), dir.path("all/b.jpg")).unwrap();
    let date = SystemTime::UNIX_EPOCH + Duration::new(1_000_000_000, 123_000);
    File::open(dir.path("all/a.mov")).unwrap().set_modified(date).unwrap();
    let flags = rustix::fs::XattrFlags::empty();
    let is_tagged = rustix::fs::setxattr(dir.path("all/a.mov"), "user.xdg.tags", b"trip", flags).is_ok();
    let before = dir.files();
    dir.gpupad("-i all --in-place --keep-dates -w iw+17 --backend cpu").warns(&["49 became 48"]);
    assert_eq!((dir.files(), size(&dir.video("all/a.mov"))), (before, (48, 32)));
    assert!(dir.read("all/b.jpg").starts_with(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x31"));
    assert_eq!(fs::metadata(dir.path("all/a.mov")).unwrap().modified().unwrap(), date);
    assert_eq!(rustix::fs::getxattr(dir.path("all/a.mov"), "user.xdg.tags", &mut [0; 8][..]).is_ok(), is_tagged);

    dir.gpupad("-i all/a.mov --keep-dates -o copy.mov").clean();
    assert_eq!(fs::metadata(dir.path("copy.mov")).unwrap().modified().unwrap(), date);
    dir.gpupad("-i all/a.mov --keep-dates -o -").warns(&["--keep-dates has no effect"]);
    dir.gpupad("-i all/a.mov all --in-place -w iw+2").fails(2, &["padded twice"]);
}

#[test]
fn a_loss_or_damage_leaves_the_original_unless_it_is_allowed() {
    let dir = Dir::new();
    dir.clip("whole.y4m", (64, 48), 5, "");
    dir.write("cut.y4m", &dir.read("whole.y4m")[..20_000]);
    dir.ffmpeg("-f lavfi -i color=red@0.5:s=32x32,format=rgba -frames:v 1 -update 1 clear.png");
    for (name, flags, code, exit) in
        [("clear.png", "--pix-fmt rgb24", "transparency-lost", 0), ("cut.y4m", "", "damaged-input", 3)]
    {
        let (old, line) = (dir.read(name), format!("-i {name} --in-place --margin 8 {flags}"));
        dir.gpupad(&line).fails(1, &[name, "left as it was", &format!("--allow {code}")]);
        assert_eq!(dir.read(name), old);
        dir.gpupad(&format!("{line} --allow {code}")).exits(exit);
        assert_ne!(dir.read(name), old);
    }
}

#[test]
fn a_kill_at_any_time_leaves_the_old_file_or_the_whole_new_one() {
    let dir = Dir::new();
    dir.clip("old.mkv", (320, 240), 40, "-c:v ffv1");
    let (old, line) = (dir.read("old.mkv"), "-i it.mkv --in-place --margin 8 --backend cpu");
    dir.write("it.mkv", &old);
    let start = Instant::now();
    dir.gpupad(line).clean();
    let (whole, length) = (start.elapsed(), dir.read("it.mkv").len());
    for step in 0..24 {
        dir.write("it.mkv", &old);
        let mut child = dir.command(line).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole * step / 20);
        child.kill().unwrap();
        child.wait().unwrap();
        let now = dir.read("it.mkv");
        assert!(now == old || now.len() == length, "{} bytes after step {step}", now.len());
    }
}
