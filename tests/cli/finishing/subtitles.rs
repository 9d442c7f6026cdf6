//! `--burn-subtitles`.

use std::fs;

use crate::support::{Dir, Frame, Run};

const SRT: &str = "1\r\n00:00:00,200 --> 00:00:00,600\r\nHÉLLO THERE\r\n";

/// The left, top, right and bottom of what is not black.
fn ink(frame: &Frame) -> Option<[usize; 4]> {
    let all = (0..frame.height).flat_map(|y| (0..frame.width).map(move |x| (x, y)));
    let lit = all.filter(|&(x, y)| frame.at(x, y)[0] > 100).map(|(x, y)| [x, y, x, y]);
    lit.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

fn with_black_clip() -> Dir {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i color=black:s=320x240:r=10:d=0.8 -c:v ffv1 in.mkv");
    dir.write("a.srt", SRT);
    dir
}

impl Dir {
    #[track_caller]
    fn burnt(&self, flags: &str) -> Vec<Option<[usize; 4]>> {
        self.gpupad(&format!("{flags} --backend cpu --overwrite -o out.mkv")).clean();
        self.frames("out.mkv", "gray").iter().map(ink).collect()
    }
}

#[test]
fn lines_go_into_a_bar_that_holds_them_at_their_own_size_and_time() {
    let dir = with_black_clip();
    let own = ink(&dir.decode("-i in.mkv", "-vf subtitles=a.srt", "gray")[3]).unwrap();
    let frames = dir.burnt("-i in.mkv --burn-subtitles a.srt --margin 200,100,60,20");
    assert_eq!(frames.iter().map(Option::is_some).collect::<Vec<_>>(), [0, 0, 1, 1, 1, 1, 0, 0].map(|it| it == 1));
    let [left, top, right, bottom] = frames[3].unwrap();
    assert!(top >= 440 && (left, right) == (own[0] + 20, own[2] + 20), "{frames:?} against {own:?}");
    assert!((bottom - top).abs_diff(own[3] - own[1]) <= 1);
    assert_eq!(dir.burnt("-i in.mkv --burn-subtitles a.srt --margin 0,0,4,0")[3], Some(own));

    dir.write("top.srt", SRT.replace("HÉ", "{\\an8}HÉ"));
    assert!((40..70).contains(&dir.burnt("-i in.mkv --burn-subtitles top.srt --margin 40")[3].unwrap()[1]));
}

#[test]
fn a_name_is_only_a_name_and_any_unicode_file_gives_the_same() {
    let dir = with_black_clip();
    let clean = dir.burnt("-i in.mkv --burn-subtitles a.srt -h ih+40");
    let units = || "\u{feff}".encode_utf16().chain(SRT.encode_utf16());
    let forms = [
        format!("\u{feff}{SRT}").into_bytes(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
        SRT.replace('\r', "").into_bytes(),
    ];
    for bytes in forms {
        let name = "it's \"a\":b,[c];d=e\\.srt";
        dir.write(name, bytes);
        Run::of(dir.command("-i in.mkv -h ih+40 --backend cpu --overwrite -o out.mkv --burn-subtitles").arg(name))
            .clean();
        assert_eq!(dir.frames("out.mkv", "gray").iter().map(ink).collect::<Vec<_>>(), clean);
    }
    dir.write("old.srt", b"1\n00:00:00,200 --> 00:00:00,600\nH\xc9LLO\n");
    dir.gpupad("-i in.mkv --burn-subtitles old.srt -o bad.mkv").fails(1, &["old.srt", "UTF-8", "iconv"]);
    dir.gpupad("-i in.mkv --burn-subtitles in.mkv -o bad.mkv").fails(1, &["no subtitles as text"]);
    dir.gpupad("-i in.mkv --burn-subtitles none.srt -o bad.mkv").fails(1, &["none.srt", "check its path"]);
    dir.write("late.srt", SRT.replace("00:00:00", "01:00:00"));
    dir.gpupad("-i in.mkv --burn-subtitles late.srt -o late.mkv").warns(&["no line falls within"]);
    dir.write("odd.srt", SRT.replace('É', "\u{10fff0}"));
    dir.gpupad("-i in.mkv --burn-subtitles odd.srt -o odd.mkv").warns(&["no font has U+10FFF0"]);
}

#[test]
fn the_default_track_is_drawn_and_then_left_out() {
    let dir = with_black_clip();
    dir.write("b.srt", SRT.replace("HÉLLO THERE", "I"));
    let streams = "-i in.mkv -i a.srt -i b.srt -map 0 -map 1 -map 2 -c copy";
    dir.ffmpeg(&format!("{streams} -disposition:s:0 0 -disposition:s:1 default two.mkv"));
    let width =
        |flags: &str| dir.burnt(&format!("-i two.mkv -h ih+40 --burn-subtitles {flags}"))[3].map(|it| it[2] - it[0]);
    assert!(width("").unwrap() < 10 && width("0").unwrap() > 50);
    assert_eq!(dir.probe("out.mkv")["streams"].as_array().unwrap().len(), 2);
    dir.gpupad("-i two.mkv --burn-subtitles --in-place").fails(1, &["--allow stream-dropped"]);
    dir.gpupad("-i two.mkv --burn-subtitles 2 -o bad.mkv").fails(2, &["no subtitle track 2", "0 (subrip), 1 (subrip)"]);
    dir.gpupad("-i in.mkv --burn-subtitles -o bad.mkv").fails(2, &["has no subtitles"]);

    // One segment of PGS, which ends a display set.
    dir.write("a.sup", b"PG\0\0\0\0\0\0\0\0\x80\0\0");
    dir.ffmpeg("-i in.mkv -f sup -i a.sup -map 0 -map 1 -c copy bitmaps.mkv");
    dir.gpupad("-i bitmaps.mkv --burn-subtitles -o bad.mkv").fails(1, &["bitmaps", "only text"]);
}

#[test]
fn an_attached_font_is_used() {
    let dir = with_black_clip();
    // A font of one width, under a name that no system has.
    let mut font = fs::read("/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf").unwrap();
    let wide = |name: &str| name.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    for (old, new) in [(wide("DejaVu"), wide("Padded")), (b"DejaVu".to_vec(), b"Padded".to_vec())] {
        while let Some(at) = memchr::memmem::find(&font, &old) {
            font[at..at + old.len()].copy_from_slice(&new);
        }
    }
    dir.write("font.ttf", font);
    dir.write("a.srt", SRT.replace("HÉLLO THERE", "<font face=\"Padded Sans Mono\">iiiiiiiiii</font>"));
    dir.ffmpeg("-i in.mkv -i a.srt -c:v copy -c:s ass bare.mkv");
    dir.ffmpeg("-i bare.mkv -c copy -attach font.ttf -metadata:s:t mimetype=font/ttf with.mkv");
    let width = |name: &str| dir.burnt(&format!("-i {name} --burn-subtitles"))[3].map(|it| it[2] - it[0]).unwrap();
    assert!(width("with.mkv") * 2 > width("bare.mkv") * 3);
}

#[test]
fn letters_in_hdr_are_as_white_as_graphics() {
    let dir = with_black_clip();
    let tags = "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084";
    let stated = "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084";
    dir.ffmpeg(&format!(
        "-i in.mkv -vf scale=1280:960,format=yuv420p10le,{tags} {stated} -frames:v 3 -c:v ffv1 hdr.mkv"
    ));
    dir.gpupad("-i hdr.mkv --burn-subtitles a.srt --backend cpu -o out.mkv").clean();
    let frame = &dir.frames("out.mkv", "yuv444p")[2];
    let peak = (800..960).flat_map(|y| (0..1280).map(move |x| frame.at(x, y)[0])).max().unwrap();
    // BT.2408 puts 203 nits at 58% of PQ.
    assert!(peak.abs_diff(143) <= 2, "{peak}");
}
