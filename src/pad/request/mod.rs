//! What the user asked of the canvas and its border, checked but not yet applied to any picture.

mod pad_spec;
mod values;

use anyhow::Result;
pub use pad_spec::PadSpec;
pub use values::{Address, Anchor, Aspect, Fill, Filter, Fit, Length, Multiple, Paint, Sides};

use crate::diagnostics::usage;
use crate::pad::color::Rgba;
use crate::pad::expr::Expr;

/// The canvas and its border. `None` is "not given", which decides whether a change earns a warning.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub crop: Option<Sides>,
    pub trim: bool,
    /// How far a bar may stray from its colour, as a share of the range. It implies `trim`.
    pub trim_fuzz: Option<f32>,
    pub width: Option<Expr>,
    pub height: Option<Expr>,
    pub depth: Option<Expr>,
    pub x: Option<Expr>,
    pub y: Option<Expr>,
    pub z: Option<Expr>,
    pub aspect: Option<Aspect>,
    pub anchor: Option<Anchor>,
    pub margin: Option<Sides>,
    pub multiple: Option<Multiple>,
    pub fit: Option<Fit>,
    pub sar: Option<Aspect>,
    /// Whether the picture is first scaled across, so that its pixels are square.
    pub square_pixels: bool,
    pub cells: Option<Fit>,
    pub exact: bool,
    pub mask: bool,
    pub no_upscale: bool,
    pub filter: Filter,
    pub linear_light: bool,
    pub fill: Option<Fill>,
    /// The blur's sigma in canvas pixels.
    pub blur: Option<f64>,
    pub dim: Option<f64>,
    pub color: Option<Rgba>,
    /// A colour that only the picture can settle. Once it has, `color` is what it looks like.
    pub paint: Option<Paint>,
    pub background: Option<std::path::PathBuf>,
}

impl Request {
    pub fn color(&self) -> Rgba {
        self.color.unwrap_or(Rgba::BLACK)
    }

    /// Sets the border's colour, in place of any before.
    pub fn set_paint(&mut self, paint: Paint) {
        (self.color, self.paint) = match paint {
            Paint::Color(color) => (Some(color), None),
            other => (None, Some(other)),
        };
    }

    pub fn has_color(&self) -> bool {
        self.color.is_some() || self.paint.is_some()
    }

    pub fn trims(&self) -> bool {
        self.trim || self.trim_fuzz.is_some()
    }

    /// Whether no grid may move or round anything.
    pub fn is_exact(&self) -> bool {
        self.exact || self.mask
    }

    /// Whether any flag speaks of the canvas's size.
    pub fn sets_canvas(&self) -> bool {
        let has_side = self.width.is_some() || self.height.is_some();
        has_side || self.aspect.is_some() || self.margin.is_some() || self.multiple.is_some() || self.fit.is_some()
    }

    /// Whether the canvas may have colours besides the border's one and the picture's own.
    pub fn makes_colors(&self) -> bool {
        self.background.is_some() || (self.fit.is_some() && !self.mask) || self.fill() == Fill::Blur
    }

    /// Whether `--aspect` leaves the picture at the top left only because nothing places it.
    pub fn is_cornered(&self) -> bool {
        self.aspect.is_some() && self.margin.is_none() && self.anchor.is_none() && self.x.is_none() && self.y.is_none()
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
        let (color, fit) = (("--color", self.has_color()), ("--fit", self.fit.is_some()));
        let (cells, mask) = (("--cells", self.cells.is_some()), ("--mask", self.mask));
        let (background, blur) = (("--background", self.background.is_some()), ("a blur", self.fill() == Fill::Blur));
        let blends = [("this --filter", self.filter != Filter::Point), ("--linear-light", self.linear_light)];
        let rules: [(_, &[_], _); 11] = [
            (cells, &[fit, width, height, aspect, x, y, anchor], "a cell is sized and placed by --margin alone"),
            (cells, &[background, blur], "a cell's border is a colour, or comes from its own edge"),
            (cells, &[("--trim", self.trims())], "bars would take a part of the outer cells with them"),
            (mask, &[background, blur, blends[0], blends[1]], "labels must not be blended"),
            (fit, &[width, height, aspect], "both set the canvas's size"),
            (margin, &[width, height], "both set the canvas's size"),
            (("--margin", margin.1 && !fit.1 && !aspect.1), &[x, y, anchor], "both place the picture"),
            (anchor, &[x, y], "both place the picture"),
            (background, &[other_fill, ("--blur", self.blur.is_some()), color], "both fill the border"),
            (("--blur", self.blur.is_some()), &[("this --fill", self.fill() != Fill::Blur)], "both fill the border"),
            (color, &[("this --fill", colorless)], "both fill the border"),
        ];
        for ((flag, given), others, reason) in rules {
            if let Some((other, _)) = others.iter().find(|(_, other_given)| given && *other_given) {
                return Err(usage!("{flag} cannot be used with {other}: {reason}; leave one out"));
            }
        }
        let needs = [
            (self.no_upscale, fit.1, "--no-upscale only limits --fit; add --fit WxH"),
            (self.sar.is_some(), fit.1, "--sar is the shape of the pixels that --fit makes; add --fit WxH"),
            (cells.1, margin.1, "--cells gives each cell a margin; add --margin N"),
            (self.dim.is_some(), background.1 || blur.1, "--dim darkens a backdrop; add --fill blur or --background"),
        ];
        match needs.into_iter().find(|(is_given, is_met, _)| *is_given && !is_met) {
            Some((.., text)) => Err(usage!("{text} or leave it out")),
            None => Ok(()),
        }
    }
}
