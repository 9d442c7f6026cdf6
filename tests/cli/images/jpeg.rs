//! JPEG. The `jpeg-encoder` crate and FFmpeg write the inputs; FFmpeg and exiftool read the outputs.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use crate::support::{BACKENDS, Dir, Frame, Run, find, mutation, warning_codes};

const SIZE: (usize, usize) = (64, 48);
const XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";

/// A smooth picture of `color`'s components, with these application segments.
pub fn jpeg(
    size: (usize, usize),
    color: ColorType,
    segments: &[(u8, Vec<u8>)],
    set: fn(&mut Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let count = match color {
        ColorType::Luma => 1,
        ColorType::Rgb => 3,
        _ => 4,
    };
    let sample = |at: usize| {
        let (x, y) = (at / count % size.0 * 100 / size.0, at / count / size.0 * 100 / size.1);
        [40 + x, 60 + y, 200 - x, 20 + (x + y) / 4][at % count] as u8
    };
    let samples: Vec<u8> = (0..size.0 * size.1 * count).map(sample).collect();
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 95);
    encoder.set_sampling_factor(SamplingFactor::F_1_1);
    set(&mut encoder);
    segments.iter().for_each(|(number, data)| encoder.add_app_segment(*number, data.clone()).unwrap());
    encoder.encode(&samples, size.0 as u16, size.1 as u16, color).unwrap();
    file
}

/// An XMP segment with these attributes and elements.
fn xmp(attributes: &str, elements: &str) -> (u8, Vec<u8>) {
    let spaces = [
        ("tiff", "http://ns.adobe.com/tiff/1.0/"),
        ("GPano", "http://ns.google.com/photos/1.0/panorama/"),
        ("hdrgm", "http://ns.adobe.com/hdr-gain-map/1.0/"),
        ("Container", "http://ns.google.com/photos/1.0/container/"),
        ("Item", "http://ns.google.com/photos/1.0/container/item/"),
        ("GCamera", "http://ns.google.com/photos/1.0/camera/"),
        ("apdi", "http://ns.apple.com/pixeldatainfo/1.0/"),
    ];
    let spaces = spaces.map(|(name, url)| format!("xmlns:{name}='{url}'")).join(" ");
    let packet = format!(
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
         <rdf:Description rdf:about='' {spaces} {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    );
    (1, [XMP, packet.as_bytes()].concat())
}

/// Google's directory of a primary picture and these items, each a semantic, a MIME type and a length.
fn directory(items: &[(&str, &str, usize)]) -> String {
    let item = |&(semantic, mime, length): &(&str, &str, usize)| {
        format!(
            "<rdf:li rdf:parseType='Resource'><Container:Item Item:Semantic='{semantic}' Item:Mime='{mime}' \
             Item:Length='{length}'/></rdf:li>"
        )
    };
    let items: String = [("Primary", "image/jpeg", 0)].iter().chain(items).map(item).collect();
    format!("<Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory>")
}

/// A picture with these segments, and then `second`, which its index lists with the MP type `kind`.
fn with_second(segments: &[(u8, Vec<u8>)], kind: u32, second: &[u8]) -> Vec<u8> {
    let first = |length: usize, base: usize| {
        let fields = [0xb000_0007, 4, u32::from_be_bytes(*b"0100"), 0xb001_0004, 1, 2, 0xb002_0007, 32, 50, 0];
        let entries = [0x03_0000, length as u32, 0, 0, kind, second.len() as u32, (length - base) as u32, 0];
        let words = fields.into_iter().chain(entries).flat_map(u32::to_be_bytes);
        let index = (2, b"MPF\0MM\0*\0\0\0\x08\0\x03".iter().copied().chain(words).collect());
        jpeg(SIZE, ColorType::Rgb, &[segments, &[index]].concat(), |_| {})
    };
    let draft = first(0, 0);
    [&first(draft.len(), find(&draft, b"MPF\0").unwrap() + 4), second].concat()
}

/// The second picture of a file, where exiftool finds it.
fn second(dir: &Dir, name: &str) -> Frame {
    dir.write("second.jpg", dir.tool("exiftool", &format!("-b -MPImage2 {name}")).stdout);
    dir.frame("second.jpg", "gray")
}

#[test]
fn cmyk_and_ycck_keep_their_inks_and_white_is_no_ink() {
    let dir = Dir::new();
    for (color, transform) in [(ColorType::Cmyk, 0), (ColorType::CmykAsYcck, 2)] {
        dir.write("in.jpg", jpeg(SIZE, color, &[], |_| {}));
        for backend in BACKENDS {
            dir.gpupad(&format!("-i in.jpg --margin 8 -c white --backend {backend} -o out.jpg --overwrite")).clean();
            let tags = dir.tags("out.jpg");
            assert_eq!((&tags["File:ColorComponents"], &tags["Adobe:ColorTransform"]), (&4.into(), &transform.into()));
            let output = dir.frame("out.jpg", "rgb24");
            assert!(output.crop((8, 8), SIZE).psnr(&dir.frame("in.jpg", "rgb24")) > 40.0);
            assert!(output.at(0, 0).iter().all(|&light| light >= 253), "{:?}", output.at(0, 0));
        }
        let report = dir.gpupad("-i in.jpg --margin 8 --json -o out.png --overwrite").ok().json();
        assert_eq!(warning_codes(&report), ["color-model-changed"]);
        assert!(dir.frame("out.png", "rgb24").crop((8, 8), SIZE).psnr(&dir.frame("in.jpg", "rgb24")) > 38.0);
    }
}

#[test]
fn progressive_stays_progressive_and_baseline_baseline() {
    let dir = Dir::new();
    dir.write("2.jpg", jpeg(SIZE, ColorType::Rgb, &[], |encoder| encoder.set_progressive(true)));
    dir.write("0.jpg", jpeg(SIZE, ColorType::Rgb, &[], |encoder| encoder.set_sampling_factor(SamplingFactor::F_4_2)));
    for process in [0, 2] {
        dir.gpupad(&format!("-i {process}.jpg --margin 8 -o out.jpg --overwrite")).clean();
        assert_eq!(dir.tags("out.jpg")["File:EncodingProcess"], process);
        assert!(
            dir.frame("out.jpg", "gray").crop((8, 8), SIZE).psnr(&dir.frame(&format!("{process}.jpg"), "gray")) > 42.0
        );
    }
}

#[test]
fn a_jpeg_of_rgb_or_with_arithmetic_coding_is_read() {
    let dir = Dir::new();
    dir.still("in.ppm", SIZE, "rgb24");
    for options in ["-rgb", "-arithmetic -sample 1x1"] {
        dir.tool("cjpeg", &format!("-quality 98 {options} -outfile in.jpg in.ppm"));
        dir.gpupad("-i in.jpg --margin 8 -o out.jpg --overwrite").clean();
        assert!(
            dir.frame("out.jpg", "rgb24").crop((8, 8), SIZE).psnr(&dir.frame("in.ppm", "rgb24")) > 38.0,
            "{options}"
        );
    }
}

#[test]
fn an_orientation_that_only_xmp_has_turns_the_picture() {
    let dir = Dir::new();
    dir.write("in.jpg", jpeg(SIZE, ColorType::Luma, &[xmp("tiff:Orientation='6'", "")], |_| {}));
    dir.gpupad("-i in.jpg --margin 8 -o out.jpg").clean();
    assert_eq!(dir.tags("out.jpg")["XMP-tiff:Orientation"], 1);
    let upright = &dir.decode("-i in.jpg", "-vf transpose=clock", "gray")[0];
    assert!(dir.frame("out.jpg", "gray").crop((8, 8), (48, 64)).psnr(upright) > 42.0);
}

#[test]
fn a_panorama_keeps_its_place_on_the_sphere_or_gets_a_warning() {
    let dir = Dir::new();
    let names = [
        "CroppedAreaImageWidth",
        "CroppedAreaImageHeight",
        "FullPanoWidth",
        "FullPanoHeight",
        "CroppedAreaLeft",
        "CroppedAreaTop",
    ];
    let attributes =
        names.iter().zip([64, 48, 400, 200, 4, 30]).map(|(name, value)| format!("GPano:{name}Pixels='{value}'"));
    dir.write("in.jpg", jpeg(SIZE, ColorType::Luma, &[xmp(&attributes.collect::<Vec<_>>().join(" "), "")], |_| {}));
    for (flags, wanted) in [("--margin 8", [80, 64, 400, 200, 396, 22]), ("--fit 32x32", [32, 32, 200, 100, 2, 11])] {
        dir.gpupad(&format!("-i in.jpg {flags} -o out.jpg --overwrite")).clean();
        let tags = dir.tags("out.jpg");
        assert_eq!(names.map(|name| tags[format!("XMP-GPano:{name}Pixels")].as_i64().unwrap()), wanted);
    }
    assert_eq!(
        warning_codes(&dir.gpupad("-i in.jpg --margin 40 --json -o far.jpg").ok().json()),
        ["projection-padded"]
    );
}

#[test]
fn a_gain_map_is_padded_in_proportion_with_no_gain_in_its_border() {
    let dir = Dir::new();
    let iso = [
        &b"urn:iso:std:iso:ts:21496:-1\0\0\0\0\0\x40"[..],
        &[0, 1, 2, 1, -1, 1, 1, 1, 1, 1, 0, 1, 0, 1].map(i32::to_be_bytes).concat(),
    ];
    // The gain runs from 2^-1 to 2^3 in the first and to 2^1 in the second, so 2^0 is a quarter and a half of the way.
    let kinds = [
        (xmp("hdrgm:Version='1.0' hdrgm:GainMapMin='-1' hdrgm:GainMapMax='3'", ""), 64),
        ((2, iso.concat()), 128),
        (xmp("apdi:AuxiliaryImageType='urn:com:apple:photo:2020:aux:hdrgainmap'", ""), 0),
    ];
    for (segment, neutral) in kinds {
        let map = jpeg((32, 24), ColorType::Luma, std::slice::from_ref(&segment), |_| {});
        let listing = xmp("hdrgm:Version='1.0'", &directory(&[("GainMap", "image/jpeg", map.len())]));
        dir.write("in.jpg", with_second(&[listing], 0, &map));
        dir.gpupad("-i in.jpg --margin 16,32 -c white -o out.jpg --overwrite").clean();
        let (old, new) = (second(&dir, "in.jpg"), second(&dir, "out.jpg"));
        assert_eq!((new.size(), new.at(0, 0)[0]), ((64, 40), neutral));
        assert!(new.crop((16, 8), (32, 24)).psnr(&old) > 42.0);
        let map = dir.read("second.jpg");
        assert!(dir.read("out.jpg").ends_with(&map) && find(&map, &segment.1).is_some());
        let output = dir.read("out.jpg");
        assert!(find(&output, format!("Item:Length='{}'", map.len()).as_bytes()).is_some());
        assert_eq!(dir.tags("out.jpg")["XMP-hdrgm:Version"], 1.0);
    }
    let report = dir.gpupad("-i in.jpg --margin 16 --json -o out.png").warns(&["gain map"]).json();
    assert_eq!(warning_codes(&report), ["pictures-dropped"]);
    assert!(find(&dir.read("out.png"), b"GainMap").is_none());
}

#[test]
fn both_views_of_an_mpo_are_padded_from_a_file_or_a_pipe() {
    let dir = Dir::new();
    dir.write("in.mpo", with_second(&[], 0x02_0002, &jpeg(SIZE, ColorType::Luma, &[], |_| {})));
    dir.gpupad("-i in.mpo --margin 8 -c white -o out.mpo").clean();
    let (old, new) = (second(&dir, "in.mpo"), second(&dir, "out.mpo"));
    assert_eq!((new.size(), new.at(0, 0)[0]), ((80, 64), 255));
    assert!(new.crop((8, 8), SIZE).psnr(&old) > 42.0);
    Run::with_input(&mut dir.command("-i - --margin 8 -c white -o piped.mpo"), &dir.read("in.mpo")).clean();
    assert!(dir.read("piped.mpo") == dir.read("out.mpo"));
    dir.gpupad("-i in.mpo --margin 8 --frames 1 -o one.jpg").clean();
    assert!(dir.tags("one.jpg")["MPF0:NumberOfImages"].is_null());
}

#[test]
fn a_motion_photo_keeps_its_clip_and_other_trailers_are_named() {
    let dir = Dir::new();
    dir.clip("clip.mp4", SIZE, 3, "");
    let clip = dir.read("clip.mp4");
    let listing = xmp("GCamera:MotionPhoto='1'", &directory(&[("MotionPhoto", "video/mp4", clip.len())]));
    dir.write("in.jpg", [jpeg(SIZE, ColorType::Rgb, &[listing], |_| {}), clip.clone()].concat());
    dir.gpupad("-i in.jpg --margin 8 -o out.jpg").clean();
    assert!(dir.read("out.jpg").ends_with(&clip));
    assert_eq!(dir.tags("out.jpg")["XMP-GCamera:MotionPhoto"], 1);
    dir.gpupad("-i in.jpg --margin 8 -o out.png").warns(&["motion photo"]);
    assert_eq!(dir.tags("out.png")["XMP-GCamera:MotionPhoto"], 0);

    let plain = jpeg(SIZE, ColorType::Rgb, &[], |_| {});
    for trailer in [&plain[..], b"a vendor's notes"] {
        dir.write("in.jpg", [&plain, trailer].concat());
        dir.gpupad("-i in.jpg --margin 8 -o out.jpg --overwrite").warns(&["after the end"]);
    }
}

#[test]
fn quality_is_on_libjpegs_scale() {
    let dir = Dir::new();
    dir.still("in.ppm", SIZE, "rgb24");
    for quality in [1, 30, 75, 100] {
        dir.gpupad(&format!("-i in.ppm --margin 8 --quality {quality} -o out.jpg --overwrite")).clean();
        dir.tool("cjpeg", &format!("-baseline -quality {quality} -outfile theirs.jpg in.ppm"));
        let table = |file: Vec<u8>| file[find(&file, &[0xff, 0xdb]).unwrap()..][..69].to_vec();
        assert_eq!(table(dir.read("out.jpg")), table(dir.read("theirs.jpg")));
    }
    for flags in ["--quality 0", "--quality 101", "--quality 80 --crf 3", "--quality 80 --lossless"] {
        dir.gpupad(&format!("-i in.ppm {flags} -o bad.jpg")).fails(2, &["--quality"]);
    }
    dir.gpupad("-i in.ppm --margin 8 --quality 80 -o out.png").warns(&["--quality"]);
}

#[test]
fn a_picture_that_shrinks_as_it_is_decoded_matches_one_that_is_decoded_whole() {
    let dir = Dir::new();
    for (size, format) in [((1024, 768), "yuvj420p"), ((1021, 767), "yuvj422p"), ((400, 300), "yuvj444p")] {
        dir.clip("in.jpg", size, 1, &format!("-pix_fmt {format} -q:v 2 -update 1"));
        dir.gpupad("-i in.jpg --fit 80x60 --codec ffv1 -o out.mkv --overwrite").ok();
        let shrunk = dir.frame("out.mkv", format);
        let whole = dir.decode("-i in.jpg", "-vf scale=80:60:flags=bicubic+accurate_rnd", format).remove(0);
        assert!(shrunk.psnr(&whole) > 37.0, "{format}: {}", shrunk.psnr(&whole));
    }
}

#[test]
fn a_picture_that_shrinks_as_it_is_decoded_does_so_in_linear_light_too() {
    let dir = Dir::new();
    // Half of white's light is 188 in sRGB. The last cells are only partly there.
    for (format, right) in [("gray", [60, 60, 60]), ("yuvj420p", [200, 60, 30]), ("yuvj444p", [20, 90, 220])] {
        let row = (0..1021).flat_map(|x| if x < 512 { [x % 2 * 255; 3] } else { right }).map(|code| code as u8);
        dir.write("in.ppm", [b"P6\n1021 765\n255\n", &row.collect::<Vec<_>>().repeat(765)[..]].concat());
        dir.gpupad(&format!("-i in.ppm --pix-fmt {format} --quality 100 --overwrite -o in.jpg")).ok();
        dir.gpupad("-i in.jpg --fit 80x60 --linear-light --overwrite -o out.png").clean();
        let shrunk = dir.frame("out.png", "rgb24");
        for (found, expected) in
            [(shrunk.at(0, 0), [188; 3]), (shrunk.at(20, 59), [188; 3]), (shrunk.at(79, 59), right)]
        {
            assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2), "{format}: {found:?}");
        }
    }
}

#[test]
fn a_cameras_slack_after_the_scan_is_no_damage() {
    let dir = Dir::new();
    let file = jpeg(SIZE, ColorType::Rgb, &[], |_| {});
    let (scan, end) = file.split_at(file.len() - 2);
    dir.write("in.jpg", [scan, &[0x55; 300], end].concat());
    dir.gpupad("-i in.jpg --margin 8 -o out.jpg").clean();
}

#[test]
fn a_cut_second_picture_is_damage_and_no_mutation_does_harm() {
    let dir = Dir::new();
    let map =
        jpeg((32, 24), ColorType::Luma, &[xmp("hdrgm:GainMapMax='3'", "")], |encoder| encoder.set_progressive(true));
    let file = with_second(&[], 0, &map);
    dir.write("cut.jpg", &file[..file.len() - 40]);
    dir.gpupad("-i cut.jpg --margin 8 -o out.jpg").exits(3);
    dir.write("pair.jpg", file);
    dir.write("inks.jpg", jpeg(SIZE, ColorType::CmykAsYcck, &[], |_| {}));
    mutation::assert_survives(&dir, "pair.jpg", 1, 120);
    mutation::assert_survives(&dir, "inks.jpg", 2, 80);
}
