//! What is around the blocks of a video: its times, its other streams, and frames that cannot be kept.

use crate::support::{Dir, Run, find, warning_codes};

const MJPEG: &str = "-c:v mjpeg -pix_fmt yuvj420p";

#[test]
fn times_tags_and_sound_are_as_on_the_pixel_path() {
    let dir = Dir::new();
    let sources = "-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=1 -c:a pcm_s16le -metadata title=Kept";
    let uneven = r"-vf select=not(between(n\,3\,7)),setsar=4/3 -fps_mode passthrough";
    for (name, flags) in [("in.mov", ""), ("in.mkv", ""), ("in.avi", ""), ("in.mov", "--frames 5")] {
        dir.ffmpeg(&format!("{sources} {uneven} {MJPEG} {name}"));
        let listing = |backend: &str, wanted: &str| {
            let line = format!("-i {name} --margin 16 {flags} --backend {backend} --json --overwrite -o out-{name}");
            assert_eq!(dir.gpupad(&line).clean().json()["backend"], wanted);
            let entries = "packet=stream_index,pts,dts,duration,flags:format_tags=title:\
                           stream=width,height,codec_tag_string,sample_aspect_ratio,duration,time_base";
            dir.ffprobe(&format!("-show_entries {entries} out-{name}"))
        };
        assert_eq!(listing("auto", "blocks"), listing("cpu", "cpu"), "{name} {flags}");
    }
}

#[test]
fn a_frame_of_another_size_is_padded_as_pixels_in_its_turn() {
    let dir = Dir::new();
    dir.clip("a.mjpeg", (64, 48), 3, MJPEG);
    dir.clip("b.mjpeg", (32, 32), 2, MJPEG);
    dir.write("in.mjpeg", [dir.read("a.mjpeg"), dir.read("b.mjpeg"), dir.read("a.mjpeg")].concat());
    dir.ffmpeg("-i in.mjpeg -c copy in.nut");
    let mut command = dir.command("-i - --margin 16 --lossless --json -o out.mkv");
    let report = Run::with_input(&mut command, &dir.read("in.nut")).ok().json();
    assert_eq!(
        (&report["backend"], warning_codes(&report)),
        (&"blocks".into(), vec!["blocks-encoded", "size-changes"])
    );
    let (before, after) = (dir.frames("a.mjpeg", "yuvj420p"), dir.frames("out.mkv", "yuvj420p"));
    assert_eq!(after.len(), 8);
    for (index, number) in [0, 1, 2, 5, 6, 7].into_iter().enumerate() {
        after[number].assert_holds(&before[index % 3], (16, 16));
    }
}

#[test]
fn the_same_codec_by_name_or_no_loss_keeps_the_blocks() {
    let dir = Dir::new();
    dir.clip("in.mov", (64, 40), 2, "-c:v prores -pix_fmt yuv422p10le");
    for (flags, backend) in [
        ("--margin 16 --codec prores", "blocks"),
        ("--margin 16 --codec prores_ks", "cpu"),
        ("--margin 16,16,0 --lossless", "blocks"),
        ("--margin 16 --lossless --preset ultrafast", "cpu"),
    ] {
        assert_eq!(
            dir.gpupad(&format!("-i in.mov {flags} --json --overwrite -o out.mov")).ok().json()["backend"],
            backend
        );
    }
    dir.gpupad("-i in.mov --margin 16 --lossless -v --overwrite -o out.mov").says(&["ends inside a block"]);
}

#[test]
fn a_matrix_that_players_would_no_longer_guess_is_stated() {
    let dir = Dir::new();
    dir.clip(
        "in.mov",
        (64, 48),
        2,
        "-vf format=yuv422p10le,setparams=colorspace=unknown -c:v prores -pix_fmt yuv422p10le",
    );
    assert_eq!(dir.gpupad("-i in.mov -w 1280 --json -o out.mov").clean().json()["backend"], "blocks");
    assert_eq!(dir.video("out.mov")["color_space"], "smpte170m");
}

#[test]
fn fields_that_begin_midway_and_cannot_be_kept_get_a_warning() {
    let dir = Dir::new();
    dir.clip("a.mov", (64, 64), 2, "-c:v prores_ks -pix_fmt yuv422p10le");
    dir.clip("b.mov", (64, 64), 2, "-vf setfield=tff -flags +ildct -c:v prores_ks -pix_fmt yuv422p10le");
    dir.write("list.txt", "file a.mov\nfile b.mov\n");
    dir.ffmpeg("-f concat -i list.txt -c copy in.mov");
    let report = dir.gpupad("-i in.mov --margin 16 --json -o out.mov").ok().json();
    assert_eq!(warning_codes(&report), ["blocks-encoded", "interlacing-lost"]);
}

#[test]
fn a_second_frame_header_inside_a_scan_is_damage() {
    let dir = Dir::new();
    dir.still("whole.jpg", (64, 64), "yuvj420p");
    let file = dir.read("whole.jpg");
    let (header, middle) = (find(&file, &[0xff, 0xc0]).unwrap(), file.len() - 200);
    for components in [0, 1, 4, 200] {
        let mut second = file[header..header + 19].to_vec();
        second[9] = components;
        dir.write("in.jpg", [&file[..middle], &second, &file[middle..]].concat());
        dir.gpupad("-i in.jpg --margin 16 --overwrite -o out.jpg").exits(3).says(&["damaged"]);
        assert_eq!(dir.frame("out.jpg", "gray").size(), (96, 96));
    }
}

#[test]
fn a_packet_that_does_not_parse_is_damage_and_the_rest_is_kept() {
    let dir = Dir::new();
    dir.clip("whole.mov", (64, 48), 6, MJPEG);
    let packet = dir.ffprobe("-show_entries packet=pos,size whole.mov")["packets"][3].take();
    let [at, size] = ["pos", "size"].map(|key| packet[key].as_str().unwrap().parse::<usize>().unwrap());
    let mut file = dir.read("whole.mov");
    file[at..at + size].fill(0x55);
    dir.write("in.mov", file);
    dir.gpupad("-i in.mov --margin 16 -o out.mov").exits(3).says(&["damaged"]);
    let (before, after) = (dir.frames("whole.mov", "yuvj420p"), dir.frames("out.mov", "yuvj420p"));
    assert_eq!(after.len(), 6);
    for (after, number) in after.iter().zip([0, 1, 2, 2, 4, 5]) {
        after.assert_holds(&before[number], (16, 16));
    }
}
