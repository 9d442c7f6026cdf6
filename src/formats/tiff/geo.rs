//! Keeps each pixel of a GeoTIFF at its place on the ground.

use super::entries::Entries;
use crate::decide::PixelPlan;
use crate::diagnostics::{WarningCode, Warnings};
use crate::metadata::ifd::{Listing, Value};
use crate::metadata::tiff::{
    BITS, GDAL_METADATA, GEO_KEYS, NO_DATA, OLD_TRANSFORM, PIXEL_SCALE, RPC, TIE_POINTS, TRANSFORM,
};
use crate::pad::request::{Fill, Filter};
use crate::pad::units::{Orientation, Rect, Size};

/// The key GTRasterType, and its value when whole coordinates are the centres of pixels and not their corners.
const RASTER_TYPE: usize = 1025;
const PIXEL_IS_POINT: usize = 2;
const RPC_LENGTH: usize = 92;

pub fn is_map(listing: &Listing) -> bool {
    [GEO_KEYS, TIE_POINTS, TRANSFORM].iter().any(|tag| listing.tags.contains_key(tag))
}

pub fn no_data(listing: &Listing) -> Option<f64> {
    listing.tags.get(&NO_DATA)?.as_text()?.trim().replace(',', ".").parse().ok()
}

/// Where the source's pixels, as they were stored, have gone on the canvas.
#[derive(Clone, Copy)]
pub struct Placement {
    pub orientation: Orientation,
    /// The upright source's size, and the part of it that has become `picture`.
    pub whole: Size,
    pub crop: Rect,
    pub picture: Rect,
    pub canvas: Size,
    pub is_scaled: bool,
}

/// A coordinate of the canvas is `scale` times the source's coordinate number `from`, plus `offset`.
#[derive(Clone, Copy)]
struct Axis {
    from: usize,
    scale: f64,
    offset: f64,
}

impl Placement {
    pub fn of(plan: &PixelPlan) -> Placement {
        let (orientation, picture) = (plan.input.orientation, plan.geometry.picture);
        let is_scaled = picture.size != plan.thinned.unwrap_or(plan.subject.size);
        Placement { orientation, whole: plan.whole, crop: plan.crop, picture, canvas: plan.geometry.canvas, is_scaled }
    }

    pub fn stored(&self) -> Size {
        self.orientation.apply(self.whole)
    }

    /// Across and down, for coordinates that are 0 at a pixel's `centre`, or else at its corner.
    fn axes(&self, centre: bool) -> [Axis; 2] {
        let Placement { orientation: Orientation { transpose, flip_x, flip_y }, whole, crop, picture, .. } = *self;
        let half = if centre { 0.5 } else { 0.0 };
        let sides = [
            (0, picture.columns(), crop.columns(), whole.width, flip_x),
            (1, picture.rows(), crop.rows(), whole.height, flip_y),
        ];
        sides.map(|(index, new, old, whole, is_flipped)| {
            let zoom = new.len() as f64 / old.len() as f64;
            let (scale, first) = if is_flipped { (-zoom, whole) } else { (zoom, 0) };
            let corner = new.start as f64 + (first as f64 - old.start as f64) * zoom;
            Axis { from: index ^ usize::from(transpose), scale, offset: corner + half * (scale - 1.0) }
        })
    }
}

/// Brings the georeferencing and GDAL's metadata among `entries` up to date.
pub fn follow(entries: &mut Entries, plan: &PixelPlan, warnings: &mut Warnings) {
    let placement = Placement::of(plan);
    if plan.geometry.cells.is_some() && [TIE_POINTS, TRANSFORM, RPC].into_iter().any(|tag| entries.get(tag).is_some()) {
        warnings.add(WarningCode::MetadataStale, "the georeferencing holds only for the first cell");
    }
    let keys = entries.get(GEO_KEYS).map(Value::as_integers).unwrap_or_default();
    let is_point = keys.chunks(4).skip(1).any(|key| key == [RASTER_TYPE, 0, 1, PIXEL_IS_POINT]);
    let axes = placement.axes(is_point);
    follow_tie_points(entries, axes, placement.orientation);
    for tag in [TRANSFORM, OLD_TRANSFORM] {
        let mut matrix = entries.reals(tag);
        if matrix.len() >= 16 {
            matrix.chunks_exact_mut(4).take(3).for_each(|row| substitute(row, axes));
            entries.set(tag, Value::doubles(&matrix));
        }
    }
    let mut rpc = entries.reals(RPC);
    if rpc.len() == RPC_LENGTH {
        follow_rpc(&mut rpc, placement.axes(true));
        entries.set(RPC, Value::doubles(&rpc));
    } else if entries.get(RPC).is_some() {
        warnings.add(WarningCode::MetadataStale, "the RPC tag is malformed, and is kept as it was");
    }

    let is_blank = plan.codes.is_some() && plan.request.color.is_none() && plan.request.fill() == Fill::COLOR;
    let has_no_data = entries.get(NO_DATA).is_some();
    follow_statistics(entries, &placement, has_no_data && is_blank && plan.request.background.is_none(), warnings);
    // In a picture of bytes this only softens an edge. In measurements it makes values that nobody measured.
    let is_deep = entries.reals(BITS).first().is_some_and(|&bits| bits > 8.0);
    if has_no_data && is_deep && placement.is_scaled && plan.request.filter != Filter::Point {
        let text =
            "scaling blends any pixels that have the nodata value into their neighbours; --filter point does not";
        warnings.add(WarningCode::MetadataStale, text);
    }
}

/// Makes a row of a matrix take the canvas's coordinates in place of the source's.
fn substitute(row: &mut [f64], axes: [Axis; 2]) {
    let [across, down] = axes.map(|axis| row[axis.from] / axis.scale);
    row[3] -= across * axes[0].offset + down * axes[1].offset;
    (row[0], row[1]) = (across, down);
}

/// A tie point is a raster's I, J and K, and then the ground's X, Y and Z.
fn follow_tie_points(entries: &mut Entries, axes: [Axis; 2], orientation: Orientation) {
    let (mut points, mut scale) = (entries.reals(TIE_POINTS), entries.reals(PIXEL_SCALE));
    if let ([i, j, k, x, y, z], [across, down, ..]) = (&points[..], &scale[..]) {
        let height = scale.get(2).copied().unwrap_or(0.0);
        // The ground's Y grows upwards.
        let mut rows = [[*across, 0.0, 0.0, x - i * across], [0.0, -down, 0.0, y + j * down]];
        if orientation != Orientation::UPRIGHT {
            // Only a matrix can state a turn.
            let matrix = [rows[0], rows[1], [0.0, 0.0, height, z - k * height], [0.0, 0.0, 0.0, 1.0]];
            entries.remove(&[TIE_POINTS, PIXEL_SCALE]);
            return entries.set(TRANSFORM, Value::doubles(matrix.as_flattened()));
        }
        // Many readers take the one tie point for the corner, so it keeps its place in the raster.
        rows.iter_mut().for_each(|row| substitute(row, axes));
        (points[3], points[4]) = (rows[0][3] + i * rows[0][0], rows[1][3] + j * rows[1][1]);
    } else {
        for point in points.chunks_exact_mut(6) {
            [point[0], point[1]] = axes.map(|axis| axis.scale * point[axis.from] + axis.offset);
        }
    }
    if scale.len() >= 2 {
        [scale[0], scale[1]] = axes.map(|axis| scale[axis.from] / axis.scale);
        entries.set(PIXEL_SCALE, Value::doubles(&scale));
    }
    if !points.is_empty() {
        entries.set(TIE_POINTS, Value::doubles(&points));
    }
}

/// Rational polynomials give a sample and a line, each with an offset, a scale and 40 coefficients.
fn follow_rpc(rpc: &mut [f64], axes: [Axis; 2]) {
    const PLACES: [(usize, usize, usize); 2] = [(3, 8, 52), (2, 7, 12)];
    let old = rpc.to_vec();
    for ((offset, scale, terms), axis) in PLACES.into_iter().zip(axes) {
        let from = PLACES[axis.from];
        rpc[offset] = axis.scale * old[from.0] + axis.offset;
        rpc[scale] = axis.scale * old[from.1];
        rpc[terms..terms + 40].copy_from_slice(&old[from.2..from.2 + 40]);
    }
}

/// Statistics pass over pixels with no data, so a border of those changes only the share that is valid.
fn follow_statistics(entries: &mut Entries, placement: &Placement, is_blank: bool, warnings: &mut Warnings) {
    let Some(text) = entries.get(GDAL_METADATA).map(|value| String::from_utf8_lossy(value.bytes())) else { return };
    if !text.contains("\"STATISTICS_") {
        return;
    }
    let (picture, canvas) = (placement.picture.size, placement.canvas);
    let share = (picture.width * picture.height) as f64 / (canvas.width * canvas.height) as f64;
    if placement.is_scaled || placement.crop.size != placement.whole || (!is_blank && picture != canvas) {
        let text = "GDAL's statistics are kept, and still describe the old picture; gdal_edit -stats renews them";
        return warnings.add(WarningCode::MetadataStale, text);
    }
    let renewed = |item: &str| {
        let (head, percent) = item.strip_suffix("</Item>")?.rsplit_once('>')?;
        let percent = percent.trim().parse::<f64>().ok().filter(|_| head.contains("\"STATISTICS_VALID_PERCENT\""))?;
        Some(format!("{head}>{:.4}</Item>", percent * share))
    };
    if let Some(text) = entries.get(GDAL_METADATA).and_then(Value::as_text) {
        let text: String = text.split_inclusive("</Item>").map(|item| renewed(item).unwrap_or(item.into())).collect();
        entries.set(GDAL_METADATA, Value::text(text.as_bytes()));
    }
}
