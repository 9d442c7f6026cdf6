//! What a file holds besides its main picture.

use super::craft::{self, Item, Parsed, body, boxed, words};
use super::{FORMATS, SIZE, assert_near, assert_shows, png, scene, shown};
use crate::support::{Dir, Frame, find};

const GAIN_MAP: &str = "urn:com:apple:photo:2020:aux:hdrgainmap";

fn xmp(property: &str) -> String {
    let spaces = "xmlns:dc='http://purl.org/dc/elements/1.1/' xmlns:tiff='http://ns.adobe.com/tiff/1.0/'";
    format!(
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
         <rdf:Description {spaces} {property}/></rdf:RDF></x:xmpmeta>"
    )
}

/// Makes a grey picture of one value.
fn flat(dir: &Dir, name: &str, size: (usize, usize), value: u16) {
    png(dir, name, &Frame::from_fn(size, |_, _| [value]), "gray");
}

fn display_p3() -> Vec<u8> {
    let point = |x, y| lcms2::CIExyY { x, y, Y: 1.0 };
    let primaries = lcms2::CIExyYTRIPLE { Red: point(0.68, 0.32), Green: point(0.265, 0.69), Blue: point(0.15, 0.06) };
    let curve = lcms2::ToneCurve::new_parametric(4, &[2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045]).unwrap();
    lcms2::Profile::new_rgb(&point(0.3127, 0.329), &primaries, &[&curve; 3]).unwrap().icc().unwrap()
}

#[test]
fn profile_exif_and_xmp_stay_and_only_the_properties_turn_the_picture() {
    let dir = Dir::new();
    let picture = scene(&dir, "in.png", SIZE, 3);
    let profile = display_p3();
    for format in FORMATS {
        let items = [
            Item::coded(&dir, "in.png", "", format).with("colr", &[b"prof", &profile[..]].concat()),
            Item::mime("application/rdf+xml", &xmp("dc:source='a camera' tiff:Orientation='6'")).link("cdsc", &[1]),
        ];
        dir.write(&format!("in.{format}"), craft::file(format, &items, &[]));
        dir.tool("exiftool", &format!("-n -EXIF:Artist=Ann -EXIF:Orientation=6 -EXIF:ExifImageWidth=128 in.{format}"));
        for output in ["heic", "avif", "jpg"].map(|extension| format!("{format}.{extension}")) {
            dir.gpupad(&format!("-i in.{format} --margin 16 -c red -o {output}")).clean();
            let tags = dir.tags(&output);
            assert_eq!((&tags["IFD0:Artist"], &tags["XMP-dc:Source"]), (&"Ann".into(), &"a camera".into()));
            // A JPEG's viewers would go by the tags.
            let turn = if output.ends_with("jpg") { 1 } else { 6 };
            assert_eq!((&tags["IFD0:Orientation"], &tags["XMP-tiff:Orientation"]), (&turn.into(), &turn.into()));
            assert_eq!(tags["ExifIFD:ExifImageWidth"], 160);
            assert!(find(&dir.read(&output), &profile).is_some());
        }
        // The tag would go into the PNG, and turn that.
        dir.tool("exiftool", &format!("-Orientation= {format}.{format}"));
        let canvas = shown(&dir, &format!("{format}.{format}"), "rgb24");
        assert_shows(&canvas, &picture, (16, 16));
        assert_near(canvas.at(2, 2), &[234, 51, 35]);
    }
}

#[test]
fn a_jpegs_metadata_goes_into_both() {
    let dir = Dir::new();
    dir.still("in.jpg", SIZE, "yuvj420p");
    dir.tool("exiftool", "-EXIF:Artist=Ann -XMP-dc:Source=camera -IPTC:City=Rome in.jpg");
    for format in FORMATS {
        dir.gpupad(&format!("-i in.jpg --margin 4 -o out.{format}")).warns(&["IPTC"]);
        let tags = dir.tags(&format!("out.{format}"));
        assert_eq!((&tags["IFD0:Artist"], &tags["XMP-dc:Source"]), (&"Ann".into(), &"camera".into()));
    }
}

#[test]
fn each_top_level_image_is_padded_with_its_own_metadata() {
    let dir = Dir::new();
    let pictures = [scene(&dir, "1.png", SIZE, 3), scene(&dir, "2.png", (64, 80), 3)];
    let items = [
        Item::coded(&dir, "1.png", "", "heic"),
        Item::coded(&dir, "2.png", "", "heic"),
        Item::mime("application/rdf+xml", &xmp("tiff:ImageWidth='64'")).link("cdsc", &[2]),
    ];
    let burst = boxed("grpl", &boxed("brst", &words(&[0, 9, 2, 1, 2])));
    dir.write("in.heic", craft::file("heic", &items, &burst));
    dir.gpupad("-i in.heic --margin 8 -o out.heic").clean();
    dir.tool("heif-convert", "out.heic page.png");
    for (number, picture) in (1..).zip(&pictures) {
        let canvas = dir.frame(&format!("page-{number}.png"), "rgb24");
        assert_eq!(canvas.size(), (picture.width + 16, picture.height + 16));
        assert_shows(&canvas, picture, (8, 8));
    }
    let out = Parsed::read(&dir, "out.heic");
    assert_eq!((out.data(3), out.targets(3, "cdsc")), (xmp("tiff:ImageWidth='80'").as_bytes(), vec![2]));
    assert!(find(&out.bytes, &burst).is_some());

    dir.gpupad("-i in.heic --margin 8 -o out.png").warns(&["image 2"]);
    dir.gpupad("-i in.heic --margin 8 --frames 1 -o first.heic").clean();
    let first = Parsed::read(&dir, "first.heic");
    assert_eq!((first.ids("hvc1"), first.ids("mime"), body(&first.bytes, "grpl")), (vec![1], vec![], None));
}

#[test]
fn a_phones_gain_map_and_depth_map_get_an_empty_border() {
    let dir = Dir::new();
    scene(&dir, "in.png", (256, 128), 3);
    flat(&dir, "map.png", (128, 64), 200);
    let map = Item::coded(&dir, "map.png", "", "heic").hidden();
    let note = xmp("dc:source='headroom'");
    let items = [
        Item::coded(&dir, "in.png", "", "heic").needing("irot", &[3]),
        map.clone().auxiliary(GAIN_MAP, 1).needing("irot", &[3]),
        map.auxiliary("urn:mpeg:hevc:2015:auxid:2", 1),
        Item::mime("application/rdf+xml", &note).link("cdsc", &[2]),
    ];
    dir.write("in.heic", craft::file("heic", &items, &[]));
    dir.gpupad("-i in.heic --margin 16 -c white -o out.heic").clean();
    dir.tool("heif-convert", "--with-aux --no-colons out.heic out.png");
    for name in ["out-urn_com_apple_photo_2020_aux_hdrgainmap.png", "out-depth.png"] {
        let map = dir.frame(name, "gray");
        assert_eq!(map.size(), (80, 144), "{name}");
        [(7, 7, 0), (8, 8, 200), (71, 135, 200), (72, 136, 0)].iter().for_each(|&(x, y, value)| {
            assert_near(map.at(x, y), &[value]);
        });
    }
    let out = Parsed::read(&dir, "out.heic");
    assert_eq!((out.data(4), out.targets(4, "cdsc")), (note.as_bytes(), vec![2]));
    dir.gpupad("-i in.heic --margin 16 -o other.png").warns(&["gain map", "depth map"]);
}

#[test]
fn an_iso_gain_map_gets_a_border_of_no_gain() {
    let dir = Dir::new();
    scene(&dir, "in.png", (256, 128), 3);
    flat(&dir, "map.png", (128, 64), 200);
    // From one stop down to three up, so no gain is a quarter of the way.
    let metadata = [&[0, 0, 0, 0, 0, 0x40], &words(&[0, 1, 3, 1, -1, 1, 3, 1, 1, 1, 1, 64, 1, 64])[..]].concat();
    let mut items = [
        Item::coded(&dir, "in.png", "", "avif"),
        Item::coded(&dir, "map.png", "-y 400", "avif").hidden(),
        Item::new("tmap", &metadata).sized((256, 128)).link("dimg", &[1, 2]),
    ];
    let alternatives = boxed("grpl", &boxed("altr", &words(&[0, 4, 2, 3, 1])));
    dir.write("in.avif", craft::file("avif", &items, &alternatives));
    dir.gpupad("-i in.avif --margin 16 -c white -o out.avif").clean();
    assert_eq!(shown(&dir, "out.avif", "rgb24").size(), (288, 160));
    let out = Parsed::read(&dir, "out.avif");
    assert_eq!((out.data(3), out.targets(3, "dimg")), (&metadata[..], vec![1, 2]));
    assert!(find(&out.bytes, &alternatives).is_some() && find(body(&out.bytes, "ftyp").unwrap(), b"tmap").is_some());
    assert!(find(&out.bytes, &boxed("ispe", &words(&[0, 256, 128]))).is_none());
    let map = out.picture(&dir, 2, "gray");
    assert_eq!(map.size(), (144, 80));
    assert_near(map.at(2, 2), &[64]);
    assert_near(map.at(20, 20), &[200]);

    dir.gpupad("-i in.avif --margin 16 -o out.heic").warns(&["gain map"]);
    assert!(Parsed::read(&dir, "out.heic").ids("tmap").is_empty());
    items[2] = Item::new("tmap", &[&[9], &metadata[1..]].concat()).sized((256, 128)).link("dimg", &[1, 2]);
    dir.write("new.avif", craft::file("avif", &items, &alternatives));
    dir.gpupad("-i new.avif --margin 16 -o bare.avif").warns(&["gain map of an unknown version"]);
}

#[test]
fn a_thumbnail_is_made_again_from_the_canvas() {
    let dir = Dir::new();
    scene(&dir, "in.png", (256, 128), 3);
    dir.tool("heif-enc", "-A -q 80 -p speed=9 -t 64 in.png -o in.avif");
    dir.gpupad("-i in.avif --height 256 -y 0 -c blue -o out.avif").clean();
    assert!(dir.tool("heif-info", "out.avif").text().contains("thumbnail: 64x64"));
    let out = Parsed::read(&dir, "out.avif");
    let id = out.ids("av01").into_iter().find(|&id| !out.targets(id, "thmb").is_empty()).unwrap();
    let (small, whole) = (out.picture(&dir, id, "rgb24"), shown(&dir, "out.avif", "rgb24"));
    assert_near(small.at(30, 60), &[0, 0, 255]);
    assert_near(small.at(30, 10), whole.at(122, 42));
}

#[test]
fn whatever_else_there_is_is_kept_or_named() {
    let dir = Dir::new();
    scene(&dir, "in.png", SIZE, 3);
    let picture = Item::coded(&dir, "in.png", "", "heic").with("mine", b"a property");
    let mut items = vec![picture, Item::mime("text/plain", "a note").link("cdsc", &[1])];
    dir.write("in.heic", craft::file("heic", &items, &[]));
    dir.gpupad("-i in.heic --margin 2 -o out.heic").clean();
    let out = Parsed::read(&dir, "out.heic");
    assert_eq!((body(&out.bytes, "mine").unwrap(), out.data(2)), (&b"a property"[..], &b"a note"[..]));
    dir.gpupad("-i in.heic --margin 2 -o out.png").warns(&["item properties", "further metadata items"]);

    items.extend([Item::new("rgan", &[0; 8]).link("cdsc", &[1]), Item::new("jpeg", b"JFIF").sized(SIZE)]);
    let file = [craft::file("heic", &items, &boxed("xml ", b"....<a/>")), boxed("mpvd", b"a clip")].concat();
    dir.write("more.heic", file);
    dir.gpupad("-i more.heic --margin 2 -o less.heic").warns(&["region", "JPEG", "'xml ' box", "motion photo"]);
}
