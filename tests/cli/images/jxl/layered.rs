//! Writes the files that cjxl cannot: with layers, premultiplied alpha, or extra channels of other kinds. See ISO/IEC 18181-1.

pub const SIDE: usize = 16;
/// The codes of extra channels. Alpha is premultiplied.
pub const ALPHA: u32 = 0;
pub const DEPTH: u32 = 1;
pub const SPOT_COLOR: u32 = 2;

const LEVELS: [u32; 4] = [0, 80, 160, 240];

/// The 8-bit sample at a place in a channel. Red, green and blue come first.
pub fn sample(channel: usize, x: usize, y: usize) -> u16 {
    LEVELS[level(channel, x, y)] as u16
}

fn level(channel: usize, x: usize, y: usize) -> usize {
    (x / (channel + 1) + y) % LEVELS.len()
}

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    /// Each field is a value and its length.
    fn put(&mut self, fields: &[(u32, u32)]) {
        self.0.extend(fields.iter().flat_map(|&(value, length)| (0..length).map(move |bit| value >> bit & 1 == 1)));
    }

    fn bytes(self) -> Vec<u8> {
        self.0.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
    }
}

/// A lossless sRGB picture with these named extra channels, as so many `layers` that are all alike.
pub fn file(extras: &[(u32, &str)], layers: usize) -> Vec<u8> {
    let count = extras.len() as u32;
    let mut bits = Bits::default();
    // The signature, a square size, and 8 bits.
    bits.put(&[(0x0aff, 16), (1, 1), (SIDE as u32 / 8 - 1, 5), (1, 3), (0, 2), (0, 3), (1, 1)]);
    let choice = |number: u32| if number < 2 { (number, 2) } else { (2 | (number - 2) << 2, 6) };
    bits.put(&[choice(count)]);
    for &(kind, name) in extras {
        bits.put(&[(0, 1), choice(kind), (0, 3), (0, 2), (1, 2), (name.len() as u32, 4)]);
        name.bytes().for_each(|byte| bits.put(&[(byte.into(), 8)]));
        match kind {
            ALPHA => bits.put(&[(1, 1)]),
            // Solid red, as halves.
            SPOT_COLOR => bits.put(&[(0x3c00, 16), (0, 16), (0, 16), (0x3c00, 16)]),
            _ => {}
        }
    }
    // Not XYB, sRGB, no extensions, the usual transforms.
    bits.put(&[(0, 1), (1, 1), (0, 2), (1, 1)]);
    [bits.bytes()].into_iter().chain((1..=layers).map(|layer| frame(count, layer == layers))).flatten().collect()
}

fn frame(extras: u32, is_last: bool) -> Vec<u8> {
    let (mut header, mut index, mut body) = (Bits::default(), Bits::default(), Bits::default());
    // A regular modular frame in one pass, which is not upsampled or cropped, and replaces what is there.
    header.put(&[(0, 3), (1, 1), (0, 5), (0, 2 * extras), (1, 2), (0, 5), (0, 2 * extras), (is_last.into(), 1)]);
    // No reference, name, filter, extension or order of its own.
    header.put(&[(0, if is_last { 0 } else { 3 }), (0, 11)]);
    // A tree of one leaf, and then a prefix code of two bits for each level.
    body.put(&[(1, 1), (0, 2), (1, 1), (0, 3), (1, 1), (0, 2), (1, 1), (15, 4), (0, 1)]);
    body.put(&[(0, 1), (1, 1), (15, 4), (1, 1), (8, 4), (255, 8), (1, 2), (3, 2)]);
    body.put(&LEVELS.map(|level| (level * 2, 9)));
    body.put(&[(0, 1)]);
    for (channel, at) in (0..3 + extras as usize).flat_map(|channel| (0..SIDE * SIDE).map(move |at| (channel, at))) {
        let level = level(channel, at % SIDE, at / SIDE) as u32;
        body.put(&[(level >> 1, 1), (level & 1, 1)]);
    }
    let body = body.bytes();
    index.put(&[(0, 2), (body.len() as u32, 10)]);
    [header.bytes(), index.bytes(), body].concat()
}
