//! FFmpeg's expression language. `parse` translates it, and meval evaluates the translation.
//!
//! An expression gives the value that `av_expr` gives, or is refused. No other module names meval.

mod functions;
mod parse;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use meval::{ContextProvider, FuncEvalError};

use crate::diagnostics::usage;

/// The values of the variables. One that is not known yet is NaN, as in FFmpeg.
#[derive(Debug, Clone, Copy)]
pub struct Variables {
    pub iw: f64,
    pub ih: f64,
    pub id: f64,
    pub ow: f64,
    pub oh: f64,
    pub od: f64,
    pub x: f64,
    pub y: f64,
    pub sar: f64,
    pub hsub: f64,
    pub vsub: f64,
}

type Getter = fn(&Variables) -> f64;

const VARIABLES: &[(&str, Getter)] = &[
    ("in_w", |v| v.iw),
    ("iw", |v| v.iw),
    ("in_h", |v| v.ih),
    ("ih", |v| v.ih),
    ("out_w", |v| v.ow),
    ("ow", |v| v.ow),
    ("out_h", |v| v.oh),
    ("oh", |v| v.oh),
    ("x", |v| v.x),
    ("y", |v| v.y),
    ("a", |v| v.iw / v.ih),
    ("sar", |v| v.sar),
    ("dar", |v| v.iw / v.ih * v.sar),
    ("hsub", |v| v.hsub),
    ("vsub", |v| v.vsub),
    ("id", |v| v.id),
    ("od", |v| v.od),
    ("PI", |_| std::f64::consts::PI),
    ("E", |_| std::f64::consts::E),
    ("PHI", |_| 1.618_033_988_749_895),
    ("QP2LAMBDA", |_| 118.0),
];

impl Variables {
    pub const UNKNOWN: Variables = {
        let nan = f64::NAN;
        Variables {
            iw: nan,
            ih: nan,
            id: nan,
            ow: nan,
            oh: nan,
            od: nan,
            x: nan,
            y: nan,
            sar: nan,
            hsub: nan,
            vsub: nan,
        }
    };
}

/// A checked expression.
#[derive(Debug, Clone)]
pub struct Expr {
    text: String,
    program: meval::Expr,
    /// The literals, which the program names `n0`, `n1` and so on: meval cannot read all their forms.
    numbers: Vec<f64>,
}

impl FromStr for Expr {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Expr> {
        let (program, numbers) = parse::translate(text)?;
        let program = program.parse().map_err(|cause| usage!("cannot evaluate '{text}': {cause}"))?;
        Ok(Expr { text: text.to_owned(), program, numbers })
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expr {
    /// The value, which may be NaN or infinite.
    pub fn eval(&self, variables: &Variables) -> Result<f64> {
        let scope =
            Scope { variables, numbers: &self.numbers, registers: RefCell::default(), refusal: Cell::new(None) };
        let value =
            self.program.eval_with_context(&scope).map_err(|cause| usage!("cannot evaluate '{self}': {cause}"))?;
        match scope.refusal.get() {
            Some(name) => Err(usage!("in '{self}', {name}() got a value that is no 64-bit whole number")),
            None => Ok(value),
        }
    }
}

struct Scope<'a> {
    variables: &'a Variables,
    numbers: &'a [f64],
    registers: RefCell<functions::Registers>,
    /// A function that was given arguments for which FFmpeg's result is undefined.
    refusal: Cell<Option<&'static str>>,
}

impl ContextProvider for Scope<'_> {
    fn get_var(&self, name: &str) -> Option<f64> {
        match VARIABLES.iter().find(|(known, _)| *known == name) {
            Some((_, get)) => Some(get(self.variables)),
            None => self.numbers.get(name.strip_prefix('n')?.parse::<usize>().ok()?).copied(),
        }
    }

    fn eval_func(&self, name: &str, arguments: &[f64]) -> Result<f64, FuncEvalError> {
        let function = functions::find(name).ok_or(FuncEvalError::UnknownFunction)?;
        let value = function.call(arguments, &mut self.registers.borrow_mut());
        if value.is_none() {
            self.refusal.set(Some(function.name));
        }
        Ok(value.unwrap_or(f64::NAN))
    }
}
