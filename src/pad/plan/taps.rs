//! Filter weights. Integer weights have 14 bits and sum to exactly one, so every back end rounds alike.

use std::f64::consts::PI;

use crate::pad::request::Filter;

/// The shape of a filter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kernel {
    Point,
    Tent,
    CatmullRom,
    Lanczos3,
    BSpline,
    Gaussian,
}

impl From<Filter> for Kernel {
    fn from(filter: Filter) -> Kernel {
        match filter {
            Filter::Point => Kernel::Point,
            Filter::Linear => Kernel::Tent,
            Filter::Cubic => Kernel::CatmullRom,
            Filter::Lanczos => Kernel::Lanczos3,
        }
    }
}

/// The source indices of one output, in rising order, with weights that sum to one.
pub type Sparse = Vec<(usize, f64)>;

impl Kernel {
    fn radius(self) -> f64 {
        match self {
            Kernel::Point => 0.5,
            Kernel::Tent => 1.0,
            Kernel::CatmullRom | Kernel::BSpline => 2.0,
            Kernel::Lanczos3 | Kernel::Gaussian => 3.0,
        }
    }

    fn at(self, x: f64) -> f64 {
        let x = x.abs();
        match self {
            Kernel::Point => 1.0,
            Kernel::Tent => 1.0 - x,
            Kernel::CatmullRom if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Kernel::CatmullRom => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
            Kernel::Lanczos3 if x < 1e-9 => 1.0,
            Kernel::Lanczos3 => 3.0 * (PI * x).sin() * (PI * x / 3.0).sin() / (PI * x).powi(2),
            Kernel::BSpline if x < 1.0 => (0.5 * x - 1.0) * x * x + 2.0 / 3.0,
            Kernel::BSpline => (2.0 - x).powi(3) / 6.0,
            Kernel::Gaussian => (-x * x / 2.0).exp(),
        }
    }

    /// The weights around `center`, for a kernel stretched by `width`, over `length` samples whose ends repeat.
    pub fn weights(self, center: f64, width: f64, length: usize) -> Sparse {
        let inside = |index: f64| (index.max(0.0) as usize).min(length - 1);
        let reach = self.radius() * width;
        let mut weights = Sparse::new();
        for index in (center - reach).ceil() as isize..=(center + reach).floor() as isize {
            let (index, weight) = (inside(index as f64), self.at((index as f64 - center) / width));
            match weights.last_mut() {
                Some((last, sum)) if *last == index => *sum += weight,
                _ if weight.abs() > 1e-9 => weights.push((index, weight)),
                _ => {}
            }
        }
        if self == Kernel::Point || weights.is_empty() {
            return vec![(inside(center + 0.5 + 1e-9), 1.0)];
        }
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        weights.into_iter().map(|(index, weight)| (index, weight / total)).collect()
    }

    /// As [`Kernel::weights`], from the rows of one field alone, if `field` names one.
    pub fn field_weights(self, center: f64, width: f64, length: usize, field: Option<usize>) -> Sparse {
        let Some(field) = field else { return self.weights(center, width, length) };
        let weights = self.weights((center - field as f64) / 2.0, width, (length + 1 - field) / 2);
        weights.into_iter().map(|(row, weight)| (row * 2 + field, weight)).collect()
    }
}

/// `count` weights for each output, one output after another.
#[derive(Debug)]
pub enum Weights {
    Fixed(Vec<i16>),
    Float(Vec<f32>),
}

impl Weights {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Weights::Fixed(weights) => bytemuck::cast_slice(weights),
            Weights::Float(weights) => bytemuck::cast_slice(weights),
        }
    }
}

/// A filter along one axis: output `i` is the weighted sum of `count` neighbours from `first[i]` on.
#[derive(Debug)]
pub struct Taps {
    pub count: usize,
    pub first: Vec<u32>,
    pub weights: Weights,
}

impl Taps {
    /// The fraction bits of a fixed weight, which are also the bits of a half-filtered sample.
    pub const BITS: u32 = 14;
    /// Filters along a row take their taps in vectors of this many.
    pub const LANES: usize = 8;

    /// A filter over whole rows, of which there are `rows`. It reads none past the last.
    pub(super) fn down(outputs: &[Sparse], rows: usize, float: bool) -> Taps {
        Taps::dense(outputs, rows, 1, float)
    }

    /// A filter along a row of `length` samples. It reads up to the next multiple of [`Taps::LANES`].
    pub(super) fn across(outputs: &[Sparse], length: usize, float: bool) -> Taps {
        Taps::dense(outputs, length, Taps::LANES, float)
    }

    fn dense(outputs: &[Sparse], length: usize, step: usize, float: bool) -> Taps {
        let start = |output: &Sparse| output.first().map_or(0, |(index, _)| *index);
        let reach = |output: &Sparse| output.last().map_or(1, |(index, _)| index + 1 - start(output));
        let count = outputs.iter().map(reach).max().unwrap_or(1).next_multiple_of(step);
        let first: Vec<u32> =
            outputs.iter().map(|output| start(output).min(length.saturating_sub(count)) as u32).collect();
        let mut weights = match float {
            true => Weights::Float(vec![0.0; count * outputs.len()]),
            false => Weights::Fixed(vec![0; count * outputs.len()]),
        };
        for (number, (output, &first)) in outputs.iter().zip(&first).enumerate() {
            // Rounding the running total, not each weight, leaves no error to pile up.
            let (mut total, mut given) = (0.0, 0);
            for &(index, weight) in output {
                let place = number * count + index - first as usize;
                total += weight * f64::from(1 << Taps::BITS);
                match &mut weights {
                    Weights::Float(weights) => weights[place] = weight as f32,
                    Weights::Fixed(weights) => weights[place] = (total.round() as i32 - given) as i16,
                }
                given = total.round() as i32;
            }
        }
        Taps { count, first, weights }
    }

    pub fn outputs(&self) -> usize {
        self.first.len()
    }

    /// The weights as the bytes of `short`s or `float`s.
    pub fn weight_bytes(&self) -> &[u8] {
        self.weights.bytes()
    }
}
