//! The headers of PBM, PGM, PPM and PAM.

use super::note_trailing;
use crate::metadata::bytes::be;
use crate::metadata::{Metadata, Native, Text};

pub const MAXVAL: &[u8] = b"maxval";
const PAM_TYPES: [&[u8]; 3] = [b"BLACKANDWHITE", b"GRAYSCALE", b"RGB"];

/// The words of a header, which have comments between them.
struct Words<'a> {
    rest: &'a [u8],
    comments: Vec<Text>,
}

impl<'a> Words<'a> {
    fn take(&mut self, is_end: impl Fn(u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().position(|&b| is_end(b)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with(b"#") {
            let comment = &self.take(|byte| matches!(byte, b'\n' | b'\r'))[1..];
            self.comments.push(Text::comment(comment.strip_prefix(b" ").unwrap_or(comment)));
            self.rest = self.rest.trim_ascii_start();
        }
        Some(self.take(|byte| byte.is_ascii_whitespace() || byte == b'#')).filter(|word| !word.is_empty())
    }

    fn number(&mut self) -> Option<usize> {
        str::from_utf8(self.word()?).ok()?.parse::<u32>().ok().map(|number| number as usize)
    }
}

pub fn read(file: &[u8], found: &mut Metadata) -> Option<()> {
    let (kind, mut words) = (file[1], Words { rest: &file[2..], comments: Vec::new() });
    let (mut width, mut height, mut samples, mut largest) = (0, 0, if kind == b'6' { 3 } else { 1 }, 1);
    if kind == b'7' {
        loop {
            match words.word()? {
                b"WIDTH" => width = words.number()?,
                b"HEIGHT" => height = words.number()?,
                b"DEPTH" => samples = words.number()?,
                b"MAXVAL" => largest = words.number()?,
                b"ENDHDR" => break,
                _ => {
                    let name = words.take(|byte| byte == b'\n').trim_ascii();
                    if !name.is_empty() && !PAM_TYPES.contains(&name.strip_suffix(b"_ALPHA").unwrap_or(name)) {
                        found.lose(format!("tuple type {}", name[..name.len().min(40)].escape_ascii()));
                    }
                }
            }
        }
    } else {
        (width, height) = (words.number()?, words.number()?);
        largest = if matches!(kind, b'1' | b'4') { 1 } else { words.number()? };
    }
    found.texts = words.comments;
    let is_bitmap = largest == 1 && matches!(kind, b'1' | b'4' | b'7') && samples == 1;
    // FFmpeg scales samples up to all of their one or two bytes. With a bit to spare, that can be undone exactly.
    if kind != b'7' && !is_bitmap && matches!(largest, 1..128 | 256..32768) {
        found.native.push(Native::new(Some("maxval"), MAXVAL, &(largest as u16).to_be_bytes()));
    } else if !is_bitmap && !matches!(largest, 255 | 65535) {
        found.lose(format!("maxval of {largest}"));
    }
    let row = match kind {
        b'1'..=b'3' => return Some(()),
        b'4' => width.div_ceil(8),
        _ => width.checked_mul(samples)?.checked_mul(if largest > 255 { 2 } else { 1 })?,
    };
    match words.rest.get(1..)?.get(row.checked_mul(height)?..)? {
        [b'P', b'1'..=b'7', ..] => found.lose("further pictures"),
        rest => note_trailing(rest, found),
    }
    Some(())
}

/// A PGM or a PPM with its samples out of `largest`, unless that would change their number of bytes.
fn with_maxval(file: &[u8], largest: usize) -> Option<Vec<u8>> {
    let mut words = Words { rest: file, comments: Vec::new() };
    let kind = words.word().filter(|kind| matches!(*kind, b"P5" | b"P6"))?;
    let (width, height, full) = (words.number()?, words.number()?, words.number()?);
    let bytes = if largest > 255 { 2 } else { 1 };
    (full + 1 == 1 << (8 * bytes)).then_some(())?;
    let mut new = [kind, format!("\n{width} {height}\n{largest}\n").as_bytes()].concat();
    for sample in words.rest.get(1..)?.chunks_exact(bytes) {
        new.extend_from_slice(
            &(((be(sample, 0, bytes)? * largest + full / 2) / full) as u16).to_be_bytes()[2 - bytes..],
        );
    }
    Some(new)
}

/// Adds to a file of FFmpeg's. Comments go after the first line.
pub fn write(mut file: Vec<u8>, from: &mut Metadata) -> Vec<u8> {
    let maxval = from.native.iter().position(|item| item.id == MAXVAL);
    if let Some(index) = maxval
        && let Some(new) = be(&from.native[index].data, 0, 2).and_then(|largest| with_maxval(&file, largest))
    {
        from.native.remove(index);
        file = new;
    }
    let mut comments = Vec::new();
    for text in from.texts.drain(..) {
        for line in text.line().split(|byte| matches!(byte, b'\n' | b'\r')) {
            comments.extend([b"# ", line, b"\n"].concat());
        }
    }
    file.splice(3..3, comments);
    file
}
