//! Streams and chapters, as plain values that outlive their demuxer.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;

use anyhow::{Context, Result};
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{Rational, ffi};

use super::side_data::SideData;
use super::{CodecInfo, Tags, allocated, array, check, int, ratio, read_color};
use crate::pad::avutil::string;
use crate::pad::color::ColorTags;
use crate::pad::units::{Ratio, Size};

unsafe extern "C" {
    // Declared again with an integer in place of the enum.
    safe fn avcodec_get_name(id: c_int) -> *const std::ffi::c_char;
}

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
    /// By the codes of the codec's standard, or negative.
    pub profile: i32,
    pub level: i32,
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
    pub(super) parameters: Arc<Parameters>,
}

/// All that a decoder or a muxer needs to know of a stream's codec.
pub(super) struct Parameters(*mut ffi::AVCodecParameters);

// SAFETY: the parameters are a private copy that is never changed once it is shared.
unsafe impl Send for Parameters {}
// SAFETY: as above.
unsafe impl Sync for Parameters {}

impl Parameters {
    fn new() -> Result<Parameters> {
        // SAFETY: the result is checked.
        allocated(unsafe { ffi::avcodec_parameters_alloc() }).map(Parameters)
    }

    pub fn raw(&self) -> *const ffi::AVCodecParameters {
        self.0
    }
}

impl Drop for Parameters {
    fn drop(&mut self) {
        // SAFETY: ours, and freed once.
        unsafe { ffi::avcodec_parameters_free(&mut self.0) };
    }
}

impl Stream {
    /// A stream that no demuxer has described: pictures of `size`, or sound in stereo at 48 kHz.
    pub fn new(index: usize, kind: StreamKind, codec: &str, size: Size) -> Result<Stream> {
        let info = CodecInfo::find(codec).with_context(|| format!("this FFmpeg does not know {codec}"))?;
        let parameters = Parameters::new()?;
        // SAFETY: new parameters.
        unsafe {
            let raw = parameters.0;
            (*raw).codec_id = info.id();
            (*raw).codec_type = ffi::avcodec_get_type(info.id());
            ((*raw).width, (*raw).height) = (size.width as c_int, size.height as c_int);
            if kind == StreamKind::Audio {
                (*raw).sample_rate = 48_000;
                ffi::av_channel_layout_default(&raw mut (*raw).ch_layout, 2);
            }
        }
        Ok(Stream {
            index,
            id: 0,
            kind,
            codec: codec.to_owned(),
            codec_tag: [0; 4],
            profile: -1,
            level: -1,
            time_base: Rational(1, 25),
            rate: None,
            average_rate: None,
            start: None,
            end: None,
            disposition: Disposition::empty(),
            tags: Tags::default(),
            side_data: SideData::default(),
            size,
            sar: None,
            color: ColorTags::NONE,
            field_order: 0,
            extradata: Vec::new(),
            cover: Vec::new(),
            parameters: Arc::new(parameters),
        })
    }

    /// The same stream, with this configuration for its decoder.
    pub(super) fn with_extradata(self, bytes: &[u8]) -> Result<Stream> {
        if bytes.is_empty() {
            return Ok(self);
        }
        let (parameters, length) = (Parameters::new()?, c_int::try_from(bytes.len())?);
        // SAFETY: new parameters, which own the new block. That has the padding that decoders read into.
        unsafe {
            let raw = parameters.0;
            check(ffi::avcodec_parameters_copy(raw, self.parameters.raw()))?;
            let block = allocated(ffi::av_mallocz(bytes.len() + ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize))?;
            block.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            ffi::av_free((*raw).extradata.cast());
            ((*raw).extradata, (*raw).extradata_size) = (block.cast(), length);
        }
        Ok(Stream { extradata: bytes.to_vec(), parameters: Arc::new(parameters), ..self })
    }

    pub fn sample_rate(&self) -> i32 {
        // SAFETY: live parameters.
        unsafe { (*self.parameters.raw()).sample_rate }
    }

    pub fn channels(&self) -> i32 {
        // SAFETY: live parameters.
        unsafe { (*self.parameters.raw()).ch_layout.nb_channels }
    }

    /// Whether its top field comes first, if the container says that it is interlaced.
    pub fn top_field_first(&self) -> Option<bool> {
        // `AVFieldOrder` is tt, bb, tb and bt from 2 on.
        matches!(self.field_order, 2..=5).then_some(matches!(self.field_order, 2 | 4))
    }

    /// Whether it runs along with the others, and is not a file in the header.
    pub fn is_track(&self) -> bool {
        !matches!(self.kind, StreamKind::Cover | StreamKind::Attachment)
    }

    /// Whether it holds subtitles as text, and not as bitmaps.
    pub fn is_text(&self) -> bool {
        CodecInfo::find(&self.codec).is_some_and(CodecInfo::is_text)
    }

    /// The stream as messages name it.
    pub fn label(&self) -> String {
        let kind = match self.kind {
            StreamKind::Video => "video",
            StreamKind::Cover => "cover art",
            StreamKind::Audio => "audio",
            StreamKind::Subtitle => "subtitle",
            StreamKind::Attachment => "attachment",
            StreamKind::Data => "data",
        };
        let name = match self.tags.get("filename") {
            Some(name) => name,
            None if self.codec == "none" && !self.codec_tag.iter().all(|byte| *byte >= b' ') => {
                format!("type 0x{:02X}", u32::from_le_bytes(self.codec_tag))
            }
            None if self.codec == "none" => String::from_utf8_lossy(&self.codec_tag).into_owned(),
            None => self.codec.clone(),
        };
        format!("{kind} stream {} ({})", self.index, name.escape_debug())
    }
}

/// A broadcast's service.
#[derive(Clone)]
pub struct Program {
    pub number: i32,
    /// The PID of its map table.
    pub table_id: i32,
    /// The indices of its streams.
    pub streams: Vec<usize>,
    pub tags: Tags,
}

/// A chapter mark.
#[derive(Clone)]
pub struct Chapter {
    pub(super) id: i64,
    pub time_base: Rational,
    pub start: i64,
    pub end: i64,
    pub tags: Tags,
}

pub(super) fn known(time: i64) -> Option<i64> {
    (time != ffi::AV_NOPTS_VALUE).then_some(time)
}

/// # Safety
/// `raw` is a stream of the open `context`.
pub(super) unsafe fn describe(context: *mut ffi::AVFormatContext, raw: *mut ffi::AVStream) -> Result<Stream> {
    // SAFETY: the caller's promise; each array comes with its length.
    unsafe {
        let (codec, disposition) = ((*raw).codecpar, Disposition::from_bits_retain((*raw).disposition));
        #[cfg(ffmpeg_6_1)]
        let side_data = array((*codec).coded_side_data, (*codec).nb_coded_side_data);
        #[cfg(not(ffmpeg_6_1))]
        let side_data = array((*raw).side_data, (*raw).nb_side_data);
        let parameters = Parameters::new()?;
        check(ffi::avcodec_parameters_copy(parameters.0, codec))?;
        Ok(Stream {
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
            level: (*codec).level,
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
            parameters: Arc::new(parameters),
        })
    }
}
