//! The flags that describe a job, shared by the command line and [`Job`](super::Job).

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;

use super::values::{self, names, parsed, with};
use super::{Existing, Settings};
use crate::backend::{Choice, Engine};
use crate::error::usage;
use crate::media::OutputOptions;
use crate::pad::avutil::PixFmt;
use crate::pad::color::Rgba;
use crate::pad::expr::Expr;
use crate::pad::request::{Anchor, Aspect, Fill, Filter, Fit, Margin, Multiple, PadSpec, Request};

#[derive(Debug, clap::Args)]
pub struct Flags {
    /// Replace an output that exists
    #[arg(long, conflicts_with = "skip_existing")]
    overwrite: bool,
    /// Pass over an input whose output exists
    #[arg(long)]
    skip_existing: bool,
    #[command(flatten, next_help_heading = "Canvas")]
    canvas: Canvas,
    #[command(flatten, next_help_heading = "Border")]
    border: Border,
    #[command(flatten, next_help_heading = "Encoding")]
    encoding: Encoding,
    #[command(flatten, next_help_heading = "Running")]
    running: Running,
}

#[derive(Debug, clap::Args)]
struct Canvas {
    /// Canvas width, as in 1920 or iw+100 [default: iw]
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true, value_parser = parsed::<Expr>())]
    width: Option<Expr>,
    /// Canvas height [default: ih]
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true, value_parser = parsed::<Expr>())]
    height: Option<Expr>,
    /// The picture's left edge; -1 centres [default: 0]
    #[arg(short, value_name = "EXPR", allow_hyphen_values = true, value_parser = parsed::<Expr>())]
    x: Option<Expr>,
    /// The picture's top edge; -1 centres [default: 0]
    #[arg(short, value_name = "EXPR", allow_hyphen_values = true, value_parser = with(values::y))]
    y: Option<Expr>,
    /// In place of -x and -y: center, top, bottom, left, right, top-left, top-right, bottom-left or bottom-right
    #[arg(long, value_name = "POS", hide_possible_values = true)]
    #[arg(value_parser = parsed::<Anchor>().offering(|| names(Anchor::NAMES)))]
    anchor: Option<Anchor>,
    /// Grow one side to this shape: 16:9, 16/9, 1.85
    #[arg(short, long, value_name = "RATIO", allow_hyphen_values = true, value_parser = parsed::<Aspect>())]
    aspect: Option<Aspect>,
    /// Borders in pixels or expressions, in CSS order: ALL, V,H or T,R,B,L
    #[arg(long, value_name = "SIDES", allow_hyphen_values = true, value_parser = parsed::<Margin>())]
    margin: Option<Margin>,
    /// Grow the canvas to a multiple of N, or to a power of two
    #[arg(long, value_name = "N|pow2", allow_hyphen_values = true, value_parser = parsed::<Multiple>())]
    multiple: Option<Multiple>,
    /// Scale the picture to fit this canvas, centred
    #[arg(long, value_name = "WxH", allow_hyphen_values = true, value_parser = parsed::<Fit>())]
    fit: Option<Fit>,
    /// Let --fit only shrink
    #[arg(long)]
    no_upscale: bool,
    /// How --fit samples: point, linear, cubic or lanczos
    #[arg(long, value_name = "NAME", default_value = "cubic", hide_possible_values = true)]
    #[arg(value_parser = parsed::<Filter>().offering(|| names(Filter::NAMES)))]
    filter: Filter,
    /// Scale and blur in linear light
    #[arg(long)]
    linear_light: bool,
    /// The options of FFmpeg's pad filter, pasted as they are
    #[arg(long, value_name = "SPEC", allow_hyphen_values = true, value_parser = parsed::<PadSpec>())]
    pad: Option<PadSpec>,
    /// Slices of a volume texture's canvas [default: id]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, value_parser = parsed::<Expr>())]
    depth: Option<Expr>,
    /// The place of a volume's first slice [default: 0]
    #[arg(short, value_name = "EXPR", allow_hyphen_values = true, value_parser = parsed::<Expr>())]
    z: Option<Expr>,
}

#[derive(Debug, clap::Args)]
struct Border {
    /// A name, #RRGGBB[AA], #RGB[A], 0xRRGGBB[AA], NAME@0.5 or transparent [default: black]
    #[arg(short, long, alias = "colour", value_parser = parsed::<Rgba>())]
    #[allow(rustdoc::broken_intra_doc_links)]
    color: Option<Rgba>,
    /// What the border holds: color, edge, mirror, wrap or blur; X,Y[,Z] sets each axis [default: color]
    #[arg(long, value_name = "MODE", hide_possible_values = true)]
    #[arg(value_parser = parsed::<Fill>().offering(values::fills))]
    #[allow(rustdoc::broken_intra_doc_links)]
    fill: Option<Fill>,
    /// How much --fill blur blurs, in pixels
    #[arg(long, value_name = "SIGMA", allow_hyphen_values = true, value_parser = with(values::sigma))]
    blur: Option<f64>,
    /// A still that covers the canvas behind the picture
    #[arg(long, value_name = "IMAGE", allow_hyphen_values = true, value_hint = ValueHint::FilePath)]
    background: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
struct Encoding {
    /// Container; null writes nothing [default: by extension, y4m on standard output]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Codec or encoder [default: the input's]
    #[arg(long, value_name = "NAME")]
    codec: Option<String>,
    /// Quality on the encoder's scale; lower is better
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = with(values::crf))]
    crf: Option<f64>,
    /// The encoder's speed, as in veryfast or slow
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    preset: Option<String>,
    /// Bits a second, as in 2M or 800k
    #[arg(long, value_name = "RATE", allow_hyphen_values = true, value_parser = with(values::bitrate))]
    bitrate: Option<u64>,
    /// Encode without loss
    #[arg(long)]
    lossless: bool,
    /// An encoder option as KEY=VALUE; repeatable
    #[arg(long, value_name = "K=V", value_parser = with(values::key_value))]
    encoder_option: Vec<(String, String)>,
    /// Pixel format [default: the input's, or the nearest]
    #[arg(long, value_name = "NAME", value_parser = with(values::pix_fmt))]
    pix_fmt: Option<PixFmt>,
    /// Stop after N frames, for a preview
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = with(values::frames))]
    frames: Option<u64>,
}

#[derive(Debug, clap::Args)]
struct Running {
    /// auto, opencl, opencl-image, opencl-buffer or cpu
    #[arg(long, value_name = "NAME", default_value = "auto", hide_possible_values = true)]
    #[arg(value_parser = with(values::backend).offering(|| names(values::BACKENDS)))]
    backend: Choice,
    /// The OpenCL device, by number or part of its name
    #[arg(long, value_name = "N|NAME")]
    device: Option<String>,
    /// Threads in all [default: one a core]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = with(values::count))]
    threads: Option<usize>,
    /// Print the plan and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Make any warning fail the job
    #[arg(long)]
    strict: bool,
}

impl Flags {
    /// Checks all that can be checked without an input. `on_build` is [`Engine::new`]'s.
    pub fn resolve(self, on_build: fn()) -> Result<Settings> {
        let Flags { overwrite, skip_existing, canvas, border, encoding, running } = self;
        let mut request = Request {
            width: canvas.width,
            height: canvas.height,
            depth: canvas.depth,
            x: canvas.x,
            y: canvas.y,
            z: canvas.z,
            aspect: canvas.aspect,
            anchor: canvas.anchor,
            margin: canvas.margin,
            multiple: canvas.multiple,
            fit: canvas.fit,
            no_upscale: canvas.no_upscale,
            filter: canvas.filter,
            linear_light: canvas.linear_light,
            fill: border.fill,
            blur: border.blur,
            color: border.color,
            background: border.background,
        };
        if let Some(spec) = canvas.pad {
            spec.apply(&mut request)?;
        }
        request.check()?;
        let options = OutputOptions {
            format: encoding.format.map(|name| name.to_ascii_lowercase()),
            codec: encoding.codec,
            crf: encoding.crf,
            preset: encoding.preset,
            bitrate: encoding.bitrate,
            lossless: encoding.lossless,
            encoder_options: encoding.encoder_option,
            pix_fmt: encoding.pix_fmt,
            frames: encoding.frames,
        };
        options.check()?;
        if running.backend == Choice::Cpu && running.device.is_some() {
            return Err(usage!("--device cannot be used with --backend cpu: it picks an OpenCL device; leave one out"));
        }
        Ok(Settings {
            request,
            options,
            engine: Engine::new(running.backend, running.device, on_build),
            existing: match (overwrite, skip_existing) {
                (true, _) => Existing::Replace,
                (_, true) => Existing::Skip,
                _ => Existing::Refuse,
            },
            threads: running.threads,
            dry_run: running.dry_run,
            strict: running.strict,
        })
    }
}
