//! The small languages of single flags: ratios, margins, sizes and modes.

use std::str::FromStr;

use anyhow::{Error, Result};

use crate::diagnostics::usage;
use crate::pad::color::Rgba;
use crate::pad::expr::{Expr, Variables};
use crate::pad::units::{Ratio, Size};
use crate::pad::{avutil, limits};

fn keyword<T: Copy>(text: &str, what: &str, table: &[(&str, T)]) -> Result<T> {
    table.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|(name, _)| *name).collect();
        usage!("unknown {what} '{}'; choose from {}", text.escape_debug(), names.join(", "))
    })
}

/// Splits at the commas that are outside all brackets.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let mut nesting = 0;
    let outer_comma = |c: char| {
        nesting += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && nesting == 0
    };
    text.split(outer_comma).collect()
}

/// The shape of a display, or of a pixel.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aspect(pub Ratio);

impl FromStr for Aspect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Aspect> {
        let term =
            |text: &str| text.parse::<Expr>().and_then(|term| term.eval(&Variables::UNKNOWN)).ok().filter(|v| *v > 0.0);
        let (width, height) = text.split_once(':').unwrap_or((text, "1"));
        let ratio =
            term(width).zip(term(height)).and_then(|(width, height)| avutil::nearest_ratio(width / height, 1 << 24));
        ratio
            .map(Aspect)
            .ok_or_else(|| usage!("'{}' is no aspect ratio; write 16:9, 16/9 or 1.85", text.escape_debug()))
    }
}

/// The share of the free room that lies before the picture, across and down, in halves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Anchor(pub usize, pub usize);

impl Anchor {
    pub const NAMES: &[(&str, Anchor)] = &[
        ("center", Anchor(1, 1)),
        ("top", Anchor(1, 0)),
        ("bottom", Anchor(1, 2)),
        ("left", Anchor(0, 1)),
        ("right", Anchor(2, 1)),
        ("top-left", Anchor(0, 0)),
        ("top-right", Anchor(2, 0)),
        ("bottom-left", Anchor(0, 2)),
        ("bottom-right", Anchor(2, 2)),
    ];
}

impl FromStr for Anchor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Anchor> {
        keyword(&text.replace("centre", "center"), "anchor", Anchor::NAMES)
    }
}

/// The width of one side of a margin or a crop.
#[derive(Debug, Clone)]
pub enum Length {
    Pixels(Expr),
    Percent(f64),
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Length> {
        let Some(number) = text.trim().strip_suffix('%') else { return text.parse().map(Length::Pixels) };
        let percent = number.trim().parse().ok().filter(|percent: &f64| percent.is_finite() && *percent >= 0.0);
        percent
            .map(Length::Percent)
            .ok_or_else(|| usage!("'{}' is no percentage; write 5% or 2.5%", text.escape_debug()))
    }
}

/// The top, right, bottom and left.
#[derive(Debug, Clone)]
pub struct Sides(pub Box<[Length; 4]>);

impl FromStr for Sides {
    type Err = Error;

    fn from_str(text: &str) -> Result<Sides> {
        let sides: Vec<Length> = split_list(text).into_iter().map(str::parse).collect::<Result<_>>()?;
        let order = match sides.len() {
            1 => [0, 0, 0, 0],
            2 => [0, 1, 0, 1],
            3 => [0, 1, 2, 1],
            4 => [0, 1, 2, 3],
            count => return Err(usage!("{count} sides are too many; give A, V,H or T,R,B,L")),
        };
        Ok(Sides(Box::new(order.map(|index| sides[index].clone()))))
    }
}

/// What `--color` says.
#[derive(Debug, Clone, PartialEq)]
pub enum Paint {
    Color(Rgba),
    /// The colour that most of the picture's edge has.
    Auto,
    /// The samples of a pixel as they are stored, or a palette's index.
    Values(Vec<f64>),
}

impl FromStr for Paint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Paint> {
        let lower = text.trim().to_ascii_lowercase();
        let Some(list) = lower.strip_prefix("value:") else {
            return if lower == "auto" { Ok(Paint::Auto) } else { text.parse().map(Paint::Color) };
        };
        let number = |text: &str| text.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let values = list.split(',').map(number).collect::<Option<_>>();
        values
            .map(Paint::Values)
            .ok_or_else(|| usage!("after value: give numbers, as in value:255 or value:16,128,128"))
    }
}

/// What each side of the canvas is rounded up to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Multiple {
    Of(usize),
    PowerOfTwo,
}

impl FromStr for Multiple {
    type Err = Error;

    fn from_str(text: &str) -> Result<Multiple> {
        match text.trim().parse() {
            Ok(step @ 1..=limits::SIDE) => Ok(Multiple::Of(step)),
            _ if text.trim().eq_ignore_ascii_case("pow2") => Ok(Multiple::PowerOfTwo),
            _ => Err(usage!("give a whole number from 1 to {}, or pow2", limits::SIDE)),
        }
    }
}

/// The size to fit the picture into, or that of a cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fit(pub Size);

impl FromStr for Fit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Fit> {
        let side = |text: &str| text.trim().parse::<u32>().ok().filter(|side| *side > 0).map(|side| side as usize);
        let size = text.split_once(['x', 'X', '×', ':']).and_then(|(w, h)| Some(Size::new(side(w)?, side(h)?)));
        let size = size.ok_or_else(|| usage!("give two whole numbers above zero, as in 1920x1080"))?;
        limits::excess(size).map_or(Ok(Fit(size)), |excess| Err(usage!("{excess}; ask for a smaller canvas")))
    }
}

/// How a scaled picture is sampled.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Filter {
    Point,
    Linear,
    #[default]
    Cubic,
    Lanczos,
}

impl Filter {
    pub const NAMES: &[(&str, Filter)] =
        &[("point", Filter::Point), ("linear", Filter::Linear), ("cubic", Filter::Cubic), ("lanczos", Filter::Lanczos)];
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Filter> {
        keyword(text, "filter", Filter::NAMES)
    }
}

/// What lies beyond the picture along one axis: a texture sampler's address mode.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Address {
    Color,
    Edge,
    Mirror,
    Wrap,
}

impl Address {
    /// The index that `index` stands for in a run of `length`, or `None` for the colour.
    pub fn resolve(self, index: isize, length: usize) -> Option<usize> {
        let length = length as isize;
        let inside = match self {
            Address::Color => (0..length).contains(&index).then_some(index)?,
            Address::Edge => index.clamp(0, length - 1),
            Address::Wrap => index.rem_euclid(length),
            Address::Mirror => {
                let folded = index.rem_euclid(2 * length);
                folded.min(2 * length - 1 - folded)
            }
        };
        Some(inside as usize)
    }
}

/// What the border holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fill {
    /// A mode for each of x, y and z.
    Address([Address; 3]),
    Blur,
}

impl Fill {
    pub const COLOR: Fill = Fill::Address([Address::Color; 3]);

    /// The modes for x, y and z. A blur lies where the colour would.
    pub fn modes(self) -> [Address; 3] {
        match self {
            Fill::Address(modes) => modes,
            Fill::Blur => [Address::Color; 3],
        }
    }
}

impl FromStr for Fill {
    type Err = Error;

    fn from_str(text: &str) -> Result<Fill> {
        use Address::*;
        let names = [
            ("color", Some(Color)),
            ("edge", Some(Edge)),
            ("mirror", Some(Mirror)),
            ("wrap", Some(Wrap)),
            ("blur", None),
        ];
        let text = text.replace("colour", "color");
        let modes: Vec<_> = text.split(',').map(|name| keyword(name, "fill", &names)).collect::<Result<_>>()?;
        match modes[..] {
            [None] => Ok(Fill::Blur),
            [Some(all)] => Ok(Fill::Address([all; 3])),
            [Some(x), Some(y)] => Ok(Fill::Address([x, y, if x == y { x } else { Color }])),
            [Some(x), Some(y), Some(z)] => Ok(Fill::Address([x, y, z])),
            _ => Err(usage!(
                "give blur alone, or one of color, edge, mirror and wrap for all axes or for each of X,Y[,Z]"
            )),
        }
    }
}
