//! FFmpeg's functions, with its answers for NaN, zero and infinity.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use crate::pad::units::gcd;

/// The ten places that `st` writes and `ld` reads.
pub type Registers = [f64; 10];

enum Body {
    One(fn(f64) -> f64),
    Two(fn(f64, f64) -> f64),
    Three(fn(f64, f64, f64) -> f64),
    /// `if` or `ifnot`: takes its second argument when the first's truth equals this.
    Choice(bool),
    Whole(fn(i64, i64) -> i64),
    Load,
    Store,
}
use Body::*;

pub struct Function {
    pub name: &'static str,
    body: Body,
}

const fn function(name: &'static str, body: Body) -> Function {
    Function { name, body }
}

fn truth(value: bool) -> f64 {
    f64::from(u8::from(value))
}

/// FFmpeg ignores the sign of a zero divisor.
fn divide(a: f64, b: f64) -> f64 {
    if b == 0.0 { a * f64::INFINITY } else { a / b }
}

fn clip(x: f64, low: f64, high: f64) -> f64 {
    if low <= high { x.clamp(low, high) } else { f64::NAN }
}

/// FFmpeg hands back the other argument, sign and all, when one is zero.
fn signed_gcd(a: i64, b: i64) -> i64 {
    if a == 0 || b == 0 { a + b } else { gcd(a.unsigned_abs(), b.unsigned_abs()) as i64 }
}

/// What users can call.
pub const FUNCTIONS: &[Function] = &[
    function("abs", One(f64::abs)),
    function("acos", One(f64::acos)),
    function("asin", One(f64::asin)),
    function("atan", One(f64::atan)),
    function("atan2", Two(f64::atan2)),
    function("between", Three(|x, low, high| truth(x >= low && x <= high))),
    function("bitand", Whole(|a, b| a & b)),
    function("bitor", Whole(|a, b| a | b)),
    function("ceil", One(f64::ceil)),
    function("clip", Three(clip)),
    function("cos", One(f64::cos)),
    function("cosh", One(f64::cosh)),
    function("eq", Two(|a, b| truth(a == b))),
    function("exp", One(f64::exp)),
    function("floor", One(f64::floor)),
    function("gauss", One(|x| (-x * x / 2.0).exp() / (2.0 * PI).sqrt())),
    function("gcd", Whole(signed_gcd)),
    function("gt", Two(|a, b| truth(a > b))),
    function("gte", Two(|a, b| truth(a >= b))),
    function("hypot", Two(f64::hypot)),
    function("if", Choice(true)),
    function("ifnot", Choice(false)),
    function("isinf", One(|x| truth(x.is_infinite()))),
    function("isnan", One(|x| truth(x.is_nan()))),
    function("ld", Load),
    function("lerp", Three(|a, b, t| a + (b - a) * t)),
    function("log", One(f64::ln)),
    function("lt", Two(|a, b| truth(a < b))),
    function("lte", Two(|a, b| truth(a <= b))),
    function("max", Two(|a, b| if a > b { a } else { b })),
    function("min", Two(|a, b| if a < b { a } else { b })),
    function("mod", Two(|a, b| a - divide(a, b).floor() * b)),
    function("not", One(|x| truth(x == 0.0))),
    function("pow", Two(f64::powf)),
    function("round", One(f64::round)),
    function("sgn", One(|x| truth(x > 0.0) - truth(x < 0.0))),
    function("sin", One(f64::sin)),
    function("sinh", One(f64::sinh)),
    function("sqrt", One(f64::sqrt)),
    function("squish", One(|x| 1.0 / (1.0 + (4.0 * x).exp()))),
    function("st", Store),
    function("tan", One(f64::tan)),
    function("tanh", One(f64::tanh)),
    function("trunc", One(f64::trunc)),
];

/// What the translation calls for the operators `/` and `;`.
const OPERATORS: &[Function] = &[function("divide", Two(divide)), function("last", Two(|_, b| b))];

/// FFmpeg's functions that loop, print or give another value each time.
pub const REFUSED: &[&str] = &["while", "taylor", "root", "random", "randomi", "time", "print"];

/// Functions whose sign some versions of FFmpeg drop.
pub const SIGNLESS: &[&str] = &["squish", "gauss", "lerp"];

pub fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().chain(OPERATORS).find(|function| function.name == name)
}

impl Function {
    pub fn arity(&self) -> RangeInclusive<usize> {
        match self.body {
            One(_) | Load => 1..=1,
            Two(_) | Whole(_) | Store => 2..=2,
            Three(_) => 3..=3,
            Choice(_) => 2..=3,
        }
    }

    /// Whether FFmpeg evaluates argument `index` exactly once, as meval does.
    pub fn always_evaluates(&self, index: usize) -> bool {
        match self.body {
            Choice(_) => index == 0,
            _ => !matches!(self.name, "between" | "clip" | "atan2"),
        }
    }

    /// `None` where FFmpeg's result rests on a conversion that C leaves undefined.
    pub fn call(&self, x: &[f64], registers: &mut Registers) -> Option<f64> {
        let whole = |value: f64| (value.abs() < 2f64.powi(63)).then_some(value as i64);
        let register = |value: f64| (value.abs() < 2f64.powi(31)).then_some((value as usize).min(9));
        Some(match self.body {
            One(f) => f(x[0]),
            Two(f) => f(x[0], x[1]),
            Three(f) => f(x[0], x[1], x[2]),
            Choice(wanted) if (x[0] != 0.0) == wanted => x[1],
            Choice(_) => x.get(2).copied().unwrap_or(0.0),
            // NaN is what `ow` holds on a first pass, so it must flow through where FFmpeg lets it.
            Whole(_) if self.name != "gcd" && (x[0].is_nan() || x[1].is_nan()) => f64::NAN,
            Whole(f) => f(whole(x[0])?, whole(x[1])?) as f64,
            Load => registers[register(x[0])?],
            Store => {
                registers[register(x[0])?] = x[1];
                x[1]
            }
        })
    }
}
