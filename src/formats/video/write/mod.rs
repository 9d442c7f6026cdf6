//! Writes a container of streams: the padded video, and everything else that the input has.

mod amr;
mod audit;
mod graft;
mod header;
mod kept;
mod outlet;
mod sink;
mod tags;

use std::collections::BTreeMap;

use anyhow::Result;
use audit::Audit;
use graft::Graft;
use header::MovieHeader;
use outlet::Outlet;
use sink::Sink;

use crate::decide::{Container, Decision, items, warn_dropped};
use crate::diagnostics::Warnings;
use crate::formats::Writer;
use crate::io::Destination;
use crate::source::{Item, Payload, Source};

/// A container that is being written.
pub struct MovieWriter {
    /// By the index of their stream in the source.
    outlets: BTreeMap<usize, Outlet>,
    sink: Sink,
    audit: Option<Audit>,
    /// Whether the muxer leaves out a track with no packets, and the run is long enough to tell of one.
    drops_empty: bool,
}

impl MovieWriter {
    pub fn create(source: &Source, decision: &Decision, container: &Container, to: Destination<'_>) -> Result<Self> {
        let mut outlets = BTreeMap::new();
        for stream in source.streams.iter().filter(|stream| decision.action(stream.index).is_kept()) {
            outlets.insert(stream.index, Outlet::open(source, stream, outlets.len(), decision, container)?);
        }
        let frames = decision.frame_limit.filter(|_| decision.pads());
        let end = frames.map(|frames| (frames as f64 / source.main_video().rate.value() * 1e6) as i64);
        let tracks = items::tracks(source, container, decision);
        let header = MovieHeader {
            graft: Graft::new(source, decision, container, &tracks, end),
            tracks,
            source,
            copied: items::copied_tracks(source, decision),
            container,
            outlets: outlets.values().collect(),
            // A broadcast's clock starts anywhere, and a file's at zero.
            shift: if source.has_transport_clock && !container.like_input { source.start } else { 0 },
            end,
        };
        let drops_empty = container.is_quicktime() && to.is_file() && decision.frames_to_read().is_none();
        let sink = Sink::open(&header, to)?;
        let audit = container.is_readable().then(|| Audit::new(source, decision, container, header.end.is_none()));
        Ok(MovieWriter { outlets, sink, audit, drops_empty })
    }
}

impl Writer for MovieWriter {
    fn write(&mut self, item: Item, warnings: &mut Warnings) -> Result<()> {
        match (self.outlets.get_mut(&item.stream), item.payload) {
            (Some(outlet), Payload::Padded(frame)) => outlet.write_frame(frame, &mut self.sink, warnings),
            (Some(outlet), Payload::Coded(packet, _)) => outlet.write_coded(packet, &mut self.sink, warnings),
            (Some(outlet), Payload::Packet(packet)) => outlet.write_packet(packet, &mut self.sink, warnings),
            _ => Ok(()),
        }
    }

    fn finish(self: Box<Self>, warnings: &mut Warnings) -> Result<()> {
        let MovieWriter { outlets, mut sink, audit, drops_empty } = *self;
        for Outlet { stream, .. } in outlets.values().filter(|outlet| drops_empty && outlet.is_empty()) {
            warn_dropped(stream, "it has no packets", warnings);
        }
        // An encoder's memory is given back before a decoder takes its own.
        outlets.into_values().try_for_each(|outlet| outlet.finish(&mut sink, warnings))?;
        let written = sink.finish()?;
        audit.map_or(Ok(()), |audit| audit.run(written, warnings))
    }
}
