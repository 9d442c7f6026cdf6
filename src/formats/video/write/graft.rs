//! Sets the source's own items up for the writer's header.

use std::sync::Arc;

use anyhow::Result;

use super::header::is_stale_for_video;
use crate::decide::{Container, items};
use crate::inventory::{Inventory, Track, matroska, mp4};
use crate::io::{Output, Side};
use crate::source::Source;

/// What is done to the header that FFmpeg writes.
#[derive(Clone)]
pub enum Graft {
    None,
    Mp4(mp4::Graft),
    Matroska(matroska::Graft),
}

impl Graft {
    /// A preview has an `end`, in microseconds.
    pub fn new(source: &Source, container: &Container, mut tracks: Vec<Track>, end: Option<i64>) -> Graft {
        match (&source.inventory, items::is_grafted(source, container)) {
            (Inventory::Mp4(movie), true) => Graft::Mp4(mp4::Graft { movie: movie.clone(), tracks }),
            (Inventory::Matroska(segment), true) => {
                let end = end.map(|end| (end as u64).saturating_mul(1000));
                Graft::Matroska(matroska::Graft { segment: segment.clone(), tracks, end, is_stale: is_stale_for_video })
            }
            _ if container.is_quicktime() => {
                tracks.iter_mut().for_each(|track| track.source = None);
                Graft::Mp4(mp4::Graft { movie: Arc::default(), tracks })
            }
            _ => Graft::None,
        }
    }

    /// `output`, which if it is a pipe holds its first bytes back until they can be mended.
    pub fn watch(&self, output: Output) -> Output {
        match self.clone() {
            _ if output.is_file() => output,
            Graft::None => output,
            Graft::Mp4(graft) => output.mending_start(move |start| mp4::mend_fragmented(&graft, start)),
            Graft::Matroska(graft) => output.mending_start(move |start| graft.mend(start, false)),
        }
    }

    /// Ends an output that the muxer has finished.
    pub fn finish(&self, output: &mut Output) -> Result<()> {
        match self {
            Graft::Mp4(graft) if output.is_file() => mp4::finish_file(graft, output),
            Graft::Mp4(graft) => std::io::Write::write_all(output, &graft.trailer()).writing(),
            Graft::Matroska(graft) if output.is_file() => graft.finish_file(output),
            _ => Ok(()),
        }
    }
}
