//! The kinds of failure that decide an exit code, and the warnings that a job collects.

use std::fmt;

/// A fault in what was asked for, as opposed to a fault in a file or a device.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Builds a [`Usage`] error from a format string.
macro_rules! usage {
    ($($words:tt)*) => { anyhow::Error::new($crate::error::Usage(format!($($words)*))) };
}
pub(crate) use usage;

/// Whoever was reading our output has gone away.
#[derive(Debug)]
pub struct PipeClosed;

impl fmt::Display for PipeClosed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the reader closed the pipe")
    }
}

impl std::error::Error for PipeClosed {}

/// Warnings in the order they arose, each once.
#[derive(Debug, Default, Clone)]
pub struct Warnings(Vec<String>);

impl Warnings {
    pub fn add(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.0.contains(&text) {
            self.0.push(text);
        }
    }

    pub fn merge(&mut self, other: Warnings) {
        other.0.into_iter().for_each(|text| self.add(text));
    }

    pub fn list(&self) -> &[String] {
        &self.0
    }
}
