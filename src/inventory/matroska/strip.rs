//! `--strip`, for elements.

use super::Segment;
use super::element::Element;
use super::ids::*;
use crate::metadata::strip::Strip;

/// Tags that lie deeper go unread, and so they go.
const DEEPEST: usize = 16;

impl Segment {
    pub fn strip(&mut self, strip: Strip) {
        self.others.retain_mut(|element| {
            match element.id {
                TAGS => element.edit(|tags| tags.retain_mut(|tag| strip_tags(tag, strip, 0))),
                ATTACHMENTS => element.edit(|files| {
                    files.retain(|file| !file.child(FILE_DATA).is_some_and(|data| strip.takes_file(&data.body)));
                }),
                id => return id == CHAPTERS || strip == Strip::Location,
            }
            !element.body.is_empty()
        });
        if strip == Strip::All {
            self.info.retain(|element| !DESCRIPTIVE_INFO.contains(&element.id));
            self.tracks.iter_mut().for_each(|entry| entry.edit(|parts| parts.retain(|part| part.id != TRACK_NAME)));
        }
    }
}

/// Takes simple tags out of `parent`, and says whether any is left.
fn strip_tags(parent: &mut Element, strip: Strip, depth: usize) -> bool {
    parent.edit(|parts| {
        parts.retain_mut(|part| {
            let name = part.tag_name();
            let goes = part.id == SIMPLE_TAG && (depth > DEEPEST || strip.takes_tag(&name.unwrap_or_default()));
            if part.id == SIMPLE_TAG && !goes {
                strip_tags(part, strip, depth + 1);
            }
            !goes
        });
    });
    parent.child(SIMPLE_TAG).is_some()
}
