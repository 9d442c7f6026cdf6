//! No output takes the place of an input.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::{FilePair, Place, Settings, place, playlist};
use crate::diagnostics::usage;

/// Refuses an output that is, under whatever name, any pair's input, a frame, a part of a playlist, the background,
/// the subtitles or the `list`. With `--in-place`, an input is its own output.
pub fn protect_inputs<'a>(
    pairs: impl Iterator<Item = &'a FilePair> + Clone,
    list: Option<&'a Place>,
    settings: &Settings,
) -> Result<()> {
    let file_at = |output: &Place| match output.path() {
        // The name may lead through a folder that is yet to be made.
        Some(name) => Place::Path(place::resolve(name).ok()?).file(),
        None => output.file(),
    };
    let mut outputs = HashMap::new();
    for files in pairs.clone() {
        let numbered = files.pattern()?.map(|pattern| pattern.existing(settings.options.output.frames));
        let names = numbered.map_or(vec![files.output.clone()], |paths| paths.into_iter().map(Place::Path).collect());
        outputs.extend(names.into_iter().filter_map(|output| Some((file_at(&output)?, output))));
    }
    if outputs.is_empty() || settings.options.output.is_null() {
        return Ok(());
    }
    let check = |input: &Place| match input.file().and_then(|file| outputs.get(&file)) {
        Some(output) => Err(usage!("the output, {output}, is the same file as the input {input}; write it elsewhere")),
        None => Ok(()),
    };
    let check_path = |path: &Path| check(&Place::Path(path.to_owned()));
    pairs.clone().map(|files| &files.input).filter(|_| !settings.in_place).chain(list).try_for_each(check)?;
    let mut frames = pairs.clone().flat_map(|files| &files.sequence).flat_map(|sequence| sequence.frames.iter());
    frames.try_for_each(|frame| check_path(frame))?;
    pairs.filter_map(|files| files.input.path()).flat_map(playlist::members).try_for_each(|it| check_path(&it))?;
    settings.further_inputs().try_for_each(check_path)
}
