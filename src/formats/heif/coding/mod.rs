//! The two codings of a picture: what their headers say, and how their bitstreams lie in an item.

mod av1;
mod bits;
mod hevc;

use std::sync::Arc;

use anyhow::{Context, Result};

use super::boxes::{Data, Item, Kind, Property};
use crate::decide::images::heif::samples;
use crate::diagnostics::coded;
use crate::ffmpeg::{AvFrame, Decoder};
use crate::pad::avutil::PixFmt;
use crate::pad::color::ColorTags;
use crate::pad::layout::Model;
use crate::pad::samples::Samples;
use crate::pad::units::Size;

#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    Hevc,
    Av1,
}

/// One coded picture.
#[derive(Clone)]
pub struct Coded {
    pub coding: Coding,
    /// The body of its `hvcC` or `av1C`.
    pub config: Arc<[u8]>,
    pub data: Data,
}

/// What a coded picture says of itself.
pub struct Header {
    pub size: Size,
    /// Grey or YUV. Only the matrix tells that the three planes are RGB.
    pub samples: Samples,
    pub tags: ColorTags,
    pub lossless: bool,
}

impl Coding {
    /// FFmpeg's name for it.
    pub fn codec(self) -> &'static str {
        if self == Coding::Hevc { "hevc" } else { "av1" }
    }

    pub fn item_kind(self) -> &'static Kind {
        if self == Coding::Hevc { b"hvc1" } else { b"av01" }
    }

    fn config_kind(self) -> &'static Kind {
        if self == Coding::Hevc { b"hvcC" } else { b"av1C" }
    }

    /// The configuration and the data of an item, from what an encoder has made of these `samples`.
    pub fn pack(self, bitstream: &[u8], samples: Samples) -> Result<(Property, Vec<u8>)> {
        let packed = if self == Coding::Hevc { hevc::pack(bitstream, samples) } else { av1::pack(bitstream) };
        let (config, data) = packed.context("the encoder gave no whole picture")?;
        Ok((Property::new(self.config_kind(), &config).essential(), data))
    }
}

/// The planes that a decoder gives in `format`.
pub fn coded_samples(format: PixFmt) -> Samples {
    let samples = Samples { alpha: false, ..samples(format) };
    Samples { model: if samples.model == Model::Grey { Model::Grey } else { Model::Yuv }, ..samples }
}

impl Coded {
    /// `None` for an item of another kind.
    pub fn of(item: &Item) -> Option<Coded> {
        let coding = [Coding::Hevc, Coding::Av1].into_iter().find(|coding| *coding.item_kind() == item.kind())?;
        let config = item.property(coding.config_kind()).cloned().unwrap_or_default();
        Some(Coded { coding, config, data: item.data.clone() })
    }

    pub fn header(&self) -> Result<Header> {
        if self.coding == Coding::Av1 {
            return av1::header(&self.config, &self.data.bytes()).context("its AV1 header is missing or malformed");
        }
        let mut decoder = self.decoder(1)?;
        let (format, size, tags) = match decoder.stated() {
            Some(stated) => stated,
            None => self.decode(&mut decoder).and_then(|frame| Ok((frame.format()?, frame.size(), frame.color())))?,
        };
        Ok(Header { size, samples: coded_samples(format), tags, lossless: hevc::is_lossless(&self.config) })
    }

    /// A decoder for every picture that has this coding and configuration.
    pub fn decoder(&self, threads: usize) -> Result<Decoder> {
        let has_headers = self.coding == Coding::Hevc;
        Decoder::for_pictures(self.coding.codec(), if has_headers { &self.config } else { &[] }, threads)
    }

    pub fn decode(&self, decoder: &mut Decoder) -> Result<AvFrame> {
        let data = self.data.bytes();
        let data = if self.coding == Coding::Av1 { av1::with_sequence_header(&self.config, data) } else { data };
        decoder.picture(&data).map_err(|cause| match decoder.lacks_feature {
            true => coded!(Unsupported, "this FFmpeg cannot decode this profile of {}: {cause:#}", self.coding.codec()),
            false => cause,
        })
    }
}
