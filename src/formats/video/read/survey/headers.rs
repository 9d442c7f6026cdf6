//! The quantizers, the buffer model and the coding tools that each codec's headers state.

use super::super::bitstream;
use crate::ffmpeg::{Elements, Packet, Stream, SyntaxReader};
use crate::metadata::Metadata;
use crate::metadata::jpeg::scale_of;
use crate::source::{BufferModel, Tools};

/// Each byte of filler is an element too, so this bounds the time.
const MOST_ELEMENTS: usize = 100_000;

/// The headers of one stream.
pub struct Headers<'a> {
    pub stream: &'a Stream,
    reader: Option<SyntaxReader>,
    /// Those of the extradata, and of the packets up to the first key frame.
    first: Elements,
    has_key_frame: bool,
    /// Whether each field of a frame has a packet of its own.
    pub parts_fields: bool,
    elements: usize,
    /// The settings that x264 or x265 has signed with.
    signature: Option<String>,
    /// The sum of each packet's quantizer times its bytes, and of those bytes.
    quantizers: (f64, f64),
    /// Each frame's, in VP9 and AV1.
    indices: Vec<i64>,
}

impl<'a> Headers<'a> {
    pub fn new(stream: &'a Stream) -> Headers<'a> {
        let (reader, first) = SyntaxReader::open(stream).unzip();
        Headers {
            stream,
            reader,
            first: first.unwrap_or_default(),
            has_key_frame: false,
            parts_fields: false,
            elements: 0,
            signature: bitstream::signature(&stream.extradata),
            quantizers: (0.0, 0.0),
            indices: Vec::new(),
        }
    }

    pub fn see(&mut self, packet: &[u8], is_key: bool) {
        // The other codecs' decoders tell each block's quantizer, which is truer than a header's.
        let has_quantizer = matches!(&*self.stream.codec, "hevc" | "av1" | "vp9" | "mjpeg");
        if self.elements > MOST_ELEMENTS || (self.has_key_frame && !has_quantizer) {
            return;
        }
        let elements = self.reader.as_mut().map(|reader| reader.read(packet)).unwrap_or_default();
        self.elements += elements.count();
        self.indices.extend(elements.all("base_q_idx"));
        if let Some(quantizer) = self.quantizer_of(packet, &elements) {
            self.quantizers.0 += quantizer * packet.len() as f64;
            self.quantizers.1 += packet.len() as f64;
        }
        if !self.has_key_frame {
            self.parts_fields = elements.is_set("field_pic_flag")
                && elements.all("bottom_field_flag").min() == elements.all("bottom_field_flag").max();
            self.first.append(elements);
            self.signature = self.signature.take().or_else(|| bitstream::signature(packet));
            self.has_key_frame = is_key;
        }
    }

    fn quantizer_of(&self, packet: &[u8], elements: &Elements) -> Option<f64> {
        match &*self.stream.codec {
            "hevc" => {
                let initial = elements.get("init_qp_minus26").or(self.first.get("init_qp_minus26"))?;
                Some((26 + initial + elements.get("slice_qp_delta")?) as f64)
            }
            "mjpeg" if !self.has_key_frame => {
                Metadata::read(packet).jpeg_steps().map(|steps| 2.0 * scale_of(&steps[0]))
            }
            _ => None,
        }
    }

    pub fn quantizer(&self) -> Option<f64> {
        // Frames that others lean on are finer by any amount. The rest show what the encoder was asked for.
        let mut indices = self.indices.clone();
        indices.sort_unstable();
        let index = indices.get(indices.len() * 3 / 4).map(|index| *index as f64);
        index.or((self.quantizers.1 > 0.0).then(|| self.quantizers.0 / self.quantizers.1))
    }

    pub fn buffer(&self) -> Option<BufferModel> {
        let found = self.hypothetical_decoder().or_else(|| self.video_buffering_verifier()).or_else(|| self.signed());
        found.filter(|model| model.rate >= 1000.0 && model.size >= 1000.0)
    }

    /// H.264's and HEVC's, from annex E.
    fn hypothetical_decoder(&self) -> Option<BufferModel> {
        let scaled = |value: &str, scale: &str, shift: i64| {
            Some((self.first.get(value)? + 1) as f64 * ((self.first.get(scale)? + shift) as f64).exp2())
        };
        Some(BufferModel {
            rate: scaled("bit_rate_value_minus1[0]", "bit_rate_scale", 6)?,
            size: scaled("cpb_size_value_minus1[0]", "cpb_size_scale", 4)?,
            is_constant: self.first.is_set("cbr_flag[0]"),
            is_signalled: true,
            is_filled: true,
        })
    }

    /// MPEG-1's and MPEG-2's, in which a field of ones is unspecified.
    fn video_buffering_verifier(&self) -> Option<BufferModel> {
        let extended = |value: &str, extension: &str, bits: u32| {
            Some(self.first.get(value)? | self.first.get(extension).unwrap_or(0) << bits)
        };
        Some(BufferModel {
            rate: 400.0 * extended("bit_rate_value", "bit_rate_extension", 18).filter(|rate| *rate != 0x3ffff)? as f64,
            size: 16384.0 * extended("vbv_buffer_size_value", "vbv_buffer_size_extension", 10)? as f64,
            is_constant: self.first.get("vbv_delay").is_some_and(|delay| !matches!(delay, 0 | 0xffff)),
            is_signalled: true,
            is_filled: true,
        })
    }

    fn signed(&self) -> Option<BufferModel> {
        let settings = self.signature.as_ref()?.replace('-', "_");
        let setting = |name: &str| settings.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        let bits = |name: &str| Some(f64::from(setting(name)?.parse::<u32>().ok()?) * 1000.0);
        Some(BufferModel {
            rate: bits("vbv_maxrate")?,
            size: bits("vbv_bufsize")?,
            is_constant: bits("bitrate") == bits("vbv_maxrate"),
            is_signalled: false,
            is_filled: setting("filler") == Some("1") || settings.contains(" strict_cbr"),
        })
    }

    pub fn tools(&self) -> Tools {
        let is_set = |name| self.first.is_set(name);
        // H.264, A.2.8 to A.2.11.
        let is_intra = matches!(self.first.get("profile_idc"), Some(44 | 110 | 122 | 244));
        Tools {
            is_intra_profile: is_set("general_intra_constraint_flag") || (is_intra && is_set("constraint_set3_flag")),
            is_high_tier: is_set("general_tier_flag"),
            weighs_prediction: is_set("weighted_pred_flag"),
            masks_prediction: is_set("enable_masked_compound"),
            has_intra_codes: is_set("intra_vlc_format"),
            is_by_x264: self.signature.as_ref().is_some_and(|text| text.starts_with("x264")),
        }
    }
}

/// Whether decoding can start at `packet`. FFmpeg says that of all FFV1, whose first bit tells.
pub fn is_key(stream: &Stream, packet: &Packet) -> bool {
    match (&*stream.codec, packet.data()) {
        ("ffv1", Some(&[high, low, ..])) => u16::from_be_bytes([high, low]) >= 0x7f80,
        _ => packet.is_key(),
    }
}
