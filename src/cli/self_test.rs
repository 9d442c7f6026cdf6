//! Prints what `--self-test` finds, as Markdown or as JSON.

use std::fmt::{self, Write};

use anyhow::Result;

use super::args::Args;
use super::console;
use super::exit::Exit;
use crate::selftest::{self, Check, Examined, Findings, Speed, Timing};

pub fn run(args: Args) -> Result<Exit> {
    let progress = |words: String| {
        if !args.quiet {
            console::note(&words);
        }
    };
    let findings = selftest::run(args.flags.device(), progress)?;
    let mut text = String::new();
    if args.json {
        writeln!(text, "{}", serde_json::to_string(&findings)?)?;
    } else {
        report(&mut text, &findings)?;
    }
    console::print(text.as_bytes())?;
    if !findings.passed {
        console::error("OpenCL failed the self-test; use --backend cpu, and put the above into a bug report");
    }
    Ok(if findings.passed { Exit::Done } else { Exit::Failed })
}

/// A table whose columns line up in a terminal too. The first row is its head.
fn table(text: &mut String, rows: &[Vec<String>]) -> fmt::Result {
    let cell = |cell: &String| console::escaped(cell).replace('|', "/");
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(cell).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).filter(|it| *it < 40).max();
    let widths: Vec<_> = (0..rows[0].len()).map(|column| width(column).unwrap_or(0)).collect();
    let rule = widths.iter().map(|width| "-".repeat(*width)).collect();
    for row in [&rows[0], &rule].into_iter().chain(&rows[1..]) {
        row.iter().zip(&widths).try_for_each(|(cell, width)| write!(text, "| {cell:width$} "))?;
        writeln!(text, "|")?;
    }
    writeln!(text)
}

fn report(text: &mut String, findings: &Findings) -> fmt::Result {
    writeln!(text, "gpupad {}, {}\n", findings.gpupad, findings.ffmpeg)?;
    if let Some(cause) = &findings.opencl_error {
        writeln!(text, "No OpenCL device was tested: {}\n", console::escaped(cause))?;
    }
    findings.devices.iter().try_for_each(|found| device(text, found))?;
    writeln!(text, "## Hardware codecs\n")?;
    let list = |names: &[String]| if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    let mut rows = vec![["--hwaccel", "encoders", "decoders"].map(String::from).into()];
    for api in &findings.hardware {
        let decoders = api.error.as_ref().map_or_else(|| list(&api.decoders), |cause| format!("none: {cause}"));
        rows.push(vec![api.hwaccel.clone(), list(&api.encoders), decoders]);
    }
    table(text, &rows)?;
    writeln!(text, "Result: {}", if findings.passed { "passed" } else { "FAILED" })
}

fn verdict(check: &Check) -> String {
    let differences = check.mismatches.iter().map(|name| format!("{name}: wrong pixels"));
    let faults: Vec<_> = differences.chain(check.errors.iter().cloned()).collect();
    match check.kernels {
        0 => "the device has no images".into(),
        count if faults.is_empty() => format!("the same bytes in all {count} kinds"),
        count => format!("FAILED in {} of {count} kinds. {}", faults.len(), faults.join(". ")),
    }
}

fn device(text: &mut String, found: &Examined) -> fmt::Result {
    let about = &found.device;
    let memory = if about.unified_memory { "the host's memory" } else { "memory of its own" };
    let line = format!("{} with {memory}, on {}; {}", about.kind, about.platform, about.version);
    writeln!(text, "## Device {}: {}\n\n{}\n", about.number, console::escaped(&about.name), console::escaped(&line))?;
    let mut rows = vec![["back end", "kernels against the cpu back end"].map(String::from).into()];
    rows.extend(found.checks.iter().map(|check| vec![check.backend.clone(), verdict(check)]));
    table(text, &rows)?;
    if let Some(cause) = &found.error {
        writeln!(text, "FAILED: {}\n", console::escaped(cause))?;
    }
    found.speed.iter().try_for_each(|found| speed(text, found))
}

fn speed(text: &mut String, speed: &Speed) -> fmt::Result {
    let cell = |timing: &Timing| match (timing.ms_a_frame, timing.kernel_ms_a_frame) {
        (Some(whole), Some(kernels)) => format!("{whole:.2} ({kernels:.2})"),
        (Some(whole), None) => format!("{whole:.2}"),
        (None, _) => timing.error.clone().unwrap_or_default(),
    };
    let jobs: Vec<_> = speed.timings.chunk_by(|a, b| (&a.job, &a.size) == (&b.job, &b.size)).collect();
    let backends = jobs[0].iter().map(|timing| timing.backend.clone());
    let mut rows = vec![["ms a frame (in kernels)".to_owned()].into_iter().chain(backends).collect()];
    for job in &jobs {
        rows.push([format!("{} {}", job[0].job, job[0].size)].into_iter().chain(job.iter().map(cell)).collect());
    }
    table(text, &rows)?;

    let limits =
        [("upload", speed.upload_gb_s), ("device copy", speed.device_copy_gb_s), ("download", speed.download_gb_s)];
    let mut rates: Vec<_> = limits.map(|(name, rate)| (name.to_owned(), rate)).into();
    for timing in speed.timings.iter().filter(|timing| timing.job == "plain" && timing.size == "4K") {
        let (Some(rate), Some(whole)) = (timing.gb_s, timing.ms_a_frame) else { continue };
        rates.push((format!("plain 4K, {}", timing.backend), rate));
        rates.extend(timing.kernel_ms_a_frame.map(|kernels| ("its kernels alone".to_owned(), rate * whole / kernels)));
    }
    let mut rows = vec![["speed of", "GB/s"].map(String::from).into()];
    rows.extend(rates.into_iter().map(|(name, rate)| vec![name, format!("{rate:.1}")]));
    table(text, &rows)
}
