//! Recognises an input's format, describes its streams, and reads its packets.

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use anyhow::{Result, anyhow};
use ffmpeg_next::packet::Mut;
use ffmpeg_next::{Packet, ffi};

use super::avio::Avio;
use super::log::{FaultLog, Faults};
use super::stream::{self, known};
use super::{Chapter, Program, Stream, Tags, allocated, array, check, describe, int, out_of_memory, ran_out_of_memory};
use crate::io::{Input, Side};
use crate::pad::avutil::string;

/// An input whose format is known, and whose header is yet to be read.
pub struct Recognized {
    io: Avio,
    log: FaultLog,
    raw: *const ffi::AVInputFormat,
    /// What a playlist's parts are found from.
    url: CString,
    /// The demuxer's first name: `mov`, `matroska`, `png_pipe`.
    pub format: String,
}

impl Recognized {
    /// The content decides the format; the extension only breaks ties.
    pub fn new(input: Input) -> Result<Recognized> {
        let log = FaultLog::new();
        let extension = Some(input.extension()).filter(|text| text.chars().all(char::is_alphanumeric));
        let hint = CString::new(format!("input.{}", extension.unwrap_or_default()))?;
        let url = match input.path() {
            Some(path) => CString::new([b"file:", path.as_os_str().as_encoded_bytes()].concat())?,
            None => c"pipe:".to_owned(),
        };
        let io = Avio::reading(input)?;
        let mut raw = null();
        // SAFETY: a live I/O context and a C string.
        let found = unsafe { ffi::av_probe_input_buffer2(io.raw(), &mut raw, hint.as_ptr(), null_mut(), 0, 0) };
        check_reading(found, &io)?;
        // SAFETY: a format that is found is static.
        let names = unsafe { string((*raw).name) };
        Ok(Recognized { io, log, raw, url, format: names.split(',').next().unwrap_or_default().to_owned() })
    }

    /// Reads the whole of a pipe into a file.
    pub fn spool(self) -> Result<Input> {
        Input::spool(self.io)
    }

    /// Reads the header. With `one_packet`, the whole file is one packet.
    pub fn open(self, one_packet: bool) -> Result<Demuxer> {
        let Recognized { io, log, raw, url, format } = self;
        let mut this = Demuxer { context: null_mut(), io, log, format };
        let mut options = ffmpeg_next::Dictionary::new();
        options.set("protocol_whitelist", "file,crypto,data");
        options.set("pattern_type", "none");
        options.set("scan_all_pmts", "1");
        // SAFETY: the context is checked before use. FFmpeg frees it if opening fails, and `this` does otherwise.
        let opened = unsafe {
            this.context = allocated(ffi::avformat_alloc_context())?;
            (*this.context).pb = this.io.raw();
            (*this.context).flags |= if one_packet { ffi::AVFMT_FLAG_NOPARSE | ffi::AVFMT_FLAG_NOFILLIN } else { 0 };
            let mut options = options.disown();
            let opened =
                this.log.during(|| ffi::avformat_open_input(&mut this.context, url.as_ptr(), raw, &mut options));
            ffi::av_dict_free(&mut options);
            opened
        };
        check_reading(opened, &this.io)?;
        for &raw in this.raw_streams() {
            // SAFETY: a live stream. QuickTime's demuxer would keep the packets of a chapter track to itself.
            unsafe {
                if int(&raw const (*(*raw).codecpar).codec_type) == ffi::AVMediaType::AVMEDIA_TYPE_DATA as c_int {
                    (*raw).discard = ffi::AVDiscard::AVDISCARD_DEFAULT;
                }
            }
        }
        Ok(this)
    }
}

/// As `check`, for a call that reads `io`.
fn check_reading(code: c_int, io: &Avio) -> Result<()> {
    if code < 0 {
        io.error().map_or(Ok(()), Err).reading()?;
    }
    // A demuxer says this of a senseless length too, without trying.
    let is_pretended = code == -libc::ENOMEM && !ran_out_of_memory();
    check(if is_pretended { ffi::AVERROR_INVALIDDATA } else { code }).map(drop)
}

/// An open input.
pub struct Demuxer {
    context: *mut ffi::AVFormatContext,
    io: Avio,
    log: FaultLog,
    pub format: String,
}

// SAFETY: the contexts belong to this value alone.
unsafe impl Send for Demuxer {}

impl Demuxer {
    /// Reads and decodes the start of each stream, for what its header does not say.
    pub fn find_stream_info(&mut self) -> Result<()> {
        // SAFETY: an open input.
        let found = self.log.during(|| unsafe { ffi::avformat_find_stream_info(self.context, null_mut()) });
        check_reading(found, &self.io)
    }

    /// The damage that the demuxer has logged since the call before. It often goes on as if all were well.
    pub fn faults(&self) -> Faults {
        self.log.take()
    }

    fn raw_streams(&self) -> &[*mut ffi::AVStream] {
        // SAFETY: an open input owns this many streams.
        unsafe { array((*self.context).streams, (*self.context).nb_streams) }
    }

    pub fn streams(&self) -> Result<Vec<Stream>> {
        // SAFETY: the streams are this context's.
        self.raw_streams().iter().map(|&raw| unsafe { stream::describe(self.context, raw) }).collect()
    }

    pub fn tags(&self) -> Tags {
        // SAFETY: an open input.
        unsafe { Tags::read((*self.context).metadata) }
    }

    /// The programmes that have any stream.
    pub fn programs(&self) -> Vec<Program> {
        // SAFETY: an open input owns this many programmes, and each its list of streams.
        let all = unsafe {
            array((*self.context).programs, (*self.context).nb_programs).iter().map(|&raw| Program {
                number: (*raw).id,
                table_id: (*raw).pmt_pid,
                streams: array((*raw).stream_index, (*raw).nb_stream_indexes).iter().map(|&it| it as usize).collect(),
                tags: Tags::read((*raw).metadata),
            })
        };
        all.filter(|program| !program.streams.is_empty()).collect()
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

    /// Whether the format allows its timestamps to jump.
    pub fn may_jump(&self) -> bool {
        // SAFETY: an open input has a format.
        unsafe { (*(*self.context).iformat).flags & ffi::AVFMT_TS_DISCONT != 0 }
    }

    /// The bytes read so far.
    pub fn position(&self) -> i64 {
        // SAFETY: open until drop.
        unsafe { ffi::avio_seek(self.io.raw(), 0, libc::SEEK_CUR) }
    }

    /// The length of a pipe, once its end has been met.
    pub fn length_read(&self) -> Option<u64> {
        // SAFETY: open until drop.
        unsafe { ((*self.io.raw()).eof_reached != 0).then_some((*self.io.raw()).pos as u64) }
    }

    /// The last 64 KiB or more that a pipe has given. After this call, no more are kept.
    pub fn take_tail(&self) -> Option<Vec<u8>> {
        self.io.take_tail()
    }

    /// Reads a pipe to its end, which may lie well after the last packet.
    pub fn drain(&mut self) -> Result<()> {
        std::io::copy(&mut self.io, &mut std::io::sink()).map(drop).reading()
    }

    /// The position and the size of each packet of stream `index` that the index knows.
    pub fn index(&self, index: usize) -> impl Iterator<Item = (i64, usize)> {
        let raw = self.raw_streams()[index];
        // SAFETY: an entry that is out of range is null.
        (0..).map_while(move |number| unsafe {
            ffi::avformat_index_get_entry(raw, number).as_ref().map(|entry| (entry.pos, entry.size().max(0) as usize))
        })
    }

    /// Goes to the last key frame before `time`, in microseconds, or near it. Says whether the format allows that.
    pub fn seek(&mut self, time: i64) -> Result<bool> {
        // SAFETY: an open input.
        let code = self.log.during(|| unsafe { ffi::av_seek_frame(self.context, -1, time, ffi::AVSEEK_FLAG_BACKWARD) });
        self.io.error().map_or(Ok(code >= 0), Err).reading()
    }

    /// The next packet, or `None` at the end. The inner error is a fault in the data, after which reading can go on.
    ///
    /// The crate's iterator hides I/O errors and retries bad data for ever.
    pub fn read(&mut self) -> Result<Result<Option<Packet>>> {
        let mut packet = Packet::empty();
        // SAFETY: an open input and an empty packet.
        let code = self.log.during(|| unsafe { ffi::av_read_frame(self.context, packet.as_mut_ptr()) });
        if code >= 0 {
            return Ok(Ok(Some(packet)));
        }
        if ran_out_of_memory() {
            return Err(out_of_memory());
        }
        self.io.error().map_or(Ok(()), Err).reading()?;
        Ok(if code == ffi::AVERROR_EOF { Ok(None) } else { Err(anyhow!("{}", describe(code))) })
    }
}

impl Drop for Demuxer {
    fn drop(&mut self) {
        // SAFETY: this takes null, and leaves our I/O context alone.
        unsafe { ffi::avformat_close_input(&mut self.context) };
    }
}
