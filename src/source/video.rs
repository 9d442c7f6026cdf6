//! A video stream, as its first frame shows it. A header does not tell the whole truth about size, colour or fields.

use std::sync::Arc;

use anyhow::Result;

use crate::ffmpeg::side_data::SideKind;
use crate::ffmpeg::{Palette, Picture, Stream};
use crate::pad::units::Ratio;
use crate::pixels::{Converter, FrameFormat, Traits, is_opaque, readable};

/// What there is to know about a video stream before it is read.
#[derive(Clone)]
pub struct Video {
    pub stream: Stream,
    pub format: FrameFormat,
    /// The nominal frames a second.
    pub rate: Ratio,
    pub lossless: bool,
    /// Whether every packet has a PTS, as AVI's and MPEG-PS's need not, and none is hidden by an edit list.
    pub has_plain_times: bool,
    /// Whether the display matrix is a quarter turn or a mirror, and so is applied and dropped.
    pub is_turnable: bool,
    /// Whether the container's SAR overrides another in the bitstream.
    pub overrides_sar: bool,
    /// Whether any pixel of the first frame has alpha, or may have.
    pub see_through: bool,
    /// The palette, and an entry that the picture can do without.
    pub palette: Option<(Arc<Palette>, Option<usize>)>,
    pub frame_side_data: Vec<(SideKind, Vec<u8>)>,
}

impl Video {
    /// Opaque pictures of `format`, with nothing else to them.
    pub fn new(stream: Stream, format: FrameFormat) -> Video {
        Video {
            stream,
            format,
            rate: Ratio { num: 25, den: 1 },
            lossless: false,
            has_plain_times: true,
            is_turnable: true,
            overrides_sar: false,
            see_through: false,
            palette: None,
            frame_side_data: Vec::new(),
        }
    }

    /// Takes the transparency and the palette from the `first` frame, which in a still is the only one.
    pub fn inspect(&mut self, first: &Picture, is_still: bool) -> Result<()> {
        if let Some(palette) = &first.palette {
            let mut used = [false; 256];
            first.frame.plane(0).rows().flatten().for_each(|&index| used[usize::from(index)] = true);
            let repeated = (0..256).find(|&index| palette[..index].contains(&palette[index]));
            let unused = used.iter().position(|used| is_still && !used);
            self.see_through = palette.iter().zip(used).any(|(color, used)| used && color >> 24 != 0xff);
            self.palette = Some((palette.clone(), repeated.or(unused)));
        } else if Traits::of(first.format).alpha {
            let readable = Converter::new(readable(first.format), first.tags, false).run(first.clone())?;
            self.see_through = !is_opaque(&readable);
        }
        Ok(())
    }

    /// Side data from the first frame, or else from the container.
    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        match self.frame_side_data.iter().find(|(known, _)| *known == kind) {
            Some((_, bytes)) => Some(bytes),
            None => self.stream.side_data.get(kind),
        }
    }
}
