//! How a session drives its queues. A gate holds each launch back, so the order of events does not rest on speed.

use std::cell::Cell;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use fastrand::Rng;
use ocl::core::{self, CommandExecutionStatus, Event, ProfilingInfo};

use super::{OpenClSession, Tuning};
use crate::backend::Stage;
use crate::backend::tests::{RUNTIME, noise, scene};
use crate::pad::frame::Frame;
use crate::pad::plan::Plan;
use crate::pad::units::{Rect, Size};

const IN_FLIGHT: usize = 3;

/// A session that takes one frame to a launch, and a frame for it.
fn session(images: bool, in_place: bool) -> (OpenClSession, Frame) {
    let size = Size::new(64, 32);
    let scene = scene("yuv420p", size, Rect { x: 6, y: 4, size }, Size::new(100, 40));
    let tuning = Tuning {
        in_place,
        row_per_item: in_place,
        launch_bytes: 0,
        in_flight: IN_FLIGHT,
        ..Tuning::for_device(&RUNTIME, images)
    };
    let session = OpenClSession::new(&RUNTIME, tuning, Plan::new(&scene, false).unwrap(), None).unwrap();
    (session, noise(&mut Rng::with_seed(1), &scene.layout, size, 1))
}

fn gate() -> Event {
    core::create_user_event(&RUNTIME.context).unwrap()
}

fn open(gate: &Event) {
    core::set_user_event_status(gate, CommandExecutionStatus::Complete).unwrap();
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

fn times(events: &[Event], moment: ProfilingInfo) -> impl Iterator<Item = u64> {
    events.iter().map(move |event| core::get_event_profiling_info(event, moment).unwrap().time().unwrap())
}

#[test]
fn the_host_never_drains_the_queues_between_launches() {
    for (images, in_place) in [(true, false), (false, false), (true, true), (false, true)] {
        without_hanging(move || {
            let (mut session, frame) = session(images, in_place);
            let (gates, mut done) = ([(); 10].map(|()| gate()), Vec::new());
            for (launch, gate) in gates.iter().enumerate() {
                // Only the launch whose place this one takes may run.
                launch.checked_sub(IN_FLIGHT).into_iter().for_each(|oldest| open(&gates[oldest]));
                session.hold_until(gate);
                session.push(frame.clone(), &mut done).unwrap();
            }
            gates[gates.len() - IN_FLIGHT..].iter().for_each(open);
            session.drain(&mut done).unwrap();

            assert_eq!((done.len(), session.history.len()), (gates.len(), gates.len()));
            for launches in session.history.windows(IN_FLIGHT) {
                let last_queued = times(&launches[IN_FLIGHT - 1], ProfilingInfo::Queued).max().unwrap();
                let first_start = times(&launches[0], ProfilingInfo::Start).min().unwrap();
                assert!(0 < last_queued && last_queued <= first_start, "images {images}, in place {in_place}");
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
                let (mut session, frame) = session(images, in_place);
                let mut done = Vec::new();
                GOOD_CALLS.set(Some(good_calls));
                let pushed = (0..=IN_FLIGHT).try_for_each(|_| session.push(frame.clone(), &mut done));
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
