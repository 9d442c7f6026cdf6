//! Reads FFmpeg's grammar and writes it out with every bracket in place, so meval's precedence never matters.

use anyhow::Result;

use super::VARIABLES;
use super::functions::{FUNCTIONS, REFUSED, SIGNLESS};
use crate::diagnostics::usage;
use crate::pad::{avutil, limits};

/// The program for meval, and the literals that it names.
pub fn translate(text: &str) -> Result<(String, Vec<f64>)> {
    if text.len() > limits::EXPRESSION_BYTES {
        return Err(usage!("the expression has {} bytes; the limit is {}", text.len(), limits::EXPRESSION_BYTES));
    }
    // FFmpeg drops all white space first, even inside a number or a name.
    let kept = || text.chars().enumerate().filter(|(_, c)| !matches!(c, ' ' | '\t'..='\r'));
    let mut parser = Parser {
        original: text,
        text: kept().map(|(_, c)| c).collect(),
        columns: kept().flat_map(|(column, c)| std::iter::repeat_n(column, c.len_utf8())).collect(),
        at: 0,
        nesting: 0,
        conditional: 0,
        numbers: Vec::new(),
    };
    let node = parser.sequence()?;
    match parser.peek() {
        None => Ok((node.code, parser.numbers)),
        Some('%') => Err(parser.fault("there is no % operator; write mod(a,b)")),
        Some(')') => Err(parser.fault("this ) closes nothing")),
        Some(_) => Err(parser.fault("expected an operator or the end")),
    }
}

struct Node {
    code: String,
    /// The name of the outermost function, if it is one of [`SIGNLESS`].
    signless: Option<&'static str>,
}

fn node(code: String) -> Node {
    Node { code, signless: None }
}

struct Parser<'a> {
    original: &'a str,
    text: String,
    /// For each byte of `text`, its column in `original`.
    columns: Vec<usize>,
    at: usize,
    nesting: usize,
    /// How many enclosing arguments FFmpeg might skip or evaluate twice.
    conditional: usize,
    numbers: Vec<f64>,
}

impl Parser<'_> {
    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn take(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    fn fault(&self, cause: &str) -> anyhow::Error {
        self.fault_at(self.at, cause)
    }

    fn fault_at(&self, at: usize, cause: &str) -> anyhow::Error {
        let column = self.columns.get(at).copied().unwrap_or(self.original.chars().count());
        let first = column.saturating_sub(60);
        let shown = self.original.chars().skip(first).take(76).map(|c| if c.is_control() { ' ' } else { c });
        usage!("{cause}\n  {}\n  {}^", shown.collect::<String>(), " ".repeat(column - first))
    }

    fn sequence(&mut self) -> Result<Node> {
        if self.nesting > limits::EXPRESSION_NESTING {
            return Err(self.fault(&format!("brackets nest more than {} deep", limits::EXPRESSION_NESTING)));
        }
        self.nesting += 1;
        let mut left = self.sum()?;
        while self.take(';') {
            left = node(format!("last({},{})", left.code, self.sum()?.code));
        }
        self.nesting -= 1;
        Ok(left)
    }

    /// The sign stays with the term that follows it: `a-b` is `a+(-b)`.
    fn sum(&mut self) -> Result<Node> {
        let mut left = self.product()?;
        while matches!(self.peek(), Some('+' | '-')) {
            left = node(format!("({}+{})", left.code, self.product()?.code));
        }
        Ok(left)
    }

    fn product(&mut self) -> Result<Node> {
        let mut left = self.power()?;
        loop {
            left = if self.take('*') {
                node(format!("({}*{})", left.code, self.power()?.code))
            } else if self.take('/') {
                node(format!("divide({},{})", left.code, self.power()?.code))
            } else {
                return Ok(left);
            };
        }
    }

    /// Powers group from the left, and a leading sign applies to the whole chain.
    fn power(&mut self) -> Result<Node> {
        let minus = self.sign();
        let mut base = self.primary()?;
        while self.take('^') {
            let minus = self.sign();
            let exponent = self.primary()?;
            base = node(format!("({}^{})", base.code, self.negate(exponent, minus)?.code));
        }
        self.negate(base, minus)
    }

    /// Takes a sign, and gives its place if it is a minus. In `-3dB` the minus belongs to the number.
    fn sign(&mut self) -> Option<usize> {
        let at = self.at;
        let decibels =
            avutil::leading_number(self.rest()).is_some_and(|(_, length)| self.rest()[..length].contains("dB"));
        let hexadecimal = self.rest().get(1..3).is_some_and(|start| start.eq_ignore_ascii_case("0x"));
        (!self.take('+') && (!decibels || hexadecimal) && self.take('-')).then_some(at)
    }

    fn negate(&self, value: Node, minus: Option<usize>) -> Result<Node> {
        match (minus, value.signless) {
            (None, _) => Ok(value),
            (Some(_), None) => Ok(node(format!("(-{})", value.code))),
            (Some(at), Some(name)) => {
                Err(self.fault_at(at, &format!("FFmpeg can ignore a minus before {name}(); write -1*{name}(...)")))
            }
        }
    }

    fn primary(&mut self) -> Result<Node> {
        if let Some((value, length)) = avutil::leading_number(self.rest()) {
            self.at += length;
            self.numbers.push(value);
            return Ok(node(format!("n{}", self.numbers.len() - 1)));
        }
        if self.take('(') {
            let inner = self.sequence()?;
            return if self.take(')') { Ok(inner) } else { Err(self.fault("expected an operator or )")) };
        }
        let start = self.at;
        let name: String = self.rest().chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
        self.at += name.len();
        if name.is_empty() {
            Err(self.fault("expected a number, a name or ("))
        } else if VARIABLES.iter().any(|(known, _)| *known == name) {
            Ok(node(name))
        } else if self.take('(') {
            self.call(&name, start)
        } else {
            let known: Vec<_> = VARIABLES.iter().map(|(name, _)| *name).collect();
            Err(self.fault_at(start, &format!("unknown name '{name}'; the known ones are {}", known.join(" "))))
        }
    }

    fn call(&mut self, name: &str, start: usize) -> Result<Node> {
        if REFUSED.contains(&name) {
            return Err(self.fault_at(start, &format!("{name}() is not supported; work its value out beforehand")));
        }
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            let known: Vec<_> = FUNCTIONS.iter().map(|function| function.name).collect();
            return Err(
                self.fault_at(start, &format!("unknown function '{name}'; the known ones are {}", known.join(" ")))
            );
        };
        if name == "st" && self.conditional > 0 {
            return Err(self.fault_at(start, "st() is not supported in this argument; write st(0,if(...)) before it"));
        }
        let mut arguments = Vec::new();
        while arguments.is_empty() || self.take(',') {
            let conditional = usize::from(!function.always_evaluates(arguments.len()));
            self.conditional += conditional;
            arguments.push(self.sequence()?.code);
            self.conditional -= conditional;
        }
        if !self.take(')') {
            return Err(self.fault("expected an operator, a comma or )"));
        }
        let arity = function.arity();
        if !arity.contains(&arguments.len()) {
            let counts: Vec<_> = arity.map(|count| count.to_string()).collect();
            let cause = format!("{name}() takes {} argument(s), not {}", counts.join(" or "), arguments.len());
            return Err(self.fault_at(start, &cause));
        }
        let signless = SIGNLESS.iter().copied().find(|known| *known == name);
        Ok(Node { code: format!("{name}({})", arguments.join(",")), signless })
    }
}
