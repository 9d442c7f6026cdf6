//! No driver costs `auto` a job or a pixel.

use std::fs;

use super::{JOB, Machine};
use crate::support::Run;

const NOTE: &str = "note: in.mp4: using the cpu back end";

#[test]
fn an_error_in_any_call_moves_the_job_to_the_cpu_with_every_frame() {
    let machine = Machine::new();
    // An early fault must last: one alone may meet only the dry run of --strict, or memory that the job can do without.
    let everywhere = "clGetPlatformIDs:1+:-6 clCreateContext:1:999 clCreateCommandQueue:2+:-6 clBuildProgram:1+:-11 \
        clCreateBuffer:3+:-4 clEnqueueMapBuffer:1+:-12 clEnqueueNDRangeKernel:1+:-5 clEnqueueNDRangeKernel:20:-9999 \
        clWaitForEvents:6+:-14";
    for (device, backend, faults) in [
        ("discrete", "opencl-image", "clEnqueueWriteImage:200:-5 clEnqueueReadImage:14:-5"),
        ("integrated", "opencl-buffer", "clEnqueueUnmapMemObject:2+:-30"),
    ] {
        machine.pads_on(backend, &format!("DEVICE={device}"));
        for fault in everywhere.split_whitespace().chain(faults.split_whitespace()) {
            machine.pads_on("cpu", &format!("DEVICE={device}, FAULT={fault}")).says(&[NOTE, "OpenCL could not"]);
        }
        // Nothing is lost with an object that will not go.
        machine.pads_on(backend, &format!("DEVICE={device}, FAULT=clReleaseMemObject:1+:-9999"));
    }
}

#[test]
fn a_named_back_end_fails_and_leaves_the_old_output() {
    let machine = Machine::new();
    machine.dir.write("out.mp4", "old");
    for (flags, fault) in [
        ("--backend opencl-buffer", "clEnqueueNDRangeKernel:10:-5"),
        ("--backend opencl-image", "clEnqueueNDRangeKernel:10:-5"),
        ("--device 0", "clCreateContext:1:999"),
        ("--backend opencl", "clEnqueueNDRangeKernel:10:abort"),
    ] {
        machine.run(&format!("FAULT={fault}"), &format!("{JOB} {flags}")).fails(1, &["OpenCL", "--backend cpu"]);
        assert_eq!(machine.dir.read("out.mp4"), b"old");
    }
}

#[test]
fn a_trial_is_taken_once_in_a_child_and_again_for_another_driver() {
    let machine = Machine::new();
    let children = |settings| {
        machine.pads_on("opencl-buffer", settings);
        machine.logged("child load").len()
    };
    assert_eq!([children(""), children(""), children("VERSION=OpenCL 1.2 new"), children("")], [2, 0, 1, 0]);
}

#[test]
fn a_driver_that_aborts_in_its_trial_is_survived_and_then_left_alone() {
    for fault in ["clGetPlatformIDs:1:abort", "clBuildProgram:1:exit"] {
        let (machine, settings) = (Machine::new(), format!("FAULT={fault}"));
        for _ in 0..2 {
            machine.pads_on("cpu", &settings).says(&[NOTE, "crashed"]);
            assert_eq!(machine.logged("job fault"), [0; 0]);
        }
        machine.pads_on("cpu", &settings).says(&[NOTE, "--self-test"]);
        assert_eq!(machine.dir.read("log"), b"");
    }
}

#[test]
fn a_trusted_driver_that_aborts_midway_costs_only_time() {
    for fault in ["clCreateContext:1:abort", "clEnqueueNDRangeKernel:20:abort", "clEnqueueNDRangeKernel:20:exit"] {
        let machine = Machine::new();
        machine.pads_on("cpu", &format!("SPARED=1, FAULT={fault}")).says(&[NOTE, "started again"]);
    }
}

#[test]
fn a_run_that_has_read_a_pipe_does_not_start_again() {
    let machine = Machine::new();
    machine.dir.ffmpeg("-i in.mp4 -c copy in.nut");
    let mut command = machine.command("SPARED=1, FAULT=clEnqueueNDRangeKernel:99:abort", "-i - -w 80 -o piped.mp4");
    Run::with_input(&mut command, &machine.dir.read("in.nut")).fails(1, &["crashed", "run it again"]);
    assert!(!machine.dir.exists("piped.mp4"));
}

#[test]
fn a_run_that_has_read_a_pipe_tries_even_a_trusted_driver_first() {
    let machine = Machine::new();
    machine.pads_on("opencl-buffer", "");
    machine.dir.ffmpeg("-i in.mp4 -c copy in.nut");
    let mut command = machine.command("FAULT=clGetPlatformIDs:1:abort", "-i - -w 80 -o piped.mp4 --json");
    let report = Run::with_input(&mut command, &machine.dir.read("in.nut")).clean().json();
    assert_eq!((&report["backend"], &report["frames"]), (&"cpu".into(), &120.into()));
}

#[test]
fn wrong_pixels_are_seen_in_the_trial_and_in_the_first_frame() {
    let machine = Machine::new();
    machine.pads_on("cpu", "SPARED=1, WRONG=2").says(&[NOTE, "wrong pixels for the first frame"]);
    let machine = Machine::new();
    machine.pads_on("cpu", "WRONG=9").says(&[NOTE, "wrong pixels in a trial"]);
    machine.pads_on("cpu", "").says(&[NOTE, "--self-test"]);
}

#[test]
fn a_device_that_goes_wrong_midway_costs_only_time() {
    for device in ["discrete", "integrated"] {
        let machine = Machine::new();
        machine.pads_on("cpu", &format!("DEVICE={device}, SPARED=1, WRONG=13")).says(&[NOTE, "late in a job"]);
        machine.pads_on("cpu", &format!("DEVICE={device}")).says(&[NOTE, "--self-test"]);
    }
}

#[test]
fn wrong_pixels_fail_a_named_device() {
    let machine = Machine::new();
    machine.dir.write("out.mp4", "old");
    for (settings, flags, frame) in [("WRONG=1", "--device 0", "first"), ("WRONG=13", "--backend opencl", "last")] {
        let cause = format!("wrong pixels for the {frame} frame");
        machine.run(settings, &format!("{JOB} {flags}")).fails(1, &[&cause, "--backend cpu"]);
        assert_eq!(machine.dir.read("out.mp4"), b"old");
    }
}

#[test]
fn a_damaged_cache_of_the_drivers_costs_no_job_and_heals() {
    let machine = Machine::new();
    let own = format!("POCL_CACHE_DIR={}", machine.dir.path("pocl").display());
    machine.pads_on("opencl-buffer", &own);
    let built = machine.dir.files().into_iter().filter(|name| name.starts_with("pocl/") && name.contains('.'));
    assert!(built.map(|name| fs::write(machine.dir.path(name), "damaged").unwrap()).count() > 1);
    machine.run(&own, JOB).clean();
    assert!(machine.dir.decoded("out.mp4") == machine.expected);
    machine.pads_on("opencl-buffer", &own);
}

#[test]
fn a_device_before_opencl_1_2_is_passed_over() {
    let machine = Machine::new();
    let old = "DEVICE=discrete, VERSION=OpenCL 1.1 Mesa 22.3.6";
    assert!(!machine.pads_on("cpu", old).stderr.contains(NOTE));
    machine.run(old, "--list-devices").fails(1, &["1.2"]);
}

#[test]
fn no_memory_object_is_over_the_devices_limit() {
    let machine = Machine::new();
    for (device, backend) in [("discrete", "opencl-image"), ("integrated", "opencl-buffer")] {
        machine.pads_on(backend, &format!("DEVICE={device}, MOST_BYTES=300000"));
        assert!(machine.logged("job buffer").into_iter().max().unwrap() <= 300_000);
        let (settings, large) = (format!("DEVICE={device}, MOST_BYTES=300000"), format!("{JOB} -h 8000 --frames 3"));
        assert_eq!(machine.run(&settings, &large).clean().says(&[NOTE, "allows 0.3 MB"]).json()["backend"], "cpu");
        machine.run(&settings, &format!("{large} --backend opencl")).fails(1, &["allows 0.3 MB"]);
    }
}
