//! The facts about a picture that decide how it is stored.

use std::sync::Arc;

use anyhow::Result;

use super::Border;
use crate::ffmpeg::{Palette, Picture, side_data};
use crate::media::codecs::Codec;
use crate::media::input::{Input, Reader, Video};
use crate::media::pixels::{Converter, Traits, is_opaque, readable, upright_format};
use crate::pad::avutil::PixFmt;
use crate::pad::color::Transfer;

/// Where a picture comes from.
#[derive(Clone)]
pub struct Origin {
    pub codec: String,
    pub codec_tag: [u8; 4],
    pub profile: i32,
    /// Its format once it is upright and readable, and before.
    pub format: PixFmt,
    pub decoded: PixFmt,
    pub lossless: bool,
    /// Whether any pixel of its first frame has alpha.
    pub see_through: bool,
    pub premultiplied: bool,
    pub is_hdr: bool,
    pub has_hdr10_plus: bool,
    /// Whether it is a still or an animation, and whether the first.
    pub is_image: bool,
    pub is_still: bool,
    /// Its palette, and an entry that it can do without.
    pub palette: Option<(Arc<Palette>, Option<usize>)>,
}

impl Origin {
    pub fn of_video(video: &Video, input: &Input, reader: &Reader) -> Result<Origin> {
        let look = &video.look;
        let picture =
            Traits::of(look.format).alpha.then(|| reader.first_frame(video)?.into_picture(look.tags)).transpose()?;
        let opaque = |picture: &Picture| {
            Converter::new(readable(picture.format), picture.tags, false)
                .run(picture.clone())
                .map(|picture| is_opaque(&picture))
        };
        Ok(Origin {
            codec: Codec::proper_name(&video.stream.codec),
            codec_tag: video.stream.codec_tag,
            profile: video.stream.profile,
            format: upright_format(look),
            decoded: look.format,
            lossless: video.lossless,
            see_through: picture.as_ref().map(opaque).transpose()? == Some(false),
            premultiplied: look.tags.premultiplied,
            is_hdr: Transfer::from_code(look.tags.transfer).is_some_and(Transfer::is_hdr),
            has_hdr10_plus: video.side_data(side_data::HDR10_PLUS).is_some(),
            is_image: input.image.is_some(),
            is_still: input.is_still,
            palette: picture
                .and_then(|picture| Some((picture.palette.clone()?, spare_entry(&picture, input.is_still)))),
        })
    }

    /// A picture that was never compressed.
    pub fn of_picture(picture: &Picture) -> Origin {
        Origin {
            codec: String::new(),
            codec_tag: [0; 4],
            profile: -1,
            format: picture.format,
            decoded: picture.format,
            lossless: true,
            see_through: !is_opaque(picture),
            premultiplied: picture.tags.premultiplied,
            is_hdr: false,
            has_hdr10_plus: false,
            is_image: true,
            is_still: true,
            palette: None,
        }
    }

    /// The palette that serves for the picture and its border together, if there is one.
    pub(super) fn palette_with(&self, border: Border) -> Option<Arc<Palette>> {
        let (palette, spare) = self.palette.clone().filter(|_| !border.new_colors)?;
        let Some([red, green, blue, alpha]) = border.color.map(|color| color.to_bytes()) else { return Some(palette) };
        let (mut palette, entry) = (*palette, u32::from_be_bytes([alpha, red, green, blue]));
        if !palette.contains(&entry) {
            palette[spare?] = entry;
        }
        Some(Arc::new(palette))
    }
}

/// An entry that repeats an earlier one, or in a still, one that no pixel uses.
fn spare_entry(picture: &Picture, is_still: bool) -> Option<usize> {
    let (palette, mut used) = (picture.palette.as_ref()?, [!is_still; 256]);
    picture.frame.plane(0).rows().flatten().for_each(|&index| used[usize::from(index)] = true);
    (0..256).find(|&index| palette[..index].contains(&palette[index])).or_else(|| used.iter().position(|used| !used))
}
