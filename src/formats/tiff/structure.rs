//! Finds every directory of a file, and what each is to the others.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};

use super::form::{Form, unsupported};
use super::palette::{self, ColorTable};
use super::{colors, description, geo};
use crate::diagnostics::{ErrorCode, coded};
use crate::ffmpeg::side_data;
use crate::formats::still;
use crate::imaging::tiff::compression::{JPEG, OLD_JPEG, WEBP};
use crate::imaging::tiff::photometric::PALETTE;
use crate::imaging::tiff::{Coding, Decoder};
use crate::metadata::Metadata;
use crate::metadata::ifd::{Listing, Order, SUB_DIRECTORIES, THUMBNAIL_START, WIDTH};
use crate::metadata::tiff::{self, BITS, OLD_SUBFILE_TYPE, ROWS_PER_STRIP, STRIP_OFFSETS, SUBFILE_TYPE, TILE_OFFSETS};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::layout::Model;
use crate::pad::limits;
use crate::pad::units::{Orientation, Size};
use crate::source::{Role, Video};

/// What the tags of all pages may hold, beyond twice the file's length. Pages can share one long value.
const SHARED_BYTES: usize = 256 << 20;
/// The most that one directory's samples may take: the largest picture, in RGBA of doubles.
const MOST_BYTES: u128 = limits::PIXELS as u128 * 32;
/// A tile may always have this many bytes, however small its picture is.
const TILE_BYTES: u128 = 256 << 20;
const MOST_STREAMS: usize = 1 << 18;
/// GDAL starts a cloud-optimised file with this.
const CLOUD_MARK: &[u8] = b"LAYOUT=IFDS_BEFORE_DATA";

/// What a directory is to the others. Each number is a place in [`Contents::images`].
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Page,
    /// The same scene at a smaller size.
    Overview(usize),
    /// Which pixels of that page are valid, at its size or an overview's.
    Mask(usize),
}

/// One directory.
pub struct Image {
    pub at: usize,
    pub coding: Coding,
    pub form: Form,
    pub table: Option<ColorTable>,
    /// The entries of that which pixels have, once they are decoded to anything but `pal8`.
    pub used: OnceLock<Vec<bool>>,
    /// The stream of its colours. Those of its bands follow.
    pub stream: usize,
    pub format: PixFmt,
    pub tags: ColorTags,
    pub orientation: Orientation,
    pub part: Part,
    /// The image whose SubIFDs it is among, if it is not in the main chain.
    pub parent: Option<usize>,
    pub metadata: Metadata,
    pub no_data: Option<f64>,
    pub is_map: bool,
    /// As the directory states them.
    pub rows_per_strip: usize,
    pub chunks: usize,
}

/// All that a file holds but its pixels.
pub struct Contents {
    pub order: Order,
    /// In the order of their streams.
    pub images: Vec<Image>,
    pub maker_note: Option<Range<usize>>,
    pub is_cloud_optimized: bool,
}

impl Contents {
    /// Gives the streams too. A further directory that cannot be read is noted in the first one's metadata.
    pub fn read(file: &[u8]) -> Result<(Contents, Vec<Video>)> {
        let order = Order::of(file).context("it has no TIFF header")?;
        let (mut images, mut videos) = (Vec::<Image>::new(), Vec::new());
        let (mut budget, mut seen, mut pages) = (2 * file.len() + SHARED_BYTES, HashSet::new(), 0);
        let mut waiting = vec![(order.root(file).unwrap_or(0), None)];
        while let Some((at, parent)) = waiting.pop() {
            // A chain that leads back into itself has ended.
            if (at == 0 && !images.is_empty()) || !seen.insert(at) {
                continue;
            }
            let listing = Listing::read(file, at, &mut budget).filter(|_| at != 0);
            waiting.extend(listing.as_ref().map(|listing| (listing.next, parent)));
            if let (Some(first), Some(listing)) = (images.first_mut(), &listing)
                && !listing.tags.contains_key(&WIDTH)
                && !listing.is_cut
                && listing.unread.is_empty()
            {
                let is_thumbnail = listing.tags.contains_key(&THUMBNAIL_START);
                let name = if is_thumbnail { "EXIF thumbnail" } else { "directories with no picture" };
                first.metadata.lost.extend((!listing.tags.is_empty()).then(|| name.to_owned()));
                continue;
            }
            let found = listing.context("its directory is missing").and_then(|listing| {
                let image = Image::read(file, at, &listing, &images, parent, videos.len())?;
                pages += usize::from(image.part == Part::Page);
                Ok((image.videos(&images, pages)?, image, listing))
            });
            match found {
                Ok((streams, image, listing)) => {
                    let children = listing.integers(SUB_DIRECTORIES).into_iter().rev();
                    waiting.extend(children.map(|at| (at, Some(images.len()))));
                    videos.extend(streams);
                    images.push(image);
                    images[0].metadata.cut |= listing.is_cut;
                }
                Err(cause) if images.is_empty() && ErrorCode::find(&cause).is_some() => return Err(cause),
                Err(cause) if images.is_empty() => {
                    return Err(anyhow!(
                        "the TIFF cannot be read: {cause:#}; check that it is whole and opens elsewhere"
                    ));
                }
                Err(cause) if ErrorCode::find(&cause).is_some() => {
                    let reason = cause.to_string();
                    images[0]
                        .metadata
                        .lose(format!("further pages ({})", reason.split(';').next().unwrap_or_default()));
                }
                Err(_) => images[0].metadata.cut = true,
            }
        }
        if description::counts_more_pages(&images[0].metadata, pages) {
            images[0].metadata.lose("further slices, which have no directories");
        }
        let is_cloud_optimized = memchr::memmem::find(&file[..file.len().min(256)], CLOUD_MARK).is_some();
        Ok((Contents { order, images, maker_note: order.maker_note(file), is_cloud_optimized }, videos))
    }

    /// The place of the image that a stream belongs to.
    pub fn image_of(&self, stream: usize) -> usize {
        self.images.partition_point(|image| image.stream <= stream) - 1
    }
}

impl Image {
    fn read(
        file: &[u8],
        at: usize,
        listing: &Listing,
        earlier: &[Image],
        parent: Option<usize>,
        stream: usize,
    ) -> Result<Image> {
        let depths = listing.integers(BITS);
        let coding = match Decoder::open(file, at) {
            Err(_) if !listing.is_cut && depths.iter().any(|&bits| bits != depths[0] && (1..=64).contains(&bits)) => {
                return Err(unsupported("samples of different depths"));
            }
            decoder => decoder?.coding,
        };
        check_size(&coding, stream)?;
        let part = part(listing, &coding, earlier, parent);
        let leader = match part {
            Part::Page => None,
            Part::Overview(page) | Part::Mask(page) => Some(&earlier[page]),
        };
        let overviewed = leader.filter(|_| matches!(part, Part::Overview(_)));
        let no_data = geo::no_data(listing).or(overviewed.and_then(|page| page.no_data));
        let is_map = geo::is_map(listing) || overviewed.is_some_and(|page| page.is_map);
        let table = ColorTable::read(listing, coding.bits);
        let form = Form::of(&coding, listing, table.is_some(), no_data.is_some() || (is_map && coding.bits > 1))?;
        let mut metadata = tiff::describe(listing);
        metadata.orientation = metadata.orientation.or(leader.map(|page| page.orientation));
        let tags = colors::read(listing, &form, &mut metadata);
        let metadata = metadata.settled();
        let is_lone_bit = coding.bits == 1 && form.count == 1 && form.shown.bits == 8;
        let format = match form.shown.model {
            // The writer gives these indices their colours, once it knows those of the page.
            Model::Palette if part != Part::Page => form.format(false, false),
            Model::Palette if form.bits <= 8 && !form.shown.alpha => PixFmt::known("pal8"),
            Model::Palette => palette::expanded(&form).format(false, false),
            _ if is_lone_bit && part == Part::Page => PixFmt::known("monob"),
            _ => form.format(coding.is_planar, file[0] == b'M' && part == Part::Page),
        };
        Ok(Image {
            at,
            coding,
            form,
            table: table.filter(|_| form.shown.model == Model::Palette),
            used: OnceLock::new(),
            stream,
            format,
            tags,
            orientation: metadata.orientation.unwrap_or_default(),
            part,
            parent,
            metadata,
            no_data,
            is_map,
            rows_per_strip: listing.integer(ROWS_PER_STRIP).filter(|&rows| rows > 0).unwrap_or(usize::MAX),
            chunks: listing.integers(STRIP_OFFSETS).len().max(listing.integers(TILE_OFFSETS).len()),
        })
    }

    /// Its streams. It is, or belongs to, the page of this `number`.
    fn videos(&self, earlier: &[Image], number: usize) -> Result<Vec<Video>> {
        let describe = |stream, format, tags| {
            let video = still::describe(stream, "tiff", format, self.coding.size, tags, self.orientation)?;
            anyhow::Ok(Video { lossless: !matches!(self.coding.compression, JPEG | OLD_JPEG | WEBP), ..video })
        };
        let mut main = describe(self.stream, self.format, self.tags)?;
        main.format.sar = self.metadata.sar();
        (main.role, main.label, main.blank) = match self.part {
            Part::Page if earlier.is_empty() => (Role::Main, String::new(), self.blank()),
            Part::Page => (Role::Page, format!("page {number}"), self.blank()),
            Part::Overview(page) => {
                (Role::Companion { of: earlier[page].stream }, format!("the {} overview", self.coding.size), None)
            }
            Part::Mask(page) => (
                Role::Companion { of: earlier[page].stream },
                format!("the {} mask", self.coding.size),
                Some(vec![0.0]),
            ),
        };
        if !earlier.is_empty() {
            main.frame_side_data.extend(self.metadata.icc.clone().map(|profile| (side_data::ICC, profile)));
        }
        // The bands of a grey picture are its equals, and get its border.
        let (format, form) = (self.form.band_format(), &self.form);
        let is_equal = form.shown.model == Model::Grey && !form.shown.alpha && form.mapping(0) == form.mapping(1);
        let owner = if earlier.is_empty() { String::new() } else { format!(" of {}", main.label) };
        let band = |(index, sample): (usize, usize)| {
            let blank = self.no_data.and_then(|value| form.code(sample, value)).unwrap_or(0.0);
            Ok(Video {
                role: Role::Companion { of: self.stream },
                label: format!("band {}{owner}", sample + 1),
                blank: (!is_equal).then(|| vec![blank]),
                ..describe(self.stream + 1 + index, format, ColorTags::NONE)?
            })
        };
        [Ok(main)].into_iter().chain(form.bands().enumerate().map(band)).collect()
    }

    /// The code values of a pixel that has no data.
    fn blank(&self) -> Option<Vec<f64>> {
        let (value, form) = (self.no_data?, &self.form);
        let mut codes: Vec<f64> = (0..form.colors()).map(|sample| form.code(sample, value)).collect::<Option<_>>()?;
        if let Some(table) = self.table.as_ref().filter(|_| !self.format.descriptor().palette) {
            codes = table.color(value as usize, palette::expanded(form).shown.bits).map(f64::from).into();
        }
        codes.extend(form.shown.alpha.then_some(0.0));
        Some(codes)
    }
}

/// Refuses what would take more memory than the largest picture.
fn check_size(coding: &Coding, stream: usize) -> Result<()> {
    if let Some(excess) = limits::excess(coding.size) {
        return Err(crate::ffmpeg::too_large(&excess));
    }
    let word = coding.bits.div_ceil(8).next_power_of_two();
    let bytes =
        |size: Size, samples: usize| size.width as u128 * size.height as u128 * samples as u128 * u128::from(word);
    let (whole, Coding { size, chunk, samples, .. }) = (bytes(coding.size, coding.samples), *coding);
    if whole > MOST_BYTES {
        let most = MOST_BYTES >> 30;
        return Err(coded!(TooLarge, "its {samples} bands of {size} are over the limit of {most} GiB; give fewer"));
    }
    if bytes(size.in_blocks(chunk), 1) / u128::from(word) * bytes(chunk, samples) > (4 * whole).max(TILE_BYTES) {
        return Err(coded!(TooLarge, "its tiles of {chunk} are too large for a picture of {size}; give smaller ones"));
    }
    if stream + samples > MOST_STREAMS {
        return Err(coded!(TooLarge, "over {MOST_STREAMS} pages and bands in all; split the file"));
    }
    Ok(())
}

/// Some programs mark every page as reduced, and a slide's label too, so an overview also has to look like one.
fn part(listing: &Listing, coding: &Coding, earlier: &[Image], parent: Option<usize>) -> Part {
    let page_of = |place: usize| match earlier[place].part {
        Part::Page => place,
        Part::Overview(page) | Part::Mask(page) => page,
    };
    let last_in_chain = || earlier.iter().rposition(|image| image.parent.is_none());
    let Some(page) = parent.or_else(last_in_chain).map(page_of) else { return Part::Page };
    let (own, whole) = (coding.size, earlier[page].coding.size);
    let is_alike = own.fits_in(whole)
        && (own.width * whole.height).abs_diff(own.height * whole.width) <= 2 * (whole.width + whole.height);
    let flags = listing.integer(SUBFILE_TYPE).or(listing.integer(OLD_SUBFILE_TYPE).map(|old| usize::from(old == 2)));
    let kind = |coding: &Coding| (coding.photometric, coding.bits, coding.samples);
    match flags.unwrap_or(0) {
        // Indices are padded in proportion only beside a page of such indices, and only while that is the latest.
        flags
            if coding.photometric == PALETTE
                && (flags & 4 != 0
                    || kind(coding) != kind(&earlier[page].coding)
                    || earlier[page + 1..].iter().any(|image| image.part == Part::Page)) =>
        {
            Part::Page
        }
        flags if flags & 4 != 0 && is_alike && coding.samples == 1 => Part::Mask(page),
        flags if (flags & 1 != 0 || parent.is_some()) && is_alike && own != whole => Part::Overview(page),
        _ => Part::Page,
    }
}
