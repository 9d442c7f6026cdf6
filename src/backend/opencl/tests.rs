//! How a session drives its queues. A gate holds each launch back, so the order of events does not rest on speed.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use super::ffi::Event;
use super::{OpenClSession, Tuning};
use crate::backend::tests::{RUNTIME, scene};
use crate::backend::{Stage, specimen};
use crate::pad::frame::Frame;
use crate::pad::plan::Plan;
use crate::pad::units::{Rect, Size};

const IN_FLIGHT: usize = 3;

/// A session that takes one frame to a launch, and makes frames for it.
fn session(images: bool, in_place: bool) -> (OpenClSession, impl FnMut() -> Frame) {
    let size = Size::new(64, 32);
    let scene = scene("yuv420p", size, Rect { x: 6, y: 4, size }, Size::new(100, 40));
    let tuning = Tuning {
        in_place,
        row_per_item: in_place,
        launch_bytes: 0,
        in_flight: IN_FLIGHT,
        is_timed: true,
        ..Tuning::for_device(&RUNTIME, images)
    };
    let session = OpenClSession::new(&RUNTIME, tuning, Arc::new(Plan::new(&scene, false).unwrap()), None).unwrap();
    let mut seed = 0..;
    (session, move || specimen::noise(&scene.layout, size, seed.next().unwrap()).unwrap())
}

/// Runs `work`, and fails instead of hanging if it waits for a gate that is shut.
fn without_hanging(work: impl FnOnce() + Send + 'static) {
    let (alive, ended) = channel::<()>();
    let worker = std::thread::spawn(move || {
        let _alive = alive;
        work();
    });
    assert_eq!(ended.recv_timeout(Duration::from_secs(300)), Err(RecvTimeoutError::Disconnected), "the host hangs");
    worker.join().unwrap();
}

const QUEUED: usize = 0;
const STARTED: usize = 1;

fn times(events: &[Event], moment: usize) -> impl Iterator<Item = u64> {
    events.iter().map(move |event| event.times().unwrap()[moment])
}

#[test]
fn the_host_never_drains_the_queues_between_launches() {
    for (images, in_place) in [(true, false), (false, false), (true, true), (false, true)] {
        without_hanging(move || {
            let (mut session, mut frame) = session(images, in_place);
            let (gates, mut done) = ([(); 10].map(|()| Event::gate(&RUNTIME.context)), Vec::new());
            for (launch, gate) in gates.iter().enumerate() {
                // Only the launch whose place this one takes may run.
                launch.checked_sub(IN_FLIGHT).into_iter().for_each(|oldest| gates[oldest].open());
                session.hold_until(gate);
                session.push(frame(), &mut done).unwrap();
            }
            gates[gates.len() - IN_FLIGHT..].iter().for_each(Event::open);
            session.drain(&mut done).unwrap();

            assert_eq!((done.len(), session.history.len()), (gates.len(), gates.len()));
            for launches in session.history.windows(IN_FLIGHT) {
                let last_queued = times(&launches[IN_FLIGHT - 1], QUEUED).max().unwrap();
                let first_start = times(&launches[0], STARTED).min().unwrap();
                // Rusticl 22.3 gives 0 for every time. That nothing hung at a gate shows the same there.
                let is_timed = last_queued > 0 || RUNTIME.device.platform == "rusticl";
                assert!(is_timed && last_queued <= first_start, "images {images}, in place {in_place}");
            }
        });
    }
}

thread_local! {
    /// How many more calls succeed on this thread before one fails.
    static GOOD_CALLS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The status of a call, or when its turn has come the code that NVIDIA's driver gives for a fault in a kernel.
/// PoCL 3.1 aborts on an event that really fails, so faults go in here.
pub fn or_fault(status: i32) -> i32 {
    let left = GOOD_CALLS.get();
    GOOD_CALLS.set(left.and_then(|left| left.checked_sub(1)));
    if left == Some(0) { -9999 } else { status }
}

#[test]
fn a_fault_in_any_call_midway_is_an_error() {
    for (images, in_place) in [(true, false), (false, false), (true, true), (false, true)] {
        without_hanging(move || {
            for good_calls in 0.. {
                let (mut session, mut frame) = session(images, in_place);
                let mut done = Vec::new();
                GOOD_CALLS.set(Some(good_calls));
                let pushed = (0..=IN_FLIGHT).try_for_each(|_| session.push(frame(), &mut done));
                let outcome = pushed.and_then(|()| session.drain(&mut done));
                if GOOD_CALLS.take().is_some() {
                    assert!(outcome.is_ok() && done.len() == IN_FLIGHT + 1 && good_calls > 20);
                    break;
                }
                let error = outcome.expect_err("a fault was swallowed").to_string();
                assert!(error.contains("(error -9999); use --backend cpu"), "{error}");
                assert!(done.len() <= IN_FLIGHT, "a frame came back from a launch that failed");
            }
        });
    }
}
