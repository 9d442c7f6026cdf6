//! Text subtitles that are to be drawn on the canvas, in the terms of ASS.

/// A whole track or file.
#[derive(Clone)]
pub struct Script {
    /// The sections before the events, with the styles.
    pub header: String,
    pub events: Vec<Event>,
    /// The files of the attached fonts.
    pub fonts: Vec<Vec<u8>>,
}

#[derive(Clone)]
pub struct Event {
    /// In milliseconds from the source's start.
    pub start: i64,
    pub end: i64,
    /// The layer, style, name, three margins, effect and text, with commas between them.
    pub fields: String,
}
