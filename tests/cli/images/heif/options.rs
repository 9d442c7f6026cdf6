//! The quality, the encoder and the ways in and out.

use super::craft::body;
use super::{FORMATS, SIZE, assert_shows, encode, scene, shown};
use crate::support::{Dir, Frame, Run, find, warning_codes};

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

#[test]
fn a_sequences_alpha_follows_its_colours_or_is_named() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", SIZE, 4);
    dir.tool("avifenc", "-s 10 -y 420 in.png in.png in.png in.avif");
    let alpha = |frame: &Frame| Frame::from_fn(frame.size(), |x, y| [frame.at(x, y)[3]]);
    for (color, opacity) in [("black", 255), ("red@0.4", 102)] {
        // The colours can only lie on even columns.
        let run = dir.gpupad(&format!("-i in.avif -w iw+16 -x 5 -c {color} --json --overwrite -o out.avif")).ok();
        assert_eq!(warning_codes(&run.json()), ["offset-rounded"]);
        assert!(dir.tool("avifdec", "--info out.avif").text().contains("3 frames"));
        let shown = alpha(&shown(&dir, "out.avif", "rgba"));
        shown.assert_holds(&alpha(&picture), (4, 0));
        assert_eq!(shown.at(0, 0), [opacity]);
    }
    dir.gpupad("-i in.avif --margin 4 -o out.apng").warns(&["track of alpha"]);
    assert_eq!(dir.frames("out.apng", "rgb24").len(), 3);
}

#[test]
fn a_sequences_metadata_and_loop_count_are_kept_or_named() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    dir.write("in.xmp", "<x:xmpmeta xmlns:x='adobe:ns:meta/'>Harbour</x:xmpmeta>");
    dir.tool("avifenc", "-s 10 --xmp in.xmp in.png in.png in.avif");
    dir.gpupad("-i in.avif --margin 4 -o out.avif").warns(&["XMP"]);
    dir.gpupad("-i in.avif --margin 4 -o out.apng").ok();
    assert!(find(&dir.read("out.apng"), b"Harbour").is_some());
    dir.clip("twice.apng", SIZE, 2, "-pix_fmt rgb24 -plays 2");
    dir.gpupad("-i twice.apng --margin 4 -o twice.avif").warns(&["loop count"]);
}

#[test]
fn an_encoder_that_gets_no_frame_still_closes() {
    let dir = Dir::new();
    dir.clip("in.y4m", SIZE, 3, "");
    dir.gpupad("-i in.y4m --margin 4 --codec libsvtav1 --format avif -o -").fails(1, &["avif"]);
}

#[test]
fn many_avifs_are_encoded_at_once() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    (0..24).for_each(|number| dir.write(&format!("many/{number}.png"), dir.read("in.png")));
    dir.gpupad("-i many --margin 4 --jobs 4 --threads 4 --format avif -o padded").clean();
    assert!((1..24).all(|number| dir.read(&format!("padded/{number}.avif")) == dir.read("padded/0.avif")));
}
