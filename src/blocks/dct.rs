//! The orthonormal DCT of a block of 8 by 8, row by row. Its DC is 8 times the mean.

use std::array::from_fn;
use std::f32::consts::PI;
use std::sync::LazyLock;

/// By frequency, and then by place.
static BASIS: LazyLock<[[f32; 8]; 8]> = LazyLock::new(|| {
    let scale = |frequency: usize| if frequency == 0 { 0.125_f32.sqrt() } else { 0.5 };
    from_fn(|frequency| from_fn(|at| scale(frequency) * (((2 * at + 1) * frequency) as f32 * PI / 16.0).cos()))
});

pub fn forward(samples: &[f32; 64]) -> [f32; 64] {
    let basis = &*BASIS;
    separably(samples, |to, from| basis[to][from])
}

pub fn inverse(coefficients: &[f32; 64]) -> [f32; 64] {
    let basis = &*BASIS;
    separably(coefficients, |to, from| basis[from][to])
}

/// Each pass goes along the rows, and transposes.
fn separably(block: &[f32; 64], weight: impl Fn(usize, usize) -> f32) -> [f32; 64] {
    let pass =
        |block: &[f32; 64]| from_fn(|at| (0..8).map(|from| block[at % 8 * 8 + from] * weight(at / 8, from)).sum());
    pass(&pass(block))
}
