//! The command: flags to jobs, and jobs to messages, JSON and an exit code. Nothing else prints.

mod args;
mod console;
mod exit;
mod flags;
mod json;
mod manual;
mod reporter;
mod self_test;
mod terminal;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;
use std::thread;

use anyhow::{Context, Result};
use args::Args;
use clap::error::ErrorKind;
use exit::Exit;
use reporter::{Reporter, Voice};

use crate::backend::{Host, opencl, trial};
use crate::batch::Batch;
use crate::diagnostics::usage;
use crate::job::{Place, Settings};
use crate::{ffmpeg, os, selftest};

/// Runs the `gpupad` command on this process's arguments.
///
/// This is a whole program's `main`. It takes over SIGINT, SIGTERM and SIGHUP, on which it ends the process. If the
/// process has no second thread yet, it also tunes the allocator and sets variables that some libraries read.
pub fn run_cli() -> ExitCode {
    os::tune_allocator();
    // SVT-AV1 prints past FFmpeg's log.
    os::suggest_env("SVT_LOG", "0");
    trial::take_if_sent();
    selftest::examine_if_sent();
    let _watch = WatchEnd;
    let exit = args::parse(std::env::args_os().skip(1).collect()).map_or_else(|stop| explain(&stop), run);
    console::end_bar();
    exit.unwrap_or_else(|cause| Exit::after_reporting(&cause)).code().into()
}

/// Tells a panic's exit from one that a driver makes.
struct WatchEnd;

impl Drop for WatchEnd {
    fn drop(&mut self) {
        os::crash::stop_watching();
    }
}

/// Prints what clap has to say in place of a run: help, the version, or a mistake.
fn explain(stop: &clap::Error) -> Result<Exit> {
    if matches!(stop.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        stop.print().context("cannot write standard output")?;
        return Ok(Exit::Done);
    }
    for (number, line) in stop.to_string().lines().enumerate() {
        match line.strip_prefix("error: ") {
            Some(text) if number == 0 => console::error(text),
            _ => console::plain(line),
        }
    }
    Ok(Exit::Usage)
}

fn run(args: Args) -> Result<Exit> {
    let answer = match args {
        Args { man: true, .. } => manual::man_page(args::command())?,
        Args { completions: Some(shell), .. } => manual::completions(args::command(), shell),
        Args { list_devices: true, .. } => manual::devices()?,
        Args { self_test: true, .. } => return self_test::run(args),
        _ => return pad(args),
    };
    console::print(&answer).map(|()| Exit::Done)
}

fn pad(args: Args) -> Result<Exit> {
    let voice = Voice { json: args.json, quiet: args.quiet, verbose: args.verbose };
    if voice.verbose {
        ffmpeg::forward_log(|line| console::plain(&format!("ffmpeg: {line}")));
    }
    let announce_build = || {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| console::note("building the OpenCL kernels, which later runs will find ready"));
    };
    let host = Host { is_command: true, on_build: if voice.quiet { || {} } else { announce_build } };
    let settings = args.flags.resolve(host)?;
    let list = args.input_list.as_deref().map(Place::input);
    if args.input.is_empty() && list.is_none() {
        return Err(usage!("there is no input; give one with -i, or see --help"));
    }
    if args.input.iter().any(|input| Place::input(input) == Place::Stdin) && io::stdin().is_terminal() {
        return Err(usage!("-i - reads standard input, which is a terminal; pipe a video in, or name a file"));
    }
    let output = match (settings.in_place, args.output) {
        (true, None) => None,
        (true, Some(_)) => {
            return Err(usage!("--in-place cannot be used with -o: it replaces each input; leave one out"));
        }
        (false, output) => Some(checked_output(output, &settings, voice)?),
    };
    let batch = Batch::plan(&args.input, list.as_ref(), output.as_deref(), &settings)?;

    if settings.options.request.is_cornered() && !voice.quiet && io::stderr().is_terminal() {
        console::note("--aspect puts the picture at the top left, as FFmpeg does; --anchor center centres it");
    }
    if let Some(threads) = settings.threads {
        opencl::limit_cpu_threads(threads);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().context("cannot start the --threads")?;
    }
    exit::handle_signals()?;
    let reporter = Reporter::new(&batch, voice);
    thread::scope(|scope| {
        if settings.engine.insists_on_opencl() {
            // Only a head start: each job asks for the runtime again, and reports its failure.
            let _ = thread::Builder::new().spawn_scoped(scope, || drop(settings.engine.runtime()));
        }
        batch.run(&settings, args.jobs, &reporter)
    })?;
    let exit = reporter.end();
    // A driver takes time to close, and some crash as they do.
    std::mem::forget(settings);
    Ok(exit)
}

fn checked_output(output: Option<PathBuf>, settings: &Settings, voice: Voice) -> Result<PathBuf> {
    if settings.options.output.is_null() {
        return Ok(output.unwrap_or_else(|| "-".into()));
    }
    let output = output.ok_or_else(|| usage!("there is no output; give a file or a folder with -o"))?;
    match Place::output(&output) {
        Place::Stdout if voice.json => {
            Err(usage!("--json cannot be used with -o -: both write to standard output; name a file with -o"))
        }
        Place::Stdout if !settings.dry_run && io::stdout().is_terminal() => {
            Err(usage!("-o - writes to standard output, which is a terminal; pipe it on, or name a file"))
        }
        _ => Ok(output),
    }
}
