//! Brings the properties of an XMP packet that describe the pixels up to date. The rest stays byte for byte.

use std::ops::Range;

use crate::pad::units::Size;

/// `packet` for an upright picture of `size`, with no thumbnail and nothing attached to the file's end.
pub fn update(packet: Vec<u8>, size: Size) -> Vec<u8> {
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
    text.into_bytes()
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
