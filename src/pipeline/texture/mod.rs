//! Tasks that read or write a DDS texture.

mod chain;
mod checks;
mod export;
mod import;
mod mend;
mod mipmap;
mod raster;
mod redraw;
mod stream;
#[cfg(test)]
mod tests;

use std::io::{Seek, Write};

use anyhow::{Context, Result};

use super::{Event, Outcome, Shape, Task};
use crate::backend::{Backend, Workload};
use crate::error::Warnings;
use crate::media::DDS;
use crate::pad::geometry::{Geometry, Subject};
use crate::pad::units::{Ratio, Size};
use crate::texture::{self, Alpha, Header};
use chain::Chain;
use stream::Input;

/// Whether the task's input or output is a texture.
pub fn is_involved(task: &Task<'_>) -> bool {
    output_kind(task) == DDS || stream::is_texture(task.input)
}

pub fn run(task: &Task<'_>, warnings: &mut Warnings) -> Result<Outcome> {
    let exported = !matches!(output_kind(task), DDS | "null" | "");
    if !exported {
        checks::options(task.options)?;
    }
    let mut input = Input::open(task.input)?;
    if !input.is_texture {
        let (header, source, level) = import::picture(task, &input, warnings)?;
        let geometry = checks::geometry(task, &header, warnings)?;
        return pad(task, &header, geometry, source, || Ok(vec![level]), warnings);
    }
    let header = Header::read(&mut input.file, input.length)?;
    if exported {
        return export::run(task, &header, &input.file, warnings);
    }
    checks::no_frame_limit(task.options)?;
    let geometry = checks::geometry(task, &header, warnings)?;
    let source = Shape { size: header.size, format: header.format.name.clone() };
    let shows_background = task.request.background.is_some() && header.format.alpha == Alpha::Straight;
    if geometry.changes_nothing(&subject(header.size, header.depth, Size::ONE)) && !shows_background {
        input.file.rewind().context("cannot read the input")?;
        write(task, |output| std::io::copy(&mut input.file, output).and_then(|_| output.flush()))?;
        return Ok(outcome(source, &header, geometry, "copy", None));
    }
    if header.tail > 0 {
        warnings.add(format!("{} bytes after the texture's last level are left out", header.tail));
    }
    pad(task, &header, geometry, source, || texture::read_levels(&header, &input.file), warnings)
}

/// Pads the levels that `read` gives, and writes them as a texture.
fn pad(
    task: &Task<'_>,
    header: &Header,
    geometry: Geometry,
    source: Shape,
    read: impl FnOnce() -> Result<Vec<texture::Level>>,
    warnings: &mut Warnings,
) -> Result<Outcome> {
    let backend = backend(task)?;
    let chain = Chain::new(task.request, &backend, header, geometry)?;
    checks::losses(task, &chain, warnings)?;
    let mut kind = backend.kind();
    if !task.dry_run {
        let progress = |share| (task.listener)(Event::Progress { frames: 0, share: Some(share) });
        let levels;
        (levels, kind) = chain.run(read()?, &progress, warnings)?;
        write(task, |output| texture::write(&chain.canvas, &levels, output))?;
        (task.listener)(Event::Progress { frames: chain.canvas.slices(0) as u64, share: Some(1.0) });
    }
    Ok(outcome(source, &chain.canvas, geometry, kind.name(), backend.device_name()))
}

/// `--format`, or else the extension. A stream whose name has none is given video's default, which a texture ignores.
fn output_kind<'a>(task: &Task<'a>) -> &'a str {
    let named = task.output.is_file || task.output.path.is_some_and(|path| path.extension().is_some());
    let kind = task.options.format.as_deref().unwrap_or(if named { task.output.extension } else { "" });
    if kind.eq_ignore_ascii_case(DDS) { DDS } else { kind }
}

fn backend(task: &Task<'_>) -> Result<Backend> {
    let (backend, reason) = task.engine.backend(Workload::Brief)?;
    if let Some(reason) = reason {
        (task.listener)(Event::Detail(reason));
    }
    Ok(backend)
}

fn subject(size: Size, depth: usize, block: Size) -> Subject {
    Subject {
        size,
        depth,
        sar: Ratio::ONE,
        subsampling: Size::ONE,
        offset_grid: block,
        size_grid: Size::ONE,
        grid_reason: "on the grid of the texture's 4x4 blocks",
    }
}

fn write(task: &Task<'_>, write: impl FnOnce(&mut std::fs::File) -> std::io::Result<()>) -> Result<()> {
    if task.dry_run || task.options.is_null() { Ok(()) } else { stream::write(task.output.path, write) }
}

fn outcome(
    source: Shape,
    canvas: &Header,
    geometry: Geometry,
    backend: &'static str,
    device: Option<String>,
) -> Outcome {
    Outcome {
        source,
        canvas: Shape { size: canvas.size, format: canvas.format.name.clone() },
        picture: geometry.picture,
        backend,
        device,
        codec: DDS.to_owned(),
        frames: canvas.slices(0) as u64,
        damaged: false,
    }
}
