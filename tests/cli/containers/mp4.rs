//! MP4, MOV and 3GP.

use super::{PAD, SIZE, assert_cropped, media_info, pad_every_way};
use crate::support::mp4::boxed;
use crate::support::{Dir, Run, find, mp4, mutation, warning_codes};

/// Adds `bytes` to the end of the box at `path`, in a file that has its index last.
fn plant(file: &mut Vec<u8>, path: &[&[u8; 4]], bytes: &[u8]) {
    let length = |file: &[u8], at: usize| u32::from_be_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let (mut at, mut end) = (0, file.len());
    for kind in path {
        while &file[at + 4..at + 8] != *kind {
            at += length(file, at);
        }
        end = at + length(file, at);
        let grown = (end - at + bytes.len()) as u32;
        file[at..at + 4].copy_from_slice(&grown.to_be_bytes());
        at += 8;
    }
    file.splice(end..end, bytes.iter().copied());
}

/// The boxes that exiftool finds, each as its path.
fn paths(dir: &Dir, name: &str) -> Vec<String> {
    let listing = dir.tool("exiftool", &format!("-v2 -u {name}")).text();
    let (mut parents, mut found) = (Vec::new(), Vec::new());
    for line in listing.lines() {
        let Some((bars, rest)) = line.split_once("- Tag '") else { continue };
        parents.truncate(bars.matches('|').count());
        parents.push(rest.split('\'').next().unwrap().to_owned());
        found.push(parents.join("/"));
    }
    found
}

#[test]
fn a_phones_tags_stay_where_they_were_beside_cover_art() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 5, "-movflags +faststart");
    dir.still("cover.jpg", SIZE, "yuvj420p");
    let tags = "-Keys:Make=Maker -Keys:LocationAccuracyHorizontal=4.5 -UserData:GPSCoordinates#=+48.5+002.25/ \
                -ItemList:Title=Harbour -ItemList:SortName=Sorted -ItemList:CoverArt<=cover.jpg -XMP-dc:Source=camera \
                '-XMP-xmpDM:VideoFrameSize={w=64,h=48,unit=pixel}'";
    dir.tool("exiftool", &format!("{tags} in.mp4"));
    let before = dir.tags("in.mp4");
    let names = ["Keys:Make", "Keys:LocationAccuracyHorizontal", "UserData:GPSCoordinates", "ItemList:Title"];
    for output in ["out.mp4", "out.mov"] {
        pad_every_way(&dir, "in.mp4", output, || {
            let after = dir.tags(output);
            for name in names.into_iter().chain(["ItemList:SortName", "ItemList:CoverArt", "XMP-dc:Source"]) {
                assert!(!before[name].is_null() && after[name] == before[name], "{name} in {after}");
            }
            assert_eq!([&after["XMP-xmpDM:VideoFrameSizeW"], &after["XMP-xmpDM:VideoFrameSizeH"]], [80, 64]);
            assert_eq!(dir.frames(output, "gray").len(), 5);
        });
    }
    dir.gpupad(&format!("-i in.mp4 {PAD} -o out.mkv")).warns(&["loses XMP"]);
}

#[test]
fn an_unknown_box_is_kept_in_its_place_or_named() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 5, "");
    let mut file = mp4::describe(dir.read("in.mp4"), b"avcC", b"entr", b"in the entry");
    plant(&mut file, &[b"moov", b"trak", b"mdia"], &boxed(b"medi", b"in the media"));
    plant(&mut file, &[b"moov", b"trak"], &boxed(b"trac", b"in the track"));
    plant(&mut file, &[b"moov", b"udta"], &boxed(b"user", b"in the user data"));
    plant(&mut file, &[b"moov"], &boxed(b"movi", b"in the movie"));
    plant(&mut file, &[], &boxed(b"last", b"at the end"));
    let notes = boxed(b"free", b"a dashcam's notes, in a filler");
    file.splice(file.len() - 18..file.len() - 18, notes.iter().copied());
    dir.write("in.mp4", &file);
    dir.gpupad(&format!("-i in.mp4 {PAD} -o out.mp4")).clean();
    assert!(find(&dir.read("out.mp4"), &notes).is_some());
    let (found, output) = (paths(&dir, "out.mp4"), dir.read("out.mp4"));
    for path in ["moov/trak/mdia/medi", "moov/trak/trac", "moov/udta/user", "moov/movi", "last"] {
        assert!(found.iter().any(|known| known == path), "{path} in {found:?}");
    }
    assert!(find(&output, &boxed(b"entr", b"in the entry")).is_some() && output.ends_with(b"at the end"));
    assert!(find(&output, b"moov") < find(&output, b"mdat"));
    dir.gpupad(&format!("-i in.mp4 {PAD} --codec mpeg4 -o out.mp4")).warns(&["'entr'"]);
    dir.gpupad(&format!("-i in.mp4 {PAD} -o out.mkv"))
        .warns(&["'entr'", "'medi'", "'trac'", "'user'", "'movi'", "'last'", "'free'"]);

    // Each of these is true only of the old samples, the old picture or the old bytes.
    let mut file = mp4::describe(file, b"avcC", b"hfov", &[0, 1, 0, 0]);
    plant(&mut file, &[b"moov", b"trak", b"mdia", b"minf", b"stbl"], &boxed(b"tabl", &[0; 8]));
    plant(&mut file, &[b"moov", b"trak", b"edts"], &boxed(b"edit", &[0; 8]));
    plant(&mut file, &[b"moov"], &boxed(b"gps ", &[0; 16]));
    plant(&mut file, &[], &boxed(b"meta", &[&[0; 4], &boxed(b"iloc", &[0; 8])[..]].concat()));
    dir.write("bound.mp4", [&file[..], b"\xff\xfe a camera's trailer"].concat());
    let run = dir.gpupad(&format!("-i bound.mp4 {PAD} --json -o out.mp4"));
    assert_eq!(warning_codes(&run.json()), ["items-lost"]);
    run.warns(&["'hfov'", "'tabl'", "'edit'", "GPS", "'meta'", "after the last box"]);
}

#[test]
fn what_follows_the_media_in_a_pipe_is_named() {
    let dir = Dir::new();
    for layout in ["+faststart", "+frag_keyframe+empty_moov"] {
        dir.clip("in.mp4", SIZE, 5, &format!("-g 2 -movflags {layout}"));
        let file =
            [dir.read("in.mp4"), boxed(b"free", &[b'0'; 200_000]), boxed(b"tiny", b""), boxed(b"last", b"!")].concat();
        let run = Run::with_input(&mut dir.command(&format!("-i - {PAD} -o out.mp4")), &file);
        run.warns(&["loses the box 'tiny' after the media in a pipe, the box 'last' after"]);
    }
}

#[test]
fn each_header_keeps_its_own_dates() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 30, "");
    let names =
        ["CreateDate", "ModifyDate", "TrackCreateDate", "TrackModifyDate", "MediaCreateDate", "MediaModifyDate"];
    let dates = names.iter().zip(2015..).map(|(name, year)| format!("'-QuickTime:{name}={year}:01:02 03:04:05' "));
    dir.tool("exiftool", &format!("{} in.mp4", dates.collect::<String>()));
    let mut file = dir.read("in.mp4");
    let poster = find(&file, b"mvhd").unwrap() + 84;
    file[poster..poster + 4].copy_from_slice(&500u32.to_be_bytes());
    dir.write("in.mp4", file);
    dir.gpupad(&format!("-i in.mp4 {PAD} -o out.mov")).clean();
    let tags = dir.tags("out.mov");
    for (name, year) in names.iter().zip(2015..) {
        let group = if year < 2017 { "QuickTime" } else { "Track1" };
        assert_eq!(tags[format!("{group}:{name}")], format!("{year}:01:02 03:04:05"));
    }
    assert_eq!(tags["QuickTime:PosterTime"], dir.tags("in.mp4")["QuickTime:PosterTime"]);
}

#[test]
fn tracks_of_timecodes_and_chapters_are_kept_whole_or_named() {
    let dir = Dir::new();
    dir.write("chapters.txt", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=10\ntitle=Un\n");
    let sources =
        "-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=1 -i chapters.txt -map 0 -map 0 -map 1 -pix_fmt yuv420p";
    let timecodes = "-metadata:s:0 timecode=01:00:00:00 -metadata:s:1 timecode=05:00:00:00";
    dir.ffmpeg(&format!("{sources} {timecodes} in.mov"));
    // The second video's track is taken out, and the chapters become French.
    let mut file = dir.read("in.mov");
    let places = |kind: &[u8]| (0..file.len()).filter(|&at| file[at..].starts_with(kind)).collect::<Vec<_>>();
    let (second, language) = (places(b"trak")[1], places(b"mdhd")[3] + 24);
    let length = u32::from_be_bytes(file[second - 4..second].try_into().unwrap()) as usize;
    file[second..second + length - 4].fill(0);
    file[second..second + 4].copy_from_slice(b"free");
    file[language..language + 2].copy_from_slice(b"\x1a\x41");
    dir.write("in.mov", file);
    let tracks = |name| {
        let all = ["Other", "Menu"].into_iter().flat_map(|kind| media_info(&dir, name, kind));
        all.map(|track| ["ID", "TimeCode_FirstFrame", "Language", "extra"].map(|it| track[it].clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(tracks("in.mov")[1][1], "05:00:00:00");
    dir.gpupad(&format!("-i in.mov {PAD} --dry-run -o out.mov")).clean();
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mov")).clean();
    assert_eq!(tracks("out.mov"), tracks("in.mov"));
    assert_eq!(dir.tags("out.mov")["Track3:MediaLanguageCode"], "fra");
    dir.gpupad(&format!("-i in.mov {PAD} --frames 5 -o out.mov")).warns(&["a further timecode"]);
    assert_eq!(tracks("out.mov")[0][1], "01:00:00:00");
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mkv")).warns(&["a further timecode", "chapters' language"]);
}

/// Makes `name`: six seconds with a timecode, and with chapters from 0, 2 and 4 seconds on.
fn master(dir: &Dir, name: &str, options: &str) {
    let chapter = |n| format!("[CHAPTER]\nTIMEBASE=1/1\nSTART={}\nEND={}\ntitle=Part {n}\n", 2 * n, 2 * n + 2);
    dir.write("chapters.txt", format!(";FFMETADATA1\n{}", [0, 1, 2].map(chapter).concat()));
    let sources = "-f lavfi -i testsrc=s=64x48:d=6 -f lavfi -i sine=d=6 -i chapters.txt -pix_fmt yuv420p -bf 0 -g 25";
    dir.ffmpeg(&format!("{sources} -timecode 01:00:00:00 {options} {name}"));
}

#[test]
fn a_trim_holds_for_the_timecode_the_chapters_and_a_copy() {
    let dir = Dir::new();
    master(&dir, "in.mov", "-movflags disable_chpl -movie_timescale 1000");
    // Each track shows 2.59 seconds from 2.4 on, and so ends within a frame.
    let mut file = dir.read("in.mov");
    let moov = file.windows(4).rposition(|part| part == b"moov").unwrap();
    for at in (moov..file.len()).filter(|&at| file[at..].starts_with(b"elst")).collect::<Vec<_>>() {
        let scale = at + find(&file[at..], b"mdhd").unwrap() + 16;
        let scale = u32::from_be_bytes(file[scale..scale + 4].try_into().unwrap());
        file[at + 12..at + 20].copy_from_slice(&[2590, scale * 12 / 5].map(u32::to_be_bytes).concat());
    }
    dir.write("in.mov", file);
    let timecode = |name| media_info(&dir, name, "Other")[0]["TimeCode_FirstFrame"].take();
    assert_eq!(timecode("in.mov"), "01:00:02:10");
    for (options, name) in [(PAD, "out.mov"), ("", "copy.mov")] {
        dir.gpupad(&format!("-i in.mov {options} -o {name}")).clean();
        assert_eq!(timecode(name), "01:00:02:10");
        assert_eq!(dir.frames(name, "gray").len(), 65);
        assert_eq!(media_info(&dir, name, "General")[0]["Duration"], "2.590");
        dir.gpupad(&format!("-i {name} --overwrite -o out.mkv")).ok();
        assert_eq!(dir.frames("out.mkv", "gray").len(), 65);
        assert_eq!(dir.tags("out.mkv")["Matroska:Timecode"], "01:00:02:10");
        let chapters = dir.tool("mkvextract", "out.mkv chapters --simple").text();
        let expected = ["01=00:00:00.000", "01NAME=Part 1", "02=00:00:01.600", "02NAME=Part 2"];
        assert!(expected.iter().all(|line| chapters.contains(line)) && !chapters.contains("03"), "{chapters}");
    }
    dir.gpupad(&format!("-i in.mov {PAD} --frames 5 -o out.mov")).clean();
    assert_eq!(timecode("out.mov"), "01:00:02:10");
}

#[test]
fn a_pipe_adds_no_track_of_chapters() {
    let dir = Dir::new();
    master(&dir, "in.mov", "-movflags +faststart");
    let tracks = |name| dir.read(name).windows(4).filter(|part| part == b"tkhd").count();
    pad_every_way(&dir, "in.mov", "out.mov", || assert_eq!(tracks("out.mov"), tracks("in.mov")));
    assert_eq!(media_info(&dir, "out.mov", "Menu"), media_info(&dir, "in.mov", "Menu"));
}

#[test]
fn values_that_ffmpeg_does_not_show_are_named_in_another_family() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 5, "");
    dir.tool("exiftool", "-ItemList:Title=Hello -ItemList:Title-fra=Bonjour in.mp4");
    dir.gpupad(&format!("-i in.mp4 {PAD} -o out.mkv")).warns(&["further values of the box '©nam'"]);
}

#[test]
fn a_malformed_box_fails_no_job() {
    let dir = Dir::new();
    dir.clip("in.mp4", SIZE, 5, "-metadata title=Harbour");
    let mut file = dir.read("in.mp4");
    plant(&mut file, &[b"moov"], b"\0\0\0\x04tiny and wrong");
    dir.write("odd.mp4", file);
    dir.gpupad(&format!("-i odd.mp4 {PAD} -o out.mp4")).warns(&["malformed box"]);
    assert_eq!(dir.tags("out.mp4")["ItemList:Title"], "Harbour");
    mutation::assert_survives(&dir, "in.mp4", 1, 48);
}

/// Makes `in.mov`, with a track of `kind` that has one sample, and `keys` in its description.
fn clip_with_timed_data(dir: &Dir, kind: &[u8; 4], keys: &str, sample: &[u8]) {
    dir.write("data.bin", sample);
    let data = "-f data -i data.bin -map 0 -map 1 -c:v libx264 -c:d copy -bsf:d setts=ts=0:duration=9000";
    dir.ffmpeg(&format!("-f lavfi -i testsrc=s=64x48:d=0.2 {data} -pix_fmt yuv420p in.ts"));
    dir.ffmpeg("-i in.ts -map 0 -c copy -bsf:d setts=duration=9000 -tag:d gpmd in.mov");
    let mut file = dir.read("in.mov");
    let at = file.windows(4).rposition(|part| part == b"gpmd").unwrap();
    file[at..at + 4].copy_from_slice(kind);
    // It is the last track, so each of its boxes is the last of its kind.
    let parents = [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"];
    let starts = parents.map(|kind| file.windows(4).rposition(|part| part == kind).unwrap());
    for start in starts.into_iter().chain([at]) {
        let grown = u32::from_be_bytes(file[start - 4..start].try_into().unwrap()) + keys.len() as u32;
        file[start - 4..start].copy_from_slice(&grown.to_be_bytes());
    }
    file.splice(at + 12..at + 12, keys.bytes());
    dir.write("in.mov", file);
}

#[test]
fn a_phones_timed_data_is_kept_and_mended_or_called_stale() {
    let dir = Dir::new();
    let sample_of = |name: &str| dir.ffmpeg(&format!("-i {name} -map 0:d -c copy -f data -")).stdout;
    clip_with_timed_data(&dir, b"mett", "application/motion", b"telemetry of a flight");
    for output in ["out.mov", "out.mp4"] {
        dir.gpupad(&format!("-i in.mov {PAD} -o {output}")).clean();
        assert_eq!(dir.tags(output)["Track2:MetaFormat"], "mett");
        assert!(find(&dir.read(output), b"application/motion").is_some());
        assert_eq!(sample_of(output), b"telemetry of a flight");
    }
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mkv")).warns(&["mett", "dropped"]);
    let mut file = dir.read("in.mov");
    for (table, place) in [(b"stco", 8), (b"stsz", 12), (b"stsc", 8), (b"stts", 8)] {
        let count = file.windows(4).rposition(|part| part == table).unwrap() + place;
        file[count..count + 4].fill(0);
    }
    dir.write("empty.mov", file);
    dir.gpupad(&format!("-i empty.mov {PAD} -o out.mov")).warns(&["mett", "no packets"]);

    clip_with_timed_data(&dir, b"mebx", "com.apple.quicktime.detected-face", b"\0\0\0\x0c\0\0\0\x01face");
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mov")).warns(&["mebx", "still describes"]);

    clip_with_timed_data(&dir, b"mebx", "com.apple.quicktime.video-orientation", b"\0\0\0\x0a\0\0\0\x01\0\x06");
    let mut file = dir.read("in.mov");
    let matrix = find(&file, b"tkhd").unwrap() + 44;
    file.splice(matrix..matrix + 36, mp4::matrix_bytes([0, 1, -1, 0]));
    dir.write("in.mov", file);
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mov")).clean();
    assert_eq!(sample_of("out.mov"), b"\0\0\0\x0a\0\0\0\x01\0\x01");
}

#[test]
fn what_only_the_container_says_of_a_master_stays() {
    let dir = Dir::new();
    let reel = "-timecode 01:00:00:00 -metadata:s:v reel_name=A001";
    dir.clip("plain.mov", SIZE, 3, "-c:v prores_ks -profile:v 2 -pix_fmt yuv422p10le -vf setsar=4/3");
    dir.ffmpeg(&format!("-i plain.mov -c copy {reel} in.mov"));
    let mut file = dir.read("in.mov");
    // The description of the video is in the first of two tracks.
    let end = find(&file, b"pasp").unwrap() + 12;
    if let Some(own) = find(&file, b"fiel") {
        file[own..own + 4].copy_from_slice(b"free");
    }
    let colors = [boxed(b"fiel", &[2, 9]), boxed(b"colr", b"nclc\0\x09\0\x10\0\x09")].concat();
    let moov = file.windows(4).rposition(|part| part == b"moov").unwrap();
    for kind in [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"apcn"] {
        let at = moov + find(&file[moov..], kind).unwrap();
        let grown = u32::from_be_bytes(file[at - 4..at].try_into().unwrap()) + colors.len() as u32;
        file[at - 4..at].copy_from_slice(&grown.to_be_bytes());
    }
    file.splice(end..end, colors);
    dir.write("in.mov", file);

    dir.gpupad(&format!("-i in.mov {PAD} -c white -o out.mov")).clean();
    let video = &media_info(&dir, "out.mov", "Video")[0];
    let stated = ["colour_primaries", "transfer_characteristics", "PixelAspectRatio", "ScanType"].map(|it| &video[it]);
    assert_eq!(stated, ["BT.2020", "PQ", "1.333", "Interlaced"]);
    assert!(find(&dir.read("out.mov"), b"fiel\x02\x09").is_some());
    assert_eq!(media_info(&dir, "out.mov", "Other")[0]["Title"], "A001");
    // BT.2408's white is 58% of PQ's range.
    let white = dir.frames("out.mov", "yuv422p10le")[0].at(2, 2)[0];
    assert!(white.abs_diff(573) < 4, "{white}");
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mkv")).ok();
    assert_eq!(dir.tags("out.mkv")["Matroska:ReelName"], "A001");
    dir.gpupad(&format!("-i out.mkv {PAD} -o back.mov")).clean();
    assert_eq!(media_info(&dir, "back.mov", "Other")[0]["Title"], "A001");
}

#[test]
fn a_track_that_is_off_stays_off() {
    let dir = Dir::new();
    dir.write("text.srt", "1\n00:00:00,000 --> 00:00:00,100\nHello\n");
    dir.clip("clip.mkv", SIZE, 5, "");
    dir.tool("mkvmerge", "-q -o in.mkv clip.mkv --default-track-flag 0:no text.srt");
    let is_enabled = |name: &str| {
        let file = dir.read(name);
        file[file.windows(4).rposition(|part| part == b"tkhd").unwrap() + 7] & 1 == 1
    };
    dir.gpupad(&format!("-i in.mkv {PAD} -o off.mp4")).ok();
    dir.gpupad(&format!("-i off.mp4 {PAD} -o again.mp4")).clean();
    assert!(!is_enabled("off.mp4") && !is_enabled("again.mp4"));
    assert_eq!(media_info(&dir, "again.mp4", "Text")[0]["Default"], "No");
    dir.tool("mkvmerge", "-q -o in.mkv clip.mkv --default-track-flag 0:yes text.srt");
    dir.gpupad(&format!("-i in.mkv {PAD} -o on.mp4")).ok();
    assert!(is_enabled("on.mp4"));
}

#[test]
fn a_clean_aperture_is_applied() {
    let dir = Dir::new();
    dir.clip("whole.mov", SIZE, 3, "-qp 0");
    let aperture = [64, 1, 32, 1, 0, 1, 0, 1u32].map(u32::to_be_bytes).concat();
    dir.write("in.mov", mp4::describe(dir.read("whole.mov"), b"avcC", b"clap", &aperture));
    dir.gpupad(&format!("-i in.mov {PAD} -o out.mov")).clean();
    assert_cropped(&dir, "out.mov", "whole.mov");
    // A copy keeps the box, and where it cannot, the picture is cropped.
    assert_eq!(dir.gpupad("-i in.mov --json -o copy.mov").clean().json()["backend"], "copy");
    assert_eq!(dir.tags("copy.mov")["Track1:CleanApertureHeight"], 32);
    dir.gpupad("-i in.mov -o copy.mkv").clean();
    assert_eq!(media_info(&dir, "copy.mkv", "Video")[0]["Height"], "32");
}

#[test]
fn amr_with_several_frames_in_a_packet_goes_into_3gp() {
    let dir = Dir::new();
    let frames = [&[0x3c][..], &[0; 31]].concat().repeat(64);
    dir.write("sound.amr", [b"#!AMR\n", &frames[..]].concat());
    // Unparsed, the file comes in packets of 32 frames.
    let sound = "-fflags +noparse -i sound.amr -c:a copy -bsf:a setts=ts=N*5120";
    dir.ffmpeg(&format!("-f lavfi -i testsrc=s=64x48:d=1.28 {sound} -c:v mpeg4 in.nut"));
    dir.gpupad(&format!("-i in.nut {PAD} -o out.3gp")).ok();
    assert_eq!(media_info(&dir, "out.3gp", "Audio")[0]["Duration"], "1.280");
    assert_eq!(dir.ffmpeg("-i out.3gp -map 0:a -c copy -f data -").stdout, frames);
}
