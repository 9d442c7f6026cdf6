//! Colour spaces, orientation and boxes.

use lcms2::{CIExyY, CIExyYTRIPLE, Profile, ToneCurve};

use super::{SIZE, gradient, make, open, picture};
use crate::support::mp4::boxed;
use crate::support::{Dir, Frame, find};

const XMP: &str = "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
                   <rdf:Description xmlns:xmp='http://ns.adobe.com/xap/1.0/' xmp:Label='Harbour'/></rdf:RDF></x:xmpmeta>";

/// A wide gamut, with a curve that only a profile can state.
fn odd_profile() -> Vec<u8> {
    let [red, green, blue, white] =
        [[0.66, 0.32], [0.22, 0.70], [0.15, 0.06], [0.3127, 0.329]].map(|[x, y]| CIExyY { x, y, Y: 1.0 });
    let curve = ToneCurve::new_tabulated(&[0, 5000, 20000, 38000, 65535]);
    Profile::new_rgb(&white, &CIExyYTRIPLE { Red: red, Green: green, Blue: blue }, &[&curve; 3]).unwrap().icc().unwrap()
}

/// A `brob` box. Its Brotli stream has one block that is stored as it is, and an empty last one.
fn packed(kind: &[u8; 4], contents: &[u8]) -> Vec<u8> {
    let header = (contents.len() as u32 - 1) << 4 | 1 << 20;
    boxed(b"brob", &[kind, &header.to_le_bytes()[..3], contents, &[3]].concat())
}

#[test]
fn the_colour_encoding_and_the_intensity_target_are_kept() {
    let dir = Dir::new();
    let spaces = ["RGB_D65_DCI_Rel_SRG", "RGB_D65_202_Rel_PeQ", "RGB_D65_SRG_Per_g0.45455", "RGB_D65_SRG_Rel_Lin"];
    for (space, distance) in spaces.into_iter().zip([1, 1, 0, 0]) {
        make(&dir, "in.jxl", &gradient(), 255, &format!("-d {distance} -x color_space={space} --intensity_target=600"));
        dir.gpupad("-i in.jxl --margin 4 -c red --overwrite -o out.jxl").clean();
        let stated = |name| {
            let image = open(&dir, name);
            let header = &image.image_header().metadata;
            format!("{:?} {:?}", header.colour_encoding, header.tone_mapping)
        };
        assert_eq!(stated("out.jxl"), stated("in.jxl"));
        // jxl-oxide maps the tones of HDR by each picture's own peak.
        let [before, after] = ["in.jxl", "out.jxl"].map(|name| {
            dir.tool("djxl", &format!("{name} shown.ppm"));
            dir.frame("shown.ppm", "rgb24")
        });
        assert!(after.crop((4, 4), SIZE).psnr(&before) > 40.0, "{space}");
    }
    make(&dir, "in.jxl", &gradient(), 255, "-d 0 -x color_space=RGB_D65_DCI_Rel_SRG");
    dir.gpupad("-i in.jxl --margin 4 -c red -o red.jxl").clean();
    assert_eq!(picture(&dir, "red.jxl").at(0, 0), [234, 51, 35]);
    make(&dir, "in.jxl", &gradient(), 255, "-d 0 -x color_space=RGB_D65_SRG_Rel_Lin");
    dir.gpupad("-i in.jxl --margin 4 -o linear.png").clean();
    assert!(find(&dir.read("linear.png"), b"iCCP").is_some());
}

#[test]
fn a_profile_is_kept_and_the_values_stay_in_it() {
    let dir = Dir::new();
    let profile = odd_profile();
    dir.write("odd.icc", &profile);
    for distance in ["0", "0.2"] {
        make(&dir, "in.jxl", &gradient(), 255, &format!("-d {distance} -x icc_pathname=odd.icc"));
        dir.gpupad("-i in.jxl --margin 4 --overwrite -o out.jxl").clean();
        assert_eq!(open(&dir, "out.jxl").original_icc(), Some(&profile[..]));
        dir.gpupad("-i out.jxl --lossless --overwrite -o out.webp").clean();
        assert!(find(&dir.read("out.webp"), &profile).is_some());
        assert!(dir.frame("out.webp", "rgb24").crop((4, 4), SIZE).psnr(&gradient()) > 38.0, "distance {distance}");
    }
}

#[test]
fn a_recompressed_jpeg_is_turned_upright_and_its_segments_are_kept_or_named() {
    let dir = Dir::new();
    dir.write("raw", gradient().bytes());
    dir.ffmpeg("-f rawvideo -pix_fmt rgb24 -s 37x23 -i raw -pix_fmt yuvj444p -q:v 2 in.jpg");
    dir.tool("exiftool", "-overwrite_original -n -Orientation=6 -Artist=Ada -XMP-dc:Title=Sea in.jpg");
    dir.tool("cjxl", "in.jpg in.jxl");
    dir.gpupad("-i in.jxl --margin 4 -o out.jxl").clean();
    let (tags, output) = (dir.tags("out.jxl"), open(&dir, "out.jxl"));
    assert_eq!([&tags["IFD0:Artist"], &tags["XMP-dc:Title"]], ["Ada", "Sea"]);
    assert!(tags["IFD0:Orientation"] == 1 && output.image_header().metadata.orientation == 1);
    let upright = Frame::from_fn((SIZE.1, SIZE.0), |x, y| gradient().at(y, SIZE.1 - 1 - x).to_vec());
    assert!(picture(&dir, "out.jxl").crop((4, 4), upright.size()).psnr(&upright) > 38.0);

    dir.tool("exiftool", "-overwrite_original -IPTC:City=Oslo in.jpg");
    dir.tool("cjxl", "in.jpg in.jxl");
    dir.gpupad("-i in.jxl --margin 4 --overwrite -o out.jxl").warns(&["IPTC"]);
    dir.gpupad("-i in.jxl --margin 4 -o out.jpg").clean();
    assert_eq!(dir.tags("out.jpg")["IPTC:City"], "Oslo");
}

#[test]
fn boxes_are_kept_or_named_whether_compressed_or_not() {
    let dir = Dir::new();
    make(&dir, "bare.jxl", &gradient(), 255, "-d 0");
    let start = [boxed(b"JXL ", b"\r\n\x87\n"), boxed(b"ftyp", b"jxl \0\0\0\0jxl ")].concat();
    // The TIFF structure starts two bytes in. Its orientation is not the codestream's, and so does not count.
    let exif =
        b"\0\0\0\x02..II*\0\x08\0\0\0\x02\0\x0f\x01\x02\0\x04\0\0\0Cam\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    for wrap in [boxed, packed] {
        let picture_box = boxed(b"jxlc", &dir.read("bare.jxl"));
        let file =
            [start.clone(), wrap(b"Exif", exif), picture_box, wrap(b"note", b"mine"), wrap(b"xml ", XMP.as_bytes())];
        dir.write("in.jxl", file.concat());
        dir.gpupad("-i in.jxl --margin 4 --overwrite -o out.jxl").clean();
        picture(&dir, "out.jxl").assert_holds(&gradient(), (4, 4));
        let tags = dir.tags("out.jxl");
        assert_eq!([&tags["IFD0:Make"], &tags["XMP-xmp:Label"]], ["Cam", "Harbour"]);
        assert!(find(&dir.read("out.jxl"), b"notemine").is_some());
        dir.gpupad("-i in.jxl --margin 4 --overwrite -o out.png").warns(&["other JPEG XL boxes"]);
        assert_eq!(dir.tags("out.png")["IFD0:Make"], "Cam");
    }
    dir.write("more.jxl", [dir.read("in.jxl"), boxed(b"jhgm", b"gain"), boxed(b"jumb", b"signed")].concat());
    dir.gpupad("-i more.jxl --margin 4 -o less.jxl").warns(&["gain map", "JUMBF"]);
    let whole = dir.read("in.jxl");
    dir.write("cut.jxl", &whole[..whole.len() - 9]);
    dir.gpupad("-i cut.jxl --margin 4 -o mended.jxl").exits(3);
}
