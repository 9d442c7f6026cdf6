//! PNG files written and read here, since FFmpeg refuses the largest sizes that gpupad takes, and makes its own palettes.

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// A 1-bit file whose row `y` is `row(y)`: eight pixels a byte, with 1 for white.
pub fn write<'a>((width, height): (usize, usize), row: impl Fn(usize) -> &'a [u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    for y in 0..height {
        assert_eq!(row(y).len(), width.div_ceil(8));
        lines.push(0);
        lines.extend_from_slice(row(y));
    }
    file((width, height), [1, 0], &[], &lines)
}

/// A file with this `palette`, and these `indices` at so many `bits` each.
pub fn indexed(size: (usize, usize), bits: usize, palette: &[[u8; 3]], indices: &[u8]) -> Vec<u8> {
    let byte = |group: &[u8]| (1..).zip(group).fold(0, |byte, (place, index)| byte | index << (8 - place * bits));
    let lines = indices.chunks(size.0).flat_map(|row| [0].into_iter().chain(row.chunks(8 / bits).map(byte)));
    file(size, [bits as u8, 3], palette.as_flattened(), &lines.collect::<Vec<_>>())
}

fn file((width, height): (usize, usize), [bits, color]: [u8; 2], palette: &[u8], lines: &[u8]) -> Vec<u8> {
    let header = [&(width as u32).to_be_bytes()[..], &(height as u32).to_be_bytes(), &[bits, color, 0, 0, 0]].concat();
    let data = miniz_oxide::deflate::compress_to_vec_zlib(lines, 1);
    let palette = (!palette.is_empty()).then(|| (b"PLTE", palette.to_vec()));
    let mut file = SIGNATURE.to_vec();
    for (kind, body) in [(b"IHDR", header)].into_iter().chain(palette).chain([(b"IDAT", data), (b"IEND", Vec::new())]) {
        let checked = [&kind[..], &body].concat();
        file.extend(
            [&(body.len() as u32).to_be_bytes()[..], &checked, &crc32fast::hash(&checked).to_be_bytes()].concat(),
        );
    }
    file
}

/// The size of a file, and its rows as [`write`] takes them.
#[track_caller]
pub fn read(file: &[u8]) -> ((usize, usize), Vec<Vec<u8>>) {
    let number = |bytes: &[u8]| u32::from_be_bytes(bytes[..4].try_into().unwrap()) as usize;
    let (mut rest, mut data) = (file.strip_prefix(SIGNATURE).expect("a PNG"), Vec::new());
    let (width, height) = (number(&rest[8..]), number(&rest[12..]));
    assert_eq!(rest[16..21], [1, 0, 0, 0, 0], "expected 1-bit grey with no interlacing");
    assert!(file.ends_with(b"IEND\xae\x42\x60\x82"), "the PNG has no end");
    while !rest.is_empty() {
        let (checked, after) = rest[4..].split_at(4 + number(rest));
        assert_eq!(crc32fast::hash(checked) as usize, number(after), "a chunk's checksum");
        data.extend_from_slice(checked.strip_prefix(b"IDAT").unwrap_or_default());
        rest = &after[4..];
    }
    let (lines, bytes) = (miniz_oxide::inflate::decompress_to_vec_zlib(&data).unwrap(), width.div_ceil(8));
    assert_eq!(lines.len(), (bytes + 1) * height);
    let mut above = vec![0; bytes];
    let rows = lines.chunks(bytes + 1).map(|line| {
        let (mut left, mut corner) = (0, 0);
        for (byte, &stored) in above.iter_mut().zip(&line[1..]) {
            left = stored.wrapping_add(prediction(line[0], left, *byte, corner));
            corner = std::mem::replace(byte, left);
        }
        above.clone()
    });
    ((width, height), rows.collect())
}

fn prediction(filter: u8, left: u8, up: u8, corner: u8) -> u8 {
    match filter {
        0 => 0,
        1 => left,
        2 => up,
        3 => left.midpoint(up),
        4 => {
            let guess = i16::from(left) + i16::from(up) - i16::from(corner);
            [left, up, corner].into_iter().min_by_key(|&near| guess.abs_diff(near.into())).unwrap()
        }
        _ => panic!("PNG has no filter {filter}"),
    }
}
