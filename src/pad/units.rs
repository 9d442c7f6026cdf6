//! Sizes, rectangles, ratios and orientations.

use std::fmt;
use std::ops::Range;

/// A width and a height.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    pub const ONE: Size = Size::new(1, 1);

    pub const fn new(width: usize, height: usize) -> Size {
        Size { width, height }
    }

    pub fn transposed(self) -> Size {
        Size::new(self.height, self.width)
    }

    /// How many `block`s it takes to cover this size.
    pub fn in_blocks(self, block: Size) -> Size {
        Size::new(self.width.div_ceil(block.width), self.height.div_ceil(block.height))
    }

    /// The larger width and the larger height.
    pub fn max(self, other: Size) -> Size {
        Size::new(self.width.max(other.width), self.height.max(other.height))
    }

    pub fn fits_in(self, other: Size) -> bool {
        self.width <= other.width && self.height <= other.height
    }

    pub fn is_multiple_of(self, grid: Size) -> bool {
        self.width.is_multiple_of(grid.width) && self.height.is_multiple_of(grid.height)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// A rectangle of whole pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    pub x: usize,
    pub y: usize,
    pub size: Size,
}

impl Rect {
    pub fn whole(size: Size) -> Rect {
        Rect { x: 0, y: 0, size }
    }

    pub fn of_spans(columns: Range<usize>, rows: Range<usize>) -> Rect {
        Rect { x: columns.start, y: rows.start, size: Size::new(columns.len(), rows.len()) }
    }

    pub fn columns(self) -> Range<usize> {
        self.x..self.x + self.size.width
    }

    pub fn rows(self) -> Range<usize> {
        self.y..self.y + self.size.height
    }

    /// Whether it starts on `grid`.
    pub fn starts_on(self, grid: Size) -> bool {
        Size::new(self.x, self.y).is_multiple_of(grid)
    }

    /// The pixels of `whole` that lie above it, to its right, below it and to its left.
    pub fn sides(self, whole: Size) -> [usize; 4] {
        [self.y, whole.width - self.columns().end, whole.height - self.rows().end, self.x]
    }

    /// What is left of `size` without these pixels at the left, top, right and bottom, if that is anything.
    pub fn cropped(size: Size, [left, top, right, bottom]: [usize; 4]) -> Option<Rect> {
        let rest = |side: usize, a: usize, b: usize| side.checked_sub(a)?.checked_sub(b).filter(|rest| *rest > 0);
        let size = Size::new(rest(size.width, left, right)?, rest(size.height, top, bottom)?);
        Some(Rect { x: left, y: top, size })
    }
}

/// A positive fraction in lowest terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ratio {
    pub num: u32,
    pub den: u32,
}

impl Ratio {
    pub const ONE: Ratio = Ratio { num: 1, den: 1 };

    /// `None` unless both terms are positive.
    pub fn new(num: i32, den: i32) -> Option<Ratio> {
        (num > 0 && den > 0).then(|| {
            let divisor = gcd(num as u64, den as u64) as u32;
            Ratio { num: num as u32 / divisor, den: den as u32 / divisor }
        })
    }

    pub fn inverse(self) -> Ratio {
        Ratio { num: self.den, den: self.num }
    }

    pub fn value(self) -> f64 {
        f64::from(self.num) / f64::from(self.den)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.num, self.den)
    }
}

/// The greatest common divisor.
pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// What turns a stored picture upright: first the transposition, then the flips.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Orientation {
    pub transpose: bool,
    pub flip_x: bool,
    pub flip_y: bool,
}

impl Orientation {
    pub const UPRIGHT: Orientation = Orientation { transpose: false, flip_x: false, flip_y: false };

    /// From EXIF's orientation tag. Values outside 1 to 8 mean upright, as viewers take them.
    pub fn from_exif(value: u32) -> Orientation {
        Orientation {
            transpose: matches!(value, 5..=8),
            flip_x: matches!(value, 2 | 3 | 6 | 7),
            flip_y: matches!(value, 3 | 4 | 7 | 8),
        }
    }

    /// From the first two rows of a display matrix, which shows (x, y) at (ax + cy, bx + dy).
    /// `None` for an angle that is more than a degree from a quarter turn.
    pub fn from_matrix([a, b, c, d]: [f64; 4]) -> Option<Orientation> {
        let negligible = |small: f64, large: f64| small.abs() <= large.abs() * 1f64.to_radians().tan();
        if negligible(b, a) && negligible(c, d) {
            Some(Orientation { transpose: false, flip_x: a < 0.0, flip_y: d < 0.0 })
        } else if negligible(a, b) && negligible(d, c) {
            Some(Orientation { transpose: true, flip_x: c < 0.0, flip_y: b < 0.0 })
        } else {
            None
        }
    }

    /// Where `rect` of an upright picture of `size` is stored.
    pub fn stored(self, rect: Rect, size: Size) -> Rect {
        let [top, right, bottom, left] = rect.sides(size);
        let (x, y) = (if self.flip_x { right } else { left }, if self.flip_y { bottom } else { top });
        if self.transpose { Rect { x: y, y: x, size: rect.size.transposed() } } else { Rect { x, y, ..rect } }
    }

    /// The upright size of a picture stored at `size`.
    pub fn apply(self, size: Size) -> Size {
        if self.transpose { size.transposed() } else { size }
    }
}
