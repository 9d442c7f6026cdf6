//! A video stream, as its first frame shows it. A header does not tell the whole truth about size, colour or fields.

use std::sync::Arc;

use anyhow::Result;

use super::Survey;
use crate::ffmpeg::side_data::SideKind;
use crate::ffmpeg::{Palette, Picture, Stream};
use crate::pad::geometry::crop::Bars;
use crate::pad::units::Ratio;
use crate::pixels::grade::Grade;
use crate::pixels::{Converter, FrameFormat, Swatch, Traits, is_opaque, readable};

/// The label of a picture that says how much brighter another is in HDR.
pub const GAIN_MAP: &str = "the gain map";

/// What a picture is to the others in its file.
#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    /// A stream of a movie, or an image's own picture.
    Main,
    /// A further picture that stands alone, and is padded by its own size: a page, or another view.
    Page,
    /// It shows the same scene as the earlier stream `of`, at any size, and is padded in proportion to that: a gain
    /// map, a depth map, a mask, an overview or a further band. Its format never changes.
    Companion { of: usize },
    /// A movie's track of grey frames that are the alpha of stream `of`.
    Alpha { of: usize },
}

/// The colours of an indexed picture.
#[derive(Clone)]
pub struct PaletteUse {
    pub colors: Arc<Palette>,
    /// The first place past the file's own entries, if there is room for one more.
    pub added: Option<usize>,
    /// The last entry that no pixel has, which is known only of a still.
    pub unused: Option<usize>,
    /// An entry that has the colour of an earlier one.
    pub repeated: Option<usize>,
}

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
    /// Whether an edit list takes parts out of its middle.
    pub has_cuts: bool,
    /// Whether the container's SAR overrides another in the bitstream.
    pub overrides_sar: bool,
    /// Whether any pixel of the first frame has alpha, or may have.
    pub see_through: bool,
    pub palette: Option<PaletteUse>,
    pub role: Role,
    /// What messages call it, as in "page 2" or "the gain map". A main picture needs no name.
    pub label: String,
    /// The code values, one for each component, that stand for nothing there: no data, no gain. They are the border of
    /// a companion, and of any other picture when no colour is asked for.
    pub blank: Option<Vec<f64>>,
    /// The largest power of two that its decoder can divide its sides by, at less cost than decoding it whole.
    pub most_shrink: usize,
    /// Whether its packets have a layer that the decoder passes over, such as a second view.
    pub has_further_layer: bool,
    /// That of its first frame, from the header of an MPEG-1 or MPEG-2 GOP.
    pub gop_timecode: Option<String>,
    pub frame_side_data: Vec<(SideKind, Vec<u8>)>,
    /// It is made only for a job that follows the input's encode.
    pub survey: Option<Survey>,
    /// What `--trim` has found, and whether it has seen every frame.
    pub bars: Option<Bars>,
    pub is_seen_whole: bool,
    /// What `--color auto` has found.
    pub edge: Option<Swatch>,
    /// What `--web` does to its frames. `format` is then what they become.
    pub grade: Option<Grade>,
    /// Whether its first packet has user data besides an encoder's signature.
    pub has_user_data: bool,
    /// The first frame as it is coded, or a still's header, where the reader can give frames whose blocks can be kept.
    pub first_packet: Option<Arc<[u8]>>,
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
            has_cuts: false,
            overrides_sar: false,
            see_through: false,
            palette: None,
            role: Role::Main,
            label: String::new(),
            blank: None,
            most_shrink: 1,
            has_further_layer: false,
            gop_timecode: None,
            frame_side_data: Vec::new(),
            survey: None,
            bars: None,
            is_seen_whole: false,
            edge: None,
            grade: None,
            has_user_data: false,
            first_packet: None,
        }
    }

    /// Takes the transparency and the palette from the `first` frame, which in a still is the only one.
    pub fn inspect(&mut self, first: &Picture, is_still: bool) -> Result<()> {
        if let Some(palette) = &first.palette {
            let mut used = [false; 256];
            first.frame.plane(0).rows().flatten().for_each(|&index| used[usize::from(index)] = true);
            let repeated = (0..256).find(|&index| palette[..index].contains(&palette[index]));
            let unused = used.iter().rposition(|used| is_still && !used);
            // A run of equal entries at the end is filling, but for its first.
            let length = palette.iter().rposition(|color| *color != palette[255]).map_or(1, |last| last + 2);
            let highest = used.iter().rposition(|used| *used).unwrap_or(0);
            let added = Some(length.max(highest + 1)).filter(|index| is_still && *index < 256);
            self.see_through = palette.iter().zip(used).any(|(color, used)| used && color >> 24 != 0xff);
            self.palette = Some(PaletteUse { colors: palette.clone(), added, unused, repeated });
        } else if Traits::of(first.format).alpha {
            let readable = Converter::new(readable(first.format), first.tags, false).run(first.clone())?;
            self.see_through = !is_opaque(&readable);
        }
        Ok(())
    }

    pub fn is_gain_map(&self) -> bool {
        self.label == GAIN_MAP
    }

    /// Side data from the first frame, or else from the container.
    pub fn side_data(&self, kind: SideKind) -> Option<&[u8]> {
        match self.frame_side_data.iter().find(|(known, _)| *known == kind) {
            Some((_, bytes)) => Some(bytes),
            None => self.stream.side_data.get(kind),
        }
    }
}

/// How a decoder is to make a picture smaller.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shrink {
    /// What the sides are divided by, rounding up.
    pub factor: usize,
    pub in_linear_light: bool,
}

impl Shrink {
    pub const NONE: Shrink = Shrink { factor: 1, in_linear_light: false };
}
