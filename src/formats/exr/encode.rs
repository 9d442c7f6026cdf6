//! Canvases to the parts of a file, which are stored as the source's were wherever that is exact.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use exr::compression::Compression;
use exr::math::Vec2;
use exr::meta::BlockDescription;
use exr::meta::attribute::{AttributeValue, ChannelDescription, ChannelList, IntegerBounds, LevelMode, LineOrder};
use exr::meta::attribute::{SampleType, Text};
use exr::meta::header::Header;

use super::layers::Layer;
use super::raster::{Raster, size_of};
use super::write::{self, Part};
use super::{Contents, blocks, chroma};
use crate::decide::PixelPlan;
use crate::decide::images::exr::{COMPRESSION, COMPRESSIONS, FORMAT, HALF};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::Picture;
use crate::formats::image::{Commission, ImageEncoder};
use crate::metadata::exr::{Attribute, find, take_shared};
use crate::metadata::{ImageKind, Metadata, Recipient};
use crate::pad::units::{Rect, Size};
use crate::pixels::Traits;
use crate::source::VideoFrame;

/// In the order of [`COMPRESSIONS`].
const METHODS: [Compression; 5] =
    [Compression::Uncompressed, Compression::RLE, Compression::ZIP1, Compression::ZIP16, Compression::PIZ];
/// Attributes that describe the display window, or the pixels in it.
const OF_THE_OLD_FRAME: [&str; 3] = ["worldToNDC", "ascFramingDecisionList", "oiio:SHA-1"];

type Channel = (ChannelDescription, Raster);

struct Encoder {
    source: Option<Arc<Contents>>,
    plan: PixelPlan,
    /// What the options ask for.
    compression: Option<Compression>,
    kind: Option<SampleType>,
    /// The channels so far, by their part.
    parts: BTreeMap<usize, Vec<Channel>>,
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let options = commission.tuning().options;
    let option = |name| options.iter().rfind(|(key, _)| key == name).map(|(_, value)| &value[..]);
    let method = COMPRESSIONS.iter().position(|name| Some(*name) == option(COMPRESSION));
    Ok(Box::new(Encoder {
        source: commission.structure(),
        plan: commission.plan.clone(),
        compression: method.map(|index| METHODS[index]),
        kind: option(FORMAT).map(|format| if format == HALF { SampleType::F16 } else { SampleType::F32 }),
        parts: BTreeMap::new(),
    }))
}

impl ImageEncoder for Encoder {
    fn push(&mut self, stream: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let layer = self.source.as_deref().map(|source| (source, &source.layers[stream]));
        let channels = self.channels(&frame.picture, layer, warnings)?;
        let part = self.parts.entry(layer.map_or(0, |(_, layer)| layer.part)).or_default();
        for channel in channels {
            if part.iter().all(|(known, _)| known.name != channel.0.name) {
                part.push(channel);
                continue;
            }
            let text = format!("channel {} is dropped: the picture now has one of that name", channel.0.name);
            warnings.add(WarningCode::PicturesDropped, text);
        }
        Ok(Vec::new())
    }

    fn finish(mut self: Box<Self>, _: &Recipient<'_>, rest: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>> {
        rest.take_native(ImageKind::Exr);
        let shared = take_shared(rest);
        let parts = std::mem::take(&mut self.parts).into_iter();
        write::file(
            parts.map(|(index, channels)| self.part(index, channels, &shared, warnings)).collect::<Result<_>>()?,
        )
    }
}

impl Encoder {
    fn is_scaled(&self) -> bool {
        self.plan.geometry.picture.size != self.plan.thinned.unwrap_or(self.plan.crop.size)
    }

    /// Whether the samples of a channel with this `sampling` still lie on its grid.
    fn keeps_grid(&self, display: IntegerBounds, sampling: Vec2<usize>) -> bool {
        let (grid, Rect { x, y, .. }) = (Size::new(sampling.0, sampling.1), self.plan.geometry.picture);
        let origin = Size::new(display.position.0.unsigned_abs() as usize, display.position.1.unsigned_abs() as usize);
        [origin, Size::new(x, y), self.plan.geometry.canvas].into_iter().all(|size| size.is_multiple_of(grid))
            && self.plan.crop.starts_on(grid)
            && (grid == Size::ONE || self.plan.geometry.cells.is_none())
    }

    /// The components of `canvas`, with the names and types that the source's `layer` has for them.
    fn channels(
        &self,
        canvas: &Picture,
        layer: Option<(&Contents, &Layer)>,
        warnings: &mut Warnings,
    ) -> Result<Vec<Channel>> {
        let (traits, count) = (Traits::of(canvas.format), canvas.format.descriptor().components.len());
        let mut names = if count < 3 { vec!["Y"] } else { vec!["R", "G", "B"] };
        let mut olds = vec![None; names.len()];
        let mut usual = SampleType::F32;
        let mut chroma = None;
        if let Some((source, layer)) = layer {
            let list = &source.file.header(layer.part).channels.list;
            let mut own: Vec<_> = layer.channels.iter().map(|index| index.map(|index| &list[index])).collect();
            let alpha = own.pop_if(|_| layer.channels.len().is_multiple_of(2)).flatten();
            match (own.len() == names.len(), layer.has_chroma) {
                (true, true) => chroma = Some((source, layer)),
                (true, false) => olds = own,
                (false, _) => {}
            }
            olds.push(alpha);
            usual = layer.first(&source.file).sample_type;
        }
        names.extend(traits.alpha.then_some("A"));
        olds.resize(count, None);
        let mut channels = Vec::new();
        for (index, (name, old)) in names.into_iter().zip(olds).enumerate() {
            let kind = match self.kind.unwrap_or(old.map_or(usual, |old| old.sample_type)) {
                _ if !traits.float => SampleType::U32,
                SampleType::U32 => SampleType::F32,
                kind => kind,
            };
            let new = || {
                let name = [layer.map_or(&[][..], |(_, layer)| &layer.prefix), name.as_bytes()].concat();
                ChannelDescription::new(Text::from_slice_unchecked(&name), kind, false)
            };
            let raster = Raster::of_component(canvas, index, kind)?;
            // A colour that the source lacks is stored only if the border has some of it.
            let is_absent = layer.is_some_and(|(_, layer)| count >= 3 && layer.channels.get(index) == Some(&None));
            if !(is_absent && raster.is_zero_outside(Rect::whole(Size::new(0, 0)))) {
                channels.push((ChannelDescription { sample_type: kind, ..old.cloned().unwrap_or_else(new) }, raster));
            }
        }
        if let Some((source, layer)) = chroma {
            self.restore_chroma(&mut channels, source, layer, warnings)?;
        }
        Ok(channels)
    }

    /// Turns the first three `channels` back into luminance and chroma, with the source's own values in the picture.
    fn restore_chroma(
        &self,
        channels: &mut Vec<Channel>,
        source: &Contents,
        layer: &Layer,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let header = source.file.header(layer.part);
        let indices: Vec<_> = layer.channels.iter().flatten().copied().collect();
        let olds = [0, 1, 2].map(|component| &header.channels.list[indices[component]]);
        if !olds.iter().all(|old| self.keeps_grid(source.file.display(), old.sampling)) {
            let text = "the picture's luminance and chroma become RGB, as it is off their grid; an even size and offset \
                        keep them";
            warnings.add(WarningCode::ColorModelChanged, text);
            return Ok(());
        }
        let colors: Vec<_> = channels.drain(..3).map(|(_, raster)| raster).collect();
        let mut rasters = chroma::from_rgb(header, &colors, olds.map(|old| self.kind.unwrap_or(old.sample_type)));
        let PixelPlan { request, geometry, input, work, .. } = &self.plan;
        let shows_background = request.background.is_some() && Traits::of(*work).alpha;
        if self.plan.keeps_picture_whole() && *work == input.pix_fmt && !shows_background {
            let originals = source.file.decode(layer.part, warnings)?;
            for (raster, &index) in rasters.iter_mut().zip(&indices) {
                raster.paste(&originals[index], geometry.picture.x, geometry.picture.y);
            }
        }
        let describe = |old: &ChannelDescription, sample_type| ChannelDescription { sample_type, ..old.clone() };
        channels.extend(olds.into_iter().zip(rasters).map(|(old, raster)| (describe(old, raster.kind), raster)));
        Ok(())
    }

    fn part(
        &self,
        index: usize,
        mut channels: Vec<Channel>,
        shared: &[Attribute],
        warnings: &mut Warnings,
    ) -> Result<Part> {
        channels.sort_by(|(a, _), (b, _)| a.name.as_slice().cmp(b.name.as_slice()));
        let (mut list, rasters): (Vec<_>, Vec<_>) = channels.into_iter().unzip();
        let canvas = rasters.first().context("a part has no channels")?.size;
        let canvas = Vec2(canvas.width, canvas.height);
        let (old, mut attributes) = match &self.source {
            Some(source) => (source.file.header(index).clone(), source.file.attributes[index].clone()),
            None => {
                let header = Header::new("picture".into(), canvas, Default::default());
                let header =
                    header.with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
                (header, shared.to_vec())
            }
        };
        attributes.retain(|attribute| attribute.name != b"preview");
        attributes
            .retain(|attribute| !self.plan.encoding.strip.is_some_and(|it| it.takes_exr_attribute(&attribute.name)));
        if let Some(sar) =
            self.plan.encoding.sar.filter(|sar| self.source.is_none() || Some(*sar) != self.plan.input.sar)
        {
            write::set(&mut attributes, b"pixelAspectRatio", &AttributeValue::F32(sar.value() as f32))?;
        }
        let display = IntegerBounds::new(old.shared_attributes.display_window.position, canvas);
        display.validate(None).map_err(|_| coded!(CanvasTooLarge, "the canvas ends beyond EXR's coordinates"))?;
        for channel in list.iter_mut().filter(|channel| !self.keeps_grid(display, channel.sampling)) {
            channel.sampling = Vec2(1, 1);
            let text = format!("channel {} is no longer subsampled, as the picture is off its grid", channel.name);
            warnings.add(WarningCode::MetadataLost, text);
        }
        let channels = ChannelList::new(list.into());
        let data = self.data_window(&old, &rasters).unwrap_or(display);
        let mut header = Header { channels, layer_size: data.size, ..old }.with_position(data.position);
        if !header.channels.list.iter().all(|channel| blocks::is_on_grid(&header, channel.sampling)) {
            header = Header { layer_size: display.size, ..header }.with_position(display.position);
        }
        header.compression = self.compression.unwrap_or(header.compression);
        let compression = compression(&header, &rasters, warnings);
        let Header { blocks, line_order, .. } = header;
        let header = header.with_display_window(display).with_encoding(compression, blocks, line_order);
        self.warn(&header, &attributes, warnings);
        Ok(Part { header, attributes, rasters })
    }

    /// A data window that left some of the picture out grows as the canvas has, if it then holds all that is not zero.
    fn data_window(&self, old: &Header, rasters: &[Raster]) -> Option<IntegerBounds> {
        let (display, data) = (old.shared_attributes.display_window, old.data_window());
        if data == display || !display.contains(data) || !self.plan.keeps_picture_whole() {
            return None;
        }
        let (corner, canvas) = (data.position - display.position, rasters[0].size);
        let grown = IntegerBounds::new(data.position, data.size + Vec2(canvas.width, canvas.height) - display.size);
        let within = Rect { x: corner.0 as usize, y: corner.1 as usize, size: size_of(grown) };
        rasters.iter().all(|raster| raster.is_zero_outside(within)).then_some(grown)
    }

    fn warn(&self, header: &Header, attributes: &[Attribute], warnings: &mut Warnings) {
        if matches!(header.blocks, BlockDescription::Tiles(tiles) if tiles.level_mode != LevelMode::Singular) {
            let text = "the source's mip levels are dropped, and new ones are made from the padded picture";
            warnings.add(WarningCode::PicturesDropped, text);
        }
        let has_ids = header.channels.list.iter().any(|channel| channel.sample_type == SampleType::U32)
            || attributes.iter().any(|attribute| attribute.name.starts_with(b"cryptomatte/"));
        if has_ids && self.is_scaled() && !self.plan.request.mask {
            let text =
                "scaling blends the values of integer and Cryptomatte channels, so any IDs in them no longer hold";
            warnings.add(WarningCode::MetadataStale, text);
        }
        if self.plan.geometry.picture == Rect::whole(self.plan.geometry.canvas) && !self.plan.is_cropped() {
            return;
        }
        if find(attributes, "envmap").is_some() {
            let text =
                "the picture is an environment map, so its border moves the direction that each pixel stands for";
            warnings.add(WarningCode::ProjectionPadded, text);
        }
        for name in OF_THE_OLD_FRAME.into_iter().filter(|name| find(attributes, name).is_some()) {
            let text = format!("the EXR attribute {name} is kept, and still describes the picture without its border");
            warnings.add(WarningCode::MetadataStale, text);
        }
    }
}

/// The header's own method if that loses nothing of `rasters`, and otherwise ZIP.
fn compression(header: &Header, rasters: &[Raster], warnings: &mut Warnings) -> Compression {
    let method = header.compression;
    let is_exact = |raster: &Raster| {
        method.is_lossless_for(raster.kind) || (method == Compression::PXR24 && raster.fits_in_24_bits())
    };
    if rasters.iter().all(is_exact) && blocks::can_compress(header) {
        return method;
    }
    let text = format!("the EXR's {method} changes to ZIP, which stores the decoded picture with no further loss");
    warnings.add(WarningCode::CodecChanged, text);
    Compression::ZIP16
}
