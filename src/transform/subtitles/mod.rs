//! Draws subtitles on the canvases of a stream, with FFmpeg's filter for libass.

mod layout;

use anyhow::{Context, Result};
use layout::{Layer, Stage};

use super::Transform;
use crate::backend::BackendKind;
use crate::decide::PixelPlan;
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::{AvFrame, Filter, Graph, Picture, Rational, Rescale};
use crate::pad::avutil::PixFmt;
use crate::pad::color::{ColorSpace, ColorTags, Matrix, Rgba};
use crate::pad::frame::Allocator;
use crate::pad::layout::{Layout, Model};
use crate::pad::units::{Rect, Size};
use crate::pixels::{Converter, Traits, readable, stored_tags};
use crate::source::{Payload, Script, VideoFrame};

/// The formats that every FFmpeg draws on.
const DRAWABLE: &str = "yuv420p yuv422p yuv444p yuv411p yuv440p yuv420p10le yuv422p10le yuv444p10le yuv420p12le \
    yuv422p12le yuv444p12le yuv420p16le yuv422p16le yuv444p16le yuva420p yuva444p yuva444p10le yuva444p16le gray \
    gray16le rgb24 bgr24 rgba bgra gbrp gbrp10le gbrp12le gbrp16le gbrap gbrap16le";
/// How libass says that it has drawn nothing for a character.
const NO_GLYPH: &str = "failed to find any fallback with glyph 0x";

pub struct SubtitleTransform<'a> {
    before: Box<dyn Transform + 'a>,
    converter: Converter,
    /// What the filter is told of the canvas's colours.
    told: ColorTags,
    layers: Vec<(Rect, Graph)>,
    /// The clock of the frames, and what it reads at the source's start, in milliseconds.
    time_base: Rational,
    start: i64,
    is_misplaced: bool,
}

impl<'a> SubtitleTransform<'a> {
    /// `start` is the source's, in microseconds.
    pub fn new(before: Box<dyn Transform + 'a>, plan: &PixelPlan, script: &Script, start: i64) -> Result<Self> {
        let (own, canvas, picture) = (readable(plan.work), plan.geometry.canvas, plan.geometry.picture);
        let suits = |format: &PixFmt| picture.starts_on(Traits::of(*format).chroma);
        let format = Traits::of(own).nearest(own, DRAWABLE.split(' ').map(PixFmt::known).filter(suits));
        let format = format.context("no format suits libass")?;
        let (tags, traits) = (stored_tags(plan.work_tags, own, format, canvas), Traits::of(format));
        let space = tags.resolve(&Layout::of(format).context("the canvas has no layout")?, canvas);
        // Older versions of the filter take all YUV for BT.601 in limited range, so all are told that it is.
        let told = match traits.model {
            Model::Yuv => ColorTags { matrix: Matrix::BT601, full_range: Some(false), ..ColorTags::NONE },
            _ => tags,
        };
        let kept = [(plan.crop.size.width, plan.whole.width), (plan.crop.size.height, plan.whole.height)];
        let kept = kept.map(|(part, whole)| part as f64 / whole as f64);
        let stage = Stage { canvas, picture, kept, rows: traits.chroma.height };
        let shown_width = (picture.size.width as f64 * plan.geometry.sar.value()).round().max(1.0) as usize;
        let open = |Layer { window, script: text }| {
            let filter = Filter::new("ass")
                .with_file("filename", "ass", text.into())
                .with_folder("fontsdir", script.fonts.clone())
                .with("original_size", Size::new(shown_width, picture.size.height))
                .with("alpha", u8::from(traits.alpha));
            Graph::new(vec![filter], format, window.size, told).map(|graph| (window, graph))
        };
        let layers = layout::layers(script, &stage, &|color| recolor(color, space, traits.model));
        Ok(SubtitleTransform {
            before,
            converter: Converter::new(format, tags, plan.input.top_field_first.is_some()),
            told,
            layers: layers.into_iter().map(open).collect::<Result<_>>()?,
            time_base: plan.encoding.time_base,
            start: start / 1000,
            is_misplaced: plan.is_cropped() && layout::has_places(script),
        })
    }

    fn draw(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Payload> {
        let Payload::Padded(VideoFrame { picture, properties }) = payload else { return Ok(payload) };
        let picture = self.converter.run(picture)?;
        let time = properties.pts().rescale(self.time_base, Rational(1, 1000)).saturating_sub(self.start);
        let tags = picture.tags;
        let mut frame = AvFrame::holding(Picture { tags: self.told, ..picture }, time)?;
        for (window, graph) in &mut self.layers {
            let lines;
            (frame, lines) = graph.draw(frame, *window)?;
            if let Some(code) = lines.iter().find_map(|line| line.split_once(NO_GLYPH)?.1.split(' ').next())
                && !warnings.has(WarningCode::GlyphsMissing)
            {
                if code == "0" {
                    return Err(coded!(
                        Unsupported,
                        "no font is installed for the subtitles; install one, such as DejaVu"
                    ));
                }
                let text = format!("no font has U+{code:0>4}, so the subtitles lack it; install a font that has");
                warnings.add(WarningCode::GlyphsMissing, text);
            }
        }
        if self.is_misplaced {
            let text = "the subtitles have lines placed for the uncropped picture, and the crop moves or cuts those";
            warnings.add(WarningCode::SubtitlesMisplaced, text);
        }
        Ok(Payload::Padded(VideoFrame { picture: frame.into_picture(tags)?, properties }))
    }
}

/// The colour that makes the filter draw the values which show as `color` in `space`. In HDR, white is that of graphics.
fn recolor([red, green, blue]: [u8; 3], space: ColorSpace, model: Model) -> [u8; 3] {
    let color = Rgba::from_bytes([red, green, blue, 255]);
    let signals = match (model, space.converter(if model == Model::Yuv { model } else { Model::Rgb })(color)) {
        (Model::Yuv, [luma, blue, red, _]) => {
            let to_rgb = ColorSpace { matrix: Matrix::BT601, ..space }.yuv_matrices().1;
            to_rgb.map(|row| row[0] * luma + row[1] * blue + row[2] * red)
        }
        (_, [red, green, blue, _]) => [red, green, blue],
    };
    signals.map(|signal| (signal * 255.0).round() as u8)
}

impl Transform for SubtitleTransform<'_> {
    fn push(&mut self, payload: Payload, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        self.before.push(payload, warnings)?.into_iter().map(|canvas| self.draw(canvas, warnings)).collect()
    }

    fn drain(&mut self, warnings: &mut Warnings) -> Result<Vec<Payload>> {
        self.before.drain(warnings)?.into_iter().map(|canvas| self.draw(canvas, warnings)).collect()
    }

    fn backend(&self) -> (BackendKind, Option<String>) {
        self.before.backend()
    }

    fn source_memory(&self) -> Option<Allocator> {
        self.before.source_memory()
    }
}
