//! Metadata that several formats hold, each in its own way.

/// What a [`Density`] counts pixels in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Only the ratio of the two figures counts.
    None = 0,
    Inch = 1,
    Centimetre = 2,
}

impl Unit {
    /// From JFIF's code, which is TIFF's less one.
    pub fn from_code(code: usize) -> Option<Unit> {
        [Unit::None, Unit::Inch, Unit::Centimetre].get(code).copied()
    }
}

/// Pixels to a unit of length.
#[derive(Clone, Copy)]
pub struct Density {
    pub x: f64,
    pub y: f64,
    pub unit: Unit,
}

impl Density {
    /// `None` for figures that say nothing.
    pub fn new(x: f64, y: f64, unit: Unit) -> Option<Density> {
        (x.is_normal() && y.is_normal() && (unit != Unit::None || x != y)).then_some(Density { x, y, unit })
    }

    pub fn from_metres(x: usize, y: usize) -> Option<Density> {
        let density = Density::new(x as f64 / 100.0, y as f64 / 100.0, Unit::Centimetre)?;
        // Whole dots per inch come out as the nearest whole number per metre, or the one below.
        let inches = Density { x: (density.x * 2.54).round(), y: (density.y * 2.54).round(), unit: Unit::Inch };
        let whole = !(x.is_multiple_of(100) && y.is_multiple_of(100)) && inches.per_metre() == [x as u32, y as u32];
        Some(if whole { inches } else { density })
    }

    /// The figures for a metre, or as they are if there is no unit.
    pub fn per_metre(self) -> [u32; 2] {
        let factor = [1.0, 100.0 / 2.54, 100.0][self.unit as usize];
        [self.x, self.y].map(|value| (value * factor).round() as u32)
    }

    /// The figures as JFIF's small whole numbers.
    pub fn whole(self) -> Option<([u16; 2], Unit)> {
        let fractional = self.unit == Unit::Centimetre && (self.x.fract() != 0.0 || self.y.fract() != 0.0);
        let (factor, unit) = if fractional { (2.54, Unit::Inch) } else { (1.0, self.unit) };
        let whole = |value: f64| u16::try_from((value * factor).round() as u64).ok().filter(|&value| value > 0);
        Some(([whole(self.x)?, whole(self.y)?], unit))
    }

    pub fn transposed(self) -> Density {
        Density { x: self.y, y: self.x, ..self }
    }

    /// Whether this is a print size that someone chose. Programs write 72 or 96 dpi when they know of none.
    pub fn is_deliberate(self) -> bool {
        self.unit != Unit::None && !matches!(self.whole(), Some(([72, 72] | [96, 96], Unit::Inch)))
    }
}

/// A comment, or one of PNG's texts.
#[derive(Clone)]
pub struct Text {
    /// As PNG would have it.
    pub keyword: String,
    /// UTF-8 if the source's encoding is known, and otherwise as it was.
    pub value: Vec<u8>,
    /// The kind and contents of the PNG chunk that it came from.
    pub chunk: Option<(Vec<u8>, Vec<u8>)>,
}

impl Text {
    pub const COMMENT: &str = "Comment";

    pub fn comment(value: &[u8]) -> Text {
        Text { keyword: Text::COMMENT.into(), value: value.to_vec(), chunk: None }
    }

    /// For formats whose comments have no keyword.
    pub fn line(&self) -> Vec<u8> {
        match self.keyword.as_str() {
            Text::COMMENT => self.value.clone(),
            keyword => [keyword.as_bytes(), b": ", &self.value].concat(),
        }
    }
}

/// A segment, chunk or attribute that is copied into a file of the same format, and into no other.
#[derive(Clone)]
pub struct Native {
    /// `None` if it only states what every viewer assumes.
    pub name: Option<&'static str>,
    pub id: Vec<u8>,
    pub data: Vec<u8>,
}

impl Native {
    pub fn new(name: Option<&'static str>, id: &[u8], data: &[u8]) -> Native {
        Native { name, id: id.to_vec(), data: data.to_vec() }
    }
}

/// Whether `text` is FFmpeg's signature, which describes an encoding that the output no longer has.
pub fn is_encoder_signature(text: &[u8]) -> bool {
    text.starts_with(b"Lavc") || text == b"lavc"
}
