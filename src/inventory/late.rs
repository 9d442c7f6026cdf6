//! The items that are met only while the media is read: those after it in a pipe, and a broadcast's rarer tables.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{MOST_ITEMS, transport};
use crate::io::Input;

/// What a walk learns from the start of a box or a chunk.
pub(super) struct Step {
    /// Its name, unless it is of the structure.
    pub item: Option<String>,
    /// How far it is to the next.
    pub length: u64,
}

impl Step {
    /// How much of that start is looked at.
    pub const BYTES: usize = 40;
}

struct Walk {
    step: fn(&[u8]) -> Option<Step>,
    /// The bytes before the next start, and as much of that as has come.
    ahead: u64,
    start: Vec<u8>,
    names: Vec<String>,
}

impl Walk {
    fn see(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let passed = self.ahead.min(bytes.len() as u64) as usize;
            let taken = (Step::BYTES - self.start.len()).min(bytes.len() - passed);
            self.start.extend(&bytes[passed..passed + taken]);
            (self.ahead, bytes) = (self.ahead - passed as u64, &bytes[passed + taken..]);
            if self.start.len() == Step::BYTES {
                self.take_step();
            }
        }
    }

    fn take_step(&mut self) {
        let Step { item, length } = (self.step)(&self.start).unwrap_or(Step { item: None, length: u64::MAX });
        let name = item.map(|name| format!("{name} after the media in a pipe"));
        self.names.extend(name.filter(|name| self.names.len() < MOST_ITEMS && !self.names.contains(name)));
        self.ahead = length - self.start.drain(..length.min(self.start.len() as u64) as usize).len() as u64;
    }
}

enum Watch {
    Walk(Walk),
    Pids(Arc<transport::Multiplex>, BTreeSet<u16>),
}

/// Looks at an input's bytes as the demuxer reads them.
#[derive(Clone)]
pub struct Late(Arc<Mutex<Watch>>);

impl Late {
    /// Goes on with a walk through a pipe, `at` this many bytes from its start.
    pub(super) fn walk(at: u64, step: fn(&[u8]) -> Option<Step>) -> Late {
        Late(Arc::new(Mutex::new(Watch::Walk(Walk { step, ahead: at, start: Vec::new(), names: Vec::new() }))))
    }

    pub(super) fn pids(multiplex: Arc<transport::Multiplex>) -> Late {
        Late(Arc::new(Mutex::new(Watch::Pids(multiplex, BTreeSet::new()))))
    }

    fn lock(&self) -> MutexGuard<'_, Watch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn watch(&self, input: &mut Input) {
        let late = self.clone();
        input.tap(move |bytes| match &mut *late.lock() {
            Watch::Walk(walk) => walk.see(bytes),
            Watch::Pids(_, seen) => seen.extend(transport::pids(bytes)),
        });
    }

    /// Names what has been met. FFmpeg has made streams of the `ids`.
    pub fn names(&self, ids: &[i32]) -> Vec<String> {
        match &mut *self.lock() {
            Watch::Walk(walk) => {
                while !walk.start.is_empty() {
                    walk.take_step();
                }
                walk.names.clone()
            }
            Watch::Pids(multiplex, seen) => multiplex.strays(seen, ids),
        }
    }
}
