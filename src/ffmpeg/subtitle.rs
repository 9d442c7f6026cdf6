//! Converts text subtitles to the output container's own text format.

use anyhow::Result;
use ffmpeg_next::packet::Mut;
use ffmpeg_next::{Packet, Rational, ffi};

use super::{Decoder, Encoder, EncoderInfo, Stream, allocated, check};

/// Far more than any event's text.
const ROOM: usize = 1 << 18;

/// Decodes one stream to ASS events, and encodes those.
pub struct SubtitleConverter {
    decoder: Decoder,
    pub encoder: Encoder,
}

impl SubtitleConverter {
    pub fn open(stream: &Stream, info: EncoderInfo) -> Result<SubtitleConverter> {
        let decoder = Decoder::open(stream, None, 1)?;
        let (encoder, raw) = Encoder::prepare(info, Rational(1, 1000))?;
        // SAFETY: the header is copied with a NUL after it, into memory that the encoder's context frees.
        unsafe {
            let (header, length) =
                ((*decoder.context.as_ptr()).subtitle_header, (*decoder.context.as_ptr()).subtitle_header_size);
            (*raw).subtitle_header = allocated(ffi::av_mallocz(length as usize + 1))?.cast();
            (*raw).subtitle_header.copy_from(header, length as usize);
            (*raw).subtitle_header_size = length;
        }
        Ok(SubtitleConverter { decoder, encoder: encoder.open()? })
    }

    /// The same event in the new format and the old time base, unless it is empty.
    pub fn convert(&mut self, packet: &mut Packet) -> Result<Option<Packet>> {
        let (mut subtitle, mut found, mut bytes) = (ffmpeg_next::Subtitle::new(), 0, vec![0; ROOM]);
        // SAFETY: open codecs and a live packet. The subtitle is freed here, since the crate's wrapper never does.
        let length = unsafe {
            check(ffi::avcodec_decode_subtitle2(
                self.decoder.context.as_mut_ptr(),
                subtitle.as_mut_ptr(),
                &mut found,
                packet.as_mut_ptr(),
            ))?;
            if found == 0 || (*subtitle.as_ptr()).num_rects == 0 {
                return Ok(None);
            }
            subtitle.set_start(0);
            let length = ffi::avcodec_encode_subtitle(
                self.encoder.0.as_mut_ptr(),
                bytes.as_mut_ptr(),
                ROOM as i32,
                subtitle.as_ptr(),
            );
            ffi::avsubtitle_free(subtitle.as_mut_ptr());
            check(length)?
        };
        let mut converted = Packet::copy(&bytes[..length as usize]);
        converted.set_pts(packet.pts());
        converted.set_dts(packet.pts());
        converted.set_duration(packet.duration());
        converted.set_flags(ffmpeg_next::packet::Flags::KEY);
        Ok(Some(converted).filter(|_| length > 0))
    }
}
