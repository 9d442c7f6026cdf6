//! What an input holds, as plain values: the result of a probe, and the items that its reader then gives.

mod item;
mod script;
mod strip;
mod survey;
mod video;

pub use item::{Item, Payload, VideoFrame};
pub use script::{Event, Script};
pub use survey::{BufferModel, Order, Survey, Tools};
pub use video::{GAIN_MAP, PaletteUse, Role, Shrink, Video};

use std::sync::Arc;

use crate::ffmpeg::{Chapter, Program, Stream, StreamKind, Tags, side_data};
use crate::inventory::Inventory;
use crate::metadata::bytes::le;
use crate::metadata::{ImageKind, Metadata, tiff};
use crate::texture;

/// What kind of file an input is. The probe settles this from its contents, and nothing else does.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum MediaKind {
    /// A container of streams, or a bare stream.
    #[default]
    Video,
    /// An image format with frames, or a pipe of images.
    Animation,
    /// One image.
    Still,
    Texture(Box<texture::Header>),
}

/// The name of a format that no container is.
const NO_FORMAT: &str = "pictures";

/// What an input holds.
#[derive(Clone, Default)]
pub struct Source {
    pub kind: MediaKind,
    /// The format, by the name of FFmpeg's demuxer for it.
    pub format: String,
    /// The file's extension in lower case; it may be empty.
    pub extension: String,
    /// Whether it is a file, whose bytes can be copied as they are.
    pub is_file: bool,
    pub streams: Vec<Stream>,
    /// The video streams that can be decoded, in order. A probe finds at least one.
    pub videos: Vec<Video>,
    /// The streams that are only an image sequence's first frame again, for viewers of stills.
    pub posters: Vec<usize>,
    /// The streams that the user's flags leave out, of which no warning tells.
    pub omitted: Vec<usize>,
    /// The subtitles that are drawn on the main stream.
    pub script: Option<Arc<Script>>,
    /// Whether a copy of an image, or of a video's packets, may still have what is stripped.
    pub has_stripped_bytes: bool,
    /// Whether its frames are a file each.
    pub is_sequence: bool,
    pub tags: Tags,
    pub programs: Vec<Program>,
    /// The container's own items.
    pub inventory: Inventory,
    pub chapters: Vec<Chapter>,
    /// What a still or an animation holds besides its pixels.
    pub metadata: Metadata,
    /// Where the clock starts, in microseconds, and whether that is a broadcast's arbitrary time.
    pub start: i64,
    pub has_transport_clock: bool,
    pub seconds: Option<f64>,
}

impl Source {
    /// A file that holds one picture stream and nothing else.
    pub fn of_picture(kind: MediaKind, format: &str, video: Video) -> Source {
        let streams = vec![video.stream.clone()];
        Source { kind, format: format.to_owned(), is_file: true, streams, videos: vec![video], ..Source::default() }
    }

    /// An image file with these pictures, the main one first. Each has its place in the list as its stream's index.
    pub fn of_still(format: &str, videos: Vec<Video>, metadata: Metadata) -> Source {
        let streams = videos.iter().map(|video| video.stream.clone()).collect();
        let format = format.to_owned();
        Source { kind: MediaKind::Still, format, is_file: true, streams, videos, metadata, ..Source::default() }
    }

    /// Makes it pictures of no format, as they no longer fit their file. What only that file's structure holds is lost.
    pub fn detach(&mut self) {
        (self.format, self.is_file) = (NO_FORMAT.into(), false);
        let Metadata { format, native, lost, .. } = &mut self.metadata;
        let gone = native.extract_if(.., |item| match format {
            Some(ImageKind::Dpx) => false,
            Some(ImageKind::Exr) => true,
            Some(ImageKind::Tiff) => !le(&item.id, 0, 2).is_some_and(|tag| tiff::is_geographic(tag as u16)),
            _ => item.id.is_empty(),
        });
        lost.extend(gone.filter_map(|item| item.name).map(str::to_owned));
    }

    pub fn is_detached(&self) -> bool {
        self.format == NO_FORMAT
    }

    /// The ICC profile of one of its pictures.
    pub fn profile<'a>(&'a self, video: &'a Video) -> Option<&'a [u8]> {
        self.metadata.icc().filter(|_| video.role == Role::Main).or(video.side_data(side_data::ICC))
    }

    /// Whether it is a picture or an animation, as opposed to video.
    pub fn is_image(&self) -> bool {
        self.kind != MediaKind::Video
    }

    /// Whether it shows one picture, and has no time.
    pub fn is_still(&self) -> bool {
        matches!(self.kind, MediaKind::Still | MediaKind::Texture(_))
    }

    pub fn texture(&self) -> Option<&texture::Header> {
        match &self.kind {
            MediaKind::Texture(header) => Some(header),
            _ => None,
        }
    }

    /// The video stream that a report describes, and that an output with room for one takes.
    pub fn main_video(&self) -> &Video {
        &self.videos[0]
    }

    pub fn video(&self, stream: usize) -> Option<&Video> {
        let place = self.videos.binary_search_by_key(&stream, |video| video.stream.index);
        place.ok().map(|place| &self.videos[place])
    }

    /// Which of the inventory's tracks `stream` is.
    pub fn track(&self, stream: &Stream) -> Option<usize> {
        self.inventory.track(stream, &self.streams)
    }

    /// Whether `stream` is a poster, or QuickTime's way of storing a timecode or chapters, which muxers write afresh.
    pub fn is_rebuilt(&self, stream: &Stream) -> bool {
        self.holds_chapters(stream) || Source::holds_timecode(stream) || self.posters.contains(&stream.index)
    }

    /// Whether `stream` is a track of QuickTime's that FFmpeg has read the chapters from.
    pub fn holds_chapters(&self, stream: &Stream) -> bool {
        let is_listed = |track| matches!(&self.inventory, Inventory::Mp4(movie) if movie.is_chapters(track));
        let is_chapters = || &stream.codec_tag == b"text" || self.track(stream).is_some_and(is_listed);
        stream.kind == StreamKind::Data && !self.chapters.is_empty() && is_chapters()
    }

    /// Whether `stream` is one that it has read a timecode from.
    pub fn holds_timecode(stream: &Stream) -> bool {
        stream.kind == StreamKind::Data && &stream.codec_tag == b"tmcd" && stream.tags.get("timecode").is_some()
    }
}
