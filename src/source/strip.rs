//! `--strip`: a source that is described without what is to be left out, so that no writer has it and no warning misses it.

use super::Source;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::{Stream, StreamKind, Tags};
use crate::inventory::Inventory;
use crate::metadata::Metadata;
use crate::metadata::strip::{Strip, suspect};

impl Source {
    pub fn strip(&mut self, strip: Strip, warnings: &mut Warnings) {
        for stream in self.streams.iter().filter(|stream| self.takes_stream(strip, stream)).cloned().collect::<Vec<_>>()
        {
            self.omitted.push(stream.index);
            if strip == Strip::Location {
                let is_data = stream.kind == StreamKind::Data;
                let code = if is_data { WarningCode::DataStreamDropped } else { WarningCode::StreamDropped };
                warnings.add(code, format!("{} is dropped", suspect(&stream.label())));
            }
        }
        let streams = self.streams.iter_mut().chain(self.videos.iter_mut().map(|video| &mut video.stream));
        let lists = streams.map(|stream| &mut stream.tags).chain(self.programs.iter_mut().map(|it| &mut it.tags));
        for tags in lists.chain([&mut self.tags]) {
            *tags = Tags::without(std::mem::take(tags), |key| strip.takes_tag(key));
        }
        self.inventory.strip(strip);
        // What the metadata only names, and what further pictures have, cannot be checked here.
        let Metadata { native, lost, is_unread, .. } = &self.metadata;
        let is_unseen = *is_unread || !lost.is_empty() || native.iter().any(|item| item.id.is_empty());
        let is_in_image = self.metadata.strip(strip) || is_unseen || self.videos.len() > 1;
        let is_in_video = self.videos.iter().any(|video| video.has_user_data || video.stream.codec == "mjpeg");
        self.has_stripped_bytes = if self.is_image() { is_in_image } else { is_in_video };
    }

    fn takes_stream(&self, strip: Strip, stream: &Stream) -> bool {
        match (stream.kind, &self.inventory, self.track(stream)) {
            (StreamKind::Cover, ..) => strip.takes_file(&stream.cover),
            (StreamKind::Attachment, ..) => strip.takes_file(&stream.extradata),
            // A drone logs its flight as subtitles.
            (StreamKind::Subtitle, ..) => stream.tags.get("handler_name").is_some_and(|name| name.contains("DJI")),
            (StreamKind::Data, ..) if self.is_rebuilt(stream) || stream.codec == "scte_35" => false,
            (StreamKind::Data, Inventory::Mp4(movie), Some(track)) => {
                strip == Strip::All || movie.may_hold_places(track)
            }
            (kind, ..) => kind == StreamKind::Data,
        }
    }
}
