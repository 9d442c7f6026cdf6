//! Damage never hides behind exit code 0, and a whole file is never called damaged.
//!
//! A decoder takes some noise for a picture, and which differs between versions. So a test spoils a file in several
//! places, and `ffmpeg` says which of them can be noticed.

use std::fs::File;
use std::io::{self, Read};
use std::thread;

use fastrand::Rng;

use crate::support::{Dir, Run, find, warning_codes};

const FRAMES: usize = 30;
const PAD: &str = "-w iw+16 --backend cpu --json";
const SOUND: &str = "-f lavfi -i sine=d=1.2:r=48000";
const STILL: &str = "-frames:v 1 -update 1";

/// Makes a noisy clip that is the same on every run, and returns its bytes.
#[track_caller]
fn make(dir: &Dir, name: &str, size: &str, options: &str) -> Vec<u8> {
    let source = format!("-f lavfi -i testsrc2=s={size}:r=25,trim=end_frame={FRAMES},noise=alls=20:allf=t");
    dir.ffmpeg(&format!("{source} {options} -threads 1 -fflags +bitexact -flags +bitexact {name}"));
    dir.read(name)
}

fn zeroed(file: &[u8], at: usize, length: usize) -> Vec<u8> {
    let mut bytes = file.to_vec();
    bytes[at..file.len().min(at + length)].fill(0);
    bytes
}

fn removed(file: &[u8], at: usize, length: usize) -> Vec<u8> {
    [&file[..at], &file[file.len().min(at + length)..]].concat()
}

/// Places spread over a file, clear of its header and its index.
fn places(file: &[u8]) -> impl Iterator<Item = usize> {
    (2..9).map(|tenths| file.len() * tenths / 10)
}

/// The frames that `ffmpeg` decodes from a file, and whether it reports an error.
fn ffmpeg_reads(dir: &Dir, name: &str) -> (usize, bool) {
    // The frames are numbered anew, so that no complaint about their times comes from the output's side.
    let output = "-map 0:v:0 -vf setpts=N/TB -fps_mode passthrough -f framecrc -";
    let run = Run::of(&mut dir.program("ffmpeg", &format!("-nostdin -v error -threads 1 -i {name} {output}")));
    (run.text().lines().filter(|line| line.starts_with("0,")).count(), run.code != Some(0) || !run.stderr.is_empty())
}

#[track_caller]
fn assert_damaged(run: Run) {
    let report = run.exits(3).json();
    assert_eq!(report["status"], "damaged");
    assert!(warning_codes(&report).contains(&"damaged-input"), "{report}");
}

/// Asserts that the file `whole` is not damaged, and that each spoilt copy in which `ffmpeg` notices a loss is, with
/// each of `flags`.
#[track_caller]
fn assert_noticed(dir: &Dir, whole: &str, spoilt: impl IntoIterator<Item = Vec<u8>>, flags: &[&str]) {
    let intact = ffmpeg_reads(dir, whole);
    assert!(!intact.1, "ffmpeg complains of {whole}");
    dir.gpupad(&format!("-i {whole} {PAD} --overwrite {}", flags[0])).ok();
    let mut runs = Vec::new();
    for (index, bytes) in spoilt.into_iter().enumerate() {
        let name = format!("{index}-{whole}");
        dir.write(&name, bytes);
        if ffmpeg_reads(dir, &name) != intact {
            runs.extend(flags.iter().map(|flags| dir.gpupad(&format!("-i {name} {PAD} --overwrite {flags}"))));
        }
    }
    assert!(!runs.is_empty(), "ffmpeg notices none of the damage to {whole}");
    let missed: Vec<_> = runs.iter().filter(|run| run.code != Some(3)).map(Run::to_string).collect();
    assert!(missed.is_empty(), "{} of {} runs did not exit with 3:\n{}", missed.len(), runs.len(), missed.concat());
    runs.into_iter().for_each(assert_damaged);
}

/// [`assert_noticed`] of a new clip, which `spoil` is given with each of its [`places`].
#[track_caller]
fn assert_noticed_anywhere(name: &str, size: &str, options: &str, spoil: impl Fn(&[u8], usize) -> Vec<u8>) {
    let dir = Dir::new();
    let whole = make(&dir, name, size, options);
    assert_noticed(&dir, name, places(&whole).map(|at| spoil(&whole, at)), &["--format null"]);
}

#[test]
fn a_jpeg_with_zeros_in_its_scan_is_damaged() {
    let dir = Dir::new();
    let whole = make(&dir, "in.jpg", "320x240", &format!("{STILL} -q 2"));
    assert_noticed(&dir, "in.jpg", places(&whole).map(|at| zeroed(&whole, at, 512)), &["-o out.jpg"]);
}

#[test]
fn mjpeg_with_zeros_in_a_scan_is_damaged() {
    for name in ["in.avi", "in.mjpeg"] {
        assert_noticed_anywhere(name, "160x120", "-c:v mjpeg -q 2", |file, at| zeroed(file, at, 512));
    }
}

#[test]
fn a_gif_with_bytes_taken_out_is_damaged() {
    assert_noticed_anywhere("in.gif", "96x64", "", |file, at| removed(file, at, 188));
}

#[test]
fn h264_with_zeros_is_damaged_at_any_thread_count() {
    let dir = Dir::new();
    let whole = make(&dir, "in.mkv", "160x120", "-c:v libx264 -qp 10");
    // The decoder gets a quarter of the threads.
    let flags = [1, 8, 32].map(|threads| format!("--threads {threads} --preset ultrafast -o out.mkv"));
    let spoilt = places(&whole).map(|at| zeroed(&whole, at, 4096));
    assert_noticed(&dir, "in.mkv", spoilt, &flags.each_ref().map(String::as_str));
}

#[test]
fn matroska_with_bytes_taken_out_is_damaged() {
    let dir = Dir::new();
    for options in ["-c:v mjpeg", "-c:v libx264"] {
        let whole = make(&dir, "in.mkv", "96x64", options);
        // The demuxer lands inside the next block, and its complaint depends on the bytes there, so try many.
        let spoilt = (2..16).map(|place| removed(&whole, whole.len() * place / 18, 1000));
        assert_noticed(&dir, "in.mkv", spoilt, &["--format null"]);
    }
}

#[test]
fn a_short_asf_that_is_cut_is_damaged() {
    for options in ["-c:v libx264", "-c:v wmv2 -q 24"] {
        assert_noticed_anywhere("in.asf", "96x64", options, |file, at| file[..at].to_vec());
    }
}

#[test]
fn a_short_ogg_that_is_cut_is_damaged() {
    assert_noticed_anywhere("in.ogg", "96x64", "-c:v libvpx -g 3", |file, at| file[..at].to_vec());
}

#[test]
fn an_ogg_that_is_cut_is_damaged_in_a_pipe_too() {
    let dir = Dir::new();
    let whole = make(&dir, "in.ogg", "320x240", "-c:v libvpx -g 3 -b:v 4M");
    let piped = |bytes: &[u8]| Run::with_input(&mut dir.command(&format!("-i - {PAD} --format null")), bytes);
    piped(&whole).ok();
    places(&whole).for_each(|at| assert_damaged(piped(&whole[..at])));
}

#[test]
fn an_avi_that_has_no_index_and_lacks_chunks_is_damaged() {
    for spoil in [zeroed, removed] {
        assert_noticed_anywhere("in.avi", "96x64", "-c:v mpeg4 -q 2 -seekable 0", |file, at| spoil(file, at, 4096));
    }
}

#[test]
fn an_avi_with_zeros_is_damaged() {
    for options in ["-c:v mjpeg", "-c:v ffv1"] {
        assert_noticed_anywhere("in.avi", "96x64", options, |file, at| zeroed(file, at, 4096));
    }
}

#[test]
fn an_mxf_that_is_cut_or_lacks_frames_is_damaged() {
    let dir = Dir::new();
    let whole = make(&dir, "in.mxf", "64x48", "-c:v mpeg2video -g 1");
    let picture_key = b"\x06\x0e\x2b\x34\x01\x02\x01\x01\x0d\x01\x03\x01\x15";
    let spoilt = places(&whole).skip(1).flat_map(|near| {
        let at = near + find(&whole[near..], picture_key).expect("a frame follows");
        [whole[..at].to_vec(), zeroed(&whole, at, 16), removed(&whole, at, 16)]
    });
    assert_noticed(&dir, "in.mxf", spoilt, &["--format null"]);
}

#[test]
fn a_nut_with_zeros_is_damaged() {
    for options in ["-c:v mjpeg", "-c:v ffv1"] {
        assert_noticed_anywhere("in.nut", "96x64", options, |file, at| zeroed(file, at, 4096));
    }
}

#[test]
fn an_mp4_that_is_cut_inside_its_cover_is_damaged() {
    let dir = Dir::new();
    let cover = make(&dir, "cover.png", "96x64", STILL);
    let streams = "-i cover.png -map 0 -map 1 -c:v:0 libx264 -c:v:1 copy -disposition:v:1 attached_pic";
    let whole = make(&dir, "in.mp4", "96x64", streams);
    dir.gpupad(&format!("-i in.mp4 {PAD} -o whole.mp4")).clean();
    dir.write("cut.mp4", &whole[..find(&whole, b"covr").unwrap() + cover.len() / 2]);
    assert_damaged(dir.gpupad(&format!("-i cut.mp4 {PAD} -o out.mp4")));
    assert_eq!(ffmpeg_reads(&dir, "out.mp4").0, FRAMES);
}

#[test]
fn a_whole_nut_with_no_index_is_not_damaged() {
    let dir = Dir::new();
    let whole = make(&dir, "in.nut", "96x64", "-c:v ffv1 -write_index 0");
    assert_eq!(dir.gpupad(&format!("-i in.nut {PAD} -o out.nut")).clean().json()["frames"], FRAMES);
    Run::with_input(&mut dir.command(&format!("-i - {PAD} --format null")), &whole).clean();
    dir.write("cut.nut", &whole[..whole.len() - 1000]);
    assert_damaged(dir.gpupad(&format!("-i cut.nut {PAD} --format null")));
}

#[test]
fn damaged_10_bit_h264_does_not_bring_the_encoder_down() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(1));
    let whole = make(&dir, "in.mkv", "160x120", "-c:v libx264 -pix_fmt yuv420p10le -preset ultrafast -qp 10");
    let spoilt = [(); 5].map(|()| {
        let mut bytes = whole.clone();
        (0..200).for_each(|_| bytes[rng.usize(whole.len() / 100..whole.len() * 9 / 10)] = rng.u8(..));
        bytes
    });
    assert_noticed(&dir, "in.mkv", spoilt, &["--preset ultrafast -o out.mkv"]);
}

#[test]
fn a_texture_that_shrinks_while_it_is_copied_fails() {
    let dir = Dir::new();
    dir.write_dds("in.dds", (2048, 2048), &vec![7; 16 << 20]);
    Run::of(&mut dir.program("mkfifo", "out.dds")).ok();
    let (input, output) = (dir.path("in.dds"), dir.path("out.dds"));
    // The copy has begun once a byte comes, and the full pipe holds it near the start until the input is cut.
    let reader = thread::spawn(move || {
        let mut pipe = File::open(output)?;
        pipe.read_exact(&mut [0])?;
        File::options().write(true).open(input)?.set_len(12 << 20)?;
        io::copy(&mut pipe, &mut io::sink())
    });
    dir.gpupad("-i in.dds -o out.dds").fails(1, &["in.dds"]);
    assert!(reader.join().unwrap().unwrap() < 16 << 20);
}

#[test]
fn damage_is_laid_to_its_own_job_in_a_batch() {
    let dir = Dir::new();
    let whole = make(&dir, "whole.avi", "96x64", "-c:v mjpeg");
    // The chunks stay whole, so only the decoder's log tells of this.
    let scan = whole.len() / 2 + find(&whole[whole.len() / 2..], b"\xff\xda\x00\x0c").unwrap();
    let mut spoilt = whole.clone();
    spoilt[scan + 100..][..200].copy_from_slice(&[0xff, 0].repeat(100));
    dir.write("spoilt.avi", spoilt);
    assert_eq!(ffmpeg_reads(&dir, "spoilt.avi"), (FRAMES, true));
    let inputs = "whole.avi spoilt.avi ".repeat(4);
    let run = dir.gpupad(&format!("-i {inputs} {PAD} --jobs 4 --threads 32 --format null")).exits(3);
    let statuses: Vec<_> = run.json_lines().iter().map(|report| report["status"].clone()).collect();
    assert_eq!(statuses, ["ok", "damaged"].repeat(4));
}

/// Asserts of each kind of file that the whole one is clean, and that no mutation exits with 0 unless `ffmpeg` decodes
/// all its frames with no error.
fn assert_no_silent_loss(seed: u64, kinds: &[(&str, &str)]) {
    let (dir, mut rng, mut faults) = (Dir::new(), Rng::with_seed(seed), Vec::new());
    for (name, options) in kinds {
        let whole = make(&dir, name, "96x64", options);
        let pad = || dir.gpupad(&format!("-i {name} {PAD} --format null"));
        let frames = if options.contains(STILL) { 1 } else { FRAMES };
        assert_eq!(pad().clean().json()["frames"], frames, "{name}");
        assert_eq!(ffmpeg_reads(&dir, name), (frames, false), "{name}");
        for round in 0..8 {
            let (at, length) = (rng.usize(whole.len() / 20..whole.len()), [16, 188, 1000, 4096][rng.usize(..4)]);
            let (how, bytes) = match round % 4 {
                0 => (format!("{length} bytes zeroed"), zeroed(&whole, at, length)),
                1 => (format!("{length} bytes taken out"), removed(&whole, at, length)),
                2 => ("a cut".to_owned(), whole[..at].to_vec()),
                _ => {
                    let mut bytes = whole.clone();
                    (0..4).for_each(|_| bytes[rng.usize(at..whole.len())] ^= rng.u8(1..));
                    ("4 bytes flipped".to_owned(), bytes)
                }
            };
            dir.write(name, bytes);
            let run = pad();
            let fault = match run.code {
                Some(0) => {
                    let (written, (read, error)) = (run.json()["frames"].take(), ffmpeg_reads(&dir, name));
                    (written != frames || read != frames || error).then(|| {
                        format!("exit 0 with {written} of {frames} frames; ffmpeg reads {read}, error: {error}")
                    })
                }
                Some(1 | 3) => None,
                _ => Some(run.to_string()),
            };
            faults.extend(fault.map(|fault| format!("{name} with {how} from byte {at} of {}: {fault}", whole.len())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_mutation_of_mp4_or_matroska_hides_a_loss() {
    assert_no_silent_loss(
        1,
        &[
            ("h264.mp4", &format!("{SOUND} -c:v libx264 -c:a aac -movflags +faststart")),
            ("prores.mov", "-c:v prores_ks -profile:v 0 -movflags +faststart"),
            ("h264.mkv", "-c:v libx264 -g 10"),
            ("hevc.mkv", "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none"),
            ("vp9.webm", &format!("{SOUND} -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -c:a libopus")),
        ],
    );
}

#[test]
fn no_mutation_of_another_container_hides_a_loss() {
    assert_no_silent_loss(
        2,
        &[
            ("mjpeg.avi", "-c:v mjpeg"),
            ("ffv1.nut", "-c:v ffv1"),
            ("mpeg2.ts", &format!("{SOUND} -c:v mpeg2video -q 4 -c:a mp2")),
            ("h264.flv", "-c:v libx264"),
            ("wmv2.asf", "-c:v wmv2 -q 8"),
            ("vp8.ogg", "-c:v libvpx -g 10"),
            ("raw.y4m", ""),
        ],
    );
}

#[test]
fn a_jpeg_with_changed_bytes_is_damaged_wherever_ffmpeg_finds_it_so() {
    let (dir, mut rng) = (Dir::new(), Rng::with_seed(5));
    let whole = make(&dir, "whole.jpg", "96x64", &format!("{STILL} -q 2"));
    for number in 0..40 {
        let mut bytes = whole.clone();
        (0..3).for_each(|_| bytes[rng.usize(whole.len() / 2..whole.len() - 20)] ^= rng.u8(1..));
        dir.write(&format!("changed/{number}.jpg"), bytes);
    }
    let reports = dir.gpupad(&format!("-i changed {PAD} --format null")).json_lines();
    let passed: Vec<_> = reports.iter().filter(|report| report["status"] == "ok").collect();
    assert!(passed.len() < 20);
    for name in passed.into_iter().map(|report| report["input"].as_str().unwrap()) {
        assert_eq!(ffmpeg_reads(&dir, name), (1, false), "{name}");
    }
}

#[test]
fn no_mutation_of_an_image_hides_a_loss() {
    assert_no_silent_loss(
        3,
        &[("in.gif", ""), ("in.apng", ""), ("in.jpg", &format!("{STILL} -q 2")), ("in.png", STILL)],
    );
}
