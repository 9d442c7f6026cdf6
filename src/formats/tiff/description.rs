//! Brings a description that states the picture's size up to date, or warns that it is stale.

use std::ops::Range;

use super::entries::Entries;
use super::geo::Placement;
use crate::diagnostics::{WarningCode, Warnings};
use crate::metadata::Metadata;
use crate::metadata::ifd::Value;
use crate::metadata::tiff::{DESCRIPTION, Dialect, IMAGEJ_METADATA, is_bare_shape};
use crate::pad::units::{Orientation, Size};

/// What has become of a directory, and of its file.
pub struct Change<'a> {
    pub placement: Placement,
    /// The samples of a pixel follow its row and column in the array, or else come before them or are one.
    pub is_interleaved: bool,
    /// Whether the file has the same pages, and the directory the same samples.
    pub has_same_arrays: bool,
    /// The stored size and the canvas of each page of the file.
    pub pages: &'a [(Size, Size)],
}

/// Whether the description counts slices that follow the only directory, as in a stack of over 4 GiB.
pub fn counts_more_pages(metadata: &Metadata, pages: usize) -> bool {
    let own = metadata.native.iter().filter(|item| item.id.starts_with(&DESCRIPTION.to_le_bytes()));
    own.filter_map(|item| str::from_utf8(&item.data).ok()).any(|text| match Dialect::of(text) {
        Some(Dialect::ImageJ) => pages == 1 && number(text, "\nimages=").is_some_and(|(_, count)| count > 1.0),
        Some(Dialect::Tifffile) => text.contains("\"truncated\": true"),
        _ => false,
    })
}

pub fn follow(entries: &mut Entries, change: &Change<'_>, warnings: &mut Warnings) {
    let Placement { crop, picture, canvas, orientation, is_scaled, .. } = change.placement;
    let stored = change.placement.stored();
    let has_moved = is_scaled || orientation != Orientation::UPRIGHT || (picture.x, picture.y) != (crop.x, crop.y);
    let has_new_pitch = is_scaled || orientation.transpose;
    let mut stale = |what: &str| {
        warnings.add(WarningCode::MetadataStale, format!("the TIFF's description is kept, and still states {what}"));
    };
    let has_overlay = entries.get(IMAGEJ_METADATA).is_some_and(|value| lists_shapes(value.bytes()));
    entries.0.retain_mut(|(tag, value)| {
        if *tag != DESCRIPTION {
            return true;
        }
        let mut text = String::from_utf8_lossy(value.bytes()).trim_end_matches('\0').to_owned();
        let Some(dialect) = value.as_text().and_then(Dialect::of) else {
            let has = |side: usize| integers(&text, 0..text.len()).iter().any(|(_, number)| *number == side);
            let is_stated = text.contains(&stored.to_string())
                || (stored.width.min(stored.height) > 60 && has(stored.width) && has(stored.height));
            if is_stated && stored != canvas {
                stale("the old size");
            }
            return true;
        };
        let (is_followed, has_shapes, has_pitch) = match dialect {
            Dialect::Tifffile => (follow_shape(&mut text, change).is_some(), false, false),
            Dialect::ImageJ => {
                follow_origin(&mut text, &change.placement);
                (true, has_overlay, text.contains("\nunit="))
            }
            Dialect::Ome => {
                (follow_ome(&mut text, change.pages), text.contains("<ROI "), text.contains("PhysicalSizeX="))
            }
        };
        if !is_followed || !change.has_same_arrays {
            if is_bare_shape(&text) {
                // It tells nothing that the directories do not, and tifffile would go by it.
                return false;
            }
            stale("the old sizes, pages or channels");
        }
        if has_shapes && has_moved {
            stale("the old places of its selections");
        }
        if has_pitch && has_new_pitch {
            stale("the old length of a pixel");
        }
        *value = Value::text(text.as_bytes());
        true
    });
}

/// Whether ImageJ's header lists a selection or an overlay, in either byte order.
fn lists_shapes(metadata: &[u8]) -> bool {
    let kinds = metadata.get(4..).unwrap_or_default().chunks(8).take(8);
    kinds.filter_map(|entry| entry.get(..4)).any(|kind| matches!(kind, b"roi " | b" ior" | b"over" | b"revo"))
}

/// Each run of digits in a part of `text`.
fn integers(text: &str, part: Range<usize>) -> Vec<(Range<usize>, usize)> {
    let (mut found, mut start) = (Vec::new(), part.start);
    for word in text.as_bytes()[part].split(|byte| !byte.is_ascii_digit()) {
        let place = start..start + word.len();
        found.extend(text.get(place.clone()).and_then(|word| word.parse().ok()).map(|number| (place, number)));
        start += word.len() + 1;
    }
    found
}

/// The number that follows `key`, and its place.
fn number(text: &str, key: &str) -> Option<(Range<usize>, f64)> {
    let start = text.find(key)? + key.len();
    let end = text[start..].find(['\n', '"', '\0']).map_or(text.len(), |length| start + length);
    Some((start..end, text[start..end].parse().ok()?))
}

/// tifffile lists the array's sides, in which the rows and columns come last but for samples and sides of 1.
fn follow_shape(text: &mut String, change: &Change<'_>) -> Option<()> {
    let start = text.find("\"shape\":").unwrap_or(0);
    let mut sides = integers(text, start..start + text[start..].find([']', ')'])?);
    let (stored, canvas) = (change.placement.stored(), change.placement.canvas);
    if change.is_interleaved {
        sides.pop();
    }
    let pair = sides.windows(2).rfind(|pair| (pair[0].1, pair[1].1) == (stored.height, stored.width))?;
    text.replace_range(pair[1].0.clone(), &canvas.width.to_string());
    text.replace_range(pair[0].0.clone(), &canvas.height.to_string());
    Some(())
}

/// ImageJ's origin is in pixels.
fn follow_origin(text: &mut String, placement: &Placement) {
    let Placement { picture, crop, .. } = *placement;
    for (key, new, old) in
        [("\nxorigin=", picture.columns(), crop.columns()), ("\nyorigin=", picture.rows(), crop.rows())]
    {
        if let Some((place, origin)) = number(text, key) {
            let origin = (origin - old.start as f64) * new.len() as f64 / old.len() as f64 + new.start as f64;
            text.replace_range(place, &origin.to_string());
        }
    }
}

/// Gives each of OME's images the canvas of the pages that had its size. False if one has none.
fn follow_ome(text: &mut String, pages: &[(Size, Size)]) -> bool {
    let mut is_followed = true;
    let follow = |element: &str| {
        let mut element = element.to_owned();
        let keys = ["SizeX=\"", "SizeY=\""].map(|key| {
            let spaced = [' ', '\n', '\t'].map(|space| format!("{space}{key}"));
            spaced.into_iter().find(|key| element.contains(key))
        });
        let [Some(across), Some(down)] = keys else {
            is_followed &= !element.starts_with("Pixels ");
            return element;
        };
        let side = |key: &str| number(&element, key).map_or(0, |(_, side)| side as usize);
        let old = Size::new(side(&across), side(&down));
        let Some(&(_, canvas)) = pages.iter().find(|(stored, _)| *stored == old) else {
            is_followed = false;
            return element;
        };
        for (key, side) in [(across, canvas.width), (down, canvas.height)] {
            if let Some((place, _)) = number(&element, &key) {
                element.replace_range(place, &side.to_string());
            }
        }
        element
    };
    *text = text.split_inclusive('<').map(follow).collect();
    is_followed
}
