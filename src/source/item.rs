//! What travels from a reader, through a transform, to a writer.

use crate::ffmpeg::{AvFrame, Packet, Picture};
use crate::pixels::FrameFormat;
use crate::texture::Level;

/// A piece of one stream.
pub struct Item {
    /// The stream's index in the source.
    pub stream: usize,
    pub payload: Payload,
}

pub enum Payload {
    /// Still compressed.
    Packet(Packet),
    /// Pixels as they are stored, with how they are to be shown.
    Decoded(FrameFormat, VideoFrame),
    /// A frame that is padded as it is coded. Once it has been, a still comes with what a thumbnail is made from: a
    /// picture that has the canvas's size and format, but planes of any size.
    Coded(Packet, Option<Picture>),
    /// A canvas.
    Padded(VideoFrame),
    /// A whole texture, from its largest level down.
    Levels(Vec<Level>),
}

/// A picture, with the PTS, flags and side data of its frame.
pub struct VideoFrame {
    pub picture: Picture,
    pub properties: AvFrame,
}

impl VideoFrame {
    /// The only frame of a still.
    pub fn still(picture: Picture) -> anyhow::Result<VideoFrame> {
        let mut properties = AvFrame::new()?;
        properties.set_pts_and_duration(0, 1);
        Ok(VideoFrame { picture, properties })
    }
}
