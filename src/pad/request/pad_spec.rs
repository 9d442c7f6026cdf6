//! The option string of FFmpeg's `pad` and `pad_opencl` filters.

use std::str::FromStr;

use anyhow::{Context, Error, Result};

use super::values::split_list;
use super::{Paint, Request};
use crate::diagnostics::usage;

/// The options that a `--pad` string sets.
#[derive(Debug, Clone)]
pub struct PadSpec(Box<Request>);

impl FromStr for PadSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<PadSpec> {
        let text = text.trim();
        let (text, mut positional): (_, &[&str]) = match text.strip_prefix("pad_opencl=") {
            Some(rest) => (rest, &["w", "h", "x", "y", "color", "aspect"]),
            None => (text.strip_prefix("pad=").unwrap_or(text), &["w", "h", "x", "y", "color", "eval", "aspect"]),
        };
        if split_list(text).len() > 1 {
            return Err(usage!("this is a chain of filters; give the options of pad alone"));
        }
        let mut request = Request::default();
        // FFmpeg takes off one layer of quoting for the filter graph, and another for the options.
        let mut options = unquote(&unquote(text, None)?.concat(), Some(':'))?;
        options.pop_if(|last| last.is_empty());
        for option in &options {
            let (key, value) = match option.split_once('=') {
                Some((key, value)) => {
                    positional = &[];
                    (key.trim(), value)
                }
                None => {
                    let key = positional.split_off_first();
                    (
                        *key.ok_or_else(|| usage!("'{}' needs a name here, as in x=10", option.escape_debug()))?,
                        &**option,
                    )
                }
            };
            set(&mut request, key, value.trim()).with_context(|| format!("in {}", key.escape_debug()))?;
        }
        Ok(PadSpec(Box::new(request)))
    }
}

fn set(request: &mut Request, key: &str, value: &str) -> Result<()> {
    match key {
        "w" | "width" => request.width = Some(value.parse()?),
        "h" | "height" => request.height = Some(value.parse()?),
        "x" => request.x = Some(value.parse()?),
        "y" => request.y = Some(value.parse()?),
        "color" => request.color = Some(value.parse()?),
        "aspect" if matches!(value, "0" | "0/1") => request.aspect = None,
        "aspect" => request.aspect = Some(value.parse()?),
        // The picture is placed again whenever its size changes, which serves both modes.
        "eval" if matches!(value, "init" | "frame" | "0" | "1") => {}
        "eval" => return Err(usage!("choose init or frame")),
        _ => return Err(usage!("no such option; pad has w, width, h, height, x, y, color, eval and aspect")),
    }
    Ok(())
}

/// Takes off one layer of `'` and `\`, splitting at each bare `separator`.
fn unquote(text: &str, separator: Option<char>) -> Result<Vec<String>> {
    let (mut parts, mut part, mut quoted) = (Vec::new(), String::new(), false);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\'' => quoted = !quoted,
            '\\' if !quoted => part.push(chars.next().unwrap_or(c)),
            _ if !quoted && Some(c) == separator => parts.push(std::mem::take(&mut part)),
            _ => part.push(c),
        }
    }
    parts.push(part);
    if quoted { Err(usage!("a ' is never closed")) } else { Ok(parts) }
}

impl PadSpec {
    /// Adds these options to `request`, which must not have them already.
    pub fn apply(self, request: &mut Request) -> Result<()> {
        fn merge<T>(flag: &str, from: Option<T>, into: &mut Option<T>) -> Result<()> {
            match from.and_then(|value| into.replace(value)) {
                Some(_) => Err(usage!("--pad cannot be used with {flag} here: both set the same thing; leave one out")),
                None => Ok(()),
            }
        }
        merge("--width", self.0.width, &mut request.width)?;
        merge("--height", self.0.height, &mut request.height)?;
        merge("-x", self.0.x, &mut request.x)?;
        merge("-y", self.0.y, &mut request.y)?;
        // This only refuses a colour beside `auto` or `value:`, so it merges into a copy.
        merge("--color", self.0.color.map(Paint::Color), &mut request.paint.clone())?;
        merge("--color", self.0.color, &mut request.color)?;
        merge("--aspect", self.0.aspect, &mut request.aspect)
    }
}
