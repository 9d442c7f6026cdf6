//! Opens a local file or standard input, describes its streams, and reads its packets.

use std::ffi::{CString, c_int};
use std::io::Write;
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result, bail};
use ffmpeg_next::codec::Parameters;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::packet::{Mut, Ref};
use ffmpeg_next::{Packet, Rational, ffi};

use super::side_data::SideData;
use super::{Tags, allocated, array, check, int, ratio, read_color, take_complaints, url};
use crate::pad::avutil::string;
use crate::pad::color::ColorTags;
use crate::pad::limits;
use crate::pad::units::{Ratio, Size};
use crate::scratch::{self, Scratch};

unsafe extern "C" {
    // Declared again with an integer in place of the enum.
    safe fn avcodec_get_name(id: c_int) -> *const std::ffi::c_char;
}

/// The formats that FFmpeg reads only from a file, or whose metadata may come last.
const READ_WHOLE: [&str; 6] = ["gif", "apng", "webp_anim", "webp_pipe", "tiff_pipe", "exr_pipe"];

/// What a stream carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StreamKind {
    Video,
    Cover,
    Audio,
    Subtitle,
    Attachment,
    Data,
}

/// One stream of the input.
#[derive(Clone)]
pub struct Stream {
    pub index: usize,
    /// The container's own number for it, such as a broadcast's PID.
    pub id: i32,
    pub kind: StreamKind,
    pub codec: String,
    pub codec_tag: [u8; 4],
    pub profile: i32,
    pub time_base: Rational,
    /// The rate that the timestamps are on, and the average one.
    pub rate: Option<Ratio>,
    pub average_rate: Option<Ratio>,
    /// The start and the end that the container states, in the time base.
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub disposition: Disposition,
    pub tags: Tags,
    pub side_data: SideData,
    pub size: Size,
    /// The container's own pixel shape, which overrides the codec's.
    pub sar: Option<Ratio>,
    pub color: ColorTags,
    /// FFmpeg's `AVFieldOrder`.
    pub field_order: i32,
    pub extradata: Vec<u8>,
    pub cover: Vec<u8>,
    pub(super) parameters: Parameters,
}

// SAFETY: the parameters are a private copy that is never changed.
unsafe impl Sync for Stream {}

/// A chapter mark.
#[derive(Clone)]
pub struct Chapter {
    pub(super) id: i64,
    pub time_base: Rational,
    pub start: i64,
    pub end: i64,
    pub tags: Tags,
}

/// An open input.
pub struct Demuxer {
    context: *mut ffi::AVFormatContext,
    io: *mut ffi::AVIOContext,
    /// The demuxer's first name: `mov`, `matroska`, `png_pipe`.
    pub format: String,
    /// Whether the input is a still or an animation.
    pub is_image: bool,
    /// Whether the input is one image file, which comes as one packet.
    pub is_still: bool,
    /// The file that is read in place of a pipe.
    pub spool: Option<Scratch>,
}

// SAFETY: the contexts belong to this value alone.
unsafe impl Send for Demuxer {}

impl Demuxer {
    /// Reads the header of `path`, or of standard input. The content decides the format; the extension only breaks ties.
    /// Unless `probe`, a header that describes its streams is taken at its word.
    pub fn open(path: Option<&Path>, probe: bool) -> Result<Demuxer> {
        take_complaints();
        let mut this = Demuxer {
            context: null_mut(),
            io: null_mut(),
            format: String::new(),
            is_image: false,
            is_still: false,
            spool: None,
        };
        let url = url(path, 0)?;
        let extension = path
            .and_then(Path::extension)
            .and_then(|text| text.to_str())
            .filter(|text| text.chars().all(char::is_alphanumeric));
        let (hint, mut format) = (CString::new(format!("input.{}", extension.unwrap_or_default()))?, std::ptr::null());
        // SAFETY: each pointer is checked before use, and `this` frees what was opened if a later step fails.
        unsafe {
            check(ffi::avio_open(&mut this.io, url.as_ptr(), ffi::AVIO_FLAG_READ))?;
            check(ffi::av_probe_input_buffer2(this.io, &mut format, hint.as_ptr(), null_mut(), 0, 0))?;
            this.format = string((*format).name).split(',').next().unwrap_or_default().to_owned();
            if this.format == "tty" {
                bail!("it is text");
            }
            if (*this.io).seekable == 0 && READ_WHOLE.contains(&&*this.format) {
                return this.spool(probe);
            }
            let picture_stream = extension.is_some_and(|text| text.to_ascii_lowercase().starts_with("mjp"));
            this.is_image = (this.format == "image2" || this.format.ends_with("_pipe")) && !picture_stream;
            this.is_still = this.is_image && (*this.io).seekable != 0;
            this.is_image |= ["gif", "apng", "webp_anim"].contains(&&*this.format);
            this.context = allocated(ffi::avformat_alloc_context())?;
            (*this.context).pb = this.io;
            // Unparsed, a photo is one frame even when it has a preview or a gain map after it.
            (*this.context).flags |= if this.is_still { ffi::AVFMT_FLAG_NOPARSE | ffi::AVFMT_FLAG_NOFILLIN } else { 0 };
            let mut options = ffmpeg_next::Dictionary::new();
            options.set("protocol_whitelist", "file,crypto,data");
            options.set("pattern_type", "none");
            options.set("scan_all_pmts", "1");
            let mut options = options.disown();
            let opened = ffi::avformat_open_input(&mut this.context, url.as_ptr(), format, &mut options);
            ffi::av_dict_free(&mut options);
            check(opened)?;
        }
        if let Some(excess) = this.streams().iter().find_map(|stream| limits::excess(stream.size)) {
            bail!("its size of {excess}");
        }
        // Probing decodes a frame, which for these would only be done twice.
        let described = !probe && ["mov", "matroska", "nut"].contains(&&*this.format);
        if !this.is_still && this.format != "yuv4mpegpipe" && !described {
            // SAFETY: an open input.
            check(unsafe { ffi::avformat_find_stream_info(this.context, null_mut()) })?;
        }
        Ok(this)
    }

    /// Reads the rest of a pipe into a file, and opens that.
    fn spool(self, probe: bool) -> Result<Demuxer> {
        let (mut kept, mut block) = (Scratch::new()?, vec![0; 1 << 16]);
        // SAFETY: an open I/O context, and room for this many bytes.
        while let length @ 1.. = unsafe { ffi::avio_read(self.io, block.as_mut_ptr(), block.len() as c_int) } {
            kept.file.write_all(&block[..length as usize]).context(scratch::ADVICE)?;
        }
        self.io_error().map_or(Ok(()), Err)?;
        let mut whole = Demuxer::open(Some(kept.path()), probe)?;
        whole.spool = Some(kept);
        Ok(whole)
    }

    fn raw_streams(&self) -> &[*mut ffi::AVStream] {
        // SAFETY: an open input owns this many streams.
        unsafe { array((*self.context).streams, (*self.context).nb_streams) }
    }

    pub fn streams(&self) -> Vec<Stream> {
        // SAFETY: the streams are this context's.
        self.raw_streams().iter().map(|&raw| unsafe { describe(self.context, raw) }).collect()
    }

    pub fn tags(&self) -> Tags {
        // SAFETY: an open input.
        unsafe { Tags::read((*self.context).metadata) }
    }

    /// The tags of a broadcast's first programme, such as the name of its service.
    pub fn program_tags(&self) -> Tags {
        // SAFETY: an open input owns this many programmes.
        unsafe {
            array((*self.context).programs, (*self.context).nb_programs)
                .first()
                .map(|&raw| Tags::read((*raw).metadata))
                .unwrap_or_default()
        }
    }

    pub fn chapters(&self) -> Vec<Chapter> {
        // SAFETY: an open input owns this many chapters.
        unsafe {
            let chapter = |&raw: &*mut ffi::AVChapter| {
                let raw = &*raw;
                Chapter {
                    id: raw.id,
                    time_base: raw.time_base.into(),
                    start: raw.start,
                    end: raw.end,
                    tags: Tags::read(raw.metadata),
                }
            };
            array((*self.context).chapters, (*self.context).nb_chapters).iter().map(chapter).collect()
        }
    }

    /// The time of the first frame of any stream, in microseconds.
    pub fn start(&self) -> i64 {
        // SAFETY: an open input.
        known(unsafe { (*self.context).start_time }).unwrap_or(0)
    }

    /// The length in seconds, and whether the file states it, as opposed to FFmpeg working it out.
    pub fn duration(&self) -> Option<(f64, bool)> {
        // SAFETY: an open input.
        let (duration, method) =
            unsafe { ((*self.context).duration, int(&raw const (*self.context).duration_estimation_method)) };
        (duration > 0).then_some((
            duration as f64 / 1e6,
            method == ffi::AVDurationEstimationMethod::AVFMT_DURATION_FROM_STREAM as c_int,
        ))
    }

    /// Whether the clock starts anywhere and may jump, as a broadcast's does.
    pub fn has_transport_clock(&self) -> bool {
        // SAFETY: an open input has a format.
        self.format != "ogg" && unsafe { (*(*self.context).iformat).flags & ffi::AVFMT_TS_DISCONT != 0 }
    }

    /// The bytes read so far.
    pub fn position(&self) -> i64 {
        // SAFETY: open until drop.
        unsafe { ffi::avio_seek(self.io, 0, libc::SEEK_CUR) }
    }

    /// The size of a file; a pipe has none.
    pub fn size(&self) -> Option<i64> {
        // SAFETY: open until drop.
        unsafe { ((*self.io).seekable != 0).then(|| ffi::avio_size(self.io)).filter(|size| *size > 0) }
    }

    /// The end of the furthest packet that the index knows.
    pub fn indexed_end(&self) -> i64 {
        // SAFETY: an index that is out of range gives null.
        let last = |&raw: &*mut ffi::AVStream| unsafe {
            let entry = ffi::avformat_index_get_entry(raw, ffi::avformat_index_get_entries_count(raw) - 1);
            entry.as_ref().map_or(0, |entry| entry.pos + i64::from(entry.size()))
        };
        self.raw_streams().iter().map(last).max().unwrap_or(0)
    }

    /// The next packet, or `None` at the end. The crate's iterator hides I/O errors and retries bad data for ever.
    pub fn read(&mut self) -> Result<Option<Packet>, ffmpeg_next::Error> {
        let mut packet = Packet::empty();
        // SAFETY: an open input and an empty packet.
        match unsafe { (ffi::av_read_frame(self.context, packet.as_mut_ptr()), (*self.io).error) } {
            (0.., _) => Ok(Some(packet)),
            (ffi::AVERROR_EOF, 0 | ffi::AVERROR_EOF) => Ok(None),
            (ffi::AVERROR_EOF, code) | (code, _) => Err(code.into()),
        }
    }

    /// The error that the operating system gave, if a read failed there and not in the data.
    pub fn io_error(&self) -> Option<std::io::Error> {
        // SAFETY: open until drop.
        let code = unsafe { (*self.io).error };
        (-4096..0).contains(&code).then(|| std::io::Error::from_raw_os_error(-code))
    }
}

impl Drop for Demuxer {
    fn drop(&mut self) {
        // SAFETY: both take null, and the format context does not own our I/O context.
        unsafe {
            ffi::avformat_close_input(&mut self.context);
            ffi::avio_closep(&mut self.io);
        }
    }
}

/// Whether an edit list hides `packet`, which is there only so that its neighbours can be decoded.
pub fn is_hidden(packet: &Packet) -> bool {
    // SAFETY: a live packet. The crate leaves this flag out.
    unsafe { (*packet.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
}

fn known(time: i64) -> Option<i64> {
    (time != ffi::AV_NOPTS_VALUE).then_some(time)
}

/// # Safety
/// `raw` is a stream of the open `context`.
unsafe fn describe(context: *mut ffi::AVFormatContext, raw: *mut ffi::AVStream) -> Stream {
    // SAFETY: the caller's promise; each array comes with its length.
    unsafe {
        let (codec, disposition) = ((*raw).codecpar, Disposition::from_bits_retain((*raw).disposition));
        #[cfg(ffmpeg_6_1)]
        let side_data = array((*codec).coded_side_data, (*codec).nb_coded_side_data);
        #[cfg(not(ffmpeg_6_1))]
        let side_data = array((*raw).side_data, (*raw).nb_side_data);
        let mut parameters = Parameters::new();
        ffi::avcodec_parameters_copy(parameters.as_mut_ptr(), codec);
        Stream {
            index: (*raw).index as usize,
            id: (*raw).id,
            kind: match int(&raw const (*codec).codec_type) {
                0 if disposition.contains(Disposition::ATTACHED_PIC) => StreamKind::Cover,
                0 => StreamKind::Video,
                1 => StreamKind::Audio,
                3 => StreamKind::Subtitle,
                4 => StreamKind::Attachment,
                _ => StreamKind::Data,
            },
            codec: string(avcodec_get_name(int(&raw const (*codec).codec_id))),
            codec_tag: (*codec).codec_tag.to_le_bytes(),
            profile: (*codec).profile,
            time_base: (*raw).time_base.into(),
            rate: ratio(ffi::av_guess_frame_rate(context, raw, null_mut())),
            average_rate: ratio((*raw).avg_frame_rate),
            start: known((*raw).start_time),
            end: known((*raw).duration).map(|duration| duration.saturating_add(known((*raw).start_time).unwrap_or(0))),
            disposition,
            tags: Tags::read((*raw).metadata),
            side_data: SideData(
                side_data
                    .iter()
                    .map(|entry| (int(&raw const entry.type_), array(entry.data, entry.size).to_vec()))
                    .collect(),
            ),
            size: Size::new((*codec).width.max(0) as usize, (*codec).height.max(0) as usize),
            sar: ratio((*raw).sample_aspect_ratio),
            color: read_color!(codec, color_space, chroma_location),
            field_order: int(&raw const (*codec).field_order),
            extradata: array((*codec).extradata, (*codec).extradata_size).to_vec(),
            cover: array((*raw).attached_pic.data, (*raw).attached_pic.size).to_vec(),
            parameters,
        }
    }
}
