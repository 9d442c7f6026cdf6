//! What a video stream says about its picture: colour, fields, HDR data and captions.

use serde_json::Value;

use crate::support::{Dir, find, mp4};

const HEVC: &str = "-c:v libx265 -pix_fmt yuv420p10le -x265-params log-level=none:bframes=0";
const PQ: &str = "-vf format=yuv420p10le,setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084";

fn frames(dir: &Dir, name: &str) -> Vec<Value> {
    dir.ffprobe(&format!("-select_streams v -show_frames {name}"))["frames"].as_array().unwrap().clone()
}

/// The side data of a frame or stream whose type holds `kind`.
fn side_data<'a>(holder: &'a Value, kind: &str) -> Option<&'a Value> {
    holder["side_data_list"].as_array()?.iter().find(|data| data["side_data_type"].to_string().contains(kind))
}

/// Turns an Annex B stream into `in.mp4`, with the message `sei` for each picture before its slice.
fn insert_messages(dir: &Dir, name: &str, is_slice: impl Fn(u8) -> bool, sei: impl Fn(u8) -> Vec<u8>) {
    let (plain, mut stream, mut count) = (dir.read(name), Vec::new(), 0);
    for (at, &byte) in plain.iter().enumerate() {
        if plain[..at].ends_with(&[0, 0, 1]) && is_slice(byte) {
            stream.extend([&sei(count)[..], &[0x80, 0, 0, 1]].concat());
            count += 1;
        }
        stream.push(byte);
    }
    dir.write(name, stream);
    dir.ffmpeg(&format!("-i {name} -c copy -bsf:v setts=ts=N*DURATION in.mp4"));
}

#[test]
fn colour_tags_chroma_location_and_pixel_shape_stay() {
    let dir = Dir::new();
    let tags = "-vf format=yuv420p,setsar=4/3,setparams=range=pc:colorspace=bt709:color_primaries=smpte432:color_trc=iec61966-2-1 \
                -color_range pc -chroma_sample_location topleft";
    for (name, codec) in [("h264.mp4", "libx264"), ("ffv1.mkv", "ffv1"), ("vp9.webm", "libvpx-vp9")] {
        dir.clip(name, (64, 48), 2, &format!("{tags} -c:v {codec}"));
        let input = dir.video(name);
        assert_eq!((&input["color_primaries"], &input["color_range"]), (&"smpte432".into(), &"pc".into()));
        dir.gpupad(&format!("-i {name} -w 96 -o out-{name}")).clean();
        let output = dir.video(&format!("out-{name}"));
        for key in ["color_range", "color_space", "color_primaries", "color_transfer", "chroma_location"] {
            assert_eq!(output[key], input[key], "{key} of {name}");
        }
        assert_eq!(output["sample_aspect_ratio"], "4:3", "{name}");
    }
}

#[test]
fn interlaced_coding_and_field_order_stay() {
    let dir = Dir::new();
    for (name, codec, order) in [
        ("top.mp4", "libx264", "tff"),
        ("bottom.mp4", "libx264", "bff"),
        ("bottom.ts", "mpeg2video", "bff"),
        ("top.mov", "prores_ks -pix_fmt yuv422p10le", "tff"),
    ] {
        dir.clip(name, (64, 64), 3, &format!("-vf setfield={order} -flags +ildct+ilme -c:v {codec}"));
        dir.gpupad(&format!("-i {name} --margin 16 --backend cpu -o out-{name}")).clean();
        for frame in frames(&dir, &format!("out-{name}")) {
            assert_eq!(frame["interlaced_frame"], 1, "{name}");
            assert_eq!(frame["top_field_first"], i32::from(order == "tff"), "{name}");
        }
    }
}

#[test]
fn hdr10_keeps_its_mastering_display_and_light_levels() {
    let dir = Dir::new();
    let display =
        "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400";
    dir.clip("in.mp4", (64, 64), 2, &format!("{PQ} {HEVC}:{display}"));
    let input = frames(&dir, "in.mp4").remove(0);
    for name in ["out.mp4", "out.mkv"] {
        dir.gpupad(&format!("-i in.mp4 -w 96 -o {name}")).clean();
        let output = frames(&dir, name).remove(0);
        assert_eq!((&output["color_transfer"], &output["pix_fmt"]), (&"smpte2084".into(), &"yuv420p10le".into()));
        for kind in ["Mastering display", "Content light level"] {
            assert_eq!(side_data(&output, kind), Some(side_data(&input, kind).unwrap()), "{name}");
        }
    }
}

#[test]
fn hdr10_plus_is_kept_or_named_in_a_warning() {
    let dir = Dir::new();
    dir.clip("in.hevc", (64, 64), 2, &format!("{PQ} {HEVC}"));
    // SMPTE ST 2094-40: one window, a target of 400 nits, four levels, no percentiles and no tone curve.
    let bits = format!("01{:027b}0{}0000{:010b}000", 400, format!("{:017b}", 0x5555).repeat(4), 1);
    let body = bits
        .as_bytes()
        .chunks(8)
        .map(|bits| (0..8).fold(0, |byte, n| byte << 1 | bits.get(n).map_or(0, |bit| bit & 1)));
    let payload: Vec<u8> = [0xB5, 0, 0x3C, 0, 1, 4, 1].into_iter().chain(body).collect();
    let sei = [&[0x4E, 1, 4, payload.len() as u8], &payload[..]].concat();
    insert_messages(&dir, "in.hevc", |header| header >> 1 < 32, |_| sei.clone());
    let input = frames(&dir, "in.mp4").remove(0);
    let metadata = side_data(&input, "HDR10+").unwrap();

    let run = dir.gpupad("-i in.mp4 -w 96 -o out.mp4").ok();
    match side_data(&frames(&dir, "out.mp4")[0], "HDR10+") {
        Some(kept) => assert_eq!(kept, metadata),
        None => drop(run.warns(&["HDR10+"])),
    }
}

#[test]
fn no_dolby_vision_record_outlives_its_data() {
    let dir = Dir::new();
    dir.clip("plain.mp4", (64, 64), 2, &format!("{PQ} {HEVC}"));
    // Profile 8.1, which promises data that no frame has.
    let record = [&[1, 0, 8 << 1, 1 << 3 | 0b101, 1 << 4][..], &[0; 19]].concat();
    dir.write("in.mp4", mp4::describe(dir.read("plain.mp4"), b"hvcC", b"dvvC", &record));
    assert!(side_data(&dir.video("in.mp4"), "DOVI").is_some());
    dir.gpupad("-i in.mp4 -w 96 -o out.mkv").warns(&["Dolby Vision"]);
    let output = dir.video("out.mkv");
    assert_eq!((side_data(&output, "DOVI"), &output["color_transfer"]), (None, &"smpte2084".into()));
}

#[test]
fn an_icc_profile_stays() {
    let dir = Dir::new();
    dir.clip("plain.mov", (64, 48), 2, "");
    let profile: Vec<u8> = (0..=255).collect();
    dir.write("in.mov", mp4::describe(dir.read("plain.mov"), b"avcC", b"colr", &[b"prof", &profile[..]].concat()));
    assert!(side_data(&dir.video("in.mov"), "ICC").is_some());
    dir.gpupad("-i in.mov -w 80 -o out.mov").clean();
    assert!(find(&dir.read("out.mov"), &profile).is_some());
}

#[test]
fn closed_captions_stay_or_are_named_in_a_warning() {
    let dir = Dir::new();
    dir.clip("in.h264", (64, 48), 4, "-bf 0");
    let caption = |n: u8| [0xFC, 0xC1 + n, 0xC2];
    let sei = |n| [&[6, 4, 14, 0xB5, 0, 0x31][..], b"GA94", &[3, 0x41, 0xFF], &caption(n), &[0xFF]].concat();
    insert_messages(&dir, "in.h264", |header| matches!(header & 31, 1 | 5), sei);
    assert!(frames(&dir, "in.mp4").iter().all(|frame| side_data(frame, "Closed Captions").is_some()));

    dir.gpupad("-i in.mp4 -w 80 -o out.mp4").clean();
    assert!(frames(&dir, "out.mp4").iter().all(|frame| side_data(frame, "Closed Captions").is_some()));
    assert!((0..4).all(|n| find(&dir.read("out.mp4"), &caption(n)).is_some()));
    dir.gpupad("-i in.mp4 -w 80 -o out.webm").warns(&["caption"]);
}
