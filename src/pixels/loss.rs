//! What a pixel format can hold, and what is lost on the way to another.

use crate::pad::avutil::PixFmt;
use crate::pad::layout::{Layout, Model};
use crate::pad::samples::Samples;
use crate::pad::units::Size;

/// What a format holds, or what a picture needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Traits {
    pub model: Model,
    /// The bits of the shallowest and the deepest colour component.
    pub depths: (u32, u32),
    /// The pixels that share a chroma sample.
    pub chroma: Size,
    pub alpha: bool,
    pub float: bool,
    pub signed: bool,
}

/// What a change of format costs, the gravest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    /// 2 for all colour, 1 for all but a palette.
    color: u32,
    /// Inks or Lab values become other things.
    model: bool,
    alpha: bool,
    /// Floats or signed values are clipped.
    range: bool,
    bits: u32,
    chroma: usize,
    /// RGB and YUV values do not map one to one.
    rounding: bool,
}

impl Traits {
    pub fn of(format: PixFmt) -> Traits {
        let descriptor = format.descriptor();
        let alpha = descriptor.alpha && !descriptor.palette;
        let colors = &descriptor.components[..descriptor.components.len() - usize::from(alpha)];
        let depths = colors.iter().map(|component| component.depth);
        let model = match Layout::of(format) {
            Some(layout) => layout.model,
            None if descriptor.rgb => Model::Rgb,
            None if colors.len() == 1 => Model::Grey,
            None => Model::Yuv,
        };
        Traits {
            model,
            depths: (depths.clone().min().unwrap_or(8), depths.max().unwrap_or(8)),
            chroma: Size::new(1 << descriptor.log2_chroma.0, 1 << descriptor.log2_chroma.1),
            alpha: descriptor.alpha,
            float: descriptor.float,
            signed: Layout::of(format).is_some_and(|layout| layout.signed),
        }
    }

    /// See [`Model::is_print`].
    pub fn is_print(self) -> bool {
        self.model.is_print()
    }

    pub fn is_indexed(self) -> bool {
        self.model == Model::Palette
    }

    /// What a picture with these traits loses in a format with those.
    pub fn loss(self, to: Traits) -> Loss {
        let colored = self.model != Model::Grey;
        let is_yuv = |traits: Traits| traits.model == Model::Yuv;
        let coarser = |from: usize, to: usize| (to / from).max(1);
        let chroma = coarser(self.chroma.width, to.chroma.width) * coarser(self.chroma.height, to.chroma.height);
        Loss {
            color: match to.model {
                Model::Grey if colored => 2,
                Model::Palette if self.model != Model::Palette => 1,
                _ => 0,
            },
            alpha: self.alpha && !to.alpha,
            model: self.model != to.model && (self.is_print() || to.is_print()),
            range: (self.float && !to.float) || (self.signed && !to.signed && !to.float),
            bits: self.depths.1.saturating_sub(to.depths.1).max(self.depths.0.saturating_sub(to.depths.0)),
            chroma: if colored { chroma - 1 } else { 0 },
            rounding: is_yuv(self) != is_yuv(to) || (self.model == Model::Xyz) != (to.model == Model::Xyz),
        }
    }

    /// The format that loses least, and of those the leanest. `like` wins a tie, then its twin of another range.
    pub fn nearest(self, like: PixFmt, formats: impl IntoIterator<Item = PixFmt>) -> Option<PixFmt> {
        formats.into_iter().min_by_key(|&format| {
            let to = Traits::of(format);
            let samples = std::cmp::Reverse(to.chroma.width * to.chroma.height);
            let excess = (
                (to.float && !self.float) || (to.signed && !self.signed),
                to.model != self.model,
                to.alpha && !self.alpha,
                to.depths.1,
                samples,
            );
            let twin = format.without_implied_range() == like.without_implied_range();
            let odd = format.implies_full_range() || format.descriptor().big_endian;
            (Layout::of(format).is_none(), self.loss(to), excess, format != like, !twin, odd)
        })
    }
}

impl Loss {
    /// What is lost, in words. Alpha is left to whoever sees that the picture uses it, and rounding counts if `exact`.
    pub fn words(self, exact: bool) -> Option<String> {
        let parts = [
            (self.color > 0, "colours"),
            (self.range, "values below black or above white"),
            (self.bits > 0, "bit depth"),
            (self.chroma > 0, "chroma resolution"),
            (self.rounding && exact, "exact values"),
        ];
        let lost: Vec<_> = parts.iter().filter(|(lost, _)| *lost).map(|(_, name)| *name).collect();
        (!lost.is_empty()).then(|| lost.join(" and "))
    }
}

/// Whether a code value means the same in both formats.
pub fn holds_same_values(from: PixFmt, to: PixFmt) -> bool {
    let (from, to) = (Traits::of(from), Traits::of(to));
    Traits { chroma: to.chroma, ..from } == to
}

/// `format` itself if its samples can be read as texels, or else the nearest format whose can.
pub fn readable(format: PixFmt) -> PixFmt {
    let traits = Traits::of(format);
    PixFmt::known(match traits.model {
        Model::Palette => "bgra",
        _ if Layout::of(format).is_some() => return format,
        Model::Grey => "gray",
        Model::Yuv => "yuv411p",
        _ if format.descriptor().components.iter().map(|component| component.depth).sum::<u32>() > 8 => "rgb48le",
        _ => "rgb24",
    })
}

/// The nearest format in which each pixel has chroma of its own.
pub fn without_subsampling(format: PixFmt) -> PixFmt {
    if Traits::of(format).chroma == Size::ONE {
        return format;
    }
    if let Some(samples) = format.samples() {
        return Samples { chroma: Size::ONE, ..samples }.into();
    }
    let need = Traits { chroma: Size::ONE, ..Traits::of(format) };
    let is_planar_yuv = |other: &PixFmt| {
        Layout::of(*other).is_some_and(|layout| layout.model == Model::Yuv && layout.planes.len() >= 3)
            && other.implies_full_range() == format.implies_full_range()
    };
    need.nearest(format, PixFmt::all().filter(is_planar_yuv)).unwrap_or(format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_format_loses_least_and_adds_least() {
        let cases = [
            ("yuv411p", "yuv420p yuv444p yuv422p", "yuv422p"),
            ("yuv440p", "yuv420p yuv422p yuv444p", "yuv444p"),
            ("yuv420p10le", "yuv420p rgb24 rgb48be gray16be", "rgb48be"),
            ("nv12", "yuvj420p yuv420p10le yuv420p yuva420p", "yuv420p"),
            ("yuvj420p", "yuv422p yuv420p", "yuv420p"),
            ("rgba", "rgb48be pal8 bgra rgba64be", "bgra"),
            ("gray", "monob rgb24 yuv420p gray16be", "gray16be"),
            ("rgb565le", "rgb555le bgr24", "bgr24"),
        ];
        for (from, choices, expected) in cases {
            let from = PixFmt::known(from);
            assert_eq!(Traits::of(from).nearest(from, choices.split(' ').map(PixFmt::known)).unwrap().name(), expected);
        }
    }
}
