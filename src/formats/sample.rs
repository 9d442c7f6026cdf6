//! Pictures from all over a stream, for a look at its pixels before the run.

use anyhow::Result;

use super::{Decoding, Probed, Reader, Viewer, probe};
use crate::diagnostics::{Warnings, usage};
use crate::io::Input;
use crate::source::{Item, Payload, Video};

/// A video of up to this many seconds is read through, and so is this much of one whose key frames tell too little.
const SHORT: f64 = 10.0;
/// The key frames that must tell something.
const ENOUGH: usize = 3;

#[derive(Clone, Copy)]
pub struct Sampling {
    /// Whether every frame is a sample.
    pub is_thorough: bool,
    /// The decoder's.
    pub threads: usize,
}

/// Shows `see` samples of `video`, and says whether those were all its frames.
///
/// `flag` is what they are for. Damage is for the run to tell of.
pub fn sample(
    probed: &mut Probed,
    video: &Video,
    Sampling { is_thorough, threads }: Sampling,
    flag: &str,
    see: Viewer<'_>,
) -> Result<bool> {
    if probed.source.is_still()
        && let Some(picture) = probed.reader.picture(video)?
    {
        return see(&video.format, picture).map(|_| true);
    }
    let open = || {
        if let Some(reader) = probed.reader.again() {
            return reader;
        }
        let way_out = if flag == "--trim" { "--crop" } else { "a colour" };
        let file = probed.file.as_ref().and_then(Input::reopen).ok_or_else(|| {
            usage!(
                "{flag} samples the whole length first, and a pipe can be read only once; give the input as a file, or \
                 give {way_out} instead"
            )
        })?;
        probe(file, Decoding::on(threads), &mut Warnings::default()).map(|probed| probed.reader)
    };
    let mut wanted = usize::MAX;
    if !is_thorough && probed.source.seconds.is_some_and(|seconds| seconds > SHORT) {
        match open()?.key_frames(video, see)? {
            Some(ENOUGH..) => return Ok(false),
            Some(_) => wanted = (SHORT * video.rate.value()).ceil() as usize,
            None => {}
        }
    }
    read_through(&mut *open()?, video, wanted, see)
}

/// Shows frames until `wanted` of them have told something, and says whether the stream ended first.
fn read_through(reader: &mut dyn Reader, video: &Video, mut wanted: usize, see: Viewer<'_>) -> Result<bool> {
    while let Some(Item { stream, payload }) = reader.next_item()? {
        if let (true, Payload::Decoded(format, frame)) = (stream == video.stream.index, payload) {
            wanted -= usize::from(see(&format, frame.picture)?);
            if wanted == 0 {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
