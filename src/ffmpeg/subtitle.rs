//! Text subtitles: their events in the terms of ASS, and their conversion to a container's own format.

use anyhow::Result;
use ffmpeg_next::packet::Mut;
use ffmpeg_next::{Packet, Rational, ffi};

use super::{Decoder, Encoder, EncoderInfo, Stream, allocated, array, check};
use crate::pad::avutil::string;

/// Far more than any event's text.
const ROOM: usize = 1 << 18;

/// Decodes one stream to ASS events.
pub struct SubtitleDecoder(Decoder);

/// What one packet holds. The crate's wrapper never frees that.
struct Decoded(ffmpeg_next::Subtitle);

impl Drop for Decoded {
    fn drop(&mut self) {
        // SAFETY: ours, and freed once. An empty one may be freed too.
        unsafe { ffi::avsubtitle_free(self.0.as_mut_ptr()) };
    }
}

impl SubtitleDecoder {
    pub fn open(stream: &Stream) -> Result<SubtitleDecoder> {
        Decoder::open(stream, None, 1).map(SubtitleDecoder)
    }

    fn header_bytes(&self) -> &[u8] {
        // SAFETY: an open decoder, which keeps a header of this length.
        unsafe { array((*self.0.context.as_ptr()).subtitle_header, (*self.0.context.as_ptr()).subtitle_header_size) }
    }

    /// The script's sections before its events.
    pub fn header(&self) -> String {
        String::from_utf8_lossy(self.header_bytes()).replace('\0', "")
    }

    /// `None` if the packet is empty.
    fn decode(&mut self, packet: &mut Packet) -> Result<Option<Decoded>> {
        let (mut decoded, mut found) = (Decoded(ffmpeg_next::Subtitle::new()), 0);
        // SAFETY: an open decoder, and a live packet and subtitle.
        unsafe {
            let (context, subtitle) = (self.0.context.as_mut_ptr(), decoded.0.as_mut_ptr());
            check(ffi::avcodec_decode_subtitle2(context, subtitle, &mut found, packet.as_mut_ptr()))?;
            Ok((found != 0 && (*subtitle).num_rects > 0).then_some(decoded))
        }
    }

    /// The fields of each event in `packet`, from its layer on.
    pub fn events(&mut self, packet: &mut Packet) -> Result<Vec<String>> {
        let Some(decoded) = self.decode(packet)? else { return Ok(Vec::new()) };
        // SAFETY: a decoded subtitle has this many parts, and the text of each is null or a C string.
        let lines: Vec<_> = unsafe {
            let parts = array((*decoded.0.as_ptr()).rects, (*decoded.0.as_ptr()).num_rects).iter();
            parts.map(|&part| (*part).ass).filter(|text| !text.is_null()).map(|text| string(text)).collect()
        };
        Ok(lines.iter().filter_map(|line| Some(line.split_once(',')?.1.to_owned())).collect())
    }
}

/// Encodes those events again.
pub struct SubtitleConverter {
    decoder: SubtitleDecoder,
    pub encoder: Encoder,
}

impl SubtitleConverter {
    pub fn open(stream: &Stream, info: EncoderInfo) -> Result<SubtitleConverter> {
        let decoder = SubtitleDecoder::open(stream)?;
        let (encoder, raw) = Encoder::prepare(info, Rational(1, 1000))?;
        // SAFETY: the header is copied with a NUL after it, into memory that the encoder's context frees.
        unsafe {
            let header = decoder.header_bytes();
            (*raw).subtitle_header = allocated(ffi::av_mallocz(header.len() + 1))?.cast();
            (*raw).subtitle_header.copy_from(header.as_ptr(), header.len());
            (*raw).subtitle_header_size = header.len() as i32;
        }
        Ok(SubtitleConverter { decoder, encoder: encoder.open()? })
    }

    /// The same event in the new format and the old time base, unless it is empty.
    pub fn convert(&mut self, packet: &mut Packet) -> Result<Option<Packet>> {
        let Some(mut decoded) = self.decoder.decode(packet)? else { return Ok(None) };
        let mut bytes = vec![0; ROOM];
        decoded.0.set_start(0);
        // SAFETY: an open encoder, a live subtitle, and this much room.
        let length = check(unsafe {
            ffi::avcodec_encode_subtitle(
                self.encoder.0.as_mut_ptr(),
                bytes.as_mut_ptr(),
                ROOM as i32,
                decoded.0.as_ptr(),
            )
        })?;
        let mut converted = Packet::copy(&bytes[..length as usize]);
        converted.set_pts(packet.pts());
        converted.set_dts(packet.pts());
        converted.set_duration(packet.duration());
        converted.set_flags(ffmpeg_next::packet::Flags::KEY);
        Ok(Some(converted).filter(|_| length > 0))
    }
}
