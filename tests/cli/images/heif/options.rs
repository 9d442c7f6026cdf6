//! The quality, the encoder and the ways in and out.

use super::craft::body;
use super::{FORMATS, SIZE, assert_shows, encode, scene, shown};
use crate::support::{Dir, Run, find};

#[test]
fn quality_orders_the_sizes_and_the_default_looks_unchanged() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i color=gray:s=128x96,noise=c0s=30,format=gray -frames:v 1 in.png");
    let picture = dir.frame("in.png", "gray");
    for format in FORMATS {
        let length = |name: &str, options: &str| {
            let run = dir.gpupad(&format!("-i in.png --margin 8 {options} -o {name}.{format}")).clean();
            assert_eq!(run.stderr.lines().count(), 1, "{run}");
            dir.read(&format!("{name}.{format}")).len()
        };
        let lengths = [length("low", "--quality 10"), length("usual", ""), length("best", "--quality 100")];
        assert!(lengths[0] * 2 < lengths[1] && lengths[1] < lengths[2], "{lengths:?}");
        assert!(length("crf", "--crf 45 --preset veryfast") < lengths[1]);
        assert_shows(&shown(&dir, &format!("usual.{format}"), "gray"), &picture, (8, 8));
    }
}

#[test]
fn a_chosen_encoder_gets_its_options_and_alpha_is_still_kept() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", SIZE, 4);
    let line = "-i in.png --margin 8 --codec libaom-av1 --encoder-option crf=4 --json -o out.avif";
    assert_eq!(dir.gpupad(line).clean().json()["codec"], "libaom-av1");
    assert_shows(&shown(&dir, "out.avif", "rgba"), &picture, (8, 8));
    dir.gpupad("-i in.png --margin 8 --encoder-option x265-params=sao=0 -o out.heic").clean();
    for format in FORMATS {
        dir.gpupad(&format!("-i in.png --margin 8 --encoder-option nil=1 -o no.{format}"))
            .fails(2, &["no option 'nil'"]);
        dir.gpupad(&format!("-i in.png --margin 8 --crf 64 -o no.{format}")).fails(2, &["out of range"]);
        dir.gpupad(&format!("-i in.png --margin 8 --codec vp9 -o no.{format}")).fails(2, &["cannot hold vp9"]);
    }
}

#[test]
fn a_pipe_is_read_and_written() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", SIZE, 3);
    for format in FORMATS {
        encode(&dir, "in.png", "", &format!("in.{format}"));
        let mut command = dir.command(&format!("-i - --margin 4 --format {format} -o -"));
        dir.write(
            &format!("out.{format}"),
            Run::with_input(&mut command, &dir.read(&format!("in.{format}"))).clean().stdout,
        );
        assert_shows(&shown(&dir, &format!("out.{format}"), "rgb24"), &picture, (4, 4));
    }
}

#[test]
fn an_image_sequence_stays_a_movie() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    dir.tool("avifenc", "-s 10 in.png in.png in.png in.avif");
    dir.gpupad("-i in.avif --margin 4 -o out.avif").ok();
    assert!(find(body(&dir.read("out.avif"), "ftyp").unwrap(), b"avis").is_some());
    assert!(dir.tool("avifdec", "--info out.avif").text().contains("3 frames"));
}
