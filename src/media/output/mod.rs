//! An output file: padded frames and the input's other packets go in, and nothing is lost without a warning.

mod audit;
mod encode;
mod foresee;
mod header;
mod image;
mod movie;
mod offer;
mod origin;
mod routes;
mod settings;
mod sink;
mod target;
mod timeline;
mod webp;

use std::collections::BTreeMap;

use anyhow::Result;
pub use encode::{LASTING, Spec};
use ffmpeg_next::Packet;
pub use image::ImageFile;
use movie::Movie;
pub use offer::encoders_named;
pub use origin::Origin;
pub use target::{Border, Target};
pub use timeline::Padded;

use super::containers::Container;
use super::input::Input;
use super::{Destination, OutputOptions};
use crate::error::Warnings;

/// An output that is being written.
pub enum Output {
    /// There is nothing to write, or nothing more.
    Closed,
    /// The stream that it takes, and the file.
    Image(usize, Box<ImageFile>),
    Movie(Box<Movie>),
}

impl Output {
    /// `specs` has the video streams that are encoded, by their index in the input. The others are copied.
    pub fn open(
        input: &Input,
        specs: &BTreeMap<usize, Spec<'_>>,
        container: &Container,
        options: &OutputOptions,
        to: Destination<'_>,
        warnings: &mut Warnings,
    ) -> Result<Output> {
        if container.is_null() {
            return Ok(Output::Closed);
        }
        if !container.is_image() {
            return Ok(Output::Movie(Box::new(Movie::open(input, specs, container, options, to, warnings)?)));
        }
        let shown = input.videos[0].stream.index;
        for stream in input.streams.iter().filter(|stream| stream.index != shown && !routes::is_rebuilt(stream, input))
        {
            routes::warn_dropped(stream, container, "holds one picture stream and nothing else", warnings);
        }
        match specs.get(&shown) {
            Some(spec) => Ok(Output::Image(shown, Box::new(ImageFile::open(spec, to, warnings)?))),
            None => image::write_whole(&input.image_file, to).map(|()| Output::Closed),
        }
    }

    /// Writes a frame of the input's stream `index`.
    pub fn write_frame(&mut self, index: usize, frame: Padded, warnings: &mut Warnings) -> Result<()> {
        match self {
            Output::Image(shown, file) if *shown == index => file.push(Some(frame), warnings),
            Output::Movie(movie) => movie.write_frame(index, frame, warnings),
            _ => Ok(()),
        }
    }

    pub fn write_packet(&mut self, packet: Packet, warnings: &mut Warnings) -> Result<()> {
        if let Output::Movie(movie) = self { movie.write_packet(packet, warnings) } else { Ok(()) }
    }

    pub fn finish(self, warnings: &mut Warnings) -> Result<()> {
        match self {
            Output::Closed => Ok(()),
            Output::Image(_, file) => file.finish(warnings),
            Output::Movie(movie) => movie.finish(warnings),
        }
    }
}
