use super::samples::{self, CODECS, SIZE, photo, plain, profile, with_chunks, with_segments};
use super::{contains, decode, picture, probe};
use crate::decide::Codec;
use crate::diagnostics::Warnings;
use crate::formats::jpeg::write::thumbnail;
use crate::metadata::{Metadata, Recipient};
use crate::pad::units::{Orientation, Ratio, Rect};

fn embed_as(format: &str, source: &Metadata, codec: &str, file: &[u8]) -> (Vec<u8>, String) {
    let (canvas, mut warnings) = (picture(format, SIZE, |_, _, row| row.fill(128)), Warnings::default());
    let recipient = Recipient {
        strip: None,
        kind: Codec::find(codec).image,
        name: codec,
        canvas: &canvas,
        source: SIZE,
        crop: Rect::whole(SIZE),
        picture: Rect::whole(SIZE),
        new_sar: None,
        thumbnail,
    };
    let mut rest = source.updated(&recipient, &mut warnings).unwrap();
    let file = rest.embed(&recipient, file.to_vec()).unwrap();
    rest.warn_of_rest(codec, &mut warnings);
    (file, warnings.texts().join("\n"))
}

fn embed(source: &[u8], codec: &str, file: &[u8]) -> (Vec<u8>, String) {
    embed_as(if codec == "mjpeg" { "yuvj420p" } else { "rgba" }, &Metadata::read(source), codec, file)
}

fn count(file: &[u8], part: &[u8]) -> usize {
    file.windows(part.len()).filter(|&window| window == part).count()
}

#[test]
fn each_format_keeps_what_it_can_and_names_the_rest() {
    let icc = profile(b"RGB ", 100_001);
    let source = photo(&icc);
    let all = ["ICC profile", "EXIF", "XMP", "IPTC", "comments", "pixel density"];
    assert_eq!(Metadata::read(&source).names(), all);
    let lost: [&[&str]; 8] = [
        &[],
        &["IPTC", "EXIF thumbnail"],
        &["IPTC", "EXIF thumbnail"],
        &["IPTC", "comments", "pixel density", "EXIF thumbnail"],
        &["EXIF thumbnail"],
        &["EXIF", "XMP", "IPTC", "comments"],
        &["ICC profile", "EXIF", "XMP", "IPTC"],
        &["EXIF", "IPTC", "pixel density"],
    ];
    let marks: [(&str, &[u8]); 4] =
        [("EXIF", b"Maker"), ("XMP", "Tïtle".as_bytes()), ("IPTC", samples::IPTC), ("comments", b"A remark")];
    for (codec, lost) in CODECS.into_iter().zip(lost) {
        let plain = plain(codec, "");
        let (file, warnings) = embed(&source, codec, &plain);
        assert!(decode(&file, "") == decode(&plain, ""), "{codec}");
        assert_eq!(warnings.split_once("source's ").unwrap_or_default().1, lost.join(", "), "{codec}");
        for (name, mark) in marks {
            assert_eq!(count(&file, mark), usize::from(!lost.contains(&name)), "{name} in {codec}");
        }
        let found = Metadata::read(&file);
        assert!(!found.cut && !contains(&file, samples::OLD_THUMBNAIL), "{codec}");
        assert!(found.icc() == (!lost.contains(&"ICC profile")).then_some(&icc[..]), "{codec}");
        let states_it = !(lost.contains(&"EXIF") && lost.contains(&"XMP"));
        assert_eq!(found.orientation(), states_it.then_some(Orientation::UPRIGHT), "{codec}");
        // What was written is read again, and all of it goes back into the same format.
        let (again, warnings) = embed(&file, codec, &plain);
        assert_eq!((Metadata::read(&again).names(), &warnings[..]), (found.names(), ""), "{codec}");
    }
}

#[test]
fn ffmpeg_finds_the_profile_and_the_new_size() {
    let source = photo(&profile(b"RGB ", 300));
    for codec in ["mjpeg", "png", "webp", "tiff"] {
        let file = embed(&source, codec, &plain(codec, "")).0;
        assert!(probe(&file, "frame_side_data=side_data_type").contains("ICC profile"), "{codec}");
        assert!(contains(&file, b"tiff:Orientation = '1' exif:PixelXDimension=\"24\"><exif:PixelYDimension>18<"));
        if codec == "mjpeg" {
            let tags = probe(&file, "frame_tags");
            assert!(["Maker", "24", "18"].iter().all(|tag| tags.lines().any(|line| line.trim() == *tag)), "{tags}");
        }
    }
}

#[test]
fn a_jpeg_gets_a_new_thumbnail() {
    let file = embed(&photo(&profile(b"RGB ", 300)), "mjpeg", &plain("mjpeg", "")).0;
    let start = 2 + file[2..].windows(3).position(|window| window == [0xff, 0xd8, 0xff]).unwrap();
    let length = file[start..].windows(2).position(|window| window == [0xff, 0xd9]).unwrap() + 2;
    assert_eq!(decode(&file[start..start + length], "-pix_fmt gray"), [128; SIZE.width * SIZE.height]);
    let exif = file.windows(4).position(|window| window == b"MM\0*").unwrap();
    let entry = |tag: u8, value: usize| [[2, tag, 0, 4], [0, 0, 0, 1], (value as u32).to_be_bytes()].concat();
    assert!(contains(&file, &[entry(1, start - exif), entry(2, length)].concat()));
}

#[test]
fn what_the_encoder_wrote_is_replaced() {
    let (old, new) = (photo(&profile(b"RGB ", 300)), profile(b"RGB ", 200));
    for codec in ["mjpeg", "png", "webp", "tiff"] {
        let file = embed(&photo(&new), codec, &embed(&old, codec, &plain(codec, "")).0).0;
        assert_eq!(Metadata::read(&file).icc(), Some(&new[..]), "{codec}");
        assert_eq!(
            count(&file, b"ICC_PROFILE") + count(&file, b"iCCP") + count(&file, b"ICCP"),
            usize::from(codec != "tiff")
        );
    }
}

#[test]
fn density_is_converted_and_turned() {
    let jfif: &[u8] = b"JFIF\0\x01\x02\x01\x01\x2c\0\x96\0\0";
    let source = with_segments(&plain("mjpeg", ""), &[(0xe0, &[jfif]), (0xe1, &[b"Exif\0\0", &samples::exif(8)])]);
    let png = embed(&source, "png", &plain("png", "")).0;
    assert!(contains(&png, &[b"pHYs", &5906u32.to_be_bytes(), &11811u32.to_be_bytes(), &[1][..]].concat()));
    let bmp = embed(&png, "bmp", &plain("bmp", "")).0;
    let tiff = embed(&bmp, "tiff", &plain("tiff", "")).0;
    assert!(contains(&embed(&tiff, "mjpeg", &plain("mjpeg", "")).0, b"JFIF\0\x01\x02\x01\0\x96\x01\x2c"));

    let mut video = Metadata::default();
    video.suggest_sar(Ratio::new(3, 2).unwrap(), None);
    for codec in ["mjpeg", "png", "gif"] {
        let file = embed_as("rgb24", &video, codec, &plain(codec, "")).0;
        assert_eq!(probe(&file, "frame=sample_aspect_ratio").lines().next(), Some("3:2"), "{codec}");
    }
}

#[test]
fn png_chunks_stay_in_png_and_are_named_elsewhere() {
    let kept: [(&[u8; 4], &[u8]); 5] = [
        (b"gAMA", &100_000u32.to_be_bytes()),
        (b"tIME", &[7, 208, 1, 2, 3, 4, 5]),
        (b"tEXt", b"Author\0Ren\xe9"),
        (b"iTXt", b"Title\0\0\0fr\0Titre\0Mer"),
        (b"prVt", b"private"),
    ];
    let source = with_chunks(&with_chunks(&plain("png", ""), &kept), &[(b"prVT", b"stale")]);
    let (file, warnings) = embed(&source, "png", &plain("png", ""));
    assert!(kept.iter().all(|&(kind, data)| count(&file, &[kind, data].concat()) == 1) && !contains(&file, b"stale"));
    assert!(warnings.ends_with("source's PNG chunks that depend on the old pixels"), "{warnings}");
    let (file, warnings) = embed(&source, "mjpeg", &plain("mjpeg", ""));
    assert!(contains(&file, "Author: René".as_bytes()) && warnings.contains("gamma, modification time, other PNG"));
}

#[test]
fn what_cannot_be_kept_is_named() {
    let (jpeg, mut tiff) = (plain("mjpeg", ""), plain("tiff", ""));
    // FFmpeg ends a TIFF with the link to the next page.
    *tiff.last_mut().unwrap() = 1;
    let cases = [
        ([with_segments(&jpeg, &[(0xe2, &[b"MPF\0"])]), jpeg.clone()].concat(), "gain map"),
        ([&jpeg, &b"\0\0\0\x18ftypmp42"[..]].concat(), "motion photo"),
        ([&jpeg, &b"extra"[..]].concat(), "after the end"),
        (photo(&profile(b"GRAY", 300)), "ICC profile is for grey"),
        (photo(&profile(b"CMYK", 300)), "ICC profile is for CMYK"),
        (tiff, "TIFF pages"),
        (with_segments(&jpeg, &[(0xed, &[b"Photoshop 3.0\0", b"8BIM\x04\x04\0\0\0\0\x01\0cut"])]), "Photoshop"),
        (with_chunks(&plain("png", ""), &[(b"eXIf", b"II*\0\x08\0\0\0\0\0\0\0\0\0".as_slice()); 2]), "repeated PNG"),
    ];
    for (source, name) in cases {
        let (file, warnings) = embed(&source, "mjpeg", &jpeg);
        assert!(warnings.contains(name) && Metadata::read(&file).icc().is_none(), "{name}: {warnings}");
    }
}

#[test]
fn a_plain_file_has_nothing_to_lose_and_shows_when_it_is_cut() {
    for codec in CODECS {
        let file = plain(codec, "");
        let found = Metadata::read(&file);
        assert!(found.names().is_empty() && !found.cut, "{codec}: {:?}", found.names());
        assert!(matches!(codec, "bmp" | "exr") || Metadata::read(&file[..file.len() - 7]).cut, "{codec}");
    }
}

#[test]
fn the_encoding_is_recognised() {
    let read = |codec, options| Metadata::read(&plain(codec, options));
    assert_eq!(read("apng", "-plays 3").plays(), Some(3));
    assert_eq!(read("png", "").plays(), None);
    assert_eq!([read("gif", "-loop -1"), read("gif", "-loop 2")].map(|gif| gif.plays()), [Some(1), Some(3)]);
    let (still, moving) = (read("webp", ""), read("webp", "-frames:v 3 -loop 5 -lossless 1"));
    assert!(still.plays().is_none() && !still.lossless_webp && read("webp", "-lossless 1").lossless_webp);
    assert!(moving.lossless_webp && moving.plays() == Some(5));
    assert_eq!(read("tiff", "-compression_algo lzw").compression(), Some("lzw"));
    let half = read("exr", "-compression zip1 -format half");
    assert!(half.is_half_float() && half.compression() == Some("zip1") && !read("exr", "").is_half_float());
}

#[test]
fn damaged_sources_never_fail_the_output() {
    let (source, plain) = (photo(&profile(b"RGB ", 40)), CODECS.map(|codec| plain(codec, "")));
    let mut random = fastrand::Rng::with_seed(4);
    let mut damage = |mut file: Vec<u8>| {
        for _ in 0..random.usize(1..6) {
            // Structure lies at both ends.
            let depth = random.usize(..file.len().min(800));
            let at = if random.bool() { depth } else { file.len() - 1 - depth };
            file[at] = [0, 1, 255, random.u8(..)][random.usize(..4)];
        }
        file.truncate(random.usize(..file.len() * 5));
        file
    };
    for (codec, file) in CODECS.into_iter().zip(&plain) {
        let sound = if codec == "mjpeg" { source.clone() } else { embed(&source, codec, file).0 };
        for round in 0..1600 {
            let target = round % CODECS.len();
            let file = embed(&damage(sound.clone()), CODECS[target], &plain[target]).0;
            assert!(!Metadata::read(&file).cut, "{codec} to {}, round {round}", CODECS[target]);
        }
    }
}
