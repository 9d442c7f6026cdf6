//! BMP: depths, bit fields, runs and the several headers.

use crate::support::{BACKENDS, Dir, Frame, Run, mutation};

const SIZE: (usize, usize) = (13, 9);

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// A header of `length` bytes, which goes on with `more` after the basic 40.
fn header(length: usize, bits: u32, compression: u32, entries: u32, more: &[u32]) -> Vec<u8> {
    let basic = [length as u32, SIZE.0 as u32, SIZE.1 as u32, bits << 16 | 1, compression, 0, 5000, 5000, entries, 0];
    let mut header = [words(&basic), words(more)].concat();
    header.resize(header.len().max(length), 0);
    header
}

fn file(header: &[u8], table: &[u8], pixels: &[u8]) -> Vec<u8> {
    let start = (14 + header.len() + table.len()) as u32;
    [b"BM", &words(&[start + pixels.len() as u32, 0, start])[..], header, table, pixels].concat()
}

fn table(entries: u32) -> Vec<u8> {
    (0..entries).flat_map(|index| [index as u8, 200, 7, 0]).collect()
}

/// Rows of noise, in which each byte has only the bits of `mask`.
fn noise(bits: u32, mask: u8) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..(SIZE.0 * bits as usize).div_ceil(32) * 4 * SIZE.1).map(|_| random.u8(..) & mask).collect()
}

fn pad(dir: &Dir, options: &str) -> Run {
    dir.gpupad(&format!("-i in.bmp --margin 3 {options} --overwrite -o out.bmp"))
}

#[track_caller]
fn assert_padded(dir: &Dir, bits: u32) {
    let output = dir.frame("out.bmp", "rgba");
    output.assert_holds(&dir.frame("in.bmp", "rgba"), (3, 3));
    assert_eq!((output.at(0, 0), &dir.tags("out.bmp")["File:BitDepth"]), (&[0, 0, 0, 255][..], &bits.into()));
}

#[test]
fn a_palette_keeps_its_depth_and_its_entries_while_the_border_fits() {
    let dir = Dir::new();
    let cases = [(1, 2, 0xff, 4), (4, 8, 0x77, 4), (4, 16, 0xff, 8), (8, 32, 0x1f, 8)];
    for ((bits, entries, mask, wanted), backend) in cases.into_iter().zip(BACKENDS.into_iter().cycle()) {
        dir.write("in.bmp", file(&header(40, bits, 0, entries, &[]), &table(entries), &noise(bits, mask)));
        pad(&dir, &format!("--backend {backend}")).clean();
        assert_padded(&dir, wanted);
        let tags = dir.tags("out.bmp");
        assert_eq!((&tags["File:NumColors"], &tags["File:PixelsPerMeterX"]), (&(entries + 1).into(), &5000.into()));
        assert!(dir.read("out.bmp")[54..].starts_with(&table(entries)));
    }
    for bits in [1, 2] {
        dir.write("in.bmp", file(&header(40, bits, 0, 0, &[]), &table(1 << bits), &noise(bits, 0xff)));
        pad(&dir, "-c #07c801").clean();
        assert_eq!(dir.tags("out.bmp")["File:BitDepth"], bits);
    }
}

#[test]
fn direct_colours_keep_their_depth() {
    let dir = Dir::new();
    let alpha = [0xff_0000, 0xff00, 0xff, 0xff00_0000];
    let cases: [(_, _, &[u32]); 5] =
        [(40, 16, &[]), (40, 16, &[0xf800, 0x7e0, 0x1f]), (40, 24, &[]), (40, 32, &[]), (124, 32, &alpha)];
    for (length, bits, masks) in cases {
        let header = header(length, bits, if masks.is_empty() { 0 } else { 3 }, 0, masks);
        dir.write("in.bmp", file(&header, &[], &noise(bits, 0xff)));
        pad(&dir, "").clean();
        assert_padded(&dir, bits);
        assert_eq!(dir.tags("out.bmp")["File:Compression"], dir.tags("in.bmp")["File:Compression"]);
    }
}

#[test]
fn rare_bit_fields_keep_every_bit() {
    let dir = Dir::new();
    for (bits, masks) in [(16, [0x7c00, 0x3e0, 0x1f, 0x8000]), (32, [0x3ff0_0000, 0xf_fc00, 0x3ff, 0xc000_0000])] {
        let (pixels, bytes) = (noise(bits, 0xff), bits as usize / 8);
        dir.write("in.bmp", file(&header(124, bits, 3, 0, &masks), &[], &pixels));
        pad(&dir, "-c red").clean();
        let output = dir.read("out.bmp");
        assert_eq!(output[54..70], words(&masks));
        let rows: Vec<_> = output[138..].chunks((19 * bytes).next_multiple_of(4)).collect();
        assert_eq!(rows[0][..bytes], words(&[masks[0] | masks[3]])[..bytes]);
        for (old, new) in pixels.chunks(pixels.len() / SIZE.1).zip(&rows[3..]) {
            assert_eq!(old[..SIZE.0 * bytes], new[3 * bytes..][..SIZE.0 * bytes]);
        }
    }
}

#[test]
fn a_clear_border_gets_a_mask_for_its_alpha() {
    let dir = Dir::new();
    dir.write("in.bmp", file(&header(40, 24, 0, 0, &[]), &[], &noise(24, 0xff)));
    pad(&dir, "-c transparent").clean();
    assert_eq!(dir.tags("out.bmp")["File:AlphaMask"], 0xff00_0000u32);
    let output = dir.frame("out.bmp", "rgba");
    output.assert_holds(&dir.frame("in.bmp", "rgba"), (3, 3));
    assert_eq!(output.at(0, 0)[3], 0);
}

fn runs(bits: u32) -> Vec<u8> {
    let row: &[u8] =
        if bits == 8 { &[4, 7, 0, 5, 1, 2, 3, 4, 5, 0, 4, 6, 0, 0] } else { &[9, 0x72, 0, 4, 0x12, 0x34, 0, 0] };
    file(
        &header(40, bits, if bits == 8 { 1 } else { 2 }, 8, &[]),
        &table(8),
        &[row.repeat(SIZE.1), vec![0, 1]].concat(),
    )
}

#[test]
fn runs_are_read() {
    let dir = Dir::new();
    for (bits, indices) in [(8, [7, 7, 7, 7, 1, 2, 3, 4, 5, 6, 6, 6, 6]), (4, [7, 2, 7, 2, 7, 2, 7, 2, 7, 1, 2, 3, 4])]
    {
        dir.write("in.bmp", runs(bits));
        pad(&dir, "").clean();
        dir.frame("out.bmp", "rgb24").assert_holds(&Frame::from_fn(SIZE, |x, _| [7, 200, indices[x]]), (3, 3));
        assert_eq!(dir.tags("out.bmp")["File:BitDepth"], bits);
    }
}

#[test]
fn rows_from_the_top_and_the_header_of_os2_are_read() {
    let dir = Dir::new();
    let mut top_down = header(40, 24, 0, 0, &[]);
    top_down[8..12].copy_from_slice(&(-(SIZE.1 as i32)).to_le_bytes());
    dir.write("in.bmp", file(&top_down, &[], &noise(24, 0xff)));
    pad(&dir, "").clean();
    assert_padded(&dir, 24);
    assert_eq!(dir.read("out.bmp")[22..26], (-15i32).to_le_bytes());

    let core = words(&[12, (SIZE.1 << 16 | SIZE.0) as u32, 4 << 16 | 1]);
    dir.write("in.bmp", file(&core, &(1..=48).collect::<Vec<_>>(), &noise(4, 0x77)));
    pad(&dir, "").clean();
    assert_padded(&dir, 8);
}

#[test]
fn primaries_and_gamma_stay_or_are_named() {
    let dir = Dir::new();
    let colors: Vec<u32> = [0; 5].into_iter().chain(1000..1012).collect();
    dir.write("in.bmp", file(&header(108, 24, 0, 0, &colors), &[], &noise(24, 0xff)));
    pad(&dir, "").clean();
    assert_padded(&dir, 24);
    assert_eq!(dir.read("out.bmp")[54..122], words(&colors));
    dir.gpupad("-i in.bmp --margin 3 -o out.png").warns(&["primaries"]);
}

#[test]
fn a_wrapped_jpeg_is_refused_by_name() {
    let dir = Dir::new();
    dir.write("in.bmp", file(&header(40, 0, 4, 0, &[]), &[], &[0xff, 0xd8]));
    assert_eq!(pad(&dir, "--json").fails(1, &["JPEG"]).json()["error_code"], "unsupported");
}

#[test]
fn a_cut_or_spoilt_file_is_noticed() {
    let dir = Dir::new();
    let fields = file(&header(124, 16, 3, 0, &[0xf00, 0xf0, 0xf, 0xf000]), &[], &noise(16, 0xff));
    for (name, whole) in [("runs.bmp", runs(4)), ("fields.bmp", fields)] {
        dir.write("in.bmp", &whole[..whole.len() - 20]);
        pad(&dir, "").exits(3);
        dir.write(name, whole);
        mutation::assert_survives(&dir, name, 6, 120);
    }
}
