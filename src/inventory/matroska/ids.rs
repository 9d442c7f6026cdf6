//! The IDs of RFC 9559 that are acted on. An element that is in no list here is carried over as it is.

pub const EBML: u32 = 0x1a45_dfa3;
pub const DOC_TYPE: u32 = 0x4282;
pub const VOID: u32 = 0xec;
pub const CRC: u32 = 0xbf;
pub const SEGMENT: u32 = 0x1853_8067;
pub const CLUSTER: u32 = 0x1f43_b675;
pub const CUES: u32 = 0x1c53_bb6b;

pub const SEEK_HEAD: u32 = 0x114d_9b74;
pub const SEEK: u32 = 0x4dbb;
pub const SEEK_ID: u32 = 0x53ab;
pub const SEEK_POSITION: u32 = 0x53ac;

pub const INFO: u32 = 0x1549_a966;
pub const TITLE: u32 = 0x7ba9;
/// The scale of timestamps, the duration, and the two programs that wrote the file.
pub const REWRITTEN_INFO: &[u32] = &[0x2a_d7b1, 0x4489, 0x4d80, 0x5741];
/// The segment's UID, its title and its date.
pub const SHOWN_INFO: &[u32] = &[0x73a4, TITLE, 0x4461];

/// Its title and date, and the names of its file and of those before and after.
pub const DESCRIPTIVE_INFO: &[u32] = &[TITLE, 0x4461, 0x7384, 0x3c_83ab, 0x3e_83bb];

pub const TRACKS: u32 = 0x1654_ae6b;
pub const TRACK_ENTRY: u32 = 0xae;
pub const TRACK_UID: u32 = 0x73c5;
pub const TRACK_NAME: u32 = 0x536e;
pub const TRACK_TYPE: u32 = 0x83;
/// Video, sound, subtitles and metadata, which FFmpeg makes streams of.
pub const STREAM_TYPES: [u64; 4] = [1, 2, 0x11, 0x21];
pub const CODEC_ID: u32 = 0x86;
pub const LANGUAGE_TAG: u32 = 0x22_b59d;
/// The number and type, the codec's ID, name, data and delays, lacing, caches, durations, compression and additions.
pub const REWRITTEN_ENTRY: &[u32] = &[
    0xd7, 0x83, 0x86, 0x25_8688, 0x63a2, 0x56aa, 0x56bb, 0xaa, 0x9c, 0x6de7, 0x6df8, 0x23_e383, 0x23_4e7a, 0x23_314f,
    0x6d80, 0x55ee, 0x41e4, 0x6fab, 0x537f,
];
/// The UID, name and language, and the flags that FFmpeg has a disposition for.
pub const SHOWN_ENTRY: &[u32] =
    &[TRACK_UID, TRACK_NAME, 0x22_b59c, 0x88, 0x55aa, 0x55ab, 0x55ac, 0x55ad, 0x55ae, 0x55af];
pub const ENABLED: u32 = 0xb9;

pub const VIDEO: u32 = 0xe0;
/// Left, top, right and bottom.
pub const PIXEL_CROP: [u32; 4] = [0x54cc, 0x54bb, 0x54dd, 0x54aa];
pub const DISPLAY_SIZE: [u32; 2] = [0x54b0, 0x54ba];
pub const DISPLAY_UNIT: u32 = 0x54b2;
/// The sizes and the crop, fields, stereo, alpha, the raw format, the rate, colour and projection.
pub const REWRITTEN_VIDEO: &[u32] = &[
    0xb0, 0xba, 0x54cc, 0x54bb, 0x54dd, 0x54aa, 0x54b0, 0x54ba, 0x54b2, 0x54b3, 0x9a, 0x9d, 0x53b8, 0x53b9, 0x53c0,
    0x2e_b524, 0x23_83e3, 0x55b0, 0x7670,
];
pub const COLOUR: u32 = 0x55b0;
pub const AUDIO: u32 = 0xe1;
/// The two rates, the channels and the depth.
pub const REWRITTEN_AUDIO: &[u32] = &[0xb5, 0x78b5, 0x9f, 0x6264];

pub const CHAPTERS: u32 = 0x1043_a770;
pub const EDITION: u32 = 0x45b9;
pub const EDITION_ORDERED: u32 = 0x45dd;
pub const CHAPTER: u32 = 0xb6;
pub const CHAPTER_START: u32 = 0x91;
pub const CHAPTER_END: u32 = 0x92;
pub const CHAPTER_HIDDEN: u32 = 0x98;
pub const CHAPTER_ENABLED: u32 = 0x4598;
pub const CHAPTER_DISPLAY: u32 = 0x80;
/// In three letters, and as a tag of BCP 47.
pub const CHAPTER_LANGUAGE: [u32; 2] = [0x437c, 0x437d];

pub const ATTACHMENTS: u32 = 0x1941_a469;
pub const FILE_DATA: u32 = 0x465c;

pub const TAGS: u32 = 0x1254_c367;
pub const TAG: u32 = 0x7373;
pub const TARGETS: u32 = 0x63c0;
pub const TAG_TRACK_UID: u32 = 0x63c5;
pub const TAG_CHAPTER_UID: u32 = 0x63c4;
pub const TAG_ATTACHMENT_UID: u32 = 0x63c6;
pub const TARGET_TYPE: u32 = 0x63ca;
pub const SIMPLE_TAG: u32 = 0x67c8;
pub const TAG_NAME: u32 = 0x45a3;
pub const TAG_LANGUAGE: u32 = 0x447a;
pub const TAG_STRING: u32 = 0x4487;
pub const TAG_BINARY: u32 = 0x4485;
