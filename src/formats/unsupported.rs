//! The kinds of media that nothing here reads. Each is refused by its name, so that none is called damaged, and none
//! is padded from the preview that it holds.

use anyhow::Result;

use super::{Decoding, HEAD_BYTES, InputFormat, Probed, video};
use crate::diagnostics::{ErrorCode, Warnings, coded};
use crate::io::Input;
use crate::metadata::ifd::{Order, SHORT, SUB_DIRECTORIES};
use crate::metadata::tiff::{DNG_VERSION, MAKE, PHOTOMETRIC, SUBFILE_TYPE};

const DEVELOP: &str = "develop it to TIFF or JPEG first";
const EXPORT: &str = "export it as PNG or TIFF first";
const TO_DDS: &str = "convert it to DDS or PNG first";
const TO_FILM: &str = "convert it to DPX, EXR or ProRes first";

/// Where a kind's mark lies, the mark, the kind's name and the way out.
const MARKS: &[(usize, &[u8], &str, &str)] = &[
    (0, b"II*\0\x10\0\0\0CR\x02", "camera RAW (CR2)", DEVELOP),
    (4, b"ftypcrx ", "camera RAW (CR3)", DEVELOP),
    (6, b"HEAPCCDR", "camera RAW (CRW)", DEVELOP),
    (0, b"FUJIFILMCCD-RAW", "camera RAW (RAF)", DEVELOP),
    (0, b"IIRO", "camera RAW (ORF)", DEVELOP),
    (0, b"IIRS", "camera RAW (ORF)", DEVELOP),
    (0, b"MMOR", "camera RAW (ORF)", DEVELOP),
    (0, b"IIU\0", "camera RAW (RW2)", DEVELOP),
    (0, b"\0MRM", "camera RAW (MRW)", DEVELOP),
    (0, b"FOVb", "camera RAW (X3F)", DEVELOP),
    (8, b"IIIICwaR", "camera RAW (IIQ)", DEVELOP),
    (0, b"ARRI\x12\x34\x56\x78", "camera RAW (ARRIRAW)", TO_FILM),
    (4, b"RED2", "camera RAW (R3D)", TO_FILM),
    (0, b"\x80\x2a\x5f\xd7", "a Cineon image", TO_FILM),
    (0, b"\xd7\x5f\x2a\x80", "a Cineon image", TO_FILM),
    (0, b"\xabKTX 11\xbb", "a KTX texture", TO_DDS),
    (0, b"\xabKTX 20\xbb", "a KTX2 texture", TO_DDS),
    (0, b"sB\x13\0", "a Basis Universal texture", TO_DDS),
    (0, b"\x13\xab\xa1\x5c", "an ASTC texture", TO_DDS),
    (0, b"PVR\x03", "a PVR texture", TO_DDS),
    (0, b"\x03RVP", "a PVR texture", TO_DDS),
    (0, b"PKM 10", "a PKM texture", TO_DDS),
    (0, b"PKM 20", "a PKM texture", TO_DDS),
    (0, b"VTF\0", "a VTF texture", TO_DDS),
    (0, b"8BPS\0\x01", "a Photoshop document (PSD)", EXPORT),
    (0, b"8BPS\0\x02", "a Photoshop document (PSB)", EXPORT),
    (0, b"gimp xcf ", "a GIMP document (XCF)", EXPORT),
    (30, b"mimetypeapplication/x-krita", "a Krita document (KRA)", EXPORT),
    (30, b"mimetypeimage/openraster", "an OpenRaster document (ORA)", EXPORT),
    (0, b"\0\xffKA", "an Affinity document", EXPORT),
    (0, b"Paint Shop Pro Image File", "a Paint Shop Pro document", EXPORT),
    (0, b"%PDF-", "a PDF document", EXPORT),
    (0, b"%!PS", "a PostScript document (PS, EPS)", EXPORT),
    (0, b"\xc5\xd0\xd3\xc6", "a PostScript document (EPS)", EXPORT),
    (0, b"AT&TFORM", "a DjVu document", EXPORT),
    (0, b"\xd7\xcd\xc6\x9a", "a Windows metafile (WMF)", EXPORT),
    (40, b" EMF\0\0\x01\0", "a Windows metafile (EMF)", EXPORT),
    (0, b"II\xbc\x01", "a JPEG XR image", EXPORT),
    (0, b"II\xbc\0", "a JPEG XR image", EXPORT),
    (0, b"BPG\xfb", "a BPG image", EXPORT),
    (0, b"FLIF", "a FLIF image", EXPORT),
    (0, b"icns", "an Apple icon (ICNS)", EXPORT),
    (0, b"id=ImageMagick", "a MIFF image", EXPORT),
];

/// The same for kinds that only some builds of FFmpeg read, or of which it reads only some files.
const MARKS_TO_TRY: &[(usize, &[u8], &str, &str)] = &[
    (0, b"#?RADIANCE", "a Radiance HDR image", "convert it to EXR first"),
    (0, b"#?RGBE", "a Radiance HDR image", "convert it to EXR first"),
    (0, b"SIMPLE  =", "a FITS image", EXPORT),
    (128, b"DICM", "a DICOM image", EXPORT),
    (4, b"RED1", "camera RAW (R3D)", TO_FILM),
];

/// Of the camera files that have TIFF's structure.
const RAW_EXTENSIONS: &str =
    "3fr arq arw cr2 dcr dcs dng erf fff gpr iiq k25 kdc mef mos nef nrw orf pef raw rw2 rwl sr2 srf srw";

pub struct Unsupported;

struct Kind {
    name: String,
    way_out: &'static str,
    /// Whether FFmpeg gets a try.
    may_be_read: bool,
}

impl InputFormat for Unsupported {
    fn recognizes(&self, head: &[u8], extension: &str) -> bool {
        kind(head, extension).is_some()
    }

    fn probe(&self, mut input: Input, decoding: Decoding, warnings: &mut Warnings) -> Result<Probed> {
        let kind = kind(&input.peek(HEAD_BYTES)?, &input.extension());
        let Some(Kind { name, way_out, may_be_read }) = kind else {
            return video::Ffmpeg.probe(input, decoding, warnings);
        };
        if !may_be_read {
            return Err(coded!(Unsupported, "it is {name}, which gpupad cannot read; {way_out}"));
        }
        video::Ffmpeg.probe(input, decoding, warnings).map_err(|cause| match ErrorCode::find(&cause) {
            None | Some(ErrorCode::NotMedia | ErrorCode::Undecodable) => {
                coded!(Unsupported, "it is {name} that this FFmpeg cannot read; {way_out}")
            }
            _ => cause,
        })
    }
}

fn kind(head: &[u8], extension: &str) -> Option<Kind> {
    let new = |name: &str, way_out, may_be_read| Kind { name: name.to_owned(), way_out, may_be_read };
    let marked = |marks: &[(usize, &[u8], &str, &'static str)], may_be_read| {
        let found = marks.iter().find(|(at, mark, ..)| head.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
        found.map(|&(.., name, way_out)| new(name, way_out, may_be_read))
    };
    let has = |mark: &[u8]| memchr::memmem::find(head, mark).is_some();
    let is_markup = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start().starts_with(b"<");
    let is_svg = is_markup && (extension == "svg" || (has(b"<svg") && !has(b"<html")));
    marked(MARKS, false).or_else(|| raw_in_tiff(head, extension).map(|name| new(&name, DEVELOP, false))).or_else(|| {
        match extension {
            _ if is_svg => Some(new("an SVG drawing", EXPORT, true)),
            "mpd" if is_markup => Some(new("a DASH manifest", "join its parts into an MP4 first", true)),
            "svgz" if head.starts_with(b"\x1f\x8b") => Some(new("an SVG drawing", EXPORT, true)),
            "braw" if has(b"mdat") || has(b"ftyp") => Some(new("camera RAW (BRAW)", TO_FILM, true)),
            "pvr" if head.get(44..48) == Some(b"PVR!") => Some(new("a PVR texture", TO_DDS, false)),
            // A DICOM file may start as a TIFF, and is then read as one.
            _ if Order::of(head).is_some() => None,
            _ => marked(MARKS_TO_TRY, true),
        }
    })
}

/// The name of a camera's file that starts as a TIFF does.
fn raw_in_tiff(head: &[u8], extension: &str) -> Option<String> {
    const MOSAIC: usize = 32803;
    const LINEAR_RAW: usize = 34892;

    let order = Order::of(head)?;
    if RAW_EXTENSIONS.split(' ').any(|known| known == extension) {
        return Some(format!("camera RAW ({})", extension.to_uppercase()));
    }
    let directory = order.root(head).filter(|_| !order.is_big_tiff)?;
    // Only the entries are read, as a long value may lie beyond the head.
    let value = |tag| {
        let entry = order.place_of(head, directory, tag)?;
        let is_short = order.number(head, entry + 2, 2)? == usize::from(SHORT);
        order.number(head, entry + 8, if is_short { 2 } else { 4 })
    };
    if value(DNG_VERSION).is_some() {
        return Some("camera RAW (DNG)".to_owned());
    }
    // A camera puts a preview first, and the sensor's data in a directory below that.
    let is_preview = value(SUBFILE_TYPE) == Some(1) && value(SUB_DIRECTORIES).is_some() && value(MAKE).is_some();
    (is_preview || matches!(value(PHOTOMETRIC), Some(MOSAIC | LINEAR_RAW))).then(|| "camera RAW".to_owned())
}
