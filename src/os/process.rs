//! The settings of the whole process: its signals, its environment, and its C library.

use std::sync::Arc;
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// Calls `stop` with the number of the first SIGINT, SIGTERM or SIGHUP, and makes SIGXFSZ a write error.
pub fn on_stop_signal(stop: fn(i32)) -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain((!ignores_signal(SIGHUP)).then_some(SIGHUP)))?;
    thread::Builder::new().name("signals".into()).spawn(move || signals.forever().next().map(stop)).map(drop)
}

/// Discards what libraries print to C's `stderr`. Rust's own messages do not go through that stream.
pub fn mute_c_stderr() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::sync::Once;
        use std::sync::atomic::{AtomicPtr, Ordering};

        unsafe extern "C" {
            static stderr: AtomicPtr<libc::FILE>;
        }
        static MUTED: Once = Once::new();
        // SAFETY: glibc's `stderr` is a variable that a program may set. Neither stream is ever closed.
        MUTED.call_once(|| unsafe {
            let sink = libc::fopen(c"/dev/null".as_ptr(), c"we".as_ptr());
            if !sink.is_null() {
                stderr.store(sink, Ordering::Release);
            }
        });
    }
}

/// Whether the process was started with this signal ignored, as `nohup` does.
fn ignores_signal(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

fn is_only_thread() -> bool {
    num_threads::is_single_threaded() == Some(true)
}

/// Sets an environment variable that is not set. With a second thread that would be a data race, so it does nothing.
pub fn suggest_env(name: &str, value: &str) {
    if std::env::var_os(name).is_none() && is_only_thread() {
        // SAFETY: no other thread exists to read the environment, and only this one could start one.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Tunes glibc's allocator for large frames. With a second thread that would be a data race, so it does nothing.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if is_only_thread() {
        const ROOM: usize = 448 << 20;
        // SAFETY: no other thread exists to allocate, and the block is checked, never touched, and freed once.
        unsafe {
            // Demuxers allocate each raw frame anew. Left alone, glibc would map it, fault it in and unmap it every time.
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_MMAP_MAX, 0);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 20);
            // Those frames now come from the heap. Marking the room that it will grow into saves most of their page faults.
            let room = libc::memalign(2 << 20, ROOM);
            if !room.is_null() {
                libc::madvise(room, ROOM, libc::MADV_HUGEPAGE);
                libc::free(room);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn the_environment_is_left_alone_beside_another_thread() {
        let (done, wait) = mpsc::channel::<()>();
        let other = std::thread::spawn(move || wait.recv());
        suggest_env("GPUPAD_TEST_SUGGESTION", "1");
        assert_eq!(std::env::var_os("GPUPAD_TEST_SUGGESTION"), None);
        drop(done);
        other.join().unwrap().unwrap_err();
    }
}
