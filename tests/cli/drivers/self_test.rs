//! `--self-test`.

use super::Machine;
use crate::support::{Dir, Run};

#[test]
fn it_proves_and_times_a_sound_device_and_pardons_it_and_fails_a_wrong_one() {
    let machine = Machine::new();
    machine.pads_on("cpu", "WRONG=1");
    let run = Run::patiently(&mut machine.command("", "--self-test --device 0 --json")).ok();
    let (found, device) = (run.json(), &run.json()["devices"][0]);
    assert_eq!((&found["passed"], found["devices"].as_array().unwrap().len()), (&true.into(), 1));
    let checks = device["checks"].as_array().unwrap().iter();
    let checks: Vec<_> =
        checks.map(|check| format!("{} {} {}", check["backend"], check["kernels"], check["mismatches"])).collect();
    assert_eq!(checks, [r#""opencl-buffer" 10 []"#, r#""opencl-image" 20 []"#]);
    let timings = device["speed"]["timings"].as_array().unwrap();
    assert!(timings.len() == 27 && timings.iter().all(|timing| timing["ms_a_frame"].is_f64()), "{found}");
    assert!(["upload_gb_s", "device_copy_gb_s", "download_gb_s"].iter().all(|name| device["speed"][name].is_f64()));
    assert_eq!(found["hardware"].as_array().unwrap().len(), 4);
    machine.pads_on("opencl-buffer", "");

    let text = Run::patiently(&mut machine.command("WRONG=16", "--self-test")).fails(1, &["--backend cpu"]).text();
    assert!(text.contains("| opencl-buffer | FAILED in 10 of 10 kinds. copy on buffers: wrong pixels"), "{text}");
    assert!(text.ends_with("Result: FAILED\n"), "{text}");
    let text = machine.run("FAULT=clCreateBuffer:1:abort", "--self-test").exits(1).text();
    assert!(text.contains("FAILED: the driver crashed") && text.contains("| vulkan "), "{text}");
}

#[test]
fn it_says_when_there_is_no_device() {
    let dir = Dir::new();
    let text = Run::of(dir.command("--self-test").env("OCL_ICD_VENDORS", dir.path("none"))).ok().text();
    assert!(text.contains("No OpenCL device was tested: no OpenCL platform"), "{text}");
    dir.gpupad("--self-test --device no-such").fails(1, &["no-such", "--list-devices"]);
    dir.gpupad("--self-test -i in.mp4").fails(2, &["--input"]);
}
