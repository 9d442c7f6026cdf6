//! Sets the source's own items up for the writer's header.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::tags::is_stale_for_video;
use crate::decide::{Container, Decision, items};
use crate::inventory::{Fate, Inventory, Track, avi, matroska, mp4, transport};
use crate::io::{Output, Side};
use crate::source::Source;

/// What is done to the header that FFmpeg writes.
#[derive(Clone)]
pub enum Graft {
    None,
    Mp4(mp4::Graft),
    Matroska(matroska::Graft),
    Transport(transport::Graft),
    Avi(avi::Graft),
}

impl Graft {
    /// A preview has an `end`, in microseconds.
    pub fn new(
        source: &Source,
        decision: &Decision,
        container: &Container,
        by_stream: &BTreeMap<usize, Track>,
        end: Option<i64>,
    ) -> Graft {
        let mut tracks: Vec<_> = by_stream.values().cloned().collect();
        let is_aac =
            |(index, track): &(&usize, &Track)| track.fate == Fate::Copied && source.streams[**index].codec == "aac";
        let for_mp4 = |movie, tracks| {
            let (is_quicktime, is_preview) = (container.name == "mov", decision.frames_to_read().is_some());
            let has_chapters = !items::copied_tracks(source, decision).chapters;
            Graft::Mp4(mp4::Graft { movie, tracks, is_quicktime, has_chapters, is_preview })
        };
        match (&source.inventory, items::is_grafted(source, container)) {
            (Inventory::Mp4(movie), true) => for_mp4(movie.clone(), tracks),
            (Inventory::Matroska(segment), true) => {
                let end = end.map(|end| (end as u64).saturating_mul(1000));
                Graft::Matroska(matroska::Graft { segment: segment.clone(), tracks, end, is_stale: is_stale_for_video })
            }
            (Inventory::Avi(riff), true) => Graft::Avi(avi::Graft { riff: riff.clone(), tracks }),
            (inventory, is_grafted) if container.is_transport() => {
                let multiplex = match inventory {
                    Inventory::Transport(multiplex) if is_grafted => multiplex.clone(),
                    _ => Arc::default(),
                };
                let has_names = source.programs.iter().any(|program| program.tags.get("service_name").is_some());
                Graft::Transport(transport::Graft {
                    multiplex,
                    tracks,
                    is_stamped: container.rules.is_blu_ray,
                    has_names: has_names || !is_grafted,
                    aac: by_stream.iter().filter(is_aac).map(|(_, track)| track.id).collect(),
                })
            }
            _ if container.is_quicktime() => {
                tracks.iter_mut().for_each(|track| track.source = None);
                for_mp4(Arc::default(), tracks)
            }
            _ => Graft::None,
        }
    }

    /// The bytes that the muxer is to leave free after its header.
    pub fn room(&self, output: &Output) -> Option<usize> {
        match self {
            Graft::Matroska(graft) => Some(graft.room()),
            Graft::Avi(graft) if output.is_file() => Some(graft.room()),
            _ => None,
        }
    }

    /// `output`, which mends what cannot be gone back to: a pipe's first bytes, and tables that come again and again.
    pub fn watch(&self, output: Output) -> Output {
        match self.clone() {
            Graft::Transport(graft) => output.filtering(graft.filter()),
            _ if output.is_file() => output,
            Graft::None => output,
            Graft::Mp4(graft) => output.mending_start(move |start| mp4::mend_fragmented(&graft, start)),
            Graft::Matroska(graft) => output.mending_start(move |start| graft.mend(start, false)),
            Graft::Avi(graft) => output.mending_start(move |start| graft.mend(start)),
        }
    }

    /// Ends an output that the muxer has finished.
    pub fn finish(&self, output: &mut Output) -> Result<()> {
        match self {
            Graft::Mp4(graft) if output.is_file() => mp4::finish_file(graft, output),
            Graft::Mp4(graft) => std::io::Write::write_all(output, &graft.trailer()).writing(),
            Graft::Matroska(graft) if output.is_file() => graft.finish_file(output),
            Graft::Transport(graft) if output.is_file() => graft.finish_file(output),
            Graft::Avi(graft) if output.is_file() => graft.finish_file(output),
            Graft::Avi(graft) => std::io::Write::write_all(output, &graft.trailer()).writing(),
            _ => Ok(()),
        }
    }
}
