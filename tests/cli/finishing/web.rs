//! `--web`.

use serde_json::json;

use crate::support::{Dir, find};

const RECIPE: &str = "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0:peak=10,\
    zscale=t=bt709:m=bt709:r=tv";

impl Dir {
    #[track_caller]
    fn assert_for_web(&self, name: &str) {
        let video = self.video(name);
        let expected = json!({
            "codec_name": "h264", "profile": "High", "pix_fmt": "yuv420p", "color_range": "tv", "color_space": "bt709",
            "color_primaries": "bt709", "color_transfer": "bt709", "field_order": "progressive", "sample_aspect_ratio": "1:1",
        });
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&video[key], value, "{key} of {name}"));
    }
}

#[test]
fn hdr_is_tone_mapped_as_by_ffmpegs_recipe_and_the_bars_are_white() {
    let dir = Dir::new();
    let mastering =
        "master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(10000000,1):max-cll=1000,400";
    for curve in ["smpte2084", "arib-std-b67"] {
        let scene = "-f lavfi -i gradients=s=128x64:c0=0x203020:c1=0xb0a090:x0=0:y0=0:x1=127:y1=63:r=25:d=0.2";
        let tags = format!("setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={curve}:range=tv");
        let stated = format!("-colorspace bt2020nc -color_primaries bt2020 -color_trc {curve}");
        let coding = format!("-c:v libx265 -x265-params log-level=none:{mastering} -c:a ac3");
        dir.ffmpeg(&format!("{scene} -f lavfi -i sine=d=0.2 -vf format=yuv420p10le,{tags} {stated} {coding} in.mov"));
        let run =
            dir.gpupad("-i in.mov --web --margin 16 -c white --crf 4 --backend cpu --json --overwrite -o out.mp4");
        if !dir.ffmpeg("-filters").text().contains(" zscale ") {
            run.fails(1, &["lacks the filter zscale"]);
            return assert!(!dir.exists("out.mp4"));
        }
        assert_eq!(run.clean().json()["source"]["pix_fmt"], "yuv420p10le");
        dir.assert_for_web("out.mp4");
        assert_eq!(dir.probe("out.mp4")["streams"][1]["codec_name"], "aac");
        let (ours, theirs) =
            (dir.frame("out.mp4", "yuv444p"), dir.decode("-i in.mov", &format!("-vf {RECIPE}"), "yuv444p"));
        assert_eq!(ours.at(4, 4), [235, 128, 128]);
        let psnr = ours.crop((16, 16), (128, 64)).psnr(&theirs[0]);
        assert!(psnr > 40.0, "{curve}: {psnr}");
        dir.gpupad("-i in.mov --web --fit 64x64 -c white --crf 4 --backend cpu --overwrite -o small.mp4").clean();
        let theirs = dir.decode("-i in.mov", &format!("-vf {RECIPE},scale=64:32"), "yuv444p");
        assert!(dir.frame("small.mp4", "yuv444p").crop((0, 16), (64, 32)).psnr(&theirs[0]) > 40.0, "{curve}");
        let listing = dir.tool("mediainfo", "out.mp4").text();
        assert!(["HDR", "Mastering", "Light Level", "2020"].iter().all(|word| !listing.contains(word)), "{listing}");

        dir.gpupad("-i in.mov --web --margin 16 -c auto --frames 1 --allow stream-dropped --overwrite -o out.png").ok();
        let still = dir.frame("out.png", "rgb24");
        assert!(find(&dir.read("out.png"), b"cICP").is_none() && still.at(100, 70)[0] > still.at(20, 20)[0] + 50);
    }
}

#[test]
fn a_tape_becomes_progressive_square_and_bt_709() {
    let dir = Dir::new();
    // The box moves from field to field. Its colour is 200,40,40.
    let scene = "-f lavfi -i color=0xc82828:s=96x64:r=50:d=0.4 -f lavfi -i color=white:s=16x32:r=50:d=0.4";
    let graph = "overlay=4*n:0,tinterlace=interleave_top,setfield=tff,setsar=4/3";
    dir.ffmpeg(&format!("{scene} -lavfi {graph} -pix_fmt yuv422p -colorspace smpte170m -c:v ffv1 in.mkv"));
    dir.gpupad("-i in.mkv --web -h ih+16 --crf 4 --backend cpu -o out.mp4").clean();
    dir.assert_for_web("out.mp4");
    let frames = dir.frames("out.mp4", "yuv444p");
    assert_eq!((frames.len(), frames[0].size()), (10, (128, 80)));
    // BT.709's equations give 80, 112 and 198.
    let flat = frames[3].at(20, 56);
    assert!(flat.iter().zip([80, 112, 198]).all(|(found, due)| found.abs_diff(due) <= 2), "{flat:?}");
    let comb = (0..128).map(|x| frames[3].at(x, 14)[0].abs_diff(frames[3].at(x, 15)[0])).max();
    assert!(comb < Some(40), "{comb:?}");
}

#[test]
fn alpha_lies_over_the_border_and_a_folder_gets_mp4() {
    let dir = Dir::new();
    dir.write("clips/notes.txt", "");
    dir.ffmpeg("-f lavfi -i color=black@0.5:s=32x32:d=0.2,format=rgba -c:v qtrle clips/a.mov");
    dir.still("clips/b.png", (32, 32), "rgb48be");
    dir.gpupad("-i clips --web --margin 16 -c white --backend cpu -o out").clean();
    dir.assert_for_web("out/a.mp4");
    assert!(dir.frame("out/a.mp4", "gray").at(32, 32)[0].abs_diff(128) <= 2);
    assert_eq!(dir.video("out/b.png")["pix_fmt"], "rgb24");
    dir.gpupad("-i clips/a.mov --web --preset ultrafast --backend cpu -o quick.mp4").clean();
    dir.assert_for_web("quick.mp4");
}

#[test]
fn a_still_becomes_srgb_and_one_that_is_keeps_its_blocks() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i color=0xc85028:s=32x32,format=rgb24 -frames:v 1 -update 1 plain.png");
    for name in ["in.png", "in.tif", "in.jpg"] {
        dir.tool("vips", &format!("icc_transform plain.png {name} p3 --input-profile srgb"));
        assert!(dir.frame(name, "rgb24").at(8, 8)[0] < 192);
        let out = name.replace("in", "out");
        dir.gpupad(&format!("-i {name} --web --margin 8 -o {out}")).clean();
        let shown = dir.frame(&out, "rgb24").at(24, 24).to_vec();
        assert!(shown.iter().zip([200, 80, 40]).all(|(found, due)| found.abs_diff(due) <= 3), "{name}: {shown:?}");
        assert!(!dir.tags(&out).to_string().contains("ICC"), "{name}");
    }
    dir.tool("vips", "icc_transform plain.png srgb.jpg srgb --input-profile srgb");
    assert_eq!(dir.gpupad("-i srgb.jpg --web --margin 16 --json -o kept.jpg").clean().json()["backend"], "blocks");
}

#[test]
fn colours_that_only_metadata_states_are_converted_and_so_is_a_background() {
    let dir = Dir::new();
    let is_near = |name: &str, due: [u16; 3]| {
        let shown = dir.frame(name, "rgb24").at(2, 2).to_vec();
        assert!(shown.iter().zip(due).all(|(found, due)| found.abs_diff(due) <= 3), "{name}: {shown:?}");
    };
    // sRGB's 200,80,40 is 175,81,46 in Adobe RGB, and its 128 is 55 in linear light.
    dir.ffmpeg("-f lavfi -i color=0xaf512e:s=32x32,format=rgb24 -frames:v 1 -pix_fmt yuvj444p -q:v 1 adobe.jpg");
    dir.tool("exiftool", "-q -ColorSpace#=65535 -InteropIndex#=R03 adobe.jpg");
    dir.gpupad("-i adobe.jpg --web -o out.jpg").clean();
    is_near("out.jpg", [200, 80, 40]);
    assert_eq!(dir.tags("out.jpg")["InteropIFD:InteropIndex"], "R98");
    dir.ffmpeg("-f lavfi -i color=0x373737:s=32x32,format=rgb24 -frames:v 1 linear.png");
    dir.tool("exiftool", "-q -PNG:Gamma=1 linear.png");
    dir.gpupad("-i linear.png --web -o out.png").clean();
    is_near("out.png", [128; 3]);
    dir.gpupad("-i out.png --web --margin 8 --background adobe.jpg -o framed.png").clean();
    is_near("framed.png", [200, 80, 40]);
}
