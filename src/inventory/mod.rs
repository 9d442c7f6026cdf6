//! A video container's own items, most of which FFmpeg does not show: what they are, and how they get into an output.
//!
//! FFmpeg writes the output's streams and a header. Into a container of the same family, the source's items are then
//! grafted onto that header. An item that nobody knows is carried where that is safe, and is otherwise named.

pub mod avi;
mod late;
pub mod matroska;
pub mod mp4;
pub mod transport;
mod window;

use std::sync::Arc;

use anyhow::Result;
pub use late::Late;
use late::Step;
use window::Window;

use crate::ffmpeg::Stream;
use crate::io::Input;
use crate::metadata::strip::Strip;
use crate::pad::units::{Ratio, Rect, Size};

/// The most that is read of one item. A larger one is named.
const MOST_BYTES: u64 = 256 << 20;
/// The most items that are listed in one place. Only a senseless file has more.
const MOST_ITEMS: usize = 4096;

/// What a container holds besides its packets.
#[derive(Clone, Default)]
pub enum Inventory {
    #[default]
    None,
    Mp4(Arc<mp4::Movie>),
    Matroska(Arc<matroska::Segment>),
    Transport(Arc<transport::Multiplex>),
    Avi(Arc<avi::Riff>),
}

/// What a container says of how a track's frames are shown, where not every FFmpeg passes that on.
#[derive(Default)]
pub struct Display {
    pub crop: Option<Rect>,
    /// The shape of a pixel, where it follows from the crop.
    pub sar: Option<Ratio>,
    /// H.273's primaries, transfer and matrix.
    pub colors: Option<[u32; 3]>,
}

/// A track of the output.
#[derive(Clone)]
pub struct Track {
    /// Its number in an MP4, or its PID.
    pub id: u32,
    /// Which of the inventory's tracks it comes from.
    pub source: Option<usize>,
    pub fate: Fate,
    /// Whether it is subtitles that do not show unless they are chosen.
    pub is_off: bool,
}

/// What has become of a track's packets.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Copied,
    /// Data that is copied under another description, as FFmpeg cannot write its own.
    Disguised,
    Converted,
    Padded(Padding),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Padding {
    pub canvas: Size,
    /// Whether the picture has a new place or size, and whether it is turned.
    pub is_moved: bool,
    pub is_turned: bool,
    pub keeps_codec: bool,
    /// Whether the values mean what they did.
    pub keeps_colors: bool,
    /// Whether they have the same depth and subsampling too.
    pub keeps_format: bool,
    /// Whether they are made progressive and SDR.
    pub is_graded: bool,
}

impl Fate {
    fn padding(self) -> Option<Padding> {
        if let Fate::Padded(padding) = self { Some(padding) } else { None }
    }
}

impl Inventory {
    /// Walks a container that starts with `head`, and sets up a watch for what can be seen only later.
    ///
    /// Of a pipe, it sees what comes before the media, and takes nothing.
    pub fn read(input: &mut Input, head: &[u8]) -> Result<(Inventory, Option<Late>)> {
        let window = &mut Window(input);
        let (inventory, late) = match head {
            _ if mp4::recognizes(head) => {
                mp4::Movie::read(window).map(|(it, late)| (Inventory::Mp4(it.into()), late))?
            }
            _ if matroska::recognizes(head) => (Inventory::Matroska(matroska::Segment::read(window)?.into()), None),
            _ if avi::recognizes(head) => {
                avi::Riff::read(window).map(|(riff, late)| (Inventory::Avi(riff.into()), late))?
            }
            _ if let Some(framing) = transport::framing(head) => {
                let multiplex = Arc::new(transport::Multiplex::read(window, framing)?);
                (Inventory::Transport(multiplex.clone()), Some(Late::pids(multiplex)))
            }
            _ => (Inventory::None, None),
        };
        if let Inventory::Mp4(movie) = &inventory {
            movie.hidden_edits().for_each(|at| input.overlay(at, *b"free"));
        }
        late.iter().for_each(|late| late.watch(input));
        Ok((inventory, late))
    }

    /// The place among its tracks of `stream`, which is one of `all`.
    pub fn track(&self, stream: &Stream, all: &[Stream]) -> Option<usize> {
        match self {
            Inventory::Mp4(movie) => movie.track(stream.id as u32),
            // FFmpeg does not give the track's number, but keeps the order.
            Inventory::Matroska(segment) => {
                let is_whole = all.iter().filter(|stream| stream.is_track()).count() == segment.track_count();
                Some(stream.index).filter(|&index| is_whole && index < segment.track_count())
            }
            Inventory::Transport(_) => usize::try_from(stream.id).ok(),
            _ => None,
        }
    }

    /// Whether `track` holds the titles of chapters.
    pub fn is_chapters(&self, track: usize) -> bool {
        matches!(self, Inventory::Mp4(movie) if movie.is_chapters(track))
    }

    /// How `track` shows its frames of `size`.
    pub fn display(&self, track: usize, size: Size) -> Display {
        match self {
            Inventory::Mp4(movie) => movie.display(track, size),
            Inventory::Matroska(segment) => segment.display(track, size),
            _ => Display::default(),
        }
    }

    pub fn strip(&mut self, strip: Strip) {
        match self {
            Inventory::None => {}
            Inventory::Mp4(movie) => Arc::make_mut(movie).strip(strip),
            Inventory::Matroska(segment) => Arc::make_mut(segment).strip(strip),
            Inventory::Transport(multiplex) => Arc::make_mut(multiplex).strip(strip),
            Inventory::Avi(riff) => Arc::make_mut(riff).strip(strip),
        }
    }

    /// Names what an output with these `tracks` lacks, beyond the streams and tags that FFmpeg shows.
    pub fn losses(&self, tracks: &[Track], is_grafted: bool) -> Vec<String> {
        let all = match self {
            Inventory::None => Vec::new(),
            Inventory::Mp4(movie) => movie.losses(tracks, is_grafted),
            Inventory::Matroska(segment) => segment.losses(tracks, is_grafted),
            Inventory::Transport(multiplex) => multiplex.losses(tracks, is_grafted),
            Inventory::Avi(riff) => riff.losses(is_grafted),
        };
        let mut seen = rustc_hash::FxHashSet::default();
        all.into_iter().filter(|name| seen.insert(name.clone())).collect()
    }
}

/// What these `sides` leave of `size`, if that is less and not nothing.
fn cropped(size: Size, sides: [usize; 4]) -> Option<Rect> {
    Rect::cropped(size, sides).filter(|rest| rest.size != size)
}

/// The shape of a pixel when `stored` pixels are shown in the shape of `shown`.
fn pixel_shape(stored: Size, shown: [usize; 2]) -> Option<Ratio> {
    let shape = (shown[0] as f64 * stored.height as f64) / (shown[1] as f64 * stored.width as f64);
    Some(shape).filter(|shape| shape.is_normal()).and_then(|shape| crate::pad::avutil::nearest_ratio(shape, 1 << 16))
}
