//! The frames of `--sequence`: which files they are, in which order, and whether any is missing.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::place;
use crate::decide::is_image_extension;
use crate::diagnostics::{ErrorCode, OrCode, WarningCode, Warnings, coded, usage};

/// A warning names this many gaps, and counts the rest.
const MOST_NAMED: usize = 3;

/// The files that are named, and the images that lie in the folders themselves, in natural order.
pub fn gather(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut frames = Vec::new();
    for input in inputs {
        if input.as_os_str() == "-" {
            return Err(usage!("--sequence cannot be used with -i -; give a folder, or a list with --input-list -"));
        } else if !input.is_dir() {
            frames.push(input.clone());
            continue;
        }
        let entries =
            fs::read_dir(input).and_then(|all| all.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
        let entries = entries.or_code(ErrorCode::InputUnreadable);
        let is_frame =
            |path: &PathBuf| !place::is_hidden(path) && is_image_extension(&place::extension(path)) && !path.is_dir();
        frames.extend(
            entries.with_context(|| format!("cannot read {}", place::shown(input)))?.into_iter().filter(is_frame),
        );
    }
    if frames.is_empty() {
        return Err(coded!(
            NotMedia,
            "--sequence found no frames; give the folder that holds the images themselves, or their names"
        ));
    }
    alphanumeric_sort::sort_path_slice(&mut frames);
    Ok(frames)
}

/// What comes before a name's last number, and that number.
fn numbered(path: &Path) -> Option<(String, u128)> {
    let stem = path.file_stem()?.to_string_lossy();
    let head = stem.trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = head.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((path.with_file_name(format!("{before}#")).to_string_lossy().into_owned(), head[before.len()..].parse().ok()?))
}

/// Warns where the numbers do not count on by one.
pub fn warn_of_gaps(frames: &[PathBuf], warnings: &mut Warnings) {
    let gap = |pair: &[PathBuf]| match (numbered(&pair[0])?, numbered(&pair[1])?) {
        ((first, _), (second, _)) if first != second => None,
        ((_, last), (_, next)) => match next.checked_sub(last)? {
            0 => Some(format!("{last} comes twice")),
            1 => None,
            2 => Some(format!("{} is missing", last + 1)),
            _ => Some(format!("{} to {} are missing", last + 1, next - 1)),
        },
    };
    let mut gaps: Vec<_> = frames.windows(2).filter_map(gap).collect();
    let rest = gaps.split_off(gaps.len().min(MOST_NAMED)).len();
    if !gaps.is_empty() {
        let more = if rest > 0 { format!(", and {rest} more") } else { String::new() };
        let text = format!(
            "the frames' numbers have a gap or a repeat ({}{more}); each file is shown once, with no pause",
            gaps.join(", ")
        );
        warnings.add(WarningCode::SequenceGap, text);
    }
}
