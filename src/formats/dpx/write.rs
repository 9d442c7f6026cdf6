//! Canvases to elements, which are packed as the source's were.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::element::{ABGR, Element, FILLED, LUMA, RGB, RGBA, YUV422, YUV444, YUVA422, YUVA444};
use super::{Group, tags};
use crate::diagnostics::{Warnings, coded};
use crate::ffmpeg::Picture;
use crate::formats::image::{Commission, ImageEncoder};
use crate::metadata::dpx::{self, Header};
use crate::metadata::{Metadata, Recipient};
use crate::pad::avutil::PixFmt;
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;
use crate::pixels::Traits;
use crate::source::VideoFrame;

struct Encoder {
    source: Option<Arc<Vec<Group>>>,
    /// Only how the pixels are stored. The source's header is merged into it at the end.
    header: Header,
    elements: usize,
    pixels: Vec<u8>,
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let (source, encoding) = (commission.structure::<Vec<Group>>(), &commission.plan.encoding);
    let was_big_endian = source.as_ref().is_some_and(|groups| groups[0].elements[0].0.element.is_big_endian);
    // Only some formats come in both byte orders, and can so be a choice of one.
    let Traits { depths: (_, bits), model, .. } = Traits::of(encoding.stored);
    let has_no_order = bits < 16 || model == Model::Yuv;
    let mut header = Header::new(encoding.stored.descriptor().big_endian || (was_big_endian && has_no_order));
    header.set(dpx::WIDTH, 4, encoding.size.width);
    header.set(dpx::HEIGHT, 4, encoding.size.height);
    if let Some(sar) = encoding.sar {
        header.set(dpx::ASPECT, 4, sar.num as usize);
        header.set(dpx::ASPECT + 4, 4, sar.den as usize);
    }
    Ok(Box::new(Encoder { source, header, elements: 0, pixels: Vec::new() }))
}

impl ImageEncoder for Encoder {
    fn push(&mut self, stream: usize, frame: VideoFrame, _: &mut Warnings) -> Result<Vec<u8>> {
        let (canvas, is_big_endian) = (&frame.picture, self.header.is_big_endian());
        let group = self.source.as_ref().map(|groups| &groups[stream]);
        let elements = match group {
            Some(group) if group.format == canvas.format => {
                group.elements.iter().map(|(placed, start)| (placed.element, *start)).collect()
            }
            _ => vec![(usual_element(canvas.format), 0)],
        };
        for (element, start) in elements {
            self.add(Element { is_big_endian, ..element }, canvas, start)?;
        }
        Ok(Vec::new())
    }

    fn finish(mut self: Box<Self>, to: &Recipient<'_>, rest: &mut Metadata, _: &mut Warnings) -> Result<Vec<u8>> {
        let length = self.header.bytes().len() + self.pixels.len();
        if u32::try_from(length).is_err() {
            return Err(coded!(CanvasTooLarge, "the canvas is over DPX's limit of 4 GiB; ask for a smaller one"));
        }
        self.header.set(dpx::ELEMENTS, 2, self.elements);
        self.header.set(dpx::FILE_SIZE, 4, length);
        self.pixels.splice(..0, self.header.bytes().iter().copied());
        rest.embed(to, self.pixels)
    }
}

impl Encoder {
    /// Adds an element of the components of `canvas` from `start` on.
    fn add(&mut self, element: Element, canvas: &Picture, start: usize) -> Result<()> {
        let layout = Layout::of(canvas.format).context("the canvas has no layout")?;
        let bytes = element.pack(canvas.size, |y, samples| {
            for (component, &(first, step)) in layout.components[start..].iter().zip(element.components()) {
                let row = canvas.frame.plane(component.plane).row(y);
                for (x, sample) in samples.iter_mut().skip(first).step_by(step).enumerate() {
                    let value = layout.read(component, row, x);
                    *sample = if layout.float { value.to_bits() } else { value as u32 };
                }
            }
        });
        self.pixels.resize(self.pixels.len().next_multiple_of(4), 0);
        let (at, offset) = (dpx::element(self.elements), self.header.bytes().len() + self.pixels.len());
        let fields = [
            (0, 4, 0),
            (dpx::DESCRIPTOR, 1, element.descriptor.into()),
            (dpx::BITS, 1, element.bits),
            (dpx::PACKING, 2, element.packing),
            (dpx::ENCODING, 2, 0),
            (dpx::OFFSET, 4, offset),
            (dpx::LINE_PADDING, 8, 0),
        ];
        fields.into_iter().for_each(|(field, length, number)| self.header.set(at + field, length, number));
        tags::write(&mut self.header, at, canvas.format, canvas.tags);
        self.elements += 1;
        self.pixels.extend(bytes);
        Ok(())
    }
}

/// The one element that holds all of `format`.
fn usual_element(format: PixFmt) -> Element {
    let Traits { model, depths: (_, bits), chroma, alpha, .. } = Traits::of(format);
    let descriptor = match (model, chroma == Size::ONE, alpha) {
        (Model::Grey, ..) => LUMA,
        (Model::Yuv, false, false) => YUV422,
        (Model::Yuv, false, true) => YUVA422,
        (Model::Yuv, true, false) => YUV444,
        (Model::Yuv, true, true) => YUVA444,
        (.., false) => RGB,
        _ if format == PixFmt::known("abgr") => ABGR,
        _ => RGBA,
    };
    let packing = if matches!(bits, 10 | 12) { FILLED } else { 0 };
    Element { descriptor, bits: bits as usize, packing, is_big_endian: false, is_tight: false }
}
