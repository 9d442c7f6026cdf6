//! libavfilter, which is loaded only for a job that filters: it and what it links would slow every start down.
//!
//! Graphs are linked filter by filter and options are set one by one, so no value is ever read as a graph's syntax.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::fs;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use ffmpeg_next::ffi;
use libloading::Library;

use super::{AvFrame, Picture, allocated, check, log, set_option, take_complaints};
use crate::diagnostics::{ErrorCode, OrCode, coded};
use crate::io::NO_SCRATCH;
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::units::{Rect, Size};

/// libavfilter's major version has been this far behind libavcodec's in every release.
const VERSIONS_BEHIND: u32 = 51;

type Raw = *mut c_void;

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn load(file: &str) -> Result<Api, libloading::Error> {
                // SAFETY: this is the libavfilter of the FFmpeg that is loaded, and these are its headers' signatures.
                unsafe {
                    let library = Library::new(file)?;
                    Ok(Api { $($name: *library.get(stringify!($name))?,)* _library: library })
                }
            }
        }
    };
}

api! {
    avfilter_get_by_name(*const c_char) -> Raw;
    avfilter_graph_alloc() -> Raw;
    avfilter_graph_alloc_filter(Raw, Raw, *const c_char) -> Raw;
    avfilter_init_str(Raw, *const c_char) -> c_int;
    avfilter_link(Raw, c_uint, Raw, c_uint) -> c_int;
    avfilter_graph_config(Raw, Raw) -> c_int;
    avfilter_graph_free(*mut Raw);
    av_buffersrc_add_frame_flags(Raw, *mut ffi::AVFrame, c_int) -> c_int;
    av_buffersink_get_frame(Raw, *mut ffi::AVFrame) -> c_int;
}

fn api() -> Result<&'static Api> {
    static API: OnceLock<Result<Api, String>> = OnceLock::new();
    let file = crate::os::library_file("avfilter", (ffmpeg_next::codec::version() >> 16) - VERSIONS_BEHIND);
    let loaded = API.get_or_init(|| Api::load(&file).map_err(|cause| format!("{:#}", anyhow::Error::from(cause))));
    loaded
        .as_ref()
        .map_err(|cause| coded!(Unsupported, "{file} cannot be loaded ({cause}); install FFmpeg's libavfilter"))
}

/// The value of an option. Files last only until the graph is set up, by when filters have read them.
enum Value {
    Text(String),
    File(&'static str, Vec<u8>),
    Folder(Vec<Vec<u8>>),
}

/// One filter with its options.
pub struct Filter {
    name: &'static str,
    options: Vec<(&'static str, Value)>,
}

impl Filter {
    pub fn new(name: &'static str) -> Filter {
        Filter { name, options: Vec::new() }
    }

    /// Makes the filter before it give this format.
    pub fn format(format: PixFmt) -> Filter {
        Filter::new("format").with("pix_fmts", format)
    }

    pub fn with(self, key: &'static str, value: impl ToString) -> Filter {
        self.with_value(key, Value::Text(value.to_string()))
    }

    pub fn with_file(self, key: &'static str, extension: &'static str, bytes: Vec<u8>) -> Filter {
        self.with_value(key, Value::File(extension, bytes))
    }

    pub fn with_folder(self, key: &'static str, files: Vec<Vec<u8>>) -> Filter {
        self.with_value(key, Value::Folder(files))
    }

    fn with_value(mut self, key: &'static str, value: Value) -> Filter {
        self.options.push((key, value));
        self
    }
}

impl Value {
    /// As the filter gets it, with any file in `scratch`.
    fn text(&self, scratch: &mut Option<tempfile::TempDir>) -> std::io::Result<String> {
        let mut folder = || std::io::Result::Ok(scratch.insert(tempfile::tempdir()?).path().to_owned());
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        match self {
            Value::Text(text) => Ok(text.clone()),
            Value::File(extension, bytes) => {
                let path = folder()?.join("input").with_extension(extension);
                fs::write(&path, bytes).map(|()| shown(&path))
            }
            Value::Folder(files) => {
                let path = folder()?;
                let mut files = files.iter().enumerate();
                files.try_for_each(|(number, bytes)| fs::write(path.join(number.to_string()), bytes))?;
                Ok(shown(&path))
            }
        }
    }
}

/// A chain of filters for pictures of one format and size. Its clock counts milliseconds.
pub struct Graph {
    api: &'static Api,
    raw: Raw,
    source: Raw,
    sink: Raw,
}

// SAFETY: the graph belongs to this value alone.
unsafe impl Send for Graph {}

impl Graph {
    pub fn new(filters: Vec<Filter>, format: PixFmt, size: Size, tags: ColorTags) -> Result<Graph> {
        let names: Vec<_> = filters.iter().map(|filter| filter.name).filter(|name| *name != "format").collect();
        let api = api().with_context(|| format!("the filter {} is needed", names.first().unwrap_or(&"format")))?;
        take_complaints();
        // SAFETY: the result is checked.
        let raw = allocated(unsafe { (api.avfilter_graph_alloc)() })?;
        let mut graph = Graph { api, raw, source: null_mut(), sink: null_mut() };
        // SAFETY: a graph has a class.
        check(unsafe { set_option(raw, "threads", &rayon::current_num_threads().to_string()) })?;
        let mut source = Filter::new("buffer").with("video_size", size).with("pix_fmt", format);
        if cfg!(ffmpeg_7_0) {
            source = source.with("colorspace", tags.matrix.0);
            source = source.with("range", tags.full_range.map_or(0, |full| 1 + u8::from(full)));
        }
        graph.source = graph.add(&source.with("time_base", "1/1000").with("pixel_aspect", "1/1"))?;
        graph.sink = graph.source;
        for filter in filters.iter().chain([&Filter::new("buffersink")]) {
            let next = graph.add(filter)?;
            // SAFETY: two filters of this graph.
            check(unsafe { (api.avfilter_link)(graph.sink, 0, next, 0) })?;
            graph.sink = next;
        }
        // SAFETY: a live graph.
        let configured = check(unsafe { (api.avfilter_graph_config)(raw, null_mut()) });
        configured.with_context(|| format!("FFmpeg's {} cannot take {size} {format}", names.join(", "))).map(|_| graph)
    }

    fn add(&mut self, Filter { name, options }: &Filter) -> Result<Raw> {
        let (api, c_name) = (self.api, CString::new(*name)?);
        // SAFETY: a C string.
        let kind = unsafe { (api.avfilter_get_by_name)(c_name.as_ptr()) };
        if kind.is_null() {
            return Err(coded!(
                Unsupported,
                "this FFmpeg lacks the filter {name}; use a build that has it, as Debian's does"
            ));
        }
        // SAFETY: a live graph, which owns the new filter, and a kind that it knows.
        let filter = allocated(unsafe { (api.avfilter_graph_alloc_filter)(self.raw, kind, c_name.as_ptr()) })?;
        let mut scratches = Vec::new();
        for (key, value) in options {
            let mut scratch = None;
            let text = value.text(&mut scratch).context(NO_SCRATCH).or_code(ErrorCode::WriteFailed)?;
            scratches.push(scratch);
            // SAFETY: a filter has a class.
            check(unsafe { set_option(filter, key, &text) }).with_context(|| format!("{name} refuses its {key}"))?;
        }
        // SAFETY: a filter that is not yet set up.
        check(unsafe { (api.avfilter_init_str)(filter, null()) }).with_context(|| format!("{name} cannot start"))?;
        Ok(filter)
    }

    /// Takes a frame, or with `None` the end, and gives those that are ready.
    pub fn push(&mut self, mut frame: Option<AvFrame>) -> Result<Vec<AvFrame>> {
        let raw = frame.as_mut().map_or(null_mut(), AvFrame::raw_mut);
        // SAFETY: the graph's source, which takes the frame's buffers over.
        check(unsafe { (self.api.av_buffersrc_add_frame_flags)(self.source, raw, 0) })?;
        let mut ready = Vec::new();
        loop {
            let mut frame = AvFrame::new()?;
            // SAFETY: the graph's sink, and an empty frame.
            match unsafe { (self.api.av_buffersink_get_frame)(self.sink, frame.raw_mut()) } {
                code if code == -libc::EAGAIN || code == ffi::AVERROR_EOF => return Ok(ready),
                code => ready.push(check(code).map(|_| frame)?),
            }
        }
    }

    /// What filters that hold nothing back make of `picture`. It then has these `tags`.
    pub fn run(&mut self, picture: Picture, tags: ColorTags) -> Result<Picture> {
        let frame = AvFrame::holding(picture, 0)?;
        self.push(Some(frame))?.pop().context("a filter gave no frame")?.into_picture(tags)
    }

    /// Lets a filter that works in place draw on a `part` of `frame`, which has the graph's size.
    /// Gives the frame back, with all that the filter has logged.
    pub fn draw(&mut self, mut frame: AvFrame, part: Rect) -> Result<(AvFrame, Vec<String>)> {
        let raw = frame.raw_mut();
        // SAFETY: a live frame, which gets pixels of its own if it shares them.
        let whole =
            unsafe { check(ffi::av_frame_make_writable(raw)).map(|_| ((*raw).data, (*raw).width, (*raw).height)) }?;
        frame.crop(part)?;
        // SAFETY: a live frame.
        let start = unsafe { (*frame.raw_mut()).data };
        let mut drawn = Ok(Vec::new());
        let lines = log::filter_lines(|| drawn = self.push(Some(frame)));
        let mut frame = drawn?.pop().context("a filter gave no frame")?;
        // SAFETY: a frame whose planes start where they did has the same buffers, which hold the whole picture.
        unsafe {
            let raw = frame.raw_mut();
            anyhow::ensure!((*raw).data == start, "a filter did not draw in place");
            ((*raw).data, (*raw).width, (*raw).height) = whole;
        }
        Ok((frame, lines))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: ours, and freed once, with its filters.
        unsafe { (self.api.avfilter_graph_free)(&mut self.raw) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_that_is_missing_is_named() {
        let filters = vec![Filter::new("null"), Filter::new("no_such_filter")];
        let error = Graph::new(filters, PixFmt::known("gray"), Size::new(4, 4), ColorTags::NONE).err().unwrap();
        assert!(error.to_string().contains("lacks the filter no_such_filter"), "{error}");
        assert_eq!(ErrorCode::of(&error), ErrorCode::Unsupported);
    }
}
