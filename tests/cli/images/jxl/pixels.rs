//! Samples, channels and frames.

use jxl_oxide::image::BitDepth;

use super::layered::{self, ALPHA, DEPTH, SIDE, SPOT_COLOR};
use super::{SIZE, frame, gradient, make, open, pattern, picture};
use crate::support::{BACKENDS, Dir, Frame, mutation};

#[test]
fn lossless_stays_lossless_on_every_back_end() {
    let dir = Dir::new();
    make(&dir, "in.jxl", &pattern(4, 255), 255, "-d 0");
    for backend in BACKENDS {
        dir.gpupad(&format!("-i in.jxl --margin 4 -c 0x123456 --backend {backend} -o {backend}.jxl")).clean();
        let output = picture(&dir, &format!("{backend}.jxl"));
        output.assert_holds(&pattern(4, 255), (4, 4));
        assert_eq!(output.at(0, 0), [0x12, 0x34, 0x56, 255]);
    }
    dir.gpupad("-i in.jxl --margin 2 -o out.png").clean();
    dir.gpupad("-i out.png --margin 2 --encoder-option effort=2 -o back.jxl").clean();
    picture(&dir, "back.jxl").assert_holds(&pattern(4, 255), (4, 4));
}

/// Makes a lossless `in.jxl` of the pattern. cjxl 0.7 reads a PAM rightly only if it has 8 or 16 bits.
fn make_deep(dir: &Dir, channels: usize, bits: u32) {
    let (peak, given) = ((1 << bits) - 1, (1 << bits.next_multiple_of(8)) - 1);
    let source = pattern(channels, peak);
    let scale = |&code: &u16| ((usize::from(code) * given + peak / 2) / peak) as u16;
    let scaled = Frame::from_fn(SIZE, |x, y| source.at(x, y).iter().map(scale).collect::<Vec<_>>());
    make(dir, "in.jxl", &scaled, given, &format!("-d 0 --override_bitdepth={bits}"));
}

#[test]
fn every_depth_is_kept_with_and_without_colour_and_alpha() {
    let dir = Dir::new();
    for (bits, channels) in [(1, 1), (3, 3), (4, 2), (8, 1), (10, 3), (12, 4), (16, 2), (16, 4)] {
        let peak = (1 << bits) - 1;
        make_deep(&dir, channels, bits);
        // cjxl gives alpha a depth of its own choice.
        let source = frame(&open(&dir, "in.jxl"), 0, peak);
        assert_eq!(source.at(9, 5)[0], pattern(channels, peak).at(9, 5)[0]);
        dir.gpupad("-i in.jxl --margin 4 -c white --overwrite -o out.jxl").clean();
        let image = open(&dir, "out.jxl");
        let depths = |image: &jxl_oxide::JxlImage| {
            let header = &image.image_header().metadata;
            (header.bit_depth.bits_per_sample(), header.ec_info.first().map(|alpha| alpha.bit_depth))
        };
        assert_eq!(depths(&image), (bits, depths(&open(&dir, "in.jxl")).1));
        let output = frame(&image, 0, peak);
        output.assert_holds(&source, (4, 4));
        assert_eq!(output.at(0, 0), vec![peak as u16; channels]);
    }
    make_deep(&dir, 1, 1);
    dir.gpupad("-i in.jxl --margin 4 -c 0x555555 -o grey.jxl").clean();
    assert_eq!(picture(&dir, "grey.jxl").at(0, 0), [0x55]);
}

#[test]
fn floats_keep_every_bit_outside_0_to_1() {
    let dir = Dir::new();
    let write = |width: usize| {
        let values: Vec<f32> = (0..width * 3).map(|number| number as f32 / 7.0 - 1.0).collect();
        dir.write("in.pfm", [format!("PF\n{width} 1\n-1.0\n").as_bytes(), bytemuck::cast_slice(&values)].concat());
        values
    };
    let assert_exact = |name, values: &[f32]| {
        let image = open(&dir, name);
        assert!(matches!(image.image_header().metadata.bit_depth, BitDepth::FloatSample { bits_per_sample: 32, .. }));
        assert_eq!(image.render_frame(0).unwrap().image_all_channels().buf()[..values.len()], *values);
    };
    let values = write(80);
    dir.tool("cjxl", "in.pfm in.jxl -d 0 -e 3 -x color_space=RGB_D65_SRG_Rel_Lin");
    dir.gpupad("-i in.jxl -w 84 -o out.jxl").clean();
    assert_exact("out.jxl", &values);
    // libjxl 0.7 spoils so few, which must not pass unseen.
    let values = write(8);
    match dir.gpupad("-i in.pfm -w 12 --lossless -o few.jxl") {
        run if run.code == Some(0) => assert_exact("few.jxl", &values),
        run => drop(run.fails(1, &["libjxl"])),
    }
}

#[test]
fn premultiplied_alpha_stays_so() {
    let dir = Dir::new();
    dir.write("in.jxl", layered::file(&[(ALPHA, "")], 1));
    dir.gpupad("-i in.jxl --margin 4 -c white@0.2 -o out.jxl").clean();
    assert_eq!(open(&dir, "out.jxl").image_header().metadata.ec_info[0].alpha_associated(), Some(true));
    let output = picture(&dir, "out.jxl");
    output.assert_holds(&picture(&dir, "in.jxl"), (4, 4));
    assert_eq!(output.at(0, 0), [51; 4]);
}

#[test]
fn lossy_stays_lossy_and_near_even_in_saturated_colours() {
    let dir = Dir::new();
    let vivid = Frame::from_fn((96, 64), |x, y| [x * y % 50, 250 - (x * 7 + y * 3) % 90, 255].map(|it| it as u16));
    let veiled = Frame::from_fn(SIZE, |x, y| [gradient().at(x, y), &[(x * y * 37 % 256) as u16]].concat());
    for source in [vivid, veiled] {
        make(&dir, "in.jxl", &source, 255, "-d 1");
        dir.gpupad("-i in.jxl --margin 4 --overwrite -o out.jxl").clean();
        let (before, after) = (picture(&dir, "in.jxl"), picture(&dir, "out.jxl").crop((4, 4), source.size()));
        assert!(after.psnr(&before) > 41.0, "{}", after.psnr(&before));
        let alpha = |frame: &Frame| Frame::from_fn(SIZE, |x, y| [*frame.at(x, y).get(3).unwrap_or(&0)]);
        assert_eq!(alpha(&after), alpha(&before));
    }
    assert!(open(&dir, "out.jxl").image_header().metadata.xyb_encoded);
}

#[test]
fn quality_sets_the_size_and_100_is_lossless() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=96x64,noise=alls=20 -frames:v 1 -pix_fmt rgb24 in.png");
    let lengths = [1, 50, 90, 100].map(|quality| {
        dir.gpupad(&format!("-i in.png --margin 4 --quality {quality} -o {quality}.jxl")).clean();
        dir.read(&format!("{quality}.jxl")).len()
    });
    assert!(lengths.is_sorted_by(|less, more| less < more), "{lengths:?}");
    picture(&dir, "100.jxl").assert_holds(&dir.frame("in.png", "rgb24"), (4, 4));
}

#[test]
fn extra_channels_are_padded_or_named() {
    let dir = Dir::new();
    dir.write("in.jxl", layered::file(&[(DEPTH, "far"), (ALPHA, ""), (SPOT_COLOR, "gold")], 1));
    dir.gpupad("-i in.jxl --margin 4 -c white -o out.jxl").clean();
    let extras = |name| format!("{:?}", open(&dir, name).image_header().metadata.ec_info);
    assert_eq!(extras("out.jxl"), extras("in.jxl"));
    let output = picture(&dir, "out.jxl");
    output.assert_holds(
        &Frame::from_fn((SIDE, SIDE), |x, y| [0, 1, 2, 3, 4, 5].map(|c| layered::sample(c, x, y))),
        (4, 4),
    );
    assert_eq!(output.at(0, 0), [255, 255, 255, 0, 255, 0]);
    dir.gpupad("-i in.jxl --margin 4 -o out.png").warns(&["depth channel 'far'", "spot colour 'gold'"]);
}

#[test]
fn layers_and_trailing_data_are_named() {
    let dir = Dir::new();
    dir.write("in.jxl", layered::file(&[], 2));
    dir.gpupad("-i in.jxl --margin 4 -o out.jxl").warns(&["layers"]);
    dir.write("more.jxl", [layered::file(&[], 1), b"a clip".to_vec()].concat());
    dir.gpupad("-i more.jxl --margin 4 -o less.jxl").warns(&["after the end"]);
    picture(&dir, "out.jxl").assert_holds(&picture(&dir, "in.jxl"), (4, 4));
}

/// Makes `in.apng`, which plays twice, and `in.jxl`, with frames of 40, 60, 80 and 500 ms.
fn animation(dir: &Dir) {
    let timing = "-vf settb=1/100,setpts=N*(N+3) -fps_mode passthrough -enc_time_base 1/100";
    dir.clip("in.apng", SIZE, 4, &format!("-pix_fmt rgb24 {timing} -final_delay 0.5 -plays 2"));
    dir.tool("cjxl", "in.apng in.jxl -d 0 -e 3");
}

#[test]
fn an_animation_keeps_its_frames_and_how_it_plays() {
    let dir = Dir::new();
    animation(&dir);
    let colors = |shown: Frame| Frame::from_fn(shown.size(), |x, y| &shown.at(x, y)[..3]);
    // cjxl 0.7 makes every animation play for ever, and clears what lies around a partial frame.
    let source: Vec<_> = (0..4).map(|index| colors(frame(&open(&dir, "in.jxl"), index, 255))).collect();
    dir.gpupad("-i in.apng -o twice.jxl").clean();
    for (input, plays, source) in [("in.jxl", 0, &source), ("twice.jxl", 2, &dir.frames("in.apng", "rgb24"))] {
        dir.gpupad(&format!("-i {input} --margin 4 --overwrite -o out.jxl")).clean();
        let image = open(&dir, "out.jxl");
        let header = image.image_header().metadata.animation.as_ref().unwrap();
        let ticks = (0..image.num_loaded_keyframes()).map(|index| image.frame_header(index).unwrap().duration);
        let delays: Vec<_> = ticks.map(|ticks| ticks * 1000 * header.tps_denominator / header.tps_numerator).collect();
        assert_eq!((delays, header.num_loops), (vec![40, 60, 80, 500], plays), "{input}");
        for (index, source) in source.iter().enumerate() {
            colors(frame(&image, index, 255)).assert_holds(source, (4, 4));
        }
    }
    dir.gpupad("-i in.jxl --margin 4 -o out.apng").clean();
    assert_eq!(dir.frames("out.apng", "rgb24").iter().map(|it| it.crop((4, 4), SIZE)).collect::<Vec<_>>(), source);
    dir.gpupad("-i in.jxl --margin 4 -o out.jpg").fails(2, &["--frames 1"]);
    dir.gpupad("-i in.jxl --margin 4 --frames 1 -o one.jxl").clean();
    assert!(open(&dir, "one.jxl").image_header().metadata.animation.is_none());
}

#[test]
fn a_cut_file_never_passes_for_whole_and_the_library_is_silent() {
    let dir = Dir::new();
    animation(&dir);
    make(&dir, "still.jxl", &pattern(3, 255), 255, "-d 1 --container=1");
    for name in ["in.jxl", "still.jxl"] {
        let whole = dir.read(name);
        for length in [3, 30, whole.len() / 2, whole.len() - 4] {
            dir.write("cut.jxl", &whole[..length]);
            let run = dir.gpupad("-i cut.jxl --margin 4 --overwrite -o out.jxl");
            assert!(matches!(run.code, Some(1 | 3)), "{length} bytes of {name}: {run}");
        }
    }
    let mut spoilt = dir.read("still.jxl");
    spoilt[60..200].fill(0xff);
    dir.write("spoilt.jxl", spoilt);
    let run = dir.gpupad("-i spoilt.jxl --margin 4 --overwrite -o out.jxl").fails(1, &["JPEG XL"]);
    assert_eq!(run.stderr.lines().count(), 1, "{run}");
}

#[test]
fn spoilt_files_end_in_order() {
    let dir = Dir::new();
    animation(&dir);
    make(&dir, "lossy.jxl", &gradient(), 255, "-d 1 --container=1");
    dir.write("extra.jxl", layered::file(&[(ALPHA, ""), (DEPTH, "far")], 2));
    for (seed, name) in [(1, "in.jxl"), (2, "lossy.jxl"), (3, "extra.jxl")] {
        mutation::assert_survives(&dir, name, seed, 32);
    }
}
