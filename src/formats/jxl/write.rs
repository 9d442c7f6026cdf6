//! Writes a still with its extra channels, or an animation.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{ChannelUse, Original, boxes, channels, color, distance};
use crate::decide::images::jxl::{EFFORT, MODULAR};
use crate::decide::{PixelPlan, Timing};
use crate::diagnostics::{ErrorCode, Warnings, coded};
use crate::ffmpeg::{Picture, Rational, side_data};
use crate::formats::encode::Lookahead;
use crate::formats::image::{Commission, ImageEncoder, ticks_of};
use crate::imaging::jxl::{
    self, Animation, Color, Depth, Encoder, ExtraChannel, FrameHeader, Frames, Header, Pixels, Purpose, Settings, Word,
};
use crate::metadata::{Metadata, Recipient};
use crate::pad::layout::{Layout, Model};
use crate::pad::units::Size;
use crate::pixels::Traits;
use crate::source::VideoFrame;

/// libjxl's own default.
const USUAL_EFFORT: u8 = 7;
/// A tick is at most this many seconds, divided by at most that number.
const LARGEST_TICK: (i32, i32) = (1024, 1 << 30);

struct JxlEncoder {
    plan: PixelPlan,
    main: usize,
    layout: Layout,
    original: Option<Arc<Original>>,
    /// The depth that the source's colours have, unless another format was asked for.
    source_depth: Option<Depth>,
    color: Color,
    animation: Option<Animation>,
    distance: Option<f32>,
    settings: Settings,
    has_boxes: bool,
    lookahead: Lookahead,
    companions: BTreeMap<usize, Picture>,
    /// It is opened with the first frame, on which the header depends.
    encoder: Option<Encoder>,
    count: usize,
    /// A checksum of the first frame, if that is single floats which are to stay exact.
    floats: Option<u32>,
}

pub fn encoder(commission: Commission<'_>) -> Result<Box<dyn ImageEncoder>> {
    let Commission { source, plan, container, .. } = commission;
    let (encoding, tuning, original) = (&plan.encoding, commission.tuning(), commission.structure::<Original>());
    let layout = Layout::of(encoding.stored).context("the format has no layout")?;
    let number = |name| tuning.options.iter().rfind(|(key, _)| key == name).and_then(|(_, value)| value.parse().ok());
    let (input, stored) = (Traits::of(plan.input.pix_fmt), Traits::of(encoding.stored));
    let is_alike = (input.float, input.depths.1.div_ceil(8)) == (stored.float, stored.depths.1.div_ceil(8));
    let source_depth = match &original {
        Some(original) => Some(original.header.depth),
        // YUV's levels do not lie on those of RGB at the same depth.
        None => (!input.float && input.model == stored.model).then_some(Depth::integer(input.depths.1)),
    };
    let profile = source.metadata.icc().or(encoding.side_data(side_data::ICC));
    let own_color = original.as_ref().filter(|_| input.float == stored.float).map(|original| &original.header.color);
    let Rational(seconds, ticks) = encoding.time_base;
    let is_storable = seconds <= LARGEST_TICK.0 && ticks <= LARGEST_TICK.1;
    let animation = original.as_ref().and_then(|original| original.header.animation).unwrap_or(Animation {
        ticks: if is_storable { (ticks as u32, seconds as u32) } else { (1000, 1) },
        plays: source.metadata.plays().unwrap_or(0),
        has_timecodes: false,
    });
    Ok(Box::new(JxlEncoder {
        plan: plan.clone(),
        main: commission.decision.main,
        source_depth: source_depth.filter(|_| is_alike),
        color: color::stated(&layout, encoding.tags, profile, own_color),
        layout,
        original,
        animation: (container.rules.timing == Timing::Animation).then_some(animation),
        distance: tuning.quality.map(|distance| distance as f32),
        settings: Settings {
            distance: 0.0,
            effort: number(EFFORT).unwrap_or(USUAL_EFFORT),
            modular: number(MODULAR) == Some(1),
            threads: encoding.threads,
        },
        has_boxes: boxes::are_needed(&source.metadata),
        lookahead: Lookahead::default(),
        companions: BTreeMap::new(),
        encoder: None,
        count: 0,
        floats: None,
    }))
}

impl JxlEncoder {
    /// The extra channels of the output, in the source's order.
    fn extras(&self) -> Vec<(ChannelUse, Option<&ExtraChannel>)> {
        let is_there = |used: &ChannelUse| match used {
            ChannelUse::Alpha => self.layout.alpha,
            ChannelUse::Black => self.layout.model == Model::Cmyk,
            ChannelUse::Stream(stream) => self.companions.contains_key(stream),
            ChannelUse::Lost => false,
        };
        let own = self.original.iter().flat_map(|it| it.uses.iter().copied().zip(it.header.extras.iter().map(Some)));
        let mut extras: Vec<_> = own.filter(|(used, _)| is_there(used)).collect();
        if self.layout.alpha && extras.iter().all(|(used, _)| *used != ChannelUse::Alpha) {
            extras.insert(0, (ChannelUse::Alpha, None));
        }
        extras
    }

    fn pixels(&self, canvas: &Picture) -> Result<Pixels> {
        let last = self.layout.components.len() - 1;
        let extra = |(used, _)| match used {
            ChannelUse::Stream(stream) => channels::raster(&self.companions[&stream], 0..1),
            ChannelUse::Black => channels::raster(canvas, 3..4),
            _ => channels::raster(canvas, last..last + 1),
        };
        let color = channels::raster(canvas, 0..if self.layout.model == Model::Grey { 1 } else { 3 })?;
        Ok(Pixels { color, extras: self.extras().into_iter().map(extra).collect::<Result<_>>()? })
    }

    /// The header of a lossless file whose first frame is `pixels`.
    fn header(&self, canvas: &Picture, pixels: &Pixels) -> Result<Header> {
        let (held, is_animated) = (channels::depth(&self.layout), self.animation.is_some());
        let mut extras = Vec::new();
        for ((used, own), raster) in self.extras().into_iter().zip(&pixels.extras) {
            let mut extra = own.cloned().unwrap_or(ExtraChannel::new(Purpose::Alpha, held));
            let (held, original) = match used {
                ChannelUse::Stream(stream) => {
                    let layout = Layout::of(self.companions[&stream].format).context("the format has no layout")?;
                    (channels::depth(&layout), Some(extra.depth))
                }
                _ => (held, self.source_depth.map(|depth| own.map_or(depth, |own| own.depth))),
            };
            extra.depth = channels::stored_depth(raster, held, original, is_animated);
            if used == ChannelUse::Alpha {
                extra.is_premultiplied = canvas.tags.premultiplied;
            }
            extras.push(extra);
        }
        let original = self.original.as_ref().map(|original| &original.header);
        // It grows with the picture, which keeps the size at which that is shown.
        let intrinsic_size = original.and_then(|header| header.intrinsic_size).map(|shown| {
            let (shown, own) = (self.plan.input.orientation.apply(shown), self.plan.whole);
            let along = |canvas: usize, shown: usize, own: usize| ((canvas * shown + own / 2) / own).max(1);
            let Size { width, height } = canvas.size;
            Size::new(along(width, shown.width, own.width), along(height, shown.height, own.height))
        });
        Ok(Header {
            size: canvas.size,
            intrinsic_size,
            orientation: 1,
            is_grey: self.layout.model == Model::Grey,
            depth: channels::stored_depth(&pixels.color, held, self.source_depth, is_animated),
            is_xyb: false,
            color: self.color.clone(),
            tone: original.map(|header| header.tone).unwrap_or_default(),
            extras,
            has_preview: false,
            animation: self.animation,
        })
    }

    fn open(&mut self, canvas: &Picture, pixels: &Pixels) -> Result<Encoder> {
        let mut header = self.header(canvas, pixels)?;
        let untagged = color::of_tags(&self.layout, canvas.tags);
        let has_inks = self.layout.model == Model::Cmyk;
        let distance = match self.distance {
            Some(distance) => distance,
            None if has_inks => 0.0,
            None => {
                // A profile's values are tried as if they were sRGB's, which errs by much the same.
                let color = if matches!(self.color, Color::Profile(_)) { &untagged } else { &self.color };
                let trial = Header { color: color.clone(), ..header.clone() };
                distance::find(&trial, &pixels.color, self.plan.geometry.picture, self.settings)?
            }
        };
        header.is_xyb = distance > 0.0 && !has_inks;
        self.floats = (distance == 0.0 && header.depth == Depth::SINGLE).then(|| crc32fast::hash(&pixels.color.bytes));
        let settings = Settings { distance, ..self.settings };
        match Encoder::new(&header, settings, self.has_boxes) {
            // libjxl is stricter about profiles than viewers are. One that it refuses is named as lost.
            Err(cause) if ErrorCode::find(&cause).is_none() && matches!(self.color, Color::Profile(_)) && !has_inks => {
                self.color = untagged.clone();
                Encoder::new(&Header { color: untagged, ..header }, settings, self.has_boxes)
            }
            opened => opened,
        }
    }

    /// Encodes a frame. The last one comes with the boxes, which go before it.
    fn encode(&mut self, frame: VideoFrame, last: Option<Vec<([u8; 4], Vec<u8>)>>) -> Result<()> {
        let VideoFrame { picture, properties } = frame;
        let own = self.original.as_ref().and_then(|original| original.frames.get(self.count));
        let mut header = own.cloned().unwrap_or_default();
        match self.animation {
            None => (header.duration, header.timecode) = (0, 0),
            Some(_) if own.is_some() => {}
            Some(Animation { ticks: (ticks, seconds), .. }) => {
                let (time_base, tick) = (self.plan.encoding.time_base, Rational(seconds as i32, ticks as i32));
                // The largest duration stands for a page that waits to be turned.
                header.duration = ticks_of(&properties, time_base, tick).clamp(1, i64::from(u32::MAX) - 1) as u32;
            }
        }
        let pixels = self.pixels(&picture)?;
        let encoder = self.encoder.take().map_or_else(|| self.open(&picture, &pixels), Ok)?;
        let encoder = self.encoder.insert(encoder);
        self.count += 1;
        last.iter().flatten().try_for_each(|(kind, contents)| encoder.add_box(*kind, contents))?;
        encoder.add_frame(&FrameHeader { is_last: last.is_some(), ..header }, pixels)
    }
}

impl ImageEncoder for JxlEncoder {
    fn push(&mut self, stream: usize, frame: VideoFrame, _: &mut Warnings) -> Result<Vec<u8>> {
        if stream != self.main {
            self.companions.insert(stream, frame.picture);
        } else if let Some(before) = self.lookahead.swap(Some(frame)) {
            self.encode(before, None)?;
        }
        Ok(Vec::new())
    }

    fn finish(mut self: Box<Self>, _: &Recipient<'_>, rest: &mut Metadata, _: &mut Warnings) -> Result<Vec<u8>> {
        let last = self.lookahead.swap(None).context("the input gave no frame")?;
        self.encode(last, Some(boxes::take(rest)))?;
        let (Color::Profile(profile) | Color::Encoded(_, profile)) = &self.color;
        rest.icc.take_if(|icc| icc == profile);
        // FFmpeg gives a PNG's primaries as mastering data with no luminance.
        let stated = |kind| self.plan.encoding.side_data(kind);
        if stated(side_data::MASTERING).and_then(side_data::mastering).is_some() {
            rest.lose(side_data::MASTERING.name);
        }
        rest.lost.extend(stated(side_data::LIGHT_LEVEL).map(|_| side_data::LIGHT_LEVEL.name.to_owned()));
        let file = self.encoder.map(Encoder::finish).context("the input gave no frame")?;
        self.floats.map_or(Ok(()), |checksum| check_floats(&file, checksum, self.settings.threads))?;
        Ok(file)
    }
}

/// libjxl 0.7 spoils single floats when a picture comes to fewer than 100 codes.
fn check_floats(file: &[u8], checksum: u32, threads: usize) -> Result<()> {
    let file = file.into();
    let decoded = Frames::open(&file, &jxl::header(&file)?, false, threads)?.next_frame(Word::F32, &[]);
    match decoded {
        Ok((pixels, _)) if crc32fast::hash(&pixels.color.bytes) == checksum => Ok(()),
        Err(cause) if ErrorCode::find(&cause).is_some() => Err(cause),
        _ => Err(coded!(EncodeFailed, "this libjxl cannot store these floats exactly; write an EXR or a TIFF")),
    }
}
