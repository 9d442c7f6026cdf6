//! Standard output and standard error. Every line goes out whole, with its control characters escaped.

use std::io::{self, IsTerminal, Write};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::terminal::Narrowed;
use crate::os::crash;

/// Messages also come from callbacks that carry no state, and each must step around the bar.
static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// The steps of the bar from start to end.
const STEPS: u64 = 100_000;

fn is_interactive() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}

/// Starts the progress bar, if standard error is a terminal. Says whether it did.
pub fn start_bar() -> bool {
    if is_interactive() {
        let bar = BAR.get_or_init(|| {
            let target = ProgressDrawTarget::term_like_with_hz(Box::new(Narrowed(Term::buffered_stderr())), 20);
            ProgressBar::with_draw_target(None, target).with_style(style("{spinner} {msg} {elapsed}"))
        });
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    BAR.get().is_some()
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a constant template").progress_chars("=> ").tick_chars("-\\|/ ")
}

/// Shows `words` beside the `share` of the work that is done, where that is known.
pub fn show_progress(share: Option<f64>, words: String) {
    let Some(bar) = BAR.get().filter(|bar| !bar.is_finished()) else { return };
    if let Some(share) = share {
        if bar.length().is_none() {
            bar.set_length(STEPS);
            bar.set_style(style("{percent:>3}% [{wide_bar}] {msg}, {eta} left"));
        }
        bar.set_position((share.clamp(0.0, 1.0) * STEPS as f64) as u64);
    }
    bar.set_message(words);
}

pub fn end_bar() {
    if let Some(bar) = BAR.get() {
        bar.finish_and_clear();
    }
}

/// Clears the bar for a process that is about to end. A stalled write may hold the bar, so this does not wait long.
pub fn end_bar_in_haste() {
    let (cleared, wait) = mpsc::channel();
    let clear = move || {
        end_bar();
        cleared.send(())
    };
    if BAR.get().is_some() && thread::Builder::new().spawn(clear).is_ok() {
        let _ = wait.recv_timeout(Duration::from_millis(500));
    }
}

fn around_bar<T>(write: impl FnOnce() -> T) -> T {
    match BAR.get() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// `text` with whatever could steer a terminal or forge a line spelt out.
pub fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

fn say(label: &str, colour: u8, text: &str) {
    let coloured = !label.is_empty() && is_interactive() && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty());
    let label = if coloured { format!("\x1b[1;{colour}m{label}\x1b[0m") } else { label.to_owned() };
    let line = format!("{label}{}\n", escaped(text));
    // With standard error gone, there is nowhere left to complain.
    let _ = around_bar(|| io::stderr().write_all(line.as_bytes()));
}

pub fn error(text: &str) {
    // An indented line goes on with the message, as to point into an expression, and cannot pass for another message.
    let mut lines = text.split("\n  ");
    say("error: ", 31, lines.next().unwrap_or_default());
    lines.for_each(|line| plain(&format!("  {line}")));
}

pub fn warning(text: &str) {
    say("warning: ", 33, text);
}

pub fn note(text: &str) {
    say("note: ", 36, text);
}

pub fn plain(text: &str) {
    say("", 0, text);
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    crash::commit();
    let mut stdout = io::stdout().lock();
    around_bar(|| stdout.write_all(bytes).and_then(|()| stdout.flush())).context("cannot write standard output")
}
