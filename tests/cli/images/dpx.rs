//! DPX, written here by hand and read back by FFmpeg, exiftool and the byte.

use crate::support::{BACKENDS, Dir, Run, mutation};

const SIZE: (usize, usize) = (14, 9);
/// Where the pixels start, after some user data.
const START: usize = 2304;
const DESCRIPTOR: usize = 800;

/// How an element is stored.
#[derive(Clone, Copy, Debug)]
struct Kind {
    descriptor: u8,
    bits: usize,
    packing: usize,
    is_big_endian: bool,
}

const FILM: Kind = Kind { descriptor: 50, bits: 10, packing: 1, is_big_endian: true };

impl Kind {
    fn number(self, number: usize, length: usize) -> Vec<u8> {
        let bytes = number.to_le_bytes().into_iter().take(length);
        if self.is_big_endian { bytes.rev().collect() } else { bytes.collect() }
    }

    fn samples_to_a_pixel(self) -> usize {
        match self.descriptor {
            100 => 2,
            50 | 101 | 102 => 3,
            51 | 52 | 103 => 4,
            _ => 1,
        }
    }

    /// Rows of noise, which end up `margin` pixels in from a border of zeros.
    fn rows(self, margin: usize) -> Vec<Vec<usize>> {
        let (mut random, step) = (fastrand::Rng::with_seed(self.descriptor.into()), self.samples_to_a_pixel());
        let mut rows = vec![vec![0; (SIZE.0 + 2 * margin) * step]; SIZE.1 + 2 * margin];
        for row in &mut rows[margin..][..SIZE.1] {
            row[margin * step..][..SIZE.0 * step].fill_with(|| random.usize(..1 << self.bits.min(30)));
        }
        rows
    }

    fn pack(self, rows: &[Vec<usize>]) -> Vec<u8> {
        let spare = usize::from(self.packing == 1);
        let row = |row: &Vec<usize>| {
            let mut bytes: Vec<u8> = match (self.bits, self.packing) {
                (10 | 12, 0) => {
                    let bits: Vec<_> =
                        row.iter().flat_map(|value| (0..self.bits).map(move |at| value >> at & 1)).collect();
                    let words = bits.chunks(32).map(|bits| bits.iter().rfold(0, |word, bit| word << 1 | bit));
                    words.flat_map(|word| self.number(word, 4)).collect()
                }
                (10, _) => {
                    let shifts = if self.descriptor < 50 { [0, 10, 20] } else { [20, 10, 0] };
                    let words =
                        row.chunks(3).map(|three| three.iter().zip(shifts).map(|(value, by)| value << by).sum());
                    words.flat_map(|word: usize| self.number(word << (2 * spare), 4)).collect()
                }
                (12, _) => row.iter().flat_map(|value| self.number(value << (4 * spare), 2)).collect(),
                (bits, _) => row.iter().flat_map(|&value| self.number(value, bits / 8)).collect(),
            };
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            bytes
        };
        rows.iter().flat_map(row).collect()
    }

    /// A file with an element of each of `descriptors`, and then these `fields`.
    fn file_of(self, descriptors: &[u8], fields: &[(usize, &[u8])]) -> Vec<u8> {
        let mut file = vec![0; START];
        let mut numbers = vec![(0, 0x5344_5058, 4), (4, START, 4), (24, 1664, 4), (28, 384, 4), (32, START - 2048, 4)];
        numbers.extend([(770, descriptors.len(), 2), (772, SIZE.0, 4), (776, SIZE.1, 4)]);
        for (at, &descriptor) in (DESCRIPTOR..).step_by(72).zip(descriptors) {
            numbers.extend([(at, descriptor.into(), 1), (at + 3, self.bits, 1), (at + 4, self.packing, 2)]);
            numbers.push((at + 8, file.len(), 4));
            let kind = Kind { descriptor, ..self };
            file.extend(kind.pack(&kind.rows(0)));
        }
        numbers.push((16, file.len(), 4));
        for (at, number, length) in numbers {
            file[at..at + length].copy_from_slice(&self.number(number, length));
        }
        for (at, bytes) in [(8, &b"V2.0"[..])].iter().chain(fields) {
            file[*at..][..bytes.len()].copy_from_slice(bytes);
        }
        file
    }

    fn file(self, fields: &[(usize, &[u8])]) -> Vec<u8> {
        self.file_of(&[self.descriptor], fields)
    }
}

/// Pads `file` by 2 with no warning.
#[track_caller]
fn padded(dir: &Dir, file: Vec<u8>, flags: &str) -> Vec<u8> {
    dir.write("in.dpx", file);
    dir.gpupad(&format!("-i in.dpx --margin 2 {flags} --overwrite -o out.dpx")).clean();
    dir.read("out.dpx")
}

fn raw(dir: &Dir, name: &str, filter: &str) -> Vec<u8> {
    dir.ffmpeg(&format!("-i {name} -vf {filter} -f rawvideo -")).stdout
}

fn described() -> Vec<u8> {
    FILM.file(&[
        (260, b"The project"),
        (460, b"(c) Ann"),
        (784, &95u32.to_be_bytes()),
        (792, &685u32.to_be_bytes()),
        (801, &[1, 1]),
        (1712, &86_400u32.to_be_bytes()),
        (1724, &24f32.to_be_bytes()),
        (1764, b"Scene 4"),
        (1920, &[1, 2, 3, 4]),
        (2048, b"Lab"),
        (2080, b"printer lights"),
    ])
}

#[test]
fn the_header_is_carried_over_on_every_back_end() {
    let (dir, source) = (Dir::new(), described());
    for backend in BACKENDS {
        let output = padded(&dir, source.clone(), &format!("--backend {backend}"));
        let mut expected = source[..START].to_vec();
        for (at, number) in [(16, output.len()), (772, 18), (776, 13)] {
            expected[at..at + 4].copy_from_slice(&FILM.number(number, 4));
        }
        assert_eq!(output[..START], expected, "{backend}");
        assert!(raw(&dir, "out.dpx", "crop=14:9:2:2") == raw(&dir, "in.dpx", "null"), "{backend}");
    }
    let lost = ["transfer", "project", "copyright", "timecode", "frame position", "frame rate", "film", "user data"];
    dir.gpupad("-i in.dpx --margin 2 -o out.png").warns(&lost);
}

#[test]
fn the_header_follows_a_new_depth_and_byte_order() {
    let dir = Dir::new();
    let output = padded(&dir, described(), "--pix-fmt rgb48le");
    let tags = dir.tags("out.dpx");
    let expected = [("Project", "The project"), ("Copyright", "(c) Ann"), ("ByteOrder", "XPDS"), ("UserID", "Lab")];
    expected.into_iter().for_each(|(name, value)| assert_eq!(tags[format!("File:{name}")], value));
    let expected =
        [("TransferCharacteristic", 1), ("TimeCode", 0x0102_0304), ("OriginalFrameRate", 24), ("BitDepth", 16)];
    expected.into_iter().for_each(|(name, value)| assert_eq!(tags[format!("File:{name}")], value));
    assert_eq!(output[792..796], (685u32 << 6).to_le_bytes());
}

#[test]
fn every_depth_packing_and_byte_order_is_kept() {
    let dir = Dir::new();
    let depths = [(8, 0), (10, 0), (10, 1), (10, 2), (12, 0), (12, 1), (12, 2), (16, 0), (32, 0)];
    let mut kinds = Vec::new();
    for (descriptor, (bits, packing)) in [6, 50, 51, 52].into_iter().flat_map(|kind| depths.map(|depth| (kind, depth)))
    {
        kinds.extend([true, false].map(|is_big_endian| Kind { descriptor, bits, packing, is_big_endian }));
    }
    kinds.iter().enumerate().for_each(|(index, kind)| dir.write(&format!("in/{index}.dpx"), kind.file(&[])));
    let (clear, opaque): (Vec<_>, Vec<_>) = (0..kinds.len()).partition(|&index| kinds[index].descriptor > 50);
    for (indices, color) in [(clear, "#00000000"), (opaque, "black")] {
        let names: Vec<_> = indices.iter().map(|index| format!("in/{index}.dpx")).collect();
        dir.gpupad(&format!("-i {} --margin 2 -c {color} --backend cpu -o out/", names.join(" "))).clean();
    }
    for (index, kind) in kinds.into_iter().enumerate() {
        let (name, source) = (format!("out/{index}.dpx"), kind.file(&[]));
        let output = dir.read(&name);
        assert!(output[..4] == source[..4] && output[DESCRIPTOR..][..8] == source[DESCRIPTOR..][..8], "{kind:?}");
        assert!(output[START..] == kind.pack(&kind.rows(2)), "{kind:?}");
    }
}

#[test]
fn samples_mean_what_they_do_to_ffmpeg() {
    let dir = Dir::new();
    for (descriptor, bits, packing) in
        [(6, 10, 1), (50, 10, 2), (50, 12, 0), (51, 12, 1), (52, 8, 0), (100, 8, 0), (103, 8, 0)]
    {
        let kind = Kind { descriptor, bits, packing, is_big_endian: bits != 12 };
        dir.write("in.dpx", kind.file(&[]));
        dir.gpupad("-i in.dpx --margin 2 --codec rawvideo --overwrite -o out.nut").ok();
        assert!(raw(&dir, "out.nut", "crop=14:9:2:2") == raw(&dir, "in.dpx", "crop=14:9:0:0"), "{kind:?}");
    }
}

#[test]
fn ycbcr_stays_so() {
    let dir = Dir::new();
    for (descriptor, black) in [(100, &[512, 64][..]), (101, &[512, 64, 1023]), (102, &[512, 64, 512])] {
        let kind = Kind { descriptor, ..FILM };
        let mut rows = vec![black.repeat(18); 13];
        for (row, picture) in rows[2..].iter_mut().zip(kind.rows(0)) {
            row[2 * black.len()..][..picture.len()].copy_from_slice(&picture);
        }
        assert!(padded(&dir, kind.file(&[]), "")[START..] == kind.pack(&rows), "{descriptor}");
    }
}

#[test]
fn rows_that_are_not_filled_to_a_word_are_read_and_written_so() {
    let (dir, kind) = (Dir::new(), Kind { bits: 8, packing: 0, ..FILM });
    let tight = |margin| kind.rows(margin).concat().into_iter().map(|value| value as u8).collect::<Vec<_>>();
    let header = kind.file(&[(16, &kind.number(START + tight(0).len(), 4))]);
    assert!(padded(&dir, [&header[..START], &tight(0)].concat(), "")[START..] == tight(2));
}

#[test]
fn the_picture_is_turned_upright() {
    let dir = Dir::new();
    dir.write("plain.dpx", FILM.file(&[]));
    let turns = ["hflip", "vflip", "hflip,vflip", "transpose=0", "transpose=1", "transpose=2", "transpose=3"];
    for (orientation, turn) in (1..).zip(turns) {
        assert_eq!(padded(&dir, FILM.file(&[(769, &[orientation])]), "")[768..770], [0, 0]);
        assert!(raw(&dir, "out.dpx", "crop=iw-4:ih-4") == raw(&dir, "plain.dpx", turn), "{orientation}");
    }
}

#[test]
fn further_elements_are_kept_or_named() {
    let dir = Dir::new();
    let element = |descriptor| Kind { descriptor, ..FILM };
    for descriptors in [&[50, 8][..], &[1, 2, 3]] {
        let expected: Vec<_> = descriptors.iter().map(|&kind| element(kind).pack(&element(kind).rows(2))).collect();
        let output = padded(&dir, FILM.file_of(descriptors, &[]), "");
        assert!(output[START..] == expected.concat() && usize::from(output[771]) == descriptors.len());
        assert_eq!(output[DESCRIPTOR + 80..][..4], FILM.number(START + expected[0].len(), 4));
    }
    dir.gpupad("-i in.dpx --margin 2 -o planes.png").clean().says(&["gbrp10le"]);
    dir.write("depth.dpx", FILM.file_of(&[50, 8], &[]));
    dir.gpupad("-i depth.dpx --margin 2 -o out.png").warns(&["depth element"]);
}

#[test]
fn another_format_and_a_pipe_become_dpx() {
    let dir = Dir::new();
    dir.still("in.png", (15, 8), "rgb24");
    dir.gpupad("-i in.png --margin 2 -o new.dpx").clean();
    dir.frame("new.dpx", "rgb24").assert_holds(&dir.frame("in.png", "rgb24"), (2, 2));
    dir.gpupad("-i new.dpx --margin 2 -o back.png").clean();
    Run::with_input(&mut dir.command("-i - --margin 2 -o piped.dpx"), &described()).clean();
    assert!(dir.read("piped.dpx") == padded(&dir, described(), ""));
    dir.still("frame.dpx", (64, 48), "rgb24");
    let run =
        Run::with_input(&mut dir.command("-i - --margin 2 --json -o frames.nut"), &dir.read("frame.dpx").repeat(3));
    assert_eq!(run.ok().json()["frames"], 3);
}

#[test]
fn bad_files_are_named_or_do_no_harm() {
    let (dir, whole) = (Dir::new(), described());
    dir.write("cut.dpx", &whole[..whole.len() - 5]);
    dir.gpupad("-i cut.dpx --margin 2 -o rest.dpx").exits(3);
    dir.write("long.dpx", [&whole[..], b"something else"].concat());
    dir.gpupad("-i long.dpx --margin 2 -o short.dpx").warns(&["after the end"]);
    for (at, code, word) in
        [(807, "unsupported", "run-length"), (803, "unsupported", "1-bit"), (772, "too-large", "limit")]
    {
        dir.write("odd.dpx", FILM.file(&[(at, &[1])]));
        assert_eq!(dir.gpupad("-i odd.dpx --margin 2 --json -o out.dpx").fails(1, &[word]).json()["error_code"], code);
    }
    // The fields that say how the pixels are stored lie far from both ends, so each gets its turn.
    for at in 768..816 {
        dir.write(&format!("fields/{at}.dpx"), FILM.file(&[(at, &[0xff])]));
    }
    let reports = dir.gpupad("-i fields --margin 2 --backend cpu --json -o fielded/").json_lines();
    assert!(reports.len() == 48 && reports.iter().all(|report| report["error_code"] != "internal"));
    dir.write("in.dpx", whole);
    mutation::assert_survives(&dir, "in.dpx", 1, 60);
}
