//! OpenEXR. The picture is the display window, and each channel that is not one of its colours is a companion.
//!
//! The `exr` crate parses the headers and the blocks, and has the compression methods.

mod blocks;
mod chroma;
mod encode;
mod file;
mod layers;
mod raster;
mod write;

use std::sync::Arc;

use anyhow::Result;
pub use encode::encoder;
use exr::meta::attribute::SampleType;
use exr::meta::magic_number;
use file::File;
use layers::Layer;
use raster::{Raster, size_of};

use super::still::{self, PictureDecoder};
use super::{Decoding, InputFormat, Probed};
use crate::diagnostics::Warnings;
use crate::ffmpeg::Picture;
use crate::io::Input;
use crate::metadata::{self, ImageKind, Metadata};
use crate::pad::avutil::nearest_ratio;
use crate::pad::color::ColorTags;
use crate::pad::units::Orientation;
use crate::pixels::Traits;
use crate::source::{Role, Shrink, Source, Video};

/// H.273's code for linear light.
const LINEAR: u32 = 8;

pub struct Exr;

/// A file, and the layer that each of its streams is.
struct Contents {
    file: File,
    layers: Vec<Layer>,
}

impl InputFormat for Exr {
    fn recognizes(&self, head: &[u8], _: &str) -> bool {
        head.starts_with(&magic_number::BYTES)
    }

    fn probe(&self, input: Input, _: Decoding, _: &mut Warnings) -> Result<Probed> {
        let (input, bytes) = still::load(input)?;
        let file = File::parse(bytes)?;
        let layers = layers::of(&file);
        let videos = layers.iter().enumerate().map(|(index, layer)| describe(&file, index, layer));
        let source = Source::of_still("exr_pipe", videos.collect::<Result<_>>()?, read_metadata(&file, &layers[0]));
        let contents = Arc::new(Contents { file, layers });
        still::probed(source, Decoder { contents: contents.clone(), part: None }, input, Some(contents))
    }
}

fn describe(file: &File, index: usize, layer: &Layer) -> Result<Video> {
    let (header, format) = (file.header(layer.part), layer.format(file));
    let traits = Traits::of(format);
    let tags = ColorTags {
        transfer: if traits.float { LINEAR } else { ColorTags::NONE.transfer },
        premultiplied: true,
        ..ColorTags::NONE
    };
    let mut video = still::describe(index, "exr", format, size_of(file.display()), tags, Orientation::UPRIGHT)?;
    let aspect = Some(header.shared_attributes.pixel_aspect).filter(|aspect| aspect.is_normal());
    video.format.sar = aspect.and_then(|aspect| nearest_ratio(aspect.into(), 255));
    // A picture that has nothing but zeros around its data gets more of the same.
    let is_blank = !layer.is_view || !header.data_window().contains(file.display());
    Ok(Video {
        lossless: true,
        role: if index == 0 { Role::Main } else { Role::Companion { of: 0 } },
        label: layer.label(file),
        blank: is_blank.then(|| vec![0.0; layer.channels.len()]),
        ..video
    })
}

fn read_metadata(file: &File, main: &Layer) -> Metadata {
    let mut found = Metadata { format: Some(ImageKind::Exr), ..Metadata::default() };
    found.cut = metadata::exr::read_part(&file.attributes[main.part], &mut found).is_none() || !file.is_whole();
    if file.attributes.iter().any(|attributes| metadata::exr::find(attributes, "preview").is_some()) {
        found.lose("EXR preview");
    }
    if file.headers().iter().any(|header| !file.display().contains(header.data_window())) {
        found.lose("pixels outside the EXR display window");
    }
    if file.has_tail {
        found.lose("data after the end of the image");
    }
    found.settled()
}

struct Decoder {
    contents: Arc<Contents>,
    /// The part that was decoded last, with its channels.
    part: Option<(usize, Vec<Raster>)>,
}

impl PictureDecoder for Decoder {
    fn decode(&mut self, stream: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        let (file, layer) = (&self.contents.file, &self.contents.layers[stream]);
        let rasters = match self.part.take().filter(|(part, _)| *part == layer.part) {
            Some((_, rasters)) => rasters,
            None => file.decode(layer.part, warnings)?,
        };
        let (format, size) = (layer.format(file), size_of(file.display()));
        let nothing = Raster::new(if Traits::of(format).float { SampleType::F32 } else { SampleType::U32 }, size);
        let mut components: Vec<_> = layer.channels.iter().map(|at| at.map_or(&nothing, |at| &rasters[at])).collect();
        let colors = layer.has_chroma.then(|| chroma::to_rgb(file.header(layer.part), &components));
        components.iter_mut().zip(colors.iter().flatten()).for_each(|(component, color)| *component = color);
        let picture = raster::picture(format, &components)?;
        if self.contents.layers[stream + 1..].iter().any(|later| later.part == layer.part) {
            self.part = Some((layer.part, rasters));
        }
        Ok(picture)
    }
}
