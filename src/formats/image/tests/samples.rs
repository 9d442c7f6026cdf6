//! Files with metadata, put together byte by byte.

use super::run;
use crate::pad::units::Size;

pub const SIZE: Size = Size::new(24, 18);
pub const CODECS: [&str; 8] = ["mjpeg", "png", "apng", "webp", "tiff", "bmp", "exr", "gif"];
pub const XMP: &str = "<x:xmpmeta><rdf:Description tiff:Orientation = '6' exif:PixelXDimension=\"7\">\
    <exif:PixelYDimension>5</exif:PixelYDimension><dc:title>Tïtle</dc:title></rdf:Description></x:xmpmeta>";
pub const IPTC: &[u8] = b"\x1c\x02\x78\x00\x08Captions";
pub const OLD_THUMBNAIL: &[u8] = b"\xff\xd8old thumbnail\xff\xd9";

/// A test pattern with alpha where the codec has it.
pub fn plain(codec: &str, options: &str) -> Vec<u8> {
    let (encoder, format, muxer) = match codec {
        "mjpeg" => (codec, "yuvj420p", "mjpeg"),
        "webp" => ("libwebp", "bgra", "webp"),
        "apng" => (codec, "rgba", "apng"),
        "gif" => (codec, "rgb8", "gif"),
        "bmp" => (codec, "bgra", "image2pipe"),
        "exr" => (codec, "gbrapf32le", "image2pipe"),
        _ => (codec, "rgba", "image2pipe"),
    };
    let frames = if matches!(codec, "apng" | "gif") { 3 } else { 1 };
    let source = format!("-f lavfi -i testsrc=s={SIZE},format=rgba,colorchannelmixer=aa=0.8 -frames:v {frames}");
    run("ffmpeg", &format!("{source} -c:v {encoder} -pix_fmt {format} -f {muxer} {options} out"), &[])
}

/// Big-endian EXIF with a make, an orientation, a size of 7x5 and a thumbnail.
pub fn exif(orientation: u16) -> Vec<u8> {
    let directory = |entries: &[(u16, u16, u32, u32)], next: u32| {
        let mut bytes = (entries.len() as u16).to_be_bytes().to_vec();
        for &(tag, kind, count, value) in entries {
            bytes.extend([tag, kind].map(u16::to_be_bytes).as_flattened());
            bytes.extend([count, if kind == 3 { value << 16 } else { value }].map(u32::to_be_bytes).as_flattened());
        }
        [bytes, next.to_be_bytes().into()].concat()
    };
    let first = directory(&[(271, 2, 6, 50), (274, 3, 1, orientation.into()), (0x8769, 4, 1, 56)], 86);
    let inner = directory(&[(0xa002, 3, 1, 7), (0xa003, 4, 1, 5)], 0);
    let second = directory(&[(513, 4, 1, 116), (514, 4, 1, OLD_THUMBNAIL.len() as u32)], 0);
    [&b"MM\0*\0\0\0\x08"[..], &first, b"Maker\0", &inner, &second, OLD_THUMBNAIL].concat()
}

/// Stands for an ICC profile of this colour model.
pub fn profile(model: &[u8; 4], length: usize) -> Vec<u8> {
    let mut bytes: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
    bytes[16..20].copy_from_slice(model);
    bytes
}

pub fn with_segments(jpeg: &[u8], segments: &[(u8, &[&[u8]])]) -> Vec<u8> {
    let segment = |&(marker, parts): &(u8, &[&[u8]])| {
        [&[0xff, marker], &(parts.concat().len() as u16 + 2).to_be_bytes(), &parts.concat()[..]].concat()
    };
    let end_of_jfif = 20;
    [&jpeg[..2], &segments.iter().flat_map(segment).collect::<Vec<_>>(), &jpeg[end_of_jfif..]].concat()
}

pub fn with_chunks(png: &[u8], chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let chunk = |&(kind, data): &(&[u8; 4], &[u8])| {
        let body = [kind, data].concat();
        [&(data.len() as u32).to_be_bytes(), &body[..], &crc32fast::hash(&body).to_be_bytes()].concat()
    };
    let end = png.len() - 12;
    [&png[..end], &chunks.iter().flat_map(chunk).collect::<Vec<_>>(), &png[end..]].concat()
}

/// A JPEG on its side at 300 dpi, with a bit of everything.
pub fn photo(profile: &[u8]) -> Vec<u8> {
    let (first, second) = profile.split_at(profile.len() / 2);
    let segments: [(u8, &[&[u8]]); 7] = [
        (0xe0, &[b"JFIF\0\x01\x02\x01\x01\x2c\x01\x2c\0\0"]),
        (0xe1, &[b"Exif\0\0", &exif(6)]),
        (0xe1, &[b"http://ns.adobe.com/xap/1.0/\0", XMP.as_bytes()]),
        (0xe2, &[b"ICC_PROFILE\0\x02\x02", second]),
        (0xe2, &[b"ICC_PROFILE\0\x01\x02", first]),
        (0xed, &[b"Photoshop 3.0\0", b"8BIM\x04\x04\0\0\0\0\0\x0d", IPTC, b"\0"]),
        (0xfe, &[b"A remark"]),
    ];
    with_segments(&plain("mjpeg", ""), &segments)
}
