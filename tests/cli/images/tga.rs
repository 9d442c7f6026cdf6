//! TGA: grey with alpha, colour maps, origins, attribute bits, and what follows the pixels.

use crate::support::{BACKENDS, Dir, Frame, Run, find, mutation};

const SIZE: (usize, usize) = (13, 9);
const TOP_DOWN: u8 = 0x20;

/// A picture of this `kind`, with no colour map, whose pixels are `pixel(x, y)` in the order in which they are stored.
fn file(kind: u8, descriptor: u8, pixel: impl Fn(u8, u8) -> Vec<u8>) -> Vec<u8> {
    let (width, height, bits) = (SIZE.0 as u8, SIZE.1 as u8, 8 * pixel(0, 0).len() as u8);
    let mut file = vec![0, 0, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0, width, 0, height, 0, bits, descriptor];
    for y in 0..height {
        file.extend((kind >= 8).then_some(width - 1));
        file.extend((0..width).flat_map(|x| pixel(x, y)));
    }
    file
}

/// `file` with an image ID, a developer's field, a postage stamp and an extension area with this type of attribute.
fn extended(mut file: Vec<u8>, attributes: u8) -> Vec<u8> {
    file[0] = 7;
    file.splice(18..18, *b"Scene 4");
    let mut append = |data: &[u8]| {
        file.extend_from_slice(data);
        ((file.len() - data.len()) as u32).to_le_bytes()
    };
    let field = append(b"secret");
    let directory = append(&[&[1, 0, 77, 0], &field[..], &[6, 0, 0, 0]].concat());
    let mut area = b"\xef\x01Ann Author".to_vec();
    area.resize(486, 0);
    area.extend([&append(&[1, 1, 0, 0, 0, 0])[..], &[0, 0, 0, 0, attributes]].concat());
    let extension = append(&area);
    [&file[..], &extension, &directory, b"TRUEVISION-XFILE.\0"].concat()
}

fn pad(dir: &Dir, options: &str) -> Run {
    dir.gpupad(&format!("-i in.tga --margin 3 {options} --overwrite -o out.tga"))
}

/// What lies at the offset that is stored at `at`.
fn pointed(file: &[u8], at: usize) -> &[u8] {
    &file[u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize..]
}

fn gradient(x: u8, y: u8) -> Vec<u8> {
    vec![x * 9, y * 20, 77, 10 + x * y]
}

#[test]
fn grey_with_alpha_is_read_and_written() {
    let dir = Dir::new();
    dir.write("in.tga", file(3, TOP_DOWN | 8, |x, y| vec![x * 9, y * 20]));
    let wanted = Frame::from_fn(SIZE, |x, y| [x as u16 * 9, y as u16 * 20]);
    for backend in BACKENDS {
        pad(&dir, &format!("-c white --backend {backend}")).clean();
        let output = dir.read("out.tga");
        assert_eq!((output[2], output[16], output[17]), (3, 16, TOP_DOWN | 8));
        let frame = Frame::split(&output[18..][..19 * 15 * 2], (19, 15), "ya8").remove(0);
        frame.assert_holds(&wanted, (3, 3));
        assert_eq!(frame.at(0, 0), [255, 255]);
    }
    dir.gpupad("-i in.tga -o out.png").clean();
    dir.gpupad("-i out.png -o again.tga").clean();
    dir.gpupad("-i again.tga -o again.png").clean();
    assert_eq!([dir.frame("out.png", "ya8"), dir.frame("again.png", "ya8")], [wanted.clone(), wanted]);
}

#[test]
fn depth_compression_and_origin_stay() {
    let dir = Dir::new();
    for (kind, bytes, descriptor) in [(3, 1, 0), (11, 1, 0x10), (2, 2, 0x20), (10, 3, 0x30), (10, 4, 8), (2, 4, 0x18)] {
        dir.write("in.tga", file(kind, descriptor, |x, y| gradient(x / 3, y)[..bytes].to_vec()));
        dir.gpupad("-i in.tga -w 20 -h 12 -x 2 -y 1 --overwrite -o out.tga").clean();
        let output = dir.read("out.tga");
        assert_eq!((output[2], usize::from(output[16]), output[17]), (kind, 8 * bytes, descriptor));
        dir.frame("out.tga", "rgba").assert_holds(&dir.frame("in.tga", "rgba"), (2, 1));
    }
}

#[test]
fn a_colour_map_keeps_its_entries_and_their_alpha() {
    let dir = Dir::new();
    for bytes in [2, 3, 4] {
        let map: Vec<u8> = (1..=5).flat_map(|entry| gradient(entry, entry)[..bytes].to_vec()).collect();
        let mut input = file(9, 0, |x, y| vec![2 + (x + y) % 5]);
        input.splice(1..8, [1, 9, 2, 0, 5, 0, 8 * bytes as u8]);
        input.splice(18..18, map.clone());
        dir.write("in.tga", input);
        pad(&dir, "").clean();
        let (output, frame) = (dir.read("out.tga"), dir.frame("out.tga", "rgba"));
        assert!(output[1..8] == [1, 9, 2, 0, 6, 0, 8 * bytes as u8] && output[18..].starts_with(&map), "{bytes}");
        frame.assert_holds(&dir.frame("in.tga", "rgba"), (3, 3));
        assert_eq!(frame.at(0, 0), [0, 0, 0, 255]);
    }
}

#[test]
fn attribute_bits_are_alpha_only_where_the_file_says_so() {
    let dir = Dir::new();
    let one_bit = |x: u8, _| vec![0x1f, if x == 0 { 0 } else { 0x80 }];
    let cases = [
        (file(2, 1, one_bit), 0),
        (file(2, 0, one_bit), 255),
        (file(2, 0, |x, y| vec![x, y, 0, 0]), 255),
        (extended(file(2, 8, gradient), 3), 10),
        (extended(file(2, 8, gradient), 2), 255),
    ];
    for (input, alpha) in cases {
        dir.write("in.tga", &input);
        dir.gpupad("-i in.tga --pix-fmt rgba --overwrite -o out.png").ok();
        assert_eq!(dir.frame("out.png", "rgba").at(0, 0)[3], alpha);
        pad(&dir, "").clean();
        let (output, first_row) = (dir.read("out.tga"), 18 + usize::from(input[0]));
        assert_eq!(output[16..18], input[16..18]);
        assert!(find(&output, &input[first_row..][..SIZE.0 * usize::from(input[16]) / 8]).is_some());
    }
    pad(&dir, "-c transparent").clean();
    let output = dir.read("out.tga");
    assert_eq!(pointed(&output, output.len() - 26)[494], 3);
}

#[test]
fn the_id_and_the_areas_stay_or_are_named() {
    let dir = Dir::new();
    dir.write("in.tga", extended(file(2, 8, |x, y| vec![x, y, 0, 128]), 4));
    pad(&dir, "-c white@0.5").clean();
    let output = dir.read("out.tga");
    let (area, directory) = (pointed(&output, output.len() - 26), pointed(&output, output.len() - 22));
    assert!(output[0] == 7 && output[18..].starts_with(b"Scene 4") && area[2..].starts_with(b"Ann Author"));
    assert!(
        directory.starts_with(&[1, 0, 77, 0])
            && pointed(&output, output.len() - directory.len() + 4).starts_with(b"secret")
    );
    assert_eq!(pointed(&output, output.len() - area.len() + 486)[..2], [19, 15]);
    assert_eq!((area[494], dir.frame("out.tga", "rgba").at(0, 0)), (4, &[127; 4][..]));

    dir.gpupad("-i in.tga --margin 3 -o out.png").warns(&["extension area", "developer area"]);
    assert_eq!(dir.tags("out.png")["PNG:Comment"], "Scene 4");
}

#[test]
fn a_cut_or_spoilt_file_is_noticed() {
    let dir = Dir::new();
    for (name, whole) in [("plain.tga", file(2, 8, gradient)), ("runs.tga", extended(file(10, 8, gradient), 3))] {
        dir.write("in.tga", &whole[..300]);
        pad(&dir, "").exits(3);
        dir.write(name, whole);
        mutation::assert_survives(&dir, name, 7, 120);
    }
}
