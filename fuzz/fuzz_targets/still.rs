//! A whole job on a still or a texture, which reads its metadata and writes it again. Needs such files as seeds.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // The other inputs are FFmpeg's alone. TGA has no mark at its start, and is known by its footer.
    let starts: [&[u8]; 16] = [
        b"\xff\xd8", b"\x89PNG", b"RIFF", b"II*", b"MM\0*", b"II+", b"MM\0+", b"BM", b"v/1\x01", b"GIF8", b"DDS ",
        b"\xff\x0a", b"\0\0\0\x0cJXL ", b"SDPX", b"XPDS", b"qoif",
    ];
    let is_heif = input.get(4..8) == Some(b"ftyp") && input.windows(4).take(64).any(|brand| brand == b"mif1");
    let is_tga = input.ends_with(b"TRUEVISION-XFILE.\0");
    if !(is_heif || is_tga || starts.iter().any(|start| input.starts_with(start))) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (from, to) = (folder.path().join(if is_tga { "in.tga" } else { "in" }), folder.path().join("out"));
    std::fs::write(&from, input).unwrap();
    // With no extension, the output takes the input's format.
    let job = gpupad::Job::new(&from, &to).set("margin", "4").set("backend", "cpu").set("threads", "1");
    assert_eq!(job.run().is_ok(), to.exists());
});
