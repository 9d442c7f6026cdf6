//! When the pixel format has to change, and to what.

use crate::support::{Dir, Frame};

#[test]
fn a_palette_stays_while_the_colour_fits_in_it() {
    let dir = Dir::new();
    for (colours, color, pix_fmt) in [(4, "0x0102FE", "pal8"), (256, "0x050505", "pal8"), (256, "0x0102FE", "rgb24")] {
        let indices = (0..256).map(|n| (n % colours) as u8);
        let palette = (0..256).flat_map(|n| [(n % colours) as u8, (n % colours) as u8, (n % colours) as u8, 255]);
        dir.write("in.raw", indices.chain(palette).collect::<Vec<_>>());
        dir.ffmpeg("-f rawvideo -pix_fmt pal8 -s 16x16 -i in.raw in.png");
        dir.gpupad(&format!("-i in.png -w 20 -c {color} --overwrite -o out.png")).ok();
        assert_eq!(dir.video("out.png")["pix_fmt"], pix_fmt, "{color} among {colours} colours");
        let border = if color == "0x050505" { [5, 5, 5] } else { [1, 2, 254] };
        let pixel = |x, y| if x < 16 { [((y * 16 + x) % colours) as u16; 3] } else { border };
        assert_eq!(dir.frame("out.png", "rgb24"), Frame::from_fn((20, 16), pixel));
    }
}

#[test]
fn one_bit_pictures_lose_nothing() {
    let dir = Dir::new();
    dir.still("in.png", (21, 9), "monob");
    dir.gpupad("-i in.png --margin 3 -c white -o out.png").clean();
    let output = dir.frame("out.png", "gray");
    output.assert_holds(&dir.frame("in.png", "gray"), (3, 3));
    assert_eq!(output.at(0, 0), [255]);
}

#[test]
fn a_png_becomes_an_mp4_that_plays_in_the_right_colours() {
    let dir = Dir::new();
    for (width, height) in [(64, 48), (1280, 16)] {
        dir.ffmpeg(&format!("-f lavfi -i color=0xC83317:s={width}x{height},format=rgb24 -frames:v 1 in.png"));
        dir.gpupad("-i in.png -w iw+32 -c 0xC83317 --overwrite -o out.mp4").ok();
        let video = dir.video("out.mp4");
        assert_eq!(video["pix_fmt"], "yuv420p");
        let bt709 = video["color_space"].as_str().map_or(width >= 1280, |matrix| matrix == "bt709");
        let expected = if bt709 { [85, 100, 194] } else { [95, 94, 195] };
        let output = dir.frame("out.mp4", "yuv420p");
        for pixel in [output.at(8, 8), output.at(width + 24, 8)] {
            assert!(pixel.iter().zip(expected).all(|(got, wanted)| got.abs_diff(wanted) <= 2), "{pixel:?} in {video}");
        }
    }
}

#[test]
fn a_conversion_to_rgb_uses_the_streams_matrix_and_range() {
    let dir = Dir::new();
    // Red in full-range BT.709, at a size where the guess would be limited BT.601.
    dir.write("in.raw", [[54; 256], [99; 256], [255; 256]].concat());
    let tags = "-vf setparams=colorspace=bt709:range=pc";
    dir.ffmpeg(&format!("-f rawvideo -pix_fmt yuv444p -s 16x16 -i in.raw {tags} -c:v ffv1 in.mkv"));
    dir.gpupad("-i in.mkv -w 32 -c red -o out.png").ok();
    let output = dir.frame("out.png", "rgb24");
    assert!(matches!(output.at(8, 8), [252..=255, ..3, ..3]), "{:?}", output.at(8, 8));
    assert!(matches!(output.at(24, 8), [252..=255, ..3, ..3]), "{:?}", output.at(24, 8));
}

#[test]
fn a_forced_conversion_takes_the_format_that_loses_least() {
    let dir = Dir::new();
    for (from, codec, to) in [("yuv422p12le", "h264", "yuv422p10le"), ("uyvy422", "ffv1", "yuv422p")] {
        dir.clip("in.nut", (64, 48), 2, &format!("-c:v rawvideo -pix_fmt {from}"));
        let run = dir.gpupad(&format!("-i in.nut -w 80 --codec {codec} --overwrite -o out.mkv")).ok();
        assert_eq!(dir.video("out.mkv")["pix_fmt"], to);
        if from == "yuv422p12le" {
            run.warns(&[from, to]);
        }
    }
}

#[test]
fn a_pixel_format_that_cannot_be_had_lists_the_choices() {
    let dir = Dir::new();
    dir.noise("in.y4m", (64, 48));
    dir.gpupad("-i in.y4m -w 80 --pix-fmt yuv421p -o out.mp4").fails(2, &["yuv421p", "yuv420p"]);
    dir.gpupad("-i in.y4m -w 80 --pix-fmt yuv420p --codec prores -o out.mov").fails(2, &["yuv420p", "yuv422p10le"]);
    assert_eq!(dir.files(), ["in.y4m"]);
}

#[test]
fn grey_and_full_range_become_the_yuv420p_that_is_meant() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i color=white:s=64x48 -frames:v 1 -pix_fmt gray in.png -frames:v 1 in.jpg");
    for input in ["in.png", "in.jpg --pix-fmt yuv420p"] {
        dir.gpupad(&format!("-i {input} -w 80 --overwrite -o out.mp4")).clean();
        assert_eq!(dir.video("out.mp4")["pix_fmt"], "yuv420p", "{input}");
        let output = dir.frame("out.mp4", "yuv420p");
        assert_eq!([output.at(8, 8)[0], output.at(76, 8)[0]], [235, 16], "{input}");
    }
}

#[test]
fn a_jpeg_keeps_its_colours_in_a_tiff() {
    let dir = Dir::new();
    dir.still("in.jpg", (64, 48), "yuvj444p");
    dir.gpupad("-i in.jpg -w 80 -o out.tiff").clean();
    assert!(dir.frame("out.tiff", "rgb24").crop((0, 0), (64, 48)).psnr(&dir.frame("in.jpg", "rgb24")) > 45.0);
}

#[test]
fn raw_video_in_avi_is_in_a_format_that_reads_back() {
    let dir = Dir::new();
    dir.still("in.png", (16, 8), "rgb24");
    for color in ["black", "transparent"] {
        dir.gpupad(&format!("-i in.png -w 20 -c {color} --codec rawvideo --overwrite -o out.avi")).clean();
        dir.frame("out.avi", "rgb24").assert_holds(&dir.frame("in.png", "rgb24"), (0, 0));
    }
    dir.gpupad("-i in.png --codec rawvideo --pix-fmt gbrp -o bad.avi").fails(2, &["gbrp", "bgr24"]);
}

#[test]
fn full_range_is_narrowed_for_a_codec_that_cannot_state_it() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i color=white:s=64x48 -frames:v 1 in.jpg");
    for name in ["out.mpg", "out.avi"] {
        dir.gpupad(&format!("-i in.jpg -w 96 -o {name}")).clean();
        let output = dir.frame(name, "yuv420p");
        assert!(matches!([output.at(8, 8)[0], output.at(88, 8)[0]], [234..=236, 15..=17]), "{name}");
    }
}

#[test]
fn exr_holds_its_colours_multiplied_by_alpha() {
    let dir = Dir::new();
    // The planes green, blue, red and alpha of 4x4 pixels.
    let floats = |name: &str| -> Vec<f32> {
        let bytes = dir.ffmpeg(&format!("-i {name} -f rawvideo -")).stdout;
        bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect()
    };
    let glow: Vec<u8> = [0.25f32, 0.25, 0.25, 1.0].iter().flat_map(|value| value.to_le_bytes().repeat(16)).collect();
    dir.write("glow.raw", glow);
    dir.ffmpeg("-f rawvideo -s 4x4 -pix_fmt gbrapf32le -i glow.raw -compression none glow.exr");
    // FFmpeg 9 would multiply by an alpha of zero, so that is put in afterwards.
    let mut file = dir.read("glow.exr");
    while let Some(row) = crate::support::find(&file, &1f32.to_le_bytes().repeat(4)) {
        file[row..][..16].fill(0);
    }
    dir.write("glow.exr", file);
    dir.gpupad("-i glow.exr --fit 2x2 -o small.exr").clean();
    assert!(floats("small.exr")[..12].iter().all(|value| (value - 0.25).abs() < 1e-3));

    dir.gpupad("-i glow.exr -w 5 -c #ffffff33 -o wide.exr").clean();
    let wide = floats("wide.exr");
    assert_eq!([wide[0], wide[4], wide[64]], [0.25, 0.2, 0.2]);
    dir.gpupad("-i wide.exr --pix-fmt rgba -o wide.png").ok();
    assert_eq!(dir.frame("wide.png", "rgba").at(4, 0), [255, 255, 255, 51]);
}
