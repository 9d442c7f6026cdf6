//! What FFmpeg leaves out for stills and animations: their metadata, and JPEG and GIF that lose less.

use anyhow::{Result, bail};

use super::ffi::{Palette, Picture};
use crate::avutil::PixFmt;
use crate::error::Warnings;
use crate::units::{Orientation, Size};

#[derive(Clone, Default)]
pub struct Metadata {}

impl Metadata {
    pub fn read(bytes: &[u8]) -> Metadata {
        Metadata {}
    }
    pub fn orientation(&self) -> Option<Orientation> {
        None
    }
    pub fn plays(&self) -> Option<u32> {
        None
    }
    pub fn is_lossless_webp(&self) -> bool {
        false
    }
    pub fn is_animated_webp(&self) -> bool {
        false
    }
    pub fn is_cut(&self) -> bool {
        false
    }
    pub fn icc(&self) -> Option<&[u8]> {
        None
    }
    pub fn suggest_icc(&mut self, profile: &[u8]) {}
    pub fn compression(&self) -> Option<&'static str> {
        None
    }
    pub fn is_half_float(&self) -> bool {
        false
    }
    pub fn names(&self) -> Vec<&'static str> {
        Vec::new()
    }
    pub fn embed(&self, codec: &str, file: Vec<u8>, canvas: &Picture, warnings: &mut Warnings) -> Result<Vec<u8>> {
        Ok(file)
    }
}

pub fn jpeg_formats() -> Vec<PixFmt> {
    Vec::new()
}
pub fn encode_jpeg(picture: &Picture, source: &Metadata, qscale: Option<f64>) -> Result<Vec<u8>> {
    bail!("not written yet")
}

pub struct Gif {}

impl Gif {
    pub fn new(size: Size, plays: Option<u32>) -> Result<Gif> {
        bail!("not written yet")
    }
    pub fn push(&mut self, picture: &Picture, centiseconds: u16, warnings: &mut Warnings) -> Result<Vec<u8>> {
        bail!("not written yet")
    }
    pub fn finish(self) -> Result<Vec<u8>> {
        bail!("not written yet")
    }
}

pub fn index_colors(picture: &Picture, preferred: Option<&Palette>) -> Result<Option<Picture>> {
    bail!("not written yet")
}
pub fn quantize(picture: &Picture) -> Result<Picture> {
    bail!("not written yet")
}
