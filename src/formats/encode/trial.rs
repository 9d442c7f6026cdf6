//! Proves a hardware encoder on one frame, as a device opens for more than it gets right.

use anyhow::{Context, Result, ensure};

use super::VideoEncoder;
use crate::backend::specimen;
use crate::decide::{Container, Encoding};
use crate::diagnostics::{ErrorCode, OrCode, Warnings};
use crate::ffmpeg::{AvFrame, Decoder, Picture};
use crate::pad::layout::Layout;
use crate::pixels::same_samples;
use crate::source::VideoFrame;

/// Encodes a frame of noise. Software must decode that to the same size, and if it is lossless, to the same samples.
pub fn try_encoder(encoding: &Encoding, container: &Container) -> Result<()> {
    let (format, size, name) = (encoding.fed(), encoding.size, encoding.encoder_name());
    let mut video = VideoEncoder::open(encoding, container)?;
    let layout = Layout::of(format).context("a hardware encoder's format has a layout")?;
    let picture =
        Picture { frame: specimen::noise(&layout, size, 0)?, format, size, tags: encoding.tags, palette: None };
    let mut properties = AvFrame::new()?;
    properties.set_pts_and_duration(0, 1);
    let unheard = &mut Warnings::default();
    video.push(Some(VideoFrame { picture: picture.clone(), properties }), unheard)?;
    let packets = video.push(None, unheard)?;
    let bytes = packets.iter().filter_map(|packet| packet.data()).collect::<Vec<_>>().concat();
    let check = || {
        let mut decoder = Decoder::open(&video.encoder.stream()?, None, 1)?;
        let found = decoder.picture(&bytes).context("its frame cannot be decoded")?.into_picture(encoding.tags)?;
        ensure!(found.size == size, "it stores {size} as {}", found.size);
        ensure!(!encoding.lossless || same_samples(&found, &picture), "it changed a frame that was to be lossless");
        Ok(())
    };
    check().or_code(ErrorCode::DeviceFailed).with_context(|| format!("{name} fails a trial"))
}
