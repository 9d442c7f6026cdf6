//! MPEG transport streams.

use super::{PAD, SIZE, media_info, pad_every_way};
use crate::support::{Dir, Run, find, mutation};

#[test]
fn programmes_stay_or_are_named() {
    let dir = Dir::new();
    let sources = "-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=1 -map 0 -map 1 -map 0 -map 1";
    let programmes = "-program title=One:program_num=101:st=0:st=1 -program title=Two:program_num=102:st=2:st=3";
    dir.ffmpeg(&format!("{sources} -c:v libx264 -pix_fmt yuv420p {programmes} -mpegts_pmt_start_pid 0x500 in.ts"));
    dir.gpupad(&format!("-i in.ts {PAD} -o out.ts")).clean();
    let menus = |name| {
        let fields =
            |menu: serde_json::Value| ["ID", "MenuID", "ServiceName", "List_StreamPos"].map(|it| menu[it].clone());
        media_info(&dir, name, "Menu").into_iter().map(fields).collect::<Vec<_>>()
    };
    assert_eq!(menus("out.ts"), menus("in.ts"));
    assert_eq!(menus("out.ts")[1][1..3], ["102", "Two"]);
    dir.gpupad(&format!("-i in.ts {PAD} -o out.mkv")).warns(&["2 programmes", "'One'", "'Two'"]);
    dir.gpupad(&format!("-i in.ts {PAD} -o out.m2ts")).warns(&["2 programmes"]);
    assert_eq!(media_info(&dir, "out.m2ts", "Video").len(), 2);
}

/// The packets of a section of `table` on `pid`, with the checksum of ISO/IEC 13818-1, annex A.
fn packets(pid: u16, table: u8, body: &[u8], counter: &mut u8) -> Vec<u8> {
    let mut section = [&[table][..], &(0xb000 | (body.len() as u16 + 4)).to_be_bytes(), body].concat();
    let shift = |sum: u32, _| if sum >> 31 == 1 { sum << 1 ^ 0x04c1_1db7 } else { sum << 1 };
    let sum = section.iter().fold(u32::MAX, |sum, &byte| (0..8).fold(sum ^ u32::from(byte) << 24, shift));
    section.extend(sum.to_be_bytes());
    section.insert(0, 0);
    let packet = |(index, part): (usize, &[u8])| {
        *counter = (*counter + 1) % 16;
        let id = if index == 0 { 0x4000 | pid } else { pid };
        [&[0x47][..], &id.to_be_bytes(), &[0x10 | *counter], part, &vec![0xff; 184 - part.len()]].concat()
    };
    section.chunks(184).enumerate().flat_map(packet).collect()
}

fn pid(packet: &[u8]) -> u16 {
    u16::from_be_bytes([packet[1], packet[2]]) & 0x1fff
}

#[test]
fn a_broadcasts_tables_and_descriptors_are_kept_or_named() {
    let dir = Dir::new();
    let ids = "-mpegts_transport_stream_id 77 -mpegts_original_network_id 88 -mpegts_service_id 4164";
    let service =
        "-mpegts_service_type 25 -mpegts_flags nit -metadata service_name=News -metadata service_provider=Net";
    let sources = "-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=1:r=48000 -c:v libx264 -pix_fmt yuv420p -c:a ac3";
    dir.ffmpeg(&format!("{sources} {ids} {service} plain.ts"));
    // A map of two packets: an unknown descriptor, captions and the old level for the video, and AC-3 as DVB has it.
    let unknown = [&[0xf5, 200][..], &[b'x'; 200]].concat();
    let (captions, level) = (b"\x86\x07\xe1eng\xc1\x3f\xff", b"\x28\x04\x64\0\x0a\x3f");
    let sound = b"\x06\xe1\x01\xf0\x03\x6a\x01\0";
    let map =
        [&b"\x10\x44\xc1\0\0\xe1\0\xf0\xca"[..], &unknown, b"\x1b\xe1\0\xf0\x0f", captions, level, sound].concat();
    let (plain, mut counter) = (dir.read("plain.ts"), 15);
    let planted =
        |packet: &[u8]| if pid(packet) == 0x1000 { packets(0x1000, 2, &map, &mut counter) } else { packet.into() };
    let file: Vec<u8> = plain.chunks(188).flat_map(planted).collect();
    dir.write("in.ts", &file);
    let facts = |name| {
        let [general, menu, audio] = ["General", "Menu", "Audio"].map(|kind| media_info(&dir, name, kind).remove(0));
        let of_menu = ["MenuID", "ServiceName", "ServiceProvider", "ServiceType"].map(|it| menu[it].clone());
        ([&general["ID"], &general["NetworkName"], &audio["CodecID"]].map(Clone::clone), of_menu)
    };
    assert_eq!(facts("in.ts").0, ["77", "Net", "6"]);
    pad_every_way(&dir, "in.ts", "out.ts", || {
        assert_eq!(facts("out.ts"), facts("in.ts"));
        let output = dir.read("out.ts");
        let of_map = output.chunks(188).filter(|packet| pid(packet) == 0x1000);
        let map: Vec<u8> = of_map.flat_map(|packet| &packet[4..]).copied().collect();
        assert!(find(&map, &unknown).is_some() && find(&map, captions).is_some() && find(&map, level).is_none());
        assert_eq!(dir.frames("out.ts", "gray").len(), 25);
    });
    dir.gpupad(&format!("-i in.ts {PAD} -o out.m2ts")).clean();
    assert_eq!(facts("out.m2ts").1, facts("in.ts").1);
    assert_eq!(dir.read("out.m2ts").len() % (32 * 192), 0);
    dir.gpupad(&format!("-i in.ts {PAD} -o out.mkv")).warns(&["descriptor 0xF5", "NIT", "'News'"]);

    // These may come at any point.
    let late = [packets(0x14, 0x73, &[0; 7], &mut 0), packets(0x777, 0x90, &[0; 9], &mut 0), plain[..188].into()];
    dir.write("late.ts", [file, late.concat()].concat());
    let names = ["time of the broadcast", "PID 0x777"];
    dir.gpupad(&format!("-i late.ts {PAD} -o out.ts")).warns(&names);
    Run::with_input(&mut dir.command(&format!("-i - {PAD} -o out.ts")), &dir.read("late.ts")).warns(&names);
    mutation::assert_survives(&dir, "in.ts", 5, 24);
}

#[test]
fn no_service_is_made_up() {
    let dir = Dir::new();
    dir.clip("plain.ts", SIZE, 5, "");
    dir.write("in.ts", dir.read("plain.ts").chunks(188).filter(|it| pid(it) != 0x11).collect::<Vec<_>>().concat());
    pad_every_way(&dir, "in.ts", "out.ts", || assert!(find(&dir.read("out.ts"), b"Service01").is_none()));
}

#[test]
fn other_readers_find_aac_in_an_m2ts() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=1 -pix_fmt yuv420p in.mp4");
    dir.gpupad(&format!("-i in.mp4 {PAD} -o out.m2ts")).clean();
    assert!(dir.tool("mkvmerge", "-i out.m2ts").text().contains("audio (AAC)"));
}
