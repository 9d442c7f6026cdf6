//! Metadata dictionaries, as bytes: a tag need not be UTF-8.

use std::ffi::{CStr, CString};

use anyhow::Result;
use ffmpeg_next::ffi;

use super::check;

/// Keys with their values. Keys compare without case, as in FFmpeg.
#[derive(Debug, Clone, Default)]
pub struct Tags(Vec<(CString, CString)>);

impl Tags {
    /// # Safety
    /// `dictionary` is null or live.
    pub(super) unsafe fn read(dictionary: *const ffi::AVDictionary) -> Tags {
        let (mut tags, mut entry) = (Vec::new(), std::ptr::null_mut());
        loop {
            // SAFETY: the caller's promise; an entry holds two C strings.
            unsafe {
                entry = ffi::av_dict_get(dictionary, c"".as_ptr(), entry, ffi::AV_DICT_IGNORE_SUFFIX);
                let Some(found) = entry.as_ref() else { return Tags(tags) };
                tags.push((CStr::from_ptr(found.key).to_owned(), CStr::from_ptr(found.value).to_owned()));
            }
        }
    }

    /// # Safety
    /// `dictionary` points at a null or live dictionary.
    pub(super) unsafe fn write(&self, dictionary: *mut *mut ffi::AVDictionary) -> Result<()> {
        self.0.iter().try_for_each(|(key, value)| {
            // SAFETY: the caller's promise; FFmpeg copies both strings.
            check(unsafe { ffi::av_dict_set(dictionary, key.as_ptr(), value.as_ptr(), 0) }).map(drop)
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(key, _)| key.to_string_lossy().into_owned())
    }

    pub fn get(&self, key: &str) -> Option<String> {
        let found = self.0.iter().find(|(known, _)| known.to_string_lossy().eq_ignore_ascii_case(key));
        found.map(|(_, value)| value.to_string_lossy().into_owned())
    }

    /// Adds a tag, unless there is one with this key.
    pub fn suggest(&mut self, key: &str, value: &str) {
        if let (None, Ok(key), Ok(value)) = (self.get(key), CString::new(key), CString::new(value)) {
            self.0.push((key, value));
        }
    }

    /// Drops the tags whose key, in lower case, is `unwanted`.
    pub fn without(mut self, unwanted: impl Fn(&str) -> bool) -> Tags {
        self.0.retain(|(key, _)| !unwanted(&key.to_string_lossy().to_ascii_lowercase()));
        self
    }
}
