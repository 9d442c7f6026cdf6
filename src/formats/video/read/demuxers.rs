//! The one table of FFmpeg's demuxers: what their files are, and how a cut shows in them.

/// What a demuxer's files hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Streams,
    /// One image in a file, and any number in a pipe.
    Images,
    Animation,
    /// FFmpeg would draw it as a terminal does.
    Text,
}

/// How a file's own structure shows that its end is missing.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Unmarked,
    /// The last frame ends the file.
    Frame,
    /// The last packet is as long as it says.
    Packet,
    TransportPackets,
    Boxes,
    OggPages,
    /// The header gives the file's length.
    RiffLength,
    SegmentLength,
    AsfLength,
    /// The header gives the place of a footer, which a chain of KLV packets leads to.
    MxfFooter,
}

/// What we know about a demuxer beyond what FFmpeg says.
#[derive(Clone, Copy)]
pub struct DemuxerRules {
    pub content: Content,
    /// Whether it cannot read a pipe, or the metadata may come last.
    pub needs_file: bool,
    /// Whether its header describes the streams of a file that we wrote, and of any file.
    pub describes_ours: bool,
    pub describes_all: bool,
    /// Whether some packets have no PTS, even if the first ones do.
    pub omits_pts: bool,
    /// Whether it gives the last packet of sound a whole frame's duration, past the stream's end.
    pub overstates_last_sound: bool,
    /// Whether its clock starts at zero and runs on, though FFmpeg allows it to jump.
    pub has_steady_clock: bool,
    /// Whether its index has every packet.
    pub indexes_all: bool,
    /// Whether its stated duration can be trusted. Whole files of the others state wrong ones.
    pub states_duration: bool,
    /// Whether it is an image format that FFmpeg takes for video, and whose metadata nothing reads.
    pub hides_metadata: bool,
    pub ending: Ending,
}

const PLAIN: DemuxerRules = DemuxerRules {
    content: Content::Streams,
    needs_file: false,
    describes_ours: false,
    describes_all: false,
    omits_pts: false,
    overstates_last_sound: false,
    has_steady_clock: false,
    indexes_all: false,
    states_duration: false,
    hides_metadata: false,
    ending: Ending::Unmarked,
};

impl DemuxerRules {
    /// `extension` is the file's, in lower case.
    pub fn of(demuxer: &str, extension: &str) -> DemuxerRules {
        match demuxer {
            "mov" => DemuxerRules {
                describes_ours: true,
                overstates_last_sound: true,
                indexes_all: true,
                ending: Ending::Boxes,
                ..PLAIN
            },
            "matroska" => DemuxerRules { describes_ours: true, ending: Ending::SegmentLength, ..PLAIN },
            "nut" => DemuxerRules { describes_ours: true, ending: Ending::Packet, ..PLAIN },
            "yuv4mpegpipe" => DemuxerRules { describes_all: true, ending: Ending::Frame, ..PLAIN },
            "mpegts" => DemuxerRules { ending: Ending::TransportPackets, ..PLAIN },
            "mpeg" => DemuxerRules { omits_pts: true, ..PLAIN },
            "avi" => DemuxerRules { indexes_all: true, ending: Ending::RiffLength, ..PLAIN },
            "ogg" => DemuxerRules { has_steady_clock: true, ending: Ending::OggPages, ..PLAIN },
            "asf" => DemuxerRules { states_duration: true, ending: Ending::AsfLength, ..PLAIN },
            "flv" => DemuxerRules { states_duration: true, ..PLAIN },
            "mxf" => DemuxerRules { states_duration: true, ending: Ending::MxfFooter, ..PLAIN },
            "fits" | "ico" | "iff" | "brender_pix" => DemuxerRules { hides_metadata: true, ..PLAIN },
            "tty" => DemuxerRules { content: Content::Text, ..PLAIN },
            "gif" | "apng" | "webp_anim" => DemuxerRules { content: Content::Animation, needs_file: true, ..PLAIN },
            // Motion JPEG is known from a photo only by its name.
            _ if extension.starts_with("mjp") => PLAIN,
            "webp_pipe" | "tiff_pipe" | "exr_pipe" => {
                DemuxerRules { content: Content::Images, needs_file: true, ..PLAIN }
            }
            name if name == "image2" || name.ends_with("_pipe") => DemuxerRules { content: Content::Images, ..PLAIN },
            _ => PLAIN,
        }
    }
}
