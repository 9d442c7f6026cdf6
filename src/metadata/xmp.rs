//! Brings the properties of an XMP packet that describe the pixels up to date. The rest stays byte for byte.

use std::ops::Range;

use super::Recipient;
use crate::diagnostics::{WarningCode, Warnings};
use crate::pad::units::{Orientation, Size};

/// Properties that are laid over the whole picture, whatever its size.
const OVERLAYS: [(&str, &str); 3] =
    [("mwg-rs:Regions", "regions, such as faces"), ("MP:RegionInfo", "people tags"), ("GDepth:Format", "depth map")];
const DIRECTORIES: [&str; 2] = ["Container:Directory", "GContainer:Directory"];

/// The value of a simple property.
pub fn value<'a>(packet: &'a [u8], name: &str) -> Option<&'a str> {
    let text = str::from_utf8(packet).ok()?;
    find(text, name).map(|(_, value)| text[value].trim())
}

pub fn orientation(packet: &[u8]) -> Option<Orientation> {
    value(packet, "tiff:Orientation")?.parse().ok().map(Orientation::from_exif)
}

/// `packet` for the canvas of `to`, with no thumbnail. Its orientation stays unless the canvas `is_upright`.
pub fn update(packet: Vec<u8>, to: &Recipient<'_>, is_upright: bool, warnings: &mut Warnings) -> Vec<u8> {
    let size = to.canvas.size;
    let mut text = match String::from_utf8(packet) {
        Ok(text) => text,
        Err(other) => return other.into_bytes(),
    };
    set_geometry(&mut text, size, is_upright);
    remove(&mut text, "xmp:Thumbnails");
    follow_panorama(&mut text, to, warnings);
    let change = if to.crop.size != to.source { Some("crop") } else { (to.picture.size != size).then_some("border") };
    for ((_, what), change) in OVERLAYS.iter().filter(|(name, _)| text.contains(name)).zip(change.iter().cycle()) {
        warnings.add(WarningCode::MetadataStale, format!("XMP still places its {what} as if there were no {change}"));
    }
    text.into_bytes()
}

/// A movie's `packet` for its new `canvas`, which has had its turn if it `is_turned`.
pub fn follow_video(packet: Vec<u8>, canvas: Size, is_turned: bool) -> Vec<u8> {
    let Ok(text) = str::from_utf8(&packet) else { return packet };
    let (head, size) = text.split_at(text.find("xmpDM:videoFrameSize").unwrap_or(text.len()));
    let mut size = size.to_owned();
    set(&mut size, "stDim:w", canvas.width);
    set(&mut size, "stDim:h", canvas.height);
    let mut text = head.to_owned() + &size;
    set_geometry(&mut text, canvas, is_turned);
    text.into_bytes()
}

fn set_geometry(text: &mut String, size: Size, is_upright: bool) {
    let numbers = [
        ("tiff:ImageWidth", size.width),
        ("tiff:ImageLength", size.height),
        ("exif:PixelXDimension", size.width),
        ("exif:PixelYDimension", size.height),
    ];
    for (name, number) in numbers.into_iter().chain(is_upright.then_some(("tiff:Orientation", 1))) {
        set(text, name, number);
    }
}

/// `packet` for a file that has nothing attached to its end.
pub fn detach(packet: Vec<u8>) -> Vec<u8> {
    let mut text = match String::from_utf8(without_clip(packet)) {
        Ok(text) => text,
        Err(other) => return other.into_bytes(),
    };
    DIRECTORIES.into_iter().chain(["hdrgm:Version"]).for_each(|name| remove(&mut text, name));
    text.into_bytes()
}

/// `packet` for a motion photo that no longer has its clip.
pub fn without_clip(packet: Vec<u8>) -> Vec<u8> {
    let mut text = match String::from_utf8(packet) {
        Ok(text) => text,
        Err(other) => return other.into_bytes(),
    };
    for name in ["GCamera:MotionPhoto", "GCamera:MicroVideo", "Camera:MotionPhoto"] {
        set(&mut text, name, 0);
    }
    let item = |at: usize| Some(text[..at].rfind("<rdf:li")?..at + text[at..].find("</rdf:li>")? + "</rdf:li>".len());
    if let Some(item) = text.find("video/mp4").and_then(item) {
        text.replace_range(item, "");
    }
    text.into_bytes()
}

/// `packet` without the name of a profile.
pub fn without_profile(packet: Vec<u8>) -> Vec<u8> {
    let Ok(text) = str::from_utf8(&packet) else { return packet };
    let mut text = text.to_owned();
    remove(&mut text, "photoshop:ICCProfile");
    text.into_bytes()
}

/// Whether it lists items that follow the picture in its file.
pub fn has_directory(packet: &[u8]) -> bool {
    DIRECTORIES.iter().any(|name| value(packet, name).is_some())
}

/// Gives a `new` length to the listed item with this `semantic`, or else with the `old` length.
pub fn set_item_length(packet: &mut Vec<u8>, semantic: Option<&str>, old: usize, new: usize) {
    let Ok(text) = str::from_utf8(packet) else { return };
    let mut items: Vec<String> = text.split_inclusive("<rdf:li").map(str::to_owned).collect();
    let has = |item: &str, name: &str, wanted: &str| value(item.as_bytes(), name) == Some(wanted);
    let by_semantic = semantic.and_then(|semantic| items.iter().position(|item| has(item, "Item:Semantic", semantic)));
    if let Some(index) =
        by_semantic.or_else(|| items.iter().position(|item| has(item, "Item:Length", &old.to_string())))
    {
        set(&mut items[index], "Item:Length", new);
        *packet = items.concat().into_bytes();
    }
}

/// Changes the value of a property that is there.
fn set(text: &mut String, name: &str, new: impl ToString) {
    if let Some((_, value)) = find(text, name) {
        text.replace_range(value, &new.to_string());
    }
}

fn remove(text: &mut String, name: &str) {
    if let Some((whole, _)) = find(text, name) {
        text.replace_range(whole, "");
    }
}

/// Makes the canvas the part of the sphere that is shown, so that each pixel keeps its direction.
fn follow_panorama(text: &mut String, to: &Recipient<'_>, warnings: &mut Warnings) {
    let (canvas, &Recipient { source, crop, picture, .. }) = (to.canvas.size, to);
    let axes = [
        (
            ["CroppedAreaImageWidth", "FullPanoWidth", "CroppedAreaLeft"],
            canvas.width,
            picture.columns(),
            crop.columns(),
            source.width,
        ),
        (
            ["CroppedAreaImageHeight", "FullPanoHeight", "CroppedAreaTop"],
            canvas.height,
            picture.rows(),
            crop.rows(),
            source.height,
        ),
    ];
    for (index, (names, canvas, new, old, source)) in axes.into_iter().enumerate() {
        // Where all of the source would lie.
        let zoom = new.len() as f64 / old.len() as f64;
        let (offset, length) = (new.start as f64 - (old.start as f64 * zoom).round(), source as f64 * zoom);
        let names = names.map(|name| format!("GPano:{name}Pixels"));
        let [Some(shown), whole, start] =
            names.each_ref().map(|name| value(text.as_bytes(), name)?.parse::<f64>().ok())
        else {
            continue;
        };
        let (scale, canvas) = (length / shown.max(1.0), canvas as f64);
        let whole = (whole.unwrap_or(shown) * scale).round();
        let mut start = (start.unwrap_or(0.0) * scale).round() - offset;
        if index == 0 && canvas <= whole && whole > 0.0 {
            start = start.rem_euclid(whole);
        } else if start < 0.0 || start + canvas > whole {
            let text = "the border lies beyond the panorama's sphere (GPano), so viewers may show the picture flat";
            warnings.add(WarningCode::ProjectionPadded, text);
        }
        for (name, number) in names.iter().zip([canvas, whole, start]) {
            set(text, name, number as i64);
        }
    }
}

/// Where a property is, as an element or an attribute, and where its value is.
fn find(text: &str, name: &str) -> Option<(Range<usize>, Range<usize>)> {
    let (open, close) = (format!("<{name}>"), format!("</{name}>"));
    if let Some(start) = text.find(&open) {
        let end = start + text[start..].find(&close)?;
        return Some((start..end + close.len(), start + open.len()..end));
    }
    let attribute = |(start, _): (usize, &str)| {
        let quoted = text[start + name.len()..].trim_start().strip_prefix('=')?.trim_start();
        let quote = quoted.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        let value = text.len() - quoted.len() + 1;
        let end = value + text[value..].find(quote)?;
        Some((start..end + 1, value..end))
    };
    text.match_indices(name).filter(|&(start, _)| text[..start].ends_with(char::is_whitespace)).find_map(attribute)
}
