//! The tables of SMPTE ST 2019-1 that DNxHR uses.

/// The lengths of canonical codes, one digit of base 17 for each symbol.
pub struct Lengths {
    /// By the size of the difference, from 0.
    pub dc: &'static str,
    /// By amplitude, from 1: alone, with an index, and with a run. All the others have 16 bits.
    pub amplitudes: [&'static str; 3],
    pub end_of_block: u8,
    /// By the number of zeros, from 1.
    pub runs: &'static str,
}

pub const DEEP_LENGTHS: Lengths = Lengths {
    dc: "46444333334577",
    amplitudes: [
        "234556667778888899999aaaaaaaabbbbbbbbbccccccccccccddddddddddddde",
        "deeeeeeeeeeeeeeeefffffffffffffffffffffffff",
        "2567899aabbccccddddeeeeeffffffff",
    ],
    end_of_block: 4,
    runs: "1344555566667899a9a9aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
};

pub const HQ_LENGTHS: Lengths = Lengths {
    dc: "344333334566",
    amplitudes: [
        "2345566677788888999999aaaaaaabbbbbbbbcccccccccccdddddddddddddeee",
        "eeeeeeeeeeeeeeeefffffffffffffffffffffggf",
        "2567899aabbcccddddeeeeeeffffff",
    ],
    end_of_block: 4,
    runs: "1344555566667899aaa99aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
};

pub const SQ_LENGTHS: Lengths = Lengths {
    dc: "344333334566",
    amplitudes: [
        "2345666778889999aaaaabbbbbbcccccccdddddddeeeeeeeeeeefffffffffggf",
        "f",
        "256889abbcccddddeeeeeffffff",
    ],
    end_of_block: 3,
    runs: "134455566666778999999aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa9aaa999999",
};

/// For the first component and for the others, in zigzag order. The DC has none.
pub type Weights = [[u8; 64]; 2];

pub const FULL_CHROMA_WEIGHTS: Weights = [[
    0, 32, 32, 32, 33, 32, 32, 32, 32, 31, 32, 33, 33, 33, 33, 35, 36, 36, 34, 34, 36, 37, 37, 36, 36, 35, 36, 38, 39,
    39, 37, 36, 37, 37, 39, 41, 42, 41, 39, 39, 40, 41, 42, 43, 42, 42, 41, 41, 41, 44, 47, 46, 46, 48, 51, 51, 50, 50,
    53, 55, 55, 56, 60, 60,
]; 2];

pub const HQ_WEIGHTS: Weights = [
    [
        0, 32, 32, 33, 34, 33, 33, 33, 33, 33, 33, 33, 33, 35, 37, 37, 36, 36, 35, 36, 38, 38, 36, 35, 36, 37, 38, 41,
        42, 41, 39, 38, 38, 38, 39, 41, 42, 41, 39, 39, 40, 41, 43, 44, 44, 44, 44, 44, 45, 47, 47, 47, 49, 50, 51, 51,
        51, 53, 55, 57, 58, 59, 57, 57,
    ],
    [
        0, 32, 35, 35, 35, 34, 34, 35, 39, 43, 45, 45, 41, 39, 40, 41, 42, 44, 48, 55, 59, 63, 65, 59, 53, 52, 52, 55,
        61, 62, 58, 58, 63, 66, 66, 65, 70, 74, 70, 66, 65, 68, 75, 77, 74, 74, 77, 76, 73, 73, 73, 73, 76, 80, 89, 90,
        82, 77, 80, 86, 84, 82, 82, 82,
    ],
];

pub const SQ_WEIGHTS: Weights = [
    [
        0, 32, 33, 34, 34, 36, 37, 36, 36, 37, 38, 38, 38, 39, 41, 44, 43, 41, 40, 41, 46, 49, 47, 46, 47, 49, 51, 54,
        60, 62, 59, 55, 54, 56, 58, 61, 65, 66, 64, 63, 66, 73, 78, 79, 80, 79, 78, 78, 82, 87, 89, 90, 93, 95, 96, 97,
        97, 100, 104, 102, 98, 98, 99, 99,
    ],
    [
        0, 32, 36, 39, 39, 38, 39, 41, 45, 51, 57, 58, 53, 48, 47, 51, 55, 58, 66, 75, 81, 83, 82, 78, 73, 72, 74, 77,
        83, 85, 83, 82, 89, 99, 96, 90, 94, 97, 99, 105, 109, 105, 95, 89, 92, 95, 94, 93, 92, 88, 89, 90, 93, 95, 96,
        97, 97, 100, 104, 102, 98, 98, 99, 99,
    ],
];

pub const ZIGZAG: [usize; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21,
    28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54,
    47, 55, 62, 63,
];
