//! AVI.

use super::{PAD, SIZE};
use crate::support::{Dir, Run, find, mutation};

fn chunk(kind: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [kind, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

#[test]
fn a_cameras_chunks_are_kept_or_named() {
    let dir = Dir::new();
    dir.clip("in.avi", SIZE, 3, "-metadata title=Harbour -metadata ISBJ=Boats");
    let mut file = dir.read("in.avi");
    // The new chunks take the room of the filler before the media, so that nothing moves.
    let (media, info) = (find(&file, b"movi").unwrap() - 8, find(&file, b"INFO").unwrap() - 8);
    let date = chunk(b"IDIT", b"Mon Mar 10 15:04:43 2003\n\0");
    let tags = chunk(b"LIST", &[&b"INFO"[..], &chunk(b"INAM", b"Harbour\0"), &chunk(b"ISBJ", b"Boats\0")].concat());
    let notes = chunk(b"JUNK", &[&b"OLYMDigital Camera"[..], b"OLYMPUS", &[0; 300]].concat());
    let mut head = [&file[..12], &chunk(b"LIST", &[&file[20..info], &date].concat()), &tags, &notes].concat();
    head.extend(chunk(b"ncdt", b"a vendor's"));
    head.extend(chunk(b"JUNK", &vec![0; media - head.len() - 8]));
    file.splice(..media, head);
    let size = "<xmpDM:videoFrameSize stDim:w='64' stDim:h='48'/>";
    let packet = format!("<x:xmpmeta><rdf:RDF><rdf:Description>{size}</rdf:Description></rdf:RDF></x:xmpmeta>");
    file.extend(chunk(b"_PMX", packet.as_bytes()));
    let length = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&length.to_le_bytes());
    dir.write("in.avi", &file);

    dir.gpupad(&format!("-i in.avi {PAD} -o out.avi")).clean();
    dir.write("piped.avi", dir.gpupad(&format!("-i in.avi {PAD} --format avi -o -")).clean().stdout);
    for name in ["out.avi", "piped.avi"] {
        let tags = dir.tags(name);
        let found = ["RIFF:Title", "RIFF:Subject", "RIFF:DateTimeOriginal", "Olympus:Make"].map(|it| &tags[it]);
        assert_eq!(found, ["Harbour", "Boats", "2003:03:10 15:04:43", "OLYMPUS"]);
        assert_eq!(tags["XMP-xmpDM:VideoFrameSizeW"], 80);
        assert!(find(&dir.read(name), b"a vendor's").is_some());
        assert_eq!(dir.frames(name, "gray").len(), 3);
    }
    dir.gpupad(&format!("-i in.avi {PAD} -o out.mkv")).warns(&["'ncdt'", "XMP", "camera's notes"]);
    Run::with_input(&mut dir.command(&format!("-i - {PAD} -o out.avi")), &file).warns(&["XMP after the media"]);

    let filler = find(&file, b"JUNK").unwrap();
    file[filler..filler + 4].copy_from_slice(b"strd");
    dir.write("codec.avi", file);
    dir.gpupad(&format!("-i codec.avi {PAD} -o out.avi")).warns(&["'strd'"]);
    mutation::assert_survives(&dir, "in.avi", 3, 24);
}

#[test]
fn large_chunks_leave_the_file_readable() {
    let dir = Dir::new();
    dir.clip("in.avi", SIZE, 3, "");
    let chunks = [chunk(b"huge", &vec![b'h'; 1_500_001]), chunk(b"long", &vec![b'l'; 400_000])];
    let mut file = [dir.read("in.avi"), chunks.concat()].concat();
    let length = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&length.to_le_bytes());
    dir.write("in.avi", file);
    dir.gpupad(&format!("-i in.avi {PAD} -o out.avi")).clean();
    dir.gpupad(&format!("-i out.avi {PAD} -o again.avi")).clean();
    dir.write("piped.avi", dir.gpupad(&format!("-i in.avi {PAD} --format avi -o -")).clean().stdout);
    for name in ["again.avi", "piped.avi"] {
        assert!(chunks.iter().all(|chunk| find(&dir.read(name), chunk).is_some()));
        assert_eq!(dir.frames(name, "gray").len(), 3);
    }
}
