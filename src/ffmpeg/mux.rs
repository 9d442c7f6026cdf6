//! Writes streams and packets to a file or a pipe, and checks every step to the last byte.

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result};
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::packet::Mut;
use ffmpeg_next::{Packet, Rational, Rescale, ffi};

use super::avio::Avio;
use super::side_data::SideData;
use super::{
    Chapter, CodecInfo, Encoder, Program, Stream, StreamKind, Tags, allocated, array, check, int, rational, set_int,
    set_option, take_complaints,
};
use crate::io::Output;
use crate::pad::avutil::{PixFmt, string};
use crate::pad::units::{Ratio, Size};

/// One of FFmpeg's muxers.
#[derive(Clone, Copy)]
pub struct MuxerInfo(&'static ffi::AVOutputFormat);

// SAFETY: a muxer's description is static and never changed.
unsafe impl Send for MuxerInfo {}
// SAFETY: as above.
unsafe impl Sync for MuxerInfo {}

impl MuxerInfo {
    pub fn named(name: &str) -> Option<MuxerInfo> {
        let name = CString::new(name).ok()?;
        // SAFETY: a C string in, and null or a static description out.
        unsafe { ffi::av_guess_format(name.as_ptr(), null(), null()).as_ref().map(MuxerInfo) }
    }

    pub fn for_extension(extension: &str) -> Option<MuxerInfo> {
        let name = file_name(extension)?;
        // SAFETY: as in `named`.
        unsafe { ffi::av_guess_format(null(), name.as_ptr(), null()).as_ref().map(MuxerInfo) }
    }

    pub fn name(self) -> String {
        // SAFETY: a static C string.
        unsafe { string(self.0.name) }
    }

    /// The codec that FFmpeg would pick for a stream of `kind` in a file with this extension.
    pub fn usual_codec(self, kind: StreamKind, extension: &str) -> Option<String> {
        let name = file_name(extension)?;
        let medium = match kind {
            StreamKind::Audio => ffi::AVMediaType::AVMEDIA_TYPE_AUDIO,
            StreamKind::Subtitle => ffi::AVMediaType::AVMEDIA_TYPE_SUBTITLE,
            _ => ffi::AVMediaType::AVMEDIA_TYPE_VIDEO,
        };
        // SAFETY: a static description and a C string; the name that comes back is static.
        let codec = unsafe {
            string(ffi::avcodec_get_name(ffi::av_guess_codec(self.0, null(), name.as_ptr(), null(), medium)))
        };
        (codec != "none").then_some(codec)
    }

    /// Whether the muxer has a name for `codec`; `None` if it keeps no list.
    pub fn lists(self, codec: CodecInfo) -> Option<bool> {
        // SAFETY: a static description.
        let answer = unsafe { ffi::avformat_query_codec(self.0, codec.id(), ffi::FF_COMPLIANCE_NORMAL) };
        (answer >= 0).then_some(answer > 0)
    }

    pub fn wants_global_header(self) -> bool {
        self.0.flags & ffi::AVFMT_GLOBALHEADER != 0
    }

    pub fn has_timestamps(self) -> bool {
        self.0.flags & ffi::AVFMT_NOTIMESTAMPS == 0
    }

    pub fn allows_equal_times(self) -> bool {
        self.0.flags & ffi::AVFMT_TS_NONSTRICT != 0
    }

    /// Whether it opens files or connections by itself, as playlists and streaming protocols do.
    pub fn does_own_io(self) -> bool {
        self.0.flags & ffi::AVFMT_NOFILE != 0
    }

    /// Whether the muxer starts up with this as its only stream. Some refuse a codec that they list.
    pub fn starts_with(self, track: StreamCodec<'_>, options: &[(&str, &str)]) -> bool {
        let trial = || -> Result<c_int> {
            let mut muxer = Muxer::new(self)?;
            options.iter().try_for_each(|(key, value)| muxer.set_option(key, value))?;
            muxer.add(track, Rational(1, 25), &Tags::default(), Disposition::empty())?;
            // SAFETY: the memory buffer is closed again before the muxer is dropped.
            unsafe {
                check(ffi::avio_open_dyn_buf(&raw mut (*muxer.context).pb))?;
                let (outcome, mut written) = (ffi::avformat_init_output(muxer.context, null_mut()), null_mut());
                ffi::avio_close_dyn_buf(std::mem::take(&mut (*muxer.context).pb), &mut written);
                ffi::av_free(written.cast());
                check(outcome)
            }
        };
        trial().is_ok()
    }
}

fn file_name(extension: &str) -> Option<CString> {
    extension.chars().all(char::is_alphanumeric).then(|| CString::new(format!("output.{extension}")).ok()).flatten()
}

/// Where an output stream's codec parameters come from.
#[derive(Clone, Copy)]
pub enum StreamCodec<'a> {
    Copied(&'a Stream),
    Encoded(&'a Encoder),
    /// Video in this codec that is not encoded by FFmpeg, or not yet.
    Described(CodecInfo, Size),
    /// A file that travels inside the container.
    Attached(&'a [u8]),
}

/// An output that is being written.
pub struct Muxer {
    context: *mut ffi::AVFormatContext,
    io: Option<Avio>,
}

// SAFETY: the context belongs to this value alone.
unsafe impl Send for Muxer {}

impl Muxer {
    /// A muxer that has no output before [`Muxer::start`].
    pub fn new(format: MuxerInfo) -> Result<Muxer> {
        take_complaints();
        let mut muxer = Muxer { context: null_mut(), io: None };
        // SAFETY: the context is checked before use.
        unsafe {
            check(ffi::avformat_alloc_output_context2(&mut muxer.context, format.0, null(), c"output".as_ptr()))?;
        }
        Ok(muxer)
    }

    pub fn set_option(&mut self, key: &str, value: &str) -> Result<()> {
        // SAFETY: a live context.
        check(unsafe { set_option(self.context, key, value) })
            .map(drop)
            .with_context(|| format!("setting the muxer's {key}"))
    }

    fn stream(&self, index: usize) -> *mut ffi::AVStream {
        // SAFETY: the context owns this many streams.
        unsafe { array((*self.context).streams, (*self.context).nb_streams)[index] }
    }

    /// Adds a stream, and gives its index.
    pub fn add(
        &mut self,
        track: StreamCodec<'_>,
        time_base: Rational,
        tags: &Tags,
        disposition: Disposition,
    ) -> Result<usize> {
        // SAFETY: the new stream belongs to the context, and every source is live.
        unsafe {
            let raw = allocated(ffi::avformat_new_stream(self.context, null()))?;
            let (codec, index) = ((*raw).codecpar, (*raw).index as usize);
            ((*raw).time_base, (*raw).disposition) = (time_base.into(), disposition.bits());
            tags.write(&raw mut (*raw).metadata)?;
            match track {
                StreamCodec::Copied(stream) => {
                    check(ffi::avcodec_parameters_copy(codec, stream.parameters.raw()))?;
                    self.fit_copy_to_container(codec, stream);
                    self.set_side_data(index, &stream.side_data)?;
                }
                StreamCodec::Encoded(encoder) => {
                    check(ffi::avcodec_parameters_from_context(codec, encoder.0.as_ptr()))?;
                    let context = encoder.0.as_ptr();
                    if !(*context).hw_frames_ctx.is_null() {
                        (*codec).format = super::int(&raw const (*context).sw_pix_fmt);
                    }
                    // Under a fixed quantizer the bit rate is a default that means nothing, and muxers would declare it.
                    if (*context).flags & ffi::AV_CODEC_FLAG_QSCALE as c_int != 0 {
                        (*codec).bit_rate = (*context).rc_max_rate;
                    }
                }
                StreamCodec::Described(info, size) => {
                    ((*codec).codec_type, (*codec).codec_id) = (ffi::AVMediaType::AVMEDIA_TYPE_VIDEO, info.id());
                    ((*codec).width, (*codec).height) = (size.width as c_int, size.height as c_int);
                    (*codec).format = PixFmt::known("yuv420p").raw();
                }
                StreamCodec::Attached(bytes) => {
                    (*codec).codec_type = ffi::AVMediaType::AVMEDIA_TYPE_ATTACHMENT;
                    (*codec).extradata =
                        allocated(ffi::av_mallocz(bytes.len() + ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize))?.cast();
                    (*codec).extradata.copy_from(bytes.as_ptr(), bytes.len());
                    (*codec).extradata_size = bytes.len() as c_int;
                }
            }
            (*raw).sample_aspect_ratio = match track {
                StreamCodec::Copied(Stream { sar: Some(sar), .. }) => rational(Some(*sar)),
                _ => (*codec).sample_aspect_ratio,
            };
            (*codec).sample_aspect_ratio = (*raw).sample_aspect_ratio;
            Ok(index)
        }
    }

    /// Clears the fields that mean something only in the container that the stream came from.
    ///
    /// # Safety
    /// `codec` is the live parameters of one of our streams.
    unsafe fn fit_copy_to_container(&self, codec: *mut ffi::AVCodecParameters, stream: &Stream) {
        // SAFETY: the caller's promise; the muxer's table is null or static.
        unsafe {
            let table = (*(*self.context).oformat).codec_tag;
            let id = int(&raw const (*codec).codec_id);
            if stream.kind != StreamKind::Data
                && (table.is_null() || ffi::av_codec_get_id(table, (*codec).codec_tag) as c_int != id)
            {
                (*codec).codec_tag = 0;
            }
            let is_mp3 = id == ffi::AVCodecID::AV_CODEC_ID_MP3 as c_int;
            if id == ffi::AVCodecID::AV_CODEC_ID_AC3 as c_int
                || (is_mp3 && matches!((*codec).block_align, 1 | 576 | 1152))
            {
                (*codec).block_align = 0;
            }
            let is_adts = id == ffi::AVCodecID::AV_CODEC_ID_AAC as c_int && stream.extradata.is_empty();
            match &*string((*(*self.context).oformat).name) {
                // Newer muxers take AAC with ADTS headers only under this tag.
                "avi" | "asf" if is_adts && cfg!(ffmpeg_7_0) => (*codec).codec_tag = 0x1610,
                // FLV knows mono and stereo. For another layout, FFmpeg 9 tries an extension, and aborts on older codecs.
                "flv" if matches!(stream.channels(), 1 | 2) => {
                    ffi::av_channel_layout_uninit(&raw mut (*codec).ch_layout);
                    ffi::av_channel_layout_default(&raw mut (*codec).ch_layout, stream.channels());
                }
                _ => {}
            }
        }
    }

    pub fn set_side_data(&mut self, index: usize, side_data: &SideData) -> Result<()> {
        let raw = self.stream(index);
        for (kind, bytes) in &side_data.0 {
            // SAFETY: the new entry, which replaces any of its kind, has room for the bytes.
            unsafe {
                #[cfg(ffmpeg_6_1)]
                let data = {
                    let (list, count) =
                        (&raw mut (*(*raw).codecpar).coded_side_data, &raw mut (*(*raw).codecpar).nb_coded_side_data);
                    (*allocated(av_packet_side_data_new(list, count, *kind, bytes.len(), 0))?).data
                };
                #[cfg(not(ffmpeg_6_1))]
                let data = allocated(av_stream_new_side_data(raw, *kind, bytes.len()))?;
                data.copy_from(bytes.as_ptr(), bytes.len());
            }
        }
        Ok(())
    }

    pub fn set_rate(&mut self, index: usize, rate: Option<Ratio>) {
        // SAFETY: a live stream.
        unsafe { (*self.stream(index)).avg_frame_rate = rational(rate) };
    }

    /// Clears the count of samples that players skip at the start, if they last over `seconds`.
    pub fn forget_padding_over(&mut self, index: usize, seconds: f64) {
        // SAFETY: a live stream.
        unsafe {
            let codec = (*self.stream(index)).codecpar;
            if f64::from((*codec).initial_padding) > seconds * f64::from((*codec).sample_rate) {
                (*codec).initial_padding = 0;
            }
        }
    }

    pub fn set_id(&mut self, index: usize, id: i32) {
        // SAFETY: a live stream.
        unsafe { (*self.stream(index)).id = id };
    }

    pub fn set_codec_tag(&mut self, index: usize, tag: [u8; 4]) {
        // SAFETY: a live stream.
        unsafe { (*(*self.stream(index)).codecpar).codec_tag = u32::from_le_bytes(tag) };
    }

    pub fn set_field_order(&mut self, index: usize, order: i32) {
        // SAFETY: a live stream.
        unsafe { set_int(&raw mut (*(*self.stream(index)).codecpar).field_order, order) };
    }

    pub fn set_tags(&mut self, tags: &Tags) -> Result<()> {
        // SAFETY: a live context.
        unsafe { tags.write(&raw mut (*self.context).metadata) }
    }

    /// Adds a programme, whose streams have their indices in the output.
    pub fn add_program(&mut self, program: &Program) -> Result<()> {
        // SAFETY: the new programme belongs to the context, which checks each index.
        unsafe {
            let raw = allocated(ffi::av_new_program(self.context, program.number))?;
            for &index in &program.streams {
                ffi::av_program_add_stream_index(self.context, program.number, index as _);
            }
            program.tags.write(&raw mut (*raw).metadata)
        }
    }

    /// Passes a stream of data off as GoPro's, the one kind that the MP4 muxer writes.
    pub fn disguise(&mut self, index: usize) {
        // SAFETY: a live stream.
        unsafe {
            let codec = (*self.stream(index)).codecpar;
            ((*codec).codec_type, (*codec).codec_id) =
                (ffi::AVMediaType::AVMEDIA_TYPE_DATA, ffi::AVCodecID::AV_CODEC_ID_BIN_DATA);
        }
        self.set_codec_tag(index, *b"gpmd");
    }

    pub fn add_chapter(&mut self, chapter: &Chapter) -> Result<()> {
        // SAFETY: the chapter is allocated as FFmpeg would, and the context frees it.
        unsafe {
            let raw = allocated(ffi::av_mallocz(size_of::<ffi::AVChapter>()))?.cast::<ffi::AVChapter>();
            let (list, count) = (&raw mut (*self.context).chapters, &raw mut (*self.context).nb_chapters);
            check(ffi::av_dynarray_add_nofree(list.cast(), count.cast(), raw.cast()))?;
            ((*raw).id, (*raw).time_base, (*raw).start, (*raw).end) =
                (chapter.id, chapter.time_base.into(), chapter.start, chapter.end);
            chapter.tags.write(&raw mut (*raw).metadata)
        }
    }

    /// Writes the header.
    pub fn start(&mut self, output: Output) -> Result<()> {
        take_complaints();
        let io = self.io.insert(Avio::writing(output)?);
        // SAFETY: a live context, and an I/O context that outlives it.
        unsafe {
            (*self.context).pb = io.raw();
            check(ffi::avformat_write_header(self.context, null_mut())).map(drop)
        }
    }

    /// The time base that the muxer settled on in [`Muxer::start`].
    pub fn time_base(&self, index: usize) -> Rational {
        // SAFETY: a live stream.
        unsafe { (*self.stream(index)).time_base.into() }
    }

    /// What to add to the timestamps of a stream, in its time base, for them to read back unchanged.
    ///
    /// Matroska's readers take Opus's delay off, and FFmpeg 5.1's writer does not put it on.
    pub fn missing_delay(&self, index: usize) -> i64 {
        // SAFETY: a live context and stream.
        let (format, codec) = unsafe { (string((*(*self.context).oformat).name), (*self.stream(index)).codecpar) };
        // SAFETY: the stream's live parameters.
        let (id, samples) = unsafe { (int(&raw const (*codec).codec_id), (*codec).initial_padding) };
        let affected = cfg!(not(ffmpeg_6_0))
            && ["matroska", "webm"].contains(&&*format)
            && id == ffi::AVCodecID::AV_CODEC_ID_OPUS as c_int;
        if affected { samples.rescale(Rational(1, 48_000), self.time_base(index)) } else { 0 }
    }

    /// Queues a packet. FFmpeg waits at most ten seconds of media for a stream that has gone quiet.
    pub fn write(&mut self, mut packet: Packet) -> Result<()> {
        // SAFETY: a started context and a live packet. The crate's own call refuses packets with only side data.
        check(unsafe { ffi::av_interleaved_write_frame(self.context, packet.as_mut_ptr()) }).map(drop)
    }

    /// Writes the trailer, and all that is still in the buffer.
    pub fn finish(self) -> Result<()> {
        // SAFETY: a started context.
        unsafe {
            check(ffi::av_write_trailer(self.context))?;
            ffi::avio_flush((*self.context).pb);
            check((*(*self.context).pb).error).map(drop)
        }
    }
}

impl Drop for Muxer {
    fn drop(&mut self) {
        // SAFETY: null or ours. The I/O context is not its to free, and goes after it.
        unsafe { ffi::avformat_free_context(self.context) };
    }
}

// Declared again with integers in place of enums.
unsafe extern "C" {
    #[cfg(ffmpeg_6_1)]
    fn av_packet_side_data_new(
        list: *mut *mut ffi::AVPacketSideData,
        count: *mut c_int,
        kind: c_int,
        size: usize,
        flags: c_int,
    ) -> *mut ffi::AVPacketSideData;
    #[cfg(not(ffmpeg_6_1))]
    fn av_stream_new_side_data(stream: *mut ffi::AVStream, kind: c_int, size: usize) -> *mut u8;
}
