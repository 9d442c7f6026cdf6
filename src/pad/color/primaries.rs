//! Colour primaries, and the 3x3 arithmetic between them.

pub type Vector = [f64; 3];
pub type Matrix3 = [Vector; 3];

pub const BT709: u32 = 1;
pub const BT2020: u32 = 9;

pub fn apply(rows: &Matrix3, v: Vector) -> Vector {
    rows.map(|row| row[0] * v[0] + row[1] * v[1] + row[2] * v[2])
}

pub fn inverse(m: &Matrix3) -> Matrix3 {
    let cofactor = |r: usize, c: usize| {
        let (r1, r2, c1, c2) = ((r + 1) % 3, (r + 2) % 3, (c + 1) % 3, (c + 2) % 3);
        m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1]
    };
    let determinant: f64 = (0..3).map(|c| m[0][c] * cofactor(0, c)).sum();
    std::array::from_fn(|r| std::array::from_fn(|c| cofactor(c, r) / determinant))
}

/// Red, green, blue and white as CIE x and y, from H.273 table 2.
pub fn chromaticities(code: u32) -> Option<[[f64; 2]; 4]> {
    const D65: [f64; 2] = [0.3127, 0.3290];
    const C: [f64; 2] = [0.310, 0.316];
    Some(match code {
        1 => [[0.640, 0.330], [0.300, 0.600], [0.150, 0.060], D65],
        4 => [[0.67, 0.33], [0.21, 0.71], [0.14, 0.08], C],
        5 => [[0.64, 0.33], [0.29, 0.60], [0.15, 0.06], D65],
        6 | 7 => [[0.630, 0.340], [0.310, 0.595], [0.155, 0.070], D65],
        8 => [[0.681, 0.319], [0.243, 0.692], [0.145, 0.049], C],
        9 => [[0.708, 0.292], [0.170, 0.797], [0.131, 0.046], D65],
        10 => [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0, 1.0 / 3.0]],
        11 => [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], [0.314, 0.351]],
        12 => [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], D65],
        22 => [[0.630, 0.340], [0.295, 0.605], [0.155, 0.077], D65],
        _ => return None,
    })
}

pub fn is_known(code: u32) -> bool {
    chromaticities(code).is_some()
}

/// Linear RGB to XYZ. Unknown primaries are taken as BT.709's.
pub fn to_xyz(code: u32) -> Matrix3 {
    let Some([red, green, blue, white]) = chromaticities(code) else { return to_xyz(BT709) };
    let xyz = |[x, y]: [f64; 2]| [x, y, 1.0 - x - y];
    let columns = [xyz(red), xyz(green), xyz(blue)];
    let unscaled: Matrix3 = std::array::from_fn(|row| columns.map(|column| column[row]));
    let scale = apply(&inverse(&unscaled), xyz(white).map(|value| value / white[1]));
    unscaled.map(|row| std::array::from_fn(|column| row[column] * scale[column]))
}

/// Linear RGB in the primaries `from` to the same colour in the primaries `to`.
pub fn conversion(from: u32, to: u32) -> Matrix3 {
    let (source, back) = (to_xyz(from), inverse(&to_xyz(to)));
    back.map(|row| std::array::from_fn(|column| (0..3).map(|k| row[k] * source[k][column]).sum()))
}
