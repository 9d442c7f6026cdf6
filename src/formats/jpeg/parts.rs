//! What a JPEG file is made of: its first picture, those that its index lists, and what else follows them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use memchr::memmem;

use super::format::format_of;
use super::gain_map;
use super::mpf::Index;
use crate::diagnostics::{WarningCode, Warnings};
use crate::ffmpeg::side_data;
use crate::formats::still;
use crate::imaging::jpeg::{Color, Decompressor, Header};
use crate::metadata::jpeg::{self, APP2, FURTHER_PICTURES, ISO_GAIN_MAP, MPF, START_BYTES};
use crate::metadata::strip::{Strip, may_hold_place, suspect};
use crate::metadata::{Metadata, Native, xmp};
use crate::pad::color::{Matrix, Transfer};
use crate::pad::units::Ratio;
use crate::source::{GAIN_MAP, Role, Video};

const CLIP: &str = "motion photo video";
const TRAILER: &str = "data after the end of the picture";

/// One picture of the file.
pub struct Part {
    pub bytes: Range<usize>,
    pub header: Header,
    pub metadata: Metadata,
    /// Its bytes up to its first scan.
    head: Arc<[u8]>,
    /// Its number in the index.
    number: usize,
    /// Its segments that tie it to the other pictures, markers and all.
    links: Vec<u8>,
}

/// A whole file.
pub struct Contents {
    pub file: Vec<u8>,
    /// By their streams, which is also their order in the file.
    pub pictures: Vec<Part>,
    /// Whether the bytes between and after the pictures are kept. They are placed from the file's end.
    keeps_trailer: bool,
}

impl Part {
    /// The picture that starts at `start`, if libjpeg reads it. Its metadata goes by `first`'s orientation.
    fn read(file: &[u8], start: usize, number: usize, first: Option<&Part>) -> Option<Part> {
        let rest = &file[start..];
        let own = &rest[..jpeg::picture_length(rest).unwrap_or(rest.len())];
        let decompressor = Decompressor::new(own).ok().filter(|_| jpeg::is_plain(own))?;
        let (head, header) = (own[..own.len().saturating_sub(decompressor.unread())].into(), decompressor.header);
        let mut metadata = Metadata::read(own);
        metadata.lost.retain(|name| name != FURTHER_PICTURES);
        if let (None, Some(first)) = (metadata.orientation, first) {
            metadata = Metadata { orientation: first.metadata.orientation, ..metadata }.settled();
        }
        let is_link = |data: &[u8]| data.starts_with(MPF) || data.starts_with(ISO_GAIN_MAP);
        let links = jpeg::segments(own).filter(|(marker, data)| *marker == APP2 && is_link(data));
        let links = links.flat_map(|(_, data)| [&[0xff, APP2], &(data.len() as u16 + 2).to_be_bytes(), data].concat());
        Some(Part { bytes: start..start + own.len(), header, metadata, head, number, links: links.collect() })
    }

    /// `file`, which is this picture's new self, with its links after its other metadata.
    pub fn with_own_segments(&self, file: &[u8]) -> Vec<u8> {
        let (head, rest) = file.split_at(jpeg::metadata_length(file));
        [head, &self.links, rest].concat()
    }

    fn describe(&self, stream: usize) -> Result<Video> {
        let (format, tags) = format_of(&self.header);
        let orientation = self.metadata.orientation().unwrap_or_default();
        let mut video = still::describe(stream, "mjpeg", format, self.header.size, tags, orientation)?;
        video.format.sar = self.metadata.sar().or(Some(Ratio::ONE));
        video.most_shrink = 8;
        video.first_packet = Some(self.head.clone());
        video.frame_side_data.extend(self.metadata.icc().map(|profile| (side_data::ICC, profile.to_vec())));
        Ok(video)
    }

    /// Describes a further picture, whose MP type code is `kind`.
    fn describe_further(&self, file: &[u8], stream: usize, kind: usize, first: &Video) -> Result<Video> {
        let (video, packet) = (self.describe(stream)?, self.metadata.xmp.as_deref().unwrap_or_default());
        let auxiliary = xmp::value(packet, "apdi:AuxiliaryImageType").map(|urn| urn.rsplit(':').next().unwrap_or(urn));
        let companion = Role::Companion { of: 0 };
        let (role, label, signals) = match (gain_map::neutral(&file[self.bytes.clone()], packet), auxiliary, kind >> 16)
        {
            (Some(neutral), ..) => (companion, GAIN_MAP.to_owned(), Some(neutral)),
            (_, _, 5) => (companion, GAIN_MAP.to_owned(), Some([0.0; 3])),
            (_, Some(name), _) => (companion, format!("the {} map", name.escape_debug()), Some([0.0; 3])),
            (_, _, 1) => (companion, "the preview".to_owned(), None),
            (_, _, 0) if self.header.color == Color::Grey && video.format.size != first.format.size => {
                (companion, format!("map {stream}"), Some([0.0; 3]))
            }
            (_, _, 0) if video.format.size != first.format.size => (companion, format!("picture {}", stream + 1), None),
            _ => (Role::Page, format!("view {}", stream + 1), None),
        };
        let codes = |[red, green, blue]: [f64; 3]| match self.header.color {
            Color::YCbCr => {
                let [y, cb, cr] = Matrix::BT470.encode([red, green, blue], 1, Transfer::Srgb);
                vec![y * 255.0, cb * 255.0 + 128.0, cr * 255.0 + 128.0]
            }
            _ => vec![red * 255.0, green * 255.0, blue * 255.0],
        };
        Ok(Video { role, label, blank: signals.map(codes), ..video })
    }
}

impl Contents {
    /// The file, its pictures as streams, and its metadata. `None` if libjpeg does not read the first picture.
    pub fn read(file: Vec<u8>) -> Result<Option<(Contents, Vec<Video>, Metadata)>> {
        let Some(first) = Part::read(&file, 0, 0, None) else { return Ok(None) };
        let (mut videos, mut metadata) = (vec![first.describe(0)?], first.metadata.clone());
        let mut listed: Vec<_> =
            Index::find(&file).map_or(Vec::new(), |index| index.pictures).into_iter().enumerate().skip(1).collect();
        listed.sort_by_key(|(_, picture)| picture.start);
        let mut pictures = vec![first];
        for (number, picture) in listed {
            // Editors move pictures, or take them away, and leave the index as it was.
            let end = pictures[pictures.len() - 1].bytes.end;
            let is_there =
                picture.start >= end && file.get(picture.start..).is_some_and(|it| it.starts_with(START_BYTES));
            let start =
                if is_there { Some(picture.start) } else { file[end..].starts_with(START_BYTES).then_some(end) };
            match start.and_then(|start| Part::read(&file, start, number, pictures.first())) {
                Some(part) => {
                    videos.push(part.describe_further(&file, pictures.len(), picture.kind, &videos[0])?);
                    metadata.cut |= part.metadata.cut;
                    pictures.push(part);
                }
                None => metadata.lose("index of a further picture (MPF) that is not there or cannot be read"),
            }
        }
        let mut contents = Contents { file, pictures, keeps_trailer: false };
        let is_blank = |gap: &&[u8]| gap.iter().all(|byte| matches!(byte, 0 | 0xff | b'\r' | b'\n'));
        let gaps: Vec<_> =
            (0..contents.pictures.len()).map(|stream| contents.gap(stream)).filter(|it| !is_blank(it)).collect();
        let has_clip = gaps.iter().any(|gap| memmem::find(gap, b"ftyp").is_some());
        let has_directory = metadata.xmp.as_ref().is_some_and(|packet| xmp::has_directory(packet));
        // Samsung's trailer is placed from the end too. Others hold offsets that would no longer be true.
        let keeps_trailer = !gaps.is_empty() && (has_clip || has_directory || contents.file.ends_with(b"SEFT"));
        if keeps_trailer {
            metadata.native.push(Native::new(Some(if has_clip { CLIP } else { TRAILER }), &[], &[]));
        } else if !gaps.is_empty() {
            metadata.lose(TRAILER);
        }
        contents.keeps_trailer = keeps_trailer;
        Ok(Some((contents, videos, metadata)))
    }

    /// Whether `strip` takes what follows the pictures: a clip has tags of its own, and cannot be taken apart here.
    pub fn loses_trailer(&self, strip: Option<Strip>) -> bool {
        let is_located = || (0..self.pictures.len()).any(|stream| may_hold_place(self.gap(stream)));
        self.keeps_trailer && strip.is_some_and(|strip| strip == Strip::All || is_located())
    }

    /// The bytes from the end of a picture to the next one, or to the end of the file.
    fn gap(&self, stream: usize) -> &[u8] {
        let end = self.pictures.get(stream + 1).map_or(self.file.len(), |next| next.bytes.start);
        &self.file[self.pictures[stream].bytes.end..end]
    }

    /// Makes the first picture's metadata true of the new `parts`, and takes the trailer out of it.
    pub fn restate(
        &self,
        parts: &BTreeMap<usize, Vec<u8>>,
        strip: Option<Strip>,
        rest: &mut Metadata,
        warnings: &mut Warnings,
    ) {
        let names: Vec<_> = rest.native.extract_if(.., |item| item.id.is_empty()).filter_map(|it| it.name).collect();
        let loses_trailer = self.loses_trailer(strip);
        if loses_trailer {
            rest.lost.extend(names.into_iter().map(suspect));
            rest.xmp = rest.xmp.take().map(if parts.is_empty() { xmp::detach } else { xmp::without_clip });
        }
        for (&stream, new) in parts {
            let part = &self.pictures[stream];
            let own = part.metadata.xmp.as_deref().unwrap_or_default();
            let is_gain_map = gain_map::neutral(&self.file[part.bytes.clone()], own).is_some();
            if let Some(packet) = &mut rest.xmp {
                xmp::set_item_length(packet, is_gain_map.then_some("GainMap"), part.bytes.len(), new.len());
            }
        }
        if self.keeps_trailer
            && !loses_trailer
            && (0..self.pictures.len()).any(|stream| self.gap(stream).starts_with(START_BYTES))
        {
            let text = "pictures that only XMP lists, such as a portrait's depth map, are kept with no border";
            warnings.add(WarningCode::MetadataStale, text);
        }
    }

    /// The file that `first` and the further `parts` make.
    pub fn assemble(&self, first: &[u8], parts: &BTreeMap<usize, Vec<u8>>, strip: Option<Strip>) -> Result<Vec<u8>> {
        let mut file = if parts.is_empty() { first.to_vec() } else { self.pictures[0].with_own_segments(first) };
        let mut listed = vec![(0, 0, file.len())];
        for (stream, part) in self.pictures.iter().enumerate() {
            if let Some(bytes) = parts.get(&stream) {
                listed.push((part.number, file.len(), bytes.len()));
                file.extend_from_slice(bytes);
            }
            if self.keeps_trailer && !self.loses_trailer(strip) {
                file.extend_from_slice(self.gap(stream));
            }
        }
        if !parts.is_empty() {
            listed.sort_unstable();
            let rewritten = Index::find(&file).and_then(|index| index.rewrite(&mut file, &listed));
            rewritten.context("the pictures are too large for a JPEG's index; ask for a smaller canvas")?;
        }
        Ok(file)
    }
}
