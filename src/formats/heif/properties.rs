//! The properties that say how a picture is shown, read and written.

use super::boxes::{Item, Kind, Property};
use crate::metadata::bytes::be;
use crate::pad::color::{ColorTags, Matrix};
use crate::pad::units::{Orientation, Ratio, Rect, Size};

/// Those that describe the coded picture, or that are applied to it. A writer states them afresh.
pub const RESTATED: [&Kind; 16] = [
    b"ispe", b"pixi", b"hvcC", b"av1C", b"colr", b"clap", b"irot", b"imir", b"pasp", b"a1lx", b"a1op", b"lsel",
    b"rloc", b"oinf", b"tols", b"free",
];

/// What an alpha plane is called in HEVC's files, and in all others.
pub const HEVC_ALPHA: &str = "urn:mpeg:hevc:2015:auxid:1";
pub const ALPHA: &str = "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha";

/// What messages call a property that is as true of the canvas as of the picture, if it is one that we know.
pub fn lasting_name(kind: &Kind) -> Option<&'static str> {
    Some(match kind {
        b"clli" => "HDR10 light levels",
        b"mdcv" => "HDR10 mastering display data",
        b"cclv" | b"amve" | b"reve" | b"ndwt" => "HDR viewing conditions",
        b"udes" | b"altt" => "description",
        b"crtt" | b"mdft" | b"itai" | b"taic" => "time stamps",
        b"cmin" | b"cmex" => "camera matrices",
        b"auxC" => "auxiliary type",
        _ => return None,
    })
}

/// The part of a stored picture that is shown, and what turns it upright.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub crop: Rect,
    pub orientation: Orientation,
}

impl View {
    pub fn whole(size: Size) -> View {
        View { crop: Rect::whole(size), orientation: Orientation::UPRIGHT }
    }

    pub fn size(self) -> Size {
        self.orientation.apply(self.crop.size)
    }

    /// The view after those of `properties` that crop, turn and mirror. `None` if one makes no sense.
    pub fn after(self, properties: &[Property]) -> Option<View> {
        properties.iter().try_fold(self, |view, Property { kind, body, .. }| match kind {
            b"irot" => Some(view.turned([1, 8, 3, 6][usize::from(body.first()? & 3)])),
            b"imir" => Some(view.turned([4, 2][usize::from(body.first()? & 1)])),
            b"clap" => Some(view.cropped(aperture(body, view.size())?)),
            _ => Some(view),
        })
    }

    /// Followed by the turn that EXIF has this number for.
    fn turned(self, exif: u32) -> View {
        let (Orientation { transpose, flip_x, flip_y }, next) = (self.orientation, Orientation::from_exif(exif));
        let (flip_x, flip_y) = if next.transpose { (flip_y, flip_x) } else { (flip_x, flip_y) };
        let orientation = Orientation {
            transpose: transpose != next.transpose,
            flip_x: flip_x != next.flip_x,
            flip_y: flip_y != next.flip_y,
        };
        View { orientation, ..self }
    }

    /// Cut down to `part` of what it shows.
    fn cropped(self, part: Rect) -> View {
        let (shown, Orientation { transpose, flip_x, flip_y }) = (self.size(), self.orientation);
        let x = if flip_x { shown.width - part.x - part.size.width } else { part.x };
        let y = if flip_y { shown.height - part.y - part.size.height } else { part.y };
        let (x, y) = if transpose { (y, x) } else { (x, y) };
        View { crop: Rect { x: self.crop.x + x, y: self.crop.y + y, size: self.orientation.apply(part.size) }, ..self }
    }
}

/// A `clap` gives a size, and the offset of its centre, as fractions. What lies outside the picture is left off.
fn aperture(body: &[u8], whole: Size) -> Option<Rect> {
    let fraction = |index: usize| {
        let (above, below) = (be(body, 8 * index, 4)? as i32, be(body, 8 * index + 4, 4)? as i32);
        (below != 0).then(|| f64::from(above) / f64::from(below))
    };
    let along = |length: f64, offset: f64, whole: usize| {
        let start = (offset + (whole as f64 - length) / 2.0 + 1e-6).floor();
        let [start, end] = [start, start + length.round()].map(|edge| edge.clamp(0.0, whole as f64) as usize);
        (end > start).then(|| (start, end - start))
    };
    let (x, width) = along(fraction(0)?, fraction(2)?, whole.width)?;
    let (y, height) = along(fraction(1)?, fraction(3)?, whole.height)?;
    Some(Rect { x, y, size: Size::new(width, height) })
}

fn words<const N: usize>(kind: &Kind, words: [u32; N]) -> Property {
    Property::new(kind, words.map(u32::to_be_bytes).as_flattened())
}

/// The aperture that leaves the top left `shown` of `coded`.
pub fn clap(shown: Size, coded: Size) -> Property {
    let [width, height] = [shown.width as u32, shown.height as u32];
    let (across, down) = (width.wrapping_sub(coded.width as u32), height.wrapping_sub(coded.height as u32));
    words(b"clap", [width, 1, height, 1, across, 2, down, 2]).essential()
}

pub fn size(item: &Item) -> Option<Size> {
    let body = item.property(b"ispe")?;
    Some(Size::new(be(body, 4, 4)?, be(body, 8, 4)?)).filter(|size| size.width > 0 && size.height > 0)
}

pub fn ispe(size: Size) -> Property {
    words(b"ispe", [0, size.width as u32, size.height as u32])
}

pub fn pixi(channels: usize, bits: u32) -> Property {
    Property::new(b"pixi", &[&[0, 0, 0, 0, channels as u8], &vec![bits as u8; channels][..]].concat())
}

pub fn sar(item: &Item) -> Option<Ratio> {
    let body = item.property(b"pasp")?;
    Ratio::new(be(body, 0, 4)? as i32, be(body, 4, 4)? as i32)
}

pub fn pasp(sar: Ratio) -> Property {
    words(b"pasp", [sar.num, sar.den])
}

/// What follows the type in the item's first `colr` of one of `types`.
fn color<'a>(item: &'a Item, types: &[&Kind]) -> Option<&'a [u8]> {
    let colors = item.properties.iter().filter(|property| &property.kind == b"colr");
    colors
        .filter_map(|property| property.body.split_first_chunk())
        .find(|(own, _)| types.contains(own))
        .map(|found| found.1)
}

pub fn profile(item: &Item) -> Option<&[u8]> {
    color(item, &[b"prof", b"rICC"]).filter(|profile| !profile.is_empty())
}

pub fn prof(profile: &[u8]) -> Property {
    Property::new(b"colr", &[b"prof", profile].concat())
}

/// The item's own tags, which override the bitstream's `coded` ones.
pub fn tags(item: &Item, coded: ColorTags) -> Option<ColorTags> {
    let body = color(item, &[b"nclx"])?;
    let code = |index: usize| be(body, 2 * index, 2).map(|code| code as u32);
    let full_range = Some(body.get(6)? & 0x80 != 0);
    Some(ColorTags { primaries: code(0)?, transfer: code(1)?, matrix: Matrix(code(2)?), full_range, ..coded })
}

pub fn nclx(tags: ColorTags) -> Property {
    let codes = [tags.primaries, tags.transfer, tags.matrix.0].map(|code| (code as u16).to_be_bytes());
    let range = if tags.full_range == Some(true) { 0x80 } else { 0 };
    Property::new(b"colr", &[b"nclx", codes.as_flattened(), &[range]].concat())
}

/// The URN that says what an auxiliary picture is.
pub fn auxiliary_type(item: &Item) -> Option<&str> {
    str::from_utf8(item.property(b"auxC")?.get(4..)?.split(|&byte| byte == 0).next()?).ok()
}

pub fn auxc(urn: &str) -> Property {
    Property::new(b"auxC", &[&[0; 4], urn.as_bytes(), &[0]].concat()).essential()
}

/// From the figures of [`crate::ffmpeg::side_data::mastering`].
pub fn mdcv(figures: [f64; 10]) -> Property {
    let points = [2, 3, 4, 5, 0, 1, 6, 7].map(|index| ((figures[index] * 50_000.0).round() as u16).to_be_bytes());
    let nits = [9, 8].map(|index| ((figures[index] * 10_000.0).round() as u32).to_be_bytes());
    Property::new(b"mdcv", &[points.as_flattened(), nits.as_flattened()].concat())
}

pub fn clli(levels: [i32; 2]) -> Property {
    Property::new(b"clli", levels.map(|nits| (nits.clamp(0, 0xffff) as u16).to_be_bytes()).as_flattened())
}
