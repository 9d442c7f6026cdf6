//! Moves frames and packets from the reader, through the lanes, to the output.
//!
//! Packets that are only copied travel with the frames, so no stream can run ahead and pile up.

use std::collections::BTreeMap;
use std::thread;

use anyhow::{Context, Result};
use crossbeam_channel::{Sender, bounded};

use super::lane::Lane;
use crate::error::Warnings;
use crate::media::{Item, Packet, Padded, Reader};

/// A channel holds about this many bytes of frames: at most [`MOST_FRAMES`], and larger ones pass from hand to hand.
const CHANNEL_BYTES: usize = 12 << 20;
const MOST_FRAMES: usize = 8;

/// What the output is given.
pub enum Ready {
    Frame(usize, Padded),
    Packet(Packet),
}

/// The lanes, by the index of their stream.
pub type Lanes<'a> = BTreeMap<usize, Lane<'a>>;

/// Pads `items` and hands them on, until they end or `deliver` answers false.
fn pad(
    lanes: &mut Lanes<'_>,
    mut items: impl FnMut() -> Result<Option<Item>>,
    mut deliver: impl FnMut(Ready) -> bool,
    warnings: &mut Warnings,
) -> Result<()> {
    while let Some(item) = items()? {
        let wanted = match item {
            Item::Packet(packet) => deliver(Ready::Packet(packet)),
            Item::Frame(index, frame) => {
                let frames = lanes.get_mut(&index).map(|lane| lane.push(frame, warnings)).transpose()?;
                frames.into_iter().flatten().all(|frame| deliver(Ready::Frame(index, frame)))
            }
        };
        if !wanted {
            return Ok(());
        }
    }
    for (&index, lane) in lanes {
        if !lane.drain()?.into_iter().all(|frame| deliver(Ready::Frame(index, frame))) {
            break;
        }
    }
    Ok(())
}

/// Runs every step on this thread, which is quickest for one frame or for a copy. Gives the reader back.
pub fn in_turn(
    mut reader: Reader,
    mut lanes: Lanes<'_>,
    mut write: impl FnMut(Ready) -> Result<()>,
    warnings: &mut Warnings,
) -> Result<Reader> {
    let mut written = Ok(());
    let deliver = |ready| {
        written = write(ready);
        written.is_ok()
    };
    pad(&mut lanes, || reader.next_item(), deliver, warnings)?;
    written.map(|()| reader)
}

/// Decodes and pads on a thread each, and writes on this one. `frame_bytes` is the size of the largest frame.
pub fn overlapped(
    reader: Reader,
    mut lanes: Lanes<'_>,
    frame_bytes: usize,
    write: impl FnMut(Ready) -> Result<()>,
    warnings: &mut Warnings,
) -> Result<Reader> {
    let room = (CHANNEL_BYTES / frame_bytes.max(1)).min(MOST_FRAMES);
    let ((decoded, to_pad), (padded, to_write)) = (bounded(room), bounded(room));
    let can_stall = reader.can_stall();
    let decoding = thread::Builder::new()
        .name("decode".into())
        .spawn(move || read(reader, decoded))
        .context("cannot start a thread")?;
    let outcome = thread::scope(|scope| {
        let run = move || pad(&mut lanes, || Ok(to_pad.recv().ok()), |ready| padded.send(ready).is_ok(), warnings);
        let padding =
            thread::Builder::new().name("pad".into()).spawn_scoped(scope, run).context("cannot start a thread")?;
        // A step that fails drops its channels, which stops the others without an error of their own.
        let written = to_write.into_iter().try_for_each(write);
        written.and(rejoin(padding.join()))
    });
    match outcome {
        // The writer of a pipe may never send the bytes that would let the reader see our failure.
        Err(cause) if can_stall => Err(cause),
        _ => outcome.and(rejoin(decoding.join())),
    }
}

fn read(mut reader: Reader, decoded: Sender<Item>) -> Result<Reader> {
    while reader.next_item()?.is_some_and(|item| decoded.send(item).is_ok()) {}
    Ok(reader)
}

/// What a thread came to. Its panic becomes ours.
pub fn rejoin<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
