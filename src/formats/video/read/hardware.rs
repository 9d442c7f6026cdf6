//! Decoding on hardware, which must give the frames that software would.

use anyhow::{Context, Result, anyhow, ensure};

use crate::decide::Codec;
use crate::diagnostics::{ErrorCode, coded};
use crate::ffmpeg::{Api, AvFrame, Decoder, Packet, Picture, Stream};
use crate::pad::avutil::PixFmt;
use crate::pixels::{Converter, Traits, same_samples};

/// A stream that a device decodes.
pub struct OnHardware {
    pub api: Api,
    /// The format that software gives, which the job was decided for.
    format: PixFmt,
    converter: Option<Converter>,
}

/// The first frame that `decoder` makes of `packets`. What it fails on before that may be the rest of an earlier GOP.
fn first_frame<'a>(decoder: &mut Decoder, packets: impl Iterator<Item = &'a Packet>) -> Result<AvFrame> {
    let mut fault = None;
    for packet in packets.filter(|packet| packet.size() > 0).map(Some).chain([None]) {
        match decoder.send(packet).and_then(|()| decoder.receive()) {
            Ok(Some(frame)) => return Ok(frame),
            Ok(None) => {}
            Err(cause) => fault = fault.or(Some(cause)),
        }
    }
    Err(fault.unwrap_or_else(|| anyhow!("it gave no frame")))
}

impl OnHardware {
    /// A decoder on `api` that has had nothing yet, if it makes the frame `expected` of the stream's first `packets`.
    pub fn try_out<'a>(
        api: Api,
        stream: &Stream,
        packets: impl Iterator<Item = &'a Packet>,
        expected: &AvFrame,
        is_lossless: bool,
    ) -> Result<(Decoder, OnHardware)> {
        let (format, size, tags) = (expected.format()?, expected.size(), expected.color());
        let trial = || {
            let mut decoder = Decoder::open_on(api, stream)?;
            decoder.heed(true);
            let found = first_frame(&mut decoder, packets)?.into_picture(tags)?;
            let refusal = decoder.faults().lines.into_iter().next();
            decoder
                .is_on_hardware()
                .then_some(())
                .context(refusal.unwrap_or("the device has no such decoder".into()))?;
            let is_alike = found.size == size && Traits::of(found.format) == Traits::of(format);
            ensure!(is_alike, "it gives {} {}", found.size, found.format);
            if is_lossless || Codec::find(&stream.codec).decodes_exactly {
                let is_same = same_samples(&found, &expected.share()?.into_picture(tags)?);
                ensure!(is_same, "its first frame differs from software's");
            }
            decoder.reset();
            Ok(decoder)
        };
        let refusal = |cause: anyhow::Error| match ErrorCode::of(&cause) {
            ErrorCode::OutOfMemory => cause,
            _ => {
                let way_out = "use --hwaccel auto or none, and see --self-test";
                coded!(DeviceFailed, "{api} cannot decode {size} {format} {}: {cause:#}; {way_out}", stream.codec)
            }
        };
        Ok((trial().map_err(refusal)?, OnHardware { api, format, converter: None }))
    }

    /// Gives a device's NV12 and the like the layout that software has for the same samples.
    pub fn repack(&mut self, picture: Picture) -> Result<Picture> {
        if picture.format == self.format || Traits::of(picture.format) != Traits::of(self.format) {
            return Ok(picture);
        }
        let converter = self.converter.take().filter(|converter| converter.tags() == picture.tags);
        self.converter
            .insert(converter.unwrap_or_else(|| Converter::new(self.format, picture.tags, false)))
            .run(picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::specimen::noise;
    use crate::pad::color::ColorTags;
    use crate::pad::layout::Layout;
    use crate::pad::units::Size;

    #[test]
    fn a_surface_is_repacked_to_the_bit_and_back() {
        let pairs = [
            ("nv12", "yuv420p"),
            ("nv12", "yuvj420p"),
            ("p010le", "yuv420p10le"),
            ("nv16", "yuv422p"),
            ("yuyv422", "yuv422p"),
            ("p210le", "yuv422p10le"),
        ];
        for (from, to) in pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
            let [from, to] = [from, to].map(PixFmt::known);
            for (full_range, chroma_location) in [(Some(true), 1), (Some(true), 2), (Some(false), 3)] {
                if full_range == Some(false) && (from.implies_full_range() || to.implies_full_range()) {
                    continue;
                }
                let (size, tags) = (Size::new(70, 38), ColorTags { full_range, chroma_location, ..ColorTags::NONE });
                let frame = noise(&Layout::of(from).unwrap(), size, 1).unwrap();
                let picture = Picture { frame, format: from, size, tags, palette: None };
                let found = OnHardware { api: Api::Cuda, format: to, converter: None }.repack(picture.clone()).unwrap();
                assert!(found.format == to && same_samples(&found, &picture), "{from} to {to}, {tags:?}");
            }
        }
    }
}
