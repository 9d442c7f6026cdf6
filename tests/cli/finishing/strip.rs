//! `--strip`, as exiftool sees it.

use crate::support::{Dir, find, size};

const EXIF: &str = "-EXIF:GPSLatitude=48.8577 -EXIF:GPSLatitudeRef=N -EXIF:GPSMapDatum=Atlantis -EXIF:Artist=Somebody";
const XMP: &str = "-XMP:GPSLongitude=2.295 -XMP-photoshop:City=Atlantis -XMP-dc:Title=Somebody";

impl Dir {
    fn tag(&self, name: &str, tags: &str) {
        self.tool("exiftool", &format!("-q -m -overwrite_original {tags} {name}"));
    }

    /// Strips `input`, which names a place and a person, in both ways.
    #[track_caller]
    fn assert_stripped(&self, input: &str, flags: &str, output: &str) {
        let has = |word: &str| {
            // It does not read NUT.
            let read = || self.tool("exiftool", &format!("-a -G1 -ee {output}")).text();
            let listing = if output.ends_with("nut") { String::new() } else { read() };
            let wide: Vec<_> = word.encode_utf16().flat_map(u16::to_le_bytes).collect();
            listing.contains(word) || [word.as_bytes(), &wide].iter().any(|it| find(&self.read(output), it).is_some())
        };
        let run = |strip: &str| self.gpupad(&format!("-i {input} {flags} {strip} --overwrite -o {output}"));
        run("").ok();
        assert!(has("Somebody") && (has("Atlantis") || has("48.857")), "{output} had nothing to strip");
        run("--strip location").clean();
        assert!(has("Somebody"), "{output}");
        ["GPS", "Atlantis", "48.857", "ocation"].iter().for_each(|word| assert!(!has(word), "{word} in {output}"));
        run("--strip all").clean();
        ["GPS", "Atlantis", "48.857", "Somebody"].iter().for_each(|word| assert!(!has(word), "{word} in {output}"));
    }
}

#[test]
fn every_image_format_loses_it_and_keeps_its_colour_and_its_turn() {
    let dir = Dir::new();
    dir.still("plain.png", (64, 32), "rgb24");
    dir.tool("vips", "icc_transform plain.png in.jpg p3 --input-profile srgb");
    dir.tag("in.jpg", &format!("-all= --icc_profile:all {EXIF} {XMP} -Orientation#=6"));
    for extension in ["jpg", "png", "webp", "tif", "heic", "avif", "jxl"] {
        let (first, second) = (format!("first.{extension}"), format!("second.{extension}"));
        dir.gpupad(&format!("-i in.jpg --margin 16 -o {first}")).ok();
        dir.assert_stripped(&first, "--margin 16", &second);
        dir.assert_stripped("in.jpg", "--margin 16", &second);
        let back = dir.gpupad(&format!("-i {second} --margin 2 --json --overwrite -o back.png")).ok().json();
        assert_eq!(size(&back["source"]), (64, 96), "{extension}");
        assert!(find(&dir.read("back.png"), b"iCCP").is_some(), "{extension}");
    }
}

#[test]
fn the_other_places_in_an_image_lose_it_too() {
    let dir = Dir::new();
    for name in ["in.jpg", "in.gif", "in.png"] {
        dir.ffmpeg(&format!("-f lavfi -i testsrc=s=32x32 -frames:v 1 {name}"));
    }
    dir.tag("in.jpg", "-IPTC:City=Atlantis -IPTC:By-line=Somebody");
    dir.assert_stripped("in.jpg", "", "out.jpg");
    dir.tag("in.gif", XMP);
    dir.assert_stripped("in.gif", "--margin 2", "out.gif");
    // ImageMagick's way.
    dir.tag("in.png", "-IPTC:City=Atlantis -IPTC:By-line=Somebody");
    dir.assert_stripped("in.png", "", "out.png");

    dir.still("page.tif", (32, 32), "rgb24");
    dir.tag("page.tif", XMP);
    dir.gpupad("-i page.tif --margin 2 -o page.exr").ok();
    dir.tool("exrstdattr", "-latitude 48.857 -owner Somebody page.exr in.exr");
    dir.gpupad("-i in.exr --strip location -o out.exr").clean();
    assert_eq!(["latitude", "owner"].map(|name| find(&dir.read("out.exr"), name.as_bytes()).is_some()), [false, true]);
    dir.gpupad("-i in.exr --strip all --overwrite -o out.exr").clean();
    assert_eq!(find(&dir.read("out.exr"), b"Somebody"), None);

    dir.still("in.dpx", (32, 32), "rgb24");
    let mut dpx = dir.read("in.dpx");
    dpx[260..268].copy_from_slice(b"Somebody");
    dir.write("in.dpx", dpx);
    dir.gpupad("-i in.dpx --strip all -o out.dpx").clean();
    assert_eq!(
        (find(&dir.read("out.dpx"), b"Somebody"), dir.frame("out.dpx", "rgb24")),
        (None, dir.frame("in.dpx", "rgb24"))
    );
}

#[test]
fn adobe_rgb_that_only_exif_states_stays() {
    let dir = Dir::new();
    dir.still("in.jpg", (32, 32), "yuvj420p");
    dir.tag("in.jpg", &format!("{EXIF} -ColorSpace#=65535 -InteropIndex#=R03"));
    dir.gpupad("-i in.jpg --strip all -o out.jpg").clean();
    let tags = dir.tags("out.jpg");
    assert!(tags["InteropIFD:InteropIndex"] == "R03" && !tags.to_string().contains("Somebody"), "{tags}");
}

#[test]
fn every_container_loses_it_whether_it_is_padded_or_copied() {
    let dir = Dir::new();
    for extension in ["mp4", "mov", "mkv", "webm", "nut", "flv", "wmv"] {
        let name = format!("in.{extension}");
        dir.clip(&name, (32, 32), 2, "-metadata location=+48.8577+002.2950/ -metadata title=Somebody");
        if matches!(extension, "mp4" | "mov") {
            let keys =
                "-Keys:GPSCoordinates=48.8577,2.295 -Keys:Author=Somebody -Keys:LocationName=Atlantis -Keys:Make=Acme";
            dir.tag(&name, &format!("{keys} -UserData:GPSCoordinates=48.8577,2.295 {XMP}"));
            dir.gpupad(&format!("-i {name} --strip location --overwrite -o keys.mov")).ok();
            assert_eq!(
                ["Author", "Make"].map(|key| dir.tags("keys.mov")[format!("Keys:{key}")].clone()),
                ["Somebody", "Acme"]
            );
        }
        for flags in ["", "--margin 16"] {
            dir.assert_stripped(&name, flags, &format!("out.{extension}"));
        }
    }
    for (name, tag) in [("in.avi", "title"), ("in.ts", "service_name")] {
        dir.clip(name, (32, 32), 25, &format!("-metadata {tag}=Somebody"));
        dir.gpupad(&format!("-i {name} --strip all -o out-{name}")).clean();
        assert_eq!(find(&dir.read(&format!("out-{name}")), b"Somebody"), None, "{name}");
    }
}

#[test]
fn a_cover_or_a_track_that_may_hold_a_place_goes_with_a_warning() {
    let dir = Dir::new();
    dir.still("cover.jpg", (32, 32), "yuvj420p");
    dir.tag("cover.jpg", EXIF);
    dir.clip("bare.mp4", (32, 32), 2, "");
    dir.ffmpeg("-i bare.mp4 -i cover.jpg -map 0 -map 1 -c copy -disposition:v:1 attached_pic in.mp4");
    dir.ffmpeg("-i bare.mp4 -c copy -attach cover.jpg -metadata:s:t mimetype=image/jpeg in.mkv");
    dir.clip_with_data("in.ts");
    for name in ["in.mp4", "in.mkv", "in.ts"] {
        dir.gpupad(&format!("-i {name} --strip location -o out-{name}")).warns(&["may hold a location", "dropped"]);
        let bytes = dir.read(&format!("out-{name}"));
        assert!(find(&bytes, b"Atlantis").or(find(&bytes, b"telemetry")).is_none(), "{name}");
    }
}

#[test]
fn a_lossy_picture_is_copied_if_it_has_nothing_to_strip_and_else_gets_a_warning() {
    let dir = Dir::new();
    dir.still("in.png", (32, 32), "rgb24");
    dir.tool("cwebp", "-quiet in.png -o in.webp");
    let old = dir.read("in.webp");
    dir.gpupad("-i in.webp --strip location --in-place").clean();
    assert_eq!(dir.read("in.webp"), old);
    dir.tag("in.webp", EXIF);
    dir.gpupad("-i in.webp --strip location --in-place").fails(1, &["encoded again", "--allow blocks-encoded"]);
}
