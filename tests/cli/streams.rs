//! Everything in a file besides the picture.

use serde_json::{Value, json};

use crate::support::{Dir, find, size};

const SOURCES: &str = "-f lavfi -i testsrc=s=64x48:d=0.4,format=yuv420p -f lavfi -i sine=d=0.4:r=48000";
const SRT: &str = "1\n00:00:00,100 --> 00:00:00,300\nHello there\n";
const TAGS: &str = ";FFMETADATA1\ntitle=Café\ncomment=A remark\ncreation_time=2020-02-03T04:05:06Z\n\
    location=+48.8577+002.2950/\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=200\ntitle=One\n\
    [CHAPTER]\nTIMEBASE=1/1000\nSTART=200\nEND=400\ntitle=Two\n";

fn ass(text: &str) -> String {
    format!(
        "[Script Info]\nScriptType: v4.00+\nPlayResX: 64\nPlayResY: 48\n\n[Events]\n\
         Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n\
         Dialogue: 0,0:00:00.10,0:00:00.30,Default,,0,0,0,,{text}\n"
    )
}

/// A Blu-ray subtitle of two pixels at 10,20.
fn pgs() -> Vec<u8> {
    let segments: [(u8, &[u8]); 5] = [
        (0x16, &[0, 64, 0, 48, 0x10, 0, 0, 0x80, 0, 0, 1, 0, 0, 0, 0, 0, 10, 0, 20]),
        (0x17, &[1, 0, 0, 10, 0, 20, 0, 2, 0, 1]),
        (0x14, &[0, 0, 1, 235, 128, 128, 255]),
        (0x15, &[0, 0, 0, 0xC0, 0, 0, 8, 0, 2, 0, 1, 1, 1, 0, 0]),
        (0x80, &[]),
    ];
    segments.map(|(kind, body)| [&b"PG\0\0\0\0\0\0\0\0"[..], &[kind, 0, body.len() as u8], body].concat()).concat()
}

/// A file's tags, without those that describe the program that wrote it.
fn tags(object: &Value) -> Value {
    let ours = ["encoder", "duration", "major_brand", "minor_version", "compatible_brands", "vendor_id"];
    let all = object["tags"].as_object().into_iter().flatten().map(|(key, value)| (key.to_lowercase(), value.clone()));
    Value::Object(all.filter(|(key, _)| !ours.contains(&key.as_str())).collect())
}

/// Asserts that all is the same in two files but for the packets and size of stream `padded`.
#[track_caller]
fn assert_only_padded(dir: &Dir, names: [&str; 2], padded: usize) {
    let flags = "-show_format -show_streams -show_chapters -show_data_hash crc32 -show_entries packet";
    let [before, after] = names.map(|name| dir.ffprobe(&format!("{flags} {name}")));
    assert_eq!(tags(&after["format"]), tags(&before["format"]));
    let chapters = |file: &Value| -> Vec<Value> {
        let all = file["chapters"].as_array().unwrap().iter();
        all.map(|chapter| json!([chapter["start_time"], chapter["end_time"], chapter["tags"]])).collect()
    };
    assert_eq!(chapters(&after), chapters(&before));
    let count = |file: &Value| file["streams"].as_array().unwrap().len();
    assert_eq!(count(&after), count(&before), "{:#}", after["streams"]);
    for index in 0..count(&before) {
        let describe = |file: &Value| {
            let stream = &file["streams"][index];
            let about = json!([stream["codec_type"], stream["codec_name"], stream["disposition"], tags(stream)]);
            let packets = file["packets"].as_array().unwrap().iter().filter(|packet| packet["stream_index"] == index);
            let packets: Vec<_> = packets.map(|packet| json!([packet["pts_time"], packet["data_hash"]])).collect();
            // The muxer adds a bit rate to the header of each mov_text stream that it writes.
            let header = (stream["codec_name"] != "mov_text").then_some(&stream["extradata_hash"]);
            (about, (index != padded).then(|| json!([header, stream["width"], packets])))
        };
        assert_eq!(describe(&after), describe(&before), "stream {index}");
    }
    assert_eq!(size(&after["streams"][padded]), (80, 48));
}

fn codecs(dir: &Dir, name: &str) -> Vec<String> {
    let streams = dir.probe(name)["streams"].take();
    streams.as_array().unwrap().iter().map(|stream| stream["codec_name"].as_str().unwrap_or("").to_owned()).collect()
}

#[test]
fn matroska_keeps_every_stream_tag_and_chapter() {
    let dir = Dir::new();
    dir.write("a.srt", SRT);
    dir.write("b.ass", ass("Plain words"));
    dir.write("tags.txt", TAGS);
    dir.write("font.ttf", "the bytes of a font");
    dir.still("cover.png", (20, 20), "rgb24");
    dir.ffmpeg(&format!(
        "{SOURCES} -i a.srt -i b.ass -i tags.txt -map 1 -map 0 -map 1 -map 2 -map 3 -map_metadata 4 -map_chapters 4 \
         -c:v libx264 -c:a:0 ac3 -c:a:1 flac -c:s copy -metadata:s:v title=Picture -metadata:s:a:0 language=fra \
         -metadata:s:a:1 language=jpn -metadata:s:a:1 title=Talk -metadata:s:s:1 language=deu \
         -disposition:a:0 0 -disposition:a:1 default+comment -disposition:s:0 forced -disposition:s:1 hearing_impaired \
         -attach font.ttf -metadata:s:t:0 mimetype=font/ttf -attach cover.png -metadata:s:t:1 mimetype=image/png in.mkv"
    ));
    dir.gpupad("-i in.mkv -w 80 -o out.mkv").clean();
    assert_only_padded(&dir, ["in.mkv", "out.mkv"], 1);
}

#[test]
fn mp4_keeps_every_stream_tag_and_chapter() {
    let dir = Dir::new();
    dir.write("a.srt", SRT);
    dir.write("tags.txt", TAGS);
    dir.still("cover.png", (20, 20), "rgb24");
    dir.ffmpeg(&format!(
        "{SOURCES} -i a.srt -i cover.png -i tags.txt -map 0 -map 1 -map 2 -map 3 -map_metadata 4 -map_chapters 4 \
         -c:v:0 libx264 -c:v:1 copy -c:s mov_text -disposition:v:1 attached_pic -metadata:s:a language=fra in.mp4"
    ));
    dir.gpupad("-i in.mp4 -w 80 -o out.mp4").clean();
    assert_only_padded(&dir, ["in.mp4", "out.mp4"], 0);
}

#[test]
fn quicktime_keeps_its_timecode_and_a_phones_tags() {
    let dir = Dir::new();
    dir.ffmpeg(&format!(
        "{SOURCES} -c:a pcm_s16le -timecode 01:02:03:04 -movflags use_metadata_tags \
         -metadata com.apple.quicktime.location.ISO6709=+48.8577+002.2950/ -metadata com.apple.quicktime.make=Maker in.mov"
    ));
    dir.gpupad("-i in.mov -w 80 -o out.mov").clean();
    let (before, after) = (dir.probe("in.mov"), dir.probe("out.mov"));
    assert_eq!(tags(&after["format"]), tags(&before["format"]));
    assert_eq!(after["streams"].as_array().unwrap().len(), 3);
    assert_eq!(after["streams"][2]["tags"]["timecode"], "01:02:03:04");
}

#[test]
fn a_data_stream_is_copied_where_the_muxer_takes_it() {
    let dir = Dir::new();
    dir.write("data.bin", "telemetry of a flight");
    dir.ffmpeg(&format!("{SOURCES} -f data -i data.bin -map 0 -map 1 -map 2 -c:d copy -bsf:d setts=ts=0 in.ts"));
    dir.gpupad("-i in.ts -w 80 -o out.ts").ok();
    assert!(find(&dir.read("out.ts"), b"telemetry of a flight").is_some());
    dir.gpupad("-i in.ts -w 80 -o out.mkv").warns(&["data", "drop"]);
}

#[test]
fn each_video_stream_is_padded_by_its_own_size() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{SOURCES} -f lavfi -i testsrc=s=32x24:d=0.2 -map 0 -map 1 -map 2 -c:v ffv1 -c:a flac in.mkv"));
    dir.gpupad("-i in.mkv -w iw*2 -o out.mkv").clean();
    let streams = dir.ffprobe("-count_frames -show_streams out.mkv")["streams"].take();
    assert_eq!((size(&streams[0]), size(&streams[2])), ((128, 48), (64, 24)));
    assert_eq!((&streams[0]["nb_read_frames"], &streams[2]["nb_read_frames"]), (&"10".into(), &"5".into()));
}

#[test]
fn what_another_container_cannot_hold_is_converted_or_dropped_with_a_warning() {
    let dir = Dir::new();
    dir.write("a.srt", SRT);
    dir.write("b.sup", pgs());
    dir.write("font.ttf", "the bytes of a font");
    dir.ffmpeg(&format!(
        "{SOURCES} -i a.srt -i b.sup -map 0 -map 1 -map 2 -map 3 -c:v libx264 -c:a wavpack -c:s copy \
         -metadata:s:a language=fra -attach font.ttf -metadata:s:t mimetype=font/ttf in.mkv"
    ));
    for (name, expected) in [("out.mp4", ["h264", "aac", "mov_text"]), ("out.webm", ["vp9", "opus", "webvtt"])] {
        let run = dir.gpupad(&format!("-i in.mkv -w 80 -o {name}"));
        run.warns(&["wavpack", expected[1]])
            .warns(&[expected[2]])
            .warns(&["pgs", "drop"])
            .warns(&["attachment", "drop"]);
        assert_eq!(codecs(&dir, name), expected);
        assert_eq!(dir.probe(name)["streams"][1]["tags"]["language"], "fra");
        let sound = dir.ffmpeg(&format!("-copyts -i {name} -map 0:a -ar 48000 -f s16le - -map 0:s out.srt")).stdout;
        assert!((sound.len() / 2).abs_diff(19200) <= 1024, "{} samples in {name}", sound.len() / 2);
        let subtitles = String::from_utf8(dir.read("out.srt")).unwrap();
        assert!(subtitles.contains("Hello there") && subtitles.contains("00:00:00,100"), "{subtitles}");
    }
}

#[test]
fn subtitles_with_a_place_on_the_picture_warn_that_they_move() {
    let dir = Dir::new();
    dir.write("a.ass", ass(r"{\pos(10,20)}A sign"));
    dir.write("b.sup", pgs());
    for (name, codec) in [("a.ass", "ass"), ("b.sup", "hdmv_pgs_subtitle")] {
        dir.ffmpeg(&format!("{SOURCES} -i {name} -map 0 -map 2 -c:v libx264 -c:s copy in.mkv"));
        dir.gpupad("-i in.mkv --margin 16 --overwrite -o out.mkv").warns(&["subtitle", "move"]);
        assert_eq!(codecs(&dir, "out.mkv"), ["h264", codec]);
    }
}

#[test]
fn mp4_and_mov_get_their_index_first_and_hevc_apples_tag() {
    let dir = Dir::new();
    dir.clip("in.mkv", (64, 64), 3, "-c:v libx265 -x265-params log-level=none");
    for (flags, name) in [("-w 80", "out.mp4"), ("-w 80", "out.mov"), ("", "copied.mp4")] {
        dir.gpupad(&format!("-i in.mkv {flags} -o {name}")).clean();
        let file = dir.read(name);
        assert!(find(&file, b"moov").unwrap() < find(&file, b"mdat").unwrap(), "{name}");
        assert_eq!(dir.video(name)["codec_tag_string"], "hvc1", "{name}");
    }
}

#[test]
fn a_broadcast_keeps_its_service_name_and_its_pids() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{SOURCES} -streamid 0:600 -streamid 1:601 -metadata service_name=Weather in.ts"));
    dir.gpupad("-i in.ts -w 80 --backend cpu -o out.ts").clean();
    let program = dir.ffprobe("-show_programs out.ts")["programs"][0].take();
    assert_eq!(program["tags"]["service_name"], "Weather");
    assert_eq!([&program["streams"][0]["id"], &program["streams"][1]["id"]], ["0x258", "0x259"]);
}

#[test]
fn packets_are_copied_only_where_they_play_and_keep_their_meaning() {
    let dir = Dir::new();
    dir.clip("h264.mp4", (64, 48), 6, "");
    dir.clip("mpeg4.mp4", (64, 48), 6, "-c:v mpeg4");
    dir.clip("in.mpg", (64, 48), 6, "-bf 2");
    dir.clip("huffyuv.avi", (64, 48), 6, "-c:v huffyuv");
    dir.ffmpeg("-i h264.mp4 -c copy -aspect 2:1 wide.mkv");
    for (input, output, copied) in [
        ("h264.mp4", "a.ts", true),
        ("huffyuv.avi", "a.mkv", true),
        ("h264.mp4", "a.mpg", false),
        ("h264.mp4", "a.avi", false),
        ("mpeg4.mp4", "b.ts", false),
        ("in.mpg", "b.mkv", false),
        ("wide.mkv", "c.ts", false),
    ] {
        let report = dir.gpupad(&format!("-i {input} --backend cpu --json -o {output}")).clean().json();
        let (before, after) = (dir.video(input), dir.video(output));
        assert_eq!(report["backend"] == "copy", copied, "{output}");
        for key in ["width", "nb_read_frames", "sample_aspect_ratio"] {
            assert_eq!(after[key], before[key], "{key} of {output}");
        }
    }
    dir.ffmpeg("-f lavfi -i color=red@0.5:s=64x48:d=0.1,format=yuva420p -c:v libvpx-vp9 alpha.webm");
    dir.gpupad("-i alpha.webm --backend cpu -o alpha.mp4").warns(&["transparency"]);
}

#[test]
fn itunes_tags_stay_in_their_atoms() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{SOURCES} -metadata title=T -metadata composer=C -metadata show=S in.mp4"));
    dir.gpupad("-i in.mp4 -w 80 --backend cpu -o out.mp4").clean();
    assert!([b"\xa9nam", b"\xa9wrt", b"tvsh"].iter().all(|atom| find(&dir.read("out.mp4"), *atom).is_some()));
}

#[test]
fn what_a_plainer_container_costs_is_named() {
    let dir = Dir::new();
    dir.write("a.srt", SRT);
    dir.ffmpeg(&format!(
        "{SOURCES} -i a.srt -map 0 -map 1 -map 2 -c:v libx264 -c:a flac -ac 6 -metadata title=Film -metadata:s:v title=Picture in.mkv"
    ));
    dir.gpupad("-i in.mkv -w 80 --backend cpu -o out.nut").warns(&["subtitle", "drop"]);
    dir.gpupad("-i in.mkv -w 80 --backend cpu -o out.mpg").warns(&["6 channels mixed down to 2"]);
    dir.gpupad("-i in.mkv -w 80 --backend cpu -o out.flv").warns(&["video stream", "title"]);
    dir.gpupad("-i in.mkv -w 80 --backend cpu -o out.mp3").fails(2, &["mp3", "no output format"]);
}

#[test]
fn sound_of_any_layout_goes_into_flv() {
    let dir = Dir::new();
    for (channels, codec) in [(1, "pcm_s16le"), (2, "pcm_s16le"), (6, "aac")] {
        // Matroska gives PCM no layout.
        dir.ffmpeg(&format!("-y {SOURCES} -c:v libx264 -c:a pcm_s16le -ar 44100 -ac {channels} in.mkv"));
        let run = dir.gpupad("-i in.mkv -w 80 --backend cpu --overwrite -o out.flv").ok();
        assert_eq!(run.stderr.contains("converted to aac"), codec == "aac", "{run}");
        let sound = &dir.ffprobe("-select_streams a -show_streams out.flv")["streams"][0];
        assert_eq!((&sound["codec_name"], &sound["channels"]), (&codec.into(), &channels.into()));
    }
}

#[test]
fn a_broadcasts_aac_goes_into_avi_and_wmv() {
    let dir = Dir::new();
    dir.ffmpeg(&format!("{SOURCES} -c:v libx264 -c:a aac in.ts"));
    let sound = |name| dir.ffmpeg(&format!("-i {name} -map 0:a -f s16le -")).stdout;
    for name in ["out.avi", "out.wmv"] {
        dir.gpupad(&format!("-i in.ts -w 80 --backend cpu -o {name}")).ok();
        assert!(sound(name) == sound("in.ts"), "{name}");
    }
}
