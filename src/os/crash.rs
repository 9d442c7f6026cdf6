//! What the command does when a driver takes the process down: it leaves a record, and starts again if it still can.

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};

/// PoCL has its own use for SIGFPE.
const SIGNALS: [c_int; 4] = [libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL];
/// Is set in a process that has taken the place of one that crashed.
const RESTARTED: &str = "GPUPAD_RESTARTED";

const MAY_RESTART: u8 = 0;
const COMMITTED: u8 = 1;
const RESTARTING: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(MAY_RESTART);
static IS_WATCHING: AtomicBool = AtomicBool::new(false);
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);
static LAST_WILL: OnceLock<LastWill> = OnceLock::new();

/// All that the handler needs, as it may not allocate.
struct LastWill {
    record: Option<CString>,
    message: String,
    /// The addresses of the program's path, of its arguments and of its environment, for `execve`.
    restart: Option<[usize; 3]>,
}

fn c_string(text: OsString) -> Option<CString> {
    CString::new(text.into_vec()).ok()
}

/// A list of C strings that lasts as long as the process.
fn c_list(texts: impl Iterator<Item = OsString>) -> usize {
    let pointers = texts.filter_map(c_string).map(|text| text.into_raw().cast_const());
    pointers.chain([null()]).collect::<Vec<_>>().leak().as_ptr().expose_provenance()
}

fn restart_line() -> Option<[usize; 3]> {
    let program = c_string(std::env::current_exe().ok()?.into())?.into_raw().expose_provenance();
    let variables = std::env::vars_os().chain([(RESTARTED.into(), "1".into())]);
    let variables = variables.map(|(name, value)| [name, "=".into(), value].into_iter().collect());
    Some([program, c_list(std::env::args_os()), c_list(variables)])
}

/// From now on a crash adds its time to the file `record`. Then the command starts again if it `restarts` and has not
/// [committed](commit), and otherwise prints `message`. Only the first call counts.
pub fn watch(record: Option<&Path>, message: &str, restarts: bool) {
    extern "C" fn at_exit() {
        // LLVM, which most drivers compile with, exits on an error.
        handle(0);
    }
    LAST_WILL.get_or_init(|| {
        // SAFETY: the function may run at any time.
        unsafe { libc::atexit(at_exit) };
        IS_WATCHING.store(true, SeqCst);
        LastWill {
            record: record.and_then(|path| c_string(path.into())),
            message: format!("error: {message}\n"),
            restart: restart_line().filter(|_| restarts),
        }
    });
    keep_watch();
}

/// Takes the signals back from a driver's compiler, which sets handlers of its own.
pub fn keep_watch() {
    for signal in SIGNALS.into_iter().filter(|_| IS_WATCHING.load(SeqCst)) {
        // SAFETY: a zeroed `sigaction` is valid, and the handler makes only calls that are safe in one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// For the end of the command: an exit is no crash from now on.
pub fn stop_watching() {
    IS_WATCHING.store(false, SeqCst);
}

/// To be called before anything that a second start could not do again, such as reading a pipe or naming an output.
pub fn commit() {
    if STATE.compare_exchange(MAY_RESTART, COMMITTED, SeqCst, SeqCst) == Err(RESTARTING) {
        wait_for_the_end();
    }
}

pub fn can_restart() -> bool {
    STATE.load(SeqCst) == MAY_RESTART
}

pub fn is_restarted() -> bool {
    std::env::var_os(RESTARTED).is_some()
}

fn wait_for_the_end() -> ! {
    loop {
        // SAFETY: it only waits.
        unsafe { libc::pause() };
    }
}

/// `signal` is 0 for an exit.
extern "C" fn handle(signal: c_int) {
    // SAFETY: every call here is async-signal-safe, and every address is of a value that is never freed.
    unsafe {
        if let Some(will) = LAST_WILL.get().filter(|_| IS_WATCHING.load(SeqCst)) {
            if HAS_CRASHED.swap(true, SeqCst) {
                wait_for_the_end();
            }
            if let Some(record) = &will.record {
                let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT | libc::O_CLOEXEC;
                let time = (libc::time(null_mut()) as u64).to_ne_bytes();
                libc::write(libc::open(record.as_ptr(), flags, 0o666), time.as_ptr().cast(), time.len());
            }
            if let Some(line) = will.restart
                && STATE.compare_exchange(MAY_RESTART, RESTARTING, SeqCst, SeqCst).is_ok()
            {
                // A driver's thread may block every signal, and the new process would too.
                libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), null_mut());
                let [program, arguments, variables] = line.map(std::ptr::with_exposed_provenance::<c_char>);
                libc::execve(program, arguments.cast(), variables.cast());
            }
            libc::write(libc::STDERR_FILENO, will.message.as_ptr().cast(), will.message.len());
            libc::_exit(1);
        }
        if signal != 0 {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
