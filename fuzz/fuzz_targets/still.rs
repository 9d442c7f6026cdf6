//! A whole job on a still or a texture, which reads its metadata and writes it again. Needs such files as seeds.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let starts: [&[u8]; 9] = [b"\xff\xd8", b"\x89PNG", b"RIFF", b"II*", b"MM\0*", b"BM", b"v/1\x01", b"GIF8", b"DDS "];
    if !starts.iter().any(|start| input.starts_with(start)) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (from, to) = (folder.path().join("in"), folder.path().join("out"));
    std::fs::write(&from, input).unwrap();
    // With no extension, the output takes the input's format.
    let job = gpupad::Job::new(&from, &to).set("margin", "4").set("backend", "cpu").set("threads", "1");
    assert_eq!(job.run().is_ok(), to.exists());
});
