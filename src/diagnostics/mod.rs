//! Warnings and errors, each with a stable code. Other code goes by the code, and never by the words.

mod codes;

use std::borrow::Borrow;
use std::{fmt, io};

use anyhow::{Error, Result};
pub use codes::{ErrorCode, WarningCode};

/// Something that a job changed or left out beyond what was asked.
#[derive(Debug, Clone, PartialEq)]
pub struct Warning {
    pub code: WarningCode,
    pub text: String,
}

/// Warnings in the order they arose, each once.
#[derive(Debug, Default, Clone)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    pub fn add(&mut self, code: WarningCode, text: impl Into<String>) {
        let warning = Warning { code, text: text.into() };
        if !self.0.contains(&warning) {
            self.0.push(warning);
        }
    }

    /// Warns that the input is damaged, once.
    pub fn note_damage(&mut self, cause: &str) {
        if !self.has(WarningCode::DamagedInput) {
            let text = format!("the input is cut short or damaged: {cause}; all that could be read is used");
            self.add(WarningCode::DamagedInput, text);
        }
    }

    pub fn note_replaced_entry(&mut self, entry: usize) {
        let text = format!(
            "the palette is full, so entry {entry}, which no pixel has, takes the border's colour; give a colour that it has"
        );
        self.add(WarningCode::PaletteEntryReplaced, text);
    }

    pub fn merge(&mut self, other: Warnings) {
        other.0.into_iter().for_each(|warning| self.add(warning.code, warning.text));
    }

    pub fn remove(&mut self, code: WarningCode) {
        self.0.retain(|warning| warning.code != code);
    }

    pub fn has(&self, code: WarningCode) -> bool {
        self.iter().any(|warning| warning.code == code)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Warning> {
        self.0.iter()
    }

    pub fn texts(&self) -> Vec<String> {
        self.iter().map(|warning| warning.text.clone()).collect()
    }

    /// The code of each of the [`texts`](Warnings::texts).
    pub fn codes(&self) -> Vec<String> {
        self.iter().map(|warning| warning.code.name().to_owned()).collect()
    }
}

/// The first `most` of `names` with commas between them, and a count of the rest.
pub fn first_few<S: Borrow<str>>(names: &[S], most: usize) -> String {
    let (named, rest) = names.split_at(names.len().min(most));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    named.join(", ") + &more
}

/// An error with its code. It reads just as the error does.
#[derive(Debug)]
struct Coded {
    code: ErrorCode,
    error: Error,
}

impl fmt::Display for Coded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)
    }
}

impl std::error::Error for Coded {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error.source()
    }
}

impl ErrorCode {
    /// Gives `error` this code.
    pub fn wrap(self, error: impl Into<Error>) -> Error {
        Error::new(Coded { code: self, error: error.into() })
    }

    /// The code that was given nearest to the cause, if any was.
    pub fn find(error: &Error) -> Option<ErrorCode> {
        error.chain().find_map(|cause| match cause.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::OutOfMemory) => Some(ErrorCode::OutOfMemory),
            Some(io::ErrorKind::BrokenPipe) => Some(ErrorCode::PipeClosed),
            _ => cause.downcast_ref::<Coded>().map(|coded| coded.code),
        })
    }

    pub fn of(error: &Error) -> ErrorCode {
        ErrorCode::find(error).unwrap_or(ErrorCode::Internal)
    }

    /// Whether the fault lies in what was asked for, and not in a file or a device.
    pub fn is_usage(self) -> bool {
        use ErrorCode::*;
        matches!(self, Usage | CanvasTooSmall | CanvasTooLarge | EncoderRefused | SeveralFrames)
    }
}

/// Gives the errors of a whole step a code.
pub trait OrCode<T> {
    /// An error that has a code already keeps it.
    fn or_code(self, code: ErrorCode) -> Result<T>;
}

impl<T, E: Into<Error>> OrCode<T> for Result<T, E> {
    fn or_code(self, code: ErrorCode) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            if ErrorCode::find(&error).is_some() { error } else { code.wrap(error) }
        })
    }
}

/// Builds an error from the name of an [`ErrorCode`] and a format string.
macro_rules! coded {
    ($code:ident, $($words:tt)*) => { $crate::diagnostics::ErrorCode::$code.wrap(anyhow::anyhow!($($words)*)) };
}
pub(crate) use coded;

/// Builds an [`ErrorCode::Usage`] error from a format string.
macro_rules! usage {
    ($($words:tt)*) => { $crate::diagnostics::coded!(Usage, $($words)*) };
}
pub(crate) use usage;

#[cfg(test)]
mod tests {
    use anyhow::{Context, anyhow};

    use super::*;

    #[test]
    fn the_code_nearest_to_the_cause_wins_and_the_words_stay() {
        let inner: Result<()> = Err(anyhow!("cause").context("inner"));
        let error = inner.or_code(ErrorCode::NotMedia).context("outer").or_code(ErrorCode::WriteFailed).unwrap_err();
        assert_eq!((ErrorCode::of(&error), format!("{error:#}")), (ErrorCode::NotMedia, "outer: inner: cause".into()));
    }

    #[test]
    fn the_system_says_when_memory_ran_out_or_a_pipe_closed() {
        for (kind, code) in [
            (io::ErrorKind::OutOfMemory, ErrorCode::OutOfMemory),
            (io::ErrorKind::BrokenPipe, ErrorCode::PipeClosed),
            (io::ErrorKind::StorageFull, ErrorCode::WriteFailed),
        ] {
            let error = Err::<(), _>(io::Error::from(kind)).context("writing").or_code(ErrorCode::WriteFailed);
            assert_eq!(ErrorCode::of(&error.unwrap_err()), code);
        }
    }

    #[test]
    fn the_reference_lists_exactly_the_codes() {
        let reference = include_str!("../../docs/reference.md");
        let listed = |heading: &str| -> Vec<&str> {
            let section = reference.split(heading).nth(1).unwrap().split("\n#").next().unwrap();
            section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect()
        };
        assert_eq!(listed("### Warning codes"), WarningCode::NAMES);
        assert_eq!(listed("### Error codes"), ErrorCode::NAMES);
    }
}
