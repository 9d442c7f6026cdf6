//! What this machine's drivers have done so far, kept in the cache: the trials that they passed, and their crashes.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use super::cache::{self, CacheEntry};
use super::device::driver_setup;

/// Drivers that get two strikes within this many seconds are left alone for the rest of that time.
const MEMORY: u64 = 24 * 60 * 60;

/// The record of one set-up of drivers. A cache that cannot be written remembers nothing.
pub struct Record {
    setup: String,
    /// A file of the time of each strike, as eight bytes of Unix time. A time of 0 is a pardon.
    path: Option<PathBuf>,
    /// Those that it had when the process first looked.
    strikes: Vec<u64>,
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

impl Record {
    pub fn current() -> &'static Record {
        static RECORD: OnceLock<Record> = OnceLock::new();
        RECORD.get_or_init(|| {
            let setup = driver_setup();
            let path = cache::folder().map(|it| it.join(format!("{:08x}.strikes", crc32fast::hash(setup.as_bytes()))));
            let bytes = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
            Record { setup, path, strikes: bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect() }
        })
    }

    /// Counts up with each strike. Nothing that was built or passed in an earlier generation is used.
    pub fn generation(&self) -> usize {
        self.strikes.iter().filter(|time| **time != 0).count()
    }

    pub fn is_barred(&self) -> bool {
        let is_recent = |time: &&u64| now().checked_sub(**time).is_some_and(|age| age < MEMORY);
        self.strikes.iter().rev().take(2).filter(is_recent).count() == 2
    }

    /// The file that a strike is added to.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| path.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok()))
    }

    /// Notes a crash, which may have come of a damaged cache, and so is forgiven once.
    pub fn strike(&self) {
        self.add(now());
    }

    /// Notes a fault that would only come again.
    pub fn bar(&self) {
        self.strike();
        self.strike();
    }

    pub fn pardon(&self) {
        if self.strikes.last().is_some_and(|time| *time != 0) {
            self.add(0);
        }
    }

    fn add(&self, time: u64) {
        let append = |path| File::options().append(true).create(true).open(path)?.write_all(&time.to_ne_bytes());
        self.path().map(append);
    }

    fn entry(&self, trial: &str) -> Option<CacheEntry> {
        CacheEntry::new(format!("{}\n{}\n{trial}\n", self.setup, self.generation()))
    }

    pub fn has_passed(&self, trial: &str) -> bool {
        self.entry(trial).and_then(|entry| entry.load()).is_some()
    }

    pub fn note_passed(&self, trial: &str) {
        self.entry(trial).map(|entry| entry.store(&[]));
    }
}
