//! Writes the canvases of a TIFF's directories, or one picture from any other source.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::assemble::{Encoded, assemble};
use super::companions::Page;
use super::description::{self, Change};
use super::encode::{Raster, Wishes};
use super::entries::Entries;
use super::geo::{self, Placement};
use super::structure::{Contents, Image, Part};
use super::tags;
use crate::decide::PixelPlan;
use crate::decide::images::tiff::{COMPRESSION, DPI};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::Picture;
use crate::formats::image::{Commission, ImageEncoder, recipient};
use crate::imaging::tiff::Coding;
use crate::metadata::ifd::{Order, RESOLUTION_UNIT, Value, X_RESOLUTION, Y_RESOLUTION};
use crate::metadata::tiff::{self, PAGE_NUMBER};
use crate::metadata::{Metadata, Recipient};
use crate::pad::avutil::PixFmt;
use crate::pad::units::Size;
use crate::source::{Role, VideoFrame};

/// Baseline TIFF demands a resolution.
const USUAL_DPI: f64 = 72.0;

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let source = commission.source;
    let tuning = commission.tuning();
    let option = |key: &str| tuning.options.iter().rfind(|(known, _)| known == key)?.1.parse::<u32>().ok();
    let plans = commission.plans();
    let pages = source.videos.iter().filter(|video| !matches!(video.role, Role::Companion { .. }));
    let pages: Vec<_> = pages.map(|video| plans.get(&video.stream.index).map(Placement::of)).collect();
    let contents = commission.structure::<Contents>();
    // A maker's note is in the byte order of the structure around it.
    let exif = source.metadata.exif.as_deref().unwrap_or_default();
    let noted = Order::of(exif).and_then(|order| Some((order, Some(order.maker_note(exif)?))));
    let (order, maker_note) =
        contents.as_ref().map(|contents| (contents.order, contents.maker_note.clone())).or(noted).unwrap_or_default();
    Ok(Box::new(TiffEncoder {
        has_all_pages: pages.iter().all(Option::is_some),
        pages: pages.into_iter().flatten().map(|page| (page.stored(), page.canvas)).collect(),
        wishes: Wishes {
            compression: option(COMPRESSION).map(|code| code as u16),
            quality: tuning.quality.map(|quality| quality as u8),
        },
        dpi: option(DPI).map(f64::from),
        contents,
        plans,
        order,
        maker_note,
        waiting: Vec::new(),
        page: None,
        main: None,
        directories: Vec::new(),
        places: BTreeMap::new(),
    }))
}

struct TiffEncoder {
    /// The source's, if that is a TIFF.
    contents: Option<Arc<Contents>>,
    plans: BTreeMap<usize, PixelPlan>,
    /// The stored size and the canvas of each page that is kept.
    pages: Vec<(Size, Size)>,
    has_all_pages: bool,
    wishes: Wishes,
    dpi: Option<f64>,
    order: Order,
    maker_note: Option<Range<usize>>,
    /// The canvases of a directory whose last band is still to come.
    waiting: Vec<Picture>,
    /// The latest page and its place, for its overviews.
    page: Option<(usize, Raster)>,
    /// The main picture, whose metadata comes last.
    main: Option<(usize, Raster, Coding)>,
    directories: Vec<Encoded>,
    /// From a place among the source's images to that among the directories.
    places: BTreeMap<usize, usize>,
}

impl ImageEncoder for TiffEncoder {
    fn push(&mut self, stream: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let contents = self.contents.clone();
        let place = contents.as_ref().map_or(0, |contents| contents.image_of(stream));
        let image = contents.as_ref().map(|contents| &contents.images[place]);
        self.waiting.push(frame.picture);
        if self.waiting.len() <= image.map_or(0, |image| image.form.bands().count()) {
            return Ok(Vec::new());
        }
        let (pictures, stream) = (std::mem::take(&mut self.waiting), image.map_or(stream, |image| image.stream));
        let canvas = pictures[0].clone();
        ensure!(pictures.iter().all(|band| band.size == canvas.size), "the bands of a TIFF differ in size");
        let plan = &self.plans[&stream];
        let raster = match (contents.as_deref().zip(image), &self.page) {
            (Some((contents, image)), Some((page, raster)))
                if [Part::Overview(*page), Part::Mask(*page)].contains(&image.part) =>
            {
                let leader = &contents.images[*page];
                let page = Page { image: leader, plan: &self.plans[&leader.stream], raster };
                page.companion(pictures, image, plan, warnings)?
            }
            _ => Raster::new(pictures, image, !Placement::of(plan).is_scaled, warnings)?,
        };
        let coding = raster.coding(image, self.wishes, warnings);
        let chunks = raster.encode(&coding, self.order.big_endian, self.wishes.quality)?;

        let mut entries = Entries::default();
        if let Some(image) = image.filter(|_| place > 0) {
            // A profile describes the colours that indices stand for.
            let format = if raster.table.is_some() { PixFmt::known("pal8") } else { raster.pictures[0].format };
            let canvas = Picture { format, ..canvas };
            let to = recipient(plan, &canvas);
            let mut rest = image.metadata.updated(&to, warnings)?;
            entries = self.entries(&mut rest, plan, &raster, &coding, Some(image), warnings);
            rest.warn_of_rest(to.name, warnings);
        } else {
            self.main = Some((stream, raster.clone(), coding));
        }
        let parent = image.and_then(|image| self.places.get(&image.parent?).copied());
        self.places.insert(place, self.directories.len());
        self.directories.push(Encoded { entries, chunks, is_tiled: coding.is_tiled, parent });
        if image.is_some_and(|image| image.part == Part::Page) {
            self.page = Some((place, raster));
        }
        Ok(Vec::new())
    }

    fn finish(mut self: Box<Self>, _: &Recipient<'_>, rest: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let (stream, raster, coding) = self.main.take().context("the input gave no picture")?;
        let image = self.contents.as_ref().map(|contents| &contents.images[0]);
        self.directories[0].entries = self.entries(rest, &self.plans[&stream], &raster, &coding, image, warnings);
        if self.contents.as_ref().is_some_and(|contents| contents.is_cloud_optimized) {
            let text = "the GeoTIFF is no longer laid out for the cloud; gdal_translate -of COG makes it so again";
            warnings.add(WarningCode::MetadataLost, text);
        }
        assemble(self.directories, self.order, self.maker_note).context("the TIFF has more tags than it can hold")
    }
}

impl TiffEncoder {
    /// Takes a directory's tags out of `rest`, which describes its canvas already, and adds those of its pixels.
    fn entries(
        &self,
        rest: &mut Metadata,
        plan: &PixelPlan,
        raster: &Raster,
        coding: &Coding,
        image: Option<&Image>,
        warnings: &mut Warnings,
    ) -> Entries {
        let placement = Placement::of(plan);
        let mut native = Entries(tiff::take_native(rest));
        let mut entries = Entries(tiff::take_tags(rest).into_iter().collect());
        if placement.is_scaled {
            native.remove(&[X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT]);
        } else if image.is_some() {
            // The source's own figures are exact.
            entries.remove(&[X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT]);
        }
        for (tag, _) in native.0.iter_mut().filter(|_| placement.orientation.transpose) {
            *tag = match *tag {
                X_RESOLUTION => Y_RESOLUTION,
                Y_RESOLUTION => X_RESOLUTION,
                other => other,
            };
        }
        entries.0.extend(native.0);
        if let Some(dpi) = self.dpi.or((image.is_none() && entries.get(X_RESOLUTION).is_none()).then_some(USUAL_DPI)) {
            [X_RESOLUTION, Y_RESOLUTION].into_iter().for_each(|tag| entries.set(tag, Value::rational(dpi)));
            entries.set(RESOLUTION_UNIT, Value::short(2));
        }
        if let (false, [number, _]) = (self.has_all_pages, &entries.reals(PAGE_NUMBER)[..]) {
            entries.set(PAGE_NUMBER, Value::shorts([*number as u16, self.pages.len() as u16]));
        }
        tags::state(&mut entries, raster, coding, image, warnings);
        geo::follow(&mut entries, plan, warnings);
        let change = Change {
            placement,
            is_interleaved: image.is_some_and(|image| image.coding.chunk_samples() > 1),
            has_same_arrays: self.has_all_pages && image.is_none_or(|image| image.form.count == raster.form.count),
            pages: &self.pages,
        };
        description::follow(&mut entries, &change, warnings);
        entries
    }
}
