//! What the user asked of the canvas and its border, checked but not yet applied to any picture.

mod pad_spec;
mod values;

use anyhow::Result;
pub use pad_spec::PadSpec;
pub use values::{Address, Anchor, Aspect, Fill, Filter, Fit, Margin, Multiple};

use crate::diagnostics::usage;
use crate::pad::color::Rgba;
use crate::pad::expr::Expr;

/// The canvas and its border. `None` is "not given", which decides whether a change earns a warning.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub width: Option<Expr>,
    pub height: Option<Expr>,
    pub depth: Option<Expr>,
    pub x: Option<Expr>,
    pub y: Option<Expr>,
    pub z: Option<Expr>,
    pub aspect: Option<Aspect>,
    pub anchor: Option<Anchor>,
    pub margin: Option<Margin>,
    pub multiple: Option<Multiple>,
    pub fit: Option<Fit>,
    pub no_upscale: bool,
    pub filter: Filter,
    pub linear_light: bool,
    pub fill: Option<Fill>,
    /// The blur's sigma in canvas pixels.
    pub blur: Option<f64>,
    pub color: Option<Rgba>,
    pub background: Option<std::path::PathBuf>,
}

impl Request {
    pub fn color(&self) -> Rgba {
        self.color.unwrap_or(Rgba::BLACK)
    }

    /// `--blur` alone implies `--fill blur`.
    pub fn fill(&self) -> Fill {
        self.fill.unwrap_or(if self.blur.is_some() { Fill::Blur } else { Fill::COLOR })
    }

    /// Whether the colour can show anywhere in a flat picture's border.
    pub fn uses_color(&self) -> bool {
        self.background.is_none() && matches!(self.fill(), Fill::Address(modes) if modes[..2].contains(&Address::Color))
    }

    /// Refuses flags that contradict each other.
    pub fn check(&self) -> Result<()> {
        let (width, height) = (("--width", self.width.is_some()), ("--height", self.height.is_some()));
        let (x, y, aspect) = (("-x", self.x.is_some()), ("-y", self.y.is_some()), ("--aspect", self.aspect.is_some()));
        let (anchor, margin) = (("--anchor", self.anchor.is_some()), ("--margin", self.margin.is_some()));
        let other_fill = ("this --fill", self.fill.is_some_and(|fill| fill != Fill::COLOR));
        let colorless = !matches!(self.fill(), Fill::Address(modes) if modes.contains(&Address::Color));
        let color = ("--color", self.color.is_some());
        let rules: [(_, &[_], _); 7] = [
            (("--fit", self.fit.is_some()), &[width, height, aspect, margin], "both set the canvas's size"),
            (margin, &[width, height, aspect], "both set the canvas's size"),
            (margin, &[x, y, anchor], "both place the picture"),
            (anchor, &[x, y], "both place the picture"),
            (
                ("--background", self.background.is_some()),
                &[other_fill, ("--blur", self.blur.is_some()), color],
                "both fill the border",
            ),
            (("--blur", self.blur.is_some()), &[("this --fill", self.fill() != Fill::Blur)], "both fill the border"),
            (color, &[("this --fill", colorless)], "both fill the border"),
        ];
        for ((flag, given), others, reason) in rules {
            if let Some((other, _)) = others.iter().find(|(_, other_given)| given && *other_given) {
                return Err(usage!("{flag} cannot be used with {other}: {reason}; leave one out"));
            }
        }
        if self.no_upscale && self.fit.is_none() {
            return Err(usage!("--no-upscale only limits --fit; add --fit WxH or leave it out"));
        }
        Ok(())
    }
}
