//! Puts the canvases in place of a file's pictures, and keeps its other items beside them.

mod encode;
mod planes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use encode::{Builder, Job};

use super::boxes::{self, Item, Kind, Meta, Property};
use super::catalog::{Catalog, exif_of, set_exif, set_xmp, xmp_of};
use super::coding::Coding;
use super::properties::{self, RESTATED};
use crate::decide::images::heif::auxiliary;
use crate::decide::{Coder, PixelPlan};
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{Picture, side_data};
use crate::formats::image::{Commission, ImageEncoder, recipient};
use crate::metadata::strip::{Strip, may_hold_place};
use crate::metadata::{ImageKind, Metadata, Recipient, ifd};
use crate::pad::layout::Model;
use crate::pad::units::{Ratio, Size};
use crate::pixels::{Traits, profile_model};
use crate::source::{Role, VideoFrame};

/// The properties that describe a picture: its user's words, its text for the blind, and its dates.
const DESCRIPTIVE: [&Kind; 4] = [b"udes", b"altt", b"crtt", b"mdft"];

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let Commission { source, decision, plan, .. } = commission;
    let catalog = commission.structure::<Catalog>().unwrap_or_else(|| Arc::new(Catalog::of_one_picture()));
    let coding = if plan.encoding.name == Coding::Hevc.codec() { Coding::Hevc } else { Coding::Av1 };
    let mut streams = BTreeMap::new();
    for video in &source.videos {
        let index = video.stream.index;
        let Some(plan) = decision.pixel_plan(index) else { continue };
        let part = if index == decision.main { 0 } else { index };
        let profile = source.profile(video).filter(|_| part > 0).map(<[u8]>::to_vec);
        streams.insert(index, Stream { part, role: video.role.clone(), plan: plan.clone(), profile });
    }
    let builder = Builder::new(coding, catalog.ids().collect());
    let mut extras = catalog.extras.clone();
    extras.retain_mut(|item| plan.encoding.strip.is_none_or(|strip| stays(item, strip)));
    Ok(Box::new(HeifEncoder { extras, catalog, streams, builder, sizes: BTreeMap::new() }))
}

struct Stream {
    /// Its place in the catalog.
    part: usize,
    role: Role,
    plan: PixelPlan,
    /// The main picture's comes with the metadata.
    profile: Option<Vec<u8>>,
}

struct HeifEncoder {
    catalog: Arc<Catalog>,
    extras: Vec<Item>,
    streams: BTreeMap<usize, Stream>,
    builder: Builder,
    /// Each canvas that has been written.
    sizes: BTreeMap<u32, Size>,
}

impl ImageEncoder for HeifEncoder {
    fn push(&mut self, stream: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let Stream { part, role, plan, profile } = self.streams.remove(&stream).context("a picture has no plan")?;
        let (catalog, encoding, canvas) = (self.catalog.clone(), &plan.encoding, &frame.picture);
        let part = catalog.parts.get(part).context("a picture has no item")?;
        let Coder::Image(_, tuning) = &encoding.coder else { anyhow::bail!("a picture has no encoder") };
        let is_companion = matches!(role, Role::Companion { .. });

        let mut item = part.item.clone();
        item.properties.retain(|it| encoding.strip != Some(Strip::All) || !DESCRIPTIVE.contains(&&it.kind));
        let sar = if is_companion { plan.input.sar } else { encoding.sar };
        item.properties.extend(sar.filter(|sar| *sar != Ratio::ONE).map(properties::pasp));
        let mastering = encoding.side_data(side_data::MASTERING).and_then(side_data::mastering);
        let levels = encoding.side_data(side_data::LIGHT_LEVEL).and_then(side_data::light_level);
        item.properties.extend(mastering.map(properties::mdcv).into_iter().chain(levels.map(properties::clli)));
        let has_moved = plan.geometry.canvas != plan.subject.size || plan.is_cropped();
        if has_moved && item.property(b"cmin").is_some() {
            warn_of_calibration(warnings);
        }
        let own = if is_companion { auxiliary(encoding, tuning, encoding.lossless)? } else { tuning.clone() };
        self.builder.add(item, part.alpha, canvas, Job { encoding, tuning: &own }, warnings)?;
        self.sizes.insert(part.item.id(), canvas.size);

        for &(id, size) in &part.thumbnails {
            let Some(small) = planes::thumbnail(canvas, size.width.max(size.height))? else { continue };
            let item = Item { links: vec![(*b"thmb", vec![part.item.id()])], ..Item::shown(id, b"grid") };
            self.builder.add(
                item,
                None,
                &small,
                Job { encoding, tuning: &auxiliary(encoding, tuning, false)? },
                warnings,
            )?;
        }
        let is_grey = |model| model == Model::Grey;
        let fits =
            |profile: &[u8]| profile_model(profile).map(is_grey) != Some(!is_grey(Traits::of(canvas.format).model));
        match profile {
            Some(profile) if is_companion || fits(&profile) => self.builder.add_profile(part, &profile),
            Some(_) => {
                let text = "a further picture's ICC profile is for another colour model, so it was dropped";
                warnings.add(WarningCode::ProfileDropped, text);
            }
            None => {}
        }
        for extra in self.extras.iter_mut().filter(|extra| extra.targets(b"cdsc").any(|id| id == part.item.id())) {
            if !is_companion {
                update(extra, &plan, canvas, warnings)?;
            } else if has_moved && memchr::memmem::find(&extra.data.bytes(), b"IntrinsicMatrix").is_some() {
                warn_of_calibration(warnings);
            }
        }
        Ok(Vec::new())
    }

    fn finish(self: Box<Self>, _: &Recipient<'_>, rest: &mut Metadata, _: &mut Warnings) -> Result<Vec<u8>> {
        let HeifEncoder { catalog, mut extras, mut builder, sizes, .. } = *self;
        let main = catalog.parts[0].item.id();
        rest.take_native(ImageKind::Heif);
        if let Some(profile) = rest.icc.take() {
            builder.add_profile(&catalog.parts[0], &profile);
        }
        let mut description = |known: &Option<Item>, kind: &Kind| {
            let mut item = known.clone().unwrap_or_else(|| Item::hidden(builder.new_id(), kind));
            if item.targets(b"cdsc").all(|id| id != main) {
                item.links = vec![(*b"cdsc", item.targets(b"cdsc").chain([main]).collect())];
            }
            item
        };
        if let Some(exif) = rest.exif.take() {
            rest.density.take_if(|density| states_resolution(&exif, density.x));
            let mut item = description(&catalog.exif, b"Exif");
            set_exif(&mut item, &exif);
            extras.push(item);
        }
        if let Some(packet) = rest.xmp.take() {
            let mut item = description(&catalog.xmp, b"mime");
            set_xmp(&mut item, packet);
            extras.push(item);
        }

        // What belongs to a picture that is dropped goes with it.
        let parts = catalog.parts.iter().filter(|part| !sizes.contains_key(&part.item.id()));
        let dropped: BTreeSet<_> = parts.map(|part| part.item.id()).collect();
        let coding = builder.coding;
        let mut items = builder.items;
        for mut extra in extras {
            let described: Vec<_> = extra.targets(b"cdsc").collect();
            let is_orphan = !described.is_empty() && described.iter().all(|id| dropped.contains(id));
            if is_orphan || extra.targets(b"dimg").any(|id| !sizes.contains_key(&id)) {
                continue;
            }
            let base = extra.targets(b"dimg").next();
            if let Some(size) = base.and_then(|id| sizes.get(&id)) {
                restate(&mut extra.properties, *size);
            }
            items.insert(extra.id(), extra);
        }
        let primary = if items.contains_key(&catalog.primary) { catalog.primary } else { main };
        let meta = without_loose_ends(Meta { primary, items, groups: catalog.groups.clone() });
        boxes::write(&brands(coding, &meta), &meta)
    }
}

/// Strips an item that is no picture, and says whether any of it stays. A derived picture is no description.
fn stays(item: &mut Item, strip: Strip) -> bool {
    match (exif_of(item), xmp_of(item)) {
        (Some(exif), _) => strip.exif(exif, true).map(|exif| set_exif(item, &exif)).is_some(),
        (_, Some(packet)) => strip.xmp(packet).map(|packet| set_xmp(item, packet)).is_some(),
        _ => {
            item.targets(b"dimg").next().is_some() || (strip == Strip::Location && !may_hold_place(&item.data.bytes()))
        }
    }
}

/// Brings the EXIF or XMP of a further picture up to date with its `canvas`.
fn update(item: &mut Item, plan: &PixelPlan, canvas: &Picture, warnings: &mut Warnings) -> Result<()> {
    let to = Recipient { kind: Some(ImageKind::Heif), thumbnail: |_| Ok(None), ..recipient(plan, canvas) };
    let orientation = Some(plan.input.orientation);
    let old = Metadata { format: to.kind, exif: exif_of(item), xmp: xmp_of(item), orientation, ..Metadata::default() };
    let mut new = old.updated(&to, warnings)?;
    match (new.exif.take(), new.xmp.take()) {
        (Some(exif), _) => set_exif(item, &exif),
        (_, Some(packet)) => set_xmp(item, packet),
        _ => {}
    }
    new.warn_of_rest(to.name, warnings);
    Ok(())
}

fn warn_of_calibration(warnings: &mut Warnings) {
    let text = "the camera's calibration is kept, and still counts in the pixels of the old picture";
    warnings.add(WarningCode::MetadataStale, text);
}

/// HEIF has no density but EXIF's.
fn states_resolution(exif: &[u8], across: f64) -> bool {
    let stated = ifd::parse(exif).and_then(|tags| tags.get(&ifd::X_RESOLUTION)?.as_reals().pop());
    stated.is_some_and(|stated| (stated - across).abs() < 1.0)
}

/// Makes the properties of a tone-mapped picture those of an upright one of `size`. Its colours stay as they are.
fn restate(own: &mut Vec<Property>, size: Size) {
    own.retain(|property| matches!(&property.kind, b"colr" | b"pixi") || !RESTATED.contains(&&property.kind));
    own.insert(0, properties::ispe(size));
}

/// `meta` with no link or group that leads to an item that is gone.
fn without_loose_ends(mut meta: Meta) -> Meta {
    let mut present: BTreeSet<_> = meta.items.keys().copied().collect();
    meta.groups.retain_mut(|group| {
        let had = group.members.len();
        group.members.retain(|id| present.contains(id));
        group.members.len() >= had.clamp(1, 2)
    });
    present.extend(meta.groups.iter().map(|group| group.id));
    for item in meta.items.values_mut() {
        item.links.retain_mut(|(_, targets)| {
            targets.retain(|id| present.contains(id));
            !targets.is_empty()
        });
    }
    meta
}

fn brands(coding: Coding, meta: &Meta) -> Vec<Kind> {
    // `heic` promises the Main or the Main Still Picture profile.
    let first = meta.items.get(&meta.primary).and_then(|item| item.targets(b"dimg").next()).unwrap_or(meta.primary);
    let profile = meta.items.get(&first).and_then(|item| Some(item.property(b"hvcC")?.get(1)? & 0x1f));
    let major = match (coding, profile) {
        (Coding::Av1, _) => b"avif",
        (Coding::Hevc, Some(1 | 3) | None) => b"heic",
        (Coding::Hevc, _) => b"heix",
    };
    let has_gain_map = meta.items.values().any(|item| &item.kind() == b"tmap");
    [*major, *b"mif1", *b"miaf"].into_iter().chain(has_gain_map.then_some(*b"tmap")).collect()
}
