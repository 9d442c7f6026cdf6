//! Writes a still or an animation, with the input's metadata.

mod ffmpeg;
mod sgi;
#[cfg(test)]
mod tests;
mod webp;

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result, bail};
use ffmpeg::FfmpegEncoder;

use super::encode::Store;
use super::still::Structure;
use super::{Basis, Writer, jpeg};
use crate::decide::images::Tuning;
use crate::decide::{Coder, Container, Decision, PixelPlan, Timing};
use crate::diagnostics::{WarningCode, Warnings, coded};
use crate::ffmpeg::{AvFrame, Picture, Rational, Rescale, side_data};
use crate::io::{Destination, Output, Side};
use crate::metadata::{ImageKind, Metadata, Recipient};
use crate::pad::units::Ratio;
use crate::pixels::Traits;
use crate::source::{Item, Payload, Source, VideoFrame};

/// All that an encoder is opened with.
#[derive(Clone, Copy)]
pub struct Commission<'a> {
    pub source: &'a Source,
    pub decision: &'a Decision,
    /// The main picture's.
    pub plan: &'a PixelPlan,
    pub container: &'a Container,
    structure: Option<&'a Structure>,
}

impl<'a> Commission<'a> {
    /// What the source's reader left for its format's writer, if that is a `T`.
    pub fn structure<T: Send + Sync + 'static>(self) -> Option<std::sync::Arc<T>> {
        self.structure?.clone().downcast().ok()
    }

    /// The plan of each stream whose pixels are padded.
    pub fn plans(self) -> BTreeMap<usize, PixelPlan> {
        let plan = |&stream: &usize| Some((stream, self.decision.pixel_plan(stream)?.clone()));
        self.decision.actions.keys().filter_map(plan).collect()
    }

    /// The main picture's tuning.
    pub fn tuning(self) -> Tuning {
        match &self.plan.encoding.coder {
            Coder::Image(_, tuning) => tuning.clone(),
            _ => Tuning::default(),
        }
    }
}

/// Turns canvases into the bytes of one image file.
pub trait ImageEncoder {
    /// Takes a canvas of `stream` in its stored format: a still's pictures in the order of their streams, or an
    /// animation's frames. Gives the file's next bytes, if it [`streams`](ImageEncoder::streams).
    fn push(&mut self, stream: usize, frame: VideoFrame, warnings: &mut Warnings) -> Result<Vec<u8>>;

    /// Takes a picture whose blocks are kept, as a bare file. The canvas that is pushed next is only its preview.
    fn keep(&mut self, _stream: usize, _file: &[u8]) {}

    /// Gives the rest of the file. `rest` describes the canvas already; what the file holds is taken out of it.
    fn finish(self: Box<Self>, to: &Recipient<'_>, rest: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>>;

    /// Whether it gives bytes as it goes, with no metadata, which is then added by going back over the file.
    fn streams(&self) -> bool {
        false
    }
}

/// An encoder of the main picture alone, which is the recipient's canvas.
pub struct OnePicture<F>(F);

impl<F: FnOnce(&Recipient<'_>, &mut Metadata, &mut Warnings) -> Result<Vec<u8>> + 'static> OnePicture<F> {
    pub fn boxed(encode: F) -> Box<dyn ImageEncoder> {
        Box::new(OnePicture(encode))
    }
}

impl<F: FnOnce(&Recipient<'_>, &mut Metadata, &mut Warnings) -> Result<Vec<u8>>> ImageEncoder for OnePicture<F> {
    fn push(&mut self, _: usize, _: VideoFrame, _: &mut Warnings) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn finish(self: Box<Self>, to: &Recipient<'_>, rest: &mut Metadata, warnings: &mut Warnings) -> Result<Vec<u8>> {
        self.0(to, rest, warnings)
    }
}

/// A canvas that `plan` has made, as what metadata is to describe.
pub fn recipient<'a>(plan: &'a PixelPlan, canvas: &'a Picture) -> Recipient<'a> {
    Recipient {
        kind: plan.encoding.codec.image,
        name: &plan.encoding.name,
        canvas,
        source: plan.whole,
        crop: plan.crop,
        picture: plan.geometry.picture,
        new_sar: Some(plan.geometry.sar)
            .filter(|sar| plan.geometry.picture.size != plan.crop.size || *sar != plan.subject.sar),
        strip: plan.encoding.strip,
        thumbnail: jpeg::write::thumbnail,
    }
}

/// How many of `tick` a frame shows for. Its start and its end are rounded, so that errors do not add up.
pub fn ticks_of(frame: &AvFrame, time_base: Rational, tick: Rational) -> i64 {
    let times = [frame.pts(), frame.pts().saturating_add(frame.duration())];
    let [start, end] = times.map(|time| time.rescale(time_base, tick));
    end.saturating_sub(start)
}

/// An image file that is being written.
pub struct ImageWriter {
    main: usize,
    plan: PixelPlan,
    /// One for each stream that is kept. FFmpeg's encoders have their own.
    stores: BTreeMap<usize, Option<Store>>,
    encoder: Box<dyn ImageEncoder>,
    output: Output,
    container: Container,
    metadata: Metadata,
    /// The first canvas, which metadata is brought up to date with.
    first: Option<Picture>,
}

impl Writer for ImageWriter {
    fn write(&mut self, item: Item, warnings: &mut Warnings) -> Result<()> {
        let Some(store) = self.stores.get_mut(&item.stream) else { return Ok(()) };
        let mut frame = match item.payload {
            Payload::Padded(frame) => frame,
            Payload::Coded(file, Some(preview)) => {
                self.encoder.keep(item.stream, file.data().unwrap_or_default());
                *store = None;
                VideoFrame::still(preview)?
            }
            _ => return Ok(()),
        };
        let is_still = self.container.rules.timing == Timing::Still;
        if item.stream == self.main && is_still && self.first.is_some() {
            return Err(coded!(
                SeveralFrames,
                "the input has more than one frame, and {} holds one; add --frames 1 for the first, or write a video, \
                 GIF or APNG",
                self.container.name
            ));
        }
        if let Some(store) = store {
            frame.picture = store.run(frame.picture, warnings)?;
        }
        if item.stream != self.main {
            self.stores.remove(&item.stream);
        }
        self.first.get_or_insert_with(|| frame.picture.clone());
        let bytes = self.encoder.push(item.stream, frame, warnings)?;
        self.output.write_all(&bytes).writing()
    }

    fn finish(self: Box<Self>, warnings: &mut Warnings) -> Result<()> {
        let ImageWriter { encoder, mut output, plan, metadata, first, .. } = *self;
        let canvas = first.context("the input gave no frame")?;
        let to = &recipient(&plan, &canvas);
        let (mut rest, streams) = (metadata.updated(to, warnings)?, encoder.streams());
        output.write_all(&encoder.finish(to, &mut rest, warnings)?).writing()?;
        let is_shapeless = matches!(to.kind, Some(ImageKind::Webp | ImageKind::Jxl | ImageKind::Bmp));
        if is_shapeless && plan.geometry.sar != Ratio::ONE && rest.density.is_some_and(|it| !it.is_deliberate()) {
            let text = format!("the pixel shape (SAR) is lost: {} has no place for it; --fit makes it square", to.name);
            warnings.add(WarningCode::PictureTagsLost, text);
        }
        if streams && !output.is_file() {
            let names = metadata.names().join(", ");
            if !names.is_empty() {
                let text = format!("{names} is lost: an animation gets its metadata only in a file, not in a pipe");
                warnings.add(WarningCode::MetadataLost, text);
            }
            return Ok(());
        }
        if streams {
            let bare = output.read_back().and_then(|file| file.read_at(0, usize::MAX)).writing()?;
            let file = rest.embed(to, bare)?;
            output.clear().and_then(|()| output.write_all(&file)).writing()?;
        }
        rest.warn_of_rest(to.name, warnings);
        Ok(())
    }
}

impl ImageWriter {
    /// `own` opens the writer that a format has of its own.
    pub fn create(
        Basis { source, structure, .. }: Basis<'_>,
        decision: &Decision,
        container: &Container,
        to: Destination<'_>,
        own: fn(ImageKind, Commission<'_>) -> Result<Box<dyn ImageEncoder>>,
    ) -> Result<ImageWriter> {
        let plan = decision.pixel_plan(decision.main).context("there is no picture to write")?;
        let encoding = &plan.encoding;
        let mut metadata = source.metadata.clone();
        if let Some(profile) = encoding.side_data(side_data::ICC) {
            metadata.suggest_icc(profile);
        }
        if Traits::of(plan.input.pix_fmt).is_print() && !Traits::of(encoding.stored).is_print() {
            // The conversion has used it up.
            metadata.icc = None;
        }
        if let Some(sar) = encoding.sar.filter(|sar| *sar != Ratio::ONE) {
            metadata.suggest_sar(sar, encoding.codec.image);
        }
        let commission = Commission { source, decision, plan, container, structure };
        let (encoder, output): (Box<dyn ImageEncoder>, _) = match encoding.coder {
            Coder::Image(kind, _) => (own(kind, commission)?, to.open()?),
            Coder::Ffmpeg { .. } => {
                let (mut encoder, output) = (FfmpegEncoder::open(commission)?, to.open()?);
                encoder.start(metadata.plays().unwrap_or(0), &output)?;
                (Box::new(encoder), output)
            }
            Coder::None => bail!("the picture has no encoder"),
        };
        let store = |&stream| {
            let encoding = &decision.pixel_plan(stream)?.encoding;
            Some((stream, matches!(encoding.coder, Coder::Image(..)).then(|| Store::new(encoding))))
        };
        Ok(ImageWriter {
            main: decision.main,
            plan: plan.clone(),
            stores: decision.actions.keys().filter_map(store).collect(),
            encoder,
            output,
            container: container.clone(),
            metadata,
            first: None,
        })
    }
}
