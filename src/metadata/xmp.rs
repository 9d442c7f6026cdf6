//! Brings the properties of an XMP packet that describe the pixels up to date. The rest stays byte for byte.

use std::ops::Range;

use super::Recipient;
use crate::diagnostics::{WarningCode, Warnings};
use crate::pad::units::Orientation;

/// Properties that give places as shares of the picture's sides.
const REGIONS: [&str; 2] = ["mwg-rs:Regions", "MP:RegionInfo"];

/// The value of a simple property.
pub fn value<'a>(packet: &'a [u8], name: &str) -> Option<&'a str> {
    let text = str::from_utf8(packet).ok()?;
    find(text, name).map(|(_, value)| text[value].trim())
}

pub fn orientation(packet: &[u8]) -> Option<Orientation> {
    value(packet, "tiff:Orientation")?.parse().ok().map(Orientation::from_exif)
}

/// `packet` for the upright canvas of `to`, with no thumbnail and nothing attached to the file's end.
pub fn update(packet: Vec<u8>, to: &Recipient<'_>, warnings: &mut Warnings) -> Vec<u8> {
    let size = to.canvas.size;
    let mut text = match String::from_utf8(packet) {
        Ok(text) => text,
        Err(other) => return other.into_bytes(),
    };
    let numbers = [
        ("tiff:Orientation", 1),
        ("tiff:ImageWidth", size.width),
        ("tiff:ImageLength", size.height),
        ("exif:PixelXDimension", size.width),
        ("exif:PixelYDimension", size.height),
        ("GCamera:MotionPhoto", 0),
        ("GCamera:MicroVideo", 0),
        ("Camera:MotionPhoto", 0),
    ];
    for (name, number) in numbers {
        if let Some((_, value)) = find(&text, name) {
            text.replace_range(value, &number.to_string());
        }
    }
    for name in ["xmp:Thumbnails", "hdrgm:Version", "Container:Directory", "GContainer:Directory"] {
        if let Some((whole, _)) = find(&text, name) {
            text.replace_range(whole, "");
        }
    }
    follow_panorama(&mut text, to, warnings);
    if to.picture.size != size && REGIONS.iter().any(|name| text.contains(name)) {
        let text = "XMP's regions, such as faces, are kept, and still mark their shares of the old picture";
        warnings.add(WarningCode::MetadataStale, text);
    }
    text.into_bytes()
}

/// Makes the canvas the part of the sphere that is shown, so that each pixel keeps its direction.
fn follow_panorama(text: &mut String, to: &Recipient<'_>, warnings: &mut Warnings) {
    let (canvas, picture) = (to.canvas.size, to.picture);
    let axes = [
        (["CroppedAreaImageWidth", "FullPanoWidth", "CroppedAreaLeft"], canvas.width, picture.x, picture.size.width),
        (["CroppedAreaImageHeight", "FullPanoHeight", "CroppedAreaTop"], canvas.height, picture.y, picture.size.height),
    ];
    for (index, (names, canvas, offset, length)) in axes.into_iter().enumerate() {
        let names = names.map(|name| format!("GPano:{name}"));
        let [Some(shown), whole, start] =
            names.each_ref().map(|name| value(text.as_bytes(), name)?.parse::<f64>().ok())
        else {
            continue;
        };
        let (scale, canvas) = (length as f64 / shown.max(1.0), canvas as f64);
        let whole = (whole.unwrap_or(shown) * scale).round();
        let mut start = (start.unwrap_or(0.0) * scale).round() - offset as f64;
        if index == 0 && canvas <= whole && whole > 0.0 {
            start = start.rem_euclid(whole);
        } else if start < 0.0 || start + canvas > whole {
            let text = "the border lies beyond the panorama's sphere (GPano), so viewers may show the picture flat";
            warnings.add(WarningCode::ProjectionPadded, text);
        }
        for (name, number) in names.iter().zip([canvas, whole, start]) {
            if let Some((_, value)) = find(text, name) {
                text.replace_range(value, &(number as i64).to_string());
            }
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
