//! The one loop: items go from the reader, through their stream's transform if it has one, to the writer.
//!
//! Packets that are only copied travel with the frames, so no stream can run ahead and pile up.

use std::collections::BTreeMap;
use std::{io, thread};

use anyhow::Result;
use crossbeam_channel::{Sender, bounded, select};

use crate::diagnostics::{ErrorCode, OrCode, Warnings, coded};
use crate::formats::Reader;
use crate::source::{Item, Payload};
use crate::transform::Transform;

/// A channel holds about this many bytes of frames: at most [`MOST_FRAMES`], and larger ones pass from hand to hand.
const CHANNEL_BYTES: usize = 12 << 20;
const MOST_FRAMES: usize = 8;

/// The transforms, by the index of their stream.
pub type Transforms<'a> = BTreeMap<usize, Box<dyn Transform + 'a>>;

/// Transforms `items` and hands them on, until they end or `deliver` answers false.
fn transform(
    transforms: &mut Transforms<'_>,
    mut items: impl FnMut() -> Result<Option<Item>>,
    mut deliver: impl FnMut(Item) -> bool,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut deliver_all =
        |stream, payloads: Vec<Payload>| payloads.into_iter().all(|payload| deliver(Item { stream, payload }));
    while let Some(Item { stream, payload }) = items()? {
        let ready = match transforms.get_mut(&stream) {
            Some(transform) => transform.push(payload, warnings).or_code(ErrorCode::PadFailed)?,
            None => vec![payload],
        };
        if !deliver_all(stream, ready) {
            return Ok(());
        }
    }
    for (&stream, transform) in transforms {
        if !deliver_all(stream, transform.drain(warnings).or_code(ErrorCode::PadFailed)?) {
            break;
        }
    }
    Ok(())
}

/// Runs every step on this thread, which is quickest for one frame or for a copy. Gives the reader back.
pub fn in_turn(
    mut reader: Box<dyn Reader>,
    mut transforms: Transforms<'_>,
    mut write: impl FnMut(Item) -> Result<()>,
    warnings: &mut Warnings,
) -> Result<Box<dyn Reader>> {
    let mut written = Ok(());
    let deliver = |item| {
        written = write(item);
        written.is_ok()
    };
    transform(&mut transforms, || reader.next_item().or_code(ErrorCode::Undecodable), deliver, warnings)?;
    written.map(|()| reader)
}

/// Reads and transforms on a thread each, and writes on this one. `frame_bytes` is the size of the largest frame.
///
/// A reader that `can_stall` waits for another process, which may never send the bytes that would let it see a failure.
/// So nothing waits for that reader once a step has failed.
pub fn overlapped(
    reader: Box<dyn Reader>,
    can_stall: bool,
    mut transforms: Transforms<'_>,
    frame_bytes: usize,
    write: impl FnMut(Item) -> Result<()>,
    warnings: &mut Warnings,
) -> Result<Box<dyn Reader>> {
    let room = (CHANNEL_BYTES / frame_bytes.max(1)).min(MOST_FRAMES);
    let (decoded, to_pad) = bounded(room);
    let (padded, to_write) = bounded(room);
    let (is_writing, has_stopped) = bounded::<()>(0);
    let reading = started(thread::Builder::new().name("decode".into()).spawn(move || read(reader, decoded)))?;
    let outcome = thread::scope(|scope| {
        let run = move || {
            let next = || {
                select! {
                    recv(to_pad) -> item => Ok(item.ok()),
                    recv(has_stopped) -> _ => Ok(None),
                }
            };
            transform(&mut transforms, next, |item| padded.send(item).is_ok(), warnings)
        };
        let padding = started(thread::Builder::new().name("pad".into()).spawn_scoped(scope, run))?;
        // A step that fails drops its channels, which stops the others without an error of their own.
        let written = to_write.into_iter().try_for_each(write);
        drop(is_writing);
        written.and(rejoin(padding.join()))
    });
    match outcome {
        Err(cause) if can_stall => Err(cause),
        _ => outcome.and(rejoin(reading.join())),
    }
}

fn read(mut reader: Box<dyn Reader>, decoded: Sender<Item>) -> Result<Box<dyn Reader>> {
    while reader.next_item().or_code(ErrorCode::Undecodable)?.is_some_and(|item| decoded.send(item).is_ok()) {}
    Ok(reader)
}

/// A thread that has started, or why it has not.
pub fn started<T>(thread: io::Result<T>) -> Result<T> {
    thread.map_err(|cause| {
        coded!(OutOfMemory, "out of memory or of threads ({cause}); free some, or use fewer --jobs or --threads")
    })
}

/// What a thread came to. Its panic becomes ours.
pub fn rejoin<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
