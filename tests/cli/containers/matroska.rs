//! Matroska and WebM.

use serde_json::Value;

use super::{PAD, SIZE, assert_cropped, pad_every_way};
use crate::support::{Dir, Run, find, mutation};

fn chapter(start: &str, titles: &[(&str, &str)], inside: &str) -> String {
    let display = |(title, language): &(&str, &str)| {
        format!(
            "<ChapterDisplay><ChapterString>{title}</ChapterString><ChapLanguageIETF>{language}</ChapLanguageIETF></ChapterDisplay>"
        )
    };
    let titles: String = titles.iter().map(display).collect();
    format!("<ChapterAtom><ChapterTimeStart>00:00:{start}</ChapterTimeStart>{titles}{inside}</ChapterAtom>")
}

fn identify(dir: &Dir, name: &str) -> Value {
    serde_json::from_str(&dir.tool("mkvmerge", &format!("-J {name}")).text()).unwrap()
}

/// What mkvextract gives of a file's chapters or tags.
fn extracted(dir: &Dir, name: &str, part: &str) -> String {
    dir.tool("mkvextract", &format!("{name} {part}")).text()
}

#[test]
fn nested_chapters_languages_and_flags_stay() {
    let dir = Dir::new();
    dir.clip("clip.mkv", SIZE, 10, "-fflags +bitexact");
    let scene = chapter("00.1", &[("Scene", "en"), ("Cena", "pt-BR")], "");
    let chapters = chapter("00.0", &[("Act", "en"), ("Ato", "pt-BR")], &scene) + &chapter("00.3", &[("End", "en")], "");
    dir.write(
        "chapters.xml",
        format!("<?xml version='1.0'?><Chapters><EditionEntry>{chapters}</EditionEntry></Chapters>"),
    );
    let plain = "--disable-track-statistics-tags --no-track-tags --no-global-tags";
    dir.tool(
        "mkvmerge",
        &format!("-q -o in.mkv --chapters chapters.xml {plain} --language 0:pt-BR --track-enabled-flag 0:no clip.mkv"),
    );
    let before = identify(&dir, "in.mkv");
    pad_every_way(&dir, "in.mkv", "out.mkv", || {
        assert_eq!(extracted(&dir, "out.mkv", "chapters"), extracted(&dir, "in.mkv", "chapters"));
        let after = identify(&dir, "out.mkv");
        let (old, new) = (&before["tracks"][0]["properties"], &after["tracks"][0]["properties"]);
        assert_eq!((&new["language_ietf"], &new["enabled_track"]), (&"pt-BR".into(), &false.into()));
        assert_eq!((&new["uid"], &new["pixel_dimensions"]), (&old["uid"], &"80x64".into()));
        assert_eq!(dir.frames("out.mkv", "gray").len(), 10);
    });
    assert!(dir.tool("mkvinfo", "-a out.mkv").text().contains("Cue point"));

    dir.gpupad(&format!("-i in.mkv {PAD} --frames 5 -o short.mkv")).clean();
    let short = extracted(&dir, "short.mkv", "chapters");
    assert!(short.contains("Cena") && !short.contains(">End<"), "{short}");
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mp4")).warns(&[
        "nested chapters",
        "further languages",
        "pt-BR",
        "disabled",
    ]);
}

#[test]
fn tags_keep_their_structure_and_lose_only_the_old_statistics() {
    let dir = Dir::new();
    dir.clip("clip.mkv", SIZE, 5, "");
    let part = "<Simple><Name>CHARACTER</Name><String>Pilot</String></Simple>";
    let tag = format!("<Simple><Name>ACTOR</Name><String>Ann</String>{part}</Simple>");
    let binary = "<Simple><Name>KEY</Name><Binary format='hex'>010203</Binary></Simple>";
    dir.write("tags.xml", format!("<?xml version='1.0'?><Tags><Tag>{tag}{binary}</Tag></Tags>"));
    dir.tool("mkvmerge", "-q -o in.mkv --tags 0:tags.xml clip.mkv");
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mkv")).clean();
    let (tags, uid) = (extracted(&dir, "out.mkv", "tags"), &identify(&dir, "in.mkv")["tracks"][0]["properties"]["uid"]);
    let order = ["ACTOR", "CHARACTER", "</Simple>\n    </Simple>", "010203", &format!("<TrackUID>{uid}<"), "DURATION"];
    assert!(order.map(|part| tags.find(part).unwrap_or_else(|| panic!("{part} in {tags}"))).is_sorted(), "{tags}");
    assert!(!tags.contains("NUMBER_OF_BYTES") && tags.matches("DURATION").count() == 1, "{tags}");
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.nut")).warns(&["binary tags"]);
    // mkvmerge writes tags last.
    Run::with_input(&mut dir.command(&format!("-i - {PAD} -o out.mkv")), &dir.read("in.mkv")).warns(&["tags", "pipe"]);
    mutation::assert_survives(&dir, "in.mkv", 2, 48);
}

#[test]
fn an_unknown_element_is_kept_or_named() {
    let dir = Dir::new();
    dir.clip("clip.mkv", SIZE, 5, "");
    dir.tool("mkvmerge", "-q -o in.mkv --track-name 0:in-the-track clip.mkv");
    let mut file = dir.read("in.mkv");
    let name = find(&file, b"in-the-track").unwrap();
    file[name - 3..name - 1].copy_from_slice(b"\x5a\x5a");
    // The filler after the tracks has a length of two bytes.
    let filler = name + find(&file[name..], &[0; 64]).unwrap();
    let filler = filler - 3 + file[filler - 3..].iter().position(|&byte| byte == 0xec).unwrap();
    file[filler] = 0xe9;
    file[filler + 3..][..14].copy_from_slice(b"in-the-segment");
    dir.write("in.mkv", file);
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mkv")).clean();
    let output = dir.read("out.mkv");
    assert!(find(&output, b"\x5a\x5a\x8cin-the-track").is_some() && find(&output, b"in-the-segment").is_some());
    assert_eq!(identify(&dir, "out.mkv")["tracks"][0]["properties"]["pixel_dimensions"], "80x64");
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mp4")).warns(&["0x5A5A", "0xE9"]);
}

#[test]
fn a_crop_is_applied() {
    let dir = Dir::new();
    dir.clip("whole.mkv", SIZE, 3, "-qp 0");
    dir.tool("mkvmerge", "-q -o in.mkv --cropping 0:0,8,0,8 --display-dimensions 0:64x32 whole.mkv");
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mkv")).clean();
    assert_cropped(&dir, "out.mkv", "whole.mkv");
    assert!(!dir.tool("mkvinfo", "out.mkv").text().contains("crop"));
    assert_eq!(dir.gpupad("-i in.mkv --json -o copy.mkv").clean().json()["backend"], "copy");
    assert!(dir.tool("mkvinfo", "copy.mkv").text().contains("Pixel crop top: 8"));
}

#[test]
fn a_webm_keeps_its_attachment() {
    let dir = Dir::new();
    dir.clip("clip.webm", SIZE, 3, "-deadline realtime");
    dir.write("note.txt", "a note");
    dir.tool("mkvmerge", "-q -o in.mkv --attachment-description Remarks --attach-file note.txt clip.webm");
    let mut file = dir.read("in.mkv");
    let kind = find(&file, b"matroska").unwrap();
    file[kind..kind + 8].copy_from_slice(b"webm\0\0\0\0");
    dir.write("in.webm", file);
    dir.gpupad(&format!("-i in.webm {PAD} -o out.webm")).clean();
    assert_eq!(identify(&dir, "out.webm")["attachments"], identify(&dir, "in.webm")["attachments"]);
    dir.tool("mkvextract", "out.webm attachments 1:back.txt");
    assert_eq!(dir.read("back.txt"), b"a note");
    dir.gpupad(&format!("-i in.mkv {PAD} -o new.webm")).warns(&["note.txt", "dropped"]);
}

#[test]
fn repeated_tags_and_a_chapters_language_are_named_in_another_family() {
    let dir = Dir::new();
    dir.clip("clip.mkv", SIZE, 5, "");
    let actors = ["Ann", "Bob"].map(|name| format!("<Simple><Name>ACTOR</Name><String>{name}</String></Simple>"));
    dir.write("tags.xml", format!("<?xml version=\"1.0\"?><Tags><Tag>{}</Tag></Tags>", actors.concat()));
    dir.write("chapters.txt", "CHAPTER01=00:00:00.000\nCHAPTER01NAME=Um\n");
    dir.tool("mkvmerge", "-q -o in.mkv --global-tags tags.xml --chapter-language por --chapters chapters.txt clip.mkv");
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mkv")).clean();
    dir.gpupad(&format!("-i in.mkv {PAD} -o out.mp4"))
        .warns(&["further values of the tag ACTOR", "chapters' language"]);
}

#[test]
fn the_colour_element_stays_while_it_is_true() {
    let dir = Dir::new();
    dir.clip("clip.mkv", SIZE, 5, "");
    dir.tool("mkvmerge", "-q -o in.mkv --chroma-siting 0:1,1 --color-bits-per-channel 0:8 clip.mkv");
    let report = |options: &str| {
        dir.gpupad(&format!("-i in.mkv {PAD} {options} -o out.mkv")).ok();
        identify(&dir, "out.mkv")["tracks"][0]["properties"].take()
    };
    let kept = report("");
    assert!(kept["chroma_siting"] == "1,1" && kept["color_bits_per_channel"] == 8, "{kept}");
    assert!(report("--pix-fmt yuv420p10le")["color_bits_per_channel"].is_null());
}
