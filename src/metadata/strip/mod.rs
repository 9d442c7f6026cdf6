//! `--strip`: what counts as a location, and what as description. Whatever says how the pixels show always stays.

mod exif;
mod xmp;

use memchr::memmem;

use super::{ImageKind, Metadata, Native, Text, dpx, photoshop, png, tga, tiff};
use crate::metadata::bytes::{be, le, span};

/// What is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strip {
    Location,
    All,
}

/// Parts of the names of tags, in lower case, that say where something is.
const PLACE_WORDS: [&str; 7] = ["gps", "location", "latitude", "longitude", "altitude", "coordinates", "xyz"];
const PLACE_NAMES: &str = "city state provincestate country countrycode countryname";
/// Data of an unknown form that has one of these may hold a position. The last are EXIF's.
const PLACE_MARKS: [&[u8]; 11] =
    [b"GPS", b"gps", b"$GP", b"$GNRMC", b"ocation", b"atitude", b"\xa9xyz", b"loci", b"Exif\0", b"II*\0", b"MM\0*"];
/// IPTC's datasets for places, in its second record.
const IPTC_PLACES: [u8; 7] = [26, 27, 90, 92, 95, 100, 101];
/// The tags of a movie that say how it is played.
const FUNCTIONAL_TAGS: &str = "language timecode filename mimetype alpha_mode stereo_mode duration";
/// The starts of the names of EXR's attributes that say how it is read.
const FUNCTIONAL_ATTRIBUTES: &str = "chromaticities whiteLuminance adoptedNeutral acesImageContainerFlag colorInteropID \
    oiio:ColorSpace gamma screenWindow framesPerSecond timeCode xDensity view multiView envmap wrapmodes worldTo \
    cryptomatte/";
/// Words in the names of losses that are only description.
const DESCRIPTIONS: [&str; 8] = ["credentials", "thumbnail", "preview", "EXIF", "metadata", "text", "tags", "segments"];
const RAW_PROFILE: &str = "Raw profile type ";

pub fn is_place(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let own = name.rsplit(':').next().unwrap_or_default();
    // EXIF's subject location is a pixel.
    own != "subjectlocation"
        && (PLACE_WORDS.iter().any(|word| name.contains(word)) || PLACE_NAMES.split(' ').any(|known| known == own))
}

pub fn may_hold_place(bytes: &[u8]) -> bool {
    PLACE_MARKS.iter().any(|mark| memmem::find(bytes, mark).is_some())
}

/// What a warning says of `name`, whose data may hold a position.
pub fn suspect(name: &str) -> String {
    format!("{name} (which may hold a location)")
}

pub fn is_font(bytes: &[u8]) -> bool {
    [&b"\0\x01\0\0"[..], b"OTTO", b"true", b"ttcf", b"wOFF", b"wOF2"].iter().any(|mark| bytes.starts_with(mark))
}

impl Strip {
    pub const NAMES: &[(&str, Strip)] = &[("location", Strip::Location), ("all", Strip::All)];

    /// Whether a movie's tag with this key, in lower case, goes.
    pub fn takes_tag(self, key: &str) -> bool {
        match self {
            Strip::Location => is_place(key) || key == "xmp",
            Strip::All => !FUNCTIONAL_TAGS.split(' ').any(|known| known == key),
        }
    }

    /// Whether cover art or an attached file goes. Subtitles need their fonts.
    pub fn takes_file(self, bytes: &[u8]) -> bool {
        let mut metadata = Metadata::read(bytes);
        match self {
            _ if is_font(bytes) => false,
            Strip::All => true,
            Strip::Location if metadata.format.is_some() => metadata.strip(self),
            Strip::Location => may_hold_place(bytes) || memmem::find(bytes, b"<gpx").is_some(),
        }
    }

    /// Whether user data in a video's SEI goes. A camcorder's is a list of tags of five bytes, some of which are GPS's.
    pub fn takes_user_data(self, bytes: &[u8]) -> bool {
        match (self, bytes.get(16..).and_then(|rest| rest.strip_prefix(b"MDPM"))) {
            (Strip::All, _) => true,
            (_, Some([_, tags @ ..])) => tags.chunks(5).any(|tag| (0xb0..=0xca).contains(&tag[0])),
            _ => may_hold_place(bytes),
        }
    }

    pub fn takes_exr_attribute(self, name: &[u8]) -> bool {
        let is_functional = || FUNCTIONAL_ATTRIBUTES.split(' ').any(|start| name.starts_with(start.as_bytes()));
        match self {
            Strip::Location => is_place(&String::from_utf8_lossy(name)) && !is_functional(),
            Strip::All => !super::exr::STRUCTURAL.contains(&name) && !is_functional(),
        }
    }

    /// What stays of an XMP packet. One that cannot be read goes whole, unless it is plain that it has no location.
    pub fn xmp(self, packet: Vec<u8>) -> Option<Vec<u8>> {
        xmp::strip(&packet, self).unwrap_or_else(|| {
            let is_harmless = self == Strip::Location && str::from_utf8(&packet).is_ok_and(|text| !is_place(text));
            is_harmless.then_some(packet)
        })
    }

    /// What stays of EXIF. Without a profile, its tags for colour are needed.
    pub fn exif(self, mut bytes: Vec<u8>, has_profile: bool) -> Option<Vec<u8>> {
        match self {
            Strip::Location => exif::remove_gps(&mut bytes).map(|()| bytes),
            Strip::All => exif::colors(&bytes).filter(|_| !has_profile),
        }
    }
}

impl Metadata {
    /// Says whether anything has gone.
    pub fn strip(&mut self, strip: Strip) -> bool {
        let before = self.clone();
        self.exif = self.exif.take().and_then(|bytes| strip.exif(bytes, self.icc.is_some()));
        self.xmp = self.xmp.take().and_then(|packet| strip.xmp(packet));
        let format = self.format;
        if strip == Strip::All {
            (self.iptc, self.photoshop, self.texts, self.is_unread) = (None, Vec::new(), Vec::new(), false);
            self.native.retain_mut(|item| is_functional(format, item));
            self.lost.retain(|name| !DESCRIPTIONS.iter().any(|word| name.contains(word)));
        } else {
            self.iptc = self.iptc.take().map(|iptc| without_places(&iptc));
            self.texts.retain_mut(strip_text);
            self.strip_native_places();
            for (had, has, name) in [(&before.exif, &self.exif, "EXIF"), (&before.xmp, &self.xmp, "XMP")] {
                self.lost.extend((had.is_some() && has.is_none()).then(|| suspect(&format!("unreadable {name}"))));
            }
        }
        let contents = |of: &Metadata| {
            let texts: Vec<_> = of.texts.iter().map(|text| text.value.clone()).collect();
            let native: Vec<_> = of.native.iter().map(|item| item.data.clone()).collect();
            (of.exif.clone(), of.xmp.clone(), of.iptc.clone(), of.photoshop.len(), texts, native)
        };
        contents(&before) != contents(self)
    }

    fn strip_native_places(&mut self) {
        use ImageKind::*;
        match self.format {
            Some(Tiff) => {
                self.native.retain(|item| !le(&item.id, 0, 2).is_some_and(|tag| tiff::is_geographic(tag as u16)))
            }
            Some(Exr) => self.native.retain(|item| !Strip::Location.takes_exr_attribute(&item.id)),
            Some(Dpx) => self.native.iter_mut().for_each(|item| dpx::blank_user_data(&mut item.data, may_hold_place)),
            Some(Bmp) => {}
            _ => {
                // One item may be cut into several segments.
                let is_suspect = |item: &&Native| item.name.is_some() && may_hold_place(&item.data);
                let ids: Vec<_> = self.native.iter().filter(is_suspect).map(|item| item.id.clone()).collect();
                let gone = self.native.extract_if(.., |item| ids.contains(&item.id));
                self.lost.extend(gone.filter_map(|item| item.name).map(suspect));
            }
        }
    }
}

/// Whether an item says how the pixels show. One that says more as well is cut down to that.
fn is_functional(format: Option<ImageKind>, item: &mut Native) -> bool {
    use ImageKind::*;
    let id = &item.id[..];
    match format {
        Some(Png) => png::COLOR.iter().chain(&png::OF_SAMPLES).any(|known| *known == id),
        Some(Bmp) => true,
        Some(Exr) => !Strip::All.takes_exr_attribute(id),
        Some(Tga) => tga::blank_descriptions(item),
        Some(Dpx) => {
            dpx::blank_descriptions(&mut item.data);
            !id.is_empty()
        }
        Some(Tiff) => item.name.is_none() || le(id, 0, 2).is_none_or(|tag| tiff::is_of_samples(tag as u16)),
        // With no ID, an item is only the name of something that the codestream holds.
        Some(Jxl) => id.is_empty(),
        None => id == super::plain::MAXVAL,
        Some(Jpeg | Webp | Gif | Heif) => item.name.is_none(),
    }
}

/// IPTC's datasets, but for those that name places. Each is a mark, a record, a number and a length.
fn without_places(mut iptc: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    while let (&[0x1c, record, number, ..], Some(length @ ..0x8000)) = (iptc, be(iptc, 3, 2))
        && let Some(dataset) = span(iptc, 0, 5 + length)
    {
        if record != 2 || !IPTC_PLACES.contains(&number) {
            kept.extend_from_slice(dataset);
        }
        iptc = &iptc[dataset.len()..];
    }
    [&kept, iptc].concat()
}

/// Whether a text stays. ImageMagick keeps whole blocks of metadata in a PNG's texts: a name, a length and hexadecimal.
fn strip_text(text: &mut Text) -> bool {
    let Some(kind) = text.keyword.strip_prefix(RAW_PROFILE) else { return !is_place(&text.keyword) };
    let words = String::from_utf8_lossy(&text.value).into_owned();
    let mut lines = words.trim_start().lines();
    let (name, digits) = (lines.next().unwrap_or_default(), lines.skip(1).map(str::trim).collect::<String>());
    let Ok(old) = hex::decode(digits) else { return false };
    let in_resources = |old: &[u8]| {
        let mut found = Metadata::default();
        photoshop::read(old, &mut found);
        [found.photoshop, found.iptc.map(|iptc| photoshop::wrap(&without_places(&iptc))).unwrap_or_default()].concat()
    };
    let new = match &old[..] {
        _ if matches!(kind, "icc" | "icm") => return true,
        [b'8', b'B', b'I', b'M', ..] => Some(in_resources(&old)),
        [0x1c, ..] => Some(without_places(&old)),
        _ if kind == "xmp" => Strip::Location.xmp(old.clone()),
        _ => {
            let prefix = if old.starts_with(super::exif::PREFIX) { super::exif::PREFIX } else { &[] };
            Strip::Location.exif(super::exif::from_chunk(&old), false).map(|exif| [prefix, &exif].concat())
        }
    };
    let Some(new) = new else { return false };
    if new != old {
        let lines: Vec<_> = new.chunks(36).map(hex::encode).collect();
        (text.value, text.chunk) = (format!("\n{name}\n{:8}\n{}\n", new.len(), lines.join("\n")).into(), None);
    }
    true
}
