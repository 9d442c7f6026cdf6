//! What the flags change of a source before anything is decided.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::decide::{Conditions, Options, Subtitles, warn_dropped, web};
use crate::diagnostics::{WarningCode, Warnings, usage};
use crate::formats::{Probed, subtitles};

/// Gives the options that the job goes on with.
pub fn prepare(
    probed: &mut Probed,
    options: &Options,
    conditions: Conditions<'_>,
    warnings: &mut Warnings,
) -> Result<Options> {
    let script = match &options.output.subtitles {
        None => None,
        Some(_) if probed.source.is_still() => {
            return Err(usage!("--burn-subtitles is for video, and this is a still; leave it out"));
        }
        Some(Subtitles::File(path)) => Some(
            subtitles::of_file(path, &probed.source, warnings)
                .with_context(|| format!("the subtitles {}", path.display().to_string().escape_debug()))?,
        ),
        Some(Subtitles::Track(number)) => {
            let (script, stream) = subtitles::of_track(probed, *number, warnings)?;
            // A player would show it a second time.
            probed.source.omitted.push(stream);
            if conditions.is_in_place {
                warn_dropped(&probed.source.streams[stream], "it is drawn on the canvas", warnings);
            }
            Some(script)
        }
    };
    let source = &mut probed.source;
    let end = source.seconds.map_or(i64::MAX, |seconds| (seconds * 1000.0) as i64);
    if script.as_ref().is_some_and(|script| !script.events.iter().any(|event| event.end > 0 && event.start < end)) {
        warnings.add(WarningCode::OptionIgnored, "--burn-subtitles draws nothing: no line falls within the video");
    }
    source.script = script.map(Arc::new);
    if let Some(strip) = options.output.strip {
        source.strip(strip, warnings);
    }
    if options.output.web { web::prepare(source, options, conditions) } else { Ok(options.clone()) }
}
