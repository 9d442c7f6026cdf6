//! Errands: work that may crash or hang in a driver, and so is done by another process of the same program.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Holds the errand of a process that has one.
const ERRAND: &str = "GPUPAD_ERRAND";
/// Comes before the answer, as drivers print too.
const MARK: &str = "\ngpupad answers: ";

/// Why an errand has no answer.
#[derive(Debug)]
pub enum Mishap {
    NotStarted(io::Error),
    /// How it ended, with its last words.
    Crashed(String),
    Hung(Duration),
}

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Mishap::NotStarted(cause) => write!(f, "no process could be started for the trial ({cause})"),
            Mishap::Crashed(words) => write!(f, "the driver crashed ({words})"),
            Mishap::Hung(time) => write!(f, "the driver gave no answer in {} s", time.as_secs()),
        }
    }
}

impl From<io::Error> for Mishap {
    fn from(cause: io::Error) -> Mishap {
        Mishap::NotStarted(cause)
    }
}

/// Has a new process of this program do `errand`, and waits for its answer for at most `patience`.
pub fn send<T: DeserializeOwned>(errand: &impl Serialize, patience: Duration) -> Result<T, Mishap> {
    // A file, since a pipe would stay open for as long as any process that a driver has started.
    let mut said = super::create_in_memory()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.env(ERRAND, serde_json::to_string(errand).map_err(io::Error::from)?);
    let mut child = command.stdin(Stdio::null()).stdout(said.try_clone()?).stderr(said.try_clone()?).spawn()?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if start.elapsed() < patience => thread::sleep(Duration::from_millis(2)),
            None => {
                // One that is stuck in the kernel would never be reaped, so it is not waited for.
                child.kill()?;
                return Err(Mishap::Hung(patience));
            }
        }
    };
    let mut bytes = Vec::new();
    said.rewind().and_then(|()| said.read_to_end(&mut bytes))?;
    let text = String::from_utf8_lossy(&bytes);
    let answer = text.split_once(MARK).and_then(|(_, rest)| serde_json::from_str(rest.lines().next()?).ok());
    answer.ok_or_else(|| {
        let last_words = text.lines().map(str::trim).rfind(|line| !line.is_empty());
        Mishap::Crashed(last_words.map_or(status.to_string(), |words| format!("{status}: {words}")))
    })
}

/// The errand of this process, if it has one of this type.
pub fn errand<T: DeserializeOwned>() -> Option<T> {
    let errand = serde_json::from_str(&std::env::var(ERRAND).ok()?).ok()?;
    // SAFETY: these set only this process's own attributes: it ends with its parent, and leaves no core dump.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Some(errand)
}

/// Ends an errand's process, without the clean-up in which a driver might yet crash or hang.
pub fn answer(answer: &impl Serialize) -> ! {
    let line = serde_json::to_string(answer).map(|text| format!("{MARK}{text}\n"));
    let is_written = line.is_ok_and(|line| io::stderr().write_all(line.as_bytes()).is_ok());
    signal_hook::low_level::exit(i32::from(!is_written))
}
