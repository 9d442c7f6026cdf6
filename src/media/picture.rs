//! Single pictures, read and written whole.

use std::path::Path;

use anyhow::{Result, bail};
use ffmpeg_next::Rational;

use super::containers::Container;
use super::input::{Input, Item};
use super::output::{Border, ImageFile, Origin, Padded, Spec, Target};
use super::pixels::{Adapter, Converter, stored_tags, upright_format};
use super::{Destination, OutputOptions};
use crate::error::{Warnings, usage};
use crate::ffmpeg::{AvFrame, Picture};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorTags, Rgba};
use crate::pad::units::Ratio;

/// The first frame of a file.
pub struct Still {
    /// Upright, in a format that has a `Layout` and no palette.
    pub picture: Picture,
    pub has_more_frames: bool,
    /// The names of the metadata that the file holds.
    pub metadata: Vec<&'static str>,
}

pub fn read_still(path: Option<&Path>, warnings: &mut Warnings) -> Result<Still> {
    let (input, mut reader) = Input::open(path, 1, warnings)?;
    let (video, mut frames) = (&input.videos[0], 0);
    let (look, format) = (&video.look, upright_format(&video.look));
    let mut adapter = Adapter::new(look, format, stored_tags(look.tags, look.format, format, look.size), Rgba::BLACK)?;
    let picture = adapter.run(reader.first_frame(video)?, warnings)?;
    while let Some(item) = reader.next_item()?.filter(|_| frames < 2) {
        frames += usize::from(matches!(item, Item::Frame(index, _) if index == video.stream.index));
    }
    if reader.finish(&mut Warnings::default()) {
        bail!("the image is cut short or damaged; give a whole one");
    }
    Ok(Still {
        picture,
        has_more_frames: frames > 1,
        metadata: input.image.map(|image| image.names()).unwrap_or_default(),
    })
}

/// `picture` in another pixel format, with straight alpha.
pub fn convert(picture: &Picture, to: PixFmt) -> Result<Picture> {
    let tags = ColorTags { premultiplied: false, ..stored_tags(picture.tags, picture.format, to, picture.size) };
    Converter::new(to, tags, false).run(picture.clone())
}

/// Writes one picture as the options and the extension ask. Gives the encoder's name and the format stored.
pub fn write_still(
    picture: Picture,
    to: Destination<'_>,
    options: &OutputOptions,
    warnings: &mut Warnings,
) -> Result<(String, PixFmt)> {
    let container = Container::require(options.format.as_deref().unwrap_or(to.extension))?.for_frames(true, false);
    if !container.is_image() {
        return Err(usage!("{} is no image format; write dds, png, tiff or exr", container.name));
    }
    let origin = Origin::of_picture(&picture);
    let target = Target::choose(&origin, Border::default(), &container, options, warnings)?;
    let tags = target.tags(picture.tags, picture.format, target.stored, picture.size);
    if origin.see_through && !super::pixels::Traits::of(target.stored).alpha {
        warnings.add(format!("transparency is lost: {} has no alpha channel; png has", container.name));
    }
    let spec = Spec {
        origin: &origin,
        target: &target,
        border: Border::default(),
        container: &container,
        options,
        image: None,
        threads: 1,
        size: picture.size,
        sar: None,
        tags,
        written_tags: tags,
        top_field_first: None,
        rate: Ratio::ONE,
        time_base: Rational(1, 1),
        lasting: Vec::new(),
    };
    let (mut file, mut properties) = (ImageFile::open(&spec, to, warnings)?, AvFrame::new()?);
    properties.set_time(0, 1);
    file.push(Some(Padded { picture, properties }), warnings)?;
    file.finish(warnings)?;
    Ok((spec.encoder_name(), target.stored))
}
