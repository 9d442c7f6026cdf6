//! `AVIOContext`s over our own inputs and outputs. FFmpeg opens no file by name, but for the parts of a playlist.

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Seek, SeekFrom, Write};

use anyhow::Result;
use ffmpeg_next::ffi;

use super::{allocated, array};
use crate::io::{Input, Output};

/// The sizes that FFmpeg's own file protocol has.
const READ_BYTES: usize = 32 << 10;
const WRITE_BYTES: usize = 256 << 10;

#[cfg(ffmpeg_7_0)]
type Written = *const u8;
#[cfg(not(ffmpeg_7_0))]
type Written = *mut u8;

/// The last bytes that were read from a pipe: [`TAIL_BYTES`] or more, if it has had so many.
type Tail = Vec<u8>;
const TAIL_BYTES: usize = 64 << 10;

/// What a context's `opaque` points at.
enum End {
    Input(Input, Option<Tail>),
    Output(Output),
}

/// An I/O context that owns its buffer and its [`End`].
pub struct Avio(*mut ffi::AVIOContext);

impl Avio {
    pub fn reading(input: Input) -> Result<Avio> {
        let is_seekable = input.length().is_some();
        Avio::new(End::Input(input, (!is_seekable).then(Tail::new)), READ_BYTES, is_seekable)
    }

    pub fn writing(output: Output) -> Result<Avio> {
        let is_file = output.is_file();
        let avio = Avio::new(End::Output(output), WRITE_BYTES, is_file)?;
        if is_file {
            // SAFETY: a live context. Without this, the muxer flushes after each packet, which only a pipe needs.
            unsafe { (*avio.0).min_packet_size = WRITE_BYTES as c_int };
        }
        Ok(avio)
    }

    fn new(end: End, bytes: usize, is_seekable: bool) -> Result<Avio> {
        let writes = matches!(end, End::Output(_));
        // SAFETY: the buffer is FFmpeg's own, as it may replace it. The context is checked before it gets its `End`.
        unsafe {
            let buffer = allocated(ffi::av_malloc(bytes))?;
            let raw = ffi::avio_alloc_context(
                buffer.cast(),
                bytes as c_int,
                writes.into(),
                std::ptr::null_mut(),
                if writes { None } else { Some(read) },
                if writes { Some(write) } else { None },
                if is_seekable { Some(seek) } else { None },
            );
            let raw = allocated(raw).inspect_err(|_| ffi::av_free(buffer))?;
            (*raw).opaque = Box::into_raw(Box::new(end)).cast();
            Ok(Avio(raw))
        }
    }

    pub fn raw(&self) -> *mut ffi::AVIOContext {
        self.0
    }

    /// The last bytes that a pipe has given. After this call, no more are kept.
    pub fn take_tail(&self) -> Option<Vec<u8>> {
        // SAFETY: the `End` is ours, and no callback is running, as a context is used by one thread at a time.
        match unsafe { &mut *(*self.0).opaque.cast() } {
            End::Input(_, tail) => tail.take(),
            End::Output(_) => None,
        }
    }

    /// The error that the operating system gave, if a read or a write failed there.
    pub fn error(&self) -> Option<io::Error> {
        // SAFETY: a live context.
        let code = unsafe { (*self.0).error };
        (-4096..0).contains(&code).then(|| io::Error::from_raw_os_error(-code))
    }
}

impl Read for Avio {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        // SAFETY: a live context, and room for this many bytes.
        match unsafe { ffi::avio_read(self.0, bytes.as_mut_ptr(), bytes.len().min(1 << 30) as c_int) } {
            count @ 1.. => Ok(count as usize),
            _ => self.error().map_or(Ok(0), Err),
        }
    }
}

impl Drop for Avio {
    fn drop(&mut self) {
        // SAFETY: all three are ours, and are freed once.
        unsafe {
            drop(Box::from_raw((*self.0).opaque.cast::<End>()));
            ffi::av_free((*self.0).buffer.cast());
            ffi::avio_context_free(&mut self.0);
        }
    }
}

fn code(error: &io::Error) -> c_int {
    -error.raw_os_error().unwrap_or(libc::EINVAL)
}

unsafe extern "C" fn read(opaque: *mut c_void, buffer: *mut u8, length: c_int) -> c_int {
    // SAFETY: FFmpeg passes the `End` that it was given, from one thread at a time, and room for `length` bytes.
    let (end, bytes) = unsafe { (&mut *opaque.cast(), std::slice::from_raw_parts_mut(buffer, length as usize)) };
    let End::Input(input, tail) = end else { return -libc::EBADF };
    match input.read(bytes) {
        Ok(0) => ffi::AVERROR_EOF,
        Ok(count) => {
            if let Some(tail) = tail {
                tail.drain(..if tail.len() > 4 * TAIL_BYTES { tail.len() - TAIL_BYTES } else { 0 });
                tail.extend_from_slice(&bytes[..count]);
            }
            count as c_int
        }
        Err(error) => code(&error),
    }
}

unsafe extern "C" fn write(opaque: *mut c_void, buffer: Written, length: c_int) -> c_int {
    // SAFETY: as in `read`.
    let (end, bytes) = unsafe { (&mut *opaque.cast(), array(buffer, length)) };
    let End::Output(output) = end else { return -libc::EBADF };
    output.write_all(bytes).map_or_else(|error| code(&error), |()| length)
}

unsafe extern "C" fn seek(opaque: *mut c_void, offset: i64, whence: c_int) -> i64 {
    // SAFETY: as in `read`.
    let end: &mut End = unsafe { &mut *opaque.cast() };
    let to = match (whence & !ffi::AVSEEK_FORCE, u64::try_from(offset)) {
        (ffi::AVSEEK_SIZE, _) => None,
        (libc::SEEK_SET, Ok(position)) => Some(SeekFrom::Start(position)),
        (libc::SEEK_CUR, _) => Some(SeekFrom::Current(offset)),
        (libc::SEEK_END, _) => Some(SeekFrom::End(offset)),
        _ => return (-libc::EINVAL).into(),
    };
    let outcome = match (end, to) {
        (End::Input(input, _), Some(to)) => input.seek(to),
        (End::Output(output), Some(to)) => output.seek(to),
        (End::Input(input, _), None) => Ok(input.length().unwrap_or(0)),
        (End::Output(output), None) => output.length(),
    };
    outcome.map_or_else(|error| code(&error).into(), |position| position as i64)
}
