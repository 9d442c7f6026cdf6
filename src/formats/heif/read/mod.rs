//! Gives each item of a file its place: a stream, metadata, an item for the writer, or a name in a warning.

mod decode;
mod image;
mod maps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use image::{Image, Items, is_alpha};

use super::boxes::{Found, Item, Meta};
use super::catalog::{Catalog, Part, exif_of, xmp_of};
use super::coding::Coding;
use super::properties::{self, RESTATED, View};
use crate::diagnostics::ErrorCode;
use crate::ffmpeg::side_data;
use crate::formats::Probed;
use crate::formats::still::{self, ADVICE};
use crate::io::Input;
use crate::metadata::{ImageKind, Metadata, Native};
use crate::pad::units::Size;
use crate::source::{GAIN_MAP, Role, Source, Video};

pub fn probe(found: Found, file: Input, threads: usize) -> Result<Probed> {
    let Found { meta, length, others, is_cut } = found;
    let mut sorter = Sorter {
        meta: &meta,
        items: Items::new(&meta),
        streams: BTreeMap::new(),
        videos: Vec::new(),
        images: Vec::new(),
        catalog: Catalog { primary: meta.primary, parts: Vec::new(), ..Catalog::of_one_picture() },
        metadata: Metadata { format: Some(ImageKind::Heif), lost: others, cut: is_cut, ..Metadata::default() },
    };
    sorter.sort_pictures().map_err(|cause| match ErrorCode::find(&cause) {
        Some(_) => cause,
        None => anyhow!("its picture cannot be read: {cause:#}; {ADVICE}"),
    })?;
    sorter.sort_the_rest(length);
    let Sorter { videos, images, catalog, mut metadata, .. } = sorter;
    metadata.icc = images[0].profile.clone();
    // Viewers go by the picture's own properties, and never by EXIF's orientation.
    metadata.orientation = Some(images[0].colors.view.orientation);
    let format = if images[0].colors.tiles[0].coding == Coding::Hevc { "heic" } else { "avif" };
    let source = Source::of_still(format, videos, metadata.settled());
    still::probed(source, decode::Pictures { images, threads }, file, Some(Arc::new(catalog)))
}

struct Sorter<'a> {
    meta: &'a Meta,
    items: Items<'a>,
    /// The stream of each item that has one.
    streams: BTreeMap<u32, usize>,
    videos: Vec<Video>,
    images: Vec<Image>,
    catalog: Catalog,
    metadata: Metadata,
}

fn is_picture(item: &Item) -> bool {
    let kind = item.kind();
    &kind != b"tmap" && (item.property(b"ispe").is_some() || [b"hvc1", b"av01", b"grid", b"iden"].contains(&&kind))
}

/// The picture of a `tmap` item, and its gain map.
fn tone_mapped(item: &Item) -> Option<[u32; 2]> {
    (&item.kind() == b"tmap").then(|| item.targets(b"dimg").collect::<Vec<_>>().try_into().ok())?
}

impl Sorter<'_> {
    fn sort_pictures(&mut self) -> Result<()> {
        let all = || self.meta.items.values();
        let primary = self.items.get(self.meta.primary)?;
        let main = self.items.get(tone_mapped(primary).map_or(primary.id(), |[base, _]| base))?;
        let gain_maps: BTreeMap<_, _> =
            all().filter_map(|tmap| tone_mapped(tmap).map(|[base, map]| (map, (base, tmap)))).collect();
        // Tiles, and hidden pictures that others are derived from, live on in those.
        let mut used_up = BTreeSet::new();
        for item in all().filter(|item| &item.kind() != b"tmap") {
            let is_hidden = |id: &u32| self.meta.items.get(id).is_some_and(|input| input.info.item_not_in_presentation);
            used_up.extend(item.targets(b"dimg").filter(|id| &item.kind() == b"grid" || is_hidden(id)));
        }
        let rest = all().filter(|item| is_picture(item) && item.id() != main.id() && !used_up.contains(&item.id()));
        let (thumbnails, rest): (Vec<_>, Vec<_>) = rest.partition(|item| item.targets(b"thmb").next().is_some());
        let (companions, pages): (Vec<_>, Vec<_>) = rest
            .into_iter()
            .filter(|item| !is_alpha(item))
            .partition(|item| gain_maps.contains_key(&item.id()) || item.targets(b"auxl").next().is_some());

        self.add(main, Role::Main, String::new(), None)?;
        for page in pages {
            let label = format!("image {}", self.videos.len() + 1);
            self.add_or_lose(page, Role::Page, label, None);
        }
        for item in companions {
            let (label, signals, of) = match gain_maps.get(&item.id()) {
                Some((base, tmap)) => match maps::no_gain(&tmap.data.bytes()) {
                    Some(signals) => (GAIN_MAP.to_owned(), Some(signals), self.streams.get(base)),
                    None => ("a gain map of an unknown version".to_owned(), None, None),
                },
                None => {
                    let (label, signals) = maps::auxiliary(properties::auxiliary_type(item).unwrap_or_default());
                    (label, signals, item.targets(b"auxl").find_map(|id| self.streams.get(&id)))
                }
            };
            match of.copied() {
                Some(of) => self.add_or_lose(item, Role::Companion { of }, label, signals),
                None => self.lose(&label),
            }
        }
        // A thumbnail is made again, and says nothing that another format would miss.
        for item in thumbnails {
            let stream = item.targets(b"thmb").find_map(|id| self.streams.get(&id));
            if let (Some(&stream), Some(size)) = (stream, properties::size(item)) {
                let shown = View::whole(size).after(&item.properties).map_or(size, View::size);
                self.catalog.parts[stream].thumbnails.push((item.id(), shown));
            }
        }
        Ok(())
    }

    fn lose(&mut self, label: &str) {
        let articles = ["the ", "an ", "a "];
        self.metadata.lose(articles.iter().find_map(|article| label.strip_prefix(article)).unwrap_or(label));
    }

    fn add_or_lose(&mut self, item: &Item, role: Role, label: String, signals: Option<[f64; 3]>) {
        if let Err(cause) = self.add(item, role, label.clone(), signals) {
            let reason = format!("{cause:#}");
            self.lose(&format!("{label} ({})", reason.split("; ").next().unwrap_or_default()));
        }
    }

    /// Makes `item` the next stream. `signals` are those of its border.
    fn add(&mut self, item: &Item, role: Role, label: String, signals: Option<[f64; 3]>) -> Result<()> {
        let (index, mut image) = (self.videos.len(), self.items.image(item.id())?);
        if let Role::Companion { of } = role
            && !item.properties.iter().any(|property| matches!(&property.kind, b"irot" | b"imir" | b"clap"))
        {
            follow(&mut image, &self.images[of]);
        }
        let View { crop, orientation } = image.colors.view;
        let codec = image.colors.tiles[0].coding.codec();
        let mut video = still::describe(index, codec, image.pix_fmt(), crop.size, image.tags(), orientation)?;
        video.format.sar = properties::sar(item).map(|sar| if orientation.transpose { sar.inverse() } else { sar });
        video.frame_side_data.extend(image.profile.clone().filter(|_| index > 0).map(|icc| (side_data::ICC, icc)));
        let blank = signals.and_then(|signals| maps::codes(&image, signals));
        self.videos.push(Video { role, label, blank, lossless: image.colors.lossless, ..video });

        let mut item = Item { data: Default::default(), ..item.clone() };
        item.properties.retain(|property| !RESTATED.contains(&&property.kind));
        item.links.retain(|(kind, _)| !matches!(kind, b"dimg" | b"prem" | b"base"));
        // Pictures may share an alpha plane, and each canvas has its own.
        let alpha = image.alpha_id.filter(|id| self.catalog.parts.iter().all(|part| part.alpha != Some(*id)));
        self.streams.insert(item.id(), index);
        self.catalog.parts.push(Part { item, alpha, thumbnails: Vec::new() });
        self.images.push(image);
        Ok(())
    }

    /// The items that are no pictures, and the groups. Together they are no longer than the file's `length`.
    fn sort_the_rest(&mut self, mut length: usize) {
        let (meta, main) = (self.meta, self.catalog.parts[0].item.id());
        let mut names: Vec<_> = (self.catalog.parts[0].item.properties.iter())
            .map(|property| properties::lasting_name(&property.kind).unwrap_or("item properties"))
            .collect();
        let is_of_main =
            |id: u32| id == main || meta.items.get(&id).and_then(tone_mapped).is_some_and(|of| of[0] == main);
        for item in meta.items.values().filter(|item| !is_picture(item)) {
            let Some(room) = length.checked_sub(item.data.length()).filter(|_| !item.data.is_cut) else {
                self.metadata.lose("damaged metadata");
                continue;
            };
            length = room;
            let describes_main = item.links.is_empty() || item.targets(b"cdsc").any(is_of_main);
            let Metadata { exif, xmp, .. } = &mut self.metadata;
            if let (true, None, Some(found)) = (describes_main, &exif, exif_of(item)) {
                (*exif, self.catalog.exif) = (Some(found), Some(item.clone()));
            } else if let (true, None, Some(found)) = (describes_main, &xmp, xmp_of(item)) {
                (*xmp, self.catalog.xmp) = (Some(found), Some(item.clone()));
            } else if &item.kind() == b"rgan" {
                self.metadata.lose("region annotations");
            } else if item.info.item_protection_index != 0 {
                self.metadata.lose("encrypted metadata");
            } else {
                names.extend(describes_main.then_some("further metadata items"));
                self.catalog.extras.push(item.clone());
            }
        }
        for group in &meta.groups {
            match &group.kind {
                // It lists the sizes of tiles.
                b"pymd" => self.metadata.lose("grouping as a pyramid"),
                _ => self.catalog.groups.push(group.clone()),
            }
        }
        // The catalog has the bytes.
        self.metadata.native = names.into_iter().map(|name| Native::new(Some(name), &[], &[])).collect();
    }
}

/// A map that states no turn or crop has those of its `leader`, unless its shape shows that it is upright already.
fn follow(map: &mut Image, leader: &Image) {
    let (own, stored, view) = (map.colors.size, leader.colors.size, leader.colors.view);
    let skew = |size: Size| (own.width * size.height).abs_diff(own.height * size.width);
    if own == stored && map.alpha.is_none() {
        map.colors.view = view;
    } else if skew(stored) <= skew(view.orientation.apply(stored)) {
        map.colors.view.orientation = view.orientation;
    }
}
