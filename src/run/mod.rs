//! One input to one output: probe, decide, and then one loop from a reader, through the transforms, to a writer.

mod flow;
mod hardware;
mod inspect;
mod prepare;

use std::path::Path;
use std::thread;

use anyhow::{Context, Result};
use flow::Transforms;

use crate::backend::{BackendKind, Engine, Fallback, WrongPixels};
use crate::decide::{Conditions, Decision, Hwaccel, Options, PixelPlan, Summary, decide, web};
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings};
use crate::ffmpeg::{HardwareFault, Picture};
use crate::formats::{self, Decoding, NumberedWriter, Probed, Reader, Sampling, Sequence, Writer};
use crate::io::{Destination, Input, Series};
use crate::source::{Item, Source};
use crate::transform::{PictureInBars, Workshop};

/// How the advice at the end of a device's error begins.
const WAYS_OUT: [&str; 6] = ["; use --", "; give ", "; name it", "; encode in", "; --hwaccel", "; --self-test lists"];

/// News of a running task, sent from any of its threads.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The frames done so far, and their share of the whole where that is known.
    Progress { frames: u64, share: Option<f64> },
    /// Something that explains a choice.
    Detail(String),
    /// A choice that the user would not expect, though it loses nothing.
    Note(String),
}

/// Everything that one run needs.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// `None` is standard input.
    pub input: Option<&'a Path>,
    /// With this, the input is its first frame.
    pub sequence: Option<&'a Sequence>,
    pub destination: Destination<'a>,
    /// With this, each frame goes to a file of its own.
    pub series: Option<&'a dyn Series>,
    pub is_in_place: bool,
    /// The extension of the output's name, in lower case; it may be empty.
    pub extension: &'a str,
    pub options: &'a Options,
    pub engine: &'a Engine,
    /// The threads that the codecs share; 0 gives each as many as it likes.
    pub threads: usize,
    /// Work out the outcome and the warnings, and leave the output alone.
    pub dry_run: bool,
    pub listener: &'a (dyn Fn(Event) + Sync),
}

/// What was done to the main stream.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub summary: Summary,
    pub backend: &'static str,
    pub device: Option<String>,
    pub decoder: Option<String>,
    pub frames: u64,
}

/// One try at a job. A file's job starts again when a frame shows that the first ones misled it.
#[derive(Clone, Copy)]
struct Attempt {
    may_copy: bool,
    /// Whether `--trim` looks at every frame.
    is_thorough: bool,
    may_use_hardware: bool,
    /// Whether wrong pixels would send the job to the CPU back end.
    may_leave_device: bool,
    can_start_again: bool,
}

impl Task<'_> {
    /// Errors do not name the input or the output, which the caller knows better.
    pub fn run(&self, warnings: &mut Warnings) -> Result<Outcome> {
        let mut input = Input::open(self.input)?;
        let mut attempt = Attempt {
            may_copy: true,
            is_thorough: false,
            may_use_hardware: true,
            may_leave_device: !self.engine.is_named(),
            can_start_again: false,
        };
        loop {
            let leaves_nothing = (self.destination.is_file() && self.series.is_none()) || self.options.output.is_null();
            let again = input.reopen().filter(|_| leaves_nothing);
            attempt.can_start_again = again.is_some();
            let mut heard = Warnings::default();
            match (self.attempt(input, attempt, &mut heard), again) {
                (Err(cause), Some(again)) if attempt.may_copy && ErrorCode::of(&cause) == ErrorCode::CopyResized => {
                    (input, attempt.may_copy) = (again, false);
                }
                (Err(cause), Some(again))
                    if !attempt.is_thorough && cause.chain().any(|it| it.is::<PictureInBars>()) =>
                {
                    self.explain(
                        "a frame has picture in the bars, so --trim looks at every frame and starts again".into(),
                    );
                    (input, attempt.is_thorough) = (again, true);
                }
                (Err(cause), Some(again))
                    if attempt.may_use_hardware
                        && self.options.output.hwaccel == Hwaccel::Auto
                        && cause.chain().any(|it| it.is::<HardwareFault>()) =>
                {
                    self.note(&format!("starting again with the software codecs: {}", cause.root_cause()));
                    (input, attempt.may_use_hardware) = (again, false);
                }
                (Err(cause), Some(again))
                    if attempt.may_leave_device && cause.chain().any(|it| it.is::<WrongPixels>()) =>
                {
                    (input, attempt.may_leave_device) = (again, false);
                }
                (outcome, _) => {
                    warnings.merge(heard);
                    return outcome;
                }
            }
        }
    }

    fn attempt(&self, input: Input, attempt: Attempt, warnings: &mut Warnings) -> Result<Outcome> {
        let Attempt { may_copy, is_thorough, may_use_hardware, can_start_again, .. } = attempt;
        let (decoder_threads, encoder_threads) = self.codec_threads();
        let decoding = Decoding { threads: decoder_threads, steers: self.options.output.may_steer() };
        let mut probed = self.sequence.map_or_else(|| formats::probe(input, decoding, warnings), Sequence::probe)?;
        let sampling = Sampling { is_thorough, threads: self.threads };
        inspect::inspect(&mut probed, &self.options.request, sampling, warnings).or_code(ErrorCode::Undecodable)?;
        let conditions = Conditions {
            extension: self.extension,
            is_file: self.destination.is_file(),
            encoder_threads,
            may_copy,
            can_start_again,
            names_backend: self.engine.is_named(),
            hardware: None,
            is_numbered: self.series.is_some(),
            is_in_place: self.is_in_place,
        };
        let mut options =
            prepare::prepare(&mut probed, self.options, conditions, warnings).or_code(ErrorCode::Undecodable)?;
        if !may_use_hardware {
            options.output.hwaccel = Hwaccel::None;
        }
        let implied = if options.output.web { web::implied(&probed.source) } else { Vec::new() };
        let outcome = Task { options: &options, ..*self }.decide_and_execute(probed, conditions, warnings);
        implied.into_iter().for_each(|code| warnings.remove(code));
        outcome
    }

    fn decide_and_execute(
        &self,
        mut probed: Probed,
        conditions: Conditions<'_>,
        warnings: &mut Warnings,
    ) -> Result<Outcome> {
        let is_file = conditions.is_file;
        let decide = |source: &Source| decide(source, self.options, conditions).or_code(ErrorCode::EncodeFailed);
        let mut decision = decide(&probed.source)?;
        if decision.pixel_plans().any(|plan| plan.encoding.wants_survey) {
            for video in &mut probed.source.videos {
                if decision.pixel_plan(video.stream.index).is_some_and(|plan| plan.encoding.wants_survey) {
                    video.survey = probed.reader.survey(video, decision.frame_limit).or_code(ErrorCode::Undecodable)?;
                }
            }
            decision = decide(&probed.source)?;
        }
        let decision = self.use_hardware(&mut probed, decision, conditions)?;
        warnings.merge(decision.warnings.clone());
        decision.details.iter().for_each(|text| self.explain(text.clone()));
        let background = if decision.pads() { self.read_background(warnings)? } else { None };
        if !self.dry_run {
            return self.execute(probed, &decision, background.as_ref(), warnings);
        }

        let task = Task { destination: Destination::Scratch { is_file }, ..*self };
        let rehearsal = decision.rehearsal();
        let outcome = match rehearsal.miniature().filter(|_| probed.source.is_still()) {
            None => task.execute(probed, &rehearsal, background.as_ref(), warnings)?,
            Some(miniature) => {
                // The back end and the encoder are still asked about the true size.
                let (backend, device) = task.with_workshop(None, |workshop| {
                    task.open(&probed, &rehearsal, workshop).map(|(transforms, _)| backend_of(&transforms, &rehearsal))
                })?;
                Outcome { backend, device, ..task.execute(probed, &miniature, background.as_ref(), warnings)? }
            }
        };
        Ok(Outcome { frames: decision.summary.frames.unwrap_or(0), ..outcome })
    }

    /// Does what was decided.
    fn execute(
        &self,
        probed: Probed,
        decision: &Decision,
        background: Option<&Picture>,
        warnings: &mut Warnings,
    ) -> Result<Outcome> {
        self.with_workshop(background, |workshop| {
            let (transforms, mut writer) = self.open(&probed, decision, workshop)?;
            let (backend, device) = backend_of(&transforms, decision);
            let decoder = decoder_of(&probed, decision);
            let Summary { source, canvas, codec, encoding, .. } = &decision.summary;
            self.explain(format!("{} {} to {} {} on {backend}, as {codec}", source.0, source.1, canvas.0, canvas.1));
            encoding.iter().for_each(|words| self.explain(format!("encoding with {words}")));

            let Probed { source, mut reader, .. } = probed;
            reader.start(decision)?;
            for (&stream, transform) in &transforms {
                transform.source_memory().into_iter().for_each(|memory| reader.decode_into(stream, memory));
            }
            let expected = expected_frames(&source, decision);
            let mut frames = 0;
            let mut written = Warnings::default();
            let write = |item: Item| {
                let is_main = item.stream == decision.main;
                writer.write(item, &mut written).or_code(ErrorCode::EncodeFailed)?;
                if is_main {
                    frames += 1;
                    let share = expected.map(|expected| (frames as f64 / expected).min(1.0));
                    (self.listener)(Event::Progress { frames, share });
                }
                Ok(())
            };
            let reader = self.flow(reader, transforms, write, &source, decision, warnings)?;
            let read = reader.finish();
            if read.has(WarningCode::DamagedInput) && decision.keeps_blocks(decision.main) {
                // Whoever pads the blocks has met the same damage.
                warnings.remove(WarningCode::DamagedInput);
            }
            warnings.merge(read);
            warnings.merge(written);
            writer.finish(warnings).or_code(ErrorCode::EncodeFailed)?;
            let frames = decision.summary.frames.unwrap_or(frames);
            let has_moved = workshop.fallback.cause().is_some() && device.is_some();
            let (backend, device) = if has_moved { (BackendKind::Cpu.name(), None) } else { (backend, device) };
            Ok(Outcome { summary: decision.summary.clone(), backend, device, decoder, frames })
        })
    }

    /// Starts the back end and builds its kernels while the encoders open.
    fn open<'a>(
        &'a self,
        probed: &Probed,
        decision: &'a Decision,
        workshop: Workshop<'a>,
    ) -> Result<(Transforms<'a>, Box<dyn Writer + 'a>)> {
        let source = &probed.source;
        let start = move || {
            let mut transforms = Transforms::new();
            for &stream in decision.actions.keys() {
                let transform = workshop.create(source, decision, stream).or_code(ErrorCode::PadFailed)?;
                transforms.extend(transform.map(|transform| (stream, transform)));
            }
            anyhow::Ok(transforms)
        };
        let create = || -> Result<Box<dyn Writer + 'a>> {
            match self.series {
                None => {
                    Ok(formats::create(probed.basis(), decision, self.destination).or_code(ErrorCode::EncodeFailed)?)
                }
                series => Ok(Box::new(NumberedWriter::new(probed.basis(), decision, series.filter(|_| !self.dry_run)))),
            }
        };
        // A pipe gets no header from a job that cannot start, and a still has nothing to wait for.
        if !self.destination.is_file() || probed.source.is_still() {
            return Ok((start()?, create()?));
        }
        thread::scope(|scope| {
            let starting = flow::started(thread::Builder::new().name("start".into()).spawn_scoped(scope, start))?;
            let writer = create();
            Ok((flow::rejoin(starting.join())?, writer?))
        })
    }

    /// Runs the loop, on threads if there is anything to overlap. Gives the reader back.
    fn flow(
        &self,
        reader: Box<dyn Reader>,
        transforms: Transforms<'_>,
        write: impl FnMut(Item) -> Result<()>,
        source: &Source,
        decision: &Decision,
        warnings: &mut Warnings,
    ) -> Result<Box<dyn Reader>> {
        if source.is_still() || transforms.is_empty() || self.threads == 1 {
            return flow::in_turn(reader, transforms, write, warnings);
        }
        let frame_bytes = decision.pixel_plans().map(PixelPlan::frame_bytes).max().unwrap_or(usize::MAX);
        flow::overlapped(reader, !source.is_file, transforms, frame_bytes, write, warnings)
    }

    fn with_workshop<T>(&self, background: Option<&Picture>, work: impl FnOnce(Workshop<'_>) -> T) -> T {
        let fallback = Fallback::default();
        let outcome = work(Workshop {
            background,
            engine: self.engine,
            fallback: &fallback,
            explain: &|text| self.explain(text),
            progress: &|share| (self.listener)(Event::Progress { frames: 0, share: Some(share) }),
        });
        fallback.cause().into_iter().for_each(|cause| self.note(&format!("using the cpu back end: {cause}")));
        outcome
    }

    fn read_background(&self, warnings: &mut Warnings) -> Result<Option<Picture>> {
        let Some(path) = &self.options.request.background else { return Ok(None) };
        let read = Input::open(Some(path)).and_then(|input| formats::read_first_picture(input, warnings));
        let (picture, has_more) =
            read.with_context(|| format!("the background {}", path.display().to_string().escape_debug()))?;
        if has_more {
            warnings.add(WarningCode::BackgroundAnimated, "the background has several frames; its first is used");
        }
        Ok(Some(picture))
    }

    /// The decoder's and the encoder's threads. Encoding is most of the work, where there is any.
    fn codec_threads(&self) -> (usize, usize) {
        match self.threads {
            0 | 1 => (self.threads, self.threads),
            all if self.options.output.is_null() => (all, 1),
            all => (all.div_ceil(4), all - all.div_ceil(4)),
        }
    }

    fn explain(&self, text: String) {
        (self.listener)(Event::Detail(text));
    }

    /// Tells of a fault that the job has got round. The way out that its error names is left to `-v`.
    fn note(&self, text: &str) {
        let short = WAYS_OUT.iter().filter_map(|start| text.find(start)).min().map_or(text, |end| &text[..end]);
        (self.listener)(Event::Note(short.to_owned()));
        if short != text {
            self.explain(text.to_owned());
        }
    }
}

/// The name of the main stream's back end, and its device.
fn backend_of(transforms: &Transforms<'_>, decision: &Decision) -> (&'static str, Option<String>) {
    match transforms.get(&decision.main).map(|transform| transform.backend()) {
        Some((kind, device)) => (kind.name(), device),
        None => ("copy", None),
    }
}

/// The name of what decodes the main stream, if anything does.
fn decoder_of(probed: &Probed, decision: &Decision) -> Option<String> {
    decision.pixel_plan(decision.main).filter(|plan| plan.blocks.is_none())?;
    Some(probed.reader.decoder(decision.main).unwrap_or_else(|| probed.source.main_video().stream.codec.clone()))
}

fn expected_frames(source: &Source, decision: &Decision) -> Option<f64> {
    let whole = source.seconds.map(|seconds| seconds * source.main_video().rate.value());
    whole.into_iter().chain(decision.frame_limit.map(|frames| frames as f64)).reduce(f64::min)
}
