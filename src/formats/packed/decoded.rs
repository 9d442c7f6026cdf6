//! The probe of a file whose one picture is decoded at once.

use anyhow::{Context, Result};

use super::{census, with_palette};
use crate::diagnostics::Warnings;
use crate::ffmpeg::{Picture, side_data};
use crate::formats::Probed;
use crate::formats::still::{self, PictureDecoder, Structure};
use crate::io::Input;
use crate::metadata::{ImageKind, Metadata};
use crate::pixels::palette::{ENTRIES, OPAQUE};
use crate::source::{Shrink, Source, Video};

/// The one picture of a file, which its probe has decoded.
pub struct Decoded {
    pub picture: Picture,
    /// Why a part of it is missing.
    pub fault: Option<String>,
    /// How many entries its palette has, and the last that nothing needs.
    pub entries: (usize, Option<usize>),
}

impl PictureDecoder for Option<Decoded> {
    fn decode(&mut self, _: usize, _: Shrink, warnings: &mut Warnings) -> Result<Picture> {
        let Decoded { picture, fault, .. } = self.take().context("it has been read already")?;
        fault.iter().for_each(|cause| warnings.note_damage(cause));
        Ok(picture)
    }
}

impl Decoded {
    pub fn new(picture: Picture, fault: Option<String>) -> Decoded {
        Decoded { picture, fault, entries: (0, None) }
    }

    /// Gives indices their `colors`, to which black is added for those that have none. `reserved` is spoken for.
    pub fn indexed(self, colors: &mut Vec<u32>, reserved: Option<usize>) -> Decoded {
        let counts = census(&self.picture);
        let needed = counts.iter().rposition(|&count| count > 0).map_or(1, |last| last + 1);
        colors.resize(colors.len().clamp(needed, ENTRIES), OPAQUE);
        let unused = (0..colors.len()).rfind(|&index| counts[index] == 0 && Some(index) != reserved);
        Decoded { picture: with_palette(self.picture, colors), entries: (colors.len(), unused), ..self }
    }

    /// The result of a probe that has found this in `file`, whose demuxer and codec have these `names`.
    pub fn probed(self, names: [&str; 2], metadata: Metadata, file: Input, structure: Structure) -> Result<Probed> {
        let (video, (length, unused)) = (describe(0, names[1], &self.picture, &metadata)?, self.entries);
        let source = Source::of_still(names[0], vec![video], metadata);
        let mut probed = still::probed(source, Some(self), file, Some(structure))?;
        if let Some(palette) = &mut probed.source.videos[0].palette {
            (palette.added, palette.unused) = (if length < ENTRIES { Some(length) } else { palette.added }, unused);
        }
        Ok(probed)
    }
}

/// Describes a stream of pictures like `picture`, in a lossless `codec`.
pub fn describe(index: usize, codec: &str, picture: &Picture, metadata: &Metadata) -> Result<Video> {
    let orientation = metadata.orientation().unwrap_or_default();
    let mut video = still::describe(index, codec, picture.format, picture.size, picture.tags, orientation)?;
    video.lossless = true;
    // BMP's densities are too often wrong to stretch a picture by.
    video.format.sar = metadata.sar().filter(|_| metadata.format == Some(ImageKind::Png));
    video.frame_side_data.extend(metadata.icc().map(|profile| (side_data::ICC, profile.to_vec())));
    Ok(video)
}
