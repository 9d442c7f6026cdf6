//! The syntax elements in a video stream's headers, by their names in the codec's standard.
//!
//! FFmpeg's parsers have no API, but its `trace_headers` filter logs each element that they read.

use std::ptr::null_mut;

use ffmpeg_next::{Packet, ffi};

use super::{Stream, log};

/// Names and values, in the order of the bitstream. A name has its subscripts: `cbr_flag[0]`.
#[derive(Debug, Default)]
pub struct Elements(Vec<(String, i64)>);

impl Elements {
    pub fn all(&self, name: &str) -> impl Iterator<Item = i64> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| *value)
    }

    pub fn get(&self, name: &str) -> Option<i64> {
        self.all(name).next()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != 0)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn append(&mut self, mut later: Elements) {
        self.0.append(&mut later.0);
    }

    /// A line is the element's position, name and bits, and then `= value`.
    fn logged_by(call: impl FnOnce()) -> Elements {
        let parse = |line: &String| {
            let (element, value) = line.rsplit_once(" = ")?;
            Some((element.split_whitespace().nth(1)?.to_owned(), value.trim().parse().ok()?))
        };
        Elements(log::filter_lines(call).iter().filter_map(parse).collect())
    }
}

/// Reads the headers of one stream's packets, in order.
pub struct SyntaxReader(*mut ffi::AVBSFContext);

impl Drop for SyntaxReader {
    fn drop(&mut self) {
        // SAFETY: ours or null, and freed once.
        unsafe { ffi::av_bsf_free(&mut self.0) };
    }
}

impl SyntaxReader {
    /// A reader and what the stream's extradata holds, unless FFmpeg has no parser for the codec, or that refuses it.
    pub fn open(stream: &Stream) -> Option<(SyntaxReader, Elements)> {
        let (mut reader, mut is_open) = (SyntaxReader(null_mut()), false);
        // SAFETY: each call is made only if those before it have succeeded.
        let elements = Elements::logged_by(|| unsafe {
            let filter = ffi::av_bsf_get_by_name(c"trace_headers".as_ptr());
            if filter.is_null()
                || ffi::av_bsf_alloc(filter, &mut reader.0) < 0
                || ffi::avcodec_parameters_copy((*reader.0).par_in, stream.parameters.raw()) < 0
            {
                return;
            }
            // MPEG-1's headers are a part of MPEG-2's.
            if stream.codec == "mpeg1video" {
                (*(*reader.0).par_in).codec_id = ffi::AVCodecID::AV_CODEC_ID_MPEG2VIDEO;
            }
            is_open = ffi::av_bsf_init(reader.0) >= 0;
        });
        is_open.then_some((reader, elements))
    }

    /// The elements of a packet, as far as they parse. It is for the decoder to say whether the rest is damaged.
    pub fn read(&mut self, bytes: &[u8]) -> Elements {
        use ffmpeg_next::packet::Mut;
        // An empty packet would be taken for the end.
        if bytes.is_empty() {
            return Elements::default();
        }
        let mut packet = Packet::copy(bytes);
        // SAFETY: an open filter, which takes the packet's reference and gives it back.
        Elements::logged_by(|| unsafe {
            if ffi::av_bsf_send_packet(self.0, packet.as_mut_ptr()) >= 0 {
                ffi::av_bsf_receive_packet(self.0, packet.as_mut_ptr());
            }
        })
    }
}
