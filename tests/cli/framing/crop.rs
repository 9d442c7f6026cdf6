//! `--crop`.

use super::{framed, rect, speckled};
use crate::support::{BACKENDS, Dir, size, warning_codes};

#[test]
fn a_crop_comes_first_on_every_back_end() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (60, 44));
    for backend in BACKENDS {
        let report = dir.report(&format!("-i in.y4m --crop 2,4,6,18 -w iw+10 -x 4 --backend {backend} -o out.y4m"));
        assert_eq!((size(&report["source"]), rect(&report, "crop")), ((60, 44), [18, 2, 38, 36]));
        let expected = framed(&input.crop((18, 2), (38, 36)), (4, 0), (48, 36), &[16, 128, 128]);
        assert_eq!(dir.read_y4m("out.y4m")[0], expected, "{backend}");
    }
    assert_eq!(rect(&dir.report("-i in.y4m --crop 0,25% -o out.y4m"), "crop"), [12, 0, 36, 44]);
    assert_eq!(rect(&dir.report("-i in.y4m -w 80 -o out.y4m"), "crop"), [0, 0, 60, 44]);
    dir.gpupad("-i in.y4m --crop 22,0 -o bad.y4m").fails(2, &["--crop", "nothing", "60x44"]);
    dir.gpupad("-i in.y4m --crop=-2 -o bad.y4m").fails(2, &["--crop", "--margin"]);
}

#[test]
fn a_crop_undoes_a_padding_in_any_still() {
    let dir = Dir::new();
    let picture = speckled((37, 21), 3);
    for extension in ["png", "tiff", "bmp", "tga", "dpx"] {
        dir.write_frame(&format!("in.{extension}"), &picture);
        dir.report(&format!("-i in.{extension} --margin 3,5,7,9 -o padded.{extension}"));
        dir.report(&format!("-i padded.{extension} --crop 3,5,7,9 -o back.{extension}"));
        assert_eq!(dir.frame(&format!("back.{extension}"), "rgb24"), picture, "{extension}");
    }
    dir.report("-i in.png --margin 3,5,7,9 -o padded.dds");
    dir.report("-i padded.dds --crop 3,5,7,9 -o back.dds");
    assert_eq!(dir.frame("back.dds", "rgb24"), picture);
}

#[test]
fn an_odd_crop_takes_less_off_and_says_so_unless_it_is_exact() {
    let dir = Dir::new();
    let input = dir.noise("in.y4m", (60, 44));
    let run =
        dir.gpupad("-i in.y4m --crop 3 --lossless --json -o out.mp4").warns(&["left crop of 3 became 2", "--exact"]);
    assert_eq!((rect(&run.json(), "crop"), warning_codes(&run.json())[0]), ([2, 2, 56, 40], "crop-rounded"));
    assert_eq!(dir.frame("out.mp4", "yuv420p"), input.crop((2, 2), (56, 40)));

    assert_eq!(rect(&dir.report("-i in.y4m --crop 3 --exact -o out.y4m"), "crop"), [3, 3, 54, 38]);
    assert_eq!(dir.frame("out.y4m", "gray"), dir.frame("in.y4m", "gray").crop((3, 3), (54, 38)));
    // RGB has no grid, so the picture is cropped once it is that.
    dir.report("-i in.y4m --frames 1 -o whole.png");
    dir.report("-i in.y4m --frames 1 --crop 3 -o part.png");
    assert_eq!(dir.frame("part.png", "rgb24"), dir.frame("whole.png", "rgb24").crop((3, 3), (54, 38)));
}

#[test]
fn a_jpeg_that_is_cropped_on_its_grid_keeps_its_blocks_however_it_is_turned() {
    let dir = Dir::new();
    dir.still("in.jpg", (96, 80), "yuvj444p");
    for orientation in 1..=8 {
        dir.tool("exiftool", &format!("-overwrite_original -n -Orientation={orientation} in.jpg"));
        dir.report("-i in.jpg -w iw+8 -o whole.jpg");
        let report = dir.report("-i in.jpg --crop 16,0,32,32 -o part.jpg");
        let [x, y, width, height] = rect(&report, "crop");
        assert_eq!((report["backend"].as_str(), x, y), (Some("blocks"), 32, 16));
        assert_eq!(dir.frame("part.jpg", "yuvj444p"), dir.frame("whole.jpg", "yuvj444p").crop((x, y), (width, height)));
    }
    assert_eq!(dir.report("-i in.jpg --crop 3 -o part.jpg")["backend"], "cpu");
}

#[test]
fn a_panorama_keeps_its_directions() {
    let dir = Dir::new();
    dir.still("in.png", (200, 100), "rgb24");
    let sizes = "-CroppedAreaImageWidthPixels=200 -CroppedAreaImageHeightPixels=100 -FullPanoWidthPixels=800";
    let places = "-FullPanoHeightPixels=400 -CroppedAreaLeftPixels=300 -CroppedAreaTopPixels=150";
    dir.tool("exiftool", &format!("-overwrite_original {sizes} {places} in.png"));
    dir.report("-i in.png --crop 10,20,30,40 --margin 5 -o out.png");
    let tags = dir.tags("out.png");
    let names = ["CroppedAreaLeft", "CroppedAreaTop", "CroppedAreaImageWidth", "FullPanoWidth"];
    assert_eq!(names.map(|name| tags[format!("XMP-GPano:{name}Pixels")].as_u64()), [335, 155, 150, 800].map(Some));
}

#[test]
fn interlaced_prores_takes_any_height() {
    let dir = Dir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=720x480:d=0.1 -vf setfield=bff -pix_fmt yuv422p10le -c:v ffv1 in.mkv");
    assert_eq!(dir.report("-i in.mkv --crop 8 --codec prores -o out.mov")["canvas"]["height"], 464);
}
