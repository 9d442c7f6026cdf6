//! `--sequence`, and `{frame}` in an output's name.

use gpupad::Job;

use crate::support::{Dir, warning_codes};

impl Dir {
    /// A flat grey picture for each number, ten times as bright as that.
    fn numbered(&self, numbers: &[usize]) {
        for number in numbers {
            self.write(&format!("in/f{number}.pgm"), [&b"P5 16 16 255\n"[..], &[*number as u8 * 10; 256]].concat());
        }
    }

    fn levels(&self, name: &str) -> Vec<u16> {
        self.frames(name, "gray").iter().map(|frame| frame.at(8, 8)[0] / 10).collect()
    }
}

#[test]
fn frames_come_in_natural_order_from_a_folder_or_a_list() {
    let dir = Dir::new();
    dir.numbered(&[8, 9, 10, 11]);
    dir.write("in/sound.wav", "");
    dir.write("list.txt", "in/f10.pgm\nin/f9.pgm\nin/f11.pgm\nin/f8.pgm\n");
    for inputs in ["-i in", "--input-list list.txt", "-i in/f10.pgm in/f11.pgm in/f8.pgm in/f9.pgm"] {
        dir.gpupad(&format!("{inputs} --sequence 23.976 -w 32 --codec png --overwrite -o out.mov")).clean();
        assert_eq!(dir.levels("out.mov"), [8, 9, 10, 11], "{inputs}");
        assert_eq!(dir.video("out.mov")["r_frame_rate"], "24000/1001");
    }
    let job =
        Job::new(dir.path("in"), dir.path("job.mkv")).set("sequence", "5").set("frames", "3").set("codec", "ffv1");
    assert_eq!(job.run().unwrap().frames, 3);
    dir.gpupad("-i in --sequence 5 --overwrite -o in/f9.pgm").fails(2, &["same file"]);
}

#[test]
fn a_gap_is_a_warning_and_a_bad_frame_is_named() {
    let dir = Dir::new();
    dir.numbered(&[1, 2, 5, 7]);
    let run = dir.gpupad("-i in --sequence 10 --codec ffv1 --json -o out.mkv").warns(&["3 to 4 are missing", "6 is"]);
    assert_eq!((warning_codes(&run.json()), dir.levels("out.mkv")), (vec!["sequence-gap"], vec![1, 2, 5, 7]));
    dir.write("in/f6.pgm", "");
    dir.gpupad("-i in --sequence 10 -o bad.mkv").fails(1, &["in/f6.pgm", "empty"]);
    assert!(!dir.exists("bad.mkv"));
}

#[test]
fn depth_and_colour_come_from_the_frames() {
    let dir = Dir::new();
    dir.clip("deep%d.png", (64, 48), 2, "-pix_fmt rgb48be");
    dir.gpupad("-i deep1.png deep2.png --sequence 25 --margin 8 -o out.mp4").ok();
    let video = dir.video("out.mp4");
    let found = ["pix_fmt", "color_primaries", "color_transfer"].map(|key| video[key].as_str().unwrap_or_default());
    assert_eq!(found, ["yuv420p10le", "bt709", "iec61966-2-1"]);
    dir.gpupad("-i deep1.png deep2.png --sequence 25 --margin 8 --codec ffv1 -o out.mkv").clean();
    assert_eq!(dir.video("out.mkv")["pix_fmt"], "gbrp16le");
}

#[test]
fn each_frame_gets_a_file_and_the_rules_for_existing_ones_hold() {
    let dir = Dir::new();
    dir.numbered(&[1, 2, 3, 4, 5]);
    dir.gpupad("-i in --sequence 10 -o in.apng").clean();
    let line = "-i in.apng --margin 2 --json -o out/{stem}-{frame}.png";
    assert_eq!(dir.gpupad(line).clean().json()["frames"], 5);
    let names: Vec<_> = dir.files().into_iter().filter(|name| name.starts_with("out/")).collect();
    assert_eq!(names, (1..=5).map(|number| format!("out/in-00000{number}.png")).collect::<Vec<_>>());
    assert_eq!(names.iter().flat_map(|name| dir.levels(name)).collect::<Vec<_>>(), [1, 2, 3, 4, 5]);

    std::fs::remove_file(dir.path(&names[0])).unwrap();
    dir.write(&names[3], "mine");
    dir.gpupad(line).fails(1, &["out/in-000002.png exists"]);
    assert!(!dir.exists(&names[0]));
    dir.gpupad(&format!("{line} --skip-existing")).clean();
    assert_eq!((dir.levels(&names[0]), dir.read(&names[3])), (vec![1], b"mine".to_vec()));
    assert_eq!(dir.gpupad(&format!("{line} --skip-existing")).clean().json()["status"], "skipped");
    dir.gpupad(&format!("{line} --overwrite")).clean();
    assert_eq!(dir.levels(&names[3]), [4]);
    dir.gpupad("-i out --sequence 5 --overwrite -o out/in-{frame}.png").fails(2, &["same file"]);
    let before = dir.files();
    dir.gpupad("-i in.apng --dry-run -o new/{frame}.jpg").ok();
    assert_eq!(dir.files(), before);
}
