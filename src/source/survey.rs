//! How a video stream was coded, as its headers and its first packets show.

/// What a look at a stream's first packets has found.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Survey {
    pub frames: usize,
    pub bytes: usize,
    pub largest_packet: usize,
    /// Whether those are all that the stream has.
    pub is_whole: bool,
    pub key_frames: usize,
    /// The most frames from one key frame up to the next.
    pub longest_gop: usize,
    /// `None` if the packets have no PTS.
    pub order: Option<Order>,
    /// The most frames that are decoded before one and shown after it.
    pub reordering: usize,
    /// A typical one, on the scale of the codec's standard.
    pub quantizer: Option<f64>,
    pub buffer: Option<BufferModel>,
    pub tools: Tools,
}

/// How the order of decoding differs from that of showing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Order {
    /// The most B-frames in a row.
    pub b_frames: usize,
    /// Whether any frame is decoded after a key frame, and shown before it.
    pub has_open_gop: bool,
}

/// The bit rate and the decoder's buffer that a stream declares.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BufferModel {
    /// Bits a second, and bits.
    pub rate: f64,
    pub size: f64,
    /// Whether the stream has this rate throughout, as opposed to at most.
    pub is_constant: bool,
    /// Whether its headers say so, and not only its encoder's signature.
    pub is_signalled: bool,
    /// Whether a constant rate is kept up with filler where the picture needs less.
    pub is_filled: bool,
}

/// What the headers say of the coding tools in use.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tools {
    pub is_intra_profile: bool,
    pub is_high_tier: bool,
    pub weighs_prediction: bool,
    /// AV1's wedges, which only a thorough encoder tries.
    pub masks_prediction: bool,
    /// MPEG-2's second table of codes, which suits high bit rates.
    pub has_intra_codes: bool,
    /// Whether x264 has signed the stream.
    pub is_by_x264: bool,
}

impl Survey {
    pub fn is_all_intra(&self) -> bool {
        self.frames > 1 && self.key_frames == self.frames
    }
}
